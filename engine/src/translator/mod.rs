//! From a request to a response. Every front end translates through [`Translator`].

mod explanation;
mod mbr;
mod pipeline;
mod request;
mod response;
mod spans;
mod updating;

pub use explanation::{Explanation, FeatureTerm};
pub use mbr::MbrSettings;
pub(crate) use pipeline::TranslatorSettings;
pub use pipeline::{PreparedSource, Translator};
pub use request::{Request, TranslateOptions};
pub use response::{Hypothesis, Response};
pub(crate) use spans::describe_spans;

pub use crate::confidence::Confidence;
pub use crate::memory::MemoryMatch;
