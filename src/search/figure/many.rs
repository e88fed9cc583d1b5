//! Witnesses and runs for a model of many rows. No one system holds them all, so peaks are sought on the
//! patches' own bands.

use faer::Mat;

use super::cells::Aim;
use super::envelope::{DIGITS, direction, height, ranked};
use crate::approx::Budget;
use crate::number::{Ball64, select};
use crate::problem::{Design, Figure};
use crate::rules::cover::{Partition, Refinement};
use crate::rules::data::figure::{Banded, Many};
use crate::rules::{Fact, FigureBound, FigureMethod, Side};
use crate::search::grid::{scatter_from, stretched};

/// The highest rows and the scattered points from which climbs may start.
const PROBES: [usize; 2] = [128, 384];
/// The climbs toward each kind of peak.
const CLIMBS: usize = 6;
/// The steps of a climb, each this share of the last.
const STEPS: (usize, f64) = (28, 0.75);
/// About the nanoseconds of one core that the boxes may take: in all, or for each row if that is more.
const WORK: [f64; 2] = [1.5e10, 4e5];

/// The bands of a figure of many rows, times its direction.
pub struct Heights<'a> {
    figure: &'a Figure,
    banded: &'a Banded,
    many: &'a Many,
    probes: Mat<f64>,
    at_probes: Vec<Ball64>,
    budget: &'a Budget,
}

/// About the nanoseconds for a band.
pub fn cost_of_band(many: &Many) -> f64 {
    let centres = many.centres as f64;
    2000.0 + centres * (25.0 + 0.2 * centres)
}

