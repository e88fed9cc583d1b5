//! Figures from the [bands](crate::rules::data::band) of the problem's own kernel, at any precision.
//!
//! **Corners.** On a cell, σf is at most its largest bound at a corner, plus a times the sum over the axes of
//! the kernel's [chord](crate::kernel::UnitKernel::chord) for that side.
//!
//! **Proof.** Move from any point to the better end of the cell, on each axis in turn. f is within a times
//! the chord of a linear function there, so each move loses no more. A side of categories loses nothing
//! once it has none between its ends, and until then at most 2a.
//!
//! **The average.** It is within a‖∫K_x dx − F‖ of ⟨f, F⟩, for [a sum F](super::quadrature), which has a band.

use std::sync::Arc;

use faer::Mat;
use rayon::prelude::*;
use rug::Float;

use super::quadrature::Quadrature;
use crate::approx::Budget;
use crate::kernel::Points;
use crate::number::{BINARY64, Ball, Ball64, Enclosure, Matrix};
use crate::problem::{Design, Figure, Noise};
use crate::rules::cover::{Chords, Cover, Loss, MOST_AXES, Partition, Refinement, cover};
use crate::rules::data::{Bands, Evidence, QuickBands};
use crate::rules::fact::require;
use crate::rules::reproduction::Functionals;
use crate::rules::{NoisyOperator, Refusal};

/// The most samples.
const MOST_SAMPLES: usize = 10_000;
/// The most cells.
const MOST_CELLS: usize = 1 << 24;

/// A figure's samples, with a bound on the Euclidean norm in the place of Gaussian noise.
pub(super) fn evidence(figure: &Figure, bits: u32) -> Result<Evidence, Refusal> {
    let (points, values) = figure.readings.tables();
    require(points.rows() <= MOST_SAMPLES, "at most 10,000 samples")?;
    require(figure.problem.trend().is_none(), "a problem with no trend")?;
    let mut evidence = Evidence::new(&figure.problem, &points, &values, bits.max(BINARY64))?;
    if matches!(figure.problem.noise(), Noise::Gaussian(_)) {
        let level = (evidence.level() * evidence.spread()).ends().map(|(_, upper)| upper);
        let noise = level.and_then(|level| Noise::l2(level).ok());
        let certain = noise.and_then(|noise| figure.problem.clone().with_noise(noise).ok());
        evidence.problem = certain.ok_or(Refusal("noise of a finite size"))?;
    }
    Ok(evidence)
}

/// Bounds the Euclidean norm of a figure's noise.
pub(crate) fn noise_length(figure: &Figure) -> Result<Ball, Refusal> {
    let evidence = evidence(figure, BINARY64)?;
    match evidence.problem.noise() {
        Noise::Exact => Ok(Ball::new(0, 64)),
        noise => NoisyOperator::level(noise, evidence.count()),
    }
}

/// The weights of the least radius, as a row.
fn weights(figure: &Figure, bits: u32) -> Matrix {
    let weights = &figure.readings.weights;
    Matrix::from_fn(1, weights.len(), bits, |_, j| Float::with_val(bits, &weights[j]))
}

/// Whether the samples are proved to contradict the radius and the noise. Every bound is then empty.
pub(crate) fn is_refuted(figure: &Figure) -> bool {
    evidence(figure, figure.readings.bits).is_ok_and(|evidence| {
        let anchor = evidence.anchor(0, &weights(figure, evidence.bits()));
        evidence.radius().square().is_below(&evidence.least_square(&anchor.targets[0]))
    })
}

/// The model's own bands. Its γ does not suit the bound on Gaussian noise, which takes `ridge`.
fn full_bands(figure: &Figure, evidence: Arc<Evidence>, ridge: f64, budget: &Budget) -> Bands {
    let ridges: Vec<f64> = match figure.problem.noise() {
        Noise::Gaussian(_) => vec![ridge],
        _ => figure.readings.ridges.iter().map(|ridge| ridge.to_f64().clamp(0.0, 1e100)).collect(),
    };
    let weights = weights(figure, evidence.bits());
    Bands::new(evidence, &weights, &ridges, budget)
}

