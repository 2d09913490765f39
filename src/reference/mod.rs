//! What the kernels are tested against, and so shares no code with them.

pub(crate) mod naive;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
