//! Compiles text tables, whose lines may come in any order.

use std::path::Path;

use polyseme_storage::external_sort::{ExternalSorter, PartitionWriter};
use polyseme_storage::{Error, Result};
use polyseme_text::{Block, Lines, Vocab, split_words};
use polyseme_util::map_in_order;

use super::join::join_rows;
use super::parse::{Parser, TableSchema, has_source};
use super::row::{self, PHRASE_TABLE};
use crate::compiled::{Codebook, PhraseTable, RecordLayout, TableWriter};

/// Rows are partitioned by their first word, and sorted one partition at a time.
const PARTITION_COUNT: usize = 1024;

/// Rows beyond this many bytes spill to a temporary file.
const MEMORY_BUDGET: usize = 1 << 30;

/// The number of a reordering table's leading scores from which its codebook is built.
const CODEBOOK_SAMPLE_SIZE: usize = 1 << 18;

/// Compiles a Moses phrase table, joined with any number of reordering tables.
///
/// Each table's first line gives its number of scores, and tells whether a reordering table is
/// conditioned on both phrases or on the source alone. The best `max_candidates` translations of
/// each phrase are kept, or all for 0. Without an `output` path the compiled file is temporary, and
/// deleted with the table.
pub fn import(
    phrases: Lines,
    reordering: Vec<Lines>,
    max_candidates: usize,
    output: Option<&Path>,
) -> Result<PhraseTable> {
    let undeclared = |lines| TextTable { lines, score_count: None };
    let reordering = reordering.into_iter().map(undeclared).collect();
    import_declared(undeclared(phrases), reordering, max_candidates, output)
}

/// A text table, and the number of scores that a configuration declares for it.
pub struct TextTable {
    pub lines: Lines,
    pub score_count: Option<usize>,
}

/// Like [`import`], but a table with a declared number of scores must have that many, and may be
/// empty, as one that was filtered for some input can be.
pub fn import_declared(
    phrases: TextTable,
    reordering: Vec<TextTable>,
    max_candidates: usize,
    output: Option<&Path>,
) -> Result<PhraseTable> {
    let sorter = ExternalSorter::new(PARTITION_COUNT, MEMORY_BUDGET, &std::env::temp_dir());
    let mut reader = TableReader::default();
    let (mut schemas, mut codebooks) = (Vec::new(), Vec::new());
    let phrase_schema = sorter.with_writer(|partition_writer| -> Result<TableSchema> {
        let phrase_schema = reader.read(phrases, PHRASE_TABLE, partition_writer)?;
        for (table, text) in (1..).zip(reordering) {
            let schema = reader.read(text, table, partition_writer)?;
            codebooks.push(Codebook::new(schema.score_count, &std::mem::take(&mut reader.sample)));
            schemas.push(schema);
        }
        Ok(phrase_schema)
    })?;
    let score_count = phrase_schema.score_count;
    let layout = RecordLayout {
        score_count,
        target_vocabulary_len: reader.target.len(),
        codebooks,
        ..RecordLayout::default()
    };

    // Renumber source words, so that each partition's phrases sort after the previous one's.
    let (mut source, mut source_ids) = (Vocab::default(), vec![0; reader.source.len()]);
    for id in (0..PARTITION_COUNT)
        .flat_map(|partition| (partition..reader.source.len()).step_by(PARTITION_COUNT))
    {
        source_ids[id] = source.intern(reader.source.word(id as u32));
    }
    let mut writer = TableWriter::create(output, &layout, &source, &reader.target)?;
    let encode = |_, mut rows: Vec<u32>| {
        row::renumber(&mut rows, &source_ids, None);
        Ok(join_rows(&rows, &layout, &schemas, max_candidates))
    };
    sorter.drain(encode, |batch| writer.append(&batch))?;
    writer.finish()
}

#[derive(Default)]
struct TableReader {
    source: Vocab,
    target: Vocab,
    /// The first scores of the reordering table being read.
    sample: Vec<f32>,
}

/// The rows of a block of lines, and the space-separated words of their block-local ids.
struct ParsedBlock {
    rows: Vec<u32>,
    source_words: String,
    target_words: String,
}

impl TableReader {
    fn read(
        &mut self,
        text: TextTable,
        table: u32,
        partition_writer: &mut PartitionWriter<u32>,
    ) -> Result<TableSchema> {
        let TextTable { mut lines, score_count } = text;
        let path = lines.path().to_owned();
        let mut is_empty = true;
        let (schema, first_block) = loop {
            let Some(block) = lines.next_block()? else {
                let create_error = |message| Error::file(&path, message);
                if !is_empty {
                    return Err(create_error("no line has a source phrase".into()));
                }
                let score_count =
                    score_count.ok_or_else(|| create_error("the table is empty".into()))?;
                return TableSchema::new(table, true, score_count).map_err(create_error);
            };
            is_empty &= block.lines().all(|(_, line)| line.trim().is_empty());
            let first_line = block.lines().find(|(_, line)| has_source(line));
            if let Some((line_number, line)) = first_line {
                let schema = TableSchema::from_first_line(table, line, score_count);
                break (schema.map_err(|message| Error::line(&path, line_number, message))?, block);
            }
        };
        let later_blocks = std::iter::from_fn(|| lines.next_block().transpose());
        let parse = |block: Result<Block>| {
            let block = block?;
            let mut parser = Parser::default();
            for (line_number, line) in block.lines() {
                parser
                    .push_line(schema, line)
                    .map_err(|message| Error::line(&path, line_number, message))?;
            }
            let source_words = parser.source.words.join(" ");
            Ok(ParsedBlock {
                rows: parser.rows,
                source_words,
                target_words: parser.target.words.join(" "),
            })
        };
        let blocks = [Ok(first_block)].into_iter().chain(later_blocks);
        map_in_order(blocks, parse, |parsed| self.add_block(parsed, partition_writer))?;
        Ok(schema)
    }

    fn add_block(
        &mut self,
        mut parsed: ParsedBlock,
        partition_writer: &mut PartitionWriter<u32>,
    ) -> Result<()> {
        let source_ids =
            Vec::from_iter(split_words(&parsed.source_words).map(|word| self.source.intern(word)));
        let target_ids =
            Vec::from_iter(split_words(&parsed.target_words).map(|word| self.target.intern(word)));
        row::renumber(&mut parsed.rows, &source_ids, Some(&target_ids));
        for row in row::split(&parsed.rows) {
            if row.table() != PHRASE_TABLE && self.sample.len() < CODEBOOK_SAMPLE_SIZE {
                self.sample.extend_from_slice(bytemuck::cast_slice(row.payload()));
            }
            let partition = row.source()[0] as usize % PARTITION_COUNT;
            row.0.iter().try_for_each(|&item| partition_writer.push(partition, item))?;
        }
        Ok(())
    }
}
