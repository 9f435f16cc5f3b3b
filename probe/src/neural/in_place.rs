//! In-place element-wise operations on a tensor whose storage is not shared.
//!
//! candle's operations allocate a result and start a second thread pool, which competes with
//! rayon's and ignores the caller's thread count.

use candle_core::{CpuStorage, InplaceOp1, Layout, Result, Tensor};

struct InPlaceUpdate<'a>(&'a dyn Fn(&mut [f32]));

impl InplaceOp1 for InPlaceUpdate<'_> {
    fn name(&self) -> &'static str {
        "update"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
        let CpuStorage::F32(values) = storage else { candle_core::bail!("expected f32 values") };
        self.0(values);
        Ok(())
    }
}

pub fn map_values(tensor: Tensor, function: impl Fn(f32) -> f32) -> Result<Tensor> {
    tensor.inplace_op1(&InPlaceUpdate(&|values| {
        values.iter_mut().for_each(|value| *value = function(*value))
    }))?;
    Ok(tensor)
}

/// Applies `operation` element-wise. `other` has the shape of `tensor`, or is one row to broadcast.
pub fn combine(
    tensor: Tensor,
    other: &Tensor,
    operation: impl Fn(f32, f32) -> f32,
) -> Result<Tensor> {
    // Validates the shape; the result is unused.
    other.broadcast_as(tensor.shape())?;
    let other: Vec<f32> = other.flatten_all()?.to_vec1()?;
    tensor.inplace_op1(&InPlaceUpdate(&|values| {
        for chunk in values.chunks_mut(other.len()) {
            chunk
                .iter_mut()
                .zip(&other)
                .for_each(|(value, &other)| *value = operation(*value, other));
        }
    }))?;
    Ok(tensor)
}

pub fn add(tensor: Tensor, other: &Tensor) -> Result<Tensor> {
    combine(tensor, other, |left, right| left + right)
}
