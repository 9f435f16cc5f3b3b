//! Updates, the translation memory and confidence.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use polyseme::model::Sense;
use polyseme::{Dataset, Error, Model, Request, Translator};
use serde_json::Value;

use crate::fixtures::{copy_stored_model, create_imported_model, write_demo_split};
use crate::support::{Sandbox, split_arguments};

const TRAIN: &str = "train train.en train.fr --classifier none -o model";
const LOG: &str = "model/updates.jsonl";

fn create_model() -> Sandbox {
    let sandbox = Sandbox::new();
    write_demo_split(&sandbox, "train", 150);
    sandbox.run(&split_arguments(TRAIN));
    sandbox
}

fn open_translator(sandbox: &Sandbox) -> Translator {
    Model::open(sandbox.path("model")).unwrap().translator(Sense::None).unwrap()
}

fn update(sandbox: &Sandbox, pairs: &str) {
    sandbox.pipe(&["update", "model", "-"], pairs);
}

fn translate(sandbox: &Sandbox, text: &str) -> String {
    sandbox.pipe(&["translate", "model"], text).trim_end_matches('\n').into()
}

fn translate_to_json(sandbox: &Sandbox, text: &str) -> Value {
    serde_json::from_str(&sandbox.pipe(&["translate", "model", "--format", "json"], text)).unwrap()
}

fn list_sources(sandbox: &Sandbox) -> Vec<String> {
    let updates = open_translator(sandbox).list_updates().unwrap();
    updates.into_iter().map(|update| update.source).collect()
}

fn find_cache(sandbox: &Sandbox) -> std::path::PathBuf {
    let paths = sandbox.path("model").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_cache = |path: &std::path::PathBuf| {
        path.file_name().unwrap().to_string_lossy().starts_with("updates-")
    };
    let [path] = Vec::from_iter(paths.filter(is_cache)).try_into().unwrap();
    path
}

#[test]
fn a_new_word_is_translated_in_other_sentences() {
    let sandbox = create_model();
    assert!(!translate(&sandbox, "The cat likes the wombat.").contains("phascolome"));
    update(&sandbox, "The wombat likes to play. ||| Le phascolome aime jouer.\n");
    let output = translate_to_json(&sandbox, "The cat likes the wombat.");
    assert_eq!(output["translation"], "Le chat aime le phascolome.");
    assert!(output["unknown"].is_null(), "{output}");
    let explanation = sandbox.run(&["explain", "model", "The cat likes the wombat."]);
    assert!(explanation.contains("from the translation memory"), "{explanation}");
}

#[test]
fn the_latest_correction_overrides_the_corpus_and_earlier_updates() {
    let sandbox = create_model();
    for word in ["matou", "minet"] {
        update(&sandbox, &format!("The cat is here. ||| Le {word} est ici.\n"));
        assert_eq!(translate(&sandbox, "The cat is here."), format!("Le {word} est ici."));
        assert!(translate(&sandbox, "We like the cat.").contains(word));
    }
}

#[test]
fn a_released_model_and_an_imported_model_can_be_updated() {
    let sandbox = copy_stored_model("format-1/network");
    update(&sandbox, "Le phascolome mange. ||| The wombat eats.\n");
    assert_eq!(
        translate(&sandbox, "Le phascolome mange un avocat."),
        "The wombat eats an avocado."
    );

    let sandbox = create_imported_model();
    update(&sandbox, "la cabane ||| the shack\n");
    assert_eq!(translate(&sandbox, "cabane"), "shack");
}

#[test]
fn a_segment_comes_back_with_its_own_numbers_and_codes() {
    let sandbox = create_model();
    let translator = open_translator(&sandbox);
    let pairs = [
        ("Page 1 of 20", "Sur 20 PAGES,  la n°1"),
        ("Copy {a} to <b>{b}</b>", "Vers <b>{b}</b> : {a}"),
        ("Room 7", "Salle ७"),
        ("2 by 2", "2 sur 2"),
        ("Wait 1 minute", "Attendez une minute"),
        ("Café\nmenu", "Carte\ndu café"),
    ];
    translator.update_batch(&pairs).unwrap();
    let variants = [
        ("Page 20 of 300", "Sur 300 PAGES,  la n°20"),
        (" Copy {x}  to <i>{y}</i>", " Vers <i>{y}</i> : {x}"),
        ("Room 48", "Salle ४८"),
        ("5 by 5", "5 sur 5"),
        ("Cafe\u{301}\nmenu", "Carte\ndu café"),
    ];
    let get_exact_translation = |source: &str| {
        let response = translator.translate_with(&Request::new(source)).unwrap();
        response.memory_match.is_some_and(|nearest| nearest.is_exact).then_some(response.best.text)
    };
    for (source, expected) in pairs.into_iter().chain(variants) {
        assert_eq!(get_exact_translation(source).as_deref(), Some(expected));
    }
    // The stored translations do not say where these numbers go.
    for source in ["3 by 4", "Wait 5 minute"] {
        assert_eq!(get_exact_translation(source), None);
    }
    assert_eq!(translate(&sandbox, "Café menu\nRoom 1\n"), "Carte du café\nSalle १");
}

