//! How far a small function of the space can be from its chord.
//!
//! **Statement.** Let ‖f‖ ≤ 1 and |f| ≤ M, and take a segment of length h along an axis. There f is
//! within the kernel's own [`chord`](UnitKernel::chord) bound of its chord. Also, let the segment lie
//! in a window of length δ, and let D bound the derivative of order n = p + 1 ≥ 3. Then f is within
//!
//! ```text
//! (h/δ)² C (M + ρ)/2 + min(2ρ, h² D δⁿ⁻²/(8 (n − 2)!)),     ρ = 2 (δ/4)ⁿ D/n!
//! ```
//!
//! of its chord. With the window as [−1, 1] and s² = 1 − x² at the segment's outer end x,
//! C = min(p²(p² − 1)/3, (p² + p|x|/s)/s²).
//!
//! **Proof.** Interpolate f at the window's n Chebyshev roots. The remainder is at most ρ, and by
//! Rolle's theorem its second derivative is at most D δⁿ⁻²/(n − 2)!. The polynomial is at most M + ρ,
//! so its second derivative is at most C (M + ρ)(2/δ)², by Markov's inequality, or by Bernstein's in
//! the angle arccos x. A function is within h²/8 times its second derivative of its chord.

use rustc_hash::FxHashMap;

use super::Cell;
use super::differences::{Loss, kernel_losses, trend_losses};
use crate::kernel::UnitKernel;
use crate::number::{BINARY64, Ball, Ball64, Enclosure};
use crate::problem::{Problem, Region};

/// The highest order of derivative that is tried.
const HIGHEST_ORDER: u32 = 1000;
/// A loss that is not worth a search for room in a region.
const NEGLIGIBLE: f64 = 1e-3;

/// A window's length δ, a degree p, and upper bounds on ρ and on the remainder's second derivative.
struct Window {
    length: f64,
    degree: f64,
    remainder: f64,
    curvature: f64,
}

/// The bounds along one axis, in units of 2^`unit`. Of those that hold, it picks the best for M = 1.
pub struct Windows<'a> {
    kernel: Option<&'a dyn UnitKernel>,
    axis: usize,
    unit: i32,
    windows: Vec<Window>,
    chords: [Option<f64>; 32],
    /// By level, from [differences](super::differences).
    table: Vec<Loss>,
    /// By the bits of a side's middle, which determines the side.
    losses: FxHashMap<u64, Loss>,
    /// The same in a region, and by the ends of the room that it leaves.
    confined: FxHashMap<[u64; 3], Loss>,
}

impl<'a> Windows<'a> {
    pub fn new(kernel: &'a dyn UnitKernel, axis: usize, unit: i32) -> Windows<'a> {
        let windows =
            Windows::all(|order| kernel.derivative(axis, order).times_power_of_two(-unit));
        let table = kernel_losses(kernel, axis, unit);
        Windows { kernel: Some(kernel), unit, windows, ..Windows::from_table(axis, table) }
    }

    /// For any function whose derivatives along the axis have these bounds, by order.
    pub fn of_function(axis: usize, derivative: impl Fn(u32) -> Ball) -> Windows<'a> {
        let bend = Ball64::from_ball(derivative(2)) / 8.0;
        let loss = |level| Loss::absolute((bend / (1u64 << (2 * level)) as f64).upper());
        Windows {
            windows: Windows::all(derivative),
            ..Windows::from_table(axis, (0..32).map(loss).collect())
        }
    }

    fn all(derivative: impl Fn(u32) -> Ball) -> Vec<Window> {
        // Lengths 1, 3/4, 1/2, 3/8, ..., each with the orders at which ρ is a small part of M.
        let mut lengths: Vec<f64> =
            (0..40).map(|i| [1.0, 0.75][i % 2] / f64::from(1 << (i / 2))).collect();
        let (mut windows, mut factorial) = (Vec::new(), Ball::new(2, BINARY64));
        for order in 3..=HIGHEST_ORDER {
            let n = f64::from(order);
            factorial = factorial * n;
            let size = derivative(order).with_bits(BINARY64) / &factorial;
            if !size.is_known() || lengths.is_empty() {
                break;
            }
            let log_size = size.upper_end().ln().upper_f64();
            lengths.retain(|&length| {
                let log_remainder = log_size + n * (length / 4.0).ln();
                if log_remainder < 0.0 {
                    let power = Ball::new(length, BINARY64).powi(i64::from(order) - 2) * &size;
                    let remainder =
                        (&power * length * length).times_power_of_two(1 - 2 * order as i32);
                    let (remainder, curvature) =
                        (remainder.upper_f64(), (power * n * (n - 1.0)).upper_f64());
                    windows.push(Window { length, degree: n - 1.0, remainder, curvature });
                }
                log_remainder > -9.0
            });
        }
        windows
    }

