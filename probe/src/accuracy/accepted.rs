//! Judges translations by a file of accepted target words per sense.

use std::collections::{BTreeSet, HashMap, HashSet};

use polyseme_text::Lines;
use polyseme_text::lexical_sample::{SenseExample, split_cells};

use super::score::{Judgment, Outcome};
use super::terms::{Term, contains_any_term, split_words};
use crate::{Error, Result};

const LIST_SEPARATORS: [char; 2] = [',', ';'];

/// The accepted translations of each sense of each word.
#[derive(Debug)]
pub struct AcceptedTranslations(HashMap<String, HashMap<String, Vec<Term>>>);

impl AcceptedTranslations {
    /// Reads tab-separated lines: an optional word, a sense and its translations. The list
    /// separator is the first of comma, semicolon, tab and space that the file uses. Headers,
    /// comments and lines for senses that no example has are skipped.
    pub fn read(mut lines: Lines, examples: &[SenseExample]) -> Result<Self> {
        let mut words_by_sense: HashMap<&str, HashSet<&str>> = HashMap::new();
        for example in examples.iter().filter(|example| !example.is_unclear()) {
            words_by_sense.entry(&example.sense).or_default().insert(&example.word);
        }
        let is_sense_of = |sense: &str, word: &str| {
            words_by_sense.get(sense).is_some_and(|words| words.contains(word))
        };
        let (mut entries, mut other_separators) = (Vec::new(), BTreeSet::new());
        while lines.advance()? {
            let cells = split_cells(lines.line());
            let (matching_words, sense, rest) = match &cells[..] {
                [word, sense, rest @ ..] if is_sense_of(sense, word) => {
                    (vec![word.as_str()], sense, rest)
                }
                [sense, rest @ ..] if words_by_sense.contains_key(sense.as_str()) => {
                    (words_by_sense[sense.as_str()].iter().copied().collect(), sense, rest)
                }
                [first, .., list] if !first.starts_with('#') => {
                    other_separators.extend(
                        list.chars().filter(|separator| LIST_SEPARATORS.contains(separator)),
                    );
                    continue;
                }
                _ => continue,
            };
            let [word] = matching_words[..] else {
                let message = format!("several words have a sense `{sense}`; put the word first");
                return Err(lines.error(message).into());
            };
            if rest.first().is_none_or(|list| split_words(list).is_empty()) {
                return Err(lines.error("expected a tab and the accepted translations").into());
            }
            entries.push((word.to_owned(), sense.clone(), rest.to_vec()));
        }
        if entries.is_empty() {
            let message = "the file lists none of the examples' senses; a line holds a \
                           sense, a tab and the accepted translations";
            return Err(Error::file(lines.path(), message));
        }
        let is_used =
            |separator: &char| entries.iter().any(|(.., cells)| cells[0].contains(*separator));
        let has_columns = entries.iter().any(|(.., cells)| cells.len() > 1);
        let separator = LIST_SEPARATORS.into_iter().find(is_used);
        // Single-item lists contain no separator, so fall back on that of the skipped lines.
        let separator = separator.or(other_separators.pop_first().filter(|_| !has_columns));
        let separator = separator.unwrap_or(if has_columns { '\t' } else { ' ' });
        let mut accepted = Self(HashMap::new());
        for (word, sense, cells) in entries {
            let list = if separator == '\t' { &cells[..] } else { &cells[..1] };
            let terms = accepted.0.entry(word).or_default().entry(sense).or_default();
            terms.extend(list.iter().flat_map(|cell| cell.split(separator)).filter_map(Term::new));
        }
        Ok(accepted)
    }

    /// The examples' senses that have no list, in alphabetical order.
    pub fn find_unlisted_senses<'a>(&self, examples: &'a [SenseExample]) -> Vec<&'a str> {
        let is_listed = |example: &SenseExample| {
            example.is_unclear()
                || self
                    .0
                    .get(&example.word)
                    .is_some_and(|senses| senses.contains_key(&example.sense))
        };
        let senses = examples
            .iter()
            .filter(|example| !is_listed(example))
            .map(|example| example.sense.as_str());
        BTreeSet::from_iter(senses).into_iter().collect()
    }

    /// Judges a translation per example. Examples whose sense has no list get `None`.
    pub fn judge_translations<'a>(
        &self,
        examples: &'a [SenseExample],
        translations: &[String],
    ) -> Vec<Option<Judgment<'a>>> {
        let judge_translation = |(example, translation): (&'a SenseExample, &String)| {
            let senses = self.0.get(&example.word)?;
            let translation_words = split_words(translation);
            let outcome = if contains_any_term(senses.get(&example.sense)?, &translation_words) {
                Outcome::Correct
            } else if senses.values().any(|terms| contains_any_term(terms, &translation_words)) {
                Outcome::Wrong
            } else {
                Outcome::Neither
            };
            Some(Judgment { group: &example.word, sense: &example.sense, outcome })
        };
        examples.iter().zip(translations).map(judge_translation).collect()
    }
}
