//! Finds where a function is highest, from its values alone.

use faer::Mat;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::number::select;
use crate::problem::Domain;

/// The rounds in which the highest points climb, each with shorter steps.
const ROUNDS: usize = 14;

/// High points of a domain, on its unit cube and the highest first, from about so many evaluations. Peaks are
/// about `spacing` apart.
pub fn highest_points(
    at: impl Fn(Mat<f64>) -> Vec<f64>,
    domain: &Domain,
    spacing: f64,
    evaluations: usize,
) -> Mat<f64> {
    let at = |points| at(domain.spread(points));
    domain.spread(highest_on_cube(at, domain.dimension(), spacing, evaluations))
}

fn highest_on_cube(
    at: impl Fn(Mat<f64>) -> Vec<f64>,
    dimension: usize,
    spacing: f64,
    evaluations: usize,
) -> Mat<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let (count, climbers) = (evaluations / 2 + 8, (evaluations / 160).clamp(2, 48));
    let corners = (count / 4).min(1 << dimension.min(20));
    let probes = Mat::from_fn(count, dimension, |i, axis| match i < corners {
        true if corners.ilog2() as usize >= dimension => (i >> axis & 1) as f64,
        true => f64::from(u8::from(random.random::<bool>())),
        false => (0.5 + (random.random::<f64>() - 0.5) * (1.0 + spacing / 2.0)).clamp(0.0, 1.0),
    });
    let ranked = |values: &[f64]| {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        order
    };
    let values = at(probes.clone());
    // Climbers that start close together would reach the same peak.
    let mut chosen: Vec<usize> = Vec::new();
    for i in ranked(&values) {
        let is_near = |&j: &usize| (probes.row(i) - probes.row(j)).norm_max() < spacing / 4.0;
        if chosen.len() < climbers && !chosen.iter().any(is_near) {
            chosen.push(i);
        }
    }
    let mut heights: Vec<f64> = chosen.iter().map(|&i| values[i]).collect();
    let mut points = select(&probes, &chosen);
    let tries = (count / ROUNDS / heights.len()).max(2);
    for round in 0..ROUNDS {
        let (reach, share) = (spacing * 0.7f64.powi(round as i32), 3.0 / dimension as f64);
        let trials = Mat::from_fn(tries * heights.len(), dimension, |i, axis| {
            let x = points[(i / tries, axis)];
            match random.random::<f64>() / share {
                chance if chance < 0.3 && dimension > 3 => 1.0 - x,
                chance if chance < 1.0 => {
                    (x + reach * (random.random::<f64>() - 0.5)).clamp(0.0, 1.0)
                }
                _ => x,
            }
        });
        for (i, value) in at(trials.clone()).into_iter().enumerate() {
            if value > heights[i / tries] {
                heights[i / tries] = value;
                points.row_mut(i / tries).copy_from(trials.row(i));
            }
        }
    }
    select(&points, &ranked(&heights))
}

/// Where in `range` a function with one valley is lowest, by golden sections.
pub fn lowest_place(range: [f64; 2], evaluations: usize, mut at: impl FnMut(f64) -> f64) -> f64 {
    const SECTION: f64 = 0.381_966;
    let [mut near, mut far] = range;
    let mut place = near + SECTION * (far - near);
    let mut value = at(place);
    for _ in 1..evaluations {
        let trial = place + SECTION * (far - place);
        let trial_value = at(trial);
        if trial_value < value {
            (near, place, value) = (place, trial, trial_value);
        } else {
            (near, far) = (trial, near);
        }
    }
    place
}
