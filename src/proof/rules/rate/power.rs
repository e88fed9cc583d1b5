//! Kernels whose spectral density falls as a power: c′(κ² + |ω|²)^(−s) ≤ ρ(ω) ≤ c|ω|^(−2s). A spline has κ = 0.
//!
//! With ν = s − d/2, and α = ν in the sup norm and α = s in L2,
//!
//! L/(k^(1/d) + β)^α ≤ width(k) ≤ e2(k) ≤ U/(k^(1/d) − b)^α.
//!
//! From below, this is the spectral tail in the sup norm, and in L2 Jensen's inequality on the box's
//! first sine functions. From above, it is piecewise polynomial interpolation, whose error on
//! exp(iω·x) is at most min(M|ω|^p, B), integrated against c|ω|^(−2s). A trend only enlarges the ball, and the
//! polynomials have at least its degree.

use rug::Integer;

use super::law::{BITS, GRID_DIGITS, Law, Setting, above, ball, rounded};
use crate::expr::{Expr, Real};
use crate::kernel::{matern_density, squared_frequency};
use crate::number::{BINARY64, Ball};
use crate::problem::{PointStream, Problem};
use crate::rules::Side;
use crate::rules::mean_square::sine_margin;
use crate::rules::norm_factor;
use crate::rules::pieces::{
    Cut, MOST_DIGITS, Pieces, displacement, gauss_nodes, mean_square_constant,
};

/// The bounds on a spectral density, for a box.
pub(super) struct Power {
    pub setting: Setting,
    /// α.
    pub order: Real,
    /// p, the nodes of a cell on each axis.
    pub nodes: u32,
    pub nu: Ball,
    kappa: Ball,
    /// c′ and c.
    density: [Ball; 2],
    /// σ, the geometric mean of the sides.
    mean_side: Real,
}

/// `constant`/(k^(1/d) + `shift`)^α, from `least` on.
pub(super) struct Bound {
    pub constant: Expr,
    pub shift: Expr,
    pub least: Integer,
}

impl Power {
    pub fn matern(setting: Setting, nu: &Real) -> Option<Power> {
        let smooth = nu.enclose(BITS);
        let (kappa, density) =
            ((2.0 * &smooth).sqrt(), matern_density(&smooth, setting.sides.len()));
        Power::new(setting, nu.clone(), kappa, [density.clone(), density])
    }

    /// 1 + t^s is at most (1 + t)^s for s ≥ 1, and at most 2^(1 − s) times that for s below 1.
    pub fn sobolev(setting: Setting, s: &Real) -> Option<Power> {
        let dimension = setting.sides.len();
        let density = (2.0 * Ball::pi(BITS)).powi(-(dimension as i64));
        let least = &density / ball(2).pow(&(1.0 - s.enclose(BITS)).positive_part());
        Power::new(setting, s - Real::from(dimension) / 2, ball(1), [least, density])
    }

    /// The spline with this power of r.
    pub fn spline(setting: Setting, power: u32) -> Option<Power> {
        let density = (2.0 * Ball::pi(BITS)).powi(-(setting.sides.len() as i64));
        Power::new(setting, Real::from(power) / 2, ball(0), [density.clone(), density])
    }

    fn new(setting: Setting, nu: Real, kappa: Ball, density: [Ball; 2]) -> Option<Power> {
        let dimension = setting.sides.len();
        let (order, nodes) = match setting.is_sup {
            true => (nu.clone(), (&nu + Real::from(1) / 2).ceil()?.max(2.into())),
            false => {
                let s = &nu + Real::from(dimension) / 2;
                (s.clone(), s.ceil()?)
            }
        };
        let volume = Expr::product(setting.sides.iter().map(Expr::from));
        let mean_side = Real::new(volume.pow(Expr::ratio(1, dimension))).ok()?;
        let nodes = nodes.to_u32()?.max(setting.free_degree.map_or(0, |degree| degree + 1));
        let nu = nu.enclose(BITS);
        Some(Power { setting, order, nodes, nu, kappa, density, mean_side })
    }

    fn dimension(&self) -> Ball {
        Ball::new(self.setting.sides.len(), BITS)
    }

    /// The volume of the unit ball.
    fn unit_volume(&self) -> Ball {
        Ball::unit_volume(self.setting.sides.len(), BITS)
    }

