//! Files of every format version still open, and give what they gave when they were written.

use serde_json::Value;

use crate::fixtures::copy_stored_model;
use crate::support::Sandbox;

const SOURCE: &str = "Le chien mange un avocat.\n";
const TARGET: &str = "The dog eats an avocado.\n";

fn get_stored_path(name: &str) -> String {
    format!("{}/tests/stored/format-1/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn models_translate_with_the_same_scores() {
    for (model, score) in [("network", 4.0191), ("ensemble", 4.2542)] {
        let arguments = ["translate", &get_stored_path(model), "--format", "json"];
        let output: Value = serde_json::from_str(&Sandbox::new().pipe(&arguments, SOURCE)).unwrap();
        assert_eq!(output["translation"], TARGET.trim_end());
        assert!((output["score"].as_f64().unwrap() - score).abs() < 1e-3, "{output}");
    }
}

#[test]
fn an_aligner_gives_the_same_links() {
    let sandbox = Sandbox::new();
    sandbox.write("source", SOURCE);
    sandbox.write("target", TARGET);
    let links = sandbox.run(&["align", "source", "target", "--load", &get_stored_path("aligner")]);
    assert_eq!(links, "0-0 1-1 2-2 3-3 4-4\n");
}

#[test]
fn sense_classifiers_give_the_same_probabilities() {
    for (file, expected) in [("sample-ensemble.bin", 0.9687), ("sample-network.bin", 0.6761)] {
        let arguments = ["sense", "test", &get_stored_path(file), "-", "--guesses"];
        let prediction =
            Sandbox::new().pipe(&arguments, "avocat\tfruit\t3\tPaul mange un avocat .\n");
        let probability = prediction.trim_end().strip_prefix("avocat\tfruit\tfruit\t").unwrap();
        assert!((probability.parse::<f32>().unwrap() - expected).abs() < 1e-3, "{prediction}");
    }
}

#[test]
fn a_model_without_code_classes_keeps_codes_and_tags() {
    let input = "Le <b>chien</b> mange {chat}.\nLe Chien Mange un Avocat\n";
    let output = Sandbox::new().pipe(&["translate", &get_stored_path("network")], input);
    assert_eq!(output, "The <b>dog</b> eats {chat}.\nThe Dog Eats an Avocado\n");
}

#[test]
fn a_model_of_format_2_applies_its_code_classes_and_orthography() {
    let model = format!("{}/tests/stored/format-2/raw-text", env!("CARGO_MANIFEST_DIR"));
    let output = Sandbox::new().pipe(&["translate", &model], "Delete {name}?\n47 dogs\n");
    assert_eq!(output, "{name} p+ta?\n४७ k+ri+\n");
}

#[test]
fn a_model_of_a_small_corpus_guesses_with_the_same_scores() {
    let model = format!("{}/tests/stored/format-2/small-corpus", env!("CARGO_MANIFEST_DIR"));
    for (source, target, score) in [
        ("миледоо Бимено", "read Bimeno", -198.4196),
        ("мидома до 470", "we sleep to-470", -195.1184),
    ] {
        let arguments = ["translate", &model, "--format", "json"];
        let output: Value = serde_json::from_str(&Sandbox::new().pipe(&arguments, source)).unwrap();
        assert_eq!(output["translation"], target);
        assert!((output["score"].as_f64().unwrap() - score).abs() < 1e-2, "{output}");
    }
}

#[test]
fn a_translation_memory_and_a_log_of_updates_give_their_translations() {
    // Opening writes the updates' cache, so the model is copied.
    let sandbox = copy_stored_model("format-2/memory");
    let output = sandbox.pipe(&["translate", "model"], "Page 4 of 9\nOpen the wombat\nwombat\n");
    assert_eq!(output, "Sur 9 pages, la page 4\nOuvrir le phascolome\nphascolome\n");
}
