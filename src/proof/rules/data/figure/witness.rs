//! The witness for a bound on a figure.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::problem::{Design, Figure, FigureKind, Measured, Problem};
use crate::rules::Side;
use crate::rules::cover::Partition;

/// One end of a figure of a model's target, and how it is bounded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FigureBound {
    /// The figure.
    pub kind: FigureKind,
    /// The target's name.
    pub target: String,
    /// The end.
    pub side: Side,
    /// The γ that weighs the noise against the radius, for the kernel on the unit cube.
    pub ridge: f64,
    /// The method.
    pub method: FigureMethod,
    /// The target's samples.
    pub readings: Measured,
}

/// How a figure is bounded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureMethod {
    /// By the radius alone.
    Radius,
    /// By the band at this one point.
    Point(Design),
    /// By the bands at the corners of these cells.
    Corners(Partition),
    /// By an expansion on each cell.
    #[allow(missing_docs, reason = "they are those of `ScatteredCover`")]
    Cells { negligible: f64, partition: Partition, depths: Vec<u8> },
    /// By the band on a sum over a grid, with about so many nodes on each axis.
    Quadrature(Vec<usize>),
    /// By the band on the integral, one axis at a time.
    #[allow(missing_docs, reason = "it is that of `ScatteredCover`")]
    Products { negligible: f64 },
    /// By the bands at the corners of these cells, for the box of each patch of many rows.
    Boxes(Vec<Partition>),
    /// By the bands on a lattice, with about so many cells on each axis.
    Lattice(Vec<usize>),
}

impl FigureBound {
    /// The witness for one end of `figure`.
    pub fn new(figure: &Figure, side: Side, ridge: f64, method: FigureMethod) -> FigureBound {
        let (target, readings) = (figure.target.clone(), Measured::clone(&figure.readings));
        FigureBound { kind: figure.kind, target, side, ridge, method, readings }
    }

    /// σ.
    pub(super) fn sign(&self) -> f64 {
        if self.side == Side::Upper { 1.0 } else { -1.0 }
    }

    /// Whether the value at any one point bounds this end.
    pub(super) fn is_attained(&self) -> bool {
        matches!(
            (self.kind, self.side),
            (FigureKind::Maximum, Side::Lower) | (FigureKind::Minimum, Side::Upper)
        )
    }

    pub(super) fn figure(&self, problem: &Problem) -> Figure {
        let (target, readings) = (self.target.clone(), Arc::new(self.readings.clone()));
        Figure { kind: self.kind, target, problem: problem.clone(), readings }
    }
}
