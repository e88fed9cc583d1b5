//! Values at the corners of cells, each found once however many cells share it.

use faer::Mat;
use rustc_hash::FxHashMap;

use super::Cell;
use super::cell::Corner;

/// What one function has at the corners that were met so far.
pub(crate) struct Corners<T> {
    indices: FxHashMap<Corner, u32>,
    values: Vec<T>,
}

impl<T: Copy> Corners<T> {
    pub fn new() -> Self {
        Corners { indices: FxHashMap::default(), values: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The values of each cell in turn, in the order of [`Cell::corner`]. `at` gets the new corners as rows.
    pub fn of(&mut self, cells: &[Cell], at: impl FnOnce(Mat<f64>) -> Vec<T>) -> Vec<T> {
        let Some(dimension) = cells.first().map(Cell::dimension) else { return Vec::new() };
        let corners =
            cells.iter().flat_map(|cell| (0..1 << dimension).map(|index| cell.corner(index)));
        self.at(dimension, corners, at)
    }

    /// The same for any points of a cube with so many axes.
    pub(super) fn at(
        &mut self,
        dimension: usize,
        points: impl Iterator<Item = Corner>,
        at: impl FnOnce(Mat<f64>) -> Vec<T>,
    ) -> Vec<T> {
        let mut fresh = Vec::new();
        let index = |point: Corner| {
            *self.indices.entry(point).or_insert_with(|| {
                fresh.push(point);
                (self.values.len() + fresh.len() - 1) as u32
            })
        };
        let indices: Vec<u32> = points.map(index).collect();
        if !fresh.is_empty() {
            let whole = Cell::whole(dimension);
            let coordinate = |i: usize, axis| whole.coordinate(fresh[i], axis);
            self.values.extend(at(Mat::from_fn(fresh.len(), dimension, coordinate)));
        }
        indices.into_iter().map(|index| self.values[index as usize]).collect()
    }
}
