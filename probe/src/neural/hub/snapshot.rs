//! One commit of a hub repository, whose files are downloaded on demand.

use std::io::{Read, Write};
use std::path::PathBuf;

use polyseme_storage::{AtomicFile, WithPath};
use polyseme_util::Progress;
use ureq::Body;
use ureq::http::{Method, Response};

use super::cache::{RepositoryCache, is_commit_hash, is_plain_file_name};
use super::client::{HubClient, get_header};
use super::environment::HubEnvironment;
use crate::{Error, Result};

/// Smaller downloads report no progress.
const MIN_PROGRESS_BYTES: u64 = 16 << 20;

pub struct Snapshot {
    name: String,
    /// A file's URL is `{base_url}/{revision}/{file_name}`.
    base_url: String,
    commit: String,
    cache: RepositoryCache,
    /// `None` if the hub is disabled or unreachable, which leaves the cached files.
    client: Option<HubClient>,
}

impl Snapshot {
    /// Opens `REPOSITORY` or `REPOSITORY@REVISION`. All files then come from one commit.
    pub fn open(name: &str) -> Result<Self> {
        let create_error = |message: &str| Error::invalid_model(name, message);
        let (repository, revision) = name.split_once('@').unwrap_or((name, "main"));
        if !repository.splitn(2, '/').chain(revision.split('/')).all(is_plain_file_name) {
            return Err(create_error(
                "expected a directory, or a name such as google-t5/t5-small or OWNER/NAME@REVISION",
            ));
        }
        let environment = HubEnvironment::read();
        let Some(cache_directory) = &environment.cache_directory else {
            return Err(create_error("set HF_HOME to a directory for downloads"));
        };
        let cache = RepositoryCache::new(cache_directory, repository);
        let base_url = format!("{}/{repository}/resolve", environment.endpoint);
        let mut client = (!environment.is_offline).then(|| HubClient::new(&environment));
        let commit = if is_commit_hash(revision) {
            revision.to_owned()
        } else {
            let url = format!("{base_url}/{}/config.json", revision.replace('/', "%2F"));
            let result = match &client {
                Some(client) => fetch_commit(client, name, &url),
                None => {
                    Err(create_error("not in the cache, and HF_HUB_OFFLINE forbids a download"))
                }
            };
            match result {
                Ok(commit) => {
                    // A read-only cache is still usable; a download into it reports the error.
                    let _ = cache.write_commit(revision, &commit);
                    commit
                }
                Err(error) => {
                    client = None;
                    cache.read_commit(revision).ok_or(error)?
                }
            }
        };
        Ok(Self { name: name.into(), base_url, commit, cache, client })
    }

    pub fn is_online(&self) -> bool {
        self.client.is_some()
    }

    /// Returns the first of `file_names` that is cached, or else the first that can be downloaded.
    pub fn find_file(&self, file_names: &[&str], progress: Progress) -> Result<Option<PathBuf>> {
        let mut paths =
            file_names.iter().map(|name| self.cache.get_snapshot_path(&self.commit, name));
        let cached_path = paths.find(|path| path.is_file());
        let (None, Some(client)) = (&cached_path, &self.client) else { return Ok(cached_path) };
        for file_name in file_names {
            if !self.cache.is_marked_missing(&self.commit, file_name)
                && let Some(path) = self.download_file(client, file_name, progress)?
            {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Returns `None` if the commit has no such file.
    fn download_file(
        &self,
        client: &HubClient,
        file_name: &str,
        progress: Progress,
    ) -> Result<Option<PathBuf>> {
        let url = &format!("{}/{}/{file_name}", self.base_url, self.commit);
        // As in huggingface_hub, the metadata comes from HEAD: a mirror may omit it from GET.
        let response =
            client.send_request(Method::HEAD, url).map_err(|cause| Error::network(url, cause))?;
        if response.status() == 404 {
            // Without this header, the 404 may be about the commit or the repository.
            if get_header(&response, "x-repo-commit").is_some() {
                // The marker only saves a request, so a read-only cache is no error.
                let _ = self.cache.mark_missing(&self.commit, file_name);
            }
            return Ok(None);
        }
        check_status(&response, &self.name, url)?;
        let etag = get_header(&response, "x-linked-etag")
            .or_else(|| get_header(&response, "etag"))
            .map(|etag| etag.trim_start_matches("W/").trim_matches('"').to_owned())
            .filter(|etag| is_plain_file_name(etag))
            .ok_or_else(|| Error::network(url, "the response has no valid ETag header"))?;
        if let Some(blob) = self.cache.create_blob(&etag)? {
            let body = client.fetch_body(url).map_err(|cause| Error::network(url, cause))?;
            write_body(body, blob, url, progress)?;
        }
        Ok(Some(self.cache.link_blob(&etag, &self.commit, file_name)?))
    }
}

fn fetch_commit(client: &HubClient, name: &str, url: &str) -> Result<String> {
    let response =
        client.send_request(Method::HEAD, url).map_err(|cause| Error::network(url, cause))?;
    check_status(&response, name, url)?;
    let commit = get_header(&response, "x-repo-commit").filter(|commit| is_commit_hash(commit));
    let create_error = || Error::network(url, "the response has no valid X-Repo-Commit header");
    commit.map(str::to_owned).ok_or_else(create_error)
}

fn check_status(response: &Response<Body>, name: &str, url: &str) -> Result<()> {
    match response.status().as_u16() {
        200..=399 => Ok(()),
        // The hub answers 401 both for a private repository and for one that does not exist.
        status @ (401 | 403 | 404) => Err(Error::invalid_model(
            name,
            format!(
                "there is no such directory, and {url} returned HTTP {status}; check the name and \
                 the revision, and set HF_TOKEN for a private or gated model"
            ),
        )),
        status => Err(Error::network(url, format!("HTTP {status}"))),
    }
}

fn write_body(body: Body, mut file: AtomicFile, url: &str, progress: Progress) -> Result<()> {
    let total_bytes = body.content_length().filter(|&length| length > MIN_PROGRESS_BYTES);
    let (mut reader, mut buffer, mut received_bytes) = (body.into_reader(), vec![0; 1 << 20], 0);
    loop {
        let byte_count = reader.read(&mut buffer).map_err(|cause| Error::network(url, cause))?;
        if byte_count == 0 {
            return Ok(file.commit()?);
        }
        file.write_all(&buffer[..byte_count]).with_path(file.path())?;
        received_bytes += byte_count;
        if let Some(total_bytes) = total_bytes {
            progress(received_bytes as f64 / total_bytes as f64);
        }
    }
}
