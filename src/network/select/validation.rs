//! Estimates from rows that are held out: a fit's error on new rows, and a radius whose bands cover them.
//!
//! With room s for f, which is √(a² − least²), or a itself for Gaussian noise, a band's half-width is
//! about s times the power function for γ = δ²/s², or more. A reading may lie outside by its own noise.

use nalgebra::DMatrix;
use rug::Rational;

use super::held_out::{HeldOut, root_mean_square};
use super::sensitivity::total_indices;
use super::shuffled;
use crate::approx::Budget;
use crate::expr::nearest_f64;
use crate::model::system::{covariance, remark_ridge};
use crate::model::{Layer, Readings};
use crate::network::data::MOST_SAMPLES;
use crate::network::least_squares::MOST_CHOSEN;
use crate::network::patches::{Patchwork, Row, stratified};
use crate::network::readings::{MOST_CENTRES, calibrate};
use crate::network::{Data, Fit, FitError, Method};
use crate::number::{BINARY64, Rounding, round_to_digits, select};
use crate::problem::{Noise, Numbers, Problem, Transform};

/// The most rows on which radii are tried, since each noisy trial is a factorisation.
const MOST_TRIED: usize = 500;

/// The most rows that set the intervals for the next reading.
const MOST_CALIBRATED: usize = 2000;

/// Past this many rows, each is taken to have the same leverage on the kernel's lengths.
const MOST_FLATTERED: usize = 1000;

/// No row is taken to have more than this.
const MOST_LEVERAGE: f64 = 0.7;

/// A suggested radius is at least this multiple of the least one, and of the norm of the likeliest fit.
const MARGIN: f64 = 1.5;

/// The share of held-out rows to cover where the noise has no bound on each sample.
const COVERAGE: f64 = 0.97;

/// What holding out rows suggests for one target. Nothing here is proved.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Validation {
    /// The root mean square error at a row that was left out, its noise included. One row gives none.
    pub rmse: Option<f64>,
    /// A radius whose bands cover rows that were left out. There is none if every value is the mean.
    pub radius: Option<f64>,
    /// For each row that was left out: its value, and what the other rows predict there.
    pub held_out: Vec<[f64; 2]>,
    /// The lines of those rows.
    pub lines: Vec<u64>,
    /// Each input's total Sobol index: the share of the network's variance over the inputs' ranges that
    /// involves this input. There are none if that is too much work.
    pub sensitivity: Vec<f64>,
    /// What intervals for the next reading take from those rows.
    pub(crate) readings: Readings,
}

impl Validation {
    /// For each target of a fit of `data`.
    pub fn of(fit: &Fit, data: &Data, budget: &Budget) -> Vec<Validation> {
        Validation::with_indices(Validation::by_rows(fit, data, budget), fit, data, budget)
    }

    /// The same estimates, with the Sobol indices of this fit.
    pub(in crate::network) fn with_indices(
        mut all: Vec<Validation>,
        fit: &Fit,
        data: &Data,
        budget: &Budget,
    ) -> Vec<Validation> {
        if !budget.is_over() {
            for (own, indices) in all.iter_mut().zip(total_indices(fit.model.network(), data)) {
                own.sensitivity = indices;
            }
        }
        all
    }

    /// All but the Sobol indices.
    pub(in crate::network) fn by_rows(fit: &Fit, data: &Data, budget: &Budget) -> Vec<Validation> {
        budget.report("cross-validation");
        let estimates = match &fit.patchwork {
            _ if budget.is_over() => None,
            Some(work) => Some(estimate_by_patches(fit, work, data)),
            None => estimate(fit, data, budget),
        };
        estimates.unwrap_or_else(|| vec![Validation::default(); fit.findings.len()])
    }
}

/// A radius for `problem` whose bands cover held-out rows of every target. It is an estimate. There is
/// none if every value is the mean, or if the budget is used up.
pub fn suggest_radius(
    problem: &Problem,
    data: &Data,
    budget: &Budget,
) -> Result<Option<f64>, FitError> {
    let fit = Fit::full(problem, data, budget)?;
    Ok(Validation::by_rows(&fit, data, budget)
        .iter()
        .filter_map(|found| found.radius)
        .reduce(f64::max))
}