    /// The factor from a density ρ to the symbol of the integral operator, in rms.
    pub fn symbol_factor(&self) -> Ball {
        (2.0 * Ball::pi(BITS) / self.mean_side.enclose(BITS)).pow(&self.dimension())
    }

    fn lower(&self) -> Option<Bound> {
        let (d, nu) = (self.dimension(), &self.nu);
        let sides: Vec<Ball> = self.setting.sides.iter().map(|side| side.enclose(BITS)).collect();
        // The frequencies of k functionals fill the ball of radius R = `unit` · k^(1/d).
        let unit = squared_frequency(&sides, &ball(1)).sqrt();
        let ratio = (nu + &d / 2.0) / (2.0 * nu + 1.0);
        let least = above(&(2.0 * &self.kappa * ratio.sqrt() / &unit).pow(&d))?;
        let start = &unit * Ball::new(&least, BITS).pow(&d.recip());
        let (square, shift) = if self.setting.is_sup {
            let (small, power) = ((&self.kappa / &start).square(), ratio.max(&ball(1)));
            let rise = (small.ln_1p() * &power).exp_m1() * &ratio / power;
            (&self.density[0] * &d * self.unit_volume() / (2.0 * nu), start * rise)
        } else {
            let reach = (self.kappa.square() + (&start + sine_margin(&sides)).square()).sqrt();
            (&self.density[0] * self.symbol_factor(), reach - start)
        };
        let constant = square.sqrt() * &self.setting.factor / unit.pow(&self.order.enclose(BITS));
        Some(Bound {
            constant: rounded(&constant, Side::Lower)?,
            shift: rounded(&(shift / unit), Side::Upper)?,
            least,
        })
    }

    /// The squared error in the sup norm over c, where nodes lie 1 apart on average. Each cell has the
    /// extrema of a Chebyshev polynomial, and shares its ends.
    fn sup_square(&self) -> Ball {
        let (p, d, nu) = (ball(self.nodes), self.dimension(), &self.nu);
        let (node_polynomial, growth) = match self.nodes {
            2 => (ball(1), ball(1)),
            3 => (2.0 / ball(27).sqrt(), ball(1)),
            _ => (ball(2).pow(&(2.0 - &p)), 1.0 + 2.0 / Ball::pi(BITS) * (&p - 1.0).ln()),
        };
        let slope = node_polynomial * ((&p - 1.0) / 2.0).pow(&p) / (&p + 1.0).gamma();
        let ceiling = 1.0 + growth.pow(&d);
        let corner = (&ceiling / (slope * growth.pow(&(&d - 1.0)))).pow(&p.recip());
        let radial = &p / (2.0 * nu * (&p - nu)) / corner.pow(&(2.0 * nu));
        d * self.unit_volume() * ceiling.square() * radial
    }

    /// The same in L2, over (2π)^d c. Each cell has Gauss and Legendre's nodes, so it is p long.
    fn mean_square(&self) -> Ball {
        let (p, d) = (ball(self.nodes), self.dimension());
        let in_cells = mean_square_constant(&self.nu, self.setting.sides.len(), self.nodes);
        in_cells * p.pow(&(2.0 * &self.nu + &d)) / (2.0 * Ball::pi(BITS)).pow(&d)
    }

    /// The mean of σ over each side.
    fn mean_ratio(&self) -> Expr {
        let sides = &self.setting.sides;
        Expr::sum(sides.iter().map(|side| self.mean_side.expr() / side)) / sides.len()
    }

    /// That mean, enclosed. So many times p is b, for a grid with p points to spare on each axis.
    pub fn oblongness(&self) -> Ball {
        self.mean_ratio().evaluate(&[], BITS)
    }

    /// b. With the spacing σ/(k^(1/d) − b), the grid has at most k points.
    fn margin(&self) -> Option<Expr> {
        rounded(&(self.mean_ratio() * self.nodes).evaluate(&[], BITS), Side::Upper)
    }

    /// U, for a method with this squared error over c at the spacing 1.
    pub fn constant_of(&self, square: Ball) -> Ball {
        let scale = self.mean_side.enclose(BITS).pow(&self.order.enclose(BITS));
        (square * &self.density[1]).sqrt() * scale * &self.setting.factor
    }

    /// U, before it is rounded.
    fn upper_constant(&self) -> Ball {
        self.constant_of(match self.setting.is_sup {
            true => self.sup_square(),
            false => self.mean_square() * self.symbol_factor(),
        })
    }

