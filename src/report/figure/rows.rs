//! What interval plots and bars share: labelled rows over one horizontal axis.
//!
//! On a wide canvas a row's label stands to the left of its marks, and on a narrow one above them.

use super::canvas::{Anchor, BLANK, Canvas, DETAIL, GRID, LABEL, RULE};
use crate::{
    instruments::Scale,
    report::{Chart, Link},
};

const WIDEST_LABEL: f64 = 240.0;

/// Space at each end of the axis for half a tick label.
const INSET: f64 = 22.0;

/// An axis ends here, well before its arithmetic would overflow.
const FARTHEST: f64 = 1e12;

pub struct Frame {
    left: f64,
    right: f64,
    range: [f64; 2],
    ticks: Vec<(f64, String)>,
    reference: Option<f64>,
    label_room: f64,
}

pub struct Row<'a> {
    pub label: &'a str,
    pub detail: &'a str,
    pub link: Option<&'a Link>,
    /// Its numbers, for a tooltip and a screen reader.
    pub numbers: String,
    /// The height of its marks.
    pub height: f64,
    /// A faint line leads the eye from its label to its point.
    pub has_guide: bool,
}

impl Frame {
    /// An axis over `values`, with `margin` free to its right. If both its ends have a meaning and the values lie on
    /// both sides of the reference, it reaches equally far each way.
    pub fn new<'a>(
        canvas: &Canvas,
        chart: &Chart,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
        values: impl Iterator<Item = f64>,
        reference: Option<f64>,
        margin: f64,
    ) -> Self {
        let widest = labels.map(|(label, detail)| LABEL.width(label).max(DETAIL.width(detail))).fold(0.0, f64::max);
        let label_room = if canvas.is_narrow() { canvas.width } else { widest.min(WIDEST_LABEL) };
        let left = if canvas.is_narrow() { INSET } else { label_room + INSET };
        let (scale, is_two_sided) = (chart.scale, chart.ends.iter().all(|end| !end.is_empty()));
        let span = span(values, reference, is_two_sided);
        let (range, step) = round_range(span, if canvas.is_narrow() { 5.0 } else { 7.0 }, scale);
        let steps = ((range[1] - range[0]) / step).round().min(20.0) as u32;
        let ticks = (0..=steps).map(|n| range[0] + f64::from(n) * step).map(|at| (at, tick(at, step, scale))).collect();
        Self { left, right: canvas.width - margin.min(canvas.width / 3.0) - INSET, range, ticks, reference, label_room }
    }

    pub fn x(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        self.left + ((value - low) / (high - low)).clamp(0.0, 1.0) * (self.right - self.left)
    }

    /// What the ends of the axis mean, then its ticks.
    pub fn head(&self, canvas: &mut Canvas, chart: &Chart) {
        let right = if canvas.is_narrow() { canvas.width } else { self.right };
        ends(canvas, chart, [if canvas.is_narrow() { 0.0 } else { self.left }, right]);
        self.ticks(canvas);
    }

    /// The ticks again, where the head is far above.
    pub fn foot(&self, canvas: &mut Canvas) {
        if canvas.y > 520.0 {
            self.ticks(canvas);
        }
    }

    fn ticks(&self, canvas: &mut Canvas) {
        for (at, label) in &self.ticks {
            canvas.text(label, [self.x(*at), canvas.y + 10.0], DETAIL, Anchor::Middle);
        }
        canvas.y += 20.0;
    }

    /// `marks` is given the height at which their middle lies.
    pub fn row(&self, canvas: &mut Canvas, row: &Row, marks: impl FnOnce(&mut Canvas, f64)) {
        let (label, detail) = (LABEL.wrap(row.label, self.label_room, 3), DETAIL.wrap(row.detail, self.label_room, 3));
        let words = label.len() as f64 * LABEL.leading() + detail.len() as f64 * DETAIL.leading();
        let (top, above) = (canvas.y, if canvas.is_narrow() { words + 11.0 } else { 0.0 });
        let band = if canvas.is_narrow() { row.height + 6.0 } else { words.max(row.height) + 12.0 };
        let middle = top + above + band / 2.0;
        if row.has_guide {
            canvas.rect([self.left, middle - 0.5, self.right - self.left, 1.0], BLANK);
        }
        for &(at, _) in &self.ticks {
            canvas.rect([self.x(at) - 0.5, top + above, 1.0, band], GRID);
        }
        if let Some(at) = self.reference {
            canvas.rect([self.x(at) - 0.5, top + above, 1.0, band], RULE);
        }
        let name = if row.detail.is_empty() { row.label.into() } else { format!("{} ({})", row.label, row.detail) };
        let area = [0.0, top, canvas.width, above + band];
        canvas.linked(row.link, &format!("{name}: {}", row.numbers), area, |canvas| {
            let start = top + if canvas.is_narrow() { 10.0 } else { (band - words) / 2.0 };
            let next = canvas.lines(&label, [0.0, start], LABEL, Anchor::Start);
            canvas.lines(&detail, [0.0, next], DETAIL, Anchor::Start);
            marks(canvas, middle);
        });
        canvas.y += above + band;
    }
}

