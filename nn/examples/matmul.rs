//! Times the network's matrix products beside the `gemm` crate's, on one thread.
//!
//!     cargo run --release --workspace --example matmul

use std::time::{Duration, Instant};

use polyseme_nn::math::{Matrix, PackedMatrix, QuantizedRows, add_matmul, add_quantized_matmul};

/// Rows, inner dimension and columns: a recurrent step in translation and in training, and the
/// output projection of a sentence and of a training batch.
const SHAPES: [[usize; 3]; 4] = [[1, 128, 512], [5, 128, 512], [29, 320, 384], [140, 320, 576]];
const DURATION: Duration = Duration::from_millis(300);

/// Returns billions of multiply-adds per second.
fn measure_throughput(shape: [usize; 3], mut multiply: impl FnMut()) -> f64 {
    let (start_time, mut count) = (Instant::now(), 0);
    while start_time.elapsed() < DURATION {
        multiply();
        count += shape.iter().product::<usize>();
    }
    count as f64 / start_time.elapsed().as_secs_f64() / 1e9
}

fn add_gemm_product(output: &mut Matrix, left: &Matrix, right: &Matrix) {
    let [output_stride, left_stride, right_stride] =
        [&*output, left, right].map(|matrix| matrix.stride() as isize);
    let (row_count, column_count, depth) =
        (left.row_count(), right.column_count(), right.row_count());
    assert_eq!(
        (output.row_count(), output.column_count(), left.column_count()),
        (row_count, column_count, depth)
    );
    // SAFETY: the dimensions and strides are those of the three matrices.
    unsafe {
        gemm::gemm(
            row_count,
            column_count,
            depth,
            output.values_mut().as_mut_ptr(),
            1,
            output_stride,
            true,
            left.values().as_ptr(),
            1,
            left_stride,
            right.values().as_ptr(),
            1,
            right_stride,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

fn main() {
    println!("| Shape | gemm | f32 | 16-bit |\n|---|---|---|---|");
    let mut rng = fastrand::Rng::with_seed(1);
    for shape @ [row_count, depth, column_count] in SHAPES {
        let [mut output, left, right] =
            [(row_count, column_count), (row_count, depth), (depth, column_count)].map(
                |(rows, columns)| {
                    let mut matrix = Matrix::zeros(rows, columns);
                    matrix.fill_uniform(1.0, &mut rng);
                    matrix
                },
            );
        let (packed, mut buffer) =
            (PackedMatrix::from_matrix(right.view()), QuantizedRows::default());
        let peer = measure_throughput(shape, || add_gemm_product(&mut output, &left, &right));
        let exact =
            measure_throughput(shape, || add_matmul(output.view_mut(), left.view(), right.view()));
        let quantized = measure_throughput(shape, || {
            add_quantized_matmul(output.view_mut(), left.view(), &packed, &mut buffer)
        });
        println!(
            "| {row_count} × {depth} × {column_count} | {peer:.0} | {exact:.0} | {quantized:.0} |"
        );
    }
}
