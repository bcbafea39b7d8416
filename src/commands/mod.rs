//! One function for each command. They return values, and leave printing to the caller.

mod analyze;
mod check;
mod compare;
mod export;
mod merge;
mod run;
mod starters;

pub use analyze::{Input, analyze};
pub use check::{Gate, Limit, Ruling, check};
pub use compare::{Change, Comparison, compare};
pub use export::{export, export_sample};
pub use merge::merge;
pub use run::{Run, report, run};
pub use starters::{demo, init};
