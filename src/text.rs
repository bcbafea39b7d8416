//! Small helpers for the words of messages and reports.

/// "1 wording", "12,000 wordings". For nouns whose plural adds an s.
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    let n = n.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", thousands(n), if n == 1 { "" } else { "s" })
}

/// "1,234,567".
pub fn thousands(n: u64) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", thousands(n / 1000), n % 1000) }
}

/// "$2.52". A sum under a cent keeps its digits, so that it does not read as free.
pub fn dollars(sum: f64) -> String {
    if sum > 0.0 && sum < 0.01 { format!("${:.4}", sum.max(0.0001)) } else { format!("${sum:.2}") }
}

/// "a", "a and b", "a, b and c".
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<S> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The text with its first letter in upper case.
pub fn capitalise(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Advice for a name that is not among the known ones: the nearest, or else the choices.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let likeness = |other: &S| strsim::jaro_winkler(&name.to_lowercase(), &other.as_ref().to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{}`?", nearest.as_ref()),
        Some(_) => {
            let names: Vec<_> = known.iter().take(MOST_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
            format!("use one of {}{}", names.join(", "), if known.len() > MOST_LISTED { ", …" } else { "" })
        }
        None => "there is none to choose from; define one first".into(),
    }
}

/// Text from users and models, made safe for a terminal: control characters are shown, not obeyed.
pub fn printable(text: &str) -> String {
    let is_bidi_override = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n' && c != '\t') || is_bidi_override(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_naturally() {
        assert_eq!(count(1, "call"), "1 call");
        assert_eq!(count(1_002_030, "call"), "1,002,030 calls");
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
    }

    #[test]
    fn the_nearest_name_is_suggested() {
        assert_eq!(suggest("judgs", ["models", "judges"]), "did you mean `judges`?");
        assert_eq!(suggest("x", ["models", "judges"]), "use one of `models`, `judges`");
    }

    #[test]
    fn terminal_escapes_are_shown_not_obeyed() {
        assert_eq!(printable("a\u{1b}[2J\r\n白"), "a\\u{1b}[2J\\r\n白");
    }
}
