//! What some samples prove on one box: a model's on the whole cube, or a patch's on its own.
//!
//! Under a trend and a definite kernel, fix f = p + g with ‖g‖ ≤ a. Any functional of p plus one of g then has a
//! [band](crate::rules::data::band), since weights that reproduce the former cancel p. So each coefficient of p
//! has one, and p is within w²/8 times its second derivative of a chord of length w.

use faer::Mat;

use crate::approx::Ends;
use crate::kernel::{Points, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::Problem;
use crate::rules::reproduction::Functionals;

/// The bands of some samples.
pub(super) trait Local: Sync {
    fn problem(&self) -> &Problem;

    fn kernel(&self) -> &dyn UnitKernel;

    /// a.
    fn radius(&self) -> Ball;

    fn samples(&self) -> Points;

    /// The box. A trend's monomials run from −1 to 1 over it.
    fn sides(&self) -> Vec<Ends>;

    /// Bounds the distance of K_x from its chord over this width.
    fn chord(&self, axis: usize, width: &Ball) -> Ball;

    /// Encloses each functional of f less the mean.
    fn enclose(&self, functionals: &Functionals) -> Vec<Ball64>;

    /// Encloses f at each point.
    fn values(&self, points: &Points) -> Vec<Ball64>;

    /// Each monomial of p, with its coefficient. They are unknown for a spline, which has no such p.
    fn trend(&self) -> Vec<(Vec<usize>, Ball64)> {
        let Some(polynomials) = self.problem().polynomials() else { return Vec::new() };
        let count = polynomials.terms().len();
        let exact = |numbers| BallMatrix::from_numbers(numbers, self.kernel().bits());
        let coefficients = match self.kernel().spline() {
            Some(_) => vec![Ball64::UNKNOWN; count],
            None => self.enclose(&Functionals {
                diagonal: exact(Mat::zeros(count, 1)),
                cross: exact(Mat::zeros(count, self.samples().count())),
                wanted: Some(exact(Mat::identity(count, count))),
            }),
        };
        polynomials.terms().iter().cloned().zip(coefficients).collect()
    }

    /// Encloses every value of f in the box, unless the kernel is a spline.
    fn reach(&self) -> Ball64 {
        let term = |(axes, own): (Vec<usize>, Ball64)| match axes.is_empty() {
            true => own,
            false => Ball64::from(0.0).widen(own.abs().upper()),
        };
        let mean = Ball64::from_ball(self.problem().mean().enclose(64));
        (mean + self.trend().into_iter().map(term).sum::<Ball64>()).widen(self.radius().upper_f64())
    }
}

/// How far f is from its chords in a box.
pub(super) struct Bends<'a> {
    local: &'a dyn Local,
    radius: Ball,
    /// For each axis, an eighth of a bound on the second derivative of p, if p may have one.
    of_trend: Option<Vec<Ball64>>,
}

impl<'a> Bends<'a> {
    pub fn new(local: &'a dyn Local) -> Bends<'a> {
        let is_curved = local.problem().trend().is_some_and(|trend| trend.degree() > 1);
        let of_trend = is_curved.then(|| {
            let trend = local.trend();
            let along = |(axis, [start, end]): (usize, Ends)| {
                let term = |(axes, own): &(Vec<usize>, Ball64)| {
                    let degree = axes.iter().filter(|&&own| own == axis).count() as f64;
                    own.abs() * (degree * (degree - 1.0))
                };
                trend.iter().map(term).sum::<Ball64>() / (Ball64::from(end) - start).square() / 2.0
            };
            local.sides().into_iter().enumerate().map(along).collect()
        });
        Bends { local, radius: local.radius(), of_trend }
    }

    /// The bound for one of so many equal parts of a side, on an axis of numbers.
    pub fn over(&self, axis: usize, [start, end]: Ends, parts: f64) -> f64 {
        let bits = self.local.kernel().amplitude().bits().max(BINARY64);
        let width = (Ball::new(end, bits) - start) / parts;
        let own = (self.local.chord(axis, &width) * &self.radius).upper_f64();
        match &self.of_trend {
            Some(bends) => (bends[axis] * Ball64::from_ball(width).square() + own).upper(),
            None => own,
        }
    }
}

/// A side of a box.
pub(super) enum Span {
    Numbers(Ends),
    /// The coordinates of its categories, and the number of all on the axis.
    Categories(Vec<f64>, usize),
}

impl Span {
    /// The sides of a box. A category on a cut belongs to the upper part.
    pub fn of(local: &dyn Local) -> Vec<Span> {
        let span = |(axis, [start, end]): (&crate::problem::Axis, Ends)| match axis.categories() {
            None => Span::Numbers([start, end]),
            Some(all) => {
                // The upper end is a power of two.
                let places = (0..all.len()).map(|place| place as f64 / axis.upper().to_f64());
                let own = places.filter(|&x| start <= x && (x < end || end == 1.0));
                Span::Categories(own.collect(), all.len())
            }
        };
        local.problem().domain().axes().iter().zip(local.sides()).map(span).collect()
    }

    /// Its share of the axis.
    pub fn share(&self) -> Ball64 {
        match self {
            &Span::Numbers([start, end]) => Ball64::from(end) - start,
            Span::Categories(own, all) => Ball64::from(own.len() as f64) / *all as f64,
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Span::Categories(own, _) if own.is_empty())
    }

    /// The nodes that it gets, of so many on the whole axis.
    pub fn nodes(&self, density: usize) -> usize {
        match self {
            Span::Numbers([start, end]) => ((end - start) * density as f64).ceil() as usize,
            Span::Categories(own, _) => own.len(),
        }
    }
}

/// The point at this share of a side, and a bound on its rounding.
pub(super) fn along([start, end]: Ends, share: f64) -> (f64, f64) {
    if [start, end] == [0.0, 1.0] {
        return (share, 0.0);
    }
    let rounded = (start + (end - start) * share).clamp(start, end);
    (rounded, ((Ball64::from(end) - start) * share + start - rounded).abs().upper())
}
