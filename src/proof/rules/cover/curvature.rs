//! How far a smooth function is from its chords in a cell, from bounds on it at a few nodes around the cell.
//!
//! **Statement.** Take a grid of n nodes on each axis, with steps H that are 2ˢ times the cell's sides h. Let ℓⱼ be
//! Lagrange's basis for the nodes 0, ..., n − 1, and let ω be the product of the t − j. On the cell, f is within
//!
//! ```text
//! Σ over the axes of [ 4⁻ˢ/8 · Σ |f(node)| |ℓ″| Π|ℓ|  +  2Λ |ω| Hⁿ D/n! ]
//! ```
//!
//! of its multilinear interpolant. Here ℓ″ is for that axis and the ℓ are for the others, D bounds the derivative of
//! order n along it, and Λ is the product over all axes of Σ|ℓⱼ|. Each is taken at its largest on the cell.
//!
//! **Proof.** Interpolate f on the grid, one axis after another. The remainder is at most half the second term, so it
//! is within that term of its own interpolant. The polynomial is within h²/8 times its second derivative of its chords.
//!
//! This needs no bound on f anywhere else, so it serves the cells along a region's boundary.

use super::cell::Corner;
use super::{Cell, MOST_AXES};
use crate::number::{Ball64, Tally};

/// The most axes for which a grid is worth its nodes.
const MOST_GRID_AXES: usize = 3;
/// The numbers of nodes and the shifts s that are tried in turn. Only the first three serve three axes.
const KINDS: [(usize, usize); 5] = [(5, 4), (5, 3), (5, 2), (7, 3), (7, 2)];
/// The largest remainder that is worth a grid, where f is about 1.
const MOST_REMAINDER: f64 = 0.02;
/// The pieces of a cell's side on which the basis is enclosed.
const PIECES: usize = 8;

/// Bounds on one side of a cell.
struct Basis {
    /// On each |ℓⱼ|.
    values: Vec<f64>,
    /// On each 4⁻ˢ|ℓⱼ″|/8.
    bends: Vec<f64>,
    /// On |ω|.
    product: f64,
}

impl Basis {
    /// For the side that starts so many of its lengths after node 0.
    fn new(nodes: usize, shift: usize, offset: usize) -> Basis {
        let mut basis = Basis { values: vec![0.0; nodes], bends: vec![0.0; nodes], product: 0.0 };
        let unit = (PIECES << shift) as f64;
        for piece in PIECES * offset..PIECES * (offset + 1) {
            let t = Ball64::between(piece as f64 / unit, (piece + 1) as f64 / unit);
            for own in 0..nodes {
                // The value, the slope and half the second derivative.
                let mut form = [1.0, 0.0, 0.0].map(Ball64::from);
                for other in (0..nodes).filter(|&other| other != own) {
                    let ([a, b, c], factor) = (form, t - other as f64);
                    form = [a * factor, b * factor + a, c * factor + b]
                        .map(|term| term / (own as f64 - other as f64));
                }
                let bend = form[2].abs() / f64::from(4 << (2 * shift));
                basis.values[own] = basis.values[own].max(form[0].abs().upper());
                basis.bends[own] = basis.bends[own].max(bend.upper());
            }
            let product = (0..nodes).fold(Ball64::from(1.0), |all, j| all * (t - j as f64));
            basis.product = basis.product.max(product.abs().upper());
        }
        basis
    }
}

struct Kind {
    nodes: usize,
    shift: usize,
    /// For each axis, bounds D/n!.
    sizes: Vec<f64>,
    /// By the offset.
    bases: Vec<Basis>,
}

/// The grids that a kernel allows.
#[derive(Default)]
pub struct Grids(Vec<Kind>);

/// The grid around one cell.
pub struct Grid<'a> {
    kind: &'a Kind,
    /// For each axis, the first node in steps from 0, and the cell's basis.
    axes: Vec<(usize, &'a Basis)>,
    /// For each axis, bounds the second term.
    remainders: Vec<f64>,
}

impl Grids {
    /// `size` bounds D/n! for an axis and an order n.
    pub fn new(dimension: usize, size: impl Fn(usize, u32) -> f64) -> Grids {
        let kind = |&(nodes, shift): &(usize, usize)| {
            let sizes: Vec<f64> = (0..dimension).map(|axis| size(axis, nodes as u32)).collect();
            let bases = (0..(nodes - 1) << shift).map(|offset| Basis::new(nodes, shift, offset));
            let is_smooth = sizes.iter().all(|size| size.is_finite());
            is_smooth.then(|| Kind { nodes, shift, sizes, bases: bases.collect() })
        };
        let kinds = match dimension {
            ..MOST_GRID_AXES => &KINDS[..],
            MOST_GRID_AXES => &KINDS[..3],
            _ => &[],
        };
        Grids(kinds.iter().filter_map(kind).collect())
    }

    /// A grid in the cube with the cell near its middle, if one has a small remainder.
    pub fn around(&self, cell: &Cell) -> Option<Grid<'_>> {
        self.0.iter().find_map(|kind| {
            let Kind { nodes, shift, sizes, bases } = kind;
            let place = |axis: usize| {
                let steps = 1usize << cell.level(axis).checked_sub(*shift)?;
                let index = (cell.side(axis).0 / cell.width(axis)) as usize;
                let nearest = (index + (1 << shift) / 2) >> shift;
                let first = nearest.saturating_sub(nodes / 2).min(steps.checked_sub(nodes - 1)?);
                Some((first, &bases[index - (first << shift)]))
            };
            let axes: Vec<_> = (0..cell.dimension()).map(place).collect::<Option<_>>()?;
            let sums = axes.iter().map(|axis| axis.1.values.iter().copied().sum::<Ball64>());
            let factor = sums.fold(Ball64::from(2.0), |all, sum| all * sum);
            let remainder = |axis: usize| {
                let step = cell.width(axis) * f64::from(1 << shift);
                let start = factor * sizes[axis] * axes[axis].1.product;
                (0..*nodes).fold(start, |all, _| all * step).upper()
            };
            let remainders: Vec<f64> = (0..axes.len()).map(remainder).collect();
            let is_small = remainders.iter().all(|remainder| *remainder <= MOST_REMAINDER);
            is_small.then_some(Grid { kind, axes, remainders })
        })
    }
}

impl Grid<'_> {
    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.kind.nodes.pow(self.axes.len() as u32)
    }

    /// The nodes around its cell. The first axis varies fastest.
    pub fn nodes(&self, cell: &Cell) -> impl Iterator<Item = Corner> {
        let Kind { nodes, shift, .. } = *self.kind;
        (0..self.size()).map(move |number| {
            cell.at_multiples(|axis| {
                (self.axes[axis].0 + number / nodes.pow(axis as u32) % nodes) << shift
            })
        })
    }

    /// The part of the distance that each axis adds, given bounds on |f| at the nodes.
    pub fn losses(&self, values: &[f64]) -> [f64; MOST_AXES] {
        let loss = |bent: usize| {
            let mut sums = values.to_vec();
            for (axis, (_, basis)) in self.axes.iter().enumerate() {
                let weights = if axis == bent { &basis.bends } else { &basis.values };
                let sum = |line: &[f64]| {
                    Tally::of_products(weights.iter().copied().zip(line.iter().copied())).enclose()
                };
                sums = sums.chunks(weights.len()).map(|line| sum(line).upper()).collect();
            }
            (Ball64::from(sums[0]) + self.remainders[bent]).upper()
        };
        std::array::from_fn(|axis| if axis < self.axes.len() { loss(axis) } else { 0.0 })
    }
}
