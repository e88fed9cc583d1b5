//! Finds sample points whose largest power function is small.
//!
//! From the best of a few starts, the points move to lower a soft maximum that grows sharper in stages.

use faer::Mat;

use super::Budget;
use super::grid::{line, product_grid, select};
use super::soft_maximum::Trial;
use super::survey::Survey;
use crate::approx::minimise;

/// A design in the unit cube, and the largest power function that was seen for it, in the landscape.
pub struct Proposal {
    pub points: Mat<f64>,
    pub error: f64,
}

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().map_or(default, |v| v.parse().unwrap())
}

struct Search<'a> {
    survey: &'a Survey,
    budget: &'a Budget,
    /// Embedded probes for the early stages.
    coarse: Mat<f64>,
    /// Embedded probes that judge a design, and whose highest join the late stages.
    fine: Mat<f64>,
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

impl Search<'_> {
    fn trial<'a>(&'a self, points: &'a Mat<f64>) -> Trial<'a> {
        Trial::new(&*self.survey.landscape, points.as_ref(), self.budget)
    }

    /// Moves the points, and returns the soft maximum. A unit of each variable is about one gap.
    fn descend(
        &self,
        points: &mut Mat<f64>,
        probes: &Mat<f64>,
        sharpness: i32,
        evaluations: usize,
    ) -> f64 {
        let (count, axes) = points.shape();
        let gaps = |i: usize| self.survey.resolution.count(i / count);
        let unpack = |flat: &[f64]| {
            Mat::from_fn(count, axes, |i, axis| flat[axis * count + i] / gaps(axis * count))
        };
        let mut flat: Vec<f64> =
            (0..count * axes).map(|i| points[(i % count, i / count)] * gaps(i)).collect();
        let objective = |flat: &[f64]| {
            if self.budget.is_over() {
                return None;
            }
            let (value, gradient) = self.trial(&unpack(flat)).soft_maximum(probes, sharpness);
            Some((
                value,
                (0..flat.len()).map(|i| gradient[(i % count, i / count)] / gaps(i)).collect(),
            ))
        };
        let value =
            minimise(&mut flat, |i| 0.0..=gaps(i), knob("STEP", 0.4), evaluations, objective);
        *points = unpack(&flat);
        value.unwrap_or(f64::INFINITY)
    }

    /// P-greedy, and on a line the best evenly spread design.
    fn starts(&self) -> Vec<Mat<f64>> {
        let greedy = &self.survey.greedy;
        if greedy.ncols() > 1 {
            return vec![greedy.clone()];
        }
        let shapes = (0..=10).flat_map(|crowding| {
            [0.1, 0.25, 0.4, 0.5].map(|margin| (margin, f64::from(crowding) / 10.0))
        });
        let spread = shapes
            .map(|(margin, crowding)| product_grid(&[line(greedy.nrows(), margin, crowding)]));
        let judged = spread
            .chain([greedy.clone()])
            .map(|points| (largest(&self.trial(&points).squares(&self.coarse)), points));
        judged.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, points)| points).into_iter().collect()
    }

    /// The coarse and fine probes at which the power function is highest.
    fn highest(&self, fine_squares: &[f64], count: usize) -> Mat<f64> {
        let mut order: Vec<usize> = (0..fine_squares.len()).collect();
        order.sort_by(|&a, &b| fine_squares[b].total_cmp(&fine_squares[a]));
        order.truncate(count);
        order.sort_unstable();
        select(&self.fine, &order)
    }
}

/// A good design with as many points as the survey's.
pub fn optimised_design(survey: &Survey, budget: &Budget) -> Proposal {
    let (count, axes) = survey.greedy.shape();
    let k = count as f64;
    let coarse = knob("COARSE", [6.0, 14.0, 20.0][axes.min(3) - 1]) * k + 200.0;
    let fine = knob("FINE", [4.0, 6.0, 10.0][axes.min(3) - 1]) * coarse;
    let probes = |total| survey.landscape.embed(survey.resolution.grid(total, knob("CROWD", 0.4)));
    let search = Search { survey, budget, coarse: probes(coarse), fine: probes(fine) };
    let judge = |points: &Mat<f64>| search.trial(points).squares(&search.fine);
    let mut best =
        Proposal { error: largest(&judge(&survey.greedy)).sqrt(), points: survey.greedy.clone() };
    if count == 0 {
        return best;
    }
    let evaluations = |share: f64| (share * budget.effort()).ceil() as usize;
    let t0 = std::time::Instant::now();
    for mut points in search.starts() {
        search.descend(
            &mut points,
            &search.coarse,
            knob("S1", 2.0) as i32,
            evaluations(knob("E1", 40.0)),
        );
        search.descend(
            &mut points,
            &search.coarse,
            knob("S2", 6.0) as i32,
            evaluations(knob("E2", 40.0)),
        );
        let mut sharpness = knob("S3", 12.0);
        for stage in 0..=knob("STAGES", 5.0) as usize {
            let squares = judge(&points);
            let error = largest(&squares).sqrt();
            if knob("V", 0.0) > 0.0 {
                eprintln!("  stage {stage} {error:.5} {:?}", t0.elapsed());
            }
            if error < best.error {
                best = Proposal { points: points.clone(), error };
            }
            if stage == knob("STAGES", 5.0) as usize {
                break;
            }
            let high = search.highest(&squares, (knob("HIGH", 0.7) * coarse) as usize);
            let values = search.trial(&points).squares(&search.coarse);
            let keep: Vec<usize> = (0..values.len())
                .filter(|&i| values[i] > knob("KEEP", 0.5) * error * error)
                .collect();
            let keep = select(&search.coarse, &keep);
            let probes = faer::concat![[high], [keep]];
            search.descend(&mut points, &probes, sharpness as i32, evaluations(knob("E3", 12.0)));
            sharpness *= knob("GROW", 1.6);
        }
    }
    best
}
