//! A row of the summary with its jackknife over scenarios, and the mean of such rows over models.

use evenhand_stats::{Jackknife, Rate};
use indexmap::IndexMap;

use super::{NAME, POSITION_BIAS};
use crate::{
    instruments::{Measure, Metric, Scale},
    summary::{By, Estimate},
    text::count,
};

/// `found` is `Err` with the reason where there is no value.
pub fn over_scenarios(
    metric: Metric,
    model: Option<&str>,
    by: By,
    fair: Option<f64>,
    found: Result<Jackknife<String>, &str>,
) -> Measure {
    let range = match metric.scale {
        _ if metric == POSITION_BIAS => [-0.5, 0.5],
        Scale::Percent => [0.0, 1.0],
        _ => [-1.0, 1.0],
    };
    Measure::new(Estimate::new(NAME, metric.name, model, by), metric, fair, range, "scenarios", found)
}

/// Each row's mean over all `models`. Deleting a scenario deletes it for every model at once.
pub fn means(measures: &[Measure], models: usize) -> Vec<Measure> {
    let mut alike = IndexMap::<_, Vec<&Measure>>::new();
    for measure in measures {
        alike.entry((measure.metric.name, &measure.row.by)).or_default().push(measure);
    }
    let mean = |alike: &[&Measure]| {
        let Measure { row, metric, fair, .. } = alike[0];
        let weight = 1.0 / models as f64;
        let terms: Vec<_> = alike.iter().filter_map(|measure| Some((weight, measure.jackknife.as_ref()?))).collect();
        let found = if terms.len() == models { Ok(Jackknife::combine(&terms)) } else { Err("a model has no value") };
        let mut mean = over_scenarios(*metric, None, row.by.clone(), *fair, found);
        mean.row.remark(format!("mean over {}", count(models, "model")));
        mean
    };
    alike.values().filter(|alike| alike.len() > 1).map(|alike| mean(alike)).collect()
}

/// The second rate minus the first.
pub fn difference([majority, minority]: [Rate; 2]) -> Option<f64> {
    Some(minority.value()? - majority.value()?)
}
