//! `--report` and `--plot`, and the formats of every table.

use std::fs;

use nalgebra::dmatrix;
use rbf_bounds::approx::Budget;
use rbf_bounds::kernel::Kernel;
use rbf_bounds::network::{Data, Fit, Size, Validation};
use rbf_bounds::problem::{Domain, Problem};

use crate::common::BROWNIAN;
use crate::program::Folder;

const SWEEP: &str = "sweep --task robot --samples 10,20,40,80 --hidden 2,3,5,8 --repeats 2 \
                     --epochs 5 --test-samples 50 -o runs.csv";

fn with_spec(queries: &str) -> Folder {
    let folder = Folder::new();
    let row = |i: u8| format!("{},{}\n", f64::from(i) / 10.0, (f64::from(i) / 20.0).sin());
    let rows: String = (1..10).map(row).collect();
    folder
        .write("spec.rbf", format!("{BROWNIAN}{queries}"))
        .write("data.csv", format!("x,y\n{rows}"));
    folder
}

/// The plot and the report of a command, which must print the same with them as without.
fn pictures(folder: &Folder, command: &str) -> [String; 2] {
    let plain = folder.run_line(command);
    let drawn = folder.run_line(&format!("{command} --plot p.svg --report r.html"));
    assert_eq!((drawn.code, &drawn.stdout), (0, &plain.stdout), "{drawn:?}");
    let files = ["p.svg", "r.html"].map(|name| folder.read(name));
    for file in &files {
        assert!(
            ["NaN", "<script", "href", "src="].iter().all(|word| !file.contains(word)),
            "{file}"
        );
    }
    assert!(files[0].starts_with("<svg") && files[1].contains("<table>"));
    files
}

fn titles(svg: &str) -> Vec<&str> {
    svg.lines().filter_map(|line| line.strip_prefix("<title>")?.strip_suffix("</title>")).collect()
}

