//! The model file that holds a training corpus as a translation memory.

use std::path::Path;

use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use polyseme_text::Text;
use polyseme_util::Progress;
use rayon::prelude::*;

use super::index::PairIndex;
use super::pair_encoder::PairEncoder;
use super::record::Record;
use crate::error::Result;
use crate::model::Model;

const FORMAT: FileFormat = FileFormat { name: "translation memory", tag: *b"TRANSMEM", version: 1 };
const RECORDS_SECTION: &str = "records";
/// The number of pairs that are aligned in parallel before they are written.
const BATCH_PAIR_COUNT: usize = 20_000;

/// Aligns the raw `sides` with the lexicon of `model`, which was trained on them.
pub fn write_corpus_memory(
    sides: &[Text; 2],
    model: &Model,
    path: &Path,
    progress: Progress,
) -> Result<()> {
    let mut pairs = Vec::from_iter(sides[0].lines().zip(sides[1].lines()).map(<[&str; 2]>::from));
    pairs.retain(|texts| texts.iter().all(|text| !text.trim().is_empty()));
    let mut writer = ModelFileWriter::create(path, &FORMAT)?;
    writer.write_section::<u8>(RECORDS_SECTION, &[])?;
    let (mut index, empty_index) = (PairIndex::default(), PairIndex::default());
    for batch in pairs.chunks(BATCH_PAIR_COUNT) {
        let aligned = batch.par_iter().map_init(
            || PairEncoder::new(model),
            |encoder, &texts| encoder.encode_pair(&empty_index, texts),
        );
        for pair in aligned.collect::<Result<Vec<_>>>()? {
            let record = index.encode_record(&pair);
            writer.append(&record)?;
            index.push_encoded(&record);
        }
        progress(index.pair_count() as f64 / pairs.len() as f64);
    }
    writer.finish()?;
    Ok(())
}

pub struct CorpusMemory(ModelFile);

impl CorpusMemory {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(ModelFile::open(path, &FORMAT)?))
    }

    pub fn load_index(&self) -> Result<PairIndex> {
        let (mut index, records) = (PairIndex::default(), self.0.read_section(RECORDS_SECTION)?);
        let mut offset = 0;
        while offset < records.len() {
            let (record, length) = Record::decode(&records[offset..]).ok_or_else(|| {
                self.0.corrupted(format!("the record at offset {offset} is malformed"))
            })?;
            index.push_record(&record);
            offset += length;
        }
        index.corpus_pair_count = index.pair_count();
        Ok(index)
    }
}
