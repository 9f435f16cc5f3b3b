//! The Dunn and Davies-Bouldin indices as Marvin and Koehn define them, on cluster medians.

use polyseme_util::simd::squared_distance;
use polyseme_util::simd_fn;
use serde::Serialize;

use crate::Matrix;

/// Block size of the pairwise distance loop; a block should fit in the L1 cache.
const ROW_BLOCK_SIZE: usize = 12;

/// Cluster separation. An index whose denominator is zero is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ClusterIndices {
    /// Minimum distance between medians, divided by the maximum diameter. Higher is better.
    pub dunn: Option<f64>,
    /// Mean over clusters of the maximum ratio of scatter to median distance. Lower is better.
    pub davies_bouldin: Option<f64>,
}

struct Cluster {
    median: Vec<f32>,
    /// The mean distance to the median.
    scatter: f64,
    /// `(distance to the median, row index)` of each member, by descending distance.
    members: Vec<(f64, usize)>,
}

/// Each cluster is a non-empty list of row indices into `points`.
pub fn compute_indices(points: &Matrix, clusters: &[Vec<usize>]) -> ClusterIndices {
    if clusters.len() < 2 {
        return ClusterIndices::default();
    }
    let clusters: Vec<Cluster> = clusters.iter().map(|rows| Cluster::new(points, rows)).collect();
    let (mut min_distance, mut max_diameter, mut ratio_sum) = (f64::INFINITY, 0.0, 0.0);
    for (index, cluster) in clusters.iter().enumerate() {
        let mut max_ratio: f64 = 0.0;
        for other in clusters[..index].iter().chain(&clusters[index + 1..]) {
            let median_distance = compute_distance(&cluster.median, &other.median);
            min_distance = min_distance.min(median_distance);
            max_ratio = max_ratio.max((cluster.scatter + other.scatter) / median_distance);
        }
        ratio_sum += max_ratio;
        max_diameter = compute_diameter(points, &cluster.members, max_diameter);
    }
    ClusterIndices {
        dunn: (max_diameter > 0.0).then(|| min_distance / max_diameter),
        davies_bouldin: (min_distance > 0.0).then(|| ratio_sum / clusters.len() as f64),
    }
}

impl Cluster {
    fn new(points: &Matrix, rows: &[usize]) -> Self {
        let mut column = Vec::new();
        let compute_column_median = |column_index: usize| {
            column.clear();
            column.extend(rows.iter().map(|&row| points.row(row)[column_index]));
            compute_median(&mut column)
        };
        let median: Vec<f32> = (0..points.width()).map(compute_column_median).collect();
        let mut members: Vec<_> =
            rows.iter().map(|&row| (compute_distance(points.row(row), &median), row)).collect();
        members.sort_by(|left, right| right.0.total_cmp(&left.0));
        let scatter = members.iter().map(|member| member.0).sum::<f64>() / rows.len() as f64;
        Self { median, scatter, members }
    }
}

fn compute_median(values: &mut [f32]) -> f32 {
    let count = values.len();
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f32::total_cmp);
    if count % 2 == 1 {
        return middle;
    }
    lower.iter().copied().fold(f32::MIN, f32::max).midpoint(middle)
}

simd_fn! {
    fn compute_distance<'a>(simd, left: &'a [f32], right: &'a [f32]) -> f64 {
        f64::from(squared_distance(simd, left, right)).sqrt()
    }
}

simd_fn! {
    /// The maximum of `max_diameter` and all pairwise distances between `members`.
    fn compute_diameter<'a>(
        simd,
        points: &'a Matrix,
        members: &'a [(f64, usize)],
        max_diameter: f64,
    ) -> f64 {
        let mut max_diameter = max_diameter;
        for (index, block) in members.chunks(ROW_BLOCK_SIZE).enumerate() {
            for &(radius, row) in &members[index * ROW_BLOCK_SIZE..] {
                // By the triangle inequality, no remaining pair can exceed `max_diameter`.
                if block[0].0 + radius <= max_diameter {
                    break;
                }
                let mut max_squared_distance: f32 = 0.0;
                for &(_, other) in block {
                    let pair_distance = squared_distance(simd, points.row(row), points.row(other));
                    max_squared_distance = max_squared_distance.max(pair_distance);
                }
                max_diameter = max_diameter.max(f64::from(max_squared_distance).sqrt());
            }
        }
        max_diameter
    }
}
