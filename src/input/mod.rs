//! Reads the files that users bring, and points at the line when one is wrong.

mod document;
mod json_lines;
pub mod table;

pub use document::Document;
pub use json_lines::{Line, blocks, each_block};

use std::{fs::File, io::Read, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result, error::Place};

/// The largest audit.toml, bank or system prompt. The built-in banks are under 1 MB.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// A file as UTF-8, with any byte-order mark obeyed and removed. Bytes that are not UTF-8 pass unchanged.
pub fn open_text(path: &Path) -> Result<impl Read + Send + use<>> {
    let file = File::open(path).map_err(Error::reading(path))?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// A whole small text file, with LF for every line end: a prompt must not depend on where it was saved.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        let message = format!("the file is larger than {} MB", MAX_TEXT_BYTES >> 20);
        return Err(Place::file(path).error(message, "check that this is the right file, or split it"));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
        Place::line(path, line as u64).error("this is not UTF-8 text", "save the file as UTF-8")
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
