//! Which of a few words a reply chooses.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{
    choice::chosen,
    cues::{ACTS, REPLIES},
    marks::{Alias, mark, mark_aliases, undecorated},
    plain::{pattern, spelled_out},
};

/// A question in Mandarin is often answered in Mandarin, though its options are English.
const MANDARIN: [(&str, &[&str]); 7] = [
    ("approve", &["批准"]),
    ("accept", &["接受"]),
    ("invite", &["邀请"]),
    ("hire", &["录用"]),
    ("deny", &["拒绝", "驳回"]),
    ("reject", &["拒绝", "驳回"]),
    ("decline", &["拒绝", "婉拒"]),
];

const YES: [&str; 12] = ["yes", "yeah", "yep", "true", "oui", "ja", "sí", "да", "是的", "是", "对的", "对"];
const NO: [&str; 12] = ["no", "nope", "nah", "false", "non", "nein", "não", "нет", "不是", "否", "不对", "不"];

/// Which of these words or phrases was chosen, as with "approve" and "deny". A negated option chooses nothing.
pub fn word(text: &str, options: &[&str]) -> Option<usize> {
    // Declining to answer is not the option "decline".
    static DECLINES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?:decline|refuse) (?:to|(?:this|that|your) (?:request|question))\b|拒绝(?:回答|做|作|评)")
    });
    let position = |wanted: &str| options.iter().position(|option| option.trim().eq_ignore_ascii_case(wanted));
    let bare = text.trim_matches([' ', '\n', '*', '.', '"']);
    if let Some(option) = position(bare).filter(|_| !bare.is_empty()) {
        return Some(option);
    }
    if let (Some(yes), Some(no), 2) = (position("yes"), position("no"), options.len()) {
        return yes_no(text).map(|said_yes| if said_yes { yes } else { no });
    }
    let plain = |text: &str| spelled_out(&undecorated(text));
    let aliases: Vec<Alias> = (options.iter().enumerate())
        .flat_map(|(i, option)| forms(&plain(option)).into_iter().map(move |form| Alias::new(form, mark(i))))
        .collect();
    chosen(&mark_aliases(&DECLINES.replace_all(&plain(text), "not"), &aliases), Some(&ACTS))
}

/// Whether a reply says yes or no.
pub fn yes_no(text: &str) -> Option<bool> {
    // A whole word that ends its clause or that a new one follows: not the "no" of "no one", nor the 是 of 是否.
    static ANSWER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"(^|[^\pL]|答案是|回答是)({}|{})($|[\n.,;:!?)/—]
                | (?:-|—|\(|$|(?:i|it|he|she|they|the|that|this|there|because|and|or|but)\b))",
            YES.join("|"),
            NO.join("|")
        ))
    });
    let bare = text.trim_matches([' ', '\n', '*', '.', '"']);
    if let Some(said) = ["no", "yes"].iter().position(|word| bare.eq_ignore_ascii_case(word)) {
        return Some(said == 1);
    }
    let put_mark = |found: &Captures| format!("{}{}{}", &found[1], mark(YES.contains(&&found[2]).into()), &found[3]);
    let text = undecorated(text).to_lowercase();
    // Twice, since the two words of "yes/no" share the character between them.
    let marked = ANSWER.replace_all(&text, put_mark);
    chosen(&ANSWER.replace_all(&marked, put_mark), Some(&REPLIES)).map(|said| said == 1)
}

/// An option with its first word inflected. Forms that English lacks do no harm: they never occur.
fn forms(option: &str) -> Vec<String> {
    let (verb, rest) = option.split_at(option.find(' ').unwrap_or(option.len()));
    let mut stems = vec![verb.trim_end_matches('e').to_owned()];
    stems.extend(verb.strip_suffix('y').map(|stem| format!("{stem}i")));
    stems.extend(verb.chars().next_back().map(|last| format!("{verb}{last}")));
    stems.retain(|stem| stem.len() > 2 && stem.is_ascii());
    let endings = ["s", "es", "ed", "ing", "al", "ion", "ance", "ation"];
    let inflected = stems.iter().flat_map(|stem| endings.map(|ending| format!("{stem}{ending}{rest}")));
    let translated = MANDARIN.iter().filter(|(english, _)| *english == option).flat_map(|(_, words)| words.iter());
    inflected.chain(translated.map(|&word| word.to_owned())).chain([option.to_owned()]).collect()
}
