//! The one reader for the tables that users bring: CSV, TSV, JSON Lines and xlsx, as people save them.

mod delimited;
mod header;
mod json;
mod lines;
mod names;
mod number;
mod row;
mod workbook;

pub use json::nan_as_null;
pub use names::Names;
pub use row::{Row, is_missing};

use std::{io::Read, path::Path};

use super::open_text;
use crate::{Error, Result, error::Place};
use header::Columns;

/// The longest row. It holds a long answer many times over, and bounds what an unclosed quote can swallow.
const MAX_ROW_BYTES: usize = 16 << 20;

/// How much of a file is searched for its kind and its header.
const HEAD_BYTES: u64 = 256 << 10;

type Each<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

/// Passes each row to `each` as it is read. Empty rows, and all columns that are not named here, are skipped.
///
/// A table with no rows is an error. Some faults show only at the end, so use nothing until this has returned.
pub fn read(path: &Path, required: &[&str], optional: &[&str], mut each: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    let columns = Columns::new(path, required, optional);
    let mut rows = 0_u64;
    let each: Each = &mut |row| {
        rows += 1;
        each(row)
    };
    let mut rest = open_text(path)?;
    let mut head = Vec::new();
    rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::reading(path))?;
    let whole = head.as_slice().chain(rest);
    match head.trim_ascii_start() {
        [] => {}
        [b'P', b'K', 3, 4, ..] => workbook::read(whole, &columns, each)?,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            let message = "this is an old .xls workbook, or one with a password";
            return Err(Place::file(path).error(message, "save it as .xlsx with no password, or as CSV UTF-8"));
        }
        [0x1f, 0x8b, ..] => return Err(Place::file(path).error("this file is compressed", "unpack it with gunzip")),
        [b'`', b'`', b'`', ..] => {
            return Err(Place::file(path).error("the table is inside a Markdown fence", "remove the lines with ```"));
        }
        start if json::opens(start) => json::read(whole, &columns, each)?,
        _ => delimited::read(&head, whole, &columns, each)?,
    }
    if rows == 0 {
        return Err(Place::file(path).error("the table has no rows", columns.needs()));
    }
    Ok(())
}

fn not_utf8(place: Place) -> Error {
    place.error("this is not UTF-8 text", "save the file as UTF-8: in Excel, choose CSV UTF-8 or xlsx")
}

fn too_long(place: Place) -> Error {
    let message = format!("this row is longer than {} MB", MAX_ROW_BYTES >> 20);
    place.error(message, "look for a quote that is never closed, or shorten the row")
}
