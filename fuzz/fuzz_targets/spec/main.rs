//! Reads any text as a spec, and answers it with the rules that need no search.
#![no_main]

mod formula;
mod grammar;

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use rbf_bounds::answer::Engine;
use rbf_bounds::certificate::{Certificate, Checker};
use rbf_bounds::language::{Files, Spec};
use rbf_bounds::report::Results;
use rbf_bounds_fuzz::{Draw, assert_all_ordered, no_search, start};

/// These start an input that is a list of choices. No UTF-8 text has them.
const FORMULA: u8 = 0xFF;
const SPEC: u8 = 0xFE;

/// The model `s.json`, from a stored certificate.
static FILES: LazyLock<Files> = LazyLock::new(|| {
    let stored = include_str!("../../../tests/suite/certificates/1-figures.json");
    let mut stored: serde_json::Value = serde_json::from_str(stored).unwrap();
    serde_json::from_value(stored["files"].take()).unwrap()
});

fuzz_target!(init: start(seeds), |bytes: &[u8]| match bytes {
    [FORMULA, choices @ ..] => formula::check(&mut Draw(choices)),
    [SPEC, choices @ ..] => read(&grammar::spec(&mut Draw(choices))),
    _ => read(&String::from_utf8_lossy(bytes)),
});

fn seeds() -> Vec<Vec<u8>> {
    let seed = |seed| {
        let choices = Draw::noise(seed, 64);
        let text = grammar::spec(&mut Draw(&choices)).into_bytes();
        [[&[FORMULA], &choices[..]].concat(), [&[SPEC], &choices[..]].concat(), text]
    };
    (0..40).flat_map(seed).collect()
}

fn read(text: &str) {
    if std::env::var_os("SHOW_SPEC").is_some() {
        eprintln!("{text}");
    }
    // With its files given, a spec opens none.
    let spec = match Spec::parse_with(text, FILES.clone()) {
        Ok(spec) => spec,
        Err(error) => return drop(format!("{error} {:?}", error.position())),
    };
    let printed = spec.problem.to_spec();
    let again = Spec::parse_with(&printed, Files::default());
    let again = again.unwrap_or_else(|error| panic!("{error} in the printed problem\n{printed}"));
    assert_eq!(again.problem, spec.problem, "the printed problem is another\n{printed}");
    // The Taylor forms of a kernel's formula take seconds in several dimensions.
    let most_axes = if spec.problem.kernel().formulas().is_empty() { 12 } else { 1 };
    if spec.questions.len() <= 8 && spec.digits <= 100 && spec.problem.dimension() <= most_axes {
        answer(&spec);
    }
}

/// The brackets are in order, they can be printed, and their certificate is accepted.
fn answer(spec: &Spec) {
    let queries: Vec<_> = spec.questions.iter().map(|question| question.query.clone()).collect();
    let mut engine = Engine::new(&spec.problem).with_budget(no_search()).with_digits(spec.digits);
    let Ok(answers) = engine.answer_all(&queries) else { return };
    assert_all_ordered(&answers);
    Results::of_spec(spec, &answers).write_json(&mut Vec::new()).unwrap();
    let mut json = Vec::new();
    Certificate::new(spec, &answers).write(&mut json).unwrap();
    let certificate = Certificate::read(&json).expect("a certificate reads back");
    if let Err(rejection) = Checker::default().check(certificate) {
        panic!("an honest certificate is rejected: {rejection}\n{}", spec.text());
    }
}
