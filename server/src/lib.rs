//! Polyseme over HTTP: LibreTranslate's API, and a page for trying and correcting translations.

mod access;
mod api;
mod error;
mod languages;
mod listener;
mod page;
mod parameters;
mod registry;
mod routes;
mod settings;
mod state;
mod workers;

pub use error::Error;
pub use listener::serve;
pub use settings::Settings;
