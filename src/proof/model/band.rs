//! [Bands](crate::rules::data) at the user's own points.

use nalgebra::DMatrix;

use super::{Model, NetworkError, Standing};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{Ball, Ball64, Enclosure};
use crate::problem::{Numbers, Transform};

/// The fact that the unknown function, or a derivative of it, lies between two ends at some points. The
/// network does too. Each matrix has a row for each point and a column for each target.
///
/// The ends are infinite outside the domain. They stay true when printed with the fewest digits.
#[derive(Clone, Debug)]
pub struct Band {
    ends: [DMatrix<f64>; 2],
    standing: Standing,
}

impl Band {
    /// The lower ends.
    pub fn lower(&self) -> &DMatrix<f64> {
        &self.ends[0]
    }

    /// The upper ends.
    pub fn upper(&self) -> &DMatrix<f64> {
        &self.ends[1]
    }

    /// The lower ends and the upper ends.
    pub fn ends(self) -> [DMatrix<f64>; 2] {
        self.ends
    }

    /// How it holds. A probability is [`PROBABILITY`](crate::rules::data::PROBABILITY), at each point.
    pub fn standing(&self) -> Standing {
        self.standing
    }
}

impl Model {
    /// Whether this binary64 point may stand for any point that rounds to it. The prediction is then the
    /// same, and its bands hold for both.
    pub(crate) fn may_round(&self, point: &[f64]) -> bool {
        let chart = &self.network.layer.chart;
        chart.rounds()
            && self.prover.iter().all(|prover| prover.layer.chart.rounds())
            && (self.network.problem().radius().is_none() || chart.holds_well(point))
    }

    /// The band on the values, or on the derivative along an axis, widened to hold `held`. There is none
    /// without a radius, or if the prior is refuted.
    pub(crate) fn band(
        &self,
        points: &Numbers,
        axis: Option<usize>,
        held: &DMatrix<f64>,
    ) -> Result<Option<Band>, NetworkError> {
        let Some(standing) = self.standing().filter(|_| self.refuted.is_none()) else {
            return Ok(None);
        };
        let (rows, targets, problem) =
            (points.rows(), self.network.targets(), self.network.problem());
        NetworkError::check_points(points, problem.dimension())?;
        let layer = self.prover.as_ref().map_or(&self.network.layer, |prover| &prover.layer);
        // Points share their bound on rounding, so one far outside would widen the others' bands.
        let inside: Vec<usize> =
            (0..rows).filter(|&row| layer.chart.contains(points, row)).collect();
        let fewer = (inside.len() < rows).then(|| points.select_rows(&inside));
        let points = fewer.as_ref().unwrap_or(points);
        // From the bands on the scale of f, for the values or along an axis, to the ends in the target's units.
        let ends = |count: usize, bands: &dyn Fn(Option<usize>) -> Vec<Vec<Ball64>>| {
            let mut balls = bands(axis);
            if problem.transform() == Transform::Log && axis.is_none() {
                balls.iter_mut().flatten().for_each(|band| *band = band.map(Ball::exp));
            } else if problem.transform() == Transform::Log {
                // Two bands that each hold with some probability do not hold together with it.
                let is_joint = standing != Standing::Probable;
                for (slope, value) in balls.iter_mut().flatten().zip(bands(None).concat()) {
                    *slope = if is_joint { *slope * value.map(Ball::exp) } else { Ball64::UNKNOWN };
                }
            }
            DMatrix::from_fn(count, 2 * targets, |i, j| match j.checked_sub(targets) {
                None => balls[j][i].lower(),
                Some(target) => balls[target][i].upper(),
            })
        };
        let ends = match (&self.prover, self.survey()) {
            (Some(prover), _) => {
                // Set up here, so that no thread waits for it.
                let bands = (axis.is_some() || prover.quick.is_none())
                    .then(|| prover.bands(&Budget::default()));
                layer.in_tiles(points, 2 * targets, |tile: &Points| {
                    Ok(ends(tile.count(), &|axis| match axis.zip(bands) {
                        Some((axis, bands)) => bands.derivatives(tile, axis),
                        None => prover.values(tile),
                    }))
                })?
            }
            (None, Some(survey)) => {
                let points = layer.on_cube(points)?;
                ends(points.nrows(), &|axis| survey.bands(points.as_ref(), axis))
            }
            (None, None) => return Ok(None),
        };
        // One more step outward keeps an end true when it is printed with the fewest digits.
        let floor = match (axis, problem.transform()) {
            (None, Transform::Log) => 0.0,
            _ => f64::NEG_INFINITY,
        };
        let side = |first: usize, sign: f64| {
            let mut side = DMatrix::from_element(rows, targets, sign * f64::INFINITY);
            for (i, &row) in inside.iter().enumerate() {
                for t in 0..targets {
                    let end = (sign * ends[(i, first + t)]).max(sign * held[(row, t)]);
                    side[(row, t)] = (sign * end.next_up()).max(floor);
                }
            }
            side
        };
        Ok(Some(Band { ends: [side(0, -1.0), side(targets, 1.0)], standing }))
    }
}
