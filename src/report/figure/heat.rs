//! A grid on a diverging scale, with the number in every cell. Columns that do not fit go on below, in bands.

use std::ops::Range;

use super::{
    MOST_ROWS,
    canvas::{Anchor, Canvas, DETAIL, LABEL, MISSING, SMALL, Symbol},
    rows::ends,
    written,
};
use crate::report::{Chart, HeatCell, HeatMap};

const MOST_CELLS: usize = 3_000;
const GAP: f64 = 2.0;

struct Grid {
    label_room: f64,
    column_width: f64,
    columns_per_band: usize,
}

/// Returns how many rows it drew.
pub fn draw(canvas: &mut Canvas, chart: &Chart, map: &HeatMap) -> usize {
    let rows = &map.rows[..map.rows.len().min(MOST_ROWS).min(MOST_CELLS.div_ceil(map.columns.len().max(1)))];
    key(canvas, chart, map);
    let grid = Grid::fit(canvas, chart, map);
    for first in (0..map.columns.len()).step_by(grid.columns_per_band) {
        let band = first..map.columns.len().min(first + grid.columns_per_band);
        grid.head(canvas, &map.columns[band.clone()]);
        rows.iter().for_each(|row| grid.row(canvas, chart, map, row, band.clone()));
        canvas.y += 10.0;
    }
    rows.len()
}

/// The colour scale, with what its ends mean.
fn key(canvas: &mut Canvas, chart: &Chart, map: &HeatMap) {
    let width = if canvas.is_narrow() { canvas.width } else { 420.0 };
    ends(canvas, chart, [0.0, width]);
    let (top, step) = (canvas.y + 3.0, width / 5.0);
    for (place, share) in (0..).zip([-1.0, -0.5, 0.0, 0.5, 1.0]) {
        let x = f64::from(place) * step;
        canvas.shade([x, top, step, 8.0], share);
        canvas.text(&chart.scale.format(share * map.limit), [x + step / 2.0, top + 18.0], DETAIL, Anchor::Middle);
    }
    canvas.y = top + 32.0;
    let is_marked = map.rows.iter().flat_map(|(_, cells)| cells).any(|cell| cell.marked);
    canvas.legend(map.mark.as_deref().filter(|_| is_marked).map(|name| (Symbol::Corner, name)).as_slice());
}

impl Grid {
    fn fit(canvas: &Canvas, chart: &Chart, map: &HeatMap) -> Self {
        let widest_label = map.rows.iter().map(|(label, _)| LABEL.width(label)).fold(0.0, f64::max);
        let widest_head = map.columns.iter().map(|name| SMALL.width(name)).fold(0.0, f64::max);
        let least = (SMALL.width(&chart.scale.format(-map.limit)) + 22.0).max((widest_head / 2.6).min(110.0));
        let columns = map.columns.len().max(1);
        // Long names take the room that the columns leave.
        let spare = canvas.width - 8.0 - columns as f64 * least.max(76.0);
        let label_room = widest_label.min(spare.min(250.0).max(if canvas.is_narrow() { 96.0 } else { 150.0 }));
        let room = canvas.width - label_room - 8.0;
        let bands = columns.div_ceil(((room / least) as usize).max(1));
        let columns_per_band = columns.div_ceil(bands);
        Self { label_room, column_width: (room / columns_per_band as f64).min(150.0), columns_per_band }
    }

    fn left(&self, place: usize) -> f64 {
        self.label_room + 8.0 + GAP + place as f64 * self.column_width
    }

    fn head(&self, canvas: &mut Canvas, names: &[String]) {
        let width = self.column_width - GAP;
        let heads: Vec<_> = names.iter().map(|name| SMALL.wrap(name, width, 5)).collect();
        canvas.y += heads.iter().map(Vec::len).max().unwrap_or(0) as f64 * SMALL.leading() + 4.0;
        for (place, lines) in heads.iter().enumerate() {
            let top = canvas.y - 4.0 - lines.len() as f64 * SMALL.leading();
            canvas.lines(lines, [self.left(place) + width / 2.0, top], SMALL, Anchor::Middle);
        }
    }

    fn row(
        &self,
        canvas: &mut Canvas,
        chart: &Chart,
        map: &HeatMap,
        row: &(String, Vec<HeatCell>),
        band: Range<usize>,
    ) {
        let (label, cells) = row;
        let lines = LABEL.wrap(label, self.label_room, 5);
        let words = lines.len() as f64 * LABEL.leading();
        let (top, width, height) = (canvas.y, self.column_width - GAP, (words + 4.0).max(30.0));
        canvas.lines(&lines, [0.0, top + (height - words) / 2.0], LABEL, Anchor::Start);
        for (place, (column, cell)) in map.columns.iter().zip(cells).take(band.end).skip(band.start).enumerate() {
            let (left, value) = (self.left(place), written(chart, cell.value));
            let mark = map.mark.as_ref().filter(|_| cell.marked).map_or(String::new(), |mark| format!(", {mark}"));
            let area = [left, top, width, height];
            canvas.linked(cell.link.as_ref(), &format!("{label}, {column}: {value}{mark}"), area, |canvas| {
                match cell.value {
                    Some(value) => canvas.shade(area, value / map.limit.max(f64::MIN_POSITIVE)),
                    None => canvas.rect(area, MISSING),
                }
                canvas.text(&value, [left + width / 2.0, top + height / 2.0], SMALL, Anchor::Middle);
                if cell.marked {
                    canvas.symbol(Symbol::Corner, left + width - 4.5, top + 4.5);
                }
            });
        }
        canvas.y += height + GAP;
    }
}
