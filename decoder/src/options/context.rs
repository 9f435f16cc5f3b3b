//! The inputs that a sentence's translation options are built from, and the feature values of
//! options that come from no phrase table.

use polyseme_phrase_table::{Candidates, log_score};

use crate::error::Result;
use crate::features::history_cache::WeightedHistoryScorer;
use crate::features::layout::OOV_PENALTY;
use crate::features::weighted_models::WeightedModels;
use crate::input::ForcedTranslation;
use crate::options::lookup::PhraseMatch;
use crate::options::prepared::PreparedSentence;
use crate::request::SearchSettings;

#[derive(Clone, Copy)]
pub(crate) struct SentenceContext<'a> {
    pub weighted: &'a WeightedModels,
    pub settings: &'a SearchSettings,
    pub sentence: &'a PreparedSentence,
}

impl<'a> SentenceContext<'a> {
    pub fn get_history_scorer(&self) -> Option<WeightedHistoryScorer<'a>> {
        let mut scorers = self.sentence.scores.iter().zip(&self.weighted.layout.offsets.scorers);
        let (scores, offsets) = scorers.find(|(_, offsets)| !offsets.target_words.is_empty())?;
        let scorer = scores.history_scorer.as_deref()?;
        Some(WeightedHistoryScorer {
            scorer,
            offsets: &offsets.target_words,
            weights: &self.weighted.weights,
        })
    }

    /// `(offset, value)` of a proposed option's features, scores and OOV penalties.
    pub fn iter_proposed_values(
        &self,
        source_index: usize,
        option_index: usize,
    ) -> impl Iterator<Item = (usize, f32)> {
        let offsets = &self.weighted.layout.offsets;
        let option = &self.sentence.proposed_options()[source_index][option_index];
        let scorer_values =
            self.sentence.scores.iter().zip(&offsets.scorers).flat_map(move |(scores, offsets)| {
                let values = scores.proposal(source_index, option_index).iter().copied();
                offsets.candidates.iter().copied().zip(values)
            });
        let penalized = option.source.clone().filter(|&word| option.is_guess && self.is_oov(word));
        let values = option.feature_values.iter().copied();
        (offsets.option_sources[source_index].clone().zip(values))
            .chain(scorer_values)
            .chain(penalized.map(|_| (offsets.oov_penalty, OOV_PENALTY)))
    }

    fn is_oov(&self, position: usize) -> bool {
        let span = (position, position + 1);
        self.sentence.matches.binary_search_by_key(&span, PhraseMatch::sort_key).is_err()
    }

    /// The target side of an OOV word's option: the word, or nothing if OOV words are dropped.
    pub fn translate_oov(&self, position: usize) -> &[String] {
        let word = &self.sentence.input().sentence.words[position];
        let is_dropped =
            self.settings.drop_unknown && !word.bytes().any(|byte| byte.is_ascii_digit());
        if is_dropped { &[] } else { std::slice::from_ref(word) }
    }

    /// The values of the first phrase table's feature for a forced translation.
    pub fn compute_forced_scores(&self, forced: &ForcedTranslation) -> Vec<f32> {
        let first_table = self.weighted.models.tables.first();
        let count = first_table.map_or(0, |feature| feature.table.score_count());
        vec![log_score(forced.probability.into()) / count as f32; count]
    }

    /// Per reordering model, the scores that the tables hold for a forced phrase pair, if any.
    pub fn find_forced_reordering(
        &self,
        forced: &ForcedTranslation,
        candidates: &mut Candidates,
    ) -> Result<Vec<Option<Vec<f32>>>> {
        let (models, matches) = (&self.weighted.models, &self.sentence.matches);
        let mut model_scores = vec![None; models.reordering.len()];
        let span = (forced.source.start, forced.source.end);
        let start = matches.partition_point(|phrase_match| phrase_match.sort_key() < span);
        for phrase_match in matches[start..].iter().take_while(|next| next.sort_key() == span) {
            let table = &models.tables[phrase_match.table_index].table;
            table.read_candidates(phrase_match.phrase_id, candidates)?;
            for candidate in candidates.iter() {
                let has_forced_target =
                    candidate.words().iter().map(|&word| table.target_word(word)).eq(&forced.words);
                for (index, model) in models.reordering.iter().enumerate() {
                    if let Some(scores) = candidate.reordering(index)
                        && (has_forced_target || model.kind.is_source_only)
                    {
                        model_scores[index] = Some(scores.to_vec());
                    }
                }
            }
        }
        Ok(model_scores)
    }
}
