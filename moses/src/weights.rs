//! Assigns the weights of a configuration's sections and flags to its features.

use std::path::{Path, PathBuf};

use polyseme_text::{Lines, split_words};

use crate::error::{Result, config_error, ensure_config};
use crate::features::DeclaredFeature;
use crate::parameters::{Parameters, Value, parse_value};

pub fn assign_weights(features: &mut [DeclaredFeature], parameters: &Parameters) -> Result<()> {
    if let Some(path) = parameters.get::<PathBuf>("weight-file")? {
        check_no_sparse_weights(&path)?;
    }
    let mut lines = [parameters.values("weight"), parameters.values("weight-add")].concat();
    if let overwrites @ [first, ..] = parameters.values("weight-overwrite") {
        let text = Vec::from_iter(overwrites.iter().map(|value| value.text.as_str())).join(" ");
        lines.push(Value { text, location: first.location.clone() });
    }
    for line in &lines {
        line.parse_with(|text| {
            Vec::from_iter(split_words(text))
                .chunk_by(|_, next| !next.ends_with('='))
                .try_for_each(|group| set_weights(features, group[0], &group[1..]))
        })?;
    }
    Ok(())
}

fn check_no_sparse_weights(path: &Path) -> Result<()> {
    for (line_number, text) in (1..).zip(Lines::read_all(path)?) {
        ensure_config!(
            text.trim().is_empty() || text.starts_with('#'),
            "{}, line {line_number}: sparse features are not supported; remove weight-file",
            path.display()
        );
    }
    Ok(())
}

/// The value `x` keeps the previous weight.
fn set_weights(features: &mut [DeclaredFeature], label: &str, values: &[&str]) -> Result<()> {
    let name = label
        .strip_suffix('=')
        .ok_or_else(|| config_error!("write weights as `Name= 0.1 0.2`, not `{label}`"))?;
    let feature = (features.iter_mut().find(|feature| feature.name == name))
        .ok_or_else(|| config_error!("unknown feature `{name}` in weights; remove them"))?;
    let count = feature.value_count.unwrap_or(values.len());
    ensure_config!(values.len() == count, "{name} needs {count} weights and has {}", values.len());
    let previous_weights = feature.weights.as_deref().unwrap_or_default();
    let weights = values.iter().enumerate().map(|(index, &text)| match text {
        "x" => Ok(previous_weights.get(index).copied().unwrap_or(1.0)),
        _ => parse_value(text),
    });
    feature.weights = Some(weights.collect::<Result<_>>()?);
    Ok(())
}
