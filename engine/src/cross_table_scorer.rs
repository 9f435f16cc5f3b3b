//! Adapts a sense scorer to another phrase table by matching candidates on their target words.
//!
//! A sense model knows only the candidates of the table that it was trained with, while Moses'
//! scripts filter and prune tables.

use std::sync::Arc;

use polyseme_decoder::{
    Lookup, Models, ProposedOption, ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence,
    Span,
};
use polyseme_phrase_table::Candidate;
use polyseme_util::hash_words;

pub struct CrossTableScorer {
    /// The tables that `scorer` was trained with.
    native_models: Models,
    scorer: Arc<dyn SenseScorer>,
}

impl CrossTableScorer {
    pub fn new(scorer: Arc<dyn SenseScorer>, native_models: &Models) -> Self {
        let tables = native_models.tables.clone();
        Self { native_models: Models { tables, ..Models::default() }, scorer }
    }
}

fn hash_target(span: &Span, candidate: Candidate) -> u64 {
    hash_words(0, candidate.words().iter().map(|&word| span.table.target_word(word)))
}

/// The candidates of `span`, as options of no table.
fn convert_to_proposals(span: &Span) -> Vec<ProposedOption> {
    let convert_candidate = |candidate: Candidate| ProposedOption {
        source: span.range.clone(),
        words: candidate.words().iter().map(|&word| span.table.target_word(word).into()).collect(),
        alignment: candidate.alignment().collect(),
        feature_values: Vec::new(),
        is_guess: false,
    };
    span.candidates.iter().map(convert_candidate).collect()
}

impl SenseScorer for CrossTableScorer {
    fn features(&self) -> Vec<SenseFeature> {
        self.scorer.features()
    }

    /// A candidate missing from the native table scores as its span's least likely one. A missing
    /// span scores 0, as an OOV word does. A pruned table lacks many spans, so with one their
    /// candidates are scored as proposed options are, word by word.
    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let mut lookup = Lookup::default();
        let native_spans = lookup.spans(&self.native_models, sentence)?;
        let find_native_span = |span: &Span| Span::find_index(&native_spans, &span.range);
        let is_pruned = self.native_models.tables.iter().any(|feature| feature.table.is_pruned());
        let proposals = Vec::from_iter(spans.iter().map(|span| match find_native_span(span) {
            None if is_pruned => convert_to_proposals(span),
            _ => Vec::new(),
        }));
        let mut native_scores =
            SenseScores::new(&self.features(), sentence.words.len(), &native_spans);
        native_scores.add_proposals(&proposals);
        self.scorer.score_with_proposals(
            sentence,
            &native_spans,
            &proposals,
            &mut native_scores,
        )?;
        scores.copy_order_scores(&native_scores);

        let mut native_hashes = Vec::new();
        for (span_index, span) in spans.iter().enumerate() {
            let Some(native_index) = find_native_span(span) else {
                for index in 0..proposals[span_index].len() {
                    scores
                        .candidate_mut(span_index, index)
                        .copy_from_slice(native_scores.proposal(span_index, index));
                }
                continue;
            };
            let native_span = &native_spans[native_index];
            native_hashes.clear();
            native_hashes.extend(
                native_span.candidates.iter().map(|candidate| hash_target(native_span, candidate)),
            );
            let get_score = |&index: &usize| {
                native_scores.candidate(native_index, index).first().copied().unwrap_or(0.0)
            };
            let least_likely = (0..native_hashes.len())
                .min_by(|left, right| get_score(left).total_cmp(&get_score(right)));
            for (index, candidate) in span.candidates.iter().enumerate() {
                let hash = hash_target(span, candidate);
                let matched = native_hashes.iter().position(|&native_hash| native_hash == hash);
                if let Some(native_candidate) = matched.or(least_likely) {
                    scores
                        .candidate_mut(span_index, index)
                        .copy_from_slice(native_scores.candidate(native_index, native_candidate));
                }
            }
        }
        Ok(())
    }
}
