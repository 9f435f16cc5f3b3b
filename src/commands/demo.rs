//! `polyseme demo`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use polyseme::experiment::{DEFAULT_RUN_COUNT, Experiment, REPORT_FILE, Results};
use polyseme::model::{Sense, System};
use polyseme::{Dataset, Model, training, tuning};
use polyseme_eval::{Comparison, ComparisonSettings, DisplayedRun, Metric, TableFormat, TestSet};
use polyseme_storage::OutputDirectory;

use super::progress::{Console, quote_for_shell};

const CORPUS: [(&str, &str); 6] = [
    ("train.en", include_str!("../../demo/train.en")),
    ("train.fr", include_str!("../../demo/train.fr")),
    ("dev.en", include_str!("../../demo/dev.en")),
    ("dev.fr", include_str!("../../demo/dev.fr")),
    ("test.en", include_str!("../../demo/test.en")),
    ("test.fr", include_str!("../../demo/test.fr")),
];
/// The report opens on the first and the last, and so do the examples.
const SYSTEMS: [Sense; 5] = [Sense::None, Sense::Wsd, Sense::WsdFrequent, Sense::Joint, Sense::Psd];
const BEST_EXAMPLE_COUNT: usize = 3;
const WORST_EXAMPLE_COUNT: usize = 2;
/// Sentences this short have few good translations.
const N_BEST: usize = 40;

/// Train on a small built-in English-French corpus, and show what context changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme demo")]
pub struct Args {
    /// The directory for the corpus, the model and the report
    #[arg(short, long, value_name = "DIR", default_value = "polyseme-demo")]
    output: PathBuf,
}

pub fn run(Args { output }: Args) -> Result<()> {
    let mut directory = OutputDirectory::lock(&output, "demo")?;
    let corpus = CORPUS.map(|(name, text)| (name.to_owned(), text.to_owned()));
    directory.replace(&corpus)?;
    let model_directory = output.join("model");
    let options = training::Options::new(output.join("train.en"), Some(output.join("train.fr")));
    training::train(&options, &model_directory, &Console)?;

    let mut model = Model::open(&model_directory)?;
    let results = run_experiment(&model, &output)?;
    let metrics = vec![Metric::Bleu, Metric::Chrf, Metric::Ter];
    let settings = ComparisonSettings { metrics, ..ComparisonSettings::default() };
    let comparison = Comparison::new(&results.sets, &settings)?;
    // The model, the examples and the report all have each system's median run.
    let runs =
        Vec::from_iter((0..SYSTEMS.len()).map(|index| comparison.get_displayed_run(0, index)));
    for ((system, tuned), run) in results.tuned.iter().zip(&runs) {
        if Sense::STORED.contains(&system.sense) {
            model.store_weights(&system.name, &tuned[run.index].translator)?;
        }
    }
    let rendered = results.render(&ComparisonSettings::default())?;
    directory.replace(&[&corpus, &rendered.files[..]].concat())?;

    let table = comparison.format_table_for(&Sense::STORED.map(Sense::label), TableFormat::Text);
    let (examples, best_source) = format_examples(&results.sets[0], &runs);
    let sentence = shlex::try_quote(best_source)?;
    let (model, report) = (quote_for_shell(&model_directory), output.join(REPORT_FILE));
    let text = format!(
        "\n{table}The corpus is small, model-written and rich in ambiguous words: it illustrates, and is no evidence.

{examples}Model:  {}
Report: {}

Try:
  echo {sentence} | polyseme translate {model} --sense none
  echo {sentence} | polyseme translate {model}
  polyseme explain {model} {sentence}
",
        model_directory.display(),
        report.display()
    );
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn run_experiment(model: &Model, directory: &Path) -> Result<Results> {
    let baseline = model.translator(Sense::None)?;
    let read_dataset = |name: &str| {
        let [source, reference] = ["en", "fr"].map(|side| directory.join(format!("{name}.{side}")));
        Dataset::read(&baseline, source, &[reference])
    };
    let experiment = Experiment {
        model,
        dev: read_dataset("dev")?,
        tests: vec![read_dataset("test")?],
        systems: SYSTEMS.map(System::from).into(),
        tuning: tuning::Options { n_best: N_BEST, ..tuning::Options::new(model) },
        run_count: DEFAULT_RUN_COUNT,
        seed: 1,
    };
    Ok(experiment.run(&Console)?)
}

/// Describes the test sentences whose BLEU PSD changes most. Also returns the source of its best.
fn format_examples<'a>(set: &'a TestSet, runs: &[DisplayedRun]) -> (String, &'a str) {
    let systems = [0, SYSTEMS.len() - 1];
    let [baseline, psd] = systems.map(|index| &set.systems[index].runs[runs[index].index]);
    let [baseline_scores, psd_scores] = systems.map(|index| &runs[index].sentence_scores);
    let compute_gain = |index: usize| psd_scores[index] - baseline_scores[index];
    let mut indices = Vec::from_iter(0..baseline.len());
    indices.sort_by_key(|&index| -compute_gain(index));
    let gains = &indices[..indices.partition_point(|&index| compute_gain(index) > 0)];
    let losses = &indices[indices.partition_point(|&index| compute_gain(index) >= 0)..];

    let format_example = |&index: &usize| {
        format!(
            "  {}\n    without context: {}\n    with context:    {}\n\n",
            set.source[index], baseline[index].translation, psd[index].translation
        )
    };
    let text = format!(
        "In BLEU, PSD gains on {} and loses on {} of the {} test sentences. Its best cases:\n\n{}Its worst cases:\n\n{}",
        gains.len(),
        losses.len(),
        indices.len(),
        String::from_iter(gains.iter().take(BEST_EXAMPLE_COUNT).map(format_example)),
        String::from_iter(losses.iter().rev().take(WORST_EXAMPLE_COUNT).map(format_example)),
    );
    (text, &set.source[indices[0]])
}
