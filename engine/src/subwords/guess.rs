//! Covers a word with known substrings, by beam search from left to right.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;
use polyseme_text::{WordShape, fold_spelling, split_name_suffix};
use polyseme_util::mix;
use polyseme_util::vector::{add_scaled, dot};
use smallvec::SmallVec;

use super::ngrams::list_character_bounds;
use super::splitting::format_prefix_key;
use super::table::{Entry, SubwordTable};

/// The name and default weight of each feature that is summed over a word's parts.
pub const PART_FEATURES: [(&str, f32); 6] = [
    ("GuessDirect", 0.4),
    ("GuessInverse", 0.15),
    ("GuessPrior", 0.08),
    ("GuessParts", 0.0),
    ("GuessDeletedLetters", -0.15),
    ("GuessCopiedLetters", 0.0),
];
const DIRECT_SCORE_INDEX: usize = 0;
const DELETED_LETTERS_INDEX: usize = 4;
/// A guess that leaves more of the word untranslated has lost its stem.
const MAX_DELETED_FRACTION: f32 = 0.5;
/// Shorter endings are often target-language words by chance.
const MIN_COPIED_STEM_LENGTH: usize = 4;
/// The number of guesses that translate what precedes a hyphen and copy the rest.
const MAX_HYPHENATED_COPY_COUNT: usize = 2;
const MAX_CAPITALIZED_PREFIX_LENGTH: usize = 3;
/// The number of guesses kept for each beginning of a word.
const BEAM: usize = 12;

pub type Values = [f32; PART_FEATURES.len()];

/// A substring of the folded word, and its translation.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub source: &'a str,
    /// Empty for an untranslated affix.
    pub target: &'a str,
    values: Values,
}

/// A translation of a word or of its beginning.
#[derive(Clone, Default)]
pub struct Guess<'a> {
    pub parts: SmallVec<[(&'a str, &'a str); 4]>,
    pub values: Values,
    /// Under the default weights.
    pub score: f32,
    /// A hash of the concatenated targets; 0 if there is none.
    target_hash: u64,
}

impl Guess<'_> {
    /// The geometric mean of the parts' translation probabilities.
    pub fn compute_confidence(&self) -> f32 {
        (self.values[DIRECT_SCORE_INDEX] / self.parts.len() as f32).exp()
    }

    pub fn format_parts(&self) -> String {
        let parts = self.parts.iter().map(|&(source, target)| match target {
            "" => format!("{source} (omitted)"),
            _ if source == target => format!("{source} (copied)"),
            _ => format!("{source} → {target}"),
        });
        Vec::from_iter(parts).join(" + ")
    }
}

impl<'a> Part<'a> {
    fn from_copy(text: &'a str) -> Self {
        Self {
            source: text,
            target: text,
            values: [0.0, 0.0, 0.0, 1.0, 0.0, text.chars().count() as f32],
        }
    }

    fn from_entry(source: &'a str, entry: &Entry, target: &'a str) -> Self {
        let (inverse_score, deleted_count) = match target {
            "" => (0.0, source.chars().count() as f32),
            _ => (entry.inverse_score, 0.0),
        };
        Self {
            source,
            target,
            values: [entry.direct_score, inverse_score, entry.prior_score, 1.0, deleted_count, 0.0],
        }
    }

    fn compute_score(&self) -> f32 {
        dot(&self.values, &PART_FEATURES.map(|(_, weight)| weight))
    }
}

/// Returns the best extensions that have distinct targets.
fn select_guesses<'a: 'b, 'b>(
    steps: impl IntoIterator<Item = (&'b [Guess<'a>], Part<'a>)>,
) -> Vec<Guess<'a>> {
    let steps = Vec::from_iter(steps);
    let mut extensions = Vec::new();
    for (guesses, part) in &steps {
        let part_score = part.compute_score();
        extensions.extend(guesses.iter().map(|guess| (guess.score + part_score, guess, part)));
    }
    // A heap, since few extensions are needed. Ties go to the first.
    let keys = extensions.iter().enumerate();
    let mut heap =
        BinaryHeap::from_iter(keys.map(|(index, entry)| (OrderedFloat(entry.0), Reverse(index))));
    let mut best: Vec<Guess> = Vec::new();
    while let Some((_, Reverse(index))) = heap.pop() {
        let (score, guess, part) = extensions[index];
        let target_hash =
            part.target.chars().fold(guess.target_hash, |hash, letter| mix(hash, letter.into()));
        if best.iter().all(|other| other.target_hash != target_hash) {
            let guess = best.push_mut(Guess { score, target_hash, ..guess.clone() });
            guess.parts.push((part.source, part.target));
            add_scaled(&mut guess.values, 1.0, &part.values);
        }
        if best.len() == BEAM {
            break;
        }
    }
    best
}

fn find_parts<'a>(
    table: &'a SubwordTable,
    substring: &str,
) -> impl Iterator<Item = Part<'a>> + use<'a> {
    let (source, entries) = table.find_entries(substring);
    entries.iter().map(move |entry| Part::from_entry(source, entry, table.get_target(entry)))
}