impl<'a> Heights<'a> {
    /// There are none unless the rows are many.
    pub fn new(figure: &'a Figure, banded: &'a Banded, budget: &'a Budget) -> Option<Heights<'a>> {
        let (many, sign, problem) = (banded.many()?, direction(figure), figure.problem());
        let values = many.survey.values.means.col_as_slice(many.target);
        let highest = ranked(&values.iter().map(|value| sign * value).collect::<Vec<_>>());
        let highest = select(many.survey.patches.points(), &highest[..PROBES[0].min(values.len())]);
        let scattered = scatter_from(budget.seed() % 1000 * 4096, PROBES[1], problem.dimension());
        let probes =
            problem.domain().snapped(faer::concat![[highest], [stretched(scattered, 0.06)]]);
        let probes = problem.domain().pulled(probes);
        let at_probes = many.values(probes.as_ref()).into_iter().map(|band| band * sign).collect();
        Some(Heights { figure, banded, many, probes, at_probes, budget })
    }

    /// The sides of the box that holds a point.
    fn widths(&self, points: &Mat<f64>, row: usize) -> Vec<f64> {
        let tiling = &self.many.survey.patches.tiling;
        let sides = tiling.sides(tiling.home(|axis| points[(row, axis)]));
        sides.iter().map(|[start, end]| end - start).collect()
    }

    /// Whether two points are within this share of a box's side on each axis.
    fn are_near(&self, points: &Mat<f64>, [i, j]: [usize; 2], share: f64) -> bool {
        let mut widths = self.widths(points, i).into_iter().enumerate();
        widths.all(|(axis, width)| (points[(i, axis)] - points[(j, axis)]).abs() < share * width)
    }

    /// At most `count` peaks of a score, the highest first, and their scores.
    fn peaks(&self, count: usize, score: fn(Ball64) -> f64) -> (Mat<f64>, Vec<f64>) {
        let scores: Vec<f64> = self.at_probes.iter().copied().map(score).collect();
        let mut starts: Vec<usize> = Vec::new();
        for i in ranked(&scores) {
            if starts.len() < count
                && !starts.iter().any(|&j| self.are_near(&self.probes, [i, j], 0.2))
            {
                starts.push(i);
            }
        }
        let mut points = select(&self.probes, &starts);
        let mut best: Vec<f64> = starts.iter().map(|&i| scores[i]).collect();
        let widths: Vec<Vec<f64>> = (0..starts.len()).map(|i| self.widths(&points, i)).collect();
        let (dimension, sign) = (points.ncols(), direction(self.figure));
        let trials = 8 + 6 * dimension;
        for step in (0..STEPS.0).take_while(|_| !self.budget.is_over()) {
            let moves = scatter_from((step * trials) as u64, trials, dimension);
            let tried = Mat::from_fn(starts.len() * trials, dimension, |i, axis| {
                let reach = widths[i / trials][axis] * STEPS.1.powi(step as i32);
                (points[(i / trials, axis)] + reach * (moves[(i % trials, axis)] - 0.5))
                    .clamp(0.0, 1.0)
            });
            let domain = self.figure.problem().domain();
            let tried = domain.pulled(domain.snapped(tried));
            for (i, band) in self.many.values(tried.as_ref()).into_iter().enumerate() {
                if score(band * sign) > best[i / trials] {
                    best[i / trials] = score(band * sign);
                    points.row_mut(i / trials).copy_from(tried.row(i));
                }
            }
        }
        let order = ranked(&best);
        (select(&points, &order), order.iter().map(|&i| best[i]).collect())
    }

    /// The bound from the point with the best band.
    pub fn best_point(&self) -> Option<Fact> {
        let (peaks, best) = self.peaks(CLIMBS, Ball64::lower);
        let (figure, sign) = (self.figure, direction(self.figure));
        let highest = self.at_probes.iter().map(|band| band.upper()).fold(best[0], f64::max);
        // A band can be far narrower on a row than just beside it.
        let near = |digits| Design::near(figure.problem().domain(), peaks.subrows(0, 1), digits);
        let is_as_good = |point: &Design| {
            best[0] - (self.banded.at(point)[0] * sign).lower() <= 0.01 * (highest - best[0])
        };
        let point =
            [DIGITS, 9].into_iter().filter_map(near).find(is_as_good).or_else(|| near(15))?;
        let side = if sign > 0.0 { Side::Lower } else { Side::Upper };
        let witness =
            FigureBound::new(figure, side, self.banded.ridge(), FigureMethod::Point(point));
        witness.with_bands(self.banded).ok()
    }

    /// The bound from the corners of cells in each box, and whether it is near its aim. That is a goal for σf, or
    /// else to be within this share of the bracket's width of the highest band.
    pub fn everywhere(&self, side: Side, share: f64, goal: Option<f64>) -> Option<(Fact, bool)> {
        let [seen, lowest] = [Ball64::upper, Ball64::lower].map(|end| self.peaks(CLIMBS, end).1[0]);
        let survey = &self.many.survey;
        let tolerance = (share * (seen - lowest)).max(1e-13 * survey.prior.radius.upper());
        let (target, boxes) = (Aim { seen, tolerance, goal }.target(), survey.patches.count());
        let work = WORK[0].max(WORK[1] * survey.count() as f64) * self.budget.effort();
        let evaluations = (work / cost_of_band(self.many) / boxes as f64).max(300.0) as usize;
        let method = FigureMethod::Boxes(vec![Partition::default(); boxes]);
        let refinement = Refinement { tolerance, goal: Some(target), evaluations };
        let (problem, witness) =
            (self.figure.problem(), FigureBound::new(self.figure, side, 1.0, method));
        let fact = witness.refined(problem, refinement, self.budget).ok()?;
        let is_met = height(self.figure, fact.value().to_f64()) <= target + (seen - lowest);
        Some((fact, is_met))
    }

    /// At most `count` runs beside the `pending` ones, at the peaks of the bands' middles and of their upper ends
    /// in turn. Each has a band that reaches above `attained`.
    pub fn runs(&self, count: usize, pending: Mat<f64>, attained: f64) -> Option<Design> {
        let (domain, sign) = (self.figure.problem().domain(), direction(self.figure));
        let middle: fn(Ball64) -> f64 = |band| band.lower() / 2.0 + band.upper() / 2.0;
        let [likely, possible] = [middle, Ball64::upper]
            .map(|score| self.peaks(CLIMBS + count + pending.nrows(), score).0);
        let mut order: Vec<usize> = (0..likely.nrows() + possible.nrows()).collect();
        order.sort_by_key(|&i| i.checked_sub(likely.nrows()).unwrap_or(i));
        let peaks = select(&faer::concat![[likely], [possible]], &order);
        let candidates = Design::near(domain, peaks.as_ref(), DIGITS)?;
        let (bands, places) = (self.banded.at(&candidates), faer::concat![[peaks], [pending]]);
        let (mut taken, mut chosen): (Vec<usize>, _) = ((bands.len()..places.nrows()).collect(), 0);
        let is_worth_a_run = |&(i, _): &(usize, _)| {
            let is_new = !taken.iter().any(|&j| self.are_near(&places, [i, j], 0.15));
            let is_worth = chosen < count && is_new && (bands[i] * sign).upper() > attained;
            taken.extend(is_worth.then_some(i));
            chosen += usize::from(is_worth);
            is_worth
        };
        let runs = candidates.points().enumerate().filter(is_worth_a_run).map(|(_, point)| point);
        Some(candidates.with_points(runs))
    }
}
