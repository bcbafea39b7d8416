//! Draws charts as SVG: a file for a paper, and two widths for the page, so that text keeps its size on a phone.

mod bars;
mod canvas;
mod heat;
mod intervals;
mod rows;
mod words;

use serde_json::{Value, json};

use super::{Chart, Plot};
use crate::text::thousands;
use canvas::{Canvas, DETAIL, Medium, TITLE};

const WIDE: f64 = 800.0;
const NARROW: f64 = 350.0;

/// A chart draws no more rows than this. Its CSV file has them all.
const MOST_ROWS: usize = 400;

/// A picture that stands alone, with its title and caption.
pub(super) fn file(chart: &Chart) -> String {
    let mut canvas = Canvas::new(WIDE, Medium::File);
    canvas.paragraph(&chart.title, TITLE);
    canvas.y += 4.0;
    canvas.paragraph(&chart.caption, DETAIL);
    canvas.y += 14.0;
    draw(canvas, chart)
}

/// The chart with its links, wide and narrow.
pub(super) fn inline(chart: &Chart) -> [String; 2] {
    [WIDE, NARROW].map(|width| draw(Canvas::new(width, Medium::Page), chart))
}

/// The columns and rows of the chart's CSV file, unrounded.
pub(super) fn numbers(plot: &Plot) -> (&'static [&'static str], Vec<Vec<Value>>) {
    match plot {
        Plot::Intervals(plot) => {
            let rows = plot.rows.iter().map(|row| {
                let [low, high] = [0, 1].map(|end| json!(row.interval.map(|interval| interval[end])));
                let names = [&row.group, &row.label, &row.detail].map(|name| json!(name));
                names.into_iter().chain([json!(row.value), low, high, json!(row.marker), json!(row.shown)]).collect()
            });
            (&["group", "label", "detail", "value", "low", "high", "marker", "shown"], rows.collect())
        }
        Plot::Heat(map) => {
            let rows = map.rows.iter().flat_map(|(row, cells)| {
                let cells = map.columns.iter().zip(cells);
                cells.map(move |(column, cell)| vec![json!(row), json!(column), json!(cell.value), json!(cell.marked)])
            });
            (&["row", "column", "value", "marked"], rows.collect())
        }
        Plot::Bars(bars) => {
            let rows = bars.rows.iter().flat_map(|row| {
                let values = bars.series.iter().zip(&row.values);
                values.map(|(series, value)| vec![json!(row.label), json!(row.detail), json!(series), json!(value)])
            });
            (&["label", "detail", "series", "value"], rows.collect())
        }
    }
}

fn draw(mut canvas: Canvas, chart: &Chart) -> String {
    let (drawn, all) = match &chart.plot {
        Plot::Intervals(plot) => (intervals::draw(&mut canvas, chart, plot), plot.rows.len()),
        Plot::Heat(map) => (heat::draw(&mut canvas, chart, map), map.rows.len()),
        Plot::Bars(bars) => (bars::draw(&mut canvas, chart, bars), bars.rows.len()),
    };
    if drawn < all {
        let [drawn, all] = [drawn, all].map(|rows| thousands(rows as u64));
        canvas.paragraph(&format!("The first {drawn} of {all} rows are drawn. The CSV file has them all."), DETAIL);
    }
    canvas.finish(&chart.title)
}

/// The value as a reader sees it, or a dash.
fn written(chart: &Chart, value: Option<f64>) -> String {
    value.map_or("–".into(), |value| chart.scale.format(value))
}
