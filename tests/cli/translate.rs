//! `polyseme translate`

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::fixtures::create_imported_model;
use crate::support::Sandbox;

fn spawn_translator(sandbox: &Sandbox) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_polyseme"));
    command.arg("translate").arg(sandbox.path("model"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn every_line_gets_one_line_on_any_number_of_threads() {
    let sandbox = create_imported_model();
    let input = "\u{feff}la maison bleue \r\n\n   \n||| <s> maison\n".repeat(300) + "la";
    let expected = "the blue house\n\n\n||| <s> house\n".repeat(300) + "the\n";
    for threads in ["1", "3"] {
        assert_eq!(
            sandbox.pipe(&["translate", "model", "--threads", threads], input.clone()),
            expected
        );
    }
}

#[test]
fn a_pipe_is_translated_line_by_line() {
    let sandbox = create_imported_model();
    let mut child = spawn_translator(&sandbox);
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (line, expected) in [("", ""), ("maison", "house"), ("la", "the")] {
        writeln!(input, "{line}").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), expected);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_output_ends_the_run_quietly() {
    let sandbox = create_imported_model();
    let mut child = spawn_translator(&sandbox);
    drop(child.stdout.take());
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "la").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn json_holds_the_score_and_the_list() {
    let record =
        create_imported_model().pipe(&["translate", "model", "--spans", "--n-best", "5"], "maison");
    let record: Value = serde_json::from_str(&record).unwrap();
    assert_eq!(record["translation"], "house");
    assert!((record["score"].as_f64().unwrap() + 2.2248).abs() < 1e-3);
    assert_eq!(record["n_best"][1]["translation"], "home");
    assert_eq!(record["spans"][0]["candidates"].as_array().unwrap().len(), 2);
}

#[test]
fn markup_forces_terms() {
    let sandbox = create_imported_model();
    let arguments = ["translate", "model", "--xml-input", "exclusive"];
    assert_eq!(
        sandbox.pipe(&arguments, r#"la <term translation="Manor">maison</term>"#),
        "the Manor\n"
    );
    sandbox.write("input", "la\nla <term>maison\n");
    sandbox
        .assert_fails(&[&arguments[..], &["input"]].concat(), &["input, line 2", "never closed"]);
}

#[test]
fn long_lines_translate_up_to_the_limits() {
    let sandbox = create_imported_model();
    let translation = sandbox.pipe(&["translate", "model"], "la maison bleue ".repeat(1000));
    assert_eq!(translation.trim_end(), "the blue house ".repeat(1000).trim_end());
    sandbox.write("many-words", "la ".repeat(20_001) + "\nla\n");
    sandbox.command(&["translate", "model", "many-words"]).assert().stdout("\nthe\n");
    sandbox.assert_fails(
        &["translate", "model", "many-words"],
        &["many-words, line 1", "limit is 20000"],
    );
    sandbox.write("many-bytes", "la ".repeat(1 << 20));
    sandbox.assert_fails(&["translate", "model", "many-bytes"], &["many-bytes, line 1", "1 MiB"]);
}

#[test]
fn an_incomplete_model_is_reported() {
    let sandbox = create_imported_model();
    sandbox.assert_fails(&["translate", "."], &["is not a model"]);
    sandbox.assert_fails(
        &["translate", "model", "--sense", "psd"],
        &["no sense model", "--sense none"],
    );
    let settings = sandbox.read("model/model.toml");
    for (end, _) in settings.trim_end().match_indices('\n') {
        sandbox.write("model/model.toml", &settings[..end]);
        sandbox.assert_fails(&["translate", "model"], &["model.toml is corrupted"]);
    }
    sandbox.write("model/model.toml", settings.replace("format = 1", "format = 9"));
    sandbox.assert_fails(&["translate", "model"], &["format 9", "upgrade"]);
}
