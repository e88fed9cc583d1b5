//! Tries finer and finer enclosures of the operator, until the bracket is tight or the work runs out.
//!
//! The size of the error is not known at first, and the mesh and the precision depend on it. So a pass
//! whose upper bound falls far below the guess is repeated with a lower one.

use crate::approx::Budget;
use crate::number::{BINARY64, Ball};
use crate::problem::Problem;
use crate::rules::{Basis, Fact, MOST_BITS, Mesh, Side, root_measure};
use crate::search::modes::{decay, gaussian_scales};
use crate::search::wide_cost;

/// The binary exponent, for the unit ball on the unit cube, below which binary64 resolves nothing.
const BINARY64_FLOOR: i32 = -22;
/// That above which more bits gain nothing that matters.
const BINARY64_AMPLE: i32 = -18;

/// The most nanoseconds of a pass that a forecast calls for, at the default effort.
const MOST_FORECAST_WORK: f64 = 7e9;

/// What is bounded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// The width, as tightly as the work allows.
    Width,
    /// The width, only so far that the eigenfunction's shape is right.
    Shape,
    /// The error of a design.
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

/// The binary logarithm of the factor from errors on the unit cube to those of the problem.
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
        let height = fact.value().logarithm() / std::f64::consts::LN_2;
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

/// The bases that may suit the kernel, the best first.
pub fn bases(problem: &Problem) -> Vec<Basis> {
    let (kernel, axes) = (problem.kernel(), problem.dimension());
    let is_product = kernel.is_product(axes);
    let is_mixture = kernel.has_bells() && !(is_product && axes > 1);
    let suits = [is_product, is_mixture, !is_product && axes <= 10];
    let all = [Basis::Product, Basis::Mixture, Basis::Grid].into_iter().zip(suits);
    all.filter_map(|(basis, suits)| suits.then_some(basis)).collect()
}

