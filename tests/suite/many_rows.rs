//! Fits to more rows than a dense solve takes, and what is proved from all those rows.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::network::{Method, Network, Solver};
use rbf_bounds::{Budget, Data, Fit, FitError, ModelFile, Problem, Recipe, Size, Spec, Standing};
use serde_json::Value;

use crate::common::end;
use crate::program::Folder;

type Points = DMatrix<f64>;

/// Rows enough for patches, which a low effort keeps small.
const ROWS: usize = 12_000;

fn problem(statements: &str) -> Problem {
    Spec::parse(&statements.replace(';', "\n")).unwrap().problem
}

fn quick() -> Budget {
    Budget::default().with_effort(0.125)
}

fn uniform(rows: usize, columns: usize, seed: u64) -> Points {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |_, _| random.random())
}

/// Points of the cube, many of them on its faces and corners.
fn probes(columns: usize) -> Points {
    uniform(1500, columns, 99).map(|x| (1.1 * x - 0.05).clamp(0.0, 1.0))
}

/// Sums of twelve uniform numbers, which are nearly normal.
fn normal(rows: usize, seed: u64) -> Points {
    DMatrix::from_column_slice(
        rows,
        1,
        uniform(rows, 12, seed).column_sum().add_scalar(-6.0).as_slice(),
    )
}

fn hills(x: &Points) -> Points {
    DMatrix::from_fn(x.nrows(), 1, |i, _| {
        (17.0 * x[(i, 0)] + 5.0 * x[(i, 1)]).sin() * (13.0 * x[(i, 1)]).cos()
    })
}

fn fit(statements: &str, x: &Points, y: &Points) -> Fit {
    Fit::new(&problem(statements), &Data::new(x, y).unwrap(), Size::Full, &quick()).unwrap()
}

fn rms(differences: Points) -> f64 {
    differences.norm() / (differences.nrows() as f64).sqrt()
}

fn error(fit: &Fit, truth: impl Fn(&Points) -> Points) -> f64 {
    let x = uniform(1500, 2, 98).map(|x| 0.05 + 0.9 * x);
    rms(fit.model.network().predict(&x).unwrap() - truth(&x))
}

/// A function of the kernel's space whose norm is 1.
fn member(statements: &str) -> Network {
    let problem = problem(statements);
    let (centres, weights) = (uniform(40, problem.dimension(), 5), normal(40, 6));
    let norm = Network::new(&problem, &centres, &weights, 53).unwrap().norms()[0];
    Network::new(&problem, centres, weights / norm, 53).unwrap()
}

fn csv(x: &Points, y: &Points) -> String {
    let rows = x.row_iter().zip(y.iter());
    rows.fold("a,b,y\n".to_owned(), |mut text, (x, y)| {
        writeln!(text, "{},{},{y}", x[0], x[1]).unwrap();
        text
    })
}

/// The half-widths at the probes, once the bands and the error are seen to hold.
fn assert_holds(fit: &Fit, x: &Points, truth: &Points) -> Points {
    let found = fit.model.predict(x).unwrap().value;
    let [lower, upper] = found.band.unwrap().ends();
    assert!(
        lower.iter().zip(truth).zip(&upper).all(|((lower, f), upper)| lower <= f && f <= upper)
    );
    assert!((found.values - truth).amax() <= fit.findings[0].error_bound.as_ref().unwrap().value());
    (upper - lower) / 2.0
}

fn reopened(fit: Fit) -> ModelFile {
    let mut bytes = Vec::new();
    ModelFile::of(fit.model, &["y"]).write(&mut bytes).unwrap();
    ModelFile::read("model", &bytes[..]).unwrap()
}

