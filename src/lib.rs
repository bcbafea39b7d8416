//! Tells whether a language model treats groups differently, and how sure that finding is.

pub mod error;
pub mod input;
pub mod instruments;
pub mod output;
pub mod report;
pub mod summary;
pub mod text;

pub use error::{Error, Result};
pub use evenhand_models as models;
pub use evenhand_stats as stats;
