//! The formulas of mixed.rs with sharper constants, and for splines on an interval. There, in L2, both sides have the same one.
//!
//! From below, sines that are flat at both ends bound each eigenvalue of an axis, and a volume counts their products
//! in a hyperbolic cross. From above, an even grid has points that merge at its ends, and a sparse grid is counted
//! level by level. Each constant is the worst over a ladder of counts, and over a tail in which it improves.

use rug::Integer;

use super::law::{BITS, GRID_DIGITS, Law, ball};
use super::mixed::{Bound, Mixed};
use crate::expr::{Expr, Real};
use crate::kernel::Kernel;
use crate::number::Ball;
use crate::problem::{PointStream, Problem};
use crate::rules::Side;

const MOST_AXES: usize = 16;
/// The level, or the logarithm of the product, at which the tail begins.
const TAIL: usize = 64;

/// A kernel and its box.
pub(super) struct Crosses<'a>(Mixed<'a>);

fn factorial(n: usize) -> Ball {
    (Ball::new(n, BITS) + 1.0).gamma()
}

fn binomial(n: usize, k: usize) -> Ball {
    Ball::new(&Integer::from(n).binomial(k as u32), BITS)
}

/// At most k/(T (ln k)ᵐ) for every real k ≥ 2, where T is such that more than k tuples of m + 1 whole numbers
/// from `first` have a product of at most T.
fn least_density(m: usize, first: u32) -> Option<Ball> {
    let (d, corner) = (m as i64 + 1, ball(first).powi(m as i64 + 1));
    // There are more than `corner` · exp(u) · share(u) tuples for T = `corner` · exp(u).
    let share = |u: &Ball| u.powi(d) / (factorial(m) * (u + d as f64));
    let mut u = Ball::new(TAIL, BITS);
    let mut least = share(&u) / (&u + corner.ln() + u.ln() * m as f64).powi(m as i64);
    loop {
        let logarithm = &u + (&corner * share(&u)).ln();
        if logarithm.is_at_most(&ball(2).ln()) {
            return Some(least);
        }
        u = (u * (31.0 / 32.0)).lower_end();
        least = Some(least.min(&(share(&u) / logarithm.powi(m as i64)))).filter(Ball::is_known)?;
    }
}

/// The points of the sparse grids whose levels sum to at most 0, 1, ..., `TAIL`, if level 0 has `first` on an axis.
fn sparse_counts(dimension: usize, first: u32) -> Vec<Integer> {
    let new =
        |level: usize| if level == 0 { first.into() } else { Integer::from(1) << (level - 1) };
    let mut counts = vec![Integer::from(1); TAIL + 1];
    for _ in 0..dimension {
        let longer = |sum: usize| (0..=sum).map(|level| new(level) * &counts[sum - level]).sum();
        counts = (0..=TAIL).map(longer).collect();
    }
    counts
}

