//! The error of two interlaced product grids, such as Padua's points or a body-centred lattice.
//!
//! **Statement.** Let K be a stationary product kernel, and take points A and B on each axis. Let vᵢ be any
//! functions of B's span, pᵢ their projections on A's, and δᵢ = vᵢ − pᵢ. Let the Gram matrices of these three
//! families be at most diagonal ones, with the entries v̄ᵢ, p̄ᵢ and δ̄ᵢ. For a tuple α of indices put
//!
//! ```text
//! G_α = Σₐ v ⊗ ... ⊗ v ⊗ δ ⊗ p ⊗ ... ⊗ p,     N_α = Σₐ v̄ ⋯ v̄ δ̄ p̄ ⋯ p̄,
//! ```
//!
//! with δ on axis a. Then the union of the grids ΠA and ΠB has P² ≤ P_A² − Σ G_α²/N_α, where P_A belongs to the
//! first grid alone. Equality holds if the vᵢ are orthonormal and the pᵢ orthogonal (Jordan's principal angles).
//!
//! **Proof.** G_α = ⊗v − ⊗p is what the first grid's span leaves of ⊗v. The Gram matrix of the G_α is that of ⊗v
//! less that of ⊗p, which telescopes into products of Gram matrices, and so is at most diag(N). Bessel's
//! inequality ends the proof.
//!
//! P_A² telescopes too, so no term is larger than it, and only the work on one axis needs more bits than binary64.
//! On a product grid of corners the bound is a few matrix products. [Chords](crate::rules::cover) cover the cells.

use faer::Mat;
use rayon::prelude::*;

use super::span::Span;
use super::terms::distinct;
use crate::approx::{Budget, eigenvectors};
use crate::kernel::{Kernel, Points, UnitKernel};
use crate::number::{Ball, Ball64, BallMatrix, Enclosure};
use crate::problem::{Axis, PointStream, Problem, Quantity};
use crate::rules::cover::{Cell, Windows};
use crate::rules::fact::{Claim, Rule, numerical_kernel, require};
use crate::rules::orthonormal::Orthonormal;
use crate::rules::room::require_room;
use crate::rules::sup_norm::require_coverable;
use crate::rules::{Fact, Refusal, Side};

/// The most points of one grid on an axis.
const MOST_POINTS: usize = 128;
/// The most corners of all cells.
const MOST_CORNERS: usize = 1 << 28;
/// No cell is halved more often.
const DEEPEST: usize = 13;
const NO_PRODUCT: Refusal = Refusal("a stationary product kernel");

/// Two grids, and how fine the cells are.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct TwoGrids {
    /// For each axis the points A and B, as fractions of the side.
    pub lines: Vec<[Vec<f64>; 2]>,
    /// The working precision.
    pub bits: u32,
    /// The binary exponent of about the error, for the unit ball of the kernel on the unit cube.
    pub unit: i32,
    /// On each axis, cells are halved until their chords lose at most this share of the error.
    pub loss: f64,
}

/// For each index i, values at some places of an axis.
type Table = Vec<Vec<Ball64>>;

/// The functions of one axis.
struct Line {
    /// v, δ/√δ̄ and p.
    functions: [Table; 3],
    /// v̄, δ̄ and p̄.
    ceilings: [Vec<f64>; 3],
    /// 1 − P_A², P_A² and 1, each as a table with one index.
    powers: [Table; 3],
}

