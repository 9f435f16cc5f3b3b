//! Writes the binary model file.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_text::Vocab;
use polyseme_util::Progress;

use crate::bucket::Weights;
use crate::format::{FORMAT, Header, LISTING_SECTION, UNIGRAMS_SECTION, WORDS_SECTION};
use crate::tables::TableBuilder;

/// Starts a model file, unnamed if `output` is `None`. The listing section is left open for
/// appending.
pub fn create(output: Option<&Path>) -> Result<ModelFileWriter> {
    let mut writer = match output {
        Some(path) => ModelFileWriter::create(path, &FORMAT),
        None => ModelFileWriter::create_temporary(&FORMAT),
    }?;
    writer.write_section::<u8>(LISTING_SECTION, &[])?;
    Ok(writer)
}

/// Writes the sections that queries read, and completes the file.
pub fn finish(
    mut writer: ModelFileWriter,
    vocab: &Vocab,
    unigrams: &[Weights],
    tables: TableBuilder,
    progress: Progress,
) -> Result<ModelFile> {
    vocab.write_to(&mut writer, WORDS_SECTION)?;
    writer.write_section(UNIGRAMS_SECTION, unigrams)?;
    let (home_counts, is_quantized) = (tables.get_home_counts(), tables.is_quantized);
    let mut counts = tables.write(&mut writer, progress)?;
    counts.insert(0, unigrams.len());
    writer.write_metadata(&(Header { counts, home_counts }, is_quantized))?;
    writer.finish()
}
