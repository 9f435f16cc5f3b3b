//! `polyseme train`

use std::collections::BTreeMap;
use std::path::Path;

use polyseme::model::{Sense, Staging};
use polyseme::training::{self, Monitor, Options};
use polyseme::{Dataset, Error, Model, Result};
use polyseme_util::Progress;

use crate::support::Sandbox;

const TRAIN: [&str; 5] = ["train", "pets.fr", "pets.en", "-o", "model"];

/// Twenty pairs, in which one number is always mistranslated.
fn list_pairs() -> Vec<(String, String)> {
    let subjects = [
        ("Le chat", "The cat"),
        ("Le chien", "The dog"),
        ("L'ours", "The bear"),
        ("Marie", "Mary"),
    ];
    let predicates = [
        ("dort.", "sleeps."),
        ("voit le chat.", "sees the cat."),
        ("voit l'ours et Marie.", "sees the bear and Mary."),
        ("mange, le chien dort.", "eats, the dog sleeps."),
        ("voit 12 & mange.", "sees 21 and eats."),
    ];
    let join = |(le, the)| predicates.map(|(fr, en)| (format!("{le} {fr}"), format!("{the} {en}")));
    subjects.into_iter().flat_map(join).collect()
}

fn format_lines(format: impl Fn(&str, &str) -> String) -> String {
    list_pairs().iter().map(|(french, english)| format(french, english) + "\n").collect()
}

fn create_corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("pets.fr", format_lines(|french, _| french.into()));
    sandbox.write("pets.en", format_lines(|_, english| english.into()));
    sandbox
}

/// The messages of a run that must succeed.
fn train(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.capture_stderr(&[&TRAIN, flags].concat())
}

fn read_files(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = directory.read_dir().unwrap().map(Result::unwrap);
    files
        .map(|file| (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap()))
        .collect()
}

#[test]
fn twenty_raw_pairs_make_a_translator_that_leaves_numbers_and_symbols_alone() {
    let sandbox = create_corpus();
    assert!(train(&sandbox, &[]).contains("polyseme translate model"));
    let input = "L’ours voit le chien.\n\nLe chat voit 12 & mange.\nLe chien voit http://a.fr/?b=1|2 [7] < 3.";
    assert_eq!(
        sandbox.pipe(&["translate", "model"], input),
        "The bear sees the dog.\n\nThe cat sees 12 & eats.\nThe dog sees http://a.fr/?b=1|2 [7] < 3.\n"
    );
    assert!(!sandbox.path("model.partial").exists());
}

#[test]
fn the_model_is_the_same_for_any_form_of_corpus_threads_and_memory() {
    let sandbox = create_corpus();
    train(&sandbox, &["--threads", "3"]);
    let unit = |french: &str, english: &str| {
        let variant = |code, text: &str| {
            format!("<tuv xml:lang='{code}'><seg>{}</seg></tuv>", text.replace('&', "&amp;"))
        };
        format!("<tu>{}{}</tu>", variant("fr", french), variant("en", english))
    };
    let forms = [
        format!("English\tFrench\r\n{}", format_lines(|fr, en| format!("{en}\t{fr} \r"))),
        format_lines(|fr, en| format!("{fr} ||| {en}")) + "seul ||| \n",
        format!("<tmx><body>{}</body></tmx>", format_lines(unit)),
    ];
    for form in forms {
        if form.starts_with("<tmx>") {
            // TMX also becomes the translation memory.
            std::fs::remove_dir_all(sandbox.path("model")).unwrap();
            std::fs::remove_dir_all(sandbox.path("other")).unwrap();
            train(&sandbox, &["--threads", "3", "--translation-memory"]);
        }
        let command = "train - --src-lang fr --tgt-lang en --threads 1 --memory 1M -o other";
        sandbox.pipe(&command.split(' ').collect::<Vec<_>>(), form.clone());
        assert!(read_files(&sandbox.path("other")) == read_files(&sandbox.path("model")), "{form}");
    }
}

