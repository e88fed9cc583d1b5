//! Rules whose witness holds cells, on which they bound one supremum.

use super::{CellRule, Partition, cover};
use crate::approx::{Budget, Refinement};
use crate::number::Ball;
use crate::problem::Problem;
use crate::rules::fact::{Claim, Rule, Staged};
use crate::rules::{Fact, Refusal, Step};

/// Takes a rule for cells and a factor, and bounds the supremum times that factor.
pub(in crate::proof::rules) type Supremum<'a> =
    &'a mut dyn FnMut(&mut dyn CellRule, &Ball) -> Result<Ball, Refusal>;

/// A witness with cells.
pub(in crate::proof::rules) trait Covered:
    Rule + Clone + PartialEq + Into<Step>
{
    /// The cells.
    fn partition(&mut self) -> &mut Partition;

    /// Checks every other hypothesis, and gives the claim. It calls `supremum` once, and reads no cells.
    fn claim(
        &self,
        problem: &Problem,
        supremum: Supremum,
        budget: &Budget,
    ) -> Result<Claim, Refusal>;

    /// The claim for the cells as they are.
    fn on_own_cells(&self, problem: &Problem, budget: &Budget) -> Result<Claim, Refusal> {
        Ok(Covering::new(problem, self.clone(), Refinement::default(), budget)?.claim)
    }
}

/// The lemma of such a rule: every cell of the witness has been bounded, with this result.
struct Covering<W> {
    problem: Problem,
    witness: W,
    claim: Claim,
}

impl<W: Covered> Covering<W> {
    /// Bounds the cells, and halves those that `refinement` proposes. The witness gets the final cells.
    fn new(
        problem: &Problem,
        mut witness: W,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        let mut cells = std::mem::take(witness.partition());
        let mut supremum = |rule: &mut dyn CellRule, scale: &Ball| {
            problem.domain().region().inspect(|region| rule.confine(region));
            let cover =
                cover(rule, problem.dimension(), &cells, refinement.in_units(scale), budget);
            let cover = cover.ok_or(Refusal("cells that cover the domain"))?;
            cells = cover.partition;
            Ok(Ball::new(cover.upper, 64) * scale)
        };
        let claim = witness.claim(problem, &mut supremum, budget)?;
        *witness.partition() = cells;
        Ok(Covering { problem: problem.clone(), witness, claim })
    }
}

impl<W: Covered> Staged<Covering<W>> for W {
    fn conclude_from(
        &self,
        problem: &Problem,
        lemma: &Covering<W>,
        _: &Budget,
    ) -> Result<Claim, Refusal> {
        let is_own = lemma.problem == *problem && lemma.witness == *self;
        is_own.then(|| lemma.claim.clone()).ok_or(Refusal("bounds on its own cells"))
    }
}

impl Fact {
    /// The fact for a witness once its cells are refined. Each cell is bounded only once, which halves the
    /// work. The goal of `refinement` is an error of the problem.
    #[allow(private_bounds, reason = "only rules may implement the trait")]
    pub(crate) fn refined(
        problem: &Problem,
        witness: impl Covered,
        refinement: Refinement,
        budget: &Budget,
    ) -> Result<Fact, Refusal> {
        let lemma = Covering::new(problem, witness, refinement, budget)?;
        Fact::derive_from(problem, lemma.witness.clone(), &lemma, budget)
    }
}
