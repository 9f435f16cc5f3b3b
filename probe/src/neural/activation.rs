//! The parameter-free activation functions of transformers' `ACT2FN`, under its names.

use std::f32::consts::FRAC_1_SQRT_2;

use candle_core::op::{Erf, Gelu, GeluErf, Relu, Silu, UnaryOpT};
use candle_core::{Result, Tensor};
use serde::Deserialize;

use super::in_place::map_values;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    #[serde(alias = "gelu_python")]
    Gelu,
    #[serde(rename = "gelu_10")]
    ClippedGelu,
    #[serde(rename = "gelu_new", alias = "gelu_fast", alias = "gelu_accurate")]
    #[serde(alias = "gelu_pytorch_tanh", alias = "gelu_python_tanh")]
    TanhGelu,
    QuickGelu,
    Hardswish,
    Laplace,
    LeakyRelu,
    Linear,
    Mish,
    #[default]
    Relu,
    Relu2,
    Relu6,
    Sigmoid,
    #[serde(alias = "swish")]
    Silu,
    #[serde(rename = "sqrtsoftplus")]
    SqrtSoftplus,
    Tanh,
}

impl Activation {
    pub fn apply(self, tensor: Tensor) -> Result<Tensor> {
        let sigmoid = |x: f32| (1.0 + (-x).exp()).recip();
        let softplus = |x: f32| x.max(0.0) + (-x.abs()).exp().ln_1p();
        match self {
            Self::Gelu => map_values(tensor, GeluErf::f32),
            Self::ClippedGelu => map_values(tensor, |x| GeluErf::f32(x).clamp(-10.0, 10.0)),
            Self::TanhGelu => map_values(tensor, Gelu::f32),
            Self::QuickGelu => map_values(tensor, |x| x * sigmoid(1.702 * x)),
            Self::Hardswish => map_values(tensor, |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0),
            Self::Laplace => map_values(tensor, |x| {
                let standardized = (x - FRAC_1_SQRT_2) / 0.282_095;
                0.5 * (1.0 + Erf::f32(standardized * FRAC_1_SQRT_2))
            }),
            Self::LeakyRelu => map_values(tensor, |x| x.max(0.01 * x)),
            Self::Linear => Ok(tensor),
            Self::Mish => map_values(tensor, |x| x * softplus(x).tanh()),
            Self::Relu => map_values(tensor, Relu::f32),
            Self::Relu2 => map_values(tensor, |x| Relu::f32(x).powi(2)),
            Self::Relu6 => map_values(tensor, |x| x.clamp(0.0, 6.0)),
            Self::Sigmoid => map_values(tensor, sigmoid),
            Self::Silu => map_values(tensor, Silu::f32),
            Self::SqrtSoftplus => map_values(tensor, |x| softplus(x).sqrt()),
            Self::Tanh => map_values(tensor, f32::tanh),
        }
    }
}
