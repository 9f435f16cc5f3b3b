//! An external distribution sort. Records are distributed over numbered partitions, which spill to
//! a temporary file once a memory budget is exceeded, and are read back one partition at a time.
//!
//! The caller chooses small partitions that keep related records together (a range of first words,
//! for example), and sorts within each. Unlike in a merge sort, every step is parallel.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use polyseme_util::map_in_order;

use crate::error::{Result, WithPath};

const UNPOISONED: &str = "no thread panics while it holds a lock";

enum Chunk<T> {
    InMemory(Vec<T>),
    Spilled { offset: u64, len: usize },
}

impl<T> Chunk<T> {
    fn len(&self) -> usize {
        match self {
            Self::InMemory(records) => records.len(),
            Self::Spilled { len, .. } => *len,
        }
    }
}

pub struct ExternalSorter<T> {
    partitions: Vec<Mutex<Vec<Chunk<T>>>>,
    /// The buffers of finished feeders, for reuse. Each set has one buffer per partition.
    idle_buffers: Mutex<Vec<Vec<Vec<T>>>>,
    chunk_len: usize,
    memory_budget: usize,
    received_bytes: AtomicUsize,
    temporary_directory: PathBuf,
    temporary_file: Mutex<Option<File>>,
}

/// A per-thread buffered writer into an [`ExternalSorter`].
pub struct PartitionWriter<'a, T> {
    sorter: &'a ExternalSorter<T>,
    buffers: Vec<Vec<T>>,
}

impl<T: Pod + Send + Sync> PartitionWriter<'_, T> {
    #[inline]
    pub fn push(&mut self, partition: usize, record: T) -> Result<()> {
        let buffer = &mut self.buffers[partition];
        if buffer.len() == buffer.capacity() {
            let full = std::mem::replace(buffer, Vec::with_capacity(self.sorter.chunk_len));
            self.sorter.store_chunk(partition, full)?;
        }
        buffer.push(record);
        Ok(())
    }
}

impl<T: Pod + Send + Sync> ExternalSorter<T> {
    /// Half of `memory_budget` (in bytes) stores records, a quarter is for feeders' buffers, and a
    /// quarter for the partitions being processed. The unnamed file in `temporary_directory` is
    /// created on demand.
    pub fn new(partition_count: usize, memory_budget: usize, temporary_directory: &Path) -> Self {
        let buffer_count = partition_count.max(1) * rayon::current_num_threads();
        let chunk_bytes = (memory_budget / 4 / buffer_count).clamp(1 << 10, 32 << 10);
        Self {
            partitions: (0..partition_count).map(|_| Mutex::default()).collect(),
            idle_buffers: Mutex::default(),
            chunk_len: chunk_bytes.div_ceil(size_of::<T>()),
            memory_budget,
            received_bytes: AtomicUsize::new(0),
            temporary_directory: temporary_directory.into(),
            temporary_file: Mutex::default(),
        }
    }

    /// Adds records, from any thread. Within a partition, the records of one call keep their order;
    /// those of different calls are interleaved nondeterministically.
    pub fn with_writer<R>(&self, fill: impl FnOnce(&mut PartitionWriter<T>) -> R) -> R {
        let reused = self.idle_buffers.lock().expect(UNPOISONED).pop();
        let buffers = reused.unwrap_or_else(|| vec![Vec::new(); self.partitions.len()]);
        let mut partition_writer = PartitionWriter { sorter: self, buffers };
        let result = fill(&mut partition_writer);
        self.idle_buffers.lock().expect(UNPOISONED).push(partition_writer.buffers);
        result
    }

