//! `polyseme tune`

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use polyseme::model::Sense;
use polyseme::tuning::{Options, Tuner};
use polyseme::{Dataset, Model};
use polyseme_decoder::{ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence, Span};

use crate::fixtures::write_demo_split;
use crate::support::Sandbox;

const TUNE: [&str; 6] = ["tune", "model", "dev.en", "dev.fr", "--iterations", "3"];

fn create_trained_model() -> Sandbox {
    let sandbox = Sandbox::new();
    write_demo_split(&sandbox, "train", 400);
    write_demo_split(&sandbox, "dev", 40);
    sandbox.run(&["train", "train.en", "train.fr", "--classifier", "none", "-o", "model"]);
    sandbox
}

fn compute_dev_score(sandbox: &Sandbox, metric: &str) -> f64 {
    sandbox.write("out", sandbox.run(&["translate", "model", "dev.en"]));
    let scores = sandbox.run(&["eval", "out", "dev.fr", "--metrics", metric, "--format", "json"]);
    serde_json::from_str::<serde_json::Value>(&scores).unwrap()[metric].as_f64().unwrap()
}

/// The messages of a run of `tune`.
fn tune(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.capture_stderr(&[&TUNE, flags].concat())
}

#[test]
fn each_optimizer_reaches_the_better_score_that_it_reports() {
    let sandbox = create_trained_model();
    let untuned = compute_dev_score(&sandbox, "bleu");
    for optimizer in ["min-risk", "mert", "mira"] {
        let messages = tune(&sandbox, &["--restart", "--optimizer", optimizer]);
        let tuned = compute_dev_score(&sandbox, "bleu");
        assert!(tuned > untuned, "{optimizer}: {tuned} against {untuned}");
        assert!(messages.contains(&format!("(BLEU {tuned:.2})")), "{tuned}: {messages}");
    }
}

#[test]
fn an_error_rate_falls_and_a_second_run_does_not_raise_it() {
    let sandbox = create_trained_model();
    let untuned = compute_dev_score(&sandbox, "ter");
    tune(&sandbox, &["--objective", "ter", "--optimizer", "mert"]);
    let tuned = compute_dev_score(&sandbox, "ter");
    tune(&sandbox, &["--objective", "ter", "--optimizer", "mira"]);
    assert!(tuned < untuned && compute_dev_score(&sandbox, "ter") <= tuned);
}

#[test]
fn weights_depend_on_the_seed_and_not_on_threads() {
    let sandbox = create_trained_model();
    let tune_config = |seed, threads| {
        tune(&sandbox, &["--restart", "--seed", seed, "--threads", threads]);
        sandbox.read("model/model.toml")
    };
    let first = tune_config("1", "1");
    assert_ne!(first, tune_config("2", "1"));
    assert_eq!(first, tune_config("1", "3"));
}

#[test]
fn bad_input_leaves_the_model_unchanged() {
    let sandbox = create_trained_model();
    let before = sandbox.read("model/model.toml");
    sandbox.write("empty", "");
    sandbox.assert_fails(
        &["tune", "model", "dev.en", "train.fr"],
        &["dev.en has 40", "train.fr has 400"],
    );
    sandbox.assert_fails(&["tune", "model", "empty", "empty"], &["empty", "no sentences"]);
    sandbox.command(&TUNE).args(["--optimizer", "pro"]).assert().code(2);
    assert_eq!(sandbox.read("model/model.toml"), before);
}

#[test]
fn a_restart_replaces_weights_that_no_longer_fit() {
    let sandbox = create_trained_model();
    let stale = "[systems.none.weights]\nGone = [1.0]\n";
    sandbox.write("model/model.toml", sandbox.read("model/model.toml") + stale);
    sandbox.assert_fails(&TUNE, &["Gone", "--restart"]);
    tune(&sandbox, &["--restart"]);
    assert!(!sandbox.read("model/model.toml").contains("Gone"));
}

#[test]
fn concurrent_runs_preserve_stored_weights() {
    let sandbox = create_trained_model();
    let mut slow_run = Model::open(sandbox.path("model")).unwrap();
    let translator = slow_run.translator(Sense::None).unwrap();
    tune(&sandbox, &[]);
    let read_systems = || Model::open(sandbox.path("model")).unwrap().config.systems;
    let tuned = read_systems()["none"].clone();

    let refusal = slow_run.store_weights("none", &translator).unwrap_err().to_string();
    assert!(refusal.contains("another run"), "{refusal}");
    slow_run.store_weights("other", &translator).unwrap();
    assert_eq!(read_systems()["none"], tuned);
    assert_eq!(read_systems()["other"].weights, translator.named_weights());
}

