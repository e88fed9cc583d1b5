//! The maximum, the minimum and the average of every function that a prior and some samples allow.
//!
//! **Statement.** Let σ be 1 for an upper end and −1 for a lower one. Each method bounds σ times a figure
//! from above.
//!
//! | method | figures | why |
//! |---|---|---|
//! | the radius | all | each value of f is within a of the mean, or of [a trend](local) that the samples bound |
//! | a point | a maximum from below, a minimum from above | f there lies in its [band](bands) |
//! | [corners], in the cube or in [each box](many), or [cells](ellipsoid) | the other two ends | they bound σf everywhere |
//! | [quadrature](average) or [products] | the average | it is one functional of f |
//! | [a lattice](average) | the average | f is near its chords |
//!
//! Under a logarithm the extremes of the target are the exponentials of those of f. Its average lies between
//! the exponentials of the average of f and of the maximum.
//!
//! **Gaussian noise** is taken to have [the Euclidean norm](super::evidence) that it exceeds less than once
//! in a million times. That one event serves all points, and weights that depend on the values.

mod average;
mod bands;
mod corners;
mod dense;
mod ellipsoid;
mod local;
mod many;
mod polynomial;
mod products;
mod quadrature;
mod witness;

use crate::approx::Budget;
use crate::number::{Ball64, Enclosure};
use crate::problem::{Design, Figure, FigureKind, Problem, Transform};
use crate::rules::cover::Refinement;
use crate::rules::fact::{Claim, Rule, Staged, counted, require};
use crate::rules::{Fact, Refusal, Side, Step};
pub(crate) use bands::Banded;
pub(crate) use dense::noise_length;
pub(crate) use ellipsoid::{CellBound, Ellipsoid};
pub(crate) use many::{Many, thinned};
pub(crate) use quadrature::quadrature_error;
pub use witness::{FigureBound, FigureMethod};

/// The largest size of a logarithm whose exponential is written out.
const MOST_EXPONENT: f64 = 1e5;

/// Whether the samples are proved to contradict the radius and the noise. Every bound is then empty.
pub(crate) fn is_refuted(figure: &Figure) -> bool {
    match figure.readings.patches {
        Some(_) => many::is_refuted(figure),
        None => dense::is_refuted(figure),
    }
}

/// Bounds σf by the radius, and by what the samples say of any trend.
fn by_radius(figure: &Figure, sign: f64) -> Result<f64, Refusal> {
    match figure.problem.trend() {
        None => Ok((figure.reach().ok_or(Refusal("a radius"))? * sign).upper_f64()),
        // The answer must not depend on the time that is left.
        Some(_) => Banded::new(figure, 1.0, &Budget::default())?.reach(sign),
    }
}

/// Whether [the radius](FigureMethod::Radius) bounds both ends of a figure. Only a trend can prevent that.
pub(crate) fn has_reach(figure: &Figure) -> bool {
    let is_logarithm = figure.problem.transform() == Transform::Log;
    let most = if is_logarithm { MOST_EXPONENT } else { f64::MAX };
    figure.problem.trend().is_none()
        || Banded::new(figure, 1.0, &Budget::default()).is_ok_and(|banded| {
            [1.0, -1.0]
                .into_iter()
                .all(|sign| banded.reach(sign).is_ok_and(|end| end.abs() <= most))
        })
}

/// The lemma: what a witness proves of σ times its figure. Only this file makes one.
struct Proved {
    figure: Figure,
    witness: FigureBound,
    upper: f64,
}

impl Proved {
    fn claim(&self) -> Result<Claim, Refusal> {
        let value = Ball64::from(self.witness.sign() * self.upper).to_ball();
        let is_logarithm = self.figure.problem.transform() == Transform::Log;
        require(!is_logarithm || self.upper.abs() <= MOST_EXPONENT, "a finite enclosure")?;
        let value = if is_logarithm { value.exp() } else { value };
        Claim::from_ball(self.figure.clone().into(), self.witness.side, &value)
    }

    fn into_fact(self) -> Result<Fact, Refusal> {
        Fact::derive_from(&self.figure.problem, self.witness.clone(), &self, &Budget::default())
    }
}

