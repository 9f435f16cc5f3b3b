//! `polyseme eval` and `polyseme compare`

use serde_json::Value;

use crate::support::{Sandbox, get_shared_path};

const REFERENCE: &str =
    "The bank is on the right.\nI would like to book a room.\nThat is the last case.\n";
const OUTPUT: &str =
    "The shore is on the right.\nI would like a room book.\nThat is the last case.\n";

/// For expected scores that are known to at least four decimals.
const TOLERANCE: f64 = 0.001;

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ref", REFERENCE);
    sandbox.write("out", OUTPUT);
    sandbox
}

fn run_json(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&sandbox.run(&[args, &["--format", "json"]].concat())).unwrap()
}

#[test]
fn eval_prints_the_metrics_and_a_signature() {
    let sandbox = create_sandbox();
    let scores = run_json(&sandbox, &["eval", "out", "ref"]);
    for metric in ["bleu", "nist", "meteor_nosyn", "ter", "wer", "per", "cder", "chrf"] {
        assert!(scores[metric].as_f64().unwrap() > 0.0, "{metric}");
    }
    assert_eq!(scores["per"], 200.0 / 21.0);
    assert!(scores["signature"].as_str().unwrap().starts_with("nrefs:1|case:mixed|tok:13a|"));
    let text = sandbox
        .pipe(&["eval", "-", "ref", "--metrics", "per", "--lowercase"], OUTPUT.to_uppercase());
    assert!(
        text.starts_with("PER               9.52\nSignature        nrefs:1|case:lc|"),
        "{text}"
    );
}

#[test]
fn json_lines_score_like_their_translations() {
    let sandbox = create_sandbox();
    let lines = OUTPUT.lines().map(|line| format!("{{\"score\":-1,\"translation\":\"{line}\"}}\n"));
    let lines = lines.collect::<String>();
    sandbox.write("lines", &lines);
    assert_eq!(sandbox.run(&["eval", "lines", "ref"]), sandbox.run(&["eval", "out", "ref"]));
    sandbox.write("lines", &lines[..lines.len() - 5]);
    sandbox.assert_fails(&["eval", "lines", "ref"], &["lines, line 3", "invalid JSON"]);
}

#[test]
fn unsegmented_chinese_is_split_into_characters() {
    let sandbox = Sandbox::new();
    sandbox.write("ref", "银行在右边\n");
    sandbox.write("out", "银行在左边\n");
    let scores = run_json(&sandbox, &["eval", "out", "ref", "--tokenize-ter"]);
    assert_eq!([&scores["wer"], &scores["ter"]], [20.0, 20.0]);
    let run = sandbox.command(&["eval", "out", "ref", "--tokenize", "13a"]).assert().success();
    assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("use --tokenize zh"));
}

#[test]
fn other_unspaced_scripts_are_named_and_scored_by_character() {
    let sandbox = Sandbox::new();
    for (name, reference, output, expected_wer) in [
        ("Japanese", "銀行は右側にあります", "銀行は左側にあります", 10.0),
        ("Thai", "ฉันชอบแมว1", "ฉันชอบหมา1", 20.0),
    ] {
        sandbox.write("ref", reference);
        sandbox.write("out", output);
        let scores = run_json(&sandbox, &["eval", "out", "ref"]);
        assert_eq!(scores["wer"], expected_wer);
        assert!(scores["signature"].as_str().unwrap().contains("|tok:char|"));
        assert_eq!(scores, run_json(&sandbox, &["eval", "out", "ref", "--tokenize", "char"]));
        let run = sandbox.command(&["eval", "out", "ref"]).assert().success();
        let stderr = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(stderr.contains(&format!("unsegmented {name}: using --tokenize char")), "{stderr}");
    }
}

#[test]
fn trailing_blank_lines_do_not_change_the_score_of_json_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("ref", "the bank\n");
    for trailer in ["", "\n", " \r\n\n\n"] {
        sandbox.write("out", format!("{{\"translation\":\"the shore\"}}\n{trailer}"));
        assert_eq!(run_json(&sandbox, &["eval", "out", "ref", "--metrics", "wer"])["wer"], 50.0);
    }
}

