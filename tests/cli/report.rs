//! The HTML report of `polyseme compare`.

use serde_json::{Value, json};

use crate::browser;
use crate::support::Sandbox;

const MARKUP: &str = "</script><script>document.title = 'ran'</script> <!-- &amp; <b>";

/// A JSON record with spans, for a sentence that needs context to be translated correctly.
fn create_record_with_spans(target: &str, in_context: [Option<f64>; 2]) -> Value {
    let bank = json!([
        {"target": "rive", "context_free": 0.6, "in_context": in_context[0]},
        {"target": "banque", "context_free": 0.4, "in_context": in_context[1]},
    ]);
    json!({
        "translation": format!("la {target}"),
        "source": ["the", "bank"],
        "segments": [{"start": 0, "end": 1, "target": "la"}, {"start": 1, "end": 2, "target": target}],
        "spans": [
            {"start": 0, "end": 1, "candidates": [{"target": "la", "context_free": 1}]},
            {"start": 0, "end": 2, "candidates": [{"target": "<b>", "context_free": 0.25}]},
            {"start": 1, "end": 2, "candidates": bank},
        ],
    })
}

/// Writes a report of 3,000 sentences: one worse with PSD, one better, one with markup, the rest
/// equal.
fn create_sandbox_with_report() -> Sandbox {
    let sandbox = Sandbox::new();
    let write = |name: &str, first: [String; 2], line: &dyn Fn(&str) -> String| {
        let rest = (4..=3000).map(|number| line(&format!("phrase {number}")));
        let lines = first.into_iter().chain([line(MARKUP)]).chain(rest);
        sandbox.write(name, Vec::from_iter(lines).join("\n"));
    };
    let record = |text: &str| json!({"translation": text}).to_string();
    write("source", ["to the right", "the bank"].map(String::from), &str::to_owned);
    write("ref", ["à droite", "la banque"].map(String::from), &str::to_owned);
    write(
        "plain",
        [record("à droite"), create_record_with_spans("rive", [None; 2]).to_string()],
        &record,
    );
    write(
        "psd",
        [
            record("à raison"),
            create_record_with_spans("banque", [Some(0.1), Some(0.9)]).to_string(),
        ],
        &record,
    );
    let files = ["--source", "source", "--ref", "ref", "--system", "<i>plain=plain", "psd=psd"];
    sandbox.run(&[&["compare", "--metrics", "bleu,ter", "-o", "report.html"], &files[..]].concat());
    sandbox
}

#[test]
fn report_escapes_input_and_has_no_external_links() {
    let page = create_sandbox_with_report().read("report.html");
    assert!(page.contains("phrase 3000"));
    for absent in ["<script>document", "<b>", "<i>", "<!--", "http:", "https:"] {
        assert!(!page.contains(absent), "{absent}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn report_supports_sorting_searching_and_span_selection() {
    let sandbox = create_sandbox_with_report();
    for width in [1280, 500] {
        let mut actual =
            browser::evaluate_script(&sandbox, "report.html", width, include_str!("report.js"));
        let status = actual["status"].take();
        assert!(
            status.as_str().unwrap().contains("2 of 3000 differ (0.1%) · psd gains on 1"),
            "{status}"
        );
        assert!(actual["renderedCount"].take().as_u64().unwrap() < 200);
        let expected = json!({
            "status": null,
            "renderedCount": null,
            "rendersMore": true,
            "byGain": ["line 2", "line 1"],
            "byLoss": ["line 1", "line 2"],
            "removed": ["rive", "droite"],
            "added": ["banque", "raison"],
            "segments": ["the", "bank", "the", "bank"],
            "candidates": [
                "rive", "0.600", "–", "banque", "0.400", "–",
                "banque", "0.400", "0.900", "rive", "0.600", "0.100",
            ],
            "spans": ["the", "the bank"],
            "unusedSpan": ["<b>", "0.250", "–", "<b>", "0.250", "–"],
            "fitsWindow": true,
            "searchResults": [MARKUP, MARKUP, MARKUP, MARKUP],
            "names": ["<i>plain", "psd"],
            "title": "Translations compared · Polyseme",
        });
        assert_eq!(actual, expected);
    }
}
