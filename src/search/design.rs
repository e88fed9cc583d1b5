//! Finds sample points whose largest power function is small.
//!
//! The points move to lower a soft maximum that grows sharper in stages. The first stages use a coarse
//! grid of probes. Each later one adds the probes of a fine grid at which the error is highest.

use faer::Mat;
use rayon::prelude::*;

use super::Budget;
use super::descent::move_points;
use super::grid::{crowd, line, product_grid, scatter_from};
use super::local::{SMOOTH, derivatives};
use super::soft_maximum::Trial;
use super::survey::Survey;
use crate::number::select;

/// The sharpness and the number of evaluations of each stage on the coarse grid, and then of each that
/// follows the highest probes.
type Stages = [&'static [(i32, f64)]; 2];

/// The stages of a search from the start.
const ALL_STAGES: Stages =
    [&[(2, 40.0), (6, 40.0)], &[(12, 14.0), (19, 14.0), (30, 14.0), (49, 14.0), (78, 14.0)]];
/// Those from the design for a nearby count.
const FEW_STAGES: Stages = [&[(5, 22.0)], &[(16, 10.0), (36, 10.0), (78, 10.0)]];
/// Beside more given points than this, the probes would take too much memory.
const MOST_GIVEN: usize = 400;
/// What a point costs that lies outside a region by the gap between points.
const STIFFNESS: f64 = 10.0;

/// A design in the unit cube, and the largest power function that was seen for it, in the landscape.
pub struct Proposal {
    pub points: Mat<f64>,
    pub error: f64,
}

struct PowerDescent<'a> {
    survey: &'a Survey,
    budget: &'a Budget,
    /// The points of the coarse grid, which `coarse` holds embedded.
    places: Mat<f64>,
    coarse: Mat<f64>,
    fine: Mat<f64>,
    /// The multiple of each stage's evaluations that the budget allows.
    pace: f64,
    /// The number of starts that it allows.
    starts: usize,
    /// Whether local optima lie far apart.
    is_rugged: bool,
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

impl<'a> PowerDescent<'a> {
    fn new(survey: &'a Survey, budget: &'a Budget) -> PowerDescent<'a> {
        let (count, axes) = survey.greedy.shape();
        let (per_point, refinement) = [(6.0, 4.0), (10.0, 9.0), (14.0, 12.0)][axes.min(3) - 1];
        let (k, all) = (count as f64, (count + survey.given) as f64);
        // Noise that outweighs the error smooths it over several gaps, and fewer probes resolve that.
        let detail = (survey.greedy_error.powi(2) / survey.landscape.ridge()).clamp(0.2, 1.0);
        let coarse = per_point * detail * all + 200.0;
        let grid = |total| survey.resolution.grid(total, 0.4, &[]);
        // About the seconds that all stages take on one core. A small search goes on for longer on a
        // line, and elsewhere starts several times, since it has many local optima.
        let seconds = coarse * k * (all + 80.0) * 1.5e-8;
        // So does a larger one for a very smooth kernel, whose local optima lie further apart.
        let is_rugged = axes > 1 && derivatives(&*survey.kernel) == SMOOTH;
        let smooth = if is_rugged && survey.exponent == 0 {
            (0.9 * budget.effort() / seconds).min(3.0)
        } else {
            1.0
        };
        let spare = (0.15 * budget.effort() / seconds).max(smooth).clamp(1.0, 5.0);
        let (starts, longer) = if axes == 1 { (1, spare.min(3.0)) } else { (spare as usize, 1.0) };
        let pace = longer.min(2.5 / seconds) * budget.effort();
        PowerDescent {
            survey,
            budget,
            places: grid(coarse),
            coarse: survey.landscape.embed(grid(coarse)),
            fine: survey.landscape.embed(grid(coarse * refinement)),
            pace,
            starts,
            is_rugged,
        }
    }

    fn squares(&self, points: &Mat<f64>, probes: &Mat<f64>) -> Vec<f64> {
        Trial::new(&*self.survey.landscape, points.as_ref(), self.budget).squares(probes)
    }

    fn descend(
        &self,
        points: &mut Mat<f64>,
        probes: &Mat<f64>,
        (sharpness, evaluations): (i32, f64),
    ) {
        let objective = |points: &Mat<f64>| {
            let (mut value, mut gradient) =
                Trial::new(&*self.survey.landscape, points.as_ref(), self.budget)
                    .soft_maximum(probes, sharpness);
            let Some(region) = self.survey.domain.region() else { return (value, gradient) };
            let offsets = points - region.pulled(points.clone());
            for (axis, offsets) in offsets.col_iter().enumerate() {
                let stiffness = STIFFNESS * self.survey.resolution.count(axis).powi(2);
                value += stiffness * offsets.squared_norm_l2();
                let mut column = gradient.col_mut(axis);
                column += offsets * (2.0 * stiffness);
            }
            (value, gradient)
        };
        let (gaps, evaluations) =
            (|axis| self.survey.resolution.count(axis), evaluations * self.pace);
        move_points(points, gaps, evaluations.ceil() as usize, self.budget, objective);
        *points = self.survey.domain.pulled(points.clone());
    }

    /// P-greedy, then in turn that shaken, and scattered points. On a line, the best of P-greedy and some even designs.
    fn start(&self, index: usize) -> Mat<f64> {
        let greedy = &self.survey.greedy;
        if index > 0 {
            let offset = (self.budget.seed() % 1000 + index as u64) * 1009;
            let scattered = scatter_from(offset, greedy.nrows(), greedy.ncols());
            // Too many scattered points would have to be pulled into a region.
            let index = if self.survey.domain.is_box() { index } else { 1 };
            return Mat::from_fn(greedy.nrows(), greedy.ncols(), |i, axis| {
                let shift = (scattered[(i, axis)] - 0.5) / self.survey.resolution.count(axis);
                match index % 2 {
                    0 => crowd(scattered[(i, axis)], 0.4),
                    _ => (greedy[(i, axis)] + shift).abs().min(2.0 - greedy[(i, axis)] - shift),
                }
            });
        }
        if greedy.ncols() > 1 || !self.survey.domain.is_box() {
            return greedy.clone();
        }
        let shapes = (0..=10).flat_map(|tenths| {
            [0.1, 0.25, 0.4, 0.5].map(|margin| (margin, f64::from(tenths) / 10.0))
        });
        let spread = shapes
            .map(|(margin, crowding)| product_grid(&[line(greedy.nrows(), margin, crowding)]));
        let judged = spread
            .chain([greedy.clone()])
            .map(|points| (largest(&self.squares(&points, &self.coarse)), points));
        judged
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or_else(|| greedy.clone(), |(_, points)| points)
    }

    /// The points of a design for a nearby count, made as many as are wanted.
    fn adapted(&self, mut points: Mat<f64>) -> Mat<f64> {
        let (count, axes) = self.survey.greedy.shape();
        if axes == 1 && self.survey.domain.is_box() {
            let old = points.col_as_slice_mut(0);
            old.sort_by(f64::total_cmp);
            return Mat::from_fn(count, 1, |i, _| {
                let place = (i * (old.len() - 1)) as f64 / (count - 1) as f64;
                let (left, right) = (old[place.floor() as usize], old[place.ceil() as usize]);
                left + place.fract() * (right - left)
            });
        }
        while points.nrows() != count {
            let trial = Trial::new(&*self.survey.landscape, points.as_ref(), self.budget);
            points = if points.nrows() > count {
                let dropped = trial.most_redundant();
                select(&points, &(0..points.nrows()).filter(|&i| i != dropped).collect::<Vec<_>>())
            } else {
                let squares = trial.squares(&self.coarse);
                let worst = (0..squares.len()).max_by(|&a, &b| squares[a].total_cmp(&squares[b]));
                faer::concat![[points], [self.places.subrows(worst.unwrap_or(0), 1)]]
            };
        }
        points
    }

    /// The highest fine probes, and the coarse ones that are high enough to matter soon.
    fn highest_probes(&self, points: &Mat<f64>, fine_squares: &[f64]) -> Mat<f64> {
        let mut fine: Vec<usize> = (0..fine_squares.len()).collect();
        fine.sort_by(|&a, &b| fine_squares[b].total_cmp(&fine_squares[a]));
        fine.truncate(self.coarse.nrows() * 7 / 10);
        fine.sort_unstable();
        let (squares, floor) = (self.squares(points, &self.coarse), 0.5 * largest(fine_squares));
        let coarse: Vec<usize> = (0..squares.len()).filter(|&i| squares[i] > floor).collect();
        faer::concat![[select(&self.fine, &fine)], [select(&self.coarse, &coarse)]]
    }

    /// The best design on the way from `points` through the stages.
    fn improve(&self, start: Mat<f64>, [early, late]: Stages) -> Proposal {
        let mut points = self.survey.domain.pulled(start);
        let mut best = Proposal { points: points.clone(), error: f64::INFINITY };
        let mut judge = |points: &Mat<f64>| {
            let squares = self.squares(points, &self.fine);
            if largest(&squares).sqrt() < best.error {
                best = Proposal { points: points.clone(), error: largest(&squares).sqrt() };
            }
            squares
        };
        judge(&points);
        if points.nrows() > 0 && self.pace > 0.05 {
            early.iter().for_each(|&stage| self.descend(&mut points, &self.coarse, stage));
            for &stage in late.iter().take_while(|_| !self.budget.is_over()) {
                let probes = self.highest_probes(&points, &judge(&points));
                self.descend(&mut points, &probes, stage);
            }
            if !self.budget.is_over() {
                judge(&points);
            }
        }
        best
    }
}

/// A good design with as many points as the survey's. At the default effort, the design for a `nearby`
/// count takes the place of all or most other starts.
pub fn optimised_design(survey: &Survey, nearby: Option<Mat<f64>>, budget: &Budget) -> Proposal {
    let greedy = || Proposal { points: survey.greedy.clone(), error: survey.greedy_error };
    if survey.given > MOST_GIVEN {
        return greedy();
    }
    let search = PowerDescent::new(survey, budget);
    let nearby = nearby.filter(|_| survey.greedy.nrows() > 1);
    let fresh = match nearby.is_some() && budget.effort() <= 1.0 {
        true if search.is_rugged => search.starts.div_ceil(3),
        true => 0,
        false => search.starts,
    };
    let from_start = |index| search.improve(search.start(index), ALL_STAGES);
    let mut proposals: Vec<Proposal> = (0..fresh).into_par_iter().map(from_start).collect();
    proposals.extend(nearby.map(|points| search.improve(search.adapted(points), FEW_STAGES)));
    proposals.into_iter().min_by(|a, b| a.error.total_cmp(&b.error)).unwrap_or_else(greedy)
}
