//! Bands from the rows near a point.
//!
//! **Statement.** Leaving rows out keeps [a band](super::band) true. With c = 0 and any weights u on some
//! centres, |⟨f, F⟩ − uᵀy| ≤ a√Q_u + N(u). The mean of n readings at one point is one reading, whose weight
//! counts 1/√n times in a Euclidean N.
//!
//! **Pooled rows.** Let there be more rows than centres, and a Euclidean N. Give row j any weights λⱼ on the
//! centres, with ρⱼ² = Q_λⱼ, and let it have nⱼ readings. Put H = Σ nⱼλⱼλⱼᵀ, b = Σ nⱼyⱼλⱼ and ρ² = Σ nⱼρⱼ².
//! Then for any t, with v = Ht and h² = tᵀHt,
//!
//! ```text
//! |⟨f, F⟩ − tᵀb| ≤ a(√Q_v + ρh) + N,     where N is that of weights of length h.
//! ```
//!
//! **Proof.** Give each reading of row j the weight λⱼᵀt. Those weights have the length h, and their sum
//! with y is tᵀb. Their function differs from that of v by Σ nⱼ(λⱼᵀt)rⱼ, where ‖rⱼ‖ = ρⱼ. By Cauchy and
//! Schwarz its norm is at most ρh.
//!
//! Under a trend each λⱼ stands for weights that [reproduce it](crate::rules::reproduction), and what u or v
//! lacks is put on the centres' own readings.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::band::QUANTILE;
use super::{Group, Prior, Segments};
use crate::approx::{Damped, Ends};
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure, Matrix, Shape};
use crate::rules::reproduction::{Functionals, Reproduction, Weighed};

/// Sums that are kept apart, so that the threads do not change them.
const LANES: usize = 4;

/// The rule, for the rows around one box.
pub struct Nearby {
    pub(super) sides: Vec<Ends>,
    centres: Group,
    gram: BallMatrix,
    trend: Option<Reproduction>,
    system: Damped,
    pool: Option<Pool>,
}

/// H, b and ρ².
struct Sums(BallMatrix, BallMatrix, Ball64);

struct Pool {
    sums: Sums,
    /// Near H⁻¹.
    inverse: Matrix,
}

/// What is proved at each of some points.
pub struct Found {
    /// uᵀy, a column for each target.
    estimates: BallMatrix,
    /// How far those move if u is made to reproduce the trend.
    shifts: Vec<f64>,
    /// The factor of a, and N for noise of level 1.
    factors: Vec<[Ball64; 2]>,
}

impl Sums {
    fn plus(self, other: Sums) -> Sums {
        Sums(self.0.plus(&other.0), self.1.plus(&other.1), self.2 + other.2)
    }
}

impl Nearby {
    /// The ridge is a witness. There is no rule if the centres do not determine the trend.
    pub fn new(prior: &Prior, sides: Vec<Ends>, centres: Group, ridge: f64) -> Option<Nearby> {
        let x = centres.points.as_ref();
        let gram = BallMatrix::of_block(prior.kernel.matrix(x, x), &prior.among_rows);
        let trend = prior.reproduction((x, prior.row_slack), &sides).ok()?;
        let repeats = centres.repeats.as_ref().filter(|_| !prior.bounds_each());
        let mut raised = gram.estimate().clone();
        raised.add_to_diagonal(|i| ridge / repeats.map_or(1.0, |repeats| repeats[i]));
        let system =
            Damped::of_matrix(raised.into_double(), trend.as_ref().map(|it| &it.constraint))?;
        Some(Nearby { sides, centres, gram, trend, system, pool: None })
    }

