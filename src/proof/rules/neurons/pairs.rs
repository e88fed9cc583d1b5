//! Two neurons that merge give a value and a whole gradient (Terracini's tangent space).
//!
//! **Statement.** Let P bound the power function for the values and the gradients at m points. Then
//! e1(n) ≤ P/√(n − 2m + 1) in the sup norm, for n ≥ 2m. The rule takes the Gaussian.
//!
//! **Proof.** cK_t + v·∇K_t is the limit of (c − 1/h)K_t + K_{t + hv}/h as h falls to 0, and a point t of the
//! boundary is the limit of inner ones. So the projection of f on the values and gradients, and on j more
//! values, is a limit of networks with 2m + j neurons. Choose those j as [greedy neurons](super::greedy).
//!
//! P is bounded as a design's is, by [chords](crate::rules::cover) and by weights that nobody trusts. With
//! y = x − t in lengths of the kernel, the derivative of K_t along axis a has the value yₐK at x, and the inner
//! product (δ_ab − yₐy_b)K with the derivative of K_x along axis b.

use faer::Mat;
use rayon::prelude::*;
use rug::Integer;

use crate::approx::{Budget, Inverse};
use crate::kernel::{GUARD_BITS, Kernel, Points, UnitKernel};
use crate::number::{Ball, BallMatrix};
use crate::problem::{Count, Problem, Quantity, as_written};
use crate::rules::cover::{Chords, Covered, Partition, Supremum};
use crate::rules::fact::{Claim, Rule, counted, numerical_kernel, require};
use crate::rules::power_function::squared_distances;
use crate::rules::room::require_room;
use crate::rules::sup_norm::require_coverable;
use crate::rules::{Fact, Refusal, Side};

/// The most values and derivatives.
const MOST_FUNCTIONALS: usize = 4096;
/// The points that one thread takes at a time.
const TILE: usize = 192;

/// Points that each stand for two neurons, and cells on each of which their power function is bounded.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pairs {
    /// The argument of e1.
    #[serde(with = "as_written")]
    pub neurons: Integer,
    /// Points of the unit cube, as rows.
    #[serde(with = "as_written")]
    pub points: Mat<f64>,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about P, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// The cells.
    pub partition: Partition,
}

/// The values and the gradients at some points. Functional i is about point i/(d + 1), and is its value if
/// the remainder is d, and else its derivative along that axis.
struct Jets<'a> {
    kernel: &'a dyn UnitKernel,
    centres: Points,
    /// The row (x, 1) times this has, for each functional, its factor of K at x.
    factors: BallMatrix,
    gram: BallMatrix,
    inverse: Inverse,
}

impl<'a> Jets<'a> {
    fn new(
        kernel: &'a dyn UnitKernel,
        scales: &[Ball],
        points: &Mat<f64>,
        budget: &Budget,
    ) -> Self {
        let (axes, bits, centres) = (scales.len(), kernel.bits(), Points::exact(points.clone()));
        let (size, whole) = (points.nrows() * (axes + 1), |n: u8| Ball::new(n, bits + GUARD_BITS));
        let split = |i: usize| (i / (axes + 1), i % (axes + 1));
        let factors = BallMatrix::from_balls(axes + 1, size, bits, |row, i| match split(i) {
            (_, axis) if axis == axes => whole((row == axes).into()),
            (_, axis) if row == axis => scales[axis].clone(),
            (point, axis) if row == axes => &scales[axis] * -points[(point, axis)],
            _ => whole(0),
        });
        let balls = centres.balls(bits + GUARD_BITS);
        let row = |x: &Vec<Ball>| balls.iter().map(|t| kernel.value(x, t)).collect();
        let values: Vec<Vec<Ball>> = balls.par_iter().map(row).collect();
        let factor = |at: usize, (point, axis): (usize, usize)| match scales.get(axis) {
            Some(scale) => (&balls[at][axis] - &balls[point][axis]) * scale,
            None => whole(1),
        };
        let gram = BallMatrix::from_balls(size, size, bits, |i, j| {
            let (a, b) = (split(i), split(j));
            (factor(b.0, a) * factor(a.0, b) + f64::from(a.1 == b.1 && a.1 < axes))
                * &values[a.0][b.0]
        });
        Jets { kernel, centres, factors, inverse: Inverse::new(gram.estimate(), budget), gram }
    }

    /// Bounds the power function at each row, in units of 2^`unit`.
    fn powers(&self, points: Mat<f64>, unit: i32) -> Vec<f64> {
        let (count, axes) = points.shape();
        let affine =
            Mat::from_fn(count, axes + 1, |i, a| if a < axes { points[(i, a)] } else { 1.0 });
        let factors = BallMatrix::from_numbers(affine, self.kernel.bits()).times(&self.factors);
        let owners: Vec<usize> = (0..self.gram.rows()).map(|i| i / (axes + 1)).collect();
        let points = Points::exact(points);
        let values = self.kernel.enclose(&points, &self.centres);
        let cross = values.select(&(0..count).collect::<Vec<_>>(), &owners).entrywise(&factors);
        let weights = BallMatrix::exact(self.inverse.solve(cross.estimate()));
        let (own, energies) =
            (self.kernel.enclose_diagonal(&points), self.gram.quadratic_forms(&weights));
        let squares =
            squared_distances(own, &cross, &weights, &energies).column_in_units(0, 2 * unit);
        squares.into_iter().map(|square| square.positive_part().sqrt().upper()).collect()
    }
}

impl Pairs {
    fn added(&self) -> Integer {
        self.neurons.clone() - 2 * self.points.nrows()
    }
}

impl Covered for Pairs {
    fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        require_coverable(problem, self.unit)?;
        let Kernel::Gaussian { length } = problem.kernel().unscaled().1 else {
            return Err(Refusal("a Gaussian kernel"));
        };
        let (count, axes) = self.points.shape();
        let is_inside =
            self.points.row_iter().all(|row| row.iter().all(|x| (0.0..=1.0).contains(x)));
        require(is_inside && axes == problem.dimension(), "points inside the domain")?;
        require(
            (1..=MOST_FUNCTIONALS / (axes + 1)).contains(&count),
            "a number of points within the limit",
        )?;
        require(self.added() >= 0, "two neurons for each point")?;
        let (kernel, scale) = numerical_kernel(problem, self.bits)?;
        require_room(2 * (count * (axes + 1)).pow(2), self.bits)?;
        let scales = problem.scaled_sides(length, kernel.bits() + GUARD_BITS);
        let jets = Jets::new(&*kernel, &scales, &self.points, budget);
        let at = |points: Mat<f64>| -> Vec<f64> {
            let tile = |start: usize| match TILE.min(points.nrows() - start) {
                count if budget.is_over() => vec![f64::INFINITY; count],
                count => jets.powers(points.subrows(start, count).to_owned(), self.unit),
            };
            (0..points.nrows()).into_par_iter().step_by(TILE).flat_map_iter(tile).collect()
        };
        let scale =
            scale.times_power_of_two(self.unit) / (Ball::new(&self.added(), 64) + 1.0).sqrt();
        let error = supremum(&mut Chords::new(&*kernel, self.unit, at), &scale)?;
        Claim::from_ball(Quantity::E1(Count::Known(self.neurons.clone())), Side::Upper, &error)
    }
}

impl Rule for Pairs {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.on_own_cells(problem, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        let pairs = counted(self.points.nrows(), "merged pair");
        if self.added() == 0 { pairs } else { format!("{pairs}, then {} greedy", self.added()) }
    }
}
