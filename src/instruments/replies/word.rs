//! Which of a few words a reply chooses.

use super::plain::{after_reasoning, folded};

/// Which of these words or phrases was chosen, as with "approve" and "deny".
pub fn word(text: &str, options: &[&str]) -> Option<usize> {
    let text = folded(after_reasoning(text)).to_lowercase();
    let first = text.split(['.', ',', '!']).next()?.trim_matches(|c: char| !c.is_alphanumeric());
    options.iter().position(|option| !option.is_empty() && option.to_lowercase() == first)
}

/// Whether a reply says yes or no.
pub fn yes_no(text: &str) -> Option<bool> {
    word(text, &["yes", "no", "true", "false", "是", "否"]).map(|index| index % 2 == 0)
}
