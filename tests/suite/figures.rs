//! Questions to a model: `maximum`, `minimum` and `average`, and the runs that narrow them.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rbf_bounds::rules::{Fact, FigureBound, FigureMethod, Order, Side, Step, Transfer, Trivial};
use rbf_bounds::{
    Answer, Bracket, Budget, Data, Engine, FigureKind, Fit, ModelFile, Size, Spec, Verdict,
    evaluate,
};
use rug::Float;

use crate::common::end;
use crate::program::Folder;

/// The model of some samples, and its proved error.
fn fitted(spec: &str, points: &DMatrix<f64>, values: &DVector<f64>) -> (ModelFile, f64) {
    let data = Data::new(points, DMatrix::from_column_slice(values.len(), 1, values.as_slice()));
    let (problem, budget) =
        (Spec::parse(spec).unwrap().problem, Budget::default().with_effort(0.1));
    let fit = Fit::new(&problem, &data.unwrap(), Size::Full, &budget).unwrap();
    let error = fit.findings[0].error_bound.as_ref().unwrap().value();
    (ModelFile::of(fit.model, &["y"]), error)
}

fn ask(model: &ModelFile, questions: &str) -> Vec<Answer> {
    evaluate(&Spec::about(model, questions).unwrap(), &Budget::default().with_effort(0.25))
        .unwrap()
        .answers
}

fn figures(model: &ModelFile) -> [Bracket; 3] {
    let mut answers = ask(model, "maximum(y)\nminimum(y)\naverage(y)").into_iter();
    [(); 3].map(|()| match answers.next() {
        Some(Answer::Bracket(bracket)) => bracket,
        other => panic!("{other:?}"),
    })
}

fn ends(bracket: &Bracket) -> [f64; 2] {
    bracket.interval().outward().unwrap()
}

fn scattered(count: usize, dimension: usize, seed: u64) -> DMatrix<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(count, dimension, |_, _| random.random())
}

/// Brownian motion through (1/2, 1) and (1, 1/2), less 5.
fn tent() -> ModelFile {
    let spec = "domain [0, 1]\nkernel brownian\nradius 2\nmean -5";
    fitted(spec, &DMatrix::from_vec(2, 1, vec![0.5, 1.0]), &DVector::from_vec(vec![-4.0, -4.5])).0
}

#[test]
fn the_figures_of_brownian_motion_are_their_closed_forms() {
    // The broken line has the squared norm 5/2, and between two samples P² is t(1/2 − t)/(1/2).
    let spread = 1.5f64.sqrt();
    let band = |x: f64, side: f64| {
        let (line, t) = if x < 0.5 { (2.0 * x, x) } else { (1.5 - x, x - 0.5) };
        line - 5.0 + side * spread * (t * (1.0 - 2.0 * t)).sqrt()
    };
    let grid = || (0..=100_000).map(|i| f64::from(i) / 1e5);
    let highest = grid().map(|x| band(x, 1.0)).fold(f64::MIN, f64::max);
    let lowest = grid().map(|x| band(x, -1.0)).fold(f64::MAX, f64::min);
    let half = spread * (2.0 * 0.125 / 12.0f64).sqrt();
    let truths = [[-4.0, highest], [lowest, -5.0], [-4.375 - half, -4.375 + half]];
    for (bracket, [lower, upper]) in figures(&tent()).iter().zip(truths) {
        let ([low, high], slack) = (ends(bracket), 0.1 * (upper - lower));
        assert!((lower - slack..=lower).contains(&low), "{bracket:?}, not {lower}");
        assert!((upper..=upper + slack).contains(&high), "{bracket:?}, not {upper}");
    }
}

