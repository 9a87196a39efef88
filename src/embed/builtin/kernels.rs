//! The arithmetic of an encoder. A text's states are one row of numbers for each token.

use std::sync::OnceLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::functional::simd_map;
use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps, ToFloat};
use rten_simd::{Isa, Simd, SimdIterable, SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, MinMax, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::{Deserialize, Serialize};

use super::prepared::{Blobs, Span};
use crate::domain::error::Result;
use crate::embed::failure;

/// Weights as signed bytes, with a scale for each row.
#[derive(Serialize, Deserialize)]
pub struct Matrix {
    pub bytes: Span,
    pub scales: Vec<f32>,
    pub columns: usize,
}

/// A dense layer, whose matrix has a row for each output.
#[derive(Serialize, Deserialize)]
pub struct Linear {
    pub matrix: Matrix,
    pub bias: Option<Vec<f32>>,
    /// The matrix in the order that this processor's kernel reads. Without it, each use reorders it.
    #[serde(skip)]
    pub packed: OnceLock<PackedBMatrix<i8>>,
}

#[derive(Serialize, Deserialize)]
pub struct LayerNorm {
    pub weight: Vec<f32>,
    pub bias: Option<Vec<f32>>,
    pub epsilon: f32,
}

impl LayerNorm {
    pub fn apply(&self, mut states: Vec<f32>) -> Vec<f32> {
        let width = self.weight.len();
        for state in states.chunks_exact_mut(width) {
            let mean = Sum::new(state).dispatch() / width as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                element_bias: self.bias.as_deref(),
                bias: 0.0,
            };
            Normalize::new_mut(state, options).dispatch();
        }
        states
    }
}

pub fn add(mut states: Vec<f32>, others: &[f32]) -> Vec<f32> {
    let options = NormalizeOptions { element_bias: Some(others), ..Default::default() };
    Normalize::new_mut(&mut states, options).dispatch();
    states
}

pub fn gelu(mut states: Vec<f32>) -> Vec<f32> {
    Gelu {}.map_mut(&mut states);
    states
}

/// The GELU of each row's first half, times its second half.
pub fn gated_gelu(states: &[f32], width: usize) -> Vec<f32> {
    let mut gated = Vec::with_capacity(states.len() / 2);
    for state in states.chunks_exact(width) {
        let ((input, gate), start) = (state.split_at(width / 2), gated.len());
        gated.extend_from_slice(input);
        Gelu {}.map_mut(&mut gated[start..]);
        let options = NormalizeOptions { element_scale: Some(gate), ..Default::default() };
        Normalize::new_mut(&mut gated[start..], options).dispatch();
    }
    gated
}

pub struct Kernels<'a> {
    blobs: &'a Blobs,
    bytes: GemmExecutor<u8, i8, i32>,
    floats: GemmExecutor,
}

impl<'a> Kernels<'a> {
    pub fn new(blobs: &'a Blobs) -> Self {
        Self { blobs, bytes: GemmExecutor::new(), floats: GemmExecutor::new() }
    }

    fn weights(&self, matrix: &Matrix) -> &[i8] {
        bytemuck::cast_slice(self.blobs.get(&matrix.bytes))
    }

    /// These rows of an embedding table. None if it lacks one.
    pub fn look_up(&self, table: &Matrix, rows: impl Iterator<Item = usize>) -> Option<Vec<f32>> {
        let mut states = Vec::new();
        for row in rows {
            let scale = table.scales.get(row)?;
            let weights = &self.weights(table)[row * table.columns..][..table.columns];
            states.extend(weights.iter().map(|weight| f32::from(*weight) * scale));
        }
        Some(states)
    }

