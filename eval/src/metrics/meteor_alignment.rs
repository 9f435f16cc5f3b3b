//! One stage of METEOR's alignment: a maximum matching with the fewest crossing links.
//!
//! The search space is exponential in the number of repeated words, so branch and bound runs within
//! `MAX_COMPARISONS`, which ordinary sentences do not reach. The matching always has maximum size.

/// A hypothesis position and a reference position.
pub type Link = (usize, usize);

/// The limit on link comparisons per stage.
const MAX_COMPARISONS: usize = 1 << 21;
/// Exceeds any sum of the tie-breaking penalties, which favour longer chunks.
const CROSSING_COST: u64 = 1 << 20;

/// The positions of words that can only be linked to each other, in ascending order.
pub struct Group {
    pub hypothesis: Vec<usize>,
    pub reference: Vec<usize>,
    /// The links allowed, or `None` if all are.
    pub allowed: Option<Vec<Link>>,
}

/// A search variable: a word whose link is undecided.
struct Variable {
    /// Each possible link, or `None`, with its cost against the fixed links, in ascending order of
    /// cost.
    options: Vec<(u64, Option<Link>)>,
    /// The index of this variable within its group.
    group_index: usize,
    /// The number of words of the group that stay unlinked; `None` if all links are allowed.
    unlinked_count: Option<usize>,
}

fn links_cross(link: Link, other: Link) -> bool {
    (link.0 < other.0) != (link.1 < other.1)
}

fn compute_link_cost(fixed_links: &[Link], link: Link) -> u64 {
    let follows = |first: Link, second: Link| (first.0 + 1, first.1 + 1) == second;
    let (mut crossing_count, mut adjacent_count) = (0, 0);
    for &other in fixed_links {
        crossing_count += u64::from(links_cross(link, other));
        adjacent_count += u64::from(follows(link, other) || follows(other, link));
    }
    crossing_count * CROSSING_COST + 2 - adjacent_count
}

impl Group {
    /// Finds an arbitrary maximum matching.
    fn find_maximum_matching(&self) -> Vec<Link> {
        let Some(allowed) = &self.allowed else {
            return self.hypothesis.iter().copied().zip(self.reference.iter().copied()).collect();
        };
        let mut matching = Vec::new();
        for &word in &self.hypothesis {
            augment(word, allowed, &mut matching, &mut Vec::new());
        }
        matching
    }

    /// The candidate links of each word. If all links are allowed, an optimal matching links every
    /// word of the shorter side monotonically.
    fn list_candidate_links(&self) -> Box<dyn Iterator<Item = Vec<Link>> + '_> {
        let (hypothesis, reference) = (&self.hypothesis, &self.reference);
        if let Some(allowed) = &self.allowed {
            let links_from =
                |&word| allowed.iter().copied().filter(|link| link.0 == word).collect();
            return Box::new(hypothesis.iter().map(links_from));
        }
        let length_difference = hypothesis.len().abs_diff(reference.len());
        let link =
            move |group_index: usize, skipped: usize| match hypothesis.len() < reference.len() {
                true => (hypothesis[group_index], reference[group_index + skipped]),
                false => (hypothesis[group_index + skipped], reference[group_index]),
            };
        let ranks = 0..hypothesis.len().min(reference.len());
        Box::new(ranks.map(move |group_index| {
            (0..=length_difference).map(|skipped| link(group_index, skipped)).collect()
        }))
    }
}

/// Links `word` along an augmenting path (Kuhn's algorithm). Returns whether one exists.
fn augment(
    word: usize,
    allowed: &[Link],
    matching: &mut Vec<Link>,
    visited: &mut Vec<usize>,
) -> bool {
    for &link in allowed.iter().filter(|link| link.0 == word) {
        if visited.contains(&link.1) {
            continue;
        }
        visited.push(link.1);
        match matching.iter().position(|existing| existing.1 == link.1) {
            None => matching.push(link),
            Some(index) if augment(matching[index].0, allowed, matching, visited) => {
                matching[index] = link
            }
            Some(_) => continue,
        }
        return true;
    }
    false
}

struct Search<'a> {
    variables: &'a [Variable],
    /// Per index, a lower bound on the cost of the variables from that index on.
    lower_bounds: Vec<u64>,
    assignment: Vec<Option<Link>>,
    best: (u64, Vec<Link>),
    remaining_comparisons: usize,
}

