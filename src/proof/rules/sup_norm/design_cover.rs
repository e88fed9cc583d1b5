//! The error of a design in the sup norm, from above.
//!
//! **Statement.** With exact samples at the points X, the least worst-case error is the radius times
//! the supremum of the power function P(x) = dist(K_x, span K_X).
//!
//! **Proof.** The interpolant is the orthogonal projection on that span (Kon and Plaskota, Theorem 2),
//! so f(x) − q(x) = ⟨f, K_x − ΠK_x⟩ ≤ ‖f‖ P(x). The supremum is bounded by a [cover](crate::rules::cover).
//!
//! With noise, the bound of [`UnitNoise`] takes the place of P, and the method uses each point's own weights.
//! Leaving samples out can only raise P, so each block of the cube may use only the points nearest to it.

use std::sync::{Arc, OnceLock};

use crate::approx::Budget;
use crate::kernel::{Points, UnitKernel};
use crate::number::Ball;
use crate::problem::{Design, Problem, Quantity, Samples};
use crate::rules::cover::{
    Blocks, Covered, MOST_AXES, MOST_NEIGHBOURS, Partition, Stencils, Supremum, WithinBlocks,
    nearest, rule_for,
};
use crate::rules::fact::{
    Claim, MOST_BITS, Rule, counted, numerical_kernel, require, require_sup_norm,
};
use crate::rules::room::require_room;
use crate::rules::{Fact, PowerFunction, Refusal, Side, Smoothing, UnitNoise};

/// A design, and cells on each of which its power function is bounded.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct DesignCover {
    /// The sample points.
    pub design: Design,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// How the weights are chosen.
    pub smoothing: Smoothing,
    /// The cells.
    pub partition: Partition,
}

/// The same with a stencil for each block, at a cost in proportion to the number of points.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LocalCover {
    /// The sample points.
    pub design: Design,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// How often the cube is halved on each axis.
    pub blocks: Vec<u8>,
    /// The most points of a stencil.
    pub neighbours: usize,
    /// The cells.
    pub partition: Partition,
}

/// Checks what every cover of a power function needs.
pub(in crate::proof::rules) fn require_coverable(
    problem: &Problem,
    unit: i32,
) -> Result<(), Refusal> {
    require_sup_norm(problem)?;
    require(problem.dimension() <= MOST_AXES, "at most 8 dimensions")?;
    require(unit.unsigned_abs() <= MOST_BITS, "a unit within the limit")
}

/// The kernel and the design on the unit cube, and the factor from units of 2^`unit` to the problem's errors.
fn on_unit_cube(
    problem: &Problem,
    design: &Design,
    bits: u32,
    unit: i32,
) -> Result<(Arc<dyn UnitKernel>, Points, Ball), Refusal> {
    require_coverable(problem, unit)?;
    require(design.check(problem.domain()).is_ok(), "points inside the domain")?;
    let (kernel, scale) = numerical_kernel(problem, bits)?;
    let points = design.in_unit_cube(problem.domain(), kernel.bits());
    Ok((kernel, points, scale.times_power_of_two(unit)))
}

fn design_claim(design: &Design, error: &Ball) -> Result<Claim, Refusal> {
    Claim::from_ball(Quantity::E2(Samples::Points(design.clone())), Side::Upper, error)
}

impl DesignCover {
    /// Bounds the error from the samples, or from these combinations of exact ones.
    pub(super) fn error(
        &self,
        problem: &Problem,
        functionals: Option<&faer::Mat<f64>>,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Ball, Refusal> {
        let (kernel, points, scale) = on_unit_cube(problem, &self.design, self.bits, self.unit)?;
        require_room(points.count().pow(2) / 2, self.bits)?;
        let noise = UnitNoise::new(problem, &*kernel, points.count())?.smoothed(self.smoothing)?;
        let power = match functionals {
            None => PowerFunction::noisy(&*kernel, &points, self.unit, noise, budget),
            Some(columns) => {
                PowerFunction::of_subspace(&*kernel, &points, columns, self.unit, budget)
            }
        };
        supremum(&mut *rule_for(&*kernel, self.unit, &power), &scale)
    }
}

impl Covered for DesignCover {
    fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        design_claim(&self.design, &self.error(problem, None, supremum, budget)?)
    }
}

impl Covered for LocalCover {
    fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal> {
        let (kernel, points, scale) = on_unit_cube(problem, &self.design, self.bits, self.unit)?;
        let dimension = problem.dimension();
        require(problem.noise().is_exact(), "exact samples")?;
        require(self.neighbours <= MOST_NEIGHBOURS, "stencils within the limit")?;
        let blocks = Blocks::new(&self.blocks, false).filter(|_| self.blocks.len() == dimension);
        let blocks = &blocks.ok_or(Refusal("blocks within the limit"))?;
        let metric: Vec<f64> = (0..dimension).map(|axis| kernel.scale(axis)).collect();
        let homes = blocks.sort(points.rounded());
        let chosen: Vec<OnceLock<Vec<usize>>> = homes.iter().map(|_| OnceLock::new()).collect();
        let stencils = Stencils::new(blocks, self.neighbours, |block| {
            let chosen = chosen[block].get_or_init(|| {
                let near = blocks.around(block, &homes, self.neighbours).into_iter();
                nearest(points.rounded(), near, &blocks.sides(block), &metric, self.neighbours)
            });
            PowerFunction::owning(&*kernel, points.select(chosen), self.unit, budget)
        });
        let rule = &mut *rule_for(&*kernel, self.unit, &stencils);
        design_claim(
            &self.design,
            &supremum(&mut WithinBlocks { rule, blocks, ordered: &[] }, &scale)?,
        )
    }
}

impl Rule for DesignCover {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.on_own_cells(problem, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        format!("a design of {}", counted(self.design.len(), "point"))
    }
}

impl Rule for LocalCover {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.on_own_cells(problem, budget)
    }

    fn reason(&self, _: &[Fact]) -> String {
        format!("a design of {}", counted(self.design.len(), "point"))
    }
}
