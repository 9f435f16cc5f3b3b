//! Symmetrises the links of the two directions as Moses does (Koehn, Och and Marcu 2003).

use polyseme_text::Link;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heuristic {
    /// At most one link for each target word.
    Forward,
    /// At most one link for each source word.
    Reverse,
    Intersection,
    Union,
    /// The intersection, grown by adjacent links of the union that reach an unlinked word.
    Grow,
    /// The same, with diagonal neighbours too.
    GrowDiag,
    /// Then the other links that reach an unlinked word.
    GrowDiagFinal,
    /// Then only the other links that join two unlinked words.
    #[default]
    GrowDiagFinalAnd,
}

/// Target and source offsets: the four adjacent cells, then the diagonal ones.
const NEIGHBORS: [(i16, i16); 8] =
    [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)];

impl Heuristic {
    pub const ALL: [Self; 8] = [
        Self::Forward,
        Self::Reverse,
        Self::Intersection,
        Self::Union,
        Self::Grow,
        Self::GrowDiag,
        Self::GrowDiagFinal,
        Self::GrowDiagFinalAnd,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Reverse => "reverse",
            Self::Intersection => "intersection",
            Self::Union => "union",
            Self::Grow => "grow",
            Self::GrowDiag => "grow-diag",
            Self::GrowDiagFinal => "grow-diag-final",
            Self::GrowDiagFinalAnd => "grow-diag-final-and",
        }
    }

    /// The sorted links of a pair with `lens` source and target words.
    pub fn symmetrize(self, directions: &[Vec<Link>; 2], lens: [usize; 2]) -> Vec<Link> {
        let mut union = Union::new(directions, lens);
        match self {
            Self::Forward => union.select_all(|candidate| candidate.directions[0]),
            Self::Reverse => union.select_all(|candidate| candidate.directions[1]),
            Self::Union => union.select_all(|_| true),
            _ => union.select_all(|candidate| candidate.directions == [true; 2]),
        }
        match self {
            Self::Grow => union.grow(&NEIGHBORS[..4]),
            Self::GrowDiag | Self::GrowDiagFinal | Self::GrowDiagFinalAnd => union.grow(&NEIGHBORS),
            _ => {}
        }
        match self {
            Self::GrowDiagFinal => union.add_final_links(1),
            Self::GrowDiagFinalAnd => union.add_final_links(2),
            _ => {}
        }
        let mut links: Vec<_> = union
            .candidates
            .iter()
            .filter(|candidate| candidate.is_selected)
            .map(|candidate| candidate.link)
            .collect();
        links.sort_unstable();
        links
    }
}

struct Candidate {
    link: Link,
    /// Whether the forward and the reverse direction have the link.
    directions: [bool; 2],
    is_selected: bool,
}

struct Union {
    /// In target, then source order.
    candidates: Vec<Candidate>,
    /// Whether each source word and each target word has a link.
    linked: [Vec<bool>; 2],
}

impl Union {
    fn new(directions: &[Vec<Link>; 2], lens: [usize; 2]) -> Self {
        let mut candidates = Vec::with_capacity(directions[0].len() + directions[1].len());
        for (links, directions) in directions.iter().zip([[true, false], [false, true]]) {
            candidates.extend(links.iter().map(|&link| Candidate {
                link,
                directions,
                is_selected: false,
            }));
        }
        candidates.sort_unstable_by_key(|candidate| (candidate.link.target, candidate.link.source));
        candidates.dedup_by(|next, previous| {
            let is_duplicate = next.link == previous.link;
            if is_duplicate {
                previous.directions = [true; 2];
            }
            is_duplicate
        });
        Self { candidates, linked: lens.map(|len| vec![false; len]) }
    }

    /// Selects a link if at least `min_unaligned` of its two words are unaligned.
    fn select(&mut self, index: usize, min_unaligned: usize) -> bool {
        let candidate = &mut self.candidates[index];
        let (i, j) = (usize::from(candidate.link.source), usize::from(candidate.link.target));
        let is_accepted =
            usize::from(!self.linked[0][i]) + usize::from(!self.linked[1][j]) >= min_unaligned;
        if is_accepted {
            (candidate.is_selected, self.linked[0][i], self.linked[1][j]) = (true, true, true);
        }
        is_accepted
    }

    fn select_all(&mut self, predicate: impl Fn(&Candidate) -> bool) {
        for index in 0..self.candidates.len() {
            if predicate(&self.candidates[index]) {
                self.select(index, 0);
            }
        }
    }

    fn grow(&mut self, neighbors: &[(i16, i16)]) {
        // A rejected neighbour stays rejected, so each link's neighbours are examined only once.
        let mut visited = vec![false; self.candidates.len()];
        let mut grown = true;
        while std::mem::take(&mut grown) {
            for (index, visited) in visited.iter_mut().enumerate() {
                if !self.candidates[index].is_selected || std::mem::replace(visited, true) {
                    continue;
                }
                for &offsets in neighbors {
                    grown |=
                        self.find_neighbor(index, offsets).is_some_and(|next| self.select(next, 1));
                }
            }
        }
    }

    fn find_neighbor(&self, index: usize, offsets: (i16, i16)) -> Option<usize> {
        let Link { source, target } = self.candidates[index].link;
        let key = (target.checked_add_signed(offsets.0)?, source.checked_add_signed(offsets.1)?);
        self.candidates
            .binary_search_by_key(&key, |candidate| (candidate.link.target, candidate.link.source))
            .ok()
    }

    fn add_final_links(&mut self, min_unaligned: usize) {
        for direction in 0..2 {
            for index in 0..self.candidates.len() {
                if self.candidates[index].directions[direction] {
                    self.select(index, min_unaligned);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use polyseme_text::{format_links, parse_links};

    use super::*;

    #[test]
    fn each_heuristic_adds_its_own_links() {
        let directions = ["0-0 0-1 1-2 4-4 0-6", "0-0 2-0 6-4"].map(|text| {
            let mut links = Vec::new();
            parse_links(text, 7, 7, &mut links).map(|()| links).unwrap()
        });
        let expected = [
            "0-0 0-1 0-6 1-2 4-4",
            "0-0 2-0 6-4",
            "0-0",
            "0-0 0-1 0-6 1-2 2-0 4-4 6-4",
            "0-0 0-1",
            "0-0 0-1 1-2",
            "0-0 0-1 0-6 1-2 2-0 4-4 6-4",
            "0-0 0-1 1-2 4-4",
        ];
        for (heuristic, expected) in Heuristic::ALL.into_iter().zip(expected) {
            let mut text = String::new();
            format_links(heuristic.symmetrize(&directions, [7, 7]), &mut text);
            assert_eq!(text, expected, "{}", heuristic.name());
        }
    }
}
