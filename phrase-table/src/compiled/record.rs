//! The encoding of one source phrase's candidates.
//!
//! A record holds the number of candidates and c(f), then one column after another: each
//! candidate's length, c(f,e) and c(e); words; scores; link matrices; and each reordering table.
//! Columns let the reader copy most of it in bulk.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::bytes::{Cursor, compute_id_width, push_varint};
use super::compact::{ScoreEncoding, dequantize_score, quantize_score};
use crate::candidates::{Candidate, Candidates, ReorderingColumn, Row, count_link_bytes};

/// Every other reordering code is an index into the codebook.
const MISSING_CODE: u8 = 254;
const LITERAL_CODE: u8 = 255;

/// The parameters common to all records of a table.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecordLayout {
    pub score_count: usize,
    pub target_vocabulary_len: usize,
    /// One per reordering table.
    pub codebooks: Vec<Codebook>,
    /// This and `is_pruned` are stored after the metadata, as format version 1 lacks them.
    #[serde(skip)]
    pub encoding: ScoreEncoding,
    #[serde(skip)]
    pub is_pruned: bool,
}

/// The most frequent score tuples of a reordering table. Most pairs are seen once or twice, and so
/// share a few tuples, which take one byte each.
#[derive(Clone, Serialize, Deserialize)]
pub struct Codebook {
    pub width: usize,
    tuples: Vec<f32>,
}

/// Maps the bit patterns of a codebook's tuples to their codes.
pub type Codes<'a> = HashMap<&'a [u32], u8>;

impl Codebook {
    /// Selects the most frequent tuples of `sample`, which has `width` scores per tuple.
    pub fn new(width: usize, sample: &[f32]) -> Self {
        let mut counts = HashMap::<&[u32], usize>::new();
        for tuple in sample.chunks_exact(width) {
            *counts.entry(bytemuck::cast_slice(tuple)).or_default() += 1;
        }
        let mut ranked = Vec::from_iter(counts);
        ranked.sort_unstable_by_key(|&(tuple, count)| (std::cmp::Reverse(count), tuple));
        let most_frequent = ranked.into_iter().take(MISSING_CODE.into());
        Self {
            width,
            tuples: most_frequent
                .flat_map(|(bits, _)| bytemuck::cast_slice(bits))
                .copied()
                .collect(),
        }
    }

    pub fn build_code_map(&self) -> Codes<'_> {
        self.tuples
            .chunks_exact(self.width)
            .map(bytemuck::cast_slice)
            .zip(0..MISSING_CODE)
            .collect()
    }

    /// Reads the scores of `count` candidates into an empty `column`.
    #[inline]
    fn decode(
        &self,
        bytes: &mut Cursor,
        is_exact: bool,
        count: usize,
        column: &mut ReorderingColumn,
    ) -> Option<()> {
        column.is_present.resize(count, true);
        column.scores.resize(count * self.width, 0.0);
        for index in 0..count {
            let scores = &mut column.scores[index * self.width..][..self.width];
            match bytes.read_byte()? {
                MISSING_CODE => column.is_present[index] = false,
                LITERAL_CODE if is_exact => {
                    bytemuck::cast_slice_mut(scores).copy_from_slice(bytes.take(4 * self.width)?)
                }
                LITERAL_CODE => {
                    for (score, &code) in scores.iter_mut().zip(bytes.take(self.width)?) {
                        *score = dequantize_score(code);
                    }
                }
                code => scores.copy_from_slice(
                    self.tuples.get(usize::from(code) * self.width..)?.get(..self.width)?,
                ),
            }
        }
        Some(())
    }
}

impl RecordLayout {
    /// Empties `candidates` for the translations of a phrase.
    #[inline]
    pub fn reset(&self, candidates: &mut Candidates, source_len: usize, source_count: u32) {
        candidates.source_len = source_len;
        candidates.source_count = source_count;
        candidates.score_count = self.score_count;
        candidates.is_pruned = self.is_pruned;
        candidates.rows.clear();
        candidates.words.clear();
        candidates.scores.clear();
        candidates.links.clear();
        candidates.reordering.resize_with(self.codebooks.len(), Default::default);
        for (column, codebook) in candidates.reordering.iter_mut().zip(&self.codebooks) {
            column.width = codebook.width;
            column.scores.clear();
            column.is_present.clear();
        }
    }

