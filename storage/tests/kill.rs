//! Kills a process that commits transactions. It is a test binary of its own, because a spawned
//! child briefly inherits the locks of concurrent tests.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use polyseme_storage::OutputDirectory;

const CHILD_DIRECTORY_VARIABLE: &str = "POLYSEME_TEST_CHILD_DIRECTORY";
const FILE_COUNT: usize = 12;

/// Each generation has its number as the contents of all files, and one file name of its own.
fn commit_generations(path: &Path) {
    let mut directory = OutputDirectory::lock(path, "test").unwrap();
    for generation in 0..1000 {
        let names = (generation % 2..).take(FILE_COUNT).map(|index| format!("runs/{index}"));
        let files = Vec::from_iter(names.map(|name| (name, generation.to_string())));
        directory.replace(&files).unwrap();
        eprintln!("committed");
    }
}

#[test]
fn a_killed_process_leaves_one_complete_set() {
    if let Some(path) = std::env::var_os(CHILD_DIRECTORY_VARIABLE) {
        return commit_generations(Path::new(&path));
    }
    // In memory, so that the time goes into the renames and not into `fsync`.
    let parent = tempfile::tempdir_in("/dev/shm").unwrap();
    let path = parent.path().join("output");
    drop(OutputDirectory::lock(&path, "test").unwrap());
    fs::write(path.join("notes"), "user data").unwrap();
    for delay in 0..100 {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .arg("--nocapture")
            .env(CHILD_DIRECTORY_VARIABLE, &path)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(messages.next().unwrap().unwrap(), "committed");
        std::thread::sleep(Duration::from_micros(30 * delay));
        child.kill().unwrap();
        child.wait().unwrap();
        let files = fs::read_dir(path.join("runs")).unwrap();
        let contents = Vec::from_iter(files.map(|file| fs::read(file.unwrap().path()).unwrap()));
        assert_eq!((contents.len(), BTreeSet::from_iter(&contents).len()), (FILE_COUNT, 1));
        assert_eq!(fs::read_to_string(path.join("notes")).unwrap(), "user data");
    }
    drop(OutputDirectory::lock(&path, "test").unwrap());
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    assert_eq!(fs::read_dir(&path).unwrap().count(), 3, "the marker, `runs` and `notes`");
}
