//! A canonical BCP 47 language tag.

use std::fmt;
use std::str::FromStr;

use icu_locale::subtags::Script;
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, LocaleExpander};
use serde::{Deserialize, Serialize};

/// A language with its optional script, region and variants, in CLDR's canonical form: `yor`
/// parses as `yo`, and `pt_br` as `pt-BR`. Names such as `French` and `français` parse too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Language(LanguageIdentifier);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a language code such as en, yor, pt-BR or sr-Latn")]
pub struct ParseLanguageError(String);

impl Language {
    /// The tag `und`, which selects the language-independent rules.
    pub fn undetermined() -> Self {
        Self(LanguageIdentifier::UNKNOWN)
    }

    /// The canonical primary subtag: `pt` for `por-BR`.
    pub fn code(&self) -> &str {
        self.0.language.as_str()
    }

    /// The English name of the primary language, if ISO 639 has one.
    pub fn find_english_name(&self) -> Option<&'static str> {
        let code = self.code();
        let language = isolang::Language::from_639_1(code).or(isolang::Language::from_639_3(code));
        language.map(|language| language.to_name())
    }

    /// The whole tag, for ICU4X's locale-sensitive functions.
    pub fn identifier(&self) -> &LanguageIdentifier {
        &self.0
    }

    /// The primary language alone: `pt` for `pt-BR`.
    pub(crate) fn to_primary(&self) -> Self {
        Self(self.0.language.into())
    }

    /// Whether both tags can describe the same text. `pt` is compatible with `pt-BR` and `zh-TW`
    /// with `zh-Hant`, but `pt-PT` is not compatible with `pt-BR`, nor `zh-CN` with `zh-Hant`.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        fn are_compatible<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
            first.is_none() || second.is_none() || first == second
        }
        self.0.language == other.0.language
            && are_compatible(self.0.region, other.0.region)
            && are_compatible(self.infer_script(), other.infer_script())
            && are_compatible(self.0.variants.first(), other.0.variants.first())
    }

    /// Like [`is_compatible_with`](Self::is_compatible_with), but regions and variants may differ.
    pub fn is_same_written_language(&self, other: &Self) -> bool {
        let scripts = self.infer_script().zip(other.infer_script());
        self.0.language == other.0.language && scripts.is_none_or(|(first, second)| first == second)
    }

    /// The explicit script, or else the likely script of the explicit region.
    fn infer_script(&self) -> Option<Script> {
        let mut identifier = self.0.clone();
        if identifier.region.is_some() {
            LocaleExpander::new_common().maximize(&mut identifier);
        }
        identifier.script
    }
}

/// Looks up a lowercase English name or autonym. Only ISO 639-1 languages are searched, because
/// the names of the others include common words such as "Even" and "Label".
fn find_code_by_name(name: &str) -> Option<&'static str> {
    isolang::languages().find_map(|language| {
        let code = language.to_639_1()?;
        let names = [language.to_name(), language.to_autonym().unwrap_or_default()];
        // ISO 639 lists Greek as "Modern Greek".
        let mut names = names.into_iter().map(|name| name.trim_start_matches("Modern "));
        names.any(|candidate| candidate.to_lowercase() == name).then_some(code)
    })
}

impl FromStr for Language {
    type Err = ParseLanguageError;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let mut tag = label.to_lowercase().replace('_', "-");
        let primary = tag.split('-').next().unwrap_or_default();
        if primary.len() > 3
            && let Some(code) = find_code_by_name(primary)
        {
            tag.replace_range(..primary.len(), code);
        }
        let mut locale: Locale = tag.parse().map_err(|_| ParseLanguageError(label.into()))?;
        LocaleCanonicalizer::new_common().canonicalize(&mut locale);
        Ok(Self(locale.id))
    }
}

impl TryFrom<String> for Language {
    type Error = ParseLanguageError;

    fn try_from(label: String) -> Result<Self, Self::Error> {
        label.parse()
    }
}

impl From<Language> for String {
    fn from(language: Language) -> Self {
        language.to_string()
    }
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_language(label: &str) -> Language {
        label.parse().unwrap()
    }

    #[test]
    fn tags_and_names_are_canonicalized() {
        let cases = "yor=yo hau=ha hch=hch ger=de cmn=zh und=und pt_br=pt-BR por-BR=pt-BR \
            SR-latn=sr-Latn es-419=es-419 en-US-x-draft=en-US French=fr français=fr Deutsch=de \
            español=es italiano=it 中文=zh Chinese=zh Greek=el Yoruba=yo Swahili=sw";
        for (label, expected) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(parse_language(label).to_string(), expected);
        }
        assert_eq!(parse_language("zho-Hant-TW").code(), "zh");
        for label in ["", "e", "x-pseudo", "source", "pt-", "12"] {
            assert!(label.parse::<Language>().is_err(), "{label}");
        }
    }

    #[test]
    fn tags_are_compatible_unless_a_subtag_conflicts() {
        for (first, second, expected) in [
            ("pt", "pt-BR", true),
            ("pt-PT", "pt-BR", false),
            ("zh-TW", "zh-Hant", true),
            ("zh-CN", "zh-Hant", false),
            ("sr", "sr-Latn", true),
            ("sr-Cyrl", "sr-Latn", false),
            ("es", "pt", false),
        ] {
            let [first, second] = [first, second].map(parse_language);
            assert_eq!(first.is_compatible_with(&second), expected, "{first} {second}");
            assert_eq!(second.is_compatible_with(&first), expected, "{second} {first}");
        }
    }
}
