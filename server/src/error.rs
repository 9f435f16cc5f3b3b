//! Errors of starting the server, and error responses.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] polyseme_engine::Error),
    #[error("{0} is not a loopback address, so an API key is required")]
    ApiKeyRequired(SocketAddr),
    #[error("cannot listen on {address}: {cause}")]
    Bind { address: SocketAddr, cause: io::Error },
    #[error("{} and {} both translate {pair}", first.display(), second.display())]
    DuplicateLanguagePair { first: PathBuf, second: PathBuf, pair: String },
    #[error("cannot start the server: {0}")]
    Runtime(#[from] io::Error),
}

pub type ApiResult<T = JsonResponse> = Result<T, ApiError>;

pub struct JsonResponse(pub Value);

impl IntoResponse for JsonResponse {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0.to_string()).into_response()
    }
}

/// Sent as LibreTranslate's `{"error": message}`.
pub struct ApiError {
    status: StatusCode,
    message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn internal() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Internal error; see the server's log")
    }
}

impl From<polyseme_engine::Error> for ApiError {
    fn from(error: polyseme_engine::Error) -> Self {
        use polyseme_engine::Error::{Decoder, InvalidAnnotation, InvalidUpdate};
        let status = match &error {
            InvalidAnnotation(_) | InvalidUpdate(_) => StatusCode::BAD_REQUEST,
            Decoder(polyseme_decoder::Error::DeadlineExceeded) => StatusCode::SERVICE_UNAVAILABLE,
            _ if error.is_sentence_limit() => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, JsonResponse(json!({ "error": self.message }))).into_response()
    }
}
