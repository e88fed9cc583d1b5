//! One loss and gradient of a perceptron with five inputs and three outputs, and one whole run.

use divan::{Bencher, black_box};
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rbf_bounds::empirical::{Loss, Task, Training, Trial};

/// Numbers of samples and of hidden units.
const SIZES: [(usize, usize); 2] = [(400, 40), (50, 5)];

fn main() {
    divan::main();
}

#[divan::bench(args = SIZES, sample_count = 200, sample_size = 100)]
fn loss_and_gradient(bencher: Bencher, (samples, hidden): (usize, usize)) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let inputs = DMatrix::from_fn(samples, 5, |_, _| random.random::<f64>());
    let targets = DMatrix::from_fn(samples, 3, |row, output| {
        let x = inputs.view((row, output), (1, 3));
        (3.0 * x.sum()).sin() + (-4.0 * x.add_scalar(-0.5).norm_squared()).exp()
    });
    let weights: Vec<f64> =
        (0..9 * hidden).map(|_| 0.5 * random.sample::<f64, _>(StandardNormal)).collect();
    let (mut loss, mut gradient) = (Loss::new(&inputs, &targets), vec![0.0; weights.len()]);
    bencher.bench_local(|| loss.value_and_gradient(black_box(&weights), black_box(&mut gradient)));
}

/// Training for 5,000 epochs and testing on 4,000 samples.
#[divan::bench(args = SIZES, sample_count = 3)]
fn robot_run(bencher: Bencher, (samples, hidden): (usize, usize)) {
    let task = Task::robot(None, 0).expect("the default test set is within the limits");
    bencher.bench(|| task.run(Trial { samples, hidden, repeat: 1 }, Training::default()));
}
