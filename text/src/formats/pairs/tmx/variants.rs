//! Selects the source and target variant (`<tuv>`) of each translation unit (`<tu>`).

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use hashbrown::HashMap;

use crate::formats::pairs::error::CorpusError;
use crate::formats::pairs::options::{PairOptions, find_language_matches};
use crate::formats::pairs::parallel_text::Pairs;
use crate::language::Language;

/// Variants are identified by their index in `languages`.
pub struct VariantSelector<'a> {
    path: PathBuf,
    options: &'a PairOptions,
    /// The languages of the file, in order of first occurrence.
    languages: Vec<Language>,
    /// `None` for an `xml:lang` that is no language, such as the private-use tag `x-pseudo`.
    variant_by_tag: HashMap<String, Option<usize>>,
    /// The requested language of each side, or else the inferred one.
    side_languages: [Option<Language>; 2],
    /// Per side, the variant that each pair was read from.
    selected: [Vec<Option<usize>>; 2],
    /// Per side, the variants that occurred next to a better match, and so are distinct from it.
    rejected: [BTreeSet<usize>; 2],
    pairs: Pairs,
}

impl<'a> VariantSelector<'a> {
    pub fn new(path: PathBuf, options: &'a PairOptions) -> Self {
        Self {
            path,
            options,
            languages: Vec::new(),
            variant_by_tag: HashMap::new(),
            side_languages: options.resolve_languages([None, None]),
            selected: Default::default(),
            rejected: Default::default(),
            pairs: Pairs::default(),
        }
    }

    /// Assigns `language` to the first side that has none, unless a side is compatible with it.
    pub fn infer_side(&mut self, language: Language) {
        if !self.side_languages.iter().flatten().any(|side| side.is_compatible_with(&language))
            && let Some(side) = self.side_languages.iter_mut().find(|side| side.is_none())
        {
            *side = Some(language);
        }
    }

    /// The variant for the `xml:lang` value `tag`.
    pub fn intern_tag(&mut self, tag: &str) -> Option<usize> {
        if let Some(&variant) = self.variant_by_tag.get(tag) {
            return variant;
        }
        let variant = tag.parse().ok().map(|language: Language| {
            self.infer_side(language.to_primary());
            self.languages.iter().position(|known| *known == language).unwrap_or_else(|| {
                self.languages.push(language);
                self.languages.len() - 1
            })
        });
        self.variant_by_tag.insert(tag.into(), variant);
        variant
    }

    /// Adds the pair of a unit, given as `(variant, text)`. A missing side is empty.
    pub fn push_unit(&mut self, unit: &[(usize, String)]) -> Result<(), CorpusError> {
        let mut pair = [""; 2];
        let mut source_variant = None;
        for (side, line) in pair.iter_mut().enumerate() {
            let variants = unit.iter().map(|(variant, _)| *variant);
            let variants =
                BTreeSet::from_iter(variants.filter(|&variant| Some(variant) != source_variant));
            let matches = self.side_languages[side].as_ref().map_or(Vec::new(), |language| {
                find_language_matches(language, variants.iter().copied(), |variant| {
                    self.languages.get(variant)
                })
            });
            if matches.len() > 1 {
                return Err(self.create_ambiguity_error(matches));
            }
            let selected = matches.first().copied();
            if let Some(selected) = selected {
                self.rejected[side].extend(variants.iter().filter(|&&variant| variant != selected));
                let mut texts =
                    unit.iter().filter(|(variant, text)| *variant == selected && !text.is_empty());
                *line = texts.next().map_or("", |(_, text)| text);
            }
            self.selected[side].push(selected);
            source_variant = selected;
        }
        let [source, target] = pair.map(|text| match text.contains('\n') {
            true => Cow::from(Pairs::encode_line_breaks(&text.replace("\r\n", "\n"))),
            false => text.into(),
        });
        self.pairs.push([&source, &target]);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Pairs, CorpusError> {
        let used = [0, 1].map(|side| self.discard_rejected_variants(side));
        for (language, variants) in self.side_languages.iter().zip(&used) {
            if let Some(language) = language.clone().filter(|_| variants.is_empty()) {
                let available = self.get_tags(0..self.languages.len());
                return Err(CorpusError::LanguageNotFound { path: self.path, language, available });
            }
        }
        let is_unrelated = |language: &Language| {
            !self.side_languages.iter().flatten().any(|side| side.code() == language.code())
        };
        // Only the source has a default in a file with more than two languages.
        let is_ambiguous =
            self.options.get_language(1).is_none() && self.languages.iter().any(is_unrelated);
        if is_ambiguous || used.iter().any(BTreeSet::is_empty) {
            return Err(self.create_ambiguity_error(0..self.languages.len()));
        }
        let [source, target] =
            used.each_ref().map(|variants| self.get_tags(variants.iter().copied()).join("+"));
        let languages = used.map(|variants| {
            let language = &self.languages[*variants.first()?];
            Some(if variants.len() == 1 { language.clone() } else { language.to_primary() })
        });
        Ok(Pairs {
            languages: self.options.resolve_languages(languages),
            selection: Some(format!("variants {source} and {target}")),
            is_translation_memory: true,
            ..self.pairs
        })
    }

    /// Empties the lines of `side` that came from a rejected variant, such as `pt` in the units
    /// that lack the requested `pt-BR`. Returns the remaining variants.
    fn discard_rejected_variants(&mut self, side: usize) -> BTreeSet<usize> {
        let used = BTreeSet::from_iter(self.selected[side].iter().flatten().copied());
        let rejected = &self.rejected[side];
        if !used.is_disjoint(rejected) {
            let lines = self.pairs.sides[side].lines().zip(&self.selected[side]);
            let is_rejected = |variant: &Option<usize>| {
                variant.is_some_and(|variant| rejected.contains(&variant))
            };
            self.pairs.sides[side] =
                lines.map(|(line, variant)| if is_rejected(variant) { "" } else { line }).collect();
        }
        &used - rejected
    }

    fn get_tags(&self, variants: impl IntoIterator<Item = usize>) -> Vec<String> {
        variants.into_iter().map(|variant| self.languages[variant].to_string()).collect()
    }

    fn create_ambiguity_error(&self, variants: impl IntoIterator<Item = usize>) -> CorpusError {
        CorpusError::AmbiguousLanguage {
            path: self.path.clone(),
            candidates: self.get_tags(variants),
        }
    }
}
