//! The prior of a target word given the source word that it is affiliated with: relative
//! frequencies, with Witten-Bell interpolation of the target words' unigram distribution.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use rustc_hash::FxHashMap;

const ENTRIES_SECTION: &str = "affiliations";
const OFFSETS_SECTION: &str = "affiliation offsets";

/// A target word id, and the sum of the counts of its row up to and including it.
type Entry = [u32; 2];

/// A row per source word, sorted by target word. The last row has every target word, with its total
/// count plus 1.
pub struct AffiliationCounts {
    entries: Vec<Entry>,
    offsets: Vec<u32>,
}

fn get_total(row: &[Entry]) -> u32 {
    row.last().map_or(0, |entry| entry[1])
}

fn get_count(row: &[Entry], index: usize) -> u32 {
    row[index][1].saturating_sub(get_total(&row[..index]))
}

/// The target word of occurrence number `occurrence` in `row`.
fn find_occurrence(row: &[Entry], occurrence: u32) -> u32 {
    row[row.partition_point(|entry| entry[1] <= occurrence).min(row.len() - 1)][0]
}

impl AffiliationCounts {
    /// `counts` is keyed by source and target word id.
    pub fn new(counts: FxHashMap<(u32, u32), u32>, [source_size, target_size]: [usize; 2]) -> Self {
        let mut counts = Vec::from_iter(counts);
        let mut unigrams =
            Vec::from_iter((0..target_size as u32).map(|word| ((source_size as u32, word), 1)));
        counts.iter().for_each(|&((_, word), count)| unigrams[word as usize].1 += count);
        counts.sort_unstable();
        let mut counts = counts.into_iter().chain(unigrams).peekable();
        let (mut entries, mut offsets) = (Vec::new(), vec![0]);
        for row in 0..=source_size as u32 {
            let mut total = 0;
            while let Some(((_, word), count)) = counts.next_if(|((source, _), _)| *source == row) {
                total += count;
                entries.push([word, total]);
            }
            offsets.push(entries.len() as u32);
        }
        Self { entries, offsets }
    }

    fn get_row(&self, row: usize) -> &[Entry] {
        &self.entries[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    fn get_unigrams(&self) -> &[Entry] {
        self.get_row(self.offsets.len() - 2)
    }

    /// `source` is `None` for a word outside the vocabulary, and so is a `target` beyond its ids.
    #[inline]
    pub fn compute_log_probability(&self, source: Option<u32>, target: u32) -> f32 {
        let unigrams = self.get_unigrams();
        let unigram_count = if (target as usize) < unigrams.len() {
            get_count(unigrams, target as usize)
        } else {
            1
        };
        let unigram = unigram_count.max(1) as f32 / get_total(unigrams).max(1) as f32;
        let row = source.map_or(&[][..], |source| self.get_row(source as usize));
        let count = row
            .binary_search_by_key(&target, |entry| entry[0])
            .map_or(0, |index| get_count(row, index));
        let type_count = row.len().max(1) as f32;
        ((count as f32 + type_count * unigram) / (get_total(row) as f32 + type_count)).ln()
    }

    /// Draws a systematic sample of `COUNT` target words from the prior for `source`, without the
    /// counted occurrence of `gold`. `phase` is uniform in 0..1. Equal words tend to be adjacent.
    pub fn sample_leaving_one_out<const COUNT: usize>(
        &self,
        source: u32,
        gold: u32,
        phase: f64,
    ) -> [u32; COUNT] {
        let (row, unigrams) = (self.get_row(source as usize), self.get_unigrams());
        let gold_start = get_total(&row[..row.partition_point(|entry| entry[0] < gold)]);
        let (other_count, type_count) = (f64::from(get_total(row) - 1), row.len() as f64);
        std::array::from_fn(|index| {
            let point = (index as f64 + phase) / COUNT as f64 * (other_count + type_count);
            if point < other_count {
                find_occurrence(row, point as u32 + u32::from(point as u32 >= gold_start))
            } else {
                let fraction = (point - other_count) / type_count;
                find_occurrence(unigrams, (fraction * f64::from(get_total(unigrams))) as u32)
            }
        })
    }

    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        writer.write_section(ENTRIES_SECTION, &self.entries)?;
        writer.write_section(OFFSETS_SECTION, &self.offsets)
    }

    pub fn read(model_file: &ModelFile, source_size: usize) -> Result<Self> {
        let entries = model_file.read_section(ENTRIES_SECTION)?.to_vec();
        let offsets: Vec<u32> = model_file.read_section(OFFSETS_SECTION)?.to_vec();
        if offsets.len().checked_sub(2) != Some(source_size)
            || !offsets.is_sorted()
            || offsets[source_size + 1] as usize != entries.len()
        {
            return Err(model_file.corrupted(format!(
                "section `{OFFSETS_SECTION}` does not divide {} entries among {source_size} words",
                entries.len()
            )));
        }
        Ok(Self { entries, offsets })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_counts(first_count: u32) -> AffiliationCounts {
        let counts = [((0, 1), first_count), ((0, 3), 200), ((2, 0), 500), ((2, 1), 100)];
        AffiliationCounts::new(counts.into_iter().collect(), [3, 4])
    }

    #[test]
    fn probabilities_sum_to_one() {
        let counts = create_counts(5);
        for source in [None, Some(0), Some(1), Some(2)] {
            let sum: f32 =
                (0..4).map(|target| counts.compute_log_probability(source, target).exp()).sum();
            assert!((sum - 1.0).abs() < 1e-5, "{source:?}: {sum}");
        }
    }

    #[test]
    fn samples_follow_the_prior_without_the_gold_occurrence() {
        let samples: [u32; 20_000] = create_counts(5).sample_leaving_one_out(0, 1, 0.5);
        for target in 0..4 {
            let actual = samples.iter().filter(|&&word| word == target).count() as f32 / 20_000.0;
            let expected = create_counts(4).compute_log_probability(Some(0), target).exp();
            assert!((actual - expected).abs() < 2e-4, "{target}: {actual} != {expected}");
        }
    }
}
