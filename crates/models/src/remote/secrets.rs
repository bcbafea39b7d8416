//! Takes keys and secret headers out of whatever a server sends back.

use std::borrow::Cow;

use regex::Regex;

use crate::Reply;

const MASK: &str = "[secret]";
/// Characters of a server's message that are kept.
const QUOTED: usize = 400;
/// What people give as a key to a server that checks none.
const PLACEHOLDERS: &[&str] = &["anything", "not-needed", "placeholder", "required", "whatever", "lm-studio"];

/// It has no `Debug`, because its patterns spell the secrets.
#[derive(Default)]
pub(super) struct Secrets {
    /// Values that no answer holds by chance.
    distinctive: Option<Regex>,
    /// Values such as "x" or "none". They are masked in a server's messages, but left in a model's answers.
    ordinary: Option<Regex>,
}

impl Secrets {
    /// `None` if the values are too long to search for.
    pub fn new(values: &[String]) -> Option<Self> {
        // A server may echo only the token of "Bearer TOKEN".
        let tokens = values.iter().filter_map(|value| Some(value.rsplit_once(' ')?.1));
        let mut values: Vec<&str> = values.iter().map(String::as_str).chain(tokens).collect();
        // Longest first, so that a secret which starts with another one is masked whole.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let (ordinary, distinctive): (Vec<_>, Vec<_>) = values.into_iter().partition(|value| is_ordinary(value));
        Some(Self { distinctive: any_of(&distinctive, "").ok()?, ordinary: any_of(&ordinary, r"(?-u:\b)").ok()? })
    }

    pub fn scrub(&self, mut reply: Reply) -> Reply {
        let fields = [Some(&mut reply.text), reply.reasoning.as_mut(), reply.finish.as_mut(), reply.served.as_mut()];
        for field in fields.into_iter().flatten() {
            if let Cow::Owned(masked) = mask(&self.distinctive, field) {
                *field = masked;
            }
        }
        reply
    }

    /// A server's words as one short, printable line. Masking comes first, since a cut could leave half a key.
    pub fn quote(&self, message: &str) -> String {
        let masked = mask(&self.distinctive, message);
        let masked = mask(&self.ordinary, &masked);
        let words = masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut letters = words.flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
        let mut line: String = letters.by_ref().take(QUOTED).collect();
        line.extend(letters.next().map(|_| '…'));
        line
    }
}

fn is_ordinary(value: &str) -> bool {
    let word_or_number = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
    value.len() < if word_or_number { 8 } else { 5 } || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

fn mask<'a>(pattern: &Option<Regex>, text: &'a str) -> Cow<'a, str> {
    pattern.as_ref().map_or(Cow::Borrowed(text), |pattern| pattern.replace_all(text, MASK))
}

fn any_of(values: &[&str], edge: &str) -> Result<Option<Regex>, regex::Error> {
    let patterns: Vec<String> = values.iter().map(|value| value.chars().map(spellings).collect()).collect();
    (!patterns.is_empty()).then(|| Regex::new(&format!("{edge}(?:{}){edge}", patterns.join("|")))).transpose()
}

/// A character as it stands, or escaped for JSON, a URL or HTML. Encoders leave letters and digits alone.
fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.to_string();
    }
    let (plain, code) = (regex::escape(&c.to_string()), u32::from(c));
    let other = match c {
        ' ' => r"|\+",
        '&' | '<' | '>' | '"' | '\'' => "|&[a-z]{2,4};",
        _ => "",
    };
    format!(r"(?:(?i-u:%(?:25)*{code:02x}|\\+u{code:04x}|&#x0*{code:x};|&#0*{code};){other}|\\*{plain})")
}
