//! Decides whether an output may replace an existing file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::destination::Destination;
use crate::error::{Error, Result, WithPath};
use crate::model_file::FileFormat;

type PrefixPredicate = dyn Fn(&[u8]) -> bool + Send + Sync;

/// A type of output file, recognised by its leading bytes.
pub struct OutputKind {
    name: String,
    matches_prefix: Box<PrefixPredicate>,
}

impl OutputKind {
    /// The maximum number of leading bytes that a predicate receives.
    pub const PREFIX_BYTES: usize = 64 << 10;

    /// `name` is a noun without an article, such as "n-best list". The prefix that
    /// `matches_prefix` receives is not empty, and may end inside a line or a character.
    pub fn new(name: &str, matches_prefix: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Self {
        Self { name: name.into(), matches_prefix: Box::new(matches_prefix) }
    }

    /// A model file of `format`, in any version.
    pub fn from_format(format: &FileFormat) -> Self {
        let signature = format.signature();
        Self::new(&format!("Polyseme {}", format.name), move |prefix| {
            prefix.starts_with(&signature)
        })
    }
}

/// An input is never overwritten. Any other non-empty regular file is replaced only if it is of
/// the kind being written, or if `force` is set. Devices and pipes are always accepted.
///
/// Files are compared by identity, so links and shell redirections are detected. The path `-` is
/// standard input among the inputs and standard output among the outputs.
#[derive(Clone, Debug, Default)]
pub struct OverwritePolicy {
    force: bool,
    inputs: Vec<PathBuf>,
}

impl OverwritePolicy {
    pub fn new(force: bool) -> Self {
        Self { force, inputs: Vec::new() }
    }

    /// Adds to the files that the run reads.
    #[must_use]
    pub fn with_inputs(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs.extend(paths.into_iter().map(|path| path.as_ref().into()));
        self
    }

    /// Fails unless an output of `kind` may be written to `path`.
    pub fn check(&self, path: impl AsRef<Path>, kind: &OutputKind) -> Result<()> {
        let path = path.as_ref();
        self.check_not_input(path)?;
        if self.force || !path.exists() || resolve_output(path)? == Destination::Stream {
            return Ok(());
        }
        let mut prefix = Vec::new();
        File::open(path)
            .and_then(|file| file.take(OutputKind::PREFIX_BYTES as u64).read_to_end(&mut prefix))
            .with_path(path)?;
        if prefix.is_empty() || (kind.matches_prefix)(&prefix) {
            return Ok(());
        }
        Err(Error::OutputExists { path: path.into(), kind: kind.name.clone() })
    }

    /// Fails if `path` is one of the inputs.
    pub fn check_not_input(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let Some(output) = open_regular_file(path, Handle::stdout) else { return Ok(()) };
        let is_output =
            |input: &&PathBuf| open_regular_file(input, Handle::stdin).as_ref() == Some(&output);
        match self.inputs.iter().find(is_output) {
            Some(input) if path == Path::new("-") => {
                Err(Error::OutputIsInput { path: input.clone() })
            }
            Some(_) => Err(Error::OutputIsInput { path: path.into() }),
            None => Ok(()),
        }
    }

    /// Fails if two of a run's outputs are the same file. Outputs may share a stream.
    pub fn check_distinct(outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let mut previous: Vec<(PathBuf, Destination, Option<Handle>)> = Vec::new();
        for path in outputs {
            let path = path.as_ref();
            let (destination, handle) =
                (resolve_output(path)?, open_regular_file(path, Handle::stdout));
            let duplicate = previous.iter().find(|(_, other_destination, other_handle)| {
                match (&destination, other_destination) {
                    (Destination::Stream, Destination::Stream) => false,
                    _ if handle.is_some() => handle == *other_handle,
                    _ => destination == *other_destination,
                }
            });
            if let Some((first, ..)) = duplicate {
                return Err(Error::DuplicateOutput { first: first.clone(), second: path.into() });
            }
            previous.push((path.into(), destination, handle));
        }
        Ok(())
    }
}

fn resolve_output(path: &Path) -> Result<Destination> {
    if path == Path::new("-") {
        return Ok(Destination::Stream);
    }
    Destination::resolve(path).with_path(path)
}

/// `None` for any other type of file. A named pipe is not opened, because that would block.
fn open_regular_file(
    path: &Path,
    open_standard_stream: fn() -> std::io::Result<Handle>,
) -> Option<Handle> {
    if path == Path::new("-") {
        let is_file =
            |handle: &Handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
        return open_standard_stream().ok().filter(is_file);
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
