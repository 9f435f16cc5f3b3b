//! Fills the untranslated units of a gettext PO or XLIFF catalog.

mod accelerator;
mod filling;
mod message;

pub use filling::FilledCatalog;
pub use polyseme_text::catalog::{Catalog, CatalogFormat};