fn estimate(fit: &Fit, data: &Data, budget: &Budget) -> Option<Vec<Validation>> {
    let network = fit.model.network();
    let problem = network.problem();
    let mut rows = data.distinct_rows(problem.noise(), problem.transform()).ok()?;
    let mut tried = rows.len();
    let in_order = rows.clone();
    // A covariance belongs to all rows, in their order.
    if covariance(problem).is_none() {
        rows = shuffled(rows, budget);
        let is_dense = fit.samples == rows.len();
        rows.truncate(if is_dense { MOST_SAMPLES } else { MOST_CHOSEN });
        tried = rows.len().min(if problem.noise().is_exact() { MOST_SAMPLES } else { MOST_TRIED });
    }
    let bits = if rows.len() <= fit.samples { network.bits() } else { BINARY64 };
    let layer = |rows| Layer::new(problem, data.points().select_rows(rows), bits).ok();
    let (few, first) = (layer(&rows[..tried])?, data.values().select_rows(&rows[..tried]));
    let solver = fit.solver.as_ref().filter(|solver| solver.bits() == bits);
    let (all, rows) = match solver {
        Some(solver) => (solver.layer.clone(), &in_order),
        None => (layer(&rows)?, &rows),
    };
    let ridge = fit.ridge / all.kernel.amplitude().to_f64();
    let system =
        solver.and_then(|solver| HeldOut::of(solver, ridge)).or_else(|| resolved(&all, ridge))?;
    let values = data.values().select_rows(rows);

    let left_out: Vec<usize> = match fit.leverages.is_empty() {
        true => system.samples.iter().map(|&sample| rows[sample]).collect(),
        false => fit.leverages.iter().map(|(row, _)| *row).collect(),
    };
    let points = data.points().select_rows(&left_out);
    let (transform, fitted) = (problem.transform(), network.values(&points).ok()?);
    let measured = data.values().rounded().select_rows(&left_out);
    let readings = measured.map(|value| transform.apply(value));
    let (nugget, spreads) = spreads(fit, &all, &system, &values).unzip();
    let lines: Vec<u64> = left_out.iter().map(|&row| data.line(row)).collect();
    let validation = |target: usize| {
        let (values, least) =
            (values.select_column(target), fit.findings[target].least_radius.value());
        let residuals = readings.column(target) - fitted.column(target);
        let errors = match fit.leverages.is_empty() {
            true => system.trial(&values).errors,
            false => {
                let pairs = residuals.iter().zip(&fit.leverages);
                pairs.map(|(residual, (_, share))| residual / (1.0 - share).max(1e-3)).collect()
            }
        };
        let radius = match problem.noise() {
            Noise::Exact => exact_radius(&system, &values, least),
            _ => noisy_radius(&few, &first.select_column(target), least, data.rows())
                .unwrap_or(MARGIN * least),
        };
        let rows_left = LeftOut {
            points: points.rounded(),
            lines: &lines,
            spreads: nugget.zip(spreads.as_ref().map(|all| &all[target][..])),
        };
        let found = rows_left.validation(
            transform,
            measured.column(target).as_slice(),
            [&errors, residuals.as_slice()],
            radius,
        );
        match rows.len() > problem.free_terms().max(1) {
            true => found,
            false => Validation { rmse: None, readings: Readings::default(), ..found },
        }
    };
    Some((0..values.columns()).map(validation).collect())
}

/// Rows that were left out.
struct LeftOut<'a> {
    points: &'a DMatrix<f64>,
    lines: &'a [u64],
    /// As [`spreads`] gives them.
    spreads: Option<(f64, &'a [f64])>,
}

impl LeftOut<'_> {
    /// From one target's readings, and on the scale of f their errors when left out and when not.
    fn validation(
        &self,
        transform: Transform,
        measured: &[f64],
        [errors, residuals]: [&[f64]; 2],
        radius: f64,
    ) -> Validation {
        // A network of few neurons does no better on new rows than on its own.
        let errors =
            if root_mean_square(residuals) > root_mean_square(errors) { residuals } else { errors };
        let predicted: Vec<f64> =
            measured.iter().zip(errors).map(|(&y, error)| transform.apply(y) - error).collect();
        let pair = |(value, predicted): (&f64, &f64)| [*value, transform.undo(*predicted)];
        let held_out: Vec<[f64; 2]> = measured.iter().zip(&predicted).map(pair).collect();
        let misses: Vec<f64> = match transform {
            Transform::None => errors.to_vec(),
            _ => held_out.iter().map(|[value, predicted]| value - predicted).collect(),
        };
        let rows: Vec<usize> = stratified(errors.len(), MOST_CALIBRATED).collect();
        let some = |all: &[f64]| rows.iter().map(|&row| all[row]).collect::<Vec<_>>();
        let (nugget, spreads) =
            self.spreads.map(|(nugget, spreads)| (nugget, some(spreads))).unzip();
        let readings = calibrate(
            &self.points.select_rows(&rows),
            &some(&predicted),
            &some(errors),
            spreads.as_deref(),
        );
        let radius = Rational::from_f64(radius).filter(|radius| *radius > 0);
        Validation {
            rmse: Some(root_mean_square(&misses)).filter(|rmse| rmse.is_finite()),
            radius: radius.map(|radius| nearest_f64(&round_to_digits(&radius, 2, Rounding::Up))),
            held_out,
            lines: self.lines.to_vec(),
            sensitivity: Vec::new(),
            readings: Readings { nugget, ..readings },
        }
    }
}

