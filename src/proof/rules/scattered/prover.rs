//! Bounds the error of one design on any cell.

use std::sync::Arc;

use super::cell::{Cell, Span};
use super::expansion::{Expansion, Lines, Tuples};
use super::line::{DEGREES, Line, coefficients};
use super::memo::Memo;
use super::mirrors;
use super::terms::{Term, Terms};
use super::witness::{MOST_INPUTS, MOST_SAMPLES, ScatteredCover};
use crate::approx::{Budget, diagonal_above};
use crate::kernel::Points;
use crate::number::{
    BINARY64, Ball, Ball64, BallMatrix, Columns, Enclosure, Matrix, ShiftedFactor,
};
use crate::problem::{Noise, Position, Problem};
use crate::rules::fact::{numerical_kernel, require, require_sup_norm};
use crate::rules::{NoisyOperator, Refusal};

/// The multiples of the proposed diagonal that are tried in turn.
const MARGINS: [f64; 8] = [1.004, 1.015, 1.04, 1.08, 1.16, 1.4, 2.0, 16.0];

/// The indices of a term and of an axis, and a span of that axis.
type Place = (usize, usize, Span);

/// A design, ready for its cells.
pub struct Prover {
    problem: Problem,
    cover: ScatteredCover,
    terms: Terms,
    /// The samples' coordinates on each axis.
    samples: Vec<Points>,
    /// For M + rI.
    factor: ShiftedFactor,
    /// r.
    ridge: Ball,
    region: Cell,
    /// From E to the problem's error.
    scale: Ball,
    lines: Memo<Place, Line>,
    values: Memo<Place, Columns>,
    expansions: Memo<(Cell, u8), Option<Arc<Expansion>>>,
    proved: Memo<(Cell, u8), f64>,
}

/// What is proved of one cell, with what a search can learn from it.
pub struct Bounded {
    /// Bounds E on the cell, for the listed terms.
    pub upper: f64,
    pub expansion: Arc<Expansion>,
    /// About D.
    pub diagonal: Vec<f64>,
}

impl Prover {
    /// Checks all of the witness but its cells.
    pub fn new(
        problem: &Problem,
        cover: &ScatteredCover,
        budget: &Budget,
    ) -> Result<Prover, Refusal> {
        let ScatteredCover { design, negligible, ridge, .. } = cover;
        require_sup_norm(problem)?;
        require(problem.dimension() <= MOST_INPUTS, "at most 64 dimensions")?;
        require((1..=MOST_SAMPLES).contains(&design.len()), "from 1 to 8192 points")?;
        require(design.check(problem.domain()).is_ok(), "points inside the domain")?;
        require(
            (0.0..=1e100).contains(ridge) && *negligible > 0.0,
            "a ridge and a variance in range",
        )?;
        let (kernel, scale) = numerical_kernel(problem, BINARY64)?;
        let region = mirrors::region(problem.domain(), &*kernel, design, &cover.mirrors)?;
        let terms = Terms::new(problem, &kernel.amplitude(), *negligible);
        let terms = terms.ok_or(Refusal("a sum of product kernels and of Matérn's"))?;

        let variance =
            || Ok((NoisyOperator::level(problem.noise(), design.len())? / &scale).square());
        let (ridge, scale) = match (problem.noise(), Ball::new(*ridge, 64)) {
            (Noise::Exact, ridge) => (ridge, scale.clone()),
            (Noise::Gaussian(_), ridge) => (ridge.max(&variance()?), scale.clone()),
            (_, ridge) => (ridge.clone(), (variance()? / ridge + 1.0).sqrt() * &scale),
        };
        let ridge = (ridge + &terms.narrow * (2 * design.len()) as f64).upper_end();

        let points = design.in_unit_cube(problem.domain(), BINARY64);
        let zero = BallMatrix::from_numbers(faer::Mat::zeros(design.len(), design.len()), BINARY64);
        let gram = terms.listed.iter().try_fold(zero, |sum, Term { weight, product, .. }| {
            require(!budget.is_over(), "more time")?;
            Ok(sum.plus_multiple(*weight, &product.enclose(&points, &points)))
        })?;
        let factor = ShiftedFactor::of(&gram.plus_diagonal(|_| ridge.clone()));
        let factor = factor.ok_or(Refusal("a Gram matrix that binary64 resolves"))?;
        let along =
            |axis| Points::within(points.rounded().subcols(axis, 1).to_owned(), points.slack());
        let samples = (0..problem.dimension()).map(along).collect();
        let (lines, values, expansions, proved) = Default::default();
        let (problem, cover) = (problem.clone(), cover.without_cells());
        Ok(Prover {
            problem,
            cover,
            terms,
            samples,
            factor,
            ridge,
            region,
            scale,
            lines,
            values,
            expansions,
            proved,
        })
    }

    /// The sum of products.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The factor for M + rI.
    pub fn factor(&self) -> &ShiftedFactor {
        &self.factor
    }

    /// r, which allows for the narrow Gaussians.
    pub fn ridge(&self) -> &Ball {
        &self.ridge
    }

    /// The cell that stands for the whole cube.
    pub fn region(&self) -> Cell {
        self.region.clone()
    }

    /// Encloses the bound on the error, given one on E for the listed terms.
    pub fn error(&self, listed: f64) -> Ball {
        (Ball::new(listed, 64).square() + &self.terms.narrow * 2.0).sqrt() * &self.scale
    }

