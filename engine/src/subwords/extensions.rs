//! Opens a model's subword files, and adds their option sources and scorer to a system.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polyseme_decoder::Extensions;

use super::affixed_copies::AffixedCopies;
use super::guesser::SubwordGuesser;
use super::lexicon::Lexicon;
use super::lexicon_options::LexiconOptions;
use super::overlap::OverlapScorer;
use super::transliteration::Transliterator;
use crate::error::Result;

pub struct SubwordModels {
    guesser: Option<Arc<SubwordGuesser>>,
    lexicon: Option<Arc<Lexicon>>,
    transliterator: Option<Arc<Transliterator>>,
}

fn open_file<T>(
    directory: &Path,
    file: &Option<PathBuf>,
    open: fn(&Path) -> Result<T>,
) -> Result<Option<Arc<T>>> {
    file.as_ref().map(|file| open(&directory.join(file)).map(Arc::new)).transpose()
}

impl SubwordModels {
    pub fn open(
        directory: &Path,
        [subword_table, lexicon, transliteration_table]: [&Option<PathBuf>; 3],
    ) -> Result<Self> {
        Ok(Self {
            guesser: open_file(directory, subword_table, SubwordGuesser::open)?,
            lexicon: open_file(directory, lexicon, |path| Ok(Lexicon::open(path)?))?,
            transliterator: open_file(directory, transliteration_table, Transliterator::open)?,
        })
    }

    /// `uses_context` is whether the system may read the words around a source word.
    pub fn add_extensions(&self, extensions: &mut Extensions, uses_context: bool) {
        let sources = &mut extensions.option_sources;
        sources.extend(self.guesser.clone().map(|guesser| guesser as _));
        sources.extend(self.transliterator.clone().map(|transliterator| transliterator as _));
        let (Some(lexicon), Some(guesser)) = (&self.lexicon, &self.guesser) else { return };
        sources
            .push(Arc::new(LexiconOptions { lexicon: lexicon.clone(), guesser: guesser.clone() }));
        if !lexicon.affix_model.is_empty() {
            sources.push(Arc::new(AffixedCopies { lexicon: lexicon.clone(), uses_context }));
        }
        extensions
            .context_free_scorers
            .push(Arc::new(OverlapScorer { lexicon: lexicon.clone(), guesser: guesser.clone() }));
    }
}
