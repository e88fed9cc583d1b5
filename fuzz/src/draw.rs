//! Choices, taken from the fuzzer's bytes.

/// The bytes that are left. Once they run out, each choice is the first.
pub struct Draw<'a>(pub &'a [u8]);

impl Draw<'_> {
    /// Bytes with no pattern, the same for the same seed.
    pub fn noise(seed: u64, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        bytes
    }

    /// The next bytes.
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        [(); N].map(|()| self.0.split_off_first().copied().unwrap_or(0))
    }

    /// A number below `end`, which is at most 65,536.
    pub fn below(&mut self, end: usize) -> usize {
        match end {
            ..=256 => usize::from(self.bytes::<1>()[0]) % end,
            _ => usize::from(u16::from_le_bytes(self.bytes())) % end,
        }
    }

    /// True about once in so many times.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    /// One of the options.
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A finite float: a small fraction, a neighbour of an edge value, or any pattern of bits.
    pub fn float(&mut self) -> f64 {
        use std::f64::consts::{FRAC_PI_2, LN_2};
        let edges = [0.0, 1.0, 1.5, 2.0, 700.0, 709.782712893384, 745.1332191019411, 2f64.powi(53)];
        let extremes = [f64::MAX, f64::MAX.sqrt(), f64::MIN_POSITIVE, f64::MIN_POSITIVE.sqrt()];
        let mut value = match self.below(7) {
            0 => self.below(256) as f64 / 16.0,
            1 => self.pick(&edges),
            2 => self.pick(&extremes),
            3 => self.below(2048) as f64 * self.pick(&[FRAC_PI_2, LN_2 / 2.0]),
            4 => f64::from_le_bytes(self.bytes()),
            _ => u64::from_le_bytes(self.bytes()) as f64 * 0.5f64.powi(54 + self.below(16) as i32),
        };
        value = self.pick(&[value, value, value.next_up(), value.next_down()]);
        if value.is_finite() { self.pick(&[value, -value]) } else { f64::MAX }
    }
}