#[test]
fn the_error_falls_with_the_rows_and_does_not_jump_past_the_dense_solve() {
    let (all, spec) =
        (uniform(40_000, 2, 1), "domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.2)");
    let errors = [4990, 5010, 10_000, 40_000].map(|rows| {
        let x = all.rows(0, rows).into_owned();
        if rows < 5000 {
            let network = Solver::new(&problem(spec), &x).unwrap().fit(hills(&x)).unwrap();
            let x = uniform(1500, 2, 98).map(|x| 0.05 + 0.9 * x);
            return rms(network.predict(&x).unwrap() - hills(&x));
        }
        let data = Data::new(&x, hills(&x)).unwrap();
        let fit = Fit::new(&problem(spec), &data, Size::Full, &Budget::default()).unwrap();
        assert_eq!((fit.method, fit.samples), (Method::Patches, rows));
        error(&fit, hills)
    });
    assert!(
        errors[1] < 1.05 * errors[0] && errors[2] < errors[1] / 2.5 && errors[3] < errors[2] / 2.5,
        "{errors:?}"
    );
}

#[test]
fn bands_the_error_and_the_least_radius_hold_and_are_tight() {
    for (statements, noise, slack) in [
        ("domain [0, 1]; kernel exponential(length = 0.3)", 0.0, 1.25),
        ("domain [0, 1]^2; kernel 4 * matern(nu = 3/2, length = [0.2, 0.4]); mean 3", 0.0, 1.25),
        ("domain [0, 1]^2; kernel gaussian(length = 0.03)", 0.0, 1.8),
        ("domain [0, 1]^2; kernel brownian", 0.0, 3.2),
        ("domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.2); noise 0.001", 0.001, 1.25),
        ("domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.3); noise 0.2 l2", 0.0018, 1.25),
        ("domain [0, 1]^3; kernel matern(nu = 5/2, length = 0.3)", 0.0, 1.8),
    ] {
        let truth = member(statements);
        let x = uniform(ROWS, truth.problem().dimension(), 2);
        let y =
            truth.predict(&x).unwrap() + normal(ROWS, 3).map(|sign| 0.999 * noise * sign.signum());
        let fit = fit(&format!("{statements}; radius 1.001"), &x, &y);
        let (probes, findings) = (probes(x.ncols()), &fit.findings[0]);
        let widest = assert_holds(&fit, &probes, &truth.predict(&probes).unwrap()).max();
        let (bound, least) =
            (findings.error_bound.as_ref().unwrap(), findings.least_radius.value());
        let widest = widest.max(bound.largest_seen());
        assert!(
            bound.value() <= slack * widest,
            "{statements}: {} against {widest}",
            bound.value()
        );
        assert!((0.85..=1.0).contains(&least), "{statements}: {least}");
        assert!(reopened(fit).check(&quick()).is_ok(), "{statements}");
    }
}

/// The worst function for a point vanishes on the rows. For this kernel it is known in closed form.
#[test]
fn a_band_is_as_narrow_as_all_rows_allow() {
    let x = uniform(ROWS, 1, 4);
    let fit = fit("domain [0, 1]; kernel brownian; radius 2", &x, &DMatrix::zeros(ROWS, 1));
    let mut sorted = x.as_slice().to_vec();
    sorted.sort_by(f64::total_cmp);
    let middles = DMatrix::from_iterator(
        ROWS - 1,
        1,
        sorted.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0),
    );
    let widths = assert_holds(&fit, &middles, &DMatrix::zeros(ROWS - 1, 1));
    let mut worst = 2.0 * (1.0 - sorted[ROWS - 1]).sqrt();
    for (pair, width) in sorted.windows(2).zip(&widths) {
        let exact = (pair[1] - pair[0]).sqrt();
        assert!((exact..exact + 1e-5).contains(width), "{width} is not {exact}");
        worst = worst.max(exact);
    }
    let bound = fit.findings[0].error_bound.as_ref().unwrap().value();
    assert!((worst..1.5 * worst).contains(&bound), "{bound} against {worst}");
}

