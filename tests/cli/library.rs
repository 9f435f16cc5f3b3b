//! The Rust API's requests and responses.

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use polyseme::decoder::{Error as DecoderError, NBest};
use polyseme::model::Sense;
use polyseme::preprocessing::MarkupMode;
use polyseme::{Error, Model, ProcessScorer, Request};

use crate::fixtures::create_imported_model;

#[test]
fn a_response_serializes_as_the_command_line_prints_it() {
    let sandbox = create_imported_model();
    let translator = Model::open(sandbox.path("model")).unwrap().translator(Sense::None).unwrap();
    let line = r#"la maison <n translation="red">bleue</n>"#;
    let mut request = Request { markup: MarkupMode::Exclusive.into(), ..Request::new(line) };
    request.options.n_best = Some(NBest { count: 3, distinct: true });
    (request.options.spans, request.options.confidence) = (true, true);
    let response = translator.translate_with(&request).unwrap();
    assert_eq!((response.best.text.as_str(), response.n_best.len()), ("the red house", 3));
    let arguments = ["translate", "model", "--spans", "--n-best", "3", "--xml-input", "exclusive"];
    assert_eq!(serde_json::to_string(&response).unwrap() + "\n", sandbox.pipe(&arguments, line));
}

#[test]
fn a_failed_request_does_not_affect_its_batch() {
    let sandbox = create_imported_model();
    let translator = Model::open(sandbox.path("model")).unwrap().translator(Sense::None).unwrap();
    let mut requests = vec![Request::new("la maison bleue"); 3];
    requests[0].options.deadline = Some(Instant::now());
    requests[1].options.beam = Some(0);
    let results = translator.translate_batch(&requests);
    assert!(matches!(results[0], Err(Error::Decoder(DecoderError::DeadlineExceeded))));
    assert!(matches!(results[1], Err(Error::Decoder(_))));
    assert_eq!(results[2].as_ref().unwrap().best.text, "the blue house");
}

#[test]
fn a_scorer_process_restarts_after_a_failure() {
    let sandbox = create_imported_model();
    let script = r#"echo '{"name": "mine", "features": [{"name": "Mine", "weight": 10}]}'
        [ -e crashed ] || { touch crashed; exit 1; }
        while read -r line; do echo '{"scores": [[[0], [1]]]}'; done"#;
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(sandbox.path(""));
    let timeout = Duration::from_secs(2);
    let scorer = Arc::new(ProcessScorer::start(command, timeout).unwrap());
    let model = Model::open(sandbox.path("model")).unwrap();
    let translator = model.translator_with("mine", Some(scorer)).unwrap();
    assert!(translator.translate("maison").is_err());
    std::thread::sleep(timeout);
    assert_eq!(translator.translate("maison").unwrap(), "home");
}
