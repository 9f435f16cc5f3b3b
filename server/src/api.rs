//! LibreTranslate's endpoints.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use polyseme_decoder::NBest;
use polyseme_engine::Document;
use polyseme_engine::translator::{Request, TranslateOptions};
use polyseme_text::Language;
use serde_json::{Value, json};

use crate::error::{ApiError, ApiResult, JsonResponse};
use crate::languages::{Detection, find_model, parse_language, rank_languages};
use crate::parameters::{Parameters, Texts};
use crate::registry::ServedModel;
use crate::state::SharedState;
use crate::workers::Job;

const MAX_ALTERNATIVE_COUNT: usize = 20;
/// Bounds the time for which one sentence occupies a thread.
const MAX_SENTENCE_CHARACTERS: usize = 20_000;

pub async fn translate_texts(
    State(state): State<SharedState>,
    parameters: Parameters,
) -> ApiResult {
    let texts = parameters.get_texts()?;
    let source = parameters.get_string("source")?;
    let target = parse_language(parameters.get_string("target")?)?;
    let alternative_count = parameters.get_count("alternatives", MAX_ALTERNATIVE_COUNT)?;
    let is_html = match parameters.get_optional_string("format")? {
        None | Some("text") => false,
        Some("html") => true,
        Some(other) => {
            return Err(ApiError::bad_request(format!("{other:.40} format is not supported")));
        }
    };

    let (job, models) = (state.workers.admit_job()?, state.registry.get_snapshot());
    let mut response = json!({});
    let source = if source.eq_ignore_ascii_case("auto") {
        let mut candidates = models.clone();
        candidates.retain(|model| model.languages[1].is_compatible_with(&target));
        let detection = detect_languages(&job, candidates, &texts).await?.into_iter().next();
        let detection =
            detection.ok_or_else(|| ApiError::bad_request(format!("{target} is not supported")))?;
        response["detectedLanguage"] =
            texts.match_shape(texts.items.iter().map(|_| json!(detection)));
        detection.language
    } else {
        parse_language(source)?
    };
    let translations = match find_model(&models, &source, &target) {
        Err(_) if source.is_compatible_with(&target) => {
            texts.items.iter().map(|text| vec![text.clone()]).collect()
        }
        model => translate_documents(&job, model?, &texts, is_html, alternative_count).await?,
    };
    response["translatedText"] = texts.match_shape(translations.iter().map(|list| &*list[0]));
    if alternative_count > 0 {
        response["alternatives"] = texts.match_shape(translations.iter().map(|list| &list[1..]));
    }
    Ok(JsonResponse(response))
}

/// Returns for each text its translation, followed by its alternatives.
async fn translate_documents(
    job: &Job<'_>,
    model: Arc<ServedModel>,
    texts: &Texts,
    is_html: bool,
    alternative_count: usize,
) -> ApiResult<Vec<Vec<String>>> {
    let preprocessor = model.translator().preprocessor();
    let documents = texts.items.iter().map(|text| match is_html {
        true => Ok(Document::from_html(text, preprocessor)),
        false => Document::from_text(text, preprocessor),
    });
    let documents = documents.collect::<Result<Vec<_>, _>>()?;
    let sentences = Vec::from_iter(documents.iter().flat_map(Document::sentences).cloned());
    sentences.iter().try_for_each(|sentence| check_sentence_length(&sentence.text))?;

    let options = TranslateOptions {
        n_best: (alternative_count > 0)
            .then_some(NBest { count: alternative_count + 1, distinct: true }),
        deadline: Some(job.deadline),
        ..TranslateOptions::default()
    };
    let ranked_texts = job.map_items(sentences, move |source| {
        let response =
            model.translator().translate_with(&Request { options, ..Request::new(source) })?;
        Ok(response.list_distinct_texts())
    });
    let mut ranked_texts = ranked_texts.await?.into_iter();
    let translations = documents.iter().map(|document| {
        let lists = Vec::from_iter(ranked_texts.by_ref().take(document.sentences().len()));
        document.render_alternatives(&lists, alternative_count + 1)
    });
    Ok(translations.collect())
}

