//! A fit from whatever is stated, with the rest chosen from the data.

use rug::Rational;

use super::fit::{Origin, network_alone};
use super::provenance::Provenance;
use super::select::{Attempt, Selection, choose, choose_domain, held_out_error, without_outliers};
use super::{Data, Fit, FitError, Method, Size, Validation, suggest_radius};
use crate::approx::Budget;
use crate::expr::Real;
use crate::language::Draft;
use crate::model::{Chosen, Network, NetworkError, Part};
use crate::number::{Rounding, round_to_digits};
use crate::problem::{Domain, Noise, Outline, Problem, Transform};

/// The bound on the noise of a deterministic target is this multiple of the network's largest residual.
const NOISE_MARGIN: f64 = 1.25;

/// The logarithm is tried where all but a fiftieth of the values at each end span this factor.
const WIDE_SPAN: f64 = 15.0;

/// It is not kept, however likely, if its held-out error is this many times the other.
const FAR_WORSE: f64 = 1.5;

/// The radius that bands need.
#[derive(Clone, Debug)]
pub enum Radius {
    /// This one.
    Stated(Real),
    /// One whose bands cover held-out rows. It is an estimate.
    Suggested,
}

/// What is stated for a fit. The default states nothing, and gives each target a problem of its own.
///
/// ```
/// use rbf_bounds::Budget;
/// use rbf_bounds::network::{Data, Radius, Recipe};
///
/// let points: Vec<f64> = (0..20).map(|i| f64::from(i) / 19.0).collect();
/// let values: Vec<f64> = points.iter().map(|x| (6.0 * x).sin()).collect();
/// let recipe = Recipe::default().with_radius(Radius::Suggested);
/// let fits = recipe.fit(&Data::new(&points, &values)?, &["y"], &Budget::default())?;
/// let band = fits[0].fit.model.predict(&[0.5])?.value.band.ok_or("no radius")?;
/// assert!((band.lower()[0]..band.upper()[0]).contains(&3f64.sin()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    outline: Outline,
    names: Vec<String>,
    radius: Option<Radius>,
    size: Size,
    keeps_rows: bool,
    provenance: Option<Provenance>,
    transform: Option<Transform>,
}

/// A fit, with a name for each of its targets.
#[non_exhaustive]
pub struct NamedFit {
    /// The targets' names.
    pub targets: Vec<String>,
    /// The fit.
    pub fit: Fit,
    /// The estimates for each target.
    pub validations: Vec<Validation>,
    /// The lines of the rows that were set aside as gross outliers. Nothing rests on them.
    pub set_aside: Vec<u64>,
    /// What was chosen from the rows.
    chosen: Chosen,
}

impl NamedFit {
    fn new(
        targets: Vec<String>,
        (fit, validations): (Fit, Vec<Validation>),
        data: &Data,
        chosen: Chosen,
        budget: &Budget,
    ) -> NamedFit {
        let validations = Validation::with_indices(validations, &fit, data, budget);
        let mut fit = fit.with_slopes(budget);
        fit.model.statistics.readings = validations.iter().map(|it| it.readings.clone()).collect();
        NamedFit { targets, fit, validations, set_aside: Vec::new(), chosen }
    }

    /// The text of its spec, given the data that it is a fit of. A comment in it records what was chosen from
    /// which rows, for [`Recipe::with_spec`].
    pub fn spec(&self, data: &Data) -> Result<String, FitError> {
        let (model, chosen) = (&self.fit.model, self.chosen.clone());
        let provenance =
            (!chosen.is_empty()).then(|| Provenance::new(chosen, model.statistics.noise, data));
        Ok(model.network().problem().to_spec()
            + &provenance.transpose()?.map_or(String::new(), |it| it.comment()))
    }
}

impl Recipe {
    /// States the problem, which all targets then share.
    pub fn with_problem(self, problem: Problem) -> Recipe {
        self.with_outline(Outline::from(&problem))
    }

    /// States any parts of the problem. With a kernel, only a missing domain is chosen, and all targets share
    /// the problem. With none, all that is left out is chosen for each target.
    pub fn with_outline(self, outline: Outline) -> Recipe {
        Recipe { outline, ..self }
    }

