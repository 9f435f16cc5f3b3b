//! A text of several lines, or HTML, as sentences to translate and the content around them.

mod alternatives;
mod html;
mod parts;

pub use parts::Document;
