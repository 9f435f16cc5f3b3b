//! Truecasing, which removes the capitals that are due to a word's position or its line's style,
//! and the restoration of those capitals in a translation.

mod mapping;
mod restoration;
mod style;
#[cfg(test)]
mod tests;
mod truecaser;

pub use mapping::fold_case;
pub use mapping::{has_inner_capital, is_capitalized, to_lowercase};
pub use restoration::SourceCasing;
pub use style::uses_title_case;
pub use truecaser::Truecaser;
