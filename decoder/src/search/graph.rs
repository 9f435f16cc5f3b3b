//! The search graph: recombined hypotheses and the arcs between them.
//!
//! Hypotheses recombine if they have equal coverage, last source span and LM states. Unlike in
//! Moses, their last phrases may differ in forward reordering scores: a recombined hypothesis keeps
//! one best score and back-pointer per orientation of the next phrase, which is lossless.

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::branchless::{fast_max, push_if};
use crate::coverage::Coverage;
use crate::features::orientation::{Orientation, PerOrientation};

pub(crate) const NO_INDEX: u32 = u32::MAX;

/// A node of the graph, after recombination.
#[derive(Clone, Copy)]
pub(crate) struct Hypothesis {
    pub coverage: Coverage,
    /// The last source span. `start` is relevant only while the word before it is uncovered.
    pub start: u32,
    pub end: u32,
    pub block_stack_id: u32,
    /// By orientation of the next phrase: the best score, forward reordering score included.
    pub scores: PerOrientation<f32>,
    pub best_arcs: PerOrientation<u32>,
    /// The head of the linked list of incoming arcs.
    pub last_arc: u32,
}

/// The application of one translation option to a hypothesis.
#[derive(Clone, Copy)]
pub(crate) struct SearchArc {
    pub predecessor: u32,
    pub orientation: Orientation,
    pub span: u32,
    pub entry: u32,
    /// As [`Hypothesis::scores`], for the best path that ends in this arc.
    pub scores: PerOrientation<f32>,
    /// The previous arc into the same hypothesis.
    pub sibling: u32,
}

/// A hypothesis and the orientation of the next phrase, which together have one best path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Vertex {
    pub hypothesis: u32,
    pub exit: u8,
}

/// The first hypothesis is the empty one, and the last is the complete one.
#[derive(Default)]
pub(crate) struct SearchGraph {
    pub hypotheses: Vec<Hypothesis>,
    pub arcs: Vec<SearchArc>,
}

impl Hypothesis {
    #[inline]
    pub fn new(coverage: Coverage, span: &Range<usize>, block_stack_id: u32, score: f32) -> Self {
        Self {
            coverage,
            start: span.start as u32,
            end: span.end as u32,
            block_stack_id,
            scores: [score; 4],
            best_arcs: [NO_INDEX; 4],
            last_arc: NO_INDEX,
        }
    }

    #[inline]
    pub fn last_span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Vertex {
    /// The empty hypothesis, whose score is the same for all exits.
    pub const START: Self = Self { hypothesis: 0, exit: 0 };
}

impl SearchArc {
    pub fn source_vertex(&self) -> Vertex {
        match self.predecessor {
            0 => Vertex::START,
            hypothesis => Vertex { hypothesis, exit: self.orientation as u8 },
        }
    }
}

impl SearchGraph {
    /// Adds an arc into hypothesis `target`. An arc that improves none of its scores is dropped
    /// unless `keeps_recombined` is set.
    #[inline]
    pub fn add_arc(&mut self, target: u32, mut arc: SearchArc, keeps_recombined: bool) {
        let (hypothesis, index) = (&mut self.hypotheses[target as usize], self.arcs.len() as u32);
        let improved_masks: PerOrientation<u32> =
            from_fn(|exit| u32::from(arc.scores[exit] > hypothesis.scores[exit]).wrapping_neg());
        hypothesis.scores = from_fn(|exit| fast_max(arc.scores[exit], hypothesis.scores[exit]));
        hypothesis.best_arcs = from_fn(|exit| {
            index & improved_masks[exit] | hypothesis.best_arcs[exit] & !improved_masks[exit]
        });
        let is_retained = (improved_masks != [0; 4]) | keeps_recombined;
        arc.sibling = hypothesis.last_arc;
        hypothesis.last_arc = select_unpredictable(is_retained, index, hypothesis.last_arc);
        push_if(&mut self.arcs, arc, is_retained);
    }

    /// Whether all scores are finite. Otherwise a vertex may have no back-pointer.
    pub fn is_finite(&self) -> bool {
        let scores = self.hypotheses.iter().flat_map(|hypothesis| hypothesis.scores);
        scores.fold(true, |all_finite, score| all_finite & score.is_finite())
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.hypotheses[..]) + size_of_val(&self.arcs[..])
    }

    pub fn goal(&self) -> Vertex {
        Vertex { hypothesis: self.hypotheses.len() as u32 - 1, exit: 0 }
    }

    pub fn best_score(&self, vertex: Vertex) -> f32 {
        self.hypotheses[vertex.hypothesis as usize].scores[usize::from(vertex.exit)]
    }

    /// The arcs of the best path, in target order.
    pub fn trace_best_path(&self) -> Vec<u32> {
        let (mut path, mut vertex) = (Vec::new(), self.goal());
        while vertex != Vertex::START {
            let arc =
                self.hypotheses[vertex.hypothesis as usize].best_arcs[usize::from(vertex.exit)];
            path.push(arc);
            vertex = self.arcs[arc as usize].source_vertex();
        }
        path.reverse();
        path
    }

    /// The arcs into `vertex`, each with the score of the best path that ends in it.
    pub fn iter_incoming(&self, vertex: Vertex) -> impl Iterator<Item = (u32, f32)> {
        let to_option = |arc: u32| (arc != NO_INDEX).then_some(arc);
        let head = to_option(self.hypotheses[vertex.hypothesis as usize].last_arc);
        std::iter::successors(head, move |&arc| to_option(self.arcs[arc as usize].sibling))
            .map(move |arc| (arc, self.arcs[arc as usize].scores[usize::from(vertex.exit)]))
    }
}
