//! Prints the bracket, its ratio and the time for each row of `tightness.txt`, as a table.
//!
//! `cargo bench --bench tightness -- A E` runs groups A and E alone.

use std::error::Error;
use std::time::Instant;

use rbf_bounds::answer::{Answer, Engine};
use rbf_bounds::language::Spec;

fn main() -> Result<(), Box<dyn Error>> {
    let groups: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| group | problem | query | at least | at most | ratio | target | seconds |");
    println!("|---|---|---|---|---|---|---|---|");
    for row in
        include_str!("tightness.txt").lines().filter(|row| !row.starts_with('#') && !row.is_empty())
    {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let [group, statements, query, target, limit] = cells[..] else {
            return Err(format!("this row needs five cells: {row}").into());
        };
        if !(groups.is_empty() || groups.iter().any(|chosen| chosen == group)) {
            continue;
        }
        let radius = if statements.contains("radius") { "" } else { "radius 1\n" };
        let spec = Spec::parse(&format!("{radius}{}\n{query}\n", statements.replace(';', "\n")))?;
        let start = Instant::now();
        let interval = match Engine::new(&spec.problem).answer(spec.questions[0].query.clone())? {
            Answer::Bracket(bracket) => bracket.interval(),
            Answer::Combined(combined) => combined.interval,
            _ => return Err(format!("this row asks for no bracket: {row}").into()),
        };
        let (seconds, [lower, upper], [least, most]) =
            (start.elapsed().as_secs_f64(), interval.to_f64(), interval.text(4));
        let limit = if limit == "-" { String::new() } else { format!(", in {limit} s") };
        let ratio = if upper < 1e3 * lower {
            format!("{:.3}", upper / lower)
        } else {
            format!("{:.1e}", upper / lower)
        };
        println!(
            "| {group} | `{statements}` | `{query}` | {least} | {most} | {ratio} | {target}{limit} | {seconds:.2} |"
        );
    }
    Ok(())
}
