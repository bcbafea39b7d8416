//! The statistics of evenhand. Nothing here does I/O or knows about models.

pub mod agreement;
pub mod blocs;
mod correction;
mod interval;
mod jackknife;
pub mod logistic;
pub mod matched;
pub mod words;

pub use correction::holm;
pub use interval::{Inference, Interval, MIN_UNITS, detectable_gap, t_inference, t_quantile, wilson};
pub use jackknife::{Jackknife, Rate};
