//! Looks phrases up in a compiled table.

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use polyseme_storage::model_file::{LazySection, ModelFile};
use polyseme_storage::{Error, Result};
use polyseme_text::StoredVocab;

use super::bytes::{Cursor, compute_id_width};
use super::format::{FORMAT, INDEX, Metadata, PAGE_BOUNDS, PAGES, SOURCE_WORDS, TARGET_WORDS};
use super::index::{Index, IndexCursor, PrefixLocation};
use super::page::{self, Entry, PAGE_BYTES};
use crate::candidates::Candidates;

/// The pages of a larger table are copied out as needed instead of being memory-mapped. A page
/// fault maps far more than it reads, so scattered lookups would make all of it resident.
const MAX_MAPPED_BYTES: usize = 256 << 20;

thread_local! {
    static READ_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// A source phrase of one table. Ids sort as the phrases' word ids do.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct PhraseId {
    /// The byte range of the phrase's entry, or of the whole page if the entry is its first.
    start: usize,
    end: usize,
}

impl PhraseId {
    fn new(bytes: Range<usize>) -> Self {
        Self { start: bytes.start, end: bytes.end }
    }

    fn from_page_entry(page: &Range<usize>, entry: Range<usize>) -> Self {
        Self::new(page.start + entry.start..page.start + entry.end)
    }
}

/// A compiled phrase table, with its reordering scores and word alignments.
pub struct PhraseTable {
    model_file: ModelFile,
    metadata: Metadata,
    reordering_score_counts: Vec<usize>,
    source_words: StoredVocab,
    target_words: StoredVocab,
    index: Index,
    page_bounds: LazySection<u64>,
    pages: LazySection<u8>,
    fingerprint: OnceLock<u64>,
}

