//! Finds the cells that prove the error of a scattered design, by halving those with the highest bounds.

use std::collections::HashMap;

use faer::Mat;
use rayon::prelude::*;

use crate::approx::Budget;
use crate::number::BINARY64;
use crate::problem::{Design, Noise, Problem};
use crate::rules::cover::Partition;
use crate::rules::scattered::{Cell, MOST_CELLS, Prover};
use crate::rules::{Fact, NoisyOperator, ScatteredCover};
use crate::search::conditioned::Conditioned;
use crate::search::landscape::Landscape;
use crate::search::peaks::{highest_points, lowest_place};

/// About the nanoseconds of one core that the cells may take, at the default effort.
const WORK: f64 = 2.4e9;
/// A bound that is within this share of the largest error seen is not worth more cells.
const TOLERANCE: f64 = 0.08;
/// A cell takes more terms while the bound that it promises falls faster than this power of their cost.
const PRICE: f64 = 0.15;
/// No bound is promising that, for the work that is left, would have to fall faster than this power of it.
const FASTEST_FALL: f64 = 0.3;

/// What a search found for one design.
pub struct Found {
    /// The proved bound, unless it could not have beaten the rival.
    pub fact: Option<Fact>,
    /// The largest error that was seen.
    pub estimate: f64,
}

/// The largest error that was seen for a design, for the unit ball.
struct Sighting {
    ridge: f64,
    /// The rule's E.
    height: f64,
    /// With what the noise adds.
    error: f64,
}

/// Looks for the largest error, with the ridge that suits the noise.
fn sight(problem: &Problem, design: &Design, budget: &Budget) -> Option<Sighting> {
    let (kernel, axes, count) =
        (problem.unit_kernel(BINARY64)?, problem.dimension(), design.len() as f64);
    let level = NoisyOperator::level(problem.noise(), design.len()).ok();
    let variance = level.map_or(Some(0.0), |level| {
        Some((level / problem.error_scale(&*kernel)?).square().to_f64())
    })?;
    let points = design.in_unit_cube(problem.domain(), BINARY64);
    let left = |ridge: f64| {
        Conditioned::new(Box::new(kernel.clone()), points.rounded(), ridge.max(1e-13), budget)
    };
    let heights = |left: &Conditioned, probes: Mat<f64>| -> Vec<f64> {
        let tile = |start: usize| {
            let probes = probes.subrows(start, 256.min(probes.nrows() - start)).to_owned();
            if budget.is_over() {
                vec![1.0; probes.nrows()]
            } else {
                left.diagonal(left.embed(probes).as_ref())
            }
        };
        let squares = (0..probes.nrows()).into_par_iter().step_by(256).flat_map_iter(tile);
        squares.map(|square| square.max(1e-16).sqrt()).collect()
    };
    let evaluations = (1e10 / (count * count)).clamp(1500.0, 8000.0) as usize;
    let search = |ridge: f64| {
        let (left, spacing) = (left(ridge), (count + 1.0).powf(-1.0 / axes as f64));
        let peaks =
            highest_points(|probes| heights(&left, probes), problem.domain(), spacing, evaluations);
        (heights(&left, peaks.clone())[0], peaks)
    };
    let (height, peaks) = search(variance.min(1e3));
    if !matches!(problem.noise(), Noise::Bounded(_) | Noise::L2 { .. }) {
        return Some(Sighting { ridge: variance, height, error: height });
    }
    let error = |height: f64, ridge: f64| height * (1.0 + variance / ridge).sqrt();
    let at_peaks = |log: f64| {
        error(heights(&left(log.exp()), peaks.clone()).into_iter().fold(0.0, f64::max), log.exp())
    };
    let ends = [variance / 30.0, variance.max(variance.sqrt() * height) * 10.0]
        .map(|x| x.clamp(1e-14, 1e6).ln());
    let ridge = lowest_place(ends, if count > 2000.0 { 3 } else { 7 }, at_peaks).exp();
    let height = search(ridge).0;
    Some(Sighting { ridge, height, error: error(height, ridge) })
}

struct Node {
    cell: Cell,
    depth: u8,
    /// Its own bound.
    bound: f64,
    /// The axis along which halving would help most.
    axis: usize,
    /// The index of its lower half, which the upper one follows.
    halves: Option<usize>,
}

