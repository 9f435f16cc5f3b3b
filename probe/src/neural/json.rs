//! Reads a checkpoint's JSON files.

use std::io::Read;
use std::path::Path;

use polyseme_storage::WithPath;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let mut text = String::new();
    let file = std::fs::File::open(path);
    file.and_then(|file| polyseme_text::decode_stream(file)?.read_to_string(&mut text))
        .with_path(path)?;
    serde_json::from_str(&text).map_err(|cause| Error::file(path, cause))
}
