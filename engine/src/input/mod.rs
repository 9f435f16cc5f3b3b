//! Source files: plain, tagged or CoNLL-U sentences, and the documents that they belong to.

mod conllu;
mod documents;
mod format;
mod reader;
mod sentence;
mod tagged;
#[cfg(test)]
mod tests;

pub(crate) use documents::DocumentReader;
pub use format::{InputFormat, SourceOptions};
pub use reader::{CONTEXT_SENTENCE_COUNT, SourceReader};
pub use sentence::{MAX_SENTENCE_BYTES, SourceSentence, Token};
pub(crate) use tagged::{TagDetector, parse_line as parse_tagged_line};
