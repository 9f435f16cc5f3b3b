//! Replaces inline elements by markers that the tokenizer treats as codes, and restores them.

use hashbrown::HashMap;
use quick_xml::escape::partial_escape;
use roxmltree::Node;

use super::tags::{find_open_start_tag, get_markup, get_qualified_name};
use crate::formats::catalog::codes::CodeSyntax;
use crate::formats::xml::has_name;

/// Bounds the recursion. A deeper element is copied whole.
const MAX_DEPTH: usize = 100;
/// Elements that enclose translatable text.
const PAIRED_ELEMENTS: [&str; 3] = ["g", "pc", "mrk"];
/// Elements that start or end a span. Their markers are standalone tags, which keep their order.
const BOUNDARY_ELEMENTS: [&str; 9] = ["bpt", "ept", "bx", "ex", "it", "sc", "ec", "sm", "em"];

/// An element's name and identifying attribute, which are equal in source and target.
type ElementKey = (String, String);

#[derive(Default)]
pub struct InlineCodes {
    /// The XML that each marker stands for.
    markup_by_marker: HashMap<String, String>,
    /// The marker numbers of the source's elements, in document order.
    numbers_by_key: HashMap<ElementKey, Vec<usize>>,
    element_count: usize,
}

impl InlineCodes {
    /// Returns the text of `source` with markers, and their codes.
    pub fn mask_source(source: Node) -> (String, Self) {
        let (mut codes, mut text) = (Self::default(), String::new());
        append_content(source, 0, &mut text, &mut |element| Some(codes.add_element(element)));
        (text, codes)
    }

    /// Returns the text of `target` with the source's markers. Other inline elements are dropped.
    pub fn mask_target(&self, target: Node) -> String {
        let (mut text, mut counts) = (String::new(), HashMap::<_, usize>::new());
        append_content(target, 0, &mut text, &mut |element| {
            let key = get_key(element);
            let numbers = self.numbers_by_key.get(&key)?;
            let count = counts.entry(key).or_default();
            *count += 1;
            numbers.get(*count - 1).copied()
        });
        text
    }

    /// Returns `text` as XML content.
    pub fn restore_markup(&self, text: &str) -> String {
        let (mut xml, mut offset) = (String::new(), 0);
        for range in CodeSyntax::InlineMarkers.find_codes(text) {
            if let Some(markup) = self.markup_by_marker.get(&text[range.clone()]) {
                xml.extend([&escape_text(&text[offset..range.start]), markup.as_str()]);
                offset = range.end;
            }
        }
        xml + &escape_text(&text[offset..])
    }

    fn add_element(&mut self, element: Node) -> usize {
        let (number, markup) = (self.element_count, get_markup(element));
        self.element_count += 1;
        self.numbers_by_key.entry(get_key(element)).or_default().push(number);
        let start_tag = format!("{}>", &markup[..find_open_start_tag(element).len()]);
        let end_tag = format!("</{}>", get_qualified_name(element));
        self.markup_by_marker.extend([
            (format!("<xlf:{number}>"), start_tag),
            (format!("</xlf:{number}>"), end_tag),
            (format_standalone_marker(element, number), markup),
        ]);
        number
    }
}

fn append_content(
    parent: Node,
    depth: usize,
    text: &mut String,
    find_number: &mut impl FnMut(Node) -> Option<usize>,
) {
    for node in parent.children() {
        if !node.is_element() {
            text.extend(node.text().filter(|_| node.is_text()));
            continue;
        }
        let number = find_number(node);
        let is_protected = node.attribute("translate") == Some("no")
            || node.attribute("mtype") == Some("protected");
        if has_name(node, &PAIRED_ELEMENTS) && !is_protected && depth < MAX_DEPTH {
            text.extend(number.map(|number| format!("<xlf:{number}>")));
            append_content(node, depth + 1, text, find_number);
            text.extend(number.map(|number| format!("</xlf:{number}>")));
        } else {
            text.extend(number.map(|number| format_standalone_marker(node, number)));
        }
    }
}

fn format_standalone_marker(element: Node, number: usize) -> String {
    match has_name(element, &BOUNDARY_ELEMENTS) {
        true => format!("<xlf:{number}/>"),
        false => format!("{{xlf:{number}}}"),
    }
}

fn get_key(element: Node) -> ElementKey {
    let id = ["id", "startRef", "mid", "hex"].iter().find_map(|&name| element.attribute(name));
    (element.tag_name().name().into(), id.unwrap_or_default().into())
}

/// A parser would read a literal carriage return as a line feed, and XML 1.0 has no other controls.
fn escape_text(text: &str) -> String {
    let is_invalid = |character: char| character < ' ' && !"\t\n\r".contains(character);
    partial_escape(text).replace('\r', "&#13;").replace(is_invalid, " ")
}
