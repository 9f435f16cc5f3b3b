//! `polyseme explain`

use serde_json::Value;

use crate::fixtures::write_demo_split;
use crate::support::Sandbox;

const SENTENCE: &str = "Turn right at the bank, Zyx.";

#[test]
fn the_explanation_agrees_with_translate_and_its_terms_add_up() {
    let sandbox = Sandbox::new();
    write_demo_split(&sandbox, "train", 400);
    sandbox.run(&["train", "train.en", "train.fr", "-o", "model"]);
    let record = sandbox.pipe(&["translate", "model", "--format", "json"], SENTENCE);
    let record: Value = serde_json::from_str(&record).unwrap();
    let text = sandbox.run(&["explain", "model", SENTENCE]);

    let translation = text.lines().find(|line| line.starts_with("Translation")).unwrap();
    assert!(translation.ends_with(record["translation"].as_str().unwrap()), "{text}");
    let segments = record["segments"].as_array().unwrap();
    assert_eq!(text.matches('✓').count() + 1, segments.len(), "{text}");
    for part in ["Without context", "in context", "moved by", "not in the phrase table"] {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }

    let features = text.lines().skip_while(|line| !line.starts_with("Feature")).skip(1);
    let parse_term =
        |line: &str| line.split_whitespace().nth_back(1).unwrap().parse::<f64>().unwrap();
    let sum: f64 = features.filter(|line| line.ends_with('%')).map(parse_term).sum();
    assert!((sum - record["score"].as_f64().unwrap()).abs() < 0.02, "{text}");

    let baseline =
        sandbox.pipe(&["explain", "model", "-", "--sense", "none", "--all-spans"], SENTENCE);
    assert!(baseline.contains("(not used)") && !baseline.contains("in context"), "{baseline}");
}