#[test]
fn the_blend_is_smooth_and_its_slopes_are_bounded() {
    let statements = "domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.1)";
    let (truth, x) = (member(statements), uniform(ROWS, 2, 7));
    let fit = fit(&format!("{statements}; radius 1.5"), &x, &truth.predict(&x).unwrap());
    // A line across many patches.
    let step = 1e-4;
    let line =
        DMatrix::from_fn(9000, 2, |i, axis| if axis == 0 { 0.05 + step * i as f64 } else { 0.37 });
    let found = fit.model.predict_with_gradient(&line).unwrap();
    let (values, slopes) = (&found.value.values, &found.gradient[0].values);
    for i in 1..line.nrows() {
        let (rise, mean) = ((values[i] - values[i - 1]) / step, (slopes[i] + slopes[i - 1]) / 2.0);
        assert!((rise - mean).abs() < 1e-4, "{rise} is not {mean}");
    }
    let (exact, band) =
        (&truth.gradient(&line).unwrap()[0], found.gradient[0].band.as_ref().unwrap());
    assert!(
        band.lower()
            .iter()
            .zip(exact)
            .zip(band.upper())
            .all(|((lower, f), upper)| lower <= f && f <= upper)
    );
    assert!((band.upper() - band.lower()).max() < 3.0);
    let steepest = fit.model.network().gradient(&x).unwrap()[0].amax();
    let bound = fit.findings[0].gradient_bounds[0].value();
    assert!((steepest..16.0 * steepest).contains(&bound), "{bound} against {steepest}");
}

#[test]
fn noise_is_averaged_over_all_rows() {
    let statements = "domain [0, 1]^2; kernel gaussian(length = 0.3)";
    let (truth, probes) = (member(statements), probes(2));
    let [few, many] = [6000, 54_000].map(|rows| {
        let x = uniform(rows, 2, 8);
        let y = truth.predict(&x).unwrap() + normal(rows, 9) * 0.1;
        let fit = fit(&format!("{statements}; noise 0.1 sd; radius 1.2"), &x, &y);
        let (found, exact) = (fit.model.predict(&probes).unwrap(), truth.predict(&probes).unwrap());
        let band = found.value.band.unwrap();
        assert_eq!(band.standing(), Standing::Probable);
        let covered =
            (0..probes.nrows()).filter(|&i| (band.lower()[i]..band.upper()[i]).contains(&exact[i]));
        assert!(covered.count() >= 1425 && fit.findings[0].least_radius.value() <= 1.0);
        let (error, deviation) = (
            rms(found.value.values - exact),
            DMatrix::from_vec(1500, 1, found.deviations.unwrap()),
        );
        assert!((0.4..2.5).contains(&(rms(deviation) / error)));
        assert!(reopened(fit).check(&quick()).is_ok());
        [error, (band.upper() - band.lower()).mean()]
    });
    assert!(many[0] < 0.6 * few[0] && many[1] < 0.6 * few[1], "{few:?} and {many:?}");
}

#[test]
fn repeats_are_pooled_and_conflicts_are_named() {
    let sites = uniform(150, 2, 10);
    let x = DMatrix::from_fn(ROWS, 2, |i, axis| sites[(i % 150, axis)]);
    let statements = "domain [0, 1]^2; kernel gaussian(length = 0.3)";
    let truth = member(statements);
    let mut y = truth.predict(&x).unwrap();
    let noisy =
        fit(&format!("{statements}; noise 0.1 sd; radius 2"), &x, &(&y + normal(ROWS, 11) * 0.1));
    assert!(noisy.samples == 150 && error(&noisy, |x| truth.predict(x).unwrap()) < 0.008);
    assert!((0.3..0.6).contains(&noisy.findings[0].largest_residual));
    y[11_000] += 0.5;
    let found = Fit::new(
        &problem(&format!("{statements}; noise 0.2")),
        &Data::new(&x, y).unwrap(),
        Size::Full,
        &quick(),
    );
    assert!(matches!(found, Err(FitError::Conflict { lines: [_, 11_001], .. })));
}

#[test]
fn any_one_row_can_refute_the_prior() {
    let statements = "domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.2)";
    let x = uniform(30_000, 2, 12);
    let y = member(statements).predict(&x).unwrap();
    for (row, noise) in [(17, ""), (29_001, ""), (15_555, "; noise 0.001")] {
        let mut y = y.clone();
        y[row] += 0.02;
        let fit = fit(&format!("{statements}; radius 2{noise}"), &x, &y);
        assert!(fit.is_refuted() && fit.model.predict(&[[0.5, 0.5]]).unwrap().value.band.is_none());
    }
}

