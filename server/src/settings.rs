//! The server's configuration.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use polyseme_text::Language;

pub struct Settings {
    /// One model per language pair.
    pub model_directories: Vec<PathBuf>,
    /// A glossary file, which is read whenever a model is opened.
    pub glossary: Option<PathBuf>,
    pub address: SocketAddr,
    /// Required unless `address` is a loopback address.
    pub api_key: Option<String>,
    /// Whether `/suggest` updates the models.
    pub accepts_suggestions: bool,
    /// Applies separately to receiving a request's head, receiving its body, and translating it.
    pub timeout: Duration,
    /// The limit on requests that are running or queued.
    pub max_request_count: usize,
    /// The source and target language of a model that names none.
    pub default_languages: [Language; 2],
    /// Receives status messages, which never contain the text of a request.
    pub log: fn(&str),
}
