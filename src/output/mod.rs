//! Results as text: for terminals, pull requests and spreadsheets.

mod sheet;

pub use sheet::{Format, Sheet};
