use polyseme_probe::accuracy::Outcome::{Correct, Neither, Wrong};
use polyseme_probe::accuracy::{AcceptedTranslations, Mucow, Outcome, SystemScore};

use crate::{assert_fails, create_lines, parse_examples};

const EXAMPLES: &str = "river\t0\tbank\nmoney\t0\tbank\ntilt\t0\tbank\n";

/// The outcome for a translation of the sense `river`.
fn judge_translation(accepted: &str, translation: &str) -> Outcome {
    let examples = parse_examples(EXAMPLES);
    let accepted = AcceptedTranslations::read(create_lines(accepted), &examples).unwrap();
    let judgments = accepted.judge_translations(&examples, &vec![translation.to_owned(); 3]);
    assert!(judgments[2].is_none(), "a sense without a list is not judged");
    judgments[0].unwrap().outcome
}

#[test]
fn words_phrases_and_prefixes_match_at_word_boundaries() {
    let accepted =
        "sense\twords\nriver\trive, côt*, bord de l'eau, 河岸\ta note\nbank\tmoney\tbanque\n";
    for (translation, expected) in [
        ("La RIVE.", Correct),
        ("il arrive aux rivets", Neither),
        ("les co\u{302}tes", Correct),
        ("au bord de l’ eau", Correct),
        ("au bord", Neither),
        ("他在河岸上", Correct),
        ("la banque", Wrong),
        ("la banque de la rive", Correct),
        ("", Neither),
    ] {
        assert_eq!(judge_translation(accepted, translation), expected, "{translation}");
    }
    assert_eq!(judge_translation("river\trive berge", "la berge"), Correct);
    for accepted in
        ["river\trive; au bord", "river\trive\tau bord", "like\taime, plaît\nriver\tau bord"]
    {
        assert_eq!(
            (judge_translation(accepted, "au bord"), judge_translation(accepted, "bord")),
            (Correct, Neither)
        );
    }
}

#[test]
fn invalid_accepted_lists_are_rejected() {
    let read =
        |list, labels| AcceptedTranslations::read(create_lines(list), &parse_examples(labels));
    assert_fails(read("river rive", EXAMPLES), "none of the examples' senses");
    assert_fails(read("money\tbanque\nriver\t", EXAMPLES), "line 2: expected a tab");
    assert_fails(read("1\trive", "bank\t1\t0\tbank\nline\t1\t0\tline"), "put the word first");
}

#[test]
fn mucow_is_scored_by_its_own_rules() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
    write("en-de.text.txt", &"the bank\n".repeat(6));
    write("en-de.domain.txt", "bank\tufer\tout\t1\t1\nbank\tbank kasse\tin\t1\t1\n");
    let river = "1\tted\tbank\tufer\tbank kasse\n".repeat(5);
    write("en-de.key.txt", &(river.clone() + "2\tted\tbank\tbank kasse\tufer\n"));
    let path = directory.path().join("en-de.text.txt");
    let suite = Mucow::open(&path).unwrap();
    let output = ["Das Ufer.", "des Ufers", "die Bank am Ufer", "Rand", "Damm", "Kasse"];
    let score = SystemScore::new("ours", suite.judge_translations(&output.map(String::from)));
    let total = &score.total;
    assert_eq!((total.correct, total.wrong, total.neither), (3, 1, 2));
    assert_eq!((total.precision, total.recall, total.f1), (Some(0.75), Some(0.6), Some(2. / 3.)));
    assert_eq!(score.groups["in-domain"].total.count_sentences(), 1);
    write("en-de.key.txt", &river);
    assert_fails(Mucow::open(&path), "must match line for line");
}
