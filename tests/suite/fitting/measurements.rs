//! Fits of tables as laboratories keep them: with slips, marks, repeats and uneven noise.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rbf_bounds::Budget;
use rbf_bounds::language::Spec;
use rbf_bounds::model::Standing;
use rbf_bounds::network::{Data, NamedFit, Radius, Recipe};
use rbf_bounds::problem::Noise;

use super::claims::scattered;
use crate::program::Folder;

type Field = fn(&[f64]) -> f64;

const RIDGE: Field = |x| 3.0 + (2.0 * x[0] + x[1]).sin();

/// Random points, and readings of `truth` with noise of this deviation.
fn sample(shape: (usize, usize), truth: Field, noise: Field, seed: u64) -> [DMatrix<f64>; 2] {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let points = DMatrix::from_fn(shape.0, shape.1, |_, _| random.random::<f64>());
    let values = DMatrix::from_fn(shape.0, 1, |i, _| {
        let x: Vec<f64> = points.row(i).iter().copied().collect();
        truth(&x) + noise(&x) * random.sample::<f64, _>(StandardNormal)
    });
    [points, values]
}

fn fit(recipe: Recipe, [points, values]: &[DMatrix<f64>; 2]) -> NamedFit {
    let (data, budget) = (Data::new(points, values).unwrap(), Budget::default().with_effort(0.0));
    recipe.fit(&data, &["y"], &budget).unwrap().remove(0)
}

fn stated(spec: &str) -> Recipe {
    Recipe::default().with_problem(Spec::parse(&spec.replace(';', "\n")).unwrap().problem)
}

fn error(named: &NamedFit, [points, values]: &[DMatrix<f64>; 2]) -> f64 {
    let misses = named.fit.model.network().predict(points).unwrap() - values;
    misses.norm() / (misses.len() as f64).sqrt()
}

#[test]
fn a_radius_changes_no_prediction_and_a_simulator_gets_certain_bands() {
    let noises: [(Field, _); 2] = [(|_| 0.03, Standing::Estimate), (|_| 0.0, Standing::Certain)];
    for (noise, standing) in noises {
        let (rows, [new, truth]) =
            (sample((130, 2), RIDGE, noise, 1), sample((200, 2), RIDGE, |_| 0.0, 2));
        let fits = [Recipe::default(), Recipe::default().with_radius(Radius::Suggested)]
            .map(|r| fit(r, &rows));
        let [plain, banded] = fits.each_ref().map(|named| named.fit.model.predict(&new).unwrap());
        assert_eq!(
            (plain.value.values, plain.deviations),
            (banded.value.values, banded.deviations)
        );
        let intervals =
            fits.each_ref().map(|named| named.fit.model.reading_intervals(&new, 0.9).unwrap());
        assert_eq!(intervals[0], intervals[1]);
        let band = banded.value.band.unwrap();
        assert_eq!(
            (band.standing(), fits[1].fit.model.support().unwrap().weights.bits()),
            (standing, 53)
        );
        let covered = (0..200).filter(|&i| (band.lower()[i]..=band.upper()[i]).contains(&truth[i]));
        assert!(covered.count() >= if standing == Standing::Certain { 200 } else { 190 });
    }
}

#[test]
fn noise_is_not_taken_for_a_short_kernel() {
    let named = fit(Recipe::default(), &sample((700, 7), RIDGE, |_| 0.03, 3));
    let problem = named.fit.model.network().problem();
    let Noise::Gaussian(deviation) = problem.noise() else { panic!("{problem}") };
    assert!((deviation.to_f64() / 0.03 - 1.0).abs() < 0.15, "{problem}");
}

#[test]
fn slips_and_marks_are_set_aside_and_named() {
    let (clean, new) = (sample((90, 2), RIDGE, |_| 0.02, 4), sample((300, 2), RIDGE, |_| 0.0, 5));
    let plain = fit(Recipe::default(), &clean);
    assert!(plain.set_aside.is_empty());
    let spoilers: [fn(f64) -> f64; 4] = [|y| 10.0 * y, |y| y / 10.0, |_| -9999.0, |_| 1e300];
    for spoil in spoilers {
        let mut rows = clean.clone();
        [4, 5, 60].into_iter().for_each(|row| rows[1][row] = spoil(rows[1][row]));
        let named = fit(Recipe::default(), &rows);
        assert_eq!(named.set_aside, [5, 6, 61]);
        assert!(error(&named, &new) < 1.3 * error(&plain, &new));
    }
}

