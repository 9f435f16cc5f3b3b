//! The data that a report presents.

use polyseme_text::lexical_sample::SenseExample;
use serde::Serialize;

use super::tables::{self, Table};
use crate::WordResult;
use crate::accuracy::SystemScore;

/// Serializes to `results.json`.
#[derive(Serialize)]
pub struct Results<'a> {
    pub seed: u64,
    #[serde(skip)]
    pub examples: &'a [SenseExample],
    pub words: &'a [WordResult],
    /// All systems were judged on the same sentences.
    #[serde(rename = "translation")]
    pub system_scores: &'a [SystemScore],
}

impl Results<'_> {
    /// Formats the last-layer table and the system table for a terminal.
    pub fn format_summary(&self) -> String {
        let encoders = self.has_encoders().then(|| tables::create_last_layer_table(self.words));
        let systems = (!self.system_scores.is_empty())
            .then(|| tables::create_system_table(self.system_scores));
        Vec::from_iter(encoders.iter().chain(&systems).map(Table::format_text)).join("\n")
    }

    pub(crate) fn has_encoders(&self) -> bool {
        self.words.first().is_some_and(|word| !word.encoders.is_empty())
    }
}