    /// The same for a spec. If [a fit saved it](NamedFit::spec) and the data hold that fit's rows, what it chose
    /// still counts as chosen from them.
    pub fn with_spec(self, spec: &Draft) -> Recipe {
        let provenance =
            if let Draft::Whole(spec) = spec { Provenance::read(spec.text()) } else { None };
        Recipe { provenance, ..self.with_outline(spec.outline()) }
    }

    /// Fits the target itself or its logarithm, in place of what the problem states or the data suggest.
    pub fn with_transform(self, transform: Transform) -> Recipe {
        Recipe { transform: Some(transform), ..self }
    }

    /// Names the axes of a domain that is chosen.
    pub fn with_names(self, names: &[impl AsRef<str>]) -> Recipe {
        Recipe { names: names.iter().map(|name| name.as_ref().to_owned()).collect(), ..self }
    }

    /// Sets the radius, in place of the problem's. It never changes a network whose kernel is chosen.
    pub fn with_radius(self, radius: Radius) -> Recipe {
        Recipe { radius: Some(radius), ..self }
    }

    /// Sets the number of neurons.
    pub fn with_size(self, size: Size) -> Recipe {
        Recipe { size, ..self }
    }

    /// Sets no row aside, however far it lies from the others. With a kernel stated, none ever is.
    pub fn keeping_rows(self) -> Recipe {
        Recipe { keeps_rows: true, ..self }
    }

    /// Fits the targets of `data`, which have these names.
    pub fn fit(
        &self,
        data: &Data,
        targets: &[impl AsRef<str>],
        budget: &Budget,
    ) -> Result<Vec<NamedFit>, FitError> {
        NetworkError::expect("names of targets", targets.len(), data.values().columns())?;
        let names = targets.iter().map(|name| name.as_ref().to_owned());
        let (outline, domain) = self.outline_for(data)?;
        if let Some(kernel) = outline.kernel.clone() {
            let problem = outline.problem(domain.clone(), kernel.clone())?;
            let plain = Outline { radius: None, ..outline }.problem(domain, kernel)?;
            return Ok(vec![self.fit_stated([&problem, &plain], data, names.collect(), budget)?]);
        }
        data.check_transform(outline.transform.unwrap_or_default())?;
        let one =
            |(target, name)| self.fit_chosen(&data.for_target(target), &outline, name, budget);
        names.enumerate().map(one).collect()
    }

    /// The network that [`fit`](Recipe::fit) gives, where one solve finds it: for 401 to 5,000 rows under a stated
    /// kernel, with no radius, no size, and no noise but `sd`. That takes a fraction of the time, since nothing is
    /// proved or estimated. In any other case, and where `fit` would fail, there is none.
    pub fn network(&self, data: &Data) -> Option<Network> {
        let kernel = self.outline.kernel.clone();
        let kernel = kernel.filter(|_| self.radius.is_none() && self.size == Size::Full)?;
        let (outline, domain) = self.outline_for(data).ok()?;
        network_alone(&outline.problem(domain, kernel).ok()?, data)
    }

    /// What is stated, with a domain in any case.
    fn outline_for(&self, data: &Data) -> Result<(Outline, Domain), FitError> {
        // A spec has one statement a line, so it cannot name an axis with a line break.
        let can_name = self.names.iter().all(|n| !n.is_empty() && !n.contains(char::is_control));
        let chosen = || choose_domain(data, if can_name { &self.names } else { &[] });
        let domain = self.outline.domain.clone().map_or_else(chosen, Ok)?;
        let transform = self.transform.or(self.outline.transform);
        Ok((Outline { domain: Some(domain.clone()), transform, ..self.outline.clone() }, domain))
    }

