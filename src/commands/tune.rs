//! `polyseme tune`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use polyseme::model::System;
use polyseme::tuning::{Optimizer, Options, TuningJob};
use polyseme::{Dataset, Model};
use polyseme_decoder::MAX_N_BEST;
use polyseme_eval::{Metric, MetricOptions};
use polyseme_tune::TuningSettings;

use super::arguments::create_count_parser;
use super::progress::log_message;
use super::source::{CorpusArgs, SourceArgs};
use super::system::SystemArgs;

/// Tune the weights on sentences that the model was not trained on
///
/// Tunes the baseline, PSD and, for a large corpus, the joint system; or the one system that
/// --sense, --scorer or --system selects.
/// Tuning starts from a system's present weights and stores the best that it finds in the model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme tune model dev.fr dev.en
  polyseme tune model dev.tmx
  polyseme tune model dev.zh dev.ref0 dev.ref1 --sense none --optimizer mert --objective ter")]
pub struct Args {
    #[command(flatten)]
    system: SystemArgs,
    /// The text to translate, a sentence per line; or both sides, as a TSV, CSV, `|||`, TMX, PO or XLIFF file
    #[arg(value_name = "SRC")]
    source_path: PathBuf,
    /// Reference translations, one file for each
    #[arg(value_name = "REF", conflicts_with = "columns")]
    references: Vec<PathBuf>,
    #[command(flatten)]
    corpus: CorpusArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    tuning: TuningArgs,
    /// Start from the default weights, and replace the stored ones even if those score better
    #[arg(long)]
    restart: bool,
    /// WordNet's directory, for METEOR [default: Debian's wordnet-base or NLTK's data]
    #[arg(long, value_name = "DIR")]
    wordnet: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct TuningArgs {
    /// min-risk (expected score), mert or mira
    #[arg(long, alias = "optimiser", value_name = "NAME", default_value_t)]
    optimizer: Optimizer,
    /// The metric to improve: any metric of `eval`, such as bleu, chrf, bleu+chrf or ter
    /// [default: bleu+chrf for a model of a small raw corpus, otherwise bleu]
    #[arg(long, alias = "metric", value_name = "METRIC")]
    objective: Option<Metric>,
    /// The same seed gives the same weights
    #[arg(long, value_name = "N", default_value_t = TuningSettings::default().seed)]
    pub seed: u64,
    /// The maximum number of weight updates; tuning usually converges sooner [default: 10 for
    /// a model of a small raw corpus, otherwise 15]
    #[arg(long, value_name = "N", value_parser = create_count_parser(1000))]
    iterations: Option<usize>,
    /// Different translations per sentence and iteration [default: likewise 50 or 100]
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_N_BEST))]
    n_best: Option<usize>,
}

impl TuningArgs {
    pub fn to_options(&self, model: &Model, scoring: MetricOptions) -> Options {
        let defaults = Options::new(model);
        Options {
            optimizer: self.optimizer,
            objective: self.objective.unwrap_or(defaults.objective),
            scoring: model.resolve_metric_options(scoring),
            n_best: self.n_best.unwrap_or(defaults.n_best),
            iterations: self.iterations.unwrap_or(defaults.iterations),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let mut selected = args.system.open()?;
    let systems = selected.list_systems_to_tune();
    let model = &mut selected.model;
    let dev = Dataset::read_with(
        model,
        &args.source_path,
        &args.references,
        &args.source.to_options(),
        &args.corpus.to_options(),
    )?;
    let scoring = MetricOptions { wordnet: args.wordnet, ..MetricOptions::default() };
    let options = args.tuning.to_options(model, scoring);
    let job =
        TuningJob { dev: &dev, options: &options, seed: args.tuning.seed, restart: args.restart };
    systems.iter().try_for_each(|system| tune_system(&job, model, system))
}

fn tune_system(job: &TuningJob, model: &mut Model, system: &System) -> Result<()> {
    let (start_time, metric) = (Instant::now(), job.options.objective);
    let format_score = |score: f64| format!("{} {score:.*}", metric.label(), metric.decimals());
    let (name, optimizer, sentence_count) =
        (&system.name, job.options.optimizer, job.dev.lines.len());
    log_message(&format!("Tuning `{name}` with {optimizer} on {sentence_count} sentences"));
    let outcome = job.run(model, system, |iteration| {
        log_message(&format!("Iteration {}: {}", iteration.number, format_score(iteration.score)));
    })?;
    let best_score = format_score(outcome.best.score);
    log_message(&match outcome.is_stored {
        true => format!(
            "Stored the weights of iteration {} ({best_score}) in {}, after {:.1} s",
            outcome.best.number,
            model.directory().display(),
            start_time.elapsed().as_secs_f64()
        ),
        false => format!("Nothing beat the present weights ({best_score}), so they are unchanged"),
    });
    Ok(())
}
