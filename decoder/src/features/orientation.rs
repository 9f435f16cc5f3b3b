//! The orientation of a source phrase relative to the previous one, for lexicalised reordering.

use std::ops::Range;

/// The classes of an `mslr` model. The other kinds of model merge some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orientation {
    Monotone,
    Swap,
    DiscontinuousLeft,
    DiscontinuousRight,
}

/// Indexed by [`Orientation`].
pub(crate) type PerOrientation<T> = [T; 4];

impl Orientation {
    pub const ALL: PerOrientation<Self> =
        [Self::Monotone, Self::Swap, Self::DiscontinuousLeft, Self::DiscontinuousRight];

    /// For the first phrase, `previous` is `0..0`.
    #[inline]
    pub fn from_spans(previous: &Range<usize>, next: &Range<usize>) -> Self {
        if next.start == previous.end {
            Self::Monotone
        } else if next.start > previous.end {
            Self::DiscontinuousRight
        } else if next.end == previous.start {
            Self::Swap
        } else {
            Self::DiscontinuousLeft
        }
    }

    /// The forward orientation in a hierarchical model. A jump counts as adjacent if the word next
    /// to the previous phrase is uncovered, since it could still form a block with the next phrase.
    #[inline]
    pub fn to_hierarchical(self, is_left_uncovered: bool, is_right_uncovered: bool) -> Self {
        match self {
            Self::DiscontinuousRight if is_right_uncovered => Self::Monotone,
            Self::DiscontinuousLeft if is_left_uncovered => Self::Swap,
            other => other,
        }
    }
}

/// Interned shift-reduce stacks of maximal contiguous source blocks. A hierarchical model's
/// backward orientation is relative to the top block. Equal stacks have equal ids.
#[derive(Default)]
pub(crate) struct BlockStacks {
    /// At `id - 1`: the top block, and the id of the stack below it.
    stacks: Vec<(Range<usize>, u32)>,
    ids: hashbrown::HashMap<(Range<usize>, u32), u32>,
}

impl BlockStacks {
    pub const EMPTY_ID: u32 = 0;

    pub fn clear(&mut self) {
        self.stacks.clear();
        self.ids.clear();
    }

    pub fn count_bytes(&self) -> usize {
        2 * size_of_val(&self.stacks[..])
    }

    /// Returns the orientation of `span` to the top block, and the stack's id after adding `span`.
    pub fn push(&mut self, mut stack_id: u32, mut span: Range<usize>) -> (Orientation, u32) {
        let get_top = |stack_id: u32| self.stacks.get((stack_id as usize).wrapping_sub(1));
        let top_block = get_top(stack_id).map_or(&(0..0), |top| &top.0);
        let orientation = Orientation::from_spans(top_block, &span);
        while let Some((block, parent_id)) = get_top(stack_id)
            && (block.end == span.start || block.start == span.end)
        {
            span = block.start.min(span.start)..block.end.max(span.end);
            stack_id = *parent_id;
        }
        let id = *self.ids.entry((span, stack_id)).or_insert_with_key(|entry| {
            self.stacks.push(entry.clone());
            self.stacks.len() as u32
        });
        (orientation, id)
    }
}