    /// `plain` is the problem without its radius.
    fn fit_stated(
        &self,
        [problem, plain]: [&Problem; 2],
        data: &Data,
        targets: Vec<String>,
        budget: &Budget,
    ) -> Result<NamedFit, FitError> {
        let provenance = match &self.provenance {
            Some(provenance) if provenance.is_of(data)? => provenance.clone(),
            _ => Provenance::default(),
        };
        let (mut problem, mut chosen) = (problem.clone(), provenance.parts);
        match &self.radius {
            Some(Radius::Stated(radius)) => problem = problem.with_radius(radius.clone())?,
            Some(Radius::Suggested) => {
                if let Some(radius) = suggest_radius(&problem, data, budget)? {
                    problem = problem.with_radius(radius)?;
                    chosen.insert(Part::Radius);
                }
            }
            None => {}
        }
        // A kernel that came from these rows gets the network of no radius, as it did then.
        let is_again =
            chosen.contains(&Part::Kernel) && problem.radius().is_some() && self.size == Size::Full;
        let noise =
            provenance.noise.map(Noise::gaussian).transpose()?.unwrap_or(problem.noise().clone());
        let earlier = is_again
            .then(|| Fit::full(&plain.clone().with_noise(noise.clone())?, data, budget))
            .transpose()?;
        let mut fit = Fit::from(
            Origin { chosen: &chosen, earlier: earlier.as_ref() },
            &problem,
            data,
            self.size,
            budget,
        )?;
        if let (Noise::Gaussian(deviation), true) = (noise, is_again) {
            fit.model.statistics.noise = Some(deviation.to_f64());
        }
        let validations = Validation::by_rows(earlier.as_ref().unwrap_or(&fit), data, budget);
        Ok(NamedFit::new(targets, (fit, validations), data, chosen, budget))
    }

    fn fit_chosen(
        &self,
        data: &Data,
        outline: &Outline,
        name: String,
        budget: &Budget,
    ) -> Result<NamedFit, FitError> {
        let size = if let Size::Error(_) = self.size { Size::Full } else { self.size };
        let attempt = |data: Data, transform: Transform, size| {
            let selection =
                choose(&data, &Outline { transform: Some(transform), ..outline.clone() }, budget)?;
            let origin = Origin { chosen: &self.chosen(&selection.problem), earlier: None };
            let fit = Fit::from(origin, &selection.problem, &data, size, budget)?;
            let validation = Validation::by_rows(&fit, &data, budget).remove(0);
            Ok::<_, FitError>(Attempt { data, selection, fit, validation, set_aside: Vec::new() })
        };
        let judged = |data: &Data, transform| {
            let full = |data| attempt(data, transform, Size::Full);
            let clean = if self.keeps_rows {
                None
            } else {
                without_outliers(data, transform, full, budget)?
            };
            match clean {
                Some(full) if size == Size::Full => Ok(full),
                Some(Attempt { data, set_aside, .. }) => {
                    Ok(Attempt { set_aside, ..attempt(data, transform, size)? })
                }
                None => attempt(data.clone(), transform, size),
            }
        };
        let mut best = judged(data, outline.transform.unwrap_or_default())?;
        // A mean, a noise and an error are in the target's units.
        let is_open = outline.transform.is_none()
            && outline.mean.is_none()
            && outline.noise.is_none()
            && size == self.size;
        if is_open && spans_magnitudes(&best.data) && !budget.is_over() {
            let values = data.values().rounded().iter().enumerate();
            let marks =
                values.filter(|(_, value)| **value <= 0.0).map(|(row, _)| data.line(row)).collect();
            let rest = data.without(&marks);
            if rest.check_transform(Transform::Log).is_ok()
                && let Ok(mut log) = judged(&rest, Transform::Log)
            {
                log.set_aside.extend(marks);
                log.set_aside.sort_unstable();
                let again = (log.set_aside != best.set_aside)
                    .then(|| attempt(log.data.clone(), Transform::None, size))
                    .transpose()?;
                let rival = again.as_ref().unwrap_or(&best);
                let is_likelier =
                    log.selection.score + (data.rows() as f64).ln() < rival.selection.score;
                let is_accurate = log
                    .validation
                    .rmse
                    .zip(rival.validation.rmse)
                    .is_some_and(|(own, other)| own <= FAR_WORSE * other);
                best = if is_likelier && is_accurate { log } else { best };
            }
        }
        let set_aside = best.set_aside.clone();
        let mut chosen = self.chosen(&best.selection.problem);
        chosen.extend((!set_aside.is_empty()).then_some(Part::Rows));
        let missed = held_out_error(&best, |_| true);
        let Attempt { data, selection, fit, validation, .. } = best;
        let (fit, validation) =
            self.bound((fit, validation), (&selection, missed), &data, &mut chosen, budget)?;
        let named = NamedFit::new(vec![name], (fit, vec![validation]), &data, chosen, budget);
        Ok(NamedFit { set_aside, ..named })
    }

