//! Localization catalogs: gettext PO, and XLIFF 1.2 and 2.0.
//!
//! A catalog is written by editing byte ranges of its text, so everything else stays as it was.

mod codes;
mod document;
mod po;
mod unit;
mod xliff;

pub use codes::CodeSyntax;
pub use document::{Catalog, CatalogFormat};
pub use unit::{Form, Suggestion, Unit, UnitState};
