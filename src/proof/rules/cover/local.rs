//! Bounds the power function of a large design from the points near each block of the cube.
//!
//! **Statement.** Leaving samples out can only raise the power function. So each block may use any
//! points of the design, and which ones is a heuristic that the result does not depend on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::power::Powers;
use super::{Cell, CellBound, CellRule, FixedWeights};
use crate::problem::Region;
use crate::rules::PowerFunction;

/// The most entries of the Gram matrices that are kept between batches.
const MOST_KEPT: usize = 1 << 22;
/// The most points of a stencil.
pub const MOST_NEIGHBOURS: usize = 2000;
/// The most blocks, as a power of two.
const MOST_LEVELS: usize = 20;

/// Equal dyadic boxes that fill the cube, or its lower half on every axis.
#[derive(Clone, Debug)]
pub struct Blocks {
    levels: Vec<u8>,
    is_half: bool,
}

impl Blocks {
    /// The region cut in 2^level parts on each axis, unless those are too many.
    pub fn new(levels: &[u8], is_half: bool) -> Option<Blocks> {
        let total: usize = levels.iter().map(|&level| usize::from(level)).sum();
        (total <= MOST_LEVELS).then(|| Blocks { levels: levels.to_vec(), is_half })
    }

    fn count(&self) -> usize {
        1 << self.levels.iter().sum::<u8>()
    }

    fn depth(&self, axis: usize) -> usize {
        usize::from(self.levels[axis]) + usize::from(self.is_half)
    }

    /// The block of a point of the region. One on a wall goes to the upper block.
    fn of(&self, coordinate: impl Fn(usize) -> f64) -> usize {
        (0..self.levels.len()).rev().fold(0, |block, axis| {
            let index = (coordinate(axis) * f64::from(1 << self.depth(axis))) as usize;
            block << self.levels[axis] | index.min((1 << self.levels[axis]) - 1)
        })
    }

    /// For each block, the rows that lie in it.
    pub fn sort(&self, points: MatRef<f64>) -> Vec<Vec<usize>> {
        let mut homes = vec![Vec::new(); self.count()];
        (0..points.nrows()).for_each(|i| homes[self.of(|axis| points[(i, axis)])].push(i));
        homes
    }

    /// The rows in a box of blocks around this one that holds about three times `count`, if any does.
    /// A crowded block gives only some of its rows.
    pub fn around(&self, block: usize, homes: &[Vec<usize>], count: usize) -> Vec<usize> {
        let mut reach = 1;
        loop {
            let (mut near, mut shift) = (vec![0], 0);
            for &level in &self.levels {
                let (index, last) = ((block >> shift) % (1 << level), (1 << level) - 1);
                let line = index.saturating_sub(reach)..=last.min(index + reach);
                near = line.flat_map(|i| near.iter().map(move |near| near | i << shift)).collect();
                shift += level;
            }
            let some =
                |&near: &usize| homes[near].iter().step_by(2 * homes[near].len() / (count + 1) + 1);
            let rows: Vec<usize> = near.iter().flat_map(some).copied().collect();
            if rows.len() >= 3 * count || near.len() == homes.len() {
                return rows;
            }
            reach += 1 + reach / 3;
        }
    }

    /// Both ends of each side of a block, exactly.
    pub fn sides(&self, mut block: usize) -> Vec<(f64, f64)> {
        let side = |axis: usize| {
            let index = (block % (1 << self.levels[axis])) as f64;
            block >>= self.levels[axis];
            let width = 1.0 / f64::from(1 << self.depth(axis));
            (index * width, (index + 1.0) * width)
        };
        (0..self.levels.len()).map(side).collect()
    }
}

/// The `count` candidates whose rows are nearest to a box, in order of their indices.
pub fn nearest(
    points: MatRef<f64>,
    candidates: impl Iterator<Item = usize>,
    sides: &[(f64, f64)],
    metric: &[f64],
    count: usize,
) -> Vec<usize> {
    let distance = |i: usize| {
        let term = |(axis, &(start, end)): (usize, &(f64, f64))| {
            // The box is shrunk by half, so that points inside it are ranked too.
            let gap = (points[(i, axis)] - (start + end) / 2.0).abs();
            (metric[axis] * (gap - (end - start) / 4.0).max(gap / 2.0)).powi(2)
        };
        sides.iter().enumerate().map(term).sum::<f64>()
    };
    let mut ranked: Vec<(u64, usize)> = candidates.map(|i| (distance(i).to_bits(), i)).collect();
    if ranked.len() > count {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    let mut chosen: Vec<usize> = ranked.into_iter().map(|(_, i)| i).collect();
    chosen.sort_unstable();
    chosen
}

/// A stencil for each block, built when it is needed, and kept while memory allows.
pub struct Stencils<'a, S> {
    blocks: &'a Blocks,
    build: Box<dyn Fn(usize) -> S + Sync + 'a>,
    kept: Vec<OnceLock<Box<S>>>,
    room: AtomicUsize,
}

