//! Networks with fewer neurons that stay close to a given one (Kon and Plaskota, Theorem 3).

use std::sync::Arc;

use faer::{Mat, MatRef};

use super::{FitError, Network, Solver};
use crate::approx::{Budget, Cholesky, Constraint, minimise, p_greedy};
use crate::kernel::{Points, UnitKernel};
use crate::model::{Layer, Parts};
use crate::number::{BINARY64, BallMatrix, Matrix, Shape, add_to_lower, product};
use crate::problem::{Design, Noise, Numbers, Transform};
use crate::search::{definite_stand_in, scattered};

/// A network's values at points that are spread over the cube and over its own centres.
pub(super) struct Compressor<'a> {
    network: &'a Network,
    kernel: Arc<dyn UnitKernel>,
    count: usize,
    probes: Mat<f64>,
    /// Less the mean, and divided by each target's scale.
    values: Mat<f64>,
    scales: Vec<f64>,
    /// The trend at the probes. Values and features are taken without their parts in it.
    trend: Option<Constraint>,
    budget: &'a Budget,
}

/// The least-squares weights for some centres.
struct Projection {
    weights: Mat<f64>,
    /// The fit less the values.
    residuals: Mat<f64>,
    loss: f64,
}

/// The trend of a layer's problem at some points, if it has one.
fn constraint_at(layer: &Layer, points: MatRef<f64>) -> Option<Constraint> {
    Constraint::new(&Matrix::Double(layer.polynomials.as_ref()?.matrix(points)))
}

/// Each column without its part in a trend.
fn detrended(trend: Option<&Constraint>, columns: Mat<f64>) -> Mat<f64> {
    trend.into_iter().fold(columns, |columns, trend| {
        trend.project(&Matrix::Double(columns.transpose().to_owned())).transpose().into_double()
    })
}

/// The sums of a network's neurons, for the kernel on the unit cube.
fn sums_at(network: &Network, probes: &Mat<f64>) -> Mat<f64> {
    let (Parts { kernel, points, .. }, weights) =
        (&*network.layer, BallMatrix::exact(network.weights.clone()));
    kernel
        .enclose_sums(&Points::exact(probes.clone()), points, &weights)
        .into_estimate()
        .into_double()
}

impl<'a> Compressor<'a> {
    /// Aims at `count` neurons.
    pub fn new(network: &'a Network, count: usize, budget: &'a Budget) -> Result<Self, FitError> {
        let Parts { problem, points, .. } = &*network.layer;
        let kernel = Layer::kernel(problem, BINARY64)?;
        let (own, dimension) = (points.count().min(2000.max(2 * count)), problem.dimension());
        // With no bound to prove, the empty parts of a large box should not outweigh the samples.
        let is_sparse = dimension > 3 && problem.radius().is_none();
        let spread = scattered(
            if is_sparse { 2 * count } else { (24 * count).clamp(1200, 6000) },
            dimension,
        );
        let spread = problem.domain().spread(spread);
        let probes =
            Mat::from_fn(own + spread.nrows(), dimension, |i, axis| match i.checked_sub(own) {
                Some(i) => spread[(i, axis)],
                None => points.rounded()[(i * points.count() / own, axis)],
            });
        let probes = problem.domain().snapped(probes);
        let trend = constraint_at(&network.layer, probes.as_ref());
        let mut values = detrended(trend.as_ref(), sums_at(network, &probes));
        let scales: Vec<f64> =
            values.col_iter().map(|column| column.norm_max().max(1e-300)).collect();
        values.col_iter_mut().zip(&scales).for_each(|(mut column, scale)| column /= *scale);
        Ok(Compressor { network, kernel, count, probes, values, scales, trend, budget })
    }

    /// The paper's two steps: it interpolates the network on a good design of its own.
    pub fn two_step(&self) -> Option<Network> {
        let problem = self.network.problem();
        let kernel =
            Layer::kernel(&definite_stand_in(problem).unwrap_or(problem.clone()), BINARY64).ok()?;
        let (pivots, _) = p_greedy(&*kernel, self.probes.as_ref(), 0.0, self.count, 1e-14);
        let centres = self.decimals(self.select(&pivots).as_ref())?;
        let exact = self
            .network
            .problem()
            .clone()
            .with_noise(Noise::Exact)
            .ok()?
            .with_transform(Transform::None);
        let fitted = Solver::new(&exact, centres.clone())
            .ok()?
            .fit(self.network.values(&centres).ok()?)
            .ok()?;
        let layer = Layer::new(self.network.problem(), centres, fitted.bits()).ok()?;
        Some(Network { layer, ..fitted })
    }

