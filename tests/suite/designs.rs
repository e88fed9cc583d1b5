//! The user's own points, and the command that chooses more.

use nalgebra::DMatrix;
use rbf_bounds::answer::Engine;
use rbf_bounds::problem::{Design, Quantity, Samples};

use crate::answers::spec;
use crate::common::end;
use crate::noise::{MATERN, error_of, matern, random_points};
use crate::program::{Folder, Run};

/// The largest power function on a grid of the square.
fn largest_power(points: &DMatrix<f64>) -> f64 {
    let probes = DMatrix::from_fn(81 * 81, 2, |i, axis| [i / 81, i % 81][axis] as f64 / 80.0);
    let factor = matern(points, points).cholesky().unwrap().l();
    let basis = factor.solve_lower_triangular(&matern(points, &probes)).unwrap();
    basis.column_iter().map(|column| 1.0 - column.norm_squared()).fold(0.0, f64::max).sqrt()
}

fn number(run: &Run, result: usize, key: &str) -> f64 {
    end(&run.json()["results"][result], key)
}

fn rows(folder: &Folder, name: &str) -> Vec<String> {
    folder.read(name).lines().map(String::from).collect()
}

#[test]
fn given_points_are_bracketed_tightly_and_repeats_are_harmless() {
    let problem = spec(&format!("domain [0, 1]^2; {MATERN}")).0;
    for (seed, count) in [(1, 1), (2, 7), (3, 60)] {
        let points = random_points(count, 2, seed);
        let twice = DMatrix::from_fn(2 * count, 2, |i, axis| points[(i % count, axis)]);
        let truth = largest_power(&points);
        for [lower, upper] in [error_of(&problem, &points), error_of(&problem, &twice)] {
            assert!(
                lower <= 1.005 * truth && truth <= upper && upper < 1.03 * lower,
                "{lower} {truth} {upper}"
            );
        }
    }
}

#[test]
fn points_that_nearly_coincide_or_say_nothing_are_resolved() {
    let column = |points: &[f64]| DMatrix::from_column_slice(points.len(), 1, points);
    let tenths: Vec<f64> = (0..=10).map(|i| f64::from(i) / 10.0).collect();
    let [lower, upper] = error_of(&spec("kernel gaussian").0, &column(&tenths));
    assert!(4.6132e-10 < lower && upper < 1.06 * lower, "{lower} {upper}");
    let [lower, upper] = error_of(&spec(MATERN).0, &column(&[0.0, 0.5, 0.5 + 1e-13, 1.0]));
    assert!(upper < 1.3 * lower, "{lower} {upper}");
    let edges = DMatrix::from_row_slice(3, 2, &[0.0, 0.3, 1.0, 1.0, 0.6, 0.0]);
    let [lower, upper] = error_of(&spec("domain [0, 1]^2; kernel brownian").0, &edges);
    assert!(lower <= 0.5 && 0.5 <= upper && upper < 1.03 * lower, "{lower} {upper}");
}

#[test]
fn points_a_period_apart_count_once() {
    let column = |points: &[f64]| DMatrix::from_column_slice(points.len(), 1, points);
    let (once, twice) = (column(&[0.0, 0.25, 0.375]), column(&[0.0, 0.25, 0.375, 1.0]));
    for norm in ["sup", "L2"] {
        let problem = spec(&format!("kernel 3 * korobov(alpha = 2); norm {norm}")).0;
        let ([least, most], [lower, upper]) =
            (error_of(&problem, &once), error_of(&problem, &twice));
        assert!(lower <= most && least <= upper && upper < 1.05 * lower, "{norm}: {lower} {upper}");
    }
    // With a part that has no period, the fourth point tells something.
    let problem = spec("kernel korobov(alpha = 2) + 50 * brownian").0;
    assert!(error_of(&problem, &twice)[1] < error_of(&problem, &once)[0]);
    // Here the Gram matrix is singular for a reason that no rule knows, and the search must give up.
    let [lower, upper] = error_of(&spec("kernel korobov(alpha = 0.9) + bridge").0, &twice);
    assert!(0.0 < lower && lower <= upper);
}

#[test]
fn the_gaps_of_a_markov_kernel_agree_with_the_general_rules() {
    let kernels = ["brownian", "bridge", "exponential(length = 0.3)", "3 * ou"];
    for (seed, kernel) in (0..).zip(kernels) {
        for norm in ["sup", "L2"] {
            let problem = spec(&format!("kernel {kernel}; radius 2; norm {norm}")).0;
            let points = random_points(3, 1, seed);
            let [exact, same] = error_of(&problem, &points);
            let samples = Samples::Points(Design::from_matrix(problem.domain(), &points).unwrap());
            let general =
                Engine::new(&problem).without_closed_forms().bracket(Quantity::E2(samples));
            let [lower, upper] = general.unwrap().interval().to_f64();
            assert!(same < exact * (1.0 + 1e-12) && upper < 1.05 * lower, "{kernel} {norm}");
            assert!(lower <= same && exact <= upper, "{kernel} {norm}: {lower} {exact} {upper}");
        }
    }
}

