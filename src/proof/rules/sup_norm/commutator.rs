//! The sum rule for few samples of a Gaussian. It bounds e2 past the eigenvalue tail.
//!
//! **Statement.** Centre the box, in lengths of the kernel. In the orthonormal basis exp(−|x|²/2)x^α/√α!, let A be
//! one axis's lowering operator, so that AK_x = xₐK_x and [A, Aᵀ] = I. Let T = Σ wK_x ⊗ K_x, for probability weights
//! on the domain. For each axis take finite matrices Y and Y′, and put C = [A, Y + Y′]. With sums over the axes,
//! Frobenius's norm and any real μ, in the sup norm,
//!
//! ```text
//! e2(k)² ≥ the sum of all but the k largest eigenvalues of T + Σ(2YᵀY − 2Y′Y′ᵀ − μC − μCᵀ), less Σ(μ²k + 2‖Y‖²).
//! ```
//!
//! **Proof.** Let Π project on the span of k distinct samples, and Q = I − Π. Then QAΠ = 0. So ‖QAᵀΠ‖² = k (Berger
//! and Shaw's identity), and ⟨QZΠ, QAᵀΠ⟩ = tr ΠC for Z = Y + Y′. Expand ‖Q(μAᵀ − Z)Π‖² ≥ 0, and use
//! ‖QZΠ‖² ≤ 2‖YΠ‖² + 2‖QY′‖². That gives μ²k + 2‖Y′‖² + tr Π(2YᵀY − 2Y′Y′ᵀ − 2μC) ≥ 0. Subtract it from the mean
//! tr QT of P², apply Ky Fan's inequality, and note that tr C = 0.
//!
//! **Finite matrices.** K_x is cut down to the α with Σ αₐ/Jₐ ≤ 1, which changes the root mean square of P by at most
//! √(1 − tr T). Y and Y′ vanish on each α that a raised index takes out of that set, so C stays within it. Each point
//! stands for its mirror images too, and the matrix splits into a block for each parity of α. Y and Y′ change the
//! parity on their axis. They are written in the eigenvectors of the blocks for other weights, but any vectors would do.

use std::collections::BTreeMap;

use faer::Mat;
use rayon::prelude::*;

use crate::approx::{Budget, dense_deflation, oriented_eigenvectors};
use crate::kernel::Kernel;
use crate::number::{BINARY64, Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::{Problem, Quantity, as_written};
use crate::rules::eigenvalues::deflated_tail;
use crate::rules::fact::{Claim, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::room::require_room;
use crate::rules::{Fact, Refusal, Side};

/// The most axes, points, and α.
const MOST_AXES: usize = 6;
const MOST_POINTS: usize = 8192;
const MOST_ORDERS: usize = 8192;

/// The part of Y and of Y′ that acts on one block.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Coupling {
    /// The first eigenvectors that its rows and its columns stand for.
    pub corner: [usize; 2],
    /// The number of its rows and of its columns.
    pub shape: [usize; 2],
    /// Y and Y′ by rows, in the witness's unit.
    pub entries: [Vec<i16>; 2],
}

/// A measure, and the multipliers of the sum rule.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Commutator {
    /// The argument of e2.
    pub samples: usize,
    /// J for each axis.
    pub degrees: Vec<u16>,
    /// Points of the unit cube, as rows.
    #[serde(with = "as_written")]
    pub points: Mat<f64>,
    /// For each point, a number whose square is proportional to its weight.
    pub roots: Vec<u16>,
    /// The same for the weights whose eigenvectors the couplings refer to.
    pub frame_roots: Vec<u16>,
    /// μ, in the unit.
    pub multiplier: f64,
    /// For each axis, one for each block. Bit a of a block's index is its parity on axis a.
    pub couplings: Vec<Coupling>,
    /// The unit.
    pub unit: f64,
}

/// The kernel's expansion at some points, by blocks.
pub(crate) struct Taylor {
    /// For each block its α, each with its place.
    orders: Vec<BTreeMap<Vec<u16>, usize>>,
    /// For each block, the coefficients of each K_x as a row.
    pub features: Vec<BallMatrix>,
}

/// The α with Σ αₐ/Jₐ ≤ 1, unless they are too many.
fn simplex(degrees: &[u16]) -> Option<Vec<Vec<u16>>> {
    let whole: u128 = degrees.iter().map(|&degree| u128::from(degree)).product();
    let mut all = vec![(Vec::new(), whole)];
    for &degree in degrees {
        let step = whole.checked_div(degree.into()).filter(|step| *step > 0)?;
        let longer = |(orders, left): (Vec<u16>, u128)| {
            (0..=left / step)
                .map(move |order| ([&orders[..], &[order as u16]].concat(), left - order * step))
        };
        all = all.into_iter().flat_map(longer).take(MOST_ORDERS + 1).collect();
    }
    (all.len() <= MOST_ORDERS).then(|| all.into_iter().map(|(orders, _)| orders).collect())
}

