//! Random points at which a design is judged.

use std::f64::consts::{FRAC_PI_2, PI};

use faer::Mat;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::number::select;
use crate::problem::{Norm, Problem};
use crate::search::region;

/// The shares of coordinates that lie on a face, for probes in turn. The largest error is mostly at a
/// corner or on an edge.
const ON_FACES: [f64; 4] = [0.6, 0.2, 0.6, 0.9];

/// The points of a region that are drawn from, since each takes long to find.
const POOL: usize = 5000;

/// Draws points of a domain.
pub struct Probes {
    axes: usize,
    pool: Option<Mat<f64>>,
}

impl Probes {
    pub fn new(problem: &Problem) -> Probes {
        let pool = problem.domain().region().map(|own| region::probes(own, POOL));
        Probes { axes: problem.dimension(), pool }
    }

    /// So many points that suit a norm, on the unit cube.
    pub fn draw(&self, norm: Norm, count: usize, random: &mut ChaCha8Rng) -> Mat<f64> {
        let Some(pool) = &self.pool else { return on_cube(norm, count, self.axes, random) };
        let first = random.random_range(0..POOL);
        select(pool, &Vec::from_iter((first..first + count).map(|row| row % POOL)))
    }
}

/// Points of the unit cube. They are even for a mean square, and crowd toward the faces for the sup norm.
fn on_cube(norm: Norm, count: usize, axes: usize, random: &mut ChaCha8Rng) -> Mat<f64> {
    Mat::from_fn(count, axes, |i, _| {
        let even: f64 = random.random();
        let stretch = (ON_FACES[i % ON_FACES.len()] * FRAC_PI_2).cos();
        match norm {
            Norm::Sup => (0.5 - 0.5 * (PI * even).cos() / stretch).clamp(0.0, 1.0),
            _ => even,
        }
    })
}
