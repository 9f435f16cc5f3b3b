//! Reads a bilingual word list, and rejects one whose columns are not the two languages.

use std::path::Path;

use hashbrown::HashSet;
use polyseme_text::{Lines, PairOptions, Pairs, Text, split_words};

use crate::error::{Error, Result};

/// The corpus lines whose words show which language a column is in.
const SAMPLE_LINE_COUNT: usize = 20_000;
/// More entries per distinct translation mean that the column holds labels, such as parts of speech.
const MAX_ENTRIES_PER_TRANSLATION: usize = 3;

/// Returns one pair per translation; a semicolon separates several in one entry.
pub fn read_word_list(path: &Path, options: &PairOptions, corpus: &[Text; 2]) -> Result<Pairs> {
    let mut pairs = Pairs::read_terms(Lines::open(path)?, options)?;
    let [sources, targets] = std::mem::take(&mut pairs.sides);
    for (source, target) in sources.lines().zip(targets.lines()) {
        for translation in target.split(';') {
            pairs.sides[0].push(source);
            pairs.sides[1].push(translation.trim());
        }
    }

    let vocabularies = corpus.each_ref().map(|text| {
        let words = text.lines().take(SAMPLE_LINE_COUNT).flat_map(split_words);
        HashSet::<_>::from_iter(words)
    });
    let count_known = |text: &Text, side: usize| {
        text.lines().filter(|entry| vocabularies[side].contains(entry)).count()
    };
    let known_count = count_known(&sources, 0) + count_known(&targets, 1);
    let translation_count = HashSet::<_>::from_iter(targets.lines()).len();
    let cause = if count_known(&sources, 1) + count_known(&targets, 0) > 2 * known_count + 2 {
        "the first column seems to be in the target language".into()
    } else if targets.len() > MAX_ENTRIES_PER_TRANSLATION * translation_count {
        format!("{} entries have only {translation_count} different translations", targets.len())
    } else {
        return Ok(pairs);
    };
    let message = format!(
        "{cause}; put words in the first column and translations in the second, or name the languages in a header"
    );
    Err(Error::InvalidCorpus { path: path.into(), message })
}
