//! Thresholds that can be changed while monitors run.

use std::collections::BTreeMap;

use pyo3::prelude::*;

/// The values of `$name`s. A change applies to the later samples of every monitor that was given this.
#[pyclass(module = "tracegate")]
#[derive(Default)]
pub(crate) struct Variables(pub(crate) BTreeMap<String, f64>);

#[pymethods]
impl Variables {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&mut self, name: String, value: f64) {
        self.0.insert(name, value);
    }

    fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    fn remove(&mut self, name: &str) -> Option<f64> {
        self.0.remove(name)
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn __repr__(&self) -> String {
        format!("Variables({:?})", self.0)
    }
}
