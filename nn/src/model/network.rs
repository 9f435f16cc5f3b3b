//! Inference with a trained, calibrated network.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_util::log_softmax;

use super::batch::Batch;
use super::config::NetworkConfig;
use super::deferred::DeferredHead;
use super::encoder::Encoder;
use super::heads;
use super::parameters::Parameters;

const LOGIT_SCALES_SECTION: &str = "trust";

pub struct Network {
    pub(crate) parameters: Parameters,
    /// Per-task scale in [0, 1] for the context logits, chosen to minimize held-out cross-entropy.
    pub(crate) logit_scales: Vec<f32>,
}

impl Network {
    pub fn config(&self) -> &NetworkConfig {
        &self.parameters.config
    }

    /// The log probability of every class in `batch`, at the index that `add_class` returned.
    pub fn predict_log_probabilities(&self, batch: &Batch) -> Vec<f32> {
        self.predict_with_deferred_heads(batch, []).0
    }

    /// Also returns the encoder's outputs for `heads`, for [`Self::compute_deferred_logits`].
    pub fn predict_with_deferred_heads<const COUNT: usize>(
        &self,
        batch: &Batch,
        heads: [usize; COUNT],
    ) -> (Vec<f32>, [DeferredHead; COUNT]) {
        let min_head_count = heads.iter().max().map_or(0, |head| head + 1);
        let (mut outputs, encoder) =
            compute_context_logits(&self.parameters, batch, min_head_count);
        for group in &batch.groups {
            let (classes, logit_scale) = (group.classes.clone(), self.logit_scales[group.task]);
            compute_log_probabilities(
                &mut outputs[classes.clone()],
                logit_scale,
                &batch.log_priors[classes],
            );
        }
        (outputs, heads.map(|head| DeferredHead::new(self.config(), &encoder, head)))
    }

    /// Stores the embeddings in a byte per value, and multiplies matrices in 16-bit integers.
    pub fn quantize(&mut self) {
        self.parameters.quantize();
    }

    pub fn is_quantized(&self) -> bool {
        self.parameters.is_quantized()
    }

    /// Writes all sections. The caller stores the [`NetworkConfig`] and [`Self::is_quantized`].
    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        self.parameters.write(writer)?;
        writer.write_section(LOGIT_SCALES_SECTION, &self.logit_scales)
    }

    pub fn read(model_file: &ModelFile, config: NetworkConfig, is_quantized: bool) -> Result<Self> {
        let logit_scales = model_file.read_section::<f32>(LOGIT_SCALES_SECTION)?.to_vec();
        let (actual, expected) = (logit_scales.len(), config.task_count);
        if actual != expected {
            return Err(model_file.corrupted(format!(
                "section `{LOGIT_SCALES_SECTION}` has {actual} values, expected {expected}"
            )));
        }
        Ok(Self { parameters: Parameters::read(model_file, config, is_quantized)?, logit_scales })
    }
}

/// The context-dependent term of each class's logit, without dropout. The encoder has the outputs
/// of the heads that the batch queries, and of at least the first `min_head_count`.
pub fn compute_context_logits(
    parameters: &Parameters,
    batch: &Batch,
    min_head_count: usize,
) -> (Vec<f32>, Encoder) {
    let head_counts = batch.queries.iter().filter_map(|query| Some(query.span?.head + 1));
    let mut encoder = Encoder::default();
    encoder.forward(parameters, batch, head_counts.fold(min_head_count, usize::max), None);
    (heads::forward(parameters, batch, &encoder), encoder)
}

/// Replaces one group's context logits by `log_softmax(log_priors + logit_scale * logits)`.
#[inline]
pub fn compute_log_probabilities(logits: &mut [f32], logit_scale: f32, log_priors: &[f32]) {
    for (logit, log_prior) in logits.iter_mut().zip(log_priors) {
        *logit = log_prior + logit_scale * *logit;
    }
    log_softmax(logits);
}
