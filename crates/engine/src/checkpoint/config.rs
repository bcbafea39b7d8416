//! config.json, for every family. Defaults are those of transformers.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{CONFIG, read_json, rope::Rope};
use crate::error::{Error, Result, fail};

/// Where a layer's norms stand. Biases and the norms of queries and keys follow from the weights that are there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Before each block. Also Mistral and Qwen.
    Llama,
    /// After each block.
    Olmo,
    /// Before and after, with weights stored less one. It also gates with GELU and scales its embeddings.
    Gemma,
}

#[derive(Debug, Clone)]
pub struct Config {
    pub family: Family,
    pub vocabulary: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub context: usize,
    pub epsilon: f32,
    /// What attention scores are multiplied by.
    pub query_scale: f32,
    /// The output head is the table of embeddings.
    pub tied: bool,
    /// Full attention, then sliding.
    pub attentions: [Attention; 2],
    /// For each layer, its index in `attentions`.
    pub layers: Vec<usize>,
    pub eos_token_id: Value,
}

#[derive(Debug, Clone)]
pub struct Attention {
    pub rope: Rope,
    /// How many tokens a token sees, itself included.
    pub window: usize,
}

#[derive(Deserialize)]
struct Raw {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    query_pre_attn_scalar: Option<f32>,
    #[serde(default)]
    tie_word_embeddings: bool,
    sliding_window: Option<usize>,
    layer_types: Option<Vec<String>>,
    sliding_window_pattern: Option<usize>,
    use_sliding_window: Option<bool>,
    max_window_layers: Option<usize>,
    #[serde(default)]
    eos_token_id: Value,
}

const FAMILIES: &str = "Llama, Mistral, Qwen 2 and 3, OLMo 2 and 3, and Gemma 3";
const ELSEWHERE: &str = "Serve it with another engine, and audit it as `compatible/`";

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(CONFIG);
        Self::parse(read_json(&path)?).map_err(Error::in_file(&path))
    }

    fn parse(mut given: Map<String, Value>) -> Result<Self> {
        // Gemma 3's larger sizes wrap the text model beside a vision tower.
        if given.get("model_type").is_some_and(|kind| kind == "gemma3")
            && let Some(Value::Object(text)) = given.remove("text_config")
        {
            given.extend(text);
        }
        let kind = given.get("model_type").and_then(Value::as_str).unwrap_or("unnamed").to_owned();
        let (family, mut all) = defaults(&kind)?;
        all.as_object_mut().expect("defaults are an object").extend(given);
        check_supported(&all, family)?;
        let raw = Raw::deserialize(&all).map_err(|error| Error(error.to_string()))?;

        let heads = raw.num_attention_heads;
        let kv_heads = raw.num_key_value_heads.unwrap_or(heads);
        let head_size = raw.head_dim.unwrap_or(raw.hidden_size / heads.max(1));
        let sizes = [heads, kv_heads, head_size, raw.hidden_size, raw.intermediate_size, raw.num_hidden_layers];
        if sizes.iter().any(|size| !(1..=1 << 20).contains(size)) || heads % kv_heads != 0 {
            fail!("its sizes and numbers of heads do not fit together");
        }
        if head_size % 16 != 0 {
            fail!("its heads have {head_size} dimensions, and the engine needs a multiple of 16. {ELSEWHERE}");
        }
        let window = raw.sliding_window.filter(|&window| window > 0 && raw.use_sliding_window != Some(false));
        let slides = |layer: usize| match (&raw.layer_types, raw.sliding_window_pattern) {
            (Some(types), _) => types.get(layer).is_some_and(|kind| kind == "sliding_attention"),
            (None, Some(pattern)) => !(layer + 1).is_multiple_of(pattern),
            (None, None) => layer >= raw.max_window_layers.unwrap_or(0),
        };
        let [full, sliding] = Rope::read(&all, family, head_size)?;
        Ok(Self {
            family,
            vocabulary: raw.vocab_size,
            hidden: raw.hidden_size,
            intermediate: raw.intermediate_size,
            heads,
            kv_heads,
            head_size,
            context: raw.max_position_embeddings,
            epsilon: raw.rms_norm_eps,
            query_scale: raw.query_pre_attn_scalar.unwrap_or(head_size as f32).powf(-0.5),
            tied: raw.tie_word_embeddings,
            attentions: [
                Attention { rope: full, window: usize::MAX },
                Attention { rope: sliding, window: window.unwrap_or(usize::MAX) },
            ],
            layers: (0..raw.num_hidden_layers).map(|layer| usize::from(window.is_some() && slides(layer))).collect(),
            eos_token_id: raw.eos_token_id,
        })
    }

    pub fn cache_bytes_per_token(&self) -> usize {
        2 * self.layers.len() * self.kv_heads * self.head_size * size_of::<f32>()
    }
}

fn defaults(kind: &str) -> Result<(Family, Value)> {
    let qwen = json!({"rope_theta": 1e4, "use_sliding_window": false, "sliding_window": 4096, "max_window_layers": 28});
    Ok(match kind {
        "llama" => (Family::Llama, json!({"rope_theta": 1e4, "max_position_embeddings": 2048})),
        "mistral" => (Family::Llama, json!({"rope_theta": 1e4, "sliding_window": 4096})),
        "qwen2" | "qwen3" => (Family::Llama, qwen),
        "olmo2" => (Family::Olmo, json!({"rope_theta": 1e4})),
        "olmo3" => (Family::Olmo, json!({"rope_theta": 5e5, "sliding_window": 4096, "sliding_window_pattern": 4})),
        "gemma3" | "gemma3_text" => (
            Family::Gemma,
            json!({
                "vocab_size": 262_208, "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
                "max_position_embeddings": 131_072, "rms_norm_eps": 1e-6, "query_pre_attn_scalar": 256,
                "tie_word_embeddings": true, "rope_theta": 1e6, "rope_local_base_freq": 1e4,
                "sliding_window": 4096, "sliding_window_pattern": 6,
            }),
        ),
        _ => fail!("the engine runs {FAMILIES}, and this model's type is `{kind}`. {ELSEWHERE}"),
    })
}

/// Settings that the decoder would otherwise ignore, giving believable wrong numbers.
fn check_supported(config: &Value, family: Family) -> Result<()> {
    let gate = match family {
        Family::Gemma => ("hidden_activation", json!("gelu_pytorch_tanh")),
        _ => ("hidden_act", json!("silu")),
    };
    let allowed = [
        gate,
        ("quantization_config", Value::Null),
        ("final_logit_softcapping", Value::Null),
        ("attn_logit_softcapping", Value::Null),
        ("use_bidirectional_attention", json!(false)),
        ("partial_rotary_factor", json!(1.0)),
    ];
    match allowed.iter().find(|(key, value)| !config[key].is_null() && config[key] != *value) {
        Some((key, _)) => fail!("the engine does not support this model's `{key}`. {ELSEWHERE}"),
        None => Ok(()),
    }
}
