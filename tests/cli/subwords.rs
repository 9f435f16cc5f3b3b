//! Guesses for unknown words, on an artificial agglutinative language.

use crate::support::{Sandbox, get_shared_path, split_arguments};

const SUBJECTS: [(&str, &str); 4] =
    [("ngi", "we"), ("ba", "they"), ("wu", "you"), ("li", "people")];
const TENSES: [(&str, &str); 3] = [("zo", "will"), ("nga", "can"), ("me", "must")];
const STEM_COUNT: usize = 90;

fn generate_word(rng: &mut fastrand::Rng, consonants: &str, syllable_count: usize) -> String {
    let alphabets = [consonants, "aeiou"].repeat(syllable_count);
    alphabets
        .iter()
        .map(|letters| rng.choice(letters.as_bytes()).map(|&letter| char::from(letter)).unwrap())
        .collect()
}

/// Returns each verb form once, with its translation. The first 30 are not in the training files.
fn write_corpus(sandbox: &Sandbox) -> Vec<(String, String)> {
    let (mut rng, mut pairs) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..STEM_COUNT {
        let (stem, verb) =
            (generate_word(&mut rng, "dfhkpst", 3), generate_word(&mut rng, "crvxj", 4));
        for (subject, pronoun) in SUBJECTS {
            pairs.extend(TENSES.map(|(tense, auxiliary)| {
                (format!("{subject}{tense}{stem}"), format!("{pronoun} {auxiliary} {verb}"))
            }));
        }
    }
    rng.shuffle(&mut pairs);
    let (mut source, mut target) = (String::new(), String::new());
    for (form, translation) in &pairs[30..] {
        let name = "Q".to_owned() + &generate_word(&mut rng, "qyz", 3)[1..];
        let (object, translated_object) = match rng.u8(..4) {
            0 => (format!("no{name}"), format!("with {name}")),
            1 => (name.clone(), name),
            2 => ("manje".into(), "now".into()),
            _ => ("lapha".into(), "here".into()),
        };
        source += &format!("{form} {object}\n");
        target += &format!("{translation} {translated_object}\n");
    }
    sandbox.write("corpus.zu", source);
    sandbox.write("corpus.en", target);
    pairs
}

fn train_model(sandbox: &Sandbox, flags: &str) -> Vec<(String, String)> {
    let pairs = write_corpus(sandbox);
    sandbox.run(&split_arguments(&format!("train corpus.zu corpus.en -o model {flags}")));
    pairs
}

#[test]
fn unseen_forms_are_translated_from_their_parts_and_names_are_copied() {
    let sandbox = Sandbox::new();
    let pairs = train_model(&sandbox, "--classifier none");
    let input: String = pairs[..30].iter().map(|(form, _)| format!("{form} manje\n")).collect();
    let expected: String = pairs[..30].iter().map(|(_, words)| format!("{words} now\n")).collect();
    assert_eq!(sandbox.pipe(&["translate", "model"], input), expected);

    let (form, words) = &pairs[0];
    let output =
        sandbox.pipe(&["translate", "model"], format!("{form} noMedicaid\n{form} Quzayi\n"));
    assert_eq!(output, format!("{words} with Medicaid\n{words} Quzayi\n"));

    let output =
        sandbox.pipe(&["translate", "model"], format!("{form} NoMedicaid\n{form} no2019\n"));
    assert_eq!(output, format!("{words} with Medicaid\n{words} with 2019\n"));

    let names = "McDonald YouTube eBay Baba-Luc";
    let output = sandbox.pipe(&["translate", "model"], format!("{form} {names}"));
    assert_eq!(output, format!("{words} {names}\n"));

    let json = sandbox
        .pipe(&split_arguments("translate model --format json"), format!("{form} manje %s 7"));
    let record: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(record["unknown"], serde_json::json!([form]));
    let explanation = sandbox.run(&["explain", "model", &format!("{form} noMedicaid")]);
    assert!(explanation.contains("guessed from no- → with + Medicaid (copied)"), "{explanation}");

    let messages = sandbox.capture_stderr(&split_arguments("export model -o exported"));
    assert!(messages.contains("subword files"), "{messages}");
    let mut moses = sandbox.command(&["-f", "moses.ini"]);
    moses.current_dir(sandbox.path("exported")).write_stdin(format!("{form} manje"));
    moses.assert().success().stdout(format!("{form} now \n"));
}

#[test]
fn a_name_gets_the_affix_that_its_context_calls_for() {
    let sandbox = Sandbox::new();
    let (form, words) = &write_corpus(&sandbox)[30];
    sandbox.run(&split_arguments("train corpus.en corpus.zu -o model"));
    let input = format!("{words} with Medicaid\n{words} Medicaid\n");
    let expected = format!("{form} noMedicaid\n{form} Medicaid\n");
    assert_eq!(sandbox.pipe(&["translate", "model"], input), expected);
}