fn attribute(element: &str, name: &str) -> f64 {
    element
        .split(&format!(" {name}='"))
        .nth(1)
        .unwrap()
        .split('\'')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_spec_gets_its_brackets_its_plan_and_its_design() {
    let folder = with_spec("e2(0..5)\ne1(2, 4)\nplan(0.2, cost = neurons + samples)");
    let [plot, report] = pictures(&folder, "spec.rbf");
    let starts = ["Proved error", "Proved error", "Samples and neurons", "The design behind plan"];
    assert_eq!(titles(&plot).len(), starts.len());
    assert!(titles(&plot).iter().zip(starts).all(|(title, start)| title.starts_with(start)));
    assert!(plot.contains("proved enough") && plot.contains("proved too little"));
    assert!(report.contains("<td>e2(5)</td>") && report.matches("<figure>").count() == 4);
}

#[test]
fn brackets_lie_at_their_ticks() {
    let [plot, _] = pictures(&with_spec("k(0.05)"), "spec.rbf");
    let tick = |label: &str| plot.lines().find(|line| line.ends_with(&format!(">{label}</text>")));
    let dot = plot.split("<circle").nth(1).unwrap();
    // 100 samples of Brownian motion give this error. A label's baseline is 4 below its tick.
    assert!((attribute(dot, "cx") - attribute(tick("100").unwrap(), "x")).abs() < 0.2);
    assert!((attribute(dot, "cy") + 4.0 - attribute(tick("0.05").unwrap(), "y")).abs() < 0.2);
}

#[test]
fn formulas_have_a_table_but_no_picture() {
    let [plot, report] = pictures(&with_spec("symbol k\ne2(k)"), "spec.rbf");
    assert!(plot.contains("nothing to draw") && report.contains("sqrt"));
}

#[test]
fn a_design_shows_given_and_new_points() {
    let folder = with_spec("");
    folder.write("given.csv", "x1\n0.25\n0.5\n");
    let [plot, _] = pictures(&folder, "design spec.rbf --points 3 --given given.csv");
    assert!(plot.contains("given points: 2") && plot.contains("new points: 3"));
    assert!(plot.contains("it is an estimate"));
}

#[test]
fn a_held_out_row_is_predicted_by_the_others() {
    let problem = Problem::new(Domain::unit_cube(1).unwrap(), Kernel::Brownian).unwrap();
    let data = Data::new(dmatrix![0.25; 0.5; 0.75], dmatrix![1.0; 4.0; 9.0]).unwrap();
    let fit = Fit::new(&problem, &data, Size::Full, &Budget::default()).unwrap();
    let rows = Validation::of(&fit, &data, &Budget::default()).remove(0).held_out;
    // This kernel joins the samples by straight lines from the origin, and is level after the last.
    for [value, expected] in [[1.0, 2.0], [4.0, 5.0], [9.0, 4.0]] {
        assert!(
            rows.iter().any(|row| row[0] == value && (row[1] - expected).abs() < 1e-9),
            "{rows:?}"
        );
    }
}

#[test]
fn names_stay_text() {
    let folder = with_spec("");
    let data = folder.read("data.csv");
    folder.write("data.csv", data.replace("x,y", "</svg>&\u{1}b,<script>"));
    for file in pictures(&folder, "fit data.csv --target <script> --spec spec.rbf") {
        assert!(file.contains("&lt;script&gt; against &lt;/svg&gt;&amp;\u{fffd}b"), "{file}");
        assert!(file.contains("proved band") && file.contains("Held-out residuals"));
    }
}

#[test]
fn a_fit_shows_each_category_and_the_rows_that_it_did_not_use() {
    let row = |i: u32| {
        let value = f64::from(i % 2) + (f64::from(i) / 9.0).sin();
        let metal = ["tin", "zinc"][i as usize % 2];
        format!("2024-01-{:02},{metal},{}\n", i / 2 + 1, if i == 21 { -9999.0 } else { value })
    };
    let folder = Folder::new();
    folder.write(
        "data.csv",
        format!("day,metal,y\n2024-01-01,tin,\n{}", (0..60).map(row).collect::<String>()),
    );
    let [plot, report] = pictures(&folder, "fit data.csv --target y");
    let curves = plot.split("<title>").find(|chart| chart.starts_with("y against day")).unwrap();
    assert!(
        [">tin<", ">zinc<", ">2024-01-", "set aside"].iter().all(|it| curves.contains(it)),
        "{curves}"
    );
    for part in
        ["missing target: 1 (line 2)", ">24</td>", ">-9999</td>", "day = 2024-01-11, metal = zinc"]
    {
        assert!(report.contains(part), "{part}");
    }
}

#[test]
fn runs_get_their_model_and_cost() {
    let folder = Folder::new();
    for command in [SWEEP, "size runs.csv"] {
        let [plot, _] = pictures(&folder, command);
        assert_eq!(titles(&plot)[0], "Measured and modelled error");
        assert!(plot.contains("cost = samples*hidden") && plot.contains("Estimates, not proofs"));
    }
}

#[test]
fn a_picture_replaces_no_other_file() {
    let folder = with_spec("e2(3)");
    for (command, cause) in [
        ("spec.rbf --plot spec.rbf", "would replace"),
        ("spec.rbf --plot a --report ./a", "two outputs"),
        ("design spec.rbf --points 2 -o a --plot a", "two outputs"),
        ("fit data.csv --target y --report data.csv", "would replace"),
        ("spec.rbf --plot none/a.svg", "folder"),
        ("spec.rbf --plot -", "needs a file"),
    ] {
        let run = folder.run_line(command);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{run:?}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn every_table_comes_as_csv_and_as_latex() {
    let folder = with_spec("e2(3)");
    let design = "design spec.rbf --points 2 -o points.csv";
    for command in ["spec.rbf", design, "fit data.csv --target y", SWEEP, "size runs.csv"] {
        let [csv, latex] = ["csv", "latex"]
            .map(|format| folder.run_line(&format!("{command} --format {format}")).stdout);
        let rows: Result<Vec<_>, _> = csv::Reader::from_reader(csv.as_bytes()).records().collect();
        assert!(rows.unwrap()[0].len() > 1, "{command}");
        assert!(
            latex.contains("\\begin{tabular}") && latex.ends_with("\\end{tabular}\n"),
            "{command}"
        );
    }
}
