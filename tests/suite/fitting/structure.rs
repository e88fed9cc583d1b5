//! What a fit finds in a table by itself: trends, seasons, categories and logarithms.

use std::f64::consts::TAU;

use serde_json::Value;

use crate::common::end;
use crate::program::Folder;

/// A number of [−1, 1] with no pattern.
fn jitter(i: usize, salt: f64) -> f64 {
    2.0 * ((i as f64 * 12.9898 + salt).sin() * 43758.5453).rem_euclid(1.0) - 1.0
}

/// A folder with the first `fitted` of some rows in runs.csv, and the others in new.csv.
fn split(header: &str, fitted: usize, rows: impl Iterator<Item = String>) -> Folder {
    let (folder, rows) = (Folder::new(), rows.map(|row| row + "\n").collect::<Vec<_>>());
    folder.write("runs.csv", format!("{header}\n{}", rows[..fitted].concat()));
    folder.write("new.csv", format!("{header}\n{}", rows[fitted..].concat()));
    folder
}

fn fit(folder: &Folder, options: &str) -> Value {
    folder.run_line(&format!("fit runs.csv --target y --json -o model.json {options}")).json()["targets"]["y"].clone()
}

/// Some columns of the predictions, by rows.
fn predicted<const N: usize>(folder: &Folder, names: [&str; N]) -> Vec<[f64; N]> {
    let run = folder.run_line("predict model.json new.csv --gradient");
    let mut rows = run.stdout.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = rows.next().unwrap_or_else(|| panic!("{run:?}"));
    let places = names.map(|name| header.iter().position(|own| *own == name).unwrap());
    rows.map(|row| places.map(|place| row[place].parse().unwrap())).collect()
}

