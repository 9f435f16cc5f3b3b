//! Tagged input, documents and the ensemble.

use crate::fixtures::{TRAIN_ENSEMBLE, create_ambiguous_model, create_monotone_corpus};
use crate::support::split_arguments;

#[test]
fn the_ensemble_uses_a_distant_word_and_explains_it() {
    let sandbox = create_ambiguous_model();
    let input = "juge a b c d avocat\nsalade a b c d avocat\n";
    let translate = |sense| sandbox.pipe(&["translate", "model", "--sense", sense], input);
    assert_eq!(translate("psd"), "judge a b c d lawyer\nsalad a b c d avocado\n");
    assert_ne!(translate("none"), translate("psd"));
    let explanation = sandbox.run(&["explain", "model", "salade a b c d avocat"]);
    assert!(explanation.contains("salade (in the sentence)"), "{explanation}");
}

#[test]
fn the_ensemble_is_the_same_for_any_thread_count_and_can_be_limited_to_given_phrases() {
    let sandbox = create_ambiguous_model();
    sandbox.write("test.fr", "x avocat\n");
    let train_sense_file = |flags: &str| {
        sandbox.run(&split_arguments(&format!("{TRAIN_ENSEMBLE} {flags}")));
        let mut files = sandbox.path("model").read_dir().unwrap().map(Result::unwrap);
        let file = files.find(|file| file.file_name().to_string_lossy().starts_with("sense"));
        std::fs::read(file.unwrap().path()).unwrap()
    };
    let full_model = train_sense_file("--threads 1");
    assert!(full_model == train_sense_file("--threads 3"));
    assert!(train_sense_file("--phrases-of test.fr").len() < full_model.len());
    let translation =
        sandbox.pipe(&split_arguments("translate model"), "juge d avocat\nsalade d avocat");
    assert_eq!(translation, "judge d lawyer\nsalad d avocado\n");
    sandbox.assert_fails(
        &split_arguments("train text.fr text.en --phrases-of test.fr -o other"),
        &["ensemble"],
    );
}

#[test]
fn tags_disambiguate_in_either_format() {
    let sandbox =
        create_monotone_corpus(&[("la|D ferme|N", "the farm"), ("la|D ferme|V", "the closes")]);
    sandbox.run(&split_arguments(&format!("{TRAIN_ENSEMBLE} --input-format tagged")));
    let tagged = sandbox.pipe(&split_arguments("translate model"), "ferme|V\n\nferme|N");
    assert_eq!(tagged, "closes\n\nfarm\n");
    sandbox
        .assert_fails(&split_arguments("explain model la"), &["word|TAG", "--input-format text"]);
    assert_eq!(
        sandbox.pipe(&split_arguments("translate model --input-format text"), "la"),
        "the\n"
    );

    let format_sentence = |tag| format!("1\tferme\t_\t{tag}\t_\t_\t0\troot\t_\t_\n\n");
    sandbox.write("dev.conllu", format_sentence("V") + &format_sentence("N"));
    assert_eq!(sandbox.run(&split_arguments("translate model dev.conllu")), "closes\nfarm\n");
    sandbox.write("dev.en", "closes\nfarm\n");
    let experiment = "experiment model --dev dev.conllu dev.en --test dev.conllu dev.en -o results \
                      --runs 1 --metrics wer --systems wsd-nouns-verbs";
    assert!(!sandbox.run(&split_arguments(experiment)).contains("left out"));
    sandbox.assert_fails(
        &split_arguments("tune model dev.en dev.en --input-format tagged"),
        &["dev.en, line 1"],
    );
}

#[test]
fn previous_sentences_disambiguate_within_their_document() {
    let sandbox = create_monotone_corpus(&[
        ("juge", "judge"),
        ("avocat", "lawyer"),
        ("salade", "salad"),
        ("avocat", "avocado"),
    ]);
    sandbox.write("docs", "court\ncourt\nmenu\nmenu\n".repeat(12));
    sandbox.run(&split_arguments(&format!("{TRAIN_ENSEMBLE} --docs docs")));
    sandbox.write("test.fr", "salade\navocat\njuge\navocat\n");
    sandbox.write("docs", "1\n1\n2\n2\n");
    let translate = split_arguments("translate model test.fr --docs docs");
    assert_eq!(sandbox.run(&translate), "salad\navocado\njudge\nlawyer\n");

    sandbox.assert_fails(
        &split_arguments(&format!("{TRAIN_ENSEMBLE} --docs docs")),
        &["docs", "has more sentences"],
    );
    sandbox.write("docs", "1\n1\n2\n2\n3\n");
    sandbox.assert_fails(&translate, &["docs, line 5", "only 4 sentences"]);
}
