//! The word-level models of a small corpus, and their file.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};

use super::affix_model::AffixModel;
use super::word_translations::{LinkCounts, WordTranslations};

const FORMAT: FileFormat = FileFormat { name: "lexicon", tag: *b"lexicon ", version: 1 };

pub struct Lexicon {
    pub translations: WordTranslations,
    pub affix_model: AffixModel,
}

impl Lexicon {
    pub fn write(path: &Path, counts: &LinkCounts, affix_model: &AffixModel) -> Result<()> {
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        counts.write(&mut writer)?;
        affix_model.write(&mut writer)?;
        writer.finish().map(drop)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = ModelFile::open(path, &FORMAT)?;
        Ok(Self {
            translations: WordTranslations::open(&file)?,
            affix_model: AffixModel::read(&file)?,
        })
    }
}
