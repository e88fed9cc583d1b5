//! Reads and checks a certificate. Every bound that a rule derives from any witness must be true.
#![no_main]

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use rbf_bounds::answer::{Bracket, Engine};
use rbf_bounds::approx::Budget;
use rbf_bounds::certificate::{Certificate, Checker};
use rbf_bounds::language::Spec;
use rbf_bounds::problem::{Problem, Quantity, Samples};
use rbf_bounds::report::Results;
use rbf_bounds::rules::{Fact, Side};
use rbf_bounds_fuzz::{
    assert_all_ordered, assert_ordered, least_effort, mutate_json, no_search, start,
};
use serde_json::Value;

/// The seeds' problems and queries. Together they use most rules.
const SPECS: [(&str, &str); 26] = [
    ("domain [0, 1]; kernel brownian", "e2(3); e2(10^6); width(2); k(0.3); e1(2)"),
    ("domain [0, 1]; kernel brownian; norm L2", "e2(2); width(2); e1(2)"),
    ("domain [0, 1]; kernel brownian; symbol k, eps", "e2(k); k(eps); n(eps)"),
    ("domain [0, 1]; kernel bridge; noise 0.1", "e2(2); e2(10^5); e(1, 2)"),
    ("domain [0, 2]; kernel exponential(0.5)", "e2(3); width(2); n(0.8); assert e2(2) < 1"),
    ("domain [0, 1]; kernel exponential; noise 0.05 l2 covariance = [1, 2]", "e2(2)"),
    ("domain [0, 1]; kernel exponential; noise 0.05 sd; norm rms", "e2(2); e2(10^5)"),
    ("domain [0, 1]; kernel matern(3/2, 0.5)", "e2(3); e2(10^9); e1(2); plan(0.4, cost = samples)"),
    ("domain [0, 1]; kernel matern(5/2, 0.5); noise 0.01 l2", "e2(3); e2(10^5)"),
    ("domain [0, 1]; kernel gaussian(0.3)", "e2(3); e2(2000); e1(2); width(2000)"),
    ("domain [0, 1]; kernel korobov(1); norm L2", "e2(3); width(3); width(10^5)"),
    ("domain [0, 1]^2; kernel exponential(0.5)", "e2(2); e2(10^6); e1(2)"),
    ("domain [0, 1]^2; kernel wendland(1, 0.5)", "e2(2); e2(10^5); e1(2)"),
    ("domain [0, 1]^5; kernel brownian", "e2(6); e2(10^5)"),
    ("domain [0, 1]^6; kernel gaussian(2)", "e2(7); e2(10^5)"),
    ("domain [-1, 1]; kernel gaussian(0.3); function f(x) = 1/(1 + 9*x^2)", "e1(f, 0); e1(f, 1)"),
    ("domain [0, 1]; kernel polyharmonic(2)", "e2(1); e2(3); e2(10^6); width(3); k(0.1)"),
    ("domain [0, 1]^2; kernel thinplate; norm L2; symbol k, eps", "e2(k); k(eps)"),
    ("domain [0, 1]; kernel matern(3/2, 0.5); trend linear", "e2(3); e2(10^5)"),
    ("domain [0, 1] x {a, b}; kernel gaussian([0.5, 2])", "e2(3); width(2)"),
    ("domain [2024-01-01, 2024-03-01]; kernel periodic(30, 1)", "e2(3)"),
    ("domain [0, 1]^2; kernel anchored(2); symbol k", "e2(k)"),
    ("domain [0, 1]^2; kernel matern(3/2, 0.5); norm L2", "e2(10^8)"),
    ("domain [0, 1]; kernel gaussian(0.2)", "e2(6)"),
    ("domain [0, 1]^2; where x1 + x2 <= 1; kernel matern(3/2, 0.5)", "e2(3); e1(2); width(10^5)"),
    ("domain [0, 1]^2; kernel gaussian(1.5)", "e2(4); e1(6)"),
];

/// A spec for each query alone, since small certificates are quick to check.
static PARSED: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let specs = SPECS.iter().flat_map(|(problem, queries)| {
        queries.split(';').map(move |query| format!("radius 1; {problem}; {query}"))
    });
    specs.map(|spec| Spec::parse(&spec.replace(';', "\n")).unwrap()).collect()
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate_json(data, size, most, seed)
});

fuzz_target!(init: start(seeds), |json: &[u8]| {
    let Ok(certificate) = Certificate::read(json) else { return };
    let Ok(file) = serde_json::from_slice::<Value>(json) else { return };
    if is_costly(&file) {
        return;
    }
    // Any edit of a witness spoils the claims, so each step is also derived with no regard to them.
    derive_each(&file, &patient());
    if let Ok(checked) = Checker::default().with_budget(patient()).check(certificate) {
        assert_all_ordered(&checked.answers);
        Results::of_spec(&checked.spec, &checked.answers).write_json(&mut Vec::new()).unwrap();
    }
});

