//! Lines in memory, stored in blocks for parallel processing.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;

use polyseme_storage::Result;

use super::lines::{Lines, are_blank};

const BLOCK_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Text {
    /// Complete lines, each with its line feed.
    blocks: Vec<String>,
    len: usize,
}

impl Text {
    pub fn read(mut lines: Lines) -> Result<Self> {
        Self::read_batch(&mut lines, usize::MAX)
    }

    /// Reads the next `count` lines, or as many as are left.
    pub fn read_batch(lines: &mut Lines, count: usize) -> Result<Self> {
        let mut text = Self::default();
        while text.len < count && lines.advance()? {
            text.push(lines.line());
        }
        Ok(text)
    }

    /// Appends `line`, which must not contain a line feed.
    pub fn push(&mut self, line: &str) {
        if self.blocks.last().is_none_or(|block| block.len() + line.len() >= BLOCK_BYTES) {
            self.blocks.push(String::with_capacity(BLOCK_BYTES));
        }
        let block = self.blocks.last_mut().expect("a block was added if there was none");
        block.push_str(line);
        block.push('\n');
        self.len += 1;
    }

    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
        self.len += other.len;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(|block| block.split_terminator('\n'))
    }

    pub fn par_lines(&self) -> impl ParallelIterator<Item = &str> {
        self.blocks.par_iter().flat_map_iter(|block| block.split_terminator('\n'))
    }

    /// Keeps the lines whose entry in `mask` is true.
    pub fn retain(&mut self, mask: &[bool]) {
        let mut mask = mask.iter();
        for block in std::mem::take(self).blocks {
            let lines = block.split_terminator('\n').zip(mask.by_ref());
            lines.filter(|(_, is_retained)| **is_retained).for_each(|(line, _)| self.push(line));
        }
    }

    /// Drops the lines after the first `count` if they [`are_blank`].
    pub fn trim_blank_lines(&mut self, count: usize) {
        if self.len > count && are_blank(self.lines().skip(count)) {
            self.retain(&vec![true; count]);
        }
    }

    /// Replaces each line with what `rewrite` appends to its second argument, in parallel.
    pub fn map_lines(&mut self, rewrite: impl Fn(&str, &mut String) + Sync) {
        self.blocks.par_iter_mut().for_each(|block| {
            let mut rewritten = String::with_capacity(block.len() + block.len() / 8);
            for line in block.split_terminator('\n') {
                rewrite(line, &mut rewritten);
                rewritten.push('\n');
            }
            *block = rewritten;
        });
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.lines().for_each(|line| line.hash(hasher));
    }
}

impl<'a> FromIterator<&'a str> for Text {
    fn from_iter<I: IntoIterator<Item = &'a str>>(lines: I) -> Self {
        let mut text = Self::default();
        lines.into_iter().for_each(|line| text.push(line));
        text
    }
}
