//! A linear SVM with squared hinge loss, one sense against the rest, trained by dual coordinate
//! descent (Hsieh et al. 2008).

use polyseme_util::simd::{add_scaled, dot_unrolled};
use polyseme_util::simd_fn;

use crate::Matrix;

/// `1 / 2C`, for a cost C of 1.
const DUAL_DIAGONAL: f32 = 0.5;
/// Training ends when no example's projected gradient exceeds this.
const TOLERANCE: f32 = 0.02;
const MAX_EPOCHS: usize = 1000;

/// Standardizes each column on `training_rows`, then scales those rows to a mean squared norm of 1,
/// so that one value of C suits any model, layer and width.
pub fn standardize(states: &Matrix, training_rows: &[usize]) -> Matrix {
    let mut features = states.clone();
    features.subtract_row(&states.compute_column_means(training_rows.iter().copied()));
    let mut squared_sums = vec![0.0; states.width()];
    for &row in training_rows {
        let values = features.row(row).iter().map(|&value| f64::from(value));
        squared_sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
    }
    let variance_scale = states.width() as f64 / training_rows.len() as f64;
    let compute_scale =
        |sum: &f64| if *sum > 1e-30 { (sum * variance_scale).sqrt().recip() as f32 } else { 0.0 };
    let scales: Vec<f32> = squared_sums.iter().map(compute_scale).collect();
    for row in features.rows_mut() {
        row.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
    }
    features
}

/// A one-versus-rest decision boundary.
#[derive(Clone)]
struct Hyperplane {
    weights: Vec<f32>,
    bias: f32,
}

pub struct Svm {
    hyperplanes: Vec<Hyperplane>,
}

impl Svm {
    /// Trains on `training_rows`. `labels` holds each row's class index.
    pub fn train(features: &Matrix, labels: &[usize], training_rows: &[usize]) -> Self {
        Self { hyperplanes: run_coordinate_descent(features, labels, training_rows) }
    }

    pub fn predict(&self, features: &[f32]) -> usize {
        find_best_class(&self.hyperplanes, features)
    }
}

simd_fn! {
    fn find_best_class<'a>(simd, hyperplanes: &'a [Hyperplane], features: &'a [f32]) -> usize {
        let mut best = (0, f32::NEG_INFINITY);
        for (class, hyperplane) in hyperplanes.iter().enumerate() {
            let score = dot_unrolled(simd, &hyperplane.weights, features) + hyperplane.bias;
            if score > best.1 {
                best = (class, score);
            }
        }
        best.0
    }
}

simd_fn! {
    /// Trains all hyperplanes in one pass, so that each row is loaded once per epoch.
    fn run_coordinate_descent<'a>(
        simd,
        features: &'a Matrix,
        labels: &'a [usize],
        training_rows: &'a [usize],
    ) -> Vec<Hyperplane> {
        let class_count = labels.iter().max().map_or(1, |last| last + 1);
        let zero_hyperplane = Hyperplane { weights: vec![0.0; features.width()], bias: 0.0 };
        let mut hyperplanes = vec![zero_hyperplane; class_count];
        let mut duals = vec![0.0f32; features.row_count() * class_count];
        let mut order = Vec::new();
        for &row in training_rows {
            let squared_norm = dot_unrolled(simd, features.row(row), features.row(row));
            // The bias is the weight of a constant feature 1.
            order.push((row, squared_norm + 1.0 + DUAL_DIAGONAL));
        }
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..MAX_EPOCHS {
            rng.shuffle(&mut order);
            let mut max_gradient: f32 = 0.0;
            for &(row, curvature) in &order {
                let values = features.row(row);
                let duals = &mut duals[row * class_count..];
                for (class, (hyperplane, dual)) in hyperplanes.iter_mut().zip(duals).enumerate() {
                    let sign = if labels[row] == class { 1.0 } else { -1.0 };
                    let score = dot_unrolled(simd, &hyperplane.weights, values) + hyperplane.bias;
                    let gradient = sign * score - 1.0 + DUAL_DIAGONAL * *dual;
                    let step = (-gradient / curvature).max(-*dual);
                    if step != 0.0 {
                        max_gradient = max_gradient.max((step * curvature).abs());
                        *dual += step;
                        hyperplane.bias += sign * step;
                        add_scaled(simd, &mut hyperplane.weights, sign * step, values);
                    }
                }
            }
            if max_gradient < TOLERANCE {
                break;
            }
        }
        hyperplanes
    }
}
