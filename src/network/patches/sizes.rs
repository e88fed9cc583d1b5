//! How large patches are, and how distances are measured between them.

use crate::approx::Ends;
use crate::kernel::UnitKernel;
use crate::network::data::MOST_SAMPLES;
use crate::problem::Problem;

/// By the number of inputs along which patches are cut: the centres of a patch, their ratio to the rows
/// in its box, its margin, and its [tolerance](Sizes::tolerance).
const TABLE: [(f64, f64, f64, f64); 5] = [
    (72.0, 2.4, 0.12, 0.25),
    (192.0, 4.0, 0.12, 0.25),
    (432.0, 4.3, 0.08, 0.5),
    (768.0, 3.6, 0.06, 1.5),
    (1200.0, 3.0, 0.05, 2.0),
];

/// The most centres of a patch, at any effort.
const MOST_CENTRES: f64 = 4000.0;

/// A side that is narrower than this is not cut.
const NARROWEST: f64 = 1e-11;

/// Distances on the unit cube in the kernel's lengths, up to a factor.
pub(super) struct Metric {
    /// The factor of each axis.
    pub scales: Vec<f64>,
    /// The kernel's lengths in a distance of 1.
    pub unit: f64,
    /// For an axis of categories, the steps that it has room for, and the number of its categories.
    categories: Vec<Option<(f64, f64)>>,
}

impl Metric {
    pub fn new(problem: &Problem, kernel: &dyn UnitKernel) -> Metric {
        let axes = problem.domain().axes().iter();
        let categories: Vec<_> = axes
            .map(|axis| axis.categories().map(|all| (axis.upper().to_f64(), all.len() as f64)))
            .collect();
        let scale =
            |axis: usize| kernel.scale(axis) * categories[axis].map_or(1.0, |(steps, _)| steps);
        let largest = (0..categories.len()).map(scale).fold(f64::MIN_POSITIVE, f64::max);
        Metric {
            scales: (0..categories.len()).map(|axis| (scale(axis) / largest).max(1e-12)).collect(),
            unit: largest,
            categories,
        }
    }

    /// The first and the last category on a side, and the steps.
    fn span(&self, axis: usize, [start, end]: Ends) -> Option<[f64; 3]> {
        let (steps, count) = self.categories[axis]?;
        Some([(start * steps).ceil(), (end * steps).floor().min(count - 1.0), steps])
    }

    /// How far apart two points of a side can be, or 0 if it cannot be cut.
    pub fn width(&self, axis: usize, side: Ends) -> f64 {
        let width = self
            .span(axis, side)
            .map_or(side[1] - side[0], |[first, last, steps]| (last - first) / steps);
        if width < NARROWEST { 0.0 } else { width * self.scales[axis] }
    }

    /// The widest side of a box, and its width.
    pub fn widest(&self, sides: &[Ends]) -> (usize, f64) {
        let widths = sides.iter().enumerate().map(|(axis, &side)| (axis, self.width(axis, side)));
        widths.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
    }

    /// A place near `wanted` that leaves neither part of a side thin, nor without a category.
    pub fn cut(&self, axis: usize, side @ [start, end]: Ends, wanted: f64) -> f64 {
        match self.span(axis, side) {
            Some([first, last, steps]) => {
                ((wanted * steps).floor().clamp(first, last - 1.0) + 0.5) / steps
            }
            None => wanted.clamp(start + 0.3 * (end - start), end - 0.3 * (end - start)),
        }
    }

    /// The axes that are cut when the widest side of a box is halved this often, each with its share of parts.
    pub fn halvings(&self, sides: &[Ends], times: u32) -> Vec<(usize, usize)> {
        let (mut sides, mut parts) = (sides.to_vec(), vec![1; sides.len()]);
        for _ in 0..times {
            let (axis, _) = self.widest(&sides);
            (sides[axis][1], parts[axis]) =
                ((sides[axis][0] + sides[axis][1]) / 2.0, 2 * parts[axis]);
        }
        let is_cut = |&(axis, parts): &(usize, usize)| parts > 1 && self.categories[axis].is_none();
        parts.into_iter().enumerate().filter(is_cut).collect()
    }
}

/// The sizes for one table.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    /// The inputs along which patches are cut.
    pub inputs: usize,
    /// The centres of a patch whose surroundings are evenly filled.
    pub centres: usize,
    /// The same far past the dense solve.
    pub usual: usize,
    /// The rows in its box.
    pub core: f64,
    /// In sides of that box.
    pub margin: f64,
    /// Rows are pooled where as many of them as there are centres, each with the weight of its share of all,
    /// leave a variance of at most this multiple of such a row's noise.
    pub tolerance: f64,
}

impl Sizes {
    /// Just past the dense solve, patches are few and large, so that neither the error nor the time jumps.
    pub fn new(metric: &Metric, rows: usize, terms: usize, effort: f64) -> Sizes {
        let cube = vec![[0.0, 1.0]; metric.scales.len()];
        let inputs = metric.halvings(&cube, (rows / 64).max(2).ilog2()).len().max(1);
        let (centres, ratio, margin, tolerance) = TABLE[inputs.min(TABLE.len()) - 1];
        let share = (MOST_SAMPLES as f64 / rows as f64).min(1.0);
        let first = match inputs {
            ..=2 => 2000.0 * share.powi(3),
            3 => 2000.0 * share * share,
            _ => 3000.0 * share,
        };
        let [usual, centres] = [centres, centres.max(first)].map(|centres| {
            (centres * effort.cbrt().max(0.5)).min(MOST_CENTRES).max(4.0 * terms as f64)
        });
        Sizes {
            inputs,
            usual: usual as usize,
            centres: centres as usize,
            core: centres / ratio,
            margin,
            tolerance,
        }
    }
}
