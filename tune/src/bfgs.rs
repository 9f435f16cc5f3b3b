//! BFGS maximisation with a dense inverse Hessian, for a few dozen dimensions.

use polyseme_util::vector::{add_scaled, dot};

use crate::vectors::scale_vector;

const MAX_STEPS: usize = 60;
const MAX_BACKTRACKS: usize = 12;
/// Armijo constant c1 of the backtracking line search.
const ARMIJO_C1: f64 = 1e-4;

pub trait DifferentiableFunction {
    fn evaluate(&mut self, point: &[f64]) -> f64;
    /// The gradient at `point`, which must be the argument of the last call to
    /// [`evaluate`](Self::evaluate).
    fn compute_gradient(&self, point: &[f64]) -> Vec<f64>;
}

/// Ascends from `point` until two consecutive steps each gain less than `tolerance`.
pub fn maximize(
    function: &mut impl DifferentiableFunction,
    mut point: Vec<f64>,
    tolerance: f64,
) -> Vec<f64> {
    let mut value = function.evaluate(&point);
    let mut gradient = function.compute_gradient(&point);
    let first_step_length = 0.1 * dot(&point, &point).sqrt().max(1.0);
    let initial_scale =
        first_step_length / dot(&gradient, &gradient).sqrt().max(f64::MIN_POSITIVE.sqrt());
    let mut inverse_hessian = create_scaled_identity(point.len(), initial_scale);
    let mut small_step_count = 0;
    for _ in 0..MAX_STEPS {
        let mut step: Vec<f64> = inverse_hessian.iter().map(|row| dot(row, &gradient)).collect();
        let accepted = (0..MAX_BACKTRACKS).find_map(|_| {
            let mut next = point.clone();
            add_scaled(&mut next, 1.0, &step);
            let increase = function.evaluate(&next) - value;
            if increase > ARMIJO_C1 * dot(&step, &gradient) {
                return Some((next, increase));
            }
            step = scale_vector(0.3, &step);
            None
        });
        let Some((next, increase)) = accepted else { break };
        (point, value) = (next, value + increase);
        small_step_count = if increase < tolerance { small_step_count + 1 } else { 0 };
        if small_step_count == 2 {
            break;
        }
        let mut gradient_decrease =
            std::mem::replace(&mut gradient, function.compute_gradient(&point));
        add_scaled(&mut gradient_decrease, -1.0, &gradient);
        update_inverse_hessian(&mut inverse_hessian, &step, &gradient_decrease);
    }
    point
}

fn create_scaled_identity(size: usize, diagonal: f64) -> Vec<Vec<f64>> {
    let row = |row| (0..size).map(|column| if row == column { diagonal } else { 0.0 }).collect();
    (0..size).map(row).collect()
}

/// The BFGS update, where `gradient_decrease` is the gradient before `step` minus the one after it.
fn update_inverse_hessian(
    inverse_hessian: &mut [Vec<f64>],
    step: &[f64],
    gradient_decrease: &[f64],
) {
    let curvature = dot(step, gradient_decrease);
    if curvature <= 0.0 {
        // The function is not concave here, so longer steps are safe.
        inverse_hessian.iter_mut().for_each(|row| *row = scale_vector(2.0, row));
        return;
    }
    let projected: Vec<f64> =
        inverse_hessian.iter().map(|row| dot(row, gradient_decrease)).collect();
    let coefficient = 1.0 + dot(gradient_decrease, &projected) / curvature;
    for (index, row) in inverse_hessian.iter_mut().enumerate() {
        add_scaled(row, (coefficient * step[index] - projected[index]) / curvature, step);
        add_scaled(row, -step[index] / curvature, &projected);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An ill-conditioned concave quadratic with its maximum at (3, 1).
    struct Quadratic;

    impl DifferentiableFunction for Quadratic {
        fn evaluate(&mut self, point: &[f64]) -> f64 {
            -100.0 * (point[0] - 3.0 * point[1]).powi(2) - (point[1] - 1.0).powi(2)
        }

        fn compute_gradient(&self, point: &[f64]) -> Vec<f64> {
            let residual = point[0] - 3.0 * point[1];
            vec![-200.0 * residual, 600.0 * residual - 2.0 * (point[1] - 1.0)]
        }
    }

    #[test]
    fn maximizes_an_ill_conditioned_quadratic() {
        let maximum = maximize(&mut Quadratic, vec![-4.0, 7.0], 1e-10);
        assert!((maximum[0] - 3.0).abs() < 1e-3 && (maximum[1] - 1.0).abs() < 1e-3, "{maximum:?}");
    }
}
