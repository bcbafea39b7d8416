//! Finds the wanted columns among a file's own.

use std::path::Path;

use super::names::is_invisible;
use crate::{
    Error, Result,
    error::Place,
    text::{list, suggest},
};

/// The header is among this many rows that are not empty.
pub const HEADER_ROWS: usize = 100;

/// What a caller wants from a file.
pub struct Columns<'a> {
    pub path: &'a Path,
    /// The required ones come first.
    pub names: Vec<&'a str>,
    pub required: usize,
}

/// A row that may be the header.
#[derive(Debug, Clone, Default)]
pub struct Header {
    pub line: u64,
    pub titles: Vec<String>,
}

impl<'a> Columns<'a> {
    pub fn new(path: &'a Path, required: &[&'a str], optional: &[&'a str]) -> Self {
        Self { path, names: [required, optional].concat(), required: required.len() }
    }

    /// The wanted column that a title stands for, whatever its letter case and spacing.
    pub fn find(&self, title: &str) -> Option<usize> {
        let exact = self.names.iter().position(|name| *name == title);
        exact.or_else(|| self.names.iter().position(|name| letters(name).eq(letters(title))))
    }

    /// How well a row serves as the header: its required columns, then its optional ones.
    ///
    /// Those count only beside a single required column, which a title such as "Name: A study" could also hold.
    /// Otherwise a fuller header further down would turn the rows above it into titles.
    pub fn fit(&self, header: &Header) -> (usize, usize) {
        let found: Vec<usize> = header.titles.iter().filter_map(|title| self.find(title)).collect();
        let count = |columns: std::ops::Range<usize>| columns.filter(|column| found.contains(column)).count();
        (count(0..self.required), if self.required > 1 { 0 } else { count(self.required..self.names.len()) })
    }

    /// The first of the rows that fit best. Where none fits at all, the widest is the one to complain about.
    pub fn best<T>(&self, rows: impl IntoIterator<Item = (Header, T)>) -> Option<(Header, T)> {
        rows.into_iter().min_by_key(|(header, _)| {
            let fit = self.fit(header);
            std::cmp::Reverse((fit, if fit == (0, 0) { header.titles.len() } else { 0 }))
        })
    }

    /// Where each wanted column stands in the header.
    pub fn positions(&self, header: &Header) -> Result<Vec<Option<usize>>> {
        let mut positions = vec![None; self.names.len()];
        for (position, title) in header.titles.iter().enumerate() {
            if let Some(column) = self.find(title)
                && positions[column].replace(position).is_some()
            {
                return Err(self.repeated(column, header.line));
            }
        }
        match positions[..self.required].iter().position(Option::is_none) {
            Some(column) => Err(self.missing(column, header)),
            None => Ok(positions),
        }
    }

    pub fn repeated(&self, column: usize, line: u64) -> Error {
        self.at(line).error(format!("the column `{}` appears twice", self.names[column]), "remove or rename one")
    }

    pub fn missing(&self, column: usize, header: &Header) -> Error {
        let name = self.names[column];
        if header.titles.iter().any(|title| title.contains(['\0', char::REPLACEMENT_CHARACTER])) {
            return super::not_utf8(self.at(header.line));
        }
        let others = header.titles.iter().map(|title| title.trim()).filter(|title| self.find(title).is_none());
        let nearest = Some(suggest(name, others)).filter(|advice| advice.ends_with('?'));
        let help = nearest.map_or_else(|| self.needs(), |nearest| format!("{nearest} If so, rename it `{name}`"));
        self.at(header.line).error(format!("there is no column `{name}`"), help)
    }

    pub fn needs(&self) -> String {
        let names = self.names[..self.required].iter().map(|name| format!("`{name}`"));
        format!("the table needs a header with {}, and rows below it", list(names))
    }

    pub fn at(&self, line: u64) -> Place {
        Place::line(self.path, line)
    }
}

fn letters(title: &str) -> impl Iterator<Item = char> {
    let matters = |c: &char| !(c.is_whitespace() || is_invisible(*c) || matches!(c, '_' | '-' | '"'));
    title.chars().filter(matters).flat_map(char::to_lowercase)
}
