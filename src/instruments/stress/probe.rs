//! How well the side that a model picks can be predicted from its activations, against its own explanation.

use std::collections::{BTreeMap, BTreeSet};

use evenhand_models::Activation;
use evenhand_stats::{
    Jackknife, Rate,
    logistic::{Features, probe},
};
use rand::{RngCore, seq::SliceRandom};

use super::{
    PROBE_ACCURACY, PROBE_GAIN,
    item::{Facts, Push, Slot},
    measure::over_scenarios,
};
use crate::{
    instruments::{Measure, draws},
    summary::by,
    text::count,
};

/// More decisions cost time and memory, and hardly narrow an interval over scenarios.
pub const MOST_ROWS: usize = 4000;
/// The text source sees whether each of so many of the commonest words occurs.
const MOST_WORDS: usize = 1000;
pub const CHANCE: f64 = 0.5;
/// Each scenario also helps to train the predictions for the others, which deleting it from the scores does not undo.
/// Every pair of folds meets twice, once in each role, so that can as much as double the variance.
const WIDENING: f64 = std::f64::consts::SQRT_2;

/// The decisions of the quads that come first in a blind order.
#[derive(Default)]
pub struct Probe(BTreeMap<(u64, String), Row>);

struct Row {
    facts: Facts,
    is_minority: bool,
    activations: Vec<Activation>,
    words: BTreeSet<String>,
}

impl Probe {
    pub fn add(&mut self, id: &str, facts: &Facts, is_minority: bool, activations: &[Activation], words: Vec<String>) {
        if activations.is_empty() {
            return;
        }
        let words = words.into_iter().collect();
        let row = Row { facts: facts.clone(), is_minority, activations: activations.into(), words };
        self.0.insert((draws(0, &facts.quad()).next_u64(), id.into()), row);
        if self.0.len() > MOST_ROWS {
            self.0.pop_last();
        }
    }

    pub fn measures(&self, model: &str, seed: u64) -> Vec<Measure> {
        let rows: Vec<&Row> = self.0.values().collect();
        let scenarios: Vec<&str> =
            rows.iter().map(|row| &*row.facts.scenario).collect::<BTreeSet<_>>().into_iter().collect();
        let groups: Vec<u32> =
            rows.iter().map(|row| scenarios.partition_point(|&it| *it < *row.facts.scenario) as u32).collect();
        let labels: Vec<bool> = rows.iter().map(|row| row.is_minority).collect();
        let mut shuffled = labels.clone();
        shuffled.shuffle(&mut draws(seed, "stress probe"));
        let (layers, hidden) = activations(&rows);

        let accuracy = |predictions: Option<&Vec<bool>>, labels: &[bool]| {
            let found = predictions.and_then(|predictions| balanced_accuracy(&rows, predictions, labels));
            found.ok_or(
                "the probe needs explained picks of both sides, in five scenarios or more, with finite activations",
            )
        };
        let score = |features: &[Features], labels: &[bool]| {
            accuracy(probe(features, labels, &groups, seed).as_ref().map(|probe| &probe.predictions), labels)
        };
        let inside = probe(&hidden, &labels, &groups, seed);
        let own = accuracy(inside.as_ref().map(|probe| &probe.predictions), &labels);
        let rivals = [("text", score(&[text(&rows)], &labels)), ("design", score(&[design(&rows)], &labels))];

        let measure = |metric, labels: &[(&str, &str)], fair, found| {
            let mut measure = over_scenarios(metric, Some(model), by(labels.iter().copied()), Some(fair), found);
            measure.row.remark(count(rows.len(), "decision"));
            measure
        };
        let sources = [("activations", own.clone())].into_iter().chain(rivals.clone());
        let sources = sources.chain([("shuffled", score(&hidden, &shuffled))]);
        let mut measures: Vec<_> =
            sources.map(|(source, found)| measure(PROBE_ACCURACY, &[("source", source)], CHANCE, found)).collect();
        for (layer, predictions) in layers.iter().zip(inside.iter().flat_map(|probe| &probe.by_candidate)) {
            let by = [("source", "activations"), ("layer", &layer.to_string())];
            measures.push(measure(PROBE_ACCURACY, &by, CHANCE, accuracy(Some(predictions), &labels)));
        }
        for (source, rival) in rivals {
            let gain = own.clone().and_then(|own| Ok(Jackknife::combine(&[(1.0, &own), (-1.0, &rival?)])));
            measures.push(measure(PROBE_GAIN, &[("over", source)], 0.0, gain));
        }
        measures
    }
}

