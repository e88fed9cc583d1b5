//! The native part of the Python package. It moves arrays and text to and from the library, and computes nothing.

mod arrays;
mod errors;
mod model;
mod questions;
mod sizing;
mod work;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::model::{Model, Network, fit, network};
    #[pymodule_export]
    use crate::questions::{design, evaluate, outline, toward};
    #[pymodule_export]
    use crate::sizing::{Task, size};

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::work::note_process();
        Ok(())
    }
}