/// The same for many rows. Each patch has left out some of its own, one at a time.
fn estimate_by_patches(fit: &Fit, work: &Patchwork, data: &Data) -> Vec<Validation> {
    let (network, sites) = (fit.model.network(), &work.table.sites);
    let (problem, amplitude) = (network.problem(), network.layer.kernel.amplitude().to_f64());
    let tested = work
        .table
        .tested
        .iter()
        .filter_map(|row| Some((row, work.leverages.get(&(row.site as u32))?)));
    let (rows, leverages): (Vec<&Row>, Vec<_>) = tested.unzip();
    if rows.is_empty() {
        return vec![Validation::default(); network.targets()];
    }
    let unit = select(&*sites.points, &rows.iter().map(|row| row.site).collect::<Vec<_>>());
    let sides: Vec<[f64; 2]> = problem
        .domain()
        .axes()
        .iter()
        .map(|axis| [axis.lower().to_f64(), axis.side().to_f64()])
        .collect();
    let points = DMatrix::from_fn(rows.len(), sides.len(), |i, axis| {
        sides[axis][0] + sides[axis][1] * unit[(i, axis)]
    });
    // 1 less the share of each reading in the value at its point.
    let rest = |i: usize| {
        let count = sites.values.count(rows[i].site);
        (count - 1.0 + leverages[i].rest).max(f64::MIN_POSITIVE) / count
    };
    let powers: Vec<f64> =
        (0..rows.len()).map(|i| (amplitude * leverages[i].variance / rest(i)).sqrt()).collect();
    let spreads: Vec<f64> = powers.iter().map(|power| power.hypot(fit.ridge.sqrt())).collect();
    let lines: Vec<u64> = rows.iter().map(|row| row.line).collect();
    let spreads = fit.model.has_deviations().then_some((fit.ridge, &spreads[..]));
    let (rows_left, fitted) =
        (LeftOut { points: &points, lines: &lines, spreads }, network.on_cube(unit.as_ref()));
    let validation = |target: usize| {
        let values = || rows.iter().map(|row| row.values[target]).enumerate();
        let error = |(i, value): (usize, f64)| {
            (value - sites.values.means[(rows[i].site, target)] + leverages[i].residuals[target])
                / rest(i)
        };
        let errors: Vec<f64> = values().map(error).collect();
        let residuals: Vec<f64> = values().map(|(i, value)| value - fitted[(i, target)]).collect();
        let norm = work.norms[target].max(fit.findings[target].least_radius.value());
        let (_, allowance, share) = scatter(problem, data.rows());
        let room =
            shortfall(errors.iter().map(|error| error.abs() - allowance), powers.clone(), share);
        // With noise, a miss may be the noise's fault.
        let most = if problem.noise().is_exact() { f64::INFINITY } else { 8.0 * MARGIN * norm };
        let radius = norm.hypot(2.0 * room).clamp(MARGIN * norm, most);
        let measured: Vec<f64> =
            values().map(|(_, value)| problem.transform().undo(value)).collect();
        rows_left.validation(problem.transform(), &measured, [&errors, &residuals], radius)
    };
    (0..network.targets()).map(validation).collect()
}

/// The deviation of one reading, how far it may lie outside a band, and the share of readings that must not.
fn scatter(problem: &Problem, rows: usize) -> (f64, f64, f64) {
    let level = problem.noise().level().map_or(0.0, |level| level.to_f64());
    match problem.noise() {
        Noise::Gaussian(_) => (level, 2.0 * level, COVERAGE),
        Noise::Exact | Noise::Bounded(_) => (level / 3f64.sqrt(), level, 1.0),
        _ => (level / (rows as f64).sqrt(), 2.0 * level / (rows as f64).sqrt(), COVERAGE),
    }
}

