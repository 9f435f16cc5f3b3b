//! Reversible tokenization of raw text, and the view of it that a model is trained on.
//!
//! Every gap between two tokens has a default spacing. A token records a departure from it with a
//! mark on that side: `￭` for a missing space (`and ￭/￭ or`) and `▁` for an extra one (`yes ▁,`).
//! Inside a token, `▁` is a space (`10▁000`).

mod abbreviations;
mod brackets;
mod characters;
mod clitics;
mod codes;
mod digits;
mod literals;
mod marks;
mod masking;
mod normalize;
mod orthography;
mod rules;
mod scan;
mod segmentation;
mod spacing;
#[cfg(test)]
mod tests;
mod tokenizer;

pub use brackets::find_unpaired_brackets;
pub use characters::{is_han, is_unspaced_script};
pub use codes::{CodeClass, is_unnumbered_placeholder};
pub use digits::{convert_digits, get_digit_value, is_digit};
pub use literals::{extract_literal, is_delimiter, is_lexical_token};
pub use marks::{Mark, MarkedToken};
pub use masking::{Code, MaskedLine, Tag, count_visible_characters};
pub use orthography::Orthography;
pub use segmentation::tag_chinese_word;
pub use tokenizer::Tokenizer;