#[test]
fn steps_peaks_and_long_tails_are_no_outliers() {
    let fields: [Field; 4] = [
        |x| f64::from(x[0] > 0.85) * 50.0 + x[1],
        |x| 1.0 / (0.004 + (x[0] - 0.4).powi(2) + (x[1] - 0.6).powi(2)),
        |x| (7.0 * x[0] * x[1]).exp(),
        |x| 90.0 + 9.0 * (2.0 * x[0]).round().min(1.0),
    ];
    for (field, seed) in fields.into_iter().zip(6..) {
        assert_eq!(
            fit(Recipe::default(), &sample((110, 2), field, |_| 0.0, seed)).set_aside,
            [0; 0],
            "{seed}"
        );
    }
}

#[test]
fn the_program_names_the_lines_that_it_sets_aside_unless_told_to_keep_them() {
    let mut rows: Vec<String> = scattered(60, 2, 0.01).lines().map(str::to_owned).collect();
    rows[9] = "0.5,0.5,-9999".to_owned();
    let folder = Folder::new();
    folder.write("runs.csv", rows.join("\n"));
    let run = folder.run_line("fit runs.csv --target y --json");
    let found = run.json();
    assert!(
        found["rows"] == 60 && found["targets"]["y"]["set_aside"] == serde_json::json!([10]),
        "{run:?}"
    );
    assert!(run.stderr.contains("line 10") && found["targets"]["y"]["samples"] == 59, "{run:?}");
    let kept = folder.run_line("fit runs.csv --target y --json --keep-rows").json();
    assert_eq!(kept["targets"]["y"]["set_aside"], serde_json::json!([]));
}

#[test]
fn reading_intervals_cover_their_share_of_uneven_noise() {
    let (truth, noise): (Field, Field) = (|x| (5.0 * x[0]).sin(), |x| 0.02 + 0.3 * x[0] * x[0]);
    let named = fit(
        stated("domain [0, 1];kernel gaussian(0.3);noise 0.15 sd"),
        &sample((500, 1), truth, noise, 11),
    );
    let [points, readings] = sample((6000, 1), truth, noise, 12);
    for (level, room) in [(0.95, 0.035), (0.5, 0.08)] {
        let [lower, upper] = named.fit.model.reading_intervals(&points, level).unwrap();
        for half in [0.0..0.5, 0.5..1.0] {
            let rows: Vec<usize> = (0..6000).filter(|&i| half.contains(&points[i])).collect();
            let covered =
                rows.iter().filter(|&&i| (lower[i]..=upper[i]).contains(&readings[i])).count();
            assert!(
                (covered as f64 / rows.len() as f64 - level).abs() < room,
                "{covered} of {}",
                rows.len()
            );
        }
    }
    assert!(named.fit.model.reading_intervals(&[0.5], 1.0).is_err());
}

#[test]
fn reading_intervals_of_exact_samples_widen_away_from_them() {
    let named =
        fit(stated("domain [0, 2]^2;kernel matern(5/2, 1)"), &sample((120, 2), RIDGE, |_| 0.0, 13));
    let [points, readings] = sample((2000, 2), RIDGE, |_| 0.0, 14);
    let [lower, upper] = named.fit.model.reading_intervals(&points, 0.95).unwrap();
    let covered = (0..2000).filter(|&i| (lower[i]..=upper[i]).contains(&readings[i])).count();
    assert!((1800..1995).contains(&covered), "{covered}");
    let [lower, upper] =
        named.fit.model.reading_intervals(&[[0.5, 0.5], [1.9, 1.9]], 0.95).unwrap();
    assert!(upper[1] - lower[1] > 30.0 * (upper[0] - lower[0]));
}

#[test]
fn the_sobol_indices_of_ishigamis_function_are_found() {
    let ishigami: Field = |x| {
        let [a, b, c] = [0, 1, 2].map(|axis| PI * (2.0 * x[axis] - 1.0));
        a.sin() * (1.0 + 0.1 * c.powi(4)) + 7.0 * b.sin().powi(2)
    };
    let recipe =
        stated("domain [0, 1]^4;kernel 100 * gaussian([0.35, 0.2, 0.35, 50]);noise 0.001 sd");
    let named = fit(recipe, &sample((500, 4), ishigami, |_| 0.0, 15));
    let found = &named.validations[0].sensitivity;
    for (found, exact) in found.iter().zip([0.5576, 0.4424, 0.2437, 0.0]) {
        assert!((found - exact).abs() < 0.03, "{found} for {exact}");
    }
    assert_eq!(found.len(), 4);
}

