//! Builds a hypothesis stack from scored expansions, by recombination and pruning.

use std::ops::Range;

use crate::branchless::{ensure_length, fast_max, find_max, retain};
use crate::coverage::Coverage;
use crate::features::orientation::{BlockStacks, Orientation, PerOrientation};
use crate::search::context::SearchContext;
use crate::search::edges::Edge;
use crate::search::expansions::Expansion;
use crate::search::future_cost::FutureCostTable;
use crate::search::graph::{Hypothesis, NO_INDEX, SearchArc, SearchGraph};
use crate::search::lm_scoring::LmScorer;
use crate::top_k::TopKSelector;

/// The expansions with one recombination key.
#[derive(Clone, Copy, Default)]
struct RecombinationGroup {
    key: u64,
    block_stack_id: u32,
    first_expansion: u32,
    /// `NO_INDEX` if the group is pruned.
    hypothesis: u32,
}

/// An expansion that passed threshold pruning.
#[derive(Clone, Copy, Default)]
struct GroupMember {
    expansion: u32,
    group: u32,
    /// The hierarchical models' backward score for the top block minus that for the last phrase.
    hierarchical_correction: f32,
}

#[derive(Default)]
pub(super) struct StackBuilder {
    pub block_stacks: BlockStacks,
    members: Vec<GroupMember>,
    groups: Vec<RecombinationGroup>,
    /// Scores plus future costs: per expansion, and after recombination the best per group.
    total_scores: Vec<f32>,
    /// A hash table of group indices by key, with linear probing.
    slots: Vec<u32>,
    top_k: TopKSelector,
    /// `coverage_hash << 32 | group_index` of each group that passed histogram pruning.
    selected_groups: Vec<u64>,
}

/// A stack's expansions after LM scoring.
pub(super) struct ScoredExpansions<'a> {
    pub edges: &'a [Edge],
    pub expansions: &'a [Expansion],
    pub lm_scorer: &'a mut LmScorer,
    /// Whether they cover the whole sentence.
    pub is_final: bool,
}

impl ScoredExpansions<'_> {
    #[inline]
    fn get(&self, index: u32) -> (Expansion, Edge) {
        let expansion = self.expansions[index as usize];
        (expansion, self.edges[expansion.edge as usize])
    }
}

impl StackBuilder {
    /// Appends the stack's hypotheses to `graph`, grouped by coverage.
    pub fn build_stack(
        &mut self,
        context: &SearchContext,
        future_costs: &FutureCostTable,
        scored: ScoredExpansions,
        graph: &mut SearchGraph,
    ) {
        let group_count = self.recombine_expansions(context, &scored, graph);

        let group_scores = &self.total_scores[..group_count];
        let indices = self.top_k.select_indices(
            group_scores,
            f32::NEG_INFINITY,
            context.limits.max_hypotheses,
        );
        self.selected_groups.clear();
        self.selected_groups.extend(indices.iter().map(|&group| {
            let (_, edge) = scored.get(self.groups[group as usize].first_expansion);
            u64::from(edge.coverage_hash) << 32 | u64::from(group)
        }));
        self.selected_groups.sort_unstable();
        for &selected in &self.selected_groups {
            let group = &mut self.groups[selected as u32 as usize];
            let (_, edge) = scored.get(group.first_expansion);
            let source = &context.table.spans[edge.span as usize].source;
            let coverage = graph.hypotheses[edge.hypothesis as usize].coverage.with_span(source);
            group.hypothesis = graph.hypotheses.len() as u32;
            graph.hypotheses.push(Hypothesis::new(
                coverage,
                source,
                group.block_stack_id,
                f32::NEG_INFINITY,
            ));
            scored.lm_scorer.push_hypothesis(group.first_expansion as usize);
        }

        if self.selected_groups.len() < group_count {
            retain(&mut self.members, |member| {
                self.groups[member.group as usize].hypothesis != NO_INDEX
            });
        }
        for member in &self.members {
            let target = self.groups[member.group as usize].hypothesis;
            let (Expansion { entry, lm_correction, .. }, edge) = scored.get(member.expansion);
            let Edge { hypothesis: predecessor, orientation, span, .. } = edge;
            let option_score =
                future_costs.backward_estimates[orientation as usize][entry as usize];
            let score =
                edge.score + (option_score + lm_correction + member.hierarchical_correction);
            let coverage = &graph.hypotheses[target as usize].coverage;
            let forward_scores = if scored.is_final {
                [0.0; 4]
            } else {
                compute_forward_scores(context, coverage, span, entry)
            };
            let scores = forward_scores.map(|forward_score| score + forward_score);
            let arc =
                SearchArc { predecessor, orientation, span, entry, scores, sibling: NO_INDEX };
            graph.add_arc(target, arc, context.keeps_recombined_arcs);
        }
    }

