//! Checks walls and zones during the search.

use std::ops::Range;

use crate::constraints::Constraints;
use crate::coverage::Coverage;

/// Walls and zones, indexed by source position.
pub(crate) struct ReorderingConstraintIndex<'a> {
    zones: &'a [Range<usize>],
    /// Per position, the indices of the zones that contain it.
    zones_by_position: Vec<Vec<usize>>,
    /// Per position, the wall after it.
    walls: Vec<Wall>,
    distortion_limit: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Wall {
    None,
    Global,
    InZone(usize),
}

impl<'a> ReorderingConstraintIndex<'a> {
    /// Returns `None` if there are no constraints.
    pub fn new(
        constraints: &'a Constraints,
        sentence_length: usize,
        distortion_limit: usize,
    ) -> Option<Self> {
        let zones = &constraints.zones;
        if constraints.walls.is_empty() && zones.is_empty() {
            return None;
        }
        let mut zones_by_position = vec![Vec::new(); sentence_length];
        for (index, zone) in zones.iter().enumerate() {
            zones_by_position[zone.clone()].iter_mut().for_each(|indices| indices.push(index));
        }
        let mut walls = vec![Wall::None; sentence_length];
        for &wall in constraints.walls.iter().filter(|&&wall| wall < sentence_length) {
            let enclosing =
                zones_by_position[wall].iter().filter(|&&zone| wall + 1 < zones[zone].end);
            let innermost = enclosing.min_by_key(|&&zone| zones[zone].len());
            walls[wall] = innermost.map_or(Wall::Global, |&zone| Wall::InZone(zone));
        }
        Some(Self { zones, zones_by_position, walls, distortion_limit })
    }

    /// Whether a hypothesis with `coverage` may translate `span` next.
    pub fn allows_span(&self, coverage: Coverage, span: &Range<usize>) -> bool {
        let gap = coverage.first_gap();
        if span.start == gap && coverage.covered_end() == gap {
            return true;
        }
        if span.start != gap && self.walls[gap..span.end - 1].contains(&Wall::Global) {
            return false;
        }
        let positions = gap..coverage.covered_end().max(span.end);
        self.zones_by_position[positions]
            .iter()
            .flatten()
            .all(|&zone| self.zone_allows_span(zone, coverage, span))
    }

    fn zone_allows_span(&self, zone_index: usize, coverage: Coverage, span: &Range<usize>) -> bool {
        let zone = &self.zones[zone_index];
        let gap = coverage.first_gap();
        let uncovered_count = zone.len() - coverage.count_covered(zone);
        if uncovered_count == 0 {
            return true;
        }
        if span.end <= zone.start || span.start >= zone.end {
            return uncovered_count == zone.len();
        }
        // The jump from the zone's end back to the first gap must be within the distortion limit.
        if span.start != gap && zone.end - gap > self.distortion_limit {
            return false;
        }
        if span.start <= zone.start {
            return true;
        }
        if span.end > zone.end {
            return zone.end - span.start >= uncovered_count;
        }
        let first_skipped = (zone.start.max(gap)..span.start).find(|&word| !coverage.covers(word));
        first_skipped
            .is_none_or(|word| !self.walls[word..span.end - 1].contains(&Wall::InZone(zone_index)))
    }
}