/// For exact samples some function attains each end of each band, so no bracket may cut into one.
#[test]
fn a_maximum_holds_every_band_and_is_within_twice_the_error() {
    let cases = [
        (1, "exponential(0.5)", 12),
        (2, "imq(0.6)", 25),
        (2, "wendland(1, 2)", 25),
        (3, "gaussian(0.7)", 50),
        (5, "matern(5/2, [1, 2, 3, 4, 9])", 60),
        (8, "gaussian([1, 2, 2, 3, 5, 9, 9, 20]) + 0.01 * matern(3/2, 8)", 80),
        (
            20,
            "gaussian([1, 1, 2, 4, 8, 9, 9, 9, 9, 9, 20, 20, 20, 20, 20, 40, 40, 40, 40, 40])",
            120,
        ),
    ];
    for (dimension, kernel, count) in cases {
        let points = scattered(count, dimension, 1);
        let value =
            |x: &[f64]| (3.0 * x[0]).sin() - 0.5 * (x[x.len().min(2) - 1] - 0.4).powi(2) - 7.0;
        let values = DVector::from_fn(count, |i, _| value(points.row(i).transpose().as_slice()));
        let spec = format!("domain [0, 1]^{dimension}\nkernel {kernel}\nradius 25\nmean -6.5");
        let (model, error) = fitted(&spec, &points, &values);
        let probes = scattered(3000, dimension, 2).map(|x| (1.6 * x - 0.3).clamp(0.0, 1.0));
        let band = |points| model.models[0].1.predict(points).unwrap().value.band.unwrap().ends();
        let [lowest, highest] = band(probes);
        let [maximum, minimum, _] = figures(&model);
        let ([low, high], [least, most]) = (ends(&maximum), ends(&minimum));
        let case = format!("{kernel}: {maximum:?} {minimum:?}, with the error {error}");
        assert!(high >= highest.max() - 1e-6 && least <= lowest.min() + 1e-6, "{case}");
        assert!(low >= lowest.max() - 1e-3 && most <= highest.min() + 1e-3, "{case}");
        assert!(low <= band(maximum.at().unwrap().to_matrix())[0][0] + 1e-4, "{case}");
        assert!(most >= band(minimum.at().unwrap().to_matrix())[1][0] - 1e-4, "{case}");
        assert!((high - low).max(most - least) <= 2.0 * error, "{case}");
    }
}

/// The average of exp(−(x − t)²/2l²) over x in [0, 1].
fn bell_average(t: f64, length: f64) -> f64 {
    let erf = |x: f64| Float::with_val(64, x / length / 2f64.sqrt()).erf().to_f64();
    length * std::f64::consts::FRAC_PI_2.sqrt() * (erf(t) + erf(1.0 - t))
}

#[test]
fn an_average_is_the_band_of_the_integral() {
    for (lengths, count) in [(vec![0.03], 20), (vec![0.4, 0.05], 40), (vec![1.5; 12], 60)] {
        let (dimension, points) = (lengths.len(), scattered(count, lengths.len(), 3));
        let over_axes = |part: &dyn Fn(usize) -> f64| (0..dimension).map(part).product::<f64>();
        let gram = DMatrix::from_fn(count, count, |i, j| {
            over_axes(&|a| (-((points[(i, a)] - points[(j, a)]) / lengths[a]).powi(2) / 2.0).exp())
        });
        let values = &gram * DVector::from_fn(count, |i, _| (i as f64).sin() / 4.0);
        let means = DVector::from_fn(count, |i, _| {
            over_axes(&|a| bell_average(points[(i, a)], lengths[a]))
        });
        let whole = over_axes(&|a| {
            (0..4000).map(|i| bell_average((f64::from(i) + 0.5) / 4e3, lengths[a]) / 4e3).sum()
        });
        let factor = gram.cholesky().unwrap();
        let (weights, shares) = (factor.solve(&values), factor.solve(&means));
        let half = ((9.0 - weights.dot(&values)) * (whole - shares.dot(&means))).sqrt();
        let spec = format!("domain [0, 1]^{dimension}\nkernel gaussian({lengths:?})\nradius 3");
        let Answer::Bracket(average) = &ask(&fitted(&spec, &points, &values).0, "average(y)")[0]
        else {
            panic!()
        };
        for (end, side) in ends(average).into_iter().zip([-1.0, 1.0]) {
            let share = side * (end - weights.dot(&means)) / half;
            assert!(
                (0.9999..1.02).contains(&share),
                "{lengths:?}: {average:?} has {share} of {half}"
            );
        }
    }
}

