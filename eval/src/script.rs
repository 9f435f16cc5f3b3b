//! Detects text that is written without spaces between words.

use std::collections::BTreeMap;

use icu_properties::props::{LineBreak, Script};
use icu_properties::{CodePointMapData, PropertyNamesLong};

use crate::tokenizer::{MetricTokenizer, is_space};

/// Text is unsegmented above this many Han or kana characters per space-separated token. Segmented
/// Chinese and Japanese have under 2.
const MAX_IDEOGRAPHS_PER_WORD: f64 = 2.5;
/// The same limit for scripts such as Thai, which encode consonants and vowels separately.
const MAX_LETTERS_PER_WORD: f64 = 7.0;
/// Text with at least this many kana per Han character is Japanese.
const MIN_KANA_RATIO: f64 = 0.1;

/// The writing system of a text that has no spaces between its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnspacedScript {
    /// "Chinese", "Japanese", or Unicode's name of the script, such as "Thai".
    pub name: &'static str,
    /// The tokenizer that makes word-based metrics meaningful for it.
    pub tokenizer: MetricTokenizer,
}

/// The script of `character`, if that script does not separate words with spaces, and the maximum
/// mean word length of segmented text in it.
fn classify_character(character: char) -> Option<(Script, f64)> {
    let script = CodePointMapData::<Script>::new().get(character);
    match (script, CodePointMapData::<LineBreak>::new().get(character)) {
        // Emoji and full-width punctuation have the line break class of ideographs.
        (Script::Common, _) => None,
        (_, LineBreak::Ideographic | LineBreak::ConditionalJapaneseStarter) => {
            Some((script, MAX_IDEOGRAPHS_PER_WORD))
        }
        // Tibetan delimits syllables with a mark, so its letters have no special line break class.
        (Script::Tibetan, _) | (_, LineBreak::ComplexContext) => {
            Some((script, MAX_LETTERS_PER_WORD))
        }
        // Vowel signs have another class, so these count once per syllable.
        (_, LineBreak::Aksara) => Some((script, MAX_IDEOGRAPHS_PER_WORD)),
        _ => None,
    }
}

impl UnspacedScript {
    /// `None` if `lines` have spaces between words, by their orthography or by segmentation.
    pub(crate) fn detect<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        // Per script, a lower bound on the number of words that its characters form.
        let mut word_counts = BTreeMap::<Script, f64>::new();
        let mut token_count = 0.0;
        for token in lines.flat_map(|line| line.split(is_space)).filter(|token| !token.is_empty()) {
            token_count += 1.0;
            for (script, max_word_length) in token.chars().filter_map(classify_character) {
                *word_counts.entry(script).or_default() += max_word_length.recip();
            }
        }
        if word_counts.values().sum::<f64>() <= token_count {
            return None;
        }
        let get_count = |script| word_counts.get(&script).copied().unwrap_or(0.0);
        let kana_count = get_count(Script::Hiragana) + get_count(Script::Katakana);
        let (&script, _) = word_counts.iter().max_by(|left, right| left.1.total_cmp(right.1))?;
        let (name, tokenizer) = match script {
            Script::Han if kana_count < MIN_KANA_RATIO * get_count(Script::Han) => {
                ("Chinese", MetricTokenizer::Chinese)
            }
            Script::Han | Script::Hiragana | Script::Katakana => {
                ("Japanese", MetricTokenizer::Character)
            }
            _ => (PropertyNamesLong::<Script>::new().get(script)?, MetricTokenizer::Character),
        };
        Some(Self { name, tokenizer })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(line: &str) -> Option<(&'static str, MetricTokenizer)> {
        UnspacedScript::detect([line].into_iter()).map(|script| (script.name, script.tokenizer))
    }

    #[test]
    fn unspaced_scripts_are_named_and_only_chinese_selects_zh() {
        assert_eq!(detect("银行在右边。"), Some(("Chinese", MetricTokenizer::Chinese)));
        for (line, name) in [
            ("銀行は駅前通りの右側です。", "Japanese"),
            ("ぎんこうはみぎです。", "Japanese"),
            ("ธนาคารอยู่ทางขวามือ", "Thai"),
            ("ທະນາຄານຢູ່ເບື້ອງຂວາ", "Lao"),
            ("ធនាគារនៅខាងស្តាំ", "Khmer"),
            ("ဘဏ်ကညာဘက်မှာရှိတယ်", "Myanmar"),
            ("དངུལ་ཁང་གཡས་ལ་ཡོད།", "Tibetan"),
        ] {
            assert_eq!(detect(line), Some((name, MetricTokenizer::Character)), "{line}");
        }
    }

    #[test]
    fn spaced_and_segmented_text_is_not_detected() {
        for line in [
            "",
            "银行 在 右边 。",
            "銀行 は 右側 です 。",
            "ธนาคาร อยู่ ทาง ขวา มือ",
            "은행은 오른쪽에 있습니다",
            "Donaudampfschifffahrtsgesellschaft 😀😀😀😀😀😀",
            "The sign over the door says 中国银行",
        ] {
            assert_eq!(detect(line), None, "{line}");
        }
    }
}
