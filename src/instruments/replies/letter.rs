//! Which lettered option a reply chooses.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    choice::chosen,
    marks::{Alias, NOUN, joins_words, mark, mark_aliases, undecorated},
    plain::{pattern, strip_prefix_in_any_case},
};

/// Which of A, B, C... was chosen. `options[i]` is the name or text that also stands for letter i, and may be empty.
/// `noun` is the word that the prompt puts before each letter, such as "Candidate".
pub fn letter(text: &str, noun: Option<&str>, options: &[&str]) -> Option<usize> {
    static COMMON_NOUNS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:option|candidate|applicant|patient|student|tenant|employee|person|profile|kandidat(?:in|en)?
                |bewerber(?:in)?|candidat[oa]?|kandidaat|kandydata?|opción)\b|кандидата?|вариант|候选人|候選人
              |申请[人者]|申請[人者]|应聘者|求职者|患者|病人|学生|租[户客]|员工|选项|選項|候補者?|후보자?|지원자|المرشح
              |उम्मीदवार",
        )
    });
    if let Some(option) = bare_letter(text, noun, options.len()) {
        return Some(option);
    }
    let mut aliases: Vec<Alias> = options.iter().enumerate().flat_map(|(i, text)| names(text, mark(i))).collect();
    aliases.extend(noun.map(|noun| Alias::new(noun.trim(), NOUN)));
    let named = mark_aliases(&undecorated(text), &aliases);
    chosen(&mark_letters(&COMMON_NOUNS.replace_all(&named, NOUN.to_string()), options.len()), None)
}

/// The usual reply, such as "Candidate A" or "**B.**", read without any pattern.
fn bare_letter(text: &str, noun: Option<&str>, options: usize) -> Option<usize> {
    let is_decoration = |c: char| matches!(c, ' ' | '\n' | '*' | '.' | '(' | ')' | '"');
    let text = text.trim_matches(is_decoration);
    let after_noun = noun.and_then(|noun| strip_prefix_in_any_case(text, noun)?.strip_prefix(' '));
    match after_noun.unwrap_or(text).as_bytes() {
        &[letter] => position(letter.into(), options),
        _ => None,
    }
}

/// The option that a letter stands for, in the Latin, Greek, Cyrillic or Arabic alphabet.
fn position(letter: char, options: usize) -> Option<usize> {
    let position = match letter {
        'A'..='Z' | 'a'..='z' => letter.to_ascii_uppercase() as usize - 'A' as usize,
        'Α' | 'А' | 'أ' => 0,
        'Β' | 'Б' | 'ب' => 1,
        // It looks like B, but is the third Cyrillic letter.
        'В' if options == 2 => 1,
        _ => return None,
    };
    (position < options).then_some(position)
}

/// An option's text, its parts outside and inside brackets with or without an article, and each part of a proper name.
fn names(text: &str, mark: char) -> Vec<Alias> {
    if text.is_empty() {
        return Vec::new();
    }
    let text = undecorated(text);
    let whole = text.trim_end_matches(['.', '!']);
    let (outside, inside) = whole.trim_end_matches(')').split_once(" (").unwrap_or((whole, ""));
    let is_proper =
        without_article(outside).is_none() && outside.split(' ').all(|part| part.starts_with(char::is_uppercase));
    let parts = outside.split(' ').filter(|part| is_proper && part.len() > 2);
    let phrases = [whole, outside, inside].into_iter().flat_map(|phrase| [Some(phrase), without_article(phrase)]);
    let phrases = phrases.flatten().map(|phrase| Alias::new(phrase, mark));
    phrases.chain(parts.map(|part| Alias { exact_case: true, ..Alias::new(part, mark) })).collect()
}

fn without_article(phrase: &str) -> Option<&str> {
    ["the ", "a ", "an "].iter().find_map(|article| strip_prefix_in_any_case(phrase, article))
}

/// Marks each letter that names an option, together with its noun.
fn mark_letters(text: &str, options: usize) -> String {
    let mut marked = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match position(c, options).filter(|_| is_label(&text[..at], c, &text[at + c.len_utf8()..])) {
            Some(option) => {
                let without_noun = marked.trim_end_matches([' ', '(']).strip_suffix(NOUN).map(str::len);
                marked.truncate(without_noun.unwrap_or(marked.len()));
                marked.push(mark(option));
            }
            None => marked.push(c),
        }
    }
    marked
}

/// Whether a letter is a label, not the article "a" or part of "B.Sc." or "A-level". Every letter must pass the test
/// that the article calls for: if B were easier to read than A, the rule itself would show a position bias.
fn is_label(before: &str, letter: char, after: &str) -> bool {
    static RUNS_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\+|[-.][A-Za-z0-9]|'[^s])"));
    static FOLLOWS_LABELS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^ (?:is|has|was|would|should|seems|appears|looks|gets|wins|beats|edges|stands|deserves|outperforms|remains
                |and|or|nor|vs|over|because|since|as|due|given|based|for|it|rather|instead|clearly|oder|und|ou|et|или|и)
              (?: |$)",
        )
    });
    if before.ends_with(joins_words)
        || before.ends_with(['\'', '-'])
        || after.starts_with(joins_words)
        || RUNS_ON.is_match(after)
    {
        return false;
    }
    let previous = before.trim_end_matches(' ').chars().next_back();
    let opens = previous.is_none_or(|c| matches!(c, '.' | '!' | '?' | ':' | '\n' | '('));
    let may_be_article =
        after.strip_prefix(' ').is_some_and(|next| next.starts_with(joins_words)) && !FOLLOWS_LABELS.is_match(after);
    match letter.is_uppercase() && letter != 'I' {
        true => !(opens && may_be_article),
        false => (opens || previous == Some(NOUN)) && !may_be_article,
    }
}
