//! The [bands](crate::rules::data::band) of all a figure's samples, at any precision.

use std::sync::Arc;

use rug::Float;

use super::local::Local;
use crate::approx::{Budget, Ends};
use crate::kernel::{Points, UnitKernel};
use crate::number::{BINARY64, Ball, Ball64, Enclosure, Matrix};
use crate::problem::{Figure, FigureKind, Noise, Problem};
use crate::rules::data::grid::spline_chord;
use crate::rules::data::{Bands, Evidence, QuickBands};
use crate::rules::fact::require;
use crate::rules::reproduction::Functionals;
use crate::rules::{NoisyOperator, Refusal};

/// The most samples.
const MOST_SAMPLES: usize = 10_000;

/// The problem with a bound on the Euclidean norm for its noise.
pub(super) fn with_length(problem: &Problem, length: &Ball) -> Result<Problem, Refusal> {
    let noise = length.ends().and_then(|(_, upper)| Noise::l2(upper).ok());
    let certain = noise.and_then(|noise| problem.clone().with_noise(noise).ok());
    certain.ok_or(Refusal("noise of a finite size"))
}

/// A figure's samples, with a bound on the Euclidean norm in the place of Gaussian noise.
pub(super) fn evidence(figure: &Figure, bits: u32) -> Result<Evidence, Refusal> {
    let (points, values) = figure.readings.tables();
    require((1..=MOST_SAMPLES).contains(&points.rows()), "from 1 to 10,000 samples")?;
    let mut evidence = Evidence::new(&figure.problem, &points, &values, bits.max(BINARY64))?;
    if matches!(figure.problem.noise(), Noise::Gaussian(_)) {
        evidence.problem = with_length(&figure.problem, &(evidence.level() * evidence.spread()))?;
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

/// Whether the samples are proved to contradict the radius and the noise.
pub(super) fn is_refuted(figure: &Figure) -> bool {
    evidence(figure, figure.readings.bits).is_ok_and(|evidence| {
        let anchor = evidence.anchor(0, &weights(figure, evidence.bits()));
        evidence.radius().square().is_below(&evidence.least_square(&anchor.targets[0]))
    })
}

pub(super) struct Dense {
    evidence: Arc<Evidence>,
    bands: Either,
}

enum Either {
    Full(Box<Bands>),
    /// For a bound on the Euclidean norm, these are the narrowest there are at the best γ. They only give values.
    Quick(Box<QuickBands>),
}

impl Dense {
    /// The model's own γ does not suit the bound on Gaussian noise, which takes `ridge`.
    pub fn new(figure: &Figure, ridge: f64, budget: &Budget) -> Result<Dense, Refusal> {
        let evidence = Arc::new(evidence(figure, figure.readings.bits)?);
        let weights = weights(figure, evidence.bits());
        let quick = (figure.kind != FigureKind::Average)
            .then(|| QuickBands::new(evidence.clone(), &weights, ridge))
            .flatten();
        let full = || {
            let own = figure.readings.ridges.iter().map(|ridge| ridge.to_f64().clamp(0.0, 1e100));
            let ridges: Vec<f64> = match figure.problem.noise() {
                Noise::Gaussian(_) => vec![ridge],
                _ => own.collect(),
            };
            Either::Full(Bands::new(evidence.clone(), &weights, &ridges, budget).into())
        };
        let bands = quick.map_or_else(full, |quick| Either::Quick(quick.into()));
        Ok(Dense { evidence, bands })
    }
}

impl Local for Dense {
    fn problem(&self) -> &Problem {
        &self.evidence.problem
    }

    fn kernel(&self) -> &dyn UnitKernel {
        &*self.evidence.kernel
    }

    fn radius(&self) -> Ball {
        self.evidence.radius()
    }

    fn samples(&self) -> Points {
        self.evidence.points.clone()
    }

    fn sides(&self) -> Vec<Ends> {
        vec![[0.0, 1.0]; self.kernel().dimension()]
    }

    fn chord(&self, axis: usize, width: &Ball) -> Ball {
        spline_chord(self.kernel(), axis, Ball64::from_ball(width.clone()))
            .map_or_else(|| self.kernel().chord(axis, width), |chord| chord.to_ball())
    }

    fn enclose(&self, functionals: &Functionals) -> Vec<Ball64> {
        match &self.bands {
            Either::Full(bands) => bands.enclose(functionals).swap_remove(0),
            Either::Quick(_) => vec![Ball64::UNKNOWN; functionals.cross.rows()],
        }
    }

    fn values(&self, points: &Points) -> Vec<Ball64> {
        match &self.bands {
            Either::Full(bands) => bands.values(points).swap_remove(0),
            Either::Quick(bands) => bands.values(points).swap_remove(0),
        }
    }
}