#[test]
fn plain_tuning_covers_the_baseline_and_an_untuned_system_inherits_weights() {
    let sandbox = create_trained_model();
    sandbox.run(&["train", "train.en", "train.fr", "-o", "model"]);
    let open_model = || Model::open(sandbox.path("model")).unwrap();
    let get_weights = |sense| open_model().translator(sense).unwrap().named_weights();
    let defaults = get_weights(Sense::None);

    tune(&sandbox, &["--sense", "psd"]);
    let (inherited, psd) = (get_weights(Sense::None), get_weights(Sense::Psd));
    assert!(inherited != defaults && inherited.iter().all(|(name, values)| psd[name] == *values));
    let warning = sandbox.capture_stderr(&["translate", "model", "dev.en", "--sense", "none"]);
    assert!(warning.contains("`none` is not tuned"), "{warning}");

    tune(&sandbox, &[]);
    assert_eq!(Vec::from_iter(open_model().config.systems.into_keys()), ["none", "psd"]);
    assert_eq!(sandbox.capture_stderr(&["translate", "model", "dev.en", "--sense", "none"]), "");
}

#[test]
fn a_one_file_corpus_tunes_like_two_files() {
    let sandbox = create_trained_model();
    tune(&sandbox, &["--restart"]);
    let expected = sandbox.read("model/model.toml");
    let (english, french) = (sandbox.read("dev.en"), sandbox.read("dev.fr"));
    let rows = french.lines().zip(english.lines()).map(|(fr, en)| format!("{fr}\t{en}\n"));
    sandbox.write("dev.tsv", format!("fr\ten\n{}", String::from_iter(rows)));
    tune(&sandbox, &["--restart", "--seed", "2"]);
    sandbox.run(&["tune", "model", "dev.tsv", "--iterations", "3", "--restart"]);
    assert_eq!(sandbox.read("model/model.toml"), expected);
}

/// Counts the words of each candidate that are not in the sentence's reference.
struct Oracle {
    references: Vec<(Vec<String>, Vec<String>)>,
    call_count: AtomicUsize,
}

impl SenseScorer for Oracle {
    fn features(&self) -> Vec<SenseFeature> {
        vec![SenseFeature::per_candidate("WrongWords", 0.0)]
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        let (_, reference) = self.references.iter().find(|pair| pair.0 == sentence.words).unwrap();
        for (index, span) in spans.iter().enumerate() {
            for (candidate_index, candidate) in span.candidates.iter().enumerate() {
                let words = candidate.words().iter().map(|&word| span.table.target_word(word));
                let wrong = words.filter(|word| !reference.iter().any(|expected| expected == word));
                scores.candidate_mut(index, candidate_index)[0] = wrong.count() as f32;
            }
        }
        Ok(())
    }
}

#[test]
fn a_custom_scorer_is_called_once_per_sentence_and_is_tuned() {
    let sandbox = create_trained_model();
    let model = Model::open(sandbox.path("model")).unwrap();
    let baseline = model.translator(Sense::None).unwrap();
    let dev = Dataset::read(&baseline, sandbox.path("dev.en"), &[sandbox.path("dev.fr")]).unwrap();
    let references = dev.sentences.iter().enumerate().map(|(index, encoded)| {
        let reference = dev.references.get(index).next().unwrap();
        (encoded.input.sentence.words.clone(), baseline.preprocessor().encode_target(reference))
    });
    let oracle = Arc::new(Oracle { references: references.collect(), call_count: 0.into() });
    let translator = model.translator_with("oracle", Some(oracle.clone())).unwrap();

    let tuner = Tuner::new(&translator, &dev, &Options::new(&model)).unwrap();
    let mut scores = Vec::new();
    let tuned = tuner.run(1, |iteration| scores.push(iteration.score)).unwrap();
    assert!(tuned.best.score > scores[0] + 5.0, "{scores:?}");
    assert!(tuned.translator.named_weights()["WrongWords"][0] < 0.0);
    assert_eq!(oracle.call_count.load(Ordering::Relaxed), 40);
}
