//! A kernel as a search for more points sees it: with some samples taken, and with noise on all.

use faer::{Mat, MatRef};

use super::Budget;
use super::landscape::Landscape;
use crate::approx::Inverse;
use crate::number::{Matrix, product, row_sums};

/// K(x, y) − b(x)·b(y), where b is the Newton basis of the given points. An embedded point is followed
/// by its b.
pub struct Conditioned {
    inner: Box<dyn Landscape>,
    given: Mat<f64>,
    inverse: Inverse,
    ridge: f64,
}

impl Conditioned {
    /// `ridge` is the variance that the noise adds to each sample.
    pub fn new(inner: Box<dyn Landscape>, given: MatRef<f64>, ridge: f64, budget: &Budget) -> Self {
        let given = inner.embed(given.to_owned());
        let mut gram = Matrix::Double(inner.matrix(given.as_ref(), given.as_ref()));
        gram.add_to_diagonal(|_| ridge);
        Conditioned { inverse: Inverse::new(&gram, budget), inner, given, ridge }
    }

    fn split<'a>(&self, x: MatRef<'a, f64>) -> (MatRef<'a, f64>, MatRef<'a, f64>) {
        x.split_at_col(x.ncols() - self.given.nrows())
    }
}

impl Landscape for Conditioned {
    fn embed(&self, points: Mat<f64>) -> Mat<f64> {
        let points = self.inner.embed(points);
        let cross = Matrix::Double(self.inner.matrix(points.as_ref(), self.given.as_ref()));
        faer::concat![[points, self.inverse.whiten(&cross).into_double()]]
    }

    fn matrix(&self, x: MatRef<f64>, y: MatRef<f64>) -> Mat<f64> {
        let ((x, left), (y, right)) = (self.split(x), self.split(y));
        let all = self.inner.matrix(x, y);
        if left.ncols() == 0 { all } else { all - product(left, right.transpose()) }
    }

    fn diagonal(&self, x: MatRef<f64>) -> Vec<f64> {
        let (x, basis) = self.split(x);
        let explained = row_sums(basis, basis, |a, _| a * a);
        self.inner.diagonal(x).iter().zip(explained).map(|(all, part)| all - part).collect()
    }

    fn gradient(&self, x: MatRef<f64>, y: MatRef<f64>, c: MatRef<f64>) -> Mat<f64> {
        let ((x, basis), (y, _)) = (self.split(x), self.split(y));
        faer::concat![[self.inner.gradient(x, y, c), -product(c.transpose(), basis)]]
    }

    fn pull_back(&self, points: MatRef<f64>, gradient: Mat<f64>) -> Mat<f64> {
        let (direct, basis) = self.split(gradient.as_ref());
        let weights = self.inverse.unwhiten(&Matrix::Double(basis.to_owned()));
        let (weights, embedded) =
            (weights.transpose().into_double(), self.inner.embed(points.to_owned()));
        let through = self.inner.gradient(self.given.as_ref(), embedded.as_ref(), weights.as_ref());
        self.inner.pull_back(points, through + direct)
    }

    fn ridge(&self) -> f64 {
        self.ridge
    }
}
