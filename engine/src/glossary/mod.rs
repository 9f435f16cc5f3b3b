//! Terms whose translations are enforced.

mod enforcement;
mod loading;
mod terms;

pub use terms::Glossary;
