//! Finds the cuts at which marching is equally hard in every gap.

use rug::Integer;

use crate::number::BINARY64;
use crate::problem::Problem;
use crate::rules::Marching;

/// Cuts for `samples` ≥ 1 samples, if the rule applies and may beat the bound `known`.
pub fn marching(problem: &Problem, samples: &Integer, known: f64) -> Option<Marching> {
    let (degree, _) = Marching::setting(problem, 64)?;
    // A few gaps at each end differ from the rest.
    let (before, listed) = (3, 6 + degree as usize);
    let count = samples.to_usize().map_or(listed, |samples| listed.min(samples.saturating_add(1)));
    let repeats = samples.clone() + 1 - count;
    let gaps = (0..count).map(|i| if i == 0 || i + 1 == count { 0.35 } else { 1.0 }).collect();
    let mut cuts = Marching { gaps, steady: before, repeats };
    let scale = problem.error_scale(&*problem.unit_kernel(BINARY64)?)?.to_f64();
    for _ in 0..8 {
        let mut logs = vec![f64::INFINITY; count];
        for (index, square) in cuts.squares(problem).ok()? {
            logs[index] = logs[index].min(square.ln().to_f64());
        }
        let mean = logs.iter().sum::<f64>() / count as f64;
        // Evening the gaps out brings all squares to about the mean, or to that of the many inner ones.
        if 1.1 * (mean.max(logs[before.min(count - 1)]) / 2.0).exp() * scale < known {
            return None;
        }
        if logs.iter().all(|log| log - mean > -2e-3) {
            break;
        }
        // A square grows at most as the power 2ν of its gap.
        for (gap, log) in cuts.gaps.iter_mut().zip(logs) {
            *gap = (*gap * ((mean - log) / f64::from(2 * degree + 1)).exp()).clamp(0.01, 100.0);
        }
    }
    Some(cuts)
}