pub fn check_sentence_length(text: &str) -> ApiResult<()> {
    match text.chars().count() {
        0..=MAX_SENTENCE_CHARACTERS => Ok(()),
        count => Err(ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "A line has {count} characters and the limit is {MAX_SENTENCE_CHARACTERS}; put each sentence on its own line"
            ),
        )),
    }
}

async fn detect_languages(
    job: &Job<'_>,
    models: Vec<Arc<ServedModel>>,
    texts: &Texts,
) -> ApiResult<Vec<Detection>> {
    let text = texts.items.join(" ");
    job.run_task(move || Ok(rank_languages(&models, &text))).await
}

pub async fn detect_language(
    State(state): State<SharedState>,
    parameters: Parameters,
) -> ApiResult {
    let (texts, job) = (parameters.get_texts()?, state.workers.admit_job()?);
    let detections = detect_languages(&job, state.registry.get_snapshot(), &texts).await?;
    Ok(JsonResponse(json!(detections)))
}

/// The model for the parameters `source` and `target`.
pub fn select_model(state: &SharedState, parameters: &Parameters) -> ApiResult<Arc<ServedModel>> {
    let source = parse_language(parameters.get_string("source")?)?;
    let target = parse_language(parameters.get_string("target")?)?;
    find_model(&state.registry.get_snapshot(), &source, &target)
}

pub async fn learn_suggestion(
    State(state): State<SharedState>,
    parameters: Parameters,
) -> ApiResult {
    if !state.settings.accepts_suggestions {
        return Err(ApiError::forbidden("Suggestions are disabled on this server."));
    }
    let source = parameters.get_string("q")?.to_owned();
    let target = parameters.get_string("s")?.to_owned();
    let model = select_model(&state, &parameters)?;
    source.lines().chain(target.lines()).try_for_each(check_sentence_length)?;
    // No time limit applies, so that the response always says whether the pair was stored.
    let _job = state.workers.admit_job()?;
    let update = tokio::task::spawn_blocking(move || {
        // `/translate` works line by line, so the lines are learned separately.
        let [sources, targets] = [&source, &target]
            .map(|text| Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty())));
        if sources.len() != targets.len() || sources.is_empty() {
            return Err(ApiError::bad_request(format!(
                "Invalid request: q has {} non-blank lines and s has {}; expected equal counts above 0",
                sources.len(),
                targets.len()
            )));
        }
        Ok(model.translator().update_batch(&Vec::from_iter(sources.into_iter().zip(targets)))?)
    });
    update.await.map_err(|_| ApiError::internal())??;
    Ok(JsonResponse(json!({ "success": true })))
}

fn describe_language(language: &Language) -> Value {
    let name = match language.find_english_name() {
        Some(name) if language.to_string() == language.code() => name.into(),
        Some(name) => format!("{name} ({language})"),
        None => language.to_string(),
    };
    json!({ "code": language, "name": name })
}

pub async fn list_languages(State(state): State<SharedState>) -> JsonResponse {
    let models = state.registry.get_snapshot();
    let languages = models.iter().flat_map(|model| &model.languages);
    let entries = BTreeMap::from_iter(languages.map(|language| {
        let outgoing = models.iter().filter(|model| model.languages[0] == *language);
        let mut entry = describe_language(language);
        entry["targets"] = outgoing.map(|model| model.languages[1].to_string()).collect();
        (language.to_string(), entry)
    }));
    JsonResponse(entries.into_values().collect())
}

pub async fn get_frontend_settings(State(state): State<SharedState>) -> JsonResponse {
    let [source, target] =
        state.registry.get_snapshot()[0].languages.each_ref().map(describe_language);
    let has_api_key = state.settings.api_key.is_some();
    JsonResponse(json!({
        "charLimit": -1,
        "frontendTimeout": 250,
        "apiKeys": has_api_key,
        "keyRequired": has_api_key,
        "suggestions": state.settings.accepts_suggestions,
        "filesTranslation": false,
        "supportedFilesFormat": [],
        "language": { "source": source, "target": target },
    }))
}

pub async fn get_health() -> JsonResponse {
    JsonResponse(json!({ "status": "ok" }))
}
