//! Adds a corpus file's pairs as updates.

use std::ops::Range;
use std::path::Path;

use polyseme_text::{Lines, PairOptions, Pairs};

use super::log::parse_line;
use super::store::check_pair;
use crate::dataset::is_in_target_language;
use crate::error::{Error, Result};
use crate::model::Model;

/// The number of pairs that are checked for swapped sides.
const SAMPLE_PAIR_COUNT: usize = 1_000;

pub struct UpdateSummary {
    pub ids: Range<u64>,
    /// The number of pairs with an empty side, such as untranslated units.
    pub skipped_count: usize,
}

/// Reads the pairs of a file whose name ends in `.jsonl` as the log has them, and otherwise any
/// corpus format that training reads.
fn read_pairs(
    corpus: &Path,
    target: Option<&Path>,
    options: &PairOptions,
) -> Result<Vec<[String; 2]>> {
    if target.is_none() && corpus.extension().is_some_and(|name| name.eq_ignore_ascii_case("jsonl"))
    {
        let lines = (1..).zip(Lines::read_all(corpus)?);
        return lines
            .map(|(number, line)| Ok(parse_line(line.as_bytes(), corpus, number)?))
            .collect();
    }
    let [sources, targets] = Pairs::open(corpus, target, options)?.sides;
    let pairs = sources.lines().zip(targets.lines());
    Ok(pairs.map(|(source, target)| [source.into(), target.into()]).collect())
}

/// Adds the pairs of a corpus. The languages default to the model's.
pub fn update_from_corpus(
    model: &Model,
    corpus: &Path,
    target: Option<&Path>,
    options: &PairOptions,
) -> Result<UpdateSummary> {
    let preprocessor = model.preprocessor();
    let options = preprocessor.settings().complete_pair_options(options);
    let (all_pairs, mut pairs) = (read_pairs(corpus, target, &options)?, Vec::new());
    for (number, [source, target]) in (1..).zip(&all_pairs) {
        if !source.trim().is_empty() && !target.trim().is_empty() {
            check_pair(source, target).map_err(|error| error.at_line(corpus, number))?;
            pairs.push((source.as_str(), target.as_str()));
        }
    }
    if pairs.is_empty() {
        let message = "the file has no pair with both a source and a target; translations that await review do not count".into();
        return Err(Error::InvalidCorpus { path: corpus.into(), message });
    }
    let sample = pairs.iter().step_by(pairs.len().div_ceil(SAMPLE_PAIR_COUNT));
    let words = Vec::from_iter(sample.flat_map(|(source, _)| preprocessor.encode_source(source)));
    if is_in_target_language(words.iter(), model.models()) {
        return Err(Error::SwappedLanguages(corpus.into()));
    }
    let ids = model.updates()?.add_pairs(&pairs)?;
    Ok(UpdateSummary { ids, skipped_count: all_pairs.len() - pairs.len() })
}
