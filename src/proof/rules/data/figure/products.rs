//! The average in many dimensions, for a kernel below a sum of products.
//!
//! **Statement.** The average of f₁ is ⟨f₁, p⟩ for p = ∫K_x dx, which [the ellipsoid](super::ellipsoid) bounds. For
//! each product, p is a product of integrals along the axes. A [sum](super::quadrature) within ρᵢ stands for
//! each, and their product is within Σ ρᵢ. A narrow Gaussian exp(−s²(x − t)²/2) has the exact integrals
//!
//! ```text
//! √(π/2) (2 − erfc(st/√2) − erfc(s(1 − t)/√2))/s     and     √(2π) (1 − erfc(s/√2))/s − 2(1 − e^(−s²/2))/s².
//! ```
//!
//! **Proof.** Replace one factor at a time; none has a norm above 1. The terms' squared errors add.

use rayon::prelude::*;

use super::ellipsoid::Ellipsoid;
use super::local::Span;
use super::quadrature::{Quadrature, quadrature_error};
use crate::approx::Budget;
use crate::kernel::{Points, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::rules::Refusal;
use crate::rules::fact::require;
use crate::rules::scattered::Term;

/// A Gaussian that is this many times as narrow as its axis takes the exact integrals.
const NARROW: f64 = 12.0;
/// The nodes of an axis are doubled until their error is at most this, or they are so many.
const ENOUGH: (f64, usize) = (1e-9, 4096);
/// Past this, erfc is too small to be worth computing.
const FAR: f64 = 6.5;

/// A function F that stands for an integral.
struct Integral {
    /// ‖F‖².
    square: Ball64,
    /// F at each sample.
    values: Vec<Ball64>,
    /// Bounds its distance from the integral.
    error: Ball64,
}

fn by_nodes(factor: &dyn UnitKernel, samples: &Points) -> Result<Integral, Refusal> {
    let counts = std::iter::successors(Some(4), |count| Some(2 * count));
    let mut counts = counts.take_while(|&count| count < ENOUGH.1);
    let count = counts.find(|&count| quadrature_error(factor, 0, count).upper_f64() <= ENOUGH.0);
    let (whole, count) = (Span::Numbers([0.0, 1.0]), count.unwrap_or(ENOUGH.1));
    let grid = Quadrature::new(factor, &[whole], &[count], false)?;
    let (square, values) = grid.products(factor, samples);
    let (square, values) = (square.column(0)[0], values.transpose().column(0));
    Ok(Integral { square, values, error: Ball64::from_ball(grid.error) })
}

fn of_gaussian(scale: &Ball, samples: &Points) -> Integral {
    let (rate, height) = (scale / Ball::new(2, 64).sqrt(), (Ball::pi(64) / 2.0).sqrt() / scale);
    let beyond = Ball::new(FAR, 64).erfc().hull(&Ball::new(0, 64));
    let tail = |distance: Ball| match (distance * &rate).with_bits(BINARY64) {
        far if far.lower_f64() > FAR => beyond.clone(),
        near => near.erfc(),
    };
    let value = |t: Vec<Ball>| (2.0 - tail(t[0].clone()) - tail(1.0 - &t[0])) * &height;
    let square = (1.0 - rate.erfc()) * &height * 2.0 + (-rate.square()).exp_m1() / rate.square();
    Integral {
        square: Ball64::from_ball(square),
        values: samples.balls(64).into_iter().map(value).map(Ball64::from_ball).collect(),
        error: 0.0.into(),
    }
}

/// The product over the axes, for a term of weight 1.
fn of_term(term: &Term, samples: &Points, budget: &Budget) -> Result<Integral, Refusal> {
    let one = Ball64::from(1.0);
    let mut all = Integral { square: one, values: vec![one; samples.count()], error: 0.0.into() };
    for (axis, factor) in term.factors.iter().enumerate() {
        require(!budget.is_over(), "more time")?;
        let line = Points::within(samples.rounded().subcols(axis, 1).to_owned(), samples.slack());
        let own = match term.scales.get(axis).filter(|scale| scale.to_f64() > NARROW) {
            Some(scale) => of_gaussian(scale, &line),
            None => by_nodes(&**factor, &line)?,
        };
        all.values.iter_mut().zip(own.values).for_each(|(all, own)| *all = *all * own);
        (all.square, all.error) =
            (all.square * own.square, (all.error + 1.0) * (own.error + 1.0) - 1.0);
    }
    Ok(all)
}

/// Encloses the average.
pub(super) fn average(ellipsoid: &Ellipsoid, budget: &Budget) -> Result<Ball64, Refusal> {
    let Ellipsoid { prover, points, weights, spread, mean, .. } = ellipsoid;
    let terms = &prover.terms().listed;
    let integrals = terms.par_iter().map(|term| of_term(term, points, budget));
    let integrals: Vec<Integral> = integrals.collect::<Result<_, _>>()?;
    let total = |part: &(dyn Fn(&Integral) -> Ball64 + Sync)| -> Ball64 {
        integrals.iter().zip(terms).map(|(own, term)| part(own) * term.weight).sum()
    };
    let row = BallMatrix::from_fn(1, points.count(), |_, j| total(&|own| own.values[j]));
    let left = total(&|own| own.square) - prover.factor().gain_matrix(&row).column(0)[0];
    let width =
        *spread * left.positive_part().sqrt() + ellipsoid.rest(total(&|own| own.error.square()));
    Ok((*mean + row.times(weights).column(0)[0]).widen(width.upper()))
}
