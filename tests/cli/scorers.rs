//! Sense scorers that users write, in Rust and as programs.

#[path = "../../examples/scorer.rs"]
mod example;

use serde_json::Value;

use crate::fixtures::{create_ambiguous_model, create_imported_model};
use crate::support::Sandbox;

const HANDSHAKE: &str = r#"echo '{"name": "mine", "features": [{"name": "Mine", "weight": 10}]}'"#;

fn create_tuning_sandbox() -> Sandbox {
    let sandbox = create_imported_model();
    sandbox.write("dev.fr", "la maison bleue la maison\nla maison la maison\n");
    sandbox.write("dev.en", "the blue home the home\nthe home the home\n");
    sandbox.write("input", "maison\n");
    sandbox
}

#[test]
fn the_rust_example_tunes_and_its_weights_need_it() {
    let sandbox = create_tuning_sandbox();
    // With the first line, the default optimizer's expected BLEU has a local maximum at the start.
    sandbox.write("dev.fr", "la maison la maison\n");
    sandbox.write("dev.en", "the home the home\n");
    assert_eq!(sandbox.run(&["translate", "model", "dev.fr"]), "the house the house\n");
    let [model, source, reference] =
        ["model", "dev.fr", "dev.en"].map(|name| sandbox.path(name).display().to_string());
    assert_eq!(example::run(&model, &source, &reference).unwrap(), "the home the home");
    assert!(sandbox.read("model/model.toml").contains("Cognates = ["));
    sandbox.assert_fails(
        &["translate", "model", "input", "--system", "cognates"],
        &["Cognates", "--scorer"],
    );
}

#[test]
fn the_python_example_is_tuned_like_any_feature() {
    let sandbox = create_tuning_sandbox();
    sandbox.write("my scorer.py", include_str!("../../examples/scorer.py"));
    let run_with_scorer = |arguments: &[&str]| {
        sandbox.run(&[arguments, &["--scorer", "python3 'my scorer.py'"]].concat())
    };
    run_with_scorer(&["tune", "model", "dev.fr", "dev.en", "--optimizer", "mert"]);
    assert!(sandbox.read("model/model.toml").contains("[systems.echo.weights]"));
    let records = run_with_scorer(&["translate", "model", "dev.fr", "--format", "json"]);
    let first: Value = serde_json::from_str(records.lines().next().unwrap()).unwrap();
    assert_eq!(first["translation"], "the blue home the home");
    assert!(first["features"]["Echo"][0].as_f64().unwrap() > 0.0);
}

#[test]
fn a_program_decides_between_candidates() {
    let sandbox = create_tuning_sandbox();
    sandbox.write(
        "scorer",
        format!("{HANDSHAKE}\nwhile read -r line; do echo '{{\"scores\": [[[0], [1]]]}}'; done"),
    );
    assert_eq!(sandbox.run(&["translate", "model", "input"]), "house\n");
    assert_eq!(sandbox.run(&["translate", "model", "input", "--scorer", "sh scorer"]), "home\n");
    let explanation = sandbox.run(&["explain", "model", "maison", "--scorer", "sh scorer"]);
    assert!(explanation.contains("0.269") && explanation.contains("0.731"), "{explanation}");
}

#[test]
fn programs_combine_with_each_other_and_with_psd() {
    let sandbox = create_ambiguous_model();
    let program = include_str!("../../examples/scorer.py");
    sandbox.write("first.py", program);
    sandbox.write("second.py", program.replace("echo", "other").replace("Echo", "Other"));
    let list_features = |flags: &[&str]| {
        let arguments = ["translate", "model", "--format", "json", "--scorer", "python3 first.py"];
        let record = sandbox.pipe(&[&arguments, flags].concat(), "juge d avocat");
        let features = serde_json::from_str::<Value>(&record).unwrap()["features"].to_string();
        ["Echo", "Other", "Sense"].map(|name| features.contains(name))
    };
    assert_eq!(list_features(&[]), [true, false, false]);
    assert_eq!(list_features(&["--sense", "psd", "--scorer", "python3 second.py"]), [true; 3]);
}

#[test]
fn a_lingering_program_and_its_children_are_killed() {
    let sandbox = create_tuning_sandbox();
    let respond = r#"while read -r line; do echo '{"scores": [[[0], [1]]]}'; done"#;
    sandbox.write("scorer", format!("{HANDSHAKE}\n{respond}\n(sleep 30; touch survived)"));
    // This returns only once every process has closed the inherited standard error.
    let arguments =
        ["translate", "model", "input", "--scorer", "sh scorer", "--scorer-timeout", "2"];
    assert_eq!(sandbox.run(&arguments), "home\n");
    assert!(!sandbox.path("survived").exists());
}

#[test]
fn a_faulty_program_ends_the_run_with_the_cause() {
    let sandbox = create_tuning_sandbox();
    let cases = [
        ("exit 3", "ended (exit status: 3) before sending"),
        ("exec sleep 60", "no response within 2 s"),
        (r#"echo '{"scores": []}'"#, "has 0 spans, expected 1"),
        (r#"echo '{"scores": [[[1]]]}'"#, "has 1 candidates for span 0, expected 2"),
        (r#"echo '{"scores": [[[1, 2], [1]]]}'"#, "2 scores for a candidate, expected 1"),
        (r#"echo '{"scores": [[[NaN], [1]]]}'"#, "NaN"),
        (r#"echo '{"scores": [[[1e99], [1]]]}'"#, "finite"),
    ];
    for (behaviour, cause) in cases {
        sandbox.write("scorer", format!("{HANDSHAKE}\nread -r line\n{behaviour}"));
        let arguments =
            ["translate", "model", "input", "--scorer", "sh scorer", "--scorer-timeout", "2"];
        sandbox.assert_fails(&arguments, &["input, line 1", cause]);
    }
    sandbox.assert_fails(
        &["translate", "model", "--scorer", "echo hello"],
        &["first line must be like"],
    );
    sandbox.assert_fails(&["translate", "model", "--scorer", "./missing"], &["cannot be started"]);
}
