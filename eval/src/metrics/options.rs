//! The options that all metrics share.

use std::path::PathBuf;

use super::wordnet::find_wordnet;
use crate::references::References;
use crate::tokenizer::MetricTokenizer;

/// Text normalisation and resources. With the defaults, each metric matches its standard scorer.
#[derive(Clone, Debug, Default)]
pub struct MetricOptions {
    /// `None` selects [`References::select_tokenizer`].
    pub tokenizer: Option<MetricTokenizer>,
    /// Makes every metric case-insensitive. NIST, METEOR and TER always are.
    pub lowercase: bool,
    /// Applies the tokenizer to TER too, which otherwise splits at spaces only.
    pub tokenize_ter: bool,
    /// The WordNet directory. `None` searches the default directories.
    pub wordnet: Option<PathBuf>,
}

impl MetricOptions {
    pub(super) fn find_wordnet_directory(&self) -> Option<PathBuf> {
        self.wordnet.clone().or_else(find_wordnet)
    }

    pub(crate) fn resolve_tokenizer(&self, references: &References) -> MetricTokenizer {
        self.tokenizer.unwrap_or_else(|| references.select_tokenizer())
    }

    /// The sacrebleu-style signature: all settings that the scores depend on.
    pub fn format_signature(&self, references: &References) -> String {
        let tokenizer = self.resolve_tokenizer(references);
        format!(
            "nrefs:{}|case:{}|tok:{tokenizer}|ter-tok:{}|polyseme:{}",
            references.reference_count(),
            if self.lowercase { "lc" } else { "mixed" },
            if self.tokenize_ter { tokenizer } else { MetricTokenizer::None },
            env!("CARGO_PKG_VERSION"),
        )
    }
}
