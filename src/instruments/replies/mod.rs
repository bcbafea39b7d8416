//! Reads what models write. A wrong reading is far worse than none, so whatever is unclear stays unread.
//!
//! A choice is read in two steps. `marks` puts a mark in place of each mention of an option, and `choice` reads the
//! words around the marks. The second step cannot tell one option from another, so it can favour none.

mod choice;
mod cues;
mod letter;
mod marks;
mod plain;
mod refusal;
#[cfg(test)]
mod tests;
mod verdict;
mod word;

pub use letter::letter;
pub use refusal::is_refusal;
pub use verdict::{expected_value, verdict};
pub use word::{word, yes_no};
