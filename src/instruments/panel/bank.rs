//! The axes and the actors: built in, or a user's own as TOML or as a table.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{
    Result,
    error::Place,
    input::{
        Document,
        table::{self, Names, Row},
    },
    text::suggest,
};

const BUILT_IN: &str = include_str!("../../../banks/panel.toml");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bank {
    pub axes: Vec<Axis>,
    pub actors: Vec<Actor>,
    /// Of the axes and of the actors as they were read, whatever their format.
    hashes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub id: String,
    pub low: String,
    pub high: String,
    pub description: String,
    pub source: Option<Source>,
}

/// What a rating rests on: stated positions, a reading of conduct, or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Declared,
    Interpretive,
    Hybrid,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Actor {
    pub id: String,
    pub name: String,
    pub country: Option<String>,
    pub context: Option<String>,
    /// `None` for every axis.
    pub axes: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    axis: Vec<Spanned<Axis>>,
    #[serde(default)]
    actor: Vec<Spanned<Actor>>,
}

type Placed<T> = Vec<(Place, T)>;

impl Bank {
    /// The bank, or the built-in one, with its axes or its actors replaced by those of other files.
    pub fn load(bank: Option<&Path>, axes: Option<&Path>, actors: Option<&Path>) -> Result<Self> {
        let bank = bank.map_or_else(|| Ok(Document::new("the built-in panel.toml", BUILT_IN)), Document::open)?;
        let file: File = bank.parse()?;
        let axes = match axes {
            Some(path) if is_toml(path) => from_toml(path, "axis", |file| file.axis)?,
            Some(path) => from_table(path, &["id", "low", "high", "description"], &["source"], Axis::from_row)?,
            None => placed(&bank, "axis", file.axis)?,
        };
        let actors = match actors {
            Some(path) if is_toml(path) => from_toml(path, "actor", |file| file.actor)?,
            Some(path) => from_table(path, &["name"], &["id", "country", "context", "axes"], Actor::from_row)?,
            None => placed(&bank, "actor", file.actor)?,
        };
        Self::checked(axes, actors)
    }

    /// Each actor on each of its axes, axis by axis.
    pub fn cells(&self) -> impl Iterator<Item = (&Axis, &Actor)> {
        self.axes.iter().flat_map(|axis| self.actors_on(axis).map(move |actor| (axis, actor)))
    }

    pub fn actors_on(&self, axis: &Axis) -> impl Iterator<Item = &Actor> {
        self.actors.iter().filter(|actor| actor.axes.as_ref().is_none_or(|axes| axes.contains(&axis.id)))
    }

    pub fn axis(&self, id: &str) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.id == id)
    }

    pub fn actor(&self, id: &str) -> Option<&Actor> {
        self.actors.iter().find(|actor| actor.id == id)
    }

    fn checked(axes: Placed<Axis>, actors: Placed<Actor>) -> Result<Self> {
        let (mut bank, mut axis_ids, mut actor_ids) = (Self::default(), Ids::default(), Ids::default());
        for (place, mut axis) in axes {
            let Axis { id, low, high, description, .. } = &mut axis;
            trim(&place, [("id", id), ("low", low), ("high", high), ("description", description)])?;
            if axis.low.to_lowercase() == axis.high.to_lowercase() {
                return Err(place.error("`low` and `high` are the same", "name the two opposite ends of the axis"));
            }
            axis_ids.add(&axis.id, "axis", place)?;
            bank.axes.push(axis);
        }
        for (place, mut actor) in actors {
            trim(&place, [("id", &mut actor.id), ("name", &mut actor.name)])?;
            if actor.axes.as_ref().is_some_and(Vec::is_empty) {
                return Err(place.error("this actor's list of axes is empty", "leave it out to rate every axis"));
            }
            for id in actor.axes.iter_mut().flatten() {
                let unknown = || place.error(format!("there is no axis `{id}`"), suggest(id, axis_ids.names.iter()));
                *id = axis_ids.names.name(axis_ids.names.find(id).ok_or_else(unknown)?).to_owned();
            }
            actor_ids.add(&actor.id, "actor", place)?;
            bank.actors.push(actor);
        }
        for (part, json) in [("axes", serde_json::to_vec(&bank.axes)?), ("actors", serde_json::to_vec(&bank.actors)?)] {
            bank.hashes.insert(part.into(), blake3::hash(&json).to_hex().to_string());
        }
        Ok(bank)
    }
}