fn parity(orders: &[u16]) -> usize {
    orders.iter().enumerate().map(|(axis, order)| usize::from(order % 2) << axis).sum()
}

impl Taylor {
    pub fn new(problem: &Problem, degrees: &[u16], points: &Mat<f64>) -> Result<Taylor, Refusal> {
        let (axes, Kernel::Gaussian { length }) =
            (problem.dimension(), problem.kernel().unscaled().1)
        else {
            return Err(Refusal("a Gaussian kernel"));
        };
        require(axes <= MOST_AXES, "at most 6 dimensions")?;
        let is_inside = points.row_iter().all(|row| row.iter().all(|x| (0.0..=1.0).contains(x)));
        require(
            is_inside && points.ncols() == axes && points.nrows() <= MOST_POINTS,
            "nodes inside the domain",
        )?;
        let all = Some(degrees).filter(|degrees| degrees.len() == axes).and_then(simplex);
        let mut lists = vec![Vec::new(); 1 << axes];
        for orders in all.ok_or(Refusal("a degree for each axis, within the limit"))? {
            lists[parity(&orders)].push(orders);
        }
        require(lists.iter().all(|list| !list.is_empty()), "a term of each parity")?;
        // The series and the features are each a ball for every node and order.
        require_room(4 * points.nrows() * lists.iter().map(Vec::len).sum::<usize>(), BINARY64)?;
        let scales = problem.scaled_sides(length, 64);
        let series = |i: usize, axis: usize| {
            let x = (Ball::new(points[(i, axis)], 64) - 0.5) * &scales[axis];
            let (mut terms, x) =
                (vec![Ball64::from_ball((x.square() / -2.0).exp())], Ball64::from_ball(x));
            for order in 1..=degrees[axis] {
                terms.push(terms[terms.len() - 1] * x / Ball64::from(f64::from(order)).sqrt());
            }
            terms
        };
        let series: Vec<Vec<Vec<Ball64>>> =
            (0..points.nrows()).map(|i| (0..axes).map(|axis| series(i, axis)).collect()).collect();
        let features = |list: &Vec<Vec<u16>>| {
            BallMatrix::from_fn(points.nrows(), list.len(), |i, j| {
                let factors =
                    series[i].iter().zip(&list[j]).map(|(terms, &order)| terms[usize::from(order)]);
                factors.fold(1.0.into(), |product: Ball64, factor| product * factor)
            })
        };
        let features = lists.iter().map(features).collect();
        Ok(Taylor {
            features,
            orders: lists.into_iter().map(|list| list.into_iter().zip(0..).collect()).collect(),
        })
    }

    /// The place of α with one index changed by `step`, if it is kept.
    fn neighbour(&self, orders: &[u16], axis: usize, step: i16) -> Option<usize> {
        let mut other = orders.to_vec();
        other[axis] = other[axis].checked_add_signed(step)?;
        self.orders[parity(&other)].get(&other).copied()
    }

    /// The part of an axis's A that acts on a block.
    pub fn lowering(&self, axis: usize, block: usize) -> BallMatrix {
        let image = |orders: &Vec<u16>| {
            (self.neighbour(orders, axis, -1), Ball64::from(f64::from(orders[axis])).sqrt())
        };
        // The places follow the order of the keys.
        let images: Vec<_> = self.orders[block].keys().map(image).collect();
        BallMatrix::from_fn(self.orders[block ^ 1 << axis].len(), images.len(), |i, j| {
            if images[j].0 == Some(i) { images[j].1 } else { 0.0.into() }
        })
    }

    /// The blocks of T.
    fn operator(&self, roots: &[u16]) -> Vec<BallMatrix> {
        let roots: Vec<f64> = roots.iter().map(|&root| root.into()).collect();
        let mass: Ball64 = roots.iter().map(|&root| Ball64::from(root).square()).sum();
        let block = |features: &BallMatrix| {
            let weighted = features.weighted(&roots, &vec![1.0; features.columns()]);
            weighted.transpose().times(&weighted).scaled(&mass.to_ball().recip())
        };
        self.features.par_iter().map(block).collect()
    }

    /// For each block of T, its eigenvalues and about its eigenvectors as rows, the largest first. The rows are 0 on
    /// each α that a raised index takes out of the set.
    pub fn frames(&self, roots: &[u16]) -> Option<Vec<(Vec<f64>, Mat<f64>)>> {
        let frame = |(block, orders): (&BallMatrix, &BTreeMap<Vec<u16>, usize>)| {
            let (values, mut rows) = oriented_eigenvectors(block.estimate().as_double()?)?;
            for (orders, &place) in orders {
                if (0..orders.len()).any(|axis| self.neighbour(orders, axis, 1).is_none()) {
                    rows.col_mut(place).fill(0.0);
                }
            }
            Some((values, rows))
        };
        self.operator(roots).par_iter().zip(&self.orders).map(frame).collect()
    }
}

