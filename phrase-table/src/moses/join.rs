//! Joins the rows of a phrase table with those of its reordering tables.

use hashbrown::HashMap;

use super::parse::TableSchema;
use super::row::{self, PHRASE_TABLE, Row};
use crate::candidates::Candidates;
use crate::compiled::{RecordBatch, RecordEncoder, RecordLayout};

/// Groups a partition's rows by source phrase, and attaches each pair's reordering scores.
pub fn join_rows(
    rows: &[u32],
    layout: &RecordLayout,
    reordering: &[TableSchema],
    max_candidates: usize,
) -> RecordBatch {
    if rows.is_empty() {
        return RecordBatch::default();
    }
    let rows = Vec::from_iter(row::split(rows));
    // Sorted tables have long runs of one phrase. The sort is stable, so tables stay in order.
    let mut runs = Vec::from_iter(rows.chunk_by(|a, b| a.source() == b.source()));
    runs.sort_by_key(|run| run[0].source());

    let mut encoder = RecordEncoder::new(layout, max_candidates);
    let mut candidates = Candidates::default();
    let mut reordering_scores = HashMap::new();
    for group in runs.chunk_by(|a, b| a[0].source() == b[0].source()) {
        let rows = || group.iter().copied().flatten();
        let is_pair = |row: &&Row| row.table() == PHRASE_TABLE;
        // The last of duplicate lines takes precedence.
        reordering_scores.extend(
            rows().skip_while(is_pair).map(|row| ((row.table(), row.target()), row.payload())),
        );
        let source = group[0][0].source();
        layout.reset(&mut candidates, source.len(), 0);
        for row in rows().take_while(is_pair) {
            push_pair(&mut candidates, *row);
            for (column, schema) in candidates.reordering.iter_mut().zip(reordering) {
                let target = if schema.has_target { row.target() } else { &[] };
                let scores = reordering_scores.get(&(schema.table, target));
                column.push(scores.map(|scores| bytemuck::cast_slice(scores)));
            }
        }
        encoder.push(source, &candidates);
        // Clearing costs as much as the map's capacity.
        reordering_scores.clear();
        reordering_scores.shrink_to(64);
    }
    encoder.batch
}

fn push_pair(candidates: &mut Candidates, row: Row) {
    let (scores, rest) = row.payload().split_at(candidates.score_count);
    let (&[target_count, source_count, count], links) =
        rest.split_first_chunk().expect("a pair's row has three counts");
    candidates.source_count = candidates.source_count.max(source_count);
    let matrix = candidates.push(row.target(), bytemuck::cast_slice(scores), count, target_count);
    matrix.copy_from_slice(&bytemuck::cast_slice(links)[..matrix.len()]);
}
