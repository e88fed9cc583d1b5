//! Cuts the cube into boxes, gives each its rows, and fits them.
//!
//! A box hands its parts the rows that are near them, so nothing is searched for. Of the others each part
//! keeps a thin ring, from which it learns what lies across a gap or on the next track. A box is whole once
//! it has few rows, or once noise hides whatever more centres could resolve. Its rows are then pooled.
//!
//! Nothing here but the weights depends on the values.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::Mat;

use super::anchors::{anchors, is_worthwhile};
use super::picks::{farthest, shares, stratified};
use super::sizes::{Metric, Sizes};
use super::solve::{Leverage, Solved, Task};
use crate::approx::{Budget, Damped, Ends, Space, p_greedy};
use crate::kernel::{Polynomials, UnitKernel};
use crate::model::patches::{Cut, MOST_DEPTH};

/// The rows that are near a box lie within this share of its widest side.
const REACH: f64 = 0.45;

/// A box may hold this multiple of the rows that are meant for it.
const CROWDED: f64 = 1.15;

/// The centres of a patch, once the budget is used up.
const HURRIED: usize = 60;

/// Below this variance, binary64 cannot tell a neuron from the span of the others well enough.
const FLOOR: f64 = 1e-11;

/// Anchors are chosen for the first box with gaps that is at most so many of the kernel's lengths wide.
const BRIDGED: f64 = 4.0;

/// A row, after its squared distance from a box in widths of that box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Near(u64);

impl Near {
    fn row(self) -> u32 {
        self.0 as u32
    }

    fn is_inside(&self) -> bool {
        self.0 >> 32 == 0
    }
}

/// A box with the rows near it, in their order, and with rings of further rows, the widest first.
struct Region {
    sides: Vec<Ends>,
    near: Vec<Near>,
    rings: Vec<u32>,
    bridge: Bridge,
    depth: usize,
}

/// What carries a very smooth function across the gaps of a box and of its parts.
#[derive(Clone)]
enum Bridge {
    /// No gap has been met at the kernel's scale. These are thicker rings, from which anchors may be chosen.
    Open(Vec<u32>),
    Anchors(Vec<u32>),
}

/// A patch with its network.
pub(super) struct Leaf {
    /// Its centres first.
    pub rows: Vec<u32>,
    pub solved: Solved,
    /// About the readings that each centre stands for.
    pub lumps: Vec<f64>,
    /// The share of its rows that lie in its box.
    pub own: f64,
    /// Those of them that are tested.
    pub tested: Vec<(u32, Leverage)>,
}

/// The cuts in preorder, and the patches.
pub(super) type Tree = (Vec<Option<Cut>>, Vec<Leaf>);

pub(super) struct Divider<'a> {
    pub task: Task<'a>,
    pub kernel: &'a dyn UnitKernel,
    pub polynomials: Option<&'a Polynomials>,
    pub metric: &'a Metric,
    pub sizes: Sizes,
    /// For each row.
    pub is_tested: &'a [bool],
    pub budget: &'a Budget,
    /// The rows in the boxes that are done.
    pub done: AtomicUsize,
}

fn some<T: Copy>(all: &[T], count: usize) -> impl Iterator<Item = T> {
    stratified(all.len(), count).map(|i| all[i])
}

/// The `count` nearest rows, and the others.
fn nearest(near: &[Near], count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut ranked = near.to_vec();
    let bar = (count < near.len()).then(|| *ranked.select_nth_unstable(count).1);
    let rows = |side: bool| {
        near.iter()
            .filter(|row| bar.is_none_or(|bar| **row < bar) == side)
            .map(|row| row.row())
            .collect()
    };
    (rows(true), rows(false))
}

