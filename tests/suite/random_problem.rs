//! Random problems, each with its kernel written out again in plain floating point.

use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::answer::Engine;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::network::Solver;
use rbf_bounds::problem::{Axis, Domain, Problem, Quantity};
use rbf_bounds::rules::Fact;
use rbf_bounds::search::Budget;

/// A fixed seed, and no shrinking, since a case is small already.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

/// The value of a numerical bound.
pub fn value(fact: &Fact) -> f64 {
    fact.value().number().expect("the bound is a number").to_f64()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Gaussian,
    Exponential,
    Matern3,
    Matern5,
    Ou,
    Brownian,
    Bridge,
}

/// A kernel with a factor and lengths, on a box. All numbers are short binary fractions.
#[derive(Clone, Debug)]
pub struct Case {
    pub family: Family,
    pub factor: f64,
    pub radius: f64,
    /// For each axis its start, its side and the kernel's length.
    pub axes: Vec<[f64; 3]>,
    pub seed: u64,
}

/// Cases of up to `dimensions` axes.
pub fn cases(dimensions: usize) -> impl Strategy<Value = Case> {
    use Family::*;
    let family =
        prop::sample::select(vec![Gaussian, Exponential, Matern3, Matern5, Ou, Brownian, Bridge]);
    let axes = prop::collection::vec((0..4u8, 1..5u8, 2..9u8), 1..=dimensions);
    (family, 1..9u8, 1..9u8, axes, any::<u64>()).prop_map(|(family, factor, radius, axes, seed)| {
        let (origin, unit) = match family {
            Bridge => (0.0, 0.125),
            Brownian => (0.0, 0.5),
            _ => (-1.0, 1.5),
        };
        let axis = |(start, side, length): (u8, u8, u8)| {
            let side = unit * f64::from(side);
            [origin + unit * f64::from(start), side, side * f64::from(length) / 8.0]
        };
        let axes = axes.into_iter().map(axis).collect();
        Case {
            family,
            factor: f64::from(factor) / 4.0,
            radius: f64::from(radius) / 2.0,
            axes,
            seed,
        }
    })
}

impl Case {
    pub fn problem(&self) -> Problem {
        let lengths: Vec<f64> = self.axes.iter().map(|axis| axis[2]).collect();
        let kernel = match self.family {
            Family::Gaussian => Kernel::gaussian(lengths),
            Family::Exponential => Kernel::exponential(lengths),
            Family::Matern3 => Kernel::matern(1.5, lengths),
            Family::Matern5 => Kernel::matern(2.5, lengths),
            Family::Ou => Kernel::ou(lengths),
            Family::Brownian => Ok(Kernel::Brownian),
            Family::Bridge => Ok(Kernel::Bridge),
        };
        let axes =
            self.axes.iter().map(|[start, side, _]| Axis::new(*start, start + side).unwrap());
        let kernel = kernel.unwrap().scaled(self.factor).unwrap();
        Problem::new(Domain::new(axes).unwrap(), kernel).unwrap().with_radius(self.radius).unwrap()
    }

    /// The general rules' bracket, at a low effort.
    pub fn bracket(&self, quantity: Quantity) -> [f64; 2] {
        let engine = Engine::new(&self.problem()).without_closed_forms();
        engine
            .with_budget(Budget::default().with_effort(0.2))
            .bracket(quantity)
            .unwrap()
            .interval()
            .to_f64()
    }

