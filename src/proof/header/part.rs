//! One network of a header, with what is proved of its code.
//!
//! **Statement.** The code is within its rounding of the exported network, and that is within a
//! [distance](crate::rules::data::distance) of the model's. Both add to the model's error. In L2 they are
//! first multiplied by the root of the domain's volume.

use super::error::ExportError;
use super::function::Function;
use super::routines::Routines;
use super::value::{BITS, Precision};
use crate::approx::Budget;
use crate::model::{ErrorBound, Model, Network, Standing, Unproved};
use crate::number::Ball;
use crate::problem::{Figure, Norm, Problem};
use crate::rules::Fact;
use crate::rules::data::{Difference, distance};

/// What is proved of the code for one target. Under a logarithm, the bounds are on that of the output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The target's name.
    pub target: String,
    /// If the model has a bound on its error, the same for the code, with its rounding.
    pub error_bound: Option<f64>,
    /// How that holds.
    pub standing: Option<Standing>,
    /// Bounds the code's distance from the model's exact network, anywhere in the domain. It always holds.
    pub code_error: f64,
    /// Whether the code has smaller weights than the model, which cancel less.
    pub is_tamed: bool,
    /// The neurons that the code evaluates for it.
    pub neurons: usize,
}

/// The code for one model of a file.
#[derive(Clone)]
pub(crate) struct Part<'a> {
    pub(super) model: &'a Model,
    targets: &'a [String],
    errors: Vec<Option<ErrorBound>>,
    /// The name of its function.
    pub(super) name: String,
    pub(super) prefix: &'a str,
    pub(super) precision: Precision,
    pub(super) function: Function,
    /// For a network other than the model's, its distance from that.
    distances: Option<Vec<Ball>>,
}

impl<'a> Part<'a> {
    /// The model's own network, as number `index` of a header. Its error is proved again.
    pub fn new(
        (targets, model): &'a (Vec<String>, Model),
        index: usize,
        (prefix, precision): (&'a str, Precision),
        budget: &Budget,
    ) -> Result<Part<'a>, ExportError> {
        if model.network().patches().is_some() {
            return Err(ExportError::Blend);
        }
        let name = format!("{prefix}_network{index}");
        let function =
            function(model.network(), model.network(), &name, &Routines::new(prefix, precision))?;
        budget.report("the model's error");
        let errors = match model.check(budget) {
            Err(Unproved::NoClaim) => vec![None; targets.len()],
            errors => errors.map_err(|cause| ExportError::Unproved { network: index, cause })?,
        };
        Ok(Part { model, targets, errors, name, prefix, precision, function, distances: None })
    }

    /// The same with another network, whose centres start with the model's. `seen` has about its distance for each target, and
    /// `ask` may bound a figure of the difference, given a bound that is enough.
    pub fn tamed(
        &self,
        network: &Network,
        seen: &[f64],
        ask: &dyn Fn(&Figure, f64) -> Option<Fact>,
        budget: &Budget,
    ) -> Option<Part<'a>> {
        let own = self.model.network();
        let is_alike = own.problem() == network.problem()
            && own.neurons() <= network.neurons()
            && (0..own.neurons()).all(|j| own.centres().row(j) == network.centres().row(j));
        if !is_alike || [network.targets(), seen.len()] != [own.targets(); 2] {
            return None;
        }
        // The mean and the trend cancel.
        let plain =
            Problem::new(own.problem().domain().clone(), own.problem().kernel().clone()).ok()?;
        let apart = |(target, &seen): (usize, &f64)| {
            let bits = own.bits().max(BITS);
            let weight = |network: &Network, j: usize| match j < network.neurons() {
                true => Ball::new(&network.weight(j, target), bits),
                false => Ball::new(0, bits),
            };
            let weights: Vec<Ball> =
                (0..network.neurons()).map(|j| weight(own, j) - weight(network, j)).collect();
            let difference =
                Difference { problem: &plain, centres: network.centres(), weights: &weights };
            distance(difference, seen, ask, budget)
        };
        Some(Part {
            function: function(
                network,
                own,
                &self.name,
                &Routines::new(self.prefix, self.precision),
            )
            .ok()?,
            distances: Some(seen.iter().enumerate().map(apart).collect::<Option<_>>()?),
            ..self.clone()
        })
    }

    /// For each target, the bound on the model's own error, if it has one.
    pub fn model_errors(&self) -> impl Iterator<Item = Option<f64>> {
        self.errors.iter().map(|error| error.as_ref().map(ErrorBound::value))
    }

    /// What is proved of each target.
    pub fn exported(&self) -> Vec<Exported> {
        let problem = self.model.network().problem();
        let factor = match problem.norm() {
            Norm::L2 => problem.domain().measure().sqrt(),
            Norm::Sup | Norm::Rms => Ball::new(1, BITS),
        };
        let exported = |(index, target): (usize, &String)| {
            let apart = self.distances.iter().map(|all| &all[index]);
            let added = apart.fold(self.function.rounding[index].clone(), |sum, apart| sum + apart);
            let error = self.errors[index].as_ref();
            Exported {
                target: target.clone(),
                error_bound: error.map(|error| (&added * &factor + error.value()).upper_f64()),
                standing: error.map(ErrorBound::standing),
                code_error: added.upper_f64(),
                is_tamed: self.distances.is_some(),
                neurons: self.function.neurons,
            }
        };
        self.targets.iter().enumerate().map(exported).collect()
    }
}

/// The code of a network, with the trend of `own`.
fn function(
    network: &Network,
    own: &Network,
    name: &str,
    routines: &Routines,
) -> Result<Function, ExportError> {
    Function::new(network, own.trend.as_ref(), name, routines)
        .map_err(|kernel| ExportError::Kernel(kernel.to_string()))
}
