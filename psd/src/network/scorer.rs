//! The decoder's `SenseScorer` for a network model.

use std::sync::Arc;

use polyseme_decoder::{
    Evidence, ProposedOption, ScorerError, SenseFeature, SenseScorer, SenseScores, Span,
};
use polyseme_text::Sentence;

use super::inputs::SentenceBatch;
use super::joint::{JOINT_HEADS, JointEncoder, JointScorer, list_joint_features};
use super::model::NetworkModel;
use super::occlusion::explain_by_occlusion;
use super::sentence_queries::{SentenceOptions, SentenceQueries};
use crate::targets::Targets;

pub struct NetworkScorer {
    model: Arc<NetworkModel>,
    targets: Targets,
    is_masked: bool,
    /// Present if the scorer also reads the translation so far.
    joint_encoder: Option<Arc<JointEncoder>>,
}

impl NetworkScorer {
    pub fn new(model: Arc<NetworkModel>, targets: Targets) -> Self {
        Self { model, targets, is_masked: false, joint_encoder: None }
    }

    /// PSD with the joint model. `None` if the network has none, as in format 1.
    pub fn with_joint_model(model: Arc<NetworkModel>) -> Option<Self> {
        let joint_encoder = Some(model.encoder.joint.clone()?);
        Some(Self { joint_encoder, ..Self::new(model, Targets::AllPhrases) })
    }

    /// The experimental control: the same scorer with every word outside the span masked.
    pub fn masked(self) -> Self {
        Self { is_masked: true, joint_encoder: None, ..self }
    }
}

impl SenseScorer for NetworkScorer {
    fn features(&self) -> Vec<SenseFeature> {
        let mut features = vec![
            SenseFeature::per_candidate("SensePhrase", 0.2),
            SenseFeature::per_candidate("SenseUnit", 0.4),
            SenseFeature::per_candidate("SenseWord", 0.1),
            SenseFeature::per_candidate("SenseFertility", 0.05),
            SenseFeature::per_candidate("SenseInsertion", 0.1),
            SenseFeature::per_candidate("SenseInnerOrder", 0.2),
            SenseFeature::per_jump("SenseJump", 0.1),
            SenseFeature::per_inversion("SenseOrder", 0.3),
        ];
        features.extend(self.joint_encoder.iter().flat_map(|_| list_joint_features()));
        features
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        self.score_with_proposals(sentence, spans, &[], scores)
    }

    fn score_with_proposals(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        proposals: &[Vec<ProposedOption>],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let NetworkModel { table_identity, encoder, network } = &*self.model;
        spans.iter().try_for_each(|span| table_identity.check_table(span.table))?;
        let word_ids: Vec<_> =
            sentence.words.iter().map(|word| spans.first()?.table.source_id(word)).collect();
        let mut inputs = SentenceBatch::new(encoder, sentence);
        let options = SentenceOptions { word_ids: &word_ids, spans, proposals };
        let queries =
            SentenceQueries::add_to_batch(&mut inputs, options, self.targets, self.is_masked)?;
        let Some(encoder) = self.joint_encoder.clone() else {
            queries.write_scores(&network.predict_log_probabilities(&inputs.batch), scores);
            return Ok(());
        };
        let (outputs, heads) = network.predict_with_deferred_heads(&inputs.batch, JOINT_HEADS);
        queries.write_scores(&outputs, scores);
        scores.set_history_scorer(Arc::new(JointScorer {
            model: self.model.clone(),
            encoder,
            source_ids: word_ids,
            heads,
        }));
        Ok(())
    }

    fn explain(
        &self,
        sentence: &Sentence,
        span: &Span,
        candidate_index: usize,
    ) -> Result<Vec<Evidence>, ScorerError> {
        self.model.table_identity.check_table(span.table)?;
        if self.is_masked || !self.targets.includes(sentence, span)? {
            return Ok(Vec::new());
        }
        Ok(explain_by_occlusion(&self.model, sentence, span, candidate_index))
    }
}
