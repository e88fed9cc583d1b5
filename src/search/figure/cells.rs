//! Finds the cells that bound a function from above in many dimensions, by halving the highest.

use std::collections::HashMap;

use faer::Mat;
use rayon::prelude::*;

use super::envelope::Envelope;
use crate::approx::Budget;
use crate::rules::FigureMethod;
use crate::rules::cover::Partition;
use crate::rules::data::figure::{CellBound, Ellipsoid};
use crate::rules::scattered::{Cell, MOST_CELLS};
use crate::search::grid::{scatter_from, stretched};

/// About the nanoseconds of one core that the cells may take, at the default effort.
const WORK: f64 = 3e9;
/// A cell takes more terms while what it loses falls faster than this power of their cost.
const PRICE: f64 = 0.3;
/// The points at which a cell's height is gauged.
const PROBES: usize = 24;

/// How far to go. The values are those of σf.
#[derive(Clone, Copy)]
pub struct Aim {
    /// The highest end of a band that was seen.
    pub seen: f64,
    /// A bound that is no further above that is not worth more cells.
    pub tolerance: f64,
    /// A bound that is enough, if it lies above what was seen.
    pub goal: Option<f64>,
}

impl Aim {
    /// The bound at which to stop.
    pub fn target(&self) -> f64 {
        self.goal.filter(|goal| *goal > self.seen).unwrap_or(self.seen + self.tolerance)
    }
}

struct Node {
    cell: Cell,
    depth: u8,
    bound: f64,
    /// The axis along which halving would help most.
    axis: usize,
    /// The index of its lower half, which the upper one follows.
    halves: Option<usize>,
}

/// The search for one cover.
pub struct Tree<'a> {
    ellipsoid: &'a Ellipsoid,
    envelope: &'a Envelope,
    sign: f64,
    /// σ times the mean, which the envelope leaves out.
    offset: f64,
    aim: Aim,
    nodes: Vec<Node>,
    /// For a shape of cell and the binary exponent of its slack, the depth and about its nanoseconds.
    depths: HashMap<(Cell, i32), (u8, f64)>,
    spent: f64,
}

impl<'a> Tree<'a> {
    pub fn new(
        ellipsoid: &'a Ellipsoid,
        envelope: &'a Envelope,
        sign: f64,
        offset: f64,
        aim: Aim,
    ) -> Self {
        let (nodes, depths) = Default::default();
        Tree { ellipsoid, envelope, sign, offset, aim, nodes, depths, spent: 0.0 }
    }

    /// About the nanoseconds for a cell with so many tuples.
    fn cost(&self, tuples: usize) -> f64 {
        let (n, (k, axes)) = (tuples as f64, self.envelope.samples.points.shape());
        let (k, terms) = (k as f64, self.ellipsoid.prover().terms().listed.len() as f64);
        let fixed = 1.5e5 + 3e3 * terms * axes as f64 + PROBES as f64 * k * (10.0 + 0.05 * k);
        fixed
            + n * (5000.0
                + k * (6.0 + 0.6 * terms + 0.025 * k)
                + n * (16.0 + 0.025 * k + 0.006 * n))
    }

    /// The depth at which more tuples cease to pay for a cell with this slack, and its cost.
    fn depth_for(&self, shape: &Cell, slack: f64) -> (u8, f64) {
        let mut best = (f64::INFINITY, 0, self.cost(1));
        let depths = || (0..110).step_by(3);
        for (tuples, depth) in self.ellipsoid.prover().tuples(shape, depths()).zip(depths()) {
            let remainder = tuples.next.iter().map(|(_, square)| square).sum::<f64>().sqrt();
            let cost = self.cost(tuples.kept.len());
            let promise = (slack + 3.0 * remainder) * cost.powf(PRICE);
            if promise < best.0 {
                best = (promise, depth, cost);
            } else if slack * cost.powf(PRICE) > best.0 || promise > 1.5 * best.0 {
                break;
            }
        }
        (best.1, best.2)
    }

    /// The highest end of a band at a few points of a cell.
    fn height(&self, cell: &Cell) -> f64 {
        let sides: Vec<[f64; 2]> = cell.sides().collect();
        let spread = stretched(scatter_from(0, PROBES, sides.len()), 0.6);
        let probes =
            Mat::from_fn(PROBES, sides.len(), |i, a| sides[a][0] + sides[a][1] * spread[(i, a)]);
        let probes = self.ellipsoid.figure.problem().domain().pulled(probes);
        self.offset + self.envelope.highest(probes.as_ref(), 1.0)
    }

