//! Models of raw text: codes, tags, numbers, scripts and capitals. The corpora are model-written.

use crate::support::{Sandbox, get_shared_path};

const PETS: &str = "cat\tchat\ndog\tchien\nblack\tnoir\nsees\tvoit\nthe\tle\n\
    The cat sees the dog.\tLe chat voit le chien.\nThe dog sees the cat.\tLe chien voit le chat.\n\
    %s sees the dog.\t%s voit le chien.\nThe cat sees %s.\tLe chat voit %s.\n\
    Delete %s?\tEffacer %s ?\nDelete the cat.\tSupprimer le chat.\n";

fn get_demo_path(name: &str) -> String {
    format!("{}/demo/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn train_on_files(sandbox: &Sandbox, source: &str, target: &str) {
    sandbox.run(&["train", source, target, "--classifier", "none", "-o", "model"]);
}

/// `pairs` has a tab between a line and its translation.
fn train_model(languages: [&str; 2], pairs: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let names = languages.map(|language| format!("corpus.{language}"));
    for (column, name) in names.iter().enumerate() {
        let lines =
            pairs.lines().map(|pair| pair.split('\t').nth(column).unwrap().to_owned() + "\n");
        sandbox.write(name, lines.collect::<String>());
    }
    train_on_files(&sandbox, &names[0], &names[1]);
    sandbox
}

#[track_caller]
fn assert_translations(sandbox: &Sandbox, options: &[&str], cases: &[(&str, &str)]) {
    let input: String = cases.iter().map(|(source, _)| format!("{source}\n")).collect();
    let output = sandbox.pipe(&[&["translate", "model"], options].concat(), input);
    let expected: Vec<_> = cases.iter().map(|&(_, translation)| translation).collect();
    assert_eq!(output.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn codes_are_restored_as_written() {
    assert_translations(
        &train_model(["en", "fr"], PETS),
        &[],
        &[
            ("Delete {name}?", "Effacer {name} ?"),
            ("Delete { $dog  }?", "Effacer { $dog  } ?"),
            ("%.*s sees %(cat)s", "%.*s voit %(cat)s"),
            ("cat\\ndog&nbsp;cat", "chat\\nchien&nbsp;chat"),
            ("cat --black C:\\dog\\cat /cat/dog", "chat --black C:\\dog\\cat /cat/dog"),
            ("%d%% cat", "%d%% chat"),
            (" \tcat ", " \tchat "),
        ],
    );
}

#[test]
fn a_code_is_detached_when_its_hyphen_is_translated_away() {
    let pairs =
        "ne-ikati\twith cat\nne-inja\twith dog\nne-\twith\nikati\tcat\ninja\tdog\n".repeat(5);
    assert_translations(
        &train_model(["zu", "en"], &pairs),
        &[],
        &[
            ("ikati ne-{name}", "cat with {name}"),
            ("ne-https://example.org/a", "with https://example.org/a"),
        ],
    );
}

#[test]
fn unnumbered_placeholders_keep_their_order() {
    let pairs =
        "%s cat\tchat %s\n%s dog\tchien %s\ncat\tchat\ndog\tchien\ncat dog\tchien chat\n".repeat(5);
    let sandbox = train_model(["en", "fr"], &pairs);
    let output = sandbox.pipe(&["translate", "model"], "%s cat %d dog %f\n");
    let codes: Vec<_> = output.split_whitespace().filter(|word| word.starts_with('%')).collect();
    assert_eq!(codes, ["%s", "%d", "%f"]);
}

#[test]
fn tags_enclose_the_translation_of_their_words() {
    let sandbox = train_model(["en", "fr"], PETS);
    assert_translations(
        &sandbox,
        &[],
        &[
            ("<p>The <i>cat <b>sees</b></i> it.</p>", "<p>Le <i>chat <b>voit</b></i> it.</p>"),
            ("cat<br>dog <x id=\"1\"/> cat", "chat<br>chien <x id=\"1\"/> chat"),
            ("<a href=\"cat\"></a>", "<a href=\"cat\"></a>"),
        ],
    );
    let marked = "<b>the <b translation=\"matou\">cat</b></b><br> sees <wall/>the dog";
    assert_translations(
        &sandbox,
        &["--xml-input", "exclusive"],
        &[(marked, "<b>le matou</b><br> voit le chien")],
    );
}

#[test]
fn capitals_follow_the_source_where_the_target_language_has_them() {
    let cases = [("The Dog Sees the Cat", "Le chien voit le chat"), ("DOG", "CHIEN")];
    assert_translations(&train_model(["en", "fr"], PETS), &[], &cases);
    let reversed = PETS.lines().map(|pair| pair.rsplit('\t').collect::<Vec<_>>().join("\t") + "\n");
    let sandbox = train_model(["fr", "en"], &reversed.collect::<String>());
    assert_translations(&sandbox, &[], &[("Le Chien Voit le Chat", "The Dog Sees the Cat")]);
}

#[test]
fn digits_punctuation_and_letters_follow_the_corpus() {
    let pairs = "days\tदिन\n12 days.\t१२ दिन।\n30 days.\t३० दिन।\n";
    assert_translations(&train_model(["en", "hi"], pairs), &[], &[("47 days.", "४७ दिन।")]);
    let pairs = "agua\t+pa+r+\nsol\tta+ka\n";
    assert_translations(
        &train_model(["es", "hch"], pairs),
        &[],
        &[("agua", "+pa+r+"), ("sol", "ta+ka")],
    );
}

#[test]
fn a_translation_has_no_unpaired_bracket_unless_its_source_does() {
    let sandbox = train_model(["en", "fr"], &format!("{PETS}bird\t(oiseau\n(dog)\t(chien)\n"));
    let cases = [("bird", "oiseau"), ("(dog)", "(chien)"), ("(dog", "(chien")];
    assert_translations(&sandbox, &[], &cases);
}

#[test]
fn scripts_without_spaces_are_segmented() {
    let pairs = "cat\tแมว\neats\tกิน\nfish\tปลา\nrice\tข้าว\ncat eats rice\tแมวกินข้าว\n";
    assert_translations(&train_model(["en", "th"], pairs), &[], &[("cat eats fish", "แมวกินปลา")]);
    let pairs = "猫\tcat\n魚\tfish\nと\tand\n猫と犬\tcat and dog\n";
    assert_translations(&train_model(["ja", "en"], pairs), &[], &[("猫と魚", "Cat and fish")]);
}

#[test]
fn quotes_and_tags_keep_their_words() {
    let sandbox = Sandbox::new();
    train_on_files(&sandbox, &get_demo_path("train.fr"), &get_demo_path("train.en"));
    let input = "Il a dit : « Je vais payer. »\nIl a <a href=\"x\">le livre</a> de %s.\n";
    let output = sandbox.pipe(&["translate", "model"], input);
    let get_between = |open, close| output.split_once(open).unwrap().1.split_once(close).unwrap().0;
    assert!(get_between("«", "»").contains("pay"), "{output}");
    assert!(get_between("<a href=\"x\">", "</a>").contains("book"), "{output}");
    assert!(output.contains(" %s"), "{output}");
}

#[test]
fn words_are_reordered_with_their_tags() {
    let sandbox = Sandbox::new();
    train_on_files(&sandbox, &get_demo_path("train.fr"), &get_demo_path("train.en"));
    assert_translations(
        &sandbox,
        &[],
        &[("un <i>chat</i> <b>noir</b>", "a <b>black</b> <i>cat</i>")],
    );
}

#[test]
fn tuning_on_swapped_files_is_refused() {
    let sandbox = Sandbox::new();
    train_on_files(&sandbox, &get_demo_path("train.fr"), &get_demo_path("train.en"));
    sandbox.assert_fails(
        &["tune", "model", &get_demo_path("dev.en"), &get_demo_path("dev.fr")],
        &["dev.en", "target language"],
    );
}

/// Returns each line of the shared file `name` with its translation by the model in `sandbox`.
fn translate_shared_file(sandbox: &Sandbox, name: &str) -> Vec<(String, String)> {
    let input = std::fs::read_to_string(get_shared_path(name)).unwrap();
    let output = sandbox.pipe(&["translate", "model"], input.as_str());
    assert_eq!(output.lines().count(), input.lines().count());
    input.lines().map(String::from).zip(output.lines().map(String::from)).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_code_of_a_translation_memory_survives() {
    let sandbox = Sandbox::new();
    let [source, target] = ["localization/train.en", "localization/train.sw"].map(get_shared_path);
    train_on_files(&sandbox, &source, &target);
    // Independent of the tokenizer's patterns.
    let pattern =
        regex::Regex::new(r"%(\d\$)?[Ssd]|\{[^{}]*\}|</?\w[^<>]*>|&\w+;|\\[nu]|\$\w+").unwrap();
    let find_codes = |line: &str| {
        let mut codes: Vec<_> =
            pattern.find_iter(line).map(|code| code.as_str().to_owned()).collect();
        codes.sort();
        codes
    };
    let mut code_count = 0;
    for (line, translation) in translate_shared_file(&sandbox, "localization/stream.en") {
        assert_eq!(find_codes(&translation), find_codes(&line), "{line}");
        code_count += find_codes(&line).len();
    }
    assert!(code_count > 200);
}

#[test]
#[ignore = "needs ../shared"]
fn legal_text_keeps_its_tags_well_nested() {
    let sandbox = Sandbox::new();
    let [source, target] = ["europarl/dev.en", "europarl/dev.fr"].map(get_shared_path);
    train_on_files(&sandbox, &source, &target);
    let pattern = regex::Regex::new("<[^<>]*>").unwrap();
    // Each tag with the tags that enclose it.
    let list_tag_paths = |line: &str| {
        let (mut open_tags, mut paths) = (Vec::new(), Vec::new());
        for tag in pattern.find_iter(line).map(|tag| tag.as_str()) {
            paths.push(open_tags.concat() + tag);
            if tag.starts_with("</") {
                open_tags.pop().expect(line);
            } else if !tag.ends_with("/>") {
                open_tags.push(tag);
            }
        }
        paths.sort();
        paths
    };
    for (line, translation) in translate_shared_file(&sandbox, "markup/dev-eurlex.en") {
        assert_eq!(list_tag_paths(&translation), list_tag_paths(&line), "{line}");
    }
}
