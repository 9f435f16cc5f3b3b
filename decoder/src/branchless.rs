//! Branchless list operations. Pruning decisions defeat branch prediction, so these write every
//! item and advance the write index conditionally.

/// Grows `buffer` to at least `length` and returns that prefix, which may hold stale values.
#[inline]
pub(crate) fn ensure_length<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    &mut buffer[..length]
}

#[inline]
pub(crate) fn push_if<T: Copy>(list: &mut Vec<T>, item: T, condition: bool) {
    let length = list.len();
    list.push(item);
    list.truncate(std::hint::select_unpredictable(condition, length + 1, length).min(length + 1));
}

#[inline]
pub(crate) fn retain<T: Copy>(list: &mut Vec<T>, mut predicate: impl FnMut(&T) -> bool) {
    let (items, mut write_index) = (&mut list[..], 0);
    for read_index in 0..items.len() {
        let item = items[read_index];
        items[write_index] = item;
        write_index += usize::from(predicate(&item));
    }
    list.truncate(write_index);
}

/// Compiles to one instruction, unlike `f32::max`, which handles NaN.
#[inline]
pub(crate) fn fast_max(left: f32, right: f32) -> f32 {
    if left > right { left } else { right }
}

/// Uses eight accumulators, so that the comparisons are independent.
#[inline]
pub(crate) fn find_max(scores: &[f32]) -> f32 {
    let (chunks, remainder) = scores.as_chunks::<8>();
    let lanes = chunks.iter().fold([f32::NEG_INFINITY; 8], |maxima, chunk| {
        std::array::from_fn(|lane| fast_max(chunk[lane], maxima[lane]))
    });
    lanes.iter().chain(remainder).copied().fold(f32::NEG_INFINITY, fast_max)
}
