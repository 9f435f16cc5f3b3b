//! The environment variables of `huggingface_hub`, with its defaults and precedence.

use std::path::PathBuf;
use std::time::Duration;

pub struct HubEnvironment {
    /// Has no trailing slash.
    pub endpoint: String,
    /// `None` if neither a variable nor a home directory determines it.
    pub cache_directory: Option<PathBuf>,
    pub is_offline: bool,
    pub token: Option<String>,
    /// For the request that resolves a revision to a commit.
    pub metadata_timeout: Duration,
    /// For each read of a download.
    pub download_timeout: Duration,
}

impl HubEnvironment {
    pub fn read() -> Self {
        let hf_home = get_path("HF_HOME").or_else(|| {
            let default_cache = || Some(std::env::home_dir()?.join(".cache"));
            Some(get_path("XDG_CACHE_HOME").or_else(default_cache)?.join("huggingface"))
        });
        let read_token_file = || {
            let path = get_path("HF_TOKEN_PATH").or_else(|| Some(hf_home.as_ref()?.join("token")));
            std::fs::read_to_string(path?).ok()
        };
        let token = if is_true(get_variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
            None
        } else {
            get_variable("HF_TOKEN").or_else(read_token_file)
        };
        let endpoint = get_variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        Self {
            endpoint: endpoint.trim_end_matches('/').into(),
            cache_directory: get_path("HF_HUB_CACHE")
                .or_else(|| get_path("HUGGINGFACE_HUB_CACHE"))
                .or_else(|| Some(hf_home.as_ref()?.join("hub"))),
            is_offline: is_true(
                get_variable("HF_HUB_OFFLINE").or_else(|| get_variable("TRANSFORMERS_OFFLINE")),
            ),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            metadata_timeout: get_timeout("HF_HUB_ETAG_TIMEOUT", 10),
            download_timeout: get_timeout("HF_HUB_DOWNLOAD_TIMEOUT", 300),
        }
    }
}

fn get_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn get_path(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(std::env::var_os(name).filter(|value| !value.is_empty())?);
    match path.strip_prefix("~") {
        Ok(relative_path) => Some(std::env::home_dir()?.join(relative_path)),
        Err(_) => Some(path),
    }
}

fn get_timeout(name: &str, default_seconds: u32) -> Duration {
    let seconds = get_variable(name).and_then(|value| value.parse().ok());
    Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(default_seconds).into())
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&value.to_uppercase().as_str()))
}
