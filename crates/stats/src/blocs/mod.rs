//! How much more raters disagree between blocs than inside them, and whether relabelling the raters explains it.
//!
//! Raters and blocs are numbered from 0, and `blocs[rater]` is a rater's bloc.

mod permutation;
mod relabellings;
mod sums;

pub use permutation::{Significance, permutation_test};
pub use relabellings::{Relabellings, smallest_p};
pub use sums::{Disagreement, Terms};

/// The most raters. It keeps a bloc's number in one byte, and a relabelling cheap.
pub const MAX_RATERS: usize = 250;
