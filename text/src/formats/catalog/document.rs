//! Detects, reads and writes a catalog of either format.

use std::path::Path;

use polyseme_storage::Result;

use super::po::{self, EntryLayout};
use super::unit::{Suggestion, Unit, UnitState};
use super::xliff::{self, XliffLayout};
use crate::formats::source_file::SourceFile;
use crate::formats::xml::find_root_name;
use crate::input::compression::strip_compression_suffix;
use crate::input::lines::Lines;
use crate::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatalogFormat {
    Po,
    Xliff,
}

pub struct Catalog {
    file: SourceFile,
    units: Vec<Unit>,
    layout: Layout,
}

/// The byte ranges that filling a unit changes.
enum Layout {
    Po(Vec<EntryLayout>),
    Xliff(XliffLayout),
}

impl CatalogFormat {
    /// Detects a catalog by its contents, or else by its extension, so that a malformed one is
    /// not taken for plain text. No line may have been read yet.
    pub fn detect(lines: &mut Lines) -> Result<Option<Self>> {
        let prefix = lines.peek_available_bytes()?;
        let name = lines.path().to_string_lossy().to_lowercase();
        let extension = strip_compression_suffix(&name).rsplit_once('.').map(|(_, suffix)| suffix);
        // `po` and `pot` also occur as language codes in the names of plain text files.
        let starts_like_po = prefix.starts_with(b"#") || prefix.starts_with(b"msg");
        Ok(Self::from_prefix(&prefix).or(match extension {
            Some("xlf" | "xliff") => Some(Self::Xliff),
            Some("po" | "pot") if starts_like_po => Some(Self::Po),
            _ => None,
        }))
    }

    /// The format of a file that starts with the UTF-8 or ASCII-compatible `prefix`.
    fn from_prefix(prefix: &[u8]) -> Option<Self> {
        if find_root_name(prefix).as_deref() == Some("xliff") {
            return Some(Self::Xliff);
        }
        po::is_po(prefix).then_some(Self::Po)
    }
}

impl Catalog {
    /// Reads `lines` from their start.
    pub fn read(lines: Lines, format: CatalogFormat) -> Result<Self> {
        let file = SourceFile::read(lines)?;
        let (units, layout) = match format {
            CatalogFormat::Po => {
                po::read_units(&file).map(|(units, layout)| (units, Layout::Po(layout)))?
            }
            CatalogFormat::Xliff => {
                xliff::read_units(&file).map(|(units, layout)| (units, Layout::Xliff(layout)))?
            }
        };
        Ok(Self { file, units, layout })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Excludes the header, obsolete entries, and units that are marked as not translatable.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The file's bytes, with each of `suggestions` filled in and marked for review. `suggestions`
    /// parallels [`units`](Self::units); those for units that are not untranslated, or that fail
    /// the check of inline markers, are ignored. XLIFF without a target language gets `language`.
    pub fn write(&self, suggestions: &[Option<Suggestion>], language: &Language) -> Vec<u8> {
        let filled = self.units.iter().zip(suggestions).enumerate().filter_map(
            |(index, (unit, suggestion))| {
                let suggestion = suggestion.as_ref()?;
                (unit.state == UnitState::Untranslated).then_some((index, unit, suggestion))
            },
        );
        let edits = match &self.layout {
            Layout::Po(entries) => filled
                .flat_map(|(index, unit, suggestion)| {
                    entries[index].create_edits(unit, suggestion, self.file.get_line_ending())
                })
                .collect(),
            Layout::Xliff(layout) => layout.create_edits(filled, language),
        };
        self.file.apply_edits(edits)
    }
}
