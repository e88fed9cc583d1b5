//! A real polynomial grows only half as fast as a complex one. This bounds e2 for a Gaussian on an interval.
//!
//! **Statement.** Let the interval be [−L, L] in lengths of the kernel, and write z = L(w + 1/w)/2. Let G be a real
//! polynomial of degree at most k/2 with no zero in the closed unit disc, and put F(w) = wᵏG(w⁻²)². Then
//! a = (F(w) + F(1/w))/2 and ρ = G(w²)G(w⁻²) are polynomials in z. For any real entire functions hₓ,
//!
//! ```text
//! e2(k)² ≥ min over 0 ≤ x ≤ L of ρ(x)²hₓ(x)²/(‖ahₓ‖² + ‖ρhₓ‖²)     in the sup norm.
//! ```
//!
//! **Proof.** Scale the polynomial p of degree k that vanishes on the design, so that the largest |p|/ρ on the
//! interval is 1. By symmetry it is attained at some x ≥ 0. On the unit circle |F| = ρ, so for |λ| > 1 the function
//! p − λF has no zero on or outside it, and there it is at least as large as its reflection p − λ̄F(1/w). With
//! u = |F(w)| and v = |F(1/w)|, a suitable λ gives 2|p| ≤ u + v (after Duffin and Schaeffer). As 2|a| ≥ |u − v| and
//! uv = |ρ|², we get |p|² ≤ |a|² + |ρ|² in the whole plane. The squared norm of a function f is
//! ∬|f|² exp(−2(Im z)²) dA/π, so ‖phₓ‖² is at most the denominator. And phₓ vanishes on the design.
//!
//! **The functions** hₓ are exp(−γz²) times polynomials from a solve that nobody trusts, and each serves a cell
//! of x. There ρh is within √3‖ρh‖δ²/8 of its chord, for a cell of length δ. The functions exp(sz − γz²) have the
//! inner products exp(A(s² + t²)/2 + Bst)/(2√(γ(1 − γ))), where A and B are 1/4γ ∓ 1/(4(1 − γ)). Derivatives in s and t
//! give those of the powers of z.

use crate::approx::{Budget, Inverse};
use crate::kernel::Kernel;
use crate::number::{Ball, BallMatrix};
use crate::problem::{Problem, Quantity};
use crate::rules::fact::{Claim, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::room::require_room;
use crate::rules::{Fact, Refusal, Side};

/// The most samples, and the most coefficients of an h.
const MOST_DEGREE: usize = 1000;
/// The most cells.
const MOST_CELLS: usize = 8192;

/// The polynomial G, and the room for the functions h.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Comparison {
    /// The argument of e2.
    pub samples: usize,
    /// G(ζ) is the product of (1 − qζ)(1 − q̄ζ) over these q, each given by its real and imaginary part.
    pub factors: Vec<[f64; 2]>,
    /// γ.
    pub decay: f64,
    /// The number of coefficients of each h.
    pub terms: usize,
    /// The number of cells of [0, L].
    pub cells: usize,
    /// The working precision.
    pub bits: u32,
}

/// The coefficients of a sum of Chebyshev polynomials, by Clenshaw's recurrence.
fn in_powers(chebyshev: &[Ball]) -> Vec<Ball> {
    let zeros = vec![&chebyshev[0] * 0.0; chebyshev.len()];
    let (mut last, mut before) = (zeros.clone(), zeros);
    for (order, coefficient) in chebyshev.iter().enumerate().rev() {
        let raised = last.iter().map(|entry| entry.times_power_of_two((order > 0).into()));
        let next = [coefficient.clone()].into_iter().chain(raised).zip(&before).map(|(a, b)| a - b);
        (last, before) = (next.collect(), last);
    }
    last
}

/// The inner products of the first `count` functions (z/L)ᵐ exp(−γz²).
fn power_gram(decay: &Ball, half: &Ball, count: usize, bits: u32) -> BallMatrix {
    let [own, rest] =
        [decay.clone(), 1.0 - decay].map(|share| (share * half.square() * 4.0).recip());
    let (a, b, zero) = (&own - &rest, own + rest, Ball::new(0, bits));
    let mut rows = vec![vec![((decay * (1.0 - decay)).sqrt() * 2.0).recip()]];
    for m in 1..count {
        let at = |i: usize, j: usize| &rows[i.max(j)][i.min(j)];
        let entry = |n: usize| match (m + n) % 2 {
            1 => zero.clone(),
            _ => {
                let along = m.checked_sub(2).map(|i| (i, n)).filter(|_| n < m);
                let along = along.map_or(zero.clone(), |(i, j)| at(i, j) * &a * (m - 1) as f64);
                n.checked_sub(1).map_or(zero.clone(), |j| at(m - 1, j) * &b * n as f64) + along
            }
        };
        let mut row: Vec<Ball> = (0..=m).map(entry).collect();
        if m >= 2 {
            // The diagonal entry rests on an earlier one of its own row.
            row[m] = &row[m] + &row[m - 2] * &a * (m - 1) as f64;
        }
        rows.push(row);
    }
    BallMatrix::from_balls(count, count, bits, |i, j| rows[i.max(j)][i.min(j)].clone())
}

