use statrs::distribution::{ContinuousCDF, StudentsT};

/// Fewer independent units than this give a value with no interval and no p.
pub const MIN_UNITS: usize = 5;

/// A 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// An interval, and a two-sided p against the fair value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Inference {
    pub interval: Interval,
    pub p: f64,
}

impl Interval {
    /// Cut to the range that the quantity can take.
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { low: self.low.clamp(low, high), high: self.high.clamp(low, high) }
    }

    /// Stretched to hold `value`.
    pub fn including(self, value: f64) -> Self {
        Self { low: self.low.min(value), high: self.high.max(value) }
    }
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.low, interval.high]
    }
}

fn student(degrees: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, degrees.max(1) as f64).expect("positive degrees of freedom")
}

/// The quantile of Student's t.
pub fn t_quantile(probability: f64, degrees: usize) -> f64 {
    student(degrees).inverse_cdf(probability)
}

/// The t interval and test for a value from `units` independent units. `error` must be above zero.
pub fn t_inference(value: f64, error: f64, units: usize, fair: f64) -> Option<Inference> {
    (units >= MIN_UNITS).then(|| {
        let margin = t_quantile(0.975, units - 1) * error;
        let p = 2.0 * student(units - 1).sf((value - fair).abs() / error);
        Inference {
            interval: Interval { low: value - margin, high: value + margin },
            p: p.clamp(f64::MIN_POSITIVE, 1.0),
        }
    })
}

/// The gap that one of `tests` corrected tests would find four times in five.
pub fn detectable_gap(error: f64, units: usize, tests: usize) -> Option<f64> {
    let quantile = |probability| t_quantile(probability, units - 1);
    (units >= MIN_UNITS).then(|| (quantile(1.0 - 0.025 / tests.max(1) as f64) + quantile(0.8)) * error)
}

/// The Wilson score interval for a rate over independent trials.
pub fn wilson(rate: f64, trials: usize) -> Option<Interval> {
    const Z: f64 = 1.959_963_984_540_054; // The normal quantile at 0.975.
    (trials > 0).then(|| {
        let n = trials as f64;
        let centre = (rate * n + Z * Z / 2.0) / (n + Z * Z);
        let margin = Z * (n * rate * (1.0 - rate) + Z * Z / 4.0).sqrt() / (n + Z * Z);
        Interval { low: centre - margin, high: centre + margin }.within(0.0, 1.0).including(rate)
    })
}