/// Returns the best covers of `folded`, a word as the table spells it. With `may_copy_stem`, the
/// last part may be a copy of a word that the target language has.
pub fn cover_text<'a>(
    table: &'a SubwordTable,
    folded: &str,
    may_copy_stem: bool,
) -> Vec<Guess<'a>> {
    let bounds = list_character_bounds(folded);
    let mut stacks = vec![vec![Guess::default()]];
    for &end in &bounds[1..] {
        let steps = stacks.iter().zip(&bounds).flat_map(|(guesses, &start)| {
            let substring = &folded[start..end];
            let is_stem = may_copy_stem
                && start > 0
                && end == folded.len()
                && substring.chars().count() >= MIN_COPIED_STEM_LENGTH;
            let copy = is_stem.then(|| table.find_target(substring)).flatten().map(Part::from_copy);
            find_parts(table, substring).chain(copy).map(|part| (&guesses[..], part))
        });
        stacks.push(select_guesses(steps));
    }
    let max_deleted_count = MAX_DELETED_FRACTION * folded.chars().count() as f32;
    let mut covers = stacks.pop().unwrap_or_default();
    covers.retain(|guess| guess.values[DELETED_LETTERS_INDEX] < max_deleted_count);
    covers
}

/// Whether the head of a word like `Jean-Pierre` is too long to be a capitalised prefix.
fn is_first_name(head: &str) -> bool {
    head.starts_with(char::is_uppercase)
        && head.matches(char::is_alphabetic).count() > MAX_CAPITALIZED_PREFIX_LENGTH
}

/// Splits `UMandela` and `ngo2019`. They look like `McDonald` and `mp3`, so only the table can tell
/// whether the head is a prefix.
fn split_possible_prefix(word: &str) -> Option<(&str, &str)> {
    let mut rest = word.char_indices().skip(1);
    let (offset, first) = rest.find(|(_, letter)| !letter.is_lowercase())?;
    let (prefix, name) = word.split_at(offset);
    let is_name = first.is_uppercase() && rest.next()?.1.is_lowercase() && !is_first_name(prefix);
    let is_number =
        name.len() > 1 && name.chars().all(char::is_numeric) && prefix.chars().count() > 1;
    (prefix.starts_with(char::is_alphabetic) && (is_name || is_number)).then_some((prefix, name))
}

/// Returns translations of `word`, best first.
pub fn guess_word<'a>(table: &'a SubwordTable, word: &'a str) -> Vec<Guess<'a>> {
    let start = [Guess::default()];
    let translate_prefix = |prefix| {
        select_guesses(find_parts(table, &format_prefix_key(prefix)).map(|part| (&start[..], part)))
    };
    let mut guesses = match WordShape::classify(word) {
        WordShape::Opaque => split_possible_prefix(word).map_or_else(Vec::new, |(prefix, name)| {
            select_guesses([(&translate_prefix(prefix)[..], Part::from_copy(name))])
        }),
        WordShape::Prefixed { prefix, .. } if is_first_name(prefix) => Vec::new(),
        WordShape::Plain => {
            let mut guesses = cover_text(table, &fold_spelling(word), true);
            if let Some((prefix, stem)) = word.split_once('-') {
                let copies =
                    select_guesses([(&translate_prefix(prefix)[..], Part::from_copy(stem))]);
                guesses.extend(copies.into_iter().take(MAX_HYPHENATED_COPY_COUNT));
            }
            guesses
        }
        WordShape::Prefixed { prefix, name } => {
            let mut prefixes = translate_prefix(prefix);
            // An unseen head as in `eBay` or `Jean-Luc` is more likely part of the name.
            if prefixes.is_empty()
                && !prefix.ends_with(char::is_alphabetic)
                && !prefix.starts_with(char::is_uppercase)
            {
                prefixes = cover_text(table, &fold_spelling(prefix), false);
            }
            // A name is copied or translated whole, and a number is only copied.
            let translations = find_parts(table, &fold_spelling(name)).filter(|part| {
                WordShape::classify(name) == WordShape::Plain && !part.target.is_empty()
            });
            select_guesses(
                translations.chain([Part::from_copy(name)]).map(|part| (&prefixes[..], part)),
            )
        }
    };
    if let Some((name, suffix)) = split_name_suffix(word) {
        // A suffix may become a preposition, a following word, or nothing.
        let (name, copy) =
            (Part::from_copy(name), select_guesses([(&start[..], Part::from_copy(name))]));
        let suffixes = Vec::from_iter(find_parts(table, &fold_spelling(suffix)));
        let prepositions = select_guesses(suffixes.iter().map(|&part| (&start[..], part)));
        let steps = suffixes.iter().map(|&part| (&copy[..], part));
        guesses.extend(select_guesses(steps.chain([(&prepositions[..], name)])));
    }
    guesses.retain(|guess| guess.target_hash != 0);
    guesses
}
