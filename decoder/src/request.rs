//! The parameters and the result of a search.

use std::time::Instant;

use crate::error::{Error, Result};
use crate::limits::{MAX_BEAM, MAX_DISTORTION, MAX_N_BEST};
use crate::translation::{GraphArc, Translation};

/// The parameters that are fixed per decoder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchSettings {
    /// The maximum number of hypotheses per stack. The other pruning limits derive from it.
    pub beam: usize,
    /// In words; 0 is monotone.
    pub distortion_limit: Option<usize>,
    /// In source words.
    pub max_phrase_length: usize,
    /// Drops OOV words that contain no digit, instead of copying them.
    pub drop_unknown: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self {
            beam: 100,
            distortion_limit: Some(6),
            max_phrase_length: MAX_DISTORTION,
            drop_unknown: false,
        }
    }
}

/// The default requests only the best translation.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchRequest {
    /// Overrides [`SearchSettings::beam`].
    pub beam: Option<usize>,
    pub n_best: Option<NBest>,
    /// Whether to return the search graph.
    pub graph: bool,
    /// Checked before each stack, each n-best entry and each list that is rescored.
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NBest {
    pub count: usize,
    /// Keeps only the best derivation of each target string.
    pub distinct: bool,
}

#[derive(Clone, Debug, Default)]
pub struct SearchResult {
    /// The same whether or not an n-best list or a graph is requested. For an empty sentence it is
    /// empty and scores 0.
    pub best: Translation,
    /// Best first; empty unless requested. If the search graph has too few paths, the list comes
    /// from a second search without threshold pruning, so its first entry can differ from `best`.
    pub n_best: Vec<Translation>,
    /// The arcs on complete paths; empty unless requested. Their scores exclude the rescorers'.
    pub graph: Vec<GraphArc>,
}

impl NBest {
    pub(crate) fn validate(self) -> Result<()> {
        let is_valid = (1..=MAX_N_BEST).contains(&self.count);
        if is_valid { Ok(()) } else { Err(Error::NBestSize(self.count)) }
    }
}

pub(crate) fn check_beam(beam: usize) -> Result<()> {
    if (1..=MAX_BEAM).contains(&beam) { Ok(()) } else { Err(Error::BeamSize(beam)) }
}
