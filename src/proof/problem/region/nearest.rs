//! Proposes points of a region near given ones. Whoever uses one checks it.

use super::shape::{Excess, Shape, around};
use crate::number::Ball64;

/// The most of Newton's steps.
const MOST_STEPS: usize = 40;
/// The step of a difference quotient.
const STEP: f64 = 1e-8;

/// Point number `index` of a sequence that spreads over the cube, from its middle on.
pub fn spread(index: usize, dimension: usize) -> Vec<f64> {
    let step = |axis: usize| (axis as f64 + 2.3).sqrt().sqrt() * 97.0;
    (0..dimension).map(|axis| (0.5 + index as f64 * step(axis)).fract()).collect()
}

/// About the gradient at a point, but 0 where going against it would leave the cube.
fn free_gradient(excess: &Excess, point: &[f64]) -> Vec<f64> {
    let mut sides = around(point, 0.0);
    let here = excess.formula.enclose(&sides).upper();
    let slope = |&axis: &usize| {
        let (x, step) = (point[axis], if point[axis] < 0.5 { STEP } else { -STEP });
        sides[axis] = Ball64::from(x + step);
        let slope = (excess.formula.enclose(&sides).upper() - here) / step;
        sides[axis] = x.into();
        if x == 0.0 && slope > 0.0 || x == 1.0 && slope < 0.0 { 0.0 } else { slope }
    };
    excess.axes.iter().map(slope).collect()
}

impl Shape {
    /// Moves a point of the cube by Newton's steps, and says whether it came to lie inside with this margin.
    pub fn descend(&self, point: &mut [f64], margin: f64) -> bool {
        for _ in 0..MOST_STEPS {
            if self.holds(point, margin) {
                return true;
            }
            for excess in &self.excesses {
                let height = excess.formula.enclose(&around(point, 2.0 * margin)).upper();
                if height < 0.0 {
                    continue;
                }
                let gradient = free_gradient(excess, point);
                let factor = height / gradient.iter().map(|slope| slope * slope).sum::<f64>();
                if !factor.is_normal() {
                    return self.holds(point, margin);
                }
                for (&axis, slope) in excess.axes.iter().zip(gradient) {
                    point[axis] = (point[axis] - factor * slope).clamp(0.0, 1.0);
                }
            }
        }
        false
    }

    /// Moves a point toward the nearest of some that lie inside, until it does too.
    pub fn retreat(&self, point: &mut [f64], seeds: &[Vec<f64>], margin: f64) {
        let distance = |seed: &&Vec<f64>| {
            self.axes.iter().map(|&axis| (seed[axis] - point[axis]).powi(2)).sum::<f64>()
        };
        let nearest = seeds.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(seed) = nearest else { return };
        let mut outside = point.to_vec();
        self.axes.iter().for_each(|&axis| point[axis] = seed[axis]);
        for _ in 0..20 {
            let middle: Vec<f64> = point.iter().zip(&outside).map(|(a, b)| (a + b) / 2.0).collect();
            if self.holds(&middle, margin) {
                point.copy_from_slice(&middle);
            } else {
                outside = middle;
            }
        }
    }
}
