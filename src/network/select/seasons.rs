//! Periods that are worth a trial: the peaks of the periodogram of what smooth terms leave.

use std::f64::consts::TAU;

use faer::Mat;

use super::guess::Season;
use super::sample::{Sample, residuals};
use crate::number::simd;
use crate::search::lowest_place;

/// A day, a week and a year, in days.
const CALENDAR: [f64; 3] = [1.0, 7.0, 365.25];

/// The fewest and the most cycles over the rows.
const CYCLES: [f64; 2] = [2.75, 1500.0];

/// The frequencies that are tried in one cycle over the rows.
const STEPS: f64 = 4.0;

/// A season must explain this share of what is left.
const LEAST_SHARE: f64 = 0.15;

/// The harmonics that are taken out before a further season is looked for.
const HARMONICS: usize = 4;

const MOST_ROWS: usize = 2500;

/// With more intervals than this, only dates are searched.
const MOST_AXES: usize = 4;

/// The share of the squares of `values` that a wave of this frequency explains, roughly.
fn share(x: &[f64], values: &[f64], cycles: f64) -> f64 {
    let terms = x.iter().zip(values).map(|(x, value)| ((TAU * cycles * x).sin_cos(), value));
    let (a, b) =
        terms.fold((0.0, 0.0), |(a, b), ((sin, cos), value)| (a + sin * value, b + cos * value));
    2.0 * (a * a + b * b) / (x.len() as f64 * simd::dot(values, values))
}

/// The strongest season along an axis and its share, unless noise could have made it.
fn strongest(sample: &Sample, axis: usize, values: &[f64]) -> Option<(Season, f64)> {
    let x = &sample.points.col_as_slice(sample.owners.partition_point(|&own| own < axis))
        [..values.len()];
    let mut distinct = x.to_vec();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let step = 1.0 / (STEPS * (distinct[distinct.len() - 1] - distinct[0]));
    let last = (STEPS * (distinct.len() as f64 / 2.0 - 1.0).min(CYCLES[1])) as usize;
    let turns: Vec<(f64, f64)> = x.iter().map(|x| (TAU * step * x).sin_cos()).collect();
    let (mut real, mut imaginary, ones) = (values.to_vec(), vec![0.0; x.len()], vec![1.0; x.len()]);
    let mut best = (0.0, 0);
    for index in 1..=last {
        for ((a, b), (sin, cos)) in real.iter_mut().zip(&mut imaginary).zip(&turns) {
            (*a, *b) = (*a * cos - *b * sin, *a * sin + *b * cos);
        }
        let size = simd::dot(&real, &ones).hypot(simd::dot(&imaginary, &ones));
        best = if index as f64 >= STEPS * CYCLES[0] - 1.0 && size > best.0 {
            (size, index)
        } else {
            best
        };
    }
    let near = (best.1 as f64 >= STEPS * CYCLES[0]).then_some(best.1 as f64 * step)?;
    let cycles = lowest_place([near - step, near + step], 12, |cycles| -share(x, values, cycles));
    let (found, own) = (share(x, values, cycles), &sample.domain.axes()[axis]);
    let by_calendar = CALENDAR.map(|days| own.side().to_f64() / days).into_iter();
    let fixed =
        by_calendar.filter(|_| own.is_dates()).find(|known| (known - cycles).abs() < step / 2.0);
    let evidence = -(1.0 - found.min(0.999)).ln() * x.len() as f64 / 2.0;
    (found > LEAST_SHARE && evidence > (last as f64).ln() + 4.0).then(|| {
        (Season { axis, cycles: fixed.unwrap_or(cycles), is_fixed: fixed.is_some() }, found)
    })
}

/// At most two, the stronger first.
pub(super) fn seasons(sample: &Sample) -> Vec<Season> {
    let (rows, mut axes) = (sample.rows().min(MOST_ROWS), sample.domain.intervals());
    let is_few = axes.len() <= MOST_AXES;
    axes.retain(|&axis| is_few || sample.domain.axes()[axis].is_dates());
    let (width, mut found) = (sample.points.ncols(), Vec::<Season>::new());
    let power = |i: usize, j: usize| match j.checked_sub(1) {
        Some(j) => (sample.points[(i, j % width)] / sample.typical[sample.owners[j % width]].exp())
            .powi(1 + (j / width) as i32),
        None => 1.0,
    };
    if axes.is_empty() || rows < 3 * width + 12 {
        return found;
    }
    let mut basis = Mat::from_fn(rows, 1 + 3 * width, power);
    while found.len() < 2 && rows > basis.ncols() + 8 {
        let left = residuals(&basis, &sample.values.submatrix(0, 0, rows, 1).to_owned());
        let peaks = axes.iter().filter_map(|&axis| strongest(sample, axis, left.col_as_slice(0)));
        let Some((season, _)) = peaks.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        let x = sample.points.col(sample.owners.partition_point(|&own| own < season.axis));
        let wave = |i: usize, j: usize| {
            (TAU * ((1 + j / 2) as f64 * season.cycles * x[i] + (j % 2) as f64 / 4.0)).cos()
        };
        basis = faer::concat![[basis, Mat::from_fn(rows, 2 * HARMONICS, wave)]];
        found.push(season);
    }
    found
}