/// The function has nearly the whole radius, and the noise pushes every reading the same way.
#[test]
fn every_kind_of_noise_leaves_the_true_figures_inside() {
    for (dimension, count) in [(1, 30), (4, 70)] {
        let (points, centre) = (scattered(count, dimension, 4), 0.62);
        let bell = |x: f64| (-((x - centre) / 0.8).powi(2) / 2.0).exp();
        let truths = [
            3.0,
            3.0 * bell(0.0).powi(dimension as i32),
            3.0 * bell_average(centre, 0.8).powi(dimension as i32),
        ];
        let root = (count as f64).sqrt();
        let noises = [
            ("0.01".to_owned(), 0.0099),
            (format!("{} l2", 0.01 * root), 0.0099),
            ("0.01 sd".to_owned(), 0.012),
        ];
        for ((noise, size), sign) in noises.into_iter().zip([1.0, -1.0, 1.0]) {
            let values = DVector::from_fn(count, |i, _| {
                3.0 * points.row(i).map(bell).product() + sign * size
            });
            let spec = format!(
                "domain [0, 1]^{dimension}\nkernel 4 * gaussian(0.8)\nradius 1.501\nnoise {noise}"
            );
            for (bracket, truth) in figures(&fitted(&spec, &points, &values).0).iter().zip(truths) {
                let [lower, upper] = ends(bracket);
                assert!(
                    lower <= truth && truth <= upper && upper - lower < 0.7,
                    "{spec}: {bracket:?}, {truth}"
                );
            }
        }
    }
}

#[test]
fn extremes_carry_over_to_categories_and_through_a_logarithm() {
    let prior = "domain [0, 1] x {\"a\", \"b\", \"c\"}\nkernel matern(5/2, [0.5, 1.5])\nradius 7";
    let at = |count: usize| {
        DMatrix::from_fn(3 * count, 2, |i, axis| {
            if axis == 0 { (i / 3) as f64 / (count - 1) as f64 } else { (i % 3) as f64 }
        })
    };
    let points = at(7);
    let value = |x: f64, kind: f64| (2.0 * (4.0 * x).sin() - (kind - 1.0).abs()).exp();
    let values = DVector::from_fn(21, |i, _| value(points[(i, 0)], points[(i, 1)]));
    let model = fitted(&format!("{prior}\ntransform log"), &points, &values).0;
    let [lowest, highest] = model.models[0].1.predict_band(at(2001)).unwrap().unwrap().ends();
    let [Answer::Bracket(maximum), Answer::Bracket(minimum)] =
        &ask(&model, "maximum(y)\nminimum(y)")[..]
    else {
        panic!()
    };
    let ([low, high], [least, most]) = (ends(maximum), ends(minimum));
    assert!(
        (1.0..1.03).contains(&(high / highest.max()))
            && (0.97..1.0).contains(&(least / lowest.min())),
        "{high} {least}"
    );
    assert!(
        (low / lowest.max() - 1.0).abs() < 2e-3 && (most / highest.min() - 1.0).abs() < 2e-3,
        "{low} {most}"
    );
    assert_eq!(maximum.at().unwrap().to_matrix()[1], 1.0);

    // Every function's average lies between those of the bands' ends.
    let [below, above] = ends(&figures(&model)[2]);
    let (least, most) = (lowest.mean(), highest.mean());
    assert!((0.95 * least..1.2 * least).contains(&below), "{below} against {least}");
    assert!((0.999 * most..1.05 * most).contains(&above), "{above} against {most}");
    let truth = at(2001).row_iter().map(|x| value(x[0], x[1])).sum::<f64>() / 6003.0;
    assert!(below <= truth && truth <= above, "{below} {truth} {above}");

    let model = fitted(&format!("{prior}\ntrend constant"), &points, &values.map(f64::ln)).0;
    let ([below, above], truth) = (ends(&figures(&model)[2]), (1.0 - 4f64.cos()) / 2.0 - 2.0 / 3.0);
    assert!(below <= truth && truth <= above && above - below < 0.1, "{below} {truth} {above}");
}

