//! Reads a model, predicts with it, checks it and exports it. While its spec and samples are those of a known
//! function, no other edit may put that function outside the bands or past the error bound.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use rbf_bounds::nalgebra::DMatrix;
use rbf_bounds::network::{Data, Fit, Model, Size};
use rbf_bounds::report::{ModelFile, Wanted};
use rbf_bounds::table::Reader;
use rbf_bounds::{Precision, Problem, Spec, export};
use rbf_bounds_fuzz::{Case, Draw, least_effort, mutate_json, start};
use serde_json::Value;

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    (0..24).filter_map(|seed| Case::draw(&mut Draw(&Draw::noise(seed, 160)))).collect()
});

/// Problems of format 2 that no case has. Their samples are those of [`hill`], at indices of the last axis.
const STRUCTURED: [&str; 5] = [
    "domain [0, 1] x {a, \"*/ b\"}; kernel matern(5/2, [0.5, 2]); radius 20",
    "domain [0, 1] x [1970-01-01, 1970-01-03]; kernel periodic([2, 7], 1); radius 50; noise 0.01",
    "domain [0, 1]^2; kernel thinplate; radius 50",
    "domain [0, 1]^2; kernel gaussian(0.5); transform log; trend linear; radius 20",
    "domain [0, 1]^2; kernel cubic; noise 0.01 sd",
];

/// A blend of patches, in format 3, for samples of [`hill`].
static BLEND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let points = DMatrix::from_fn(5100, 1, |i, _| i as f64 / 5099.0);
    saved("domain [0, 1]; kernel exponential; radius 1.001; noise 1e-12", points)
});

/// K(·, 0.3) for the exponential kernel, so its norm is 1.
fn hill(x: f64) -> f64 {
    (-(x - 0.3).abs()).exp()
}

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate_json(data, size, most, seed)
});

fuzz_target!(init: start(seeds), |json: &[u8]| {
    let Ok(file) = ModelFile::read("the model", json) else { return };
    let bits = |model: &Model| model.support().map_or(0, |support| support.weights.bits());
    // Thousands of bits are within the limits, and rightly take long.
    if file.models.iter().any(|(_, model)| bits(model).max(model.network().bits()) > 256) {
        return;
    }
    let _ = file.write(&mut std::io::sink());
    predict(&file);
    verify_blend(json, &file);
    if file.models.iter().all(|(_, model)| model.samples() <= 20 && bits(model) == 53) {
        export_to(&file, [Precision::Float, Precision::Double][json.len() % 2]);
    }
    for (_, model) in &file.models {
        let errors = if bits(model) == 53 { model.check(&least_effort()).ok() } else { None };
        if let Some(case) = CASES.iter().find(|case| is_of(model, case)) {
            case.verify(model, errors.and_then(|mut all| all.remove(0)).map_or(f64::INFINITY, |error| error.value()), true);
        }
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let seed = |(index, case): (usize, &Case)| {
        let size = if index % 4 == 0 { Size::Neurons(2) } else { Size::Full };
        let mut model = Fit::new(&case.problem, &case.data(), size, &least_effort()).ok()?.model;
        // A generous claim is quick to check, and survives more edits.
        let mut claim = model.claim().cloned();
        claim.iter_mut().flat_map(|claim| &mut claim.bounds).flatten().for_each(|b| *b *= 1.5);
        model = model.with_claim(claim);
        written(&case.problem, model)
    };
    let grid = DMatrix::from_fn(10, 2, |i, axis| [(i / 2) as f64 / 4.0, (i % 2) as f64][axis]);
    let structured = STRUCTURED.map(|statements| saved(statements, grid.clone()));
    CASES.iter().enumerate().filter_map(seed).chain(structured).chain([BLEND.clone()]).collect()
}

fn written(problem: &Problem, model: Model) -> Option<Vec<u8>> {
    let (inputs, mut json) = (problem.domain().names(), Vec::new());
    ModelFile { inputs, models: vec![(vec!["y".into()], model)] }.write(&mut json).ok()?;
    Some(json)
}

/// The file of a fit to [`hill`] of the first coordinate.
fn saved(statements: &str, points: DMatrix<f64>) -> Vec<u8> {
    let problem = Spec::parse(&statements.replace(';', "\n")).unwrap().problem;
    let values = DMatrix::from_fn(points.nrows(), 1, |i, _| hill(points[(i, 0)]));
    let data = Data::new(&points, &values).unwrap();
    written(&problem, Fit::new(&problem, &data, Size::Full, &least_effort()).unwrap().model)
        .unwrap()
}

/// While a blend has the seed's spec and rows, its bands hold the function.
fn verify_blend(json: &[u8], file: &ModelFile) {
    static SEED: LazyLock<Value> = LazyLock::new(|| serde_json::from_slice(&BLEND).unwrap());
    let Ok(json) = serde_json::from_slice::<Value>(json) else { return };
    let is_kept = |field: &&str| {
        let path = format!("/networks/0/{field}");
        json.pointer(&path).is_some_and(|own| Some(own) == SEED.pointer(&path))
    };
    if !["patches/points", "patches/samples", "spec"].iter().all(is_kept) {
        return;
    }
    let probes = DMatrix::from_column_slice(5, 1, &[0.0, 0.29993, 0.3, 0.61803, 1.0]);
    let Ok(prediction) = file.models[0].1.predict(&probes) else { return };
    let Some(band) = prediction.value.band else { return };
    for (row, &x) in probes.iter().enumerate() {
        let (lower, upper) = (band.lower()[row], band.upper()[row]);
        assert!(lower - 1e-15 <= hill(x) && hill(x) <= upper + 1e-15, "{x}: {lower} to {upper}");
    }
}

/// A header has finite bounds, and no name in it ends a comment.
fn export_to(file: &ModelFile, precision: Precision) {
    let Ok(header) = export(file, "model", precision, &least_effort()) else { return };
    assert!(header.targets().iter().all(|target| target.code_error.is_finite()));
    let code = header.code();
    assert_eq!(code.matches("/*").count(), code.matches("*/").count(), "{code}");
}

fn is_of(model: &Model, case: &Case) -> bool {
    let samples = model.support().map(|support| (&support.points, &support.values));
    samples == Some((&case.points, &case.values)) && *model.network().problem() == case.problem
}

/// As `bounds predict` does, at points inside and far outside most domains.
fn predict(file: &ModelFile) {
    if file.models.iter().any(|(_, model)| model.refuted_target().is_some()) {
        return;
    }
    let row = |cell: &str| vec![cell; file.inputs.len()].join(",") + "\n";
    let table = file.inputs.join(",") + "\n" + &["0", "0.3", "1", "-1e300"].map(row).concat();
    if let Ok(mut table) = Reader::new("the points", table.as_bytes()) {
        let _ =
            file.predict(&mut table, Wanted { gradient: true, level: 0.9 }, &mut std::io::sink());
    }
}
