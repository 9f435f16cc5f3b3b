//! Word segmentation of scripts without spaces: jieba for Chinese, ICU's dictionaries for
//! Japanese, Thai, Lao, Khmer and Burmese.

use std::sync::LazyLock;

use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};
use jieba_rs::Jieba;

use super::characters::{CharacterClass, is_han, measure_run};
use super::rules::{Conventions, Rules};

/// ICU's iterator takes quadratic time in the number of words of a run.
const MAX_DICTIONARY_RUN_BYTES: usize = 4096;

/// Decompressed on first use, so that other languages do not pay for it.
static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);
static DICTIONARY_SEGMENTER: LazyLock<WordSegmenterBorrowed> =
    LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));

/// Calls `push_word` with the byte length of each word of `run`, whose characters have `class`.
pub fn segment_run(
    mut run: &str,
    class: CharacterClass,
    rules: &Rules,
    mut push_word: impl FnMut(usize),
) {
    let has_kana = || !run.chars().all(is_han);
    let uses_dictionary = class == CharacterClass::ComplexLetter
        || rules.uses_dictionaries && (rules.conventions == Conventions::Japanese || has_kana());
    while !run.is_empty() {
        let length;
        if uses_dictionary {
            length = run.floor_char_boundary(MAX_DICTIONARY_RUN_BYTES);
            let mut start = 0;
            for end in DICTIONARY_SEGMENTER.segment_str(&run[..length]).skip(1) {
                push_word(end - std::mem::replace(&mut start, end));
            }
        } else if run.starts_with(is_han) {
            length = measure_run(run, is_han);
            // Without the HMM an unknown word stays in pieces, which a phrase table more often has.
            JIEBA.cut(&run[..length], false).iter().for_each(|token| push_word(token.word.len()));
        } else {
            length = measure_run(run, |character| !is_han(character));
            push_word(length);
        }
        run = &run[length..];
    }
}

/// Returns the context-independent part of speech, in jieba's tag set, of a token that contains
/// Chinese characters. A token that jieba would split has the tag of its last part.
pub fn tag_chinese_word(token: &str) -> Option<&str> {
    if !token.contains(is_han) {
        return None;
    }
    Some(JIEBA.tag(token, false).last()?.tag)
}
