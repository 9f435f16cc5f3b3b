//! Text input, vocabularies, corpus formats, tokenizing and casing.
//!
//! ```
//! use polyseme_text::{Corpus, Lines};
//!
//! let lines = Lines::new("greetings", &b"good morning\r\ngood night"[..])?;
//! let corpus = Corpus::read(lines)?;
//! assert_eq!(corpus.len(), 2);
//! assert_eq!(corpus.vocab.word(corpus.sentence(1)[1]), "night");
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod casing;
mod corpus;
mod formats;
mod input;
mod language;
mod morphology;
mod tokenize;

pub use casing::{
    SourceCasing, Truecaser, fold_case, has_inner_capital, is_capitalized, to_lowercase,
    uses_title_case,
};
pub use corpus::alignment::{Alignments, Link, format_links, parse_links};
pub use corpus::filter_counts::FilterCounts;
pub use corpus::sentence::{Annotation, Sentence};
pub use corpus::tokenized::{Bitext, Corpus};
pub use corpus::vocab::{StoredVocab, Vocab};
pub use formats::pairs::{CorpusError, PairOptions, Pairs};
pub use formats::{catalog, lexical_sample};
pub use input::compression::{decode_stream, strip_compression_suffix};
pub use input::lines::{Block, Lines, are_blank, split_words, trim_blank_lines};
pub use input::text::Text;
pub use language::{Language, ParseLanguageError};
pub use morphology::{Segmenter, WordShape, fold_spelling, have_same_script, split_name_suffix};
pub use tokenize::{
    Code, CodeClass, Mark, MarkedToken, MaskedLine, Orthography, Tag, Tokenizer, convert_digits,
    count_visible_characters, extract_literal, find_unpaired_brackets, get_digit_value,
    is_delimiter, is_digit, is_han, is_lexical_token, is_unnumbered_placeholder,
    is_unspaced_script, tag_chinese_word,
};
