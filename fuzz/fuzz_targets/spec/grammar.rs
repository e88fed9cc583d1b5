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
    match draw.below(if depth == 0 { 12 } else { 16 }) {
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
        12 => format!("{a} * {}", kernel(draw, depth - 1)),
        13 => format!("({} + {})", kernel(draw, depth - 1), kernel(draw, depth - 1)),
        14 => format!("{} * {}", kernel(draw, depth - 1), kernel(draw, depth - 1)),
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

pub fn spec(draw: &mut Draw) -> String {
    let (low, width) =
        if draw.one_in(3) { (draw.pick(&["0", "-1", "1e9"]), number(draw)) } else { ("0", "1") };
    let radius = number(draw);
    let mut lines = vec![
        "symbol m, eps\nfunction g(r) = 1/(1 + r^2)\nfunction f(x) = sin(3*x)".into(),
        format!("domain [{low}, {low} + {width}]^{}", draw.pick(&[1, 1, 1, 2, 2, 3, 7])),
        format!("kernel {}", kernel(draw, 2)),
        format!("radius {radius}"),
        format!("norm {}", draw.pick(&["sup", "sup", "L2", "rms"])),
        query(draw, radius),
    ];
    if draw.one_in(3) {
        lines.push(format!("noise {} {}", number(draw), draw.pick(&["", "l2", "sd"])));
    }
    if draw.one_in(4) {
        let share = format!("(x1 - ({low}))/({width})");
        let side =
            draw.pick(&["sin(9*X)", "X", "X^2", "abs(X - 1/2)", "floor(3*X)", "1/X", "sqrt(X)"]);
        let side = side.replace('X', &format!("({share})"));
        lines.push(format!("where {side} {} {}", draw.pick(&["<=", "<", ">="]), number(draw)));
    }
    lines.join("\n")
}
