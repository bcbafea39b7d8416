//! JSON Lines of any size, in blocks of whole lines that threads can parse side by side.

use std::{
    io::Read,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rayon::iter::{ParallelBridge, ParallelIterator};
use serde::Deserialize;

use super::open_text;
use crate::{Error, Result, error::Place};

/// Small enough to be parsed while it is still in the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;
const MAX_LINE_BYTES: usize = 16 << 20;

pub struct Block {
    path: Arc<Path>,
    bytes: Vec<u8>,
    first_line: u64,
}

/// A line that is not blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    path: &'a Path,
    pub number: u64,
    pub bytes: &'a [u8],
}

/// Visits a file's blocks on all cores, in any order. Of several errors, it gives that of the earliest block.
pub fn each_block(path: &Path, visit: impl Fn(&Block) -> Result<()> + Sync) -> Result<()> {
    let failed = AtomicBool::new(false);
    let blocks = blocks(path)?.enumerate().take_while(|_| !failed.load(Relaxed)).par_bridge();
    let errors = blocks.filter_map(|(number, block)| Some((number, block.and_then(|block| visit(&block)).err()?)));
    let first = errors.inspect(|_| failed.store(true, Relaxed)).min_by_key(|&(number, _)| number);
    first.map_or(Ok(()), |(_, error)| Err(error))
}

/// A file in blocks. It ends at the first error.
pub fn blocks(path: &Path) -> Result<impl Iterator<Item = Result<Block>> + Send + use<>> {
    Ok(blocks_of(open_text(path)?, path))
}

/// The same for a file that is already open.
pub fn blocks_of<R: Read>(text: R, path: &Path) -> impl Iterator<Item = Result<Block>> + use<R> {
    let (mut file, path) = (Some(text), Arc::<Path>::from(path));
    let (mut rest, mut next_line) = (Vec::new(), 1);
    std::iter::from_fn(move || {
        let mut bytes = Vec::with_capacity(rest.len() + BLOCK_BYTES);
        bytes.append(&mut rest);
        loop {
            let start = bytes.len();
            let error = match file.as_mut()?.take(BLOCK_BYTES as u64).read_to_end(&mut bytes) {
                Err(error) => Error::reading(&path)(error),
                Ok(0) => {
                    file = None;
                    break;
                }
                Ok(_) => match memchr::memrchr(b'\n', &bytes[start..]) {
                    Some(end) => {
                        rest.extend(bytes.drain(start + end + 1..));
                        break;
                    }
                    None if bytes.len() <= MAX_LINE_BYTES => continue,
                    None => Place::line(&path, next_line)
                        .error(format!("this line is longer than {} MB", MAX_LINE_BYTES >> 20), ONE_OBJECT_A_LINE),
                },
            };
            file = None;
            return Some(Err(error));
        }
        let first_line = next_line;
        next_line += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        Some(Ok(Block { path: path.clone(), bytes, first_line }))
    })
}

const ONE_OBJECT_A_LINE: &str = "JSON Lines has one whole JSON object on each line";

impl Block {
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', &self.bytes).chain([self.bytes.len()]);
        ends.zip(self.first_line..).filter_map(move |(end, number)| {
            let line = &self.bytes[std::mem::replace(&mut start, end + 1)..end];
            // Files joined with `cat` keep the byte-order mark of each part.
            let bytes = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            (!bytes.is_empty()).then_some(Line { path: &self.path, number, bytes })
        })
    }
}

impl<'a> Line<'a> {
    pub fn place(&self) -> Place {
        Place::line(self.path, self.number)
    }

    #[inline]
    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T> {
        let text = simdutf8::basic::from_utf8(self.bytes)
            .map_err(|_| self.place().error("this is not UTF-8 text", "save the file as UTF-8"))?;
        if !text.starts_with('{') {
            return Err(self.place().error("this line is not a JSON object", ONE_OBJECT_A_LINE));
        }
        // sonic-rs is the faster, and serde_json words its errors on one line.
        sonic_rs::from_str(text).or_else(|_| self.parse_slowly(text))
    }

    #[cold]
    fn parse_slowly<T: Deserialize<'a>>(&self, text: &'a str) -> Result<T> {
        serde_json::from_str(text).map_err(|error| {
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            let help = if error.is_data() {
                "mend that field, or check that this is the right file"
            } else {
                ONE_OBJECT_A_LINE
            };
            self.place().error(format!("{message}, at column {}", error.column()), help)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<(u64, Value)>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let blocks = blocks(file.path())?.collect::<Result<Vec<_>>>()?;
        blocks.iter().flat_map(Block::lines).map(|line| Ok((line.number, line.parse()?))).collect()
    }

    #[test]
    fn lines_keep_their_numbers_across_blocks_marks_and_blank_lines() {
        let long = "x".repeat(BLOCK_BYTES * 2);
        let text = format!("\u{feff}{{\"a\":1}}\r\n\r\n{{\"a\":\"{long}\"}}\n\u{feff}{{\"a\":3}}");
        let lines = read(text.as_bytes()).unwrap();
        assert_eq!(lines.iter().map(|line| line.0).collect::<Vec<_>>(), [1, 3, 4]);
        assert_eq!(lines[1].1["a"], long);
    }

    #[test]
    fn a_broken_line_is_named() {
        for text in [&b"{}\n{\"a\": \n{}"[..], b"{}\n[1]\n", b"{}\n{\"a\":\"\xe9\"}"] {
            assert!(read(text).unwrap_err().to_string().contains(":2: "));
        }
    }
}
