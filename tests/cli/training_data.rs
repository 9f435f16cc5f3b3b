//! `train` with several corpora, word lists and held-out tuning pairs.

use crate::support::{Sandbox, split_arguments};

const NOUNS: [(&str, &str); 4] =
    [("chat", "cat"), ("chien", "dog"), ("cheval", "horse"), ("lapin", "rabbit")];

/// A table in which `avocat` is translated as `translation`.
fn format_corpus(translation: &str) -> String {
    let format_pair = |(french, english)| {
        format!("le {french} voit un avocat ici\tthe {english} sees one {translation} here\n")
    };
    "fr\ten\n".to_owned() + &String::from_iter(NOUNS.map(format_pair))
}

fn create_corpora() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("law.tsv", format_corpus("lawyer"));
    sandbox.write("food.tsv", format_corpus("avocado"));
    sandbox
}

fn translate_after_training(sandbox: &Sandbox, flags: &str, input: &str) -> String {
    sandbox.run(&split_arguments(&format!("train law.tsv -o model {flags}")));
    sandbox.pipe(&["translate", "model"], input)
}

#[test]
fn the_heavier_corpus_decides_between_translations() {
    let sandbox = create_corpora();
    for (weights, expected) in [("1,4", "one avocado here\n"), ("2,0.5", "one lawyer here\n")] {
        let flags = format!("--corpus food.tsv --corpus-weights {weights}");
        assert_eq!(translate_after_training(&sandbox, &flags, "un avocat ici"), expected);
    }
}

#[test]
fn a_further_corpus_is_read_in_the_direction_of_the_first() {
    let sandbox = create_corpora();
    sandbox
        .write("reversed.csv", "en,fr\nthe bear sees one lawyer here,le ours voit un avocat ici\n");
    sandbox.write("more.fr", "le loup voit un avocat ici\n");
    sandbox.write("more.en", "the wolf sees one lawyer here\n");
    let flags = "--corpus reversed.csv --corpus more.fr more.en";
    let output = translate_after_training(&sandbox, flags, "le ours voit\nle loup voit\n");
    assert_eq!(output, "the bear sees\nthe wolf sees\n");
    let swapped = split_arguments("train law.tsv -o model --corpus more.en more.fr");
    sandbox.assert_fails(&swapped, &["more.en", "source file first"]);
}

#[test]
fn corpus_weights_are_validated() {
    let sandbox = create_corpora();
    for (weights, expected) in [("1", "2 in all"), ("1,0", "weight 0 is"), ("NaN,1", "NaN")] {
        let command =
            format!("train law.tsv -o model --corpus food.tsv --corpus-weights {weights}");
        sandbox.assert_fails(&split_arguments(&command), &[expected]);
    }
}

#[test]
fn a_word_list_adds_whole_entries_and_stays_out_of_the_language_model() {
    let sandbox = create_corpora();
    sandbox
        .write("words.tsv", "ours\tbear\npomme de terre\tpotato\nhérisson\thedgehog; hedgehog\n");
    let input = "le hérisson voit un pomme de terre ici";
    let output = translate_after_training(&sandbox, "--word-list words.tsv", input);
    assert_eq!(output, "the hedgehog sees one potato here\n");
    let model = polyseme::Model::open(sandbox.path("model")).unwrap();
    let language_model = &model.models().language_models[0].model;
    assert_eq!(language_model.word_id("potato"), language_model.unknown_id());
}

#[test]
fn a_word_list_with_swapped_columns_or_labels_is_rejected() {
    let sandbox = create_corpora();
    let swapped = NOUNS.map(|(french, english)| format!("{english}\t{french}\n"));
    let labeled = NOUNS.map(|(french, english)| format!("{french}\tn.\t{english}\n"));
    for (rows, expected) in [(swapped, "target language"), (labeled, "only 1 different")] {
        sandbox.write("words.tsv", rows.concat());
        let arguments = split_arguments("train law.tsv -o model --word-list words.tsv");
        sandbox.assert_fails(&arguments, &["words.tsv", expected, "header"]);
    }
}

#[test]
fn train_tunes_on_held_out_pairs_and_keeps_them_in_the_model() {
    let sandbox = Sandbox::new();
    let read_demo = |side| format!("{}/demo/train.{side}", env!("CARGO_MANIFEST_DIR"));
    let train = |flags: &str| {
        let paths = ["train", &read_demo("fr"), &read_demo("en")];
        sandbox.capture_stderr(&[&paths[..], &split_arguments(flags)].concat())
    };
    train("-o model");
    let untuned = polyseme::Model::open(sandbox.path("model")).unwrap().config;
    let messages = train("-o model --tune");
    assert!(messages.contains("of the held-out pairs"), "{messages}");
    let tuned = polyseme::Model::open(sandbox.path("model")).unwrap();
    assert!(tuned.config.files().eq(untuned.files()));
    assert_eq!(Vec::from_iter(tuned.config.systems.keys()), ["none", "psd"]);
    let system = tuned.default_sense().into();
    let weights = tuned.create_translator(&system).unwrap().named_weights();
    assert_ne!(weights, tuned.create_untuned_translator(&system).unwrap().named_weights());
}

#[test]
fn a_corpus_too_small_to_tune_gives_an_untuned_model() {
    let sandbox = create_corpora();
    let messages = sandbox.capture_stderr(&split_arguments("train law.tsv -o model --tune"));
    assert!(messages.contains("too small"), "{messages}");
    assert_eq!(sandbox.pipe(&["translate", "model"], "le chat"), "the cat\n");
}
