//! Interprets PO entries as units, by the file's header.

use polyseme_storage::Result;

use super::parser::{Entry, parse_entries};
use super::plural_rule::PluralRule;
use super::writer::EntryLayout;
use crate::formats::catalog::codes::CodeSyntax;
use crate::formats::catalog::unit::{Form, Unit, UnitState};
use crate::formats::source_file::SourceFile;
use crate::language::Language;

/// The languages `L` for which the flag `L-format` declares printf directives.
const PRINTF_LANGUAGES: [&str; 12] = [
    "c",
    "objc",
    "python",
    "php",
    "perl",
    "javascript",
    "java-printf",
    "awk",
    "lua",
    "tcl",
    "elisp",
    "go",
];

/// GNOME and KDE messages whose `msgstr` names the translators.
const CREDIT_MESSAGES: [&str; 4] =
    ["translator-credits", "translator_credits", "Your names", "Your emails"];

pub fn read_units(file: &SourceFile) -> Result<(Vec<Unit>, Vec<EntryLayout>)> {
    let entries = parse_entries(file)?;
    let header =
        entries.iter().find(|entry| entry.fields[0].value.is_empty() && entry.fields.len() == 2);
    let get_header = |key: &str| {
        let fields = header?.get_value("msgstr")?.lines().filter_map(|line| line.split_once(':'));
        fields.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|field| field.1)
    };
    let languages =
        ["X-Source-Language", "Language"].map(|key| get_header(key).and_then(parse_locale));
    let plural_rule = get_header("Plural-Forms").and_then(PluralRule::parse);
    let create_unit = |entry: &Entry| {
        let source = entry.get_value("msgid")?;
        if source.is_empty() || CREDIT_MESSAGES.contains(&source) {
            return None;
        }
        let is_printf = (entry.iter_flags().filter_map(|flag| flag.strip_suffix("-format")))
            .any(|language| PRINTF_LANGUAGES.contains(&language));
        let code_syntax = if is_printf { CodeSyntax::Printf } else { CodeSyntax::None };
        let forms = list_forms(entry, source, plural_rule.as_ref(), code_syntax);
        let state = if forms.iter().any(|form| form.target.is_none()) {
            UnitState::Untranslated
        } else if entry.iter_flags().any(|flag| flag == "fuzzy") {
            UnitState::Draft
        } else {
            UnitState::Translated
        };
        let line_number = file.find_line_number(entry.fields[0].range.start);
        let unit = Unit { line_number, forms, state, languages: languages.clone(), code_syntax };
        Some((unit, EntryLayout::new(entry)))
    };
    Ok(entries.iter().filter_map(create_unit).unzip())
}

fn list_forms(
    entry: &Entry,
    singular: &str,
    rule: Option<&PluralRule>,
    code_syntax: CodeSyntax,
) -> Vec<Form> {
    let targets = entry.list_targets();
    let create_form = |index: usize, source: &str| Form {
        source: source.into(),
        target: targets.get(index).map(|field| field.value.clone()).filter(|text| !text.is_empty()),
    };
    let Some(plural) = entry.get_value("msgid_plural") else {
        return vec![create_form(0, singular)];
    };
    // A template has two empty forms whatever the language.
    let is_empty = targets.iter().all(|field| field.value.is_empty());
    let form_count = rule.filter(|_| is_empty).map_or(targets.len(), |rule| rule.form_count);
    // "One file" must not become the form that also serves 21 files.
    let singular_index = rule.map_or(Some(0), |rule| {
        let is_usable =
            !rule.is_singular_shared || code_syntax.accepts_translation(plural, singular);
        rule.singular_index.filter(|_| is_usable)
    });
    let select_source = |index| if Some(index) == singular_index { singular } else { plural };
    (0..form_count).map(|index| create_form(index, select_source(index))).collect()
}

/// Parses a locale name such as `pt_BR`, `de_DE.UTF-8` or `sr@latin`.
fn parse_locale(name: &str) -> Option<Language> {
    let (name, modifier) = name.trim().split_once('@').unwrap_or((name.trim(), ""));
    let mut subtags = Vec::from_iter(name.split('.').next()?.split(['_', '-']));
    match modifier {
        "latin" => subtags.insert(1, "Latn"),
        "cyrillic" => subtags.insert(1, "Cyrl"),
        _ => {}
    }
    subtags.join("-").parse().ok()
}
