//! Builds the translation options and target bigrams that the memory has for one sentence.

use std::f32::consts::LN_10;
use std::ops::Range;

use polyseme_decoder::{
    Adaptation, AdaptedOption, BigramScores, Models, ReorderingKind, Sentence, Span,
};
use polyseme_lm::State;
use polyseme_phrase_table::Candidate;
use polyseme_text::Tokenizer;
use smallvec::{SmallVec, smallvec};

use super::extraction::{PairCounts, compute_recency, count_pairs};
use super::index::PairIndex;
use super::lexicon::DEFAULT_PHRASE_COUNT;
use super::pair_scores::{
    WordTranslations, compute_reordering_scores, compute_table_scores, count_links,
};
use super::sampling::{MemoryMatch, NearMatch, SentenceSamples, sample_sentence};
use crate::preprocessing::has_same_literals;

/// A less similar pair is not reported as a match.
const MIN_REPORTED_SIMILARITY: f32 = 0.5;
const MAX_OPTIONS_PER_SPAN: usize = 4;
/// A phrase counts at most this often in the table, so that updates matter in a large model too.
const MAX_TABLE_COUNT: u32 = 20;
/// The count that is reserved for unseen translations.
const DISCOUNT: f32 = 2.0;
/// A near match's bigrams score this, plus its similarity, plus a fraction of its recency.
const BIGRAM_BASE_SCORE: f32 = 0.6;
const BIGRAM_RECENCY_WEIGHT: f32 = 0.3;
/// Added to the memory's size, so that the words of its first pairs do not seem frequent.
const UNIGRAM_PRIOR_COUNT: f32 = 2_000.0;

#[derive(Clone, Copy)]
pub struct MemoryModels<'a> {
    pub index: &'a PairIndex,
    pub models: &'a Models,
    /// `None` for tokenized text.
    pub tokenizers: Option<[&'a Tokenizer; 2]>,
}

struct OptionBuilder<'a> {
    memory: MemoryModels<'a>,
    words: &'a [String],
    spans: &'a [Span<'a>],
    /// Per source position.
    word_translations: Vec<WordTranslations>,
    trained_reordering: ReorderingKind,
}

/// Returns the sentence's options and bigrams, and its nearest match. `spans` are those of the
/// phrase tables. With `is_held_out`, pairs with the same source words are ignored.
pub fn adapt_sentence(
    memory: MemoryModels,
    sentence: &Sentence,
    spans: &[Span],
    is_held_out: bool,
) -> (Adaptation, Option<MemoryMatch>) {
    let (index, words) = (memory.index, &sentence.words[..]);
    let SentenceSamples { samples, near_matches } = sample_sentence(index, words, is_held_out);
    samples.iter().for_each(|sample| index.prefetch_occurrence(sample.occurrence));
    let groups =
        samples.chunk_by(|left, right| (left.start, left.length) == (right.start, right.length));
    let mut word_translations = vec![WordTranslations::new(); words.len()];
    for samples in groups.clone().filter(|samples| samples[0].length == 1) {
        word_translations[samples[0].start as usize] = count_links(index, samples);
    }
    let trained_reordering = "wbe-msd-bidirectional-fe".parse().expect("the type is valid");
    let builder = OptionBuilder { memory, words, spans, word_translations, trained_reordering };
    let (mut options, mut pairs) = (Vec::new(), Vec::new());
    for samples in groups {
        count_pairs(index, samples, &near_matches, &mut pairs);
        let start = samples[0].start as usize;
        builder.add_options(start..start + samples[0].length as usize, &pairs, &mut options);
    }

    let nearest = near_matches.first().filter(|next| next.similarity >= MIN_REPORTED_SIMILARITY);
    let nearest = nearest.map(|&NearMatch { pair, similarity }| {
        let [source, target] = index.get_texts(pair).map(str::to_owned);
        MemoryMatch { source, target, similarity, is_exact: false }
    });
    (Adaptation { options, bigrams: score_bigrams(memory, &near_matches) }, nearest)
}

/// Both are those of the best pair that `option` was extracted from.
pub fn get_recency_and_similarity(option: &AdaptedOption) -> [f32; 2] {
    [3, 4].map(|index| option.feature_values[index] / option.source.len() as f32)
}

fn score_bigrams(memory: MemoryModels, near_matches: &[NearMatch]) -> BigramScores {
    let (index, mut scores) = (memory.index, BigramScores::default());
    let Some(lm) = memory.models.language_models.first() else { return scores };
    for &NearMatch { pair, similarity } in near_matches {
        let words = index.get_sentences(pair)[1].words.iter();
        let ids = words.map(|&word| lm.model.word_id(index.target.vocabulary.word(word)));
        let value =
            BIGRAM_BASE_SCORE + similarity + BIGRAM_RECENCY_WEIGHT * compute_recency(index, pair);
        let mut previous_id = BigramScores::BOUNDARY_ID;
        for id in ids.chain([BigramScores::BOUNDARY_ID]) {
            let score = scores.get_mut(previous_id, id);
            (*score, previous_id) = (score.max(value), id);
        }
    }
    scores
}

