//! The format-independent view of a catalog's contents.

use super::codes::CodeSyntax;
use crate::language::Language;

/// A PO entry, an XLIFF 1.2 `<trans-unit>` or an XLIFF 2.0 `<segment>`.
#[derive(Clone, Debug)]
pub struct Unit {
    pub line_number: usize,
    /// One per plural form of the target language; one for a message without plurals.
    pub forms: Vec<Form>,
    pub state: UnitState,
    /// The source and target language, if the file declares them.
    pub languages: [Option<Language>; 2],
    pub code_syntax: CodeSyntax,
}

/// Unescaped text, in which an XLIFF inline element is a marker: `{xlf:0}`, `<xlf:1>`, `</xlf:1>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub source: String,
    /// `None` if it is to be translated.
    pub target: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    /// A form has no target.
    Untranslated,
    /// Fuzzy, or marked for review.
    Draft,
    Translated,
}

/// The translation of an untranslated unit.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// The target text of each of the unit's forms.
    pub targets: Vec<String>,
    /// Whether it comes from a translation memory rather than from machine translation.
    pub is_from_memory: bool,
}