    /// The same for the functions of a problem with a trend or with categories.
    ///
    /// A linear function is its own chord, and a quadratic has no derivative of order 3. A cell that spans
    /// at most one step between categories has each of its categories at an end.
    pub fn of(
        problem: &Problem,
        kernel: &'a dyn UnitKernel,
        axis: usize,
        unit: i32,
    ) -> Windows<'a> {
        let (own, degree) =
            (&problem.domain().axes()[axis], problem.trend().map_or(0, |it| it.degree()));
        if own.categories().is_some() {
            let steps = own.upper().to_f64();
            let loss = |level| if f64::from(1u32 << level) >= steps { 0.0 } else { f64::INFINITY };
            return Windows::from_table(axis, (0..32).map(loss).map(Loss::absolute).collect());
        }
        let windows = Windows::new(kernel, axis, unit);
        match kernel.spline().is_some() || degree > 1 {
            true => {
                Windows { kernel: None, table: trend_losses(kernel, axis, unit, degree), ..windows }
            }
            false => windows,
        }
    }

    /// With no bounds but these, by level.
    pub fn from_table(axis: usize, table: Vec<Loss>) -> Windows<'a> {
        let (windows, losses, confined) = Default::default();
        Windows {
            kernel: None,
            axis,
            unit: 0,
            windows,
            chords: [None; 32],
            table,
            losses,
            confined,
        }
    }

    /// The kernel's own bound, and that of the table if there is one.
    fn plain_losses(&mut self, cell: &Cell) -> (Loss, Option<Loss>) {
        let chord = *self.chords[cell.level(self.axis)].get_or_insert_with(|| {
            let Some(kernel) = self.kernel else { return f64::INFINITY };
            let width = Ball::new(cell.width(self.axis), kernel.amplitude().bits());
            kernel.chord(self.axis, &width).times_power_of_two(-self.unit).upper_f64()
        });
        (Loss::absolute(chord), self.table.get(cell.level(self.axis)).copied())
    }

    /// The loss on a cell, where |f| ≤ M on the whole cube.
    pub fn loss(&mut self, cell: &Cell) -> Loss {
        let (chord, tabled) = self.plain_losses(cell);
        let (plain, (start, end)) =
            (tabled.into_iter().fold(chord, Loss::or), cell.side(self.axis));
        if self.windows.is_empty() {
            return plain;
        }
        let best = || best_window(&self.windows, plain, (start, end), (0.0, 1.0));
        *self.losses.entry((start + end).to_bits()).or_insert_with(best)
    }

    /// Bounds the derivative of an order above 2, over that order's factorial. It may be infinite.
    pub fn taylor_size(&self, order: u32) -> f64 {
        let Some(kernel) = self.kernel else { return f64::INFINITY };
        let size = kernel.derivative(self.axis, order).times_power_of_two(-self.unit);
        (2..=order).fold(size, |size, factor| size / f64::from(factor)).upper_f64()
    }

    /// Whether only a bound on |f| over the whole cube limits the loss on a cell that leaves a region.
    pub fn needs_ceiling(&self) -> bool {
        self.kernel.is_none() && self.table.iter().any(|loss| loss.relative > 0.0)
    }

    /// The loss on a cell, where |f| ≤ `ceiling` on the cube, and |f| ≤ M only on a region. That is given if the
    /// cell lies inside it.
    pub fn loss_within(&mut self, cell: &Cell, region: Option<&Region>, ceiling: f64) -> Loss {
        let (chord, tabled) = self.plain_losses(cell);
        let settled = |loss: Loss| match loss.relative {
            0.0 => loss,
            share => Loss::absolute((Ball64::from(share) * ceiling + loss.absolute).upper()),
        };
        let plain = tabled.map(settled).into_iter().fold(chord, Loss::or);
        let may_gain = !self.windows.is_empty() && plain.absolute > NEGLIGIBLE;
        let Some(region) = region.filter(|_| may_gain) else { return plain };
        let (side, room) = (cell.side(self.axis), cell.stretch(region, self.axis));
        let key = [side.0 + side.1, room.0, room.1].map(f64::to_bits);
        *self.confined.entry(key).or_insert_with(|| best_window(&self.windows, plain, side, room))
    }
}

/// The best of `plain` and the losses on a side from the windows that fit between the ends of `room`.
fn best_window(windows: &[Window], plain: Loss, side: (f64, f64), room: (f64, f64)) -> Loss {
    windows.iter().fold(plain, |best, window| {
        let may_win = window.least_loss(side.1 - side.0) <= best.absolute + best.relative;
        may_win.then(|| window.loss(side, room)).flatten().map_or(best, |loss| best.or(loss))
    })
}

impl Window {
    fn markov(&self) -> Ball64 {
        let square = Ball64::from(self.degree).square();
        square * (square - 1.0) / 3.0
    }

    /// Roughly the least loss on a segment of this width. It only decides which windows are tried.
    fn least_loss(&self, width: f64) -> f64 {
        let remainder = (width * width * self.curvature / 8.0).min(2.0 * self.remainder);
        0.999 * ((width * self.degree / self.length).powi(2) / 2.0 + remainder)
    }

    /// The loss on [start, end] with this window as nearly centred on it as [first, last] allows.
    fn loss(&self, (start, end): (f64, f64), (first, last): (f64, f64)) -> Option<Loss> {
        // These are exact: every number is a multiple of 2⁻³² below 2.
        let (width, half) = (end - start, self.length / 2.0);
        if self.length > last - first {
            return None;
        }
        let middle = ((start + end) / 2.0).clamp(first + half, last - half);
        let reach = (end - middle).max(middle - start);
        if width * self.degree > 2.0 * self.length || reach > half {
            return None;
        }
        let (x, p) = (Ball64::from(reach) / half, Ball64::from(self.degree));
        let sine_squared = -x.square() + 1.0;
        let bernstein = (p.square() + p * x / sine_squared.sqrt()) / sine_squared;
        let relative = (Ball64::from(width) / self.length).square()
            * self.markov().upper().min(bernstein.upper())
            / 2.0;
        let remainder =
            (Ball64::from(width).square() * self.curvature / 8.0).upper().min(2.0 * self.remainder);
        Some(Loss {
            absolute: (relative * self.remainder + remainder).upper(),
            relative: relative.upper(),
        })
    }
}