fn largest_miss(folder: &Folder) -> f64 {
    predicted(folder, ["y", "y_predicted"]).iter().map(|[a, b]| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn a_forecast_follows_the_trend_and_the_season() {
    let row = |i: usize| {
        let noise = if i < 96 { 0.3 * jitter(i, 1.0) } else { 0.0 };
        let (years, angle) = (i as f64 / 12.0, TAU * i as f64 / 12.0);
        format!(
            "{}-{:02}-15,{}",
            2001 + i / 12,
            i % 12 + 1,
            40.0 - 1.5 * years + 2.0 * angle.cos() + (2.0 * angle).sin() + noise
        )
    };
    let folder = split("month,y", 96, (0..120).map(row));
    let spec = fit(&folder, "")["spec"].as_str().unwrap().to_owned();
    assert!(
        ["[2001-01-01, 2009-01-01]", "period = 365.25", "trend"]
            .iter()
            .all(|part| spec.contains(part)),
        "{spec}"
    );
    assert!(largest_miss(&folder) < 0.4, "{spec}");

    folder.write("part.rbf", "domain month in [2000-01-01, 2020-01-01]\nnoise 0.35\n");
    let found = fit(&folder, "--spec part.rbf --radius suggested");
    assert!(
        found["spec"].as_str().unwrap().contains("[2000-01-01, 2020-01-01]")
            && found["standing"] == "certain",
        "{found}"
    );
    let bands = predicted(&folder, ["y_lower", "y", "y_upper"]);
    assert!(bands.iter().all(|band| band.is_sorted() && band[2] - band[0] < 10.0), "{bands:?}");
    assert_eq!(folder.run_line("check model.json").code, 0);
}

#[test]
fn words_are_categories_and_an_unseen_one_is_refused() {
    let row = |i: usize| {
        let (load, name) = (jitter(i, 2.0), ["oak", "None", "ash", "elm"][i % 4]);
        let noise = if i < 80 { 0.02 * jitter(i, 3.0) } else { 0.0 };
        format!(
            "{name},r{i},{load},{}",
            [0.0, 9.0, 2.0, -5.0][i % 4] + (2.0 * load + (i % 4) as f64).sin() + noise
        )
    };
    let folder = split("wood,remark,load,y", 80, (0..100).map(row));
    let found = fit(&folder, "--radius suggested");
    assert!(
        found["spec"].as_str().unwrap().contains(r#"wood in {"oak", "None", "ash", "elm"}"#),
        "{found}"
    );
    assert!(largest_miss(&folder) < 0.1 && end(&found, "error_bound") < 2.0, "{found}");
    assert!(found["sensitivity"]["wood"].as_f64().unwrap() > 0.9);
    folder.write("new.csv", "load,wood\n0,oak\n0,pine\n");
    let run = folder.run_line("predict model.json new.csv");
    assert!(
        run.code == 2 && run.stderr.contains("line 3") && run.stderr.contains("`pine`"),
        "{run:?}"
    );
}

#[test]
fn a_target_of_many_magnitudes_is_fitted_by_its_logarithm() {
    let row = |i: usize| {
        let (x, noise) = (jitter(i, 4.0), if i < 60 { 0.03 * jitter(i, 5.0) } else { 0.0 });
        let y = (5.0 * (2.0 * x).sin() + noise).exp();
        format!("{x},{},{y}", 10.0 * (2.0 * x).cos() * y)
    };
    let folder = split("x,slope,y", 60, (0..90).map(row));
    assert_eq!(fit(&folder, "--inputs x")["transform"], "log");
    assert!(
        predicted(&folder, ["y", "y_predicted", "y_reading_lower"])
            .iter()
            .all(|[y, own, lower]| (own / y - 1.0).abs() < 0.06 && *lower > 0.0)
    );
    assert_eq!(fit(&folder, "--inputs x --transform none")["transform"], "none");

    folder.write("spec.rbf", "domain x in [-1, 1]\nkernel gaussian(0.7)\nradius 12\nnoise 0.031\n");
    let found = fit(&folder, "--spec spec.rbf --transform log");
    for [y, own, lower, upper, slope, least, most] in predicted(
        &folder,
        ["y", "y_predicted", "y_lower", "y_upper", "slope", "dy_dx_lower", "dy_dx_upper"],
    ) {
        assert!(
            [0.5 * y, lower, y, upper, 2.0 * y].is_sorted() && [least, slope, most].is_sorted()
        );
        assert!(
            (own - y).abs() <= end(&found, "error_bound")
                && (own / y).ln().abs() <= end(&found, "log_error_bound")
        );
    }
    assert_eq!(folder.run_line("check model.json").code, 0);
    folder.write("runs.csv", "x,y\n0,1\n0.5,0\n1,2\n");
    let run = folder.run_line("fit runs.csv --target y --transform log");
    assert!(
        run.code == 2 && run.stderr.contains("line 3") && run.stderr.contains("no logarithm"),
        "{run:?}"
    );
}

#[test]
fn many_rows_keep_their_trend() {
    let row = |i: usize| {
        let x = if i < 6000 { jitter(i, 6.0) } else { 3.0 };
        format!("{x},{}", 50.0 * x + (-30.0 * x * x).exp())
    };
    let folder = split("x,y", 6000, (0..6001).map(row));
    folder.write("spec.rbf", "kernel gaussian(0.1)\ntrend linear\nnoise 0.001 sd\n");
    assert_eq!(fit(&folder, "--spec spec.rbf --effort 0.02")["method"], "least-squares");
    // The value there is 150, and the constant takes up some of the bump.
    assert!(largest_miss(&folder) < 0.3);
}

#[test]
fn a_saved_spec_proves_a_probability_only_for_fresh_readings() {
    let row =
        |i: usize| format!("{},{}", i % 40, (i as f64 % 40.0 / 7.0).sin() + 0.1 * jitter(i, 7.0));
    let folder = split("x,y", 40, (0..80).map(row));
    assert_eq!(fit(&folder, "--radius suggested --save-spec saved.rbf")["standing"], "estimate");
    let (old, new) = (folder.read("runs.csv"), folder.read("new.csv"));
    for (table, standing) in [(format!("{new}{}", &old[4..]), "estimate"), (new, "probable")] {
        folder.write("runs.csv", table);
        assert_eq!(fit(&folder, "--spec saved.rbf")["standing"], standing);
    }
}

#[test]
fn an_average_is_bracketed_under_a_trend_and_a_logarithm() {
    let row = |i: usize| format!("{i},{}", 2.0 + (i as f64 / 5.0).sin());
    let folder = split("x,y", 12, (0..13).map(row));
    folder.write("ask.rbf", "model \"model.json\"\naverage(y)\n");
    let truth = 2.0 + 5.0 * (1.0 - 2.2f64.cos()) / 11.0;
    for line in ["trend linear", "transform log"] {
        folder.write("spec.rbf", format!("kernel matern(3/2, 4)\nradius 5\n{line}\n"));
        fit(&folder, "--spec spec.rbf");
        let answer = &folder.run(&["ask.rbf", "--json"]).json()["results"][0];
        let [lower, upper] = ["lower", "upper"].map(|side| end(answer, side));
        assert!(lower <= truth && truth <= upper && upper - lower < 1.0, "{answer}");
    }
}