fn patient() -> Budget {
    Budget::default().with_time_limit(Duration::from_secs(5))
}

/// Whether a step asks for a size that is within the limits, and rightly takes long.
fn is_costly(value: &Value) -> bool {
    let is_large = |(key, value): (&String, &Value)| {
        let is_size = ["bits", "nodes", "modes", "terms", "samples"].contains(&key.as_str());
        is_size && value.as_u64().is_some_and(|size| (400..=16_384).contains(&size))
    };
    match value {
        Value::Array(items) => items.iter().any(is_costly),
        Value::Object(fields) => fields.iter().any(|field| is_large(field) || is_costly(field.1)),
        _ => false,
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for spec in PARSED.iter() {
        let engine = || Engine::new(&spec.problem).with_budget(least_effort());
        let has_closed_forms =
            ["brownian", "bridge", "exponential"].iter().any(|name| spec.text().contains(name));
        let general = has_closed_forms.then(|| engine().without_closed_forms());
        for mut engine in general.into_iter().chain([engine()]) {
            let answers = engine.answer_all(&[spec.questions[0].query.clone()]).unwrap();
            let mut json = Vec::new();
            Certificate::new(spec, &answers).write(&mut json).unwrap();
            seeds.push(json);
        }
    }
    seeds.dedup();
    seeds
}

fn derive_each(file: &Value, budget: &Budget) -> Option<()> {
    let problem_of = |spec: &Value| {
        let files = serde_json::from_value(file["files"].clone()).ok()?;
        Spec::parse_with(spec.as_str()?, files).ok().map(|spec| spec.problem)
    };
    let own = problem_of(&file["spec"])?;
    let mut facts: Vec<Fact> = Vec::new();
    for step in file["steps"].as_array()?.iter().take(20) {
        let related = step["problem"].as_u64().map(|index| &file["problems"][index as usize]);
        let problem = match related {
            None => own.clone(),
            Some(related) if related["same_noise"] == true => {
                problem_of(&related["spec"])?.with_noise(own.noise().clone()).ok()?
            }
            Some(related) => problem_of(&related["spec"])?,
        };
        let premise = |index: &Value| facts.get(index.as_u64()? as usize).cloned();
        let premises = step["premises"].as_array()?.iter().map(premise).collect::<Option<_>>()?;
        let rule: rbf_bounds::rules::Step = serde_json::from_value(step["rule"].clone()).ok()?;
        let fact = Fact::derive(&problem, rule, premises, budget).ok()?;
        fact.quantity().check(&problem).ok()?;
        assert_true(&fact);
        facts.push(fact);
    }
    Some(())
}

fn assert_true(fact: &Fact) {
    let (problem, value) = (fact.problem(), fact.value().to_f64());
    if let Quantity::E2(Samples::Count(count)) = fact.quantity()
        && let Some(count) = count.known().filter(|_| *problem == PARSED[0].problem)
    {
        let truth = (4.0 * count.to_f64() + 1.0).sqrt().recip();
        let excess = if fact.side() == Side::Lower { value - truth } else { truth - value };
        assert!(excess <= 1e-14 * truth + 1e-150, "{fact:?} contradicts 1/sqrt(4k + 1)");
    }
    match (honest_bracket(problem, fact.quantity()), fact.side()) {
        (Some(bracket), Side::Lower) => assert_ordered(fact, &bracket.upper),
        (Some(bracket), Side::Upper) => assert_ordered(&bracket.lower, fact),
        (None, _) => {}
    }
}

/// The engine's own bracket: a closed form where there is one, and searched for if a seed asks for it.
fn honest_bracket(problem: &Problem, quantity: &Quantity) -> Option<Bracket> {
    type Brackets = HashMap<(Problem, Quantity), Option<Bracket>>;
    static SEARCHED: LazyLock<Mutex<Brackets>> = LazyLock::new(Mutex::default);
    let bracket = |budget| {
        let mut engine = Engine::new(problem).with_budget(budget);
        engine.bracket(quantity.clone()).ok().filter(|_| engine.assumptions().is_empty())
    };
    let asks = |spec: &Spec| {
        spec.problem == *problem && spec.questions[0].query == quantity.clone().into()
    };
    if !PARSED.iter().any(asks) {
        return bracket(no_search());
    }
    let mut searched = SEARCHED.lock().unwrap();
    let entry = searched.entry((problem.clone(), quantity.clone()));
    entry.or_insert_with(|| bracket(least_effort())).clone()
}