    #[inline]
    pub fn encode<'a>(
        &self,
        codes: &[Codes],
        source_count: u32,
        candidates: impl ExactSizeIterator<Item = Candidate<'a>> + Clone,
        bytes: &mut Vec<u8>,
    ) {
        push_varint(bytes, candidates.len());
        push_varint(bytes, source_count as usize);
        for Candidate { row, .. } in candidates.clone() {
            bytes.push(row.len as u8);
            push_varint(bytes, row.count as usize);
            push_varint(bytes, row.target_count as usize);
        }
        let padding_bytes = 4 - compute_id_width(self.target_vocabulary_len);
        for word in candidates.clone().flat_map(Candidate::words) {
            if self.encoding.is_exact() {
                bytes.extend_from_slice(&word.to_le_bytes());
                bytes.truncate(bytes.len() - padding_bytes);
            } else {
                push_varint(bytes, *word as usize);
            }
        }
        for candidate in candidates.clone() {
            self.encoding.encode(candidate.scores(), bytes);
        }
        for candidate in candidates.clone() {
            bytes.extend_from_slice(candidate.link_matrix());
        }
        for (table, codes) in codes.iter().enumerate() {
            for candidate in candidates.clone() {
                let Some(tuple) = candidate.reordering(table) else {
                    bytes.push(MISSING_CODE);
                    continue;
                };
                let code = codes.get(bytemuck::cast_slice::<f32, u32>(tuple));
                bytes.push(code.copied().unwrap_or(LITERAL_CODE));
                match (code, self.encoding.is_exact()) {
                    (Some(_), _) => {}
                    (None, true) => bytes.extend_from_slice(bytemuck::cast_slice(tuple)),
                    (None, false) => bytes.extend(tuple.iter().copied().map(quantize_score)),
                }
            }
        }
    }

    /// Returns `None` if the record is malformed.
    pub fn decode(
        &self,
        record: &[u8],
        source_len: usize,
        candidates: &mut Candidates,
    ) -> Option<()> {
        let mut bytes = Cursor(record);
        let len = bytes.read_varint()?;
        self.reset(candidates, source_len, bytes.read_varint()? as u32);
        let (mut words_start, mut links_start) = (0, 0);
        for _ in 0..len {
            let len = usize::from(bytes.read_byte()?);
            let (count, target_count) = (bytes.read_varint()? as u32, bytes.read_varint()? as u32);
            candidates.rows.push(Row { words_start, links_start, len, count, target_count });
            words_start += len;
            links_start += count_link_bytes(source_len, len);
        }
        self.decode_words(&mut bytes, words_start, &mut candidates.words)?;
        if candidates
            .words
            .iter()
            .copied()
            .max()
            .is_some_and(|id| id as usize >= self.target_vocabulary_len)
        {
            return None;
        }
        self.encoding.decode(&mut bytes, candidates)?;
        candidates.links.extend_from_slice(bytes.take(links_start)?);
        if candidates.skips_reordering {
            return Some(());
        }
        for (codebook, column) in self.codebooks.iter().zip(&mut candidates.reordering) {
            codebook.decode(&mut bytes, self.encoding.is_exact(), len, column)?;
        }
        Some(())
    }

    #[inline]
    fn decode_words(&self, bytes: &mut Cursor, count: usize, words: &mut Vec<u32>) -> Option<()> {
        if !self.encoding.is_exact() {
            words.resize(count, 0);
            for word in words {
                *word = bytes.read_unpredictable_varint()? as u32;
            }
            return Some(());
        }
        let id_width = compute_id_width(self.target_vocabulary_len);
        let ids = bytes.take(count * id_width)?;
        match id_width {
            2 => decode_ids::<2>(ids, words),
            3 => decode_ids::<3>(ids, words),
            _ => decode_ids::<4>(ids, words),
        }
        Some(())
    }
}

#[inline]
fn decode_ids<const BYTES: usize>(bytes: &[u8], ids: &mut Vec<u32>) {
    ids.extend(bytes.as_chunks::<BYTES>().0.iter().map(|id| {
        let mut padded = [0; 4];
        padded[..BYTES].copy_from_slice(id);
        u32::from_le_bytes(padded)
    }));
}
