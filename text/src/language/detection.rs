//! Detects languages in labels that may be something else: file extensions and header cells.

use std::path::Path;

use super::tag::Language;
use crate::input::compression::strip_compression_suffix;

/// File extensions and corpus terms that are, or are aliases of, ISO 639 codes.
const RESERVED_LABELS: &str = "all bak bin bpe csv dat dev doc gen hyp ids in inp lem lex log low \
    new old org out pos pre raw ref res seg sgm spm src std sub sys tab tag tar tgt tgz tmp tmx \
    tok trg trn tru tst tsv txt url utf val web xls xml zip";

pub(crate) struct DetectedLanguage {
    pub language: Language,
    /// False for a bare three-letter code without a two-letter equivalent. A third of all
    /// three-letter strings are such codes, so one needs other evidence.
    pub is_reliable: bool,
}

/// Accepts a registered language, such as `fr`, `pt-BR`, `hch` or `French`, but not `txt`.
pub(crate) fn detect_language(label: &str) -> Option<DetectedLanguage> {
    let primary = label.split(['-', '_']).next()?.to_lowercase();
    if RESERVED_LABELS.split(' ').any(|reserved| reserved == primary) {
        return None;
    }
    let language: Language = label.parse().ok()?;
    let identifier = language.identifier();
    // `my_corpus` and `my_data` are well-formed tags, with a variant and a script.
    let has_unknown_script = identifier.script.is_some_and(|script| {
        icu_properties::PropertyParser::<icu_properties::props::Script>::new()
            .get_strict(script.as_str())
            .is_none()
            && !["Hans", "Hant", "Jpan", "Kore"].contains(&script.as_str())
    });
    if has_unknown_script || !identifier.variants.is_empty() {
        return None;
    }
    let has_two_letter_code = [&primary, language.code()]
        .iter()
        .any(|code| isolang::Language::from_639_1(code).is_some());
    let is_registered =
        has_two_letter_code || isolang::Language::from_639_3(language.code()).is_some();
    let is_reliable = has_two_letter_code || identifier.script.is_some();
    is_registered.then_some(DetectedLanguage { language, is_reliable })
}

impl Language {
    /// The language in a file name such as `train.fr`, `news.de-en.de.gz` or `zh.txt`.
    pub fn from_file_name(path: &Path) -> Option<Self> {
        let components = split_file_name(path);
        let (stem, extensions) = components.split_first()?;
        let detect = |label: &&str| detect_language(label).filter(|_| parse_pair(label).is_none());
        // `min_by_key` returns the first minimum: the last reliable extension, if there is one.
        let in_extension =
            extensions.iter().rev().filter_map(detect).min_by_key(|detected| !detected.is_reliable);
        let in_stem = || detect(stem).filter(|detected| detected.is_reliable);
        Some(in_extension.or_else(in_stem)?.language)
    }
}

/// The source and target language in a file name such as `corpus.fr-en.tsv`.
pub(crate) fn detect_language_pair(path: &Path) -> Option<[Language; 2]> {
    split_file_name(path).into_iter().rev().find_map(parse_pair)
}

fn split_file_name(path: &Path) -> Vec<&str> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    strip_compression_suffix(name).split('.').collect()
}

/// Parses the last two tags of a label such as `ui-en-to-fr` or `en-pt-BR`. Only a primary subtag
/// starts in lowercase, which distinguishes the tag `fr-CA` from the pair `fr-ca`.
fn parse_pair(label: &str) -> Option<[Language; 2]> {
    let mut tags: Vec<String> = Vec::new();
    for subtag in label.split('-').filter(|subtag| *subtag != "to") {
        match tags.last_mut() {
            Some(tag) if !subtag.starts_with(char::is_lowercase) => *tag += &format!("-{subtag}"),
            _ => tags.push(subtag.into()),
        }
    }
    // What follows a primary subtag may be a date or a version instead of a region.
    let detect =
        |tag: &str| detect_language(tag).or_else(|| detect_language(tag.split('-').next()?));
    let [.., source, target] = &tags[..] else { return None };
    let (source, target) = (detect(source)?, detect(target)?);
    (source.is_reliable || target.is_reliable).then_some([source.language, target.language])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_gives_its_language() {
        let detect = |name: &str| Language::from_file_name(Path::new(name)).map(String::from);
        let cases = "data.de/train.fr.xz=fr europarl-v7.de-en.en=en ui.zh-CN.txt=zh-CN \
            train.deu=de train.yor.xz=yo train.hau=ha train.hch=hch run.hch.txt=hch zh.txt=zh \
            train.en.big=en dev.zho_Hant=zh-Hant dev.quy_Latn=quy-Latn";
        for (name, expected) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(detect(name).as_deref(), Some(expected), "{name}");
        }
        let names = "my_corpus.txt my_data.txt big.txt a.src a.tgt a.tsv a.tok.lc a.in a.zst \
            corpus.de-en.src.txt.gz";
        for name in names.split(' ') {
            assert_eq!(detect(name), None, "{name}");
        }
    }

    #[test]
    fn a_file_name_gives_its_language_pair() {
        for (name, expected) in [
            ("corpus.zh-en.tsv", "zh en"),
            ("mt-zh-en.tsv", "zh en"),
            ("zh-to-en-2024.tsv", "zh en"),
            ("zh-CN-en-US.tsv", "zh-CN en-US"),
            ("train.es-hch.csv.gz", "es hch"),
            ("big-set.tsv", ""),
            ("en-dev.tsv", ""),
        ] {
            let pair = detect_language_pair(Path::new(name)).map(|pair| pair.map(String::from));
            assert_eq!(pair.map(|pair| pair.join(" ")).unwrap_or_default(), expected, "{name}");
        }
    }
}