impl OptionBuilder<'_> {
    /// `pairs` are all translations of `source`, best first.
    fn add_options(
        &self,
        source: Range<usize>,
        pairs: &[PairCounts],
        options: &mut Vec<AdaptedOption>,
    ) {
        let MemoryModels { index, models, tokenizers } = self.memory;
        let span = Span::find_index(self.spans, &source)
            .map(|span_index| (span_index, &self.spans[span_index]));
        let table_count = span
            .map_or(0, |(_, span)| span.candidates.source_count().unwrap_or(DEFAULT_PHRASE_COUNT))
            .min(MAX_TABLE_COUNT) as f32;
        let total_weight: f32 = pairs.iter().map(|counts| counts.weight).sum();
        // The fraction of p(e|f) that the memory decides.
        let memory_fraction = total_weight / (total_weight + table_count + DISCOUNT);
        let score_count = models.tables.first().map_or(0, |feature| feature.table.score_count());

        for counts in pairs.iter().take(MAX_OPTIONS_PER_SPAN) {
            let words = counts.target.iter().map(|&id| index.target.vocabulary.word(id));
            let source_words = self.words[source.clone()].iter().map(String::as_str);
            if tokenizers.is_some_and(|both| !has_same_literals(source_words, words.clone(), both))
            {
                continue;
            }
            let table_match = span.and_then(|(span_index, span)| {
                let ids = words.clone().map(|word| span.table.target_id(word));
                let ids = ids.collect::<Option<SmallVec<[u32; 8]>>>()?;
                let has_words = |candidate: Candidate| candidate.words().iter().eq(&ids);
                Some((span_index, span.candidates.iter().position(has_words)?))
            });
            let candidate = table_match.map(|(span, index)| self.spans[span].candidates.get(index));
            let memory_probability = counts.weight / total_weight;
            let direct_probability = memory_fraction * memory_probability
                + (1.0 - memory_fraction) * candidate.map_or(0.0, |next| next.direct_score().exp());
            let (alignment, translations) =
                (counts.list_links(index), &self.word_translations[source.clone()]);
            let length = source.len() as f32;
            options.push(AdaptedOption {
                table_scores: match score_count {
                    4 => compute_table_scores(
                        index,
                        (counts, &alignment),
                        translations,
                        direct_probability,
                        candidate,
                    ),
                    _ => smallvec![direct_probability.ln(); score_count],
                },
                reordering: compute_reordering_scores(
                    &models.reordering,
                    self.trained_reordering,
                    counts,
                    candidate,
                ),
                sense_candidates: table_match
                    .map_or_else(|| self.cover_span(&source), |indices| smallvec![indices]),
                // In the order of `weights::FEATURES`.
                feature_values: smallvec![
                    1.0,
                    counts.target.len() as f32,
                    memory_probability.ln(),
                    length * counts.recency,
                    length * counts.similarity,
                    counts.target.iter().map(|&word| self.compute_unigram_gain(word)).sum(),
                ],
                source: source.clone(),
                words: words.map(str::to_owned).collect(),
                alignment,
            });
        }
    }

    /// A sense model would only penalize a correction that it was not trained on. So a new pair takes
    /// the scores of the most frequent translations of the longest table phrases that cover `source`.
    fn cover_span(&self, source: &Range<usize>) -> SmallVec<[(usize, usize); 2]> {
        let (mut candidates, mut start) = (SmallVec::new(), source.start);
        while start < source.end {
            let span_index = (start + 1..=source.end)
                .rev()
                .find_map(|end| Span::find_index(self.spans, &(start..end)));
            candidates.extend(span_index.map(|index| (index, 0)));
            start = span_index.map_or(start + 1, |index| self.spans[index].range.end);
        }
        candidates
    }

    /// How much the log probability of a target word rises if the memory's word counts are mixed
    /// equally with the language model's unigrams.
    fn compute_unigram_gain(&self, word: u32) -> f32 {
        let (target, models) = (&self.memory.index.target, self.memory.models);
        let Some(lm) = models.language_models.first() else { return 0.0 };
        let id = lm.model.word_id(target.vocabulary.word(word));
        let lm_probability = (LN_10 * lm.model.score(&State::EMPTY, id).0).exp().max(1e-9);
        let memory_probability =
            target.counts[word as usize] as f32 / (target.words.len() as f32 + UNIGRAM_PRIOR_COUNT);
        (0.5 + 0.5 * memory_probability / lm_probability).ln().max(0.0)
    }
}
