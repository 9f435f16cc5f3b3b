//! Matrices, their products and elementwise functions.

mod elementwise;
mod integer_simd;
mod matmul;
mod matrix;
mod packed;
mod quantized_matmul;

pub use elementwise::{add_assign, sigmoid, tanh};
pub use matmul::add_matmul;
pub use matrix::{LANES, Matrix, View, ViewMut};
pub use packed::{PackedMatrix, PanelMut, QuantizedRows, pack_transposed_panel};
pub use quantized_matmul::{add_quantized_matmul, add_transposed_panel_matmul};
