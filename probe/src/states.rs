//! An encoder's hidden states for the labelled words, and their file formats.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use polyseme_storage::WithPath;

use crate::{Error, Matrix, Result, npy};

/// Above this, sums of squares would overflow.
const MAX_ABSOLUTE_VALUE: f32 = 1e12;
/// PCA allocates a covariance matrix of width x width values.
const MAX_WIDTH: usize = 16_384;

/// The layers of one encoder, from the input upwards.
#[derive(Clone, Debug, PartialEq)]
pub struct States {
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub name: String,
    /// A row per example.
    pub states: Matrix,
}

impl States {
    /// Names each layer by its index.
    pub fn from_layers(layers: impl IntoIterator<Item = Matrix>) -> Self {
        let create_layer = |(index, states): (usize, _)| Layer { name: index.to_string(), states };
        Self { layers: layers.into_iter().enumerate().map(create_layer).collect() }
    }

    /// Reads a `.npy` or safetensors file. Each array in it is one layer, `(examples, width)`,
    /// or several, `(layers, examples, width)`.
    pub fn read(path: &Path, example_count: usize) -> Result<Self> {
        let arrays = read_arrays(path)?;
        let has_multiple_arrays = arrays.len() > 1;
        let mut layers = Vec::new();
        for (name, array) in arrays {
            check_shape(&array, example_count).map_err(|message| Error::file(path, message))?;
            let array = array.to_dtype(DType::F32)?;
            if array.rank() == 2 {
                layers.push(Layer { name, states: Matrix::from_tensor(&array)? });
                continue;
            }
            for index in 0..array.dim(0)? {
                let name =
                    if has_multiple_arrays { format!("{name}.{index}") } else { index.to_string() };
                layers.push(Layer { name, states: Matrix::from_tensor(&array.get(index)?)? });
            }
        }
        let states = Self { layers };
        states.validate(example_count).map_err(|message| Error::file(path, message))?;
        Ok(states)
    }

    /// Writes a `.npy` file of shape `(layers, examples, width)`.
    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let Some(Layer { states, .. }) = self.layers.first() else { return Ok(()) };
        let shape = (self.layers.len(), states.row_count(), states.width());
        npy::write_array(
            path,
            shape,
            self.layers.iter().flat_map(|layer| layer.states.values()).copied(),
        )
    }

    /// Checks the row counts, and that the values keep every measure finite.
    pub(crate) fn validate(&self, example_count: usize) -> Result<(), String> {
        if self.layers.is_empty() {
            return Err("there are no layers".into());
        }
        for Layer { name, states } in &self.layers {
            if states.row_count() != example_count {
                let row_count = states.row_count();
                return Err(format!(
                    "layer {name} has {row_count} states for {example_count} examples"
                ));
            }
            let is_usable = |value: &f32| value.abs() < MAX_ABSOLUTE_VALUE;
            if let Some(row) = states.rows().position(|row| !row.iter().all(is_usable)) {
                return Err(format!(
                    "in layer `{name}`, row {row} (from 0) holds NaN or a value beyond \
                     {MAX_ABSOLUTE_VALUE:e}"
                ));
            }
        }
        Ok(())
    }
}

fn check_shape(array: &Tensor, example_count: usize) -> Result<(), String> {
    let shape = array.dims();
    match *shape {
        [row_count, width] | [_, row_count, width] if row_count == example_count => {
            if !(1..=MAX_WIDTH).contains(&width) {
                return Err(format!("a state must hold 1 to {MAX_WIDTH} values, not {width}"));
            }
            if !array.dtype().is_float() {
                return Err("the array holds integers; expected floating-point states".into());
            }
            Ok(())
        }
        _ => Err(format!(
            "the states have shape {shape:?}, but there are {example_count} labelled examples; \
             give [{example_count}, width] or [layers, {example_count}, width], with a row for \
             each example of each sense file in order, `unclear` ones included"
        )),
    }
}

fn read_arrays(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let bytes = std::fs::read(path).with_path(path)?;
    if bytes.starts_with(npy::MAGIC) {
        return Ok(vec![("last".into(), npy::parse_array(path, &bytes)?)]);
    }
    let arrays = candle_core::safetensors::load_buffer(&bytes, &Device::Cpu).map_err(|cause| {
        Error::file(path, format!("not a complete .npy or safetensors file ({cause})"))
    })?;
    let mut arrays = Vec::from_iter(arrays);
    // Numeric order, so that `layer10` follows `layer9`.
    arrays.sort_by_cached_key(|(name, _)| (Vec::from_iter(extract_numbers(name)), name.clone()));
    Ok(arrays)
}

fn extract_numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
}