    /// The cell with its bound, and about the least that any cells could prove there.
    fn node(&self, cell: Cell, depth: u8, budget: &Budget) -> (Node, f64) {
        if self.ellipsoid.prover().misses(&cell) {
            return (Node { cell, depth, bound: f64::MIN, axis: 0, halves: None }, f64::MIN);
        }
        let bounded = (!budget.is_over()).then(|| self.ellipsoid.bound(self.sign, &cell, depth));
        let Some(CellBound { upper, expansion, losses }) = bounded.flatten() else {
            return (Node { cell, depth, bound: f64::INFINITY, axis: 0, halves: None }, f64::MIN);
        };
        let tuples = &expansion.tuples;
        let remainder = expansion.remainder.upper() * self.envelope.samples.radius;
        let mut gains = vec![0.0; tuples.kept[0].len()];
        let mut add = |tuple: &[u8], loss: f64| {
            let axes = gains.iter_mut().zip(tuple);
            axes.for_each(|(gain, &degree)| *gain += loss * (1.0 - 0.5f64.powi(degree.into())));
        };
        tuples.kept.iter().zip(&losses).for_each(|(tuple, &loss)| add(tuple, loss));
        let left_out = tuples.next.iter().map(|(_, square)| square).sum::<f64>() + 1e-300;
        tuples.next.iter().for_each(|(tuple, square)| add(tuple, square / left_out * remainder));
        let axis =
            (0..gains.len()).rev().max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        let reached = upper - 3.0 * (remainder + losses.iter().sum::<f64>());
        let reached =
            if self.ellipsoid.figure.problem().domain().is_box() { reached } else { f64::MIN };
        (Node { cell, depth, bound: upper, axis, halves: None }, reached)
    }

    /// Bounds the cells, and appends them.
    fn grow(&mut self, cells: Vec<Cell>, budget: &Budget) {
        let heights: Vec<f64> = cells.par_iter().map(|cell| self.height(cell)).collect();
        self.aim.seen = heights.iter().copied().fold(self.aim.seen, f64::max);
        let (target, radius) = (self.aim.target(), self.envelope.samples.radius);
        // The probes miss the top of a cell, so only a part of the room below the target is counted on.
        let key = |(cell, height): (&Cell, &f64)| {
            let slack = (0.5 * (target - height)).max(target - self.aim.seen) / radius;
            (self.ellipsoid.prover().shape(cell), slack.max(1e-9).log2().floor() as i32)
        };
        let keys: Vec<(Cell, i32)> = cells.iter().zip(&heights).map(key).collect();
        let is_fresh =
            |&i: &usize| !self.depths.contains_key(&keys[i]) && !keys[..i].contains(&keys[i]);
        let fresh: Vec<usize> = (0..keys.len()).filter(is_fresh).collect();
        let choose = |i: usize| (keys[i].clone(), self.depth_for(&keys[i].0, 2f64.powi(keys[i].1)));
        let chosen: Vec<_> = fresh.into_par_iter().map(choose).collect();
        self.spent += chosen.iter().map(|(_, (_, cost))| 1e6 + 1.5 * cost).sum::<f64>();
        self.depths.extend(chosen);
        self.spent += keys.iter().map(|key| self.depths[key].1).sum::<f64>();
        let node = |(cell, key): (Cell, &(Cell, i32))| self.node(cell, self.depths[key].0, budget);
        for (node, reached) in cells.into_par_iter().zip(&keys).map(node).collect::<Vec<_>>() {
            self.aim.seen = self.aim.seen.max(reached);
            self.nodes.push(node);
        }
    }

    /// Halves cells until the aim is met or the work is spent. It gives the best cover, and whether that
    /// meets the aim.
    pub fn refine(mut self, negligible: f64, budget: &Budget) -> (FigureMethod, bool) {
        let work = WORK * budget.effort();
        self.grow(vec![self.ellipsoid.prover().region()], budget);
        let (mut best, mut size) = (f64::INFINITY, 1);
        loop {
            let is_open = |&i: &usize| self.nodes[i].halves.is_none();
            let mut open: Vec<usize> = (0..self.nodes.len()).filter(is_open).collect();
            open.sort_by(|&a, &b| self.nodes[b].bound.total_cmp(&self.nodes[a].bound));
            let (worst, target) = (self.nodes[open[0]].bound, self.aim.target());
            if worst < best {
                (best, size) = (worst, self.nodes.len());
            }
            let is_spent = self.spent >= work || self.nodes.len() >= MOST_CELLS || budget.is_over();
            if worst <= target || worst.is_infinite() || is_spent {
                break;
            }
            open.retain(|&i| self.nodes[i].bound >= worst - 0.4 * (worst - target));
            let each = 2.0 * self.spent / self.nodes.len() as f64;
            open.truncate(
                (((work - self.spent) / each) as usize + 1).min(2 + self.nodes.len() / 16),
            );
            let halves = open.iter().map(|&i| self.nodes[i].cell.halves(self.nodes[i].axis));
            let Some(halves) = halves.collect::<Option<Vec<_>>>() else { break };
            let first = self.nodes.len();
            open.iter().enumerate().for_each(|(n, &i)| self.nodes[i].halves = Some(first + 2 * n));
            self.grow(halves.into_iter().flatten().collect(), budget);
        }
        (self.cover(size, negligible), best <= self.aim.target())
    }

    /// The cover as it was when the tree had so many nodes.
    fn cover(&self, size: usize, negligible: f64) -> FigureMethod {
        let (mut pending, mut codes, mut depths) = (vec![0], Vec::new(), Vec::new());
        while let Some(node) = pending.pop().map(|index: usize| &self.nodes[index]) {
            match node.halves.filter(|&lower| lower < size) {
                Some(lower) => {
                    codes.push(node.axis as u8 + 1);
                    pending.extend([lower + 1, lower]);
                }
                None => {
                    codes.push(0);
                    depths.push(node.depth);
                }
            }
        }
        FigureMethod::Cells { negligible, partition: Partition(codes), depths }
    }
}
