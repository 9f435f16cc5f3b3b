//! The decoder's `HistoryScorer` for one sentence.

use std::fmt;
use std::sync::Arc;

use polyseme_decoder::{History, HistoryScorer, SenseFeature, TargetWord};
use polyseme_nn::DeferredHead;

use super::encoder::{JUMP_LAYOUT, JointEncoder, WORD_LAYOUT, encode_jump, encode_word};
use crate::network::model::NetworkModel;

pub const JOINT_HEADS: [usize; 2] = [WORD_LAYOUT.head, JUMP_LAYOUT.head];

pub fn list_joint_features() -> [SenseFeature; 2] {
    [
        SenseFeature::per_target_word("JointWord", 0.15),
        SenseFeature::per_target_word("JointJump", 0.05),
    ]
}

pub struct JointScorer {
    pub model: Arc<NetworkModel>,
    pub encoder: Arc<JointEncoder>,
    /// The sentence in the phrase table's word ids.
    pub source_ids: Vec<Option<u32>>,
    /// The sentence as [`JOINT_HEADS`] read it.
    pub heads: [DeferredHead; 2],
}

impl fmt::Debug for JointScorer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("JointScorer")
            .field("source_ids", &self.source_ids)
            .finish_non_exhaustive()
    }
}

impl HistoryScorer for JointScorer {
    fn get_word_id(&self, word: &str) -> u32 {
        self.encoder.get_word_id(word)
    }

    fn score_words(&self, queries: &[(History, TargetWord)], values: &mut [f32]) {
        let (network, vocabulary) =
            (&self.model.network, self.model.encoder.get_target_vocabulary());
        let words = Vec::from_iter(
            queries.iter().map(|&(history, word)| encode_word(vocabulary, history, word)),
        );
        let jumps = Vec::from_iter(
            queries.iter().map(|&(history, word)| encode_jump(vocabulary, history, word)),
        );
        let word_logits = network.compute_deferred_logits(&self.heads[0], WORD_LAYOUT.task, &words);
        let jump_logits = network.compute_deferred_logits(&self.heads[1], JUMP_LAYOUT.task, &jumps);
        for (index, row) in values.as_chunks_mut().0.iter_mut().enumerate() {
            let TargetWord { id, position } = queries[index].1;
            let word_prior = self
                .encoder
                .affiliations
                .compute_log_probability(self.source_ids[position as usize], id);
            let jump_prior = self.encoder.jump_log_priors[jumps[index].1 as usize];
            *row = [word_prior + word_logits[index], jump_prior + jump_logits[index]];
        }
    }
}