#[test]
fn meteor_matches_synonyms_from_the_given_wordnet() {
    let sandbox = create_sandbox();
    for part_of_speech in ["noun", "verb", "adj", "adv"] {
        sandbox.write(&format!("index.{part_of_speech}"), "");
        sandbox.write(&format!("{part_of_speech}.exc"), "");
    }
    sandbox.write("index.noun", "bank n 1 0 1 0 00000010\nshore n 1 0 1 0 00000010\n");
    let scores = run_json(&sandbox, &["eval", "out", "ref", "--wordnet", "."]);
    // Of 20 output and 21 reference tokens, all 20 match in 6 chunks; without synonyms, 19 in 7.
    for (metric, match_count, chunk_count) in [("meteor", 20.0, 6.0), ("meteor_nosyn", 19.0, 7.0)] {
        let f_mean = 10.0 * match_count / (20.0 + 9.0 * 21.0);
        let expected = 100.0 * f_mean * (1.0 - 0.5 * f64::powi(chunk_count / match_count, 3));
        assert!((scores[metric].as_f64().unwrap() - expected).abs() < 1e-9, "{metric}: {scores}");
    }
}

#[test]
fn invalid_input_errors_name_the_file() {
    let sandbox = create_sandbox();
    sandbox.write("short", "one\ntwo\n");
    let counts = ["short has 2 lines", "ref has 3"];
    sandbox.assert_fails(&["eval", "short", "ref"], &counts);
    sandbox.assert_fails(&["eval", "out", "ref", "short"], &counts);
    sandbox.assert_fails(&["compare", "--ref", "ref", "--system", "a=short"], &counts);
    sandbox.assert_fails(
        &["compare", "--source", "short", "--ref", "ref", "--system", "out"],
        &counts,
    );
    sandbox.write("empty", "");
    sandbox.assert_fails(&["eval", "empty", "empty"], &["no sentences"]);
    sandbox.write("long", format!("a\nb\n{}\n", "word ".repeat(20_000)));
    sandbox.assert_fails(&["eval", "long", "ref"], &["long, line 3", "64 KiB"]);
    sandbox.assert_fails(&["eval", "out", "ref", "--wordnet", "."], &["no WordNet"]);
}