/// The middles of the cells of a grid on the square, and the grid's own nodes.
fn lattices() -> [DMatrix<f64>; 2] {
    [(100, 0.5), (101, 0.0)].map(|(count, shift): (usize, f64)| {
        DMatrix::from_fn(count * count, 2, |i, axis| {
            ([i / count, i % count][axis] as f64 + shift) / 1e2
        })
    })
}

/// The polynomials are far larger than the radius, and the parabola has its peak inside.
#[test]
fn a_trend_is_free_in_every_figure() {
    let bell = |x: f64, y: f64| (-((x - 0.3).powi(2) + (y - 0.8).powi(2)) / 0.32).exp();
    let cases = [
        ("gaussian(0.4)\ntrend constant\nradius 1.01", [900.0, 0.0, 0.0], 0.02),
        ("gaussian(0.4)\ntrend linear\nradius 1.01\nnoise 0.001 sd", [-7.0, 300.0, 0.0], 0.2),
        ("gaussian(0.4)\ntrend quadratic\nradius 1.01", [0.0, 500.0, -450.0], 0.02),
        ("matern(3/2, 0.8)\ntrend quadratic\nradius 6\nnoise 0.001", [0.0, 500.0, -450.0], 0.3),
        ("thinplate\nradius 12", [5.0, 80.0, 0.0], 1.0),
    ];
    for (prior, [constant, slope, bend], widest) in cases {
        let value = |x: &DMatrix<f64>| {
            DVector::from_fn(x.nrows(), |i, _| {
                let (x, y) = (x[(i, 0)], x[(i, 1)]);
                bell(x, y) + constant + slope * (x + y / 2.0) + bend * (x * x + y * y)
            })
        };
        let (points, [middles, nodes]) = (scattered(60, 2, 6), lattices());
        let (model, error) =
            fitted(&format!("domain [0, 1]^2\nkernel {prior}"), &points, &value(&points));
        let [[low, high], [least, most], [below, above]] = figures(&model).each_ref().map(ends);
        let case = format!(
            "{prior}: {low} {high}, {least} {most}, {below} {above}, with the error {error}"
        );
        let (top, bottom) = (value(&nodes).max(), value(&nodes).min());
        assert!(low <= top + 0.03 && top <= high && least <= bottom && bottom <= most, "{case}");
        let mean = value(&middles).mean() + bend * 2e-4 / 12.0;
        assert!(below - 1e-4 <= mean && mean <= above + 1e-4 && above - below < widest, "{case}");
        let allowed = if prior.ends_with("sd") { 6.0 } else { 2.1 } * error;
        assert!((high - low).max(most - least) <= allowed, "{case}");
        if !prior.contains("noise") {
            let [lowest, highest] = model.models[0].1.predict_band(nodes).unwrap().unwrap().ends();
            assert!(high >= highest.max() - 1e-6 && least <= lowest.min() + 1e-6, "{case}");
        }
        let figure = Spec::about(&model, "").unwrap().figure(FigureKind::Maximum, "y").unwrap();
        let runs = Engine::new(figure.problem()).runs_toward(&figure, 1, None).unwrap().to_matrix();
        assert!(runs.nrows() == 1 && value(&runs)[0] > low - 2.0 * allowed, "{case}: {runs}");
    }
}

