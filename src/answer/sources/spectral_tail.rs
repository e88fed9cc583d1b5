//! The spectral tail, for the width from below.

use super::Request;
use crate::rules::{Fact, Side, SpectralTail};

pub(super) fn find(request: &Request) -> Vec<Fact> {
    let Some(count) = request.width(Side::Lower) else { return Vec::new() };
    request.derive(SpectralTail { count: count.clone() }, Vec::new()).into_iter().collect()
}
