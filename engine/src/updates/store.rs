//! Keeps a model's translation memory in step with its log.

use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use polyseme_storage::WithPath;
use polyseme_util::hash_words;
use serde::Serialize;

use super::cache::RecordCache;
use super::log::{LOG_FILE, NewLines, UpdateLog, format_line, iter_lines, parse_line};
use crate::error::{Error, Result};
use crate::input::MAX_SENTENCE_BYTES;
use crate::memory::{CorpusMemory, PairEncoder, PairIndex};
use crate::model::{Model, Staging};
use crate::monitor::Monitor;

/// Must change whenever a pair's record would, as after a change of the tokenizer.
const CACHE_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Update {
    /// Counted from 1, and never reused.
    pub id: u64,
    pub source: String,
    pub target: String,
}

/// A model's updates and translation memory. Threads can share it, and other processes may update
/// the same model.
pub struct UpdateStore {
    /// Locked for writing only to add one pair or to swap in another index.
    index: RwLock<PairIndex>,
    corpus: Option<CorpusMemory>,
    writer: Mutex<Writer>,
}

struct Writer {
    log: UpdateLog,
    cache: RecordCache,
    encoder: PairEncoder,
}

/// Fails if a pair cannot be an update.
pub(super) fn check_pair(source: &str, target: &str) -> Result<()> {
    for (name, text) in [("source", source), ("target", target)] {
        if text.trim().is_empty() {
            return Err(Error::InvalidUpdate(format!("the {name} is empty")));
        }
        if text.len() > MAX_SENTENCE_BYTES {
            let message = format!("the {name} has {} bytes and the limit is 1 MiB", text.len());
            return Err(Error::InvalidUpdate(message));
        }
    }
    Ok(())
}

impl UpdateStore {
    pub(crate) fn open(model: &Model) -> Result<Self> {
        // The process may change its working directory while the model is open.
        let directory = std::path::absolute(Path::new(".").join(model.directory()))
            .with_path(model.directory())?;
        let corpus = (model.config.translation_memory.as_ref())
            .map(|file| CorpusMemory::open(&directory.join(file)))
            .transpose()?;
        // File names hold the fingerprints of their contents, and training removes a stale cache.
        let file_names = model.config.files().map(|file| file.to_string_lossy());
        let cache_name =
            Staging::format_file_name("updates", hash_words(CACHE_VERSION, file_names));
        let (log, cache) =
            (UpdateLog::new(&directory), RecordCache::new(directory.join(cache_name)));
        let encoder = PairEncoder::new(model);
        let writer = Mutex::new(Writer { log, cache, encoder });
        let store = Self { index: RwLock::default(), corpus, writer };
        *store.write_index() = store.load_corpus_index()?;
        store.reload()?;
        Ok(store)
    }

