//! Reads a termbase in TBX 2 (`<martif>`) or TBX 3 (`<tbx>`), with one pair per pair of synonyms.

use roxmltree::{NS_XML_URI, Node};

use super::error::CorpusError;
use super::options::{PairOptions, find_language_matches};
use super::parallel_text::Pairs;
use crate::formats::source_file::SourceFile;
use crate::formats::xml::{collect_text, has_name, parse_document};
use crate::input::lines::Lines;
use crate::language::Language;

pub const ROOT_NAMES: [&str; 2] = ["martif", "tbx"];

/// Prefixes of the usage statuses that forbid a term.
const FORBIDDEN_STATUSES: [&str; 4] = ["deprecated", "superseded", "notRecommended", "obsolete"];

pub fn read_tbx(lines: Lines, options: &PairOptions) -> Result<Pairs, CorpusError> {
    let file = SourceFile::read(lines)?;
    let document = parse_document(&file)?;
    let root = document.root_element();
    let mut available = Vec::new();
    for language in list_sections(root).filter_map(parse_language) {
        if !available.contains(&language) {
            available.push(language);
        }
    }
    let get_tags = || available.iter().map(Language::to_string).collect();
    let create_ambiguity_error =
        || CorpusError::AmbiguousLanguage { path: file.path.clone(), candidates: get_tags() };
    let select_language = |requested: Option<Language>, excluded: Option<&Language>| {
        let indices = (0..available.len()).filter(|&index| Some(&available[index]) != excluded);
        let matches = match &requested {
            Some(requested) => {
                find_language_matches(requested, indices, |index| available.get(index))
            }
            None => indices.collect(),
        };
        match (&matches[..], requested) {
            (&[index], _) => Ok(&available[index]),
            ([], Some(language)) => {
                let (path, available) = (file.path.clone(), get_tags());
                Err(CorpusError::LanguageNotFound { path, language, available })
            }
            _ => Err(create_ambiguity_error()),
        }
    };
    let [source, target] = options.resolve_languages([parse_language(root), None]);
    let source = select_language(source, None)?;
    let target = select_language(target, Some(source))?;

    let mut pairs = Pairs {
        languages: options.resolve_languages([Some(source.clone()), Some(target.clone())]),
        selection: Some(format!("terms in {source} and {target}")),
        ..Pairs::default()
    };
    for entry in root.descendants().filter(|&node| has_name(node, &["termEntry", "conceptEntry"])) {
        let list_terms = |language: &Language| {
            let sections = list_sections(entry)
                .filter(|&section| parse_language(section).as_ref() == Some(language));
            let nodes = sections.flat_map(|section| section.descendants());
            Vec::from_iter(nodes.filter(|&node| has_name(node, &["term"])))
        };
        let mut translations = list_terms(target);
        translations.retain(|&term| !is_forbidden(term));
        for term in list_terms(source) {
            for &translation in &translations {
                pairs.push([&collect_text(term), &collect_text(translation)]);
            }
        }
    }
    Ok(pairs)
}

fn list_sections<'a, 'input>(parent: Node<'a, 'input>) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.descendants().filter(|&node| has_name(node, &["langSet", "langSec"]))
}

fn parse_language(element: Node) -> Option<Language> {
    element.attribute((NS_XML_URI, "lang")).or(element.attribute("lang"))?.trim().parse().ok()
}

/// The status is a `<termNote type="...">`, or in TBX 3's other style an element of that name.
fn is_forbidden(term: Node) -> bool {
    term.parent().into_iter().flat_map(|group| group.descendants()).any(|note| {
        let category = note.attribute("type").unwrap_or(note.tag_name().name());
        matches!(category, "administrativeStatus" | "normativeAuthorization" | "usageStatus")
            && FORBIDDEN_STATUSES.iter().any(|status| collect_text(note).trim().starts_with(status))
    })
}
