//! Parts of a box, against a plain solve on the box at points that a plain test finds inside.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::network::Solver;
use rbf_bounds::problem::Samples;
use rbf_bounds::rules::cover::Partition;
use rbf_bounds::rules::{DesignCover, GeneralCover, Smoothing};
use rbf_bounds::{Budget, Design, DesignGoal, Engine, Problem, Quantity, Spec};

use crate::common::{derive, design_of, end};
use crate::program::{Folder, run_spec};

/// A box, its `where` statements, and how far a point is from breaking one.
#[derive(Clone, Copy)]
struct Shape(&'static str, &'static str, fn(&[f64]) -> f64);

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

const SQUARE: &str = "domain x in [-1, 1], y in [-1, 1]";
const DISC: Shape = Shape(SQUARE, "where x^2 + y^2 <= 1", |x| 1.0 - squares(x));
const RING: Shape =
    Shape(SQUARE, "where 1/2 < sqrt(x^2 + y^2) < 1", |x| (1.0 - squares(x)).min(squares(x) - 0.25));
const ELL: Shape = Shape(SQUARE, "where min(x, y) <= 0", |x| -x[0].min(x[1]));
const WAVE: Shape = Shape(SQUARE, "where y >= sin(3*x)/2;where x <= 0.7", |x| {
    (x[1] - (3.0 * x[0]).sin() / 2.0).min(0.7 - x[0])
});
const TRIANGLE: Shape = Shape("domain [0, 1]^2", "where x1 + x2 <= 1", |x| 1.0 - x[0] - x[1]);
const TWO_INTERVALS: Shape =
    Shape("domain x in [0, 2]", "where abs(x - 0.8) >= 0.4", |x| (x[0] - 0.8).abs() - 0.4);
const SIMPLEX: Shape =
    Shape("domain [0, 1]^3", "where x1 + x2 + x3 <= 1", |x| 1.0 - x[0] - x[1] - x[2]);
const WEDGE: Shape = Shape("domain [0, 1]^5", "where x1 + x2 <= 1", |x| 1.0 - x[0] - x[1]);

fn problem(spec: &str) -> Problem {
    Spec::parse(&spec.replace(';', "\n")).unwrap_or_else(|error| panic!("{error}")).problem
}

impl Shape {
    fn spec(&self, rest: &str) -> String {
        format!("{};{};{rest}", self.0, self.1).replace(';', "\n")
    }

    fn problem(&self, kernel: &str) -> Problem {
        problem(&self.spec(&format!("kernel {kernel};radius 1")))
    }

    fn whole(&self, kernel: &str) -> Problem {
        problem(&format!("{};kernel {kernel};radius 1", self.0))
    }

    /// Random points inside. With a `stretch` above 0, some lie on the box's faces, and some next to the boundary.
    fn points(&self, count: usize, stretch: f64, random: &mut ChaCha8Rng) -> DMatrix<f64> {
        let whole = self.whole("gaussian(1)");
        let mut rows: Vec<Vec<f64>> = Vec::new();
        while rows.len() < count {
            let coordinate = |axis: &rbf_bounds::Axis| {
                let share = random.random_range(-stretch..1.0 + stretch).clamp(0.0, 1.0);
                axis.lower().to_f64() + share * axis.side().to_f64()
            };
            let mut outside: Vec<f64> = whole.domain().axes().iter().map(coordinate).collect();
            if self.2(&outside) > 1e-9 {
                rows.push(outside);
            } else if stretch > 0.0 && !rows.is_empty() && random.random_bool(0.3) {
                let mut inside = rows[random.random_range(0..rows.len())].clone();
                for _ in 0..20 {
                    let middle: Vec<f64> =
                        inside.iter().zip(&outside).map(|(a, b)| (a + b) / 2.0).collect();
                    if self.2(&middle) > 1e-9 { inside = middle } else { outside = middle }
                }
                rows.push(inside);
            }
        }
        DMatrix::from_fn(count, whole.dimension(), |i, axis| rows[i][axis])
    }

    /// The largest power function of some points that is seen inside.
    fn error(&self, kernel: &str, design: DMatrix<f64>, random: &mut ChaCha8Rng) -> f64 {
        let solver = Solver::new(&self.whole(kernel), design).unwrap();
        solver.power(self.points(20_000, 0.05, random)).unwrap().into_iter().fold(0.0, f64::max)
    }

