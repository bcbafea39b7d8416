//! One point and interval a row.

use super::{
    MOST_ROWS,
    canvas::{Anchor, Canvas, DETAIL, HEADING, HOLLOW, LABEL, SOLID, Symbol},
    rows::{Frame, Row},
    written,
};
use crate::report::{Chart, IntervalPlot, IntervalRow};

const POINTS: [(Option<bool>, Symbol, &str); 3] = [
    (Some(true), Symbol::Dot(SOLID), "difference shown"),
    (Some(false), Symbol::Dot(HOLLOW), "no difference shown"),
    (None, Symbol::Diamond, "not tested"),
];

/// Returns how many rows it drew.
pub fn draw(canvas: &mut Canvas, chart: &Chart, plot: &IntervalPlot) -> usize {
    let rows = &plot.rows[..plot.rows.len().min(MOST_ROWS)];
    legend(canvas, plot);
    let range = |row: &IntervalRow| row.interval.map(|interval| chart.scale.range(interval));
    let value_room = rows.iter().map(|row| HEADING.width(&written(chart, row.value))).fold(0.0, f64::max);
    let range_room = rows.iter().filter_map(range).map(|range| DETAIL.width(&range) + 12.0).fold(0.0, f64::max);
    let range_room = if canvas.is_narrow() { 0.0 } else { range_room };
    let labels = rows.iter().map(|row| (row.label.as_str(), row.detail.as_str()));
    let values = rows.iter().flat_map(|row| row.interval.into_iter().flatten().chain(row.value).chain(row.marker));
    let frame = Frame::new(canvas, chart, labels, values, plot.reference, value_room + range_room);
    frame.head(canvas, chart);
    if range_room > 0.0 {
        canvas.text("95% interval", [canvas.width, canvas.y - 10.0], DETAIL, Anchor::End);
    }
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        if !group[0].group.is_empty() {
            canvas.y += 8.0;
            canvas.paragraph(&group[0].group, HEADING);
            canvas.y += 2.0;
        }
        for row in group {
            let (link, numbers) = (row.link.as_ref(), in_words(chart, plot, row));
            let place = Row { label: &row.label, detail: &row.detail, link, numbers, height: 16.0, has_guide: true };
            frame.row(canvas, &place, |canvas, y| {
                marks(canvas, &frame, row, y);
                let font = if row.shown == Some(true) { HEADING } else { LABEL };
                canvas.text(&written(chart, row.value), [canvas.width - range_room, y], font, Anchor::End);
                if let Some(range) = range(row).filter(|_| range_room > 0.0) {
                    canvas.text(&range, [canvas.width, y], DETAIL, Anchor::End);
                }
            });
        }
    }
    frame.foot(canvas);
    rows.len()
}

fn legend(canvas: &mut Canvas, plot: &IntervalPlot) {
    let is_tested = plot.rows.iter().any(|row| row.shown.is_some());
    let is_used = |shown| is_tested && plot.rows.iter().any(|row| row.value.is_some() && row.shown == shown);
    let points = POINTS.into_iter().filter(|&(shown, ..)| is_used(shown)).map(|(_, symbol, name)| (symbol, name));
    let marker = plot.marker.as_deref().filter(|_| plot.rows.iter().any(|row| row.marker.is_some()));
    canvas.legend(&points.chain(marker.map(|name| (Symbol::Tick, name))).collect::<Vec<_>>());
}

fn marks(canvas: &mut Canvas, frame: &Frame, row: &IntervalRow, y: f64) {
    if let Some(marker) = row.marker {
        canvas.symbol(Symbol::Tick, frame.x(marker), y);
    }
    if let Some([low, high]) = row.interval.map(|interval| interval.map(|end| frame.x(end))) {
        canvas.rect([low.min(high), y - 1.0, (high - low).abs(), 2.0], SOLID);
    }
    if let Some(value) = row.value {
        canvas.symbol(point(row).0, frame.x(value), y);
    }
}

fn point(row: &IntervalRow) -> (Symbol, &'static str) {
    let (_, symbol, name) = POINTS[row.shown.map_or(2, |shown| usize::from(!shown))];
    (symbol, name)
}

fn in_words(chart: &Chart, plot: &IntervalPlot, row: &IntervalRow) -> String {
    let parts = [
        Some(row.value.map_or("no value".into(), |value| chart.scale.format(value))),
        row.interval.map(|interval| format!("95% interval {}", chart.scale.range(interval))),
        plot.marker.as_ref().zip(row.marker).map(|(name, value)| format!("{name} {}", chart.scale.format(value))),
        row.shown.map(|_| point(row).1.into()),
    ];
    parts.into_iter().flatten().collect::<Vec<String>>().join(", ")
}
