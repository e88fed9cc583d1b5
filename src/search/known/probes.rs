//! A known function's values at points of the unit cube.

use faer::Mat;

use crate::number::BINARY64;
use crate::problem::{Norm, Problem, Target};
use crate::rules::known::Formula;
use crate::rules::neurons::Line;
use crate::search::grid::{line, product_grid, scatter};
use crate::search::region::filling;
use crate::search::resolution::Resolution;

/// The points, and f − mean at each.
pub struct Probes {
    pub points: Mat<f64>,
    /// Divided by `scale`, and 0 where f has no value.
    pub values: Vec<f64>,
    pub scale: f64,
    /// The line that the points lie on, if there is one, and their increasing parameters.
    pub line: Option<(Line, Vec<f64>)>,
}

/// The middles of equal cells for a mean square. The sup norm needs the ends too, and there a kernel's
/// network has its fastest errors.
fn ticks(problem: &Problem, target: &Target, count: usize) -> Vec<f64> {
    let crowding = if target.activation.is_some() { 0.0 } else { 0.6 };
    let is_sup = problem.norm() == Norm::Sup;
    let ticks = if is_sup { line(count, 0.0, crowding) } else { line(count, 0.5, 0.0) };
    ticks.into_iter().map(|tick| tick.clamp(0.0, 1.0)).collect()
}

/// The steps along a line that this many neurons need, unless they have kinks.
fn usual_on_line(neurons: usize) -> usize {
    (24 * neurons).clamp(1000, 16_000)
}

/// About so many points of a region, with its boundary in the sup norm.
fn region_probes(problem: &Problem, count: usize) -> Mat<f64> {
    let grid = || {
        let kernel = problem.general_kernel(BINARY64).filter(|_| problem.norm() == Norm::Sup)?;
        Some(Resolution::of(problem.domain(), &*kernel, 100).grid(count as f64, 0.4, &[]))
    };
    grid().unwrap_or_else(|| filling(problem.domain(), 0, 2 * count))
}

impl Probes {
    fn at(problem: &Problem, target: &Target, points: Mat<f64>) -> Probes {
        let values = Formula::new(problem, &target.function).values(points.as_ref());
        let middles = values.iter().map(|value| value.lower() / 2.0 + value.upper() / 2.0);
        let values: Vec<f64> = middles.map(|x| if x.is_finite() { x } else { 0.0 }).collect();
        let scale = values.iter().fold(1e-300, |scale: f64, value| scale.max(value.abs()));
        Probes {
            points,
            values: values.iter().map(|value| value / scale).collect(),
            scale,
            line: None,
        }
    }

    /// Enough points of a line for this many neurons.
    pub fn on_line(problem: &Problem, target: &Target, line: Line, neurons: usize) -> Probes {
        // A neuron with a kink puts a sharp peak into the error, which coarse probes would miss.
        let kernel = problem.unit_kernel(BINARY64).filter(|_| target.activation.is_none());
        let has_kinks = kernel.is_some_and(|kernel| !kernel.derivative(0, 1).is_known());
        let fine = if has_kinks { (250 * neurons).min(4000) } else { 0 };
        let parameters = ticks(problem, target, usual_on_line(neurons).max(fine) + 1);
        let points = line.points(&parameters).rounded().to_owned();
        Probes { line: Some((line, parameters)), ..Probes::at(problem, target, points) }
    }

    /// Enough points of the cube for this many neurons.
    pub fn on_cube(problem: &Problem, target: &Target, neurons: usize) -> Probes {
        let dimension = problem.dimension();
        let count = (16 * (dimension + 1) * neurons).clamp(800 * dimension.min(4), 6000);
        let points = match dimension {
            _ if !problem.domain().is_box() => region_probes(problem, count),
            1 => return Probes::on_line(problem, target, Line(vec![None]), neurons),
            2..=4 => {
                let side = (count as f64).powf(1.0 / dimension as f64) as usize | 1;
                product_grid(&vec![ticks(problem, target, side); dimension])
            }
            _ => {
                let margin = if problem.norm() == Norm::Sup { 0.2 } else { 0.0 };
                let inner = scatter(count.min(200_000 / dimension), dimension);
                Mat::from_fn(inner.nrows(), dimension, |i, axis| {
                    (inner[(i, axis)] * (1.0 + 2.0 * margin) - margin).clamp(0.0, 1.0)
                })
            }
        };
        Probes::at(problem, target, points)
    }

    /// The points and values without those that only serve to find sharp peaks.
    pub fn for_least_squares(&self, neurons: usize) -> (Mat<f64>, Vec<f64>) {
        let surplus = self.values.len() / usual_on_line(neurons).min((8 * neurons).max(3000));
        let stride = if self.line.is_some() { surplus.max(1) } else { 1 };
        let values: Vec<f64> = self.values.iter().copied().step_by(stride).collect();
        let point = |i: usize, axis: usize| self.points[(i * stride, axis)];
        (Mat::from_fn(values.len(), self.points.ncols(), point), values)
    }

    /// The row at which |f − mean| is largest.
    pub fn peak(&self) -> usize {
        let order = |&a: &usize, &b: &usize| self.values[a].abs().total_cmp(&self.values[b].abs());
        (0..self.values.len()).max_by(order).unwrap_or(0)
    }

    pub fn point(&self, row: usize) -> Vec<f64> {
        self.points.row(row).iter().copied().collect()
    }
}
