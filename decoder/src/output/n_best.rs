//! Exact n-best paths, by A* from the goal backwards. The best score of each vertex is a perfect
//! heuristic, so each path takes one walk through the graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::time::Instant;

use hashbrown::{HashMap, HashSet};
use ordered_float::OrderedFloat;

use crate::error::{Result, check_deadline, check_search_memory};
use crate::search::graph::{NO_INDEX, SearchGraph, Vertex};

/// A path to the goal, as a linked list of arcs.
#[derive(Clone, Copy)]
struct Suffix {
    arc: u32,
    next_suffix: u32,
    /// A hash of its target words.
    text_hash: u64,
}

/// A suffix and the arcs, best first, that have not yet been prepended to it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    /// The best score in the graph minus that of the best path through the first of these arcs.
    loss: OrderedFloat<f32>,
    suffix: u32,
    /// The start and end of the arcs in `sorted_arcs`.
    arcs: (usize, usize),
}

#[derive(Default)]
pub(crate) struct NBestExtractor {
    /// Per visited vertex, its incoming arcs, sorted by their loss relative to its best arc.
    sorted_arcs: Vec<(OrderedFloat<f32>, u32)>,
    arc_ranges: HashMap<Vertex, Range<usize>>,
    suffixes: Vec<Suffix>,
    detours: BinaryHeap<Reverse<Detour>>,
    visited: HashSet<(Vertex, u64)>,
}

impl NBestExtractor {
    /// The best `count` paths, as arcs in target order. If `hash_words` is given, it must mix an
    /// arc's words into a hash from last to first, and only the best path per string is returned.
    pub fn extract_paths(
        &mut self,
        graph: &SearchGraph,
        count: usize,
        deadline: Option<Instant>,
        mut hash_words: Option<impl FnMut(u32, u64) -> Result<u64>>,
    ) -> Result<Vec<Vec<u32>>> {
        if graph.arcs.is_empty() {
            return Ok(vec![Vec::new()]);
        }
        self.sorted_arcs.clear();
        self.arc_ranges.clear();
        self.suffixes.clear();
        self.detours.clear();
        self.visited.clear();

        let (mut paths, mut output_bytes) = (Vec::new(), 0);
        let arcs = self.sort_incoming_arcs(graph, graph.goal());
        self.detours.push(Reverse(Detour {
            loss: 0.0.into(),
            suffix: NO_INDEX,
            arcs: (arcs.start, arcs.end),
        }));
        while paths.len() < count
            && let Some(Reverse(Detour { loss, mut suffix, arcs })) = self.detours.pop()
        {
            check_deadline(deadline)?;
            check_search_memory(self.count_bytes() + output_bytes)?;
            let mut arcs = arcs.0..arcs.1;
            loop {
                let (arc_loss, arc) = self.sorted_arcs[arcs.start];
                if arcs.len() > 1 {
                    let loss = loss + (self.sorted_arcs[arcs.start + 1].0 - arc_loss);
                    self.detours.push(Reverse(Detour {
                        loss,
                        suffix,
                        arcs: (arcs.start + 1, arcs.end),
                    }));
                }
                let vertex = graph.arcs[arc as usize].source_vertex();
                let mut text_hash =
                    self.suffixes.get(suffix as usize).map_or(0, |next| next.text_hash);
                if let Some(hash_words) = &mut hash_words {
                    text_hash = hash_words(arc, text_hash)?;
                    // A better suffix with the same words reached this vertex, so no string is new.
                    if !self.visited.insert((vertex, text_hash)) {
                        break;
                    }
                }
                self.suffixes.push(Suffix { arc, next_suffix: suffix, text_hash });
                suffix = self.suffixes.len() as u32 - 1;
                if vertex == Vertex::START {
                    let links = std::iter::successors(self.suffixes.last(), |link| {
                        self.suffixes.get(link.next_suffix as usize)
                    });
                    let path = Vec::from_iter(links.map(|link| link.arc));
                    // Each arc later becomes a pointer to a phrase as well.
                    output_bytes += path.len() * (size_of::<u32>() + size_of::<usize>());
                    paths.push(path);
                    break;
                }
                arcs = self.sort_incoming_arcs(graph, vertex);
            }
        }
        Ok(paths)
    }

    fn count_bytes(&self) -> usize {
        size_of_val(&self.sorted_arcs[..])
            + size_of_val(&self.suffixes[..])
            + size_of_val(self.detours.as_slice())
            + self.visited.len() * size_of::<(Vertex, u64)>()
    }

    /// Returns the range of `sorted_arcs` for `vertex`, which is filled on the first call.
    fn sort_incoming_arcs(&mut self, graph: &SearchGraph, vertex: Vertex) -> Range<usize> {
        let range = self.arc_ranges.entry(vertex).or_insert_with(|| {
            let (start, best_score) = (self.sorted_arcs.len(), graph.best_score(vertex));
            self.sorted_arcs.extend(
                graph
                    .iter_incoming(vertex)
                    .map(|(arc, score)| (OrderedFloat(best_score - score), arc)),
            );
            self.sorted_arcs[start..].sort_unstable();
            start..self.sorted_arcs.len()
        });
        range.clone()
    }
}
