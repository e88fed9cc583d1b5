//! The problem: a ball of functions, how they are sampled, and how error is measured.

use std::fmt;
use std::sync::Arc;

use super::error::MAX_TREND_TERMS;
use super::{Argument, Domain, Noise, ProblemError, Transform, Trend, suitability};
use crate::expr::{Expr, IntoReal, Real, Sign};
use crate::kernel::Kernel;

/// How the error of an approximation is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The largest error over the domain.
    #[default]
    Sup,
    /// The root of the integral of the squared error.
    L2,
    /// The L2 norm over the root of the domain's volume.
    Rms,
}

impl fmt::Display for Norm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sup => "sup",
            Self::L2 => "L2",
            Self::Rms => "rms",
        })
    }
}

/// The functions f on a domain with ‖f − mean‖ ≤ radius in a kernel's Hilbert space, with the
/// noise of their samples and the norm of the error. Under a [trend](Trend), the norm is a seminorm.
/// It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    domain: Domain,
    kernel: Arc<Kernel>,
    radius: Option<Argument<Real>>,
    mean: Real,
    trend: Option<Trend>,
    transform: Transform,
    norm: Norm,
    noise: Noise,
}

impl Problem {
    /// The problem with no radius yet, mean 0, exact samples and the sup norm.
    pub fn new(domain: Domain, mut kernel: Kernel) -> Result<Self, ProblemError> {
        kernel.check()?;
        suitability::check(&kernel, domain.axes())?;
        kernel.forget_provisos();
        let own = Self::own_trend(&kernel, &domain);
        let problem = Self {
            trend: None,
            transform: Transform::None,
            domain,
            kernel: Arc::new(kernel),
            radius: None,
            mean: 0.into(),
            norm: Norm::default(),
            noise: Noise::default(),
        };
        own.into_iter().try_fold(problem, Self::with_trend)
    }

    /// The trend that a spline brings.
    fn own_trend(kernel: &Kernel, domain: &Domain) -> Option<Trend> {
        kernel.spline(domain.dimension()).map(|order| Trend(order.degree))
    }

    /// Makes these polynomials free. It takes the place of a mean.
    pub fn with_trend(self, trend: Trend) -> Result<Self, ProblemError> {
        if !self.mean.is_zero() {
            Err(ProblemError::MeanAndTrend)
        } else if Some(trend) < Self::own_trend(&self.kernel, &self.domain) {
            Err(ProblemError::LowTrend(self.kernel.to_string()))
        } else if trend.terms(self.domain.intervals().len()) > MAX_TREND_TERMS {
            Err(ProblemError::LargeTrend)
        } else {
            Ok(Self { trend: Some(trend), ..self })
        }
    }

    /// Says what f is of the target. The radius, the mean, the noise and every error are on that scale.
    pub fn with_transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// The same radius, norm and noise for another domain and kernel, with no mean and no further trend.
    pub(crate) fn moved_to(&self, domain: Domain, kernel: Kernel) -> Result<Self, ProblemError> {
        let Self { radius, transform, norm, noise, .. } = self.clone();
        Ok(Self { radius, transform, norm, noise, ..Self::new(domain, kernel)? })
    }

    /// All the same on another domain, which the kernel must suit.
    pub(crate) fn on(&self, domain: Domain) -> Self {
        Self { domain, ..self.clone() }
    }

    /// The polynomials that are free, if any are.
    pub fn trend(&self) -> Option<Trend> {
        self.trend
    }

    /// The dimension of the trend, or 0.
    pub(crate) fn free_terms(&self) -> usize {
        self.trend.map_or(0, |trend| trend.terms(self.domain.intervals().len()))
    }

    /// What f is of the target.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// Whether it is a ball of a norm on intervals: it has no trend and no categories. Most rules need that.
    pub fn is_plain(&self) -> bool {
        self.trend.is_none() && !self.domain.has_categories()
    }

    /// States the radius, which is above 0.
    pub fn with_radius(self, radius: impl IntoReal) -> Result<Self, ProblemError> {
        let radius = ProblemError::positive("radius", radius.into_real()?)?;
        Ok(Self { radius: Some(Argument::Known(radius)), ..self })
    }

    /// States the radius as a formula, which must be proved to be above 0 wherever its symbols are.
    pub fn with_radius_formula(self, radius: Expr) -> Result<Self, ProblemError> {
        if radius.is_constant() {
            return self.with_radius(Real::new(radius)?);
        }
        ProblemError::has_value(&radius)?;
        if !Sign::positive(radius.clone()).is_shown(&|_| true) {
            return Err(ProblemError::RadiusSign(radius));
        }
        Ok(Self { radius: Some(Argument::Symbolic(radius)), ..self })
    }

