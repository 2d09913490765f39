//! The library and the operators, as a program that depends on them sees them.

mod scenarios;
mod twins;
