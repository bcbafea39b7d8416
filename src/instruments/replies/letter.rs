//! Which lettered option a reply chooses.

use super::plain::{after_reasoning, folded};

/// Which of A, B, C... was chosen. `options[i]` is the name or text that also stands for letter i, and may be empty.
pub fn letter(text: &str, noun: Option<&str>, options: &[&str]) -> Option<usize> {
    let text = folded(after_reasoning(text));
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let letter = match words[..] {
        [letter] => letter,
        [.., before, letter] if noun.is_some_and(|noun| noun.eq_ignore_ascii_case(before)) => letter,
        _ => return super::word(&text, options),
    };
    ('A'..='Z').take(options.len()).position(|known| letter.chars().eq([known]))
}