    /// The same with pooled rows, which come in `count` groups that share none. The centres are among them.
    pub fn pooled(
        prior: &Prior,
        (sides, centres, ridge): (Vec<Ends>, Group, f64),
        count: usize,
        group: impl Fn(usize) -> Group + Sync,
    ) -> Option<Nearby> {
        let plain = Nearby::new(prior, sides, centres, 0.0).filter(|_| !prior.bounds_each())?;
        let lane = |first: usize| {
            (first..count).step_by(LANES).map(|i| plain.sums(prior, &group(i))).reduce(Sums::plus)
        };
        let lanes: Vec<Sums> = (0..LANES).into_par_iter().filter_map(lane).collect();
        let sums = lanes.into_iter().reduce(Sums::plus)?;
        let identity = Matrix::Double(Mat::identity(plain.gram.rows(), plain.gram.rows()));
        let inverse =
            Damped::of_matrix(sums.0.estimate().clone().into_double(), None)?.solve(identity);
        let mut raised = plain.gram.estimate().clone();
        raised.add_multiple(ridge + sums.2.upper(), &inverse);
        let constraint = plain.trend.as_ref().map(|trend| &trend.constraint);
        let system = Damped::of_matrix(raised.into_double(), constraint)?;
        Some(Nearby { system, pool: Some(Pool { sums, inverse }), ..plain })
    }

    /// About the bytes that it takes.
    pub fn size(&self) -> usize {
        self.gram.rows().pow(2) * if self.pool.is_some() { 36 } else { 20 }
    }

    fn sums(&self, prior: &Prior, group: &Group) -> Sums {
        let values =
            self.point_values(prior, group.points.as_ref(), prior.row_slack, &prior.among_rows);
        let Weighed { mut rows, defects, squares } =
            values.judge(BallMatrix::exact(self.propose(&values)), &self.gram, self.trend.as_ref());
        if self.trend.is_some() {
            let defect = defects.into_iter().fold(0.0, f64::max);
            rows = rows.widened(&Ball::new(defect, BINARY64));
        }
        let count = |j: usize| group.repeats.as_ref().map_or(1.0, |repeats| repeats[j]);
        let squares =
            squares.into_iter().enumerate().map(|(j, square)| square.positive_part() * count(j));
        let counted = match &group.repeats {
            Some(repeats) => rows.weighted(repeats, &vec![1.0; rows.columns()]).transpose(),
            None => rows.transpose(),
        };
        Sums(counted.times(&rows), counted.times(&group.values), squares.sum())
    }

    fn point_values(
        &self,
        prior: &Prior,
        points: MatRef<f64>,
        slack: f64,
        error: &Ball,
    ) -> Functionals {
        let wanted = |trend: &Reproduction| {
            trend.polynomials.enclose(&prior.in_box(points, slack, &self.sides), BINARY64)
        };
        Functionals {
            diagonal: prior.kernel.enclose_diagonal(&Points::within(points.to_owned(), slack)),
            cross: BallMatrix::of_block(
                prior.kernel.matrix(points, self.centres.points.as_ref()),
                error,
            ),
            wanted: self.trend.as_ref().map(wanted),
        }
    }

    fn propose(&self, functionals: &Functionals) -> Matrix {
        let wanted = functionals.wanted.as_ref().map(BallMatrix::estimate);
        self.system.weights(functionals.cross.estimate(), wanted)
    }

    pub(super) fn centres(&self, prior: &Prior) -> Points {
        Points::within(self.centres.points.clone(), prior.row_slack)
    }

