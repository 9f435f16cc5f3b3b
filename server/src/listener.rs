//! Accepts connections until a termination signal, and then finishes the running requests.

use std::io;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use crate::access::is_loopback_address;
use crate::error::Error;
use crate::registry::Registry;
use crate::routes::create_router;
use crate::settings::Settings;
use crate::state::{ServerState, SharedState};
use crate::workers::Workers;

const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);
/// Connections allowed beyond the request limit, for idle clients and for sending refusals. Later
/// ones wait in the kernel's backlog, which bounds the memory of request bodies.
const EXTRA_CONNECTION_COUNT: usize = 512;

/// Blocks until SIGTERM or SIGINT. Translates on as many threads as rayon's global pool has.
///
/// # Panics
/// If `settings` has no model directory.
pub fn serve(settings: Settings) -> Result<(), Error> {
    assert!(!settings.model_directories.is_empty(), "a model directory is required");
    if settings.api_key.is_none() && !is_loopback_address(settings.address.ip()) {
        return Err(Error::ApiKeyRequired(settings.address));
    }
    let (registry, workers) = (Registry::open(&settings)?, Workers::start(&settings)?);
    let state = Arc::new(ServerState { settings, registry, workers });
    let watched_state = Arc::downgrade(&state);
    std::thread::spawn(move || watch_models(&watched_state));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(accept_connections(state))
}

/// `axum::serve` is not used, because it has no timeout for a request's head.
async fn accept_connections(state: SharedState) -> Result<(), Error> {
    let Settings { address, timeout, log, max_request_count, .. } = state.settings;
    let mut termination = pin!(register_termination_signals()?);
    let listener =
        TcpListener::bind(address).await.map_err(|cause| Error::Bind { address, cause })?;
    log(&format!("Listening on http://{}", listener.local_addr()?));

    let (service, shutdown) =
        (TowerToHyperService::new(create_router(state)), GracefulShutdown::new());
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(timeout);
    loop {
        let has_capacity = shutdown.count() < max_request_count + EXTRA_CONNECTION_COUNT;
        tokio::select! {
            () = &mut termination => break,
            () = tokio::time::sleep(ACCEPT_RETRY_DELAY), if !has_capacity => {}
            result = listener.accept(), if has_capacity => match result {
                Ok((stream, _)) => {
                    let connection = builder.serve_connection(TokioIo::new(stream), service.clone());
                    tokio::spawn(shutdown.watch(connection));
                }
                // Typically the process is out of file descriptors until a connection closes.
                Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
            },
        }
    }
    drop(listener);
    log("Stopping after the running requests");
    // A request has one timeout each for its head, body and translation; the rest is for sending.
    let _ = tokio::time::timeout(4 * timeout, shutdown.shutdown()).await;
    Ok(())
}

#[cfg(unix)]
fn register_termination_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn register_termination_signals() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Retries a failed refresh at every interval, but logs each distinct error once.
fn watch_models(state: &Weak<ServerState>) {
    let mut last_errors = Vec::new();
    while let Some(state) = state.upgrade() {
        last_errors.resize(state.settings.model_directories.len(), None);
        for (index, last_error) in last_errors.iter_mut().enumerate() {
            let result = state.registry.refresh_model(index, &state.settings);
            let error = result.err().map(|error| error.to_string());
            if let Some(message) = error.as_ref().filter(|_| error != *last_error) {
                (state.settings.log)(&format!(
                    "warning: still serving the previous model: {message}"
                ));
            }
            *last_error = error;
        }
        drop(state);
        std::thread::sleep(REFRESH_INTERVAL);
    }
}
