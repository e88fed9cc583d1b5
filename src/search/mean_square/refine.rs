//! Tries finer and finer enclosures of the operator, until the bracket is tight or the work runs out.
//!
//! The size of the error is not known at first, and the mesh and the precision depend on it. So a pass
//! whose upper bound falls far below the guess is repeated with a lower one.

use crate::approx::Budget;
use crate::number::{BINARY64, Ball};
use crate::problem::Problem;
use crate::rules::{Basis, Fact, MOST_BITS, Mesh, Side, root_measure};
use crate::search::wide_cost;

/// The binary exponent, for the unit ball on the unit cube, below which binary64 resolves nothing.
const BINARY64_FLOOR: i32 = -21;
/// That above which more bits gain nothing that matters.
const BINARY64_AMPLE: i32 = -13;

/// What is bounded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Width,
    Design,
}

/// A quantity to bracket.
pub struct Job<'a> {
    pub problem: &'a Problem,
    pub task: Task,
    /// The number of functionals or of points.
    pub count: f64,
    pub side: Side,
    pub goal: Option<f64>,
    pub budget: &'a Budget,
}

/// The best bounds so far, each with its binary logarithm.
#[derive(Default)]
pub struct Bracket {
    lower: Option<(f64, Fact)>,
    upper: Option<(f64, Fact, Mesh)>,
}

/// Roughly, the binary logarithm of the error of the constant 1 for radius 1, were it a neuron.
pub fn unit(problem: &Problem) -> Option<f64> {
    let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)? * root_measure(problem);
    Some(log2(&scale)).filter(|unit| unit.is_finite())
}

fn log2(ball: &Ball) -> f64 {
    if ball.is_positive() { ball.ln().to_f64() / std::f64::consts::LN_2 } else { f64::NEG_INFINITY }
}

impl Bracket {
    fn lowest(&self) -> f64 {
        self.lower.as_ref().map_or(f64::NEG_INFINITY, |lower| lower.0)
    }

    fn highest(&self) -> f64 {
        self.upper.as_ref().map_or(f64::INFINITY, |upper| upper.0)
    }

    /// The natural logarithm of the ratio of the ends.
    fn gap(&self) -> f64 {
        (self.highest() - self.lowest()) * std::f64::consts::LN_2
    }

    fn offer(&mut self, fact: Fact, mesh: Mesh) {
        let Some(height) = fact.value().number().map(|value| log2(&value.enclose(64))) else {
            return;
        };
        match fact.side() {
            Side::Lower if height > self.lowest() => self.lower = Some((height, fact)),
            Side::Upper if height < self.highest() => self.upper = Some((height, fact, mesh)),
            _ => {}
        }
    }

    /// The binary exponent of the error, once it is known.
    pub fn level(&self) -> Option<i32> {
        (self.gap() < 1.0).then(|| self.highest().floor() as i32)
    }

    /// The mesh of the upper bound.
    pub fn mesh(&self) -> Option<Mesh> {
        self.upper.as_ref().map(|upper| upper.2)
    }

    pub fn into_facts(self) -> Vec<Fact> {
        self.lower.map(|end| end.1).into_iter().chain(self.upper.map(|end| end.1)).collect()
    }
}