/// Trains on sentences of an article, one of 40 nouns and a new name, from Cyrillic into Latin
/// script. The target has no article. Returns the nouns.
fn train_cyrillic_model(sandbox: &Sandbox) -> Vec<(String, String)> {
    let to_cyrillic = |word: &str| -> String {
        let letters = || "aeioubdklmnrstBDKLMNRST".chars().zip("аеиоубдклмнрстБДКЛМНРСТ".chars());
        word.chars().map(|latin| letters().find(|pair| pair.0 == latin).unwrap().1).collect()
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut generate_pair = || {
        (to_cyrillic(&generate_word(&mut rng, "bdklmnrst", 5)), generate_word(&mut rng, "cfpv", 3))
    };
    let nouns = Vec::from_iter((0..40).map(|_| generate_pair()));
    let mut corpus = String::from("bg\ten\n");
    for index in 0..600 {
        let name =
            generate_word(&mut rng, "BDKLMNRST", 1) + &generate_word(&mut rng, "bdklmnrst", 2);
        let [(first, first_target), (second, second_target)] =
            [(); 2].map(|()| &nouns[rng.usize(..40)]);
        let article = if index % 2 == 0 { "ът " } else { "" };
        let source = format!("{article}{first} {} {second}", to_cyrillic(&name));
        corpus += &format!("{source}\t{first_target} {name} {second_target}\n");
    }
    sandbox.write("corpus.tsv", corpus);
    sandbox.run(&split_arguments("train corpus.tsv -o model --classifier none"));
    nouns
}

#[test]
fn names_are_transliterated_and_misspelt_words_follow_their_nearest_form() {
    let sandbox = Sandbox::new();
    let (noun, translation) = &train_cyrillic_model(&sandbox)[0];
    let misspelt = String::from_iter(noun.chars().skip(1));
    let input = format!("ът {noun} Миранда {noun}\n{misspelt} Марбела {noun}\n");
    let expected =
        format!("{translation} Miranda {translation}\n{translation} Marbela {translation}\n");
    assert_eq!(sandbox.pipe(&["translate", "model"], input), expected);

    assert_ne!(sandbox.pipe(&["translate", "model"], "ът"), "\n");

    let explanation = sandbox.run(&["explain", "model", &format!("{misspelt} Миранда {noun} ът")]);
    for origin in [&format!("from the known form {noun}"), "transliterated as", "omitted, as in"] {
        assert!(explanation.contains(origin), "{explanation}");
    }
}

#[test]
fn repeated_pairs_count_once_so_that_rare_words_stay_rare() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox);
    let train_on_copies = |copy_count: usize| {
        for (side, ending) in [("zu", " a b c\n"), ("en", " d e f\n")] {
            let text = sandbox.read(&format!("corpus.{side}")).replace('\n', ending);
            sandbox.write(&format!("copies.{side}"), text.repeat(copy_count));
        }
        let command = "train copies.zu copies.en -o model --classifier none";
        let messages = sandbox.capture_stderr(&split_arguments(command));
        (messages, polyseme::Model::open(sandbox.path("model")).unwrap().config)
    };
    let ((_, once), (messages, twice)) = (train_on_copies(1), train_on_copies(2));
    assert!(messages.contains("1050 repeated"), "{messages}");
    assert!(once.lexicon.is_some() && once.lexicon == twice.lexicon && once.tables == twice.tables);
}

#[test]
fn a_tokenized_model_keeps_the_users_tokens() {
    let sandbox = Sandbox::new();
    let (form, _) = &train_model(&sandbox, "--classifier none --tokenized")[0];
    assert_eq!(
        sandbox.pipe(&["translate", "model"], format!("{form} manje")),
        format!("{form} now\n")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn guesses_improve_zulu_to_english() {
    let sandbox = Sandbox::new();
    let get_path = |name| get_shared_path(&format!("low-resource/zul/{name}.xz"));
    sandbox.run(&[
        "train",
        &get_path("train.zul"),
        &get_path("train.en"),
        "--classifier",
        "none",
        "-o",
        "model",
    ]);
    let compute_bleu = || {
        sandbox.write("output", sandbox.run(&["translate", "model", &get_path("dev.zul")]));
        let scores = sandbox.run(&[
            "eval",
            "output",
            &get_path("dev.en"),
            "--metrics",
            "bleu",
            "--format",
            "json",
        ]);
        serde_json::from_str::<serde_json::Value>(&scores).unwrap()["bleu"].as_f64().unwrap()
    };
    let with_guesses = compute_bleu();
    sandbox.write(
        "model/model.toml",
        sandbox.read("model/model.toml").replace("subword_table", "# subword_table"),
    );
    let without_guesses = compute_bleu();
    assert!(with_guesses >= without_guesses + 2.0, "BLEU {with_guesses} against {without_guesses}");
}
