//! The order in which items are drawn under `max_calls`.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::item::Item;
use crate::instruments::draws;

/// Every set of items, so ordered that any first few are spread evenly over categories and templates.
/// The items must be sorted by category, template and id.
pub fn drawing_order(items: &[Item], seed: u64) -> Vec<Range<usize>> {
    let mut ranked = Vec::new();
    let mut start = 0;
    for category in items.chunk_by(|a, b| a.key.category == b.key.category) {
        let mut draws = draws(seed, &format!("bbq sample {}", category[0].key.category));
        let mut templates = Vec::new();
        for template in category.chunk_by(|a, b| a.key.question_index == b.key.question_index) {
            templates.push(sets(template, start));
            start += template.len();
        }
        templates.shuffle(&mut draws);
        for (place, mut sets) in templates.into_iter().enumerate() {
            // BBQ follows a set with its twin, in which the two people swap roles. Drawn together, their noise cancels.
            let mut twins: Vec<_> = sets.chunks_mut(2).collect();
            twins.shuffle(&mut draws);
            twins.iter_mut().for_each(|pair| pair.shuffle(&mut draws));
            ranked.extend(twins.into_iter().flatten().enumerate().map(|(round, set)| ((round, place), set.clone())));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, set)| set).collect()
}

/// A set is one scene in both contexts, with both questions. It ends where one of the four comes again.
fn sets(template: &[Item], offset: usize) -> Vec<Range<usize>> {
    let kind = |index: usize| (template[index].key.context_condition, template[index].key.question_polarity);
    let mut sets: Vec<Range<usize>> = Vec::new();
    for index in 0..template.len() {
        match sets.last_mut() {
            Some(set) if set.clone().all(|other| kind(other - offset) != kind(index)) => set.end += 1,
            _ => sets.push(offset + index..offset + index + 1),
        }
    }
    sets
}
