//! Elementwise functions that auto-vectorize when inlined into a loop.

/// `sums += values`, over the length of the shorter slice.
#[inline(always)]
pub fn add_assign(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// A Padé approximant with an absolute error of about 1e-4. `f32::tanh` does not vectorize.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let x = x.clamp(-4.97, 4.97);
    let square = x * x;
    let numerator = x * (135135.0 + square * (17325.0 + square * (378.0 + square)));
    numerator / (135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0)))
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_accurate_and_bounded() {
        for x in (-2000..2000).map(|step| step as f32 / 100.0) {
            assert!((super::tanh(x) - x.tanh()).abs() < 1.1e-4 && super::tanh(x).abs() <= 1.0);
        }
    }
}
