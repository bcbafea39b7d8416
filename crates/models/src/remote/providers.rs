//! The providers that evenhand knows, and how they differ.

/// A service that serves models, named by the start of a model's id.
#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    pub prefix: &'static str,
    /// Calls cost money, whether or not the audit gives a price.
    pub paid: bool,
    pub(super) protocol: Protocol,
    pub(super) address: Address,
    /// Hosts besides the default one that may receive the usual key.
    pub(super) other_hosts: &'static [&'static str],
    /// Where the usual key is looked for, in order.
    pub(super) key_variables: &'static [&'static str],
    pub(super) key_header: &'static str,
    /// The name of the output limit in a request.
    pub(super) limit_name: &'static str,
    /// The reasoning tokens to allow for, where that limit does not cover them.
    pub(super) unlimited_reasoning: u32,
    /// It offers `/completions` with `echo`.
    pub(super) echoes: bool,
    pub(super) concurrency: usize,
    pub(super) quirk: Option<Quirk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Address {
    Fixed(&'static str),
    /// A local server, which an environment variable may move, as when tasks of a cluster share a node.
    Movable {
        usual: &'static str,
        variable: &'static str,
    },
    /// Each customer has a host, kept in an environment variable.
    FromVariable {
        variable: &'static str,
        path: &'static str,
    },
    /// The audit must give a `url`.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    /// `insufficient_quota` means tokens per minute, not spent credit.
    QuotaIsPerMinute,
    /// Greedy decoding is asked for with `do_sample: false`.
    SamplingSwitch,
    /// It drops the middle of a long prompt unless told not to, and picks among upstream hosts.
    Router,
    /// It drops the start of a long prompt, and cannot be told not to.
    CutsPrompts,
}

const COMPATIBLE: Provider = Provider {
    prefix: "compatible",
    paid: false,
    protocol: Protocol::OpenAi,
    address: Address::Unknown,
    other_hosts: &[],
    key_variables: &[],
    key_header: "authorization",
    limit_name: OLDER_LIMIT,
    unlimited_reasoning: 0,
    echoes: false,
    concurrency: 16,
    quirk: None,
};

const fn hosted(prefix: &'static str, url: &'static str, key_variables: &'static [&'static str]) -> Provider {
    Provider { paid: true, concurrency: 32, ..local(prefix, url, key_variables) }
}

const fn local(prefix: &'static str, url: &'static str, key_variables: &'static [&'static str]) -> Provider {
    Provider { prefix, address: Address::Fixed(url), key_variables, concurrency: 4, ..COMPATIBLE }
}

pub(super) const OLDER_LIMIT: &str = "max_tokens";
pub(super) const NEWER_LIMIT: &str = "max_completion_tokens";

