//! The bands of a model of many rows: those of each patch on its box, and those of some rows that are spread out.
//!
//! **Gaussian noise.** The weights that [a patch](crate::rules::data::nearby) of m centres gives its readings lie
//! in a space of m dimensions, or 2m under a trend, which the values have no part in. So N is δ times their
//! length, where δ bounds the noise's projection on that space. Each of P such bounds takes t = 16 + ln P in
//! [the rule](crate::rules::data::evidence). With the one on the rows that are spread out, all hold but for a
//! chance of e⁻¹⁶ + e⁻¹⁴, which is below one in a million.
//!
//! **Rows that are spread out** stand for all where a rule needs exact points. A row is moved to a decimal point
//! near it, and a times the kernel's increments for that move counts as noise.

use std::sync::Arc;

use faer::MatRef;
use rayon::prelude::*;
use rug::Rational;

use super::dense::with_length;
use super::local::Local;
use crate::approx::{Budget, Ends};
use crate::kernel::{Points, UnitKernel};
use crate::model::patches::{Survey, indices};
use crate::number::{BINARY64, Ball, Ball64, Enclosure, select};
use crate::problem::{Design, Figure, Measured, Noise, Problem, Transform};
use crate::rules::Refusal;
use crate::rules::data::{Grids, Nearby, Prior};
use crate::rules::fact::require;
use crate::rules::reproduction::Functionals;

/// The rows that stand for all.
const SPREAD: usize = 1000;

/// The rows of a figure, with a bound on the Euclidean norm in the place of Gaussian noise.
pub(crate) struct Many {
    pub survey: Survey,
    pub target: usize,
    /// The most centres of a patch.
    pub centres: usize,
}

/// `count` of so many rows, at even steps.
fn spread(total: usize, count: usize) -> Vec<u32> {
    let count = count.min(total);
    (0..count).map(|i| ((2 * i + 1) * total / (2 * count)) as u32).collect()
}

/// Whether the rows are proved to contradict the radius and the noise.
pub(super) fn is_refuted(figure: &Figure) -> bool {
    figure.readings.patches.as_ref().is_some_and(|patched| {
        Survey::of_patched(&figure.problem, patched, true)
            .is_ok_and(|survey| survey.refutation(patched.target).is_some())
    })
}

impl Many {
    /// There is none unless the figure's model has many rows.
    pub fn new(figure: &Figure) -> Result<Option<Many>, Refusal> {
        let Some(patched) = &figure.readings.patches else { return Ok(None) };
        let mut survey = Survey::of_patched(&figure.problem, patched, false)?;
        let patches = survey.patches.clone();
        let centres = (0..patches.count()).map(|patch| patches.range(patch).len()).max();
        let centres = centres.unwrap_or(0);
        if survey.prior.is_gaussian() {
            // The rule for the whole cube counts as one more patch.
            let t = Ball::new(patches.count() + 1, 64).ln() + 16.0;
            let size = (centres << u8::from(figure.problem.trend().is_some())) as f64;
            let length = ((&t * size).sqrt() * 2.0 + t * 2.0 + size).sqrt();
            let certain = with_length(&figure.problem, &(length * survey.prior.level.to_ball()))?;
            survey = Survey::new(&certain, patches, survey.values.clone(), Default::default())?;
        }
        Ok(Some(Many { survey, target: patched.target, centres }))
    }

    /// Encloses f at points of the cube that have the prior's slack.
    pub fn values(&self, points: MatRef<f64>) -> Vec<Ball64> {
        self.survey.bands(points, None).swap_remove(self.target)
    }

    /// What `work` makes of each patch, given its index.
    pub(super) fn each<T: Send>(
        &self,
        work: impl Fn(usize, &dyn Local) -> Result<T, Refusal> + Sync,
        budget: &Budget,
    ) -> Result<Vec<T>, Refusal> {
        let (prior, target) = (&self.survey.prior, self.target);
        let grids = Grids::new(prior);
        let one = |patch: usize| {
            require(!budget.is_over(), "more time")?;
            let nearby = self.survey.nearby(patch);
            let nearby = Option::as_ref(&nearby).ok_or(Refusal("distinct rows in each patch"))?;
            work(patch, &Patch { prior, grids: &grids, nearby, target })
        };
        (0..self.survey.patches.count()).into_par_iter().with_max_len(1).map(one).collect()
    }

