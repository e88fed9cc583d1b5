//! Runs the commands of docs/tutorial.md.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::program::Folder;

#[test]
fn the_tutorial_runs_and_its_bands_hold() {
    let blocks = include_str!("../../docs/tutorial.md").split("```sh\n").skip(1);
    let script: String = blocks.map(|block| block.split("```").next().unwrap()).collect();
    let (folder, inherited) = (Folder::new(), env::var_os("PATH").unwrap());
    let own = Path::new(env!("CARGO_BIN_EXE_bounds")).parent().unwrap().to_owned();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&inherited))).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).env("PATH", path).env("LC_ALL", "C").current_dir(folder.path());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let rows = |name: &str| -> Vec<Vec<f64>> {
        let text = folder.read(name);
        let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        text.lines().skip(1).map(row).collect()
    };
    assert_eq!(rows("predicted.csv").len(), 3);
    for (predicted, measured) in rows("predicted.csv").iter().zip(rows("checked.csv")) {
        let (lower, upper) = (predicted[3], predicted[4]);
        assert!(lower <= measured[2] && measured[2] <= upper && upper - lower < 2.0);
    }
    assert!(!rows("more.csv").is_empty());
    assert_eq!(rows("runs.csv").len(), 30 + rows("more.csv").len());
}