#[test]
fn the_cross_validated_error_holds_for_repeated_rows_and_for_many() {
    let spec = "domain [0, 1]^2;kernel exponential;mean 3;noise 0.0001 sd";
    let once = sample((40, 2), RIDGE, |_| 0.0, 16);
    let thrice =
        once.each_ref().map(|all| DMatrix::from_fn(120, all.ncols(), |i, j| all[(i % 40, j)]));
    let [once, thrice] =
        [once, thrice].map(|rows| fit(stated(spec), &rows).validations[0].rmse.unwrap());
    assert!((thrice / once - 1.0).abs() < 1e-3, "{once} and {thrice}");

    let waves: Field = |x| (30.0 * x[0]).sin();
    let named = fit(
        stated("domain [0, 1];kernel gaussian(0.05);noise 0.1 sd"),
        &sample((9000, 1), waves, |_| 0.1, 17),
    );
    let ratio =
        named.validations[0].rmse.unwrap() / error(&named, &sample((4000, 1), waves, |_| 0.1, 18));
    assert!((ratio - 1.0).abs() < 0.1, "{ratio}");
}

#[test]
fn a_fit_of_many_rows_that_has_no_time_is_small_and_incomplete() {
    let ([points, values], budget) = (sample((9000, 2), RIDGE, |_| 0.02, 19), Budget::default());
    budget.interrupt();
    let named = Recipe::default()
        .fit(&Data::new(points, values).unwrap(), &["y"], &budget)
        .unwrap()
        .remove(0);
    assert!(named.fit.model.network().neurons() <= 100 && !named.fit.model.is_complete());
    assert!(error(&named, &sample((300, 2), RIDGE, |_| 0.0, 20)) < 0.05);
}

/// With so few rows for each length, the rows that are held out have flattered the kernel.
#[test]
fn intervals_of_a_simulator_with_few_runs_cover_new_readings() {
    let flow: Field = |x| {
        (1.0 + 2.0 * x[0]).powi(2) * (3.0 + x[1] - x[2]) * (4.0 + x[3]) / (2.0 + x[4] + 0.1 * x[5])
    };
    let share = |seed: u64| {
        let named = fit(Recipe::default(), &sample((70, 6), flow, |_| 0.0, seed));
        let [new, truth] = sample((500, 6), flow, |_| 0.0, 100 + seed);
        let [lower, upper] = named.fit.model.reading_intervals(&new, 0.95).unwrap();
        (0..500).filter(|&i| (lower[i]..=upper[i]).contains(&truth[i])).count() as f64 / 500.0
    };
    let mean = (0..8).map(share).sum::<f64>() / 8.0;
    assert!((0.91..0.99).contains(&mean), "{mean}");
}

#[test]
fn a_network_alone_is_that_of_the_whole_fit() {
    let rows = sample((450, 2), RIDGE, |_| 0.01, 1);
    let (data, [new, _]) =
        (Data::new(&rows[0], &rows[1]).unwrap(), sample((50, 2), RIDGE, |_| 0.0, 2));
    let start = "domain [0, 1]^2;kernel matern(3/2, 0.3)";
    for rest in ["", ";noise 0.01 sd;mean 3", ";trend linear;transform log"] {
        let recipe = stated(&format!("{start}{rest}"));
        let alone = recipe.network(&data).unwrap().predict(&new).unwrap();
        assert_eq!(alone, fit(recipe, &rows).fit.model.network().predict(&new).unwrap(), "{rest}");
    }
    for rest in [";noise 0.05", ";radius 50"] {
        assert!(stated(&format!("{start}{rest}")).network(&data).is_none());
    }
}

#[test]
fn a_trend_that_leaves_only_noise_still_gets_a_radius() {
    let plane: Field = |x| 1.0 + 2.0 * x[0] - x[1];
    let recipe = stated("domain [0, 1]^2;kernel 1e-5 * gaussian(3);trend linear;noise 0.03 sd");
    for seed in 0..6 {
        let rows = sample((80, 2), plane, |_| 0.03, seed);
        let named = fit(recipe.clone().with_radius(Radius::Suggested), &rows);
        let bound = named.fit.findings[0].error_bound.as_ref().unwrap().value();
        assert!((0.005..0.1).contains(&bound), "{bound}");
    }
}

#[test]
fn a_quadratic_does_not_starve_the_kernel_of_a_curved_surface() {
    let truth = sample((400, 2), RIDGE, |_| 0.0, 99);
    let square = |seed| {
        error(&fit(Recipe::default(), &sample((130, 2), RIDGE, |_| 0.03, seed)), &truth).powi(2)
    };
    let typical = ((0..8).map(square).sum::<f64>() / 8.0).sqrt();
    assert!(typical < 0.0105, "{typical}");
}
