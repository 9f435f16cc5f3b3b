//! The interface through which tuning obtains n-best lists.

/// One entry of an n-best list.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    pub text: String,
    /// One finite value per weight.
    pub features: Vec<f32>,
}

/// Translates the tuning set.
pub trait NBestGenerator: Sync {
    /// The state that depends on the weights, such as a decoder. It is created once per iteration.
    type Weighted: Sync;
    type Error: Send;

    fn with_weights(&self, weights: &[f32]) -> Result<Self::Weighted, Self::Error>;

    /// At least one translation of the sentence at index `sentence`, best first. Called
    /// concurrently.
    fn n_best(
        &self,
        sentence: usize,
        weighted: &Self::Weighted,
    ) -> Result<Vec<Hypothesis>, Self::Error>;
}