impl Line {
    fn new(
        kernel: &dyn UnitKernel,
        grids: &[Points; 2],
        places: &[f64],
        budget: &Budget,
    ) -> Option<Line> {
        let (bits, places) =
            (kernel.bits(), Points::exact(Mat::from_fn(places.len(), 1, |i, _| places[i])));
        // The coefficients of an orthonormal basis of a span, as columns.
        let basis = |points: &Points| {
            let (balls, wide) =
                (points.balls(kernel.amplitude().bits()), kernel.amplitude().bits());
            let basis = Orthonormal::new(balls.len(), |i, j| kernel.value(&balls[i], &balls[j]));
            let row = |i: usize| basis.coordinates(|j| Ball::new(u8::from(i == j), wide));
            let rows: Vec<Vec<Ball>> = (0..balls.len()).map(row).collect();
            BallMatrix::from_balls(rows.len(), rows.len(), bits, |i, j| rows[i][j].clone())
        };
        let (first, second) = rayon::join(|| basis(&grids[0]), || basis(&grids[1]));
        let overlaps =
            second.transpose().times(&kernel.enclose(&grids[1], &grids[0])).times(&first);
        let gram = |rows: &BallMatrix| rows.times(&rows.transpose());
        let identity =
            BallMatrix::from_numbers(Mat::identity(overlaps.rows(), overlaps.rows()), bits);
        let turn =
            BallMatrix::exact(eigenvectors(identity.minus(&gram(&overlaps)).estimate(), budget)?);
        let projected = turn.times(&overlaps);
        let (whole, seen) = (gram(&turn), gram(&projected));
        let ceilings = [(&whole, 0.0), (&whole.clone().minus(&seen), 0.5), (&seen, 0.0)].map(
            |(gram, grading)| {
                gram.diagonal_bounds(grading).iter().map(Ball::upper_f64).collect::<Vec<_>>()
            },
        );

        let on_first = kernel.enclose(&places, &grids[0]).times(&first);
        let v = kernel.enclose(&places, &grids[1]).times(&second.times(&turn.transpose()));
        let p = on_first.times(&projected.transpose());
        let table = |values: &BallMatrix| {
            (0..values.columns()).map(|i| values.column(i)).collect::<Table>()
        };
        let rest = v.clone().minus(&p);
        let normalised = |(i, &ceiling): (usize, &f64)| {
            let root = Ball64::from(ceiling).sqrt();
            rest.column(i).into_iter().map(|value| value / root).collect()
        };
        let functions =
            [table(&v), ceilings[1].iter().enumerate().map(normalised).collect(), table(&p)];
        let (own, explained) = (kernel.enclose_diagonal(&places), on_first.row_dots(&on_first));
        let left = vec![own.clone().minus(&explained).column(0)];
        Some(Line { functions, ceilings, powers: [table(&explained), left, table(&own)] })
    }
}

/// Which of three factors an axis has, in the term of a telescoping sum whose middle is on axis `middle`.
fn role(axis: usize, middle: usize) -> usize {
    usize::from(axis >= middle) + usize::from(axis > middle)
}

/// Σ c_α Π tableₐ(αₐ, xₐ). The index of the last axis varies fastest in the coefficients.
struct Term {
    tables: Vec<Table>,
    coefficients: Vec<Ball64>,
}

/// The bound on P², as a sum of terms.
fn terms(lines: &[&Line]) -> Vec<Term> {
    let (axes, mut tuples) = (0..lines.len(), vec![Vec::new()]);
    for line in lines {
        let longer = |tuple: Vec<usize>| {
            (0..line.ceilings[0].len()).map(move |i| [&tuple[..], &[i]].concat())
        };
        tuples = tuples.into_iter().flat_map(longer).collect();
    }
    let norm = |tuple: &Vec<usize>| {
        let ceiling =
            |axis: usize, middle: usize| lines[axis].ceilings[role(axis, middle)][tuple[axis]];
        let product =
            |middle| axes.clone().fold(Ball64::from(1.0), |all, axis| all * ceiling(axis, middle));
        axes.clone().map(product).sum()
    };
    let norms: Vec<Ball64> = tuples.iter().map(norm).collect();
    let power = |middle: usize| Term {
        tables: axes.clone().map(|axis| lines[axis].powers[role(axis, middle)].clone()).collect(),
        coefficients: vec![1.0.into()],
    };
    let gain = |(a, b): (usize, usize)| {
        let table = |axis: usize| {
            let [left, right] = [a, b].map(|middle| &lines[axis].functions[role(axis, middle)]);
            let product = |(f, g): (&Vec<Ball64>, &Vec<Ball64>)| {
                f.iter().zip(g).map(|(&f, &g)| f * g).collect()
            };
            left.iter().zip(right).map(product).collect()
        };
        let coefficient = |(tuple, &norm): (&Vec<usize>, &Ball64)| {
            let root = |axis: usize| Ball64::from(lines[axis].ceilings[1][tuple[axis]]).sqrt();
            root(a) * root(b) / norm * if a == b { -1.0 } else { -2.0 }
        };
        Term {
            tables: axes.clone().map(table).collect(),
            coefficients: tuples.iter().zip(&norms).map(coefficient).collect(),
        }
    };
    let pairs = axes.clone().flat_map(|a| (0..=a).map(move |b| (a, b)));
    axes.clone().map(power).chain(pairs.map(gain)).collect()
}

