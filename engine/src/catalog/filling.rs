//! Selects the units of a catalog that a model can fill, and fills them.

use polyseme_text::Language;
use polyseme_text::catalog::{Catalog, Suggestion, Unit, UnitState};
use rayon::prelude::*;

use super::message::translate_message;
use crate::error::{Error, Result};
use crate::translator::Translator;

#[derive(Default)]
pub struct FilledCatalog {
    /// The contents of the output file.
    pub bytes: Vec<u8>,
    /// The number of units that were machine-translated.
    pub machine_count: usize,
    /// The number of units that the translation memory answered.
    pub memory_count: usize,
    /// For each unit that exceeded a limit or lost a code, the reason. These stay untranslated.
    pub failures: Vec<Error>,
}

impl Translator {
    /// Translates on all threads. Units that are declared to be in other languages than the
    /// model's are not changed, and it is an error if all untranslated units are.
    pub fn translate_catalog(&self, catalog: &Catalog) -> Result<FilledCatalog> {
        let languages = self.preprocessor().settings().get_languages();
        let is_untranslated = |unit: &&Unit| unit.state == UnitState::Untranslated;
        let find_mismatch = |unit: &Unit| {
            [1, 0].into_iter().find_map(|side| {
                let (declared, expected) =
                    (unit.languages[side].clone()?, languages[side].clone()?);
                let side = ["source", "target"][side];
                (!declared.is_same_written_language(&expected)).then(|| Error::CatalogLanguage {
                    path: catalog.path().into(),
                    side,
                    declared,
                    expected,
                })
            })
        };
        let mut untranslated = catalog.units().iter().filter(is_untranslated);
        if untranslated.clone().all(|unit| find_mismatch(unit).is_some())
            && let Some(error) = untranslated.next().and_then(find_mismatch)
        {
            return Err(error);
        }

        let results: Vec<_> = (catalog.units().par_iter().with_max_len(1))
            .map(|unit| {
                let is_selected = is_untranslated(&unit) && find_mismatch(unit).is_none();
                let result = is_selected.then(|| self.translate_unit(unit)).transpose();
                result.map_err(|error| error.at_line(catalog.path(), unit.line_number))
            })
            .collect();
        let (mut filled, mut suggestions) = (FilledCatalog::default(), Vec::new());
        for result in results {
            match &result {
                Ok(Some(suggestion)) if suggestion.is_from_memory => filled.memory_count += 1,
                Ok(Some(_)) => filled.machine_count += 1,
                _ => {}
            }
            suggestions.push(result.or_else(|error| {
                if !error.is_sentence_limit() && !matches!(error.root_cause(), Error::CodesChanged)
                {
                    return Err(error);
                }
                filled.failures.push(error);
                Ok(None)
            })?);
        }
        let [_, target_language] = languages;
        let bytes =
            catalog.write(&suggestions, &target_language.unwrap_or_else(Language::undetermined));
        Ok(FilledCatalog { bytes, ..filled })
    }

    fn translate_unit(&self, unit: &Unit) -> Result<Suggestion> {
        let mut suggestion = Suggestion { targets: Vec::new(), is_from_memory: true };
        for form in &unit.forms {
            let target = match &form.target {
                Some(target) => target.clone(),
                None => {
                    let message = translate_message(
                        self,
                        &form.source,
                        unit.code_syntax,
                        unit.forms.len() > 1,
                    )?;
                    suggestion.is_from_memory &= message.is_from_memory;
                    message.text
                }
            };
            suggestion.targets.push(target);
        }
        Ok(suggestion)
    }
}
