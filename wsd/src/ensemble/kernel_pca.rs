//! Nearest neighbours in the principal subspace of a polynomial kernel (Wu, Su and Carpuat 2004).
//!
//! Cosine similarity is invariant to rotations within the subspace, so orthogonal iteration, which
//! finds a basis of it, replaces an eigendecomposition.

use bytemuck::{Pod, Zeroable};
use polyseme_util::Ragged;
use polyseme_util::vector::{add_scaled, dot_chunked};

use super::training_set::TrainingSet;
use crate::features::{FeatureHash, get_feature_value};

/// The kernel is `(cosine + KERNEL_OFFSET)²`.
const KERNEL_OFFSET: f32 = 0.25;
const NEIGHBOR_COUNT: usize = 10;
const ITERATION_COUNT: usize = 3;
/// A component with no more variance than this is rounding error, and is dropped.
const MIN_VARIANCE: f32 = 1e-4;
/// The number of partial sums in a dot product. Rounding, and so the trained model, depends on it.
const LANES: usize = 8;

/// A training instance that is stored for the nearest-neighbour search.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Exemplar {
    /// The L2 norm of its feature vector.
    norm: f32,
    /// The mean of its row of the uncentred kernel matrix.
    kernel_mean: f32,
    /// The L2 norm of its projection onto the components.
    projected_norm: f32,
    sense: u32,
}

pub struct KernelPca {
    pub exemplars: Vec<Exemplar>,
    /// Per feature, the indices of the exemplars that have it.
    pub postings: Ragged<u32>,
    /// Per component, a dual coefficient for each exemplar, then each exemplar's coordinate.
    pub components: Vec<f32>,
}

fn compute_kernel(dot_product: f32, norm_product: f32) -> f32 {
    (dot_product / norm_product.max(f32::MIN_POSITIVE) + KERNEL_OFFSET).powi(2)
}

/// The exemplars are the first `max_exemplar_count` instances.
pub fn train(
    training_set: &TrainingSet,
    max_exemplar_count: usize,
    max_component_count: usize,
) -> KernelPca {
    let size = training_set.instance_count().min(max_exemplar_count);
    let postings: Ragged<_> = (training_set.postings.iter())
        .map(|instances| instances.iter().copied().take_while(|&index| (index as usize) < size))
        .collect();

    // The Gram matrix is converted in place to the kernel matrix, and then centred.
    let mut matrix = vec![0.0f32; size * size];
    for (&feature, instances) in training_set.features.iter().zip(postings.iter()) {
        let squared_value = get_feature_value(feature).powi(2);
        for &row in instances {
            for &column in instances {
                matrix[row as usize * size + column as usize] += squared_value;
            }
        }
    }
    let norms: Vec<_> = matrix.iter().step_by(size + 1).map(|square| square.sqrt()).collect();
    for (row, row_norm) in matrix.chunks_mut(size).zip(&norms) {
        for (value, column_norm) in row.iter_mut().zip(&norms) {
            *value = compute_kernel(*value, row_norm * column_norm);
        }
    }
    let means: Vec<_> = matrix.chunks(size).map(compute_mean).collect();
    let grand_mean = compute_mean(&means);
    for (row, row_mean) in matrix.chunks_mut(size).zip(&means) {
        for (value, column_mean) in row.iter_mut().zip(&means) {
            *value += grand_mean - row_mean - column_mean;
        }
    }

    let components = compute_components(&matrix, size, max_component_count.min(size - 1));
    let create_exemplar = |index: usize| {
        let squares = components.chunks(2 * size).map(|component| component[size + index].powi(2));
        let senses = &training_set.instance_senses[index];
        Exemplar {
            norm: norms[index],
            kernel_mean: means[index],
            projected_norm: squares.sum::<f32>().sqrt(),
            sense: senses[index % senses.len()],
        }
    };
    KernelPca { exemplars: (0..size).map(create_exemplar).collect(), postings, components }
}

fn compute_mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

/// Returns up to `component_count` directions that are orthonormal in the kernel's feature space,
/// in the layout of [`KernelPca::components`]. `kernel_matrix` is centred and has `size` rows.
fn compute_components(kernel_matrix: &[f32], size: usize, component_count: usize) -> Vec<f32> {
    let dot = dot_chunked::<LANES>;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut components: Vec<f32> =
        (0..component_count * 2 * size).map(|_| rng.f32() - 0.5).collect();
    let mut buffer = vec![0.0; 2 * size];
    // A full-rank basis only needs to be orthonormalized.
    let iteration_count = if component_count + 1 == size { 1 } else { ITERATION_COUNT };
    for _ in 0..iteration_count {
        for estimate in std::mem::take(&mut components).chunks(2 * size) {
            let (coefficients, coordinates) = buffer.split_at_mut(size);
            let estimate = &estimate[size..];
            // With zero-sum coefficients, centring a test point only subtracts `kernel_mean`.
            let (mean, norm) = (compute_mean(estimate), dot(estimate, estimate).sqrt());
            for (coefficient, coordinate) in coefficients.iter_mut().zip(estimate) {
                *coefficient = (coordinate - mean) / norm;
            }
            for component in components.chunks(2 * size) {
                add_scaled(
                    coefficients,
                    -dot(coefficients, &component[size..]),
                    &component[..size],
                );
            }
            for (coordinate, row) in coordinates.iter_mut().zip(kernel_matrix.chunks(size)) {
                *coordinate = dot(row, coefficients);
            }
            let variance = dot(coefficients, coordinates);
            if variance > MIN_VARIANCE {
                components.extend(buffer.iter().map(|value| value / variance.sqrt()));
            }
        }
    }
    components
}

/// Returns the sense and the vote (the squared positive cosine) of each nearest neighbour of a test
/// point. `dot_products` has the dot product of its `features` with each exemplar's.
pub fn compute_votes(
    exemplars: &[Exemplar],
    components: &[f32],
    features: &[FeatureHash],
    dot_products: Vec<f32>,
) -> impl Iterator<Item = (u32, f32)> {
    let size = exemplars.len();
    let norm =
        features.iter().map(|&feature| get_feature_value(feature).powi(2)).sum::<f32>().sqrt();
    let mut kernel_values = dot_products;
    for (value, exemplar) in kernel_values.iter_mut().zip(exemplars) {
        *value = compute_kernel(*value, norm * exemplar.norm) - exemplar.kernel_mean;
    }
    let (mut projected_products, mut squared_norm) = (vec![0.0; size], 0.0);
    for component in components.chunks_exact(2 * size) {
        let coordinate = dot_chunked::<LANES>(&component[..size], &kernel_values);
        add_scaled(&mut projected_products, coordinate, &component[size..]);
        squared_norm += coordinate * coordinate;
    }
    let compute_cosine = |(product, exemplar): (f32, &Exemplar)| {
        (product / (exemplar.projected_norm * squared_norm.sqrt()).max(1e-9), exemplar.sense)
    };
    let mut neighbors: Vec<_> =
        projected_products.into_iter().zip(exemplars).map(compute_cosine).collect();
    let neighbor_count = NEIGHBOR_COUNT.min(size);
    neighbors.select_nth_unstable_by(neighbor_count - 1, |left, right| {
        right.0.total_cmp(&left.0).then(left.1.cmp(&right.1))
    });
    neighbors
        .into_iter()
        .take(neighbor_count)
        .map(|(cosine, sense)| (sense, cosine.max(0.0).powi(2)))
}
