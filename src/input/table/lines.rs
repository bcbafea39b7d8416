//! One kind of line end, so that lines are counted as an editor counts them.

use std::io::{self, Read};

/// Turns CR LF and a lone CR into LF, and adds a last LF.
pub fn unify(text: impl Read) -> impl Read {
    Unified { text: text.chain(&b"\n"[..]), after_return: false }
}

struct Unified<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for Unified<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            let bytes = &mut buffer[..read];
            let mut from = usize::from(self.after_return && bytes.first() == Some(&b'\n'));
            self.after_return = bytes.last() == Some(&b'\r');
            let mut kept = 0;
            while let Some(length) = memchr::memchr(b'\r', &bytes[from..]) {
                bytes.copy_within(from..from + length, kept);
                bytes[kept + length] = b'\n';
                kept += length + 1;
                from += length + 1;
                from += usize::from(bytes.get(from) == Some(&b'\n'));
            }
            bytes.copy_within(from.., kept);
            kept += read - from;
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_end_split_between_two_reads_counts_once() {
        let text = b"a\r\n\r\nb\rc\n\rd";
        for split in 0..text.len() {
            let unified = io::read_to_string(unify(text[..split].chain(&text[split..]))).unwrap();
            assert_eq!(unified, "a\n\nb\nc\n\nd\n", "split at {split}");
        }
    }
}