struct Tree<'a> {
    prover: &'a Prover,
    samples: f64,
    /// The largest E that was seen.
    height: f64,
    nodes: Vec<Node>,
    /// The depth for each shape of cell, and about the nanoseconds that such a cell takes.
    depths: HashMap<Cell, (u8, f64)>,
    spent: f64,
}

impl Tree<'_> {
    /// About the nanoseconds for a cell with so many tuples.
    fn cost(&self, tuples: usize) -> f64 {
        let (n, k) = (tuples as f64, self.samples);
        1e5 + n * (4000.0 + k * (9.0 + 0.022 * k) + n * (12.0 + 0.025 * k + 0.006 * n))
    }

    /// The depth at which more tuples cease to pay for a cell of this shape, and its cost.
    fn depth_for(&self, shape: &Cell) -> (u8, f64) {
        let first = (-4.0 * self.height.log2() - 2.0).max(1.0) as u8;
        let mut best = (f64::INFINITY, 0, self.cost(1));
        let depths = || (0..first).step_by(4).chain(first..110);
        for (tuples, depth) in self.prover.tuples(shape, depths()).zip(depths()) {
            let remainder = tuples.next.iter().map(|(_, square)| square).sum::<f64>().sqrt();
            let cost = self.cost(tuples.kept.len());
            let price = cost.powf(PRICE);
            let promise = (self.height + 1.6 * remainder) * price;
            if promise < best.0 {
                best = (promise, depth, cost);
            } else if self.height * price > best.0 || promise > 1.3 * best.0 {
                break;
            }
        }
        (best.1, best.2)
    }

    fn node(&self, cell: Cell, depth: u8, budget: &Budget) -> Node {
        if self.prover.misses(&cell) {
            return Node { cell, depth, bound: 0.0, axis: 0, halves: None };
        }
        let bounded = (!budget.is_over()).then(|| self.prover.bound(&cell, depth)).flatten();
        let Some(bounded) = bounded else {
            return Node { cell, depth, bound: f64::INFINITY, axis: 0, halves: None };
        };
        let (tuples, remainder) = (&bounded.expansion.tuples, bounded.expansion.remainder.upper());
        let root = bounded.upper - remainder;
        // Halving an axis divides a term's square by 4 for each degree on it. The linear terms lose little.
        let mut gains = vec![0.0; tuples.kept[0].len()];
        let mut add = |tuple: &[u8], share: f64| {
            let raised = gains.iter_mut().zip(tuple).filter(|(_, degree)| **degree > 0);
            raised.for_each(|(gain, &degree)| *gain += share * (1.0 - 0.25f64.powi(degree.into())));
        };
        for (tuple, entry) in tuples.kept.iter().zip(&bounded.diagonal) {
            let is_linear = tuple.iter().map(|&degree| u32::from(degree)).sum::<u32>() == 1;
            add(tuple, entry / root * if is_linear { 0.3 } else { 1.0 });
        }
        let left_out: f64 = tuples.next.iter().map(|(_, square)| square).sum();
        tuples.next.iter().for_each(|(tuple, square)| add(tuple, square / left_out * remainder));
        let axis =
            (0..gains.len()).rev().max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        Node { cell, depth, bound: bounded.upper, axis, halves: None }
    }

    /// Bounds the cells, and appends them.
    fn grow(&mut self, cells: Vec<Cell>, budget: &Budget) {
        let shapes: Vec<Cell> = cells.iter().map(|cell| self.prover.shape(cell)).collect();
        let mut fresh: Vec<&Cell> = Vec::new();
        for shape in &shapes {
            if !self.depths.contains_key(shape) && !fresh.contains(&shape) {
                fresh.push(shape);
            }
        }
        let chosen: Vec<_> =
            fresh.into_par_iter().map(|shape| (shape.clone(), self.depth_for(shape))).collect();
        self.spent += chosen.iter().map(|(_, (_, cost))| 2e6 + cost).sum::<f64>();
        self.depths.extend(chosen);
        let costly = cells.iter().zip(&shapes).filter(|(cell, _)| !self.prover.misses(cell));
        self.spent += costly.map(|(_, shape)| self.depths[shape].1).sum::<f64>();
        let node = |(cell, shape): (Cell, &Cell)| self.node(cell, self.depths[shape].0, budget);
        let nodes: Vec<Node> = cells.into_par_iter().zip(&shapes).map(node).collect();
        self.nodes.extend(nodes);
    }

    /// The least bound that some cut through the tree gives.
    fn least(&self) -> f64 {
        let mut least: Vec<f64> = self.nodes.iter().map(|node| node.bound).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Some(lower) = node.halves {
                least[index] = least[index].min(least[lower].max(least[lower + 1]));
            }
        }
        least[0]
    }

    /// The nodes in preorder, but for those below one whose bound is at most `bound`.
    fn cut(&self, bound: f64) -> impl Iterator<Item = (usize, bool)> {
        let mut pending = vec![0];
        std::iter::from_fn(move || {
            let index = pending.pop()?;
            let halves = self.nodes[index].halves.filter(|_| self.nodes[index].bound > bound);
            pending.extend(halves.into_iter().flat_map(|lower| [lower + 1, lower]));
            Some((index, halves.is_some()))
        })
    }

    /// Halves cells until the bound is near the height, the work is spent, or `rival` is out of reach.
    fn refine(&mut self, rival: f64, budget: &Budget) {
        let work = WORK * budget.effort();
        let target = self.height * (1.0 + TOLERANCE / budget.effort().sqrt());
        self.grow(vec![self.prover.region()], budget);
        while self.spent < work && self.nodes.len() < MOST_CELLS && !budget.is_over() {
            let least = self.least();
            let is_hopeless = self.spent > work / 40.0
                && least * (self.spent / work).powf(FASTEST_FALL / 2.0) > rival;
            let bar = target.max(least - 0.2 * (least - self.height));
            let is_open = |&index: &usize| self.nodes[index].bound > bar;
            let mut open: Vec<usize> =
                self.cut(bar).filter(|cut| !cut.1).map(|cut| cut.0).filter(is_open).collect();
            open.sort_by(|&a, &b| self.nodes[b].bound.total_cmp(&self.nodes[a].bound));
            let each = 2.0 * self.spent / self.nodes.len() as f64;
            open.truncate(
                (((work - self.spent) / each) as usize + 1).min(4 + self.nodes.len() / 8),
            );
            let halves =
                open.iter().map(|&index| self.nodes[index].cell.halves(self.nodes[index].axis));
            let Some(halves) =
                halves.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty() && !is_hopeless)
            else {
                return;
            };
            let first = self.nodes.len();
            open.iter()
                .enumerate()
                .for_each(|(i, &index)| self.nodes[index].halves = Some(first + 2 * i));
            self.grow(halves.into_iter().flatten().collect(), budget);
        }
    }
}

