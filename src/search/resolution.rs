//! How a number of points is best shared among the axes.

use faer::Mat;

use super::grid::{crowd, product_grid, scatter};
use super::region::cut_grid;
use crate::kernel::{UnitKernel, least};
use crate::number::Ball;
use crate::problem::{Domain, Region};

/// For a small region, the points of its box are shared out up to this multiple of its own, and then scaled.
const MOST_MULTIPLE: f64 = 16.0;

/// Roughly the logarithm of the error that n points leave along one axis, for rising n from 1.
fn log_errors(kernel: &dyn UnitKernel, axis: usize) -> impl FnMut(usize) -> f64 {
    let log =
        |ball: Ball| if ball.is_known() { ball.upper_end().ln().to_f64() } else { f64::INFINITY };
    let log = move |ball: Ball| Some(log(ball)).filter(|log| !log.is_nan()).unwrap_or(-1e6);
    // Entry q − 1 is the logarithm of the derivative of order q over q!, while there is one.
    let (mut sizes, mut log_factorial, mut has_more) = (Vec::new(), 0.0, true);
    move |count| {
        while has_more && sizes.len() < count {
            let order = sizes.len() as u32 + 1;
            log_factorial += f64::from(order).ln();
            let size = log(kernel.derivative(axis, order)) - log_factorial;
            has_more = size.is_finite();
            sizes.extend(has_more.then_some(size));
        }
        let n = count as f64;
        let gap = Ball::new(1.0 / n, kernel.amplitude().bits());
        let rough = log(least([kernel.chord(axis, &gap), kernel.increment(axis, &gap)]));
        let piecewise = sizes
            .iter()
            .zip(1..)
            .map(|(size, q)| size + f64::from(q) * (f64::from(q) / n / 4.0).ln());
        // The last term tells axes apart when none is resolved yet.
        piecewise.fold(rough, f64::min) + 0.01 * (kernel.scale(axis) / n).ln()
    }
}

/// The numbers of points on each axis of a product grid that is about equally good on all.
pub struct Resolution {
    counts: Vec<f64>,
    /// The number of categories of each axis, or 0.
    levels: Vec<usize>,
    is_mixed: bool,
    region: Option<Region>,
    /// Roughly the logarithm of that grid's error.
    pub log_error: f64,
}

impl Resolution {
    /// For a grid of about `count` points.
    pub fn new(kernel: &dyn UnitKernel, count: usize) -> Resolution {
        Resolution::over(kernel, count, vec![0; kernel.dimension()])
    }

    /// For a grid of which about `count` points lie in a domain.
    pub fn of(domain: &Domain, kernel: &dyn UnitKernel, count: usize) -> Resolution {
        let Some(region) = domain.region() else {
            return Resolution::over(kernel, count, domain.levels());
        };
        let share = region.rough_share();
        let factor = share.recip().min(MOST_MULTIPLE);
        let mut all = Resolution::over(kernel, (count as f64 * factor) as usize, domain.levels());
        let axes: Vec<usize> = (0..all.counts.len()).filter(|&a| region.depends_on(a)).collect();
        let rest = (share * factor).powf(-1.0 / axes.len() as f64);
        axes.iter().for_each(|&axis| all.counts[axis] *= rest);
        Resolution { region: Some(region.clone()), ..all }
    }

