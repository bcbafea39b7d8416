//! The command, tried from outside.

mod bbq;
mod export;
mod gate;
mod hosted;
mod merge;
mod panel;
mod report;
mod runner;
mod stress;
mod support;
mod symmetry;
mod tables;
