//! The joint system, which also reads the translation so far.

use serde_json::Value;

use crate::fixtures::{copy_stored_model, create_monotone_corpus, write_demo_split};
use crate::support::{Sandbox, split_arguments};

/// `un` has two translations, and that of `chose` agrees with it. The source does not tell which,
/// and the unigram language model and one-word phrases cannot.
fn create_agreement_model() -> Sandbox {
    let pairs =
        [("un petit chose", "a small cat"), ("un petit chose", "two small cats")].repeat(12);
    let sandbox = create_monotone_corpus(&pairs);
    let flags = "--tokenized --alignment links --max-phrase-length 1 --lm-order 1 -o model";
    sandbox.run(&split_arguments(&format!("train text.fr text.en {flags}")));
    sandbox
}

#[test]
fn the_joint_system_makes_words_agree_with_forced_ones() {
    let sandbox = create_agreement_model();
    let input =
        "<w translation=\"a\">un</w> petit chose\n<w translation=\"two\">un</w> petit chose\n";
    let translate = |sense| {
        sandbox.pipe(&["translate", "model", "--xml-input", "exclusive", "--sense", sense], input)
    };
    assert_eq!(translate("joint"), "a small cat\ntwo small cats\n");
    let psd_output = translate("psd");
    let last_words = Vec::from_iter(psd_output.lines().map(|line| line.rsplit(' ').next()));
    assert_eq!(last_words[0], last_words[1]);

    let explanation = sandbox.run(&["explain", "model", "un petit chose", "--sense", "joint"]);
    assert!(
        explanation.contains("JointWord") && explanation.contains("JointJump"),
        "{explanation}"
    );
}

#[test]
fn a_moses_feature_line_gives_the_joint_systems_translations() {
    let sandbox = create_agreement_model();
    sandbox.run(&["export", "model", "-o", "text"]);
    // The sandbox's path has a space, so the exported paths are relative.
    let ini = sandbox.read("text/moses.ini").replace("path=", "path=text/");
    sandbox.write(
        "joint.ini",
        ini.replace("[feature]\n", "[feature]\nJointSense name=Joint0 path=model\n"),
    );
    let input =
        "<w translation=\"a\">un</w> petit chose\n<w translation=\"two\">un</w> petit chose\n";
    let output = sandbox.pipe(&["-f", "joint.ini", "-xml-input", "exclusive"], input);
    assert!(output.lines().map(str::trim).eq(["a small cat", "two small cats"]), "{output}");
}

#[test]
fn an_experiment_tests_the_joint_system_against_psd() {
    let sandbox = Sandbox::new();
    write_demo_split(&sandbox, "train", 150);
    write_demo_split(&sandbox, "dev", 10);
    sandbox.run(&split_arguments("train train.en train.fr -o model"));
    let sets = "--dev dev.en dev.fr --test dev.en dev.fr --runs 1 --iterations 1";
    sandbox
        .run(&split_arguments(&format!("experiment model {sets} --systems psd,joint -o results")));
    let table = sandbox.read("results/table2.txt");
    assert!(table.contains("Joint (PSD and history)") && table.contains("p vs PSD"), "{table}");
    assert!(sandbox.read("results/weights/joint.1.toml").contains("JointWord"));
}

#[test]
fn a_preferred_joint_system_is_tuned_last_and_then_becomes_the_default() {
    let sandbox = copy_stored_model("format-2/compact");
    sandbox.write(
        "model/model.toml",
        format!("prefers_joint = true\n{}", sandbox.read("model/model.toml")),
    );
    let uses_joint_model = || {
        sandbox
            .pipe(&["translate", "model", "--format", "json"], "The bank.\n")
            .contains("JointWord")
    };
    assert!(!uses_joint_model());
    write_demo_split(&sandbox, "dev", 5);
    let log = sandbox.capture_stderr(&split_arguments("tune model dev.en dev.fr --iterations 1"));
    let offsets =
        ["none", "psd", "joint"].map(|name| log.find(&format!("Tuning `{name}`")).unwrap());
    assert!(offsets.is_sorted() && uses_joint_model(), "{log}");
}

#[test]
fn a_model_of_format_1_has_no_joint_system() {
    let sandbox = copy_stored_model("format-1/network");
    sandbox.assert_fails(
        &["translate", "model", "--sense", "joint"],
        &["has no joint model", "train it again"],
    );
}

#[test]
fn a_stored_compact_model_translates_with_the_same_scores() {
    let sandbox = copy_stored_model("format-2/compact");
    for (sense, score) in [("none", 1.211), ("psd", 0.906), ("joint", 0.566)] {
        let arguments = ["translate", "model", "--sense", sense, "--format", "json"];
        let output: Value =
            serde_json::from_str(&sandbox.pipe(&arguments, "The bank is closed.\n")).unwrap();
        assert_eq!(output["translation"], "La banque est fermée.");
        assert!((output["score"].as_f64().unwrap() - score).abs() < 1e-2, "{output}");
    }
}
