//! The values of the formulas for Matérn, Sobolev and Gaussian kernels, at any count.

use super::Request;
use crate::rules::{Fact, Rate};

pub(super) fn find(request: &Request) -> Vec<Fact> {
    // The search over errors finds counts, and from a wider range.
    if request.quantity.is_count() {
        return Vec::new();
    }
    let step = Rate { quantity: request.quantity.clone(), side: request.side };
    request.derive(step, Vec::new()).into_iter().collect()
}