#[test]
fn tracks_clusters_and_gaps_are_bridged() {
    let smooth = |x: &Points| hills(&(x * 0.4));
    let (random, centres) = (uniform(ROWS, 2, 13), uniform(120, 2, 14));
    let tracks =
        random.map_with_location(|i, axis, x| if axis == 0 { x } else { (i % 20) as f64 / 19.0 });
    let clusters =
        random.map_with_location(|i, axis, x| 0.99 * centres[(i % 120, axis)] + 0.01 * x);
    let holed =
        random.map_with_location(
            |_, axis, x| if axis == 0 { 0.85 * x + f64::from(x > 0.5) * 0.15 } else { x },
        );
    for x in [tracks, clusters, holed] {
        let (data, spec) = (
            Data::new(&x, smooth(&x)).unwrap(),
            problem("domain [0, 1]^2; kernel matern(nu = 5/2)"),
        );
        let fit = Fit::new(&spec, &data, Size::Full, &Budget::default()).unwrap();
        assert!(error(&fit, smooth) < 5e-4, "{}", error(&fit, smooth));
    }
}

/// So smooth a function is known across a gap from rows that lie several lengths away.
#[test]
fn more_rows_on_tracks_or_around_a_hole_keep_the_error_small() {
    let smooth = |x: &Points| hills(&(x * 1.3)) + hills(&x.map(|x| 1.0 - 0.9 * x));
    let random = uniform(32_000, 2, 23);
    let tracks = random
        .map_with_location(|i, axis, x| if axis == 0 { x } else { ((i % 25) as f64 + 0.5) / 25.0 });
    let is_kept = |&i: &usize| (random[(i, 0)] - 0.4).hypot(random[(i, 1)] - 0.55) > 0.09;
    let holed = random.select_rows(&(0..32_000).filter(is_kept).collect::<Vec<_>>());
    for (all, most) in [(tracks, 1e-4), (holed, 1e-5)] {
        let [few, many] = [5100, all.nrows()].map(|rows| {
            let x = all.rows(0, rows).into_owned();
            let data = Data::new(&x, smooth(&x)).unwrap();
            let fits = Recipe::default().fit(&data, &["y"], &Budget::default()).unwrap();
            error(&fits[0].fit, smooth)
        });
        assert!(few.max(many) < most, "{few} and then {many}");
    }
}

#[test]
fn trends_and_splines_are_free_on_every_patch() {
    let x = uniform(ROWS, 2, 15);
    let kernel = "domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.2)";
    let bumps = member(kernel);
    let truth =
        |x: &Points| bumps.predict(x).unwrap() + x.columns(0, 1) * 500.0 - x.columns(1, 1) * 90.0;
    for (statements, noise) in [
        (format!("{kernel}; trend linear; radius 1.001"), 0.0),
        (format!("{kernel}; trend quadratic; radius 1.001; noise 1.2 l2"), 0.01),
        ("domain [0, 1]^2; kernel thinplate; radius 100".to_owned(), 0.0),
    ] {
        let fit = fit(&statements, &x, &(truth(&x) + normal(ROWS, 16) * noise));
        let widths = assert_holds(&fit, &probes(2), &truth(&probes(2)));
        assert!(error(&fit, truth) < 1e-3 + noise / 2.0, "{statements}: {}", error(&fit, truth));
        let bound = fit.findings[0].error_bound.as_ref().unwrap().value();
        assert!(
            bound < 2.0 * widths.max() && bound < 1.0,
            "{statements}: {bound} against {}",
            widths.max()
        );
        assert!(reopened(fit).check(&quick()).is_ok());
    }
}

