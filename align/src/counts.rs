//! Expected link counts, summed in an order that is independent of the thread count.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The id of the NULL word, to which unaligned words are linked.
pub const NULL_WORD: u32 = u32::MAX;

const SHARD_COUNT: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PairCount {
    pub source: u32,
    pub target: u32,
    pub count: f32,
}

impl PairCount {
    #[inline(always)]
    pub fn key(&self) -> u64 {
        u64::from(self.source) << 32 | u64::from(self.target)
    }
}

/// The counts from one task, sharded so that threads can sum the shards independently.
pub struct CountShards([Vec<PairCount>; SHARD_COUNT]);

impl Default for CountShards {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Vec::new()))
    }
}

impl CountShards {
    #[inline(always)]
    pub fn push(&mut self, source: u32, target: u32, count: f32) {
        self.0[(source ^ target) as usize % SHARD_COUNT].push(PairCount { source, target, count });
    }
}

pub struct CountAccumulator(Vec<FxHashMap<(u32, u32), f32>>);

impl Default for CountAccumulator {
    fn default() -> Self {
        Self(vec![FxHashMap::default(); SHARD_COUNT])
    }
}

impl CountAccumulator {
    pub fn add(&mut self, tasks: &[CountShards]) {
        self.0.par_iter_mut().enumerate().for_each(|(shard, totals)| {
            for observation in tasks.iter().flat_map(|task| &task.0[shard]) {
                *totals.entry((observation.source, observation.target)).or_default() +=
                    observation.count;
            }
        });
    }

    pub fn into_sorted(self) -> Vec<PairCount> {
        let mut counts = Vec::with_capacity(self.0.iter().map(FxHashMap::len).sum());
        let totals = self.0.into_iter().flatten();
        counts.extend(totals.map(|((source, target), count)| PairCount { source, target, count }));
        counts.par_sort_unstable_by_key(PairCount::key);
        counts
    }
}