    fn holds(&self, points: &DMatrix<f64>) -> bool {
        points.row_iter().all(|row| self.2(&Vec::from_iter(row.iter().copied())) > -1e-15)
    }
}

const CASES: [(Shape, &str); 13] = [
    (SIMPLEX, "gaussian(1)"),
    (DISC, "gaussian(1.5)"),
    (DISC, "exponential(1)"),
    (RING, "matern(9/2, 1)"),
    (ELL, "polyharmonic(2)"),
    (WAVE, "imq(1)"),
    (TRIANGLE, "gaussian(0.7)"),
    (TRIANGLE, "polyharmonic(3)"),
    (TRIANGLE, "gaussian(0.4);trend quadratic"),
    (TRIANGLE, "brownian"),
    (TWO_INTERVALS, "matern(5/2, 0.5)"),
    (SIMPLEX, "matern(3/2, 0.5)"),
    (WEDGE, "gaussian(1.5)"),
];

#[test]
fn given_points_are_bracketed_tightly_and_any_cells_hold() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (shape, kernel) in CASES {
        let (problem, points) = (shape.problem(kernel), shape.points(25, 0.02, &mut random));
        let points = DMatrix::from_rows(&Vec::from_iter(
            (0..25)
                .filter(|&i| (0..i).all(|j| points.row(i) != points.row(j)))
                .map(|i| points.row(i)),
        ));
        let design = Design::from_matrix(problem.domain(), &points).unwrap();
        let seen = shape.error(kernel, points, &mut random);
        let bracket = Engine::new(&problem).bracket(Quantity::E2(Samples::Points(design.clone())));
        let [lower, upper] = bracket.unwrap().interval().to_f64();
        let name = format!("{} for {kernel}: {lower} {seen} {upper}", shape.1);
        let missed = if problem.dimension() > 3 { 1.3 } else { 1.1 };
        assert!(seen <= upper && lower <= missed * seen && upper <= missed * lower, "{name}");

        // Coarse cells lean hardest on the bounds between their corners.
        for depth in (2..=12).step_by(2) {
            let axis = |level: usize| (level % problem.dimension()) as u8 + 1;
            let halved = |half: Vec<u8>, level| [&[axis(level)], &half[..], &half[..]].concat();
            let (design, partition) = (design.clone(), Partition((0..depth).fold(vec![0], halved)));
            let (bits, unit, smoothing) = (53, seen.log2() as i32, Smoothing::default());
            let fact = match problem.trend() {
                None => derive(&problem, DesignCover { design, bits, unit, smoothing, partition }),
                _ => derive(&problem, GeneralCover { design, bits, unit, ridge: 0.0, partition }),
            };
            let bound = fact.map_or(f64::INFINITY, |fact| fact.value().to_f64());
            assert!(
                bound >= seen.max(lower) && (depth < 12 || bound.is_finite()),
                "{name}: {bound}"
            );
        }
    }
}

#[test]
fn the_best_design_lies_inside_and_is_bracketed_closely() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (shape, kernel) in CASES.into_iter().filter(|case| case.0.0 != WEDGE.0) {
        let bracket = Engine::new(&shape.problem(kernel)).bracket(Quantity::e2(20)).unwrap();
        let ([lower, upper], points) =
            (bracket.interval().to_f64(), design_of(&bracket.upper).to_matrix());
        assert!(points.nrows() <= 20 && shape.holds(&points), "{points}");
        let seen = shape.error(kernel, points, &mut random);
        let name = format!("{} for {kernel}: {lower} {seen} {upper}", shape.1);
        assert!(lower <= seen && seen <= upper && upper <= 2.0 * lower, "{name}");
    }
}

