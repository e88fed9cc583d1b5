//! What all the rows of some patches prove: bands, a least radius, and that the prior is false.

use std::sync::Arc;

use faer::MatRef;

use super::{Members, Patches, Shelf, Values, indices};
use crate::model::{Chosen, LeastRadius, Refutation, Standing};
use crate::number::{Ball64, BallMatrix, Enclosure, select};
use crate::problem::Problem;
use crate::rules::Refusal;
use crate::rules::data::{Group, Nearby, Prior, Weighing};

/// Pooled rows that are taken at a time.
const POOLED: usize = 512;

/// From this many centres on, a patch's rule is worth keeping.
const WORTH_KEEPING: usize = 300;

/// Under a bound on each reading, bands take this multiple of δ²/a² as their ridge.
const BOUNDED_RIDGE: f64 = 16.0;

/// Weights on some distinct rows, from which a least radius is proved.
#[derive(Clone, Default)]
pub(crate) struct Witness {
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
}

/// The rules, set up for the rows of some patches.
pub(crate) struct Survey {
    pub prior: Prior,
    pub patches: Arc<Patches>,
    pub values: Arc<Values>,
    /// What was chosen from those values.
    pub chosen: Chosen,
    /// For each target, the best witness so far and what it proves.
    pub(super) witnesses: Vec<(Witness, Option<Weighing>)>,
    shelf: Shelf<Option<Nearby>>,
}

fn are_distinct(rows: &[u32]) -> bool {
    let mut sorted = rows.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).all(|pair| pair[0] < pair[1])
}

impl Survey {
    pub fn new(
        problem: &Problem,
        patches: Arc<Patches>,
        values: Arc<Values>,
        chosen: Chosen,
    ) -> Result<Survey, Refusal> {
        let Values { means, errors, repeats, slack } = &*values;
        let count = patches.points.nrows();
        if means.nrows() != count || errors.len() != means.ncols() || !means.is_all_finite() {
            return Err(Refusal("a value for each point"));
        } else if patches.points.ncols() != problem.dimension() {
            return Err(Refusal("points of the domain's dimension"));
        } else if !(repeats.is_empty()
            || repeats.len() == count && repeats.iter().all(|&n| n >= 1.0))
        {
            return Err(Refusal("at least one reading at each point"));
        } else if !errors.iter().chain([slack]).all(|&error| error >= 0.0) {
            return Err(Refusal("bounds on the rows' rounding that are not negative"));
        }
        Ok(Survey {
            prior: Prior::new(problem, *slack)?,
            witnesses: errors.iter().map(|_| Default::default()).collect(),
            shelf: Shelf::new(patches.count()),
            patches,
            values,
            chosen,
        })
    }

    /// The same, without anything that has been computed so far.
    pub fn afresh(&self) -> Result<Survey, Refusal> {
        let (patches, values) = (self.patches.clone(), self.values.clone());
        let mut fresh = Survey::new(&self.prior.problem, patches, values, self.chosen.clone())?;
        for (target, (witness, _)) in self.witnesses.iter().enumerate() {
            fresh.offer(target, witness.clone());
        }
        Ok(fresh)
    }

    /// The number of distinct points.
    pub fn count(&self) -> usize {
        self.values.means.nrows()
    }

    pub fn targets(&self) -> usize {
        self.values.means.ncols()
    }

    /// How the bands and the error hold.
    pub fn standing(&self) -> Standing {
        Standing::of(&self.prior.problem, !self.chosen.is_empty())
    }

    pub fn group(&self, rows: &[u32]) -> Group {
        let (rows, Values { means, errors, repeats, .. }) = (indices(rows), &*self.values);
        let value = |i: usize, t: usize| {
            Ball64::from(means[(rows[i], t)]).widen(errors[t]) - self.prior.mean
        };
        Group {
            points: select(&*self.patches.points, &rows),
            values: BallMatrix::from_fn(rows.len(), means.ncols(), value),
            repeats: (!repeats.is_empty()).then(|| rows.iter().map(|&row| repeats[row]).collect()),
        }
    }

