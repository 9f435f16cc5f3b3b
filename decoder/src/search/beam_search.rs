//! The main loop of the search.

use crate::coverage::Coverage;
use crate::error::{Error, Result, check_deadline};
use crate::features::orientation::BlockStacks;
use crate::search::context::SearchContext;
use crate::search::edges::Agendas;
use crate::search::expansions::ExpansionSelector;
use crate::search::future_cost::FutureCostTable;
use crate::search::graph::{Hypothesis, SearchGraph};
use crate::search::lm_scoring::LmScorer;
use crate::search::stack::{ScoredExpansions, StackBuilder};

/// The search's buffers, reused across sentences.
#[derive(Default)]
pub(crate) struct BeamSearch {
    graph: SearchGraph,
    future_costs: FutureCostTable,
    agendas: Agendas,
    selector: ExpansionSelector,
    lm_scorer: LmScorer,
    stack_builder: StackBuilder,
    /// The index of each stack's first hypothesis.
    stack_starts: Vec<usize>,
}

impl BeamSearch {
    pub fn run(&mut self, context: &SearchContext) -> Result<&SearchGraph> {
        // Zones can block every hypothesis in the beam, but never a monotone one.
        let is_complete = self.build_graph(context)?
            || self.build_graph(&SearchContext { distortion_limit: 0, ..*context })?;
        if is_complete && self.graph.is_finite() { Ok(&self.graph) } else { Err(Error::Overflow) }
    }

    /// Returns whether a hypothesis covers the whole sentence, which zones or overflow can prevent.
    fn build_graph(&mut self, context: &SearchContext) -> Result<bool> {
        let Self { graph, future_costs, agendas, selector, lm_scorer, stack_builder, stack_starts } =
            self;
        future_costs.build(context);
        lm_scorer.reset(context);
        stack_builder.block_stacks.clear();
        let span_lengths = context.table.spans.iter().map(|span| span.source.len());
        let max_span_length = span_lengths.max().unwrap_or(0);
        agendas.reset(max_span_length);
        stack_starts.clear();
        graph.arcs.clear();
        graph.hypotheses.clear();
        graph.hypotheses.push(Hypothesis::new(
            Coverage::default(),
            &(0..0),
            BlockStacks::EMPTY_ID,
            0.0,
        ));

        let mut expanded_count = 0;
        // Each iteration expands stack `next_stack - 1` and builds stack `next_stack`.
        for next_stack in 1..=context.sentence_length {
            check_deadline(context.deadline)?;
            stack_starts.push(expanded_count);
            lm_scorer.compact_states(stack_starts[next_stack.saturating_sub(max_span_length)]);
            let graph_bytes = graph.count_bytes()
                + lm_scorer.count_bytes()
                + stack_builder.block_stacks.count_bytes();

            let stack = &graph.hypotheses[expanded_count..];
            for group in stack.chunk_by(|left, right| left.coverage == right.coverage) {
                agendas.add_edges(
                    context,
                    future_costs,
                    next_stack - 1,
                    expanded_count,
                    group,
                    graph_bytes,
                )?;
                expanded_count += group.len();
            }

            let used_bytes = graph_bytes + agendas.count_bytes();
            let (agenda, is_final) =
                (agendas.get_mut(next_stack), next_stack == context.sentence_length);
            let expansions =
                selector.select_expansions(context, future_costs, agenda, used_bytes)?;
            lm_scorer.score_expansions(context, &agenda.edges, expansions, is_final);
            let scored = ScoredExpansions { edges: &agenda.edges, expansions, lm_scorer, is_final };
            stack_builder.build_stack(context, future_costs, scored, graph);
            agendas.clear_agenda(next_stack);
        }
        Ok(expanded_count < graph.hypotheses.len())
    }
}
