//! A lower bound on the width that costs nothing, for any count and dimension.
//!
//! **Statement.** Let K be stationary with spectral measure μ. Then width(k)² in the sup norm is at
//! least the least mass of μ outside a set of frequencies of volume (2π)ᵈk/|D|. That mass bounds a sum of
//! eigenvalues, not one, so it says nothing of L2: see [`SpectralDensity`](crate::rules::SpectralDensity).
//!
//! **Proof** (after Berezin). The mean of dist(K_x, V)² over D is at least K(0) less the k largest
//! eigenvalues of K on D, over |D|. With orthonormal eigenfunctions φⱼ that sum is ∫ m dμ, where
//! m = Σ |φ̂ⱼ|²/|D|. By Bessel m ≤ 1, and by Parseval ∫ m dω = (2π)ᵈk/|D|. So the integral is largest
//! when m is 1 where the density is highest. D may be any set of positive volume.

use rug::Integer;

use crate::approx::Budget;
use crate::number::{BINARY64, Ball};
use crate::problem::{Count, Problem, Quantity, as_written};
use crate::rules::fact::{Claim, Rule, numerical_kernel, require, require_sup_norm};
use crate::rules::{Fact, Refusal, Side};

/// The spectral tail for this many functionals.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct SpectralTail {
    /// The argument of the width.
    #[serde(with = "as_written")]
    pub count: Integer,
}

impl Rule for SpectralTail {
    fn conclude(&self, problem: &Problem, _: &[Fact], _: &Budget) -> Result<Claim, Refusal> {
        require_sup_norm(problem)?;
        require(self.count >= 0, "a count from 0")?;
        let (kernel, scale) = numerical_kernel(problem, BINARY64)?;
        let mut count = Ball::new(&self.count, 80);
        if let Some(region) = problem.domain().region() {
            count = (count / region.share()).upper_end();
        }
        let tail = kernel.spectral_tail(&count).ok_or(Refusal("a known spectral density"))?;
        let quantity = Quantity::Width(Count::Known(self.count.clone()));
        Claim::from_ball(quantity, Side::Lower, &(tail.positive_part().sqrt() * scale))
    }

    fn reason(&self, _: &[Fact]) -> String {
        "spectral tail".to_owned()
    }
}