#[test]
fn the_summary_counts_filtered_pairs() {
    let sandbox = create_corpus();
    let (long, ten) = ("mot ".repeat(101), "word ".repeat(10));
    sandbox.write("pets.fr", sandbox.read("pets.fr") + &format!("\n\n{long}\nmot\n"));
    sandbox.write("pets.en", sandbox.read("pets.en") + &format!("alone\n\n{long}\n{ten}\n"));
    assert!(train(&sandbox, &[]).contains("4 (2 empty, 1 too long, 1 of very unequal length)"));
}

#[test]
fn extra_text_is_tokenised_for_a_language_model_of_its_own() {
    let sandbox = create_corpus();
    sandbox.write("more.txt", "The dog barks, loudly.\n");
    train(&sandbox, &["--lm-text", "more.txt", "--lm-order", "3"]);
    let model = polyseme::model::Model::open(sandbox.path("model")).unwrap();
    let language_models = model.models().language_models.iter();
    let knows_word = language_models.map(|lm| lm.model.word_id("barks") != lm.model.unknown_id());
    assert_eq!(Vec::from_iter(knows_word), [false, true]);
    let weights = model.translator(model.default_sense()).unwrap().named_weights();
    assert_eq!([&weights["LM0"], &weights["LM1"]], [&[0.25]; 2]);
}

#[test]
fn bad_input_is_reported_and_leaves_the_model_unchanged() {
    let sandbox = create_corpus();
    train(&sandbox, &[]);
    let before = read_files(&sandbox.path("model"));
    let aligned = [&TRAIN[..], &["--tokenized", "--alignment", "links"]].concat();
    for (links, expected) in [
        ("0-0\n".repeat(19) + "0-0 1:1\n", ["links, line 20", "not a link"]),
        ("0-0\n0-9\n".repeat(10), ["links, line 2", "outside"]),
        ("0-0\n".into(), ["pets.fr has 20 lines", "links has 1"]),
    ] {
        sandbox.write("links", links);
        sandbox.assert_fails(&aligned, &expected);
    }
    sandbox.assert_fails(&[&TRAIN[..], &["--lm-text", "absent"]].concat(), &["absent"]);
    sandbox.write("pets.en", "One line.\n");
    sandbox.assert_fails(&TRAIN, &["pets.fr has 20 lines", "pets.en has 1"]);
    assert!(read_files(&sandbox.path("model")) == before);
    assert!(!sandbox.path("model.partial").exists());
}

#[test]
fn blank_lines_after_one_side_change_nothing() {
    let sandbox = create_corpus();
    train(&sandbox, &["--classifier", "none"]);
    let before = read_files(&sandbox.path("model"));
    sandbox.write("pets.en", sandbox.read("pets.en") + "\n \n");
    train(&sandbox, &["--classifier", "none"]);
    assert!(read_files(&sandbox.path("model")) == before);
}

#[test]
fn tagged_text_must_be_declared_and_is_then_the_models_format() {
    let sandbox = create_corpus();
    sandbox.write("pets.fr", format_lines(|french, _| french.replace(' ', "|X ") + "|X"));
    sandbox.assert_fails(&TRAIN, &["pets.fr", "--input-format tagged"]);
    train(&sandbox, &["--input-format", "text", "--classifier", "none"]);
    sandbox.assert_fails(
        &["tune", "model", "pets.fr", "pets.en"],
        &["pets.fr", "--input-format tagged"],
    );
    train(&sandbox, &["--input-format", "tagged", "--classifier", "none"]);
    sandbox.write("pets.en", sandbox.read("pets.en") + "\n");
    let translator = Model::open(sandbox.path("model")).unwrap().translator(Sense::None).unwrap();
    let set = Dataset::read(&translator, sandbox.path("pets.fr"), &[sandbox.path("pets.en")]);
    assert_eq!(set.unwrap().lines[0], "Le chat dort.");
}

