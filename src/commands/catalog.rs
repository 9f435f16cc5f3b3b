//! `polyseme translate` on a gettext PO or XLIFF file.

use anyhow::{Result, ensure};
use polyseme::catalog::Catalog;
use polyseme::{Error, Translator};

use super::progress::log_message;
use super::streaming::Output;

/// Units that fail stay untranslated. The rest is written, and then the run fails.
pub fn fill_catalog(translator: &Translator, catalog: &Catalog, output: Output) -> Result<()> {
    let filled = translator.translate_catalog(catalog)?;
    output.write_bytes(&filled.bytes)?;
    output.commit()?;
    filled.failures.iter().map(Error::to_string).for_each(|message| log_message(&message));
    log_message(&format!(
        "Filled {} of {} units for review: {} from the translation memory, {} by machine translation",
        filled.memory_count + filled.machine_count,
        catalog.units().len(),
        filled.memory_count,
        filled.machine_count
    ));
    ensure!(filled.failures.is_empty(), "{} of the units stay untranslated", filled.failures.len());
    Ok(())
}