impl Commutator {
    /// Y and Y′ of one coupling, given the frames of its rows and of its columns.
    fn matrices(&self, coupling: &Coupling, frames: [&Mat<f64>; 2]) -> Option<[BallMatrix; 2]> {
        let Coupling { corner, shape, entries } = coupling;
        let vectors = |side: usize| {
            let fits =
                shape[side] > 0 && corner[side].checked_add(shape[side])? <= frames[side].nrows();
            fits.then(|| {
                BallMatrix::from_numbers(
                    frames[side].subrows(corner[side], shape[side]).to_owned(),
                    BINARY64,
                )
            })
        };
        let (rows, columns) = (vectors(0)?.transpose(), vectors(1)?);
        let matrix = |entries: &Vec<i16>| {
            let middle = Mat::from_fn(shape[0], shape[1], |i, j| {
                f64::from(entries[i * shape[1] + j]) * self.unit
            });
            rows.times(&BallMatrix::from_numbers(middle, BINARY64)).times(&columns)
        };
        entries
            .iter()
            .all(|entries| entries.len() == shape[0] * shape[1])
            .then(|| entries.each_ref().map(matrix))
    }
}

impl Rule for Commutator {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        let (_, scale) = numerical_kernel(problem, BINARY64)?;
        let taylor = Taylor::new(problem, &self.degrees, &self.points)?;
        let are_weights = |roots: &[u16]| {
            roots.len() == self.points.nrows() && roots.iter().any(|&root| root > 0)
        };
        require(
            are_weights(&self.roots) && are_weights(&self.frame_roots),
            "a weight for each node",
        )?;
        let frames = taylor.frames(&self.frame_roots).ok_or(Refusal("verified eigenvalues"))?;
        let (axes, count) = (problem.dimension(), frames.len());
        let matrices = |(index, coupling): (usize, &Coupling)| {
            let (axis, block) = (index / count, index % count);
            self.matrices(coupling, [&frames[block ^ 1 << axis].1, &frames[block].1])
        };
        let is_whole = self.couplings.len() == axes * count;
        let couplings = is_whole.then(|| {
            self.couplings.par_iter().enumerate().map(matrices).collect::<Option<Vec<_>>>()
        });
        let couplings = couplings.flatten().ok_or(Refusal("a coupling for each axis and block"))?;

        let (operator, multiplier) = (taylor.operator(&self.roots), self.multiplier * self.unit);
        let missing = operator.iter().fold(Ball::new(1, 64), |rest, block| rest - block.trace());
        let perturbed = |(block, mut matrix): (usize, BallMatrix)| {
            for axis in 0..axes {
                let other = block ^ 1 << axis;
                let [outward, inward] = [block, other].map(|from| &couplings[axis * count + from]);
                let sum = |[first, second]: &[BallMatrix; 2]| first.clone().plus(second);
                let lowered = taylor.lowering(axis, other).times(&sum(outward));
                let commutator = lowered.minus(&sum(inward).times(&taylor.lowering(axis, block)));
                matrix = matrix
                    .plus_multiple(2.0, &outward[0].transpose().times(&outward[0]))
                    .plus_multiple(-2.0, &inward[1].times(&inward[1].transpose()))
                    .plus_multiple(-multiplier, &commutator.transpose().plus(&commutator));
            }
            matrix
        };
        let blocks: Vec<BallMatrix> = operator.into_par_iter().enumerate().map(perturbed).collect();
        let estimates: Option<Vec<_>> =
            blocks.iter().map(|block| block.estimate().as_double()).collect();
        let deflation = estimates.and_then(|estimates| dense_deflation(&estimates, self.samples));
        let tail = deflation.and_then(|deflation| {
            deflated_tail(count, |i| blocks[i].clone(), deflation, self.samples, budget)
        });
        let price = Ball::new(multiplier, 64).square() * Ball::new(self.samples, 64) * axes as f64;
        let price =
            couplings.iter().fold(price, |price, [y, _]| price + y.frobenius().square() * 2.0);
        let mean = tail.ok_or(Refusal("verified eigenvalues"))? - price;
        let error = (mean.positive_part().sqrt() - missing.positive_part().sqrt()).positive_part();
        Claim::from_ball(Quantity::e2(self.samples as u64), Side::Lower, &(error * scale))
    }

    fn reason(&self, _: &[Fact]) -> String {
        "a sum rule for eigenvalues".to_owned()
    }
}
