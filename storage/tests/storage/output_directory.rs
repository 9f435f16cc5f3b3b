use std::fs;
use std::path::Path;

use polyseme_storage::{Error, OutputDirectory, OverwritePolicy};

fn create_files(names: &[&str], contents: &str) -> Vec<(String, String)> {
    names.iter().map(|name| (name.to_string(), contents.into())).collect()
}

fn lock(path: &Path) -> OutputDirectory {
    OutputDirectory::lock(path, "test").unwrap()
}

fn list_names(path: &Path) -> Vec<String> {
    let entries = fs::read_dir(path).unwrap();
    let mut names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_commit_removes_obsolete_outputs_and_preserves_other_files() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("output");
    lock(&path).replace(&create_files(&["table", "runs/1", "runs/2", "a/b/c"], "old")).unwrap();
    fs::write(path.join("runs/notes"), "user data").unwrap();
    fs::write(path.join("runs/.partial-1"), "from a killed run").unwrap();
    let original_directory = same_file::Handle::from_path(&path).unwrap();
    lock(&path).replace(&create_files(&["table", "runs/1"], "new")).unwrap();
    assert_eq!(list_names(parent.path()), ["output"]);
    assert_eq!(list_names(&path), [".polyseme-test", "runs", "table"]);
    assert_eq!(list_names(&path.join("runs")), ["1", "notes"]);
    assert_eq!(fs::read_to_string(path.join("runs/1")).unwrap(), "new");
    assert_eq!(same_file::Handle::from_path(&path).unwrap(), original_directory);
}

#[test]
fn a_failed_transaction_changes_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("output");
    let mut directory = lock(&path);
    directory.replace(&create_files(&["table"], "old")).unwrap();
    assert!(directory.replace(&create_files(&["table", "../outside"], "new")).is_err());
    let mut transaction = directory.begin_transaction();
    drop(transaction.create_file("table").unwrap());
    assert!(transaction.commit().is_err());
    assert_eq!(list_names(&path), [".polyseme-test", "table"]);
    assert_eq!(fs::read_to_string(path.join("table")).unwrap(), "old");
}

#[test]
fn an_input_is_neither_removed_nor_replaced() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("output");
    lock(&path).replace(&create_files(&["table"], "old")).unwrap();
    fs::write(path.join("notes"), "user data").unwrap();
    let protect =
        |name| lock(&path).with_policy(&OverwritePolicy::new(true).with_inputs([path.join(name)]));
    assert!(matches!(protect("table"), Err(Error::OutputIsInput { .. })));
    let result = protect("notes").unwrap().replace(&create_files(&["notes"], "new"));
    assert!(matches!(result, Err(Error::OutputIsInput { .. })));
}

#[test]
fn a_locked_or_foreign_directory_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let _lock = lock(directory.path());
    let try_lock = |command| OutputDirectory::lock(directory.path(), command);
    assert!(matches!(try_lock("test"), Err(Error::DirectoryLocked { .. })));
    assert!(matches!(try_lock("other"), Err(Error::ForeignDirectory { .. })));
}
