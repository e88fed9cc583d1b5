//! e2 from above in L2, for the kernels of power.rs, by an even lattice in a frame of Gauss's cells.
//!
//! With x = k^(1/d), and b₀ as in power.rs,
//!
//! e2(k) ≤ U/max(x − b, c(x − b₀))ˢ.
//!
//! The second entry is the bound of power.rs, which serves until the frame is a small share of the points. Inside
//! the frame, each gap of the lattice takes the polynomial through the 2g + 2 nearest nodes on each axis.

use rug::Integer;

use super::law::{BITS, Law, ball, rounded};
use super::power::Power;
use crate::expr::Expr;
use crate::number::Ball;
use crate::problem::{PointStream, Problem};
use crate::rules::Side;
use crate::rules::pieces::{Cut, Pieces, gauss_nodes, mean_square_constant};

/// With more axes or a higher order, the frame never pays at a count that anyone asks for.
const MOST_AXES: usize = 8;
const HIGHEST_ORDER: u32 = 24;
/// The aliases are summed one by one out to this many times π.
const REACH: usize = 8;
/// The lattice's squared error is at least this many times the frame's.
const SHARE: f64 = 4.0;

/// The box is cut into blocks. Those at its boundary are the frame.
pub(super) struct Framed {
    power: Power,
    /// g, the lattice's gaps in a block on each axis.
    gaps: u32,
    /// The frame's cells in a block on each axis, and their nodes.
    frame: [u32; 2],
    /// U, before it is rounded.
    exact: Ball,
    /// U, b and c.
    constant: Expr,
    margin: Expr,
    slope: Expr,
}

/// μ, such that a wave of frequency t is interpolated with a root mean square error of at most μ|t|^`order`. The
/// order is below the 2g + 2 nodes.
fn wave_constant(gaps: u32, order: &Ball) -> Ball {
    let (nodes, outer) = (ball(2 * gaps + 2), |j: u32| ball(f64::from(j) + 0.5).square());
    let polynomial = (1..=gaps).fold(ball(30).sqrt().recip(), |product, j| product * outer(j));
    let spare = &nodes - order;
    let peak = (&spare * 12.0 / ((&nodes - 1.0) * ball(1).exp())).pow(&(spare / 2.0));
    polynomial / nodes.gamma() * peak / order
}

/// Bounds Σ 4 max(|ω|, `corner`)^(−2s) over any shift of the lattice 2πℤᵈ.
fn alias_sum(dimension: usize, nu: &Ball, corner: &Ball) -> Ball {
    let (d, pi, last) = (Ball::new(dimension, BITS), Ball::pi(BITS), REACH * REACH);
    let s = nu + &d / 2.0;
    // The tuples of whole numbers from 0, by the sum of their squares.
    let mut counts = vec![0u64; last + 1];
    counts[0] = 1;
    for _ in 0..dimension {
        let longer = |sum: usize| (0..=sum.isqrt()).map(|n| counts[sum - n * n]).sum();
        counts = (0..=last).map(longer).collect();
    }
    // Of any three points, one is at least √2 π from the origin.
    (counts[1], counts[2]) = (1, counts[2] + counts[1] - 1);
    let fall = |square: &Ball| (-&s * square.ln()).exp();
    let (floor, reach) = ((corner / &pi).square(), Ball::new(REACH, BITS));
    let term = |sum: usize| fall(&floor.max(&Ball::new(sum, BITS))) * Ball::new(counts[sum], BITS);
    let near = (0..=last).filter(|&sum| counts[sum] > 0).fold(ball(0), |all, sum| all + term(sum));
    let enclosing = Ball::unit_volume(dimension, BITS) * ((&reach + d.sqrt()) / 2.0).pow(&d);
    let inside = Ball::new(counts.iter().sum::<u64>(), BITS);
    let far = (enclosing * &s / nu - inside) * fall(&reach.square());
    (near + far) * fall(&pi.square()) * 4.0
}