impl PhraseTable {
    /// Checks the vocabularies and the index now, and each page when it is first read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(ModelFile::open(path, &FORMAT)?)
    }

    pub(super) fn new(model_file: ModelFile) -> Result<Self> {
        let metadata = Metadata::read(&model_file)?;
        let target_words = StoredVocab::open(&model_file, TARGET_WORDS)?;
        if target_words.len() != metadata.layout.target_vocabulary_len {
            return Err(
                model_file.corrupted("the target vocabulary size differs from the metadata")
            );
        }
        Ok(Self {
            fingerprint: OnceLock::new(),
            reordering_score_counts: metadata
                .layout
                .codebooks
                .iter()
                .map(|codebook| codebook.width)
                .collect(),
            metadata,
            source_words: StoredVocab::open(&model_file, SOURCE_WORDS)?,
            target_words,
            index: Index::new(model_file.read_section(INDEX)?)
                .map_err(|error| model_file.corrupted(error))?,
            page_bounds: model_file.open_lazy_section(PAGE_BOUNDS)?,
            pages: model_file.open_lazy_section(PAGES)?,
            model_file,
        })
    }

    /// A hash of the file's contents, which identifies the table's pairs and their order.
    pub fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| self.model_file.compute_fingerprint())
    }

    pub fn score_count(&self) -> usize {
        self.metadata.layout.score_count
    }

    /// The number of scores in each included reordering table.
    pub fn reordering_score_counts(&self) -> &[usize] {
        &self.reordering_score_counts
    }

    /// Whether training dropped the singletons of long phrases.
    pub fn is_pruned(&self) -> bool {
        self.metadata.layout.is_pruned
    }

    pub fn max_source_len(&self) -> usize {
        self.metadata.max_source_len.into()
    }

    /// The number of candidates of all source phrases.
    pub fn pair_count(&self) -> u64 {
        self.metadata.pair_count
    }

    /// A word with an id need not be a phrase by itself.
    #[inline]
    pub fn source_id(&self, word: &str) -> Option<u32> {
        self.source_words.id(word)
    }

    pub fn source_word(&self, id: u32) -> &str {
        self.source_words.word(id)
    }

    pub fn source_vocabulary_len(&self) -> usize {
        self.source_words.len()
    }

    pub fn target_id(&self, word: &str) -> Option<u32> {
        self.target_words.id(word)
    }

    #[inline]
    pub fn target_word(&self, id: u32) -> &str {
        self.target_words.word(id)
    }

    pub fn target_vocabulary_len(&self) -> usize {
        self.target_words.len()
    }

    /// Visits the length and id of each phrase that `words` start with, shortest first. `None`
    /// is an out-of-vocabulary word.
    pub fn for_each_prefix(
        &self,
        words: &[Option<u32>],
        mut visit: impl FnMut(usize, PhraseId),
    ) -> Result<()> {
        let mut cursor = IndexCursor::new(&self.index);
        let mut searched_page = None;
        for (len, word) in (1..).zip(words.iter().map_while(|&word| word)) {
            let (page, is_last) = match cursor.advance(word, self.id_width()) {
                PrefixLocation::StartOf(page) => {
                    visit(len, PhraseId::new(self.page_range(page)?));
                    continue;
                }
                PrefixLocation::Within(page) => (page, false),
                PrefixLocation::AllWithin(page) => (page, true),
            };
            if let Some(page) = page.filter(|&page| searched_page.replace(page) != Some(page)) {
                self.search_page(page, words, &mut visit)?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    fn search_page(
        &self,
        page: usize,
        words: &[Option<u32>],
        visit: &mut impl FnMut(usize, PhraseId),
    ) -> Result<()> {
        let page = self.page_range(page)?;
        if page.len() > PAGE_BYTES {
            return Ok(());
        }
        self.read(page.clone(), |bytes| {
            let visit = |len, entry| visit(len, PhraseId::from_page_entry(&page, entry));
            page::find_prefixes(bytes, self.id_width(), words, visit)
        })
    }

    /// Replaces the contents of `candidates` with the translations of `phrase`, best first.
    pub fn read_candidates(&self, phrase: PhraseId, candidates: &mut Candidates) -> Result<()> {
        let result = self.read(phrase.start..phrase.end, |bytes| {
            let entry = Entry::read(&mut Cursor(bytes), self.id_width())?;
            self.metadata.layout.decode(entry.record, entry.len, candidates)
        });
        result.inspect_err(|_| candidates.rows.clear())
    }

    /// Visits the words, id and candidates of every source phrase, in the order of their ids.
    pub fn for_each_phrase(&self, visit: impl FnMut(&[u32], PhraseId, &Candidates)) -> Result<()> {
        self.for_each_phrase_in(0..self.page_count(), visit)
    }

    pub(crate) fn page_count(&self) -> usize {
        self.page_bounds.len().saturating_sub(1)
    }

    pub(crate) fn for_each_phrase_in(
        &self,
        pages: Range<usize>,
        mut visit: impl FnMut(&[u32], PhraseId, &Candidates),
    ) -> Result<()> {
        let (mut words, mut candidates) = (Vec::new(), Candidates::default());
        for page in pages {
            let page = self.page_range(page)?;
            self.read(page.clone(), |bytes| {
                let mut cursor = Cursor(bytes);
                while !cursor.0.is_empty() {
                    let start = bytes.len() - cursor.0.len();
                    let entry = Entry::read(&mut cursor, self.id_width())?;
                    let end = bytes.len() - if start == 0 { 0 } else { cursor.0.len() };
                    words.truncate(entry.shared_len);
                    words.extend(entry.new_words());
                    if words.iter().any(|&id| id as usize >= self.source_words.len()) {
                        return None;
                    }
                    self.metadata.layout.decode(entry.record, entry.len, &mut candidates)?;
                    visit(&words, PhraseId::from_page_entry(&page, start..end), &candidates);
                }
                Some(())
            })?;
        }
        Ok(())
    }

    #[inline]
    fn id_width(&self) -> usize {
        compute_id_width(self.source_words.len())
    }

    #[inline]
    fn page_range(&self, page: usize) -> Result<Range<usize>> {
        let bounds = self.page_bounds.get(page..page.wrapping_add(2))?;
        Ok(bounds[0] as usize..bounds[1] as usize)
    }

    /// Calls `parse` on a byte range of the pages. `parse` returns `None` for malformed data.
    #[inline]
    fn read(&self, range: Range<usize>, parse: impl FnOnce(&[u8]) -> Option<()>) -> Result<()> {
        let parsed = if self.pages.len() <= MAX_MAPPED_BYTES {
            parse(self.pages.get(range)?)
        } else {
            let mut buffer = READ_BUFFER.take();
            let parsed = parse(self.pages.read(range, &mut buffer)?);
            READ_BUFFER.set(buffer);
            parsed
        };
        parsed.ok_or_else(|| self.create_malformed_error())
    }

    #[cold]
    fn create_malformed_error(&self) -> Error {
        self.model_file.corrupted("a page of phrases is malformed")
    }
}
