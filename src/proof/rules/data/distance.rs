//! The largest distance between two networks of one kernel.
//!
//! **Statement.** Their difference h is a network. F ↦ |⟨h, F⟩| is a seminorm of at most ‖h‖‖F‖, which
//! [a cover](super::supremum) bounds. In many dimensions, h is also one of the functions of norm at most ‖h‖ that
//! have its values at the centres, so their [maximum and minimum](super::figure) bound it.

use rug::Rational;

use super::Neurons;
use super::supremum::Seminorm;
use crate::approx::Budget;
use crate::kernel::{Points, UnitKernel, least};
use crate::number::{BINARY64, Ball, Ball64, Matrix};
use crate::problem::{Chart, Design, Figure, FigureKind, Measured, Noise, Numbers, Problem};
use crate::rules::cover::Refinement;
use crate::rules::{Fact, Side};

/// A bound within this factor of the largest distance that was seen is good enough.
const ENOUGH: f64 = 1.4;

/// h = Σ wⱼK(·, tⱼ), for a problem's own kernel.
#[derive(Clone, Copy)]
pub struct Difference<'a> {
    pub problem: &'a Problem,
    pub centres: &'a Numbers,
    /// Encloses w, in more bits than binary64 has.
    pub weights: &'a [Ball],
}

impl Difference<'_> {
    /// h with its weights rounded for `kernel`, and a bound on the norm of what that leaves.
    fn rounded<'k>(&self, kernel: &'k dyn UnitKernel, points: &'k Points) -> (Neurons<'k>, Ball) {
        let middles =
            Matrix::from_fn(self.weights.len(), 1, kernel.bits(), |j, _| self.weights[j].middle());
        let lost =
            |(j, own): (usize, &Ball)| (own - Ball::new(&middles.get(j, 0), own.bits())).abs();
        let lost =
            self.weights.iter().enumerate().map(lost).fold(Ball::new(0, 64), |sum, own| sum + own);
        (Neurons::new(kernel, points, &middles, 0, kernel.amplitude()), lost * kernel.amplitude())
    }

    /// A figure of the functions whose norm is at most `radius`, with these `values` at the centres.
    fn figure(&self, kind: FigureKind, radius: &Ball, values: &[Ball]) -> Option<Figure> {
        let (domain, count) = (self.problem.domain(), self.centres.rows());
        let level = values.iter().fold(Ball::new(0, 64), |most, own| most.max(&own.width()));
        let problem = self.problem.clone().with_mean(0).ok()?.with_radius(radius.ends()?.1).ok()?;
        let readings = Measured {
            points: Design::new(domain, (0..count).flat_map(|row| self.centres.row(row)).collect())
                .ok()?,
            values: values.iter().map(|own| Some(own.ends()?.0)).collect::<Option<_>>()?,
            is_noise_chosen: false,
            bits: BINARY64,
            weights: vec![Rational::new(); count],
            ridges: vec![Rational::new()],
            patches: None,
        };
        let problem = problem.with_noise(Noise::bounded(level.ends()?.1).ok()?).ok()?;
        Some(Figure { kind, target: "difference".to_owned(), problem, readings: readings.into() })
    }
}

/// Bounds the largest |h|, which is about `seen`. `ask` may bound a figure, given a bound that is enough.
pub fn distance(
    difference: Difference,
    seen: f64,
    ask: &dyn Fn(&Figure, f64) -> Option<Fact>,
    budget: &Budget,
) -> Option<Ball> {
    let Difference { problem, centres, weights } = difference;
    let at_bits =
        |bits| Some((problem.unit_kernel(bits)?, Chart::new(problem.domain(), bits).all(centres)));
    let (kernel, points) = at_bits(weights.first()?.bits())?;
    let (neurons, lost) = difference.rounded(&*kernel, &points);
    let (norm, goal) = (neurons.norm() + &lost, ENOUGH * seen);
    let mut best = norm.clone();

    let size: f64 = weights.iter().map(|own| own.to_f64().abs()).sum();
    let needs_bits = 1e-12 * size * kernel.amplitude().to_f64() > seen;
    let (working, places) = at_bits(if needs_bits { kernel.bits() } else { BINARY64 })?;
    if problem.dimension() <= 4 && best.upper_f64() > goal {
        let (near, lost) = difference.rounded(&*working, &places);
        let at = |points: &Points| {
            near.values(points)
                .into_iter()
                .map(|own| own.widen(lost.upper_f64()))
                .map(Ball64::abs)
                .collect()
        };
        let each = 500.0 + weights.len() as f64 * if needs_bits { 4e3 } else { 3.0 };
        let refinement =
            Refinement { tolerance: 0.15, goal: None, evaluations: (3e9 / each) as usize };
        best = least([
            best,
            Seminorm { kernel: &*working, problem: None, range: norm.clone(), at }
                .supremum(&places, refinement, budget)
                .upper,
        ]);
    }
    if problem.dimension() > 2 && best.upper_f64() > goal {
        let values: Vec<Ball> = neurons.balls(&points).iter().map(|own| own.widen(&lost)).collect();
        let end = |kind, side, sign: f64| {
            let figure = difference.figure(kind, &(&norm / kernel.amplitude().sqrt()), &values)?;
            let fact = ask(&figure, sign * goal)?;
            let is_own = fact.quantity().figure() == Some(&figure) && fact.side() == side;
            Some(fact.value().number().filter(|_| is_own)?.enclose(64) * sign)
        };
        let ends = end(FigureKind::Maximum, Side::Upper, 1.0).zip(end(
            FigureKind::Minimum,
            Side::Lower,
            -1.0,
        ));
        best = ends
            .map(|(above, below)| above.max(&below))
            .into_iter()
            .fold(best, |a, b| least([a, b]));
    }
    Some(best.upper_end())
}