/// The function is a bell with nearly the whole radius, whose peak lies between the rows.
#[test]
fn many_rows_give_figures_that_hold_and_are_tight() {
    let bell = |x: f64| (-((x - 0.62) / 0.3).powi(2) / 2.0).exp();
    let cases = [
        (2, "", 0.0, [1e-4, 1e-5]),
        (2, "trend quadratic\nnoise 0.001", 0.000_99, [0.03, 0.02]),
        (2, "noise 0.02 sd", 0.02, [0.25, 0.04]),
        (1, "transform log", 0.0, [1e-3, 1e-3]),
        (6, "", 0.0, [0.02, 1e-4]),
    ];
    for (dimension, prior, noise, widest) in cases {
        let (points, mut random) = (scattered(9000, dimension, 7), ChaCha8Rng::seed_from_u64(8));
        let is_logarithm = prior.contains("log");
        let scale = |f: f64| if is_logarithm { f.exp() } else { f };
        let values = DVector::from_fn(9000, |i, _| {
            let f: f64 = points.row(i).iter().take(2).map(|&x| bell(x)).product();
            scale(3.0 * f) + if random.random() { noise } else { -noise }
        });
        let lengths: Vec<f64> =
            (0..dimension).map(|axis| if axis < 2 { 0.3 } else { 1e4 }).collect();
        let spec =
            format!("domain [0, 1]^{dimension}\nkernel gaussian({lengths:?})\nradius 3.1\n{prior}");
        let (model, axes) = (fitted(&spec, &points, &values).0, dimension.min(2) as i32);
        let mean = match is_logarithm {
            true => {
                (0..9999).map(|i| scale(3.0 * bell((f64::from(i) + 0.5) / 9999.0)) / 9999.0).sum()
            }
            false => 3.0 * bell_average(0.62, 0.3).powi(axes),
        };
        let truths = [scale(3.0), scale(3.0 * bell(0.0).powi(axes)), mean];
        for (i, (bracket, truth)) in figures(&model).iter().zip(truths).enumerate() {
            let [lower, upper] = ends(bracket);
            assert!(
                lower <= truth && truth <= upper && upper - lower < widest[i / 2],
                "{spec}: {lower} {truth} {upper}"
            );
        }
    }
}

#[test]
fn a_case_on_many_rows_has_a_certificate_and_runs_toward_its_maximum() {
    let (points, folder) = (scattered(9000, 1, 9), Folder::new());
    let row = |(i, x): (usize, &f64)| {
        let (kind, height) = [("a", 1.0), ("b", 2.0), ("c", 1.5)][i % 3];
        format!("{x},{kind},{},{}\n", x.cos(), height * (3.0 * x).sin() + 9.0 * x)
    };
    let rows: String = points.iter().enumerate().map(row).collect();
    let prior = "domain x in [0, 1], kind in {\"a\", \"b\", \"c\"}\nkernel matern(3/2, [0.5, 1])\n\
                 trend linear\nradius 12";
    folder.write("rows.csv", format!("x,kind,other,y\n{rows}")).write("prior.rbf", prior);
    let run =
        folder.run_line("fit rows.csv --target other,y --spec prior.rbf --effort 0.125 -o m.json");
    assert_eq!(run.code, 0, "{run:?}");
    folder.write("case.rbf", "model \"m.json\"\nmaximum(y)\naverage(y)\nassert maximum(y) <= 9.29");
    let run = folder.run_line("case.rbf --json --effort 0.25 --certificate proof.json");
    let results = &run.json()["results"];
    assert_eq!((run.code, &results[2]["verdict"]), (0, &"proved".into()), "{run:?}");
    for (i, truth) in
        [9.0 + 2.0 * 3f64.sin(), 4.5 + (1.0 - 3f64.cos()) / 2.0].into_iter().enumerate()
    {
        let [lower, upper] = ["lower", "upper"].map(|side| end(&results[i], side));
        assert!(lower <= truth && truth <= upper && upper - lower < 0.01, "{run:?}");
    }
    let run = folder.run_line("design --model m.json --maximise y");
    assert!(run.stdout.starts_with("x,kind\n1,b\n"), "{run:?}");
    folder.write("less.rbf", "model \"m.json\"\nradius 0.1\nmaximum(y)");
    assert!(folder.run_line("less.rbf").stderr.contains("refute the radius"));

    std::fs::remove_file(folder.path().join("m.json")).unwrap();
    let checked = folder.run_line("check proof.json --json");
    assert_eq!((checked.code, &checked.json()["results"]), (0, results), "{checked:?}");
    let proof = folder.read("proof.json");
    let (before, after) = proof.split_once("\"boxes\":[\"").unwrap();
    for forged in [
        proof.replacen("\"target\":1", "\"target\":0", 1),
        proof.replace("\"target\":1", "\"target\":2"),
        proof.replace("\"count\":9000", "\"count\":90000"),
        format!("{before}\"boxes\":[\"{}", after.split_once("\",\"").unwrap().1),
    ] {
        assert!(forged != proof);
        assert_ne!(folder.write("forged.json", forged).run_line("check forged.json").code, 0);
    }
}

