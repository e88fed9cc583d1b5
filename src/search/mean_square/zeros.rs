//! The design on an interval: the k zeros of eigenfunction k, from 0.
//!
//! For a totally positive kernel its error is the width, so no design is better (Melkman and Micchelli).

use faer::Mat;
use rug::Float;

use super::refine::{Job, Task};
use crate::approx::Budget;
use crate::kernel::Points;
use crate::problem::Problem;
use crate::rules::{Mesh, Operator, OperatorWidth, Side};
use crate::search::grid::{line, product_grid};

/// The steps of the secant rule after each zero is bracketed.
const STEPS: usize = 3;

/// The zeros, if there are `count`, and the binary exponent of about their error.
pub fn of_eigenfunction(
    problem: &Problem,
    count: usize,
    budget: &Budget,
) -> Option<(Mat<f64>, i32)> {
    let side = Side::Upper;
    let prove = |mesh, side| {
        OperatorWidth { count: count.into(), mesh, side }.bracket(problem, budget).ok()
    };
    let job = Job { problem, task: Task::Shape, count: count as f64, side, goal: None, budget };
    let bracket = job.refine(None, prove);
    let (mesh, level) = (bracket.mesh()?, bracket.level()?);
    let operator = Operator::new(problem, &Mesh { modes: count + 2, ..mesh }, side, budget).ok()?;
    let at =
        |xs: &[f64]| operator.eigenfunction(count, &Points::exact(product_grid(&[xs.to_vec()])));

    let grid = line(4 * count + 2, 0.25, 0.9);
    let samples: Vec<(f64, Float)> = grid.iter().copied().zip(at(&grid)?).collect();
    let changes = samples.windows(2).filter(|pair| (pair[0].1 > 0) != (pair[1].1 > 0));
    let mut brackets: Vec<_> = changes.map(<[_]>::to_vec).collect();
    let secant = |ends: &Vec<(f64, Float)>| {
        let share = (ends[0].1.clone() / (ends[0].1.clone() - &ends[1].1)).to_f64();
        ends[0].0 + share * (ends[1].0 - ends[0].0)
    };
    if brackets.len() != count {
        return None;
    }
    for _ in 0..STEPS {
        let zeros: Vec<f64> = brackets.iter().map(secant).collect();
        for ((ends, &zero), value) in brackets.iter_mut().zip(&zeros).zip(at(&zeros)?) {
            let same = usize::from((ends[1].1 > 0) == (value > 0));
            ends[same] = (zero, value);
        }
    }
    Some((product_grid(&[brackets.iter().map(secant).collect()]), level))
}
