//! What the end-to-end tests share.

use std::path::{Path, PathBuf};

use assert_cmd::Command;

/// A file of the real data, which is next to the repository.
pub fn get_shared_path(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    assert!(path.exists(), "this test needs {}", path.display());
    path.to_str().unwrap().into()
}

pub fn split_arguments(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

/// An empty directory in which the program runs.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("with space ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polyseme"));
        command.current_dir(self.0.path()).args(args);
        command
    }

    /// The standard output of a run that must succeed.
    pub fn run(&self, args: &[&str]) -> String {
        self.pipe(args, "")
    }

    /// The standard output of a run that reads `input` and must succeed.
    pub fn pipe(&self, args: &[&str], input: impl Into<Vec<u8>>) -> String {
        let run = self.command(args).write_stdin(input).assert().success();
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    }

    /// The standard error of a run that must succeed.
    pub fn capture_stderr(&self, args: &[&str]) -> String {
        let run = self.command(args).assert().success();
        String::from_utf8(run.get_output().stderr.clone()).unwrap()
    }

    /// Asserts that a run exits with 1 and that its message contains all of `expected`.
    pub fn assert_fails(&self, args: &[&str], expected: &[&str]) {
        let run = self.command(args).assert().code(1);
        let message = String::from_utf8_lossy(&run.get_output().stderr);
        for part in expected {
            assert!(message.contains(part), "`{part}` is not in: {message}");
        }
    }
}