impl Job<'_> {
    /// The gap that is not worth closing further.
    fn tolerance(&self, is_wide: bool) -> f64 {
        let usual = match self.task {
            Task::Shape => 0.12,
            Task::Width if self.count <= 10.0 && !is_wide => 1e-3,
            // Passes for many functionals are dear, unless they are only counted.
            _ if self.count <= 1e3 => (1e-4 * self.count).clamp(0.015, 0.04),
            _ => 0.015,
        };
        usual / self.budget.effort()
    }

    /// Whether the eigenvalues of the axes are multiplied, with no matrix of modes.
    fn is_counted(&self, basis: Basis) -> bool {
        basis == Basis::Product && self.task != Task::Design
    }

    /// For a late eigenvalue of a Gaussian on a line: a little more than the bits by which its root lies below the
    /// unit, and the fewest nodes that interpolate so well. Passes with fewer would only find out that much.
    fn forecast(&self) -> Option<(i32, f64)> {
        use std::f64::consts::{E, LN_2};
        let [scale] = gaussian_scales(self.problem)?[..] else { return None };
        let fall = (decay(scale, self.count as usize) + (0.38 * scale).max(1.0).ln()) / 2.0;
        let gain = |nodes: f64| match 8.0 * nodes / (E * scale).powi(2) {
            ratio if ratio < 1.0 => nodes / 2.0 * ratio,
            ratio => nodes / 2.0 * (1.0 + ratio.ln()),
        };
        let is_late = self.task != Task::Design && (30.0 * LN_2..1e6).contains(&fall);
        let nodes = || (1..10_000).map(f64::from).find(|&nodes| gain(nodes) >= 1.03 * fall);
        is_late.then(|| ((1.03 * fall / LN_2) as i32 + 3, nodes().unwrap_or(f64::INFINITY)))
    }

    fn is_done(&self, bracket: &Bracket, is_wide: bool) -> bool {
        let is_decided = |goal: f64| {
            let is_above = bracket.lowest() > goal.log2() + 1e-9;
            let is_below = bracket.highest() < goal.log2() - 1e-9;
            // A goal that is missed for certain is not worth a pass in more bits, once the error is roughly known.
            is_wide && bracket.gap() < 0.3 && (is_above || is_below)
                || if self.side == Side::Lower { is_above } else { is_below }
        };
        bracket.gap() < self.tolerance(is_wide)
            || self.goal.is_some_and(is_decided)
            || self.budget.is_over()
    }

    /// The mesh of a stage, from 0, if it is affordable and could resolve the error. To work in more
    /// bits than binary64, `below` is the number by which the error lies below the unit.
    pub fn mesh(&self, basis: Basis, stage: i32, level: i32, below: Option<i32>) -> Option<Mesh> {
        let (axes, k) = (self.problem.dimension() as f64, self.count);
        let growth = 2f64.powi(stage);
        // A smooth factor reaches any depth on its first grid. A rough one pays for each bit.
        let depth = match (basis, stage) {
            (Basis::Product, 0) => 14,
            (Basis::Product, _) => stage - self.tolerance(below.is_some()).log2().floor() as i32,
            _ => 9 + stage,
        };
        let bits = below.map_or(BINARY64, |below| (2 * (below.max(0) + depth) + 32) as u32);
        // Roughly the nanoseconds for this stage, for one product and sum, and for one kernel value.
        let work = 1e8 * 5f64.powi(stage) * if below.is_some() { 4.0 } else { 1.0 };
        let step = if below.is_some() { wide_cost(bits) } else { 0.25 };
        let entry = if below.is_some() { 40.0 * step } else { 10.0 };
        let terms = if basis == Basis::Mixture { 16.0 } else { 1.0 };
        let affordable = (work / (step * terms)).cbrt().min((work / (entry * terms)).sqrt());
        let wanted = match basis {
            Basis::Product if stage > 0 && self.task == Task::Shape => 4.0 * k + 200.0,
            Basis::Product if stage > 0 => 310.0 * growth,
            _ if axes > 1.0 => 120.0 * growth,
            _ => (160.0 * growth).max(2.0 * k + 20.0),
        };
        let largest = (4e9 / f64::from(bits)).sqrt();
        let nodes = affordable.min(wanted).min(largest);

        let classes = if basis == Basis::Grid { 1.0 } else { axes.min(6.0).exp2() };
        let filling = if below.is_some() { step } else { 0.5 } * (terms * axes + 8.0);
        let affordable = match self.task {
            _ if self.is_counted(basis) => f64::INFINITY,
            Task::Design if below.is_some() => (work / (filling + step * k / 4.0)).sqrt(),
            Task::Design => {
                // On many axes, the modes that are left out cost a large design more than its points gain.
                let needed = if axes > 3.0 && stage >= 2 { 3.2 * k } else { 0.0 };
                let usual = (work / 0.08).cbrt().min((work / (filling + 0.1 * k)).sqrt());
                needed.clamp(usual, 1.3 * usual)
            }
            _ => (work * classes.powi(2) / (1.6 * step))
                .cbrt()
                .min((work * classes / filling).sqrt()),
        };
        let wanted = match (basis, self.task) {
            _ if self.is_counted(basis) => 256.0 * growth * growth,
            (Basis::Grid, _) => 400.0 * growth,
            (_, Task::Design) => (4.0 * k + 60.0) * 2.2f64.powi(stage),
            _ => (3.0 * k + 60.0) * (axes + 0.5).clamp(2.5, 4.0).powi(stage),
        };
        let modes = wanted.min(affordable).min(largest).min(2e8 / (axes * axes));
        let is_enough = match (self.is_counted(basis), stage) {
            (true, 0) => true,
            (true, _) => axes > 1.0 || nodes > k,
            _ => modes > 1.1 * k && (axes > 1.0 || nodes > k),
        };
        let is_in_reach = self.forecast().is_none_or(|(_, needed)| {
            needed <= nodes && needed.powi(3) * step <= MOST_FORECAST_WORK * self.budget.effort()
        });
        let (nodes, modes) = (nodes as usize, modes as usize);
        (bits <= MOST_BITS && is_enough && is_in_reach).then_some(Mesh {
            basis,
            bits,
            level,
            depth,
            nodes,
            modes,
        })
    }

    /// Brackets the quantity. `prove` gives facts for a mesh and a side, and `level` is a guess at the
    /// binary exponent of the error.
    pub fn refine(
        &self,
        level: Option<i32>,
        prove: impl Fn(Mesh, Side) -> Option<Vec<Fact>>,
    ) -> Bracket {
        let Some(unit) = unit(self.problem).map(|unit| unit.round() as i32) else {
            return Bracket::default();
        };
        let level = level.unwrap_or_else(|| unit - self.forecast().map_or(10, |(below, _)| below));
        let mut passes = Passes {
            job: self,
            prove: &prove,
            bracket: Bracket::default(),
            unit,
            level,
            seen: Vec::new(),
        };
        let is_smooth = self.problem.unit_kernel(BINARY64).is_some_and(|kernel| {
            (0..kernel.dimension()).any(|axis| kernel.derivative(axis, 1).is_known())
        });
        for is_wide in [false, true].into_iter().filter(|is_wide| is_smooth || !is_wide) {
            for (rank, basis) in bases(self.problem).into_iter().enumerate() {
                // A later basis helps only where the first does not suit the kernel after all.
                let is_exact = self.problem.kernel().equals_its_bells() && basis == Basis::Grid;
                if rank == 0 || passes.bracket.gap() > if is_exact { 1.0 } else { 0.04 } {
                    passes.climb(basis, is_wide);
                }
            }
        }
        if let Some(mesh) = self.polished(&passes.bracket, unit, passes.level) {
            passes.attempt(mesh);
        }
        passes.bracket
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

/// A job under way.
struct Passes<'a> {
    job: &'a Job<'a>,
    prove: &'a dyn Fn(Mesh, Side) -> Option<Vec<Fact>>,
    bracket: Bracket,
    unit: i32,
    /// The guess at the binary exponent of the error.
    level: i32,
    /// The meshes in binary64 that gave an upper bound, each with its binary logarithm.
    seen: Vec<(Mesh, f64)>,
}