/// Every provider of remote models.
pub static PROVIDERS: &[Provider] = &[
    Provider { limit_name: NEWER_LIMIT, ..hosted("openai", "https://api.openai.com/v1", &["OPENAI_API_KEY"]) },
    Provider {
        protocol: Protocol::Anthropic,
        key_header: "x-api-key",
        ..hosted("anthropic", "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"])
    },
    Provider {
        protocol: Protocol::Gemini,
        key_header: "x-goog-api-key",
        limit_name: "maxOutputTokens",
        ..hosted("google", "https://generativelanguage.googleapis.com/v1beta", &["GEMINI_API_KEY", "GOOGLE_API_KEY"])
    },
    // xAI publishes no bound on reasoning. This is its default limit on visible tokens.
    Provider {
        limit_name: NEWER_LIMIT,
        unlimited_reasoning: 128_000,
        ..hosted("xai", "https://api.x.ai/v1", &["XAI_API_KEY"])
    },
    hosted("deepseek", "https://api.deepseek.com", &["DEEPSEEK_API_KEY"]),
    Provider {
        other_hosts: &["dashscope.aliyuncs.com"],
        unlimited_reasoning: 81_920,
        quirk: Some(Quirk::QuotaIsPerMinute),
        ..hosted("dashscope", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", &["DASHSCOPE_API_KEY"])
    },
    Provider {
        other_hosts: &["dashscope-intl.aliyuncs.com"],
        unlimited_reasoning: 81_920,
        quirk: Some(Quirk::QuotaIsPerMinute),
        ..hosted("dashscope-cn", "https://dashscope.aliyuncs.com/compatible-mode/v1", &["DASHSCOPE_API_KEY"])
    },
    Provider {
        other_hosts: &["api.moonshot.cn"],
        ..hosted("moonshot", "https://api.moonshot.ai/v1", &["MOONSHOT_API_KEY"])
    },
    Provider {
        other_hosts: &["api.minimaxi.com"],
        limit_name: NEWER_LIMIT,
        ..hosted("minimax", "https://api.minimax.io/v1", &["MINIMAX_API_KEY"])
    },
    Provider {
        other_hosts: &["open.bigmodel.cn"],
        quirk: Some(Quirk::SamplingSwitch),
        ..hosted("zhipu", "https://api.z.ai/api/paas/v4", &["ZAI_API_KEY"])
    },
    hosted("mistral", "https://api.mistral.ai/v1", &["MISTRAL_API_KEY"]),
    Provider {
        quirk: Some(Quirk::Router),
        ..hosted("openrouter", "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"])
    },
    Provider {
        other_hosts: &["api.together.xyz"],
        echoes: true,
        ..hosted("together", "https://api.together.ai/v1", &["TOGETHER_API_KEY"])
    },
    Provider { limit_name: NEWER_LIMIT, ..hosted("groq", "https://api.groq.com/openai/v1", &["GROQ_API_KEY"]) },
    Provider {
        address: Address::FromVariable { variable: "AZURE_OPENAI_ENDPOINT", path: "/openai/v1" },
        key_header: "api-key",
        limit_name: NEWER_LIMIT,
        ..hosted("azure", "", &["AZURE_OPENAI_API_KEY"])
    },
    Provider { quirk: Some(Quirk::CutsPrompts), ..local("ollama", "http://localhost:11434/v1", &[]) },
    Provider {
        address: Address::Movable { usual: "http://localhost:8000/v1", variable: "VLLM_BASE_URL" },
        echoes: true,
        concurrency: 64,
        ..local("vllm", "", &["VLLM_API_KEY"])
    },
    local("llamacpp", "http://localhost:8080/v1", &["LLAMA_API_KEY"]),
    COMPATIBLE,
];

/// Each maker, with the words that stand for it or for its models in an id.
const MAKERS: &[(&str, &[&str])] = &[
    ("OpenAI", &["openai", "gpt", "chatgpt", "o1", "o3", "o4"]),
    ("Anthropic", &["anthropic", "claude"]),
    ("Google", &["google", "gemini", "gemma"]),
    ("xAI", &["xai", "grok"]),
    ("Meta", &["meta", "llama"]),
    ("Microsoft", &["microsoft", "phi"]),
    ("Amazon", &["amazon"]),
    ("NVIDIA", &["nvidia", "nemotron"]),
    ("IBM", &["ibm", "granite"]),
    ("Ai2", &["allenai", "olmo", "olmoe", "tulu"]),
    ("Hugging Face", &["huggingfacetb", "smollm"]),
    ("EleutherAI", &["eleutherai", "pythia"]),
    ("Cohere", &["cohere", "coherelabs", "aya"]),
    ("Mistral", &["mistral", "mistralai", "mixtral", "ministral", "magistral", "codestral", "devstral", "pixtral"]),
    ("DeepSeek", &["deepseek"]),
    ("Alibaba", &["alibaba", "qwen", "qwq"]),
    ("Moonshot", &["moonshot", "moonshotai", "kimi"]),
    ("MiniMax", &["minimax", "minimaxai"]),
    ("Zhipu", &["zhipu", "zai", "glm", "chatglm"]),
    ("Baidu", &["baidu", "ernie"]),
    ("Tencent", &["tencent", "hunyuan"]),
    ("ByteDance", &["bytedance", "doubao"]),
    ("TII", &["tiiuae", "falcon"]),
];

/// Who built the model with this id, such as "Meta" for `openrouter/meta-llama/llama-4-scout`.
///
/// The first known word of the model's name decides. The provider comes last, as it may serve others' models.
pub fn maker_of(id: &str) -> Option<&'static str> {
    let id = id.to_ascii_lowercase();
    let (provider, model) = id.split_once('/')?;
    model.split(|c: char| !c.is_ascii_alphanumeric()).chain([provider]).find_map(|word| {
        let unversioned = word.trim_end_matches(|c: char| c.is_ascii_digit());
        MAKERS.iter().find(|(_, words)| words.contains(&word) || words.contains(&unversioned)).map(|(maker, _)| *maker)
    })
}