    /// The rule for one patch. Its ridge comes from the problem alone, as Gaussian noise needs.
    pub fn nearby(&self, patch: usize) -> Arc<Option<Nearby>> {
        self.shelf.get(patch, || {
            let (prior, Members { rows, centres }) = (&self.prior, self.patches.members(patch));
            let share = if prior.bounds_each() { BOUNDED_RIDGE } else { 1.0 };
            let ridge = (share * (prior.level.upper() / prior.radius.upper()).powi(2)).min(1e100);
            let (sides, own) =
                (self.patches.tiling.sides(patch).to_vec(), self.group(&rows[..centres]));
            let is_pooled = rows.len() > centres && !prior.bounds_each();
            // A row that came twice would pass for two readings.
            let nearby = if !prior.bounds_each() && !are_distinct(rows) {
                None
            } else if is_pooled {
                let groups: Vec<&[u32]> = rows.chunks(POOLED).collect();
                Nearby::pooled(prior, (sides, own, ridge), groups.len(), |i| self.group(groups[i]))
            } else {
                Nearby::new(prior, sides, own, ridge)
            };
            let size =
                nearby.as_ref().filter(|_| is_pooled || centres >= WORTH_KEEPING).map(Nearby::size);
            (nearby, size)
        })
    }

    /// For each target, encloses f at points of the cube that have the prior's slack, mean included. Given
    /// an axis, it encloses the derivative along that, in the domain's own units.
    pub fn bands(&self, points: MatRef<f64>, axis: Option<usize>) -> Vec<Vec<Ball64>> {
        let (prior, targets) = (&self.prior, self.targets());
        let side =
            |axis: usize| Ball64::from_ball(prior.problem.domain().axes()[axis].side().enclose(64));
        let axis = axis.map(|axis| (axis, side(axis)));
        let enclose = |_, nearby: &Arc<Option<Nearby>>, points: MatRef<f64>| match (&**nearby, axis)
        {
            (None, _) => Vec::new(),
            (Some(nearby), None) => {
                let found = nearby.values(prior, points);
                (0..targets)
                    .map(|t| found.bands(prior, t).map(|band| band + prior.mean).collect())
                    .collect()
            }
            (Some(nearby), Some((axis, side))) => {
                let mut bands = nearby.derivatives(prior, points, axis);
                bands.iter_mut().flatten().for_each(|band| *band = *band / side);
                bands
            }
        };
        self.patches.by_homes(
            points,
            (targets, Ball64::UNKNOWN),
            |patch| self.nearby(patch),
            enclose,
        )
    }

    /// What a witness proves of a target's radius, if it is well formed.
    fn weigh(&self, target: usize, Witness { rows, weights }: &Witness) -> Option<Weighing> {
        let is_sound = !rows.is_empty()
            && rows.len() == weights.len()
            && rows.len() <= super::MOST_DENSE_ROWS
            && rows.iter().all(|&row| (row as usize) < self.count())
            && are_distinct(rows);
        is_sound.then(|| Weighing::new(&self.prior, &self.group(rows), target, weights))
    }

    /// Keeps a witness if it proves more than the last, and says whether it does. With Gaussian noise, the
    /// witnesses of a target may have two sets of rows in all, which must not depend on the values.
    pub fn offer(&mut self, target: usize, witness: Witness) -> bool {
        let least = |weighing: &Option<Weighing>| {
            weighing.as_ref().map_or(0.0, |weighing| weighing.least_radius(&self.prior).lower())
        };
        let weighing = self.weigh(target, &witness);
        let is_better = least(&weighing) > least(&self.witnesses[target].1);
        if is_better {
            self.witnesses[target] = (witness, weighing);
        }
        is_better
    }

    pub fn least_radius(&self, target: usize) -> LeastRadius {
        let weighing = self.witnesses[target].1.as_ref();
        let enclosure = weighing.map_or(0.0.into(), |weighing| weighing.least_radius(&self.prior));
        LeastRadius::new(enclosure.to_ball(), &self.prior.problem, &self.chosen)
    }

    /// The fact that the stated radius is below the least one, if it is.
    pub fn refutation(&self, target: usize) -> Option<Refutation> {
        let level = self.witnesses[target].1.as_ref()?.least_level(&self.prior);
        self.least_radius(target).refutation(&self.prior.problem, || level.lower())
    }

    /// The fact that one row lies further from its band than the noise allows, if it does.
    pub fn confront(&self, target: usize, row: usize) -> Option<Refutation> {
        if !self.prior.radius.is_known() || self.prior.is_gaussian() {
            return None;
        }
        let band = self.bands(self.patches.points.subrows(row, 1), None)[target][0];
        let reading =
            Ball64::from(self.values.means[(row, target)]).widen(self.values.errors[target]);
        Refutation::by_reading(&self.prior.level.to_ball(), band - reading)
    }
}
