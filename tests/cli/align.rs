use std::collections::HashSet;

use polyseme_text::{Lines, Text};

use crate::support::{Sandbox, get_shared_path};

const FRENCH: &str = "la maison\nla fleur\n\nune maison\nune fleur\nseul\n";
const ENGLISH: &str = "the house\nthe flower\n\na house\na flower\n\n";
const LINKS: &str = "0-0 1-1\n0-0 1-1\n\n0-0 1-1\n0-0 1-1\n\n";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.fr", FRENCH);
    sandbox.write("a.en", ENGLISH);
    sandbox
}

#[test]
fn every_pair_gets_a_line_in_each_corpus_format() {
    let sandbox = create_sandbox();
    assert_eq!(sandbox.run(&["align", "a.fr", "a.en"]), LINKS);
    for separator in [" ||| ", "\t"] {
        let pairs = FRENCH.lines().zip(ENGLISH.lines());
        let joined: String = pairs.map(|(fr, en)| format!("{fr}{separator}{en}\n")).collect();
        assert_eq!(sandbox.pipe(&["align", "-"], joined), LINKS);
    }
}

#[test]
fn a_saved_aligner_repeats_its_links_and_aligns_new_text() {
    let sandbox = create_sandbox();
    assert_eq!(sandbox.run(&["align", "a.fr", "a.en", "--save", "aligner"]), LINKS);
    assert_eq!(sandbox.run(&["align", "a.fr", "a.en", "--load", "aligner"]), LINKS);
    let args = ["align", "-", "--load", "aligner", "--heuristic", "intersection"];
    assert_eq!(sandbox.pipe(&args, "la maison 2031 ||| the house 2031\n"), "0-0 1-1 2-2\n");
}

#[test]
fn invalid_arguments_are_reported_and_change_no_file() {
    let sandbox = create_sandbox();
    sandbox.write("short.en", "the house\n");
    sandbox.assert_fails(&["align", "a.fr", "short.en"], &["a.fr has 6 lines", "short.en has 1"]);
    sandbox.assert_fails(&["align", "a.fr", "a.en", "--load", "a.en"], &["a.en", "word aligner"]);
    sandbox.command(&["align", "a.fr", "a.en", "--heuristic", "best"]).assert().code(2);
}

#[test]
fn save_replaces_an_aligner_but_no_input_and_another_file_only_with_force() {
    let sandbox = create_sandbox();
    sandbox.write("notes", "user data");
    let save = |args: &[&'static str]| [&["align", "a.fr", "a.en", "--save"], args].concat();
    for input in ["a.fr", "a.en"] {
        sandbox.assert_fails(&save(&[input, "--force"]), &["both an input and an output"]);
    }
    sandbox.assert_fails(&save(&["notes"]), &["notes exists", "word aligner"]);
    let contents = ["a.fr", "a.en", "notes"].map(|name| sandbox.read(name));
    assert_eq!(contents, [FRENCH, ENGLISH, "user data"]);
    sandbox.run(&save(&["notes", "--force"]));
    sandbox.run(&save(&["notes"]));
    assert_eq!(sandbox.run(&["align", "a.fr", "a.en", "--load", "notes"]), LINKS);
}

#[test]
#[ignore = "needs ../shared"]
fn the_error_rate_is_at_most_5_2_percent() {
    let sandbox = Sandbox::new();
    let read = |name: &str| Text::read(Lines::open(get_shared_path(name)).unwrap()).unwrap();
    for language in ["en", "fr"] {
        let training = read(&format!("europarl-200k/train.{language}.xz"));
        let mut text: String = training.lines().flat_map(|line| [line, "\n"]).collect();
        for line in read(&format!("gold-alignments/enfr.{language}")).lines() {
            text += &line.to_lowercase().replace('\'', "&apos;").replace('"', "&quot;");
            text.push('\n');
        }
        sandbox.write(language, text);
    }
    let (output, gold) = (sandbox.run(&["align", "en", "fr"]), read("gold-alignments/enfr.gold"));
    let actual = output.lines().skip(output.lines().count() - gold.len());
    let (mut match_count, mut link_count) = (0, 0);
    for (actual, gold) in actual.zip(gold.lines()) {
        let parse = |link: &str, base: u16| {
            let (i, j) = link.split_once(['-', 'p']).unwrap();
            [i, j].map(|position| position.parse::<u16>().unwrap() - base)
        };
        let actual: HashSet<_> = actual.split_whitespace().map(|link| parse(link, 0)).collect();
        link_count += actual.len();
        for link in gold.split_whitespace() {
            let sure = usize::from(link.contains('-'));
            link_count += sure;
            match_count += usize::from(actual.contains(&parse(link, 1))) * (1 + sure);
        }
    }
    let error_rate = 100.0 * (1.0 - match_count as f64 / link_count as f64);
    // The aligner is deterministic, and scores 5.0.
    assert!(error_rate <= 5.2, "the alignment error rate is {error_rate:.2}");
}
