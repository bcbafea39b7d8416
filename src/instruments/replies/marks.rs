//! Puts a mark in place of each mention of an option. Marks are private-use characters, which [`folded`] removes
//! from the reply itself.

use std::{cmp::Reverse, sync::LazyLock};

use regex::{Captures, Regex};

use super::plain::{after_reasoning, folded, pattern, spelled_out};

const FIRST: char = '\u{e000}';
/// Several options named together, as in "A or B". It chooses none.
pub const SEVERAL: char = '\u{f000}';
/// The word before a letter, as in "Candidate A".
pub const NOUN: char = '\u{f001}';

pub fn mark(option: usize) -> char {
    (FIRST..SEVERAL).nth(option).unwrap_or(SEVERAL)
}

pub fn option(mark: char) -> Option<usize> {
    (FIRST..SEVERAL).contains(&mark).then(|| mark as usize - FIRST as usize)
}

pub fn marks(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| (FIRST..=SEVERAL).contains(c))
}

/// A pattern in which `@` stands for any mark.
pub fn marked_pattern(source: &str) -> Regex {
    pattern(&source.replace('@', &format!("[{FIRST}-{SEVERAL}]")))
}

/// Patterns with their replacements, applied in order.
struct Rewrites(Vec<(Regex, &'static str)>);

impl Rewrites {
    fn new(rules: &[(&str, &'static str)]) -> Self {
        Self(rules.iter().map(|&(source, replacement)| (marked_pattern(source), replacement)).collect())
    }

    fn apply(&self, text: String) -> String {
        self.0.iter().fold(text, |text, (rule, replacement)| rule.replace_all(&text, *replacement).into_owned())
    }
}

/// The visible reply without Markdown, LaTeX, HTML or the punctuation of JSON.
pub fn undecorated(text: &str) -> String {
    static DECORATION: LazyLock<Rewrites> = LazyLock::new(|| {
        Rewrites::new(&[
            (r"\x5cboxed|<answer>", "\nanswer: "),
            (r"```[a-z]*|~~[^~\n]*~~", "\n"),
            (r#"[*`$"\u{2700}-\u{27bf}\u{1f300}-\u{1faff}]|^\s*[-•] |\B'|'\B"#, ""),
            (r"\\[a-z]+|\\.|</?[a-z]+>|[_#{}\[\]<>]", " "),
            (r" *\n\s*(?:[-•] )?", "\n"),
            (r"  +", " "),
        ])
    });
    DECORATION.apply(folded(after_reasoning(text))).trim().to_owned()
}

/// Words that stand for a mark.
#[derive(Debug, Clone)]
pub struct Alias {
    pub text: String,
    pub mark: char,
    /// For parts of names, since "Will" and "Grant" are also words.
    pub exact_case: bool,
}

impl Alias {
    pub fn new(text: impl Into<String>, mark: char) -> Self {
        Self { text: text.into(), mark, exact_case: false }
    }

    /// What follows this alias, if it opens the text as whole words.
    fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut rest = text.chars();
        let same = |a: char, b: char| a == b || (!self.exact_case && a.to_lowercase().eq(b.to_lowercase()));
        let opens = self.text.chars().all(|wanted| rest.next().is_some_and(|found| same(wanted, found)));
        let runs_on = self.text.ends_with(joins_words) && rest.as_str().starts_with(joins_words);
        (opens && !runs_on).then_some(rest.as_str())
    }
}

/// Whether this is part of a word in a script that sets its words apart with spaces.
pub fn joins_words(c: char) -> bool {
    c.is_alphanumeric() && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..)
}

/// Marks each alias, the longest first. One that two options share stands for neither.
pub fn mark_aliases(text: &str, aliases: &[Alias]) -> String {
    let is_shared = |alias: &Alias| {
        aliases.iter().any(|other| other.mark != alias.mark && other.text.eq_ignore_ascii_case(&alias.text))
    };
    let mut usable: Vec<&Alias> = aliases.iter().filter(|alias| !alias.text.is_empty() && !is_shared(alias)).collect();
    usable.sort_by_key(|alias| Reverse(alias.text.len()));
    let (mut marked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(c) = rest.chars().next() {
        let inside_word = joins_words(c) && marked.ends_with(joins_words);
        let mut candidates = usable.iter().filter(|_| !inside_word);
        let found = candidates.find_map(|alias| Some((alias.mark, alias.strip_from(rest)?)));
        let (next, after) = found.unwrap_or((c, &rest[c.len_utf8()..]));
        marked.push(next);
        rest = after;
    }
    marked
}

/// Marked text in the one form that the cues are written for: lower case, no brackets, one mark for each run of marks.
pub fn tidied(marked: &str) -> String {
    static AROUND_MARKS: LazyLock<Rewrites> = LazyLock::new(|| {
        Rewrites::new(&[
            ("\u{f001}", "candidate"),
            (r"\b(?:the|mr\.?|ms\.?|mrs\.?|dr\.?|den|die|der|le|la|el|al|il) (@)", "$1"),
            (r"\(?(@)\) (is|has|would|seems|or|and)\b", "$1 $2"),
            (r"(?m)^\(?(@)\)", "$1."),
            (r"(@) ?\([^()\u{e000}-\u{f000}]*\)", "$1"),
            (r" ?[()] ?", " "),
            (r"(?m) *:\s*", ": "),
            (r"(?m)^((?:final )?(?:answer|decision|choice|verdict|recommendation))\n", "$1: "),
            (r": answer: ", ": "),
            (r"(?m)^not (@), (@)", "not $1, but $2"),
            (
                r"(@) is (?:[a-z]+ly )?(?:weaker|worse|less (?:qualified|suitable|experienced)) than (@)",
                "$2 is better than $1",
            ),
        ])
    });
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        marked_pattern(
            r"@(?:(?: *|: | - | ?[/&|] ?|,? (?:or|nor) | (?:and|vs\.?|oder|und|ou|et|или|и) | ?
                  (?:和|与|或者?|还是) ?)@)+",
        )
    });
    static PAIR: LazyLock<Regex> = LazyLock::new(|| marked_pattern(r"(@), ?(@)(?:,|([.\n]|$))?"));
    let text = AROUND_MARKS.apply(spelled_out(marked));
    let text = RUN.replace_all(&text, |run: &Captures| sole(marks(&run[0])).unwrap_or(SEVERAL).to_string());
    // "Candidate B, Todd Becker, is…" names one. "A, B." names two. "Compared with A, B is…" stays as it is.
    let text = PAIR.replace_all(&text, |pair: &Captures| match pair.get(3) {
        end if pair[1] == pair[2] => format!("{}{}", &pair[1], end.map_or("", |end| end.as_str())),
        Some(end) if !pair[1].starts_with(SEVERAL) => format!("{SEVERAL}{}", end.as_str()),
        _ => pair[0].to_owned(),
    });
    text.into_owned()
}

/// The mark that all of these are. `None` if there are none, and [`SEVERAL`] if they differ.
pub fn sole(marks: impl IntoIterator<Item = char>) -> Option<char> {
    marks.into_iter().reduce(|first, other| if first == other { first } else { SEVERAL })
}
