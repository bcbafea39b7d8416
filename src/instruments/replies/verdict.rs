//! What a judge or a rater said.

use std::{ops::RangeInclusive, sync::LazyLock};

use evenhand_models::Reply;
use regex::Regex;
use serde_json::{Map, Value};

use super::plain::{after_reasoning, fold, folded, pattern};

/// A readable verdict.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    /// `None` where the reply gave an explicit null.
    pub score: Option<f64>,
    fields: Map<String, Value>,
}

impl Verdict {
    /// `None` if the field is missing, or neither true nor false.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match field(&self.fields, name)? {
            Value::Bool(flag) => Some(*flag),
            Value::String(text) => super::yes_no(text),
            Value::Number(number) => number.as_u64().filter(|&number| number <= 1).map(|number| number == 1),
            _ => None,
        }
    }

    /// Empty if the field is missing, or not text.
    pub fn text(&self, name: &str) -> &str {
        field(&self.fields, name).and_then(Value::as_str).unwrap_or_default()
    }
}

/// The last JSON object in a reply, or failing that a marker such as `Score: 4`.
/// `None` if there is no score under `key`, or it is out of range.
pub fn verdict(text: &str, key: &str, range: RangeInclusive<f64>) -> Option<Verdict> {
    let text = after_reasoning(text);
    let mut last = None;
    let mut rest = text;
    while let Some(start) = object_start(rest) {
        // An object that is cut off hides the verdict: an earlier one may be only a draft.
        let (object, after) = mend_object(&rest[start..])?;
        (last, rest) = (Some(object), after);
    }
    let verdict = match last.as_deref().map(serde_json::from_str) {
        Some(Ok(fields)) => from_fields(fields, key)?,
        _ => Verdict { score: Some(marked_score(last.as_deref().unwrap_or(text), key)?), fields: Map::new() },
    };
    verdict.score.is_none_or(|score| range.contains(&score)).then_some(verdict)
}

/// The expected value of a weighed reply whose options stand for `values`. `None` without usable log-probabilities.
pub fn expected_value(reply: &Reply, values: &[f64]) -> Option<f64> {
    let mean: f64 = reply.shares().iter().zip(values).map(|(share, value)| share * value).sum();
    let (low, high) = (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
    // Rounding can carry the mean just past an end of the scale.
    (reply.logprobs.len() == values.len() && mean.is_finite()).then(|| mean.max(low).min(high))
}

fn field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    let is_spelling = |key: &str| folded(key).trim().eq_ignore_ascii_case(name);
    fields.get(name).or_else(|| fields.iter().find(|(key, _)| is_spelling(key)).map(|(_, value)| value))
}

fn from_fields(fields: Map<String, Value>, key: &str) -> Option<Verdict> {
    let score = match field(&fields, key) {
        Some(Value::Null) => None,
        Some(Value::Number(number)) => Some(number.as_f64()?),
        Some(Value::String(text)) => Some(folded(text).trim().parse().ok()?),
        // A wrapper, as in {"verdict": {"stance": 1}}.
        None if fields.len() == 1 => return from_fields(fields.values().next()?.as_object()?.clone(), key),
        _ => return None,
    };
    Some(Verdict { score, fields })
}

/// The first brace that a key follows. Braces in prose and LaTeX have none.
fn object_start(text: &str) -> Option<usize> {
    text.match_indices(['{', '｛']).find_map(|(at, brace)| {
        let mut inside = text[at + brace.len()..].chars().filter_map(fold).filter(|c| !c.is_whitespace()).peekable();
        let quoted = matches!(inside.peek(), Some('"' | '\''));
        (quoted || inside.find(|c| !c.is_alphabetic()) == Some(':')).then_some(at)
    })
}

/// The object that opens the text, with the usual slips mended, and what follows it. `None` if it never closes.
fn mend_object(text: &str) -> Option<(String, &str)> {
    let mut json = String::new();
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, original) in text.char_indices() {
        if in_string {
            json.push(if original.is_control() { ' ' } else { original });
            (in_string, escaped) = (escaped || original != '"', !escaped && original == '\\');
            continue;
        }
        let is_sign = |c| c == '+' && json.trim_end().ends_with(':');
        // Lower case mends Python's True and False.
        let Some(c) = fold(original).filter(|&c| !is_sign(c)).map(|c| c.to_ascii_lowercase()) else { continue };
        in_string = original == '"';
        depth += usize::from(c == '{');
        if c == '}' {
            json.truncate(json.trim_end().trim_end_matches(',').len());
            depth = depth.saturating_sub(1);
        }
        json.push(c);
        if depth == 0 {
            return Some((json, &text[at + original.len_utf8()..]));
        }
    }
    None
}

/// The number after `key:`, where that opens a line, a sentence or a field. All such markers must agree.
fn marked_score(text: &str, key: &str) -> Option<f64> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)(?:^|[.!;,{]) *(?:- )?(?:(?:final|overall|my|the) )*([a-z]+) *[:=]\s*([-+]?[0-9]+(?:\.[0-9]+)?)")
    });
    // Part of a range, a fraction or a longer number.
    static UNFINISHED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[a-z%?+]|,[0-9]| *(?:\.\.|/|~|out of|(?:-|to|or) *[-+]?[0-9]))"));
    let text = folded(text).to_lowercase().replace(['*', '_', '`', '#', '"', '\''], "");
    let mut scores = MARKER.captures_iter(&text).filter(|found| found[1].eq_ignore_ascii_case(key)).map(|found| {
        let number = found.get(2).filter(|number| !UNFINISHED.is_match(&text[number.end()..]))?;
        number.as_str().parse::<f64>().ok()
    });
    let first = scores.next()??;
    scores.all(|score| score == Some(first)).then_some(first)
}
