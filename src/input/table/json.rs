//! JSON Lines: one object a line, whose keys are the columns.

use std::{borrow::Cow, fmt, io::Read, sync::LazyLock};

use regex::{Captures, Regex};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    Each,
    header::{Columns, Header},
    lines, not_utf8,
    number::Points,
    row::{Fields, Table},
};
use crate::{Error, Result, input::json_lines::blocks_of};

/// Whether a file that starts so is JSON. An array or a comment counts, so that it gets advice about JSON.
pub fn opens(start: &[u8]) -> bool {
    let is_comment = start.starts_with(b"#") || start.starts_with(b"//");
    let start = memchr::memchr(b'\n', start).filter(|_| is_comment).map_or(start, |end| &start[end + 1..]);
    let object = start.strip_prefix(b"[").unwrap_or(start).trim_ascii_start();
    object.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
}

pub fn read(text: impl Read, columns: &Columns, each: Each) -> Result<()> {
    let table = Table::new(columns, Points::Certain, false);
    let (mut fields, mut first) = (Fields::new(columns), None);
    // R leaves out the key of a missing value, so a column is missing only if no row has it.
    let mut unseen: Vec<usize> = (0..columns.required).collect();
    let mut read_line = |line: u64, bytes: &[u8]| {
        let json = nan_as_null(str::from_utf8(bytes).map_err(|_| not_utf8(columns.at(line)))?);
        let Object(entries) = serde_json::from_str(&json).map_err(|error| malformed(&error, columns, line))?;
        let titles = || entries.iter().map(|(key, _)| key.0.to_string()).collect();
        let header = first.get_or_insert_with(|| Header { line, titles: titles() });
        fill(&mut fields, &entries, columns, line)?;
        unseen.retain(|&column| fields.spans[column].is_none());
        if fields.text.trim().is_empty() && entries.iter().all(|(_, value)| matches!(value.get(), "null" | "\"\"")) {
            return Ok(());
        }
        each(&table.row(line, &fields.text, &fields.spans))
            .map_err(|error| unseen.first().map_or(error, |&column| columns.missing(column, header)))
    };
    for block in blocks_of(lines::unify(text), columns.path) {
        block?.lines().try_for_each(|line| read_line(line.number, line.bytes))?;
    }
    match (unseen.first(), first) {
        (Some(&column), Some(header)) => Err(columns.missing(column, &header)),
        _ => table.finish(),
    }
}

/// A number, a list or an object is passed on as it is written.
fn fill(fields: &mut Fields, entries: &[(Text, &RawValue)], columns: &Columns, line: u64) -> Result<()> {
    fields.clear();
    for (Text(key), value) in entries {
        let Some(column) = columns.find(key) else { continue };
        if fields.spans[column].is_some() {
            return Err(columns.repeated(column, line));
        }
        match value.get() {
            "null" => fields.set(column, ""),
            plain if plain.starts_with('"') && !plain.contains('\\') => fields.set(column, &plain[1..plain.len() - 1]),
            quoted if quoted.starts_with('"') => {
                let Text(text) = serde_json::from_str(quoted).map_err(|error| malformed(&error, columns, line))?;
                fields.set(column, &text);
            }
            other => fields.set(column, other),
        }
    }
    Ok(())
}

/// Python writes a missing number as a bare NaN, which is not JSON.
pub fn nan_as_null(json: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|NaN"#).expect("a valid pattern"));
    if !json.contains("NaN") {
        return json.into();
    }
    TOKEN.replace_all(json, |token: &Captures| if &token[0] == "NaN" { "null".into() } else { token[0].to_owned() })
}

fn malformed(error: &serde_json::Error, columns: &Columns, line: u64) -> Error {
    let reason = error.to_string().replace("line 1 column", "column");
    let help = "JSON Lines has one whole object on each line, with no brackets, commas or comments between them";
    columns.at(line).error(format!("this is not a JSON object: {reason}"), help)
}

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries, with repeated keys kept and values unparsed, so that no nesting is too deep.
struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
