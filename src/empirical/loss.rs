//! The perceptron's loss and gradient, fused into one pass of vector instructions.
//!
//! Samples are packed in tiles of 32, one tile a variable. A tile goes forward and back through
//! all units while it is in the first-level cache. Sums run in eight fixed lanes, so every
//! instruction set gives the same bits, and shards from unlike machines agree.

use std::f64::consts::{LN_2, LOG2_E};

use nalgebra::DMatrix;
use pulp::{Simd, WithSimd};

use crate::number::simd::{dispatch, horner};

const TILE: usize = 32;
const SUM_LANES: usize = 8;

/// One variable's values for a tile of samples.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Tile([f64; TILE]);

/// A sum over the samples, in parts.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Sum([f64; SUM_LANES]);

impl Sum {
    #[inline(always)]
    fn total(&self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// The mean squared norm of a perceptron's errors on fixed samples, as a function of its weights.
///
/// The network is Σⱼ vⱼ tanh(bⱼ + wⱼ·x). Each hidden unit j owns `inputs + outputs + 1`
/// consecutive weights: bⱼ, then wⱼ, then vⱼ.
pub struct Loss {
    inputs: usize,
    outputs: usize,
    samples: usize,
    /// For each tile: its inputs, its targets, and 1 for a sample or 0 for padding.
    tiles: Vec<Tile>,
    activations: Vec<Tile>,
    residuals: Vec<Tile>,
    sums: Vec<Sum>,
}

impl Loss {
    /// The loss on these samples, one a row.
    ///
    /// # Panics
    /// If the two matrices differ in their number of rows.
    pub fn new(inputs: &DMatrix<f64>, targets: &DMatrix<f64>) -> Self {
        let samples = inputs.nrows();
        assert_eq!(samples, targets.nrows(), "each sample needs inputs and targets");
        let width = inputs.ncols() + targets.ncols() + 1;
        let mut tiles = vec![Tile::default(); samples.div_ceil(TILE) * width];
        for sample in 0..samples {
            let (input, target) = (inputs.row(sample), targets.row(sample));
            let values = input.iter().chain(&target).chain(&[1.0]);
            for (tile, &value) in tiles[sample / TILE * width..].iter_mut().zip(values) {
                tile.0[sample % TILE] = value;
            }
        }
        Self {
            inputs: inputs.ncols(),
            outputs: targets.ncols(),
            samples,
            tiles,
            activations: Vec::new(),
            residuals: vec![Tile::default(); targets.ncols()],
            sums: Vec::new(),
        }
    }

    /// The loss at `weights`.
    ///
    /// # Panics
    /// If the weights are not those of a whole number of units.
    pub fn value(&mut self, weights: &[f64]) -> f64 {
        dispatch(Pass { loss: self, weights, gradient: None })
    }

    /// The loss at `weights`, with its gradient written to `gradient`.
    ///
    /// # Panics
    /// As [`value`](Self::value), or if the two slices differ in length.
    pub fn value_and_gradient(&mut self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        assert_eq!(weights.len(), gradient.len(), "each weight needs a place in the gradient");
        dispatch(Pass { loss: self, weights, gradient: Some(gradient) })
    }
}

struct Pass<'a> {
    loss: &'a mut Loss,
    weights: &'a [f64],
    gradient: Option<&'a mut [f64]>,
}

impl WithSimd for Pass<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        match S::F64_LANES {
            8 => self.run(Vectors::<S, 4, 1>(simd)),
            4 => self.run(Vectors::<S, 8, 2>(simd)),
            2 => self.run(Vectors::<S, 16, 4>(simd)),
            _ => self.run(Vectors::<_, TILE, SUM_LANES>(pulp::Scalar::new())),
        }
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn run<S: Simd, const T: usize, const A: usize>(self, vectors: Vectors<S, T, A>) -> f64 {
        let Pass { loss, weights, gradient } = self;
        let (inputs, outputs) = (loss.inputs, loss.outputs);
        let width = inputs + outputs + 1;
        assert_eq!(weights.len() % width, 0, "each unit has {width} weights");
        loss.activations.resize(weights.len() / width, Tile::default());
        loss.sums.clear();
        loss.sums.resize(weights.len(), Sum::default());
        let (activations, residuals) = (&mut loss.activations[..], &mut loss.residuals[..]);
        let (units, tiles) = (weights.chunks_exact(width), loss.tiles.chunks_exact(width));
        let mut squares = Sum::default();
        for tile in tiles {
            let (x, y, present) = (&tile[..inputs], &tile[inputs..], &tile[width - 1]);
            for (unit, activation) in units.clone().zip(&mut *activations) {
                vectors.store(&mut activation.0, vectors.combine(unit[0], &unit[1..], x));
            }
            for activation in &mut *activations {
                vectors.tanh(activation);
            }
            for (output, residual) in residuals.iter_mut().enumerate() {
                let mut sum = vectors.scaled(-1.0, &y[output]);
                for (unit, activation) in units.clone().zip(&*activations) {
                    vectors.add_scaled(&mut sum, unit[1 + inputs + output], activation);
                }
                vectors.multiply(&mut sum, &vectors.load(&present.0));
                vectors.store(&mut residual.0, sum);
                vectors.add_products(&mut squares, &sum, residual);
            }
            if gradient.is_none() {
                continue;
            }
            let mut unit_sums = &mut loss.sums[..];
            for (unit, activation) in units.clone().zip(&*activations) {
                let sums = unit_sums.split_off_mut(..width).expect("each weight has a sum");
                let (inner, outer) = sums.split_at_mut(1 + inputs);
                let activated = vectors.load(&activation.0);
                for (sum, residual) in outer.iter_mut().zip(&*residuals) {
                    vectors.add_products(sum, &activated, residual);
                }
                let mut back = vectors.combine(0.0, &unit[1 + inputs..], residuals);
                vectors.multiply_by_slope(&mut back, activation);
                vectors.add_products(&mut inner[0], &back, present);
                for (sum, input) in inner[1..].iter_mut().zip(x) {
                    vectors.add_products(sum, &back, input);
                }
            }
        }
        let per_sample = 1.0 / loss.samples as f64;
        for (slope, sum) in gradient.unwrap_or_default().iter_mut().zip(&loss.sums) {
            *slope = 2.0 * per_sample * sum.total();
        }
        per_sample * squares.total()
    }
}