/// Encloses the average, by a grid with about so many `nodes` on each axis.
pub(super) fn average(
    figure: &Figure,
    ridge: f64,
    nodes: &[usize],
    budget: &Budget,
) -> Result<Ball64, Refusal> {
    let evidence = Arc::new(evidence(figure, figure.readings.bits)?);
    let grid = Quadrature::new(&*evidence.kernel, nodes)?;
    let (diagonal, cross) = grid.products(&*evidence.kernel, &evidence.points);
    let bands = full_bands(figure, evidence.clone(), ridge, budget);
    let band = bands.enclose(&Functionals { diagonal, cross, wanted: None })[0][0];
    let mean = Ball64::from_ball(figure.problem.mean().enclose(64));
    Ok((band + mean).widen((evidence.radius() * &grid.error).upper_f64()))
}

/// The bands of a figure's samples.
pub(crate) struct Banded {
    pub(super) figure: Figure,
    ridge: f64,
    evidence: Arc<Evidence>,
    bands: Either,
}

enum Either {
    Full(Box<Bands>),
    /// For a bound on the Euclidean norm, these are the narrowest there are at the best γ.
    Quick(Box<QuickBands>),
}

impl Banded {
    pub fn new(figure: &Figure, ridge: f64, budget: &Budget) -> Result<Banded, Refusal> {
        require(figure.check().is_ok(), "a radius, and readings in the domain")?;
        let evidence = Arc::new(evidence(figure, figure.readings.bits)?);
        let quick = QuickBands::new(evidence.clone(), &weights(figure, evidence.bits()), ridge);
        let full = || Either::Full(full_bands(figure, evidence.clone(), ridge, budget).into());
        let bands = quick.map_or_else(full, |quick| Either::Quick(quick.into()));
        Ok(Banded { figure: figure.clone(), ridge, evidence, bands })
    }

    /// The γ that they were set up with.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    fn values(&self, points: &Points) -> Vec<Ball64> {
        match &self.bands {
            Either::Full(bands) => bands.values(points).swap_remove(0),
            Either::Quick(bands) => bands.values(points).swap_remove(0),
        }
    }

    /// Encloses f at each of some points of the domain.
    pub fn at(&self, points: &Design) -> Vec<Ball64> {
        self.values(&points.in_unit_cube(self.figure.problem.domain(), self.evidence.bits()))
    }

    /// Bounds σf on the cube, from the cells of `start` and from the halves that `refinement` proposes.
    pub(super) fn over_corners(
        &self,
        sign: f64,
        start: &Partition,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<Cover, Refusal> {
        let (kernel, radius) = (&*self.evidence.kernel, self.evidence.radius());
        require(kernel.dimension() <= MOST_AXES, "at most 8 dimensions")?;
        require(start.0.len() < 2 * MOST_CELLS, "a number of cells within the limit")?;
        // A cover takes values from 0, so they are measured from the least that the radius allows.
        let floor = (self.figure.problem.mean().enclose(64) * sign - &radius).lower_f64();
        let domain = self.figure.problem.domain();
        let losses = |axis: usize| {
            let loss = |level: i32| {
                let width = Ball::new(1, kernel.amplitude().bits()).times_power_of_two(-level);
                let own = &domain.axes()[axis];
                Loss::absolute(match own.categories() {
                    None => (kernel.chord(axis, &width) * &radius).upper_f64(),
                    Some(_) if (width * own.side().enclose(64)).upper_f64() <= 1.0 => 0.0,
                    Some(_) => (&radius * 2.0).upper_f64(),
                })
            };
            (0..32).map(loss).collect()
        };
        let at = |points: Mat<f64>| {
            let size = if kernel.bits() > BINARY64 { 48 } else { 192 };
            let tile = |start: usize| {
                let tile = points.subrows(start, size.min(points.nrows() - start)).to_owned();
                let bands = match budget.is_over() {
                    true => vec![Ball64::UNKNOWN; tile.nrows()],
                    false => self.values(&Points::exact(domain.snapped(tile))),
                };
                bands.into_iter().map(|band| (band * sign - floor).upper())
            };
            (0..points.nrows()).into_par_iter().step_by(size).flat_map_iter(tile).collect()
        };
        let mut rule = Chords::with_losses((0..kernel.dimension()).map(losses), at);
        domain.region().inspect(|region| crate::rules::cover::CellRule::confine(&mut rule, region));
        let refinement =
            Refinement { goal: refinement.goal.map(|goal| goal - floor), ..refinement };
        let found = cover(&mut rule, kernel.dimension(), start, refinement, budget);
        let found = found.ok_or(Refusal("cells that cover the domain"))?;
        Ok(Cover { upper: (Ball64::from(found.upper) + floor).upper(), ..found })
    }
}
