//! The vector kernels against their definitions. The inputs are small integers, so every summation
//! order gives the exact result.

use polyseme_util::{simd, simd_fn, vector};

simd_fn! {
    fn run_simd_kernels<'a>(isa, left: &'a [f32], right: &'a [f32], sums: &'a mut [f32]) -> [f32; 3] {
        simd::add_scaled(isa, sums, 3.0, right);
        let distance = simd::squared_distance(isa, left, right);
        [simd::dot(isa, left, right), simd::dot_unrolled(isa, left, right), distance]
    }
}

#[test]
fn kernels_match_their_definitions_for_every_remainder_length() {
    for length in 0..200 {
        let pairs = (0..length).map(|index| (index % 7 - 2, index % 5 + 1));
        let dot = pairs.clone().map(|(left, right)| left * right).sum::<i32>() as f32;
        let distance = pairs.clone().map(|(left, right)| (left - right).pow(2)).sum::<i32>() as f32;
        let expected_sums: Vec<_> =
            pairs.clone().map(|(left, right)| (left + 3 * right) as f32).collect();
        let (left, right): (Vec<_>, Vec<_>) =
            pairs.map(|(left, right)| (left as f32, right as f32)).unzip();

        let mut sums = left.clone();
        assert_eq!(run_simd_kernels(&left, &right, &mut sums), [dot, dot, distance], "{length}");
        assert_eq!(sums, expected_sums);

        let mut sums = left.clone();
        vector::add_scaled(&mut sums, 3.0, &right);
        assert_eq!(sums, expected_sums);
        assert_eq!(vector::dot(&left, &right), dot);
        assert_eq!(vector::dot_chunked::<8>(&left, &right), dot);
    }
}
