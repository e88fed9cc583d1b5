//! Nonlinear conjugate gradients, after Polak and Ribière, with a cubic line search.

use std::ops::ControlFlow;

use crate::number::simd::dot;

/// The share of the first slope's promise that a step must keep.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// A line search ends once the slope has shrunk to this share.
const SLOPE_LEFT: f64 = 0.1;
const MAX_PROBES: usize = 20;

/// The objective at one distance along the search direction.
#[derive(Clone, Copy)]
struct Probe {
    step: f64,
    value: f64,
    slope: f64,
}

/// Moves `point` downhill for at most `iterations` line searches, or until no step helps.
/// `objective` gives the value and writes the gradient. `watch` sees each new point, and may stop.
pub(super) fn minimise(
    point: &mut Vec<f64>,
    iterations: usize,
    mut objective: impl FnMut(&[f64], &mut [f64]) -> f64,
    mut watch: impl FnMut(&[f64]) -> ControlFlow<()>,
) {
    let [mut gradient, mut direction, mut trial, mut trial_gradient] =
        std::array::from_fn(|_| vec![0.0; point.len()]);
    let mut value = objective(point, &mut gradient);
    let mut gradient_square = dot(&gradient, &gradient);
    let (mut memory, mut step) = (0.0, 1.0 / (1.0 + gradient_square));
    for _ in 0..iterations {
        for (direction, gradient) in direction.iter_mut().zip(&gradient) {
            *direction = memory * *direction - gradient;
        }
        let start = Probe { step: 0.0, value, slope: dot(&gradient, &direction) };
        let found = line_search(start, step, |step| {
            for ((trial, point), direction) in trial.iter_mut().zip(&*point).zip(&direction) {
                *trial = point + step * direction;
            }
            let value = objective(&trial, &mut trial_gradient);
            Probe { step, value, slope: dot(&trial_gradient, &direction) }
        });
        let Some(found) = found else {
            if memory == 0.0 {
                return;
            }
            memory = 0.0;
            continue;
        };
        let new_square = dot(&trial_gradient, &trial_gradient);
        memory = ((new_square - dot(&trial_gradient, &gradient)) / gradient_square).max(0.0);
        (value, step, gradient_square) = (found.value, found.step, new_square);
        std::mem::swap(point, &mut trial);
        std::mem::swap(&mut gradient, &mut trial_gradient);
        if watch(point).is_break() {
            return;
        }
    }
}

/// A step that lowers the objective and flattens its slope. It is the last one probed.
fn line_search(start: Probe, guess: f64, mut probe: impl FnMut(f64) -> Probe) -> Option<Probe> {
    if start.slope >= 0.0 {
        return None;
    }
    let (mut near, mut far, mut step) = (start, None, guess);
    for count in 0..MAX_PROBES {
        let (here, previous) = (probe(step), near);
        let descends = here.value < start.value + SUFFICIENT_DECREASE * step * start.slope;
        // Directions stay conjugate only if searches are nearly exact, so a guess is always refined.
        if descends && count > 0 && here.slope.abs() <= -SLOPE_LEFT * start.slope {
            return Some(here);
        }
        if descends && here.slope < 0.0 && here.value < near.value {
            near = here;
        } else {
            far = Some(here);
        }
        step = match far {
            None => cubic_minimum(previous, near)
                .filter(|&step| step > near.step)
                .map_or(4.0 * near.step, |step| step.min(30.0 * near.step)),
            Some(far) => {
                let margin = (far.step - near.step) * if count == 0 { 1e-3 } else { 0.05 };
                let middle = (near.step + far.step) / 2.0;
                let best = cubic_minimum(near, far).unwrap_or(middle);
                best.max(near.step + margin).min(far.step - margin)
            }
        };
    }
    (near.step > 0.0).then(|| probe(near.step))
}

/// The minimum of the cubic with the values and slopes of two probes, `a` being the nearer.
fn cubic_minimum(a: Probe, b: Probe) -> Option<f64> {
    let width = b.step - a.step;
    let bend = a.slope + b.slope - 3.0 * (b.value - a.value) / width;
    let root = (bend * bend - a.slope * b.slope).sqrt();
    let step = b.step - width * (b.slope + root - bend) / (b.slope - a.slope + 2.0 * root);
    step.is_finite().then_some(step)
}
