//! Counts what each run of pieces within a source word translates to.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use hashbrown::HashMap;
use polyseme_text::{Corpus, Link, Vocab, is_lexical_token};
use polyseme_util::Ragged;

use super::splitting::Splits;
use super::table::{Entry, SubwordTable};
use crate::error::Result;

const MAX_TARGET_LENGTH: usize = 4;
const MAX_ENTRIES_PER_SUBSTRING: usize = 6;

pub struct PairCounts<'a> {
    target_words: &'a Vocab,
    /// By target word id: whether a guess may contain it. Numbers, codes and punctuation may not.
    is_guessable: Vec<bool>,
    /// By source word id. Rare words count for more, as they resemble unknown ones.
    word_weights: Vec<f32>,
    pub counts: SubstringCounts,
}

/// How often each substring has each translation.
#[derive(Default)]
pub struct SubstringCounts {
    substrings: Vocab,
    targets: Vocab,
    /// By substring id, including occurrences with no consistent translation.
    substring_counts: Vec<f32>,
    /// By substring id and target id.
    pair_counts: HashMap<(u32, u32), f32>,
}

impl<'a> PairCounts<'a> {
    pub fn new(source: &Corpus, target: &'a Corpus) -> Self {
        Self {
            target_words: &target.vocab,
            is_guessable: target.vocab.iter().map(is_lexical_token).collect(),
            word_weights: source
                .count_words()
                .into_iter()
                .map(|count| (count as f32).sqrt().recip())
                .collect(),
            counts: SubstringCounts::default(),
        }
    }

    /// Counts each run of pieces within a word. `links` are between pieces and target words.
    pub fn add_sentence(
        &mut self,
        source: &[u32],
        target: &[u32],
        links: &[Link],
        splits: &Splits,
    ) {
        let (mut word_start, mut substring) = (0, String::new());
        for &word in source {
            let (pieces, weight) =
                (&splits.piece_ids[word as usize], self.word_weights[word as usize]);
            for first in 0..pieces.len() {
                substring.clear();
                for (last, &piece) in pieces.iter().enumerate().skip(first) {
                    substring.push_str(splits.pieces.word(piece));
                    let span = find_target_span(word_start + first..word_start + last + 1, links);
                    let phrase = span.and_then(|span| self.format_guess(&target[span]));
                    self.counts.add_occurrence(&substring, phrase.as_deref(), weight);
                }
            }
            word_start += pieces.len();
        }
    }

    fn format_guess(&self, ids: &[u32]) -> Option<String> {
        let words = ids.iter().map(|&id| self.target_words.word(id));
        ids.iter()
            .all(|&id| self.is_guessable[id as usize])
            .then(|| Vec::from_iter(words).join(" "))
    }
}

impl SubstringCounts {
    pub fn add_occurrence(&mut self, substring: &str, translation: Option<&str>, weight: f32) {
        let substring_id = self.substrings.intern(substring);
        self.substring_counts.resize(self.substrings.len(), 0.0);
        self.substring_counts[substring_id as usize] += weight;
        if let Some(translation) = translation {
            let target_id = self.targets.intern(translation);
            *self.pair_counts.entry((substring_id, target_id)).or_default() += weight;
        }
    }

    pub fn write_table(self, path: &Path, pass_count: usize, copy_weights: &[f32]) -> Result<()> {
        let mut pairs = Vec::from_iter(self.pair_counts);
        pairs.sort_unstable_by_key(|&((substring, target), count)| {
            (substring, Reverse(count.to_bits()), target)
        });
        let mut target_counts = vec![0.0; self.targets.len()];
        pairs.iter().for_each(|&((_, target), count)| target_counts[target as usize] += count);
        // One unseen occurrence per pass lowers the scores of rare substrings.
        let smoothing = pass_count as f32;
        let total: f32 = self.substring_counts.iter().sum();
        let (mut substrings, mut targets, mut entries) =
            (Vocab::default(), Vocab::default(), Ragged::default());
        for group in pairs.chunk_by(|left, right| left.0.0 == right.0.0) {
            let substring = group[0].0.0;
            substrings.intern(self.substrings.word(substring));
            let substring_count = self.substring_counts[substring as usize];
            entries.push(group.iter().take(MAX_ENTRIES_PER_SUBSTRING).map(
                |&((_, target), count)| Entry {
                    target: targets.intern(self.targets.word(target)),
                    direct_score: (count / (substring_count + smoothing)).ln(),
                    inverse_score: (count / (target_counts[target as usize] + smoothing)).ln(),
                    prior_score: (substring_count / total).ln(),
                },
            ));
        }
        Ok(SubwordTable::write(path, &substrings, &targets, &entries, copy_weights)?)
    }
}

/// Returns the target words linked to the source span: an empty range if there are none, and
/// `None` if they are too many or one of them is also linked outside the span.
fn find_target_span(source: Range<usize>, links: &[Link]) -> Option<Range<usize>> {
    let is_inside = |link: &&Link| source.contains(&link.source.into());
    let positions = links.iter().filter(is_inside).map(|link| usize::from(link.target));
    let Some((first, last)) = positions.clone().min().zip(positions.max()) else {
        return Some(0..0);
    };
    let span = first..last + 1;
    let is_consistent =
        links.iter().all(|link| is_inside(&link) || !span.contains(&link.target.into()));
    (is_consistent && span.len() <= MAX_TARGET_LENGTH).then_some(span)
}
