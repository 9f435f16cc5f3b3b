//! Exact matches: a segment's template is its text without its numbers and codes.

use std::ops::Range;

use polyseme_text::{CodeClass, Tokenizer, convert_digits, get_digit_value, is_digit};
use polyseme_util::hash_words;
use unicode_normalization::UnicodeNormalization;

use super::index::{PairIndex, decode_line_breaks};

/// The number of pairs with a segment's template that are tried, latest first.
const MAX_TRIED_PAIR_COUNT: usize = 8;

/// A run of digits or a code.
struct Slot {
    range: Range<usize>,
    /// `None` for a number.
    class: Option<CodeClass>,
    /// The text, with ASCII digits for a number.
    value: String,
}

/// Returns the slots of `text` in order. Tokenized text has no `tokenizer` and no codes.
fn find_slots(text: &str, tokenizer: Option<&Tokenizer>) -> Vec<Slot> {
    let mut slots = Vec::new();
    if let Some(line) = tokenizer.map(|tokenizer| tokenizer.mask_line(&[text])) {
        let codes = line.codes.iter().map(|code| (code.text, code.class));
        for (code, class) in codes.chain(line.tags.iter().map(|tag| (tag.text, CodeClass::Tag))) {
            // A code is a slice of `text`.
            let start = code.as_ptr().addr() - text.as_ptr().addr();
            slots.push(Slot {
                range: start..start + code.len(),
                class: Some(class),
                value: code.into(),
            });
        }
    }
    slots.sort_by_key(|slot| slot.range.start);
    let (mut all_slots, mut start) = (Vec::new(), 0);
    for code in slots.into_iter().map(Some).chain([None]) {
        let gap_end = code.as_ref().map_or(text.len(), |code| code.range.start);
        while let Some(offset) = text[start..gap_end].find(is_digit) {
            let rest = &text[start + offset..gap_end];
            let digits = &rest[..rest.find(|next| !is_digit(next)).unwrap_or(rest.len())];
            let range = start + offset..start + offset + digits.len();
            start = range.end;
            all_slots.push(Slot { range, class: None, value: convert_digits(digits, '0').into() });
        }
        start = code.as_ref().map_or(start, |code| code.range.end);
        all_slots.extend(code);
    }
    all_slots
}

fn replace_slots(text: &str, slots: &[Slot], get_value: impl Fn(usize) -> String) -> String {
    let (mut result, mut start) = (String::new(), 0);
    for (index, slot) in slots.iter().enumerate() {
        result.extend([&text[start..slot.range.start], &get_value(index)]);
        start = slot.range.end;
    }
    result + &text[start..]
}

/// Ignores the amount of white space and the Unicode normalization form.
fn hash_template(text: &str, slots: &[Slot]) -> u64 {
    let get_marker =
        |index: usize| format!("\0{}", slots[index].class.map_or("", CodeClass::token));
    let mut template = replace_slots(text, slots, get_marker);
    if !template.is_ascii() {
        template = template.nfc().collect();
    }
    hash_words(0, template.split_whitespace())
}

pub fn compute_template_key(text: &str, tokenizer: Option<&Tokenizer>) -> u64 {
    hash_template(text, &find_slots(text, tokenizer))
}

impl PairIndex {
    /// Returns the pair that translates `text`, and its target with the numbers and codes of `text`.
    pub fn find_translation(
        &self,
        text: &str,
        tokenizers: Option<[&Tokenizer; 2]>,
    ) -> Option<(u32, String)> {
        let get_tokenizer = |side: usize| tokenizers.map(|both| both[side]);
        let slots = find_slots(text, get_tokenizer(0));
        let pairs = self.iter_by_template(hash_template(text, &slots)).take(MAX_TRIED_PAIR_COUNT);
        if let Some(pair) = self.find_by_text(text) {
            // An update corrects the corpus even if its source was typed with other white space.
            let is_update = |&pair: &u32| pair as usize >= self.corpus_pair_count;
            let has_same_words = |other: u32| {
                self.get_texts(other)[0].split_whitespace().eq(text.split_whitespace())
            };
            if is_update(&pair) || !pairs.clone().take_while(is_update).any(has_same_words) {
                return Some((pair, decode_line_breaks(self.get_texts(pair)[1]).into()));
            }
        }
        pairs.into_iter().find_map(|pair| {
            let [source, target] = self.get_texts(pair);
            let source_slots = find_slots(source, get_tokenizer(0));
            let target_slots = find_slots(target, get_tokenizer(1));
            let values = map_slot_values(&source_slots, &slots, &target_slots)?;
            let target = replace_slots(target, &target_slots, |index| {
                format_like(values[index], &target_slots[index], target)
            });
            let target = decode_line_breaks(&target);
            let leading_space = &text[..text.len() - text.trim_start().len()];
            Some((pair, [leading_space, target.trim(), &text[text.trim_end().len()..]].concat()))
        })
    }
}

/// Returns the new value of each target slot, or `None` if a changed source value has no certain
/// position in the target.
fn map_slot_values<'a>(
    old_slots: &[Slot],
    new_slots: &'a [Slot],
    target_slots: &'a [Slot],
) -> Option<Vec<&'a str>> {
    // Per old value: its class, its new values, and the target slots that hold it.
    let mut groups = hashbrown::HashMap::<_, (_, Vec<&str>, Vec<_>)>::new();
    for (old, new) in old_slots.iter().zip(new_slots) {
        groups.entry(&*old.value).or_insert((old.class, vec![], vec![])).1.push(&new.value);
    }
    for (index, slot) in target_slots.iter().enumerate() {
        groups.entry(&*slot.value).and_modify(|group| group.2.push(index));
    }
    let mut values = Vec::from_iter(target_slots.iter().map(|slot| slot.value.as_str()));
    for (old_value, (class, new_values, indices)) in groups {
        if new_values.iter().all(|&value| value == old_value) {
            continue;
        }
        let is_uniform = new_values.iter().all(|&value| value == new_values[0]);
        // Equal codes, such as two of `%s`, keep their order in a translation. Numbers need not.
        if indices.len() != new_values.len() || !is_uniform && class.is_none() {
            return None;
        }
        indices.iter().zip(new_values).for_each(|(&index, value)| values[index] = value);
    }
    Some(values)
}

/// Writes a number in the digits that `slot` has in `text`.
fn format_like(value: &str, slot: &Slot, text: &str) -> String {
    let first_digit = text[slot.range.clone()].chars().next().filter(|_| slot.class.is_none());
    let zero_digit =
        first_digit.and_then(|digit| char::from_u32(u32::from(digit) - get_digit_value(digit)?));
    zero_digit.map_or(value.into(), |zero_digit| convert_digits(value, zero_digit).into())
}
