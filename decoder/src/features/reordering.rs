//! The types of lexicalised reordering model, and the layout of their scores.

use std::str::FromStr;

use crate::features::orientation::{Orientation, PerOrientation};

/// A reordering model type, parsed from a Moses name such as `wbe-msd-bidirectional-fe`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReorderingKind {
    pub(crate) is_hierarchical: bool,
    /// The class of each orientation.
    classes: PerOrientation<usize>,
    class_count: usize,
    has_backward: bool,
    has_forward: bool,
    is_collapsed: bool,
    /// Whether the scores are conditioned on the source phrase only.
    pub(crate) is_source_only: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    /// A phrase pair scores its orientation to the previous phrase.
    Backward,
    /// A phrase pair scores the orientation of the next phrase.
    Forward,
}

impl FromStr for ReorderingKind {
    type Err = String;

    fn from_str(type_name: &str) -> Result<Self, String> {
        let mut kind = Self {
            is_hierarchical: false,
            classes: [0; 4],
            class_count: 0,
            has_backward: true,
            has_forward: false,
            is_collapsed: false,
            is_source_only: false,
        };
        for part in type_name.split('-') {
            match part {
                "wbe" | "phrase" | "hier" => kind.is_hierarchical = part == "hier",
                "msd" => (kind.classes, kind.class_count) = ([0, 1, 2, 2], 3),
                "mslr" => (kind.classes, kind.class_count) = ([0, 1, 2, 3], 4),
                "monotonicity" => (kind.classes, kind.class_count) = ([0, 1, 1, 1], 2),
                "leftright" => (kind.classes, kind.class_count) = ([0, 1, 1, 0], 2),
                "backward" | "unidirectional" => {
                    (kind.has_backward, kind.has_forward) = (true, false)
                }
                "forward" => (kind.has_backward, kind.has_forward) = (false, true),
                "bidirectional" => (kind.has_backward, kind.has_forward) = (true, true),
                "f" | "fe" => kind.is_source_only = part == "f",
                "allff" | "collapseff" => kind.is_collapsed = part == "collapseff",
                _ => {
                    return Err(format!(
                        "unknown component `{part}` in reordering type `{type_name}`; expected a type such as wbe-msd-bidirectional-fe"
                    ));
                }
            }
        }
        if kind.class_count == 0 {
            return Err(format!(
                "reordering type `{type_name}` needs msd, mslr, monotonicity or leftright"
            ));
        }
        Ok(kind)
    }
}

impl ReorderingKind {
    /// The number of scores per line of the model's table.
    pub fn score_count(&self) -> usize {
        self.direction_count() * self.class_count
    }

    /// The number of values of the model's feature.
    pub fn feature_value_count(&self) -> usize {
        self.direction_count() * self.values_per_direction()
    }

    fn direction_count(&self) -> usize {
        usize::from(self.has_backward) + usize::from(self.has_forward)
    }

    fn values_per_direction(&self) -> usize {
        if self.is_collapsed { 1 } else { self.class_count }
    }

    /// The index of the stored score and that of the feature value to add it to, or `None` if the
    /// model lacks `direction`.
    #[inline]
    pub(crate) fn locate_score(
        &self,
        direction: Direction,
        orientation: Orientation,
    ) -> Option<(usize, usize)> {
        let direction_index = match direction {
            Direction::Backward => self.has_backward.then_some(0),
            Direction::Forward => self.has_forward.then_some(usize::from(self.has_backward)),
        }?;
        let class = self.classes[orientation as usize];
        let value_index = if self.is_collapsed {
            direction_index
        } else {
            direction_index * self.class_count + class
        };
        Some((direction_index * self.class_count + class, value_index))
    }
}
