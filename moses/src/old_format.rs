//! Rewrites the sections of Moses' old ini format, and of Pharaoh's, as feature and weight lines.

use polyseme_decoder::ReorderingKind;
use polyseme_text::split_words;

use crate::error::{Result, config_error, ensure_config};
use crate::flags::check_surface_factor;
use crate::parameters::{Parameters, Value, parse_value};

const MODEL_SECTIONS: [&str; 3] = ["ttable-file", "lmodel-file", "distortion-file"];
const WEIGHT_SECTIONS: [&str; 5] = ["weight-t", "weight-l", "weight-d", "weight-w", "weight-u"];

/// A weight section, whose values the features consume in order.
struct WeightQueue<'a> {
    section: &'a str,
    remaining: Vec<&'a str>,
}

impl<'a> WeightQueue<'a> {
    fn new(parameters: &'a Parameters, section: &'a str) -> Self {
        let values = parameters.values(section).iter();
        Self { section, remaining: values.flat_map(|value| split_words(&value.text)).collect() }
    }

    fn take(&mut self, count: usize) -> Result<String> {
        ensure_config!(count <= self.remaining.len(), "[{}] has too few weights", self.section);
        Ok(Vec::from_iter(self.remaining.drain(..count)).join(" "))
    }
}

#[derive(Default)]
struct ConvertedLines {
    features: Vec<Value>,
    weights: Vec<Value>,
}

impl ConvertedLines {
    /// `convert` returns the feature line, without a name, and the feature's weights.
    fn add_feature(
        &mut self,
        old_value: &Value,
        convert: impl FnOnce(&str) -> Result<(String, String)>,
    ) -> Result<()> {
        let (line, weights) = old_value.parse_with(convert)?;
        let type_name = split_words(&line).next().unwrap_or_default();
        let is_same_type = |other: &&Value| split_words(&other.text).next() == Some(type_name);
        let index = self.features.iter().filter(is_same_type).count();
        let location = old_value.location.clone();
        if !weights.is_empty() {
            let text = format!("{type_name}{index}= {weights}");
            self.weights.push(Value { text, location: location.clone() });
        }
        self.features.push(Value { text: line, location });
        Ok(())
    }

    fn add_built_in(
        &mut self,
        type_name: &str,
        weights: &mut WeightQueue,
        count: usize,
    ) -> Result<()> {
        let old_value = Value { text: String::new(), location: format!("[{}]", weights.section) };
        self.add_feature(&old_value, |_| Ok((type_name.into(), weights.take(count)?)))
    }

    fn add_language_models(
        &mut self,
        parameters: &Parameters,
        weights: &mut WeightQueue,
    ) -> Result<()> {
        for (index, value) in parameters.values("lmodel-file").iter().enumerate() {
            let has_oov_feature =
                parameters.get_nth::<u8>("lmodel-oov-feature", index)?.is_some_and(|flag| flag > 0);
            self.add_feature(value, |text| {
                let line = match Vec::from_iter(split_words(text))[..] {
                    [path] if parameters.is_pharaoh() => format!("KENLM path={path}"),
                    [kind @ ("0" | "1" | "8" | "9"), factor, order, path] => {
                        let type_name = match kind {
                            "0" => "SRILM",
                            "1" => "IRSTLM",
                            _ => "KENLM",
                        };
                        format!("{type_name} factor={factor} order={order} path={path}")
                    }
                    _ => {
                        return Err(config_error!(
                            "write a language model as `KIND FACTOR ORDER PATH`, with kind 0, 1, 8 or 9"
                        ));
                    }
                };
                let weights = weights.take(1 + usize::from(has_oov_feature))?;
                Ok((format!("{line} oov-feature={has_oov_feature}"), weights))
            })?;
        }
        Ok(())
    }

