//! Spells unknown words in the target's script, as the corpus spells the names that it has.

use std::path::Path;

use hashbrown::HashSet;
use polyseme_decoder::{
    ExtensionFeature, OptionSource, ProposedOption, ScorerError, Sentence, Span,
};
use polyseme_text::{Bitext, WordShape, have_same_script};

use super::counting::SubstringCounts;
use super::guess::{Guess, cover_text};
use super::letter_alignment::align_letters;
use super::ngrams::list_character_bounds;
use super::table::SubwordTable;
use super::word_options::{create_word_option, find_extraction_counts};
use crate::error::Result;

const FEATURES: [(&str, f32); 3] =
    [("Transliteration", 2.0), ("TransliterationScore", 0.5), ("TransliterationLetters", 0.3)];
const MAX_OPTIONS_PER_WORD: usize = 5;
/// In letters, like the next.
const MAX_WORD_LENGTH: usize = 20;
const MAX_SUBSTRING_LENGTH: usize = 4;
/// With fewer transliterated words there is no table.
const MIN_EXAMPLE_COUNT: usize = 20;
/// Bounds the training time. Letter statistics settle well before.
const MAX_CANDIDATE_COUNT: usize = 20_000;

/// The distinct pairs of words in different scripts that are linked only to each other, in lower
/// case. Where a side has capitalised words, as names are, only those.
fn collect_candidates(Bitext { source, target, alignments }: &Bitext) -> Vec<[String; 2]> {
    let (mut seen, mut pairs) = (HashSet::new(), Vec::new());
    for (index, links) in alignments.iter().enumerate() {
        for link in links {
            let ids = [
                source.sentence(index)[usize::from(link.source)],
                target.sentence(index)[usize::from(link.target)],
            ];
            let words = [source.vocab.word(ids[0]), target.vocab.word(ids[1])];
            let is_alone = || {
                links
                    .iter()
                    .all(|other| (other.source == link.source) == (other.target == link.target))
            };
            if !have_same_script(words[0], words[1])
                && words.into_iter().all(is_spellable)
                && is_alone()
                && seen.insert(ids)
            {
                pairs.push(words);
            }
        }
    }
    let is_name = |words: &[&str; 2]| words.iter().any(|word| word.starts_with(char::is_uppercase));
    if pairs.iter().filter(|words| is_name(words)).count() >= MIN_EXAMPLE_COUNT {
        pairs.retain(is_name);
    }
    pairs.into_iter().take(MAX_CANDIDATE_COUNT).map(|words| words.map(str::to_lowercase)).collect()
}

fn is_spellable(word: &str) -> bool {
    (2..=MAX_WORD_LENGTH).contains(&word.chars().count())
        && WordShape::classify(word) == WordShape::Plain
}

/// Counts how substrings are spelt. Returns `None` if the corpus transliterates too few words.
pub fn count_spellings(bitext: &Bitext) -> Option<SubstringCounts> {
    let pairs = collect_candidates(bitext);
    let (mut counts, mut example_count) = (SubstringCounts::default(), 0);
    for ([source, _], spellings) in pairs.iter().zip(align_letters(&pairs)) {
        let Some(spellings) = spellings else { continue };
        let bounds = list_character_bounds(source);
        for first in 0..spellings.len() {
            for last in first..spellings.len().min(first + MAX_SUBSTRING_LENGTH) {
                let substring = &source[bounds[first]..bounds[last + 1]];
                counts.add_occurrence(substring, Some(&spellings[first..=last].concat()), 1.0);
            }
        }
        example_count += 1;
    }
    (example_count >= MIN_EXAMPLE_COUNT).then_some(counts)
}

pub struct Transliterator {
    table: SubwordTable,
}

impl Transliterator {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { table: SubwordTable::open(path)? })
    }

    /// Returns nothing for a word in lower case, which is no name.
    fn transliterate(&self, word: &str) -> Vec<Guess<'_>> {
        match is_spellable(word) && !word.starts_with(char::is_lowercase) {
            true => cover_text(&self.table, &word.to_lowercase(), false),
            false => Vec::new(),
        }
    }
}

fn spell_name(guess: &Guess) -> Option<String> {
    let mut letters = guess.parts.iter().flat_map(|(_, target)| target.chars());
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}

impl OptionSource for Transliterator {
    fn features(&self) -> Vec<ExtensionFeature> {
        FEATURES.map(|(name, weight)| ExtensionFeature::new(name, weight)).into()
    }

    fn propose_options(
        &self,
        sentence: &Sentence,
        spans: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        let (counts, mut options) = (find_extraction_counts(sentence, spans), Vec::new());
        for position in (0..counts.len()).filter(|&position| counts[position].is_none()) {
            let word = &sentence.words[position];
            let guesses = self.transliterate(word);
            options.extend(guesses.iter().take(MAX_OPTIONS_PER_WORD).filter_map(|guess| {
                let feature_values = vec![1.0, guess.score, word.chars().count() as f32];
                Some(create_word_option(position, vec![spell_name(guess)?], feature_values))
            }));
        }
        Ok(options)
    }

    fn explain(&self, sentence: &Sentence, option: &ProposedOption) -> Option<String> {
        let guesses = self.transliterate(&sentence.words[option.source.start]);
        let guess =
            guesses.iter().find(|guess| spell_name(guess).as_ref() == option.words.first())?;
        Some(format!("transliterated as {}", guess.format_parts()))
    }
}
