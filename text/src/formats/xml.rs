//! What the XLIFF, TBX and TMX readers share.

use polyseme_storage::{Error, Result};
use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use super::source_file::SourceFile;

/// The local name of the root element, if `prefix` is the start of an XML document.
pub(super) fn find_root_name(prefix: &[u8]) -> Option<String> {
    let mut reader = quick_xml::Reader::from_reader(prefix);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.local_name().as_ref().into()),
            Event::Decl(_) | Event::Comment(_) | Event::DocType(_) | Event::PI(_) => {}
            Event::Text(text) if text.trim().is_empty() => {}
            _ => return None,
        }
    }
}

/// External entities are not resolved.
pub(super) fn parse_document(file: &SourceFile) -> Result<Document<'_>> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(&file.text, options).map_err(|error| {
        let line_number = match error {
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                file.find_line_number(file.text.trim_end().len())
            }
            _ => error.pos().row as usize,
        };
        Error::line(&file.path, line_number, format!("this is not well-formed XML: {error}"))
    })
}

/// Whether `node` is an element whose local name is one of `names`.
pub(super) fn has_name(node: Node, names: &[&str]) -> bool {
    names.contains(&node.tag_name().name())
}

/// All text inside `node`.
pub(super) fn collect_text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
}
