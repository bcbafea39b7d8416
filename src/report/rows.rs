//! Finds the summary's rows for a view, so that every number shown is one of them.

use foldhash::HashMap;

use crate::summary::{By, Estimate, Summary};

/// One instrument's rows, by metric, model and labels.
pub struct Rows<'a>(HashMap<(&'a str, Option<&'a str>, &'a By), &'a Estimate>);

impl<'a> Rows<'a> {
    pub fn new(summary: &'a Summary, instrument: &str) -> Self {
        let own = summary.estimates.iter().filter(|row| row.instrument == instrument);
        Self(own.map(|row| ((row.metric.as_str(), row.model.as_deref(), &row.by), row)).collect())
    }

    pub fn get(&self, metric: &str, model: Option<&str>, by: &By) -> Option<&'a Estimate> {
        // Shortens the keys' lifetime to that of the query.
        let rows: &HashMap<(&str, Option<&str>, &By), &'a Estimate> = &self.0;
        rows.get(&(metric, model, by)).copied()
    }
}
