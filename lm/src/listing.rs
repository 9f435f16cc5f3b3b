//! The word ids of the n-grams, which the hash tables do not store. Only the ARPA writer reads
//! them.
//!
//! A listing is a sequence of runs. A run is its order (1 byte), its byte length (8 bytes) and its
//! n-grams. An n-gram is a byte with one bit per word that differs from the previous n-gram's,
//! followed by those word ids as 7-bit varints.

use crate::order::MAX_ORDER;

const RUN_HEADER_BYTES: usize = 9;

/// Encodes n-grams of one order.
pub struct RunEncoder {
    bytes: Vec<u8>,
    previous: [u32; MAX_ORDER],
}

impl RunEncoder {
    pub fn new(order: usize) -> Self {
        let mut bytes = vec![0; RUN_HEADER_BYTES];
        bytes[0] = order as u8;
        Self { bytes, previous: [0; MAX_ORDER] }
    }

    #[inline]
    pub fn push(&mut self, ngram: &[u32]) {
        // Every word is encoded, and `len` advances only if it changed: a branch would be
        // unpredictable.
        let mut code = [0; 48];
        let (mut change_mask, mut len) = (0, 1);
        for (index, (&word, previous)) in ngram.iter().zip(&mut self.previous).enumerate() {
            let changed = std::mem::replace(previous, word) != word;
            let group_count = (word | 1).ilog2() as usize / 7 + 1;
            let spread = (0..5)
                .fold(0, |bits, index| bits | u64::from(word >> (7 * index) & 127) << (8 * index));
            let last_group = 128 << (8 * (group_count - 1));
            code[len..len + 8].copy_from_slice(&(spread | last_group).to_le_bytes());
            len += group_count * usize::from(changed);
            change_mask |= u8::from(changed) << index;
        }
        code[0] = change_mask;
        let end = self.bytes.len() + len;
        self.bytes.extend_from_slice(&code);
        self.bytes.truncate(end);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let len = (self.bytes.len() - RUN_HEADER_BYTES) as u64;
        self.bytes[1..RUN_HEADER_BYTES].copy_from_slice(&len.to_le_bytes());
        self.bytes
    }
}

/// The order and encoded n-grams of each run. Stops at the first malformed run.
pub fn split_runs(mut listing: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let ([order, len @ ..], rest) = listing.split_first_chunk::<RUN_HEADER_BYTES>()?;
        let (run, rest) = rest.split_at_checked(u64::from_le_bytes(*len) as usize)?;
        listing = rest;
        Some((usize::from(*order), run))
    })
}

/// The n-grams of a run, padded with zeros.
pub fn decode_ngrams(run: &[u8]) -> impl Iterator<Item = [u32; MAX_ORDER]> {
    let mut bytes = run.iter();
    let mut ngram = [0; MAX_ORDER];
    std::iter::from_fn(move || {
        let change_mask = bytes.next()?;
        for index in (0..MAX_ORDER).filter(|index| change_mask >> index & 1 == 1) {
            ngram[index] = 0;
            for shift in (0..32).step_by(7) {
                let group = bytes.next()?;
                ngram[index] |= u32::from(group & 127) << shift;
                if group & 128 != 0 {
                    break;
                }
            }
        }
        Some(ngram)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_any_size_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut id = |_| random.u32(..) >> random.u32(..32);
        let mut written: Vec<[u32; MAX_ORDER]> =
            (0..500).map(|_| std::array::from_fn(&mut id)).collect();
        written.extend([[u32::MAX; MAX_ORDER]; 2]);
        let mut run = RunEncoder::new(MAX_ORDER);
        written.iter().for_each(|ngram| run.push(ngram));
        let listing = [RunEncoder::new(2).finish(), run.finish()].concat();
        let read: Vec<_> = split_runs(&listing)
            .map(|(order, run)| (order, decode_ngrams(run).collect()))
            .collect();
        assert_eq!(read, [(2, Vec::new()), (MAX_ORDER, written)]);
    }
}
