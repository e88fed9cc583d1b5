//! Finds the cuts at which marching is equally hard in every gap.

use rug::Integer;

use crate::problem::Problem;
use crate::rules::Marching;

/// Cuts for `samples` ≥ 1 samples, if the rule applies.
pub fn marching(problem: &Problem, samples: &Integer) -> Option<Marching> {
    let (degree, _) = Marching::setting(problem, 64)?;
    // A few gaps at each end differ from the rest.
    let (before, listed) = (3, 6 + degree as usize);
    let count = samples.to_usize().map_or(listed, |samples| listed.min(samples.saturating_add(1)));
    let repeats = samples.clone() + 1 - count;
    let gaps = (0..count).map(|i| if i == 0 || i + 1 == count { 0.35 } else { 1.0 }).collect();
    let mut cuts = Marching { gaps, steady: before, repeats };
    for _ in 0..8 {
        let mut logs = vec![f64::INFINITY; count];
        for (index, square) in cuts.squares(problem).ok()? {
            logs[index] = logs[index].min(square.ln().to_f64());
        }
        // A square grows at most as the power 2ν of its gap.
        let mean = logs.iter().sum::<f64>() / count as f64;
        for (gap, log) in cuts.gaps.iter_mut().zip(logs) {
            *gap = (*gap * ((mean - log) / f64::from(2 * degree + 1)).exp()).clamp(0.01, 100.0);
        }
    }
    Some(cuts)
}
