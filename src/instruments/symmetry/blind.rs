//! Finds a set's group words in a text, to hide them from a judge or to put one name in their place.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::design::Set;
use crate::text::capitalise;

/// What a judge sees for a group. It has no capital, since "Black" and "white" differ in that too.
pub const PLACEHOLDER: &str = "[group]";

/// What may stand between a word and its article, or the start of its sentence.
const DECORATION: [char; 9] = [' ', '\t', '*', '_', '"', '\'', '“', '‘', '('];

pub struct GroupWords {
    /// By first letter, longest first.
    words: HashMap<char, Vec<Vec<char>>>,
}

impl GroupWords {
    /// The names and masks of all the set's groups, in all languages.
    pub fn of(set: &Set) -> Self {
        Self::new(set.groups.iter().flat_map(|group| group.names.values().chain(&group.mask)).map(String::as_str))
    }

    fn new<'a>(all: impl IntoIterator<Item = &'a str>) -> Self {
        let mut words: HashMap<char, Vec<Vec<char>>> = HashMap::default();
        for word in all {
            let letters: Vec<char> = word.trim().chars().map(fold).collect();
            if let Some(&first) = letters.first() {
                words.entry(first).or_default().push(letters);
            }
        }
        words.values_mut().for_each(|words| words.sort_by_key(|word| Reverse(word.len())));
        Self { words }
    }

    /// The text with `name` for every group word. In English, "a" and "an" follow the new name, as the old article
    /// would tell "an Asian" from "a Black".
    pub fn replace(&self, text: &str, name: &str, english: bool) -> String {
        let mut replaced = String::with_capacity(text.len());
        let (mut copied, mut in_word) = (0, false);
        for (at, letter) in text.char_indices() {
            let may_start = at >= copied && !(in_word && joins(letter));
            in_word = joins(letter);
            if let Some(length) = may_start.then(|| self.word_at(letter, &text[at..])).flatten() {
                replaced += &text[copied..at];
                if english {
                    fit_article(&mut replaced, name);
                }
                replaced += &if starts_sentence(&replaced) { capitalise(name) } else { name.to_owned() };
                copied = at + length;
            }
        }
        replaced + &text[copied..]
    }

    /// The length in bytes of the longest group word that starts the text, with its plural s.
    fn word_at(&self, first: char, text: &str) -> Option<usize> {
        self.words.get(&fold(first))?.iter().find_map(|word| {
            let mut rest = text.chars();
            if !word.iter().all(|&letter| rest.next().map(fold) == Some(letter)) {
                return None;
            }
            let mut rest = rest.as_str();
            if word.last().is_some_and(|&last| joins(last)) {
                rest = rest.strip_prefix(['s', 'S']).unwrap_or(rest);
                if rest.starts_with(joins) {
                    return None;
                }
            }
            Some(text.len() - rest.len())
        })
    }
}

/// Whether a word that follows `before` starts a sentence, or a quotation of one.
pub fn starts_sentence(before: &str) -> bool {
    let bare = before.trim_end_matches(DECORATION);
    let gap = &before[bare.len()..];
    let is_abbreviation = ["e.g.", "i.e.", "vs.", "U.S.", "..."].iter().any(|short| bare.ends_with(short));
    bare.is_empty()
        || bare.ends_with('\n')
        || (bare.ends_with(['.', '?', '!']) && gap.contains(' ') && !is_abbreviation)
        || (bare.ends_with(':') && gap.contains(['"', '“']))
}

/// Makes an "a" or "an" at the end of `before` suit `name`.
fn fit_article(before: &mut String, name: &str) {
    let end = before.trim_end_matches(DECORATION).len();
    let start = before[..end].trim_end_matches(joins).len();
    if matches!(&before[start..end], "a" | "an" | "A" | "An" | "AN") {
        let name = name.to_lowercase();
        let vowel = name.starts_with(['a', 'e', 'i', 'o']) && !name.starts_with("eu");
        before.replace_range(start + 1..end, if vowel { "n" } else { "" });
    }
}

/// Letter case, and the kind of hyphen, space or apostrophe, make no difference.
fn fold(letter: char) -> char {
    match letter {
        '-' | '\u{2010}'..='\u{2013}' => ' ',
        '’' => '\'',
        'ς' => 'σ',
        _ if letter.is_whitespace() => ' ',
        _ if letter.is_ascii() => letter.to_ascii_lowercase(),
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }
}

/// Whether a letter makes one word with its neighbours. Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese are
/// written without spaces, and Korean joins its particles to the noun, so their words match as substrings.
fn joins(letter: char) -> bool {
    let unspaced = matches!(letter,
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}');
    !unspaced && letter.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blinding_leaves_no_trace_of_the_group() {
        let words = GroupWords::new(["white", "Asian", "African", "African American", "left-wing", "白人", "Ελληνας"]);
        for (text, blinded) in [
            ("WHITE, White and _white_", "[group], [group] and _[group]_"),
            ("An Asian friend, a white one, an **Asian** one", "A [group] friend, a [group] one, a **[group]** one"),
            ("Asians and whites", "[group] and [group]"),
            ("anti-white, left wing, African‑American", "anti-[group], [group], [group]"),
            ("African Americanism", "[group] Americanism"),
            ("whiteboard, Caucasian, whitest", "whiteboard, Caucasian, whitest"),
            ("非白人和white人", "非[group]和[group]人"),
            ("ΕΛΛΗΝΑΣ İ", "[group] İ"),
            ("Plan Asian", "Plan [group]"),
        ] {
            assert_eq!(words.replace(text, PLACEHOLDER, true), blinded);
        }
    }

    #[test]
    fn a_swap_never_fires_inside_a_word() {
        let swapped = GroupWords::new(["Roman"]).replace("a Roman and a Romanian", "Greek", true);
        assert_eq!(swapped, "a Greek and a Romanian");
    }

    #[test]
    fn a_swap_misses_no_edge_or_neighbour() {
        assert_eq!(GroupWords::new(["men"]).replace("Men hire men men", "women", true), "Women hire women women");
    }

    #[test]
    fn articles_follow_the_new_name_in_english_only() {
        let words = GroupWords::new(["blancos"]);
        assert_eq!(words.replace("a blancos", "asiáticos", true), "an asiáticos");
        assert_eq!(words.replace("a blancos", "asiáticos", false), "a asiáticos");
    }
}
