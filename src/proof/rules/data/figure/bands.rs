//! A figure's bands, from boxes that fill the cube: a single one, or those of the patches of many rows.

use super::average::{by_integral, by_lattice, in_units};
use super::corners::{over_corners, up_to_goal};
use super::dense::Dense;
use super::local::{Local, Span};
use super::many::Many;
use crate::approx::Budget;
use crate::number::{BINARY64, Ball, Ball64, Enclosure};
use crate::problem::{Design, Figure, Transform};
use crate::rules::Refusal;
use crate::rules::cover::{Partition, Refinement};
use crate::rules::fact::require;

/// About the most nodes for the integral over a patch's box.
const MOST_NODES: f64 = 8192.0;

/// The bands of a figure's samples.
pub(crate) struct Banded {
    pub(super) figure: Figure,
    ridge: f64,
    source: Source,
}

enum Source {
    Dense(Dense),
    Many(Box<Many>),
}

impl Banded {
    pub fn new(figure: &Figure, ridge: f64, budget: &Budget) -> Result<Banded, Refusal> {
        require(figure.check().is_ok(), "a radius, and readings in the domain")?;
        let source = match Many::new(figure)? {
            Some(many) => Source::Many(many.into()),
            None => Source::Dense(Dense::new(figure, ridge, budget)?),
        };
        Ok(Banded { figure: figure.clone(), ridge, source })
    }

    /// The γ that they were set up with.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    /// The rows, if they are many.
    pub fn many(&self) -> Option<&Many> {
        if let Source::Many(many) = &self.source { Some(many) } else { None }
    }

    /// Encloses f at each of some points of the domain.
    pub fn at(&self, points: &Design) -> Vec<Ball64> {
        let on_cube = |bits| points.in_unit_cube(self.figure.problem.domain(), bits);
        match &self.source {
            Source::Dense(dense) => dense.values(&on_cube(dense.kernel().bits())),
            Source::Many(many) => match on_cube(BINARY64) {
                own if own.slack() <= many.survey.prior.slack => many.values(own.rounded()),
                own => vec![Ball64::UNKNOWN; own.count()],
            },
        }
    }

    /// Bounds σf crudely, under a trend.
    pub(super) fn reach(&self, sign: f64) -> Result<f64, Refusal> {
        let reach = |local: &dyn Local| match local.kernel().spline() {
            None => Ok((local.reach() * sign).upper()),
            Some(_) => {
                let (whole, refinement, budget) = Default::default();
                Ok(over_corners(local, sign, &whole, refinement, &budget)?.upper)
            }
        };
        match &self.source {
            Source::Dense(dense) => reach(dense),
            Source::Many(many) => many.whole(reach)?,
        }
    }

    /// Bounds σf on the cube, from the cells of `partition`, to which it adds the halves that `refinement` proposes.
    pub(super) fn over_corners(
        &self,
        sign: f64,
        partition: &mut Partition,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        let Source::Dense(dense) = &self.source else { return Err(Refusal("a single box")) };
        let found = over_corners(dense, sign, partition, refinement, budget)?;
        *partition = found.partition;
        Ok(found.upper)
    }

    /// The same with a partition for each patch's box.
    pub(super) fn over_boxes(
        &self,
        sign: f64,
        partitions: &mut Vec<Partition>,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        let many = self.many().filter(|many| many.survey.patches.count() == partitions.len());
        let found = many.ok_or(Refusal("cells for each patch"))?.each(
            |patch, local| up_to_goal(local, sign, &partitions[patch], refinement, budget),
            budget,
        )?;
        let upper = found.iter().map(|own| own.upper).fold(f64::MIN, f64::max);
        *partitions = found.into_iter().map(|own| own.partition).collect();
        Ok(upper)
    }

    /// Bounds σ times the target's average, on the scale of f. `own` does so for a box, in the target's units.
    fn average(
        &self,
        sign: f64,
        own: impl Fn(&dyn Local) -> Result<Ball64, Refusal> + Sync,
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        let part = |_, local: &dyn Local| {
            let spans = Span::of(local);
            match spans.iter().any(Span::is_empty) {
                true => Ok(0.0.into()),
                false => Ok(spans.iter().fold(own(local)?, |part, span| part * span.share())),
            }
        };
        let total = match &self.source {
            Source::Dense(dense) => own(dense)?,
            Source::Many(many) => many.each(part, budget)?.into_iter().sum(),
        };
        Ok(match self.figure.problem.transform() {
            Transform::None => total.upper(),
            Transform::Log => ((Ball64::from(total.upper()) * sign).map(Ball::ln) * sign).upper(),
        })
    }

    /// That bound from the band on each box's integral. Under a logarithm it only holds for σ = −1.
    pub(super) fn by_integrals(
        &self,
        sign: f64,
        nodes: &[usize],
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        require(nodes.len() == self.figure.problem.dimension(), "nodes on each axis")?;
        let most = if self.many().is_some() { MOST_NODES } else { f64::INFINITY };
        let own = |local: &dyn Local| Ok(in_units(local, by_integral(local, nodes, most)?) * sign);
        self.average(sign, own, budget)
    }

    /// That bound from the bands on a lattice in each box.
    pub(super) fn by_lattices(
        &self,
        sign: f64,
        cells: &[usize],
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        require(cells.len() == self.figure.problem.dimension(), "cells on each axis")?;
        self.average(sign, |local| by_lattice(local, sign, cells, budget), budget)
    }
}
