//! `polyseme experiment`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use polyseme::experiment::{DEFAULT_RUN_COUNT, Experiment, REPORT_FILE, select_systems};
use polyseme::model::Sense;
use polyseme::{Dataset, Model};
use polyseme_decoder::MAX_BEAM;
use polyseme_eval::ComparisonSettings;
use polyseme_storage::{OutputDirectory, OverwritePolicy};

use super::arguments::create_count_parser;
use super::progress::{Console, log_message};
use super::scoring;
use super::source::{CorpusArgs, FormatArgs};
use super::system::{ScorerArgs, create_sense_parser};
use super::tune::TuningArgs;

/// Tune and test the baseline, WSD and PSD, and compare them
///
/// Writes the tables of Carpuat and Wu (2007), every run's translations and weights, and an HTML
/// report. With --scorer, it also adds that program to the baseline and to PSD. The model is not
/// modified.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme experiment model --dev dev.fr dev.en --test test.fr test.en -o results
  polyseme experiment model --dev dev.zh dev.ref* --test a.zh a.ref* --test b.zh b.ref* -o results")]
pub struct Args {
    /// A directory made by `train`
    model: PathBuf,
    /// The text to tune on, then its references, one file for each; or one corpus file
    #[arg(long, value_names = ["SRC", "REF"], num_args = 1.., required = true, action = ArgAction::Set)]
    dev: Vec<PathBuf>,
    #[command(flatten)]
    tests: TestSets,
    #[command(flatten)]
    corpus: CorpusArgs,
    #[command(flatten)]
    format: FormatArgs,
    /// The name of each sentence's document, a line per sentence; give it once for --dev and then
    /// once for each --test
    #[arg(long, value_name = "FILE")]
    docs: Vec<PathBuf>,
    /// The directory for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Tuning runs per system; their seeds count up from --seed
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RUN_COUNT, value_parser = create_count_parser(100))]
    runs: usize,
    /// The systems to compare with the baseline [default: the paper's and the model's default; only
    /// the latter with --scorer]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = create_sense_parser(&Sense::ALL))]
    systems: Vec<Sense>,
    #[command(flatten)]
    scorers: ScorerArgs,
    /// Trades time for search quality [default: as in the model]
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_BEAM))]
    beam: Option<usize>,
    #[command(flatten)]
    tuning: TuningArgs,
    #[command(flatten)]
    scoring: scoring::Args,
}

/// The files after each `--test`. A derived argument would merge them into one list.
struct TestSets(Vec<Vec<PathBuf>>);

impl clap::Args for TestSets {
    fn augment_args(command: Command) -> Command {
        let test = Arg::new("test")
            .long("test")
            .help("A text to test on, then its references; or one corpus file. May be repeated")
            .value_names(["SRC", "REF"])
            .value_parser(value_parser!(PathBuf));
        command.arg(test.num_args(1..).required(true).action(ArgAction::Append))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for TestSets {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let sets = matches.get_occurrences::<PathBuf>("test");
        let sets = sets.ok_or_else(|| clap::Error::new(ErrorKind::MissingRequiredArgument))?;
        Ok(Self(sets.map(|files| files.cloned().collect()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|sets| *self = sets)
    }
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.docs.is_empty() || args.docs.len() == 1 + args.tests.0.len(),
        "give --docs once for --dev and then once for each --test"
    );
    let mut model = Model::open(&args.model)?;
    model.config.search.beam = args.beam.unwrap_or(model.config.search.beam);
    let processes = args.scorers.start_processes()?;
    let systems = select_systems(&model, &args.systems, &processes.to_plugins());
    let mut documents = args.docs.iter().cloned();
    let mut read_dataset = |files: &Vec<PathBuf>| {
        let source_options = args.format.to_options(documents.next());
        Dataset::read_with(
            &model,
            &files[0],
            &files[1..],
            &source_options,
            &args.corpus.to_options(),
        )
    };
    let dev = read_dataset(&args.dev)?;
    let tests = args.tests.0.iter().map(read_dataset).collect::<Result<_, _>>()?;
    let tuning = args.tuning.to_options(&model, args.scoring.build_options(&dev.references));
    let settings = ComparisonSettings {
        metrics: args.scoring.select_metrics(),
        options: tuning.scoring.clone(),
        ..ComparisonSettings::default()
    };
    let inputs = args.dev.iter().chain(args.tests.0.iter().flatten()).chain(&args.docs);
    let policy = OverwritePolicy::new(false).with_inputs(inputs);
    let mut directory = OutputDirectory::lock(&args.output, "experiment")?.with_policy(&policy)?;

    let (run_count, seed) = (args.runs, args.tuning.seed);
    let experiment = Experiment { model: &model, dev, tests, systems, tuning, run_count, seed };
    let results = experiment.run(&Console)?.render(&settings)?;
    directory.replace(&results.files)?;
    std::io::stdout().write_all(results.summary.as_bytes())?;
    log_message(&format!("\nThe report is {}", args.output.join(REPORT_FILE).display()));
    Ok(())
}
