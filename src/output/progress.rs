//! Progress on standard error: a bar at a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::text::printable;

const LOG_EVERY: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub fn new(show: bool) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {human_pos}/{human_len} calls, {rate}, {eta} left {wide_msg}")
                .expect("a valid template")
                .with_key("rate", |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                    let _ = write!(out, "{:.1} a second", state.per_sec());
                });
        let bar = show.then(|| ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::stderr()).with_style(style));
        Self { bar, last_line: Instant::now() }
    }

    /// One more call has ended, of the `total` known so far.
    pub fn advance(&mut self, total: u64) {
        let Some(bar) = &self.bar else { return };
        if bar.length() != Some(total) {
            bar.set_length(total);
        }
        bar.inc(1);
        if self.last_line.elapsed() >= LOG_EVERY {
            self.last_line = Instant::now();
            bar.set_message("");
            if bar.is_hidden() {
                eprintln!(
                    "{}/{total} calls, {:.1} a second, {} left",
                    bar.position(),
                    bar.per_sec(),
                    HumanDuration(bar.eta())
                );
            }
        }
    }

    /// A passing remark beside the bar.
    pub fn status(&self, text: String) {
        self.bar.iter().for_each(|bar| bar.set_message(printable(&text).replace('\n', " ")));
    }

    pub fn warn(&self, text: &str) {
        self.bar.iter().for_each(|bar| bar.suspend(|| eprintln!("warning: {}", printable(text))));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