#[test]
fn markup_and_glossary_terms_override_the_memory() {
    let sandbox = create_model();
    update(&sandbox, "The <b>cat</b> is here. ||| Le <b>matou</b> est ici.\n");
    let input = "The <zone>cat</zone> is here.";
    let output = sandbox.pipe(&["translate", "model", "--xml-input", "exclusive"], input);
    assert!(output.contains("matou") && !output.contains("zone"), "{output}");

    update(&sandbox, "The cat is here. ||| Voilà donc  le MATOU !\n");
    let translate_with_term = |term: &str| {
        sandbox.write("terms.tsv", format!("cat\t{term}\n"));
        sandbox.pipe(&["translate", "model", "--glossary", "terms.tsv"], "The cat is here.")
    };
    assert_eq!(translate_with_term("matou"), "Voilà donc  le MATOU !\n");
    assert!(translate_with_term("félin").contains("félin"));
}

#[test]
fn json_gives_the_nearest_match_and_confidences() {
    let sandbox = create_model();
    update(&sandbox, "The cat is here. ||| Le matou est ici.\n");
    let exact = translate_to_json(&sandbox, "The cat is here.");
    assert_eq!((&exact["memory"]["exact"], &exact["confidence"]), (&true.into(), &1.0.into()));

    let near = translate_to_json(&sandbox, "The xyzzy is here.");
    let expected = r#"{"source": "The cat is here.", "target": "Le matou est ici.", "similarity": 0.8, "exact": false}"#;
    assert_eq!(near["memory"], expected.parse::<Value>().unwrap());
    let segments = near["segments"].as_array().unwrap();
    let get_confidence = |value: &Value| value["confidence"].as_f64().unwrap();
    let least_confident = segments
        .iter()
        .min_by(|left, right| get_confidence(left).total_cmp(&get_confidence(right)));
    assert_eq!(least_confident.unwrap()["start"], 1);
    assert!((0.0..1.0).contains(&get_confidence(&near)));
    assert!(translate_to_json(&sandbox, "Stay close to me now")["memory"].is_null());
}

#[test]
fn tuning_calibrates_the_confidence() {
    let sandbox = create_model();
    write_demo_split(&sandbox, "dev", 30);
    let get_confidence = || translate_to_json(&sandbox, "The cat is here.")["confidence"].as_f64();
    let default_confidence = get_confidence().unwrap();
    // No translation shares a letter with these references.
    sandbox.write("dev.fr", "шум\n".repeat(30));
    sandbox.run(&split_arguments("tune model dev.en dev.fr --iterations 1"));
    assert!(get_confidence().unwrap() < default_confidence / 2.0);
}

