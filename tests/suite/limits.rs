//! Input past each limit of docs/limits.md is refused by name, in little memory and processor time.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::program::Folder;

const PROBLEM: &str = "domain [0, 1]\nkernel gaussian\nradius 1\n";
const MOST_KILOBYTES: u32 = 200_000;
const MOST_PROCESSOR_SECONDS: u32 = 10;

/// A command that goes past a limit.
struct Case {
    /// The limit's row in docs/limits.md.
    row: &'static str,
    /// What the message must say.
    named: &'static str,
    line: &'static str,
    folder: Folder,
    code: i32,
}

impl Case {
    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Case {
        self.folder.write(name, contents);
        self
    }

    /// With a file of zeros, which takes no room on the disk.
    fn with_huge(self, name: &str, bytes: u64) -> Case {
        File::create(self.folder.path().join(name)).unwrap().set_len(bytes).unwrap();
        self
    }

    fn exiting(self, code: i32) -> Case {
        Case { code, ..self }
    }

    /// What is wrong with the refusal, if anything is.
    fn fault(&self) -> Option<String> {
        let caps = format!("ulimit -v {MOST_KILOBYTES} && ulimit -t {MOST_PROCESSOR_SECONDS}");
        let output = Command::new("sh")
            .args(["-c", &format!("{caps} && exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_bounds")])
            .args(self.line.split(' '))
            // Each thread reserves addresses for a stack and an arena, and the cap counts those.
            .envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")])
            .current_dir(self.folder.path())
            .output()
            .unwrap();
        let message = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        let is_refused = output.status.code() == Some(self.code)
            && message.contains(self.named)
            && message.len() < 3000;
        (!is_refused).then(|| format!("{}: {}\n{message:.3000}", self.row, output.status))
    }
}

fn command(row: &'static str, named: &'static str, line: &'static str) -> Case {
    Case { row, named, line, folder: Folder::new(), code: 2 }.with("spec.rbf", PROBLEM)
}

fn whole_spec(row: &'static str, named: &'static str, text: &str) -> Case {
    command(row, named, "spec.rbf").with("spec.rbf", text)
}

