//! Formulas, under mstlo's names.

use pyo3::prelude::*;
use tracegate::{Formula as Inner, Window};

use crate::{error, time};

/// A formula, parsed by `parse_formula` or built from its parts. `str` gives its text.
#[pyclass(frozen, eq, module = "tracegate")]
#[derive(PartialEq)]
pub(crate) struct Formula(pub(crate) Inner);

/// Reads a formula's text.
#[pyfunction]
pub(crate) fn parse_formula(formula_str: &str) -> PyResult<Formula> {
    formula_str.parse().map(Formula).map_err(error)
}

fn window(start: f64, end: f64) -> PyResult<Window> {
    if end == f64::INFINITY { Window::starting(time(start)?) } else { Window::new(time(start)?, time(end)?) }
        .map_err(error)
}

#[pymethods]
impl Formula {
    #[staticmethod]
    fn gt(signal: &str, value: f64) -> Self {
        Self(Inner::signal(signal).greater(value))
    }

    #[staticmethod]
    fn lt(signal: &str, value: f64) -> Self {
        Self(Inner::signal(signal).less(value))
    }

    #[staticmethod]
    fn gt_var(signal: &str, variable: &str) -> Self {
        Self(Inner::signal(signal).greater(Inner::param(variable)))
    }

    #[staticmethod]
    fn lt_var(signal: &str, variable: &str) -> Self {
        Self(Inner::signal(signal).less(Inner::param(variable)))
    }

    #[staticmethod]
    fn true_() -> Self {
        Self(true.into())
    }

    #[staticmethod]
    fn false_() -> Self {
        Self(false.into())
    }

    #[staticmethod]
    fn and_(left: &Self, right: &Self) -> Self {
        Self(left.0.clone().and(right.0.clone()))
    }

    #[staticmethod]
    fn or_(left: &Self, right: &Self) -> Self {
        Self(left.0.clone().or(right.0.clone()))
    }

    #[staticmethod]
    fn not_(child: &Self) -> Self {
        Self(!child.0.clone())
    }

    #[staticmethod]
    fn implies(left: &Self, right: &Self) -> Self {
        Self(left.0.clone().implies(right.0.clone()))
    }

    #[staticmethod]
    fn always(start: f64, end: f64, child: &Self) -> PyResult<Self> {
        Ok(Self(child.0.clone().always(window(start, end)?)))
    }

    #[staticmethod]
    fn eventually(start: f64, end: f64, child: &Self) -> PyResult<Self> {
        Ok(Self(child.0.clone().eventually(window(start, end)?)))
    }

    #[staticmethod]
    fn until(start: f64, end: f64, left: &Self, right: &Self) -> PyResult<Self> {
        Ok(Self(left.0.clone().until(window(start, end)?, right.0.clone())))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Formula({})", self.0)
    }
}
