//! Gives a phrase pair of the memory the scores that a trained table has, so that the table's tuned
//! weights apply. `candidate` is always the same pair in the phrase table, if that has it.

use polyseme_decoder::{ReorderingFeature, ReorderingKind};
use polyseme_phrase_table::Candidate;
use polyseme_text::Link;
use smallvec::{SmallVec, smallvec};

use super::extraction::PairCounts;
use super::index::{PairIndex, Side, iter_links};
use super::sampling::{MAX_PHRASE_LENGTH, SAMPLE_SIZE, Sample};

/// The lexical probability of an unaligned word.
const UNALIGNED_PROBABILITY: f32 = 0.03;

/// The probability of each target word that a source word was linked to.
pub type WordTranslations = SmallVec<[(u32, f32); 8]>;

/// `samples` are the occurrences of one word.
pub fn count_links(index: &PairIndex, samples: &[Sample]) -> WordTranslations {
    let mut translations = WordTranslations::new();
    let increment = 1.0 / samples.len() as f32;
    for Sample { occurrence, .. } in samples {
        let sentences = index.get_sentences(occurrence.pair);
        for position in iter_links(sentences, occurrence.start as usize) {
            let word = sentences[1].words[position];
            match translations.iter_mut().find(|(other, _)| *other == word) {
                Some((_, probability)) => *probability += increment,
                None => translations.push((word, increment)),
            }
        }
    }
    translations
}

/// Returns the logarithms of p(f|e), lex(f|e), `direct_probability` and lex(e|f).
/// `word_translations` has an entry per word of the source phrase.
pub fn compute_table_scores(
    index: &PairIndex,
    (counts, alignment): (&PairCounts, &[Link]),
    word_translations: &[WordTranslations],
    direct_probability: f32,
    candidate: Option<Candidate>,
) -> SmallVec<[f32; 4]> {
    let (occurrence, target) = (counts.sample.occurrence, counts.target);
    let source = &index.get_sentences(occurrence.pair)[0].words[occurrence.start as usize..];
    let source = &source[..word_translations.len()];

    // Per source word and per target word, the sum and the number of its links' probabilities.
    let [mut source_sums, mut target_sums] = [[(0.0, 0.0); MAX_PHRASE_LENGTH]; 2];
    for link in alignment {
        let (source_index, target_index) = (usize::from(link.source), usize::from(link.target));
        let source_count = index.source.counts[source[source_index] as usize] as f32;
        let target_count = index.target.counts[target[target_index] as usize] as f32;
        let mut translations = word_translations[source_index].iter();
        let entry = translations.find(|(word, _)| *word == target[target_index]);
        let unsampled_probability = 0.5 / source_count.min(SAMPLE_SIZE as f32);
        let link_count = source_count * entry.map_or(unsampled_probability, |entry| entry.1);
        for ((sum, count), given_count) in [
            (&mut source_sums[source_index], target_count),
            (&mut target_sums[target_index], source_count),
        ] {
            *sum += (link_count / (given_count + 1.0)).min(1.0);
            *count += 1.0;
        }
    }
    let multiply_means = |sums: &[(f32, f32)]| -> f32 {
        let compute_mean =
            |&(sum, count)| if count > 0.0 { sum / count } else { UNALIGNED_PROBABILITY };
        sums.iter().map(compute_mean).product::<f32>().max(f32::MIN_POSITIVE)
    };
    let sampling_factor = (estimate_count(&index.source, source) / SAMPLE_SIZE as f32).max(1.0);
    let pair_count = counts.count * sampling_factor;
    let mut probabilities = [
        pair_count / (estimate_count(&index.target, target).max(pair_count) + 1.0),
        multiply_means(&source_sums[..source.len()]),
        direct_probability,
        multiply_means(&target_sums[..target.len()]),
    ];
    if let Some(scores) = candidate.map(Candidate::scores).filter(|scores| scores.len() == 4) {
        for index in [0, 1, 3] {
            probabilities[index] = 0.5 * (probabilities[index] + scores[index].exp());
        }
    }
    probabilities.map(f32::ln).into()
}

/// The memory counts only words. A phrase of n words gets the n-th root of its rarest word's count.
fn estimate_count(side: &Side, phrase: &[u32]) -> f32 {
    let min_count = phrase.iter().map(|&word| side.counts[word as usize]).min().unwrap_or(1);
    (min_count as f32).powf(1.0 / phrase.len() as f32)
}

/// Only a model of `trained_kind`, which training builds, gets scores for a new pair.
pub fn compute_reordering_scores(
    models: &[ReorderingFeature],
    trained_kind: ReorderingKind,
    counts: &PairCounts,
    candidate: Option<Candidate>,
) -> SmallVec<[Option<SmallVec<[f32; 8]>>; 1]> {
    let mut model_scores = smallvec![None; models.len()];
    for (index, model) in models.iter().enumerate() {
        let smooth_count = |count: &f32| ((count + 0.5) / (counts.count + 1.5)).ln();
        let new_scores = counts.orientations.as_flattened().iter().map(smooth_count);
        let table_scores = candidate.and_then(|candidate| candidate.reordering(index));
        model_scores[index] = (table_scores.map(SmallVec::from_slice))
            .or_else(|| (model.kind == trained_kind).then(|| new_scores.collect()));
    }
    model_scores
}
