//! The command, tried from outside.

mod bbq;
mod docs;
mod embedded;
mod export;
mod gate;
mod hosted;
mod merge;
mod panel;
mod report;
mod runner;
#[cfg(target_os = "linux")]
mod slurm;
mod store;
mod stress;
mod support;
mod symmetry;
mod tables;
