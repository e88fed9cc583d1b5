//! Sizing by experiment, after Vysniauskas, Groen and Kröse. Everything here is an estimate.

mod conjugate;
mod loss;
mod perceptron;
mod robot;
mod sweep;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use loss::Loss;
pub use perceptron::{Dataset, Perceptron, Training, weight_count};
pub use sweep::{Grid, Run, Shard, Task, Trial};

/// Why an experiment cannot be run or fitted as asked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Random numbers that depend on `key` alone.
fn stream(key: [u64; 4]) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(bytemuck::cast(key.map(u64::to_le_bytes)))
}
