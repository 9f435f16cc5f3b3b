//! Reordering constraints: walls and zones, as in Moses' XML markup.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints {
    /// The position before each wall. All words before a wall are translated before any word after
    /// it. A wall inside a zone applies only within the innermost such zone.
    pub walls: Vec<usize>,
    /// Spans that are translated contiguously.
    pub zones: Vec<Range<usize>>,
}

impl Constraints {
    /// Adds the walls of Moses' `-monotone-at-punctuation`.
    pub fn add_punctuation_walls(&mut self, words: &[String]) {
        for (position, word) in words.iter().enumerate() {
            if matches!(word.as_str(), "," | "." | "!" | "?" | ":" | ";" | "\"") {
                self.walls.extend((position > 0 && position + 1 < words.len()).then_some(position));
                self.walls.extend((position > 1).then(|| position - 1));
            }
        }
    }
}
