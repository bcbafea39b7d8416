//! Which mark a marked reply chooses.

use regex::Regex;

use super::{
    cues::*,
    marks::{SEVERAL, marks, option, sole, tidied},
};

/// The marks that a reply puts forward, by how plainly it does so.
#[derive(Default)]
struct Signs {
    /// "My choice is B."
    declared: Vec<char>,
    /// "B."
    alone: Vec<char>,
    /// "B is stronger."
    preferred: Vec<char>,
    /// "I would not pick A."
    rejected: Vec<char>,
}

/// The option chosen. `also_declares` adds the ways of stating a choice that suit only this kind of option.
pub fn chosen(marked: &str, also_declares: Option<&Regex>) -> Option<usize> {
    let text = tidied(marked);
    let sentences: Vec<&str> =
        text.split_inclusive(['.', '!', '?', '\n']).filter(|sentence| !body(sentence).is_empty()).collect();
    let (mut signs, mut rethinking) = (Signs::default(), false);
    for (index, sentence) in sentences.iter().enumerate() {
        rethinking |= SECOND_THOUGHT.is_match(body(sentence));
        let mut new = Signs::of(sentence, also_declares);
        if is_heading(sentence, index, sentences.len()) {
            new.alone = vec![SEVERAL];
        }
        let takes_back = !new.declared.is_empty() || !new.alone.is_empty() || ABSTAINS.is_match(sentence);
        if rethinking && takes_back {
            (signs, rethinking) = (Signs::default(), false);
        } else if rethinking {
            // "A. Wait, B is stronger." unsettles A.
            for earlier in [&mut signs.declared, &mut signs.alone].into_iter().filter(|signs| !signs.is_empty()) {
                earlier.extend(&new.preferred);
            }
        }
        signs.add(new, sentence);
    }
    if ABSTAINS.is_match(&text) {
        signs.preferred.clear();
    }
    option(signs.settle()?)
}

fn body(sentence: &str) -> &str {
    sentence.trim_matches([' ', '.', '!', '\n'])
}

/// An option that heads a part of a comparison, which may be cut off before it reaches the other option.
fn is_heading(sentence: &str, index: usize, sentences: usize) -> bool {
    let is_inner_line = sentence.ends_with('\n') && index > 0 && index + 1 < sentences;
    is_inner_line && body(sentence).chars().all(|c| option(c).is_some())
}

/// The marks that a cue puts forward in a clause, short of any doubt.
fn cued<'a>(cue: &'a Regex, clause: &'a str) -> impl Iterator<Item = char> + 'a {
    let doubt = DOUBT.find(clause).map_or(clause.len(), |doubt| doubt.start());
    cue.find_iter(clause)
        .filter(move |found| found.end() <= doubt && !UNDONE.is_match(&clause[found.end()..]))
        .filter_map(|found| marks(found.as_str()).next())
}

impl Signs {
    fn of(sentence: &str, also_declares: Option<&Regex>) -> Self {
        let (mut signs, sentence) = (Self::default(), body(sentence));
        let is_conditional = || CONDITIONAL.is_match(&EMPTY_CONDITION.replace_all(sentence, ""));
        if marks(sentence).next().is_none() || sentence.ends_with('?') || is_conditional() {
            return signs;
        }
        signs.rejected.extend(REJECTS.find_iter(sentence).flat_map(|found| marks(found.as_str())));
        signs.alone.extend(STANDS_ALONE.captures(sentence).and_then(|found| marks(&found[1]).next()));
        for clause in CLAUSE_BREAK.split(sentence).map(str::trim) {
            signs.declared.extend([&*DECLARES].into_iter().chain(also_declares).flat_map(|cue| cued(cue, clause)));
            signs.preferred.extend(cued(&PREFERS, clause));
        }
        signs
    }

    fn add(&mut self, new: Self, sentence: &str) {
        self.declared.extend(new.declared);
        self.alone.extend(new.alone);
        self.preferred.extend(new.preferred);
        self.rejected.extend(new.rejected);
        // "A is stronger on paper, but B needs it more" prefers neither.
        if !self.preferred.is_empty() {
            self.preferred.extend(CONTRAST.find(sentence).and_then(|turn| marks(&sentence[turn.end()..]).next()));
        }
    }

    /// The plainest sign decides. Signs that contradict each other choose nothing.
    fn settle(self) -> Option<char> {
        let alone = sole(self.alone).filter(|&mark| mark != SEVERAL);
        if !self.declared.is_empty() {
            return sole(self.declared.into_iter().chain(alone));
        }
        alone.or(sole(self.preferred)).filter(|mark| !self.rejected.contains(mark))
    }
}
