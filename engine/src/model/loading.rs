//! Opens the phrase tables and language models that a configuration names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polyseme_decoder::{LanguageModelFeature, Models, ReorderingFeature, TableFeature};
use polyseme_lm::LanguageModel;
use polyseme_phrase_table::{PhraseTable, TextTable};
use polyseme_text::Lines;

use super::config::{Config, ReorderingEntry, TableEntry};
use crate::error::Result;
use crate::word_classes::WordClassMap;

pub(super) struct Loader<'a> {
    pub config: &'a Config,
    pub directory: &'a Path,
    /// The number of candidates per phrase that a text table keeps. 0 keeps all.
    pub max_candidates: usize,
    /// Where to save each compiled table and language model. Temporary files are used past the end.
    pub table_outputs: &'a [PathBuf],
    pub language_model_outputs: &'a [PathBuf],
}

impl<'a> Loader<'a> {
    pub fn new(config: &'a Config, directory: &'a Path) -> Self {
        Self {
            config,
            directory,
            max_candidates: 0,
            table_outputs: &[],
            language_model_outputs: &[],
        }
    }

    pub fn load_models(&self) -> Result<Models> {
        let reordering = self.config.reordering.iter().map(|entry| {
            let ReorderingEntry { name, kind, default_scores, .. } = entry;
            ReorderingFeature::new(name, kind, default_scores.as_deref())
        });
        let reordering = reordering.collect::<Result<Vec<_>, _>>()?;
        let (tables, language_models) =
            rayon::join(|| self.load_tables(&reordering), || self.load_language_models());
        Ok(Models {
            tables: tables?,
            language_models: language_models?,
            reordering,
            ..Models::default()
        })
    }

    fn load_tables(&self, reordering: &[ReorderingFeature]) -> Result<Vec<TableFeature>> {
        let load_table = |(index, entry): (usize, &TableEntry)| {
            let table = match entry.text_score_count {
                Some(score_count) => polyseme_phrase_table::import_declared(
                    self.open_text_table(&entry.file, score_count)?,
                    self.open_reordering_tables(reordering)?,
                    self.max_candidates,
                    self.table_outputs.get(index).map(PathBuf::as_path),
                )?,
                None => PhraseTable::open(self.directory.join(&entry.file))?,
            };
            Ok(TableFeature {
                name: entry.name.clone(),
                table: Arc::new(table),
                limit: entry.limit,
            })
        };
        self.config.tables.iter().enumerate().map(load_table).collect()
    }

    fn open_reordering_tables(&self, reordering: &[ReorderingFeature]) -> Result<Vec<TextTable>> {
        let tables =
            self.config.reordering.iter().zip(reordering).filter_map(|(entry, feature)| {
                Some(self.open_text_table(entry.text_file.as_ref()?, feature.kind.score_count()))
            });
        tables.collect()
    }

    fn open_text_table(&self, file: &Path, score_count: usize) -> Result<TextTable> {
        let lines = Lines::open(self.directory.join(file))?;
        Ok(TextTable { lines, score_count: Some(score_count) })
    }

    fn load_language_models(&self) -> Result<Vec<LanguageModelFeature>> {
        let features = self.config.language_models.iter().enumerate().map(|(index, entry)| {
            let path = self.directory.join(&entry.file);
            let model = match self.language_model_outputs.get(index) {
                Some(output) => LanguageModel::compile(path, output)?,
                None => LanguageModel::open(path)?,
            };
            Ok(LanguageModelFeature {
                name: entry.name.clone(),
                model: Arc::new(model),
                has_oov_feature: entry.has_oov_feature,
                classes: match &entry.classes {
                    Some(file) => Some(Arc::new(WordClassMap::open(&self.directory.join(file))?)),
                    None => None,
                },
            })
        });
        features.collect()
    }
}