    pub(crate) fn read_index(&self) -> RwLockReadGuard<'_, PairIndex> {
        self.index.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_index(&self) -> RwLockWriteGuard<'_, PairIndex> {
        self.index.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_writer(&self) -> MutexGuard<'_, Writer> {
        self.writer.lock().unwrap_or_else(|error| {
            // A panic may have left lines that were read but not indexed.
            self.writer.clear_poison();
            let mut writer = error.into_inner();
            writer.log.rewind();
            writer
        })
    }

    fn load_corpus_index(&self) -> Result<PairIndex> {
        self.corpus.as_ref().map_or(Ok(PairIndex::default()), CorpusMemory::load_index)
    }

    /// Picks up what other processes have added or removed.
    pub fn reload(&self) -> Result<()> {
        self.synchronize(&mut self.lock_writer())
    }

    fn synchronize(&self, writer: &mut Writer) -> Result<()> {
        let NewLines { is_restart, bytes } = writer.log.read_new_lines()?;
        if !is_restart {
            return writer.index_lines(&bytes, &self.index);
        }
        // Translation continues with the old index until the new one is complete.
        writer.cache = writer.cache.create_rewound();
        let index = RwLock::new(self.load_corpus_index().inspect_err(|_| writer.log.rewind())?);
        writer.index_lines(&bytes, &index)?;
        *self.write_index() = index.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(())
    }

    /// Adds `(source, target)` pairs and returns their ids. They are on disk when it returns. If
    /// one is invalid or writing fails, none is added.
    pub fn add_pairs(&self, pairs: &[(&str, &str)]) -> Result<Range<u64>> {
        pairs.iter().try_for_each(|(source, target)| check_pair(source, target))?;
        let lines =
            String::from_iter(pairs.iter().map(|(source, target)| format_line(source, target)));
        let writer = &mut *self.lock_writer();
        let lock = writer.log.lock()?;
        self.synchronize(writer)?;
        let first_id = count_log_lines(&self.read_index()) as u64 + 1;
        writer.log.append(lines.as_bytes(), &lock)?;
        // The lock is held while aligning, so that the next writer finds these pairs in the cache.
        writer.index_lines(lines.as_bytes(), &self.index)?;
        Ok(first_id..first_id + pairs.len() as u64)
    }

    /// The updates, oldest first.
    pub fn list(&self) -> Result<Vec<Update>> {
        self.reload()?;
        let index = self.read_index();
        let pairs = (1..).zip(index.corpus_pair_count..index.pair_count());
        let updates = pairs.map(|(id, pair)| {
            let [source, target] = index.get_texts(pair as u32).map(str::to_owned);
            Update { id, source, target }
        });
        Ok(updates.filter(|update| !update.source.is_empty()).collect())
    }

    /// Deletes updates from the model's files. If an id is unknown, none is removed.
    pub fn remove(&self, ids: &[u64]) -> Result<()> {
        let writer = &mut *self.lock_writer();
        let lock = writer.log.lock()?;
        self.synchronize(writer)?;
        let old_index = self.read_index();
        let pairs = old_index.corpus_pair_count as u32..old_index.pair_count() as u32;
        let mut is_kept =
            Vec::from_iter(pairs.clone().map(|pair| !old_index.get_texts(pair)[0].is_empty()));
        for &id in &std::collections::BTreeSet::from_iter(ids.iter().copied()) {
            let entry = is_kept.get_mut(id.wrapping_sub(1) as usize).filter(|is_kept| **is_kept);
            *entry.ok_or(Error::UnknownUpdate(id))? = false;
        }

        let (mut index, mut lines) = (self.load_corpus_index()?, String::new());
        let mut cache = writer.cache.create_rewound();
        for (pair, is_kept) in pairs.zip(is_kept) {
            let pair = if is_kept { old_index.export_pair(pair) } else { Default::default() };
            let line =
                if is_kept { format_line(&pair.texts[0], &pair.texts[1]) } else { "\n".into() };
            let record = index.encode_record(&pair);
            cache.add_record(line.trim_end().as_bytes(), &record);
            index.push_encoded(&record);
            lines.push_str(&line);
        }
        drop(old_index);
        writer.log.replace(lines.as_bytes(), &lock)?;
        cache.flush();
        (writer.cache, *self.write_index()) = (cache, index);
        Ok(())
    }
}

/// Aligns the updates in `directory` for the model that was just trained there.
pub(crate) fn realign_updates(directory: &Path, monitor: &impl Monitor) -> Result<()> {
    if directory.join(LOG_FILE).exists() {
        monitor.run_stage("Aligning the updates", |_| Model::open(directory).map(drop))?;
    }
    Ok(())
}

fn count_log_lines(index: &PairIndex) -> usize {
    index.pair_count() - index.corpus_pair_count
}

impl Writer {
    /// Adds the pairs of the next `lines` of the log to `index`.
    fn index_lines(&mut self, lines: &[u8], index: &RwLock<PairIndex>) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        self.cache.start_reading();
        let mut record = Vec::new();
        let result = iter_lines(lines).try_for_each(|line| {
            if !self.cache.read_record(line, &mut record) {
                let index = index.read().unwrap_or_else(PoisonError::into_inner);
                let [source, target] =
                    parse_line(line, self.log.path(), count_log_lines(&index) + 1)?;
                record =
                    index.encode_record(&self.encoder.encode_pair(&index, [&source, &target])?);
                self.cache.add_record(line, &record);
            }
            index.write().unwrap_or_else(PoisonError::into_inner).push_encoded(&record);
            Ok(())
        });
        self.cache.flush();
        result.inspect_err(|_| self.log.rewind())
    }
}