impl Passes<'_> {
    /// Tries one mesh, and returns its own bracket.
    fn attempt(&mut self, mesh: Mesh) -> Bracket {
        let mut facts = (self.prove)(mesh, self.job.side).unwrap_or_default();
        if mesh.basis == Basis::Mixture && !self.job.problem.kernel().equals_its_bells() {
            facts.extend((self.prove)(mesh, self.job.side.opposite()).unwrap_or_default());
        }
        let mut own = Bracket::default();
        for fact in facts {
            own.offer(fact.clone(), mesh);
            self.bracket.offer(fact, mesh);
        }
        if mesh.bits == BINARY64 && own.upper.is_some() {
            self.seen.push((mesh, own.highest()));
        }
        own
    }

    /// Whether a grid of at least this size was far behind for lack of nodes. More bits would not help it.
    fn is_too_coarse(&self, mesh: &Mesh) -> bool {
        let best = self.seen.iter().map(|seen| seen.1).fold(f64::INFINITY, f64::min);
        self.seen.iter().any(|(own, height)| {
            let aim = f64::from(own.level - own.depth);
            [own.basis, mesh.basis] == [Basis::Grid; 2]
                && own.modes >= mesh.modes
                && *height > (best + 2.0).max(aim + 4.0)
        })
    }

    /// Whether this arithmetic is the one for the error's size. A counted width needs each axis only to
    /// its own scale, so binary64 serves it for as long as it gives a bracket.
    fn suits(&self, basis: Basis, is_wide: bool, stage: i32) -> bool {
        let is_counted = self.job.is_counted(basis) && self.job.problem.dimension() > 1;
        if is_wide {
            self.level - self.unit < BINARY64_AMPLE
        } else {
            self.level - self.unit >= BINARY64_FLOOR
                || is_counted && (stage == 0 || self.bracket.gap() < 1.0)
        }
    }

    /// Goes through the stages of one basis in one arithmetic, while they gain something.
    fn climb(&mut self, basis: Basis, is_wide: bool) {
        let (job, mut stage) = (self.job, 0);
        let stages = (3 + (job.budget.effort().log2() / 2.3).round() as i32).max(1);
        while stage < stages
            && !job.is_done(&self.bracket, is_wide)
            && self.suits(basis, is_wide, stage)
        {
            let (lowest, highest) = (self.bracket.lowest(), self.bracket.highest());
            let below = is_wide.then_some(self.unit - self.level);
            let mesh = job.mesh(basis, stage, self.level, below);
            let own = mesh.filter(|mesh| !self.is_too_coarse(mesh)).map(|mesh| self.attempt(mesh));
            let seen = self.bracket.highest().min(f64::from(self.unit)).floor() as i32;
            let is_located = self.bracket.gap() < 1.0;
            if !is_located && seen < self.level - 2 {
                self.level = seen - 3 - if is_wide { (self.unit - seen) / 2 } else { 0 };
                continue;
            }
            self.level = if is_located { seen } else { self.level.min(seen) };
            let gain = match job.side {
                Side::Lower => self.bracket.lowest() - lowest,
                Side::Upper => highest - self.bracket.highest(),
            };
            // The next stage would gain a fraction of what this one did.
            let is_spent = is_located && gain < job.tolerance(is_wide);
            let is_far = |own: &Bracket| own.highest() > highest + 3.0 && own.upper.is_some();
            if stage > 0 && own.is_some_and(|own| is_spent || is_far(&own)) {
                return;
            }
            stage += 1;
        }
    }
}