    pub(super) fn weigh(&self, prior: &Prior, functionals: &Functionals) -> Found {
        let proposed = self.propose(functionals);
        let judge = |rows| functionals.judge(rows, &self.gram, self.trend.as_ref());
        let (weighed, estimates, duals, remainder) = match &self.pool {
            None => {
                let weighed = judge(BallMatrix::exact(proposed));
                let estimates = weighed.rows.times(&self.centres.values);
                let duals = prior.dual_norms(&self.centres, &weighed.rows);
                (weighed, estimates, duals, Ball64::from(0.0))
            }
            Some(Pool { sums: Sums(normal, moments, square), inverse }) => {
                let t = BallMatrix::exact(proposed.times(inverse, Shape::Full));
                let weighed = judge(t.times_closely(normal));
                let squares = t.row_dots(&weighed.rows).column(0).into_iter();
                let lengths = squares.map(|square| square.positive_part().sqrt()).collect();
                (weighed, t.times(moments), lengths, square.positive_part().sqrt())
            }
        };
        let largest = match self.trend {
            Some(_) => Ball64::from_ball(self.centres.values.largest_entry()),
            None => 0.0.into(),
        };
        let Weighed { defects, squares, .. } = weighed;
        let factors = |i: usize| {
            [squares[i].positive_part().sqrt() + remainder * duals[i], duals[i] + defects[i]]
        };
        Found {
            estimates,
            shifts: defects.iter().map(|&defect| (largest * defect).upper()).collect(),
            factors: (0..squares.len()).map(factors).collect(),
        }
    }

    /// For the values at points of the cube that have the prior's slack.
    pub fn values(&self, prior: &Prior, points: MatRef<f64>) -> Found {
        self.weigh(prior, &self.point_values(prior, points, prior.slack, &prior.to_rows))
    }

    /// For each target, encloses the derivative along an axis of the cube at such points.
    pub fn derivatives(&self, prior: &Prior, points: MatRef<f64>, axis: usize) -> Vec<Vec<Ball64>> {
        let (asked, count) = (Points::within(points.to_owned(), prior.slack), points.nrows());
        let segments = Segments::around(&*prior.kernel, &asked, axis);
        let targets = 0..self.centres.values.columns();
        let Some((mut functionals, factor)) = segments.slopes(&self.centres(prior)) else {
            return targets.map(|_| vec![Ball64::UNKNOWN; count]).collect();
        };
        // f is a polynomial plus a function of the ball, and only the latter's derivative needs a slope.
        functionals.wanted = self.trend.as_ref().map(|trend| {
            let ([start, end], local) =
                (self.sides[axis], prior.in_box(points, prior.slack, &self.sides));
            let divisor = (Ball::new(end, 64) - start) * factor;
            trend.polynomials.enclose_slopes(&local, axis, BINARY64).scaled(&divisor.recip())
        });
        let (found, errors) = (self.weigh(prior, &functionals), segments.errors(&asked));
        let widen =
            |(band, &error): (Ball64, &f64)| (band * factor).widen((prior.radius * error).upper());
        targets.map(|target| found.bands(prior, target).zip(&errors).map(widen).collect()).collect()
    }
}

impl Found {
    fn estimates(&self, target: usize) -> impl Iterator<Item = (Ball64, &[Ball64; 2])> {
        let estimates = self.estimates.column(target).into_iter().zip(&self.shifts);
        estimates.map(|(estimate, &shift)| estimate.widen(shift)).zip(&self.factors)
    }

    /// Encloses ⟨f, F⟩ at each point.
    pub fn bands(&self, prior: &Prior, target: usize) -> impl Iterator<Item = Ball64> {
        let level = prior.level * if prior.is_gaussian() { QUANTILE } else { 1.0 };
        self.estimates(target).map(move |(estimate, &[power, dual])| {
            estimate.widen((prior.radius * power + level * dual).upper())
        })
    }

    /// Bounds the largest |f − g|, given g at each point. With Gaussian noise it bounds the root mean square
    /// error of the estimate uᵀy, plus the distance of g from that.
    pub fn largest_error(&self, prior: &Prior, target: usize, values: Vec<Ball64>) -> f64 {
        let error = |((estimate, &[power, dual]), value): ((Ball64, &[Ball64; 2]), Ball64)| {
            let (bias, noise) = (prior.radius * power, prior.level * dual);
            let own = match prior.is_gaussian() {
                true => (bias.square() + noise.square()).positive_part().sqrt(),
                false => bias + noise,
            };
            (own + (estimate - value).abs()).upper()
        };
        self.estimates(target).zip(values).map(error).fold(0.0, f64::max)
    }
}