    fn add_reordering(&mut self, parameters: &Parameters, weights: &mut WeightQueue) -> Result<()> {
        if !weights.remaining.is_empty() {
            self.add_built_in("Distortion", weights, 1)?;
        }
        let kinds = parameters.values("distortion-type").iter();
        let mut kinds = kinds.filter(|kind| !kind.text.contains("distance"));
        for value in parameters.values("distortion-file") {
            self.add_feature(value, |text| {
                let (kind, path) = match (&Vec::from_iter(split_words(text))[..], kinds.next()) {
                    (&[path], Some(kind)) => (kind.text.replace("orientation", "msd"), path),
                    (&[factors, kind, _, path], _) => {
                        check_surface_factor(factors).map(|()| (kind.into(), path))?
                    }
                    _ => {
                        return Err(config_error!(
                            "write a reordering model as `0-0 TYPE SCORES PATH`"
                        ));
                    }
                };
                let count = parse_value::<ReorderingKind>(&kind)?.feature_value_count();
                Ok((format!("LexicalReordering type={kind} path={path}"), weights.take(count)?))
            })?;
        }
        Ok(())
    }

    fn add_tables(&mut self, parameters: &Parameters, weights: &mut WeightQueue) -> Result<()> {
        for (index, value) in parameters.values("ttable-file").iter().enumerate() {
            let limit = parameters.get_nth::<usize>("ttable-limit", index)?;
            let limit = limit.or(parameters.get("ttable-limit")?);
            let limit = limit.map(|limit| format!("table-limit={limit}")).unwrap_or_default();
            self.add_feature(value, |text| {
                let (kind, source, target, count, path) = match Vec::from_iter(split_words(text))[..] {
                    [path] if parameters.is_pharaoh() => ("0", "0", "0", weights.remaining.len(), path),
                    [source, target, count, path] => ("0", source, target, parse_value(count)?, path),
                    [kind, source, target, count, path] => (kind, source, target, parse_value(count)?, path),
                    _ => return Err(config_error!("write a phrase table as `KIND 0 0 SCORES PATH`")),
                };
                let type_name = match kind {
                    "0" => "PhraseDictionaryMemory",
                    "6" => "PhraseDictionarySCFG",
                    _ => "PhraseDictionaryBinary",
                };
                let factors = format!("input-factor={source} output-factor={target}");
                let line = format!("{type_name} {factors} num-features={count} path={path} {limit}");
                Ok((line, weights.take(count)?))
            })?;
        }
        Ok(())
    }
}

/// Does nothing if `parameters` has none of the old sections.
pub fn convert_old_format(parameters: &mut Parameters) -> Result<()> {
    let mut sections = MODEL_SECTIONS.iter().chain(&WEIGHT_SECTIONS);
    let Some(section) = sections.find(|name| parameters.contains(name)) else { return Ok(()) };
    ensure_config!(
        !parameters.contains("feature"),
        "{section} belongs to the old format and cannot be mixed with [feature]; use -weight-overwrite"
    );
    // Pharaoh always reads markup.
    if parameters.is_pharaoh() && !parameters.contains("xml-input") {
        let mode = if parameters.is_enabled("bypass-marked")? { "inclusive" } else { "exclusive" };
        parameters
            .push("xml-input", Value { text: mode.into(), location: "Pharaoh's format".into() });
    }
    let ConvertedLines { features, weights } = convert_sections(parameters)?;
    features.into_iter().for_each(|line| parameters.push("feature", line));
    weights.into_iter().for_each(|line| parameters.push("weight", line));
    Ok(())
}

/// Converts the features in Moses' order, which determines the order of its output.
fn convert_sections(parameters: &Parameters) -> Result<ConvertedLines> {
    let mut lines = ConvertedLines::default();
    let [mut table, mut language_model, mut distortion, mut word, mut unknown] =
        WEIGHT_SECTIONS.map(|section| WeightQueue::new(parameters, section));
    lines.add_language_models(parameters, &mut language_model)?;
    lines.add_reordering(parameters, &mut distortion)?;
    for (type_name, weights) in [("WordPenalty", &mut word), ("UnknownWordPenalty", &mut unknown)] {
        let count = weights.remaining.len();
        lines.add_built_in(type_name, weights, count)?;
    }
    lines.add_tables(parameters, &mut table)?;
    for WeightQueue { section, remaining } in [table, language_model, distortion] {
        ensure_config!(
            remaining.is_empty(),
            "[{section}] has {} more weights than its models have scores",
            remaining.len()
        );
    }
    Ok(lines)
}
