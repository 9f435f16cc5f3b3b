//! `polyseme lm build`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use polyseme_lm::{EstimatedModel, EstimationOptions, MAX_ORDER, OutputFormat, estimate};
use polyseme_storage::WithPath;
use polyseme_text::{Corpus, Lines};

use super::output::OutputArgs;
use crate::commands::create_count_parser;
use crate::commands::progress::{log_message, run_stage};

/// Estimate a Kneser-Ney model from tokenised text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme lm build train.en news.en.gz -o en.lm --prune 0,0,1")]
pub struct Args {
    /// One sentence per line, with spaces between words
    #[arg(required = true, value_name = "TEXT")]
    texts: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    /// The maximum n-gram length
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = create_count_parser(MAX_ORDER))]
    order: usize,
    /// Drop n-grams seen this often or less, from 1-grams up; the last count applies to all higher orders
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', num_args = 1..)]
    prune: Vec<u64>,
    /// The memory budget; data beyond it spills to the output's directory
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = crate::commands::parse_memory_size)]
    memory: usize,
}

pub fn run(Args { texts, output, order, prune, memory }: Args) -> Result<()> {
    let temporary_directory =
        std::path::absolute(&output.path).with_path(&output.path)?.with_file_name("");
    let options = EstimationOptions {
        order,
        prune,
        is_quantized: false,
        memory_budget: memory,
        temporary_directory,
    };
    options.validate()?;
    match output.check(&texts)? {
        OutputFormat::Binary => estimate_from_files(&texts, options, Some(&output.path)).map(drop),
        format => {
            output.write_arpa(format, || Ok(estimate_from_files(&texts, options, None)?.open()?))
        }
    }
}

fn estimate_from_files(
    paths: &[PathBuf],
    mut options: EstimationOptions,
    output: Option<&Path>,
) -> Result<EstimatedModel> {
    let texts = paths.iter().map(|path| read_corpus(path)).collect::<Result<Vec<_>>>()?;
    let corpus_bytes: usize = texts.iter().map(|text| size_of_val(text.sentences.items())).sum();
    options.memory_budget = options.memory_budget.saturating_sub(corpus_bytes);
    let texts: Vec<_> = texts.iter().collect();
    let estimate = run_stage("Estimating the language model", |progress| {
        estimate(&texts, &options, output, progress)
    })?;
    let format_numbers =
        |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>();
    if !estimate.fallback_orders.is_empty() {
        let orders = format_numbers(&estimate.fallback_orders).join(", ");
        log_message(&format!(
            "Using fixed discounts for order {orders}: the text is too small or regular to estimate them"
        ));
    }
    log_message(&format!("N-grams by order: {}", format_numbers(&estimate.counts).join(" / ")));
    Ok(estimate)
}

fn read_corpus(path: &Path) -> Result<Corpus> {
    let text = Corpus::read(Lines::open(path)?)?;
    let is_arpa = ["\\data\\", "\\1-grams:"].iter().all(|word| text.vocab.id(word).is_some());
    ensure!(!is_arpa, "{} is a model, not a text; use `polyseme lm convert`", path.display());
    Ok(text)
}