/// Arithmetic on tiles, for an instruction set with `T` vectors to a tile and `A` to a sum.
#[derive(Clone, Copy)]
struct Vectors<S, const T: usize, const A: usize>(S);

impl<S: Simd, const T: usize, const A: usize> Vectors<S, T, A> {
    #[inline(always)]
    fn load<const N: usize>(self, values: &[f64]) -> [S::f64s; N] {
        *S::as_simd_f64s(values).0.first_chunk().expect("the vectors fill the values")
    }

    #[inline(always)]
    fn store<const N: usize>(self, values: &mut [f64], vectors: [S::f64s; N]) {
        *S::as_mut_simd_f64s(values).0.first_chunk_mut().expect("the vectors fill the values") =
            vectors;
    }

    #[inline(always)]
    fn scaled(self, factor: f64, tile: &Tile) -> [S::f64s; T] {
        let mut product = [self.0.splat_f64s(factor); T];
        self.multiply(&mut product, &self.load(&tile.0));
        product
    }

    #[inline(always)]
    fn multiply(self, values: &mut [S::f64s; T], factors: &[S::f64s; T]) {
        for index in 0..T {
            values[index] = self.0.mul_f64s(values[index], factors[index]);
        }
    }

    #[inline(always)]
    fn add_scaled(self, sum: &mut [S::f64s; T], factor: f64, tile: &Tile) {
        let (factor, tile): (_, [S::f64s; T]) = (self.0.splat_f64s(factor), self.load(&tile.0));
        for index in 0..T {
            sum[index] = self.0.mul_add_f64s(factor, tile[index], sum[index]);
        }
    }

    /// `constant` plus each tile times its factor.
    #[inline(always)]
    fn combine(self, constant: f64, factors: &[f64], tiles: &[Tile]) -> [S::f64s; T] {
        let mut sum = [self.0.splat_f64s(constant); T];
        for (&factor, tile) in factors.iter().zip(tiles) {
            self.add_scaled(&mut sum, factor, tile);
        }
        sum
    }

