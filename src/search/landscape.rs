//! A kernel as a search sees it: in binary64, with gradients.

use std::sync::Arc;

use faer::{Mat, MatRef};

use crate::kernel::UnitKernel;

/// Points are rows. They are embedded first, so that what is costly about a point is done once.
pub trait Landscape: Send + Sync {
    /// The points in the form that the other methods take.
    fn embed(&self, points: Mat<f64>) -> Mat<f64> {
        points
    }

    /// K(xᵢ, yⱼ).
    fn matrix(&self, x: MatRef<f64>, y: MatRef<f64>) -> Mat<f64>;

    /// K(xᵢ, xᵢ).
    fn diagonal(&self, x: MatRef<f64>) -> Vec<f64>;

    /// The gradient of Σᵢⱼ cᵢⱼ K(xᵢ, yⱼ) in each embedded yⱼ.
    fn gradient(&self, x: MatRef<f64>, y: MatRef<f64>, c: MatRef<f64>) -> Mat<f64>;

    /// Turns a gradient in the embedded points into one in the points themselves.
    fn pull_back(&self, _points: MatRef<f64>, gradient: Mat<f64>) -> Mat<f64> {
        gradient
    }

    /// The variance that noise adds to each sample.
    fn ridge(&self) -> f64 {
        0.0
    }
}

impl Landscape for Arc<dyn UnitKernel> {
    fn matrix(&self, x: MatRef<f64>, y: MatRef<f64>) -> Mat<f64> {
        (**self).matrix(x, y)
    }

    fn diagonal(&self, x: MatRef<f64>) -> Vec<f64> {
        (**self).diagonal(x)
    }

    fn gradient(&self, x: MatRef<f64>, y: MatRef<f64>, c: MatRef<f64>) -> Mat<f64> {
        (**self).gradient(x, y, c)
    }
}
