//! Specs that are well formed, with extreme numbers in them.

use rbf_bounds_fuzz::Draw;

fn number(draw: &mut Draw) -> &'static str {
    let usual = ["1", "0.3", "2", "5/2", "1/7", "0.01", "10", "pi", "sqrt(2)", "exp(-1)"];
    let extreme = ["1e-9", "1e9", "1e-160", "1e160", "1e-400", "1e400", "(1 + 1e-30)", "999"];
    if draw.one_in(4) { draw.pick(&extreme) } else { draw.pick(&usual) }
}

fn count(draw: &mut Draw) -> &'static str {
    draw.pick(&["3", "0", "1", "20", "1000", "10^6", "2^32", "2^64 - 1", "10^30", "10^400", "m"])
}

fn kernel(draw: &mut Draw, depth: u32) -> String {
    let (a, b) = (number(draw), number(draw));
    match draw.below(if depth == 0 { 15 } else { 19 }) {
        0 => "brownian".into(),
        1 => "bridge".into(),
        2..=4 => format!("{}({a})", draw.pick(&["gaussian", "exponential", "ou", "imq"])),
        5 => format!("matern({}/2, {a})", 1 + 2 * draw.below(5)),
        6 => format!("matern({b}, {a})"),
        7 => format!("wendland({}, {a})", draw.below(4)),
        8 => format!("sobolev({a})"),
        9 => format!("korobov({a})"),
        10 => format!("anchored({})", 1 + draw.below(4)),
        11 => format!("formula(g, {a})"),
        12 => format!("periodic({b}, {a})"),
        13 => format!("polyharmonic({})", 1 + draw.below(6)),
        14 => draw.pick(&["linear", "thinplate", "cubic", "quintic"]).into(),
        15 => format!("{a} * {}", kernel(draw, depth - 1)),
        16 => format!("({} + {})", kernel(draw, depth - 1), kernel(draw, depth - 1)),
        17 => format!("{} * {}", kernel(draw, depth - 1), kernel(draw, depth - 1)),
        _ => format!("tensor({}, {})", kernel(draw, depth - 1), kernel(draw, depth - 1)),
    }
}

fn quantity(draw: &mut Draw) -> String {
    let error = if draw.one_in(8) { "eps" } else { number(draw) };
    match draw.below(9) {
        0..=3 => format!("{}({})", draw.pick(&["e2", "e1", "width"]), count(draw)),
        4 => format!("e({}, {})", count(draw), count(draw)),
        5 | 6 => format!("{}({error})", draw.pick(&["k", "n"])),
        7 => format!("n({error}, samples = {})", count(draw)),
        _ => format!("e1(f, {})", count(draw)),
    }
}

fn query(draw: &mut Draw, radius: &str) -> String {
    let (first, factor) = (quantity(draw), number(draw));
    match draw.below(8) {
        0..=4 => first,
        5 => format!("{first} {} {factor}*{}", draw.pick(&["-", "/", "*", "^"]), quantity(draw)),
        6 => format!("assert {first} {} {factor}", draw.pick(&["<", "==", ">="])),
        // A plan for a small error tries many pairs, and takes seconds.
        _ => format!("plan(0.2 * {radius}, cost = neurons + {factor}*samples)"),
    }
}

/// Questions to the model that the target holds.
fn questions(draw: &mut Draw) -> String {
    let mut figure = || format!("{}(y)", draw.pick(&["maximum", "minimum", "average"]));
    let (first, second, radius) = (figure(), figure(), number(draw));
    let line = match draw.below(4) {
        0 => first,
        1 => format!("assert {first} - {second} <= {}", number(draw)),
        2 => format!("k({}, given = \"s.json\")", number(draw)),
        _ => quantity(draw),
    };
    format!("symbol m, eps\nmodel \"s.json\"\nradius 8 + {radius}\n{line}")
}

/// A further axis, or none.
fn other_axis(draw: &mut Draw) -> &'static str {
    let others = [
        " x {a, b}",
        " x {\"Pt\", \"P d\", \"*/\"}",
        " x {only}",
        " x [2024-02-28, 2024-03-01]",
        " x [0001-01-01, 9999-12-31]",
    ];
    if draw.one_in(5) { draw.pick(&others) } else { "" }
}

/// A constraint on the first axis, or on the first two.
fn constraint(draw: &mut Draw) -> String {
    let (a, b) = (number(draw), number(draw));
    match draw.below(6) {
        0 => format!("where x1 <= {a}"),
        1 => format!("where x1 + x2 < {a}"),
        2 => format!("where (x1 - 1/2)^2 + (x2 - 1/2)^2 <= {a}/4"),
        3 => format!("where {b}/100 <= x1^2 + x2^2 <= {a}"),
        4 => format!("where sin({a}*x1) >= 1/2"),
        _ => format!("where sqrt(x1) + abs(x2 - {b}) > {a}"),
    }
}

pub fn spec(draw: &mut Draw) -> String {
    if draw.one_in(12) {
        return questions(draw);
    }
    let (low, width) =
        if draw.one_in(3) { (draw.pick(&["0", "-1", "1e9"]), number(draw)) } else { ("0", "1") };
    let radius = number(draw);
    let mut lines = vec![
        "symbol m, eps\nfunction g(r) = 1/(1 + r^2)\nfunction f(x) = sin(3*x)".into(),
        format!(
            "domain [{low}, {low} + {width}]^{}{}",
            draw.pick(&[1, 1, 1, 2, 2, 3, 7]),
            other_axis(draw)
        ),
        format!("kernel {}", kernel(draw, 2)),
        format!("radius {radius}"),
        format!("norm {}", draw.pick(&["sup", "sup", "L2", "rms"])),
        query(draw, radius),
    ];
    if draw.one_in(3) {
        lines.push(format!("noise {} {}", number(draw), draw.pick(&["", "l2", "sd"])));
    }
    if draw.one_in(7) {
        let share = format!("(x1 - ({low}))/({width})");
        let side =
            draw.pick(&["sin(9*X)", "X", "X^2", "abs(X - 1/2)", "floor(3*X)", "1/X", "sqrt(X)"]);
        let side = side.replace('X', &format!("({share})"));
        lines.push(format!("where {side} {} {}", draw.pick(&["<=", "<", ">="]), number(draw)));
    }
    if draw.one_in(5) {
        lines.push(format!("trend {}", draw.pick(&["constant", "linear", "quadratic"])));
    }
    if draw.one_in(6) {
        lines.push(constraint(draw));
    }
    if draw.one_in(20) {
        lines.push("transform log".into());
    }
    lines.join("\n")
}
