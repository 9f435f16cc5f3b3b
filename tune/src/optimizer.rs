//! Selects and runs an optimiser.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;
use polyseme_eval::Metric;

use crate::pool::Pool;
use crate::vectors::normalize_l1;
use crate::{mert, min_risk, mira};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Optimizer {
    /// Minimum risk: with BLEU as the metric, expected BLEU.
    #[default]
    MinRisk,
    /// Och's minimum error rate training.
    Mert,
    /// Batch k-best MIRA.
    Mira,
}

impl Optimizer {
    pub const ALL: [Self; 3] = [Self::MinRisk, Self::Mert, Self::Mira];

    /// The identifier that `from_str` parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::MinRisk => "min-risk",
            Self::Mert => "mert",
            Self::Mira => "mira",
        }
    }

    /// Optimises `weights` on `pool`. The result has an L1 norm of 1.
    pub(crate) fn propose_weights(
        self,
        pool: &Pool,
        metric: Metric,
        weights: &[f64],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let optimize = match self {
            Self::MinRisk => min_risk::optimize,
            Self::Mert => mert::optimize,
            Self::Mira => mira::optimize,
        };
        normalize_l1(&optimize(pool, metric, weights, rng))
    }
}

impl fmt::Display for Optimizer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Optimizer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let optimizer =
            Self::ALL.into_iter().find(|candidate| candidate.name().eq_ignore_ascii_case(name));
        optimizer.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}