    /// Calls `process` on the index and records of each partition, in parallel, and passes the
    /// results to `consume` in partition order.
    pub fn drain<R: Send>(
        mut self,
        process: impl Fn(usize, Vec<T>) -> Result<R> + Sync,
        mut consume: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let mut partitions: Vec<_> = std::mem::take(&mut self.partitions)
            .into_iter()
            .map(|partition| partition.into_inner().expect(UNPOISONED))
            .collect();
        for buffers in self.idle_buffers.get_mut().expect(UNPOISONED).drain(..) {
            partitions
                .iter_mut()
                .zip(buffers)
                .for_each(|(partition, remainder)| partition.push(Chunk::InMemory(remainder)));
        }
        let mut partitions = partitions.into_iter().enumerate().peekable();
        let load_and_process = |(index, chunks)| {
            process(index, self.load_partition(chunks).with_path(&self.temporary_directory)?)
        };
        while partitions.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(partition) = partitions.next_if(|(_, chunks)| {
                bytes += size_of::<T>() * chunks.iter().map(Chunk::len).sum::<usize>();
                batch.is_empty() || bytes <= self.memory_budget / 8
            }) {
                batch.push(partition);
            }
            map_in_order(batch.into_iter(), load_and_process, &mut consume)?;
        }
        Ok(())
    }

    #[cold]
    fn store_chunk(&self, partition: usize, records: Vec<T>) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(&records);
        let chunk = if self.received_bytes.fetch_add(bytes.len(), Relaxed) <= self.memory_budget / 2
        {
            Chunk::InMemory(records)
        } else {
            Chunk::Spilled {
                offset: self.append_to_file(bytes).with_path(&self.temporary_directory)?,
                len: records.len(),
            }
        };
        self.partitions[partition].lock().expect(UNPOISONED).push(chunk);
        Ok(())
    }

    fn append_to_file(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut temporary_file = self.temporary_file.lock().expect(UNPOISONED);
        let file = match &mut *temporary_file {
            Some(file) => file,
            slot => slot.insert(tempfile::tempfile_in(&self.temporary_directory)?),
        };
        let offset = file.stream_position()?;
        file.write_all(bytes).map(|()| offset)
    }

    fn load_partition(&self, chunks: Vec<Chunk<T>>) -> io::Result<Vec<T>> {
        let mut records = Vec::with_capacity(chunks.iter().map(Chunk::len).sum());
        for chunk in chunks {
            match chunk {
                Chunk::InMemory(buffered) => records.extend(buffered),
                Chunk::Spilled { offset, len } => {
                    let start = records.len();
                    records.resize(start + len, T::zeroed());
                    let mut temporary_file = self.temporary_file.lock().expect(UNPOISONED);
                    let file = temporary_file.as_mut().expect("spilling a chunk creates the file");
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(bytemuck::cast_slice_mut(&mut records[start..]))?;
                }
            }
        }
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    fn sort(values: &[u32], memory_budget: usize, temporary_directory: &Path) -> Result<Vec<u32>> {
        let sorter = ExternalSorter::new(256, memory_budget, temporary_directory);
        values.par_chunks(1000).try_for_each(|chunk| {
            sorter.with_writer(|partition_writer| {
                chunk
                    .iter()
                    .try_for_each(|&value| partition_writer.push(value as usize >> 24, value))
            })
        })?;
        let mut sorted = Vec::new();
        let sort_partition = |_, mut partition: Vec<u32>| {
            partition.sort_unstable();
            Ok(partition)
        };
        sorter.drain(sort_partition, |partition| {
            sorted.extend(partition);
            Ok(())
        })?;
        Ok(sorted)
    }

    #[test]
    fn the_result_is_independent_of_the_memory_budget() {
        let mut random = fastrand::Rng::with_seed(1);
        let values: Vec<u32> = (0..300_000).map(|_| random.u32(..) >> random.u32(..3)).collect();
        let mut expected = values.clone();
        expected.sort_unstable();
        let temporary_directory = tempfile::tempdir().unwrap();
        let missing = temporary_directory.path().join("missing");
        assert_eq!(sort(&values, 1 << 30, &missing).unwrap(), expected);
        assert_eq!(sort(&values, 1 << 16, temporary_directory.path()).unwrap(), expected);
        assert!(sort(&values, 1 << 16, &missing).unwrap_err().to_string().contains("missing"));
    }
}
