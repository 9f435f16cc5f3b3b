//! Maps paths to handlers.

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Router, middleware};

use crate::error::ApiError;
use crate::parameters::MAX_BODY_BYTES;
use crate::state::SharedState;
use crate::{access, api, page};

pub fn create_router(state: SharedState) -> Router {
    Router::new()
        .route("/", get(page::render_page))
        .route("/compare", post(page::compare_systems))
        .route("/translate", post(api::translate_texts))
        .route("/detect", post(api::detect_language))
        .route("/suggest", post(api::learn_suggestion))
        .route("/languages", get(api::list_languages))
        .route("/frontend/settings", get(api::get_frontend_settings))
        .route("/health", get(api::get_health))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "Unknown endpoint"))
        .method_not_allowed_fallback(async || {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "Method not allowed; see the Allow header",
            )
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(state.clone(), access::guard_request))
        .with_state(state)
}