impl<'a, S: Send + Sync> Stencils<'a, S> {
    /// `build` makes a block's stencil, of at most `size` points.
    pub fn new(blocks: &'a Blocks, size: usize, build: impl Fn(usize) -> S + Sync + 'a) -> Self {
        let kept = (0..blocks.count()).map(|_| OnceLock::new()).collect();
        let room = AtomicUsize::new(MOST_KEPT / (size * size + 1));
        Stencils { blocks, build: Box::new(build), kept, room }
    }

    /// One result for each item, from `work` on the stencil of a block and the items that lie in it.
    fn dispatch<T: Send>(
        &self,
        homes: impl Iterator<Item = usize>,
        work: impl Fn(&S, &[usize]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let mut order: Vec<(usize, usize)> = homes.zip(0..).collect();
        order.sort_unstable();
        let serve = |group: &[(usize, usize)]| {
            let (block, items) = (group[0].0, group.iter().map(|pair| pair.1).collect::<Vec<_>>());
            if let Some(stencil) = self.kept[block].get() {
                return work(stencil, &items);
            }
            let stencil = (self.build)(block);
            let results = work(&stencil, &items);
            if self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_ok() {
                self.kept[block].get_or_init(|| Box::new(stencil));
            }
            results
        };
        let results: Vec<T> = order.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(serve).collect();
        let mut placed: Vec<Option<T>> = order.iter().map(|_| None).collect();
        order.iter().zip(results).for_each(|(pair, result)| placed[pair.1] = Some(result));
        placed.into_iter().map(|result| result.expect("each item has a result")).collect()
    }

    /// For each row, the value that `at` gives with its block's stencil.
    pub fn at(&self, points: Mat<f64>, at: impl Fn(&S, Mat<f64>) -> Vec<f64> + Sync) -> Vec<f64> {
        let homes = (0..points.nrows()).map(|i| self.blocks.of(|axis| points[(i, axis)]));
        self.dispatch(homes, |stencil, rows| {
            at(stencil, Mat::from_fn(rows.len(), points.ncols(), |i, axis| points[(rows[i], axis)]))
        })
    }
}

impl Powers for Stencils<'_, PowerFunction<'_>> {
    fn at(&self, points: Mat<f64>) -> Vec<f64> {
        Stencils::at(self, points, PowerFunction::at)
    }

    /// Each cell must lie in one block.
    fn on_cells(&self, rule: &FixedWeights, cells: &[Cell]) -> (Vec<CellBound>, f64) {
        let homes = cells.iter().map(|cell| self.blocks.of(|axis| cell.side(axis).0));
        let results = self.dispatch(homes, |power, items| {
            let cells: Vec<Cell> = items.iter().map(|&i| cells[i]).collect();
            let (bounds, seen) = rule.bound(power, &cells);
            bounds.into_iter().map(|bound| (bound, seen)).collect()
        });
        let seen = results.iter().map(|result| result.1).fold(0.0, f64::max);
        (results.into_iter().map(|(bound, _)| bound).collect(), seen)
    }
}

/// Hands a rule only the cells that lie in one block and that symmetry does not account for.
pub struct WithinBlocks<'a> {
    /// The rule.
    pub rule: &'a mut dyn CellRule,
    /// The blocks, in whose region the supremum is attained.
    pub blocks: &'a Blocks,
    /// Pairs of axes (a, b) with xₐ ≤ x_b at some such point, for all pairs at once.
    pub ordered: &'a [(usize, usize)],
}

impl CellRule for WithinBlocks<'_> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let verdict = |cell: &Cell| {
            let mut axes = 0..cell.dimension();
            if self.blocks.is_half && axes.clone().any(|axis| cell.side(axis).0 >= 0.5)
                || self.ordered.iter().any(|&(a, b)| cell.side(a).0 >= cell.side(b).1)
            {
                return Some(CellBound::NONE);
            }
            let too_wide = axes.find(|&axis| cell.level(axis) < self.blocks.depth(axis));
            too_wide.map(|axis| CellBound { upper: f64::INFINITY, axis })
        };
        let verdicts: Vec<Option<CellBound>> = cells.iter().map(verdict).collect();
        let open = cells.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_none());
        let open: Vec<Cell> = open.map(|(cell, _)| *cell).collect();
        let mut bounds = self.rule.bound(&open).into_iter();
        let settle =
            |verdict: Option<_>| verdict.or_else(|| bounds.next()).expect("a cell has a bound");
        verdicts.into_iter().map(settle).collect()
    }

    fn confine(&mut self, region: &Region) {
        self.rule.confine(region);
    }

    fn largest_seen(&self) -> f64 {
        self.rule.largest_seen()
    }

    fn evaluations(&self) -> usize {
        self.rule.evaluations()
    }
}
