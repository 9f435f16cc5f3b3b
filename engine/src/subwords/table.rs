//! The translations of substrings of source words, and their file.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter, Section};
use polyseme_text::{StoredVocab, Vocab};
use polyseme_util::Ragged;

use super::stored_rows::{SectionNames, StoredRows};

const ENTRIES_SECTIONS: SectionNames = ["offsets", "entries"];
const FORMAT: FileFormat = FileFormat { name: "subword table", tag: *b"subwords", version: 1 };

/// One translation of a substring. Scores are natural logarithms.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The id of the target phrase, which is empty for an untranslated affix.
    pub target: u32,
    /// p(target | substring).
    pub direct_score: f32,
    /// p(substring | target).
    pub inverse_score: f32,
    /// The substring's relative frequency.
    pub prior_score: f32,
}

pub struct SubwordTable {
    substrings: StoredVocab,
    targets: StoredVocab,
    /// By substring id.
    entries: StoredRows<Entry>,
    copy_weights: Section<f32>,
}

impl SubwordTable {
    /// `entries` has one row per substring.
    pub fn write(
        path: &Path,
        substrings: &Vocab,
        targets: &Vocab,
        entries: &Ragged<Entry>,
        copy_weights: &[f32],
    ) -> Result<()> {
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        substrings.write_to(&mut writer, "substrings")?;
        targets.write_to(&mut writer, "targets")?;
        StoredRows::write(&mut writer, ENTRIES_SECTIONS, entries)?;
        writer.write_section("copy weights", copy_weights)?;
        writer.finish().map(drop)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = ModelFile::open(path, &FORMAT)?;
        let substrings = StoredVocab::open(&file, "substrings")?;
        let targets = StoredVocab::open(&file, "targets")?;
        let is_valid = |entry: &Entry| (entry.target as usize) < targets.len();
        let entries = StoredRows::open(&file, ENTRIES_SECTIONS, substrings.len(), is_valid)?;
        let copy_weights = file.read_section("copy weights")?;
        Ok(Self { substrings, targets, entries, copy_weights })
    }

    /// Returns the table's copy of a folded `substring`, and its translations.
    pub fn find_entries(&self, substring: &str) -> (&str, &[Entry]) {
        let Some(id) = self.substrings.id(substring) else { return ("", &[]) };
        (self.substrings.word(id), self.entries.get_row(id))
    }

    /// Returns the table's copy of `phrase`, if that translates any substring.
    pub fn find_target(&self, phrase: &str) -> Option<&str> {
        self.targets.id(phrase).map(|id| self.targets.word(id))
    }

    pub fn copy_weights(&self) -> &[f32] {
        &self.copy_weights
    }

    pub fn get_target(&self, entry: &Entry) -> &str {
        self.targets.word(entry.target)
    }
}
