//! Users' text to a model's words and back. Training and translating share this code.

mod annotations;
mod literal_filter;
mod markup;
mod preprocessor;
mod restoration;
mod settings;
mod side;
mod source;
mod tags;
mod terms;
mod vocabulary;

pub(crate) use literal_filter::{LiteralTokenFilter, has_same_literals};
pub use markup::{Markup, MarkupMode, find_attribute};
pub(crate) use preprocessor::SourceSurface;
pub use preprocessor::{EncodedSentence, Preprocessor};
pub use settings::{Preprocessing, RawTextSettings};
pub(crate) use side::{extend_corpus, tokenize_text};
