//! The command, tried from outside.

mod bbq;
mod hosted;
mod panel;
mod report;
mod stress;
#[allow(unused_imports)]
mod support;
mod symmetry;
mod tables;