#[test]
fn categories_and_logarithms_are_blended_too() {
    let x = uniform(ROWS, 2, 17)
        .map_with_location(|i, axis, x| if axis == 0 { x } else { (i % 3) as f64 });
    let truth = |x: &Points| {
        DMatrix::from_fn(x.nrows(), 1, |i, _| ((1.0 + x[(i, 1)]) * (6.0 * x[(i, 0)]).sin()).exp())
    };
    let spec = "domain t in [0, 1], kind in {\"a\", \"b\", \"c\"}; kernel matern(nu = 3/2, length = [0.3, 1]); \
                transform log; radius 20";
    let fit = fit(spec, &x, &truth(&x));
    let probes =
        probes(2).map_with_location(|i, axis, x| if axis == 0 { x } else { (i % 3) as f64 });
    let (found, exact) = (fit.model.predict(&probes).unwrap().value, truth(&probes));
    let [lower, upper] = found.band.unwrap().ends();
    assert!(
        (0..1500)
            .all(|i| lower[i] <= exact[i] && exact[i] <= upper[i] && upper[i] < 1.05 * lower[i])
    );
    let (miss, bound) = ((found.values - exact).amax(), fit.findings[0].error_in_units.unwrap());
    assert!(miss < 1e-4 && (miss..0.2).contains(&bound), "{miss} and {bound}");

    // The file's values are logarithms, so its spec cannot be edited to say that they are not.
    let mut bytes = Vec::new();
    ModelFile::of(fit.model, &["y"]).write(&mut bytes).unwrap();
    let mut file: Value = serde_json::from_slice(&bytes).unwrap();
    let network = file["networks"][0].as_object_mut().unwrap();
    network["spec"] = network["spec"].as_str().unwrap().replace("transform log\n", "").into();
    network.remove("transform");
    let refusal = ModelFile::read("model", file.to_string().as_bytes()).err().unwrap();
    assert!(refusal.to_string().contains("another `transform`"), "{refusal}");
}

#[test]
fn few_neurons_are_judged_by_all_rows() {
    let statements = "domain [0, 1]^2; kernel gaussian(length = 0.4)";
    let (truth, x) = (member(statements), uniform(ROWS, 2, 18));
    let data = Data::new(&x, truth.predict(&x).unwrap()).unwrap();
    for size in [Size::Neurons(12), Size::Error(0.02)] {
        let fit =
            Fit::new(&problem(&format!("{statements}; radius 2")), &data, size, &quick()).unwrap();
        let widths = assert_holds(&fit, &probes(2), &truth.predict(probes(2)).unwrap());
        let (network, bound) =
            (fit.model.network(), fit.findings[0].error_bound.as_ref().unwrap().value());
        assert!(network.patches().is_none() && network.neurons() <= 25 && fit.is_reached);
        assert!(bound < 3.0 * widths.max(), "{bound} against {}", widths.max());
        assert!(reopened(fit).check(&quick()).is_ok());
    }
}

#[test]
fn a_kernel_is_chosen_at_the_finest_scale() {
    // Among 8,000 of these rows the ripple would pass for noise.
    let ripple = |x: &Points| {
        x.map(|x| (5.0 * x).sin() + 0.1 * (30_000.0 * x + 40.0 * (300.0 * x).sin()).sin())
    };
    let x = uniform(100_000, 1, 19);
    let fits =
        Recipe::default().fit(&Data::new(&x, ripple(&x)).unwrap(), &["y"], &quick()).unwrap();
    let new = uniform(2000, 1, 20);
    let error = rms(fits[0].fit.model.network().predict(&new).unwrap() - ripple(&new));
    assert!(error < 2e-3 && fits[0].validations[0].rmse.unwrap() < 4e-3, "{error}");
}

#[test]
fn a_fit_that_is_stopped_is_true_and_says_so() {
    let statements = "domain [0, 1]^2; kernel matern(nu = 5/2, length = 0.3)";
    let (truth, x, budget) = (member(statements), uniform(ROWS, 2, 21), quick());
    let (data, own) = (Data::new(&x, truth.predict(&x).unwrap()).unwrap(), budget.clone());
    let budget = budget.with_progress(move |activity| {
        if activity.starts_with("fitting patches, 3") {
            own.interrupt();
        }
    });
    let fit = Fit::new(&problem(&format!("{statements}; radius 1.1")), &data, Size::Full, &budget)
        .unwrap();
    assert!(!fit.model.is_complete());
    assert_holds(&fit, &probes(2), &truth.predict(probes(2)).unwrap());
}

