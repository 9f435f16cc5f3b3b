//! The scoring flags shared by `eval`, `compare` and `experiment`.

use std::path::PathBuf;

use polyseme_eval::{Metric, MetricOptions, MetricTokenizer, References, UnspacedScript};

use super::progress;

#[derive(clap::Args)]
#[group(id = "scoring")]
pub struct Args {
    /// Any of bleu, nist, meteor, meteor_nosyn, ter, wer, per, cder, chrf, chrf++, bleu+chrf
    /// [default: all but the last two]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    metrics: Vec<Metric>,
    /// The tokenizer: 13a, intl, zh, char or none [default: zh for unsegmented Chinese, char for
    /// other scripts without spaces, else 13a]
    #[arg(long, value_name = "NAME")]
    tokenize: Option<MetricTokenizer>,
    /// Apply the tokenizer to TER too, which by convention splits at spaces only
    #[arg(long)]
    tokenize_ter: bool,
    /// Ignore case; NIST, METEOR and TER always do
    #[arg(long)]
    lowercase: bool,
    /// The WordNet directory, for METEOR [default: Debian's wordnet-base or NLTK's data]
    #[arg(long, value_name = "DIR")]
    wordnet: Option<PathBuf>,
}

impl Args {
    /// The requested metrics in order, without duplicates.
    pub fn select_metrics(&self) -> Vec<Metric> {
        let requested = if self.metrics.is_empty() { &Metric::DEFAULT[..] } else { &self.metrics };
        (0..requested.len())
            .filter(|&index| !requested[..index].contains(&requested[index]))
            .map(|index| requested[index])
            .collect()
    }

    /// Also warns on stderr if the references have no spaces between words.
    pub fn build_options(&self, references: &References) -> MetricOptions {
        if let Some(UnspacedScript { name, tokenizer }) = references.detect_unspaced_script() {
            match self.tokenize {
                None => progress::log_message(&format!(
                    "The references are unsegmented {name}: using --tokenize {tokenizer}"
                )),
                Some(requested) if [tokenizer, MetricTokenizer::Character].contains(&requested) => {
                }
                Some(_) => progress::log_message(&format!(
                    "warning: the references are unsegmented {name}, so whole clauses count as \
                     words; use --tokenize {tokenizer}"
                )),
            }
            if !self.tokenize_ter && self.select_metrics().contains(&Metric::Ter) {
                progress::log_message(&format!(
                    "warning: TER splits at spaces only; for {name} add --tokenize-ter"
                ));
            }
        }
        MetricOptions {
            tokenizer: self.tokenize,
            lowercase: self.lowercase,
            tokenize_ter: self.tokenize_ter,
            wordnet: self.wordnet.clone(),
        }
    }
}