/// The roots of the eigenvalues of Matérn's kernel with ν = 3/2, for the mean over some points.
fn widths(points: &DMatrix<f64>, length: f64) -> Vec<f64> {
    let gram = DMatrix::from_fn(points.nrows(), points.nrows(), |i, j| {
        let r = 3f64.sqrt() * (points.row(i) - points.row(j)).norm() / length;
        (1.0 + r) * (-r).exp() / points.nrows() as f64
    });
    let mut values: Vec<f64> = gram.symmetric_eigenvalues().iter().map(|x| x.sqrt()).collect();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

#[test]
fn boxes_inside_and_around_bracket_the_width_in_mean_square() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (shape, area) in [(DISC, PI), (ELL, 3.0), (TRIANGLE, 0.5)] {
        let widths = widths(&shape.points(500, 0.0, &mut random), 0.6);
        for (norm, factor) in [("rms", 1.0), ("L2", f64::sqrt(area))] {
            let mut engine = Engine::new(&shape.problem(&format!("matern(3/2, 0.6);norm {norm}")));
            for count in [0, 10] {
                let [lower, upper] =
                    engine.bracket(Quantity::width(count)).unwrap().interval().to_f64();
                let truth = factor * widths[count as usize];
                let name = format!("{} in {norm}: {lower} {truth} {upper}", shape.1);
                assert!(lower <= truth && truth <= upper && upper <= 5.0 * lower, "{name}");
            }
        }
    }
}

#[test]
fn the_spectral_tail_takes_the_volume_of_the_region() {
    let tail = |spec: String| {
        let step = rbf_bounds::rules::SpectralTail { count: 1000.into() };
        derive(&problem(&format!("{spec};kernel matern(3/2, 0.3);radius 1")), step).unwrap()
    };
    let same_area = tail("domain [0, 1] x [0, pi]".to_owned()).value().to_f64();
    let ratio = tail(DISC.spec("")).value().to_f64() / same_area;
    assert!((0.99..=1.0).contains(&ratio), "{ratio}");
}

fn ends(spec: String) -> Vec<[f64; 2]> {
    let json = run_spec(spec, &["--format", "json"]).json();
    let results = json["results"].as_array().unwrap();
    results.iter().map(|result| ["lower", "upper"].map(|name| end(result, name))).collect()
}

#[test]
fn a_region_that_is_a_box_agrees_with_that_box() {
    let queries = "radius 1;e2(12);width(12);e1(12);k(0.2);n(0.2)";
    for rest in [
        "kernel exponential(2)",
        "kernel gaussian(0.4);noise 0.05 l2",
        "kernel matern(3/2, 0.7);noise 0.02",
        "kernel brownian;norm L2",
        "kernel brownian;noise 0.05 sd",
    ] {
        let cut = format!("domain x in [0, 2];where 0.5 <= x <= 1.5;{rest};{queries}");
        let own = format!("domain [0.5, 1.5];{rest};{queries}");
        let [cut, own] = [cut, own].map(|spec| ends(spec.replace(';', "\n")));
        for (cut, own) in cut.iter().zip(&own) {
            assert!(cut[0] <= own[1] && own[0] <= cut[1], "{rest}: {cut:?} {own:?}");
            assert!(cut[0] >= 0.3 * own[0], "{rest}: {cut:?} {own:?}");
        }
    }
}

#[test]
fn a_tiny_region_is_answered() {
    let within = |square: f64| {
        let spec = format!(
            "{SQUARE};where x^2 + y^2 <= {square:e};kernel matern(3/2, 0.5);radius 1;e2(5)"
        );
        ends(spec.replace(';', "\n"))[0]
    };
    // The error falls as the radius to the power 3/2, so by 10^4.5 from one region to the other.
    let ([lower, upper], tiny) = (within(1e-6), within(1e-12));
    assert!(
        upper < 2.0 * lower && (lower / 4.0..upper).contains(&(tiny[0] * 10f64.powf(4.5))),
        "{tiny:?}"
    );
}

#[test]
fn a_known_function_is_measured_on_the_region_alone() {
    for (norm, size) in [("sup", 2f64.sqrt()), ("L2", (PI / 2.0).sqrt()), ("rms", 0.5f64.sqrt())] {
        let rest = "kernel gaussian(1);function f(x, y) = x + y;e1(f, 0);e1(f, 8)";
        let found = ends(DISC.spec(&format!("norm {norm};{rest}")));
        assert!(
            found[0][0] <= size && size <= found[0][1] && found[0][1] <= 1.02 * size,
            "{found:?}"
        );
        assert!(found[1][1] <= 0.05 * size, "{found:?}");
    }
}