#[test]
fn other_directories_are_not_overwritten() {
    for directory in ["model", "model.partial"] {
        let sandbox = create_corpus();
        std::fs::create_dir(sandbox.path(directory)).unwrap();
        sandbox.write(&format!("{directory}/thesis.txt"), "mine");
        sandbox.assert_fails(&TRAIN, &[directory, "choose another -o"]);
        assert_eq!(
            read_files(&sandbox.path(directory)),
            [("thesis.txt".into(), b"mine".into())].into()
        );
    }
}

#[test]
fn a_second_run_on_one_model_is_refused() {
    let sandbox = create_corpus();
    let _first = Staging::begin(&sandbox.path("model"), []).unwrap();
    sandbox.assert_fails(&TRAIN, &["another run is writing"]);
}

#[test]
fn retraining_loses_no_tuned_weights_and_leaves_no_old_files() {
    let sandbox = create_corpus();
    train(&sandbox, &[]);
    let file_count = read_files(&sandbox.path("model")).len();
    let tuned = sandbox.read("model/model.toml") + "[systems.none.weights]\nLM0 = [0.25]\n";
    sandbox.write("model/model.toml", &tuned);
    train(&sandbox, &[]);
    assert_eq!(sandbox.read("model/model.toml"), tuned);
    assert!(train(&sandbox, &["--lm-order", "2"]).contains("earlier-model.toml"));
    assert_eq!(sandbox.read("model/earlier-model.toml"), tuned);
    assert_eq!(read_files(&sandbox.path("model")).len(), file_count + 1);
}

#[test]
fn retraining_keeps_a_copy_of_an_edited_configuration() {
    let sandbox = create_corpus();
    train(&sandbox, &["--classifier", "none"]);
    train(&sandbox, &["--classifier", "none", "--lm-order", "2"]);
    assert!(!sandbox.path("model/earlier-model.toml").exists());
    let edited = format!("# for pets\n{}", sandbox.read("model/model.toml"));
    sandbox.write("model/model.toml", &edited);
    train(&sandbox, &["--classifier", "none"]);
    assert_eq!(sandbox.read("model/earlier-model.toml"), edited);
}

#[test]
fn an_open_model_survives_retraining_but_cannot_store_weights() {
    let sandbox = create_corpus();
    train(&sandbox, &[]);
    let mut model = Model::open(sandbox.path("model")).unwrap();
    // The phrase table stays the same, while the sense model's file is deleted.
    train(&sandbox, &["--classifier", "none"]);
    let translator = model.translator(Sense::Psd).unwrap();
    assert_eq!(translator.translate("Le chat dort.").unwrap(), "The cat sleeps.");
    assert!(matches!(model.store_weights("psd", &translator), Err(Error::ModelChanged(_))));
}

struct InterruptAtPhraseTable;

impl Monitor for InterruptAtPhraseTable {
    fn run_stage<T>(&self, name: &str, work: impl FnOnce(Progress) -> Result<T>) -> Result<T> {
        if name == "Building the phrase table" {
            return Err(Error::InvalidOptions("interrupted".into()));
        }
        work(&|_| ())
    }

    fn log(&self, _: &str) {}
}

#[test]
fn an_interrupted_run_resumes_what_has_not_changed() {
    let sandbox = create_corpus();
    let options = Options::new(sandbox.path("pets.fr"), Some(sandbox.path("pets.en")));
    let interrupt = || {
        assert!(training::train(&options, &sandbox.path("model"), &InterruptAtPhraseTable).is_err())
    };
    train(&sandbox, &["--lm-order", "2"]);
    let uninterrupted = read_files(&sandbox.path("model"));

    interrupt();
    assert!(read_files(&sandbox.path("model")) == uninterrupted);
    let messages = train(&sandbox, &["--lm-order", "2"]);
    assert!(messages.contains("language model: starting over"), "{messages}");
    assert!(messages.contains("Aligning words: resumed"), "{messages}");
    assert!(read_files(&sandbox.path("model")) == uninterrupted);

    interrupt();
    sandbox.write("pets.fr", sandbox.read("pets.fr").replacen("dort", "rêve", 1));
    let messages = train(&sandbox, &[]);
    assert!(messages.contains("language model: resumed"), "{messages}");
    assert!(messages.contains("Aligning words: starting over"), "{messages}");
}