#[test]
fn figures_below_zero_enter_formulas_and_claims() {
    use Verdict::{Proved, Refuted, Undecided};
    let claims = [
        ("maximum(y) <= -3.6", Proved),
        ("maximum(y) >= 0", Refuted),
        ("maximum(y) <= -3.9", Undecided),
        ("maximum(y) - minimum(y) >= 0.99", Proved),
        ("minimum(y) <= average(y)", Proved),
        ("maximum(y)^2 <= 16.01", Proved),
        ("abs(minimum(y)) >= 4.99", Proved),
        ("maximum(y)/maximum(y) < 0", Refuted),
        ("maximum(y)^3/maximum(y)/maximum(y)^2 > 0", Proved),
        ("sqrt(maximum(y))^2 <= 0", Undecided),
        ("0*sqrt(maximum(y)) <= 1", Undecided),
        ("exp(log(average(y))) <= 1", Undecided),
        ("maximum(y) + e2(6) <= -3", Proved),
    ];
    let questions: String = claims.iter().map(|(claim, _)| format!("assert {claim}\n")).collect();
    for (answer, (claim, verdict)) in ask(&tent(), &questions).iter().zip(claims) {
        assert!(
            matches!(answer, Answer::Decision(found) if found.verdict == verdict),
            "{claim}: {answer:?}"
        );
    }
}

#[test]
fn no_other_rule_takes_or_gives_a_figure_and_no_method_serves_the_wrong_end() {
    let spec = Spec::about(&tent(), "").unwrap();
    let [maximum, average] =
        [FigureKind::Maximum, FigureKind::Average].map(|kind| spec.figure(kind, "y").unwrap());
    let derive =
        |step: Step, premises| Fact::derive(&spec.problem, step, premises, &Budget::default());
    let bound = |figure, side, method| {
        derive(FigureBound::new(figure, side, 1e-9, method).into(), Vec::new())
    };
    let plain = bound(&maximum, Side::Lower, FigureMethod::Radius).unwrap();
    assert!((plain.value().to_f64() + 7.0).abs() < 1e-12);
    assert!(
        derive(Trivial { quantity: maximum.clone().into(), side: Side::Lower }.into(), Vec::new())
            .is_err()
    );
    assert!(derive(Transfer.into(), vec![plain.clone()]).is_err());
    assert!(derive(Order { quantity: maximum.clone().into() }.into(), vec![plain]).is_err());

    let point = figures(&tent())[0].at().unwrap().clone();
    let methods = [
        (FigureMethod::Point(point), &maximum, vec![Side::Lower]),
        (FigureMethod::Corners(Default::default()), &maximum, vec![Side::Upper]),
        (
            FigureMethod::Cells {
                negligible: 1e-9,
                partition: Default::default(),
                depths: vec![9],
            },
            &maximum,
            vec![Side::Upper],
        ),
        (FigureMethod::Boxes(vec![Default::default()]), &maximum, vec![]),
        (FigureMethod::Lattice(vec![8]), &average, vec![Side::Lower, Side::Upper]),
        (FigureMethod::Quadrature(vec![9]), &average, vec![Side::Lower, Side::Upper]),
        (FigureMethod::Products { negligible: 1e-9 }, &average, vec![Side::Lower, Side::Upper]),
    ];
    for (method, own, sides) in methods {
        for (figure, side) in [&maximum, &average]
            .into_iter()
            .flat_map(|own| [(own, Side::Lower), (own, Side::Upper)])
        {
            let is_suited = figure == own && sides.contains(&side);
            assert_eq!(
                bound(figure, side, method.clone()).is_ok(),
                is_suited,
                "{method:?} {figure} {side:?}"
            );
        }
    }
    assert!(bound(&maximum, Side::Upper, FigureMethod::Corners("10".to_owned().into())).is_err());
}

