//! The settings of a run: an ini file's sections, overridden by flags of the same names.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use polyseme_text::Lines;

use crate::error::{Result, config_error, ensure_config};
use crate::flags::{check_value, parse_boolean, resolve_name};

/// A line of a section, or an argument of a flag.
#[derive(Clone)]
pub(crate) struct Value {
    pub text: String,
    /// The file and line, or the flag, for error messages.
    pub location: String,
}

/// Values by long name. A flag without arguments has an empty list.
#[derive(Default)]
pub struct Parameters(BTreeMap<&'static str, Vec<Value>>);

pub(crate) fn parse_value<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error| config_error!("`{text}` is not valid here: {error}"))
}

/// As in Moses, `-1` is a value and not a flag.
fn parse_flag_name(argument: &str) -> Option<&str> {
    let name = argument.strip_prefix('-')?;
    name.starts_with(|first: char| !first.is_ascii_digit() && first != '.')
        .then(|| name.trim_start_matches('-'))
}

impl Value {
    /// Runs `parse` on the text, and adds the location to its error.
    pub fn parse_with<'a, T>(&'a self, parse: impl FnOnce(&'a str) -> Result<T>) -> Result<T> {
        parse(&self.text).map_err(|error| error.at(&self.location))
    }
}

impl Parameters {
    /// Parses a command line, without reading its ini file.
    pub fn from_arguments(arguments: &[String]) -> Result<Self> {
        let mut parameters = Self::default();
        for group in arguments.chunk_by(|_, next| parse_flag_name(next).is_none()) {
            let (flag, values) = (&group[0], &group[1..]);
            let name =
                parse_flag_name(flag).ok_or_else(|| config_error!("`{flag}` follows no flag"))?;
            let name = resolve_name(name)?;
            check_value(name, values.first().map(String::as_str))?;
            let values =
                values.iter().map(|text| Value { text: text.clone(), location: flag.clone() });
            parameters.0.entry(name).or_insert_with(|| values.collect());
        }
        Ok(parameters)
    }

    pub fn from_ini(path: &Path) -> Result<Self> {
        let (mut parameters, mut lines) = (Self::default(), Lines::open(path)?);
        let (mut section, mut has_section) = (None, false);
        while lines.advance()? {
            let text = lines.line().split('#').next().unwrap_or_default().trim();
            let location = format!("{}, line {}", path.display(), lines.line_number());
            if let Some(name) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                let long_name = resolve_name(name).map_err(|error| error.at(&location))?;
                // Moses ignores a section named by an alias, and its tuning script writes such.
                (section, has_section) = ((long_name == name).then_some(long_name), true);
            } else if !text.is_empty() {
                ensure_config!(
                    has_section,
                    "{location}: this line is in no section; a Moses ini starts with one such as [feature]"
                );
                if let Some(name) = section {
                    let value = Value { text: text.into(), location };
                    value.parse_with(|text| check_value(name, Some(text)))?;
                    parameters.push(name, value);
                }
            }
        }
        Ok(parameters)
    }

    /// Reads the ini file that these flags name. The flags' values replace its values by position.
    pub fn merge_with_ini(self) -> Result<Self> {
        let path: PathBuf = self
            .get("config")?
            .ok_or_else(|| config_error!("name the configuration with `-f moses.ini`"))?;
        let mut merged = Self::from_ini(&path)?;
        for (name, values) in self.0 {
            let ini_values = merged.0.entry(name).or_default();
            // A bare flag means true, whatever the file says.
            let replaced_count = match values.len() {
                0 => ini_values.len(),
                count => count.min(ini_values.len()),
            };
            ini_values.splice(..replaced_count, values);
        }
        Ok(merged)
    }

    pub(crate) fn values(&self, name: &str) -> &[Value] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn push(&mut self, name: &'static str, value: Value) {
        self.0.entry(name).or_default().push(value);
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The first value of `name`.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.get_nth(name, 0)
    }

    /// The value of `name` at `index`. Fails if the parameter is present without any value.
    pub fn get_nth<T: FromStr<Err: Display>>(&self, name: &str, index: usize) -> Result<Option<T>> {
        ensure_config!(!self.0.get(name).is_some_and(Vec::is_empty), "-{name} needs a value");
        self.values(name).get(index).map(|value| value.parse_with(parse_value)).transpose()
    }

    /// A flag without a value is true.
    pub fn get_boolean(&self, name: &str) -> Result<Option<bool>> {
        let Some(value) = self.values(name).first() else {
            return Ok(self.contains(name).then_some(true));
        };
        value.parse_with(parse_boolean).map(Some)
    }

    pub fn is_enabled(&self, name: &str) -> Result<bool> {
        Ok(self.get_boolean(name)?.unwrap_or(false))
    }

    /// Pharaoh's files name their phrase table by its path alone.
    pub(crate) fn is_pharaoh(&self) -> bool {
        let starts_with_number = |text: &str| {
            text.split_once([' ', '\t']).is_some_and(|(first, _)| first.parse::<u32>().is_ok())
        };
        self.values("ttable-file").first().is_some_and(|value| !starts_with_number(&value.text))
    }
}