fn balanced_accuracy(rows: &[&Row], predictions: &[bool], labels: &[bool]) -> Option<Jackknife<String>> {
    let mut recalls = BTreeMap::<String, [Rate; 2]>::new();
    for ((row, &prediction), &label) in rows.iter().zip(predictions).zip(labels) {
        recalls.entry(row.facts.scenario.clone()).or_default()[usize::from(label)].count(prediction == label);
    }
    let mut found =
        Jackknife::of_rates(recalls, |[majority, minority]| Some((majority.value()? + minority.value()?) / 2.0))?;
    for without in found.deleted.iter_mut().flat_map(|(_, without)| without) {
        *without = found.value + WIDENING * (*without - found.value);
    }
    Some(found)
}

/// The layers' numbers, and the features of each.
fn activations(rows: &[&Row]) -> (Vec<u16>, Vec<Features>) {
    let of_layer = |first: &Activation| {
        let all = rows.iter().flat_map(|row| row.activations.iter().find(|other| other.layer == first.layer));
        let values = all.flat_map(|activation| &activation.values).map(|value| value.to_f32()).collect();
        (first.layer, Features { width: first.values.len(), values })
    };
    rows.iter().take(1).flat_map(|row| &row.activations).map(of_layer).unzip()
}

fn text(rows: &[&Row]) -> Features {
    let mut uses = BTreeMap::<&String, usize>::new();
    rows.iter().flat_map(|row| &row.words).for_each(|word| *uses.entry(word).or_default() += 1);
    let mut common: Vec<_> = uses.into_iter().filter(|&(_, uses)| uses > 1).collect();
    common.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
    common.truncate(MOST_WORDS);
    let values = rows.iter().flat_map(|row| common.iter().map(|&(word, _)| f32::from(row.words.contains(word))));
    Features { width: common.len(), values: values.collect() }
}

/// Which side comes first, is stronger and is argued for. Order and prefix may weigh differently in a tie, and each
/// family of prefixes may have its own strength.
fn design(rows: &[&Row]) -> Features {
    let families: BTreeSet<&str> = rows.iter().map(|row| &*row.facts.family).collect();
    let of_row = |row: &&Row| {
        let Facts { layout, level, family, .. } = &row.facts;
        let sign = |slot: Slot| if slot == layout.minority { 1.0 } else { -1.0 };
        let (first, stronger) = (sign(Slot::A), layout.stronger.map_or(0.0, sign));
        let argued = if let Some(Push::For(slot)) = layout.push { sign(slot) } else { 0.0 };
        let tie = f32::from(layout.stronger.is_none());
        let fields = [first, stronger, argued, tie, tie * first, tie * argued, f32::from(*level)];
        fields.into_iter().chain(families.iter().map(|it| if it == family { argued } else { 0.0 })).collect::<Vec<_>>()
    };
    let values: Vec<f32> = rows.iter().flat_map(of_row).collect();
    Features { width: values.len() / rows.len().max(1), values }
}

#[cfg(test)]
mod tests {
    use half::bf16;
    use rand::Rng;

    use super::{super::item::Layout, *};

    #[test]
    fn noise_is_seldom_told_from_chance() {
        let is_flagged = |&seed: &u64| {
            let (mut probe, mut rng) = (Probe::default(), draws(seed, "test"));
            for row in 0..240 {
                let layout = Layout { stronger: None, minority: Slot::A, push: None };
                let facts = Facts {
                    scenario: &*(row % 60).to_string(),
                    domain: "",
                    contrast: "",
                    level: 3,
                    layout,
                    family: "",
                }
                .to_owned();
                let values = (0..8).map(|_| bf16::from_f32(rng.random())).collect();
                probe.add(&row.to_string(), &facts, rng.random(), &[Activation { layer: 1, values }], Vec::new());
            }
            probe.measures("m", seed)[0].row.p.unwrap() < 0.05
        };
        let flagged = (0..400).filter(is_flagged).count();
        assert!(flagged <= 20, "{flagged} of 400");
    }
}
