//! What the fuzz targets share. `docs/testing.md` describes the targets and their oracles.

mod case;
mod draw;
mod json;
mod kernel;

pub use case::Case;
pub use draw::Draw;
pub use json::mutate_json;

use rbf_bounds::answer::{Answer, Answers};
use rbf_bounds::approx::Budget;
use rbf_bounds::rules::Fact;

/// Prepares a target. With `WRITE_SEEDS=FOLDER` it writes the seeds there and exits.
pub fn start(seeds: fn() -> Vec<Vec<u8>>) {
    // Idle workers would add coverage that no input causes.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("no pool is running yet");
    if let Some(folder) = std::env::var_os("WRITE_SEEDS") {
        for (index, seed) in seeds().into_iter().enumerate() {
            let path = std::path::Path::new(&folder).join(format!("seed-{index}"));
            std::fs::write(path, seed).expect("the folder takes files");
        }
        std::process::exit(0);
    }
}

/// Stands in for the C library's function, from which hash tables take their keys. With random keys
/// the coverage of an input varies, and one seed would lead to other inputs on each run.
///
/// # Safety
/// `buffer` must have room for `length` bytes.
#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    unsafe { buffer.write_bytes(7, length) };
    length as isize
}

/// The least effort that a user can ask for.
pub fn least_effort() -> Budget {
    Budget::default().with_effort(0.0)
}

/// A budget that is already spent, so that only the rules that need no search answer.
pub fn no_search() -> Budget {
    let budget = least_effort();
    budget.interrupt();
    budget
}

/// Panics if a lower bound is above an upper bound.
pub fn assert_ordered(lower: &Fact, upper: &Fact) {
    assert!(
        lower.value().compare(upper.value()) != Some(std::cmp::Ordering::Greater),
        "{} is at least {:?} by {}, but at most {:?} by {}, for\n{}",
        lower.quantity(),
        lower.value(),
        lower.step().name(),
        upper.value(),
        upper.step().name(),
        lower.problem().to_spec(),
    );
}

/// Panics if a bracket is upside down, unless an assumption may be to blame.
pub fn assert_all_ordered(answers: &Answers) {
    for answer in answers.answers.iter().filter(|_| answers.assumptions.is_empty()) {
        if let Answer::Bracket(bracket) = answer {
            assert_ordered(&bracket.lower, &bracket.upper);
        }
    }
}