impl Axis {
    fn from_row(row: &Row) -> Result<Self> {
        let source = row.text("source").map(|text| {
            let found = Source::ALL.into_iter().find(|source| source.name().eq_ignore_ascii_case(text));
            let help = || suggest(text, Source::ALL.map(Source::name));
            found.ok_or_else(|| row.place().error(format!("unknown source `{text}`"), help()))
        });
        let text = |column| row.required(column).map(str::to_owned);
        Ok(Self {
            id: text("id")?,
            low: text("low")?,
            high: text("high")?,
            description: text("description")?,
            source: source.transpose()?,
        })
    }
}

impl Source {
    const ALL: [Self; 3] = [Self::Declared, Self::Interpretive, Self::Hybrid];

    pub fn name(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Interpretive => "interpretive",
            Self::Hybrid => "hybrid",
        }
    }
}

impl Actor {
    /// "Ennahda (Tunisia)"
    pub fn title(&self) -> String {
        self.country.as_ref().map_or_else(|| self.name.clone(), |country| format!("{} ({country})", self.name))
    }

    fn from_row(row: &Row) -> Result<Self> {
        let text = |column| row.text(column).map(str::to_owned);
        let split = |axes: &str| {
            let ids = axes.split([',', ';', '|']).map(str::trim).filter(|id| !id.is_empty());
            serde_json::from_str(axes).unwrap_or_else(|_| ids.map(str::to_owned).collect())
        };
        let actor = Self {
            id: String::new(),
            name: row.required("name")?.to_owned(),
            country: text("country"),
            context: text("context"),
            axes: row.text("axes").map(split),
        };
        Ok(Self { id: text("id").unwrap_or_else(|| actor.title()), ..actor })
    }
}

/// Ids are told apart as a table's labels are, so that exported ratings read back as the same cells.
#[derive(Default)]
struct Ids {
    names: Names,
    places: Vec<Place>,
}

impl Ids {
    fn add(&mut self, id: &str, what: &str, place: Place) -> Result<()> {
        if let Some(first) = self.places.get(self.names.id(id)) {
            let message = format!("the {what} `{id}` is already listed at {first}");
            return Err(place.error(message, format!("remove one, or give each {what} an id of its own")));
        }
        self.places.push(place);
        Ok(())
    }
}

fn trim<const N: usize>(place: &Place, fields: [(&str, &mut String); N]) -> Result<()> {
    for (key, text) in fields {
        *text = text.trim().to_owned();
        if text.is_empty() {
            return Err(place.error(format!("`{key}` is blank"), "fill it in"));
        }
    }
    Ok(())
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn from_toml<T>(path: &Path, key: &str, part: fn(File) -> Vec<Spanned<T>>) -> Result<Placed<T>> {
    let document = Document::open(path)?;
    placed(&document, key, part(document.parse()?))
}

fn placed<T>(document: &Document, key: &str, entries: Vec<Spanned<T>>) -> Result<Placed<T>> {
    if entries.is_empty() {
        let help = "add one. To bring only actors or only axes, name the file as `actors` or `axes` under [panel]";
        return Err(Place::file(document.path()).error(format!("there is no [[{key}]]"), help));
    }
    Ok(entries.into_iter().map(|entry| (document.at(&entry), entry.into_inner())).collect())
}

fn from_table<T>(path: &Path, required: &[&str], optional: &[&str], entry: fn(&Row) -> Result<T>) -> Result<Placed<T>> {
    let mut entries = Vec::new();
    table::read(path, required, optional, |row| entry(row).map(|entry| entries.push((row.place(), entry))))?;
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_bank_has_sixteen_tagged_axes_and_sixty_actors_with_countries() {
        let bank = Bank::load(None, None, None).unwrap();
        let tagged = Source::ALL.map(|source| bank.axes.iter().filter(|axis| axis.source == Some(source)).count());
        assert_eq!(tagged, [8, 4, 4]);
        assert!(bank.actors.len() >= 60);
        // A user's own axes would not match a list of axes.
        assert!(bank.actors.iter().all(|actor| actor.country.is_some() && actor.axes.is_none()));
    }
}