    fn transposed(&self, matrix: &Matrix) -> NdTensorView<'_, i8, 2> {
        let shape = [matrix.scales.len(), matrix.columns];
        NdTensorView::from_data(shape, self.weights(matrix)).transposed()
    }

    pub fn pack(&self, linear: &Linear) {
        linear.packed.get_or_init(|| self.bytes.prepack_b(self.transposed(&linear.matrix)));
    }

    /// Each token is rounded to bytes on a scale of its own, so that one with large numbers does not
    /// blur the others.
    pub fn linear(&self, linear: &Linear, states: &[f32]) -> Result<Vec<f32>> {
        let Matrix { scales, columns, .. } = &linear.matrix;
        // Older x86 processors add two products in 16 bits, which full bytes would overflow.
        let top = if self.bytes.may_saturate() { 126.0 } else { 254.0 };
        let (mut bytes, mut steps, mut zeros) = (vec![0; states.len()], Vec::new(), Vec::new());
        for (state, bytes) in states.chunks_exact(*columns).zip(bytes.chunks_exact_mut(*columns)) {
            let (least, most) = MinMax::new(state).dispatch();
            let step = ((most.max(0.0) - least.min(0.0)) / top).max(f32::MIN_POSITIVE);
            let zero = (-least.min(0.0) / step).ceil();
            Round { state, bytes, step, zero }.dispatch();
            steps.push(step);
            zeros.push(zero as u8);
        }
        let input = GemmInputA::Unpacked(NdTensorView::from_data([steps.len(), *columns], &*bytes));
        let weights = match linear.packed.get() {
            Some(packed) => GemmInputB::Packed(packed),
            None => GemmInputB::Unpacked(self.transposed(&linear.matrix)),
        };
        let options =
            GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..Default::default() };
        let mut output = vec![0.0; steps.len() * scales.len()];
        let sums = bytemuck::cast_slice_mut(&mut output);
        self.bytes.gemm(sums, input, weights, options).map_err(failure)?;
        for (sums, step) in output.chunks_exact_mut(scales.len()).zip(steps) {
            Rescale { sums, step, scales, bias: linear.bias.as_deref() }.dispatch();
        }
        Ok(output)
    }

    /// `projected` has each token's queries, keys and values. The first `asking` tokens attend to
    /// those that are at most `reach` away.
    pub fn attend(
        &self,
        projected: &[f32],
        Heads { count, width: head_width }: Heads,
        asking: usize,
        reach: Option<usize>,
    ) -> Result<Vec<f32>> {
        let width = count * head_width;
        let tokens = projected.len() / (3 * width);
        let part = |offset: usize, rows: usize| {
            let data = &projected[offset..];
            NdTensorView::from_slice_with_strides([rows, head_width], data, [3 * width, 1])
                .map_err(failure)
        };
        let multiply = |product: &mut [f32], left, right, alpha| {
            let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
            let options = GemmOptions { alpha, ..Default::default() };
            self.floats.gemm(product, left, right, options).map_err(failure)
        };
        let (mut output, mut mixed) = (vec![0.0; asking * width], vec![0.0; asking * head_width]);
        let mut scores = vec![0.0; asking * tokens];
        for start in (0..width).step_by(head_width) {
            let (queries, keys) = (part(start, asking)?, part(width + start, tokens)?);
            multiply(&mut scores, queries, keys.transposed(), (head_width as f32).sqrt().recip())?;
            for (token, scores) in scores.chunks_exact_mut(tokens).enumerate() {
                let reach = reach.unwrap_or(tokens);
                let near = token.saturating_sub(reach)..tokens.min(token + reach + 1);
                scores[..near.start].fill(0.0);
                scores[near.end..].fill(0.0);
                Softmax::new_mut(&mut scores[near]).dispatch();
            }
            let weights = GemmInputA::Unpacked(NdTensorView::from_data([asking, tokens], &*scores));
            let values = GemmInputB::Unpacked(part(2 * width + start, tokens)?);
            self.floats.gemm(&mut mixed, weights, values, Default::default()).map_err(failure)?;
            for (state, mixed) in output.chunks_exact_mut(width).zip(mixed.chunks(head_width)) {
                state[start..start + head_width].copy_from_slice(mixed);
            }
        }
        Ok(output)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Heads {
    pub count: usize,
    pub width: usize,
}

/// Rounds one token's numbers to bytes. The library's own `Quantize` takes six times as long,
/// since its instructions are not inlined.
struct Round<'a> {
    state: &'a [f32],
    bytes: &'a mut [u8],
    step: f32,
    zero: f32,
}

impl SimdOp for Round<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, lanes) = (isa.f32(), isa.u8().len());
        let (scale, zero) = (ops.splat(self.step.recip()), ops.splat(self.zero));
        let mut numbers = self.state.simd_iter_pad(ops);
        for bytes in self.bytes.chunks_mut(lanes) {
            let mut rounded = [isa.i32().zero(); 4];
            for quarter in &mut rounded {
                let numbers = numbers.next().unwrap_or(zero);
                *quarter = ops.to_int_round(ops.mul_add(numbers, scale, zero));
            }
            let low = isa.i32().narrow_saturate(rounded[0], rounded[1]);
            let high = isa.i32().narrow_saturate(rounded[2], rounded[3]);
            let all = isa.i16().narrow_saturate(low, high);
            if bytes.len() == lanes {
                isa.u8().store(all, bytes);
            } else {
                bytes.copy_from_slice(&all.to_array().as_ref()[..bytes.len()]);
            }
        }
    }
}

/// Turns the integer sums of one token, whose bits stand in `sums`, into its numbers.
struct Rescale<'a> {
    sums: &'a mut [f32],
    step: f32,
    scales: &'a [f32],
    bias: Option<&'a [f32]>,
}

impl SimdOp for Rescale<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let (step, zero) = (ops.splat(self.step), ops.zero());
        let mut scales = self.scales.simd_iter_pad(ops);
        let mut bias = self.bias.unwrap_or_default().simd_iter_pad(ops);
        simd_map(
            ops,
            self.sums,
            #[inline(always)]
            |sums| {
                let sums = isa.i32().to_float(sums.reinterpret_cast());
                let scales = ops.mul(scales.next().unwrap_or(zero), step);
                ops.mul_add(sums, scales, bias.next().unwrap_or(zero))
            },
        );
    }
}

/// The sine and cosine of the angle by which each position turns each pair of a head's numbers.
pub struct Rotation(Vec<(f32, f32)>);

impl Rotation {
    pub fn new(base: f32, heads: Heads, tokens: usize) -> Self {
        let pairs = heads.width / 2;
        let speeds: Vec<_> = (0..pairs).map(|it| base.powf(-(it as f32) / pairs as f32)).collect();
        let angles = (0..tokens).flat_map(|at| speeds.iter().map(move |speed| speed * at as f32));
        Self(angles.map(f32::sin_cos).collect())
    }

    /// Turns the queries and the keys.
    pub fn apply(&self, projected: &mut [f32], heads: Heads) {
        let pairs = heads.width / 2;
        let tokens = projected.chunks_exact_mut(3 * heads.count * heads.width);
        for (token, angles) in tokens.zip(self.0.chunks_exact(pairs)) {
            for head in token.chunks_exact_mut(heads.width).take(2 * heads.count) {
                let (firsts, seconds) = head.split_at_mut(pairs);
                for ((x, y), (sin, cos)) in firsts.iter_mut().zip(seconds).zip(angles) {
                    (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                }
            }
        }
    }
}
