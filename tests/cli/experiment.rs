//! `polyseme experiment` and `polyseme demo`

use serde_json::Value;

use crate::fixtures::write_demo_split;
use crate::support::{Sandbox, split_arguments};

const FAST_FLAGS: [&str; 6] = ["--iterations", "1", "--n-best", "20", "--metrics", "bleu,ter"];

/// Trains on Chinese in which 打 has two translations.
fn create_chinese_model() -> Sandbox {
    let sandbox = Sandbox::new();
    let pairs = [
        ("我 打 电话", "i make calls", "0-0 1-1 2-2"),
        ("我 打 篮球", "i play basketball", "0-0 1-1 2-2"),
        ("我们 打 篮球", "we play basketball", "0-0 1-1 2-2"),
        ("很 好", "very good", "0-0 1-1"),
    ];
    let join_side = |side: fn(&(&'static str, &'static str, &'static str)) -> &'static str| {
        pairs.iter().flat_map(|pair| [side(pair), "\n"]).collect::<String>()
    };
    sandbox.write("zh", join_side(|pair| pair.0).repeat(11));
    sandbox.write("en", join_side(|pair| pair.1).repeat(11));
    sandbox.write("links", join_side(|pair| pair.2).repeat(11));
    sandbox.run(&["train", "zh", "en", "--tokenized", "--alignment", "links", "-o", "model"]);
    sandbox.write("test.zh", "我 打 篮球\n很 好\n");
    sandbox.write("test.en", "i play basketball\nvery good\n");
    sandbox
}

fn run_experiment(sandbox: &Sandbox, arguments: &str) -> String {
    let arguments: Vec<&str> = arguments.split(' ').collect();
    sandbox.run(&[&["experiment", "model", "-o", "out"], &arguments[..], &FAST_FLAGS].concat())
}

fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

#[test]
fn chinese_gets_all_five_systems_and_their_counts() {
    let sandbox = create_chinese_model();
    let summary =
        run_experiment(&sandbox, "--dev zh en --test test.zh test.en --test zh en --runs 1");
    assert!(summary.contains("zh is the tuning set"), "{summary}");
    assert!(sandbox.read("out/table1.tex").contains("WSD (nouns and verbs)"));
    let table2 = sandbox.read("out/table2.md");
    assert!(table2.contains("PSD (all phrases)") && !table2.contains("nouns"), "{table2}");

    let counts = read_json(&sandbox, "out/counts.json");
    let test_counts = counts.as_array().unwrap().iter().filter(|row| row["test_set"] == "test.zh");
    let test_counts: Vec<_> = test_counts.collect();
    // Five words, of which 打 and 篮球 are a verb and a noun; 打 alone occurs over 30 times.
    assert_eq!(Vec::from_iter(test_counts.iter().map(|row| &row["targets"])), [5, 2, 1, 9]);
    assert_eq!(test_counts[2]["senses_per_target"], 2.0);
    assert_eq!(test_counts[2]["instances_per_target"], 33.0);
}

#[test]
fn the_weights_of_a_run_reproduce_its_output_and_score() {
    let sandbox = Sandbox::new();
    [("train", 150), ("dev", 20), ("test", 20)].into_iter().for_each(|(split, line_count)| {
        write_demo_split(&sandbox, split, line_count);
    });
    sandbox.run(&["train", "train.en", "train.fr", "-o", "model"]);
    let original_config = sandbox.read("model/model.toml");
    let sets = "--dev dev.en dev.fr --test test.en test.fr";
    let summary = run_experiment(&sandbox, &format!("{sets} --runs 2"));
    assert!(summary.contains("WSD (nouns and verbs) is left out: it needs"), "{summary}");
    assert_eq!(sandbox.read("model/model.toml"), original_config);

    sandbox.write("model/model.toml", original_config + &sandbox.read("out/weights/psd.2.toml"));
    let output = sandbox.read("out/outputs/1-test.en/psd.2.txt");
    assert_eq!(sandbox.run(&["translate", "model", "test.en"]), output);

    // Stored weights are ignored, and the larger experiment's files are removed.
    run_experiment(&sandbox, &format!("{sets} --runs 1 --seed 2 --systems psd --threads 1"));
    assert_eq!(sandbox.read("out/outputs/1-test.en/psd.1.txt"), output);
    assert!(!sandbox.path("out/weights/psd.2.toml").exists());
    let eval_arguments =
        ["eval", "out/outputs/1-test.en/psd.1.txt", "test.fr", "--metrics", "bleu"];
    let bleu = sandbox.run(&eval_arguments).split_whitespace().nth(1).unwrap().to_owned();
    assert!(sandbox.read("out/table2.txt").contains(&bleu), "{bleu}");
}

#[test]
fn a_scorer_is_added_to_the_baseline_and_to_psd_on_one_file_sets() {
    let sandbox = create_chinese_model();
    sandbox.write("scorer.py", include_str!("../../examples/scorer.py"));
    sandbox.write("set.tsv", "我 打 篮球\ti play basketball\n很 好\tvery good\n");
    let arguments =
        split_arguments("experiment model -o out --dev set.tsv --test set.tsv --runs 1");
    sandbox.run(&[&arguments, &["--scorer", "python3 scorer.py"][..], &FAST_FLAGS].concat());
    let table = sandbox.read("out/table3.txt");
    assert!(table.contains("PSD (all phrases) + echo") && table.contains("\necho "), "{table}");
    let weights = sandbox.read("out/weights/psd+echo.1.toml");
    assert!(weights.contains("Echo = [") && weights.contains("SensePhrase = ["), "{weights}");
    assert!(!sandbox.read("out/weights/echo.1.toml").contains("SensePhrase"));
}

#[test]
fn errors_are_reported_before_tuning() {
    let sandbox = create_chinese_model();
    let build_arguments = |test, output| {
        ["experiment", "model", "--dev", "zh", "en", "--test", test, "en", "-o", output]
    };
    sandbox
        .assert_fails(&build_arguments("test.zh", "out"), &["test.zh has 2 lines but en has 44"]);
    assert!(!sandbox.path("out").exists());
    sandbox.assert_fails(&build_arguments("zh", "model"), &["did not make"]);
    sandbox.assert_fails(&["demo", "-o", "model"], &["did not make"]);
    sandbox.run(&["train", "zh", "en", "--tokenized", "--classifier", "none", "-o", "model"]);
    sandbox.assert_fails(&build_arguments("zh", "out"), &["no sense model"]);
}

#[test]
#[ignore = "needs about ten seconds"]
fn the_demo_shows_what_its_model_does_with_and_without_context() {
    let sandbox = Sandbox::new();
    let text = sandbox.run(&["demo"]);
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let examples: Vec<_> = lines.windows(3).filter(|row| row[1].starts_with("without")).collect();
    assert_eq!(examples.len(), 5, "{text}");
    for example in &examples {
        let translate = |sense| {
            sandbox.pipe(&["translate", "polyseme-demo/model", "--sense", sense], example[0])
        };
        assert_ne!(translate("none"), translate("psd"));
        assert!(example[1].ends_with(translate("none").trim()), "{example:?}");
        assert!(example[2].ends_with(translate("psd").trim()), "{example:?}");
    }
    assert!(text.contains(&format!(
        "explain polyseme-demo/model {}",
        shlex::try_quote(examples[0][0]).unwrap()
    )));
    assert!(sandbox.read("polyseme-demo/report.html").contains("PSD (all phrases)"));
}
