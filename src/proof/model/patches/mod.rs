//! Models of many rows: small networks on boxes that fill the domain, and what their rows prove.
//!
//! The network is Σ wₚ(x) qₚ(x), where the shares wₚ are smooth, at least 0, and sum to 1. Each row belongs
//! to the patches near it, and a band at x comes from the rows of the patch whose box holds x.

mod blend;
mod file;
mod pieces;
mod shelf;
mod sites;
mod slope;
mod survey;
mod tiling;
mod whole_domain;

use std::ops::Range;
use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;

pub(crate) use blend::Blend;
pub(super) use file::PatchesLayout;
pub(crate) use pieces::Pieces;
pub(crate) use shelf::Shelf;
pub(crate) use sites::{Sites, SitesBuilder, Values};
pub(crate) use survey::{Survey, Witness};
pub(crate) use tiling::{Cut, MOST_DEPTH, Tiling};
pub(crate) use whole_domain::Aim;

use super::system::MOST_DENSE_ROWS;
use crate::number::{column, select};
use crate::rules::Refusal;

/// Points that one thread takes at a time.
const TILE: usize = 192;

/// The rows of a patch, its centres first.
pub(crate) struct Members<'a> {
    pub rows: &'a [u32],
    pub centres: usize,
}

/// A tiling, with some rows for each box.
pub(crate) struct Patches {
    pub tiling: Tiling,
    /// The points of all rows, on the unit cube.
    points: Arc<Mat<f64>>,
    members: Vec<u32>,
    /// Where each patch starts among the members and among the centres, and then where the last ends.
    starts: Vec<[usize; 2]>,
    /// The centres of one patch after another.
    centres: Mat<f64>,
    /// About how many readings each centre stands for, or nothing if that is 1 for all. No fact rests on it.
    pub lumps: Vec<f64>,
}

pub(crate) fn indices(rows: &[u32]) -> Vec<usize> {
    rows.iter().map(|&row| row as usize).collect()
}

impl Patches {
    /// Checks that the points lie in the cube, and that each box has some of them as centres.
    pub fn new<'a>(
        tiling: Tiling,
        points: Arc<Mat<f64>>,
        patches: impl Iterator<Item = Members<'a>>,
        lumps: Vec<f64>,
    ) -> Result<Patches, Refusal> {
        let (mut members, mut chosen, mut starts) = (Vec::new(), Vec::new(), vec![[0, 0]]);
        for Members { rows, centres } in patches {
            if !(1..=rows.len().min(MOST_DENSE_ROWS)).contains(&centres) {
                return Err(Refusal("from 1 to 10,000 centres among the rows of each patch"));
            }
            members.extend(rows);
            chosen.extend(&rows[..centres]);
            starts.push([members.len(), chosen.len()]);
        }
        let is_inside =
            |axis| column((*points).as_ref(), axis).iter().all(|x| (0.0..=1.0).contains(x));
        if starts.len() != tiling.count() + 1 || points.ncols() != tiling.sides(0).len() {
            return Err(Refusal("a patch for each box"));
        } else if members.iter().any(|&row: &u32| row as usize >= points.nrows()) {
            return Err(Refusal("a point for each row of a patch"));
        } else if !(0..points.ncols()).all(is_inside) {
            return Err(Refusal("points inside the domain"));
        } else if !lumps.is_empty() && lumps.len() != chosen.len() {
            return Err(Refusal("a count for each centre"));
        }
        let mut centres = Mat::zeros(chosen.len(), points.ncols());
        centres.col_iter_mut().enumerate().collect::<Vec<_>>().into_par_iter().for_each(
            |(axis, own)| {
                let all = points.col_as_slice(axis);
                own.iter_mut().zip(&chosen).for_each(|(x, &row): (_, &u32)| *x = all[row as usize]);
            },
        );
        Ok(Patches { tiling, points, members, starts, centres, lumps })
    }

    /// The same without the rows that are no centres.
    pub fn only_centres(self: &Arc<Patches>) -> Arc<Patches> {
        if self.members.len() == self.neurons() {
            return self.clone();
        }
        let own = |patch: usize| &self.members(patch).rows[..self.range(patch).len()];
        let mut kept: Vec<u32> = (0..self.count()).flat_map(own).copied().collect();
        kept.par_sort_unstable();
        kept.dedup();
        let place = |row: &u32| kept.partition_point(|other| other < row) as u32;
        Arc::new(Patches {
            tiling: self.tiling.clone(),
            points: Arc::new(select(&*self.points, &indices(&kept))),
            members: (0..self.count()).flat_map(own).map(place).collect(),
            starts: self.starts.iter().map(|&[_, start]| [start; 2]).collect(),
            centres: self.centres.clone(),
            lumps: self.lumps.clone(),
        })
    }

    pub fn count(&self) -> usize {
        self.tiling.count()
    }

    /// The points of all rows, on the unit cube.
    pub fn points(&self) -> &Mat<f64> {
        &self.points
    }

    /// The centres of all patches together.
    pub fn neurons(&self) -> usize {
        self.centres.nrows()
    }

    pub fn members(&self, patch: usize) -> Members<'_> {
        let rows = &self.members[self.starts[patch][0]..self.starts[patch + 1][0]];
        Members { rows, centres: self.range(patch).len() }
    }

    /// Where a patch's centres are among all.
    pub fn range(&self, patch: usize) -> Range<usize> {
        self.starts[patch][1]..self.starts[patch + 1][1]
    }

    pub fn centres(&self, patch: usize) -> MatRef<'_, f64> {
        self.centres.get(self.range(patch), ..)
    }

    /// For each point, a row of `columns` entries from the patch whose box holds it. `open` prepares a patch,
    /// and `work` gets a few of its points and gives a column after another.
    pub fn by_homes<P: Sync, T: Copy + Send>(
        &self,
        points: MatRef<f64>,
        (columns, filler): (usize, T),
        open: impl Fn(usize) -> P + Sync,
        work: impl Fn(usize, &P, MatRef<f64>) -> Vec<Vec<T>> + Sync,
    ) -> Vec<Vec<T>> {
        let home = |row: usize| (self.tiling.home(|axis| points[(row, axis)]), row);
        let mut order: Vec<(usize, usize)> =
            (0..points.nrows()).into_par_iter().with_min_len(1024).map(home).collect();
        order.par_sort_unstable();
        let serve = |group: &[(usize, usize)]| {
            let (patch, opened) = (group[0].0, open(group[0].0));
            let tile = |tile: &[(usize, usize)]| {
                let rows: Vec<usize> = tile.iter().map(|pair| pair.1).collect();
                (work(patch, &opened, select(points, &rows).as_ref()), rows)
            };
            group.par_chunks(TILE).map(tile).collect::<Vec<_>>()
        };
        let tiles: Vec<_> = order.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(serve).collect();
        let mut all = vec![vec![filler; points.nrows()]; columns];
        for (found, rows) in tiles {
            for (all, found) in all.iter_mut().zip(found) {
                rows.iter().zip(found).for_each(|(&row, entry)| all[row] = entry);
            }
        }
        all
    }
}