impl Framed {
    /// There is none in the sup norm, or where it gains nothing.
    pub fn new(power: Power) -> Option<Framed> {
        let (dimension, least) = (power.setting.sides.len(), power.nodes);
        if power.setting.is_sup || dimension > MOST_AXES || least > HIGHEST_ORDER {
            return None;
        }
        let (d, s) = (Ball::new(dimension, BITS), power.order.enclose(BITS));
        let order = s.max(&ball(2));
        let stencils = (least.div_ceil(2)..=least).map(|gaps| (wave_constant(gaps, &order), gaps));
        let (wave, gaps) = stencils.min_by(|a, b| a.0.upper_f64().total_cmp(&b.0.upper_f64()))?;
        let lattice = alias_sum(dimension, &power.nu, &(2.0 / wave).pow(&order.recip()));

        // Of the frames that add little, the one with the fewest points.
        let frame = |nodes: u32| {
            let unit =
                mean_square_constant(&power.nu, dimension, nodes) / (2.0 * Ball::pi(BITS)).pow(&d);
            let cells = (&unit * SHARE / &lattice).pow(&(&s * 2.0).recip()) * ball(gaps);
            let cells =
                cells.ceil().upper().to_u32_saturating().filter(|cells| *cells < 1 << 16)?;
            Some(([cells, nodes], unit * (ball(gaps) / ball(cells)).pow(&(&s * 2.0))))
        };
        let frames = (least..=2 * least + 2).filter_map(frame);
        let (frame, square) = frames.min_by_key(|([cells, nodes], _)| cells * nodes)?;

        let extra = 2.0 * ball(frame[0] * frame[1]).pow(&d) / ball(gaps).pow(&(d - 1.0));
        let exact = power.constant_of((lattice + square) * power.symbol_factor());
        let constant = rounded(&exact, Side::Upper)?;
        let gain: Ball = (&constant / power.upper()?.constant).evaluate(&[], BITS);
        gain.is_below(&ball(1)).then_some(())?;
        Some(Framed {
            margin: rounded(&((extra + ball(gaps + 1)) * power.oblongness()), Side::Upper)?,
            slope: rounded(&gain.pow(&s.recip()), Side::Lower)?,
            power,
            gaps,
            frame,
            exact,
            constant,
        })
    }

    /// Both entries of the maximum, and the least count.
    fn entries(&self, count: &Expr) -> Option<([Expr; 2], Integer)> {
        let plain = self.power.upper()?;
        let root = count.pow(Expr::ratio(1, self.power.setting.sides.len()));
        Some(([&root - &self.margin, &self.slope * (root + plain.shift)], plain.least))
    }
}

impl Law for Framed {
    fn error(&self, count: &Expr, side: Side) -> Option<(Expr, Integer)> {
        let ([own, plain], least) = self.entries(count).filter(|_| side == Side::Upper)?;
        Some((&self.constant / own.max(plain).pow(&self.power.order), least))
    }

    fn count(&self, error: &Expr, side: Side) -> Option<(Expr, Option<Expr>)> {
        let plain = self.power.upper().filter(|_| side == Side::Upper)?;
        let root = (&self.constant / error).pow(self.power.order.expr().recip());
        let stretch = rounded(&self.slope.recip().evaluate(&[], BITS), side)?;
        let least = (&root + &self.margin).min(root * stretch - plain.shift);
        Some((least.pow(self.power.setting.sides.len()).ceil(), None))
    }

    /// The lattice, and then the frame.
    fn grid(&self, problem: &Problem, count: u32) -> Option<PointStream> {
        let [own, plain] = self.entries(&count.into())?.0.map(|x| x.evaluate::<Ball>(&[], BITS));
        if own.is_at_most(&plain) {
            return self.power.grid(problem, count);
        }
        let blocks = self.power.cells(&own, self.gaps).filter(|_| plain.is_at_most(&own))?;
        let room = (self.constant.evaluate::<Ball>(&[], BITS) - &self.exact)
            / own.pow(&self.power.order.enclose(BITS));
        let lebesgue = ball(2 * self.gaps + 2).powi(blocks.len() as i64);
        let digits = self.power.digits(problem, &lebesgue, &room)?;
        let pieces = |[cells, nodes]: [u32; 2]| {
            let cut = |blocks: &Integer| Cut { cells: blocks.clone() * cells, nodes };
            Pieces { cuts: blocks.iter().map(cut).collect(), digits }
        };
        let corner = |_: &Cut, bits| Some(Box::new(vec![Ball::new(0, bits)]));
        let lattice =
            pieces([self.gaps, 1]).points(problem.domain(), |cut| cut.cells.clone() + 1, corner)?;
        let frame = pieces(self.frame).points_near_boundary(
            problem.domain(),
            (self.frame[0] * self.frame[1]) as usize,
            |cut, bits| gauss_nodes(cut.nodes, bits).map(Box::new),
        )?;
        let total = lattice.remaining().checked_add(frame.remaining())?;
        (total <= u64::from(count)).then(|| PointStream::new(total, lattice.chain(frame)))
    }
}