    /// States the constant around which the ball lies.
    pub fn with_mean(self, mean: impl IntoReal) -> Result<Self, ProblemError> {
        let mean = mean.into_real()?;
        match self.trend.is_some() && !mean.is_zero() {
            true => Err(ProblemError::MeanAndTrend),
            false => Ok(Self { mean, ..self }),
        }
    }

    /// States the norm of the error.
    pub fn with_norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// States the noise. A level of 0 means exact samples.
    pub fn with_noise(self, noise: Noise) -> Result<Self, ProblemError> {
        Ok(Self { noise: noise.checked()?, ..self })
    }

    /// The box, or the part of it that the constraints leave.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        self.domain.dimension()
    }

    /// The kernel, which suits the domain.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The radius, if it is stated as a number.
    pub fn radius(&self) -> Option<&Real> {
        self.radius.as_ref()?.known()
    }

    /// The radius, if it is stated at all, as a number or with symbols.
    pub fn radius_formula(&self) -> Option<Expr> {
        self.radius.as_ref().map(Argument::to_expr)
    }

    /// The constant around which the ball lies.
    pub fn mean(&self) -> &Real {
        &self.mean
    }

    /// The norm of the error.
    pub fn norm(&self) -> Norm {
        self.norm
    }

    /// What is known of the samples' errors.
    pub fn noise(&self) -> &Noise {
        &self.noise
    }

    /// What every bound takes for granted, each as a phrase.
    pub fn assumptions(&self) -> Vec<String> {
        let formulas = self.kernel.formulas();
        let mut all: Vec<_> =
            formulas.iter().map(|g| format!("{g} is positive definite")).collect();
        all.sort();
        all.dedup();
        all
    }

    /// The problem as the statements of a spec, each with its keyword. Defaults are left out, but
    /// for the norm.
    pub fn statements(&self) -> Vec<(&'static str, String)> {
        let mut statements: Vec<_> =
            self.kernel.formulas().iter().map(|g| ("function", g.to_string())).collect();
        statements.sort();
        statements.dedup();
        statements.push(("domain", self.domain.outer_box().to_string()));
        statements.extend(self.domain.constraints().iter().map(|own| ("where", own.to_string())));
        statements.push(("kernel", self.kernel.to_string()));
        statements.extend(self.radius.iter().map(|radius| ("radius", radius.to_string())));
        if !self.mean.is_zero() {
            statements.push(("mean", self.mean.to_string()));
        }
        if self.trend != Self::own_trend(&self.kernel, &self.domain) {
            statements.extend(self.trend.map(|trend| ("trend", trend.to_string())));
        }
        statements.push(("norm", self.norm.to_string()));
        if !self.noise.is_exact() {
            statements.push(("noise", self.noise.to_string()));
        }
        if self.transform != Transform::None {
            statements.push(("transform", self.transform.to_string()));
        }
        statements
    }

    /// The text of a spec that reads back as this problem.
    pub fn to_spec(&self) -> String {
        let symbols = self.radius_formula().into_iter().flat_map(|radius| {
            radius.variables().iter().map(|name| ("symbol", name.to_string())).collect::<Vec<_>>()
        });
        let line = |(keyword, text): (&str, String)| format!("{keyword:<7} {text}\n");
        symbols.chain(self.statements()).map(line).collect()
    }
}

/// One line, such as `‖f‖ ≤ 1 for brownian on [0, 1]; exact samples; error in the sup norm`.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(radius) = &self.radius {
            write!(f, "‖{}‖ ≤ {radius} for ", Expr::variable("f") - &self.mean)?;
        }
        write!(f, "{} on {}; ", self.kernel, self.domain)?;
        if let Some(trend) = self.trend {
            write!(f, "a free {trend} trend; ")?;
        }
        if self.transform == Transform::Log {
            write!(f, "f is the logarithm of the target; ")?;
        }
        match &self.noise {
            Noise::Exact => write!(f, "exact samples"),
            Noise::Bounded(level) => write!(f, "each sample off by at most {level}"),
            Noise::L2 { level, covariance: None } => {
                write!(f, "noise of Euclidean norm at most {level}")
            }
            Noise::L2 { level, covariance: Some(matrix) } => {
                write!(
                    f,
                    "noise of norm at most {level} under a {0} x {0} covariance",
                    matrix.size()
                )
            }
            Noise::Gaussian(level) => write!(f, "Gaussian noise of standard deviation {level}"),
        }?;
        write!(f, "; error in the {} norm", self.norm)?;
        match self.noise {
            Noise::Gaussian(_) => f.write_str(", as a root mean square over the noise"),
            _ => Ok(()),
        }
    }
}
