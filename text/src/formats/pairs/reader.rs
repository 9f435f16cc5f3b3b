//! Opens a parallel corpus in any supported format.

use std::path::Path;

use polyseme_storage::Error;

use super::catalog::read_catalog_pairs;
use super::error::CorpusError;
use super::options::PairOptions;
use super::parallel_text::Pairs;
use super::table::read_table;
use super::tbx::{self, read_tbx};
use super::tmx::{is_tmx, read_tmx};
use crate::formats::catalog::{Catalog, CatalogFormat};
use crate::formats::xml::find_root_name;
use crate::input::lines::{DETECTION_BYTES, Lines};
use crate::input::text::Text;
use crate::language::Language;

impl Pairs {
    /// Reads two line-parallel files, or without `target` one file that holds both sides.
    pub fn open(
        corpus: &Path,
        target: Option<&Path>,
        options: &PairOptions,
    ) -> Result<Self, CorpusError> {
        match target {
            Some(target) => Ok(read_two_files(corpus, target, options)?),
            None => Self::read(Lines::open(corpus)?, options),
        }
    }

    /// Reads a TSV, `|||`, CSV, TMX, TBX, PO or XLIFF file from its start, and detects its format.
    pub fn read(lines: Lines, options: &PairOptions) -> Result<Self, CorpusError> {
        read_one_file(lines, options, None)
    }

    /// Like [`read`](Self::read), for a glossary. Terms resemble the labels and codes by which a
    /// corpus' other columns are recognized, so a table without a header has them in the first two.
    pub fn read_terms(lines: Lines, options: &PairOptions) -> Result<Self, CorpusError> {
        read_one_file(lines, options, Some([0, 1]))
    }
}

fn read_one_file(
    mut lines: Lines,
    options: &PairOptions,
    default_columns: Option<[usize; 2]>,
) -> Result<Pairs, CorpusError> {
    let prefix = lines.peek_bytes(DETECTION_BYTES)?;
    if let Some(format) = CatalogFormat::detect(&mut lines)? {
        // By gettext's convention, a `msgid` is in English.
        let default_source = "en".parse().ok().filter(|_| format == CatalogFormat::Po);
        read_catalog_pairs(&Catalog::read(lines, format)?, default_source, options)
    } else if find_root_name(&prefix).is_some_and(|name| tbx::ROOT_NAMES.contains(&&*name)) {
        read_tbx(lines, options)
    } else if is_tmx(&prefix) {
        read_tmx(lines, options)
    } else {
        read_table(lines, options, default_columns)
    }
}

fn read_two_files(source: &Path, target: &Path, options: &PairOptions) -> Result<Pairs, Error> {
    if source == Path::new("-") && target == source {
        return Err(Error::Invalid("only one side can come from standard input".into()));
    }
    // Sequential reads would deadlock if one process writes both sides into two pipes.
    let read_text = |path| Text::read(Lines::open(path)?);
    let (source_text, target_text) = std::thread::scope(|scope| {
        let target_text = scope.spawn(|| read_text(target));
        (read_text(source), target_text.join().expect("reading does not panic"))
    });
    let mut sides = [source_text?, target_text?];
    let min_line_count = sides[0].len().min(sides[1].len());
    sides.iter_mut().for_each(|side| side.trim_blank_lines(min_line_count));
    Error::check_lengths((source, sides[0].len()), (target, sides[1].len()))?;
    let mut detected = [source, target].map(Language::from_file_name);
    // A component common to both names, like `my` in `my.src` and `my.tgt`, is not a language.
    if detected[0] == detected[1] && source.extension() != target.extension() {
        detected = [None, None];
    }
    Ok(Pairs { sides, languages: options.resolve_languages(detected), ..Pairs::default() })
}