    /// For a box where some axes have categories, all of which a grid takes.
    fn over(kernel: &dyn UnitKernel, count: usize, levels: Vec<usize>) -> Resolution {
        let mut axes: Vec<_> =
            (0..kernel.dimension()).map(|axis| log_errors(kernel, axis)).collect();
        let first = if axes.len() == 1 { count.max(1) } else { 1 };
        let mut errors: Vec<f64> = axes.iter_mut().map(|error| error(first)).collect();
        let mut counts = vec![first as f64; errors.len()];
        for axis in (0..levels.len()).filter(|&axis| levels[axis] > 0) {
            (errors[axis], counts[axis]) = (f64::NEG_INFINITY, levels[axis] as f64);
        }
        let is_rough = |axis| !kernel.derivative(axis, 12).is_known();
        let is_mixed =
            errors.len() > 1 && kernel.factors().is_some() && (0..errors.len()).any(is_rough);
        loop {
            let worst =
                (0..errors.len()).max_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0);
            if counts.iter().product::<f64>() >= count as f64 || levels[worst] > 0 {
                // Axes that are alike must not differ by the order in which they were served.
                let is_like = |a: usize, b: usize| {
                    levels[a] == levels[b]
                        && kernel.scale(a) == kernel.scale(b)
                        && f64::abs(counts[a] - counts[b]) <= 1.0
                };
                let mean = |a: usize| {
                    let alike: Vec<f64> = (0..counts.len())
                        .filter(|&b| is_like(a, b))
                        .map(|b| counts[b].ln())
                        .collect();
                    (alike.iter().sum::<f64>() / alike.len() as f64).exp()
                };
                return Resolution {
                    counts: (0..counts.len()).map(mean).collect(),
                    levels,
                    is_mixed,
                    region: None,
                    log_error: errors[worst],
                };
            }
            counts[worst] += 1.0;
            errors[worst] = axes[worst](counts[worst] as usize);
        }
    }

    /// Whether the kernel is a product with a factor of finite smoothness.
    pub fn is_mixed(&self) -> bool {
        self.is_mixed
    }

    /// Whether its grids are cut to a region.
    pub fn is_of_region(&self) -> bool {
        self.region.is_some()
    }

    /// The number of points on one axis, which need not be whole.
    pub fn count(&self, axis: usize) -> f64 {
        self.counts[axis]
    }

    /// The numbers of points on each axis, at least 2, for about `total` in these proportions.
    pub fn shares(&self, total: f64) -> Vec<usize> {
        let free = self.levels.iter().filter(|&&count| count == 0).count() as f64;
        let within = |(axis, count): (usize, &f64)| {
            let [start, end] = self.region.as_ref().map_or([0.0, 1.0], |own| own.hull()[axis]);
            count * (end - start)
        };
        let counts: Vec<f64> = self.counts.iter().enumerate().map(within).collect();
        let factor = (total / counts.iter().product::<f64>()).powf(1.0 / free);
        let share = |(count, &level): (&f64, &usize)| match level {
            0 => (count * factor).round().max(2.0) as usize,
            _ => level,
        };
        counts.iter().zip(&self.levels).map(share).collect()
    }

    /// A grid of about `total` points that includes the boundary. On the `halved` axes only the points
    /// below ½ are listed. Points in rows are a poor sample of a [mixed](Resolution::is_mixed)
    /// kernel, so for that they are shaken.
    pub fn grid(&self, total: f64, crowding: f64, halved: &[usize]) -> Mat<f64> {
        let Some(region) = &self.region else { return self.whole_grid(total, crowding, halved) };
        cut_grid(region, total, |all| (self.whole_grid(all, crowding, &[]), self.shares(all)))
    }

    fn whole_grid(&self, total: f64, crowding: f64, halved: &[usize]) -> Mat<f64> {
        let mut sizes = self.shares(total);
        halved.iter().for_each(|&axis| sizes[axis] = sizes[axis].next_multiple_of(2));
        let listed = |(axis, &size): (usize, &usize)| {
            (0..size >> usize::from(halved.contains(&axis))).map(|i| i as f64).collect()
        };
        let indices = product_grid(&sizes.iter().enumerate().map(listed).collect::<Vec<_>>());
        let offsets = self.is_mixed.then(|| scatter(indices.nrows(), sizes.len()));
        Mat::from_fn(indices.nrows(), sizes.len(), |i, axis| {
            let (index, last) = (indices[(i, axis)], sizes[axis] as f64 - 1.0);
            if self.levels[axis] > 0 {
                return index / (self.levels[axis] - 1).next_power_of_two() as f64;
            }
            let offset = offsets
                .as_ref()
                .filter(|_| index > 0.0 && index < last)
                .map_or(0.0, |all| all[(i, axis)] - 0.5);
            // The offsets of the first and last inner rows reach the boundary.
            let stretch = if self.is_mixed && last > 1.0 {
                ((index + offset - 0.5) / (last - 1.0)).clamp(0.0, 1.0)
            } else {
                index / last
            };
            crowd(stretch, crowding)
        })
    }

    /// The fewest points on an axis, up to `most`, that reach about the error exp(`log_error`).
    pub fn count_for(kernel: &dyn UnitKernel, axis: usize, log_error: f64, most: usize) -> usize {
        let mut error = log_errors(kernel, axis);
        (1..most).find(|&count| error(count) <= log_error).unwrap_or(most)
    }
}
