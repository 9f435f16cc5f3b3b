//! Fills XLIFF targets and marks them for review.

use std::collections::BTreeSet;
use std::ops::Range;

use roxmltree::{NS_XML_URI, Node};

use super::inline::InlineCodes;
use super::tags::{find_open_start_tag, get_qualified_name, remove_attributes};
use crate::formats::catalog::unit::{Suggestion, Unit};
use crate::formats::source_file::Edit;
use crate::language::Language;

pub const MT_SUB_STATE: &str = "polyseme:mt-suggestion";
pub const MEMORY_SUB_STATE: &str = "polyseme:tm-suggestion";

pub struct XliffLayout {
    is_version_2: bool,
    /// One entry per unit; `None` unless it is untranslated.
    targets: Vec<Option<TargetLayout>>,
}

struct TargetLayout {
    /// The existing `<target>`, or the empty range after `<source>`.
    range: Range<usize>,
    /// The indentation of a new element, and the start tag without state attributes and `>`.
    opening: String,
    qualified_name: String,
    /// In XLIFF 2.0, the range of the segment's start tag and its text without state attributes.
    segment_tag: Option<Edit>,
    /// Where to insert the target language, if the document lacks it.
    language_offset: Option<usize>,
    codes: InlineCodes,
}

impl XliffLayout {
    pub(super) fn new(is_version_2: bool) -> Self {
        Self { is_version_2, targets: Vec::new() }
    }

    fn get_language_attribute(&self) -> &'static str {
        if self.is_version_2 { "trgLang" } else { "target-language" }
    }

    pub(super) fn skip_unit(&mut self) {
        self.targets.push(None);
    }

    /// `declaring_element` is the one that has the language attributes.
    pub(super) fn add_unit(
        &mut self,
        declaring_element: Node,
        source: Node,
        target: Option<Node>,
        codes: InlineCodes,
    ) {
        let qualified_name = match (target, get_qualified_name(source).split_once(':')) {
            (Some(target), _) => get_qualified_name(target).into(),
            (None, Some((prefix, _))) => format!("{prefix}:target"),
            (None, None) => "target".into(),
        };
        let (range, opening) = match target {
            Some(target) => {
                (target.range(), remove_attributes(target, &["state", "state-qualifier"]))
            }
            None => {
                let preceding = &source.document().input_text()[..source.range().start];
                let indentation = &preceding[preceding.trim_ascii_end().len()..];
                let space = match source.attribute((NS_XML_URI, "space")) {
                    Some("preserve") => " xml:space=\"preserve\"",
                    _ => "",
                };
                let end = source.range().end;
                (end..end, format!("{indentation}<{qualified_name}{space}"))
            }
        };
        let segment_tag = source.parent().filter(|_| self.is_version_2).map(|segment| {
            (find_open_start_tag(segment), remove_attributes(segment, &["state", "subState"]))
        });
        let language_offset = (!declaring_element.has_attribute(self.get_language_attribute()))
            .then(|| find_open_start_tag(declaring_element).end);
        let layout =
            TargetLayout { range, opening, qualified_name, segment_tag, language_offset, codes };
        self.targets.push(Some(layout));
    }

    /// `filled` has the index of each unit to fill.
    pub fn create_edits<'a>(
        &self,
        filled: impl Iterator<Item = (usize, &'a Unit, &'a Suggestion)>,
        language: &Language,
    ) -> Vec<Edit> {
        let (mut edits, mut language_offsets) = (Vec::new(), BTreeSet::new());
        for (index, unit, Suggestion { targets, is_from_memory }) in filled {
            let (Some(layout), [target]) = (&self.targets[index], &targets[..]) else { continue };
            if !unit.code_syntax.accepts_translation(&unit.forms[0].source, target) {
                continue;
            }
            let TargetLayout { range, opening, qualified_name, codes, .. } = layout;
            let sub_state = if *is_from_memory { MEMORY_SUB_STATE } else { MT_SUB_STATE };
            let attributes = match &layout.segment_tag {
                // Tools take a target in the state `initial` as fuzzy, and in `translated` as usable.
                Some((range, tag)) => {
                    let tag = format!("{tag} state=\"initial\" subState=\"{sub_state}\"");
                    edits.push((range.clone(), tag));
                    String::new()
                }
                None => {
                    let qualifier = sub_state.trim_start_matches("polyseme:");
                    format!(" state=\"needs-review-translation\" state-qualifier=\"{qualifier}\"")
                }
            };
            let content = codes.restore_markup(target);
            edits.push((
                range.clone(),
                format!("{opening}{attributes}>{content}</{qualified_name}>"),
            ));
            language_offsets.extend(layout.language_offset);
        }
        let attribute = format!(" {}=\"{language}\"", self.get_language_attribute());
        edits
            .extend(language_offsets.into_iter().map(|offset| (offset..offset, attribute.clone())));
        edits
    }
}