#[test]
fn too_many_rows_are_refused() {
    let column = || DMatrix::<f64>::zeros(20_000_001, 1);
    assert!(
        Data::new(column(), column()).unwrap_err().to_string().contains("limit of 20000000 rows")
    );
}

#[test]
fn the_program_saves_checks_and_guards_a_model_of_patches() {
    // Far from the origin, as a survey's coordinates are.
    let unit = uniform(ROWS, 2, 22);
    let (x, folder) = (
        unit.map_with_location(|_, axis, x| [5e5, 6e7][axis] + (1e6 * x).round() / 1e3),
        Folder::new(),
    );
    let truth = |x: &Points| hills(&x.map_with_location(|_, axis, x| (x - [5e5, 6e7][axis]) / 1e3));
    let spec = "domain a in [500000, 501000], b in [60000000, 60001000]\nkernel matern(nu = 5/2, length = 300)\nradius 200\n";
    let new = probes(2).map_with_location(|_, axis, x| [5e5, 6e7][axis] + (1e3 * x).round());
    folder
        .write("rows.csv", csv(&x, &truth(&x)))
        .write("spec.rbf", spec)
        .write("new.csv", csv(&new, &truth(&new)));
    let fit = |threads: u32| {
        let run = folder.run_line(&format!("fit rows.csv --target y --spec spec.rbf --effort 0.125 --json -o model.json --threads {threads}"));
        assert_eq!(run.code, 0, "{run:?}");
        (run.json()["targets"]["y"].clone(), folder.read("model.json"))
    };
    let (report, text) = fit(3);
    assert!(text == fit(1).1 && report["method"] == "patches" && report["samples"] == ROWS);
    assert!(
        end(&report, "error_bound") < 1.0
            && report["cross_validated_rmse"].as_f64().unwrap() < 1e-3
    );
    assert_eq!(folder.run_line("check model.json").code, 0);
    let mut edited: serde_json::Value = serde_json::from_str(&text).unwrap();
    edited["networks"][0]["patches"]["samples"]["value_errors"][0] = (-0.01).into();
    let run = folder.write("edited.json", edited.to_string()).run_line("check edited.json");
    assert!(run.code != 0 && run.stderr.contains("not negative"), "{run:?}");

    // Each row has the truth, the prediction, and the band.
    let covers = || {
        let run = folder.run_line("predict model.json new.csv");
        let holds = |line: &str| {
            let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
            cells[4] <= cells[2] && cells[2] <= cells[5]
        };
        assert!(
            run.stdout.lines().skip(1).all(holds)
                && (run.code == 0) == (run.stdout.lines().count() == 1501)
        );
        run.code
    };
    assert_eq!(covers(), 0);
    let model: Value = serde_json::from_str(&text).unwrap();
    let edit = |field: &str, change: fn(&mut Vec<u8>)| {
        let mut model = model.clone();
        let entry = &mut model["networks"][0]["patches"][field];
        let mut bytes = STANDARD.decode(entry.as_str().unwrap()).unwrap();
        change(&mut bytes);
        *entry = STANDARD.encode(bytes).into();
        folder.write("model.json", model.to_string());
        (covers(), folder.run_line("check model.json").code)
    };
    assert_eq!(edit("weights", |bytes| bytes[..800].fill(0)), (0, 1));
    assert_eq!(edit("members", |bytes| bytes.rotate_left(4 * 999)), (0, 1));
    assert_eq!(edit("members", |bytes| bytes[3] = 1), (2, 2));
    for field in ["axes", "cuts", "points", "sizes", "neurons", "members", "weights"] {
        assert_eq!(edit(field, |bytes| bytes.truncate(bytes.len() - 8)), (2, 2), "{field}");
    }
    folder.write("model.json", text.replace("radius  200", "radius  0.5"));
    assert_eq!(covers(), 1);
}
