//! Reads the reviewed translations of a PO or XLIFF catalog as a corpus.

use super::error::CorpusError;
use super::options::{PairOptions, find_language_matches};
use super::parallel_text::Pairs;
use crate::formats::catalog::{Catalog, UnitState};
use crate::language::Language;

type LanguagePair = [Option<Language>; 2];

/// `default_source` is the source language of a catalog that neither declares nor is given one.
pub fn read_catalog_pairs(
    catalog: &Catalog,
    default_source: Option<Language>,
    options: &PairOptions,
) -> Result<Pairs, CorpusError> {
    let mut declared = Vec::new();
    for unit in catalog.units() {
        if !declared.contains(&unit.languages) {
            declared.push(unit.languages.clone());
        }
    }
    let (selected, is_reversed) = select_languages(catalog, &declared, options)?;
    let mut languages = [selected[0].clone().or(default_source), selected[1].clone()];
    if is_reversed {
        languages.reverse();
    }
    let mut pairs = Pairs {
        languages: options.resolve_languages(languages),
        selection: Some("the translated units".into()),
        is_translation_memory: true,
        ..Pairs::default()
    };
    let units = catalog.units().iter();
    for unit in
        units.filter(|unit| unit.state == UnitState::Translated && unit.languages == selected)
    {
        for (index, form) in unit.forms.iter().enumerate() {
            // Of the plural forms that translate `msgid_plural`, only the first is used.
            if unit.forms[..index].iter().all(|previous| previous.source != form.source) {
                let target = form.target.as_deref().unwrap_or_default();
                let [source, target] = [&form.source, target].map(Pairs::encode_line_breaks);
                pairs.push(if is_reversed { [&target, &source] } else { [&source, &target] });
            }
        }
    }
    Ok(pairs)
}

/// Returns the one of the `declared` pairs that `options` select, and whether in reverse order.
fn select_languages(
    catalog: &Catalog,
    declared: &[LanguagePair],
    options: &PairOptions,
) -> Result<(LanguagePair, bool), CorpusError> {
    let get_tags = || {
        let mut tags = Vec::from_iter(declared.iter().flatten().flatten().map(Language::to_string));
        tags.sort_unstable();
        tags.dedup();
        tags
    };
    let mut unmatched_language = None;
    // A direction in which a requested language is declared beats one in which none is.
    for (needs_declaration, is_reversed) in [(true, false), (true, true), (false, false)] {
        let (mut indices, mut is_declared) = (Vec::from_iter(0..declared.len()), false);
        for side in 0..2 {
            let Some(requested) = options.get_language(side) else { continue };
            let get_language =
                |index: usize| declared[index][side ^ usize::from(is_reversed)].as_ref();
            let matches = find_language_matches(requested, indices.iter().copied(), get_language);
            if matches.is_empty() {
                unmatched_language =
                    Some(requested).filter(|_| !indices.is_empty()).or(unmatched_language);
                indices.retain(|&index| get_language(index).is_none());
            } else {
                (indices, is_declared) = (matches, true);
            }
        }
        match indices[..] {
            [] => {}
            _ if needs_declaration && !is_declared => {}
            [index] => return Ok((declared[index].clone(), is_reversed)),
            _ => {
                let (path, candidates) = (catalog.path().into(), get_tags());
                return Err(CorpusError::AmbiguousLanguage { path, candidates });
            }
        }
    }
    match unmatched_language {
        None => Ok(Default::default()),
        Some(language) => Err(CorpusError::LanguageNotFound {
            path: catalog.path().into(),
            language: language.clone(),
            available: get_tags(),
        }),
    }
}
