//! The length filter for training pairs.

use std::fmt;

/// The maximum ratio between the word counts of the two sides.
const MAX_LENGTH_RATIO: usize = 9;

/// The number of pairs filtered out, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FilterCounts {
    pub empty: usize,
    pub too_long: usize,
    pub bad_ratio: usize,
    /// Exact copies of an earlier pair.
    pub repeated: usize,
}

impl FilterCounts {
    /// Whether a pair with these word counts passes the filter. A rejected pair is counted.
    pub fn check_pair(
        &mut self,
        source_length: usize,
        target_length: usize,
        max_length: usize,
    ) -> bool {
        let (shorter, longer) =
            (source_length.min(target_length), source_length.max(target_length));
        let count = match () {
            () if shorter == 0 => &mut self.empty,
            () if longer > max_length => &mut self.too_long,
            () if longer > MAX_LENGTH_RATIO * shorter => &mut self.bad_ratio,
            () => return true,
        };
        *count += 1;
        false
    }

    pub fn total(&self) -> usize {
        self.empty + self.too_long + self.bad_ratio + self.repeated
    }
}

impl fmt::Display for FilterCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { empty, too_long, bad_ratio, repeated } = self;
        write!(
            formatter,
            "{empty} empty, {too_long} too long, {bad_ratio} of very unequal length"
        )?;
        if *repeated > 0 { write!(formatter, ", {repeated} repeated") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejected_pairs_are_counted_by_reason() {
        let mut counts = FilterCounts::default();
        let is_accepted =
            [(0, 3), (101, 90), (1, 10), (1, 9)].map(|(source_length, target_length)| {
                counts.check_pair(source_length, target_length, 100)
            });
        assert_eq!(is_accepted, [false, false, false, true]);
        assert_eq!(counts, FilterCounts { empty: 1, too_long: 1, bad_ratio: 1, repeated: 0 });
    }
}
