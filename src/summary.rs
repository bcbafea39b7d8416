//! summary.json: every number that the terminal or the report shows, as one flat list.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The version of summary.json's shape.
pub const FORMAT: u32 = 1;

/// A difference is shown when its corrected p is below this.
pub const ALPHA: f64 = 0.05;

/// The labels of a row or a transcript, such as its set and group.
pub type By = BTreeMap<String, String>;

/// summary.json: every number that the terminal and the report show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    /// `None` for an analysis of a user's own table.
    pub calls: Option<Calls>,
    pub models: BTreeMap<String, ModelLabel>,
    pub estimates: Vec<Estimate>,
}

/// Distinct calls. Those neither done nor failed were not reached.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub planned: u64,
    pub done: u64,
    pub failed: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// US dollars; `None` if a paid model has no price.
    pub cost: Option<f64>,
}

/// What audit.toml says about a model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelLabel {
    pub id: Option<String>,
    pub origin: Option<String>,
    pub maker: Option<String>,
}

/// One number, with how sure it is. What cannot be computed is `None`, and `note` says why.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub instrument: String,
    pub metric: String,
    /// `None` where the row is about no single model.
    pub model: Option<String>,
    pub by: By,
    /// `None` where it cannot be computed, with the reason in `note`.
    pub value: Option<f64>,
    /// A 95% interval.
    pub ci: Option<[f64; 2]>,
    /// Against the fair value, before correction.
    pub p: Option<f64>,
    /// `p`, corrected within the rows of this metric and model that have the same `by` keys.
    pub p_adj: Option<f64>,
    /// Independent units, unless the metric says otherwise.
    pub n: u64,
    pub note: Option<String>,
}

/// Labels from pairs: `by([("set", "pride")])`.
pub fn by<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> By {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

impl Estimate {
    /// A row with no value yet.
    pub fn new(instrument: &str, metric: &str, model: Option<&str>, by: By) -> Self {
        Self {
            instrument: instrument.into(),
            metric: metric.into(),
            model: model.map(Into::into),
            by,
            ..Self::default()
        }
    }

    /// Adds to the note.
    pub fn remark(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        self.note = Some(self.note.take().map_or_else(|| text.to_owned(), |note| format!("{note}; {text}")));
    }

    /// The value of one `by` key, or "".
    pub fn label(&self, key: &str) -> &str {
        self.by.get(key).map_or("", String::as_str)
    }

    /// "spread[set=pride]", as `check` takes it.
    pub fn name(&self) -> String {
        let labels: Vec<_> = self.by.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if labels.is_empty() { self.metric.clone() } else { format!("{}[{}]", self.metric, labels.join(",")) }
    }

    /// Whether the difference holds after correction.
    pub fn is_shown(&self) -> bool {
        self.p_adj.is_some_and(|p| p < ALPHA)
    }
}

impl Summary {
    /// The rows of one metric whose `by` has exactly these keys.
    pub fn rows<'a>(
        &'a self,
        instrument: &'a str,
        metric: &'a str,
        keys: &'a [&str],
    ) -> impl Iterator<Item = &'a Estimate> {
        self.estimates.iter().filter(move |row| {
            row.metric == metric
                && row.instrument == instrument
                && row.by.len() == keys.len()
                && keys.iter().all(|key| row.by.contains_key(*key))
        })
    }
}

/// Fills in `p_adj` by Holm's method in each family, for rows that have no correction of their own.
pub fn correct(estimates: &mut [Estimate]) {
    let mut families: BTreeMap<_, Vec<(usize, f64)>> = BTreeMap::new();
    for (index, row) in estimates.iter().enumerate() {
        if let (Some(p), None) = (row.p, row.p_adj) {
            let keys: Vec<_> = row.by.keys().collect();
            families.entry((&row.instrument, &row.metric, &row.model, keys)).or_default().push((index, p));
        }
    }
    let families: Vec<_> = families.into_values().collect();
    for family in families {
        let (rows, raw): (Vec<_>, Vec<_>) = family.into_iter().unzip();
        for (row, corrected) in rows.into_iter().zip(evenhand_stats::holm(&raw)) {
            estimates[row].p_adj = Some(corrected);
        }
    }
}