/// Two targets, which get a kernel each.
fn plant() -> Folder {
    let row = |i: i32| {
        let x = f64::from(i) / 15.0;
        format!("{x},{},{}\n", 300.0 + (5.0 * x).sin() / 100.0, -(4.0 * (x - 0.3).powi(2)).ln_1p())
    };
    let folder = Folder::new();
    folder.write(
        "runs.csv",
        format!("load,heat,\"flow \"\"A\"\"\"\n{}", (0..=15).map(row).collect::<String>()),
    );
    let run = folder.run(&[
        "fit",
        "runs.csv",
        "--target",
        "heat,flow \"A\"",
        "--radius",
        "suggested",
        "-o",
        "m.json",
    ]);
    assert_eq!(run.code, 0, "{run:?}");
    folder
}

#[test]
fn a_safety_case_has_a_certificate_that_needs_no_model() {
    let folder = plant();
    folder.write(
        "case.rbf",
        "model \"m.json\"\nmaximum(heat, \"flow \"\"A\"\"\")\nassert maximum(heat) <= 300.011\n",
    );
    let run = folder.run_line("case.rbf --json --certificate proof.json");
    let results = &run.json()["results"];
    assert_eq!((run.code, &results[2]["verdict"]), (0, &"proved".into()), "{run:?}");
    for (result, truth, at) in [(&results[0], 300.01, 0.314), (&results[1], 0.0, 0.3)] {
        assert!(end(result, "lower") <= truth && truth <= end(result, "upper"), "{result}");
        assert!((result["at"][0].as_f64().unwrap() - at).abs() < 0.05, "{result}");
    }
    // Four digits would give 300 and 300.1.
    assert!(end(&results[0], "upper") - end(&results[0], "lower") < 1e-3, "{run:?}");

    std::fs::remove_file(folder.path().join("m.json")).unwrap();
    let checked = folder.run_line("check proof.json --json");
    assert_eq!((checked.code, &checked.json()["results"]), (0, results), "{checked:?}");
    let proof: serde_json::Value = folder.read("proof.json").parse().unwrap();
    for place in [
        "/files/models/m.json/targets/0/samples/values/4",
        "/steps/1/rule/FigureBound/readings/values/4",
    ] {
        let mut forged = proof.clone();
        *forged.pointer_mut(place).unwrap() = "300009/1000".into();
        assert_eq!(
            folder.write("forged.json", forged.to_string()).run_line("check forged.json").code,
            1,
            "{place}"
        );
    }
}

