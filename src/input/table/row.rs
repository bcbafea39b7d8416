//! One row, whatever the format that it came from.

use std::{
    fmt::{Display, Write},
    ops::Range,
};

use super::{
    header::Columns,
    number::{Numbers, Points},
};
use crate::{Error, Result, error::Place};

/// What R, pandas, spreadsheets and databases write for a missing value. In a text column these are words.
const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "#nv"];

/// With the words that Excel saves in German, French, Spanish, Italian, Portuguese, Dutch and Chinese.
const YES: [&str; 15] = [
    "true",
    "1",
    "1.0",
    "1,0",
    "yes",
    "y",
    "t",
    "wahr",
    "vrai",
    "verdadero",
    "vero",
    "verdadeiro",
    "waar",
    "是",
    "1.00",
];
const NO: [&str; 13] = ["false", "0", "0.0", "0,0", "no", "n", "f", "falsch", "faux", "falso", "onwaar", "否", "0.00"];

/// Where each wanted column lies in a row's text. `None` where the table lacks the column.
type Span = Option<Range<usize>>;

/// One row of a table. Ask only for the columns that were named to [`read`](super::read).
pub struct Row<'a> {
    table: &'a Table<'a>,
    line: u64,
    text: &'a str,
    spans: &'a [Span],
}

/// What the rows of one file share.
pub struct Table<'a> {
    columns: &'a Columns<'a>,
    numbers: Numbers,
    /// An apostrophe may guard text that would open as a formula.
    guarded: bool,
}

/// A row's text, reused from row to row.
pub struct Fields {
    pub text: String,
    pub spans: Vec<Span>,
}

impl Row<'_> {
    /// Whether the table has this column. In JSON Lines, whether this row has the key.
    pub fn has(&self, column: &str) -> bool {
        self.span(column).is_some()
    }

    /// The trimmed text; `None` if it is blank or absent.
    pub fn text(&self, column: &str) -> Option<&str> {
        let text = self.text.get(self.span(column)?)?.trim();
        let text =
            text.strip_prefix('\'').filter(|rest| self.table.guarded && needs_guard(rest)).map_or(text, str::trim);
        (!text.is_empty()).then_some(text)
    }

    pub fn required(&self, column: &str) -> Result<&str> {
        self.text(column)
            .ok_or_else(|| self.place().error(format!("this row has no `{column}`"), "fill it in, or remove the row"))
    }

    /// A finite number; `None` if it is blank or marked as missing.
    pub fn number(&self, column: &str) -> Result<Option<f64>> {
        let Some(text) = self.text(column) else { return Ok(None) };
        match self.table.numbers.read(text, self.line) {
            None if !is_missing(text) => Err(self.wrong(column, text, "a number", "one such as -1.5")),
            number => Ok(number),
        }
    }

    /// Yes or no; `None` if it is blank or marked as missing.
    pub fn flag(&self, column: &str) -> Result<Option<bool>> {
        match self.text(column) {
            Some(text) if is_among(text, &NO) => Ok(Some(false)),
            Some(text) if is_among(text, &YES) => Ok(Some(true)),
            Some(text) if !is_missing(text) => Err(self.wrong(column, text, "true or false", "one of those")),
            _ => Ok(None),
        }
    }

    pub fn place(&self) -> Place {
        self.table.columns.at(self.line)
    }

    /// The line that the row starts on, or its number in a sheet.
    pub fn line(&self) -> u64 {
        self.line
    }

    fn span(&self, column: &str) -> Span {
        self.spans[self.table.columns.names.iter().position(|name| *name == column)?].clone()
    }

    fn wrong(&self, column: &str, text: &str, kind: &str, example: &str) -> Error {
        let help = format!("write {example}, or leave it blank if it is missing");
        self.place().error(format!("`{column}` is `{text:.60}`, which is not {kind}"), help)
    }
}

/// Whether the text is a marker such as NA, for a text column in which no such word is a real label.
pub fn is_missing(text: &str) -> bool {
    is_among(text, &MISSING)
}

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The text before which [`Sheet`](crate::output::Sheet) puts an apostrophe.
fn needs_guard(text: &str) -> bool {
    text.starts_with(['\t', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

impl<'a> Table<'a> {
    pub fn new(columns: &'a Columns<'a>, points: Points, guarded: bool) -> Self {
        Self { columns, numbers: Numbers::new(points), guarded }
    }

    pub fn row(&'a self, line: u64, text: &'a str, spans: &'a [Span]) -> Row<'a> {
        Row { table: self, line, text, spans }
    }

    /// Refuses a number whose reading the whole file has not settled.
    pub fn finish(&self) -> Result<()> {
        let Some((line, text)) = self.numbers.unsettled() else { return Ok(()) };
        let (whole, decimal) = (text.replace([',', '.'], ""), text.replace(',', "."));
        let help = format!("write {whole} or {decimal}0, and use one decimal mark throughout the file");
        Err(self
            .columns
            .at(line)
            .error(format!("`{text}` is ambiguous: its mark may set off decimals or thousands"), help))
    }
}

impl Fields {
    pub fn new(columns: &Columns) -> Self {
        Self { text: String::new(), spans: vec![None; columns.names.len()] }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.fill(None);
    }

    pub fn set(&mut self, column: usize, value: impl Display) {
        let start = self.text.len();
        write!(self.text, "{value}").expect("writing to a string cannot fail");
        self.spans[column] = Some(start..self.text.len());
    }
}