    /// What `work` makes of some rows for the whole cube.
    pub(super) fn whole<T>(&self, work: impl Fn(&dyn Local) -> T) -> Result<T, Refusal> {
        let (prior, target) = (&self.survey.prior, self.target);
        let rows = self.survey.group(&spread(self.survey.count(), self.centres));
        let nearby = Nearby::new(prior, vec![[0.0, 1.0]; prior.kernel.dimension()], rows, 1.0);
        let nearby = &nearby.ok_or(Refusal("points that determine the trend"))?;
        Ok(work(&Patch { prior, grids: &Grids::new(prior), nearby, target }))
    }
}

/// A figure with exact points that allows every f which this one does. It has no logarithm if it is new.
pub(crate) fn thinned(figure: &Figure) -> Result<Figure, Refusal> {
    let Some(patched) = &figure.readings.patches else { return Ok(figure.clone()) };
    require(figure.problem.is_plain(), "a problem with no trend and no categories")?;
    let survey = Survey::of_patched(&figure.problem, patched, false)?;
    let (prior, rows) = (&survey.prior, indices(&spread(survey.count(), SPREAD)));
    let (domain, near) = (figure.problem.domain(), select(survey.patches.points(), &rows));
    let points = Design::near(domain, near.as_ref(), 17).ok_or(Refusal("decimal points"))?;
    let moved = points.in_unit_cube(domain, BINARY64);
    let along = |axis: usize| {
        let gap = |i: usize| (Ball64::from(moved.rounded()[(i, axis)]) - near[(i, axis)]).abs();
        let gap = (0..rows.len()).map(|i| gap(i).upper()).fold(0.0, f64::max);
        let gap = (Ball64::from(gap) + moved.slack() + prior.row_slack).upper().min(1.0);
        let gap = Ball::new(gap, prior.kernel.amplitude().bits());
        Ball64::from_ball(prior.kernel.increment(axis, &gap).upper_end())
    };
    let each = (0..near.ncols()).map(along).sum::<Ball64>() * prior.radius
        + survey.values.errors[patched.target];
    let count = Ball64::from(rows.len() as f64);
    let own = match prior.is_gaussian() {
        true => prior.level * ((count * 14.0).sqrt() * 2.0 + count + 28.0).sqrt(),
        false => prior.level,
    };
    let plain = figure.problem.clone().with_transform(Transform::None);
    let problem = match prior.bounds_each() {
        true => Rational::from_f64((own + each).upper())
            .and_then(|level| plain.with_noise(Noise::bounded(level).ok()?).ok())
            .ok_or(Refusal("noise of a finite size"))?,
        false => with_length(&plain, &(own + each * count.sqrt()).to_ball())?,
    };
    let value = |&row: &usize| Rational::from_f64(survey.values.means[(row, patched.target)]);
    let readings = Measured {
        values: rows.iter().filter_map(value).collect(),
        weights: vec![Rational::new(); rows.len()],
        ridges: vec![Rational::new()],
        is_noise_chosen: figure.readings.is_noise_chosen,
        bits: BINARY64,
        patches: None,
        points,
    };
    Ok(Figure { problem, readings: Arc::new(readings), ..figure.clone() })
}

struct Patch<'a> {
    prior: &'a Prior,
    grids: &'a Grids<'a>,
    nearby: &'a Nearby,
    target: usize,
}

impl Local for Patch<'_> {
    fn problem(&self) -> &Problem {
        &self.prior.problem
    }

    fn kernel(&self) -> &dyn UnitKernel {
        &*self.prior.kernel
    }

    fn radius(&self) -> Ball {
        self.prior.radius.to_ball()
    }

    fn samples(&self) -> Points {
        self.nearby.centres(self.prior)
    }

    fn sides(&self) -> Vec<Ends> {
        self.nearby.sides.clone()
    }

    fn chord(&self, axis: usize, width: &Ball) -> Ball {
        self.grids.difference(axis, 1, Ball64::from_ball(width.clone())).to_ball()
    }

    fn enclose(&self, functionals: &Functionals) -> Vec<Ball64> {
        self.nearby.weigh(self.prior, functionals).bands(self.prior, self.target).collect()
    }

    fn values(&self, points: &Points) -> Vec<Ball64> {
        if points.slack() > self.prior.slack {
            return vec![Ball64::UNKNOWN; points.count()];
        }
        let found = self.nearby.values(self.prior, points.rounded());
        found.bands(self.prior, self.target).map(|band| band + self.prior.mean).collect()
    }
}
