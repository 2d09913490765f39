//! The library and the operators, as a program that depends on them sees them.

mod computed;
mod errors;
mod panics;
mod scenarios;
mod twins;
