//! The command, tried from outside.

mod bbq;
mod hosted;
mod panel;
mod report;
mod stress;
mod symmetry;
mod tables;
