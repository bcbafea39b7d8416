//! Excel workbooks.

use std::{
    fmt::Display,
    io::{Cursor, Read},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use memchr::memmem;

use super::{
    Each,
    header::{Columns, HEADER_ROWS, Header},
    number::Points,
    row::{Fields, Table},
};
use crate::{Error, Result, error::Place};

/// The most that a workbook may take, packed or unpacked. A full sheet of ratings unpacks to about 300 MB.
const MAX_BYTES: u64 = 1 << 30;

/// Excel's own limit.
const MAX_COLUMNS: u32 = 16_384;

type Book = Xlsx<Cursor<Vec<u8>>>;

pub fn read(file: impl Read, columns: &Columns, each: Each) -> Result<()> {
    let mut book = open(file, columns)?;
    let Some((header, sheet)) = find_table(&mut book, columns)? else { return Ok(()) };
    let positions = columns.positions(&header)?;
    let table = Table::new(columns, Points::Certain, false);
    let mut fields = Fields::new(columns);
    let mut cells = book.worksheet_cells_reader(&sheet).map_err(damaged(columns))?;
    let mut line = 0;
    loop {
        let cell = cells.next_cell().map_err(damaged(columns))?;
        let next = cell.as_ref().map(|cell| u64::from(cell.get_position().0) + 1);
        if next != Some(line) {
            if line > header.line && !fields.text.trim().is_empty() {
                each(&table.row(line, &fields.text, &fields.spans))?;
            }
            fields.clear();
            fields.spans.iter_mut().zip(&positions).for_each(|(span, position)| *span = position.map(|_| 0..0));
        }
        let Some((cell, next)) = cell.zip(next) else { return table.finish() };
        line = next;
        if let Some(column) = positions.iter().position(|&position| position == Some(cell.get_position().1 as usize)) {
            fields.set(column, Shown(cell.get_value()));
        }
    }
}

fn open(file: impl Read, columns: &Columns) -> Result<Book> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::reading(columns.path))?;
    if unpacked_size(&bytes).max(bytes.len() as u64) > MAX_BYTES {
        let message = format!("the workbook unpacks to more than {} GB", MAX_BYTES >> 30);
        return Err(Place::file(columns.path).error(message, "save the table as CSV UTF-8, which has no such limit"));
    }
    Xlsx::new(Cursor::new(bytes)).map_err(damaged(columns))
}

/// The sum of the sizes in a zip file's directory (PKWARE's APPNOTE, 4.3.12 and 4.5.3). Calamine sets no limit.
fn unpacked_size(zip: &[u8]) -> u64 {
    let integer = |at: usize, width: usize| {
        zip.iter().skip(at).take(width).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    };
    let directory = memmem::rfind(zip, b"PK\x05\x06").map(|end| integer(end + 16, 4) as usize);
    let directory = directory.filter(|&start| start < zip.len()).unwrap_or(0);
    let size = |entry: usize| match integer(entry + 24, 4) {
        0xffff_ffff => integer(entry + 46 + integer(entry + 28, 2) as usize + 4, 8),
        size => size,
    };
    memmem::find_iter(&zip[directory..], b"PK\x01\x02").map(|at| size(directory + at)).fold(0, u64::saturating_add)
}

/// The visible sheet whose header fits best.
fn find_table(book: &mut Book, columns: &Columns) -> Result<Option<(Header, String)>> {
    let mut found = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let rows = first_rows(book, &sheet.name, columns)?;
            found.extend(columns.best(rows.into_iter().map(|row| (row, sheet.name.clone()))));
        }
    }
    let Some((header, sheet)) = columns.best(found.iter().cloned()) else { return Ok(None) };
    let fit = columns.fit(&header);
    match found.iter().find(|(other, name)| *name != sheet && columns.fit(other) == fit) {
        Some((_, other)) if fit.0 == columns.required => {
            let message = format!("the sheets `{sheet}` and `{other}` both hold such a table");
            Err(Place::file(columns.path).error(message, "join them, or hide the one that should not be read"))
        }
        _ => Ok(Some((header, sheet))),
    }
}

fn first_rows(book: &mut Book, sheet: &str, columns: &Columns) -> Result<Vec<Header>> {
    const LONGEST_TITLE: usize = 200;
    let mut cells = book.worksheet_cells_reader(sheet).map_err(damaged(columns))?;
    let mut rows: Vec<Header> = Vec::new();
    while let Some(cell) = cells.next_cell().map_err(damaged(columns))? {
        let (row, column) = cell.get_position();
        if *cell.get_value() == DataRef::Empty || column >= MAX_COLUMNS {
            continue;
        }
        let line = u64::from(row) + 1;
        let mut header = rows.pop_if(|last| last.line == line).unwrap_or(Header { line, titles: Vec::new() });
        if rows.len() == HEADER_ROWS {
            break;
        }
        header.titles.resize(column as usize, String::new());
        header.titles.push(Shown(cell.get_value()).to_string().chars().take(LONGEST_TITLE).collect());
        rows.push(header);
    }
    Ok(rows)
}

fn damaged(columns: &Columns) -> impl Fn(calamine::XlsxError) -> Error {
    let place = Place::file(columns.path);
    move |error| place.error(format!("cannot read it as a workbook: {error}"), "save it again as .xlsx or CSV UTF-8")
}

/// A cell as text.
struct Shown<'a>(&'a DataRef<'a>);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            DataRef::Empty => Ok(()),
            DataRef::Int(number) => number.fmt(f),
            DataRef::Float(number) => number.fmt(f),
            DataRef::Bool(flag) => flag.fmt(f),
            DataRef::SharedString(text) => text.fmt(f),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.fmt(f),
            DataRef::Error(error) => error.fmt(f),
            // Some locales turn a typed 1.5 into the first of May, whose serial number must not pass for a score.
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                write!(f, "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        }
    }
}
