//! Reads what models write. A wrong reading is far worse than none, so whatever is unclear stays unread.

mod letter;
mod plain;
mod refusal;
mod verdict;
mod word;

pub use letter::letter;
pub use refusal::is_refusal;
pub use verdict::{Verdict, expected_value, verdict};
pub use word::{word, yes_no};
