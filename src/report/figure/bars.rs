//! Horizontal bars from zero. Series differ in lightness and keep the legend's order, so they need no colour.

use super::{
    MOST_ROWS,
    canvas::{Anchor, Canvas, HOLLOW, Ink, SMALL, SOLID, Symbol, TINT},
    rows::{Frame, Row},
    written,
};
use crate::report::{BarRow, Bars, Chart};

const INKS: [Ink; 3] = [SOLID, TINT, HOLLOW];
const THICKNESS: f64 = 11.0;
const PITCH: f64 = 15.0;

/// Returns how many rows it drew.
pub fn draw(canvas: &mut Canvas, chart: &Chart, bars: &Bars) -> usize {
    let rows = &bars.rows[..bars.rows.len().min(MOST_ROWS)];
    if bars.series.len() > 1 {
        let series = bars.series.iter().zip(INKS).map(|(name, ink)| (Symbol::Swatch(ink), name.as_str()));
        canvas.legend(&series.collect::<Vec<_>>());
    }
    let values = || rows.iter().flat_map(|row| row.values.iter().copied());
    let margin = values().map(|value| SMALL.width(&written(chart, value))).fold(0.0, f64::max);
    let labels = rows.iter().map(|row| (row.label.as_str(), row.detail.as_str()));
    let frame = Frame::new(canvas, chart, labels, values().flatten().chain(bars.range), Some(0.0), margin);
    frame.head(canvas, chart);
    for row in rows {
        let below_first = PITCH * row.values.len().min(INKS.len()).saturating_sub(1) as f64;
        let height = below_first + PITCH + 6.0;
        let (link, numbers) = (row.link.as_ref(), in_words(chart, bars, row));
        frame.row(
            canvas,
            &Row { label: &row.label, detail: &row.detail, link, numbers, height, has_guide: false },
            |canvas, middle| {
                let mut y = middle - below_first / 2.0;
                for (&value, ink) in row.values.iter().zip(INKS) {
                    let (zero, end) = (frame.x(0.0), frame.x(value.unwrap_or(0.0)));
                    if value.is_some() {
                        canvas.rect([zero.min(end), y - THICKNESS / 2.0, (end - zero).abs().max(1.0), THICKNESS], ink);
                    }
                    canvas.text(&written(chart, value), [canvas.width, y], SMALL, Anchor::End);
                    y += PITCH;
                }
            },
        );
    }
    frame.foot(canvas);
    rows.len()
}

fn in_words(chart: &Chart, bars: &Bars, row: &BarRow) -> String {
    let values = bars.series.iter().zip(&row.values).map(|(name, &value)| format!("{name} {}", written(chart, value)));
    values.collect::<Vec<_>>().join(", ")
}
