//! Refuses requests from other web origins, and requests without the API key.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;

use crate::error::{ApiError, ApiResult};
use crate::settings::Settings;
use crate::state::SharedState;

/// Middleware for every route. No response has CORS headers, so no other origin can read one.
pub async fn guard_request(
    State(state): State<SharedState>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    check_origin(request.headers(), &state.settings)?;
    let mut response = next.run(request).await;
    response.headers_mut().extend([
        (header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    Ok(response)
}

fn check_origin(headers: &HeaderMap, settings: &Settings) -> ApiResult<()> {
    let get_header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = get_header(header::HOST).unwrap_or_default();
    // By DNS rebinding, a foreign page can be same-origin with this server under its own host name.
    if settings.api_key.is_none() && !is_loopback_host(host) {
        return Err(ApiError::forbidden(
            "Without an API key, the Host header must be localhost or a loopback address",
        ));
    }
    // Browsers send Origin with every cross-origin POST, including that of a form.
    let is_same_origin = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
    };
    if !get_header(header::ORIGIN).is_none_or(is_same_origin) {
        return Err(ApiError::forbidden("Requests from another web origin are not allowed"));
    }
    Ok(())
}

fn is_loopback_host(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback_address)
    })
}

pub fn is_loopback_address(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

/// Without a configured key, any key is accepted, because some clients always send one.
pub fn check_api_key(actual: Option<&str>, settings: &Settings) -> ApiResult<()> {
    let Some(expected) = &settings.api_key else { return Ok(()) };
    match actual {
        Some(actual) if actual.as_bytes().ct_eq(expected.as_bytes()).into() => Ok(()),
        Some(_) => Err(ApiError::forbidden("Invalid API key")),
        None => Err(ApiError::bad_request("Invalid request: missing api_key parameter")),
    }
}