/// The error of a design with these mirrors. It is proved if that may get below `rival`.
pub fn cover(
    problem: &Problem,
    design: Design,
    mirrors: Vec<Vec<usize>>,
    rival: f64,
    budget: &Budget,
) -> Option<Found> {
    let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)?.to_f64();
    let Sighting { ridge, height, error } =
        sight(problem, &design, budget).filter(|_| !budget.is_over())?;
    let (estimate, samples) = (error * scale, design.len() as f64);
    // The narrow Gaussians count as noise on each sample, whose weights' squares may sum to about 4.
    let negligible = 1e-3 * height.max(1e-5).powi(2) / samples;
    let partition = Partition::default();
    let mut cover =
        ScatteredCover { design, mirrors, negligible, ridge, partition, depths: Vec::new() };
    let prove = || {
        let prover = Prover::new(problem, &cover, budget).ok()?;
        let (nodes, depths) = Default::default();
        let height = height.max(1e-5);
        let mut tree = Tree { prover: &prover, samples, height, nodes, depths, spent: 0.0 };
        tree.refine(rival / estimate * height, budget);
        let least = Some(tree.least()).filter(|&least| prover.error(least).to_f64() < rival);
        for (index, is_halved) in tree.cut(least?) {
            let node = &tree.nodes[index];
            cover.partition.0.push(if is_halved { node.axis as u8 + 1 } else { 0 });
            cover.depths.extend((!is_halved).then_some(node.depth));
        }
        cover.partition.0.remove(0);
        Fact::derive_from(problem, cover, &prover, budget).ok()
    };
    Some(Found { fact: (estimate * (1.0 + TOLERANCE) < rival).then(prove).flatten(), estimate })
}
