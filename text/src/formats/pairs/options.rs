//! The caller's selection of languages and columns.

use crate::language::Language;

/// Each array holds the source, then the target.
#[derive(Clone, Default)]
pub struct PairOptions {
    /// Selects columns or TMX variants where the file names its languages, and otherwise declares
    /// the languages. `und` is equivalent to `None`.
    pub languages: [Option<Language>; 2],
    /// The 0-based columns of a delimited file.
    pub columns: Option<[usize; 2]>,
}

impl PairOptions {
    pub(super) fn get_language(&self, side: usize) -> Option<&Language> {
        self.languages[side].as_ref().filter(|language| **language != Language::undetermined())
    }

    /// The requested languages, with `detected` for those that are missing.
    pub(super) fn resolve_languages(
        &self,
        detected: [Option<Language>; 2],
    ) -> [Option<Language>; 2] {
        [0, 1].map(|side| self.get_language(side).or(detected[side].as_ref()).cloned())
    }
}

/// The `candidates` whose language equals `requested`, or else those compatible with it.
pub(super) fn find_language_matches<'a>(
    requested: &Language,
    candidates: impl Iterator<Item = usize>,
    get_language: impl Fn(usize) -> Option<&'a Language>,
) -> Vec<usize> {
    let is_compatible = |&index: &usize| {
        get_language(index).is_some_and(|language| language.is_compatible_with(requested))
    };
    let is_exact = |&index: &usize| get_language(index) == Some(requested);
    let mut matches = Vec::from_iter(candidates.filter(is_compatible));
    if matches.iter().any(is_exact) {
        matches.retain(is_exact);
    }
    matches
}
