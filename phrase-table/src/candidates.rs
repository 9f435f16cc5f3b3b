//! The translations of one source phrase, in reusable buffers.

use polyseme_text::Link;
use polyseme_util::log_softmax;

use crate::pruning::is_prunable;

/// The maximum number of words on either side of a phrase pair.
pub const MAX_PHRASE_LEN: usize = u8::MAX as usize;

/// The default limit on the translations per source phrase.
pub const DEFAULT_MAX_CANDIDATES: usize = 40;

/// The minimum log score, which replaces ln 0.
pub const LOG_FLOOR: f32 = -100.0;

/// max(ln `probability`, [`LOG_FLOOR`]), as in Moses.
pub fn log_score(probability: f64) -> f32 {
    (probability.ln() as f32).max(LOG_FLOOR)
}

/// The translations of one source phrase. A table returns them by descending p(e|f).
#[derive(Clone, Default)]
pub struct Candidates {
    pub(crate) source_len: usize,
    /// Zero, in this and the other counts, means unknown.
    pub(crate) source_count: u32,
    pub(crate) score_count: usize,
    /// Whether the table's singletons were pruned.
    pub(crate) is_pruned: bool,
    pub(crate) skips_reordering: bool,
    pub(crate) rows: Vec<Row>,
    pub(crate) words: Vec<u32>,
    pub(crate) scores: Vec<f32>,
    /// A bit matrix per candidate; see [`set_link_bits`].
    pub(crate) links: Vec<u8>,
    pub(crate) reordering: Vec<ReorderingColumn>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Row {
    pub words_start: usize,
    pub links_start: usize,
    pub len: usize,
    pub count: u32,
    pub target_count: u32,
}

/// One reordering table's scores for all candidates.
#[derive(Clone, Default)]
pub(crate) struct ReorderingColumn {
    pub width: usize,
    pub scores: Vec<f32>,
    pub is_present: Vec<bool>,
}

impl ReorderingColumn {
    #[inline]
    pub fn push(&mut self, scores: Option<&[f32]>) {
        self.is_present.push(scores.is_some());
        match scores {
            Some(scores) => self.scores.extend_from_slice(scores),
            None => self.scores.resize(self.scores.len() + self.width, 0.0),
        }
    }
}

#[inline]
pub(crate) fn count_link_bytes(source_len: usize, target_len: usize) -> usize {
    (source_len * target_len).div_ceil(8)
}

/// Sets bit `source * target_len + target` for each link.
#[inline]
pub(crate) fn set_link_bits(
    matrix: &mut [u8],
    target_len: usize,
    links: impl Iterator<Item = Link>,
) {
    for link in links {
        let bit = usize::from(link.source) * target_len + usize::from(link.target);
        matrix[bit / 8] |= 1 << (bit % 8);
    }
}

impl Candidates {
    /// Buffers into which a table reads no reordering scores, which is faster.
    pub fn without_reordering() -> Self {
        Self { skips_reordering: true, ..Self::default() }
    }

    /// Each candidate's p(e|f), renormalized to sum to 1, because pruning removes mass.
    pub fn compute_context_free_probabilities(&self) -> Vec<f32> {
        let mut scores = Vec::from_iter(self.iter().map(Candidate::direct_score));
        log_softmax(&mut scores);
        scores.into_iter().map(f32::exp).collect()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Candidate<'_> {
        Candidate { candidates: self, row: &self.rows[index], index }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Candidate<'_>> + Clone {
        self.rows.iter().enumerate().map(|(index, row)| Candidate { candidates: self, row, index })
    }

    /// c(f): how often the source phrase was extracted, with any translation, before pruning.
    pub fn source_count(&self) -> Option<u32> {
        to_known_count(self.source_count)
    }

    /// Adds a candidate and returns its zeroed link matrix. The caller pushes its reordering scores.
    #[inline]
    pub(crate) fn push(
        &mut self,
        words: &[u32],
        scores: &[f32],
        count: u32,
        target_count: u32,
    ) -> &mut [u8] {
        let (words_start, links_start, len) = (self.words.len(), self.links.len(), words.len());
        self.rows.push(Row { words_start, links_start, len, count, target_count });
        self.words.extend_from_slice(words);
        self.scores.extend_from_slice(scores);
        self.links.resize(links_start + count_link_bytes(self.source_len, len), 0);
        &mut self.links[links_start..]
    }
}

#[inline]
fn to_known_count(count: u32) -> Option<u32> {
    (count > 0).then_some(count)
}

/// One translation of a source phrase.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    candidates: &'a Candidates,
    pub(crate) row: &'a Row,
    index: usize,
}

impl<'a> Candidate<'a> {
    /// Ids for [`PhraseTable::target_word`](crate::PhraseTable::target_word). An imported table
    /// may translate a phrase as the empty string.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        &self.candidates.words[self.row.words_start..][..self.row.len]
    }

    /// Each score as max(ln p, -100). A trained table has p(f|e), lex(f|e), p(e|f) and lex(e|f).
    #[inline]
    pub fn scores(self) -> &'a [f32] {
        &self.candidates.scores[self.index * self.candidates.score_count..]
            [..self.candidates.score_count]
    }

    /// The log of p(e|f), which is the third score, or else the last.
    #[inline]
    pub fn direct_score(self) -> f32 {
        let scores = self.scores();
        scores.get(2).or(scores.last()).copied().unwrap_or_default()
    }

    /// The log scores of one reordering table, unless it lacks this pair.
    #[inline]
    pub fn reordering(self, table: usize) -> Option<&'a [f32]> {
        let column = &self.candidates.reordering[table];
        let is_present = column.is_present.get(self.index) == Some(&true);
        is_present.then(|| &column.scores[self.index * column.width..][..column.width])
    }

    /// The links inside the pair, sorted, with positions counted from the start of each phrase.
    pub fn alignment(self) -> impl Iterator<Item = Link> + Clone + use<'a> {
        let (matrix, len, source_len) =
            (self.link_matrix(), self.row.len, self.candidates.source_len);
        // Rows are counted off as the bits advance, which avoids a division per link.
        let (mut byte_count, mut bits, mut source) = (0, 0u8, 0);
        std::iter::from_fn(move || {
            while bits == 0 {
                bits = *matrix.get(byte_count)?;
                byte_count += 1;
            }
            let bit = 8 * (byte_count - 1) + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            while source < source_len && bit >= (source + 1) * len {
                source += 1;
            }
            (source < source_len)
                .then(|| Link { source: source as u16, target: (bit - source * len) as u16 })
        })
    }

    /// c(f,e): how often the pair was extracted, before smoothing.
    #[inline]
    pub fn count(self) -> Option<u32> {
        to_known_count(self.row.count)
    }

    /// c(f,e) in a table trained without one occurrence of this pair. It is 0 if that table would
    /// have pruned the pair, so a classifier's training sees only candidates that its use can.
    #[inline]
    pub fn count_leaving_one_out(self) -> u32 {
        let count = self.row.count.saturating_sub(1);
        if self.candidates.is_pruned && is_prunable(self.candidates.source_len, count) {
            0
        } else {
            count
        }
    }

    /// c(e): how often the target phrase was extracted, with any source phrase.
    #[inline]
    pub fn target_count(self) -> Option<u32> {
        to_known_count(self.row.target_count)
    }

    #[inline]
    pub(crate) fn link_matrix(self) -> &'a [u8] {
        &self.candidates.links[self.row.links_start..]
            [..count_link_bytes(self.candidates.source_len, self.row.len)]
    }
}
