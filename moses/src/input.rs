//! A line of input as Moses reads it.

use polyseme_engine::preprocessing::{Markup, MarkupMode, find_attribute};
use polyseme_text::split_words;

use crate::error::{Result, config_error};
use crate::parameters::Parameters;

pub fn parse_markup_settings(parameters: &Parameters) -> Result<Markup> {
    let mut markup = Markup::default();
    if let Some(name) = parameters.get::<String>("xml-input")? {
        markup.mode =
            MarkupMode::ALL.into_iter().find(|mode| mode.name() == name).ok_or_else(|| {
                let names = MarkupMode::ALL.map(MarkupMode::name).join(", ");
                config_error!("invalid xml-input `{name}`; expected one of {names}")
            })?;
    }
    if parameters.contains("xml-brackets") {
        let values = parameters.values("xml-brackets").iter().take(2);
        let [left, right] = Vec::from_iter(values.flat_map(|value| split_words(&value.text)))[..]
        else {
            return Err(config_error!("xml-brackets needs an opening and a closing bracket"));
        };
        markup.brackets = (left.into(), right.into());
    }
    let delimiter: String = parameters.get("factor-delimiter")?.unwrap_or("|".into());
    markup.factor_delimiter = (delimiter != "none").then_some(delimiter);
    Ok(markup)
}

/// Strips `<seg id="7">…</seg>`. Returns the id, if there is one, and the text.
pub fn parse_segment(line: &str) -> polyseme_engine::Result<(Option<i64>, &str)> {
    let line = line.trim();
    let Some((attributes, rest)) = line.strip_prefix("<seg ").and_then(|rest| rest.split_once('>'))
    else {
        return Ok((None, line));
    };
    let id = find_attribute(attributes, "id")?.and_then(|id| id.parse().ok());
    Ok((id, rest.strip_suffix("</seg>").unwrap_or(rest)))
}
