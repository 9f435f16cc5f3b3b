//! `polyseme lm query`

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use polyseme_lm::{LanguageModel, PerplexityStatistics};
use polyseme_text::{Lines, split_words};
use rayon::prelude::*;

const LINES_PER_TASK: usize = 128;

/// Print the log10 probability of each sentence, and the corpus perplexity
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme lm query en.lm test.en --show summary")]
pub struct Args {
    /// A Polyseme, ARPA or KenLM file
    model: PathBuf,
    /// One sentence per line, with spaces between words
    #[arg(default_value = "-")]
    text: PathBuf,
    /// The level of detail to print
    #[arg(long, value_name = "DETAIL", default_value = "sentences")]
    show: Detail,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Detail {
    Summary,
    Sentences,
    Words,
}

pub fn run(Args { model, text, show }: Args) -> Result<()> {
    let (mut input, mut output) = (Lines::open(text)?, io::stdout().lock());
    let model = LanguageModel::open(model)?;
    let mut total = PerplexityStatistics::default();
    while let Some(block) = input.next_block()? {
        let lines: Vec<_> = block.lines().map(|(_, line)| line).collect();
        let format = |lines| format_scores(&model, lines, show);
        let (texts, statistics): (Vec<_>, Vec<_>) =
            lines.par_chunks(LINES_PER_TASK).map(format).unzip();
        output.write_all(texts.concat().as_bytes())?;
        statistics.into_iter().flatten().for_each(|sentence| total += sentence);
    }
    writeln!(output, "Perplexity including OOVs:\t{:.4}", total.perplexity_including_oovs())?;
    writeln!(output, "Perplexity excluding OOVs:\t{:.4}", total.perplexity_excluding_oovs())?;
    Ok(writeln!(output, "OOVs:\t{}\nTokens:\t{}", total.oov_count, total.token_count)?)
}

/// Returns the text to print for `lines`, and the statistics of each line.
fn format_scores(
    model: &LanguageModel,
    lines: &[&str],
    show: Detail,
) -> (String, Vec<PerplexityStatistics>) {
    let (mut text, mut statistics) = (String::new(), Vec::new());
    for (line, scores) in lines.iter().zip(model.score_lines(lines.iter().copied()).iter()) {
        let sentence = PerplexityStatistics::from_words(scores);
        if show == Detail::Words {
            for (word, score) in split_words(line).chain(["</s>"]).zip(scores) {
                _ = write!(text, "{word} {}\t", score.log10_prob);
            }
        }
        if show != Detail::Summary {
            _ = writeln!(text, "Total: {} OOV: {}", sentence.log10_prob as f32, sentence.oov_count);
        }
        statistics.push(sentence);
    }
    (text, statistics)
}