#[test]
fn compare_replaces_only_a_previous_report_unless_forced() {
    let sandbox = create_sandbox();
    sandbox.write("source", "a\nb\nc\n");
    let compare = ["compare", "--source", "source", "--ref", "ref", "--system", "a=out", "-o"];
    let create_args = |rest: &[&'static str]| [&compare[..], rest].concat();
    for input in ["source", "ref", "./out"] {
        let contents = sandbox.read(input);
        sandbox.assert_fails(&create_args(&[input, "--force"]), &["both an input and an output"]);
        assert_eq!(sandbox.read(input), contents);
    }
    for contents in [REFERENCE, "<!DOCTYPE html>\n<title>Home</title>\n"] {
        sandbox.write("other", contents);
        sandbox.assert_fails(&create_args(&["other"]), &["other", "is not a previous output"]);
        assert_eq!(sandbox.read("other"), contents);
    }
    sandbox.run(&create_args(&["other", "--force"]));
    sandbox.run(&create_args(&["other", "--seed", "2"]));
    assert!(sandbox.read("other").contains("seed 2"));
}

#[test]
fn against_adds_p_values_to_the_table_and_the_report() {
    let sandbox = create_sandbox();
    let compare = ["compare", "--ref", "ref", "--system", "none=out", "wsd=ref", "psd=ref"];
    let args = [&compare[..], &["--against", "wsd", "-o", "report.html"]].concat();
    let table = run_json(&sandbox, &args);
    let bleu = &table["test_sets"][0]["systems"][2]["scores"]["bleu"];
    assert_eq!(bleu["p_values_against"]["wsd"], 1.0);
    assert!(bleu["p_value"].as_f64().unwrap() < 0.5);
    assert!(sandbox.read("report.html").contains("p vs wsd 1.000"));
    let args = [&compare[..], &["--against", "mine"]].concat();
    sandbox.assert_fails(&args, &["unknown system `mine`", "none, wsd, psd"]);
}

#[test]
fn identical_systems_have_p_value_1_for_any_thread_count() {
    let sandbox = create_sandbox();
    let compare = ["compare", "--ref", "ref", "--system", "a=out", "b=out", "c=out", "c=ref"];
    let table = run_json(&sandbox, &[&compare[..], &["--threads", "1"]].concat());
    assert_eq!(table, run_json(&sandbox, &[&compare[..], &["--threads", "3"]].concat()));
    let systems = &table["test_sets"][0]["systems"];
    let available =
        systems[1]["scores"].as_object().unwrap().values().filter(|score| !score.is_null());
    assert!(available.filter(|score| score["p_value"] == 1.0).count() >= 8);
    assert_eq!(systems[2]["runs"], 2);
}

#[track_caller]
fn assert_scores(files: &[&str], flags: &[&str], expected: &[(&str, f64)], tolerance: f64) {
    let files: Vec<_> =
        files.iter().map(|name| get_shared_path(&format!("metrics/wmt22/{name}"))).collect();
    let metrics = Vec::from_iter(expected.iter().map(|(metric, _)| *metric)).join(",");
    let mut args = vec!["eval", "--metrics", &metrics];
    args.extend(files.iter().map(String::as_str).chain(flags.iter().copied()));
    let scores = run_json(&Sandbox::new(), &args);
    for (metric, expected) in expected {
        let score = scores[metric].as_f64().unwrap();
        assert!(
            (score - expected).abs() < tolerance,
            "{metric} of {files:?}: {score}, not {expected}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn bleu_and_chrf_equal_the_official_wmt22_scores() {
    let official =
        std::fs::read_to_string(get_shared_path("metrics/wmt22/official-scores.tsv")).unwrap();
    assert_eq!(official.lines().count(), 31);
    for line in official.lines().skip(1) {
        let [pair, system, _, _, column, score] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("unexpected line: {line}")
        };
        let (metric, references) = column.split_once('-').unwrap();
        let mut files = vec![format!("{pair}.{system}")];
        files.extend(
            references.replace("all", "AB").chars().map(|name| format!("{pair}.ref.{name}")),
        );
        let files: Vec<_> = files.iter().map(String::as_str).collect();
        assert_scores(&files, &[], &[(metric, score.parse().unwrap())], TOLERANCE);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn scores_equal_those_of_the_standard_scorers() {
    // TER and BLEU are sacrebleu 2.6's, NIST is mteval-v13a's.
    let english = ["zh-en.Online-B", "zh-en.ref.A"];
    let two_references = ["zh-en.DLUT", "zh-en.ref.A", "zh-en.ref.B"];
    let chinese = ["en-zh.Online-W", "en-zh.ref.A", "en-zh.ref.B"];
    assert_scores(&english, &[], &[("ter", 60.0802), ("nist", 7.8307)], TOLERANCE);
    assert_scores(&two_references, &[], &[("nist", 8.1729)], TOLERANCE);
    assert_scores(&chinese[..2], &[], &[("ter", 102.3250)], TOLERANCE);
    assert_scores(&chinese, &[], &[("ter", 92.1860)], TOLERANCE);
    assert_scores(&english, &["--tokenize", "intl"], &[("bleu", 29.0098)], TOLERANCE);
    assert_scores(&chinese, &["--tokenize", "intl"], &[("bleu", 15.5459)], TOLERANCE);
    // Moses' evaluator prints one minus these rates, to four decimals: two as a percentage.
    assert_scores(&english, &["--tokenize", "none"], &[("wer", 65.68), ("cder", 58.20)], 0.005);
}
