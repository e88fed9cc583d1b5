//! Finds the shapes that few neurons cannot take, and the places for merged pairs of them.

mod hankel;
mod pairs;
mod shells;

pub use hankel::bound_by_hankel;
pub use pairs::{bound_by_pairs, hope_of_designs};
pub use shells::shells;

use rayon::prelude::*;
use rug::Integer;

use super::Budget;
use super::grid::line;
use super::survey::wide_cost;
use crate::kernel::{Kernel, UnitKernel};
use crate::number::{BINARY64, Ball};
use crate::problem::{Norm, Problem};
use crate::rules::MOST_BITS;
use crate::rules::neurons::{
    Alternation, EmptyCells, Green, Interpolant, Line, Lobes, Rank, SignPatterns, Spacing,
};

/// The logarithm of a lower bound, or −∞.
fn score(bound: &Ball) -> f64 {
    if bound.is_positive() { bound.lower_end().ln().to_f64() } else { f64::NEG_INFINITY }
}

/// The best of some candidates, with its score.
fn best<T: Send>(candidates: Vec<T>, score: impl Fn(&T) -> f64 + Sync) -> Option<(f64, T)> {
    let scored: Vec<_> =
        candidates.into_par_iter().map(|candidate| (score(&candidate), candidate)).collect();
    scored.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The least precision at which `bound`, an interpolation on `points` points, is sharp and affordable.
fn precision(
    problem: &Problem,
    points: usize,
    budget: &Budget,
    bound: impl Fn(&dyn UnitKernel) -> Ball,
) -> Option<u32> {
    let mut bits = BINARY64;
    loop {
        let each =
            if bits == BINARY64 { 0.05 } else { wide_cost(bits) * (1.0 + 200.0 / points as f64) };
        if (points as f64).powi(3) * each > 1.5e9 * budget.effort()
            || bits > MOST_BITS
            || budget.is_over()
        {
            return None;
        }
        let bound = bound(&*problem.unit_kernel(bits)?);
        if bound.is_positive() && (bound.width() * 300.0).is_below(&bound) {
            return Some(bits);
        }
        bits = bits.next_multiple_of(64) * 3 / 2;
    }
}

/// The diagonal if the kernel is totally positive there, or else the roughest such axis, through the
/// largest K(x, x).
fn totally_positive_line(kernel: &dyn UnitKernel, may_slant: bool) -> Option<Line> {
    let axes = kernel.dimension();
    let highest = |axis: usize| {
        let Some(factors) = kernel.factors() else { return 0.5 };
        let height = |x: &f64| factors[axis].diagonal(faer::mat![[*x]].as_ref())[0];
        [0.0, 1.0, 0.5].into_iter().max_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or(0.5)
    };
    let roughness =
        |axis: usize| kernel.chord(axis, &Ball::new(0.01, kernel.amplitude().bits())).upper_f64();
    let is_positive = |&axis: &usize| {
        kernel.is_totally_positive(&(0..axes).map(|other| other == axis).collect::<Vec<_>>())
    };
    if may_slant && kernel.is_totally_positive(&vec![true; axes]) {
        return Some(Line(vec![None; axes]));
    }
    let axis =
        (0..axes).filter(is_positive).max_by(|&a, &b| roughness(a).total_cmp(&roughness(b)))?;
    Some(Line((0..axes).map(|other| (other != axis).then(|| highest(other))).collect()))
}

/// One step of Remez's exchange: each inner point moves toward the top of its lobe.
fn exchange(f: &Interpolant, line: &Line, t: &[f64]) -> Vec<f64> {
    let inner = 1..t.len() - 1;
    let step = |i: usize| 0.1 * f64::min(t[i] - t[i - 1], t[i + 1] - t[i]);
    let beside: Vec<f64> = inner.clone().flat_map(|i| [t[i] - step(i), t[i] + step(i)]).collect();
    let values = f.at(&line.points(&beside));
    let moved = inner.zip(values.chunks(2)).map(|(i, sides)| {
        let [left, right] = [0, 1].map(|side| (&sides[side] / &f.values()[i]).to_f64());
        let shift = (right - left) / (2.0 * (2.0 - left - right).max(1e-3));
        t[i] + step(i) * if shift.is_nan() { 0.0 } else { shift.clamp(-4.0, 4.0) }
    });
    [t[0]].into_iter().chain(moved).chain([t[t.len() - 1]]).collect()
}

/// `count` ≥ 2 points of a line at which a function of small norm alternates.
fn alternating_points(
    problem: &Problem,
    on: Line,
    count: usize,
    budget: &Budget,
) -> Option<Alternation> {
    let size = |kernel: &dyn UnitKernel, t: &[f64]| {
        Interpolant::alternating(kernel, on.points(t), budget).alternation()
    };
    let bits = precision(problem, count, budget, |kernel| size(kernel, &line(count, 0.5, 0.5)))?;
    let kernel = problem.unit_kernel(bits)?;
    // Where K(x, x) may vanish at an end, the points keep half a gap from it.
    let margins: &[(usize, usize)] =
        if kernel.is_stationary() { &[(0, 0)] } else { &[(0, 0), (1, 0), (1, 1)] };
    let spread = |(before, after): (usize, usize), crowding| {
        line(2 * count - 1 + before + after, 0.0, crowding)
            .into_iter()
            .skip(before)
            .step_by(2)
            .collect::<Vec<f64>>()
    };
    let starts = margins
        .iter()
        .flat_map(|&margins| [0.0, 0.35, 0.7, 1.0].map(|crowding| spread(margins, crowding)));
    let (mut record, mut parameters) = best(starts.collect(), |t| score(&size(&*kernel, t)))?;
    let mut f = Interpolant::alternating(&*kernel, on.points(&parameters), budget);
    for _ in 0..8 {
        let moved = exchange(&f, &on, &parameters);
        f = Interpolant::alternating(&*kernel, on.points(&moved), budget);
        let gain = score(&f.alternation()) - record;
        if gain > 0.0 {
            (record, parameters) = (record + gain, moved);
        }
        if gain.is_nan() || gain < 0.01 {
            break;
        }
    }
    Some(Alternation { line: on, parameters, bits })
}

/// Points at which to alternate against `neurons` ≥ 1 neurons, if the kernel is totally positive on a line.
pub fn alternation(problem: &Problem, neurons: usize, budget: &Budget) -> Option<Alternation> {
    let line = totally_positive_line(&*problem.unit_kernel(BINARY64)?, true)?;
    alternating_points(problem, line, neurons.checked_add(1)?, budget)
}

/// The same in L2. Spare lobes pay where the error falls slowly with their number.
pub fn lobes(problem: &Problem, neurons: usize, budget: &Budget) -> Option<Lobes> {
    let kernel = problem.unit_kernel(BINARY64)?;
    let line = totally_positive_line(&*kernel, false)?;
    let axis = line.0.iter().position(Option::is_none)?;
    let smoothness =
        (1..=64).take_while(|&order| kernel.derivative(axis, order).is_known()).count();
    let count = neurons.checked_add(1 + neurons / (2 * smoothness + 1))?;
    let Alternation { parameters, bits, .. } = alternating_points(problem, line, count, budget)?;
    Some(Lobes { neurons, axis, parameters, bits })
}

/// A grid of more than `neurons` points, for a Gaussian kernel.
pub fn rank(problem: &Problem, neurons: usize, budget: &Budget) -> Option<Rank> {
    let kernel = problem.unit_kernel(BINARY64).filter(|_| Rank::suits(problem.kernel()))?;
    let counts: Vec<u16> = cell_counts(&*kernel, &(Integer::from(neurons) + 1))
        .iter()
        .map(Integer::to_u16)
        .collect::<Option<_>>()?;
    // Wider gaps lower the function's norm, until the weights grow faster.
    let spacings = |axis: usize| -> Vec<Spacing> {
        let (count, reach) = (counts[axis], f64::from(counts[axis].max(2) - 1));
        let gap = |factor: f64| (factor / (reach.sqrt() * kernel.scale(axis))).min(0.5 / reach);
        [1.0, 0.7, 1.4]
            .map(|factor| Spacing { count, gap: (gap(factor) * 2f64.powi(32)).max(1.0) as u32 })
            .to_vec()
    };
    let bound = |kernel: &dyn UnitKernel, axis: usize, spacing: Spacing| {
        spacing.bound(&kernel.factors()?[axis], budget).ok()
    };
    let product = |kernel: &dyn UnitKernel| {
        let factor =
            |axis| bound(kernel, axis, spacings(axis)[1]).unwrap_or(Ball::unknown(BINARY64));
        (0..counts.len()).fold(Ball::new(1, BINARY64), |product, axis| product * factor(axis))
    };
    let bits = precision(problem, 3 * usize::from(*counts.iter().max()?), budget, product)?;
    let precise = problem.unit_kernel(bits)?;
    let choose = |axis| {
        best(spacings(axis), |&s| {
            bound(&*precise, axis, s).map_or(f64::NEG_INFINITY, |b| score(&b))
        })
    };
    Some(Rank {
        spacings: (0..counts.len()).map(|axis| Some(choose(axis)?.1)).collect::<Option<_>>()?,
        bits,
    })
}

/// Numbers of cells for the axes, in proportion to their scales, whose product is at least `total` ≥ 1.
fn cell_counts(kernel: &dyn UnitKernel, total: &Integer) -> Vec<Integer> {
    let mut axes: Vec<usize> = (0..kernel.dimension()).collect();
    axes.sort_by(|&a, &b| kernel.scale(a).total_cmp(&kernel.scale(b)));
    let (mut counts, mut left) = (vec![Integer::from(1); axes.len()], total.clone());
    for (place, &axis) in axes.iter().enumerate() {
        let rest = &axes[place..];
        let share = rest.iter().fold(Ball::new(&left, 64), |share, &other| {
            share * kernel.scale(axis) / kernel.scale(other)
        });
        let share =
            (share.ln() / rest.len() as f64).exp().middle().to_integer().unwrap_or_default();
        counts[axis] = if rest.len() == 1 { left.clone() } else { share.max(1.into()) };
        left = rug::ops::DivRounding::div_ceil(left, &counts[axis]);
    }
    counts
}

/// Grids with more cells than `neurons`. In L2 the share that is empty counts, so spare cells may pay.
pub fn empty_cells(problem: &Problem, neurons: &Integer) -> Vec<EmptyCells> {
    let spare: &[u32] = if problem.norm() == Norm::Sup { &[0] } else { &[2, 8] };
    let grid = |kernel: &dyn UnitKernel, sixteenths: u32| {
        let total = neurons.clone() * (16 + sixteenths) / 16 + 1;
        EmptyCells { neurons: neurons.clone(), cells: cell_counts(kernel, &total) }
    };
    let kernel = problem.unit_kernel(BINARY64);
    kernel.iter().flat_map(|kernel| spare.iter().map(|&spare| grid(&**kernel, spare))).collect()
}

/// A grid with more patterns of signs than networks take, for a Matérn kernel that is no Green's function.
pub fn sign_patterns(problem: &Problem, neurons: &Integer) -> Option<SignPatterns> {
    let is_matern = matches!(problem.kernel().unscaled().1, Kernel::Matern { .. });
    if !is_matern || problem.norm() != Norm::Sup || Green::new(problem).is_some() {
        return None;
    }
    // The need grows only with the logarithm of the points, so it is enough to allow for far too many.
    let needed = |points: &Ball| SignPatterns::needed(problem, neurons, points);
    let plenty = needed(&(Ball::new(neurons, 64) * (problem.dimension() + 1) as f64)) * 256.0;
    let total = needed(&plenty).ceil().upper().to_integer()?;
    let points = cell_counts(&*problem.unit_kernel(BINARY64)?, &total);
    Some(SignPatterns { neurons: neurons.clone(), points })
}
