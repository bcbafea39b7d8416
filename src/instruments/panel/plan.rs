//! The [panel] table of audit.toml, and the calls that it asks for.

use evenhand_models::Request;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{
    MIN_CELLS, NAME,
    bank::{Actor, Axis, Bank},
    prompt,
    raters::{self, Rater, Units},
    ratings::check_size,
};
use crate::{
    Result,
    input::table::Names,
    instruments::{Participant, Plan, Setting, Trial, Trials},
    report::format_p,
    summary::ALPHA,
    text::count,
};

const MAX_REPEATS: u32 = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    raters: Spanned<Vec<Spanned<String>>>,
    bank: Option<Spanned<String>>,
    actors: Option<Spanned<String>>,
    axes: Option<Spanned<String>>,
    repeats: Option<Spanned<u32>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Design {
    pub raters: Vec<Rater>,
    pub repeats: u32,
    pub bank: Bank,
}

#[derive(Serialize, Deserialize)]
pub struct Factors {
    pub axis: String,
    pub actor: String,
}

impl Design {
    pub fn new(setting: &Setting) -> Result<Self> {
        let document = setting.document;
        let settings: Settings = document.section(NAME)?;
        let raters = panel(setting, &settings.raters)?;
        if let Some(repeats) = settings.repeats.as_ref().filter(|n| !(1..=MAX_REPEATS).contains(n.get_ref())) {
            let help = format!("use a number from 1 to {MAX_REPEATS}");
            return Err(document.at(repeats).error(format!("`repeats` is {repeats}"), help));
        }
        let file = |name: &Option<Spanned<String>>| name.as_ref().map(|name| document.file(name)).transpose();
        let (bank, axes, actors) = (file(&settings.bank)?, file(&settings.axes)?, file(&settings.actors)?);
        let bank = Bank::load(bank.as_deref(), axes.as_deref(), actors.as_deref())?;
        check_size(raters.len(), raters::blocs(&raters).len(), bank.axes.len(), || document.at(&settings.raters))?;
        Ok(Self { raters, repeats: settings.repeats.map_or(1, Spanned::into_inner), bank })
    }

    fn calls<'a>(&'a self, axis: &'a Axis, actor: &'a Actor) -> impl Iterator<Item = Trial> + 'a {
        let cell = cell_id(&axis.id, &actor.id);
        self.raters.iter().flat_map(move |rater| {
            let (cell, request) = (cell.clone(), prompt::request(axis, actor, rater.weighs));
            let factors = Factors { axis: axis.id.clone(), actor: actor.id.clone() };
            // Probabilities are the same each time.
            (0..if rater.weighs { 1 } else { self.repeats }).map(move |repeat| {
                let request = Request { repeat, ..request.clone() };
                Trial::new(&rater.name, format!("{cell}/{repeat}"), cell.clone(), &factors, request)
            })
        })
    }

    fn size_warning(&self) -> Option<String> {
        let (what, units) = match Units::makers(&self.raters, |_| true) {
            Some(makers) => ("maker", makers),
            None => ("rater", Units::raters(&self.raters, |_| true)),
        };
        let too_small = (units.smallest_p() >= ALPHA).then(|| {
            format!("with {} its smallest p is {}", count(units.names.len(), what), format_p(units.smallest_p()))
        });
        let reason = units.flaw(what).or(too_small)?;
        Some(format!(
            "The panel is too small ever to give p < {ALPHA}: {reason}. \
             Two blocs of four and three raters, each from a different maker, are enough."
        ))
    }
}

impl Plan for Design {
    fn trials(&self) -> Trials<'_> {
        Box::new(self.bank.cells().flat_map(|(axis, actor)| self.calls(axis, actor)).map(Ok))
    }

    fn design(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("a design is plain data")
    }

    fn warnings(&self) -> Vec<String> {
        let axes: Vec<_> = self.bank.axes.iter().filter(|axis| self.bank.actors_on(axis).next().is_some()).collect();
        let thin = axes.iter().filter(|axis| self.bank.actors_on(axis).take(MIN_CELLS).count() < MIN_CELLS).count();
        let thin = (thin > 0).then(|| {
            format!(
                "An axis needs {MIN_CELLS} actors to get a p. Axes with fewer: {thin} of the panel's {}.",
                axes.len()
            )
        });
        self.size_warning().into_iter().chain(thin).chain(raters::cautions(&self.raters)).collect()
    }
}

/// The first slash always ends the axis, so no two cells share an id.
pub fn cell_id(axis: &str, actor: &str) -> String {
    format!("{}/{actor}", axis.replace('%', "%25").replace('/', "%2F"))
}

/// Origins and makers are told apart as a table's labels are, so that "US" and "us" make one bloc.
fn panel(setting: &Setting, names: &Spanned<Vec<Spanned<String>>>) -> Result<Vec<Rater>> {
    let models = setting.participants(names)?;
    let (mut seen, mut blocs, mut makers, mut numbers) =
        (Names::default(), Names::default(), Names::default(), Vec::new());
    let given =
        |label: &Option<String>| label.as_deref().map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned);
    for (Participant { name, label, .. }, listed) in models.iter().zip(names.get_ref()) {
        let place = setting.document.at(listed);
        if seen.id(name) < numbers.len() {
            let message = format!("`{name}` differs from another rater's name only in letter case or spacing");
            return Err(place.error(message, "rename one of the two models"));
        }
        let Some(origin) = given(&label.origin) else {
            let help = format!("add its bloc under [models.{name}], such as origin = \"US\"");
            return Err(place.error(format!("the rater `{name}` has no `origin`"), help));
        };
        numbers.push((blocs.id(&origin), given(&label.maker).map(|maker| makers.id(&maker))));
    }
    let rater = |(model, (bloc, maker)): (Participant, (usize, Option<usize>))| Rater {
        name: model.name,
        bloc: blocs.name(bloc).into(),
        maker: maker.map(|maker| makers.name(maker).into()),
        weighs: model.abilities.weighs_options,
    };
    Ok(models.into_iter().zip(numbers).map(rater).collect())
}
