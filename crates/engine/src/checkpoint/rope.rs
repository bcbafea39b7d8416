//! Rotary position embeddings, and the ways that models stretch them to longer contexts.

use std::f64::consts::TAU;

use serde::Deserialize;
use serde_json::Value;

use super::Family;
use crate::error::{Error, Result, fail};

#[derive(Debug, Clone)]
pub struct Rope {
    /// Radians per position, for each pair of a head's dimensions.
    frequencies: Vec<f32>,
    amplitude: f32,
}

#[derive(Deserialize, Default)]
struct Parameters {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    beta_fast: Option<f64>,
    beta_slow: Option<f64>,
    attention_factor: Option<f64>,
    mscale: Option<f64>,
    truncate: Option<bool>,
}

impl Rope {
    /// For layers with full attention, and for those with a sliding window.
    pub fn read(config: &Value, family: Family, head_size: usize) -> Result<[Self; 2]> {
        // transformers 5 writes `rope_parameters`, where earlier versions wrote `rope_scaling` and `rope_theta`.
        let (new, old) = (&config["rope_parameters"], &config["rope_scaling"]);
        let shared = if new.is_null() { old } else { new };
        let (full, sliding) = match (new.get("full_attention"), family) {
            (Some(full), _) => (full, &new["sliding_attention"]),
            (None, Family::Llama) => (shared, shared),
            (None, Family::Olmo | Family::Gemma) => (shared, &Value::Null),
        };
        let local_theta = config.get("rope_local_base_freq").unwrap_or(&config["rope_theta"]);
        let rope = |parameters: &Value, theta: &Value| {
            let parameters = Option::deserialize(parameters).map_err(|error| Error(format!("rope: {error}")))?;
            Self::new(parameters.unwrap_or_default(), theta.as_f64(), head_size)
        };
        Ok([rope(full, &config["rope_theta"])?, rope(sliding, local_theta)?])
    }

    fn new(given: Parameters, theta: Option<f64>, head_size: usize) -> Result<Self> {
        let need = |value: Option<f64>, key: &str| value.ok_or_else(|| Error(format!("rope: `{key}` is missing")));
        let theta = need(given.rope_theta.or(theta), "rope_theta")?;
        let plain = |pair: f64| theta.powf(-2.0 * pair / head_size as f64);
        let factor = || need(given.factor, "factor");
        let original = || need(given.original_max_position_embeddings, "original_max_position_embeddings");
        let mut amplitude = 1.0;
        // Each scheme slows a share of each frequency by `factor`.
        let (factor, slowed): (f64, Box<dyn Fn(f64) -> f64>) =
            match given.rope_type.as_deref().or(given.r#type.as_deref()).unwrap_or("default") {
                "default" => (1.0, Box::new(|_| 0.0)),
                "linear" => (factor()?, Box::new(|_| 1.0)),
                "llama3" => {
                    let low = need(given.low_freq_factor, "low_freq_factor")?;
                    let (high, original) = (need(given.high_freq_factor, "high_freq_factor")?, original()?);
                    (factor()?, Box::new(move |pair| (high - original * plain(pair) / TAU) / (high - low)))
                }
                "yarn" if given.mscale.is_none() && given.truncate != Some(false) => {
                    let (factor, original) = (factor()?, original()?);
                    let pair_turning = |turns: f64| head_size as f64 * (original / (turns * TAU)).log(theta) / 2.0;
                    let low = pair_turning(given.beta_fast.unwrap_or(32.0)).floor().max(0.0);
                    let high = pair_turning(given.beta_slow.unwrap_or(1.0)).ceil().min(head_size as f64 - 1.0);
                    amplitude = given.attention_factor.unwrap_or(1.0 + 0.1 * factor.max(1.0).ln());
                    (factor, Box::new(move |pair| (pair - low) / (high - low).max(0.001)))
                }
                other => fail!("the engine does not support this model's `{other}` scaling of positions"),
            };
        let frequency = |pair: f64| plain(pair) * (1.0 + slowed(pair).clamp(0.0, 1.0) * (1.0 / factor - 1.0));
        let frequencies = (0..head_size / 2).map(|pair| frequency(pair as f64) as f32).collect();
        Ok(Self { frequencies, amplitude: amplitude as f32 })
    }

    /// Half a head of cosines, then half a head of sines.
    pub fn turns(&self, position: usize) -> impl Iterator<Item = f32> {
        let angles = self.frequencies.iter().map(move |frequency| frequency * position as f32);
        angles.clone().map(f32::cos).chain(angles.map(f32::sin)).map(|value| value * self.amplitude)
    }
}