impl Job<'_> {
    /// The bases that may suit the kernel, the best first.
    fn bases(&self) -> Vec<Basis> {
        let (kernel, axes) = (self.problem.kernel(), self.problem.dimension());
        let is_mixture = kernel.has_bells() && !(kernel.is_product(axes) && axes > 1);
        let suits = [kernel.is_product(axes), is_mixture, !kernel.is_product(axes) && axes <= 10];
        let all = [Basis::Product, Basis::Mixture, Basis::Grid].into_iter().zip(suits);
        all.filter_map(|(basis, suits)| suits.then_some(basis)).collect()
    }

    /// The gap that is not worth closing further.
    fn tolerance(&self, is_wide: bool) -> f64 {
        let usual = match (self.task, self.problem.dimension()) {
            (Task::Width, _) if self.count <= 10.0 && !is_wide => 1e-3,
            (Task::Width, _) | (Task::Design, 1) => 8e-3,
            (Task::Design, _) => 0.025,
        };
        usual / self.budget.effort()
    }

    fn is_done(&self, bracket: &Bracket, is_wide: bool) -> bool {
        let is_past = |goal: f64| match self.side {
            Side::Lower => bracket.lowest() > goal.log2() + 1e-9,
            Side::Upper => bracket.highest() < goal.log2() - 1e-9,
        };
        bracket.gap() < self.tolerance(is_wide)
            || self.goal.is_some_and(is_past)
            || self.budget.is_over()
    }

    /// The mesh of a stage, from 0, if it is affordable and could resolve the error. `depth_of_error`
    /// is the number of bits by which the error lies below the unit.
    fn mesh(&self, basis: Basis, stage: i32, level: i32, below: Option<i32>) -> Option<Mesh> {
        let (axes, k) = (self.problem.dimension() as f64, self.count);
        let growth = 2f64.powi(stage);
        let depth = if basis == Basis::Product { 14 } else { 9 } + stage;
        let bits = below.map_or(BINARY64, |below| (2 * (below.max(0) + depth) + 32) as u32);
        // Roughly the nanoseconds for this stage, and for one product and sum.
        let work = 1e8 * 5f64.powi(stage) * if below.is_some() { 4.0 } else { 1.0 };
        let step = if below.is_some() { wide_cost(bits) } else { 0.25 };
        let terms = if basis == Basis::Mixture { 16.0 } else { 1.0 };
        let entry = if below.is_some() { 40.0 * step } else { 10.0 };
        let nodes = (work / (step * terms)).cbrt().min((work / (entry * terms)).sqrt());
        let wanted = if axes > 1.0 { 96.0 * growth } else { (128.0 * growth).max(2.0 * k + 20.0) };
        let nodes = nodes.min(wanted * if basis == Basis::Product { 1.5 } else { 1.25 });

        let classes = if basis == Basis::Grid { 1.0 } else { axes.min(6.0).exp2() };
        let filling = if below.is_some() { step } else { 0.5 } * (terms * axes + 8.0);
        let affordable = match self.task {
            Task::Width if basis == Basis::Product => f64::INFINITY,
            Task::Width => {
                (work * classes * classes / step).cbrt().min((work * classes / filling).sqrt())
            }
            Task::Design if below.is_some() => (work / (filling + step * k / 4.0)).sqrt(),
            Task::Design => (work / 0.06).cbrt().min((work / (filling + 0.1 * k)).sqrt()),
        };
        let wanted = match (basis, self.task) {
            (Basis::Grid, _) => 400.0 * growth,
            (Basis::Product, Task::Width) => 256.0 * growth * growth,
            _ => (3.0 * k + 60.0) * 2.5f64.powi(stage),
        };
        let largest = (4e9 / f64::from(bits)).sqrt();
        let modes = wanted.min(affordable).min(largest).min(2e8 / (axes * axes));
        let is_counted = basis == Basis::Product && self.task == Task::Width;
        let resolves = (is_counted || modes > 1.1 * k) && (axes > 1.0 || is_counted || nodes > k);
        let (nodes, modes) = (nodes.min(largest) as usize, modes as usize);
        (bits <= MOST_BITS && resolves).then_some(Mesh { basis, bits, level, depth, nodes, modes })
    }

    /// Brackets the quantity. `prove` gives facts for a mesh and a side, and `level` is a guess at the
    /// binary exponent of the error.
    pub fn refine(
        &self,
        level: Option<i32>,
        prove: impl Fn(Mesh, Side) -> Option<Vec<Fact>>,
    ) -> Bracket {
        let mut bracket = Bracket::default();
        let Some(unit) = unit(self.problem).map(|unit| unit.round() as i32) else { return bracket };
        let attempt = |mesh: Mesh, bracket: &mut Bracket| {
            let t0 = std::time::Instant::now();
            let mut facts = prove(mesh, self.side).unwrap_or_default();
            if mesh.basis == Basis::Mixture && !self.problem.kernel().equals_its_bells() {
                facts.extend(prove(mesh, self.side.opposite()).unwrap_or_default());
            }
            if std::env::var("V").is_ok() {
                eprintln!(
                    "  {mesh:?} {:?} {:?}",
                    facts.iter().map(|f| f.value().to_f64()).collect::<Vec<_>>(),
                    t0.elapsed()
                );
            }
            facts.into_iter().for_each(|fact| bracket.offer(fact, mesh));
        };
        let stages = 3 + (self.budget.effort().log2() / 2.3).round() as i32;
        let mut level = level.unwrap_or(unit - 10);
        for (is_wide, basis) in [false, true]
            .into_iter()
            .flat_map(|is_wide| self.bases().into_iter().map(move |basis| (is_wide, basis)))
        {
            let is_counted = basis == Basis::Product && self.task == Task::Width;
            let mut stage = 0;
            while stage < stages.max(1) && !self.is_done(&bracket, is_wide) {
                // A product's width needs each axis only to its own scale.
                let is_hopeless = level - unit < BINARY64_FLOOR && !(is_counted && stage == 0);
                if if is_wide { level - unit > BINARY64_AMPLE } else { is_hopeless } {
                    break;
                }
                let gap = bracket.gap();
                if let Some(mesh) = self.mesh(basis, stage, level, is_wide.then_some(unit - level))
                {
                    attempt(mesh, &mut bracket);
                }
                let seen = bracket.highest().min(f64::from(unit)).floor() as i32;
                if bracket.gap() < 1.0 || seen >= level - 2 {
                    level = if bracket.gap() < 1.0 { seen } else { level.min(seen) };
                    stage += 1;
                    if bracket.gap() >= gap
                        && gap < 1.0
                        && !is_wide
                        && level - unit < BINARY64_AMPLE
                    {
                        break;
                    }
                } else {
                    level = seen - 3 - if is_wide { (unit - seen) / 2 } else { 0 };
                }
            }
        }
        if let Some(mesh) = self.polished(&bracket, unit, level) {
            attempt(mesh, &mut bracket);
        }
        bracket
    }

    /// A mesh that gives a smooth product kernel's width to a dozen digits, where that is cheap.
    fn polished(&self, bracket: &Bracket, unit: i32, level: i32) -> Option<Mesh> {
        const DEPTH: i32 = 44;
        let mesh = bracket.mesh().filter(|mesh| mesh.basis == Basis::Product)?;
        let kernel = self.problem.unit_kernel(BINARY64)?;
        let bits = (2 * ((unit - level).max(0) + DEPTH) + 16) as u32;
        let nodes = self.count.powf(1.0 / kernel.dimension() as f64).mul_add(1.2, 48.0);
        let work = nodes.powi(3) * wide_cost(bits) * kernel.dimension() as f64;
        let is_worthwhile = self.task == Task::Width
            && self.goal.is_none()
            && (1e-11..0.1).contains(&bracket.gap())
            && kernel.derivative(0, 16).is_known()
            && work < 4e7 * self.budget.effort();
        is_worthwhile.then_some(Mesh { bits, level, depth: DEPTH, nodes: nodes as usize, ..mesh })
    }
}
