//! Pairs each hypothesis with the source spans that it can translate next.

use std::ops::Range;

use polyseme_util::mix;

use crate::branchless::{fast_max, push_if};
use crate::coverage::Coverage;
use crate::error::{Result, check_search_memory};
use crate::features::orientation::Orientation;
use crate::search::context::SearchContext;
use crate::search::future_cost::FutureCostTable;
use crate::search::graph::Hypothesis;

/// Caps what an empty agenda keeps allocated, which the memory limit does not count.
const MAX_IDLE_EDGE_CAPACITY: usize = 1 << 18;

/// A hypothesis and a source span to translate next, with the translation option not yet selected.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub hypothesis: u32,
    pub span: u32,
    pub orientation: Orientation,
    /// The exit from the span that `future_cost` assumes.
    pub exit: u8,
    /// The hypothesis's score plus the jump and inversion scores.
    pub score: f32,
    pub future_cost: f32,
    /// The estimated score of a complete translation, with the span's best option.
    pub best_estimate: f32,
    pub coverage_hash: u32,
    /// The source side of the recombination key: a hash of the new coverage and the span's ends.
    pub source_state_hash: u64,
}

/// The edges that lead into one stack.
pub(super) struct Agenda {
    pub edges: Vec<Edge>,
    pub best_estimate: f32,
}

impl Default for Agenda {
    fn default() -> Self {
        Self { edges: Vec::new(), best_estimate: f32::NEG_INFINITY }
    }
}

impl Agenda {
    fn clear(&mut self) {
        self.edges.clear();
        self.edges.shrink_to(MAX_IDLE_EDGE_CAPACITY);
        self.best_estimate = f32::NEG_INFINITY;
    }
}

/// A ring buffer with an agenda for each stack that one phrase can reach from the current stack.
#[derive(Default)]
pub(super) struct Agendas {
    ring: Vec<Agenda>,
    edge_count: usize,
}

impl Agendas {
    pub fn reset(&mut self, max_span_length: usize) {
        self.ring.resize_with((max_span_length + 1).next_power_of_two(), Agenda::default);
        self.ring.iter_mut().for_each(Agenda::clear);
        self.edge_count = 0;
    }

    #[inline]
    pub fn get_mut(&mut self, stack_index: usize) -> &mut Agenda {
        let mask = self.ring.len() - 1;
        &mut self.ring[stack_index & mask]
    }

    pub fn clear_agenda(&mut self, stack_index: usize) {
        self.edge_count -= self.get_mut(stack_index).edges.len();
        self.get_mut(stack_index).clear();
    }

    pub fn count_bytes(&self) -> usize {
        self.edge_count * size_of::<Edge>()
    }

    /// Adds the edges from `hypotheses`, which have equal coverage and consecutive indices from
    /// `first_index`. `used_bytes` is the memory that the search holds outside the agendas.
    pub fn add_edges(
        &mut self,
        context: &SearchContext,
        future_costs: &FutureCostTable,
        stack_index: usize,
        first_index: usize,
        hypotheses: &[Hypothesis],
        used_bytes: usize,
    ) -> Result<()> {
        let coverage = hypotheses[0].coverage;
        for_each_allowed_span(context, coverage, |span, source| {
            let new_coverage = coverage.with_span(source);
            let (future_cost, exit) =
                future_costs.compute_future_cost(context, new_coverage, source);
            // The start matters only for a swap, which needs the preceding word to be uncovered.
            let start = if new_coverage.has_gap_before(source.start) { source.start } else { 0 };
            let coverage_hash = new_coverage.compute_hash();
            let source_state_hash = mix(coverage_hash, (start as u64) << 32 | source.end as u64);
            let option_estimates = &future_costs.span_estimates[span][exit];
            let inversion_score = context.order_scores.score_inversions(coverage, source);
            let agenda = self.get_mut(stack_index + source.len());
            let (mut agenda_best, previous_count) = (agenda.best_estimate, agenda.edges.len());
            for (index, hypothesis) in (first_index..).zip(hypotheses) {
                let end = hypothesis.end as usize;
                if end.abs_diff(source.start) > context.distortion_limit {
                    continue;
                }
                let orientation = Orientation::from_spans(&hypothesis.last_span(), source);
                let score = hypothesis.scores[orientation as usize]
                    + context.score_jump(end, source.start)
                    + inversion_score;
                let best_estimate = (score + future_cost) + option_estimates[orientation as usize];
                let edge = Edge {
                    hypothesis: index as u32,
                    span: span as u32,
                    orientation,
                    exit: exit as u8,
                    score,
                    future_cost,
                    best_estimate,
                    coverage_hash: coverage_hash as u32,
                    source_state_hash,
                };
                let threshold = agenda_best - context.limits.estimate_margin;
                push_if(&mut agenda.edges, edge, best_estimate >= threshold);
                agenda_best = fast_max(best_estimate, agenda_best);
            }
            agenda.best_estimate = agenda_best;
            let added_count = agenda.edges.len() - previous_count;
            self.edge_count += added_count;
            check_search_memory(used_bytes + self.count_bytes()).map(drop)
        })
    }
}

/// Visits each uncovered span that satisfies the walls and zones, and from whose end the jump back
/// to the first gap is within the distortion limit.
#[inline]
fn for_each_allowed_span(
    context: &SearchContext,
    coverage: Coverage,
    mut visit: impl FnMut(usize, &Range<usize>) -> Result<()>,
) -> Result<()> {
    let first_gap = coverage.first_gap();
    let window_end = first_gap + context.distortion_limit;
    for gap in coverage.iter_gaps(context.sentence_length) {
        for start in gap.start..gap.end.min(window_end.max(first_gap + 1)) {
            let max_end = if start == first_gap { gap.end } else { gap.end.min(window_end) };
            for span in context.table.spans_starting_at(start) {
                let source = &context.table.spans[span].source;
                if source.end > max_end {
                    break;
                }
                if context.constraints.is_none_or(|index| index.allows_span(coverage, source)) {
                    visit(span, source)?;
                }
            }
        }
    }
    Ok(())
}