impl Divider<'_> {
    /// There is none if some patch's system cannot be factored.
    pub fn run(&self) -> Option<Tree> {
        let (count, dimension) = self.task.sites.points.shape();
        let near = (0..count as u64).map(Near).collect();
        self.divide(Region {
            sides: vec![[0.0, 1.0]; dimension],
            near,
            rings: Vec::new(),
            bridge: if is_worthwhile(self.kernel, self.task.ridge) {
                Bridge::Open(Vec::new())
            } else {
                Bridge::Anchors(Vec::new())
            },
            depth: 0,
        })
    }

    fn axis(&self, axis: usize) -> &[f64] {
        self.task.sites.points.col_as_slice(axis)
    }

    fn space<'a>(&'a self, sides: &'a [Ends]) -> Space<'a> {
        Space { kernel: self.kernel, polynomials: self.polynomials, sides }
    }

    fn divide(&self, mut region: Region) -> Option<Tree> {
        let core: Vec<u32> =
            region.near.iter().filter(|row| row.is_inside()).map(|row| row.row()).collect();
        let (axis, width) = self.metric.widest(&region.sides);
        if let Bridge::Open(rings) = &region.bridge
            && width * self.metric.unit <= BRIDGED
            && self.gaps(&region.sides, &core, core.len().clamp(16, 1024).ilog2()) > 0.0
            && !self.budget.is_over()
        {
            region.bridge = Bridge::Anchors(self.anchors(&region, rings));
        }
        if let Some(leaf) =
            self.whole(&region, &core, width == 0.0 || region.depth + 1 >= MOST_DEPTH)
        {
            let percent = |done: usize| (100 * done / self.is_tested.len()).min(100);
            let before = self.done.fetch_add(core.len(), Relaxed);
            if percent(before + core.len()) > percent(before) {
                self.budget.report(&format!("fitting patches, {}%", percent(before + core.len())));
            }
            return Some((vec![None], vec![leaf?]));
        }
        // Each part is to hold a whole number of patches.
        let patches = (core.len() as f64 / self.sizes.core).ceil().max(2.0) as usize;
        let mut places: Vec<f64> =
            some(&core, 4096).map(|row| self.axis(axis)[row as usize]).collect();
        let (side, rank) = (region.sides[axis], places.len() * (patches / 2) / patches);
        let wanted = match core.len() as f64 > self.sizes.core {
            true => *places.select_nth_unstable_by(rank, f64::total_cmp).1,
            false => (side[0] + side[1]) / 2.0,
        };
        drop((core, places));
        let at = self.metric.cut(axis, side, wanted);
        let (lower, upper) = rayon::join(
            || self.part(&region, axis, [side[0], at]),
            || self.part(&region, axis, [at, side[1]]),
        );
        drop(region);
        let (lower, upper) = rayon::join(|| self.divide(lower), || self.divide(upper));
        let ((first, mut leaves), (second, later)) = lower.zip(upper)?;
        leaves.extend(later);
        Some(([&[Some((axis, at))], &first[..], &second].concat(), leaves))
    }

    /// The region with another side on one axis.
    fn part(&self, region: &Region, axis: usize, side: Ends) -> Region {
        let mut sides = region.sides.clone();
        sides[axis] = side;
        let width = self.metric.widest(&sides).1.max(1e-30);
        let mut squares = vec![0f32; region.near.len()];
        for (axis, &[start, end]) in
            sides.iter().enumerate().filter(|(_, side)| **side != [0.0, 1.0])
        {
            let (all, scale) = (self.axis(axis), self.metric.scales[axis] / width);
            for (square, row) in squares.iter_mut().zip(&region.near) {
                let x = all[row.row() as usize];
                let gap =
                    if x < start { start - x } else { 0.0 } + if x > end { x - end } else { 0.0 };
                *square += (gap * scale * gap * scale) as f32;
            }
        }
        let (mut near, mut dropped) = (vec![Near(0); squares.len()], vec![0; squares.len()]);
        let (mut kept, reach) = (0, (REACH * REACH) as f32);
        // Both are written, since a branch here would be a toss of a coin.
        for (seen, (&square, row)) in squares.iter().zip(&region.near).enumerate() {
            near[kept] = Near(u64::from(square.to_bits()) << 32 | u64::from(row.row()));
            dropped[seen - kept] = row.row();
            kept += usize::from(square <= reach);
        }
        dropped.truncate(squares.len() - kept);
        near.truncate(kept);
        let ring = self.sizes.centres / 4;
        let older = region.rings.len().saturating_sub(ring * (5 * self.sizes.inputs).min(10));
        let newest = self.around(&sides, some(&dropped, 2 * ring).collect(), ring);
        let bridge = match &region.bridge {
            Bridge::Open(rings) => {
                let older = &rings[rings.len().saturating_sub(8 * self.sizes.usual)..];
                Bridge::Open(
                    older.iter().copied().chain(some(&dropped, self.sizes.usual)).collect(),
                )
            }
            anchors => anchors.clone(),
        };
        Region {
            near,
            bridge,
            rings: [&region.rings[older..], &newest].concat(),
            sides,
            depth: region.depth + 1,
        }
    }

    /// The rows in and around a region that tell most of its box.
    fn anchors(&self, region: &Region, rings: &[u32]) -> Vec<u32> {
        let usual = self.sizes.usual;
        let near = some(&region.near, 4 * usual).map(Near::row).collect();
        let rows =
            [self.around(&region.sides, rings.to_vec(), 3 * usual), self.spread(near, usual)]
                .concat();
        let candidates = (&self.task.points(&rows), self.task.ridge);
        let chosen = anchors(self.kernel, candidates, &region.sides, usual);
        chosen.into_iter().map(|i| rows[i]).collect()
    }

    /// The points of some rows, in the kernel's lengths up to a factor.
    fn scaled(&self, rows: &[u32]) -> Mat<f64> {
        Mat::from_fn(rows.len(), self.metric.scales.len(), |i, axis| {
            self.axis(axis)[rows[i] as usize] * self.metric.scales[axis]
        })
    }

    /// Of some rows, `count` that lie far apart.
    fn spread(&self, rows: Vec<u32>, count: usize) -> Vec<u32> {
        farthest(&self.scaled(&rows), count).into_iter().map(|i| rows[i]).collect()
    }

    /// Of some rows outside a box, `count` that surround it: densely nearby, and ever more thinly further off.
    fn around(&self, sides: &[Ends], rows: Vec<u32>, count: usize) -> Vec<u32> {
        let (mut points, mut squares) = (self.task.points(&rows), vec![1e-200; rows.len()]);
        for (axis, ([start, end], scale)) in sides.iter().zip(&self.metric.scales).enumerate() {
            for (x, square) in points.col_as_slice_mut(axis).iter_mut().zip(&mut squares) {
                *x = (*x - (start + end) / 2.0) * scale;
                *square += *x * *x;
            }
        }
        // A row at the distance r goes to 1/√r.
        squares.iter_mut().for_each(|square| *square = square.sqrt().sqrt().powi(3).recip());
        for axis in 0..sides.len() {
            points
                .col_as_slice_mut(axis)
                .iter_mut()
                .zip(&squares)
                .for_each(|(x, factor)| *x *= factor);
        }
        farthest(&points, count).into_iter().map(|i| rows[i]).collect()
    }

    /// The patch of a region that needs no cut, or that `is_last`.
    fn whole(&self, region: &Region, core: &[u32], is_last: bool) -> Option<Option<Leaf>> {
        let Sizes { centres, margin, .. } = self.sizes;
        if self.budget.is_over() {
            let count =
                HURRIED.max(centres.min(2 * self.polynomials.map_or(0, |all| all.terms().len())));
            let rows =
                some(&region.near, count).map(Near::row).chain(some(&region.rings, count / 4));
            return Some(self.interpolate(region, core, rows.collect()));
        }
        let most = if region.depth == 0 { centres } else { centres * 7 / 8 };
        let is_shared = |row: &&Near| {
            region.sides.iter().enumerate().all(|(axis, &[start, end])| {
                let (x, margin) = (self.axis(axis)[row.row() as usize], margin * (end - start));
                start - margin < x && x < end + margin
            })
        };
        let is_small = region.near.len() <= most || core.len() as f64 <= CROWDED * self.sizes.core;
        let shared = is_small.then(|| region.near.iter().filter(is_shared).count());
        if let Some(shared) = shared.filter(|shared| *shared <= most) {
            // Where rows are uneven, the nearest tell less, and further ones more.
            let gaps = if region.depth == 0 { 0.0 } else { self.gaps(&region.sides, core, 4) };
            let count = ((most as f64 * (1.0 - 0.7 * gaps)) as usize).max(shared);
            let (mut rows, others) = nearest(&region.near, count);
            let anchors = if let Bridge::Anchors(all) = &region.bridge { &all[..] } else { &[] };
            let room = if anchors.is_empty() { 1.0 + gaps / 2.0 } else { 1.0 - gaps / 2.0 };
            let further = ((centres as f64 * room) as usize).saturating_sub(rows.len());
            let rings = &region.rings[region.rings.len().saturating_sub(4 * further)..];
            let candidates = rings.iter().copied().chain(some(&others, 3 * further));
            rows.extend(self.around(&region.sides, candidates.collect(), further));
            let mut taken = rows.clone();
            taken.sort_unstable();
            rows.extend(anchors.iter().filter(|row| taken.binary_search(row).is_err()));
            return Some(self.interpolate(region, core, rows));
        }
        let ratio =
            (centres as f64 / self.sizes.core).min(if self.sizes.inputs > 3 { 2.0 } else { 3.0 });
        let count = ((ratio * core.len() as f64) as usize).min(region.near.len());
        let may_pool =
            2 * count > 3 * centres && self.task.ridge * centres as f64 > FLOOR * count as f64;
        if !(may_pool || is_last) {
            return None;
        }
        let rows = nearest(&region.near, count.max(1)).0;
        let readings: f64 = rows.iter().map(|&row| self.task.count(row)).sum();
        (is_last || self.are_enough(&region.sides, &rows, readings))
            .then(|| self.pool(region, core, rows, readings))
    }

    /// The share of a box that has no rows, beyond what chance leaves empty, once it is halved this often.
    fn gaps(&self, sides: &[Ends], core: &[u32], times: u32) -> f64 {
        if self.sizes.inputs > 3 || core.is_empty() {
            return f64::from(self.sizes.inputs <= 3);
        }
        let halvings = self.metric.halvings(sides, times);
        let cell = |&row: &u32| {
            halvings.iter().fold(0, |cell, &(axis, parts)| {
                let (x, [start, end]) = (self.axis(axis)[row as usize], sides[axis]);
                cell * parts
                    + (((x - start) / (end - start) * parts as f64) as usize).min(parts - 1)
            })
        };
        let cells = halvings.iter().map(|(_, parts)| *parts as f64).product::<f64>();
        let mut is_filled = vec![false; cells as usize];
        core.iter().for_each(|row| is_filled[cell(row)] = true);
        let filled = is_filled.into_iter().filter(|is_filled| *is_filled).count();
        let expected = cells * (1.0 - (1.0 - 1.0 / cells).powi(core.len() as i32));
        let by_chance = (1.5 / cells.sqrt()).clamp(0.08, 0.2);
        Some(1.0 - filled as f64 / expected).filter(|gaps| *gaps > by_chance).unwrap_or(0.0)
    }

    /// Whether the centres of one patch resolve all that these rows can tell through their noise.
    fn are_enough(&self, sides: &[Ends], rows: &[u32], readings: f64) -> bool {
        let sample: Vec<u32> = some(rows, self.sizes.centres * 9 / 8).collect();
        let part = |is_probe: bool| {
            let rows = sample.iter().enumerate().filter(|(i, _)| (i % 9 == 4) == is_probe);
            self.task.points(&rows.map(|(_, row)| *row).collect::<Vec<_>>())
        };
        let (centres, probes, space) = (part(false), part(true), self.space(sides));
        let ridge = self.task.ridge * centres.nrows() as f64 / readings;
        Damped::new(space, centres.as_ref(), |_| ridge).is_some_and(|system| {
            let variances = system.variances(space, centres.as_ref(), probes.as_ref());
            variances.iter().sum::<f64>() <= self.sizes.tolerance * ridge * variances.len() as f64
        })
    }

    fn interpolate(&self, region: &Region, core: &[u32], rows: Vec<u32>) -> Option<Leaf> {
        let is_tested =
            |&i: &usize| self.is_tested[rows[i] as usize] && core.binary_search(&rows[i]).is_ok();
        let places: Vec<usize> = (0..rows.len()).filter(is_tested).collect();
        let (solved, leverages) =
            self.task.interpolate(self.space(&region.sides), &rows, &places)?;
        let lumps =
            rows.iter().take(self.task.sites.values.repeats.len()).map(|&row| self.task.count(row));
        Some(Leaf {
            tested: places.into_iter().map(|i| rows[i]).zip(leverages).collect(),
            own: core.len() as f64 / rows.len() as f64,
            lumps: lumps.collect(),
            solved,
            rows,
        })
    }

    fn pool(
        &self,
        region: &Region,
        core: &[u32],
        mut rows: Vec<u32>,
        readings: f64,
    ) -> Option<Leaf> {
        let (most, space) = (self.sizes.centres, self.space(&region.sides));
        let ring = &region.rings[region.rings.len().saturating_sub(most / 2)..];
        let ring = self.around(&region.sides, ring.to_vec(), most / 8);
        let sample: Vec<u32> = ring.iter().copied().chain(some(&rows, 3 * most)).collect();
        let (points, scaled) = (self.task.points(&sample), self.scaled(&sample));
        let floor = (self.task.ridge / readings).clamp(FLOOR / 10.0, 1e-3);
        let mut chosen = match self.polynomials {
            // The centres must determine the trend, and a spline has no power function without it.
            Some(_) => Vec::new(),
            None => p_greedy(self.kernel, points.as_ref(), 0.0, most, floor).0,
        };
        if chosen.is_empty() {
            chosen = farthest(&scaled, most);
        }
        let lumps: Vec<f64> =
            shares(&scaled, &chosen).into_iter().map(|share| (share * readings).max(1.0)).collect();
        let mut centres: Vec<u32> = chosen.iter().map(|&i| sample[i]).collect();
        let mut sorted = centres.clone();
        sorted.sort_unstable();
        rows.extend(ring);
        rows.retain(|row| sorted.binary_search(row).is_err());
        let places = self.task.points(&centres);
        centres.append(&mut rows);

        let (rows, tested): (_, Vec<u32>) =
            (centres, core.iter().copied().filter(|&row| self.is_tested[row as usize]).collect());
        let (solved, mut leverages) =
            self.task.pool((space, places.as_ref()), &rows, &tested, self.budget)?;
        if !tested.is_empty() {
            // Predictions will find their variances from the lumps.
            let system = Damped::new(space, places.as_ref(), |i| self.task.ridge / lumps[i])?;
            let variances =
                system.variances(space, places.as_ref(), self.task.points(&tested).as_ref());
            leverages
                .iter_mut()
                .zip(variances)
                .for_each(|(leverage, variance)| leverage.variance = variance);
        }
        let own = core.len() as f64 / rows.len() as f64;
        Some(Leaf { rows, solved, lumps, own, tested: tested.into_iter().zip(leverages).collect() })
    }
}
