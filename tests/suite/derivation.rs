//! The steps of the stored certificates, as data that a test can edit and hand to the rules.
//!
//! A table of cases has a line `CERTIFICATE STEP RULE`, and under it indented lines
//! `EDIT; EDIT => OUTCOME`. Each such line starts again from the stored step. The edits are:
//!
//! | edit | effect |
//! |---|---|
//! | `norm L2`, or any other statement | replaces that statement of the step's problem |
//! | `no noise` | removes one |
//! | `/design/dimension = 2` | replaces a part of the witness by this JSON |
//! | `/gaps = 65 * 1.0` | the same, by a list of 65 copies |
//! | `step = {"Tent": ...}` | replaces the whole step, and drops its premises |
//! | `premise 0: EDIT` | edits a premise |
//! | `all: EDIT` | edits the step and all steps behind it |

use std::fs;

use rbf_bounds::approx::Budget;
use rbf_bounds::language::{Files, Spec};
use rbf_bounds::problem::Problem;
use rbf_bounds::rules::{Fact, Refusal, Step};
use serde_json::{Value, json};

const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite");

/// One step, with the steps behind it.
#[derive(Clone)]
pub struct Derivation {
    /// The certificate, the index and the rule.
    pub name: String,
    pub problem: Problem,
    pub rule: String,
    pub witness: Value,
    pub premises: Vec<Derivation>,
    /// What the certificate claims of the unedited step.
    pub claim: Value,
}

/// The steps of one certificate, such as `1-tent`.
fn steps_of(certificate: &str) -> Vec<Derivation> {
    let bytes = fs::read(format!("{SUITE}/certificates/{certificate}.json")).unwrap();
    let json: Value = serde_json::from_slice(&bytes).unwrap();
    let problem_of = |part: &Value| {
        let files: Files = serde_json::from_value(json["files"].clone()).unwrap();
        Spec::parse_with(part["spec"].as_str().unwrap(), files).unwrap().problem
    };
    let own = problem_of(&json);
    let related = |part: &Value| match part["same_noise"] == true {
        true => problem_of(part).with_noise(own.noise().clone()).unwrap(),
        false => problem_of(part),
    };
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let mut steps: Vec<Derivation> = Vec::new();
    for step in json["steps"].as_array().unwrap() {
        let (rule, witness) = rule_and_witness(&step["rule"]);
        let other = step.get("problem").map(|i| related(&json["problems"][index(i)]));
        let premises = step["premises"].as_array().unwrap().iter();
        steps.push(Derivation {
            name: format!("{certificate} {} {rule}", steps.len()),
            problem: other.unwrap_or_else(|| own.clone()),
            rule,
            witness,
            premises: premises.map(|i| steps[index(i)].clone()).collect(),
            claim: step["claim"].clone(),
        });
    }
    steps
}

fn rule_and_witness(step: &Value) -> (String, Value) {
    step.as_object().unwrap().clone().into_iter().next().unwrap()
}

/// Every step of every stored certificate.
pub fn stored_steps() -> Vec<Derivation> {
    let files = fs::read_dir(format!("{SUITE}/certificates")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| steps_of(path.file_stem().unwrap().to_str().unwrap())).collect()
}

/// Each case of a table in the suite's folder, edited and named, with the outcome that it expects.
pub fn cases(table: &str) -> Vec<(Derivation, String)> {
    let text = fs::read_to_string(format!("{SUITE}/{table}")).unwrap();
    let (mut stored, mut cases) = (None, Vec::new());
    for line in text.lines().filter(|line| !line.is_empty() && !line.trim().starts_with('#')) {
        let Some((edits, outcome)) = line.trim().split_once(" => ") else {
            let steps = steps_of(line.split(' ').next().unwrap());
            stored = steps.into_iter().find(|step| step.name == line);
            continue;
        };
        let mut case: Derivation = stored.clone().expect("the heading names a stored step");
        case.name = format!("{}: {edits}", case.name);
        edits.split("; ").for_each(|edit| case.edit(edit));
        cases.push((case, outcome.to_owned()));
    }
    cases
}

impl Derivation {
    /// The rule with its witness.
    pub fn step(&self) -> Step {
        serde_json::from_value(json!({ &self.rule: self.witness }))
            .unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    /// Applies the rule. Those of the premises must not refuse.
    pub fn derive(&self) -> Result<Fact, Refusal> {
        let premise = |premise: &Derivation| {
            premise.derive().unwrap_or_else(|error| panic!("a premise of {}: {error}", self.name))
        };
        let premises = self.premises.iter().map(premise).collect();
        Fact::derive(&self.problem, self.step(), premises, &Budget::default())
    }

    /// See the [module](self).
    pub fn edit(&mut self, edit: &str) {
        let (first, rest) = edit.split_once(' ').unwrap();
        match first {
            "all:" => {
                self.edit(rest);
                self.premises.iter_mut().for_each(|premise| premise.edit(edit));
            }
            "premise" => {
                let (index, edit) = rest.split_once(": ").unwrap();
                self.premises[index.parse::<usize>().unwrap()].edit(edit);
            }
            "step" => {
                (self.rule, self.witness) = rule_and_witness(&assigned(rest));
                self.premises.clear();
            }
            "no" => self.restate(rest, ""),
            _ if first.starts_with('/') => {
                let part = self.witness.pointer_mut(first);
                *part.unwrap_or_else(|| panic!("{} has no {first}", self.name)) = assigned(rest);
            }
            _ => self.restate(first, edit),
        }
    }

    fn restate(&mut self, keyword: &str, statement: &str) {
        let old = self.problem.to_spec();
        let kept = old.lines().filter(|line| !line.starts_with(keyword));
        let spec = kept.chain([statement]).collect::<Vec<_>>().join("\n");
        self.problem = Spec::parse(&spec).unwrap_or_else(|error| panic!("{spec}: {error}")).problem;
    }
}

/// Reads `= JSON` or `= COPIES * JSON`.
fn assigned(text: &str) -> Value {
    let parse =
        |json: &str| json.parse::<Value>().unwrap_or_else(|error| panic!("{json}: {error}"));
    let text = text.strip_prefix("= ").unwrap();
    match text.split_once(" * ") {
        Some((copies, json)) => vec![parse(json); copies.parse().unwrap()].into(),
        None => parse(text),
    }
}
