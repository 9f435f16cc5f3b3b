//! The MuCoW translation suite (Raganato, Scherrer and Tiedemann 2019).

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use polyseme_text::Lines;
use polyseme_text::lexical_sample::split_cells;
use rust_stemmers::{Algorithm, Stemmer};

use super::score::{Judgment, Outcome};
use super::terms::{Term, contains_any_term, split_words};
use crate::{Error, Result, SourceSentence};

/// One language pair of the suite.
pub struct Mucow {
    text_path: PathBuf,
    sentences: Vec<String>,
    entries: Vec<ReferenceEntry>,
    source_language: String,
    target_language: String,
}

struct ReferenceEntry {
    domain: &'static str,
    sense: String,
    correct: Vec<Term>,
    wrong: Vec<Term>,
}

impl Mucow {
    /// Opens a file such as `en-de.text.txt`, which has its key and domain files beside it.
    pub fn open(text_path: &Path) -> Result<Self> {
        let name = text_path.file_name().unwrap_or_default().to_string_lossy();
        let pair = name.split_once(".text.").and_then(|(pair, _)| pair.rsplit_once('-'));
        let Some((source_language, target_language)) = pair else {
            return Err(Error::file(
                text_path,
                "expected MuCoW's source file, as in en-de.text.txt",
            ));
        };
        let get_sibling_path = |part| text_path.with_file_name(name.replace(".text.", part));
        let sentences = Lines::read_all(text_path)?;
        let entries =
            read_keys(&get_sibling_path(".key."), &read_domains(&get_sibling_path(".domain."))?)?;
        polyseme_storage::Error::check_lengths(
            (text_path, sentences.len()),
            (&get_sibling_path(".key."), entries.len()),
        )?;
        Ok(Self {
            text_path: text_path.into(),
            sentences,
            entries,
            source_language: source_language
                .rsplit(['.', '-', '_'])
                .next()
                .unwrap_or_default()
                .into(),
            target_language: target_language.into(),
        })
    }

    pub fn source_language(&self) -> &str {
        &self.source_language
    }

    pub fn target_language(&self) -> &str {
        &self.target_language
    }

    pub fn collect_sources(&self) -> Vec<SourceSentence<'_>> {
        let path = &self.text_path;
        let numbered = self.sentences.iter().zip(1..);
        numbered
            .map(|(sentence, line)| SourceSentence { text: sentence, word_span: 0..0, path, line })
            .collect()
    }

    /// Judges one translation per sentence. By the suite's rule, a word of another sense overrides
    /// a correct word. If neither occurs, the suite retries on lemmas; stems replace them here.
    pub fn judge_translations(&self, translations: &[String]) -> Vec<Judgment<'_>> {
        let stemmer = create_stemmer(&self.target_language);
        let mut judgments = Vec::new();
        for (entry, translation) in self.entries.iter().zip(translations) {
            let translation_words = split_words(translation);
            let mut outcome =
                classify_translation(&entry.correct, &entry.wrong, &translation_words);
            if let (Outcome::Neither, Some(stemmer)) = (outcome, &stemmer) {
                let stem = |word: &String| stemmer.stem(word).into_owned();
                let [correct, wrong] = [&entry.correct, &entry.wrong]
                    .map(|terms| Vec::from_iter(terms.iter().map(|term| term.map_words(stem))));
                outcome = classify_translation(
                    &correct,
                    &wrong,
                    &Vec::from_iter(translation_words.iter().map(stem)),
                );
            }
            judgments.push(Judgment { group: entry.domain, sense: &entry.sense, outcome });
        }
        judgments
    }
}

fn classify_translation(correct: &[Term], wrong: &[Term], translation_words: &[String]) -> Outcome {
    match (
        contains_any_term(wrong, translation_words),
        contains_any_term(correct, translation_words),
    ) {
        (true, _) => Outcome::Wrong,
        (false, true) => Outcome::Correct,
        (false, false) => Outcome::Neither,
    }
}

/// Snowball has no stemmer for Czech or Lithuanian, the suite's other target languages.
fn create_stemmer(language: &str) -> Option<Stemmer> {
    Some(Stemmer::create(match language {
        "de" => Algorithm::German,
        "en" => Algorithm::English,
        "fi" => Algorithm::Finnish,
        "ru" => Algorithm::Russian,
        _ => return None,
    }))
}

fn format_sense_name(word: &str, translations: &str) -> String {
    format!("{word}: {translations}")
}

fn read_domains(path: &Path) -> Result<HashMap<String, &'static str>> {
    read_rows(path, |cells| match cells {
        [word, correct, domain, ..] if domain == "in" => {
            Ok((format_sense_name(word, correct), "in-domain"))
        }
        [word, correct, domain, ..] if domain == "out" => {
            Ok((format_sense_name(word, correct), "out-of-domain"))
        }
        _ => Err("expected a word, its translations and `in` or `out`, separated by tabs"),
    })
}

fn read_keys(path: &Path, domains: &HashMap<String, &'static str>) -> Result<Vec<ReferenceEntry>> {
    read_rows(path, |cells| {
        let [_, _, word, correct, wrong, ..] = cells else {
            return Err("expected an id, a corpus, a word and its correct and wrong translations");
        };
        let sense = format_sense_name(word, correct);
        let domain = domains.get(&sense).ok_or("the domain file does not list this sense")?;
        let parse_terms = |list: &str| list.split(' ').filter_map(Term::new).collect();
        Ok(ReferenceEntry {
            domain,
            sense,
            correct: parse_terms(correct),
            wrong: parse_terms(wrong),
        })
    })
}

fn read_rows<T, C: FromIterator<T>>(
    path: &Path,
    parse: impl Fn(&[String]) -> Result<T, &'static str>,
) -> Result<C> {
    let lines = Lines::read_all(path)?;
    let rows = lines.iter().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    rows.map(|(line, line_number)| {
        Ok(parse(&split_cells(line))
            .map_err(|message| polyseme_storage::Error::line(path, line_number, message))?)
    })
    .collect()
}
