//! An embedding table, of `f32` or of bytes with a scale per row.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, Section};
use polyseme_util::prefetch;
use polyseme_util::simd::{Simd, add_scaled, dot};

use crate::math::{LANES, Matrix};

const CACHE_LINE_BYTES: usize = 64;

pub enum EmbeddingTable {
    Exact(Matrix),
    Quantized(QuantizedTable),
}

/// Row `r` is `scales[r]` times its bytes.
pub struct QuantizedTable {
    width: usize,
    scales: Vec<f32>,
    owned: Vec<i8>,
    /// Replaces `owned` in a table read from a model file.
    mapped: Option<Section<i8>>,
}

impl QuantizedTable {
    fn from_matrix(matrix: &Matrix) -> Self {
        let (mut scales, mut owned) = (Vec::new(), Vec::new());
        for row in (0..matrix.row_count()).map(|index| matrix.row(index)) {
            let max = row.iter().fold(0.0f32, |max, value| max.max(value.abs()));
            // A floor above the subnormal range, where arithmetic is slow.
            let scale = (max / f32::from(i8::MAX)).max(1e-12);
            owned.extend(row.iter().map(|value| (value / scale).round() as i8));
            scales.push(scale);
        }
        Self { width: matrix.column_count(), scales, owned, mapped: None }
    }

    #[inline(always)]
    fn values(&self) -> &[i8] {
        self.mapped.as_deref().unwrap_or(&self.owned)
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &[[i8; LANES]] {
        self.values()[index * self.width..][..self.width].as_chunks().0
    }
}

impl EmbeddingTable {
    pub fn quantize(&mut self) {
        if let Self::Exact(matrix) = self {
            *self = Self::Quantized(QuantizedTable::from_matrix(matrix));
        }
    }

    /// The values of a table that is being trained.
    pub fn matrix_mut(&mut self) -> &mut Matrix {
        match self {
            Self::Exact(matrix) => matrix,
            Self::Quantized(_) => unreachable!("a table is quantized only after training"),
        }
    }

    /// `sums += scale * row`. `sums` has the table's width.
    #[inline(always)]
    pub fn add_row<S: Simd>(&self, simd: S, sums: &mut [f32], scale: f32, index: u32) {
        match self {
            Self::Exact(matrix) => add_scaled(simd, sums, scale, matrix.row(index as usize)),
            Self::Quantized(table) => {
                let scale = scale * table.scales[index as usize];
                for (sums, bytes) in
                    sums.as_chunks_mut::<LANES>().0.iter_mut().zip(table.row(index as usize))
                {
                    add_scaled(simd, sums, scale, &widen_bytes(*bytes));
                }
            }
        }
    }

    /// The dot product of a row with `vector`, which has the table's width.
    #[inline(always)]
    pub fn multiply_row<S: Simd>(&self, simd: S, vector: &[f32], index: u32) -> f32 {
        match self {
            Self::Exact(matrix) => dot(simd, vector, matrix.row(index as usize)),
            Self::Quantized(table) => {
                let mut sums = [0.0; LANES];
                for (values, bytes) in
                    vector.as_chunks::<LANES>().0.iter().zip(table.row(index as usize))
                {
                    let row = widen_bytes(*bytes);
                    let operands = S::as_simd_f32s(values).0.iter().zip(S::as_simd_f32s(&row).0);
                    for (sum, (&left, &right)) in
                        S::as_mut_simd_f32s(&mut sums).0.iter_mut().zip(operands)
                    {
                        *sum = simd.mul_add_e_f32s(left, right, *sum);
                    }
                }
                dot(simd, &sums, &[table.scales[index as usize]; LANES])
            }
        }
    }

    /// Starts loading a row into the cache. `index` need not be valid.
    #[inline(always)]
    pub fn prefetch_row(&self, index: u32) {
        let (start, row_bytes) = match self {
            Self::Exact(matrix) => {
                (matrix.values().as_ptr().cast(), size_of::<f32>() * matrix.stride())
            }
            Self::Quantized(table) => {
                prefetch(table.scales.as_ptr().wrapping_add(index as usize));
                (table.values().as_ptr(), table.width)
            }
        };
        for line in 0..row_bytes.div_ceil(CACHE_LINE_BYTES) {
            prefetch(start.wrapping_add(index as usize * row_bytes + line * CACHE_LINE_BYTES));
        }
    }

    pub fn write(&self, writer: &mut ModelFileWriter, section_name: &str) -> Result<()> {
        match self {
            Self::Exact(matrix) => matrix.write(writer, section_name),
            Self::Quantized(table) => {
                writer.write_section(section_name, table.values())?;
                writer.write_section(&format_scales_name(section_name), &table.scales)
            }
        }
    }

    pub fn read(
        model_file: &ModelFile,
        section_name: &str,
        (row_count, width): (usize, usize),
        is_quantized: bool,
    ) -> Result<Self> {
        if !is_quantized {
            return Matrix::read(model_file, section_name, (row_count, width)).map(Self::Exact);
        }
        let values = model_file.read_section(section_name)?;
        let scales = model_file.read_section(&format_scales_name(section_name))?.to_vec();
        if scales.len() != row_count || values.len() != row_count * width {
            return Err(model_file.corrupted(format!(
                "section `{section_name}` has {} values and {} scales, expected {row_count} rows of {width}",
                values.len(),
                scales.len()
            )));
        }
        Ok(Self::Quantized(QuantizedTable {
            width,
            scales,
            owned: Vec::new(),
            mapped: Some(values),
        }))
    }
}

#[inline(always)]
fn widen_bytes(bytes: [i8; LANES]) -> [f32; LANES] {
    let mut values = [0.0; LANES];
    for lane in 0..LANES {
        values[lane] = f32::from(bytes[lane]);
    }
    values
}

fn format_scales_name(section_name: &str) -> String {
    format!("{section_name}.scales")
}
