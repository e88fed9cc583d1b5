//! The supremum of one function over a small box, from its values on a grid.
//!
//! **Statement.** Let ‖e‖ ≤ R. On a line along one axis, sup |e| ≤ C max |e| + λR over some nodes, for
//!
//! | nodes | C | λ |
//! |---|---|---|
//! | the middles of cells of width w | 1 | the kernel's increment over w/2 |
//! | the ends of such cells | 1 | its chord over w |
//! | N Chebyshev roots in each | 1/cos(pπ/2N), for a degree p < N | (C + 1)ρ |
//! | the categories | 1 | 0 |
//!
//! where e is within ρR of a polynomial of degree p on each cell. A trend must have a degree of at most 0, 1
//! or p. On a box the factors C multiply, and each λ is multiplied by the C of the axes before it.
//!
//! **Proof.** A polynomial of degree p is at most C times its largest value at the roots (Ehlich and Zeller,
//! 1964). Interpolation at n = p + 1 roots gives ρ = 2(w/4)ⁿDₙ/n!, and for p ≥ 1 the chord serves too. Move
//! to a node along each axis in turn. By duality e is then, to within the loss, a fixed combination of its
//! values at the nodes, with weights of total size C. So the same holds for a root mean square over noise.
//!
//! **Splines.** Let the power of r be β, and let a cell be r long. For β ≤ 3 the squared chord at the share s
//! of a cell is rᵝ times 2s(1 − s), −4s(1 − s)(s ln s + (1 − s) ln(1 − s)) or 4s²(1 − s)², each below 1.
//! For any β, interpolation at p + 1 even steps has weights of total size at most 2ᵖ, and the kernel is at
//! most rᵝ there, so ρ = (1 + 2ᵖ) r^(β/2).

use std::sync::OnceLock;

use faer::Mat;

use super::Prior;
use crate::approx::Ends;
use crate::kernel::UnitKernel;
use crate::number::{Ball, Ball64, Enclosure};

/// The numbers of Chebyshev roots in a cell that are tried.
const ROOTS: [usize; 8] = [3, 4, 6, 8, 12, 16, 24, 32];

/// The highest degree that is tried.
const MOST_DEGREE: usize = 16;

/// Widths are rounded up to one of this many in each halving.
const STEPS: usize = 4;

/// The halvings for which that is done.
const HALVINGS: usize = 50;

/// The nodes on one axis.
#[derive(Clone, Copy)]
enum Nodes {
    Middles(usize),
    Ends(usize),
    /// The cells, and the place of N in [`ROOTS`].
    Roots(usize, usize),
    Categories,
}

/// Nodes, with their C and λ.
#[derive(Clone, Copy)]
struct Line {
    nodes: Nodes,
    growth: Ball64,
    loss: Ball64,
}

/// Points of a box, with sup |e| ≤ `growth` · max |e| + `loss` · ‖e‖. They have the prior's slack.
pub struct Grid {
    pub points: Mat<f64>,
    pub growth: Ball64,
    pub loss: Ball64,
}

/// What is known of the kernel along one axis.
struct Along {
    /// Dₙ/n!, from n = 1 on, as far as they are known.
    terms: Vec<Ball64>,
    /// By width: the increment and the chord.
    losses: Vec<[OnceLock<f64>; 2]>,
    /// The coordinates of its categories, if it has any.
    categories: Option<Vec<f64>>,
}

/// The rule for one problem.
pub struct Grids<'a> {
    prior: &'a Prior,
    axes: Vec<Along>,
    /// For each N: the roots on [0, 1], and C for each degree.
    roots: Vec<(Vec<Ball64>, Vec<Ball64>)>,
    /// That of the trend, or 0.
    degree: usize,
}

fn power(base: Ball64, exponent: usize) -> Ball64 {
    (1..exponent).fold(base, |all, _| all * base)
}

/// r^(β/2) and β, for a spline.
fn spline(kernel: &dyn UnitKernel, axis: usize, width: Ball64) -> Option<(Ball64, u32)> {
    let (exponent, scales) = kernel.spline()?;
    let length = width * Ball64::from_ball(scales[axis].clone());
    Some((power(length.positive_part().sqrt(), exponent as usize), exponent))
}

/// The chord, if the kernel is a spline.
pub(super) fn spline_chord(kernel: &dyn UnitKernel, axis: usize, width: Ball64) -> Option<Ball64> {
    let (size, exponent) = spline(kernel, axis, width)?;
    Some(if exponent <= 3 { size } else { Ball64::UNKNOWN })
}

