//! A parallel corpus in memory, before tokenization.

use crate::input::text::Text;
use crate::language::Language;

/// Source and target text with equal line counts.
#[derive(Default)]
pub struct Pairs {
    pub sides: [Text; 2],
    /// The requested languages, or else those in the files or their names.
    pub languages: [Option<Language>; 2],
    /// Names the columns or TMX variants that were read, if one file held both sides.
    pub selection: Option<String>,
    /// Whether the file was TMX, PO or XLIFF, whose pairs are a translator's approved segments.
    pub is_translation_memory: bool,
}

impl Pairs {
    /// Stands for a line feed inside a catalog's message. A form feed separates words in raw and
    /// tokenized text but ends no line, so a translation memory can return the message's layout.
    pub const LINE_BREAK: &str = "\x0c";

    /// Returns a catalog's message as one trimmed line.
    pub fn encode_line_breaks(message: &str) -> String {
        message.trim().replace('\n', Self::LINE_BREAK)
    }

    pub(super) fn push(&mut self, pair: [&str; 2]) {
        for (side, text) in self.sides.iter_mut().zip(pair) {
            if text.contains('\n') {
                side.push(&Vec::from_iter(text.lines()).join(" "));
            } else {
                side.push(text);
            }
        }
    }
}