#[test]
fn points_in_one_corner_save_few_samples() {
    let problem = spec(&format!("domain [0, 1]^2; {MATERN}")).0;
    let corner = random_points(40, 2, 5) * 0.2;
    let given = Design::from_matrix(problem.domain(), &corner).unwrap();
    let error = Quantity::k(0.3).unwrap().tolerance().unwrap().clone();
    let more = Engine::new(&problem).bracket(Quantity::K { error, given: Some(given) }).unwrap();
    let [lower, upper] = more.interval().to_f64();
    // k(0.3) is below 40, so the count less the given points says nothing.
    assert!(8.0 <= lower && lower <= upper && upper <= 2.0 * lower, "{lower} {upper}");
    let all = more.design().unwrap().to_matrix();
    assert_eq!((all.nrows(), all.rows(0, 40)), (40 + upper as usize, corner.rows(0, 40)));
    assert!(largest_power(&all) <= 0.3);
}

#[test]
fn a_design_reads_back_with_the_same_bound() {
    let problems = [
        "domain [0.1, 0.3]\nkernel matern(nu = 3/2, length = 0.1)",
        "domain [0, pi]\nkernel gaussian",
        "domain [0, pi]\nkernel brownian",
        "domain [0.1, 0.3]\nkernel exponential\nnorm L2",
        "domain [0, pi]\nkernel gaussian\nnorm rms",
        "domain time in [0, pi]\nkernel gaussian\nnoise 0.01 sd",
    ];
    for problem in problems {
        let folder = Folder::new();
        folder.write("a.rbf", format!("{problem}\nradius 2\ne2(\"points.csv\")\nk(0.1)"));
        let designed =
            folder.run(&["design", "a.rbf", "--points", "6", "-o", "points.csv", "--json"]);
        assert_eq!((designed.code, rows(&folder, "points.csv").len()), (0, 7), "{designed:?}");
        let read = folder.run(&["a.rbf", "--json"]);
        let (promised, again) = (number(&designed, 0, "upper"), number(&read, 0, "upper"));
        assert!(
            number(&read, 0, "lower") <= promised && (again / promised - 1.0).abs() < 0.03,
            "{read:?}"
        );
    }
}

#[test]
fn a_design_for_an_error_counts_and_writes_new_points_only() {
    let folder = Folder::new();
    folder.write("a.rbf", format!("domain t in [0, 2]\n{MATERN}\nradius 1"));
    folder.write("runs.csv", "yield,t\n3,0.25\n4,0.5\n4.1,0.5\n");
    let arguments = ["design", "a.rbf", "--given", "runs.csv", "--error", "0.2"];
    let run = folder.run(&[&arguments[..], &["-o", "new.csv", "--json"]].concat());
    let new = rows(&folder, "new.csv");
    assert_eq!((run.code, &*new[0], new.len() as f64), (0, "t", number(&run, 0, "upper") + 1.0));
    assert!(number(&run, 1, "upper") <= 0.2);
    assert_eq!(folder.run(&arguments).stdout, new.join("\n") + "\n");
    folder.write("all.csv", new.join("\n") + "\n0.25\n0.5\n");
    folder.write(
        "b.rbf",
        format!("domain t in [0, 2]\n{MATERN}\nradius 1\nassert e2(\"all.csv\") <= 0.2"),
    );
    assert_eq!(folder.run(&["b.rbf"]).code, 0);
    let enough = folder.run(&["design", "a.rbf", "--given", "all.csv", "--error", "0.3"]);
    assert_eq!((enough.code, &*enough.stdout), (0, "t\n"));
    let over = folder.run(&[&arguments[..], &["-o", "runs.csv"]].concat());
    assert_eq!((over.code, rows(&folder, "runs.csv").len()), (2, 4));
}

#[test]
fn ties_and_large_designs_hold_for_their_decimals() {
    let count = |spec: &str, goal: [&str; 2]| {
        let folder = Folder::new();
        let run = folder
            .write("a.rbf", format!("radius 1\n{spec}"))
            .run(&["design", "a.rbf", goal[0], goal[1]]);
        (run.code, run.stdout.lines().count().saturating_sub(1))
    };
    assert_eq!(count("domain [0, 1]\nkernel bridge", ["--error", "0.1"]), (0, 24));
    // The best 12 points are the multiples of 4/49, which no decimals spell.
    assert_eq!(count("domain [0, 1]\nkernel brownian", ["--error", "1/7"]), (0, 13));
    assert_eq!(count("domain [0, 1]\nkernel brownian", ["--error", "0.002"]), (0, 62_500));
    assert_eq!(count(&format!("domain [0, 1]^2\n{MATERN}"), ["--points", "20000"]), (0, 20_000));
    assert_eq!(
        count("domain [0, 1]\nkernel brownian\nnoise 0.1 sd", ["--points", "30000"]),
        (0, 30_000)
    );
    assert_eq!(count("domain [0, 1]\nkernel brownian\nnoise 0.1", ["--error", "0.05"]), (1, 0));
    assert_eq!(count("domain [0, 1]\nkernel brownian", ["--error", "1e-10"]), (2, 0));
    assert_eq!(count("domain [0, 1]\nkernel brownian", ["--error", "-1"]), (2, 0));
    assert_eq!(count("domain [0, 1]\nkernel gaussian", ["--points", "0"]), (0, 0));
}

#[test]
fn the_power_function_is_drawn_for_repeats_and_for_points_on_a_decimal_end() {
    let folder = Folder::new();
    folder.write("spec.rbf", "domain [0, 0.1]\nkernel matern(3/2, 0.05)\nradius 1\n");
    for given in ["0.05\n0.05", "0.1"] {
        folder.write("given.csv", format!("x1\n{given}\n"));
        let run = folder.run_line("design spec.rbf --points 2 --given given.csv --plot p.svg");
        assert_eq!(run.code, 0, "{run:?}");
        assert!(folder.read("p.svg").contains("how far off a fit"), "{given}");
    }
}
