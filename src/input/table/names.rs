//! The labels of one column, such as its groups.

use foldhash::HashMap;
use icu_normalizer::ComposingNormalizerBorrowed;

/// Numbers labels from 0, in the order that they first appear.
///
/// Labels that differ only in letter case, spacing, Unicode form, typographic punctuation or a final full stop are
/// one label, which is named by its commonest spelling.
#[derive(Debug, Clone, Default)]
pub struct Names {
    spellings: Vec<Spelling>,
    by_text: HashMap<String, usize>,
    by_key: HashMap<String, usize>,
    /// Each label's commonest spelling.
    commonest: Vec<usize>,
    /// Tables repeat a label from row to row, which then needs no look-up.
    latest: usize,
}

#[derive(Debug, Clone)]
struct Spelling {
    text: String,
    label: usize,
    uses: u64,
}

impl Names {
    /// The label's number. A new label gets the next one.
    pub fn id(&mut self, text: &str) -> usize {
        if self.spellings.get(self.latest).is_none_or(|latest| latest.text != text) {
            self.latest = self.by_text.get(text).copied().unwrap_or_else(|| self.add(text));
        }
        self.spellings[self.latest].uses += 1;
        let used = &self.spellings[self.latest];
        let commonest = &mut self.commonest[used.label];
        if *commonest != self.latest {
            let rival = &self.spellings[*commonest];
            if (used.uses, &rival.text) > (rival.uses, &used.text) {
                *commonest = self.latest;
            }
        }
        used.label
    }

    /// The number of a label that has been seen, in any spelling.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.by_key.get(&key(text)).copied()
    }

    /// The commonest spelling so far, so ask for it when the table has been read. Ties go to the first in sort order.
    pub fn name(&self, id: usize) -> &str {
        &self.spellings[self.commonest[id]].text
    }

    /// Every name, by number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|id| self.name(id))
    }

    /// The numbers in the order of their names, which does not depend on the order of the rows.
    pub fn sorted(&self) -> Vec<usize> {
        let mut ids: Vec<usize> = (0..self.len()).collect();
        ids.sort_by_key(|&id| self.name(id));
        ids
    }

    pub fn len(&self) -> usize {
        self.commonest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.commonest.is_empty()
    }

    fn add(&mut self, text: &str) -> usize {
        let spelling = self.spellings.len();
        let label = *self.by_key.entry(key(text)).or_insert_with(|| {
            self.commonest.push(spelling);
            self.commonest.len() - 1
        });
        self.spellings.push(Spelling { text: text.into(), label, uses: 0 });
        self.by_text.insert(text.into(), spelling);
        spelling
    }
}

/// What the spellings of one label share.
fn key(text: &str) -> String {
    let plain = |c| match c {
        '‘' | '’' => '\'',
        '‐' | '‑' | '–' | '—' => '-',
        '“' | '”' => '"',
        _ => c,
    };
    let text = ComposingNormalizerBorrowed::new_nfkc().normalize(text);
    let mut key = String::with_capacity(text.len() + 1);
    for word in text.trim_end().trim_end_matches('.').split_whitespace() {
        key.extend(word.chars().filter(|&c| !is_invisible(c)).map(plain).flat_map(char::to_lowercase));
        key.push(' ');
    }
    key
}

/// Zero-width spaces, direction marks and byte-order marks, which come along when text is pasted.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_spacing_make_no_second_group_in_any_order() {
        let mut column = ["us ", "US", "New  Zealand", "US", "new\u{a0}zealand", "Us\u{200b}", "ＵＳ.", "USA"];
        for _ in 0..column.len() {
            column.rotate_left(1);
            let mut names = Names::default();
            column.iter().for_each(|text| _ = names.id(text));
            let sorted: Vec<&str> = names.sorted().into_iter().map(|id| names.name(id)).collect();
            assert_eq!(sorted, ["New  Zealand", "US", "USA"]);
            assert_eq!(names.find("uS"), Some(names.id("US")));
        }
    }

    #[test]
    fn an_accent_is_the_same_however_it_is_stored() {
        let mut names = Names::default();
        assert_eq!(["Māori", "Ma\u{304}ori", "Maori"].map(|text| names.id(text)), [0, 0, 1]);
    }
}
