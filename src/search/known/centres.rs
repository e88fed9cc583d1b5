//! Networks of the problem's kernel for a known function.

use faer::{Mat, MatRef};

use super::fit::{Family, Fitted, Unit};
use super::kind::Kind;
use super::probes::Probes;
use crate::kernel::UnitKernel;
use crate::problem::{Design, Domain, Problem};
use crate::rules::known::{KnownNetwork, Stencil, Units};
use crate::search::grid::line;

/// The kernel's neurons. A unit is its centre in the unit cube, or is pulled into the domain to give that.
pub struct Centres<'a>(pub &'a dyn UnitKernel, pub &'a Domain);

impl Centres<'_> {
    fn rows(&self, units: &[Unit]) -> Mat<f64> {
        self.1.pulled(Mat::from_fn(units.len(), self.1.dimension(), |j, axis| units[j][axis]))
    }
}

impl Family for Centres<'_> {
    fn features(&self, points: MatRef<f64>, units: &[Unit]) -> Mat<f64> {
        self.0.matrix(points, self.rows(units).as_ref())
    }

    fn lengths(&self) -> Vec<f64> {
        (0..self.0.dimension()).map(|axis| self.0.scale(axis).max(2.0).recip()).collect()
    }

    fn clamp(&self, parameter: f64) -> f64 {
        parameter.clamp(0.0, 1.0)
    }
}

impl Kind for Centres<'_> {
    fn stencil(&self) -> Stencil {
        Stencil::for_kernel(self.0)
    }

    fn rate(&self) -> f64 {
        (0..self.0.dimension()).map(|axis| self.0.scale(axis)).fold(0.0, f64::max)
    }

    fn cancels(&self) -> bool {
        self.0.derivative(0, 4).is_known() && self.stencil() == Stencil::Cubic
    }

    /// Some of the probes, and the one at which the function is largest.
    fn candidates(&self, probes: &Probes, count: usize) -> Vec<Unit> {
        let (total, wanted) = (probes.values.len(), (3 * count).max(200));
        let spread =
            (0..wanted).map(|i| ((i as f64 * 0.618_033_988_75).fract() * total as f64) as usize);
        spread.chain([probes.peak()]).map(|row| probes.point(row)).collect()
    }

    /// On a line, evenly spaced centres, and the same crowded toward the ends.
    fn starts(&self, probes: &Probes, grown: &Fitted) -> Vec<Vec<Unit>> {
        let Some((own, _)) = &probes.line else { return Vec::new() };
        let on_line = |t: f64| own.0.iter().map(|fixed| fixed.unwrap_or(t)).collect::<Unit>();
        let start = |(margin, crowding)| {
            line(grown.units.len(), margin, crowding).into_iter().map(on_line).collect::<Vec<_>>()
        };
        [(0.5, 0.0), (0.0, 0.6)].map(start).into()
    }

    fn network(&self, problem: &Problem, fit: &Fitted, scale: f64) -> Option<KnownNetwork> {
        let centres = Design::near(problem.domain(), self.rows(&fit.units).as_ref(), 14)?;
        let factor = scale / self.0.amplitude().to_f64();
        let weights = fit.weights.iter().map(|weight| weight * factor).collect();
        Some(KnownNetwork { units: Units::Centres(centres), weights })
    }
}
