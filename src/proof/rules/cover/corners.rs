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
        let (mut indices, mut fresh) = (Vec::with_capacity(cells.len() << dimension), Vec::new());
        for cell in cells {
            for corner in (0..1 << dimension).map(|index| cell.corner(index)) {
                indices.push(*self.indices.entry(corner).or_insert_with(|| {
                    fresh.push(corner);
                    (self.values.len() + fresh.len() - 1) as u32
                }));
            }
        }
        if !fresh.is_empty() {
            let coordinate = |i: usize, axis| cells[0].coordinate(fresh[i], axis);
            self.values.extend(at(Mat::from_fn(fresh.len(), dimension, coordinate)));
        }
        indices.into_iter().map(|index| self.values[index as usize]).collect()
    }
}
