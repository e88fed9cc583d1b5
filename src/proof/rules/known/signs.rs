//! Lower bounds for a known function, from the signs of a residual (de la Vallée Poussin's argument).
//!
//! **Statement.** Let the kernel be totally positive on a line, let q have m ≥ 0 neurons, and put
//! r = f − mean − q. If r takes values of alternating sign, each at least ε in size, at n + m + 1
//! successive points of the line, then e1(f, n) ≥ ε in the sup norm. On an interval, e1(f, n)² in L2 is
//! at least the least ∫r² over the set where r differs in sign from a pattern with at most n + m − 1
//! changes. With n = m = 0 no kernel enters: the bounds are |r| at a point, and ∫r².
//!
//! **Proof.** For any network g of n neurons, g − q has n + m, so it changes sign at most n + m − 1
//! times on the line. Wherever its sign is not that of r, the error |r − (g − q)| is at least |r|.

use super::norm::{in_norm, mean_square};
use super::{KnownNetwork, Residual};
use crate::approx::Budget;
use crate::number::{BINARY64, Enclosure};
use crate::problem::{Norm, Problem, Target};
use crate::rules::cover::Partition;
use crate::rules::fact::{Claim, Rule, require, require_sup_norm};
use crate::rules::neurons::{Line, alternating_size, least_flipped, require_increasing};
use crate::rules::{Fact, Refusal, Side};

fn require_total_positivity(
    problem: &Problem,
    target: &Target,
    moving: &[bool],
) -> Result<(), Refusal> {
    require(target.activation.is_none(), "neurons of the kernel")?;
    let kernel = problem.unit_kernel(BINARY64).filter(|_| moving.contains(&true));
    require(kernel.is_some_and(|k| k.is_totally_positive(moving)), "a totally positive kernel")
}

/// Points at which a residual alternates.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct KnownAlternation {
    /// The function.
    pub target: Target,
    /// The network that is subtracted from it, which may have no neuron.
    pub network: KnownNetwork,
    /// The line.
    pub line: Line,
    /// The points' parameters on it.
    pub parameters: Vec<f64>,
}

impl Rule for KnownAlternation {
    fn conclude(&self, problem: &Problem, _: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        require_increasing(&self.parameters)?;
        self.line.check(problem)?;
        let neurons = self.parameters.len().checked_sub(self.network.neurons() + 1);
        let neurons = neurons.ok_or(Refusal("more points than the network has neurons"))?;
        if self.parameters.len() > 1 {
            require_total_positivity(problem, &self.target, &self.line.moving())?;
        }
        let points = self.line.points(&self.parameters);
        require(problem.domain().holds(points.rounded()), "points inside the domain")?;
        let values = Residual::with(problem, &self.target, &self.network, |r| {
            Ok(r.values(points.rounded()))
        })?;
        let from_sign = |sign: f64| {
            let size =
                alternating_size(&values.iter().map(|x| x.to_ball() * sign).collect::<Vec<_>>());
            size.is_positive().then_some(size)
        };
        let size =
            from_sign(1.0).or(from_sign(-1.0)).ok_or(Refusal("values of alternating sign"))?;
        Claim::from_ball(self.target.e1(neurons), Side::Lower, &size)
    }

    fn reason(&self, _: &[Fact]) -> String {
        match self.parameters.len() {
            1 => "the function's value at a point".to_owned(),
            count => format!("alternation on {count} points"),
        }
    }
}

/// Cells on which a residual has its signs and integrals enclosed.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct KnownLobes {
    /// The function.
    pub target: Target,
    /// The network that is subtracted from it, which may have no neuron.
    pub network: KnownNetwork,
    /// The argument of e1.
    pub neurons: usize,
    /// The cells.
    pub partition: Partition,
}

impl Rule for KnownLobes {
    fn conclude(&self, problem: &Problem, _: &[Fact], budget: &Budget) -> Result<Claim, Refusal> {
        require(problem.norm() != Norm::Sup, "a mean square")?;
        let runs = self.neurons.saturating_add(self.network.neurons());
        if runs > 0 {
            require(problem.dimension() == 1, "an interval")?;
            require(runs <= super::MOST_TERMS, "a number of neurons within the limit")?;
            require_total_positivity(problem, &self.target, &[true])?;
        }
        let patches = Residual::with(problem, &self.target, &self.network, |r| {
            r.on(&self.partition, budget)
        })?;
        let square = if runs == 0 {
            mean_square(&patches, Side::Lower)
        } else {
            let costs = patches.iter().map(|patch| {
                let is_opposite = [patch.range.upper() < 0.0, patch.range.lower() > 0.0];
                is_opposite.map(|pays| if pays { patch.integral.lower().max(0.0) } else { 0.0 })
            });
            least_flipped(&costs.collect::<Vec<_>>(), runs)
        };
        let size = in_norm(problem, square.sqrt());
        Claim::from_ball(self.target.e1(self.neurons), Side::Lower, &size)
    }

    fn reason(&self, _: &[Fact]) -> String {
        if self.neurons == 0 { "the function's own size" } else { "lobes of alternating sign" }
            .into()
    }
}