/// The usual problem, and then these lines.
fn spec(row: &'static str, named: &'static str, lines: &str) -> Case {
    whole_spec(row, named, &format!("{PROBLEM}{lines}"))
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Defines a0 as `first`, and each later name by `next`, in which `@` is the name before it.
fn chain(first: &str, next: &str, count: usize) -> String {
    let link = |i| format!("let a{} = {}", i + 1, next.replace('@', &format!("a{i}")));
    format!("{first}\n{}", joined(count, "\n", link))
}

fn specs() -> Vec<Case> {
    let kernel = |text: &str| format!("domain [0, 2000]\nkernel {text}");
    let long_formula = joined(200, " + ", |i| format!("exp(-{i}*r)"));
    let formula = "a formula, with every name written out";
    let combination = "a kernel, with every name written out";
    vec![
        command("a spec", "limit of 2 MiB", "spec.rbf").with_huge("spec.rbf", 4 << 30),
        spec("a line, without its comment", "limit of 50000", &["1"; 100_000].join("+")),
        spec("results of a spec", "limit of 100000", "e2(1..10^12)"),
        whole_spec("dimensions", "limit of 1000", "domain [0, 1]^1000000000\nkernel gaussian"),
        spec("`digits`", "limit of 10000", "digits 10001"),
        whole_spec("`nu`, `s`, `alpha`", "limit of 1000", &kernel("matern(1001, 1)")),
        whole_spec("`nu`, `s`, `alpha`", "limit of 1000", &kernel("anchored(10^9)")),
        whole_spec("`nu`, `s`, `alpha`", "limit of 1000", &kernel("korobov(10^9)")),
        whole_spec("the diagonal of the domain", "diagonal is 1000", &kernel("sobolev(20)")),
        whole_spec(
            "the formula of a kernel",
            "500 operations",
            &kernel(&format!("formula(g, 1)\nfunction g(r) = {long_formula}")),
        ),
        spec("rows of a covariance", "limit of 2000", "noise 1 l2 covariance = \"c.csv\"")
            .with("c.csv", "1\n".repeat(300_000)),
        whole_spec(
            "categories of an axis",
            "the limit is 64",
            &format!(
                "domain m in {{{}}}\nkernel gaussian",
                joined(65, ", ", |i| format!("\"c{i}\""))
            ),
        ),
        whole_spec(
            "terms of a trend",
            "limit of 500",
            "domain [0, 1]^40\nkernel gaussian\ntrend quadratic",
        ),
        spec(
            "inequalities of `where`",
            "limit of 100",
            &joined(120, "\n", |i| format!("where x1 >= 1/{}", i + 2)),
        ),
        spec("the thickness of a region", "thinner than 1e-8", "where 0.3 <= x1 <= 0.3 + 1e-12"),
        spec("a decimal", "20000 digits", &"1".repeat(20_001)),
        spec("a decimal", "±20000", "1e999999999999"),
        spec("the size of a constant", "2^±262144", "9^9^9^9"),
        spec("brackets inside brackets", "limit of 64", &"(".repeat(20_000)),
        spec("lists inside lists", "limit of 2", "let a = [[[1]]]"),
        spec(formula, "limit of 5000", &chain("symbol a0", "sin(@) + cos(@)", 60)),
        spec(formula, "limit of 200", &chain("symbol a0", "sin(@)", 300)),
        spec(combination, "2000 parts", &chain("let a0 = imq", "@ + @", 60)),
        spec(combination, "32 deep", &chain("let a0 = imq", "2 * @ + imq", 60)),
        spec(
            "distinct queries",
            "limit of 1000",
            &joined(1100, "\n", |i| format!("let a{i} = e2({i})")),
        ),
        spec(
            "a chain of definitions",
            "limit of 16",
            &(joined(60, "\n", |i| format!("let a{i} = a{}", i + 1)) + "\nlet a60 = 1"),
        ),
        spec("recursion", "recursion", "function f(x) = f(x - 1)"),
        spec("simplifying", "limit of 5000000", &"3^80000 / 7^40000\n".repeat(10_000)),
        spec("samples of a query", "has 2 rows", "noise 1 l2 covariance = [1, 2]\ne2(10^9)"),
        command("points that", "limit is 1000000000", "design spec.rbf --points 1000000001"),
        command("points that", "limit is 1000000000", "design spec.rbf --error 1e-9")
            .with("spec.rbf", PROBLEM.replace("gaussian", "brownian")),
        command("`--effort`", "1024", "spec.rbf --effort 1025"),
        command("`--threads`", "1024", "spec.rbf --threads 1025"),
    ]
}

/// A certificate in which each step rests on the one before.
fn certificate(row: &'static str, named: &'static str, rules: Vec<Value>) -> Case {
    let claim = json!({"quantity": "e2(0)", "side": "upper", "bound": "1"});
    let step = |(index, rule): (usize, Value)| {
        let premises = Vec::from_iter(index.checked_sub(1));
        json!({"claim": claim, "premises": premises, "rule": rule})
    };
    let file = json!({
        "format": 1, "spec": PROBLEM, "files": {"points": {}, "covariances": {}},
        "assumptions": [], "complete": true, "results": [], "problems": [],
        "steps": Vec::from_iter(rules.into_iter().enumerate().map(step)),
    });
    command(row, named, "check proof.json").with("proof.json", file.to_string())
}

fn certificates() -> Vec<Case> {
    let quantity = json!({"e2": {"count": "0"}});
    let mut long = vec![json!({"Order": {"quantity": quantity}}); 1100];
    long[0] = json!({"Trivial": {"quantity": quantity, "side": "upper"}});
    let wide = json!({"Alternation": {"line": [null], "parameters": [0, 1], "bits": 1 << 30}});
    let large = json!({"Comparison": {"samples": 1000, "factors": [], "decay": 0.3, "terms": 1000, "cells": 36, "bits": 16384}});
    let digits = json!({"Oscillation": {"neurons": "1".repeat(300_000)}});
    let huge = |line| {
        command("a certificate or a model", "limit of 4095 MiB", line).with_huge("big", 5 << 30)
    };
    vec![
        huge("check big"),
        huge("predict big points.csv"),
        certificate("steps behind one step", "limit of 1000", long).exiting(1),
        certificate("an exact number", "limit of 262144", vec![digits]),
        certificate("bits of a step", "limit of 16384", vec![wide]).exiting(1),
        certificate("the largest matrices", "limit of memory", vec![large]).exiting(1),
        command("`--bits`", "16384", "check proof.json --bits 16385"),
    ]
}

fn model(row: &'static str, named: &'static str, count: usize, bits: u32) -> Case {
    let zeros = vec![[0]; count];
    let points = Vec::from_iter((0..count).map(|i| [i as f64 / count as f64]));
    let samples =
        json!({"points": points, "values": zeros, "bits": 53, "weights": zeros, "ridges": [0]});
    let network = json!({
        "targets": ["y"], "spec": PROBLEM, "kernel": "gaussian", "mean": 0, "bits": bits,
        "centres": [[0]], "weights": [[1]], "samples": samples,
    });
    let file = json!({"format": 1, "inputs": ["x"], "networks": [network]});
    command(row, named, "predict m.json t.csv")
        .with("m.json", file.to_string())
        .with("t.csv", "x\n1")
}

fn tables() -> Vec<Case> {
    let fit =
        |row, named, table: &str| command(row, named, "fit t.csv --target y").with("t.csv", table);
    let learn = |row, named, rows: &str| {
        command(row, named, "sweep t.csv --target y")
            .with("t.csv", format!("x,y\n{}", rows.repeat(50)))
    };
    let wide = |inputs: usize| {
        let rows = joined(4, "\n", |row| format!("{row},").repeat(inputs) + &row.to_string());
        format!("{},y\n{rows}", joined(inputs, ",", |i| format!("x{i}")))
    };
    let pairs = joined(100_000, "\n", |i| format!("{},{},1", i + 1, i % 7 + 1));
    let samples = "training samples";
    vec![
        fit("columns", "limit of 10000", &wide(100_000)),
        fit("dimensions", "1000 dimensions", &wide(9999)),
        fit("a row", "limit of 16 MiB", &format!("x,y\n1,\"{}", "a".repeat(20 << 20))),
        fit("a number", "limit of 1.8e308", "x,y\n1,1\n2,1e999"),
        spec("a number", "±20000", "e2(\"t.csv\")").with("t.csv", "x1\n1e-99999999999"),
        fit("with no spec", "1e-100 and 1e100", "x,y\n1,1\n2,1e200\n3,5"),
        model("samples that a model file lists", "limit of 10000", 10_001, 53),
        model("bits of a solve", "limit of 4096", 1, 1 << 30),
        command("values in", "limit of 10000", "sweep --task robot --samples 1..99999999999"),
        command("runs of a sweep", "1000000 runs", "sweep --task robot --repeats 4000000000"),
        command(samples, "limit of 10000000", "sweep --task robot --samples 10000001"),
        command(samples, "10000000 samples", "sweep --task robot --test-samples 10000001"),
        command("weights of", "limit of 1000000", "sweep --task robot --hidden 999999"),
        learn("an input", "±1e300", "1,2\n1e301,3\n"),
        learn("a target", "±1e100", "1,2\n2,1e101\n"),
        command("distinct pairs", "limit of 10000", "size t.csv")
            .with("t.csv", format!("samples,hidden,test_error\n{pairs}")),
        command("`--orders`", "limit of 8", "size t.csv --orders 1..1000000000"),
        command("recommended samples", "1e15", "size t.csv --orders 1 --error 1e-20")
            .with("t.csv", format!("samples,hidden,test_error\n{}", joined(25, "\n", run)))
            .exiting(1),
    ]
}

/// A row of a grid of runs, whose error falls to 0.
fn run(index: usize) -> String {
    let (samples, hidden) = (10 + 10 * (index / 5), 1 + index % 5);
    format!("{samples},{hidden},{}", 1.0 / samples as f64 + 1.0 / hidden as f64)
}

#[test]
fn every_stated_limit_is_refused_by_name_under_a_cap() {
    let cases = Vec::from_iter([specs(), certificates(), tables()].into_iter().flatten());
    let faults = Vec::from_iter(cases.iter().filter_map(Case::fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    let page = include_str!("../../docs/limits.md");
    let (refused, _) = page.split_once("\n## Input that is still answered").unwrap();
    let rows = refused.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    let untested: BTreeSet<_> = rows
        .filter(|(what, limit)| *what != "what" && !limit.starts_with("none;"))
        // The rows up to that limit need more memory than the cap, so `many_rows` tests it.
        .filter(|(what, _)| *what != "rows of a fit")
        .filter(|(what, _)| !cases.iter().any(|case| what.starts_with(case.row)))
        .collect();
    assert!(untested.is_empty(), "no case goes past {untested:?}");
}
