//! Products of one kernel of smoothness s over the axes: `anchored`, `korobov`, `brownian` and `bridge`.
//!
//! With r = s in L2 and r = s − ½ in the sup norm, and m = d − 1,
//!
//! L (ln k)^(ms)/kʳ ≤ width(k) ≤ e2(k) ≤ U (ln k)^(m(r + ½))/kʳ.
//!
//! From below, this counts products of the axes' eigenvalues. From above, it is a sparse grid of even grids.

use rug::Integer;

use super::law::{BITS, GRID_DIGITS, Law, Setting, ball, rounded};
use crate::expr::{Expr, Real};
use crate::kernel::Kernel;
use crate::number::Ball;
use crate::problem::{Axis, PointStream, Problem};
use crate::rules::Side;
use crate::rules::pieces::{Cut, Pieces};
use crate::rules::sup_norm::bump_eigenvalue;

/// A kernel and its box.
pub(super) struct Mixed<'a> {
    pub setting: Setting,
    pub kernel: &'a Kernel,
    pub axes: &'a [Axis],
    /// s.
    pub order: Real,
}

/// `constant` (ln k)^`logarithms`/(k + `shift`)^`rate`, from `least` on.
pub(super) struct Bound {
    pub constant: Expr,
    pub logarithms: Real,
    pub rate: Real,
    pub shift: i32,
    pub least: u32,
}

impl Bound {
    /// See [`Law::error`].
    pub fn error(self, count: &Expr) -> (Expr, Integer) {
        let Bound { constant, logarithms, rate, shift, least } = self;
        let growth = if logarithms.is_zero() { 1.into() } else { count.log().pow(&logarithms) };
        (constant * growth / (count + shift).pow(&rate), least.into())
    }

    /// See [`Law::count`].
    pub fn count(self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)> {
        let Bound { constant, logarithms, rate, shift, least } = self;
        let (root, power) =
            ((&constant / error).pow(rate.expr().recip()), logarithms.expr() / &rate);
        let (count, first) = match side {
            _ if logarithms.is_zero() => (root - shift, ball(least as i32 + shift)),
            Side::Lower => (&root * root.log().pow(power), ball(2).exp()),
            Side::Upper => {
                let margin = (&power * (2 * &power).log()).evaluate(&[], BITS);
                (&root * (2 * (root.log() + rounded(&margin, side)?)).pow(power), ball(1))
            }
        };
        let limit = constant.evaluate::<Ball>(&[], BITS) / first.pow(&rate.enclose(BITS));
        Some((count.ceil(), Some(rounded(&limit, Side::Lower)?)))
    }
}

