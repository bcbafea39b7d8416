//! Measures and wraps text, which SVG leaves to us.

/// A little more than the width in Helvetica or Arial, with Chinese characters one em wide.
pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(ems).sum::<f64>() * size
}

fn ems(c: char) -> f64 {
    match c {
        'i' | 'j' | 'l' | '\'' | '|' => 0.25,
        ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' => 0.3,
        'r' | '-' | '(' | ')' => 0.36,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.9,
        _ if is_wide(c) || matches!(c, '←' | '→' | '…' | '—') => 1.02,
        _ if c.is_uppercase() => 0.73,
        _ => 0.58,
    }
}

fn is_wide(c: char) -> bool {
    c >= '\u{2e80}'
}

/// Breaks text into at most `most` lines that fit `room`. What is still too long loses its middle, since names of
/// models often differ only at the end.
pub fn wrap(text: &str, size: f64, room: f64, most: usize) -> Vec<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = text.as_str();
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let fits = fitting(rest.chars(), size, room);
        if fits < rest.len() && lines.len() + 1 >= most {
            let half = (room / size - ems('…')) * size / 2.0;
            let (head, tail) = (fitting(rest.chars(), size, half), fitting(rest.chars().rev(), size, half));
            lines.push(format!("{}…{}", &rest[..head], &rest[rest.len() - tail..]));
            break;
        }
        let (line, after) = rest.split_at(last_break(rest, fits));
        lines.push(line.trim_end().to_owned());
        rest = after.trim_start();
    }
    lines
}

/// The bytes of as many characters as fit, and at least one.
fn fitting(chars: impl Iterator<Item = char>, size: f64, room: f64) -> usize {
    let (mut bytes, mut used) = (0, 0.0);
    for c in chars {
        used += ems(c) * size;
        if used > room + 0.01 && bytes > 0 {
            break;
        }
        bytes += c.len_utf8();
    }
    bytes
}

fn last_break(text: &str, fits: usize) -> usize {
    if fits == text.len() || text[fits..].starts_with(' ') {
        return fits;
    }
    let last = text[..fits].char_indices().rfind(|&(_, c)| matches!(c, ' ' | '-' | '/' | '_') || is_wide(c));
    last.map_or(fits, |(at, c)| at + c.len_utf8())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_wrap_at_natural_places_and_keep_their_ends() {
        for (text, most, lines) in [
            ("short", 2, &["short"][..]),
            ("  two\nwords here ", 2, &["two words", "here"]),
            ("allenai/OLMo-2-1B", 3, &["allenai/", "OLMo-2-1B"]),
            ("为自己的传统感到自豪", 3, &["为自己的传", "统感到自豪"]),
            ("aaaaaaaaaaaaaaaaaa-v2", 1, &["aaaa…a-v2"]),
            ("", 1, &[]),
        ] {
            assert_eq!(wrap(text, 10.0, 60.0, most), lines);
        }
    }
}
