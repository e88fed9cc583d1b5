//! The rows as the search sees them, and the blocks that it takes from them.

use std::f64::consts::FRAC_1_SQRT_2;

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;

use crate::kernel::Polynomials;
use crate::number::select;
use crate::problem::{Domain, Trend};

/// Rows whose dependence on each other is counted.
pub(super) struct Block {
    /// Their places in the sample.
    pub rows: Vec<usize>,
    /// An axis of categories has an indicator for each, over √2.
    pub points: Mat<f64>,
    /// The axis of each column.
    pub owners: Vec<usize>,
    /// The values, and then the monomials that a trend may have.
    pub values: Mat<f64>,
}

/// Samples in random order, with the points about the origin.
pub(super) struct Sample {
    pub domain: Domain,
    /// As in a [`Block`].
    pub points: Mat<f64>,
    pub owners: Vec<usize>,
    pub values: Mat<f64>,
    /// The logarithm of a typical length for each axis.
    pub typical: Vec<f64>,
    /// Of a long table, the last rows are [neighbourhoods](super::nearby::Neighbourhoods::sizes) among all its rows.
    pub neighbourhoods: Vec<(usize, bool)>,
}

/// What the best combination of the columns of `basis` leaves of one column of values.
pub(super) fn residuals(basis: &Mat<f64>, values: &Mat<f64>) -> Mat<f64> {
    // The ridge settles columns that depend on others.
    let ridge = Mat::<f64>::identity(basis.ncols(), basis.ncols()) * 1e-7;
    let padded = faer::concat![[values], [Mat::<f64>::zeros(basis.ncols(), 1)]];
    values - basis * faer::concat![[basis], [ridge]].qr().solve_lstsq(padded)
}

impl Sample {
    /// From points of the unit cube. It holds the monomials of `trend`.
    pub fn new(domain: &Domain, unit: &Mat<f64>, values: &[f64], trend: Option<Trend>) -> Sample {
        let (rows, dimension, levels) = (unit.nrows(), unit.ncols() as f64, domain.levels());
        let (mut columns, mut owners, mut typical) =
            (Vec::<Vec<f64>>::new(), Vec::new(), Vec::new());
        let mut scaled = unit.clone();
        for (axis, &count) in levels.iter().enumerate() {
            let (x, mean) = (unit.col_as_slice(axis), unit.col(axis).sum() / rows as f64);
            let deviation =
                (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / rows as f64).sqrt();
            let usual = if count > 0 {
                0.5
            } else if deviation > 1e-9 {
                deviation
            } else {
                0.3
            };
            typical.push((usual * dimension.sqrt()).ln());
            scaled.col_mut(axis).iter_mut().for_each(|x| *x = 0.5 + (*x - mean) / usual / 4.0);
            let steps = domain.axes()[axis].upper().to_f64();
            let indicator = |c: usize| {
                x.iter()
                    .map(|x| f64::from((x * steps).round() == c as f64) * FRAC_1_SQRT_2)
                    .collect()
            };
            columns.extend((0..count).map(indicator));
            columns.extend((count == 0).then(|| x.iter().map(|x| x - mean).collect()));
            owners.resize(columns.len(), axis);
        }
        let basis = trend.map(|trend| {
            Polynomials::new(trend.degree(), &domain.intervals()).matrix(scaled.as_ref())
        });
        let values = faer::concat![[
            Mat::from_fn(rows, 1, |i, _| values[i]),
            basis.unwrap_or_else(|| Mat::zeros(rows, 0))
        ]];
        let points = Mat::from_fn(rows, columns.len(), |i, j| columns[j][i]);
        Sample {
            domain: domain.clone(),
            points,
            owners,
            values,
            typical,
            neighbourhoods: Vec::new(),
        }
    }

    /// The rows that are in random order.
    pub fn rows(&self) -> usize {
        self.points.nrows() - self.neighbourhoods.iter().map(|(size, _)| size).sum::<usize>()
    }

    /// The sum of squares that the first monomials leave, if the points clearly determine those.
    pub fn left_by(&self, terms: usize) -> Option<f64> {
        let basis =
            (terms < self.values.ncols()).then(|| self.values.subcols(1, terms).to_owned())?;
        let sizes = basis.singular_values().ok().filter(|sizes| sizes.len() == terms)?;
        (sizes[terms - 1] > 1e-4 * sizes[0])
            .then(|| residuals(&basis, &self.values.subcols(0, 1).to_owned()).squared_norm_l2())
    }

    /// Scattered rows, which show the long scales, and some neighbourhoods, which show the short ones.
    /// Each block has at most `size` rows. If the neighbourhoods take every row, they are enough.
    pub fn blocks(&self, size: usize, neighbourhoods: usize) -> Vec<Block> {
        let block = |rows: &[usize]| Block {
            rows: rows.to_vec(),
            points: select(&self.points, rows),
            owners: self.owners.clone(),
            values: select(&self.values, rows),
        };
        let mut rest: Vec<usize> = (0..self.rows()).collect();
        let mut blocks = Vec::new();
        if rest.len() > size * neighbourhoods {
            blocks.push(block(&rest[..size]));
        }
        let lengths: Vec<f64> = self.owners.iter().map(|&axis| self.typical[axis].exp()).collect();
        if !self.neighbourhoods.is_empty() {
            let (mut start, mut blocks) = (self.rows(), vec![block(&rest[..size.min(rest.len())])]);
            for (index, &(count, is_finest)) in self.neighbourhoods.iter().enumerate() {
                if !is_finest || index < neighbourhoods {
                    blocks.push(block(&(start..start + count.min(size)).collect::<Vec<_>>()));
                }
                start += count;
            }
            return blocks;
        }
        for _ in 0..neighbourhoods {
            // The last row left is the furthest from the neighbourhood before.
            let centre = rest[rest.len() - 1];
            let distance = |&row: &usize| {
                let gap =
                    |column: usize| self.points[(row, column)] - self.points[(centre, column)];
                lengths
                    .iter()
                    .enumerate()
                    .map(|(j, length)| (gap(j) / length).powi(2))
                    .sum::<f64>()
                    .to_bits()
            };
            rest.sort_by_cached_key(distance);
            let near: Vec<usize> = rest.drain(..size.min(rest.len())).collect();
            blocks.push(block(&near));
        }
        blocks
    }
}