impl Search<'_> {
    fn search_subtree(&mut self, cost: u64) {
        let depth = self.assignment.len();
        let Some(variable) = self.variables.get(depth) else {
            self.best = (cost, self.assignment.iter().flatten().copied().collect());
            return;
        };
        for &(link_cost, option) in &variable.options {
            let lower_bound = self.lower_bounds[depth + 1];
            if self.remaining_comparisons == 0 || cost + link_cost + lower_bound >= self.best.0 {
                return;
            }
            self.remaining_comparisons = self.remaining_comparisons.saturating_sub(depth + 1);
            let group = &self.assignment[depth - variable.group_index..];
            let is_feasible = match (option, variable.unlinked_count) {
                (Some(link), None) => group
                    .last()
                    .is_none_or(|last| last.is_some_and(|last| last.0 < link.0 && last.1 < link.1)),
                (Some(link), Some(_)) => group.iter().flatten().all(|other| other.1 != link.1),
                (None, unlinked_count) => {
                    Some(group.iter().filter(|other| other.is_none()).count()) < unlinked_count
                }
            };
            if !is_feasible {
                continue;
            }
            let count_crossings = |link| {
                self.assignment.iter().flatten().filter(|&&other| links_cross(link, other)).count()
            };
            let cost = cost + link_cost + option.map_or(0, count_crossings) as u64 * CROSSING_COST;
            if cost + lower_bound < self.best.0 {
                self.assignment.push(option);
                self.search_subtree(cost);
                self.assignment.pop();
            }
        }
    }
}

/// Appends the links of one stage to `links`, which holds those of the previous stages.
pub fn add_links(links: &mut Vec<Link>, groups: impl Iterator<Item = Group>) {
    let (mut ambiguous_groups, mut fallback) = (Vec::new(), Vec::new());
    let mut option_count = 0;
    for group in groups {
        let matching = group.find_maximum_matching();
        let length_difference = group.hypothesis.len().abs_diff(group.reference.len());
        if group.allowed.is_none() && length_difference == 0 {
            links.extend(matching);
        } else {
            option_count +=
                group.allowed.as_ref().map_or(matching.len() * (length_difference + 1), Vec::len);
            ambiguous_groups.push((group, matching.len()));
            fallback.extend(matching);
        }
    }
    if ambiguous_groups.is_empty()
        || option_count * (links.len() + fallback.len()) > MAX_COMPARISONS
    {
        return links.extend(fallback);
    }
    let mut variables = Vec::new();
    for (group, size) in &ambiguous_groups {
        let unlinked_count = group.allowed.as_ref().map(|_| group.hypothesis.len() - size);
        for (group_index, options) in group.list_candidate_links().enumerate() {
            let with_costs =
                options.into_iter().map(|link| (compute_link_cost(links, link), Some(link)));
            let mut options: Vec<_> = with_costs.chain(unlinked_count.map(|_| (0, None))).collect();
            options.sort_unstable();
            variables.push(Variable { options, group_index, unlinked_count });
        }
    }
    let mut lower_bounds = vec![0; variables.len() + 1];
    for (index, variable) in variables.iter().enumerate().rev() {
        lower_bounds[index] = lower_bounds[index + 1] + variable.options[0].0;
    }
    let best = (u64::MAX, fallback);
    let mut search = Search {
        variables: &variables,
        lower_bounds,
        assignment: Vec::new(),
        best,
        remaining_comparisons: MAX_COMPARISONS,
    };
    search.search_subtree(0);
    links.extend(search.best.1);
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;

    fn score_matching(links: &[Link]) -> (usize, Reverse<usize>) {
        let count_crossings = |index: usize| {
            links[..index].iter().filter(|&&other| links_cross(links[index], other)).count()
        };
        (links.len(), Reverse((0..links.len()).map(count_crossings).sum()))
    }

    fn search_exhaustively(allowed: &[Link], links: &mut Vec<Link>) -> (usize, Reverse<usize>) {
        let Some((&link, rest)) = allowed.split_first() else { return score_matching(links) };
        let mut best = search_exhaustively(rest, links);
        if links.iter().all(|other| other.0 != link.0 && other.1 != link.1) {
            links.push(link);
            best = best.max(search_exhaustively(rest, links));
            links.pop();
        }
        best
    }

    #[test]
    fn branch_and_bound_matches_exhaustive_search() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let [hypothesis_words, reference_words] = [(); 2].map(|_| [(); 8].map(|_| rng.u8(..3)));
            let (mut groups, mut all_allowed) = (Vec::new(), Vec::new());
            for word in 0..3 {
                let [hypothesis, reference]: [Vec<usize>; 2] = [hypothesis_words, reference_words]
                    .map(|side| (0..8).filter(|&index| side[index] == word).collect());
                let pairs = hypothesis.iter().flat_map(|&hypothesis_index| {
                    reference
                        .iter()
                        .map(move |&reference_index| (hypothesis_index, reference_index))
                });
                let allowed: Vec<_> = pairs.filter(|_| word > 0 || rng.bool()).collect();
                all_allowed.extend(&allowed);
                groups.push(Group {
                    hypothesis,
                    reference,
                    allowed: (word == 0).then_some(allowed),
                });
            }
            let mut links = Vec::new();
            add_links(&mut links, groups.into_iter());
            assert_eq!(score_matching(&links), search_exhaustively(&all_allowed, &mut Vec::new()));
        }
    }
}
