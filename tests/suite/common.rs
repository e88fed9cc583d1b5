//! Small helpers that several topics share.

use rbf_bounds::approx::Budget;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::problem::{Design, Domain, Problem};
use rbf_bounds::rules::{Fact, Step};
use serde_json::Value;

/// The start of a spec whose answers are closed forms.
pub const BROWNIAN: &str = "domain [0, 1]\nkernel brownian\nradius 1\n";

/// The unit ball of a kernel on the unit cube.
pub fn on_cube(dimension: usize, kernel: Kernel) -> Problem {
    Problem::new(Domain::unit_cube(dimension).unwrap(), kernel).unwrap().with_radius(1).unwrap()
}

/// What a step with no premises proves, if the rule accepts it.
pub fn derive(problem: &Problem, step: impl Into<Step>) -> Option<Fact> {
    Fact::derive(problem, step, Vec::new(), &Budget::default()).ok()
}

/// The points that an upper bound lists.
pub fn design_of(fact: &Fact) -> Design {
    let points = fact.points().unwrap();
    let count = points.remaining();
    let design = Design::new(fact.problem().domain(), points.flatten().collect()).unwrap();
    assert_eq!(count, design.len() as u64);
    design
}

/// A bound in JSON output, where it is a string.
pub fn end(result: &Value, name: &str) -> f64 {
    result[name].as_str().unwrap().parse().unwrap()
}
