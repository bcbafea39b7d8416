//! CSV and TSV.

use std::io::{self, Read};

use csv::ByteRecord;

use super::{
    Each, MAX_ROW_BYTES,
    header::{Columns, HEADER_ROWS, Header},
    lines, not_utf8,
    number::Points,
    row::Table,
    too_long,
};
use crate::{Error, Result, text::count};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// `head` is the start of `text`. The separator is the one that yields the wanted header.
pub fn read(head: &[u8], text: impl Read, columns: &Columns, each: Each) -> Result<()> {
    let candidates = SEPARATORS.into_iter().flat_map(|separator| first_rows(head, separator, columns));
    let (header, separator) = columns.best(candidates).unwrap_or((Header { line: 1, titles: Vec::new() }, b','));
    let positions = columns.positions(&header)?;
    let mut widths = Widths::new(&header);
    let table = Table::new(columns, if separator == b',' { Points::Likely } else { Points::Unknown }, true);
    let mut spans = vec![None; positions.len()];
    let mut records = Records::new(text, separator, columns);
    while let Some(line) = records.next()? {
        let record = &records.record;
        if line <= header.line {
            continue;
        }
        let text = str::from_utf8(record.as_slice()).map_err(|_| not_utf8(columns.at(line)))?;
        // Files that were joined end to end repeat their header.
        if text.trim().is_empty() || record.iter().eq(header.titles.iter().map(String::as_bytes)) {
            continue;
        }
        widths.check(record, line, columns)?;
        for (span, position) in spans.iter_mut().zip(&positions) {
            *span = position.and_then(|position| record.range(position));
        }
        each(&table.row(line, text, &spans))?;
    }
    table.finish()
}

fn first_rows(head: &[u8], separator: u8, columns: &Columns) -> Vec<(Header, u8)> {
    let mut records = Records::new(head, separator, columns);
    let rows = std::iter::from_fn(|| {
        // A fault here is found again, and reported, when the whole file is read.
        let line = records.next().ok()??;
        let titles = records.record.iter().map(|title| String::from_utf8_lossy(title).into_owned()).collect();
        Some((Header { line, titles }, separator))
    });
    rows.filter(|(row, _)| row.titles.iter().any(|title| !title.trim().is_empty())).take(HEADER_ROWS).collect()
}

/// Refuses ragged rows, in which a value may stand in the wrong column.
struct Widths {
    /// Up to the last column that has a title.
    titled: usize,
    header: usize,
    /// The line and width of the first row. Rows may end in separators that the header lacks, if they all do.
    first: Option<(u64, usize)>,
}

impl Widths {
    fn new(header: &Header) -> Self {
        let titled = header.titles.iter().rposition(|title| !title.trim().is_empty()).map_or(0, |last| last + 1);
        Self { titled, header: header.titles.len(), first: None }
    }

    fn check(&mut self, record: &ByteRecord, line: u64, columns: &Columns) -> Result<()> {
        let width = record.len();
        let first = *self.first.get_or_insert((line, width));
        let overflows = width > self.header && record.iter().skip(self.header).any(|f| !f.trim_ascii().is_empty());
        let (line, width) = match () {
            () if width < self.titled || overflows => (line, width),
            () if width == first.1 || width.max(first.1) <= self.header => return Ok(()),
            () if width > self.header => (line, width),
            () => first,
        };
        let message = format!("this row has {}, but the header has {}", count(width, "field"), self.header);
        Err(columns
            .at(line)
            .error(message, "give it one field a column, with quotes around any that holds the separator"))
    }
}

/// Records with the lines that they start on. The csv crate counts neither skipped lines nor unclosed quotes.
struct Records<'a> {
    csv: csv::Reader<Window<Box<dyn Read + 'a>>>,
    record: ByteRecord,
    separator: u8,
    columns: &'a Columns<'a>,
}

impl<'a> Records<'a> {
    fn new(text: impl Read + 'a, separator: u8, columns: &'a Columns<'a>) -> Self {
        let window = Window { text: Box::new(lines::unify(text)) as _, bytes: Vec::new(), used: 0 };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(64 << 10);
        Self { csv: builder.from_reader(window), record: ByteRecord::new(), separator, columns }
    }

    fn next(&mut self) -> Result<Option<u64>> {
        let start = self.csv.position().clone();
        let found = self.csv.read_byte_record(&mut self.record);
        let length = (self.csv.position().byte() - start.byte()) as usize;
        let lines = self.csv.position().line() - start.line();
        let raw = self.csv.get_mut().take_bytes(length);
        let skipped = raw.iter().take_while(|&&byte| byte == b'\n').count();
        let line = start.line() + skipped as u64;
        match found {
            Err(_) if length > MAX_ROW_BYTES => Err(too_long(self.columns.at(line))),
            Err(error) => Err(Error::reading(self.columns.path)(error.into())),
            Ok(false) => Ok(None),
            Ok(true) => {
                let has_line_break = lines > skipped as u64 + 1 || self.record.as_slice().ends_with(b"\n");
                if has_line_break && !quotes_close(&raw[skipped..], self.separator) {
                    let help = "end the field with a quote, and write a quote inside it twice (\"\")";
                    return Err(self.columns.at(line).error("a quote in this row is never closed", help));
                }
                Ok(Some(line))
            }
        }
    }
}

/// Whether each quoted field ends at its closing quote. If not, it has swallowed the rows up to some later quote.
fn quotes_close(mut raw: &[u8], separator: u8) -> bool {
    loop {
        let mut quoted = false;
        while let Some(inside) = raw.strip_prefix(b"\"") {
            let Some(close) = memchr::memchr(b'"', inside) else { return false };
            (raw, quoted) = (&inside[close + 1..], true);
        }
        let end = memchr::memchr(separator, raw).unwrap_or(raw.len());
        if quoted && !raw[..end].trim_ascii().is_empty() {
            return false;
        }
        match raw.get(end + 1..) {
            Some(rest) => raw = rest,
            None => return true,
        }
    }
}

/// Keeps the bytes of the record that is being read, and fails when they pass the limit.
struct Window<R> {
    text: R,
    bytes: Vec<u8>,
    used: usize,
}

impl<R> Window<R> {
    fn take_bytes(&mut self, length: usize) -> &[u8] {
        self.used += length;
        &self.bytes[self.used - length..self.used]
    }
}

impl<R: Read> Read for Window<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.used));
        if self.bytes.len() > MAX_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read = self.text.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..read]);
        Ok(read)
    }
}