    /// The number of cells on each axis that are at most `gaps` times the spacing σ/`root` long.
    pub fn cells(&self, root: &Ball, gaps: u32) -> Option<Vec<Integer>> {
        let along = |side: &Real| {
            let cells = side.enclose(BITS) * root / self.mean_side.enclose(BITS) / ball(gaps);
            cells.ceil().upper().to_integer()
        };
        self.setting.sides.iter().map(along).collect()
    }

    /// So many digits that moving the nodes adds at most `room` to the error, if the weights sum to at most `lebesgue`.
    pub fn digits(&self, problem: &Problem, lebesgue: &Ball, room: &Ball) -> Option<u32> {
        // Moved nodes would need other weights to reproduce a trend.
        let kernel = problem.unit_kernel(BINARY64).filter(|_| problem.trend().is_none())?;
        let factor: Ball = norm_factor(problem).evaluate(&[], BITS);
        let gain = lebesgue * kernel.amplitude().sqrt() * factor;
        std::iter::successors(Some(GRID_DIGITS), |digits| Some(digits + digits / 4))
            .take_while(|&digits| digits <= MOST_DIGITS)
            .find(|&digits| (displacement(&*kernel, digits) * &gain).is_at_most(room))
    }

    pub fn upper(&self) -> Option<Bound> {
        let margin = self.margin()?;
        let least = above(&margin.evaluate::<Ball>(&[], BITS).pow(&self.dimension()))?;
        Some(Bound {
            constant: rounded(&self.upper_constant(), Side::Upper)?,
            shift: -margin,
            least,
        })
    }

    fn bound(&self, side: Side) -> Option<Bound> {
        if side == Side::Lower { self.lower() } else { self.upper() }
    }

    fn at(&self, bound: &Bound, count: &Expr) -> Expr {
        let root = count.pow(Expr::ratio(1, self.setting.sides.len()));
        &bound.constant / (root + &bound.shift).pow(&self.order)
    }
}

impl Law for Power {
    fn error(&self, count: &Expr, side: Side) -> Option<(Expr, Integer)> {
        self.bound(side).map(|bound| (self.at(&bound, count), bound.least))
    }

    fn count(&self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)> {
        let bound = self.bound(side)?;
        let root = (&bound.constant / error).pow(self.order.expr().recip()) - &bound.shift;
        let limit = match side {
            Side::Lower => {
                let first = self.at(&bound, &Expr::from(&bound.least));
                Some(rounded(&first.evaluate(&[], BITS), side)?)
            }
            Side::Upper => None,
        };
        Some((root.pow(self.setting.sides.len()).ceil(), limit))
    }

    /// The nodes get so many digits that what rounding U up has added pays for moving them.
    fn grid(&self, problem: &Problem, count: u32) -> Option<PointStream> {
        let (bound, d, p) = (self.upper()?, self.dimension(), self.nodes);
        let enclosed = |constant: &Expr| constant.evaluate::<Ball>(&[], BITS);
        let root = ball(count).pow(&d.recip()) + enclosed(&bound.shift);
        let is_sup = self.setting.is_sup;
        // In the sup norm, a cell's last node is the next one's first.
        let nodes = p - u32::from(is_sup);
        let cuts =
            self.cells(&root, nodes)?.into_iter().map(|cells| Cut { cells, nodes }).collect();
        let lebesgue = if is_sup { ball(p).pow(&d) } else { ball(1) };
        let room = (enclosed(&bound.constant) - self.upper_constant())
            / root.pow(&self.order.enclose(BITS));
        let pieces = Pieces { cuts, digits: self.digits(problem, &lebesgue, &room)? };

        let extrema = |cut: &Cut, bits| {
            let angle = |j: u32| Ball::pi(bits) * f64::from(j) / f64::from(2 * cut.nodes);
            Some(Box::new((0..cut.nodes).map(|j| angle(j).sin().square()).collect()))
        };
        let points = if is_sup {
            pieces.points(problem.domain(), |cut| cut.cells.clone() * cut.nodes + 1, extrema)
        } else {
            let nodes = |cut: &Cut, bits| gauss_nodes(cut.nodes, bits).map(Box::new);
            pieces.points(problem.domain(), |cut| cut.cells.clone() * cut.nodes, nodes)
        };
        points.filter(|points| points.remaining() <= u64::from(count))
    }
}
