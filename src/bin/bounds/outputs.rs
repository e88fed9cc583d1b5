//! Refuses, before any work, an output that would fail or destroy another file.

use std::path::{Path, PathBuf, absolute};

use rbf_bounds::table::is_standard_output;

use crate::outcome::Failure;

/// Refuses an output that has no folder, or would replace one of the files that are read.
pub fn check_output(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Failure> {
    let name = output.display();
    let is_read = |target: PathBuf| {
        let is_same = |input: &Path| input.canonicalize().is_ok_and(|input| input == target);
        target.is_file() && inputs.iter().map(AsRef::as_ref).any(is_same)
    };
    if is_standard_output(output) {
        Ok(())
    } else if output.canonicalize().is_ok_and(is_read) {
        Err(format!("the output would replace the input {name}; name another file").into())
    } else if !output.exists() && resolved(output).is_none() {
        Err(format!("cannot write {name}: its folder does not exist").into())
    } else {
        Ok(())
    }
}

/// The same for a further output, which needs a file of its own, apart from the `others` that the command
/// reads or writes. `option` is how it was asked for.
pub fn check_place(path: &Path, option: &str, others: &[&Path]) -> Result<(), Failure> {
    if is_standard_output(path) {
        return Err(format!("{option} needs a file: standard output has the results").into());
    }
    check_output(path, others)?;
    if others.iter().any(|other| resolved(other) == resolved(path)) {
        let name = path.display();
        return Err(format!("{name} is named for two outputs; name another file").into());
    }
    Ok(())
}

/// One name for a file that need not exist, if its folder does.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
