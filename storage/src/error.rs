//! The error type of all file input and output.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// An invalid line of a text file. Line numbers start at 1.
    #[error("{}, line {line}: {message}", path.display())]
    Line { path: PathBuf, line: usize, message: String },
    /// An invalid file, where no single line is the cause.
    #[error("{}: {message}", path.display())]
    File { path: PathBuf, message: String },
    #[error("{} is corrupted ({message}); restore it from a copy or build it again", path.display())]
    Corrupted { path: PathBuf, message: String },
    #[error(
        "{} has {} lines but {} has {}; they must match line for line",
        first.0.display(), first.1, second.0.display(), second.1
    )]
    UnequalLengths { first: (PathBuf, usize), second: (PathBuf, usize) },
    #[error("{} is both an input and an output; choose another output path", describe_input(path))]
    OutputIsInput { path: PathBuf },
    /// An existing file is not of the `kind` being written, and `force` is not set.
    #[error(
        "{} exists and is not a previous output ({kind}); choose another output path",
        describe_input(path)
    )]
    OutputExists { path: PathBuf, kind: String },
    #[error("the outputs {} and {} are the same file", first.display(), second.display())]
    DuplicateOutput { first: PathBuf, second: PathBuf },
    #[error(
        "{} contains files that `{command}` did not make; choose another output directory",
        path.display()
    )]
    ForeignDirectory { path: PathBuf, command: String },
    #[error("another run is writing {}; wait, or choose another output directory", path.display())]
    DirectoryLocked { path: PathBuf },
    /// An invalid request that concerns no particular file.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub fn line(path: impl AsRef<Path>, line: usize, message: impl ToString) -> Self {
        Self::Line { path: path.as_ref().into(), line, message: message.to_string() }
    }

    pub fn file(path: impl AsRef<Path>, message: impl ToString) -> Self {
        Self::File { path: path.as_ref().into(), message: message.to_string() }
    }

    pub fn corrupted(path: impl AsRef<Path>, message: impl ToString) -> Self {
        Self::Corrupted { path: path.as_ref().into(), message: message.to_string() }
    }

    /// Fails unless two files, each given with its line count, have the same number of lines.
    pub fn check_lengths(first: (&Path, usize), second: (&Path, usize)) -> Result<()> {
        if first.1 == second.1 {
            return Ok(());
        }
        Err(Self::UnequalLengths {
            first: (first.0.into(), first.1),
            second: (second.0.into(), second.1),
        })
    }
}

/// Adds the file path to an I/O error: `File::open(path).with_path(path)?`.
pub trait WithPath<T> {
    fn with_path(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> WithPath<T> for io::Result<T> {
    fn with_path(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.as_ref().into(), cause })
    }
}

fn describe_input(path: &Path) -> std::path::Display<'_> {
    if path == Path::new("-") { Path::new("standard input") } else { path }.display()
}