    /// A cell with the same Ψ and the same remainder. It starts at 0 wherever the kernel is stationary.
    pub fn shape(&self, cell: &Cell) -> Cell {
        let span = |(axis, &span): (usize, &Span)| {
            let is_stationary = |term: &Term| term.factors[axis].is_stationary();
            if self.terms.listed.iter().all(is_stationary) {
                Span { index: 0, ..span }
            } else {
                span
            }
        };
        Cell(cell.0.iter().enumerate().map(span).collect())
    }

    fn lines(&self, shape: &Cell) -> Vec<Lines> {
        let lines = |(index, term): (usize, &Term)| {
            let line = |(axis, &span): (usize, &Span)| {
                let work = || (Line::new(&*term.factors[axis], span), 6 * DEGREES * DEGREES);
                self.lines.get((index, axis, span), work)
            };
            (term.weight, shape.0.iter().enumerate().map(line).collect())
        };
        self.terms.listed.iter().enumerate().map(lines).collect()
    }

    /// The tuples that a cell has at some depths, for as long as they are not too many.
    pub fn tuples(
        &self,
        cell: &Cell,
        depths: impl Iterator<Item = u8>,
    ) -> impl Iterator<Item = Tuples> {
        let lines = self.lines(&self.shape(cell));
        depths.map_while(move |depth| Tuples::new(&lines, depth))
    }

    /// Whether it was made for this problem, and for this witness but for its cells.
    pub(super) fn is_for(&self, problem: &Problem, cover: &ScatteredCover) -> bool {
        self.problem == *problem && self.cover == cover.without_cells()
    }

    /// Whether a cell is proved to hold no point of the domain.
    pub fn misses(&self, cell: &Cell) -> bool {
        let side = |[start, length]: [f64; 2]| Ball64::between(start, start + length);
        self.problem.domain().region().is_some_and(|region| {
            region.locate(&cell.sides().map(side).collect::<Vec<_>>()) == Position::Outside
        })
    }

    /// Bounds E on the domain's part of a cell, unless that was done before.
    pub(super) fn upper(&self, cell: &Cell, depth: u8, budget: &Budget) -> Option<f64> {
        if self.misses(cell) {
            return Some(0.0);
        }
        let known = self.proved.held(&(cell.clone(), depth)).map(|upper| *upper);
        known.or_else(|| (!budget.is_over()).then(|| Some(self.bound(cell, depth)?.upper))?)
    }

    /// A cell's expansion and B, unless the depth gives too many tuples.
    pub fn expanded(&self, cell: &Cell, depth: u8) -> Option<(Arc<Expansion>, BallMatrix)> {
        let (shape, count) = (self.shape(cell), self.samples[0].count());
        let expand = || {
            let lines = self.lines(&shape);
            let expansion = Tuples::new(&lines, depth).map(|tuples| Expansion::new(&lines, tuples));
            let size = expansion.as_ref().map_or(0, |expansion| expansion.tuples.kept.len());
            (expansion.map(Arc::new), size * (size + cell.0.len().pow(2) / 4 + 40))
        };
        let expansion = (*self.expansions.get((shape.clone(), depth), expand)).clone()?;
        let values = |&index: &usize| {
            let term = &self.terms.listed[index];
            let table = |(axis, &span): (usize, &Span)| {
                let table = || coefficients(&*term.factors[axis], span, &self.samples[axis]);
                self.values.get((index, axis, span), || (Columns::new(table()), count * DEGREES))
            };
            (term.weight, cell.0.iter().enumerate().map(table).collect::<Vec<_>>())
        };
        let values: Vec<_> = expansion.expanded.iter().map(values).collect();
        let values: Vec<_> = values
            .iter()
            .map(|(w, all)| (*w, all.iter().map(|table| &**table).collect()))
            .collect();
        let rows = expansion.products.sum(count, &values).transpose();
        Some((expansion, rows))
    }

    /// Encloses a symmetric matrix that is at least Ψ − B(M + rI)⁻¹Bᵀ.
    pub fn conditioned(&self, expansion: &Expansion, rows: &BallMatrix) -> BallMatrix {
        expansion.gram.clone().minus(&self.factor.gain_matrix(rows))
    }

    /// Bounds E on a cell, unless the depth gives too many tuples.
    pub fn bound(&self, cell: &Cell, depth: u8) -> Option<Bounded> {
        let (expansion, rows) = self.expanded(cell, depth)?;
        let matrix = self.conditioned(&expansion, &rows);
        let Matrix::Double(estimate) = matrix.estimate() else { return None };
        let diagonal = diagonal_above(estimate.as_ref());
        let upper =
            (trace_above(&matrix, &diagonal)?.positive_part().sqrt() + expansion.remainder).upper();
        self.proved.get((cell.clone(), depth), || (upper, cell.0.len()));
        Some(Bounded { upper, expansion, diagonal })
    }
}

/// Bounds Σ D_α for a diagonal above `matrix`, which is a multiple of the proposed one plus a constant.
pub fn trace_above(matrix: &BallMatrix, proposed: &[f64]) -> Option<Ball64> {
    let count = proposed.len() as f64;
    let typical = proposed.iter().sum::<f64>() / count + 1e-14;
    MARGINS.into_iter().find_map(|margin| {
        let diagonal: Vec<f64> = proposed.iter().map(|entry| entry * margin).collect();
        let excess = matrix.clone().plus_diagonal(|i| Ball::new(-diagonal[i], 64));
        let excess = excess.eigenvalue_ceiling((margin - 1.0) * typical / 8.0)?;
        Some(diagonal.into_iter().sum::<Ball64>() + Ball64::from_ball(excess) * count)
    })
}
