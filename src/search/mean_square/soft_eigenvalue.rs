//! A smooth stand-in for the largest eigenvalue that a design leaves, and its gradient in the design.

use faer::Mat;

use crate::approx::{Budget, Inverse, Leading};
use crate::number::{Matrix, product};
use crate::search::landscape::Landscape;

/// The leading eigenpairs of a kernel on weighted nodes.
pub struct Spectrum<'a> {
    landscape: &'a dyn Landscape,
    /// The nodes, embedded.
    nodes: Mat<f64>,
    /// The eigenvalues, the largest first.
    pub values: Vec<f64>,
    /// Each column takes values at the nodes to the coefficient of one eigenfunction.
    pub functionals: Mat<f64>,
}

impl<'a> Spectrum<'a> {
    /// About `count` pairs, for nodes whose weights are `roots`².
    pub fn new(landscape: &'a dyn Landscape, nodes: Mat<f64>, roots: &[f64], count: usize) -> Self {
        let nodes = landscape.embed(nodes);
        let blocks = [landscape.matrix(nodes.as_ref(), nodes.as_ref())];
        let mut leading = Leading::new(&blocks, count * 5 / 6);
        (0..3).for_each(|_| leading.step(roots));
        let pairs = &leading.pairs()[0];
        let (rows, columns) = pairs.vectors.shape();
        let functionals = Mat::from_fn(rows, columns, |i, j| roots[i] * pairs.vectors[(i, j)]);
        Spectrum { landscape, nodes, values: pairs.values.clone(), functionals }
    }

    /// ln(Σ λᵖ)/p over the eigenvalues of the conditioned matrix C, for p = 2^`squarings` ≥ 2, and its
    /// gradient. With U = BM⁻¹, a change of the design changes C by UdMUᵀ − dBUᵀ − UdBᵀ.
    pub fn soft_maximum(
        &self,
        design: &Mat<f64>,
        squarings: u32,
        budget: &Budget,
    ) -> (f64, Mat<f64>) {
        let (landscape, nodes) = (self.landscape, self.nodes.as_ref());
        let embedded = landscape.embed(design.clone());
        let points = embedded.as_ref();
        let inverse = Inverse::new(&Matrix::Double(landscape.matrix(points, points)), budget);
        let cross = product(self.functionals.transpose(), landscape.matrix(nodes, points).as_ref());
        let whitened = inverse.whiten(&Matrix::Double(cross));
        let weights = inverse.unwhiten(&whitened).into_double();
        let whitened = whitened.into_double();
        let mut power = -product(whitened.as_ref(), whitened.transpose());
        self.values.iter().enumerate().for_each(|(i, value)| power[(i, i)] += value);

        // Each power is scaled to norm 1, and `pulled` ends as Cᵖ⁻¹U over the trace of Cᵖ.
        let (mut pulled, mut value, mut norms) = (weights.clone(), 0.0, 1.0);
        for squaring in 0..squarings {
            if squaring > 0 {
                power = product(power.as_ref(), power.as_ref());
            }
            let norm = power.norm_l2().max(f64::MIN_POSITIVE);
            power *= faer::Scale(norm.recip());
            value += norm.ln() / f64::from(1 << squaring);
            norms *= norm;
            pulled = product(power.as_ref(), pulled.as_ref());
        }
        pulled *= faer::Scale(2.0 / norms);
        let moments = product(weights.transpose(), pulled.as_ref());
        let at_nodes = product(self.functionals.as_ref(), pulled.as_ref());
        let gradient = landscape.gradient(points, points, moments.as_ref())
            - landscape.gradient(nodes, points, at_nodes.as_ref());
        (value, landscape.pull_back(design.as_ref(), gradient))
    }
}
