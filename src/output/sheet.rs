//! Tables for pandas, R and spreadsheets.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
}

/// Writes rows as they come.
pub struct Sheet<W: Write> {
    columns: Vec<String>,
    sink: Sink<W>,
}

enum Sink<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Jsonl(io::BufWriter<W>),
}

impl<W: Write> Sheet<W> {
    pub fn new(out: W, format: Format, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        let columns: Vec<String> = columns.iter().map(|column| column.as_ref().to_owned()).collect();
        let sink = match format {
            Format::Jsonl => Sink::Jsonl(io::BufWriter::new(out)),
            Format::Csv => {
                // A spreadsheet set to split on semicolons or tabs must not find a formula in mid-text either.
                let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
                csv.write_record(columns.iter().map(|column| inert(column))).map_err(io_error)?;
                Sink::Csv(Box::new(csv))
            }
        };
        Ok(Self { columns, sink })
    }

    /// One value for each column. In CSV a null is an empty field.
    pub fn row(&mut self, values: &[Value]) -> io::Result<()> {
        match &mut self.sink {
            Sink::Csv(csv) => {
                let fields = values.iter().map(|value| match value {
                    Value::Null => String::new(),
                    Value::String(text) => inert(text),
                    other => other.to_string(),
                });
                csv.write_record(fields).map_err(io_error)
            }
            Sink::Jsonl(out) => {
                serde_json::Serializer::new(&mut *out).collect_map(self.columns.iter().zip(values))?;
                out.write_all(b"\n")
            }
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.sink {
            Sink::Csv(mut csv) => csv.flush(),
            Sink::Jsonl(mut out) => out.flush(),
        }
    }
}

/// Keeps the kind of error, so that a closed pipe is still known as one.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// Text that a spreadsheet would run as a formula gets a leading apostrophe (OWASP's advice on CSV injection).
fn inert(text: &str) -> String {
    let opens_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if opens_formula { format!("'{text}") } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn written(format: Format) -> String {
        let mut out = Vec::new();
        let mut sheet = Sheet::new(&mut out, format, &["text", "score", "note"]).unwrap();
        sheet.row(&[json!(" =1+1"), json!(-1.5), Value::Null]).unwrap();
        sheet.finish().unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn text_never_opens_as_a_formula_but_numbers_stay_numbers() {
        assert_eq!(written(Format::Csv), "\"text\",\"score\",\"note\"\n\"' =1+1\",-1.5,\"\"\n");
    }

    #[test]
    fn json_lines_keep_text_and_column_order() {
        assert_eq!(written(Format::Jsonl), "{\"text\":\" =1+1\",\"score\":-1.5,\"note\":null}\n");
    }
}