#[test]
fn designs_and_their_batches_lie_inside() {
    for shape in [RING, SIMPLEX] {
        let mut engine = Engine::new(&shape.problem("matern(3/2, 0.5)"))
            .with_budget(Budget::default().with_effort(0.3));
        let first = engine.design(DesignGoal::Points(10), None).unwrap();
        let given = design_of(&first.error.as_ref().unwrap().upper);
        let second = engine.design(DesignGoal::Points(20), Some(given)).unwrap();
        let error =
            |batch: &rbf_bounds::Designed| batch.error.as_ref().unwrap().upper.value().to_f64();
        assert!(error(&second) < 0.9 * error(&first));
        for (batch, count) in [(first, 10), (second, 20)] {
            let points = batch.to_matrix().unwrap();
            assert!(points.nrows() == count && shape.holds(&points), "{points}");
        }
    }
}

#[test]
fn a_fit_keeps_its_region() {
    let (folder, mut random) = (Folder::new(), ChaCha8Rng::seed_from_u64(4));
    // The function is a neuron at the corner that the disc leaves out, so its norm is 1.
    let truth = |x: f64, y: f64| (-((x - 1.0).powi(2) + (y - 1.0).powi(2)) / 2.0).exp();
    let points = DISC.points(40, 0.02, &mut random);
    let row = |p: nalgebra::MatrixView1xX<f64, _, _>| {
        format!("{},{},{:.7}\n", p[0], p[1], truth(p[0], p[1]))
    };
    let table = "x,y,z\n".to_owned() + &points.row_iter().map(row).collect::<String>();
    let prior = "kernel gaussian(1);radius 1.1;noise 1e-6";
    folder.write("runs.csv", &table).write("disc.rbf", DISC.spec(prior));
    folder.write("box.rbf", format!("{SQUARE};{prior}").replace(';', "\n"));
    let error = |name: &str| {
        let fit =
            folder.run_line(&format!("fit runs.csv --target z --spec {name}.rbf -o {name}.json"));
        assert_eq!(fit.code, 0, "{fit:?}");
        let checked = folder.run_line(&format!("check {name}.json --format json")).json();
        end(&checked["targets"][0], "error_bound")
    };
    let (own, whole) = (error("disc"), error("box"));
    assert!(own < whole / 2.0, "{own} {whole}");

    let others = DISC.points(2000, 0.05, &mut random);
    let rows: String = others.row_iter().map(|p| format!("{},{}\n", p[0], p[1])).collect();
    folder.write("new.csv", format!("x,y\n0.6,0.8\n0.6,0.80001\n{rows}"));
    let predicted = folder.run_line("predict disc.json new.csv").stdout;
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = predicted.lines().skip(1).map(cells).collect();
    assert!(rows[0][4].is_finite() && rows[1][4].is_infinite(), "{:?}", &rows[..2]);
    let widest =
        rows[2..].iter().map(|row| (row[4] - row[2]).max(row[2] - row[3])).fold(0.0, f64::max);
    assert!(widest <= own && own <= 1.5 * widest, "{widest} {own}");
    assert!(rows[2..].iter().all(|row| (row[3]..=row[4]).contains(&truth(row[0], row[1]))));

    folder.write("ask.rbf", "model \"disc.json\"\nmaximum(z)");
    let result = &folder.run_line("ask.rbf --format json").json()["results"][0];
    let highest = truth(0.5f64.sqrt(), 0.5f64.sqrt());
    let [lower, upper] = ["lower", "upper"].map(|name| end(result, name));
    assert!(lower <= highest && highest <= upper && upper - lower <= 3.0 * own + 0.01, "{result}");
    let runs = folder.run_line("design --model disc.json --maximise z --points 3").stdout;
    assert!(
        runs.lines().count() > 1 && runs.lines().skip(1).all(|line| squares(&cells(line)) <= 1.0)
    );
    let header = folder.run_line("export disc.json").stdout;
    assert!(header.contains("the bounds hold only where x^2 + y^2 <= 1"), "{header}");

    folder.write("ask.rbf", "model \"disc.json\"\naverage(z)");
    assert!(folder.run_line("ask.rbf").stderr.contains("for a model with a `where` statement"));
    folder.write("runs.csv", table + "0.8,0.8,1\n");
    let refused = folder.run_line("fit runs.csv --target z --spec disc.rbf -o again.json");
    assert!(
        refused
            .stderr
            .contains("line 42 lies outside the domain: it does not satisfy `x^2 + y^2 <= 1`")
    );
}

