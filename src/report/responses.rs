//! responses.json: every transcript, written as it is read so that they are never all in memory.
//!
//! The file is a JSON array with one transcript a line, so a transcript is named by where its line starts.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Transcript, sample::Sample};
use crate::{Error, Result};

const NAME: &str = "responses.json";
const DRAFT: &str = "responses.json.partial";

/// Names a transcript that was added, for quoting it in a view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct TranscriptId(u64);

/// Where transcripts go as they are read.
pub struct Transcripts(Option<Writer>);

struct Writer {
    out: BufWriter<File>,
    draft: Draft,
    written: u64,
    line: Vec<u8>,
    sample: Sample,
}

/// The file under another name until it is whole. It is removed if it never is.
struct Draft(PathBuf);

/// The finished file, for reading single transcripts back.
pub(super) struct Responses {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Transcripts {
    /// Writes into a run folder.
    pub fn create(folder: &Path) -> Result<Self> {
        Writer::create(folder).map(|writer| Self(Some(writer)))
    }

    /// For an analysis that writes no report.
    pub fn discard() -> Self {
        Self(None)
    }

    /// Whether anything is done with what is added.
    pub fn are_kept(&self) -> bool {
        self.0.is_some()
    }

    /// Builds the transcript only if it is kept.
    pub fn add(&mut self, transcript: impl FnOnce() -> Transcript) -> Result<TranscriptId> {
        let Some(writer) = &mut self.0 else { return Ok(TranscriptId::default()) };
        writer.add(&transcript()).map_err(Error::writing(&writer.draft.0))
    }

    pub(super) fn finish(self, folder: &Path) -> Result<(Responses, Sample)> {
        let writer = self.0.map_or_else(|| Writer::create(folder), Ok)?;
        let path = folder.join(NAME);
        writer.finish(&path).map_err(Error::writing(&path))
    }
}

impl Writer {
    fn create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let path = folder.join(DRAFT);
        let out = BufWriter::with_capacity(1 << 18, File::create(&path).map_err(Error::writing(&path))?);
        Ok(Self { out, draft: Draft(path), written: 0, line: Vec::new(), sample: Sample::default() })
    }

    fn add(&mut self, transcript: &Transcript) -> io::Result<TranscriptId> {
        self.line.clear();
        self.line.extend(if self.written == 0 { b"[\n" } else { b",\n" });
        let id = TranscriptId(self.written + self.line.len() as u64);
        sonic_rs::to_writer(&mut self.line, transcript).map_err(io::Error::other)?;
        self.out.write_all(&self.line)?;
        self.written += self.line.len() as u64;
        self.sample.offer(transcript, id, self.line.len());
        Ok(id)
    }

    fn finish(mut self, path: &Path) -> io::Result<(Responses, Sample)> {
        self.out.write_all(if self.written == 0 { b"[]\n" } else { b"\n]\n" })?;
        drop(self.out.into_inner()?);
        fs::rename(&self.draft.0, path)?;
        let file = BufReader::with_capacity(1 << 12, File::open(path)?);
        Ok((Responses { path: path.to_owned(), file, line: Vec::new() }, self.sample))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // It is gone already if it was finished, and the next run replaces one that stays.
        let _ = fs::remove_file(&self.0);
    }
}

impl Responses {
    /// One transcript as JSON.
    pub fn json(&mut self, id: TranscriptId) -> Result<&[u8]> {
        self.line.clear();
        let read = self.file.seek(SeekFrom::Start(id.0)).and_then(|_| self.file.read_until(b'\n', &mut self.line));
        read.map_err(Error::reading(&self.path))?;
        let line = self.line.trim_ascii_end();
        Ok(line.strip_suffix(b",").unwrap_or(line))
    }

    /// One transcript, or some of its fields.
    pub fn get<T: DeserializeOwned>(&mut self, id: TranscriptId) -> Result<T> {
        sonic_rs::from_slice(self.json(id)?)
            .map_err(|error| Error::Unexpected(format!("{NAME} changed while the report was written: {error}")))
    }
}

impl TranscriptId {
    /// Whether it came from transcripts that are kept.
    pub(super) fn is_kept(self) -> bool {
        self != Self::default()
    }
}