#[test]
fn the_corpus_is_a_memory_on_request_or_if_it_is_tmx() {
    let sandbox = create_model();
    let append = |name, line: &str| sandbox.write(name, sandbox.read(name) + line);
    append("train.en", "The cat is here.\n");
    append("train.fr", "Voilà donc  MINOU !\n");
    sandbox.run(&split_arguments(TRAIN));
    assert_ne!(translate(&sandbox, "The cat is here."), "Voilà donc  MINOU !");

    sandbox.run(&split_arguments(&format!("{TRAIN} --translation-memory")));
    let (sources, targets) = (sandbox.read("train.en"), sandbox.read("train.fr"));
    let latest: std::collections::HashMap<_, _> = sources.lines().zip(targets.lines()).collect();
    let expected = Vec::from_iter(sources.lines().map(|source| latest[source])).join("\n");
    assert_eq!(translate(&sandbox, &sources), expected);
    update(&sandbox, "The cat  is here. ||| Le matou est ici.\n");
    assert_eq!(translate(&sandbox, "The cat is here."), "Le matou est ici.");
    assert_eq!(list_sources(&sandbox), ["The cat  is here."]);

    let unit = r#"<tu><tuv xml:lang="en"><seg>Tab 1</seg></tuv><tuv xml:lang="fr"><seg>1 : ONGLET</seg></tuv></tu>"#;
    sandbox.write("memory.tmx", format!(r#"<tmx><header srclang="en"/><body>{unit}</body></tmx>"#));
    sandbox.run(&split_arguments("train memory.tmx --classifier none -o model"));
    assert_eq!(translate(&sandbox, "Tab 52"), "52 : ONGLET");
}

#[test]
fn tuning_uses_a_large_memory_but_not_its_pairs_for_the_same_sentence() {
    let sandbox = create_model();
    sandbox.write("dev.en", "The wombat is here.\nThe quokka is here.\n");
    sandbox.write("dev.fr", "Le phascolome est ici.\nLe kangourou est ici.\n");
    sandbox.run(&split_arguments("update model dev.en dev.fr"));
    update(&sandbox, &"A quokka ||| Un kangourou\n".repeat(1_000));

    let model = Model::open(sandbox.path("model")).unwrap();
    let translator = model.translator(Sense::None).unwrap();
    let dev =
        Dataset::read(&translator, sandbox.path("dev.en"), &[sandbox.path("dev.fr")]).unwrap();
    let options = polyseme::tuning::Options::new(&model);
    let tuner = polyseme::tuning::Tuner::new(&translator, &dev, &options).unwrap();
    let list_texts = |index| {
        let hypotheses = polyseme_tune::NBestGenerator::n_best(&tuner, index, &translator).unwrap();
        String::from_iter(hypotheses.into_iter().map(|hypothesis| hypothesis.text))
    };
    assert!(!list_texts(0).contains("phascolome"));
    assert!(list_texts(1).contains("kangourou"));

    sandbox.run(&split_arguments("tune model dev.en dev.fr --iterations 1"));
    assert!(sandbox.read("model/model.toml").contains("MemoryNearMatch"));
    std::fs::remove_file(sandbox.path(LOG)).unwrap();
    assert!(translate(&sandbox, "The cat likes to play.").contains("chat"));
}

#[test]
fn removing_an_update_restores_the_output_and_deletes_its_text() {
    let sandbox = create_model();
    let original = translate_to_json(&sandbox, "The cat is here.");
    update(&sandbox, "The cat is here. ||| Le matou est ici.\nwombat ||| phascolome\n");
    let other_process = open_translator(&sandbox);
    sandbox.assert_fails(&["update", "model", "--remove", "1,3"], &["no update with id 3"]);
    sandbox.run(&["update", "model", "--remove", "1"]);
    let expected = "{\"id\":2,\"source\":\"wombat\",\"target\":\"phascolome\"}\n";
    assert_eq!(sandbox.run(&["update", "model", "--list"]), expected);
    for path in [sandbox.path(LOG), find_cache(&sandbox)] {
        assert!(!String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("matou"));
    }
    other_process.reload_updates().unwrap();
    assert!(!other_process.translate("The cat is here.").unwrap().contains("matou"));

    other_process.remove_updates(&[2]).unwrap();
    assert_eq!(translate_to_json(&sandbox, "The cat is here."), original);
    assert_eq!(other_process.update("quokka", "kangourou").unwrap(), 3);
    assert_eq!(list_sources(&sandbox), ["quokka"]);
}

#[test]
fn training_again_keeps_the_updates() {
    let sandbox = create_model();
    update(&sandbox, "The wombat likes to play. ||| Le phascolome aime jouer.\n");
    let old_cache = find_cache(&sandbox);
    write_demo_split(&sandbox, "train", 200);
    sandbox.run(&split_arguments(TRAIN));
    assert_ne!(find_cache(&sandbox), old_cache);
    assert_eq!(translate(&sandbox, "The cat likes the wombat."), "Le chat aime le phascolome.");
}

#[test]
fn invalid_input_stores_nothing() {
    let sandbox = create_model();
    let error = open_translator(&sandbox).update_batch(&[("a", "b"), ("c", " ")]).unwrap_err();
    assert!(matches!(error, Error::InvalidUpdate(_)), "{error}");
    sandbox.write("short.fr", "Un\n");
    sandbox.assert_fails(&["update", "model", "train.en", "short.fr"], &["line for line"]);
    sandbox.assert_fails(&["update", "model", "train.fr", "train.en"], &["target language"]);
    assert!(!sandbox.path(LOG).exists());

    sandbox.write(LOG, "{\"source\":\"a\",\"target\":\"b\"}\nnonsense\n");
    sandbox.assert_fails(&["translate", "model"], &["updates.jsonl, line 2"]);
}

/// A killed writer leaves a prefix of what it was writing, in the log or in the cache.
#[test]
fn every_prefix_of_an_append_is_recovered() {
    let sandbox = create_model();
    update(&sandbox, "wombat ||| phascolome\n");
    let (log, cache_path) = (sandbox.read(LOG), find_cache(&sandbox));
    let line = "{\"source\":\"é\",\"target\":\"b\"}";
    for length in 0..=line.len() {
        sandbox.write(LOG, [log.as_bytes(), &line.as_bytes()[..length]].concat());
        open_translator(&sandbox).update("quokka", "kangourou").unwrap();
        let mut expected = vec!["wombat", "é", "quokka"];
        expected.retain(|&source| source != "é" || length == line.len());
        assert_eq!(list_sources(&sandbox), expected);
    }
    let cache = std::fs::read(&cache_path).unwrap();
    for length in (0..cache.len()).step_by(13) {
        let zeros = vec![0; length % 2 * 20];
        std::fs::write(&cache_path, [&cache[..length], &zeros].concat()).unwrap();
        assert!(open_translator(&sandbox).translate("The wombat").unwrap().contains("phascolome"));
        assert_eq!(std::fs::read(&cache_path).unwrap(), cache);
    }
}

#[test]
fn an_edited_log_and_a_list_of_updates_are_read() {
    let sandbox = create_model();
    let lines = "\u{feff}{\"source\": \"a\", \"target\": \"b\"}\r\n\r\n{\"source\": \"c\", \"target\": \"d\"}";
    sandbox.write(LOG, lines);
    assert_eq!(open_translator(&sandbox).update("e", "f").unwrap(), 4);
    sandbox.write("listed.jsonl", sandbox.run(&["update", "model", "--list"]));
    sandbox.run(&["update", "model", "listed.jsonl"]);
    assert_eq!(list_sources(&sandbox), ["a", "c", "e", "a", "c", "e"]);

    // These lines are no unfinished append, so they must not be dropped as one.
    sandbox.write(LOG, lines.replace('\n', ""));
    sandbox.assert_fails(&["update", "model", "listed.jsonl"], &["updates.jsonl, line 1"]);
}

/// The file size limit makes a write fail part way, as a full disk does.
#[test]
#[cfg(unix)]
fn a_failed_write_leaves_the_earlier_updates() {
    let sandbox = create_model();
    update(&sandbox, "wombat ||| phascolome\n");
    let log = sandbox.read(LOG);
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" update model train.en train.fr";
    let output = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_polyseme")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("updates.jsonl"));
    assert_eq!(sandbox.read(LOG), log);
    assert_eq!(translate(&sandbox, "wombat"), "phascolome");
}

#[test]
fn concurrent_and_killed_updaters_lose_no_acknowledged_pair() {
    let sandbox = create_model();
    let (translator, is_finished) = (open_translator(&sandbox), AtomicBool::new(false));
    let run_processes = || {
        let run_process = |index: u64| {
            sandbox.write("pair.tsv", format!("process {index}\tprocessus {index}\n"));
            let mut child = Command::new(env!("CARGO_BIN_EXE_polyseme"))
                .args(["update", "model", "pair.tsv"])
                .current_dir(sandbox.path(""))
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            if index % 2 == 1 {
                std::thread::sleep(std::time::Duration::from_micros(index * 500));
                child.kill().unwrap();
            }
            let is_acknowledged = child.wait().unwrap().success();
            assert!(is_acknowledged || index % 2 == 1);
            is_acknowledged.then(|| format!("process {index}"))
        };
        Vec::from_iter((0..24).filter_map(run_process))
    };
    let acknowledged = std::thread::scope(|scope| {
        let processes = scope.spawn(run_processes);
        scope.spawn(|| {
            while !is_finished.load(Ordering::Relaxed) {
                translator.translate("The thread is here.").unwrap();
            }
        });
        let (mut sources, mut result) = (Vec::new(), Ok(0));
        while !processes.is_finished() && result.is_ok() {
            result =
                translator.update(sources.push_mut(format!("thread {}", sources.len())), "fil");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        is_finished.store(true, Ordering::Relaxed);
        result.unwrap();
        [sources, processes.join().unwrap()].concat()
    });
    let stored = list_sources(&sandbox);
    let distinct = HashSet::<_>::from_iter(&stored);
    assert_eq!(distinct.len(), stored.len());
    assert!(acknowledged.iter().all(|source| distinct.contains(source)));
    assert_eq!(translator.list_updates().unwrap().len(), stored.len());
}

#[test]
#[ignore = "needs ../shared/data"]
fn segments_in_all_languages_come_back_exactly() {
    let sandbox = create_model();
    let translator = open_translator(&sandbox);
    let mut pairs = std::collections::BTreeMap::new();
    for entry in std::fs::read_dir(crate::support::get_shared_path("ntrex")).unwrap() {
        let lines = &polyseme_text::Lines::read_all(entry.unwrap().path()).unwrap()[..6];
        let windows =
            lines.windows(2).filter(|pair| pair.iter().all(|line| !line.trim().is_empty()));
        pairs.extend(windows.map(|pair| (pair[0].clone(), pair[1].clone())));
    }
    let pairs = Vec::from_iter(pairs.iter().map(|(source, target)| (&source[..], &target[..])));
    assert!(pairs.len() > 600);
    translator.update_batch(&pairs).unwrap();
    for (source, target) in pairs {
        assert_eq!(translator.translate(source).unwrap(), target);
    }
}