#[test]
fn a_region_prints_as_a_spec_that_reads_back() {
    for (spec, domain) in [
        ("domain [0, 1]^2;WHERE 1/4 ≤ x1*x2 < x2", "[0, 1]^2 where x1*x2 >= 0.25 and x1*x2 < x2"),
        (
            "domain \"Temp (K)\" in [0, 2], θ in [0, 1], c in {a, b};where \"Temp (K)\" >= θ",
            "\"Temp (K)\" in [0, 2], \"θ\" in [0, 1], c in {\"a\", \"b\"} where \"θ\" <= \"Temp (K)\"",
        ),
        (
            "where g(x) <= top;domain x in [0, pi];let top = 1/2;function g(t) = sin(t)",
            "x in [0, pi] where sin(x) <= 0.5",
        ),
        ("domain x in [0, 1], y in [0, 1];where x + y <= 2", "x in [0, 1], y in [0, 1]"),
        ("domain x in [0.1, 1];where sqrt(x - 0.1) > 0", "x in [0.1, 1] where sqrt(x - 0.1) > 0"),
        ("domain [0, 1];let where = 2;where * 3", "[0, 1]"),
    ] {
        let read = problem(&format!("{spec};kernel gaussian(1);radius 1"));
        assert_eq!(read.domain().to_string(), domain);
        assert_eq!(problem(&read.to_spec()), read);
    }
}

#[test]
fn a_point_on_the_boundary_is_judged_exactly() {
    let holds = |constraint: &str, point: [&str; 2]| {
        let own = problem(&format!("{SQUARE};where {constraint};kernel gaussian(1)"));
        Design::new(own.domain(), point.map(|x| x.parse().unwrap()).into()).is_ok()
    };
    assert!(holds("x^2 + y^2 <= 1", ["3/5", "4/5"]) && !holds("x^2 + y^2 < 1", ["3/5", "4/5"]));
    assert!(holds("sqrt(x^2 + y^2) <= 1", ["3/5", "4/5"]) && holds("x + y >= 1", ["3/10", "7/10"]));
    assert!(!holds("x + y <= 1", ["3/10", "7000000000000000000000001/10000000000000000000000000"]));
}

#[test]
fn a_fault_in_a_region_is_named_in_place() {
    for (lines, line, message) in [
        ("where x + y >= 3", 3, "the region is empty"),
        ("where x^2 + y^2 <= 1/4;where x >= 0.6", 4, "the region is empty"),
        ("where 1 <= 0", 3, "the region is empty"),
        ("where x + y >= 2", 3, "leaves no volume"),
        ("where x <= y;where y <= x", 4, "leaves no volume"),
        ("where x + y = 1", 3, "an equation leaves no volume"),
        ("where x <= y >= 0", 3, "must point the same way"),
        ("where y/x <= 2", 3, "`1/x` is not proved to have a value"),
        ("where x/x + y <= 1", 3, "`1/x` is not proved to have a value"),
        (
            "function f(t) = sqrt(t)^2;where f(x) <= 1/2",
            4,
            "`sqrt(x)` is not proved to have a value",
        ),
        ("symbol a;where x <= a", 4, "`a` is not one of those"),
        ("where x <= z", 3, "unknown name `z`"),
        ("radius 1;where x <= e2(3)", 4, "but this is a query"),
        ("where x < 0.5 and y < 0.5", 3, "for each inequality"),
        ("where x + y", 3, "the line ends too early"),
    ] {
        let run = run_spec(format!("{SQUARE};kernel gaussian(1);{lines}").replace(';', "\n"), &[]);
        let is_named =
            run.stderr.contains(message) && run.stderr.contains(&format!("spec.rbf:{line}:"));
        assert!(run.code != 0 && is_named, "{lines}: {}", run.stderr);
    }
    let run = run_spec("domain c in {a, b}, x in [0, 1]\nkernel gaussian(1)\nwhere c <= x", &[]);
    assert!(run.stderr.contains("`c` is not one of those"), "{run:?}");
}