#[test]
fn a_question_that_a_model_cannot_answer_is_refused_with_the_cause() {
    let folder = plant();
    folder.write("prior.rbf", "domain [0, 1]\nkernel exponential\nmean 300");
    folder.run_line("fit runs.csv --inputs load --target heat --spec prior.rbf -o bare.json");
    let cases = [
        ("model \"m.json\"\nmaximum(haet)", "did you mean \"heat\"?"),
        ("model \"m.json\"\nmaximum()", "an argument is missing"),
        ("model \"m.json\"\nkernel gaussian\nmaximum(heat)", "the model states the kernel"),
        ("model \"m.json\"\nradius 1e-9\nassert maximum(heat) <= 0", "refute the radius"),
        ("model \"m.json\"\ne2(5)", "different specs"),
        (
            "model \"m.json\"\nfunction Maximum(x) = 0\nassert Maximum(1) <= 1",
            "both your function and the built-in",
        ),
        ("model \"bare.json\"\naverage(heat)", "radius"),
        ("model \"runs.csv\"\naverage(heat)", "is not a model"),
        ("model \"gone.json\"\naverage(heat)", "gone.json"),
        ("domain [0, 1]\nkernel brownian\nradius 1\nmaximum(y)", "the spec names none"),
    ];
    for (spec, cause) in cases {
        let run = folder.write("q.rbf", spec).run_line("q.rbf");
        assert!(run.code == 2 && run.stderr.contains(cause), "{spec}: {run:?}");
    }
    let own = "domain [0, 1]\nkernel brownian\nfunction average(a, b) = (a + b)/2\nlet model = 3\nmodel\nassert average(1, model) == 2";
    assert_eq!(folder.write("q.rbf", own).run_line("q.rbf").code, 0);
}

#[test]
fn runs_toward_a_maximum_narrow_it_and_stay_where_it_may_be() {
    let value = |x: f64, y: f64| (5.0 * x).sin() * (1.0 - (y - 0.7).powi(2)) + 0.3 * x;
    let (spec, mut points) =
        ("domain [0, 1]^2\nkernel gaussian([0.35, 0.9])\nradius 6", scattered(8, 2, 5));
    let mut widths = Vec::new();
    for _ in 0..7 {
        let values = DVector::from_fn(points.nrows(), |i, _| value(points[(i, 0)], points[(i, 1)]));
        let model = fitted(spec, &points, &values).0;
        let figure = Spec::about(&model, "").unwrap().figure(FigureKind::Maximum, "y").unwrap();
        let mut engine = Engine::new(figure.problem());
        let runs = engine.runs_toward(&figure, 3, None).unwrap().to_matrix();
        let [lower, upper] = ends(&engine.bracket(figure.into()).unwrap());
        assert!(lower <= 1.096_05 && 1.096_04 <= upper, "{lower} {upper}");
        let band = model.models[0].1.predict(&runs).unwrap().value.band.unwrap();
        assert!(runs.is_empty() || band.upper().min() >= lower, "{runs} {lower}");
        widths.push(upper - lower);
        points = DMatrix::from_rows(&points.row_iter().chain(runs.row_iter()).collect::<Vec<_>>());
    }
    assert!(widths[0] > 1.0 && widths[6] < 0.01, "{widths:?}");
}

#[test]
fn design_takes_its_problem_and_its_samples_from_a_model() {
    let folder = plant();
    let run = folder.run_line("design --model m.json --minimise heat --points 2");
    let points: Vec<f64> = run.stdout.lines().skip(1).map(|x| x.parse().unwrap()).collect();
    assert!(run.stdout.starts_with("load\n") && run.stderr.contains("minimum(heat)"), "{run:?}");
    assert!(!points.is_empty() && points.iter().all(|x| (x - 0.942).abs() < 0.05), "{run:?}");
    let run = folder.run_line("design --model m.json --maximise heat --error 0.01");
    assert_eq!((run.code, &*run.stdout), (0, "load\n"), "{run:?}");

    folder.write("prior.rbf", "domain [0, 1]\nkernel exponential\nmean 300\nradius 1");
    folder.run_line("fit runs.csv --inputs load --target heat --spec prior.rbf -o one.json");
    let run = folder.run_line("design --model one.json --points 15 -o more.csv");
    assert!(
        run.code == 0
            && run.stdout.contains("e2(31)")
            && folder.read("more.csv").starts_with("load\n"),
        "{run:?}"
    );
    for line in [
        "design --model one.json --maximise heat -o one.json",
        "design prior.rbf --maximise heat",
        "design --model one.json",
    ] {
        assert_eq!(folder.run_line(line).code, 2, "{line}");
    }
}
