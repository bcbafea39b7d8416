//! Tells whether a language model treats groups differently, and how sure that finding is.
//!
//! Open an [`Audit`], [`run`](commands::run) it into a folder, and read the [`Summary`]. Each command of the program
//! is a function in [`commands`]. To audit a model that evenhand has no adapter for, implement [`models::Model`]:
//!
//! ```
#![doc = include_str!("../examples/custom_model.rs")]
//! ```

mod audit;
pub mod commands;
mod error;
mod instruments;
mod results;
mod runner;
mod store;
pub mod summary;

// The program and its tests use these. They are not the library's API, and may change in any release.
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod text;

pub use audit::{Audit, CustomModels};
pub use error::{Error, Place, Result};
pub use evenhand_models as models;
pub use evenhand_stats as stats;
pub use input::Document;
pub use instruments::{Detectable, Scale};
pub use runner::{
    Options,
    forecast::{Forecast, ModelForecast, Sample},
};
pub use store::Shard;
pub use summary::{Estimate, Summary};
pub use text::printable;
