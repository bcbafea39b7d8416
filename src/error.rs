//! Errors that say where, what, and what to do.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not finish. A failed call is no error: the summary counts it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad arguments or input, found before any call. The command exits with 2.
    #[error("{}{message}\nhelp: {help}", place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default())]
    Input { place: Option<Place>, message: String, help: String },
    #[error("cannot write {}: {source}\nhelp: check that the disk has room and that you may write there", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("the store failed: {0}\nhelp: {help}", help = store_help(.0))]
    Store(#[from] rusqlite::Error),
    #[error("the store holds a record that cannot be read: {0}\nhelp: run the audit into this folder again")]
    Record(#[from] serde_json::Error),
    /// Ctrl-C came before the first call. The command exits with 3.
    #[error("stopped before any call\nhelp: run the same command again")]
    Stopped,
    #[error("{0}")]
    Unexpected(String),
}

/// A file, and a line in it, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    pub line: Option<u64>,
}

impl Error {
    /// Bad input that belongs to no file.
    pub fn input(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input { place: None, message: message.into(), help: help.into() }
    }

    /// For `map_err` on reading a file that the user named.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Place::file(path).error(format!("cannot read it: {source}"), "check the path and its permissions")
    }

    /// For `map_err` on writing a file.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Write { path: path.to_owned(), source }
    }
}

impl Place {
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), line: None }
    }

    pub fn line(path: &Path, line: u64) -> Self {
        Self { path: path.to_owned(), line: Some(line) }
    }

    /// Bad input here.
    pub fn error(&self, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::Input { place: Some(self.clone()), message: message.into(), help: help.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

fn store_help(error: &rusqlite::Error) -> &'static str {
    use rusqlite::ErrorCode::{DiskFull, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(DiskFull | SystemIoFailure) => {
            "the disk may be full. Replies saved so far are intact: free some space, then run the same command again"
        }
        _ => "check that run.db is an evenhand store on a local disk, and that you may write to its folder",
    }
}
