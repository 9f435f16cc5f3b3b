use super::*;
use crate::{Language, Text, Tokenizer, split_words};

/// Truecases `source` with a model of `corpus`, whose words are known and but for `bush` reliable, and restores the
/// case of `translation`, which is aligned to it word by word.
fn recase(languages: [&str; 2], corpus: &[&str], source: &str, translation: &str) -> [String; 2] {
    let [source_language, target_language]: [Language; 2] =
        languages.map(|code| code.parse().unwrap());
    let directory = tempfile::tempdir().unwrap();
    let text = Text::from_iter(corpus.iter().copied());
    let truecaser =
        Truecaser::train(&text, &source_language, &directory.path().join("casing")).unwrap();
    let mut words: Vec<_> = split_words(source).collect();
    let is_known =
        |word: &str| corpus.iter().any(|line| split_words(line).skip(1).any(|known| known == word));
    let casing = truecaser.apply_to_source(
        &mut words,
        &Tokenizer::new(&source_language),
        is_known,
        |word| word != "bush",
    );
    let translation: Vec<_> = split_words(translation).collect();
    let indices: Vec<_> =
        (0..translation.len()).map(|index| (index < words.len()).then_some(index)).collect();
    let target = (&target_language, &Tokenizer::new(&target_language));
    [
        words.join(" "),
        casing.restore_case(&translation, &indices, target, languages[1] == "en").join(" "),
    ]
}

#[test]
fn source_words_take_their_usual_case_and_translations_the_written_one() {
    let corpus = ["The cat saw us in Paris .", "A dog saw the bush in the US .", "A fish"];
    for (target_language, source, translation, expected) in [
        (
            "fr",
            "\" The cat . Paris ! Zed",
            "\" le chat . paris ! zed",
            ["\" the cat . Paris ! Zed", "\" Le chat . Paris ! Zed"],
        ),
        (
            "fr",
            "the cat . The dog",
            "le chat . le chien",
            ["the cat . the dog", "le chat . Le chien"],
        ),
        ("fr", "A Bush saw us .", "un Bush nous vit .", ["A Bush saw us .", "Un Bush nous vit ."]),
        ("fr", "CAT saw us", "CAT nous vit", ["CAT saw us", "CAT nous vit"]),
        ("fr", "US cat", "us chat", ["US cat", "Us chat"]),
        ("fr", "THE CAT IN {path}", "le chat à {path}", ["the cat in {path}", "LE CHAT À {path}"]),
        (
            "fr",
            "The FISH saw the Dog .",
            "le thon vit le chien .",
            ["the fish saw the dog .", "Le THON vit le Chien ."],
        ),
        (
            "fr",
            "The Cat in the Bush",
            "le chat dans le buisson",
            ["the cat in the bush", "Le chat dans le buisson"],
        ),
        (
            "en",
            "The Cat in the Bush",
            "a cat in a tree",
            ["the cat in the bush", "A Cat in a Tree"],
        ),
        (
            "fr",
            "{placeholder} saw us",
            "{placeholder} nous vit",
            ["{placeholder} saw us", "{placeholder} nous vit"],
        ),
        ("en", "Why", "\" why ? \" he asks . él", ["Why", "\" Why ? \" he asks . Él"]),
        ("en", "See", "www.x.org is up . iPhones too", ["See", "www.x.org is up . iPhones too"]),
    ] {
        assert_eq!(recase(["en", target_language], &corpus, source, translation), expected);
    }
}

#[test]
fn case_mapping_follows_the_language() {
    assert_eq!(
        recase(["tr", "tr"], &["bir ılık iş"], "ILIK İŞ", "iyi ışık"),
        ["ılık iş", "İYİ IŞIK"]
    );
    assert_eq!(
        recase(["el", "el"], &["μια καλή μέρα"], "ΚΑΛΗ ΜΕΡΑ", "καλή νύχτα"),
        ["καλή μέρα", "ΚΑΛΗ ΝΥΧΤΑ"]
    );
    assert_eq!(recase(["en", "nl"], &["an ice"], "Ice", "ijs")[1], "IJs");
    assert_eq!(recase(["en", "ka"], &["a big cat"], "Cat", "კატა")[1], "კატა");
    assert_eq!(recase(["en", "ka"], &["a big cat"], "BIG CAT", "დიდი კატა")[1], "დიდი კატა");
    assert_eq!(recase(["ka", "en"], &["დიდი კატა"], "კატა", "cat")[1], "Cat");
}

#[test]
fn title_case_is_learned_from_translated_headings() {
    let [swahili, english]: [Language; 2] = ["sw", "en"].map(|code| code.parse().unwrap());
    assert!(uses_title_case(&[("Fungua Faili", "Open File"); 10], &swahili, &english));
    assert!(!uses_title_case(&[("Fungua faili", "Open File"); 10], &swahili, &english));
    assert!(!uses_title_case(&[("Jane Doe", "Jane Doe"); 10], &swahili, &english));
}
