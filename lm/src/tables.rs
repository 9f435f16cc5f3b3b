//! Builds the hash tables from unordered n-grams, in partitions of one mebibyte.

use std::collections::VecDeque;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use polyseme_storage::Result;
use polyseme_storage::external_sort::{ExternalSorter, PartitionWriter};
use polyseme_storage::model_file::ModelFileWriter;
use polyseme_util::Progress;

use crate::bucket::{self, Bucket, BucketLayout, Weights};
use crate::format;

const PARTITION_BUCKETS: usize = 1 << 14;
/// The memory budget for conversion, in bytes.
const CONVERSION_MEMORY: usize = 2 << 30;

/// All or some of the weights of an n-gram. Entries with the same key are merged.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Entry {
    pub key: u64,
    pub weights: Weights,
}

impl Entry {
    /// The probability of an entry that only describes the n-gram as a context.
    pub const NO_PROB: f32 = f32::NEG_INFINITY;

    fn merge(&mut self, other: Weights) {
        let weights = &mut self.weights;
        weights.prob = weights.prob.max(other.prob);
        // An absent back-off is 0.0, which has the smallest bit pattern.
        weights.backoff = f32::from_bits(weights.backoff.to_bits().max(other.backoff.to_bits()));
        weights.follower_mask |= other.follower_mask;
    }
}

#[derive(Clone, Copy)]
struct TableLayout {
    order: usize,
    buckets: BucketLayout,
    home_count: usize,
    first_partition: usize,
}

pub struct TableBuilder {
    pub is_quantized: bool,
    layouts: Vec<TableLayout>,
    partition_count: usize,
    entries: ExternalSorter<Entry>,
}

/// A per-thread writer into a [`TableBuilder`].
pub struct Inserter<'a, 'sorter> {
    layouts: &'a [TableLayout],
    partition_writer: &'a mut PartitionWriter<'sorter, Entry>,
}

impl Inserter<'_, '_> {
    #[inline]
    pub fn insert(&mut self, order: usize, entry: Entry) -> Result<()> {
        let layout = &self.layouts[order - 2];
        let partition = bucket::get_home_index(entry.key, layout.home_count) / PARTITION_BUCKETS;
        self.partition_writer.push(layout.first_partition + partition, entry)
    }
}

impl TableBuilder {
    /// Sizes the tables for `counts` n-grams of each order from the bigrams up.
    pub fn new(
        counts: &[usize],
        is_quantized: bool,
        memory_budget: usize,
        temporary_directory: &Path,
    ) -> Self {
        let mut partition_count = 0;
        let layout = |(order, count): (usize, &usize)| {
            let buckets = BucketLayout { has_contexts: order <= counts.len(), is_quantized };
            // Low orders are small and queried often, so they get a lower load factor.
            let load_percent = [70, 85].get(order - 2).unwrap_or(&90);
            let home_count = count * 100 / (load_percent * buckets.slot_count()) + 1;
            let first_partition = partition_count;
            partition_count += home_count.div_ceil(PARTITION_BUCKETS);
            TableLayout { order, buckets, home_count, first_partition }
        };
        let layouts = (2..).zip(counts).map(layout).collect();
        Self {
            is_quantized,
            layouts,
            partition_count,
            entries: ExternalSorter::new(partition_count, memory_budget, temporary_directory),
        }
    }

    pub fn for_conversion(counts: &[usize]) -> Self {
        Self::new(counts, false, CONVERSION_MEMORY, &std::env::temp_dir())
    }

    pub fn get_home_counts(&self) -> Vec<usize> {
        self.layouts.iter().map(|layout| layout.home_count).collect()
    }

    /// Adds entries, from any thread.
    pub fn fill<R>(&self, fill: impl FnOnce(&mut Inserter) -> R) -> R {
        self.entries.with_writer(|partition_writer| {
            fill(&mut Inserter { layouts: &self.layouts, partition_writer })
        })
    }

