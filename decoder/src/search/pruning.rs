//! The limits of histogram and threshold pruning.

/// All limits derive from the beam size. A margin is a distance below the best score in a stack.
#[derive(Clone, Copy)]
pub(crate) struct PruningLimits {
    /// The number of expansions per stack that the language models score.
    pub max_expansions: usize,
    /// Applies before LM scoring.
    pub estimate_margin: f32,
    /// Applies after the first target word is scored in context.
    pub first_word_margin: f32,
    /// Applies after LM scoring and before a history scorer.
    pub history_margin: f32,
    /// The stack size, after recombination.
    pub max_hypotheses: usize,
    /// Applies after LM scoring.
    pub score_margin: f32,
}

impl PruningLimits {
    /// Margins are proportional to `weight_norm`, so scaling the weights changes no translation.
    pub fn new(beam: usize, weight_norm: f32) -> Self {
        // The quadratic term is small below `beam` = 1,000, and in effect disables threshold
        // pruning at `MAX_BEAM`.
        let margin = weight_norm * ((beam as f32).powf(0.25) + (beam as f32 / 3000.0).powi(2));
        // Tuned on development data. Short sentences need many expansions, but narrow margins.
        Self {
            max_expansions: 5 * beam,
            estimate_margin: 0.5 * margin,
            first_word_margin: 0.42 * margin,
            history_margin: 0.4 * margin,
            max_hypotheses: beam,
            score_margin: 0.38 * margin,
        }
    }

    /// Histogram pruning only.
    pub fn without_thresholds(self) -> Self {
        let margin = f32::INFINITY;
        Self {
            estimate_margin: margin,
            first_word_margin: margin,
            history_margin: margin,
            score_margin: margin,
            ..self
        }
    }
}
