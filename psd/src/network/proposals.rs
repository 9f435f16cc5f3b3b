//! Predictions for the proposed translations of a word that is not in the phrase table.

use polyseme_decoder::ProposedOption;
use polyseme_nn::Batch;
use polyseme_phrase_table::PhraseTable;

use super::example_encoder::{ExampleEncoder, create_word_query};

/// An OOV word has no shortlist, so the target words of its proposed options serve as one.
pub struct ProposedShortlist {
    /// Sorted target word ids.
    word_ids: Vec<u32>,
    first_output_index: usize,
}

impl ProposedShortlist {
    /// `input_position` is the word's position in the batch's last sentence.
    pub fn add_to_batch<'a>(
        encoder: &ExampleEncoder,
        batch: &mut Batch,
        table: &PhraseTable,
        input_position: usize,
        options: impl Iterator<Item = &'a ProposedOption>,
    ) -> Option<Self> {
        let words = options.flat_map(|option| &option.words);
        let mut word_ids = Vec::from_iter(words.filter_map(|word| table.target_id(word)));
        word_ids.sort_unstable();
        word_ids.dedup();
        (!word_ids.is_empty()).then(|| {
            batch.add_query(Some(create_word_query(input_position)));
            let first_output_index = encoder.add_uniform_word_group(batch, &word_ids).start;
            Self { word_ids, first_output_index }
        })
    }

    /// The log ratio of the words' probabilities in context to uniform ones. It is 0 for a word
    /// outside the vocabulary, as for a copy of the source word.
    pub fn score_words(&self, outputs: &[f32], word_ids: &[u32]) -> f32 {
        let indices = word_ids.iter().filter_map(|id| self.word_ids.binary_search(id).ok());
        let log_count = (self.word_ids.len() as f32).ln();
        indices.map(|index| outputs[self.first_output_index + index] + log_count).sum()
    }
}
