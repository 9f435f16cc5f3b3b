//! Writes a compiled table. Records are encoded on any thread, and split into pages on one.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::ModelFileWriter;
use polyseme_text::Vocab;

use super::bytes::compute_id_width;
use super::format::{FORMAT, INDEX, Metadata, PAGE_BOUNDS, PAGES, SOURCE_WORDS, TARGET_WORDS};
use super::index::encode_key_word;
use super::page::{self, LARGE_RECORD_BYTES, PAGE_BYTES};
use super::reader::PhraseTable;
use super::record::{Codes, RecordLayout};
use crate::candidates::Candidates;

/// Consecutive source phrases and their records.
#[derive(Default)]
pub struct RecordBatch {
    words: Vec<u32>,
    records: Vec<u8>,
    /// Each phrase's end offsets in `words` and in `records`.
    ends: Vec<(usize, usize)>,
    pair_count: usize,
}

/// Ranks, prunes and encodes the candidates of consecutive phrases.
pub struct RecordEncoder<'a> {
    layout: &'a RecordLayout,
    codes: Vec<Codes<'a>>,
    max_candidates: usize,
    ranking: Vec<(f32, f32, usize)>,
    pub batch: RecordBatch,
}

impl<'a> RecordEncoder<'a> {
    /// A `max_candidates` of 0 keeps all.
    pub fn new(layout: &'a RecordLayout, max_candidates: usize) -> Self {
        Self {
            layout,
            codes: layout.codebooks.iter().map(|codebook| codebook.build_code_map()).collect(),
            max_candidates: if max_candidates == 0 { usize::MAX } else { max_candidates },
            ranking: Vec::new(),
            batch: RecordBatch::default(),
        }
    }

    /// Adds a phrase that sorts after the previous one, unless it has no candidates.
    ///
    /// Candidates are ranked by p(e|f), then by the sum of all scores, then by input order.
    pub fn push(&mut self, phrase: &[u32], candidates: &Candidates) {
        if candidates.is_empty() {
            return;
        }
        self.ranking.clear();
        self.ranking.extend(candidates.iter().enumerate().map(|(index, candidate)| {
            (candidate.direct_score(), candidate.scores().iter().sum(), index)
        }));
        let compare_ranks = |a: &(f32, f32, usize), b: &(f32, f32, usize)| {
            b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2))
        };
        if self.ranking.len() > self.max_candidates {
            self.ranking.select_nth_unstable_by(self.max_candidates, compare_ranks);
            self.ranking.truncate(self.max_candidates);
        }
        self.ranking.sort_unstable_by(compare_ranks);

        let batch = &mut self.batch;
        let ranked = self.ranking.iter().map(|&(.., index)| candidates.get(index));
        self.layout.encode(&self.codes, candidates.source_count, ranked, &mut batch.records);
        batch.words.extend_from_slice(phrase);
        batch.ends.push((batch.words.len(), batch.records.len()));
        batch.pair_count += self.ranking.len();
    }
}

pub struct TableWriter {
    file: ModelFileWriter,
    metadata: Metadata,
    id_width: usize,
    index: fst::MapBuilder<Vec<u8>>,
    page_bounds: Vec<u64>,
    page: Vec<u8>,
    /// The last phrase in `page`.
    previous: Vec<u32>,
}

impl TableWriter {
    /// Without a `path` the file is temporary, and deleted with the finished table.
    pub fn create(
        path: Option<&Path>,
        layout: &RecordLayout,
        source: &Vocab,
        target: &Vocab,
    ) -> Result<Self> {
        let mut file = match path {
            Some(path) => ModelFileWriter::create(path, &FORMAT)?,
            None => ModelFileWriter::create_temporary(&FORMAT)?,
        };
        source.write_to(&mut file, SOURCE_WORDS)?;
        target.write_to(&mut file, TARGET_WORDS)?;
        file.write_section::<u8>(PAGES, &[])?;
        let layout = layout.clone();
        Ok(Self {
            file,
            metadata: Metadata { layout, max_source_len: 0, phrase_count: 0, pair_count: 0 },
            id_width: compute_id_width(source.len()),
            index: fst::MapBuilder::memory(),
            page_bounds: vec![0],
            page: Vec::new(),
            previous: Vec::new(),
        })
    }

    /// Adds phrases that sort after all previous ones. The file does not depend on where batches end.
    pub fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut start = (0, 0);
        for &end in &batch.ends {
            self.push(&batch.words[start.0..end.0], &batch.records[start.1..end.1])?;
            start = end;
        }
        self.metadata.phrase_count += batch.ends.len() as u64;
        self.metadata.pair_count += batch.pair_count as u64;
        Ok(())
    }

    fn push(&mut self, phrase: &[u32], record: &[u8]) -> Result<()> {
        let page_len = self.page.len() + page::compute_entry_overhead(phrase) + record.len();
        if record.len() >= LARGE_RECORD_BYTES || page_len > PAGE_BYTES {
            self.close_page()?;
        }
        if self.page.is_empty() {
            let key =
                Vec::from_iter(phrase.iter().flat_map(|&id| encode_key_word(id, self.id_width)));
            let page_index = self.page_bounds.len() as u64 - 1;
            self.index.insert(key, page_index).expect("phrases are sorted");
        }
        page::push_entry(&mut self.page, self.id_width, &self.previous, phrase, record);
        phrase.clone_into(&mut self.previous);
        self.metadata.max_source_len = self.metadata.max_source_len.max(phrase.len() as u8);
        Ok(())
    }

    fn close_page(&mut self) -> Result<()> {
        if !self.page.is_empty() {
            self.file.append(&self.page)?;
            let start = self.page_bounds[self.page_bounds.len() - 1];
            self.page_bounds.push(start + self.page.len() as u64);
            self.page.clear();
            self.previous.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<PhraseTable> {
        self.close_page()?;
        self.file.write_section(PAGE_BOUNDS, &self.page_bounds)?;
        self.file.write_section(
            INDEX,
            &self.index.into_inner().expect("writing to a Vec cannot fail"),
        )?;
        self.metadata.write(&mut self.file)?;
        PhraseTable::new(self.file.finish()?)
    }
}
