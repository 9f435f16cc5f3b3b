//! The commands for lexical samples.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use polyseme_eval::align_columns;
use polyseme_storage::model_file::ModelFileWriter;
use polyseme_storage::{OutputKind, OverwritePolicy};
use polyseme_text::lexical_sample::SenseExample;
use polyseme_wsd::{
    Accuracy, ClassifierKind, Evaluation, LexicalSample, LexicalSampleClassifier, SensePrediction,
};

use crate::commands::progress::{log_message, run_stage};

#[derive(clap::Args)]
struct SampleArgs {
    /// Lines of sense, token index from 0 and tokenised sentence, tab-separated. The word is an
    /// extra first column, or else the file's name
    #[arg(value_name = "SAMPLE", required = true)]
    files: Vec<PathBuf>,
}

fn create_classifier_parser() -> impl TypedValueParser<Value = ClassifierKind> {
    let values = [
        PossibleValue::new("ensemble")
            .help("Naive Bayes, maximum entropy, boosting and kernel PCA, for each word"),
        PossibleValue::new("network").help("A small recurrent network shared by all words"),
    ];
    PossibleValuesParser::new(values).map(|name| match name.as_str() {
        "network" => ClassifierKind::Network,
        _ => ClassifierKind::Ensemble,
    })
}

#[derive(clap::Args)]
struct TrainingArgs {
    #[command(flatten)]
    samples: SampleArgs,
    #[arg(long, value_name = "NAME", default_value = "ensemble", value_parser = create_classifier_parser())]
    classifier: ClassifierKind,
}

#[derive(clap::Args)]
struct ReportArgs {
    /// Instead of the table, write a line per example: word, sense, prediction, probability, and in
    /// cross-validation the fold
    #[arg(long)]
    guesses: bool,
}

/// Train a classifier on lexical samples
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme sense train train.tsv -o senses.bin")]
pub struct TrainArgs {
    #[command(flatten)]
    training: TrainingArgs,
    /// The output file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the output file even if it is not a classifier
    #[arg(long)]
    force: bool,
}

/// Test a classifier on lexical samples, against the most frequent sense
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme sense test senses.bin test.tsv")]
pub struct TestArgs {
    /// A file made by `sense train`
    classifier: PathBuf,
    #[command(flatten)]
    samples: SampleArgs,
    #[command(flatten)]
    report: ReportArgs,
}

/// Cross-validate a classifier on lexical samples, against the most frequent sense
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme sense cross-validate line.tsv serve.tsv --folds 10")]
pub struct CrossValidateArgs {
    #[command(flatten)]
    training: TrainingArgs,
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = RangedU64ValueParser::<usize>::new().range(2..=1000))]
    folds: usize,
    #[command(flatten)]
    report: ReportArgs,
}

impl SampleArgs {
    fn read_sample(&self) -> Result<LexicalSample> {
        let sample = LexicalSample::read(&self.files)?;
        if sample.unclear_count() > 0 {
            log_message(&format!("Examples excluded as `unclear`: {}", sample.unclear_count()));
        }
        Ok(sample)
    }
}

fn add_flag_hint(error: polyseme_wsd::Error) -> anyhow::Error {
    match error {
        polyseme_wsd::Error::TooFewExamples { .. } => {
            anyhow!("{error}; use `--classifier ensemble`")
        }
        polyseme_wsd::Error::Storage(error) => error.into(),
        _ => error.into(),
    }
}

pub fn train(TrainArgs { training, output, force }: TrainArgs) -> Result<()> {
    ModelFileWriter::check_destination(&output)?;
    let policy = OverwritePolicy::new(force).with_inputs(&training.samples.files);
    policy.check(&output, &OutputKind::from_format(&LexicalSampleClassifier::FORMAT))?;
    let sample = training.samples.read_sample()?;
    run_stage("Training", |progress| {
        LexicalSampleClassifier::train(
            &sample.examples(),
            training.classifier,
            Some(&output),
            progress,
        )
    })
    .map_err(add_flag_hint)?;
    Ok(())
}

pub fn test(args: TestArgs) -> Result<()> {
    let classifier = LexicalSampleClassifier::open(&args.classifier)?;
    let mut sample = args.samples.read_sample()?;
    if let Some(word) = classifier.get_single_word()
        && let Some(file_name) = sample.rename_implicit_word(word)
    {
        log_message(&format!(
            "Treating `{file_name}` as examples of `{word}`, the classifier's only word"
        ));
    }
    let examples = sample.examples();
    args.report.print_report(&examples, &classifier.predict_test_set(&examples)?, &[])
}

pub fn cross_validate(args: CrossValidateArgs) -> Result<()> {
    let sample = args.training.samples.read_sample()?;
    let examples = sample.examples();
    let results = run_stage("Cross-validating", |progress| {
        polyseme_wsd::cross_validate(&examples, args.training.classifier, args.folds, progress)
    })
    .map_err(add_flag_hint)?;
    args.report.print_report(&examples, &results.predictions, &results.folds)
}

impl ReportArgs {
    /// `folds` is empty except in cross-validation.
    fn print_report(
        &self,
        examples: &[&SenseExample],
        predictions: &[Option<SensePrediction>],
        folds: &[usize],
    ) -> Result<()> {
        let evaluation = polyseme_wsd::evaluate(examples, predictions);
        if evaluation.unknown_word_count > 0 {
            let count = evaluation.unknown_word_count;
            log_message(&format!(
                "{count} examples of words absent from the training data count as errors"
            ));
        }
        let text = if self.guesses {
            format_predictions(examples, predictions, folds)
        } else {
            format_accuracy_table(evaluation)
        };
        Ok(std::io::stdout().write_all(text.as_bytes())?)
    }
}

fn format_predictions(
    examples: &[&SenseExample],
    predictions: &[Option<SensePrediction>],
    folds: &[usize],
) -> String {
    let format_line = |index: usize| {
        let SenseExample { word, sense, .. } = examples[index];
        let (predicted_sense, probability) = (predictions[index].as_ref())
            .map_or(("", 0.0), |prediction| (&prediction.sense, prediction.probability));
        let fold = folds.get(index).map_or_else(String::new, |fold| format!("\t{}", fold + 1));
        format!("{word}\t{sense}\t{predicted_sense}\t{probability:.4}{fold}\n")
    };
    (0..examples.len()).map(format_line).collect()
}

fn format_accuracy_table(Evaluation { by_word, total, .. }: Evaluation) -> String {
    let header = ["Word", "Examples", "Senses", "Most frequent sense", "Classifier"];
    let mut rows = vec![header.map(String::from).to_vec()];
    let total_row = (by_word.len() > 1).then_some(("All", total));
    for (word, accuracy) in by_word.into_iter().chain(total_row) {
        let Accuracy { example_count, sense_count, correct_count, baseline_correct_count } =
            accuracy;
        let format_percentage =
            |count| format!("{:.1}%", 100.0 * count as f64 / example_count as f64);
        rows.push(vec![
            word.into(),
            example_count.to_string(),
            sense_count.to_string(),
            format_percentage(baseline_correct_count),
            format_percentage(correct_count),
        ]);
    }
    align_columns(&rows, 1)
}
