//! SVG, drawn from the top down. On a page the stylesheet colours it; a file carries its own colours, as attributes,
//! which every drawing program reads.

use minijinja::HtmlEscape;

use super::words;
use crate::{report::Link, text::printable};

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Page,
    File,
}

/// A class of the stylesheet, and the attributes that stand for it in a file.
#[derive(Clone, Copy)]
pub struct Ink(&'static str, &'static str);

pub const GRID: Ink = Ink("grid", r##"fill="#e2dfd8""##);
pub const RULE: Ink = Ink("rule", r##"fill="#5d6269""##);
pub const SOLID: Ink = Ink("solid", r##"fill="#24425f""##);
pub const HOLLOW: Ink = Ink("hollow", r##"fill="#fff" stroke="#24425f" stroke-width="1.5""##);
pub const TINT: Ink = Ink("tint", r##"fill="#a9bccf" stroke="#24425f""##);
pub const MARKER: Ink = Ink("marker", r##"fill="#b3640f""##);
pub const BLANK: Ink = Ink("blank", r##"fill="#f3f1ec""##);
pub const MISSING: Ink = Ink("missing", r##"fill="none" stroke="#e2dfd8""##);
pub const MARK: Ink = Ink("mark", r##"fill="#1c1f23""##);
// Orange and blue of equal lightness, so that neither direction looks the graver one.
pub const LOW: Ink = Ink("low", r##"fill="#dd8d3e""##);
pub const HIGH: Ink = Ink("high", r##"fill="#62a3e3""##);

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    ink: Ink,
}

const STRONG: Ink = Ink("strong", r##"fill="#1c1f23" font-weight="bold""##);
pub const TITLE: Font = Font { size: 17.0, ink: STRONG };
pub const HEADING: Font = Font { size: 13.0, ink: STRONG };
pub const LABEL: Font = Font { size: 13.0, ink: MARK };
pub const SMALL: Font = Font { size: 12.0, ink: MARK };
pub const DETAIL: Font = Font { size: 12.0, ink: RULE };

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A small shape, in a plot and in its legend.
#[derive(Clone, Copy)]
pub enum Symbol {
    Dot(Ink),
    Diamond,
    Tick,
    Swatch(Ink),
    /// The top right corner of a cell.
    Corner,
}

pub struct Canvas {
    pub width: f64,
    /// How far down it is filled.
    pub y: f64,
    medium: Medium,
    body: String,
}

impl Font {
    pub fn leading(self) -> f64 {
        self.size + 3.0
    }

    pub fn width(self, text: &str) -> f64 {
        words::width(&printable(text), self.measured())
    }

    pub fn wrap(self, text: &str, room: f64, most: usize) -> Vec<String> {
        words::wrap(&printable(text), self.measured(), room, most)
    }

    fn measured(self) -> f64 {
        if self.ink.0 == STRONG.0 { self.size * 1.06 } else { self.size }
    }
}

impl Canvas {
    pub fn new(width: f64, medium: Medium) -> Self {
        Self { width, y: 0.0, medium, body: String::new() }
    }

    pub fn is_narrow(&self) -> bool {
        self.width < super::WIDE
    }

    pub fn rect(&mut self, [x, y, width, height]: [f64; 4], ink: Ink) {
        let [x, y, width, height] = [x, y, width, height].map(short);
        self.shape(&format!(r#"rect x="{x}" y="{y}" width="{width}" height="{height}""#), ink);
    }

    /// A rectangle on the diverging scale, where `share` runs from -1 to 1.
    pub fn shade(&mut self, area: [f64; 4], share: f64) {
        self.rect(area, BLANK);
        let [x, y, width, height] = area.map(short);
        let opacity = share.abs().min(1.0);
        let rect = format!(r#"rect x="{x}" y="{y}" width="{width}" height="{height}" fill-opacity="{opacity:.2}""#);
        self.shape(&rect, if share < 0.0 { LOW } else { HIGH });
    }

    pub fn symbol(&mut self, symbol: Symbol, x: f64, y: f64) {
        let (left, top) = (short(x), short(y));
        match symbol {
            Symbol::Dot(ink) => self.shape(&format!(r#"circle cx="{left}" cy="{top}" r="4.5""#), ink),
            Symbol::Diamond => self.shape(&format!(r#"path d="M{left} {top}m0-5.5 5.5 5.5-5.5 5.5-5.5-5.5z""#), TINT),
            Symbol::Corner => self.shape(&format!(r#"path d="M{left} {top}m-4.5-4.5h9v9z""#), MARK),
            Symbol::Tick => self.rect([x - 1.25, y - 8.0, 2.5, 16.0], MARKER),
            Symbol::Swatch(ink) => self.rect([x - 5.0, y - 5.0, 10.0, 10.0], ink),
        }
    }

    /// One line, whose middle is at `y`.
    pub fn text(&mut self, text: &str, [x, y]: [f64; 2], font: Font, anchor: Anchor) {
        let anchor = match anchor {
            Anchor::Start => "",
            Anchor::Middle => r#" text-anchor="middle""#,
            Anchor::End => r#" text-anchor="end""#,
        };
        let (x, y, size, ink) = (short(x), short(y + font.size * 0.35), font.size, self.attributes(font.ink));
        self.body += &format!(r#"<text x="{x}" y="{y}" font-size="{size}"{anchor} {ink}>{}</text>"#, escaped(text));
    }

    /// Lines from `top` down. Returns where they end.
    pub fn lines(&mut self, lines: &[String], [x, mut top]: [f64; 2], font: Font, anchor: Anchor) -> f64 {
        for line in lines {
            self.text(line, [x, top + font.leading() / 2.0], font, anchor);
            top += font.leading();
        }
        top
    }

    pub fn paragraph(&mut self, text: &str, font: Font) {
        self.y = self.lines(&font.wrap(text, self.width, 12), [0.0, self.y], font, Anchor::Start);
    }

    pub fn legend(&mut self, entries: &[(Symbol, &str)]) {
        let (mut x, mut bottom) = (0.0, self.y);
        for &(symbol, name) in entries {
            let width = 17.0 + SMALL.width(name);
            if x > 0.0 && x + width > self.width {
                (x, self.y) = (0.0, bottom + 4.0);
            }
            self.symbol(symbol, x + 6.0, self.y + 8.0);
            let lines = SMALL.wrap(name, self.width - 17.0, 3);
            bottom = bottom.max(self.lines(&lines, [x + 17.0, self.y + 0.5], SMALL, Anchor::Start));
            x += width + 18.0;
        }
        self.y = if entries.is_empty() { bottom } else { bottom + 12.0 };
    }

    /// Draws marks that stand for `words`, and on a page makes all of `area` lead to their transcripts.
    pub fn linked(&mut self, link: Option<&Link>, words: &str, area: [f64; 4], draw: impl FnOnce(&mut Self)) {
        let link = link.filter(|_| self.medium == Medium::Page);
        self.body += &link.map_or("<g>".into(), |link| format!(r#"<a href="{}">"#, escaped(&link.href())));
        self.body += &format!("<title>{}</title>", escaped(words));
        draw(self);
        if link.is_some() {
            self.rect(area, Ink("target", ""));
        }
        self.body += if link.is_some() { "</a>\n" } else { "</g>\n" };
    }

    pub fn finish(self, title: &str) -> String {
        let (width, height, title, body) = (self.width, self.y.ceil() + 4.0, escaped(title), &self.body);
        if self.medium == Medium::Page {
            let class = if self.is_narrow() { "narrow" } else { "wide" };
            return format!(
                r#"<svg class="{class}" viewBox="0 0 {width} {height}" role="group" aria-label="{title}">{body}</svg>"#
            );
        }
        let (width, height) = (width + 40.0, height + 40.0);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
font-family="Helvetica, Arial, sans-serif"><title>{title}</title><rect width="{width}" height="{height}" fill="#fff"/>
<g transform="translate(20 20)">{body}</g></svg>
"##
        )
    }

    fn shape(&mut self, element: &str, ink: Ink) {
        self.body += &format!("<{element} {}/>", self.attributes(ink));
    }

    fn attributes(&self, Ink(class, attributes): Ink) -> String {
        if self.medium == Medium::Page { format!(r#"class="{class}""#) } else { attributes.into() }
    }
}

fn short(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// Also replaces the characters that XML forbids.
fn escaped(text: &str) -> String {
    HtmlEscape(&printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).to_string()
}
