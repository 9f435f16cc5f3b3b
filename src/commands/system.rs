//! The arguments that select a model and one of its systems.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, TypedValueParser};
use polyseme::model::{Plugin, SelectedSystem, Sense, SystemSelection};
use polyseme::{ProcessScorer, Translator};
use polyseme_decoder::MAX_BEAM;

use super::arguments::{create_count_parser, create_enum_parser};
use super::progress::log_warning;

#[derive(clap::Args)]
pub struct SystemArgs {
    /// A directory made by `train` or `import`
    model: PathBuf,
    /// What context disambiguates [default: psd, or a large corpus' joint once it is tuned;
    /// none with --scorer]
    #[arg(long, value_parser = create_sense_parser(&[Sense::None, Sense::Wsd, Sense::Psd, Sense::Joint, Sense::Control]))]
    sense: Option<Sense>,
    #[command(flatten)]
    scorers: ScorerArgs,
    /// The name of the weights in the model [default: that of --sense and the scorers, such as psd
    /// or psd+echo]
    #[arg(long, value_name = "NAME")]
    system: Option<String>,
    /// Trades time for search quality [default: as in the model]
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_BEAM))]
    beam: Option<usize>,
    /// The longest jump in words; 0 is monotone and -1 is no limit [default: as in the model]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    distortion_limit: Option<i32>,
}

#[derive(clap::Args)]
pub struct ScorerArgs {
    /// A program that scores candidates; may be repeated. See docs/scorers.md
    #[arg(long, value_name = "COMMAND")]
    scorer: Vec<String>,
    /// How long that program may take for one line, or to exit
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = create_count_parser(1_000_000))]
    scorer_timeout: usize,
}

/// Stops its scorers when dropped, even if a thread that is blocked on input still shares them.
pub struct ScorerProcesses(Vec<Arc<ProcessScorer>>);

/// A selected system, with the scorer processes that it uses.
pub struct OpenedSystem {
    selected: SelectedSystem,
    _processes: ScorerProcesses,
}

pub fn create_sense_parser(senses: &'static [Sense]) -> impl TypedValueParser<Value = Sense> {
    create_enum_parser(senses.iter().map(|&sense| {
        let value = PossibleValue::new(sense.name());
        let value = match sense {
            Sense::None => value.alias("baseline").help("Ignore context"),
            Sense::Wsd => value.help("Disambiguate single words"),
            Sense::WsdNounsVerbs => value.help("Disambiguate nouns and verbs"),
            Sense::WsdFrequent => {
                value.help("Disambiguate words with more than 30 training instances")
            }
            Sense::Psd => value.help("Disambiguate all phrases"),
            Sense::Joint => value.help("PSD, and a model that also reads the translation so far"),
            Sense::Control => value.help("PSD with the words outside each phrase masked"),
        };
        (sense, value)
    }))
}

impl SystemArgs {
    pub fn open(&self) -> Result<OpenedSystem> {
        let processes = self.scorers.start_processes()?;
        let selection = SystemSelection {
            sense: self.sense,
            name: self.system.clone(),
            plugins: processes.to_plugins(),
            beam: self.beam,
            distortion_limit: self.distortion_limit,
        };
        Ok(OpenedSystem { selected: selection.open(&self.model)?, _processes: processes })
    }
}

impl OpenedSystem {
    /// Fails if a name given with `--system` has no weights, and warns of inherited weights.
    pub fn create_translator(&self) -> Result<Translator> {
        Ok(self.selected.create_translator(log_warning)?)
    }
}

impl Deref for OpenedSystem {
    type Target = SelectedSystem;

    fn deref(&self) -> &SelectedSystem {
        &self.selected
    }
}

impl DerefMut for OpenedSystem {
    fn deref_mut(&mut self) -> &mut SelectedSystem {
        &mut self.selected
    }
}

impl ScorerArgs {
    pub fn start_processes(&self) -> Result<ScorerProcesses> {
        let processes = self.scorer.iter().map(|command_line| {
            self.start_process(command_line).with_context(|| format!("the scorer `{command_line}`"))
        });
        Ok(ScorerProcesses(processes.collect::<Result<_>>()?))
    }

    fn start_process(&self, command_line: &str) -> Result<Arc<ProcessScorer>> {
        let words = shlex::split(command_line).context("a quote is not closed")?;
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let mut command = Command::new(program);
        command.args(arguments);
        let timeout = Duration::from_secs(self.scorer_timeout as u64);
        Ok(Arc::new(ProcessScorer::start(command, timeout)?))
    }
}

impl ScorerProcesses {
    pub fn to_plugins(&self) -> Vec<Plugin> {
        self.0.iter().map(|scorer| Plugin::from_scorer(scorer.name(), scorer.clone())).collect()
    }
}

impl Drop for ScorerProcesses {
    fn drop(&mut self) {
        self.0.iter().for_each(|scorer| scorer.stop());
    }
}