/// Bounds the size of a sum of terms of two or three axes, on the product of their places.
fn largest(terms: &[Term], budget: &Budget) -> f64 {
    let last = terms[0].tables.len() - 1;
    let stacked = |axis: usize| {
        let rows: Vec<&Vec<Ball64>> = terms.iter().flat_map(|term| &term.tables[axis]).collect();
        BallMatrix::from_fn(rows.len(), rows[0].len(), |i, x| rows[i][x])
    };
    let (left, right) = (stacked(last - 1).transpose(), stacked(last));
    let plane = |place: usize| {
        if budget.is_over() {
            return f64::INFINITY;
        }
        // The terms' coefficients for the last two axes, as the blocks of a diagonal.
        let (width, mut corner) = (right.rows(), (0, 0));
        let mut entries = vec![Ball64::from(0.0); left.columns() * width];
        for Term { tables, coefficients } in terms {
            let (rows, columns) = (tables[last - 1].len(), tables[last].len());
            for (first, layer) in coefficients.chunks(rows * columns).enumerate() {
                let factor = if last == 2 { tables[0][first][place] } else { 1.0.into() };
                for (i, row) in layer.chunks(columns).enumerate() {
                    let sums = &mut entries[(corner.0 + i) * width + corner.1..];
                    sums.iter_mut()
                        .zip(row)
                        .for_each(|(sum, &coefficient)| *sum = *sum + coefficient * factor);
                }
            }
            corner = (corner.0 + rows, corner.1 + columns);
        }
        let middle = BallMatrix::from_fn(left.columns(), width, |i, j| entries[i * width + j]);
        left.times(&middle).times(&right).largest_entry().upper_f64()
    };
    let planes = if last == 2 { terms[0].tables[0][0].len() } else { 1 };
    (0..planes).into_par_iter().map(plane).reduce(|| 0.0, f64::max)
}

impl TwoGrids {
    fn size(&self) -> u64 {
        (0..2)
            .map(|grid| self.lines.iter().map(|line| line[grid].len() as u64).product::<u64>())
            .sum()
    }

    /// Bounds P on the product of some `places` of each axis of the unit cube.
    pub(crate) fn on_places(
        &self,
        problem: &Problem,
        places: &[Vec<f64>],
        budget: &Budget,
    ) -> Result<f64, Refusal> {
        let (kernel, _) = numerical_kernel(problem, self.bits)?;
        let factors = kernel.factors().ok_or(NO_PRODUCT)?;
        let axes = problem.domain().axes();
        let lengths = match problem.kernel().unscaled().1 {
            Kernel::Gaussian { length } => Some(length),
            _ => None,
        };
        // Axes of a Gaussian share their work where they are alike.
        let setting = |axis: usize| {
            let length = lengths.map(|length| length.along(axis)).ok_or(axis);
            (length, axes[axis].lower(), axes[axis].upper(), &self.lines[axis], &places[axis])
        };
        let (settings, classes) = distinct((0..axes.len()).map(setting));
        let line = |class: usize| {
            let axis = classes.iter().position(|&own| own == class)?;
            let span = Span::new(axes[axis].lower(), axes[axis].upper())?;
            let [first, second] =
                [0, 1].map(|grid| span.in_unit_interval(&self.lines[axis][grid], kernel.bits()));
            Line::new(&*factors[axis], &[first?, second?], &places[axis], budget)
        };
        let lines: Option<Vec<Line>> = (0..settings.len()).into_par_iter().map(line).collect();
        let mut lines = lines.ok_or(Refusal("distinct points of each axis"))?;
        // Each term has the size of P_A² in two of its factors. In that unit all factors are alike.
        let powers = lines.iter().flat_map(|line| &line.powers[1][0]);
        let unit = Ball64::from(powers.map(|power| power.upper()).fold(1e-280, f64::max).sqrt());
        for line in &mut lines {
            line.functions[1].iter_mut().flatten().for_each(|value| *value = *value / unit);
            line.powers[1][0].iter_mut().for_each(|value| *value = *value / unit.square());
        }
        let square = largest(
            &terms(&classes.iter().map(|&class| &lines[class]).collect::<Vec<_>>()),
            budget,
        );
        Ok((Ball64::from(square).sqrt() * unit).upper())
    }
}