    #[inline(always)]
    fn add_products(self, sum: &mut Sum, values: &[S::f64s; T], tile: &Tile) {
        let (mut parts, tile): ([S::f64s; A], [S::f64s; T]) =
            (self.load(&sum.0), self.load(&tile.0));
        for index in 0..T {
            parts[index % A] = self.0.mul_add_f64s(values[index], tile[index], parts[index % A]);
        }
        self.store(&mut sum.0, parts);
    }

    /// Multiplies by 1 − a², the slope of tanh where its value is a.
    #[inline(always)]
    fn multiply_by_slope(self, values: &mut [S::f64s; T], activation: &Tile) {
        let activation: [S::f64s; T] = self.load(&activation.0);
        for index in 0..T {
            let a = activation[index];
            let slope = self.0.negate_mul_add_f64s(a, a, self.0.splat_f64s(1.0));
            values[index] = self.0.mul_f64s(values[index], slope);
        }
    }

    /// Replaces each x by tanh x, to about 1e-15.
    ///
    /// With x = n ln 2 / 2 + r, exp(2x) is 2ⁿ p(r)/p(−r) for Padé's p of degree 5. That quotient merges
    /// with the one in (exp(2x) − 1)/(exp(2x) + 1), which makes this cheaper than a call of `exp`.
    /// Short loops let the processor overlap the vectors, where one long chain would stall it.
    #[inline(always)]
    fn tanh(self, tile: &mut Tile) {
        let simd = self.0;
        // Adding this rounds to an integer n, and leaves n + 1023 in the lowest bits.
        let rounder = simd.splat_f64s((3u64 << 51) as f64 + 1023.0);
        let values = S::as_mut_simd_f64s(&mut tile.0).0;
        let mut powers = [rounder; T];
        for (value, power) in values.iter_mut().zip(&mut powers) {
            let x =
                simd.min_f64s(simd.max_f64s(*value, simd.splat_f64s(-20.0)), simd.splat_f64s(20.0));
            *power = simd.mul_add_f64s(x, simd.splat_f64s(2.0 * LOG2_E), rounder);
            *value =
                simd.mul_add_f64s(simd.sub_f64s(*power, rounder), simd.splat_f64s(-LN_2 / 2.0), x);
        }
        for lane in bytemuck::cast_slice_mut::<_, u64>(&mut powers) {
            *lane <<= 52;
        }
        for (value, power) in values.iter_mut().zip(&mut powers) {
            let (r, square) = (*value, simd.mul_f64s(*value, *value));
            let even = horner(simd, &[15.0, 420.0, 945.0], square);
            let odd = horner(simd, &[1.0, 105.0, 945.0], square);
            *power = simd.mul_f64s(*power, simd.mul_add_f64s(r, odd, even));
            *value = simd.negate_mul_add_f64s(r, odd, even);
        }
        for (falling, &rising) in values.iter_mut().zip(&powers) {
            *falling =
                simd.div_f64s(simd.sub_f64s(rising, *falling), simd.add_f64s(rising, *falling));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_matches_the_standard_library() {
        for x in (-3000..3000).map(|step| f64::from(step) / 97.0).chain([1e300, -1e300]) {
            let mut tile = Tile([x; TILE]);
            Vectors::<_, TILE, SUM_LANES>(pulp::Scalar::new()).tanh(&mut tile);
            assert!((tile.0[0] - x.tanh()).abs() < 1e-15, "{x}");
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let wave = |row: usize, column: usize| ((7 * row + 3 * column) as f64).sin();

        let weights: Vec<f64> = (0..21).map(|index| wave(index, 1)).collect();
        crate::number::simd::assert_same_at_each_width(|| {
            let mut loss =
                Loss::new(&DMatrix::from_fn(77, 4, wave), &DMatrix::from_fn(77, 2, wave));
            let mut gradient = vec![0.0; weights.len()];
            (loss.value_and_gradient(&weights, &mut gradient), gradient)
        });
    }
}
