//! Reads and writes NumPy's `.npy` format for floating-point arrays. candle's reader allocates the
//! size that a header declares without checking it, and its writer makes one system call per value.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use polyseme_storage::{AtomicFile, WithPath};

use crate::{Error, Result};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const REMEDY: &str = "save it with numpy.save(path, numpy.asarray(states, 'float32'))";

/// Parses `bytes`, the contents of `path`.
pub fn parse_array(path: &Path, bytes: &[u8]) -> Result<Tensor> {
    let create_error = |message| Error::file(path, format!("{message}; {REMEDY}"));
    let (header, values) =
        Header::parse_prefix(bytes).ok_or_else(|| create_error("invalid .npy header"))?;
    let dtype = match header.dtype {
        "'<f2'" | "'>f2'" => DType::F16,
        "'<f4'" | "'>f4'" => DType::F32,
        "'<f8'" | "'>f8'" => DType::F64,
        _ => {
            return Err(create_error(
                "unsupported dtype: expected floats, not integers or objects",
            ));
        }
    };
    let mut shape = header.shape;
    let byte_count = shape.iter().try_fold(dtype.size_in_bytes(), |byte_count, &dimension| {
        byte_count.checked_mul(dimension)
    });
    let values = byte_count.and_then(|byte_count| values.get(..byte_count));
    let values =
        values.ok_or_else(|| create_error("the data is shorter than its header declares"))?;
    let mut values = Cow::Borrowed(values);
    if header.dtype.starts_with("'>") {
        values.to_mut().chunks_exact_mut(dtype.size_in_bytes()).for_each(<[u8]>::reverse);
    }
    let mut axes = Vec::from_iter(0..shape.len());
    if header.is_fortran_order {
        shape.reverse();
        axes.reverse();
    }
    Ok(Tensor::from_raw_buffer(&values, dtype, &shape, &Device::Cpu)?.permute(axes)?)
}

struct Header<'a> {
    dtype: &'a str,
    is_fortran_order: bool,
    shape: Vec<usize>,
}

impl<'a> Header<'a> {
    /// Parses a header such as `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 8), }`, which
    /// follows the version and the header length. Also returns the remaining bytes.
    fn parse_prefix(file: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (text, values) = match *file.strip_prefix(MAGIC)? {
            [1, _, low, high, ref rest @ ..] | [2 | 3, _, low, high, 0, 0, ref rest @ ..] => {
                rest.split_at_checked(u16::from_le_bytes([low, high]).into())
            }
            _ => None,
        }?;
        let text = str::from_utf8(text).ok()?;
        let find_value = |key, end| Some(text.split_once(key)?.1.split([end, '}']).next()?.trim());
        let dimensions = find_value("'shape':", ')')?.strip_prefix('(')?.split_terminator(',');
        let header = Self {
            dtype: find_value("'descr':", ',')?,
            is_fortran_order: find_value("'fortran_order':", ',')? == "True",
            shape: dimensions
                .map(|dimension| dimension.trim().parse().ok())
                .collect::<Option<_>>()?,
        };
        Some((header, values))
    }
}

pub fn write_array(
    path: &Path,
    shape: (usize, usize, usize),
    mut values: impl Iterator<Item = f32>,
) -> Result<()> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}}}");
    let mut file = AtomicFile::create(path)?;
    // Version 1.0, with the header padded to 128 bytes in all.
    file.write_all(&[MAGIC, &[1, 0, 118, 0], format!("{header:117}\n").as_bytes()].concat())
        .with_path(path)?;
    values.try_for_each(|value| file.write_all(&value.to_le_bytes())).with_path(path)?;
    Ok(file.commit()?)
}
