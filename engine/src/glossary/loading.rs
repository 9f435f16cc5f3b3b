//! Attaches a glossary file to a translator.

use std::path::Path;

use super::Glossary;
use crate::error::Result;
use crate::translator::Translator;

impl Translator {
    /// Enforces the glossary at `path`, if any. `warn` is told of skipped entries.
    pub fn with_glossary_file(self, path: Option<&Path>, warn: impl FnOnce(&str)) -> Result<Self> {
        let Some(path) = path else { return Ok(self) };
        let glossary = Glossary::open(path, self.preprocessor())?;
        if let count @ 1.. = glossary.skipped_count() {
            warn(&format!(
                "{}: skipped {count} entries that have an empty side or a placeholder; \
                 to leave a term untranslated, give it as its own translation",
                path.display()
            ));
        }
        Ok(self.with_glossary(glossary))
    }
}