    /// The parts of a problem with a chosen kernel that were chosen, the radius aside.
    fn chosen(&self, problem: &Problem) -> Chosen {
        let Outline { mean, trend, noise, transform, .. } = &self.outline;
        let parts = [
            (Part::Kernel, true),
            (Part::Mean, mean.is_none() && trend.is_none()),
            (Part::Noise, noise.is_none()),
            (
                Part::Transform,
                self.transform.or(*transform).is_none() && problem.transform() != Transform::None,
            ),
        ];
        parts.into_iter().filter(|(_, is_chosen)| *is_chosen).map(|(part, _)| part).collect()
    }

    /// Gives the radius, if there is one, to a network that was fitted without. Bands hold for any weights.
    /// `missed` is its held-out error on the scale of f.
    fn bound(
        &self,
        (plain, mut validation): (Fit, Validation),
        (selection, missed): (&Selection, f64),
        data: &Data,
        chosen: &mut Chosen,
        budget: &Budget,
    ) -> Result<(Fit, Validation), FitError> {
        let problem = &selection.problem;
        let size = if let Size::Error(_) = self.size { self.size } else { Size::Full };
        let mut bounded = match (
            self.radius.clone().or(self.outline.radius.clone().map(Radius::Stated)),
            validation.radius,
        ) {
            (Some(Radius::Stated(radius)), _) => problem.clone().with_radius(radius.clone())?,
            (Some(Radius::Suggested), Some(radius)) => {
                chosen.insert(Part::Radius);
                problem.clone().with_radius(radius)?
            }
            _ if size == Size::Full => return Ok((plain, validation)),
            _ => problem.clone(),
        };
        let is_random = matches!(problem.noise(), Noise::Gaussian(_));
        let deviation = problem.noise().level().filter(|_| is_random).map(Real::to_f64);
        // Faint noise that is a small part of the held-out error may well be a simulator's fine detail. Its bound
        // leaves room for the case that it is not.
        let is_detail = |deviation: &f64| selection.is_faint && 2.0 * deviation < missed;
        let least = match selection.is_deterministic {
            true => deviation,
            false => deviation.filter(is_detail).map(|deviation| 4.0 * deviation),
        };
        if let Some(deviation) = least {
            let is_cut_down = matches!(plain.method, Method::Greedy | Method::TwoStep);
            let full = is_cut_down.then(|| Fit::full(problem, data, budget));
            let residual = largest_residual(full.transpose()?.as_ref().unwrap_or(&plain), data)?;
            let level = Rational::from_f64(deviation.max(NOISE_MARGIN * residual));
            let level = round_to_digits(&level.unwrap_or_default(), 2, Rounding::Up);
            bounded = bounded.with_noise(Noise::bounded(level)?)?;
        }
        let origin = Origin { chosen, earlier: Some(&plain) };
        let mut fit = Fit::from(origin, &bounded, data, size, budget)?;
        fit.model.statistics.noise = deviation;
        if fit.method != plain.method {
            let radius = validation.radius;
            validation = Validation { radius, ..Validation::by_rows(&fit, data, budget).remove(0) };
        }
        Ok((fit, validation))
    }
}

/// Whether the one target is positive, and spans enough for its logarithm to be worth a trial.
fn spans_magnitudes(data: &Data) -> bool {
    let mut values = data.values().rounded().as_slice().to_vec();
    values.sort_by(f64::total_cmp);
    let (count, skipped) = (values.len(), values.len() / 50);
    count >= 8 && values[0] > 0.0 && values[count - 1 - skipped] > WIDE_SPAN * values[skipped]
}

/// On the scale of f, for one target.
fn largest_residual(fit: &Fit, data: &Data) -> Result<f64, FitError> {
    let (network, mut largest) = (fit.model.network(), 0.0);
    let transform = network.problem().transform();
    if transform == Transform::None {
        return Ok(fit.findings[0].largest_residual);
    }
    data.for_each_chunk(|points, values, _| {
        let misses = network.values(points)? - values.rounded().map(|value| transform.apply(value));
        largest = misses.amax().max(largest);
        Ok(())
    })?;
    Ok(largest)
}