    /// Puts centres where the residual is largest, and then moves them to lower its sum of squares.
    pub fn greedy(&self) -> Option<Network> {
        let start = self.select(&self.largest_residuals()?);
        let (count, dimension) = start.shape();
        let mut coordinates: Vec<f64> =
            start.col_iter().flat_map(|column| column.iter().copied()).collect();
        let work = (self.probes.nrows() * count * (count + 150 + 20 * dimension)) as f64;
        let evaluations = (2e10 / work).min(250.0) as usize;
        let objective = |coordinates: &[f64]| {
            let centres = Mat::from_fn(count, dimension, |j, axis| coordinates[axis * count + j]);
            let Projection { weights, residuals, loss } =
                self.project(centres.as_ref()).filter(|_| !self.budget.is_over())?;
            let shares = product(residuals.as_ref(), weights.transpose());
            let slopes =
                self.kernel.gradient(self.probes.as_ref(), centres.as_ref(), shares.as_ref());
            let slopes =
                slopes.col_iter().flat_map(|column| column.iter()).map(|slope| 2.0 * slope / loss);
            Some((loss.ln(), slopes.collect()))
        };
        minimise(&mut coordinates, |_| 0.0..=1.0, 0.5 * self.spacing(), evaluations, objective);
        let centres =
            self.decimals(MatRef::from_column_major_slice(&coordinates, count, dimension))?;
        let layer = Layer::new(self.network.problem(), centres, BINARY64).ok()?;
        let mut weights = self.project(layer.points.rounded())?.weights;
        weights.col_iter_mut().zip(&self.scales).for_each(|(mut column, scale)| column *= *scale);
        let network =
            Network { layer, weights: Matrix::Double(weights), trend: None, patches: None };
        let trend = self.trend.as_ref().map(|trend| {
            let left = sums_at(self.network, &self.probes) - sums_at(&network, &self.probes);
            let own =
                trend.coefficients(&Matrix::Double(left.transpose().to_owned())).into_double();
            let own = own.transpose() * self.kernel.amplitude().to_f64();
            Matrix::Double(
                self.network.trend.iter().fold(own, |own, all| own + all.clone().into_double()),
            )
        });
        Some(Network { trend, ..network })
    }

    /// How far another network is from the given one at the probes, relative to each target's size.
    pub fn distance(&self, other: &Network) -> f64 {
        let sums = detrended(self.trend.as_ref(), sums_at(other, &self.probes));
        let gap = |i, t: usize| sums[(i, t)] / self.scales[t] - self.values[(i, t)];
        Mat::from_fn(sums.nrows(), sums.ncols(), gap).norm_max()
    }

    fn spacing(&self) -> f64 {
        (self.count as f64).powf(-1.0 / self.probes.ncols() as f64)
    }

    fn select(&self, rows: &[usize]) -> Mat<f64> {
        Mat::from_fn(rows.len(), self.probes.ncols(), |j, axis| self.probes[(rows[j], axis)])
    }

    fn decimals(&self, centres: MatRef<f64>) -> Option<Numbers> {
        let design = Design::near(self.network.problem().domain(), centres, 9)?;
        Some(Numbers::from_rationals(
            design.dimension(),
            design.points().flatten().cloned().collect(),
        ))
    }

    /// The greedy choice, a few at a time. Within a batch, a centre discourages its neighbours.
    fn largest_residuals(&self) -> Option<Vec<usize>> {
        let (mut chosen, mut residuals) = (Vec::new(), self.values.clone());
        let reach = self.spacing().powi(2);
        loop {
            let mut scores: Vec<f64> =
                residuals.row_iter().map(|row| row.norm_l2() + 1e-300).collect();
            chosen.iter().for_each(|&row| scores[row] = 0.0);
            let batch = if self.budget.is_over() { self.count } else { 1 + chosen.len() / 6 };
            for _ in 0..batch.min(self.count - chosen.len()) {
                let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
                chosen.push(best);
                for (row, score) in scores.iter_mut().enumerate() {
                    let gaps = self.probes.col_iter().map(|axis| (axis[row] - axis[best]).powi(2));
                    *score *= (gaps.sum::<f64>() / reach).min(1.0);
                }
            }
            if chosen.len() == self.count {
                return Some(chosen);
            }
            residuals = self.project(self.select(&chosen).as_ref())?.residuals;
        }
    }

    /// A small penalty keeps the weights moderate. It shapes the search only: the error is proved later.
    fn project(&self, centres: MatRef<f64>) -> Option<Projection> {
        let mut features =
            detrended(self.trend.as_ref(), self.kernel.matrix(self.probes.as_ref(), centres));
        // A spline's weights must annihilate its trend.
        let own = self.kernel.spline().map(|_| constraint_at(&self.network.layer, centres));
        let own = own.map_or(Some(None), |own| own.map(Some))?;
        if let Some(own) = &own {
            features = own.project(&Matrix::Double(features)).into_double();
        }
        let mut normal = Mat::zeros(centres.nrows(), centres.nrows());
        add_to_lower(normal.as_mut(), 1.0, features.transpose(), features.transpose(), Shape::Full);
        let largest = normal.norm_max();
        let (penalty, factor) = [1e-14, 1e-12, 1e-10].into_iter().find_map(|share| {
            let mut normal = Matrix::Double(normal.clone());
            normal.add_to_diagonal(|_| share * largest);
            Some((share * largest, Cholesky::new(normal)?))
        })?;
        let (mut weights, mut residuals) =
            (Mat::zeros(centres.nrows(), self.scales.len()), -&self.values);
        for _ in 0..2 {
            let slope =
                product(residuals.transpose(), features.as_ref()) + weights.transpose() * penalty;
            weights -= factor.solve(&Matrix::Double(slope)).into_double().transpose();
            residuals = product(features.as_ref(), weights.as_ref()) - &self.values;
        }
        let weights = detrended(own.as_ref(), weights);
        let loss = residuals.squared_norm_l2() + penalty * weights.squared_norm_l2() + 1e-300;
        Some(Projection { weights, residuals, loss })
    }
}