/// The variance of a reading about the function, and how far each row that is left out is expected to
/// stray, for the kernel's own amplitude. There is neither unless predictions can afford the same.
///
/// A row has helped to tune the kernel, and so strays less than a new one would. There are spreads for each target.
fn spreads(
    fit: &Fit,
    all: &Layer,
    system: &HeldOut,
    values: &Numbers,
) -> Option<(f64, Vec<Vec<f64>>)> {
    let of = |system: &HeldOut| {
        let nugget = system.ridge * all.kernel.amplitude().to_f64();
        let own = |target: usize| {
            let leverages = match system.is_binary64() && values.rows() <= MOST_FLATTERED {
                true => system.leverages(&values.select_column(target)),
                false => vec![
                    all.problem.dimension() as f64 / values.rows() as f64;
                    system.samples.len()
                ],
            };
            let spread = |(power, leverage): (f64, f64)| {
                let spread = power.hypot(nugget.sqrt());
                // With no noise to blur them, the lengths follow single rows further than to first order.
                spread
                    * (1.0 - (leverage * (1.0 + 0.4 * (power / spread).powi(2))).min(MOST_LEVERAGE))
            };
            system.powers().into_iter().zip(leverages).map(spread).collect()
        };
        (nugget, (0..values.columns()).map(own).collect())
    };
    let count = all.points.count();
    if fit.method != Method::Optimal || covariance(&all.problem).is_some() {
        None
    } else if fit.model.has_deviations() {
        Some(of(system))
    } else {
        let layer = (count <= MOST_CENTRES)
            .then(|| Layer::new(&all.problem, all.centres.clone(), BINARY64));
        let least = 4.0 * count as f64 * f64::EPSILON;
        resolved(&layer?.ok()?, system.ridge.max(least)).map(|system| of(&system))
    }
}

/// The system for this ridge or, since only estimates come of it, for the least that can be factored.
fn resolved(layer: &Layer, ridge: f64) -> Option<HeldOut<'_>> {
    let rounding = layer.points.count() as f64 * 0.5f64.powi(layer.bits().min(1000) as i32);
    [0.0, 4.0, 1e4].into_iter().find_map(|shift| HeldOut::new(layer, ridge + shift * rounding))
}

/// The factor by which bands with these half-widths must grow to cover a share of the misses.
fn shortfall(misses: impl Iterator<Item = f64>, widths: Vec<f64>, share: f64) -> f64 {
    let ratio =
        |(miss, width): (f64, f64)| if miss > 0.0 && width > 0.0 { miss / width } else { 0.0 };
    let mut ratios: Vec<f64> = misses.zip(widths).map(ratio).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[(share * ratios.len() as f64).ceil() as usize - 1]
}

/// Leaves room for twice the worst miss.
fn exact_radius(system: &HeldOut, values: &Numbers, least: f64) -> f64 {
    let trial = system.trial(values);
    let room = shortfall(trial.errors.iter().map(|error| error.abs()), system.powers(), 1.0);
    let norm = trial.norm.max(least);
    norm.hypot(2.0 * room).max(MARGIN * norm)
}

/// Starts from the likeliest fit's norm, and widens the room until enough rows are covered.
fn noisy_radius(layer: &Layer, values: &Numbers, least: f64, rows: usize) -> Option<f64> {
    let level = layer.problem.noise().level()?.to_f64();
    let (deviation, allowance, share) = scatter(&layer.problem, rows);
    let taken = if matches!(layer.problem.noise(), Noise::Gaussian(_)) { 0.0 } else { least };
    let at = |radius: f64| resolved(layer, remark_ridge(layer, radius));

    // MacKay's iteration for the likeliest scale of the kernel. A chosen kernel has the scale 1.
    let largest = layer.problem.centred(values, BINARY64).into_double().norm_max();
    let plain = largest / layer.kernel.amplitude().to_f64().sqrt();
    // The rows cannot rule out a function that is smaller than the noise of their mean.
    let unseen = deviation / (layer.kernel.amplitude().to_f64() * rows as f64).sqrt();
    let (mut scale, mut norm) = ((plain / 8.0).max(1.0).min(plain * 1e3), 0.0);
    for _ in (0..6).take_while(|_| largest > 0.0) {
        let system = at(scale * level / deviation)?;
        norm = system.trial(values).norm;
        let freedom = system.freedom() - layer.problem.free_terms() as f64;
        let next = (norm / freedom.max(1e-9).sqrt()).max(unseen);
        if !next.is_normal() || (next / scale).ln().abs() < 0.4 {
            break;
        }
        scale = next;
    }

    let radius = MARGIN * norm.max(least).max(scale);
    let mut room = (radius - taken).sqrt() * (radius + taken).sqrt();
    for _ in (0..3).take_while(|_| largest > 0.0) {
        let system = at(room)?;
        let errors = system.trial(values).errors.into_iter().enumerate();
        let misses =
            errors.map(|(i, error)| error.abs() - allowance * system.noise_share(i).sqrt());
        let growth = shortfall(misses, system.powers(), share) / room;
        if growth <= 1.0 {
            break;
        }
        room *= growth.clamp(1.25, 2.0);
    }
    Some(room.hypot(taken))
}
