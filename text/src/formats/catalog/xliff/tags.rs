//! The byte ranges and the original text of an element's tags.

use std::ops::Range;

use roxmltree::Node;

pub fn get_markup(element: Node) -> String {
    element.document().input_text()[element.range()].into()
}

/// The element's name with its namespace prefix.
pub fn get_qualified_name<'a>(element: Node<'_, 'a>) -> &'a str {
    let tag = &element.document().input_text()[element.range().start + 1..];
    tag.split(|next: char| next.is_ascii_whitespace() || "/>".contains(next)).next().unwrap_or(tag)
}

/// The start tag without its final `>` or `/>`.
pub fn find_open_start_tag(element: Node) -> Range<usize> {
    let (text, start) = (element.document().input_text(), element.range().start);
    let mut quote = None;
    let length = text[start..].find(|next: char| {
        match quote {
            None if next == '"' || next == '\'' => quote = Some(next),
            Some(open) if next == open => quote = None,
            _ => {}
        }
        quote.is_none() && (next == '/' || next == '>')
    });
    start..start + text[start..start + length.unwrap_or(0)].trim_end().len()
}

/// The text of [`find_open_start_tag`] without the attributes `names`.
pub fn remove_attributes(element: Node, names: &[&str]) -> String {
    let (text, mut range) = (element.document().input_text(), find_open_start_tag(element));
    let mut tag = String::new();
    for attribute in element.attributes() {
        if attribute.namespace().is_none() && names.contains(&attribute.name()) {
            tag.push_str(text[range.start..attribute.range().start].trim_end());
            range.start = attribute.range().end;
        }
    }
    tag + &text[range]
}
