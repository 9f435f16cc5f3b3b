//! A request's parameters, from its JSON or form body and its query string.

use std::borrow::Cow;

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use serde_json::{Map, Value};

use crate::access::check_api_key;
use crate::error::{ApiError, ApiResult};
use crate::state::SharedState;

pub const MAX_BODY_BYTES: usize = 1 << 20;

/// Extracting this checks the API key.
pub struct Parameters(Map<String, Value>);

/// The parameter `q`.
pub struct Texts {
    pub items: Vec<String>,
    is_list: bool,
}

impl Texts {
    /// Returns one value per text in the shape of `q`: an array, or a single value.
    pub fn match_shape(&self, values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
        let mut values = values.into_iter().map(Into::into);
        if self.is_list { values.collect() } else { values.next().unwrap_or_default() }
    }
}

impl FromRequest<SharedState> for Parameters {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &SharedState) -> ApiResult<Self> {
        let timeout = state.settings.timeout;
        let mut values = parse_form(request.uri().query().unwrap_or_default().as_bytes());
        let body_values =
            tokio::time::timeout(timeout, read_body(request)).await.map_err(|_| {
                let message = format!("The request body did not arrive within {timeout:?}");
                ApiError::new(StatusCode::REQUEST_TIMEOUT, message)
            })?;
        values.extend(body_values?);
        let parameters = Self(values);
        check_api_key(parameters.get_optional_string("api_key")?, &state.settings)?;
        Ok(parameters)
    }
}

async fn read_body(request: Request) -> ApiResult<Map<String, Value>> {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let content_type = content_type.and_then(|value| value.to_str().ok()).unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    if media_type == "multipart/form-data" {
        return read_multipart(request).await;
    }
    let body = (Bytes::from_request(request, &()).await)
        .map_err(|error| describe_body_error(error.status(), error.body_text()))?;
    if !body.is_empty() && (media_type == "application/json" || media_type.ends_with("+json")) {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
        return serde_json::from_slice(body)
            .map_err(|error| ApiError::bad_request(format!("Invalid JSON format: {error}")));
    }
    if body.starts_with(b"{") {
        return Err(ApiError::bad_request("A JSON body needs Content-Type: application/json"));
    }
    Ok(parse_form(&body))
}

async fn read_multipart(request: Request) -> ApiResult<Map<String, Value>> {
    let mut form = Multipart::from_request(request, &()).await.map_err(ApiError::bad_request)?;
    let mut values = Map::new();
    let reading = async {
        while let Some(field) = form.next_field().await? {
            values.insert(field.name().unwrap_or_default().into(), field.text().await?.into());
        }
        Ok::<_, axum::extract::multipart::MultipartError>(())
    };
    reading.await.map_err(|error| describe_body_error(error.status(), error.body_text()))?;
    Ok(values)
}

fn describe_body_error(status: StatusCode, message: String) -> ApiError {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => ApiError::new(
            status,
            format!("The request body exceeds {MAX_BODY_BYTES} bytes; send the text in parts"),
        ),
        _ => ApiError::new(status, message),
    }
}

fn parse_form(bytes: &[u8]) -> Map<String, Value> {
    form_urlencoded::parse(bytes)
        .map(|(name, value)| (Cow::into_owned(name), value.into()))
        .collect()
}

fn describe_missing(name: &str) -> ApiError {
    ApiError::bad_request(format!("Invalid request: missing {name} parameter"))
}

fn describe_invalid(name: &str, expected: &str) -> ApiError {
    ApiError::bad_request(format!("Invalid request: {name} parameter must be {expected}"))
}

impl Parameters {
    /// As in LibreTranslate, an empty value counts as missing.
    fn get_value(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    pub fn get_optional_string(&self, name: &str) -> ApiResult<Option<&str>> {
        let value = self.get_value(name);
        value
            .map(|value| value.as_str().ok_or_else(|| describe_invalid(name, "a string")))
            .transpose()
    }

    pub fn get_string(&self, name: &str) -> ApiResult<&str> {
        self.get_optional_string(name)?.ok_or_else(|| describe_missing(name))
    }

    /// A missing or negative count is 0.
    pub fn get_count(&self, name: &str, limit: usize) -> ApiResult<usize> {
        let Some(value) = self.get_value(name) else { return Ok(0) };
        (value.as_i64().or_else(|| value.as_str()?.trim().parse().ok()))
            .and_then(|count| usize::try_from(count.max(0)).ok())
            .filter(|&count| count <= limit)
            .ok_or_else(|| describe_invalid(name, &format!("an integer <= {limit}")))
    }

    pub fn get_texts(&self) -> ApiResult<Texts> {
        let value = self.get_value("q").ok_or_else(|| describe_missing("q"))?;
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if values.is_empty() {
            return Err(describe_missing("q"));
        }
        let items = values.iter().map(|value| value.as_str().map(str::to_owned));
        let items = (items.collect::<Option<_>>())
            .ok_or_else(|| describe_invalid("q", "a string or a list of strings"))?;
        Ok(Texts { items, is_list: value.is_array() })
    }
}