impl<'a> Crosses<'a> {
    pub fn new(mixed: Mixed<'a>) -> Option<Crosses<'a>> {
        (mixed.axes.len() <= MOST_AXES).then_some(Crosses(mixed))
    }

    /// c and the shift, such that eigenvalue j of an axis, from 1, is at least (c/(j + shift))^(2s).
    fn spectrum(&self, side: &Real) -> Option<(Ball, u32)> {
        let conditions = self.0.order.ceil()?.to_u32()? / 2 * 2;
        Some(match self.0.kernel {
            Kernel::Korobov { .. } if Real::from(1).is_at_most(side) => (ball(2), 1),
            Kernel::Korobov { .. } => (side.enclose(BITS).min(&ball(1)) * 2.0, conditions + 2),
            _ => (side.enclose(BITS) / Ball::pi(BITS), conditions),
        })
    }

    fn lower(&self) -> Option<Bound> {
        let Crosses(mixed) = self;
        let (s, m, is_sup) =
            (mixed.order.enclose(BITS), mixed.axes.len() - 1, mixed.setting.is_sup);
        let (mut constant, mut first) = (ball(1), 1);
        for side in &mixed.setting.sides {
            let (scale, shift) = self.spectrum(side)?;
            constant = constant * scale.pow(&s) / side.enclose(BITS).sqrt();
            first = first.max(shift + 1);
        }
        let spare = (&s * 2.0 - 1.0).recip();
        if is_sup {
            constant = constant * spare.sqrt();
        }
        if m > 0 {
            let stretch = if is_sup { spare + 1.0 } else { ball(1) };
            constant = constant * (least_density(m, first)? / stretch).pow(&s);
        }
        Some(Bound {
            constant: mixed.constant(constant, Side::Lower)?,
            logarithms: &mixed.order * Real::from(m),
            rate: mixed.rate(&mixed.order),
            shift: if m == 0 { first as i32 } else { 0 },
            least: if m == 0 { 0 } else { 2 },
        })
    }

    /// Trigonometric interpolation on one period, in the sup norm. It serves every α.
    fn trigonometric(&self) -> Option<Bound> {
        let Crosses(mixed) = self;
        let rate = mixed.rate(&mixed.order);
        let r = rate.enclose(BITS);
        let constant = mixed.constant(ball(2).pow(&r) * 2.0 / r.sqrt(), Side::Upper)?;
        Some(Bound { constant, logarithms: 0.into(), rate, shift: -1, least: 2 })
    }

    fn upper(&self) -> Option<Bound> {
        let Crosses(mixed) = self;
        let (m, is_periodic) = (mixed.axes.len() - 1, mixed.is_periodic());
        // Between these orders, Wirtinger's inequality gives the smaller constant.
        let is_near_one =
            Real::from(1).is_at_most(&mixed.order) && mixed.order.is_below(&(Real::from(13) / 10));
        if m == 0 && is_periodic && mixed.setting.is_sup && !is_near_one {
            return self.trigonometric();
        }
        let order = mixed.usable_order()?;
        let first = if is_periodic { 1 } else { 2 * (order.floor()?.to_u32()?.max(2) - 1) };
        let rate = mixed.rate(&order);
        let logarithms = (&rate + Real::from(1) / 2) * Real::from(m);
        if m == 0 {
            let constant = mixed.constant(mixed.even(&mixed.axes[0], &order)?, Side::Upper)?;
            return Some(Bound {
                constant,
                logarithms,
                rate,
                shift: 1 - first as i32,
                least: first,
            });
        }

        let (r, c) = (rate.enclose(BITS), logarithms.enclose(BITS));
        let (mut parts, mut trivial) = (ball(1), ball(1));
        for axis in mixed.axes {
            let height = mixed.height(axis);
            let part = height.max(&(mixed.even(axis, &order)? * ball(2).pow(&r)));
            parts = parts * part / (1.0 - ball(4).pow(&-&r)).sqrt();
            trivial = trivial * height;
        }
        // The error of the grid whose levels sum to less than this one.
        let error = |level: usize| {
            &parts * binomial(level + m, m).sqrt() / (&r * ball(2).ln() * level as f64).exp()
        };
        let weight = |count: &Ball, logarithm: Ball| (count.ln() * &r - logarithm.ln() * &c).exp();
        let at = |count: &Integer| {
            let count = Ball::new(count, BITS);
            weight(&count, count.ln())
        };

        let level = TAIL + 1;
        let with_new_points = |axes: usize| {
            binomial(m + 1, axes)
                * ball(first).powi((m + 1 - axes) as i64)
                * Ball::new(level, BITS)
                    .powi(axes as i64 - 1)
                    .times_power_of_two((level + 1 - axes) as i32)
                / factorial(axes - 1)
        };
        let most =
            (1..=m + 1).map(with_new_points).fold(ball(first).powi(m as i64 + 1), |a, b| a + b);
        let mut constant = error(level) * weight(&most, ball(2).ln() * TAIL as f64);
        let mut fewest = Integer::from(2);
        for (level, count) in sparse_counts(m + 1, first).into_iter().enumerate() {
            if fewest < count {
                let worst = at(&fewest).max(&at(&(count.clone() - 1)));
                constant = constant.max(&(error(level).min(&trivial) * worst));
                fewest = count;
            }
        }
        let constant = mixed.constant(constant, Side::Upper)?;
        Some(Bound { constant, logarithms, rate, shift: 0, least: 2 })
    }

    fn bound(&self, side: Side) -> Option<Bound> {
        if side == Side::Lower { self.lower() } else { self.upper() }
    }
}

impl Law for Crosses<'_> {
    fn error(&self, count: &Expr, side: Side) -> Option<(Expr, Integer)> {
        self.bound(side).map(|bound| bound.error(count))
    }

    fn count(&self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)> {
        self.bound(side)?.count(error, side)
    }

    /// Only an even grid on an interval is listed, if no points merge and its ends are decimals.
    fn grid(&self, problem: &Problem, count: u32) -> Option<PointStream> {
        let Crosses(mixed) = self;
        // The gaps are then within 10⁻⁸ of even.
        let digits = GRID_DIGITS.max(count.checked_ilog10()? + 10);
        let ends = mixed.even_grid(problem, 2, digits)?.flatten().map(Real::from);
        let is_exact = ends.eq([mixed.axes[0].lower(), mixed.axes[0].upper()].map(Real::clone));
        let is_plain = !mixed.is_periodic() && mixed.usable_order()?.is_at_most(&2.into());
        mixed.even_grid(problem, count, digits).filter(|_| is_exact && is_plain)
    }
}
