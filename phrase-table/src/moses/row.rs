//! A parsed line of a phrase table or reordering table, as a slice of `u32`.
//!
//! A row is its length, its table, its two phrase lengths, the words and a payload. The payload of
//! a reordering row is its scores; that of a phrase pair is its scores, c(e), c(f), c(f,e) and
//! its link matrix.

const HEADER_LEN: usize = 3;

/// The table of a phrase pair's row. Reordering tables count from 1.
pub const PHRASE_TABLE: u32 = 0;

/// Starts a row, whose words and payload are then pushed. Returns its offset.
pub fn start(rows: &mut Vec<u32>, table: u32) -> usize {
    rows.extend([0, table, 0]);
    rows.len() - HEADER_LEN
}

pub fn finish(rows: &mut [u32], start: usize, source_len: usize, target_len: usize) {
    rows[start] = (rows.len() - start) as u32;
    rows[start + 2] = (source_len << 8 | target_len) as u32;
}

#[derive(Clone, Copy)]
pub struct Row<'a>(pub &'a [u32]);

impl<'a> Row<'a> {
    pub fn table(self) -> u32 {
        self.0[1]
    }

    fn source_end(self) -> usize {
        HEADER_LEN + (self.0[2] >> 8) as usize
    }

    fn target_end(self) -> usize {
        self.source_end() + (self.0[2] & 0xff) as usize
    }

    pub fn source(self) -> &'a [u32] {
        &self.0[HEADER_LEN..self.source_end()]
    }

    pub fn target(self) -> &'a [u32] {
        &self.0[self.source_end()..self.target_end()]
    }

    pub fn payload(self) -> &'a [u32] {
        &self.0[self.target_end()..]
    }
}

/// Splits concatenated rows.
pub fn split(mut rows: &[u32]) -> impl Iterator<Item = Row<'_>> {
    std::iter::from_fn(move || rows.split_off(..*rows.first()? as usize).map(Row))
}

/// Replaces each word id by its entry in its side's id map. `None` keeps the target ids.
pub fn renumber(mut rows: &mut [u32], source_ids: &[u32], target_ids: Option<&[u32]>) {
    while let Some(row) = rows.first().copied().and_then(|len| rows.split_off_mut(..len as usize)) {
        let (source_end, target_end) = (Row(row).source_end(), Row(row).target_end());
        row[HEADER_LEN..source_end].iter_mut().for_each(|id| *id = source_ids[*id as usize]);
        if let Some(ids) = target_ids {
            row[source_end..target_end].iter_mut().for_each(|id| *id = ids[*id as usize]);
        }
    }
}
