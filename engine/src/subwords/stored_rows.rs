//! Rows of different lengths in a model file.

use bytemuck::Pod;
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, Section};
use polyseme_util::Ragged;

/// The names of the sections that hold the row offsets and the items.
pub type SectionNames = [&'static str; 2];

pub struct StoredRows<T> {
    /// Row `index` is `items[offsets[index]..offsets[index + 1]]`.
    offsets: Section<u32>,
    items: Section<T>,
}

impl<T: Pod> StoredRows<T> {
    pub fn write(
        writer: &mut ModelFileWriter,
        [offsets_name, items_name]: SectionNames,
        rows: &Ragged<T>,
    ) -> Result<()> {
        let ends = (0..rows.len()).map(|row| rows.range(row).end as u32);
        writer.write_section(offsets_name, &Vec::from_iter([0].into_iter().chain(ends)))?;
        writer.write_section(items_name, rows.items())
    }

    /// Fails unless there are `row_count` rows and every item satisfies `is_valid`.
    pub fn open(
        file: &ModelFile,
        [offsets_name, items_name]: SectionNames,
        row_count: usize,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<Self> {
        let offsets: Section<u32> = file.read_section(offsets_name)?;
        let items: Section<T> = file.read_section(items_name)?;
        if offsets.len() != row_count + 1
            || !offsets.is_sorted()
            || offsets[row_count] as usize != items.len()
        {
            return Err(file.corrupted(format!(
                "section `{offsets_name}` does not partition section `{items_name}`"
            )));
        }
        if !items.iter().all(is_valid) {
            return Err(file.corrupted(format!("section `{items_name}` has an id out of range")));
        }
        Ok(Self { offsets, items })
    }

    pub fn get_row(&self, index: u32) -> &[T] {
        let [start, end] = [index, index + 1].map(|index| self.offsets[index as usize] as usize);
        &self.items[start..end]
    }
}