impl<'a> Grids<'a> {
    pub fn new(prior: &'a Prior) -> Grids<'a> {
        let along = |(index, axis): (usize, &crate::problem::Axis)| {
            let term = |order: usize| {
                let factorial = Ball::new(order + 1, 64).gamma();
                Ball64::from_ball(prior.kernel.derivative(index, order as u32) / factorial)
            };
            // The upper end is a power of two.
            let place = |category: usize| category as f64 / axis.upper().to_f64();
            Along {
                terms: (1..=MOST_DEGREE + 1).map(term).take_while(|term| term.is_known()).collect(),
                losses: (0..STEPS * HALVINGS).map(|_| Default::default()).collect(),
                categories: axis.categories().map(|all| (0..all.len()).map(place).collect()),
            }
        };
        let roots = |count: usize| {
            let cosine =
                |multiple: usize| (Ball::pi(64) * multiple as f64 / (2 * count) as f64).cos();
            let root = |j: usize| Ball64::from_ball((1.0 - cosine(2 * j + 1)) / 2.0);
            let growth = |degree: usize| Ball64::from_ball(cosine(degree).recip());
            ((0..count).map(root).collect(), (0..count.min(MOST_DEGREE + 1)).map(growth).collect())
        };
        Grids {
            axes: prior.problem.domain().axes().iter().enumerate().map(along).collect(),
            roots: ROOTS.map(roots).into(),
            degree: prior.problem.trend().map_or(0, |trend| trend.degree() as usize),
            prior,
        }
    }

    /// Bounds ‖∂K_x‖ along an axis.
    pub fn derivative(&self, axis: usize) -> Ball64 {
        self.axes[axis].terms.first().copied().unwrap_or(Ball64::UNKNOWN)
    }

    /// The increment, or with `order` 1 the chord.
    pub(super) fn difference(&self, axis: usize, order: usize, width: Ball64) -> Ball64 {
        if let Some(chord) = spline_chord(&*self.prior.kernel, axis, width) {
            return if order == 1 { chord } else { Ball64::UNKNOWN };
        }
        let ceiling = |step: usize| (-(step as f64) / STEPS as f64).exp2();
        let (width, last) = (width.upper().min(1.0), STEPS * HALVINGS - 1);
        let near = ((-width.log2() * STEPS as f64) as usize).min(last);
        let step = (0..=near).rfind(|&step| ceiling(step) >= width).unwrap_or(0);
        let bound = self.axes[axis].losses[step][order].get_or_init(|| {
            let kernel = &self.prior.kernel;
            let width = Ball::new(ceiling(step), kernel.amplitude().bits());
            if order == 0 { kernel.increment(axis, &width) } else { kernel.chord(axis, &width) }
                .upper_f64()
        });
        Ball64::from(*bound)
    }

    /// The best line of at most `count` nodes, if max |e| is about `ratio` · R.
    fn line(&self, axis: usize, width: Ball64, count: usize, ratio: f64) -> Line {
        let plain = |nodes, loss| Line { nodes, growth: 1.0.into(), loss };
        if self.axes[axis].categories.is_some() {
            return plain(Nodes::Categories, 0.0.into());
        }
        let mut best = plain(Nodes::Middles(count), Ball64::UNKNOWN);
        let mut offer = |line: Line| {
            if line.cost(ratio) < best.cost(ratio) {
                best = line;
            }
        };
        if self.degree == 0 {
            offer(plain(
                Nodes::Middles(count),
                self.difference(axis, 0, width / (2 * count) as f64),
            ));
        }
        if self.degree <= 1 && count > 1 {
            offer(plain(
                Nodes::Ends(count - 1),
                self.difference(axis, 1, width / (count - 1) as f64),
            ));
        }
        for (place, &roots) in
            ROOTS.iter().enumerate().filter(|(_, roots)| count.is_multiple_of(**roots))
        {
            let (cells, terms) = (count / roots, &self.axes[axis].terms);
            let (cell, growths) = (width / cells as f64, &self.roots[place].1);
            let mut offer = |degree: usize, remainder: Ball64| {
                if let Some(&growth) = growths.get(degree).filter(|_| degree >= self.degree) {
                    let loss = (growth + 1.0) * remainder;
                    offer(Line { nodes: Nodes::Roots(cells, place), growth, loss });
                }
            };
            let mut size = Ball64::from(2.0);
            for (degree, &term) in terms.iter().enumerate().take(roots) {
                size = size * (cell / 4.0);
                offer(degree, size * term);
            }
            if self.degree > 1 {
                let rough = match spline(&*self.prior.kernel, axis, cell) {
                    Some((size, _)) => size * (2f64.powi(self.degree.min(50) as i32) + 1.0),
                    None => self.difference(axis, 1, cell),
                };
                offer(self.degree, rough);
            }
        }
        best
    }

    /// A grid of about `most` nodes at most, for a box in the cube.
    pub fn over(&self, sides: &[Ends], most: usize, ratio: f64) -> Grid {
        let width = |axis: usize| Ball64::from(sides[axis][1]) - sides[axis][0];
        let line = |axis: usize, count| self.line(axis, width(axis), count, ratio);
        let mut counts = vec![1usize; sides.len()];
        let mut lines: Vec<Line> = (0..sides.len()).map(|axis| line(axis, 1)).collect();
        // Of two lines that bound nothing, the coarser is refined first.
        let coarseness = |axis: usize, count: usize| {
            width(axis).upper() * self.prior.kernel.scale(axis) / count as f64
        };
        let mut open: Vec<usize> =
            (0..sides.len()).filter(|&a| self.axes[a].categories.is_none()).collect();
        let mut total = 1;
        loop {
            let badness = |&axis: &usize| {
                let cost = lines[axis].cost(ratio);
                if cost < 0.5 { cost } else { 0.5 + coarseness(axis, counts[axis]) }
            };
            let Some(axis) = open.iter().copied().max_by(|a, b| badness(a).total_cmp(&badness(b)))
            else {
                break;
            };
            let count = counts[axis];
            let next = if count.is_power_of_two() { (3 * count / 2).max(2) } else { 4 * count / 3 };
            if total / count * next > most {
                open.retain(|&other| other != axis);
                continue;
            }
            (total, counts[axis], lines[axis]) = (total / count * next, next, line(axis, next));
        }
        self.assemble(sides, &lines)
    }

    fn assemble(&self, sides: &[Ends], lines: &[Line]) -> Grid {
        let (mut growth, mut loss) = (Ball64::from(1.0), Ball64::from(0.0));
        let mut coordinates = Vec::new();
        for ((line, &[start, end]), along) in lines.iter().zip(sides).zip(&self.axes) {
            (growth, loss) = (growth * line.growth, loss + growth * line.loss);
            let width = Ball64::from(end) - start;
            let at = |cell: usize, share: Ball64, cells: usize| {
                width * ((share + cell as f64) / cells as f64) + start
            };
            let exact: Vec<Ball64> = match line.nodes {
                Nodes::Middles(cells) => (0..cells).map(|i| at(i, 0.5.into(), cells)).collect(),
                Nodes::Ends(cells) => (0..=cells).map(|i| at(i, 0.0.into(), cells)).collect(),
                Nodes::Roots(cells, place) => {
                    let roots = &self.roots[place].0;
                    (0..cells)
                        .flat_map(|i| roots.iter().map(move |&root| at(i, root, cells)))
                        .collect()
                }
                Nodes::Categories => {
                    let all = along.categories.iter().flatten();
                    all.filter(|x| (start..=end).contains(*x)).map(|&x| x.into()).collect()
                }
            };
            let round = |node: &Ball64| (node.lower() / 2.0 + node.upper() / 2.0).clamp(0.0, 1.0);
            if !exact.iter().all(|node| (*node - round(node)).abs().upper() <= self.prior.slack) {
                loss = Ball64::UNKNOWN;
            }
            coordinates.push(exact.iter().map(round).collect::<Vec<f64>>());
        }
        let total = coordinates.iter().try_fold(1usize, |total, all| total.checked_mul(all.len()));
        let Some(total) = total.filter(|total| *total <= MOST_NODES) else {
            return Grid { points: Mat::zeros(0, sides.len()), growth, loss: Ball64::UNKNOWN };
        };
        let (mut points, mut stride) = (Mat::zeros(total, sides.len()), 1);
        for (axis, all) in coordinates.iter().enumerate().filter(|_| total > 0) {
            let column = points.col_as_slice_mut(axis).iter_mut().enumerate();
            column.for_each(|(i, x)| *x = all[i / stride % all.len()]);
            stride *= all.len();
        }
        Grid { points, growth, loss }
    }
}

/// The most nodes of a grid.
pub const MOST_NODES: usize = 1 << 20;

impl Line {
    /// About what it adds to the bound, over R. It only decides which lines are taken.
    fn cost(&self, ratio: f64) -> f64 {
        (self.growth.upper() - 1.0) * ratio + self.loss.upper()
    }
}

impl Grid {
    /// Bounds sup |e|, given max |e| on the nodes and ‖e‖.
    pub fn bound(&self, largest: f64, norm: Ball64) -> f64 {
        (self.growth * largest + self.loss * norm).upper()
    }
}