    /// Applies threshold pruning, groups the remaining expansions, and returns the group count.
    fn recombine_expansions(
        &mut self,
        context: &SearchContext,
        scored: &ScoredExpansions,
        graph: &SearchGraph,
    ) -> usize {
        self.total_scores.clear();
        self.total_scores.extend(scored.expansions.iter().map(Expansion::total_score));
        let margin = if scored.is_final { f32::INFINITY } else { context.limits.score_margin };
        let threshold = find_max(&self.total_scores) - margin;
        let indices = self.top_k.select_indices(&self.total_scores, threshold, usize::MAX);
        self.members.clear();
        self.members.extend(
            indices.iter().map(|&expansion| GroupMember { expansion, ..GroupMember::default() }),
        );
        let member_count = indices.len();

        // Empty slots point to a sentinel group, whose key is set to the key being looked up.
        let sentinel = member_count;
        self.slots.clear();
        self.slots.resize((8 * member_count).next_power_of_two(), sentinel as u32);
        let (slots, groups) =
            (&mut self.slots[..], ensure_length(&mut self.groups, member_count + 1));
        let (group_scores, mut group_count) =
            (ensure_length(&mut self.total_scores, member_count), 0);
        group_scores.fill(f32::NEG_INFINITY);
        for member in &mut self.members {
            let (expansion, edge) = scored.get(member.expansion);
            let mut block_stack_id = BlockStacks::EMPTY_ID;
            if context.weighted.has_hierarchical_reordering {
                let scores =
                    &context.cache.hierarchical_scores[context.option_index(expansion.entry)];
                let source = context.table.spans[edge.span as usize].source.clone();
                let previous_id = graph.hypotheses[edge.hypothesis as usize].block_stack_id;
                let block_orientation;
                (block_orientation, block_stack_id) = self.block_stacks.push(previous_id, source);
                member.hierarchical_correction = scores.backward[block_orientation as usize]
                    - scores.backward[edge.orientation as usize];
            }

            // States with equal 64-bit hashes are assumed to be equal.
            let source_hash = edge.source_state_hash ^ u64::from(block_stack_id);
            let key = scored.lm_scorer.hash_states(source_hash, member.expansion as usize);
            let key = if scored.is_final { 0 } else { key };
            groups[sentinel].key = key;
            let mut slot = key as usize & (slots.len() - 1);
            while groups[slots[slot] as usize].key != key {
                slot = (slot + 1) & (slots.len() - 1);
            }
            // Branchless: a new group is always written, and counted only if the key is new.
            groups[group_count as usize] = RecombinationGroup {
                key,
                block_stack_id,
                first_expansion: member.expansion,
                hypothesis: NO_INDEX,
            };
            member.group = slots[slot].min(group_count);
            slots[slot] = member.group;
            group_count += u32::from(member.group == group_count);
            let group_score = &mut group_scores[member.group as usize];
            *group_score = fast_max(*group_score, expansion.total_score());
        }
        group_count as usize
    }
}

/// A table entry's forward reordering score per orientation of the next phrase. `coverage`
/// includes the entry's span.
#[inline]
fn compute_forward_scores(
    context: &SearchContext,
    coverage: &Coverage,
    span: u32,
    entry: u32,
) -> PerOrientation<f32> {
    let option_index = context.option_index(entry);
    let scores = context.cache.options[option_index].reordering.forward;
    match context.cache.hierarchical_scores.get(option_index) {
        None => scores,
        Some(hierarchical) => {
            let source = &context.table.spans[span as usize].source;
            correct_hierarchical_scores(scores, hierarchical.forward, coverage, source)
        }
    }
}

/// Replaces the hierarchical models' part of each score with that of the hierarchical orientation.
#[inline(never)]
fn correct_hierarchical_scores(
    scores: PerOrientation<f32>,
    hierarchical_scores: PerOrientation<f32>,
    coverage: &Coverage,
    source: &Range<usize>,
) -> PerOrientation<f32> {
    Orientation::ALL.map(|orientation| {
        let hierarchical = orientation
            .to_hierarchical(coverage.has_gap_before(source.start), !coverage.covers(source.end));
        scores[orientation as usize] + hierarchical_scores[hierarchical as usize]
            - hierarchical_scores[orientation as usize]
    })
}
