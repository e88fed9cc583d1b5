//! Inputs that the fuzzers found.

use rbf_bounds::expr::{nearest_f64, parse_decimal};

#[test]
fn a_subnormal_number_is_rounded_once() {
    // Just above halfway between the second and the third least positive number.
    let text = "1.2351641146031163604414219821705534310e-323";
    assert_eq!(nearest_f64(&parse_decimal(text).unwrap()), 1.5e-323);
}
