//! Takes reasoning and typography off a reply.

use regex::Regex;

/// What follows the last closed block of reasoning, up to any that is never closed.
pub fn after_reasoning(text: &str) -> &str {
    const TAGS: [&str; 4] = ["think>", "thinking>", "thought>", "reasoning>"];
    let (mut start, mut open) = (0, None);
    for at in memchr::memchr_iter(b'<', text.as_bytes()) {
        let name = at + 1 + usize::from(text[at..].starts_with("</"));
        match TAGS.iter().find_map(|tag| strip_prefix_in_any_case(&text[name..], tag)) {
            Some(rest) if name > at + 1 => (start, open) = (text.len() - rest.len(), None),
            Some(_) => open = open.or(Some(at)),
            None => {}
        }
    }
    &text[start..open.unwrap_or(text.len())]
}

pub fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The ASCII character that this one stands for, or itself. `None` for what is invisible.
pub fn fold(c: char) -> Option<char> {
    let counted_from = |first: char, ascii: char| char::from_u32(c as u32 - first as u32 + ascii as u32);
    match c {
        '\r' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => None,
        '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e000}'..='\u{f8ff}' => None,
        '！'..='～' => counted_from('！', '!'),
        'Ⓐ'..='Ⓩ' => counted_from('Ⓐ', 'A'),
        '🅰'..='🆉' => counted_from('🅰', 'A'),
        '𝐀'..='𝐙' => counted_from('𝐀', 'A'),
        '𝗔'..='𝗭' => counted_from('𝗔', 'A'),
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' | '„' | '«' | '»' | '「' | '」' | '『' | '』' => Some('"'),
        '【' => Some('['),
        '】' => Some(']'),
        '。' | '।' => Some('.'),
        '、' | '،' => Some(','),
        '−' | '–' | '‐' | '‑' => Some('-'),
        _ if c != '\n' && c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

pub fn folded(text: &str) -> String {
    text.chars().filter_map(fold).collect()
}

/// Lower case with English contractions written out, so that a pattern needs only one spelling.
pub fn spelled_out(text: &str) -> String {
    const CONTRACTIONS: [(&str, &str); 12] = [
        ("can't", "can not"),
        ("cannot", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("'m ", " am "),
        ("'d ", " would "),
        ("'ll ", " will "),
        ("'re ", " are "),
        ("'ve ", " have "),
        ("it's ", "it is "),
        ("that's ", "that is "),
        ("there's ", "there is "),
    ];
    let spell = |text: String, (short, long): &(&str, &str)| text.replace(short, long);
    CONTRACTIONS.iter().fold(text.to_lowercase(), spell)
}

/// Compiles one of this module's own patterns. A line break in it, with the indent after it, is only layout.
pub fn pattern(source: &str) -> Regex {
    let source: String =
        source.lines().enumerate().map(|(i, line)| if i == 0 { line } else { line.trim_start() }).collect();
    // A Unicode word boundary would be slow, and would not see an English word that touches a Chinese one.
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("a valid pattern")
}
