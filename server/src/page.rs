//! The page at `/`, and the endpoint that gives it every system's phrases and candidates.

use axum::extract::State;
use axum::response::Html;
use polyseme_engine::translator::{Request, TranslateOptions};
use polyseme_eval::html::{COMPARISON_STYLE, Page};
use serde_json::{Value, json};

use crate::api::{check_sentence_length, select_model};
use crate::error::{ApiError, ApiResult, JsonResponse};
use crate::parameters::Parameters;
use crate::registry::ServedSystem;
use crate::state::SharedState;

/// Bounds the size of a response. The page sends as many lines at most.
const MAX_COMPARED_LINE_COUNT: usize = 10;

pub async fn render_page() -> Html<String> {
    let page = Page {
        title: "Translate",
        subtitle: "Write one sentence per line. Select a phrase to see what context did to it.",
        style: &[COMPARISON_STYLE, include_str!("../assets/page.css")].concat(),
        body: include_str!("../assets/page.html"),
        script: concat!(include_str!("../assets/sentence.js"), include_str!("../assets/page.js")),
        can_fetch: true,
    };
    Html(page.render())
}

/// Returns for each line of `q` the output of every system.
pub async fn compare_systems(
    State(state): State<SharedState>,
    parameters: Parameters,
) -> ApiResult {
    let (texts, model) = (parameters.get_texts()?, select_model(&state, &parameters)?);
    if texts.items.len() > MAX_COMPARED_LINE_COUNT {
        return Err(ApiError::bad_request(format!(
            "Invalid request: q has more than {MAX_COMPARED_LINE_COUNT} items"
        )));
    }
    texts.items.iter().try_for_each(|line| check_sentence_length(line))?;
    let job = state.workers.admit_job()?;
    let options =
        TranslateOptions { spans: true, deadline: Some(job.deadline), ..Default::default() };
    let outputs = job.map_items(texts.items.clone(), move |line| {
        let source = model.translator().preprocessor().parse_sentence(&line)?;
        let request = Request { options, ..Request::new(source) };
        let outputs = model.systems.iter().map(|system| describe_output(system, &request));
        outputs.collect::<ApiResult<Value>>()
    });
    Ok(JsonResponse(texts.match_shape(outputs.await?)))
}

fn describe_output(system: &ServedSystem, request: &Request) -> ApiResult<Value> {
    let mut output = system.translator.translate_with(request)?.to_output();
    // The page shows the spans of the segments, and the ambiguous words inside them.
    output.spans.retain_mut(|span| {
        let selected_target = span.find_selected_target(&output.segments);
        span.retain_top_candidates(selected_target.as_slice());
        selected_target.is_some() || (span.end - span.start == 1 && span.candidates.len() > 1)
    });
    Ok(json!({ "label": system.sense.label(), "isTuned": system.is_tuned, "output": output }))
}
