//! Selects the hypothesis expansions that the language models score, by estimated score.

use std::ops::Range;

use polyseme_util::simd::vectorized;

use crate::branchless::ensure_length;
use crate::error::{Error, Result, check_search_memory};
use crate::search::context::SearchContext;
use crate::search::edges::{Agenda, Edge};
use crate::search::future_cost::{FutureCostTable, LANES};
use crate::top_k::TopKSelector;

/// An edge and one of its span's translation options.
#[derive(Clone, Copy)]
pub(super) struct Expansion {
    pub edge: u32,
    /// An index into the option table's entries.
    pub entry: u32,
    /// The score plus the future cost, with the target phrase's LM scores in isolation.
    estimate: f32,
    /// The weighted LM scores in context minus those in isolation.
    pub lm_correction: f32,
}

impl Expansion {
    /// The score plus the future cost, which pruning compares.
    #[inline]
    pub fn total_score(&self) -> f32 {
        self.estimate + self.lm_correction
    }
}

#[derive(Default)]
pub(super) struct ExpansionSelector {
    /// One per table entry of each edge above the threshold.
    estimates: Vec<f32>,
    /// Per estimate: `(edge_index, offset)`, where `entry_index = estimate_index + offset` (wrapping).
    origins: Vec<(u32, u32)>,
    top_k: TopKSelector,
    expansions: Vec<Expansion>,
}

impl ExpansionSelector {
    /// `used_bytes` is the memory that the rest of the search holds.
    pub fn select_expansions(
        &mut self,
        context: &SearchContext,
        future_costs: &FutureCostTable,
        agenda: &Agenda,
        used_bytes: usize,
    ) -> Result<&mut [Expansion]> {
        // Each estimate takes a score, an origin and an index in the top-k selector.
        let max_count = check_search_memory(used_bytes)? / size_of::<(f32, (u32, u32), u32)>();
        let threshold = agenda.best_estimate - context.limits.estimate_margin;
        let count = vectorized(
            #[inline(always)]
            || self.compute_estimates(context, future_costs, &agenda.edges, threshold, max_count),
        )?;
        let (estimates, origins) = (&self.estimates[..count], &self.origins[..count]);
        let indices =
            self.top_k.select_indices(estimates, threshold, context.limits.max_expansions);
        self.expansions.clear();
        self.expansions.extend(indices.iter().map(|&index| {
            let (edge, offset) = origins[index as usize];
            let (entry, estimate) = (index.wrapping_add(offset), estimates[index as usize]);
            Expansion { edge, entry, estimate, lm_correction: 0.0 }
        }));
        Ok(&mut self.expansions)
    }

    /// Writes estimates in blocks of `LANES`; each block overwrites the previous block's padding.
    /// Returns the number of valid estimates.
    #[inline(always)]
    fn compute_estimates(
        &mut self,
        context: &SearchContext,
        future_costs: &FutureCostTable,
        edges: &[Edge],
        threshold: f32,
        max_count: usize,
    ) -> Result<usize> {
        let mut count = 0;
        for (edge_index, edge) in (0..).zip(edges) {
            let Range { mut start, end } = context.table.spans[edge.span as usize].entries;
            let origin = (edge_index, (start as u32).wrapping_sub(count as u32));
            while start < end {
                let backward =
                    &future_costs.backward_estimates[edge.orientation as usize][start..][..LANES];
                let forward =
                    &future_costs.forward_scores[usize::from(edge.exit)][start..][..LANES];
                let mut block = [edge.score + edge.future_cost; LANES];
                for lane in 0..LANES {
                    block[lane] += backward[lane] + forward[lane];
                }
                ensure_length(&mut self.estimates, count + LANES)[count..].copy_from_slice(&block);
                ensure_length(&mut self.origins, count + LANES)[count..].fill(origin);
                count += (end - start).min(LANES) * usize::from(edge.best_estimate >= threshold);
                start += LANES;
            }
            if count > max_count {
                return Err(Error::SearchMemoryExceeded);
            }
        }
        Ok(count)
    }
}
