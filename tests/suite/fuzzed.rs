//! Inputs that the fuzzers found.

use rbf_bounds::expr::{nearest_f64, parse_decimal};

use crate::program::Folder;

#[test]
fn a_subnormal_number_is_rounded_once() {
    // Just above halfway between the second and the third least positive number.
    let text = "1.2351641146031163604414219821705534310e-323";
    assert_eq!(nearest_f64(&parse_decimal(text).unwrap()), 1.5e-323);
}

#[test]
fn a_model_that_could_not_be_read_again_is_not_written() {
    let folder = Folder::new();
    folder.write("spec.rbf", "domain [0, 1]\nkernel exponential\nradius 9\n");
    folder.write("data.csv", "x,y\n0,1\n1,0.001e-20000\n");
    let run =
        folder.run(&["fit", "data.csv", "--target", "y", "--spec", "spec.rbf", "-o", "m.json"]);
    assert!(run.code == 2 && run.stderr.contains("the limit for a decimal"), "{run:?}");
    assert!(!folder.path().join("m.json").exists());
}

#[test]
fn a_model_of_random_noise_and_wide_bands_passes_its_check() {
    let folder = Folder::new();
    let kernel = "matern(3/2, 3e-6) + exponential(0.001) * exponential(1e-9)";
    let rest = "radius 1.2319894647544062234\nmean -1.6\nnorm L2\nnoise 0.016 sd";
    folder.write("spec.rbf", format!("domain [0, 1e-6]\nkernel {kernel}\n{rest}"));
    folder.write("data.csv", "x,y\n149e-9,-1.6\n243e-9,-1.1003003843263708\n");
    let fit = "fit data.csv --target y --spec spec.rbf -o m.json --effort 0.02";
    assert_eq!(folder.run(&fit.split(' ').collect::<Vec<_>>()).code, 0);
    let run = folder.run(&["check", "m.json"]);
    assert_eq!(run.code, 0, "{run:?}");
}
