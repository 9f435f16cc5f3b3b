//! Selects a model by language, and ranks the served languages for a text.

use std::sync::Arc;

use polyseme_engine::measure_language_coverage;
use polyseme_text::Language;
use serde::Serialize;

use crate::error::{ApiError, ApiResult};
use crate::registry::ServedModel;

#[derive(Clone, Serialize)]
pub struct Detection {
    pub language: Language,
    /// From 0 to 100.
    pub confidence: f32,
}

pub fn parse_language(code: &str) -> ApiResult<Language> {
    code.parse().map_err(|_| ApiError::bad_request(format!("{code:.40} is not supported")))
}

/// Prefers equal tags to compatible ones, such as `pt` for `pt-BR`.
pub fn find_model(
    models: &[Arc<ServedModel>],
    source: &Language,
    target: &Language,
) -> ApiResult<Arc<ServedModel>> {
    let compatible = models.iter().filter(|model| {
        model.languages[0].is_compatible_with(source)
            && model.languages[1].is_compatible_with(target)
    });
    let count_differences = |model: &&Arc<ServedModel>| {
        usize::from(model.languages[0] != *source) + usize::from(model.languages[1] != *target)
    };
    compatible.min_by_key(count_differences).cloned().ok_or_else(|| {
        ApiError::bad_request(format!("{source} to {target} is not supported; see /languages"))
    })
}

/// Returns each language of `models` once, most likely first. In a tie, source languages are first.
pub fn rank_languages(models: &[Arc<ServedModel>], text: &str) -> Vec<Detection> {
    let coverages = Vec::from_iter(
        models.iter().map(|model| measure_language_coverage(model.translator(), text)),
    );
    let mut detections: Vec<Detection> = Vec::new();
    for side in 0..2 {
        for (model, coverage) in models.iter().zip(&coverages) {
            let (language, confidence) = (&model.languages[side], (100.0 * coverage[side]).round());
            match detections.iter_mut().find(|detection| detection.language == *language) {
                Some(detection) => detection.confidence = detection.confidence.max(confidence),
                None => detections.push(Detection { language: language.clone(), confidence }),
            }
        }
    }
    detections.sort_by(|left, right| right.confidence.total_cmp(&left.confidence));
    detections
}