impl<'a> Mixed<'a> {
    /// There is none where a closed form is sharper.
    pub fn new(setting: Setting, kernel: &'a Kernel, axes: &'a [Axis]) -> Option<Mixed<'a>> {
        let order = match kernel {
            Kernel::Anchored { s } => Real::from(*s),
            Kernel::Korobov { alpha } => alpha.clone(),
            Kernel::Brownian | Kernel::Bridge => 1.into(),
            _ => return None,
        };
        let is_markov = order == 1.into() && !matches!(kernel, Kernel::Korobov { .. });
        (axes.len() > 1 || !is_markov).then_some(Mixed { setting, kernel, axes, order })
    }

    /// On an interval, a spline with its own trend bounds one derivative, as `anchored` does. Only crosses.rs takes it.
    pub fn spline(
        setting: Setting,
        kernel: &'a Kernel,
        axes: &'a [Axis],
        power: u32,
    ) -> Option<Mixed<'a>> {
        let suits = axes.len() == 1 && power % 2 == 1 && setting.free_degree == Some(power / 2);
        suits.then(|| Mixed { setting, kernel, axes, order: power.div_ceil(2).into() })
    }

    /// The even grid of an interval, with its ends.
    pub fn even_grid(&self, problem: &Problem, count: u32, digits: u32) -> Option<PointStream> {
        let cells = count.checked_sub(1).filter(|cells| *cells > 0 && self.axes.len() == 1)?;
        let pieces = Pieces { cuts: vec![Cut { cells: cells.into(), nodes: 1 }], digits };
        let nodes = |_: &Cut, bits| Some(Box::new(vec![Ball::new(0, bits)]));
        pieces.points(problem.domain(), |cut| cut.cells.clone() + 1, nodes)
    }

    pub fn rate(&self, order: &Real) -> Real {
        if self.setting.is_sup { order - Real::from(1) / 2 } else { order.clone() }
    }

    /// The constant with the problem's factor, unless it is too long to write out.
    pub fn constant(&self, constant: Ball, side: Side) -> Option<Expr> {
        let constant = constant * &self.setting.factor;
        constant.lower().get_exp().filter(|exponent| exponent.abs() < 1 << 14)?;
        rounded(&constant, side)
    }

    fn lower(&self) -> Option<Bound> {
        let (m, is_sup) = (self.axes.len() - 1, self.setting.is_sup);
        let mut square = ball(1);
        for side in self.setting.sides.iter().map(|side| side.enclose(BITS)) {
            square = square * bump_eigenvalue(self.kernel, &side, &ball(1))? / side;
        }
        let doublings = if m == 0 { 0 } else { m as i32 + 1 } + i32::from(is_sup);
        let spread = (Ball::new(m, BITS) + 1.0).gamma().times_power_of_two(doublings);
        Some(Bound {
            constant: self
                .constant(square.sqrt() / spread.pow(&self.order.enclose(BITS)), Side::Lower)?,
            logarithms: &self.order * Real::from(m),
            rate: self.rate(&self.order),
            shift: i32::from(m == 0 && !is_sup),
            least: if m == 0 { 1 } else { 2 },
        })
    }

    /// Bounds √K(x, x) on one axis.
    pub fn height(&self, axis: &Axis) -> Ball {
        let twice = self.order.enclose(BITS) * 2.0;
        let square = match self.kernel {
            Kernel::Korobov { .. } => &twice * 2.0 / (&twice - 1.0) + 1.0,
            _ => {
                axis.upper().enclose(BITS).pow(&(&twice - 1.0))
                    / ((&twice - 1.0) * (twice / 2.0).gamma().square())
            }
        };
        square.sqrt()
    }

    /// Whether the box is one period of Korobov's kernel.
    pub fn is_periodic(&self) -> bool {
        matches!(self.kernel, Kernel::Korobov { .. })
            && self.setting.sides.iter().all(|side| *side == 1.into())
    }

    /// The order that even grids reach: s on a period, and else its whole part. It is at least 1.
    pub fn usable_order(&self) -> Option<Real> {
        let whole = self.order.floor()?.to_u32().filter(|whole| *whole > 0)?;
        Some(if self.is_periodic() { self.order.clone() } else { whole.into() })
    }

    /// The error of an even grid times its gaps to the power r, where each derivative up to `order` gains π over
    /// a gap. The listed grid's gaps are a little longer.
    pub fn even(&self, axis: &Axis, order: &Real) -> Option<Ball> {
        let (t, pi, side) = (order.enclose(BITS), Ball::pi(BITS), axis.side().enclose(BITS));
        let (wave, periods) = (&side * (1.0 + 1e-8) / &pi, Ball::new(&axis.side().ceil()?, BITS));
        let derivative = match self.kernel {
            Kernel::Korobov { .. } => (&pi * 2.0).pow(&t) * periods.sqrt(),
            _ => ball(1),
        };
        let slope = derivative * wave.pow(&(t - 1.0));
        Some(if self.setting.is_sup {
            slope * (wave * pi).sqrt() / 2.0
        } else {
            slope * wave / side.sqrt()
        })
    }

    fn upper(&self) -> Option<Bound> {
        let order = self.usable_order()?;
        let (whole, rate) = (order.floor()?.to_u32()?, self.rate(&order));
        let (gaps, rolle) = match self.is_periodic() {
            true => (1, ball(1)),
            false => (whole.max(2) - 1, ball(whole).gamma().times_power_of_two(whole as i32 - 1)),
        };
        let even = |axis: &Axis| Some(self.even(axis, &order)? * &rolle);
        let (m, r) = (self.axes.len() - 1, rate.enclose(BITS));
        let logarithms = (&rate + Real::from(1) / 2) * Real::from(m);
        if m == 0 {
            let constant = self.constant(even(&self.axes[0])?, Side::Upper)?;
            return Some(Bound { constant, logarithms, rate, shift: -1, least: gaps + 1 });
        }
        let each = ball(gaps + 1).pow(&r) / (1.0 - ball(4).pow(&-&r)).sqrt();
        let mut constant = ball(2).pow(&r) / ball(2).ln().pow(&logarithms.enclose(BITS));
        for axis in self.axes {
            constant = constant
                * self.height(axis).max(&(even(axis)? * (2.0 / ball(gaps)).pow(&r)))
                * &each;
        }
        Some(Bound {
            constant: self.constant(constant, Side::Upper)?,
            logarithms,
            rate,
            shift: 0,
            least: 2,
        })
    }

    fn bound(&self, side: Side) -> Option<Bound> {
        if side == Side::Lower { self.lower() } else { self.upper() }
    }
}

impl Law for Mixed<'_> {
    fn error(&self, count: &Expr, side: Side) -> Option<(Expr, Integer)> {
        self.bound(side).map(|bound| bound.error(count))
    }

    fn count(&self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)> {
        self.bound(side)?.count(error, side)
    }

    /// Only the even grid of an interval is listed. Up to 10,000 points, its gaps are within 10⁻⁸ of even.
    fn grid(&self, problem: &Problem, count: u32) -> Option<PointStream> {
        self.even_grid(problem, count, GRID_DIGITS)
    }
}
