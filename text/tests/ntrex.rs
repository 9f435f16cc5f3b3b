//! The tokenizer's round trip on news in 128 languages.

use std::path::Path;

use polyseme_text::{Language, Lines, Tokenizer, split_words};
use unicode_normalization::UnicodeNormalization;

/// NFC, with one form of apostrophe and single spaces.
fn canonicalize(text: &str) -> String {
    text.nfc()
        .collect::<String>()
        .replace('’', "'")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[ignore = "needs ../shared"]
fn every_line_of_ntrex_round_trips() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/ntrex");
    let mut language_count = 0;
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let Some(tag) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".txt.xz") else {
            continue;
        };
        let tokenizer = Tokenizer::new(&tag.parse::<Language>().unwrap());
        for line in Lines::read_all(&path).unwrap() {
            let mut tokens = String::new();
            tokenizer.tokenize(&line, &mut tokens);
            let restored = tokenizer.detokenize(&split_words(&tokens).collect::<Vec<_>>());
            assert_eq!(restored.replace('’', "'"), canonicalize(&line), "{tag}: {tokens}");
        }
        language_count += 1;
    }
    assert_eq!(language_count, 128);
}