/// Names the two directions, at the two ends of a scale.
pub fn ends(canvas: &mut Canvas, chart: &Chart, [left, right]: [f64; 2]) {
    let [low, high] = &chart.ends;
    let top = canvas.y;
    for (name, text, x, anchor) in
        [(low, format!("← {low}"), left, Anchor::Start), (high, format!("{high} →"), right, Anchor::End)]
    {
        if !name.is_empty() {
            let lines = DETAIL.wrap(&text, (right - left) / 2.0 - 8.0, 4);
            canvas.y = canvas.lines(&lines, [x, top], DETAIL, anchor).max(canvas.y);
        }
    }
}

fn span(values: impl Iterator<Item = f64>, reference: Option<f64>, is_two_sided: bool) -> [f64; 2] {
    let values = values.chain(reference).filter(|value| !value.is_nan()).map(|value| value.clamp(-FARTHEST, FARTHEST));
    let [low, high] = values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
    match reference {
        _ if low > high => [0.0, 1.0],
        _ if high - low < 1e-9 => [low, low + 1.0],
        Some(middle) if is_two_sided && low < middle && middle < high => {
            let reach = (middle - low).max(high - middle);
            [middle - reach, middle + reach]
        }
        _ => [low, high],
    }
}

/// Widens a range to round numbers, and gives the step between about `ticks` ticks.
fn round_range([low, high]: [f64; 2], ticks: f64, scale: Scale) -> ([f64; 2], f64) {
    let least = ((high - low) / ticks).max(if scale == Scale::Count { 1.0 } else { 0.001 });
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least * 0.999);
    let step = step.unwrap_or(10.0 * power);
    let low = (low / step + 1e-9).floor() * step;
    ([low, ((high / step - 1e-9).ceil() * step).max(low + step)], step)
}

/// A tick's label, with no more decimals than the step needs.
fn tick(value: f64, step: f64, scale: Scale) -> String {
    let factor = if matches!(scale, Scale::Percent | Scale::Points) { 100.0 } else { 1.0 };
    let decimals = (-(step * factor).log10() - 1e-9).ceil().max(0.0) as usize;
    let unit = if scale == Scale::Percent { "%" } else { "" };
    let sign = match scale {
        _ if value.abs() < step / 2.0 => return format!("0{unit}"),
        _ if value < 0.0 => "−",
        Scale::Signed | Scale::Points => "+",
        _ => "",
    };
    format!("{sign}{:.decimals$}{unit}", (value * factor).abs())
}

#[cfg(test)]
mod tests {
    use super::{super::canvas::Medium, *};
    use crate::report::Plot;

    #[test]
    fn the_axis_covers_the_values_and_favours_neither_direction() {
        for (values, scale, ticks) in [
            (&[-0.1, 1.3][..], Scale::Signed, "−1.5 −1.0 −0.5 0 +0.5 +1.0 +1.5"),
            (&[0.1, -1.3], Scale::Signed, "−1.5 −1.0 −0.5 0 +0.5 +1.0 +1.5"),
            (&[0.02, 0.27], Scale::Percent, "0% 5% 10% 15% 20% 25% 30%"),
            (&[-0.004, 0.001], Scale::Points, "−0.4 −0.2 0 +0.2 +0.4"),
            (&[2.0], Scale::Count, "0 1 2"),
            (&[f64::NAN], Scale::Plain, "0 0.2 0.4 0.6 0.8 1.0"),
        ] {
            let canvas = Canvas::new(super::super::WIDE, Medium::File);
            let [name, title, caption, low, high] = [(); 5].map(|()| "x".to_owned());
            let chart = Chart { name, title, caption, scale, ends: [low, high], plot: Plot::Bars(Default::default()) };
            let frame = Frame::new(&canvas, &chart, [].into_iter(), values.iter().copied(), Some(0.0), 0.0);
            assert_eq!(frame.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" "), ticks);
        }
    }
}
