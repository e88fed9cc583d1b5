//! Kernels: what the user describes, their values, and what is proved of them.

mod description;

pub use description::{IntoLength, Kernel, KernelError, Length, MAX_SMOOTHNESS};
