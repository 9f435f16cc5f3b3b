//! The compact encoding of a trained table's scores: derived from the counts, or quantized.

use serde::{Deserialize, Serialize};

use super::bytes::Cursor;
use crate::candidates::{Candidates, LOG_FLOOR};
use crate::logarithm::ln;
use crate::training::Discounts;

/// Code `c` stands for `-(c / CODE_SCALE)²`. That spans [`LOG_FLOOR`] to 0, with the finest steps
/// for the most probable pairs.
const CODE_SCALE: f32 = 25.5;
const _: () = assert!(-(255.0 / CODE_SCALE) * (255.0 / CODE_SCALE) == LOG_FLOOR);

#[inline]
pub fn quantize_score(score: f32) -> u8 {
    ((-score).sqrt() * CODE_SCALE + 0.5) as u8
}

#[inline]
pub fn dequantize_score(code: u8) -> f32 {
    0.0 - f32::from(code) * f32::from(code) * (1.0 / (CODE_SCALE * CODE_SCALE))
}

/// How a table stores its candidates' scores.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum ScoreEncoding {
    /// An `f32` each. Word ids have a fixed width; in the other encodings they are varints.
    #[default]
    Exact,
    /// A byte each.
    Quantized,
    /// A byte for each of the two lexical weights. p(f|e) and p(e|f) follow from the counts.
    Derived(Discounts),
}

impl ScoreEncoding {
    #[inline]
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Exact)
    }

    /// Appends one candidate's scores.
    #[inline]
    pub fn encode(&self, scores: &[f32], bytes: &mut Vec<u8>) {
        match self {
            Self::Exact => bytes.extend_from_slice(bytemuck::cast_slice(scores)),
            Self::Quantized => bytes.extend(scores.iter().copied().map(quantize_score)),
            Self::Derived(_) => bytes.extend([scores[1], scores[3]].map(quantize_score)),
        }
    }

    /// Reads the scores of all rows of `candidates`. Returns `None` if `bytes` is malformed.
    #[inline]
    pub fn decode(&self, bytes: &mut Cursor, candidates: &mut Candidates) -> Option<()> {
        let Candidates { rows, scores, source_count, score_count, .. } = candidates;
        let value_count = rows.len().checked_mul(*score_count)?;
        match self {
            Self::Exact => scores.extend(bytes.read_floats(value_count)?),
            Self::Quantized => {
                scores.extend(bytes.take(value_count)?.iter().copied().map(dequantize_score));
            }
            Self::Derived(discounts) => {
                let (codes, _) = bytes.take(2 * rows.len())?.as_chunks();
                let log_source_count = ln(*source_count);
                for (row, &[inverse_code, direct_code]) in rows.iter().zip(codes) {
                    let log_count = ln(row.count) + discounts.get_log_discount(row.count);
                    scores.extend([
                        (log_count - ln(row.target_count)) as f32,
                        dequantize_score(inverse_code),
                        (log_count - log_source_count) as f32,
                        dequantize_score(direct_code),
                    ]);
                }
            }
        }
        (scores.len() == value_count).then_some(())
    }
}
