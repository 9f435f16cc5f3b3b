//! Reads the units of an XLIFF document.

use polyseme_storage::Result;
use roxmltree::Node;

use super::inline::InlineCodes;
use super::writer::{MEMORY_SUB_STATE, MT_SUB_STATE, XliffLayout};
use crate::formats::catalog::codes::CodeSyntax;
use crate::formats::catalog::unit::{Form, Unit, UnitState};
use crate::formats::source_file::SourceFile;
use crate::formats::xml::{collect_text, has_name, parse_document};

pub fn read_units(file: &SourceFile) -> Result<(Vec<Unit>, XliffLayout)> {
    let document = parse_document(file)?;
    let root = document.root_element();
    if !has_name(root, &["xliff"]) {
        let message = format!("the root element is <{}>, expected <xliff>", root.tag_name().name());
        return Err(file.create_error(root.range().start, message));
    }
    let is_version_2 = root.attribute("version").is_some_and(|version| version.starts_with('2'));
    let (unit_name, language_attributes) = match is_version_2 {
        true => ("segment", ["srcLang", "trgLang"]),
        false => ("trans-unit", ["source-language", "target-language"]),
    };
    let (mut units, mut layout) = (Vec::new(), XliffLayout::new(is_version_2));
    for file_element in root.children().filter(|&node| has_name(node, &["file"])) {
        let declaring_element = if is_version_2 { root } else { file_element };
        let languages =
            language_attributes.map(|name| declaring_element.attribute(name)?.trim().parse().ok());
        for element in file_element.descendants().filter(|&node| has_name(node, &[unit_name])) {
            let find_child = |name| element.children().find(|&child| has_name(child, &[name]));
            let Some(source) = find_child("seg-source").or(find_child("source")) else { continue };
            if is_blank(source) || !is_translatable(element) {
                continue;
            }
            let (source_text, codes) = InlineCodes::mask_source(source);
            let target = find_child("target");
            let state_name = if is_version_2 { Some(element) } else { target }
                .and_then(|node| node.attribute("state"));
            let target_text = (target.filter(|&target| !is_blank(target)))
                .map(|target| codes.mask_target(target));
            let state = classify_unit(element, state_name, &source_text, target_text.as_deref());
            let target_text = target_text.filter(|_| state != UnitState::Untranslated);
            units.push(Unit {
                line_number: file.find_line_number(source.range().start),
                forms: vec![Form { source: source_text, target: target_text }],
                state,
                languages: languages.clone(),
                code_syntax: CodeSyntax::InlineMarkers,
            });
            match state {
                UnitState::Untranslated => {
                    layout.add_unit(declaring_element, source, target, codes)
                }
                _ => layout.skip_unit(),
            }
        }
    }
    Ok((units, layout))
}

/// Segmenting tools leave empty `<mrk>` elements in an untranslated target.
fn is_blank(element: Node) -> bool {
    let is_code = |node: Node| node.is_element() && !has_name(node, &["mrk", "g"]);
    collect_text(element).trim().is_empty() && !element.descendants().skip(1).any(is_code)
}

fn is_translatable(unit: Node) -> bool {
    unit.ancestors().find_map(|node| node.attribute("translate")) != Some("no")
        && unit.attribute("restype") != Some("x-gettext-domain-header")
}

/// Extractors copy the source into the target of a new unit.
fn classify_unit(unit: Node, state: Option<&str>, source: &str, target: Option<&str>) -> UnitState {
    let is_suggestion = matches!(unit.attribute("subState"), Some(MT_SUB_STATE | MEMORY_SUB_STATE));
    match state.unwrap_or_default() {
        _ if target.is_none() => UnitState::Untranslated,
        _ if unit.attribute("approved") == Some("yes") => UnitState::Translated,
        "initial" if is_suggestion => UnitState::Draft,
        "new" | "needs-translation" | "initial" if target == Some(source) => {
            UnitState::Untranslated
        }
        "new" | "initial" => UnitState::Draft,
        state if state.starts_with("needs-") => UnitState::Draft,
        _ => UnitState::Translated,
    }
}
