//! Numbers as any locale writes them.

use std::cell::RefCell;

/// What a file's format says about a point in a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Points {
    /// It is the decimal mark, as in JSON and workbooks.
    Certain,
    /// It is, unless the file has decimal commas: spreadsheets that use those do not separate fields with commas.
    Likely,
    Unknown,
}

const POINT: usize = 0;
const COMMA: usize = 1;
const MARKS: [u8; 2] = *b".,";

/// Reads the numbers of one file. 1,234 and 1.234 are read as decimals, on trust, until the file has been seen whole.
pub struct Numbers {
    points: Points,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// Whether each mark has been seen where it can only be decimal.
    proven: [bool; 2],
    /// The first number taken on trust with each mark, and its line.
    trusted: [Option<(u64, String)>; 2],
    plain: String,
}

impl Numbers {
    pub fn new(points: Points) -> Self {
        Self { points, state: RefCell::default() }
    }

    /// `None` unless the text is a finite number.
    pub fn read(&self, text: &str, line: u64) -> Option<f64> {
        if let Ok(whole) = text.parse::<i32>() {
            return Some(whole.into());
        }
        let State { proven, trusted, plain } = &mut *self.state.borrow_mut();
        plain.clear();
        plain.extend(text.chars().map(ascii));
        let mark = decimal_mark(plain);
        let (whole, fraction) = mark.and_then(|mark| plain.rsplit_once(MARKS[mark] as char)).unwrap_or((plain, ""));
        let digits = whole.trim_start_matches(['-', '+']);
        if fraction.contains(GROUPERS) || (digits.contains(GROUPERS) && !is_grouped(digits)) {
            return None;
        }
        let doubtful = leads_thousands(digits) && is_three_digits(fraction);
        plain.retain(|c| !GROUPERS.contains(&c) || mark.is_some_and(|mark| c == MARKS[mark] as char));
        if let Some(comma) = plain.find(',') {
            plain.replace_range(comma..=comma, ".");
        }
        let number = plain.parse().ok().filter(|number: &f64| number.is_finite())?;
        match mark {
            Some(mark) if doubtful => _ = trusted[mark].get_or_insert_with(|| (line, text.to_owned())),
            Some(mark) => proven[mark] = true,
            None => {}
        }
        Some(number)
    }

    /// A number that was taken on trust, if the rest of the file does not bear that out.
    pub fn unsettled(&self) -> Option<(u64, String)> {
        let State { proven, trusted, .. } = &*self.state.borrow();
        let commas = proven[COMMA] && !proven[POINT];
        let points = match self.points {
            Points::Certain => true,
            Points::Likely => !proven[COMMA],
            Points::Unknown => proven[POINT] && !proven[COMMA],
        };
        trusted
            .iter()
            .zip([points, commas])
            .filter(|(_, settled)| !settled)
            .filter_map(|(first, _)| first.clone())
            .min()
    }
}

/// What may stand between thousands.
const GROUPERS: [char; 4] = [',', '.', ' ', '\''];

/// Typographic signs and spaces, and full-width and Arabic digits, in their plain forms.
fn ascii(c: char) -> char {
    let shifted = |from: char, to: u8| (to + (c as u32 - from as u32) as u8) as char;
    match c {
        '−' | '–' | '‐' | '‑' => '-',
        '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
        '’' => '\'',
        '٫' => '.',
        '！'..='～' => shifted('！', b'!'),
        '٠'..='٩' => shifted('٠', b'0'),
        '۰'..='۹' => shifted('۰', b'0'),
        _ => c,
    }
}

/// The last point or comma, unless it is repeated, as in 1,234,567.
fn decimal_mark(number: &str) -> Option<usize> {
    let last = number.bytes().rfind(|byte| MARKS.contains(byte))?;
    (number.bytes().filter(|&byte| byte == last).count() == 1).then_some(if last == b'.' { POINT } else { COMMA })
}

fn is_grouped(digits: &str) -> bool {
    GROUPERS.iter().any(|&grouper| {
        digits
            .split_once(grouper)
            .is_some_and(|(lead, rest)| leads_thousands(lead) && rest.split(grouper).all(is_three_digits))
    })
}

fn leads_thousands(digits: &str) -> bool {
    (1..=3).contains(&digits.len()) && !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_three_digits(digits: &str) -> bool {
    digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}