impl Comparison {
    /// The coefficients of a and of ρ, in powers of z/L.
    fn polynomials(&self, bits: u32) -> [Vec<Ball>; 2] {
        let zero = Ball::new(0, bits);
        let mut g = vec![zero.clone(); 2 * self.factors.len() + 1];
        g[0] = Ball::new(1, bits);
        for q in &self.factors {
            let [real, imaginary] = q.map(|part| Ball::new(part, bits));
            let (linear, quadratic) = (&real * -2.0, real.square() + imaginary.square());
            for i in (1..g.len()).rev() {
                let second = i.checked_sub(2).map_or(zero.clone(), |j| &g[j] * &quadratic);
                g[i] = &g[i] + &g[i - 1] * &linear + second;
            }
        }
        let mut both = [(); 2].map(|()| vec![zero.clone(); self.samples + 1]);
        for (i, j) in (0..g.len()).flat_map(|i| (0..g.len()).map(move |j| (i, j))) {
            let (product, orders) =
                (&g[i] * &g[j], [self.samples.abs_diff(2 * (i + j)), 2 * i.abs_diff(j)]);
            both.iter_mut()
                .zip(orders)
                .for_each(|(sum, order)| sum[order] = &sum[order] + &product);
        }
        both.map(|chebyshev| in_powers(&chebyshev))
    }

    /// Its lower end is at most the root of the statement's bound, for L = `half`.
    fn bound(&self, half: &Ball, budget: &Budget) -> Ball {
        let (&Comparison { terms, cells, .. }, bits) = (self, half.bits());
        let (decay, polynomials) = (Ball::new(self.decay, bits), self.polynomials(bits));
        let powers = power_gram(&decay, half, self.samples + terms, bits);
        let gram = |polynomial: &[Ball]| {
            let shifted = BallMatrix::from_balls(terms, powers.rows(), bits, |i, j| {
                j.checked_sub(i)
                    .and_then(|j| polynomial.get(j).cloned())
                    .unwrap_or(Ball::new(0, bits))
            });
            shifted.times(&powers).times(&shifted.transpose())
        };
        let (of_a, of_rho) = rayon::join(|| gram(&polynomials[0]), || gram(&polynomials[1]));
        let whole = of_a.plus(&of_rho);
        // Each power of z gets a unit in which its norm is about 1.
        let units: Vec<i32> =
            (0..terms).map(|i| -whole.get(i, i).upper().get_exp().unwrap_or(0) / 2 - 1).collect();
        let [whole, of_rho] = [whole, of_rho].map(|gram| {
            BallMatrix::from_balls(terms, terms, bits, |i, j| {
                gram.get(i, j).times_power_of_two(units[i] + units[j])
            })
        });

        let ends: Vec<Ball> =
            (0..=cells).map(|i| (Ball::pi(bits) * i as f64 / (2 * cells) as f64).sin()).collect();
        let values = |y: &Ball| {
            let rho =
                polynomials[1].iter().rev().fold(Ball::new(0, bits), |sum, next| sum * y + next);
            let first = rho * (-&decay * (y * half).square()).exp();
            let powers = std::iter::successors(Some(first), |value| Some(value * y));
            powers.zip(&units).map(|(value, &unit)| value.times_power_of_two(unit)).collect()
        };
        let values: Vec<Vec<Ball>> = ends.iter().map(values).collect();
        let [left, right] = [0, 1].map(|end| {
            BallMatrix::from_balls(cells, terms, bits, |i, j| values[i + end][j].clone())
        });
        let rows =
            Inverse::new(whole.estimate(), budget).solve(left.clone().plus(&right).estimate());
        let rows = BallMatrix::exact(rows);
        let (heights, squares) = (
            [left, right].map(|end| rows.row_dots(&end)),
            [whole, of_rho].map(|gram| gram.quadratic_forms(&rows)),
        );
        let on_cell = |i: usize| {
            let [whole, of_rho] =
                [0, 1].map(|which| squares[which].get(i, 0).upper_end().with_bits(64));
            let chord = (of_rho * 3.0).sqrt() * ((&ends[i + 1] - &ends[i]) * half).square() / 8.0;
            (heights[0].get(i, 0).min(&heights[1].get(i, 0)) - chord) / whole.sqrt()
        };
        (1..cells).fold(on_cell(0), |least, i| least.min(&on_cell(i))).with_bits(64)
    }
}

impl Rule for Comparison {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        let (Kernel::Gaussian { length }, 1) = (problem.kernel().unscaled().1, problem.dimension())
        else {
            return Err(Refusal("a Gaussian kernel on an interval"));
        };
        let (_, scale) = numerical_kernel(problem, self.bits)?;
        let are_few = self.samples <= MOST_DEGREE && (1..=MOST_DEGREE).contains(&self.terms);
        require(are_few && (1..=MOST_CELLS).contains(&self.cells), "sizes within the limit")?;
        // Each entry of the Gram matrix of the powers, and each value at the end of a cell, is a ball of two numbers.
        let entries = (self.samples + self.terms).pow(2) + (self.cells + 1) * self.terms;
        require_room(2 * entries, self.bits.max(64))?;
        require(self.factors.len() <= self.samples / 4, "four samples for each factor")?;
        let is_inside = |q: &[f64; 2]| {
            (1.0 - Ball::new(q[0], 64).square() - Ball::new(q[1], 64).square()).is_positive()
        };
        require(self.factors.iter().all(is_inside), "no zero in the unit disc")?;
        require(0.0 < self.decay && self.decay < 1.0, "a decay between 0 and 1")?;
        let half = &problem.scaled_sides(length, self.bits.max(64))[0] / 2.0;
        let error = self.bound(&half, budget).positive_part() * scale;
        Claim::from_ball(Quantity::e2(self.samples as u64), Side::Lower, &error)
    }

    fn reason(&self, _: &[Fact]) -> String {
        "a comparison polynomial".to_owned()
    }
}