impl FigureBound {
    /// Checks the witness, and bounds σ times the figure. Corners go on to halve as `refinement` says.
    fn prove(
        mut self,
        problem: &Problem,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<Proved, Refusal> {
        let (figure, sign, ridge) = (self.checked(problem)?, self.sign(), self.ridge);
        let banded = || Banded::new(&figure, ridge, budget);
        let ellipsoid = |negligible| Ellipsoid::new(&figure, ridge, negligible, budget);
        let upper = match &mut self.method {
            FigureMethod::Radius => by_radius(&figure, sign)?,
            FigureMethod::Point(point) => at_point(&banded()?, point, sign)?,
            FigureMethod::Corners(partition) => {
                banded()?.over_corners(sign, partition, refinement, budget)?
            }
            FigureMethod::Boxes(partitions) => {
                banded()?.over_boxes(sign, partitions, refinement, budget)?
            }
            FigureMethod::Cells { negligible, partition, depths } => {
                ellipsoid(*negligible)?.over_cells(sign, partition, depths, budget)?
            }
            FigureMethod::Quadrature(nodes) => banded()?.by_integrals(sign, nodes, budget)?,
            FigureMethod::Lattice(cells) => banded()?.by_lattices(sign, cells, budget)?,
            FigureMethod::Products { negligible } => {
                (products::average(&ellipsoid(*negligible)?, budget)? * sign).upper()
            }
        };
        Ok(Proved { figure, witness: self, upper })
    }

    /// The fact, after halving the cells of [corners](FigureMethod::Corners) or of [boxes](FigureMethod::Boxes).
    /// The goal of `refinement` is for σf. Its tolerance is a share of the radius for corners, and for boxes a
    /// difference of σf.
    pub(crate) fn refined(
        self,
        problem: &Problem,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<Fact, Refusal> {
        self.prove(problem, refinement, budget)?.into_fact()
    }

    /// The fact for a [point](FigureMethod::Point), with bands that are set up already.
    pub(crate) fn with_bands(self, banded: &Banded) -> Result<Fact, Refusal> {
        let figure = self.checked(&banded.figure.problem)?;
        let FigureMethod::Point(point) = &self.method else { return Err(Refusal("a point")) };
        require(banded.figure == figure && banded.ridge() == self.ridge, "its own bands")?;
        Proved { upper: at_point(banded, point, self.sign())?, figure, witness: self }.into_fact()
    }

    /// The fact for [cells](FigureMethod::Cells), of which `ellipsoid` has bounded some already.
    pub(crate) fn with_cells(
        self,
        ellipsoid: &Ellipsoid,
        budget: &Budget,
    ) -> Result<Fact, Refusal> {
        let figure = self.checked(&ellipsoid.figure.problem)?;
        let FigureMethod::Cells { negligible, partition, depths } = &self.method else {
            return Err(Refusal("cells"));
        };
        let is_own = ellipsoid.figure == figure && ellipsoid.settings == [self.ridge, *negligible];
        require(is_own, "its own cells")?;
        let upper = ellipsoid.over_cells(self.sign(), partition, depths, budget)?;
        Proved { upper, figure, witness: self }.into_fact()
    }

    /// The figure, if the method bounds this end of it.
    fn checked(&self, problem: &Problem) -> Result<Figure, Refusal> {
        let figure = self.figure(problem);
        require(figure.check().is_ok(), "a radius, and readings in the domain")?;
        require((1e-300..=1e100).contains(&self.ridge), "a ridge in range")?;
        let is_average = self.kind == FigureKind::Average;
        let is_convex =
            is_average && self.side == Side::Upper && problem.transform() == Transform::Log;
        let suits = match self.method {
            FigureMethod::Radius => true,
            FigureMethod::Point(_) => self.is_attained(),
            FigureMethod::Corners(_) | FigureMethod::Boxes(_) | FigureMethod::Cells { .. } => {
                is_convex || !is_average && !self.is_attained()
            }
            FigureMethod::Quadrature(_) | FigureMethod::Products { .. } => is_average && !is_convex,
            FigureMethod::Lattice(_) => is_average,
        };
        require(suits, "a method for this end of this figure").map(|()| figure)
    }
}

/// Bounds σf at one point.
fn at_point(banded: &Banded, point: &Design, sign: f64) -> Result<f64, Refusal> {
    let is_inside = point.len() == 1 && point.check(banded.figure.problem.domain()).is_ok();
    require(is_inside, "one point inside the domain")?;
    Ok((banded.at(point)[0] * sign).upper())
}

impl Staged<Proved> for FigureBound {
    fn conclude_from(
        &self,
        problem: &Problem,
        lemma: &Proved,
        _: &Budget,
    ) -> Result<Claim, Refusal> {
        require(lemma.witness == *self && lemma.figure.problem == *problem, "its own bound")?;
        lemma.claim()
    }
}

impl Rule for FigureBound {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        self.clone().prove(problem, Refinement::default(), budget)?.claim()
    }

    fn reason(&self, _: &[Fact]) -> String {
        match &self.method {
            FigureMethod::Radius => "the radius alone".to_owned(),
            FigureMethod::Point(_) => "the band at one point".to_owned(),
            FigureMethod::Corners(partition) | FigureMethod::Cells { partition, .. } => {
                format!("the bands on {}", counted(partition.0.len().div_ceil(2), "cell"))
            }
            FigureMethod::Boxes(all) => {
                let cells = all.iter().map(|partition| partition.0.len().div_ceil(2));
                format!("the bands on {}", counted(cells.sum::<usize>(), "cell"))
            }
            FigureMethod::Lattice(_) => "the bands on a lattice".to_owned(),
            FigureMethod::Quadrature(_) | FigureMethod::Products { .. } => {
                "the band on the integral".to_owned()
            }
        }
    }
}

impl Fact {
    /// The point behind a lower bound on a maximum, or an upper bound on a minimum.
    pub(crate) fn attained_at(&self) -> Option<&Design> {
        match self.step() {
            Step::FigureBound(FigureBound { method: FigureMethod::Point(at), .. }) => Some(at),
            _ => None,
        }
    }
}
