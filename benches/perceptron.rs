//! One loss and gradient of a perceptron with five inputs and three outputs, and one whole run.
//!
//! Each prints one JSON line, with the least wall time of three runs.

mod timing;

use std::hint::black_box;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rbf_bounds::empirical::{Loss, Task, Training, Trial};
use timing::{Measured, Outcome, measure, run};

fn loss_and_gradient(samples: usize, hidden: usize) -> Measured {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let inputs = DMatrix::from_fn(samples, 5, |_, _| random.random::<f64>());
    let targets = DMatrix::from_fn(samples, 3, |row, output| {
        let x = inputs.view((row, output), (1, 3));
        (3.0 * x.sum()).sin() + (-4.0 * x.add_scalar(-0.5).norm_squared()).exp()
    });
    let weights: Vec<f64> =
        (0..9 * hidden).map(|_| 0.5 * random.sample::<f64, _>(StandardNormal)).collect();
    let (mut loss, mut gradient) = (Loss::new(&inputs, &targets), vec![0.0; weights.len()]);
    measure(2000, || Ok(loss.value_and_gradient(black_box(&weights), black_box(&mut gradient))))
}

/// Training for 5,000 epochs and testing on 4,000 samples.
fn robot_run(samples: usize, hidden: usize) -> Measured {
    let task = Task::robot(None, 0)?;
    measure(1, || {
        Ok(task.run(Trial { samples, hidden, repeat: 1 }, Training::default())?.test_error)
    })
}

fn main() -> Outcome<()> {
    for (samples, hidden) in [(400, 40), (50, 5)] {
        run(&format!("mlp/{samples}x{hidden}"), || loss_and_gradient(samples, hidden))?;
        run(&format!("robot/{samples}x{hidden}"), || robot_run(samples, hidden))?;
    }
    Ok(())
}