impl Rule for TwoGrids {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require_coverable(problem, self.unit)?;
        require(problem.noise().is_exact(), "exact samples")?;
        require((2..=3).contains(&problem.dimension()), "two or three dimensions")?;
        let (kernel, scale) = numerical_kernel(problem, self.bits)?;
        let factors = kernel.factors().filter(|_| kernel.is_stationary()).ok_or(NO_PRODUCT)?;
        let are_few =
            self.lines.iter().flatten().all(|points| (1..=MOST_POINTS).contains(&points.len()));
        require(
            are_few && self.lines.len() == problem.dimension(),
            "points on each axis, within the limit",
        )?;

        let (mut top, mut bottom, mut places) = (Ball64::from(0.0), Ball64::from(1.0), Vec::new());
        for factor in &factors {
            // On a line along this axis, a function of the ball is in the factor's ball.
            let mut windows = Windows::new(&**factor, 0, self.unit);
            let mut loss = |cell: &Cell| windows.loss(cell);
            let cells = Cell::of_line(|cell| {
                let own = loss(cell);
                own.absolute + own.relative > self.loss && cell.level(0) < DEEPEST
            });
            let losses: Vec<_> = cells.iter().map(loss).collect();
            top = top + losses.iter().map(|loss| loss.absolute).fold(0.0, f64::max);
            bottom = bottom - losses.iter().map(|loss| loss.relative).fold(0.0, f64::max);
            places.push(cells.iter().map(|cell| cell.side(0).0).chain([1.0]).collect::<Vec<f64>>());
        }
        let corners: usize = places.iter().map(Vec::len).product();
        require(
            corners <= MOST_CORNERS && bottom.lower() > 0.0,
            "cells that are fine enough, within the limit",
        )?;
        let values =
            |(places, [a, b]): (&Vec<f64>, &[Vec<f64>; 2])| places.len() * (a.len() + b.len());
        require_room(2 * places.iter().zip(&self.lines).map(values).sum::<usize>(), self.bits)?;
        let top = top.to_ball().times_power_of_two(self.unit)
            + self.on_places(problem, &places, budget)?;
        let error = top / bottom.to_ball() * scale;
        Claim::from_ball(Quantity::e2(self.size()), Side::Upper, &error)
    }

    fn reason(&self, _: &[Fact]) -> String {
        format!("two interlaced grids of {} points", self.size())
    }

    fn points(&self, problem: &Problem, _: &[Fact]) -> Option<PointStream> {
        let grid = |grid: usize| {
            let line = |(axis, line): (&Axis, &[Vec<f64>; 2])| {
                let span = Span::new(axis.lower(), axis.upper())?;
                Some(line[grid].iter().map(|&fraction| span.at(fraction)).collect())
            };
            PointStream::product(
                problem.domain().axes().iter().zip(&self.lines).map(line).collect::<Option<_>>()?,
            )
        };
        Some(PointStream::new(self.size(), grid(0)?.chain(grid(1)?)))
    }
}
