use std::fs;

use polyseme_storage::{Error, OutputKind, OverwritePolicy};

fn create_list_kind() -> OutputKind {
    OutputKind::new("n-best list", |prefix| prefix.starts_with(b"0 |||"))
}

#[test]
fn only_a_file_of_the_same_kind_is_replaced_without_force() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("output");
    let check = |force| OverwritePolicy::new(force).check(&path, &create_list_kind());
    check(false).unwrap();
    for contents in ["", "0 ||| a house"] {
        fs::write(&path, contents).unwrap();
        check(false).unwrap();
    }
    fs::write(&path, "a corpus").unwrap();
    assert!(matches!(check(false), Err(Error::OutputExists { .. })));
    check(true).unwrap();
}

#[test]
#[cfg(unix)]
fn an_input_is_protected_under_any_name_but_a_device_is_not() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["input", "hard", "symbolic"].map(|name| directory.path().join(name));
    fs::write(&paths[0], "0 ||| a house").unwrap();
    fs::hard_link(&paths[0], &paths[1]).unwrap();
    std::os::unix::fs::symlink("input", &paths[2]).unwrap();
    let policy = OverwritePolicy::new(true).with_inputs([&paths[0]]).with_inputs(["/dev/null"]);
    for path in &paths {
        assert!(matches!(
            policy.check(path, &create_list_kind()),
            Err(Error::OutputIsInput { .. })
        ));
    }
    policy.check("/dev/null", &create_list_kind()).unwrap();
}

#[test]
#[cfg(unix)]
fn duplicate_outputs_are_detected_before_they_exist() {
    let directory = tempfile::tempdir().unwrap();
    let [list, link, other] = ["list", "link", "other"].map(|name| directory.path().join(name));
    std::os::unix::fs::symlink("list", &link).unwrap();
    let result = OverwritePolicy::check_distinct([&list, &other, &link]);
    assert!(matches!(result, Err(Error::DuplicateOutput { first, .. }) if first == list));
    OverwritePolicy::check_distinct([&list, &other]).unwrap();
    OverwritePolicy::check_distinct(["-", "-", "/dev/null", "/dev/null"]).unwrap();
    fs::write(&list, "").unwrap();
    fs::hard_link(&list, &other).unwrap();
    assert!(OverwritePolicy::check_distinct([&list, &other]).is_err());
}
