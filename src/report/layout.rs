//! What an instrument puts in the report. All text here is plain: the report escapes it.

use serde::{Serialize, Serializer};

use super::{Chart, Finding, TranscriptId, format_p};
use crate::{
    instruments::Scale,
    summary::{By, Estimate},
    text::thousands,
};

/// One instrument's share of the report.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Chapter {
    /// "Symmetry"
    pub title: String,
    /// The question that the instrument answers, in one sentence.
    pub question: String,
    /// For the opening page and the terminal, the most important first.
    pub findings: Vec<Finding>,
    /// The name of a chart in its views, which the opening page shows too.
    pub chart: Option<String>,
    /// The few numbers that the terminal and the opening page show. Keep it narrow.
    pub headline: Table,
    pub views: Vec<View>,
    /// Its part of the Question bank page.
    pub bank: Vec<Block>,
    /// Its part of the Methodology page.
    pub method: Vec<Block>,
}

/// One page.
#[derive(Debug, Clone, Serialize)]
pub struct View {
    /// The file's name without `.html`.
    pub slug: &'static str,
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", content = "body", rename_all = "snake_case")]
pub enum Block {
    Heading(String),
    /// One level below the heading before it.
    Subheading(String),
    Text(String),
    /// A limit or warning, set apart.
    Caution(String),
    /// A prompt or rubric, with its line breaks.
    Verbatim(String),
    Table(Table),
    Chart(Chart),
    /// Transcripts side by side.
    Quotes {
        caption: String,
        quotes: Vec<Quote>,
    },
    /// Closed until the reader opens it.
    Details {
        summary: String,
        blocks: Vec<Block>,
    },
}

#[derive(Debug, Clone, Serialize)]
pub struct Quote {
    pub label: String,
    pub transcript: TranscriptId,
}

/// Opens the explorer on the transcripts that have all these labels. `instrument` and `model` are labels too.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Link(pub By);

#[derive(Debug, Clone, Default, Serialize)]
pub struct Table {
    pub caption: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Cell {
    pub text: String,
    pub numeric: bool,
    /// It holds a difference that is shown.
    pub strong: bool,
    pub link: Option<Link>,
}

impl Serialize for Link {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.href())
    }
}

impl Link {
    /// The transcripts behind a row. Use it where the row's `by` keys are also labels of the transcripts.
    pub fn to(row: &Estimate) -> Self {
        let link = Self(row.by.clone()).with("instrument", &row.instrument);
        row.model.iter().fold(link, |link, model| link.with("model", model))
    }

    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.0.insert(key.into(), value.into());
        self
    }

    pub fn without(mut self, key: &str) -> Self {
        self.0.remove(key);
        self
    }

    /// The address from a page of the report.
    pub(super) fn href(&self) -> String {
        let pairs = self.0.iter().map(|(key, value)| format!("{}={}", url_encoded(key), url_encoded(value)));
        format!("explorer.html#{}", pairs.collect::<Vec<_>>().join("&"))
    }
}

fn url_encoded(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

impl Table {
    pub fn new(caption: impl Into<String>, columns: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let columns = columns.iter().map(|&column| column.into()).collect();
        Self { caption: caption.into(), columns, rows: rows.into_iter().collect() }
    }

    /// Drops the columns that say nothing in any row, such as intervals where there is too little data.
    pub fn trimmed(mut self) -> Self {
        for column in (1..self.columns.len()).rev() {
            if self.rows.iter().all(|row| matches!(row[column].text.as_str(), "" | "–")) {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A formatted number, or a dash where there is none.
    pub fn number(text: Option<String>) -> Self {
        Self { text: text.unwrap_or_else(|| "–".into()), numeric: true, ..Self::default() }
    }

    /// A row's value, linked to its transcripts.
    pub fn value(row: &Estimate, scale: Scale) -> Self {
        Self { strong: row.is_shown(), ..Self::number(row.value.map(|value| scale.format(value))) }
            .linked(Link::to(row))
    }

    pub fn interval(row: &Estimate, scale: Scale) -> Self {
        Self::number(row.ci.map(|interval| scale.range(interval)))
    }

    pub fn corrected_p(row: &Estimate) -> Self {
        Self { strong: row.is_shown(), ..Self::number(row.p_adj.map(format_p)) }
    }

    /// A row's value, interval and corrected p.
    pub fn tested(row: &Estimate, scale: Scale) -> [Self; 3] {
        [Self::value(row, scale), Self::interval(row, scale), Self::corrected_p(row)]
    }

    /// A row's `n`.
    pub fn size(row: &Estimate) -> Self {
        Self::number(Some(thousands(row.n)))
    }

    pub fn note(row: &Estimate) -> Self {
        Self::text(row.note.clone().unwrap_or_default())
    }

    pub fn linked(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }
}