    /// Writes one section per order, and returns the number of n-grams in each.
    pub fn write(self, writer: &mut ModelFileWriter, progress: Progress) -> Result<Vec<usize>> {
        let mut counts = vec![0; self.layouts.len()];
        let mut displaced = VecDeque::new();
        let build_partition = |partition_index, entries| {
            let layout =
                self.layouts.iter().rfind(|layout| layout.first_partition <= partition_index);
            let layout = *layout.expect("the first order starts at partition 0");
            Ok((
                partition_index,
                layout,
                Partition::new(layout, partition_index - layout.first_partition, entries),
            ))
        };
        self.entries.drain(build_partition, |(partition_index, layout, mut partition)| {
            if partition_index == layout.first_partition {
                writer.write_section::<Bucket>(&format::format_table_name(layout.order), &[])?;
            }
            let mut buckets = partition.buckets.iter_mut();
            while let (false, Some(bucket)) = (displaced.is_empty(), buckets.next()) {
                fill_from_displaced(
                    bucket,
                    bucket.count_occupied(layout.buckets.slot_count()),
                    layout.buckets,
                    &mut displaced,
                );
            }
            displaced.append(&mut partition.displaced);
            let is_last = (partition_index - layout.first_partition + 1) * PARTITION_BUCKETS
                >= layout.home_count;
            while is_last && !displaced.is_empty() {
                fill_from_displaced(
                    partition.buckets.push_mut(Bucket::default()),
                    0,
                    layout.buckets,
                    &mut displaced,
                );
            }
            counts[layout.order - 2] += partition.count;
            progress((partition_index + 1) as f64 / self.partition_count as f64);
            writer.append(&partition.buckets)
        })?;
        Ok(counts)
    }
}

/// Consecutive buckets of a table.
struct Partition {
    buckets: Vec<Bucket>,
    /// The entries that overflow past the last bucket.
    displaced: VecDeque<Entry>,
    count: usize,
}

impl Partition {
    fn new(layout: TableLayout, partition_index: usize, entries: Vec<Entry>) -> Self {
        let first = partition_index * PARTITION_BUCKETS;
        let mut buckets = vec![Bucket::default(); PARTITION_BUCKETS.min(layout.home_count - first)];
        let (mut entries, ends) = sort_by_group(entries, buckets.len(), |key| {
            bucket::get_home_index(key, layout.home_count) - first
        });
        let (mut displaced, mut count, mut start) = (VecDeque::new(), 0, 0);
        for (bucket, end) in buckets.iter_mut().zip(ends) {
            let home_entries = merge_duplicates(&mut entries[start..end]);
            (count, start) = (count + home_entries.len(), end);
            // Frequent n-grams tend to have low back-offs and high probabilities, so those get the
            // slots of the home bucket.
            home_entries.sort_unstable_by_key(|&Entry { key, weights }| {
                let rank = u64::from(!weights.backoff.to_bits()) << 32;
                u128::from(rank | u64::from(weights.prob.to_bits())) << 64 | u128::from(key)
            });
            let (resident, overflowing) =
                home_entries.split_at(home_entries.len().min(layout.buckets.slot_count()));
            for (slot, entry) in resident.iter().enumerate() {
                bucket.set_slot(layout.buckets, slot, entry.key, entry.weights);
            }
            overflowing.iter().for_each(|entry| bucket.mark_overflow(entry.key));
            displaced.extend(overflowing);
            fill_from_displaced(bucket, resident.len(), layout.buckets, &mut displaced);
        }
        Self { buckets, displaced, count }
    }
}

/// A counting sort. Returns the sorted entries and the end offset of each group.
fn sort_by_group(
    entries: Vec<Entry>,
    group_count: usize,
    get_group: impl Fn(u64) -> usize,
) -> (Vec<Entry>, Vec<usize>) {
    let mut next = vec![0; group_count];
    entries.iter().for_each(|entry| next[get_group(entry.key)] += 1);
    next.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
    let mut grouped = vec![Entry::zeroed(); entries.len()];
    for entry in entries {
        let next = &mut next[get_group(entry.key)];
        grouped[*next] = entry;
        *next += 1;
    }
    (grouped, next)
}

/// Merges the entries that share a key, and returns those that remain.
fn merge_duplicates(entries: &mut [Entry]) -> &mut [Entry] {
    let mut len = 0;
    for index in 0..entries.len() {
        let entry = entries[index];
        if let Some(existing) = entries[..len].iter_mut().find(|merged| merged.key == entry.key) {
            existing.merge(entry.weights);
        } else {
            entries[len] = entry;
            len += 1;
        }
    }
    &mut entries[..len]
}

fn fill_from_displaced(
    bucket: &mut Bucket,
    occupied_count: usize,
    layout: BucketLayout,
    displaced: &mut VecDeque<Entry>,
) {
    for slot in occupied_count..layout.slot_count() {
        let Some(entry) = displaced.pop_front() else { break };
        bucket.set_slot(layout, slot, entry.key, entry.weights);
    }
}
