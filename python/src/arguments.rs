//! Validates arguments that several functions share.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use polyseme_engine::input::{InputFormat, SourceOptions};
use polyseme_text::PairOptions;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Parses `text`, the value of the Python parameter `name`.
pub fn parse_argument<T: FromStr<Err: Display>>(name: &str, text: &str) -> PyResult<T> {
    text.parse().map_err(|error| PyValueError::new_err(format!("invalid {name}: {error}")))
}

pub fn parse_optional_argument<T: FromStr<Err: Display>>(
    name: &str,
    text: &Option<String>,
) -> PyResult<Option<T>> {
    text.as_ref().map(|text| parse_argument(name, text)).transpose()
}

/// Returns the value in `choices` that is called `text`.
pub fn select_choice<T: Copy>(name: &str, text: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let choice = choices.iter().find(|choice| choice.0 == text);
    choice.map(|choice| choice.1).ok_or_else(|| {
        let expected = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
        PyValueError::new_err(format!("invalid {name} `{text}`; expected one of: {expected}"))
    })
}

pub fn check_range(
    name: &str,
    value: Option<i64>,
    range: RangeInclusive<usize>,
) -> PyResult<Option<usize>> {
    let Some(value) = value else { return Ok(None) };
    usize::try_from(value).ok().filter(|value| range.contains(value)).map(Some).ok_or_else(|| {
        let expected = match range.into_inner() {
            (min, usize::MAX) => format!("at least {min}"),
            (min, max) => format!("from {min} to {max}"),
        };
        PyValueError::new_err(format!("{name} must be {expected}, not {value}"))
    })
}

/// How a corpus is read.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct CorpusArguments {
    src_lang: Option<String>,
    tgt_lang: Option<String>,
    columns: Option<[usize; 2]>,
    input_format: Option<String>,
    docs: Option<PathBuf>,
}

impl CorpusArguments {
    pub fn to_options(&self) -> PyResult<(SourceOptions, PairOptions)> {
        if self.columns.is_some_and(|[source, target]| source == target) {
            return Err(PyValueError::new_err("columns must be two different indices"));
        }
        let formats = [
            ("text", InputFormat::Text),
            ("tagged", InputFormat::Tagged),
            ("conllu", InputFormat::Conllu),
        ];
        let format = self.input_format.as_ref();
        let format =
            format.map(|text| select_choice("input_format", text, &formats)).transpose()?;
        let languages = [
            parse_optional_argument("src_lang", &self.src_lang)?,
            parse_optional_argument("tgt_lang", &self.tgt_lang)?,
        ];
        let source_options = SourceOptions { format, documents: self.docs.clone() };
        Ok((source_options, PairOptions { languages, columns: self.columns }))
    }
}
