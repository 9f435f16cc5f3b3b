//! HTTP requests to the hub. The token is sent to the endpoint's origin only.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request, Response, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Error};

use super::environment::HubEnvironment;

const MAX_REDIRECTS: u32 = 10;

pub struct HubClient {
    agent: Agent,
    token: Option<String>,
    metadata_timeout: Duration,
}

impl HubClient {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    pub fn new(environment: &HubEnvironment) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::Never)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_per_read(Some(environment.download_timeout));
        Self {
            agent: config.build().into(),
            token: environment.token.clone(),
            metadata_timeout: environment.metadata_timeout,
        }
    }

    /// Sends an authenticated request, and follows redirects within the origin of `url`. A redirect
    /// to another origin is returned: for a large file, its headers hold the commit and the ETag.
    pub fn send_request(&self, method: Method, url: &str) -> Result<Response<Body>, Error> {
        let origin = get_origin(url).ok_or_else(|| Error::BadUri(url.into()))?;
        let timeout = (method == Method::HEAD).then_some(self.metadata_timeout);
        let mut url = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let mut request = Request::builder().method(&method).uri(&url);
            if let Some(token) = &self.token {
                request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
            }
            let request = self.agent.configure_request(request.body(())?);
            let response =
                self.agent.run(request.max_redirects(0).timeout_global(timeout).build())?;
            url = match get_redirect_location(&response) {
                Some(path) if path.starts_with('/') => format!("{origin}{path}"),
                Some(location) if get_origin(location).as_ref() == Some(&origin) => location.into(),
                _ => return Ok(response),
            };
        }
        Err(Error::TooManyRedirects)
    }

    /// Returns the body of `url` or, without sending the token, that of its redirect target.
    pub fn fetch_body(&self, url: &str) -> Result<Body, Error> {
        let response = self.send_request(Method::GET, url)?;
        let response = match get_redirect_location(&response) {
            Some(location) => self.agent.get(location).call()?,
            None => response,
        };
        match response.status().as_u16() {
            200 => Ok(response.into_body()),
            status => Err(Error::StatusCode(status)),
        }
    }
}

pub fn get_header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn get_redirect_location(response: &Response<Body>) -> Option<&str> {
    get_header(response, "location").filter(|_| response.status().is_redirection())
}

/// The scheme, host and port of an absolute URL.
fn get_origin(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    Some(format!("{}://{}", uri.scheme()?, uri.authority()?))
}
