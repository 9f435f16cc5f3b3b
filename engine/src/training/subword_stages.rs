//! The stages that only a small raw corpus goes through.

use super::data::TrainingData;
use super::fingerprint::compute_fingerprint;
use super::stages::Stages;
use crate::error::Result;
use crate::model::Config;
use crate::monitor::Monitor;
use crate::subwords::{SubwordStatistics, count_spellings};

impl<M: Monitor> Stages<'_, M> {
    /// Adds the subword files and the class language model to `config`, and improves the word
    /// alignments of `data`, whose fingerprint is `key`.
    pub fn build_subword_models(
        &self,
        data: &mut TrainingData,
        key: u64,
        config: &mut Config,
    ) -> Result<()> {
        let weights = data.origins.compute_weights();
        let statistics =
            SubwordStatistics::collect(&data.bitext, weights.as_deref(), |index, sides| {
                let name = format!("Aligning word parts, pass {}", index + 1);
                self.align(&name, &format!("pieces{index}"), compute_fingerprint(sides), sides)
            })?;
        let alignments = statistics.combine_alignments();
        config.lexicon =
            Some(self.run_stage("Building the lexicon", "lexicon", key, |path, _| {
                statistics.write_lexicon(path)
            })?);
        config.subword_table =
            Some(self.run_stage("Building the subword table", "subwords", key, |path, _| {
                statistics.write_table(path)
            })?);
        data.bitext.alignments = alignments;
        data.origins.link_word_lists(&mut data.bitext);

        if let Some(counts) = count_spellings(&data.bitext) {
            let name = "Building the transliteration table";
            config.transliteration_table =
                Some(self.run_stage(name, "spellings", key, |path, _| {
                    counts.write_table(path, 1, &[])
                })?);
        }
        config.language_models.push(self.build_class_model(data)?);
        Ok(())
    }
}
