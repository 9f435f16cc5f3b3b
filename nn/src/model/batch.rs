//! The network's input: sentences, queries about them, and the classes of each query.

use std::ops::Range;

use polyseme_util::Ragged;

/// A sampled softmax keeps every class whose prior probability is at least one in this many.
const SAMPLE_SIZE: f32 = 12.0;

/// The tokens from which a head computes a query: one token, or the two ends of a span.
#[derive(Clone, Copy, Debug)]
pub struct QuerySpan {
    /// The index of the head in `NetworkConfig::heads`.
    pub head: usize,
    /// Token positions in the sentence added last. A head without `uses_last_token` ignores `last`.
    pub first: usize,
    pub last: usize,
    /// A head embedding that is added to the query, such as one for the span's length.
    pub type_embedding_index: u32,
}

pub(crate) struct Query {
    /// Its positions index all tokens of the batch. With `None`, the logits are the log priors.
    pub span: Option<QuerySpan>,
    pub groups: Range<usize>,
    /// A range of `Batch::context_indices`.
    context: Range<usize>,
}

/// Consecutive classes that are normalized together.
pub(crate) struct SoftmaxGroup {
    pub task: usize,
    pub classes: Range<usize>,
}

/// Built in nested order: a sentence, a query in it, some classes, and their softmax group.
#[derive(Default)]
pub struct Batch {
    /// The range of each sentence in `token_features`.
    pub(crate) sentences: Vec<Range<usize>>,
    pub(crate) token_features: Ragged<u32>,
    pub(crate) queries: Vec<Query>,
    context_indices: Vec<u32>,
    pub(crate) groups: Vec<SoftmaxGroup>,
    pub(crate) class_embedding_indices: Ragged<u32>,
    pub(crate) log_priors: Vec<f32>,
    pub(crate) target_weights: Vec<f32>,
    /// In training, the state of systematic sampling: a class is kept whenever this reaches 1.
    sampling_phase: Option<f32>,
    /// For a dataset that samples its examples.
    pub seed: u64,
}

impl Batch {
    /// An empty batch in which [`sample_class`](Self::sample_class) drops classes.
    pub(crate) fn for_training(rng: &mut fastrand::Rng) -> Self {
        Self { sampling_phase: Some(rng.f32()), seed: rng.u64(..), ..Self::default() }
    }

    /// Sampled softmax: decides whether to add a class whose prior is `mass / total_mass`, and
    /// returns its log prior if so. In training, improbable classes that are not targets are kept
    /// in proportion to their mass, and the priors make up for those that are dropped.
    #[inline]
    pub fn sample_class(&mut self, mass: f32, total_mass: f32, is_target: bool) -> Option<f32> {
        let min_mass = total_mass * (1.0 / SAMPLE_SIZE);
        let Some(phase) = self.sampling_phase.as_mut().filter(|_| mass < min_mass) else {
            return Some(mass.ln());
        };
        if !is_target {
            *phase += mass / min_mass;
            if *phase < 1.0 {
                return None;
            }
            *phase -= 1.0;
        }
        Some(min_mass.ln())
    }

    /// Starts a sentence. Each token is a bag of input feature indices; an empty bag masks it.
    pub fn add_sentence(&mut self, tokens: impl IntoIterator<Item: IntoIterator<Item = u32>>) {
        let start = self.token_features.len();
        tokens.into_iter().for_each(|features| self.token_features.push(features));
        self.sentences.push(start..self.token_features.len());
    }

    /// Starts a query, shared by the softmax groups that follow. With `None` they use no context.
    #[inline]
    pub fn add_query(&mut self, span: Option<QuerySpan>) {
        let span = span.map(|span| {
            let tokens = self.sentences.last().expect("add_sentence must precede a query span");
            assert!(span.first.max(span.last) < tokens.len());
            QuerySpan { first: tokens.start + span.first, last: tokens.start + span.last, ..span }
        });
        let group_count = self.groups.len();
        self.queries.push(Query { span, groups: group_count..group_count, context: 0..0 });
    }

    /// Adds the head's embeddings at `indices` to the inputs of the current query.
    #[inline]
    pub fn add_context(&mut self, indices: &[u32]) {
        let start = self.context_indices.len();
        self.context_indices.extend(indices);
        let query = self.queries.last_mut().expect("add_query must precede its context");
        query.context = start..self.context_indices.len();
    }

    #[inline(always)]
    pub(crate) fn get_context(&self, query: &Query) -> &[u32] {
        &self.context_indices[query.context.clone()]
    }

    /// The classes of all groups of a query that has some.
    #[inline(always)]
    pub(crate) fn get_classes(&self, query: &Query) -> Range<usize> {
        self.groups[query.groups.start].classes.start..self.groups[query.groups.end - 1].classes.end
    }

    /// Adds a class to the next softmax group, and returns its index in the network's output.
    ///
    /// The class embedding is the sum of the head embeddings at `embedding_indices`, so classes can
    /// share parameters. `log_prior` is an unnormalized constant term of the logit.
    /// `target_weight` is the class's soft label, used only in training; a group's target weights
    /// need not sum to 1.
    #[inline]
    pub fn add_class(
        &mut self,
        embedding_indices: impl IntoIterator<Item = u32>,
        log_prior: f32,
        target_weight: f32,
    ) -> usize {
        self.class_embedding_indices.push(embedding_indices);
        self.log_priors.push(log_prior);
        self.target_weights.push(target_weight);
        self.log_priors.len() - 1
    }

    /// Groups the classes added since the previous group, and returns their indices. All groups of
    /// one `task` share a calibrated logit scale.
    #[inline]
    pub fn add_softmax_group(&mut self, task: usize) -> Range<usize> {
        let start = self.groups.last().map_or(0, |group| group.classes.end);
        let classes = start..self.log_priors.len();
        self.groups.push(SoftmaxGroup { task, classes: classes.clone() });
        self.queries.last_mut().expect("add_query must precede a softmax group").groups.end += 1;
        classes
    }

    /// Adds a softmax group of a negative and then a positive class. Only the positive class has
    /// an embedding. `target_weights` are the two classes'.
    #[inline]
    pub fn add_binary_group(
        &mut self,
        task: usize,
        embedding_index: u32,
        prior_log_odds: f32,
        [negative_weight, positive_weight]: [f32; 2],
    ) -> Range<usize> {
        self.add_class([], 0.0, negative_weight);
        self.add_class([embedding_index], prior_log_odds, positive_weight);
        self.add_softmax_group(task)
    }
}
