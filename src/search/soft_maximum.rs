//! A smooth stand-in for the largest power function on some probes, and its gradient in the design.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::Budget;
use super::landscape::Landscape;
use crate::approx::Inverse;
use crate::number::select;
use crate::number::{Matrix, Shape, add_to_lower, row_sums};

/// Probes that one thread takes at a time.
const TILE: usize = 192;

/// The symmetric matrix with this lower triangle.
pub fn symmetric(lower: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(lower.nrows(), lower.ncols(), |i, j| lower[(i.max(j), i.min(j))])
}

/// A design, ready to be evaluated.
pub struct Trial<'a> {
    landscape: &'a dyn Landscape,
    design: MatRef<'a, f64>,
    embedded: Mat<f64>,
    inverse: Inverse,
}

/// What a tile adds to the sums, each relative to its own largest P².
struct Share {
    largest: f64,
    sum: f64,
    gradient: Mat<f64>,
    moments: Mat<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(
        landscape: &'a dyn Landscape,
        design: MatRef<'a, f64>,
        budget: &Budget,
    ) -> Trial<'a> {
        let embedded = landscape.embed(design.to_owned());
        let mut gram = Matrix::Double(landscape.matrix(embedded.as_ref(), embedded.as_ref()));
        gram.add_to_diagonal(|_| landscape.ridge());
        Trial { landscape, design, inverse: Inverse::new(&gram, budget), embedded }
    }

    /// P² at each probe, and the Newton basis there.
    fn tile(&self, probes: MatRef<f64>) -> (Vec<f64>, Mat<f64>) {
        let cross = Matrix::Double(self.landscape.matrix(probes, self.embedded.as_ref()));
        let basis = self.inverse.whiten(&cross).into_double();
        let explained = row_sums(basis.as_ref(), basis.as_ref(), |a, _| a * a);
        let diagonal = self.landscape.diagonal(probes);
        (
            diagonal
                .iter()
                .zip(explained)
                .map(|(all, explained)| (all - explained).max(1e-18))
                .collect(),
            basis,
        )
    }

    fn tiles(probes: &Mat<f64>) -> impl IndexedParallelIterator<Item = MatRef<'_, f64>> {
        let starts = (0..probes.nrows()).into_par_iter().step_by(TILE);
        starts.map(|start| probes.subrows(start, TILE.min(probes.nrows() - start)))
    }

    /// The point that the others predict best.
    pub fn most_redundant(&self) -> usize {
        let factor = self.inverse.transposed.clone().into_double();
        let precisions = row_sums(factor.as_ref(), factor.as_ref(), |a, _| a * a);
        (0..precisions.len()).max_by(|&a, &b| precisions[a].total_cmp(&precisions[b])).unwrap_or(0)
    }

    /// P² at each embedded probe.
    pub fn squares(&self, probes: &Mat<f64>) -> Vec<f64> {
        Self::tiles(probes).flat_map_iter(|probes| self.tile(probes).0).collect()
    }

    /// With weights u at a probe x, P² = Q_u(x), whose gradient in tⱼ is 2uⱼ(Σ uᵢ ∂K(tᵢ, tⱼ) − ∂K(x, tⱼ)).
    fn share(&self, probes: MatRef<f64>, sharpness: i32) -> Share {
        let (squares, basis) = self.tile(probes);
        let largest = squares.iter().copied().fold(0.0, f64::max);
        let terms: Vec<f64> =
            squares.iter().map(|square| (square / largest).powi(sharpness)).collect();
        let active: Vec<usize> = (0..terms.len()).filter(|&i| terms[i] > 2e-3).collect();
        let weights = self.inverse.unwhiten(&Matrix::Double(select(&basis, &active))).into_double();
        let factors: Vec<f64> = active.iter().map(|&i| terms[i] / squares[i]).collect();
        let mut scaled = weights.clone();
        for j in 0..scaled.ncols() {
            scaled
                .col_as_slice_mut(j)
                .iter_mut()
                .zip(&factors)
                .for_each(|(entry, factor)| *entry *= factor);
        }
        let mut moments = Mat::zeros(self.design.nrows(), self.design.nrows());
        add_to_lower(moments.as_mut(), 1.0, scaled.transpose(), weights.transpose(), Shape::Full);
        let probes = select(probes, &active);
        let gradient =
            self.landscape.gradient(probes.as_ref(), self.embedded.as_ref(), scaled.as_ref());
        Share { largest, sum: terms.iter().sum(), gradient, moments }
    }

    /// ln(Σ P^(2·`sharpness`))/`sharpness` over the embedded probes, and its gradient.
    pub fn soft_maximum(&self, probes: &Mat<f64>, sharpness: i32) -> (f64, Mat<f64>) {
        let shares: Vec<Share> =
            Self::tiles(probes).map(|probes| self.share(probes, sharpness)).collect();
        let largest = shares.iter().map(|share| share.largest).fold(0.0, f64::max);
        let factor = |share: &Share| (share.largest / largest).powi(sharpness);
        let sum: f64 = shares.iter().map(|share| share.sum * factor(share)).sum();
        let total = |part: fn(&Share) -> &Mat<f64>| {
            let mut total = Mat::zeros(part(&shares[0]).nrows(), part(&shares[0]).ncols());
            for share in &shares {
                let factor = 2.0 * factor(share) / sum;
                faer::zip!(&mut total, part(share))
                    .for_each(|faer::unzip!(total, part)| *total += factor * *part);
            }
            total
        };
        let moments = symmetric(&total(|share| &share.moments));
        let design = self.embedded.as_ref();
        let gradient = self.landscape.gradient(design, design, moments.as_ref())
            - total(|share| &share.gradient);
        (
            largest.ln() + sum.ln() / f64::from(sharpness),
            self.landscape.pull_back(self.design, gradient),
        )
    }
}
