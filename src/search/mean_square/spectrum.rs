//! Modes for any landscape: its leading eigenvectors on weighted nodes.

use faer::Mat;

use super::soft_eigenvalue::Modes;
use crate::approx::Leading;
use crate::number::product;
use crate::search::landscape::Landscape;

/// The eigenpairs.
pub struct Spectrum<'a> {
    landscape: &'a dyn Landscape,
    /// The nodes, embedded.
    nodes: Mat<f64>,
    eigenvalues: Mat<f64>,
    /// Each column takes values at the nodes to the coefficient of one eigenfunction.
    functionals: Mat<f64>,
}

impl<'a> Spectrum<'a> {
    /// About `count` pairs, for nodes whose weights are `roots`².
    pub fn new(landscape: &'a dyn Landscape, nodes: Mat<f64>, roots: &[f64], count: usize) -> Self {
        let nodes = landscape.embed(nodes);
        let blocks = [landscape.matrix(nodes.as_ref(), nodes.as_ref())];
        let mut leading = Leading::new(&blocks, count * 5 / 6);
        (0..3).for_each(|_| leading.step(roots));
        let pairs = &leading.pairs()[0];
        let (rows, count) = pairs.vectors.shape();
        let functionals = Mat::from_fn(rows, count, |i, j| roots[i] * pairs.vectors[(i, j)]);
        let eigenvalues =
            Mat::from_fn(count, count, |i, j| if i == j { pairs.values[i] } else { 0.0 });
        Spectrum { landscape, nodes, eigenvalues, functionals }
    }
}

impl Modes for Spectrum<'_> {
    fn gram(&self) -> &Mat<f64> {
        &self.eigenvalues
    }

    fn cross(&self, points: &Mat<f64>) -> Mat<f64> {
        let points = self.landscape.embed(points.clone());
        let values = self.landscape.matrix(self.nodes.as_ref(), points.as_ref());
        product(self.functionals.transpose(), values.as_ref())
    }

    fn samples(&self, points: &Mat<f64>) -> Mat<f64> {
        let points = self.landscape.embed(points.clone());
        self.landscape.matrix(points.as_ref(), points.as_ref())
    }

    fn gradient(&self, points: &Mat<f64>, moments: &Mat<f64>, pull: &Mat<f64>) -> Mat<f64> {
        let (landscape, embedded) = (self.landscape, self.landscape.embed(points.clone()));
        let at_nodes = product(self.functionals.as_ref(), pull.as_ref());
        let gradient = landscape.gradient(embedded.as_ref(), embedded.as_ref(), moments.as_ref())
            - landscape.gradient(self.nodes.as_ref(), embedded.as_ref(), at_nodes.as_ref());
        landscape.pull_back(points.as_ref(), gradient)
    }
}
