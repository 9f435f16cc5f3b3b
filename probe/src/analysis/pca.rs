//! The first two principal components, by power iteration on the covariance.

use polyseme_util::simd::{add_scaled, dot_unrolled, squared_distance};
use polyseme_util::simd_fn;

use crate::{Matrix, Result};

const MAX_ITERATIONS: usize = 5000;
/// Iteration stops when the squared step length is below this, just above `f32` rounding error.
const CONVERGENCE_THRESHOLD: f32 = 1e-12;
/// A component that explains a smaller fraction of the variance is rounding error.
const MIN_VARIANCE_RATIO: f32 = 1e-6;

/// States projected on their two directions of greatest variance.
#[derive(Debug)]
pub struct Projection {
    pub points: Matrix,
    /// The fraction of the variance that each component explains.
    pub explained_variance: [f32; 2],
}

/// Projects the rows. Each direction's largest coordinate is positive, which fixes its sign.
pub fn project_states(states: &Matrix) -> Result<Projection> {
    let mut centered = states.clone();
    centered.subtract_row(&states.compute_column_means(0..states.row_count()));
    let total_variance: f64 = centered.values().iter().map(|&value| f64::from(value).powi(2)).sum();
    if total_variance == 0.0 {
        let points = Matrix::new(vec![0.0; 2 * states.row_count()], 2);
        return Ok(Projection { points, explained_variance: [0.0; 2] });
    }
    // Scaling to unit total variance prevents overflow and makes eigenvalues variance ratios.
    let scale = total_variance.sqrt().recip();
    let scaled = centered.values().iter().map(|&value| (f64::from(value) * scale) as f32);
    let scaled = Matrix::new(scaled.collect(), states.width()).into_tensor()?;
    let covariance = Matrix::from_tensor(&scaled.t()?.matmul(&scaled)?)?;
    Ok(project_centered(&centered, &covariance))
}

simd_fn! {
    fn project_centered<'a>(simd, centered: &'a Matrix, covariance: &'a Matrix) -> Projection {
        let zeros = vec![0.0; covariance.width()];
        let (first, first_eigenvalue) = find_leading_eigenvector(covariance, &zeros);
        let (second, second_eigenvalue) = find_leading_eigenvector(covariance, &first);
        let mut points = Matrix::new(Vec::new(), 2);
        for row in centered.rows() {
            points.push_row(&[dot_unrolled(simd, row, &first), dot_unrolled(simd, row, &second)]);
        }
        Projection { points, explained_variance: [first_eigenvalue, second_eigenvalue] }
    }
}

simd_fn! {
    /// The leading eigenvector orthogonal to `previous_component`, and its eigenvalue; or zeros.
    fn find_leading_eigenvector<'a>(
        simd,
        covariance: &'a Matrix,
        previous_component: &'a [f32],
    ) -> (Vec<f32>, f32) {
        // With the same initial vector, the second of two equal eigenvalues would be missed.
        let is_second = previous_component.iter().any(|&value| value != 0.0);
        let mut rng = fastrand::Rng::with_seed(is_second.into());
        let mut direction: Vec<f32> = previous_component.iter().map(|_| rng.f32() - 0.5).collect();
        let (mut next, mut eigenvalue) = (direction.clone(), 0.0);
        for _ in 0..MAX_ITERATIONS {
            for (value, row) in next.iter_mut().zip(covariance.rows()) {
                *value = dot_unrolled(simd, row, &direction);
            }
            let projection_length = dot_unrolled(simd, &next, previous_component);
            add_scaled(simd, &mut next, -projection_length, previous_component);
            eigenvalue = dot_unrolled(simd, &next, &next).sqrt();
            if eigenvalue == 0.0 {
                break;
            }
            next.iter_mut().for_each(|value| *value /= eigenvalue);
            std::mem::swap(&mut direction, &mut next);
            if squared_distance(simd, &direction, &next) < CONVERGENCE_THRESHOLD {
                break;
            }
        }
        if eigenvalue < MIN_VARIANCE_RATIO {
            return (vec![0.0; previous_component.len()], 0.0);
        }
        let largest =
            direction.iter().copied().max_by(|left, right| left.abs().total_cmp(&right.abs()));
        let sign = largest.map_or(1.0, f32::signum);
        (direction.iter().map(|value| value * sign).collect(), eigenvalue)
    }
}