    /// The kernel between the rows of `x` and of `y`.
    pub fn gram(&self, x: &DMatrix<f64>, y: &DMatrix<f64>) -> DMatrix<f64> {
        DMatrix::from_fn(x.nrows(), y.nrows(), |i, j| {
            let pairs = || {
                (0..self.axes.len()).map(|axis| (x[(i, axis)], y[(j, axis)], self.axes[axis][2]))
            };
            let r = pairs().map(|(x, y, length)| ((x - y) / length).powi(2)).sum::<f64>().sqrt();
            let (s3, s5) = (3f64.sqrt() * r, 5f64.sqrt() * r);
            self.factor
                * match self.family {
                    Family::Gaussian => (-r * r / 2.0).exp(),
                    Family::Exponential => (-r).exp(),
                    Family::Matern3 => (1.0 + s3) * (-s3).exp(),
                    Family::Matern5 => (1.0 + s5 + s5 * s5 / 3.0) * (-s5).exp(),
                    Family::Ou => {
                        (-pairs().map(|(x, y, length)| (x - y).abs() / length).sum::<f64>()).exp()
                            / 2.0
                    }
                    Family::Brownian => pairs().map(|(x, y, _)| x.min(y)).product(),
                    Family::Bridge => pairs().map(|(x, y, _)| x.min(y) - x * y).product(),
                }
        })
    }

    pub fn random(&self, stream: u64) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.seed ^ stream)
    }

    /// Random points of the box, no two in the same slice of the first axis.
    pub fn points(&self, count: usize, stream: u64) -> DMatrix<f64> {
        let mut random = self.random(stream);
        DMatrix::from_fn(count, self.axes.len(), |i, axis| {
            let fraction: f64 = random.random_range(0.1..0.9);
            let [start, side, _] = self.axes[axis];
            start
                + side
                    * if axis == 0 {
                        (i as f64 + fraction) / count as f64
                    } else {
                        fraction * 1.2 - 0.1
                    }
        })
    }

    /// A fine grid of the box, with its boundary.
    pub fn grid(&self) -> DMatrix<f64> {
        let size: usize = [801, 61, 19][self.axes.len() - 1];
        DMatrix::from_fn(size.pow(self.axes.len() as u32), self.axes.len(), |i, axis| {
            let [start, side, _] = self.axes[axis];
            start + side * (i / size.pow(axis as u32) % size) as f64 / (size - 1) as f64
        })
    }

    /// Σ wᵢK(·, tᵢ), scaled to the surface of the ball.
    pub fn function(&self, centres: DMatrix<f64>, weights: DVector<f64>) -> Function<'_> {
        let norm = weights.dot(&(self.gram(&centres, &centres) * &weights)).sqrt();
        Function { case: self, centres, weights: weights * (self.radius / norm) }
    }

    pub fn random_function(&self, stream: u64) -> Function<'_> {
        let mut random = self.random(stream + 1);
        self.function(
            self.points(17, stream),
            DVector::from_fn(17, |_, _| random.random_range(-1.0..1.0)),
        )
    }

    /// The function that vanishes on `design` and is largest on the grid, and the power function there.
    pub fn worst_function(&self, design: &DMatrix<f64>) -> (Function<'_>, f64) {
        let (solver, grid) = (Solver::new(&self.problem(), design.clone()).unwrap(), self.grid());
        let (index, power) = DVector::from_vec(solver.power(grid.clone()).unwrap()).argmax();
        let peak = grid.rows(index, 1).into_owned();
        let weights = -solver.fit(self.gram(design, &peak)).unwrap().weights();
        (self.function(stack(design, &peak), weights.column(0).push(1.0)), power)
    }
}

/// The rows of `top`, then those of `bottom`.
pub fn stack(top: &DMatrix<f64>, bottom: &DMatrix<f64>) -> DMatrix<f64> {
    let rows = top.row_iter().chain(bottom.row_iter());
    DMatrix::from_rows(&rows.collect::<Vec<_>>())
}

/// A function of a case's space.
pub struct Function<'a> {
    case: &'a Case,
    pub centres: DMatrix<f64>,
    pub weights: DVector<f64>,
}

impl Function<'_> {
    /// Its values, as a column.
    pub fn at(&self, points: &DMatrix<f64>) -> DMatrix<f64> {
        self.case.gram(points, &self.centres)
            * DMatrix::from_column_slice(self.weights.len(), 1, self.weights.as_slice())
    }
}
