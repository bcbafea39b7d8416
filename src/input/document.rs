//! A TOML file that remembers its lines.

use std::{
    borrow::Cow,
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, ValueDeserializer},
};

use super::read_text;
use crate::{Error, Result, error::Place, text::suggest};

/// audit.toml or a bank. Wrap a field in [`Spanned`] to point at it with [`Document::at`].
#[derive(Debug, Clone)]
pub struct Document {
    path: PathBuf,
    text: Cow<'static, str>,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(path, read_text(path)?))
    }

    /// Text that is already in memory, such as a built-in bank. Other files are found relative to `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Cow<'static, str>>) -> Self {
        let text = text.into();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), text, line_starts }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Identifies the content in a manifest, whatever its line ends.
    pub fn hash(&self) -> String {
        blake3::hash(self.text.replace("\r\n", "\n").as_bytes()).to_hex().to_string()
    }

    /// The whole file.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// The top-level keys, in the file's order.
    pub fn keys(&self) -> Result<Vec<Spanned<String>>> {
        Ok(self.table()?.keys().map(|key| Spanned::new(key.span(), key.get_ref().to_string())).collect())
    }

    /// One top-level key, if the file has it.
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.table()?.remove(key);
        value
            .map(|value| T::deserialize(ValueDeserializer::from(value)))
            .transpose()
            .map_err(|error| self.explain(&error))
    }

    /// One top-level table that the file must have.
    pub fn section<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.optional(key)?
            .ok_or_else(|| Place::file(&self.path).error(format!("there is no [{key}]"), "add that table"))
    }

    /// Where a value stands.
    pub fn at<T>(&self, value: &Spanned<T>) -> Place {
        self.place(value.span())
    }

    /// A path relative to this file.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(name)
    }

    /// The file that a value names, relative to this one. It must exist.
    pub fn file(&self, name: &Spanned<String>) -> Result<PathBuf> {
        let path = self.beside(name.get_ref());
        if !path.is_file() {
            let help = format!("paths are relative to {}", self.path.display());
            return Err(self.at(name).error(format!("there is no file {}", path.display()), help));
        }
        Ok(path)
    }

    /// Refuses an id that is blank or used twice. `what` names the thing, such as "set".
    pub fn check_ids<'a>(&self, what: &str, ids: impl IntoIterator<Item = &'a Spanned<String>>) -> Result<()> {
        let mut seen = HashMap::new();
        for id in ids {
            if id.get_ref().trim().is_empty() {
                return Err(self.at(id).error(format!("this {what} has a blank id"), "give it a short name"));
            }
            if let Some(first) = seen.insert(id.get_ref(), id) {
                let message = format!("the {what} id `{id}` is already used at {}", self.at(first));
                return Err(self.at(id).error(message, format!("give each {what} an id of its own")));
            }
        }
        Ok(())
    }

    fn table(&self) -> Result<DeTable<'_>> {
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| self.explain(&error))
    }

    fn place(&self, span: Range<usize>) -> Place {
        Place::line(&self.path, self.line_starts.partition_point(|&start| start <= span.start) as u64)
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        static UNKNOWN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(?s)^unknown (field|variant) `(.*?)`, (.*)").expect("a valid pattern"));
        let place = error.span().map_or_else(|| Place::file(&self.path), |span| self.place(span));
        let message = error.message().trim();
        if let Some((_, [kind, name, expected])) = UNKNOWN.captures(message).map(|found| found.extract()) {
            let what = if kind == "field" { "key" } else { "value" };
            return place
                .error(format!("unknown {what} `{name}`"), suggest(name, expected.split('`').skip(1).step_by(2)));
        }
        if let Some(key) = message.strip_prefix("missing field ") {
            return place.error(format!("the key {key} is missing"), "add it to the table that starts here");
        }
        let line = place.line.and_then(|line| self.text.lines().nth(line as usize - 1)).unwrap_or_default();
        let help = if line.contains(['“', '”', '‘', '’']) && !line.contains('"') {
            "use straight quotes (\") around text"
        } else if line.contains('\u{a0}') {
            "this line has a no-break space: type an ordinary one in its place"
        } else if line.starts_with("```") {
            "remove the Markdown fence around the text"
        } else if line.contains('\\') {
            "a backslash starts an escape: write paths with / or put them in 'single quotes'"
        } else {
            "in TOML, text goes in \"quotes\" and lists in [brackets]; numbers such as 0.5, true and false stand bare"
        };
        place.error(message, help)
    }
}
