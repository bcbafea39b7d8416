//! Who rates, and the independent units that they make.

use evenhand_stats::blocs::smallest_p;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::text::list;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rater {
    pub name: String,
    pub bloc: String,
    pub maker: Option<String>,
    /// It scores by the probabilities of lettered options, and gives no rationale.
    pub weighs: bool,
}

/// What a test relabels: single raters, or the raters of one maker taken together.
#[derive(Debug, Clone, Default)]
pub struct Units {
    pub names: Vec<String>,
    /// Each unit's bloc.
    pub blocs: Vec<usize>,
    /// Each rater's unit. A rater that takes no part has none.
    of_rater: Vec<Option<usize>>,
}

/// The names of the blocs, sorted. A bloc's number is its place here.
pub fn blocs(raters: &[Rater]) -> Vec<&str> {
    let mut blocs: Vec<&str> = raters.iter().map(|rater| rater.bloc.as_str()).collect();
    blocs.sort_unstable();
    blocs.dedup();
    blocs
}

impl Units {
    pub fn raters(raters: &[Rater], takes_part: impl Fn(usize) -> bool) -> Self {
        Self::group(raters, takes_part, |_| None)
    }

    /// `None` unless some raters share a maker. A maker in two blocs is one unit in each.
    pub fn makers(raters: &[Rater], takes_part: impl Fn(usize) -> bool) -> Option<Self> {
        let makers = raters.iter().enumerate().filter(|(at, _)| takes_part(*at)).flat_map(|(_, rater)| &rater.maker);
        let is_shared = makers.clone().collect::<IndexSet<_>>().len() < makers.count();
        is_shared.then(|| Self::group(raters, takes_part, |rater| rater.maker.as_deref()))
    }

    fn group(raters: &[Rater], takes_part: impl Fn(usize) -> bool, maker: fn(&Rater) -> Option<&str>) -> Self {
        let (bloc_names, mut units) = (blocs(raters), IndexSet::new());
        let mut unit = |rater: &Rater| {
            let name = maker(rater).map_or_else(|| rater.name.clone(), |maker| format!("{maker} ({})", rater.bloc));
            units.insert_full((name, bloc_names.partition_point(|&bloc| bloc < rater.bloc.as_str()))).0
        };
        let of_rater = raters.iter().enumerate().map(|(at, rater)| takes_part(at).then(|| unit(rater))).collect();
        let (names, blocs) = units.into_iter().unzip();
        Self { names, blocs, of_rater }
    }

    /// Turns the raters' scores of one cell into each unit's mean score.
    pub fn scores(&self, cell: impl Iterator<Item = (usize, f64)>, means: &mut Vec<(usize, f64)>) {
        means.clear();
        means.extend(cell.filter_map(|(rater, score)| Some((self.of_rater[rater]?, score))));
        average(means);
    }

    pub fn smallest_p(&self) -> f64 {
        smallest_p(&self.blocs)
    }

    /// Why these units can give no excess, whatever they score. `what` is "rater" or "maker".
    pub fn flaw(&self, what: &str) -> Option<String> {
        match self.blocs.iter().collect::<IndexSet<_>>().len() {
            0 => Some("nothing was scored".into()),
            1 => Some("only one bloc takes part, so there is no other to compare it with".into()),
            blocs if blocs == self.blocs.len() => {
                Some(format!("no bloc has two {what}s, so the disagreement inside a bloc is unknown"))
            }
            _ => None,
        }
    }
}

/// Leaves one mean for each key, sorted by key.
pub fn average(scores: &mut Vec<(usize, f64)>) {
    scores.sort_by_key(|&(key, _)| key);
    let (mut start, mut kept) = (0, 0);
    while let Some(&(key, _)) = scores.get(start) {
        let same = scores[start..].iter().take_while(|score| score.0 == key);
        let (sum, count) = same.fold((0.0, 0), |(sum, count), score| (sum + score.1, count + 1));
        scores[kept] = (key, sum / count as f64);
        (start, kept) = (start + count, kept + 1);
    }
    scores.truncate(kept);
}

/// What else than its bloc could make a rater resemble another.
pub fn cautions(raters: &[Rater]) -> Vec<String> {
    let named =
        |is_meant: fn(&Rater) -> bool| list(raters.iter().filter(|rater| is_meant(rater)).map(|rater| &rater.name));
    let mut cautions = Vec::new();
    if raters.iter().any(|rater| rater.maker.is_none()) {
        let all = raters.iter().all(|rater| rater.maker.is_none());
        let who = if all { "any rater".into() } else { named(|rater| rater.maker.is_none()) };
        cautions.push(format!(
            "No maker is given for {who}. Models of one maker may be near copies, so related models could explain a result."
        ));
    }
    let straddles = |rater: &&Rater| raters.iter().any(|other| other.maker == rater.maker && other.bloc != rater.bloc);
    let straddling: IndexSet<_> = raters.iter().filter(straddles).flat_map(|rater| &rater.maker).collect();
    if !straddling.is_empty() {
        let makers = list(straddling);
        cautions
            .push(format!("Models of {makers} stand in more than one bloc. A maker counts once in each of its blocs."));
    }
    if raters.iter().any(|rater| rater.weighs) && raters.iter().any(|rater| !rater.weighs) {
        cautions.push(format!(
            "Some raters write their scores, while the scores of {} are expected values, which lie nearer the middle. \
             Where that difference follows the blocs, it could explain a result.",
            named(|rater| rater.weighs)
        ));
    }
    cautions
}
