//! A witness of a few bytes must not ask the checker for more memory than a machine has.

use super::Refusal;
use super::fact::require;
use crate::number::BINARY64;

/// The most bytes of the numbers that a rule names. Its work holds a few copies of them.
const MOST_BYTES: usize = 1 << 30;
/// What a number of more bits than binary64 takes beside its digits.
const OVERHEAD: usize = 48;

/// Refuses a witness whose largest matrices have too many `entries` for this precision.
pub(super) fn require_room(entries: usize, bits: u32) -> Result<(), Refusal> {
    let each = if bits <= BINARY64 { 8 } else { bits as usize / 8 + OVERHEAD };
    require(entries <= MOST_BYTES / each, "matrices within the limit of memory")
}
