//! A document file: one document name per source sentence.

use std::path::Path;

use polyseme_text::Lines;

use crate::error::Result;

pub struct DocumentReader {
    lines: Lines,
    current_name: String,
    current_id: u32,
}

impl DocumentReader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { lines: Lines::open(path)?, current_name: String::new(), current_id: 0 })
    }

    /// Returns the document id of the next sentence. The id changes whenever the name does.
    pub fn read_id(&mut self, source_path: &Path) -> Result<u32> {
        if !self.lines.advance()? {
            let message = format!(
                "it has {} lines but {} has more sentences; give one line per sentence",
                self.lines.line_number(),
                source_path.display()
            );
            return Err(polyseme_storage::Error::file(self.lines.path(), message).into());
        }
        let name = self.lines.line().trim();
        if name != self.current_name {
            name.clone_into(&mut self.current_name);
            self.current_id = self.current_id.wrapping_add(1);
        }
        Ok(self.current_id)
    }

    /// Fails if names remain after the last sentence.
    pub fn finish(mut self, source_path: &Path, sentence_count: usize) -> Result<()> {
        while self.lines.advance()? {
            if !self.lines.line().trim().is_empty() {
                let message = format!(
                    "{} has only {sentence_count} sentences; give one line per sentence",
                    source_path.display()
                );
                return Err(self.lines.error(message).into());
            }
        }
        Ok(())
    }
}
