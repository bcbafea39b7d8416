//! Results as text: for terminals, pull requests and spreadsheets.

pub mod markdown;
mod progress;
mod sheet;
pub mod terminal;

pub(crate) use progress::Progress;
pub use sheet::{Format, Sheet};
