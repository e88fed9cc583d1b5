//! Fits to more rows than a dense solve takes: small networks on boxes that fill the domain.

mod anchors;
mod divide;
mod least;
mod picks;
mod sizes;
mod solve;
mod table;

use std::sync::Arc;

use faer::Mat;
use rustc_hash::FxHashMap;

pub(super) use picks::stratified;
pub(super) use solve::{Leverage, Task};
pub(super) use table::{Row, Table};

use super::{Data, FitError};
use crate::approx::Budget;
use crate::model::patches::{Members, Patches, Tiling};
use crate::model::system::remark_ridge;
use crate::model::{Layer, Network, NetworkError};
use crate::number::BINARY64;
use crate::problem::{Design, Noise, Numbers, Problem};
use divide::{Divider, Leaf};
use sizes::{Metric, Sizes};

/// The patches of a table, with their networks for the kernel on the unit cube.
pub(super) struct Patchwork {
    pub table: Table,
    pub patches: Arc<Patches>,
    /// γ.
    pub ridge: f64,
    amplitude: f64,
    /// These three have a column for each target: one patch's rows after another's, and a row for each patch.
    weights: Mat<f64>,
    coefficients: Mat<f64>,
    energies: Mat<f64>,
    /// For each target, about the norm of the one network that would fit all rows.
    pub norms: Vec<f64>,
    /// By the site, for the rows that are tested.
    pub leverages: FxHashMap<u32, Leverage>,
}

/// Remark 2's γ. Bounded noise takes that of a Gaussian process with the values' spread, if that is larger.
fn ridge_for(layer: &Layer, table: &Table, rows: usize) -> f64 {
    let problem = &layer.problem;
    let stated = problem.radius().map(|radius| remark_ridge(layer, radius.to_f64()));
    let variance = match problem.noise() {
        Noise::Bounded(level) => level.to_f64().powi(2) / 3.0,
        Noise::L2 { level, .. } => level.to_f64().powi(2) / rows as f64,
        _ => return stated.unwrap_or(remark_ridge(layer, 1.0)),
    };
    let means = &table.sites.values.means;
    let spread = |all: faer::ColRef<f64>| {
        let centre = if problem.trend().is_some() {
            all.sum() / all.nrows() as f64
        } else {
            problem.mean().to_f64()
        };
        all.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / all.nrows() as f64
    };
    let spread = means.col_iter().map(spread).fold(variance, f64::max);
    // A spline's values on the unit cube say nothing of its amplitude.
    let likely =
        if layer.kernel.spline().is_some() && stated.is_some() { 0.0 } else { variance / spread };
    likely.max(stated.unwrap_or(0.0)).clamp(1e-300, 1e100)
}

fn stack(leaves: &[Leaf], part: impl Fn(&Leaf) -> &Mat<f64>) -> Mat<f64> {
    let mut all =
        Mat::zeros(leaves.iter().map(|leaf| part(leaf).nrows()).sum(), part(&leaves[0]).ncols());
    let mut start = 0;
    for own in leaves.iter().map(part) {
        all.subrows_mut(start, own.nrows()).copy_from(own);
        start += own.nrows();
    }
    all
}

impl Patchwork {
    pub fn new(problem: &Problem, data: &Data, budget: &Budget) -> Result<Patchwork, FitError> {
        let (layer, singular) =
            (Layer::bare(problem)?, NetworkError::IllConditioned { bits: BINARY64 });
        if layer.kernel.fill_error() > 1e-7 {
            return Err(singular.into());
        } else if problem.trend().is_some() {
            Layer::new(problem, data.points().clone(), BINARY64)?.reproduction()?;
        }
        budget.report("sorting the rows");
        let table = Table::new(problem, data)?;
        let (points, ridge) = (table.sites.points.clone(), ridge_for(&layer, &table, data.rows()));
        let metric = Metric::new(problem, &*layer.kernel);
        let sizes = Sizes::new(&metric, points.nrows(), problem.free_terms(), budget.effort());
        let mut is_tested = vec![false; points.nrows()];
        table.tested.iter().for_each(|row| is_tested[row.site] = true);
        let divider = Divider {
            task: Task { sites: &table.sites, mean: problem.mean().to_f64(), ridge },
            kernel: &*layer.kernel,
            polynomials: layer.polynomials.as_ref(),
            metric: &metric,
            sizes,
            is_tested: &is_tested,
            budget,
            done: 0.into(),
        };
        let (cuts, leaves) = divider.run().ok_or(singular.clone())?;
        let tiling = Tiling::new(problem.dimension(), sizes.margin, &cuts).ok_or(singular)?;

        let centres = |leaf: &Leaf| leaf.solved.weights.nrows();
        let lumps = |leaf: &Leaf| {
            (0..centres(leaf))
                .map(|i| leaf.lumps.get(i).copied().unwrap_or(1.0))
                .collect::<Vec<_>>()
        };
        let lumps = match leaves.iter().any(|leaf| !leaf.lumps.is_empty()) {
            true => leaves.iter().flat_map(lumps).collect(),
            false => Vec::new(),
        };
        let members =
            leaves.iter().map(|leaf| Members { rows: &leaf.rows, centres: centres(leaf) });
        let patches = Arc::new(Patches::new(tiling, points, members, lumps)?);
        let targets = data.values().columns();
        let energies =
            Mat::from_fn(leaves.len(), targets, |patch, t| leaves[patch].solved.energies[t]);
        let amplitude = layer.kernel.amplitude().to_f64();
        let norm = |t: usize| {
            let shares =
                leaves.iter().map(|leaf| leaf.own.min(1.0) * leaf.solved.energies[t].abs());
            (shares.sum::<f64>().max(energies.col(t).norm_max()) / amplitude).sqrt()
        };
        Ok(Patchwork {
            weights: stack(&leaves, |leaf| &leaf.solved.weights),
            coefficients: stack(&leaves, |leaf| &leaf.solved.coefficients),
            norms: (0..targets).map(norm).collect(),
            leverages: leaves.into_iter().flat_map(|leaf| leaf.tested).collect(),
            table,
            patches,
            ridge,
            amplitude,
            energies,
        })
    }

    /// The network, on these patches or on the same without the rows that are no centres. That of a single
    /// patch which pools its rows is an ordinary one.
    pub fn network(
        &self,
        problem: &Problem,
        patches: &Arc<Patches>,
    ) -> Result<Network, NetworkError> {
        let parts = [&self.weights / self.amplitude, self.coefficients.clone()];
        let blend = Network::of_patches(problem, patches.clone(), parts)?;
        // A design has dates in whole days, which would move the centres.
        let is_whole = patches.count() == 1
            && self.patches.members(0).rows.len() > patches.neurons()
            && !problem.domain().axes().iter().any(|axis| axis.is_dates());
        let Some(design) =
            is_whole.then(|| Design::near(problem.domain(), patches.centres(0), 17)).flatten()
        else {
            return Ok(blend);
        };
        let centres = Numbers::from_rationals(
            design.dimension(),
            design.points().flatten().cloned().collect(),
        );
        Ok(Network { layer: Layer::new(problem, centres, BINARY64)?, patches: None, ..blend })
    }
}
