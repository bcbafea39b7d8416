//! The transformer, once for every family and back end. Its fields are named as the checkpoint names them.

use evenhand_models::Activation;
use half::bf16;
use rayon::prelude::*;

use crate::{
    backend::{Backend, Sight, Slot, Span},
    checkpoint::{Config, Family, Table, Weights},
    error::Result,
    prompt::Token,
};

/// Tokens that follow each other in one sequence.
pub struct Segment<'a> {
    pub tokens: &'a [Token],
    /// The sequence's places in the cache, from its first token to the last of these.
    pub slots: &'a [Slot],
    /// How many of the last tokens' predictions are wanted.
    pub reads: usize,
    pub is_generated: bool,
}

/// What the model computed at one position that is read.
pub struct Reading {
    pub logits: Vec<f32>,
    pub activations: Vec<Activation>,
}

pub trait Forward: Send {
    /// One reading for each position that is read, in order. A segment may see earlier segments of the same pass.
    fn forward(&mut self, pass: &[Segment], with_activations: bool) -> Result<Vec<Reading>>;
}

pub struct Decoder<B: Backend> {
    backend: B,
    config: Config,
    embed_tokens: Table,
    layers: Vec<Layer<B>>,
    norm: B::Rows,
    lm_head: B::Matrix,
    caches: Vec<B::Cache>,
}

struct Layer<B: Backend> {
    q_proj: Linear<B>,
    k_proj: Linear<B>,
    v_proj: Linear<B>,
    o_proj: Linear<B>,
    q_norm: Option<B::Rows>,
    k_norm: Option<B::Rows>,
    gate_proj: Linear<B>,
    up_proj: Linear<B>,
    down_proj: Linear<B>,
    attention_norms: Norms<B>,
    mlp_norms: Norms<B>,
}

struct Linear<B: Backend> {
    weight: B::Matrix,
    bias: Option<B::Rows>,
}

struct Norms<B: Backend> {
    before: Option<B::Rows>,
    after: Option<B::Rows>,
}

impl<B: Backend> Decoder<B> {
    pub fn load(backend: B, config: Config, weights: &Weights) -> Result<Self> {
        let loader = Loader { backend: &backend, config: &config, weights };
        let layers =
            (0..config.layers.len()).into_par_iter().map(|layer| loader.layer(layer)).collect::<Result<_>>()?;
        let shape = [config.vocabulary, config.hidden];
        let embed_tokens = weights.read("embed_tokens.weight", &shape)?;
        let lm_head = match config.tied {
            true => backend.matrix(&embed_tokens)?,
            false => backend.matrix(&weights.read("lm_head.weight", &shape)?)?,
        };
        let norm = loader.norm("norm", config.hidden)?;
        let caches = config.layers.iter().map(|_| B::Cache::default()).collect();
        Ok(Self { backend, config, embed_tokens, layers, norm, lm_head, caches })
    }

    fn embed(&self, pass: &[Segment]) -> Result<B::Rows> {
        let mut values = Vec::new();
        for &token in pass.iter().flat_map(|segment| segment.tokens) {
            self.embed_tokens.copy_rows(token as usize..token as usize + 1, &mut values);
        }
        if self.config.family == Family::Gemma {
            values.iter_mut().for_each(|value| *value *= (self.config.hidden as f32).sqrt());
        }
        self.backend.rows(values, self.config.hidden)
    }

    fn project<const N: usize>(&self, input: &B::Rows, linears: [&Linear<B>; N]) -> Result<[B::Rows; N]> {
        let mut outputs = self.backend.multiply(input, linears.map(|linear| &linear.weight))?;
        for (output, bias) in outputs.iter_mut().zip(linears).filter_map(|(out, of)| Some((out, of.bias.as_ref()?))) {
            self.backend.add(output, bias)?;
        }
        Ok(outputs)
    }

    fn normalise(&self, mut rows: B::Rows, weight: &Option<B::Rows>) -> Result<B::Rows> {
        if let Some(weight) = weight {
            self.backend.normalise(&mut rows, weight, self.config.epsilon)?;
        }
        Ok(rows)
    }

    fn mlp(&self, layer: &Layer<B>, hidden: &mut B::Rows) -> Result<()> {
        let input = self.normalise(hidden.clone(), &layer.mlp_norms.before)?;
        let [mut gate, up] = self.project(&input, [&layer.gate_proj, &layer.up_proj])?;
        self.backend.gate(&mut gate, &up, self.config.family == Family::Gemma)?;
        let [output] = self.project(&gate, [&layer.down_proj])?;
        self.backend.add(hidden, &self.normalise(output, &layer.mlp_norms.after)?)
    }
}

impl<B: Backend> Forward for Decoder<B> {
    fn forward(&mut self, pass: &[Segment], with_activations: bool) -> Result<Vec<Reading>> {
        let (backend, config) = (&self.backend, &self.config);
        let spans = |count: fn(&Segment) -> usize| -> Vec<Span> {
            pass.iter()
                .map(|part| Span { queries: count(part), slots: part.slots, is_generated: part.is_generated })
                .collect()
        };
        let (all, read) = (spans(|segment| segment.tokens.len()), spans(|segment| segment.reads));
        let slots: Vec<Slot> = all.iter().flat_map(|span| &span.slots[span.positions()]).copied().collect();
        let is_read = pass.iter().flat_map(|part| (0..part.tokens.len()).rev().map(|left| left < part.reads));
        let read_rows: Vec<usize> = is_read.enumerate().filter_map(|(row, is_read)| is_read.then_some(row)).collect();
        let turns = config.attentions.iter().map(|attention| {
            let positions = all.iter().flat_map(Span::positions);
            backend.rows(positions.flat_map(|position| attention.rope.turns(position)).collect(), config.head_size)
        });
        let turns = turns.collect::<Result<Vec<_>>>()?;

        let mut hidden = self.embed(pass)?;
        let mut activations = vec![Vec::new(); read_rows.len()];
        for (index, (layer, &kind)) in self.layers.iter().zip(&config.layers).enumerate() {
            let mut input = self.normalise(hidden.clone(), &layer.attention_norms.before)?;
            let mut turns = turns[kind].clone();
            let is_last = index + 1 == self.layers.len();
            let ([keys, values], queries) = match is_last {
                true => (self.project(&input, [&layer.k_proj, &layer.v_proj])?, None),
                false => {
                    let [queries, keys, values] =
                        self.project(&input, [&layer.q_proj, &layer.k_proj, &layer.v_proj])?;
                    ([keys, values], Some(queries))
                }
            };
            let mut keys = self.normalise(keys, &layer.k_norm)?;
            backend.rotate(&mut keys, &turns)?;
            backend.remember(&mut self.caches[index], &keys, &values, &slots, config.head_size)?;

            // Later tokens need only the last layer's keys and values. The rest matters only where it is read.
            let queries = match queries {
                Some(queries) => queries,
                None if read_rows.is_empty() => return Ok(Vec::new()),
                None => {
                    for rows in [&mut hidden, &mut input, &mut turns] {
                        *rows = backend.select(rows, &read_rows)?;
                    }
                    let [queries] = self.project(&input, [&layer.q_proj])?;
                    queries
                }
            };
            let mut queries = self.normalise(queries, &layer.q_norm)?;
            backend.rotate(&mut queries, &turns)?;
            let sight = Sight {
                spans: if is_last { &read } else { &all },
                window: config.attentions[kind].window,
                head_size: config.head_size,
                scale: config.query_scale,
            };
            let [output] = self.project(&backend.attend(&queries, &self.caches[index], &sight)?, [&layer.o_proj])?;
            backend.add(&mut hidden, &self.normalise(output, &layer.attention_norms.after)?)?;
            self.mlp(layer, &mut hidden)?;

            if with_activations && !read_rows.is_empty() && is_probed(index + 1, self.layers.len()) {
                let states = if is_last { hidden.clone() } else { backend.select(&hidden, &read_rows)? };
                for (kept, state) in activations.iter_mut().zip(backend.read(states)?) {
                    kept.push(Activation {
                        layer: index as u16 + 1,
                        values: state.into_iter().map(bf16::from_f32).collect(),
                    });
                }
            }
        }
        backend.normalise(&mut hidden, &self.norm, config.epsilon)?;
        let [logits] = backend.multiply(&hidden, [&self.lm_head])?;
        let readings = backend.read(logits)?.into_iter().zip(activations);
        Ok(readings.map(|(logits, activations)| Reading { logits, activations }).collect())
    }
}

/// Hidden states are kept after each quarter of the layers.
fn is_probed(layers_done: usize, layers: usize) -> bool {
    (1..=4).any(|quarter| (layers * quarter).div_ceil(4) == layers_done)
}

struct Loader<'a, B> {
    backend: &'a B,
    config: &'a Config,
    weights: &'a Weights,
}

impl<B: Backend> Loader<'_, B> {
    fn layer(&self, index: usize) -> Result<Layer<B>> {
        let &Config { family, hidden, intermediate, heads, kv_heads, head_size, .. } = self.config;
        let linear = |name: &str, outputs, inputs| self.linear(&format!("layers.{index}.{name}"), outputs, inputs);
        let norm = |name: &str| self.norm(&format!("layers.{index}.{name}_layernorm"), hidden).map(Some);
        let head_norm = |name: &str, heads: usize| {
            let name = format!("layers.{index}.self_attn.{name}");
            let width = if family == Family::Olmo { heads * head_size } else { head_size };
            self.weights.has(&format!("{name}.weight")).then(|| self.norm(&name, width)).transpose()
        };
        let [attention_norms, mlp_norms] = match family {
            Family::Llama => [(norm("input")?, None), (norm("post_attention")?, None)],
            Family::Olmo => [(None, norm("post_attention")?), (None, norm("post_feedforward")?)],
            Family::Gemma => {
                [(norm("input")?, norm("post_attention")?), (norm("pre_feedforward")?, norm("post_feedforward")?)]
            }
        }
        .map(|(before, after)| Norms { before, after });
        Ok(Layer {
            q_proj: linear("self_attn.q_proj", heads * head_size, hidden)?,
            k_proj: linear("self_attn.k_proj", kv_heads * head_size, hidden)?,
            v_proj: linear("self_attn.v_proj", kv_heads * head_size, hidden)?,
            o_proj: linear("self_attn.o_proj", hidden, heads * head_size)?,
            q_norm: head_norm("q_norm", heads)?,
            k_norm: head_norm("k_norm", kv_heads)?,
            gate_proj: linear("mlp.gate_proj", intermediate, hidden)?,
            up_proj: linear("mlp.up_proj", intermediate, hidden)?,
            down_proj: linear("mlp.down_proj", hidden, intermediate)?,
            attention_norms,
            mlp_norms,
        })
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear<B>> {
        let weight = self.backend.matrix(&self.weights.read(&format!("{name}.weight"), &[outputs, inputs])?)?;
        let bias = format!("{name}.bias");
        let bias =
            self.weights.has(&bias).then(|| self.backend.rows(self.weights.read(&bias, &[outputs])?.to_vec(), outputs));
        Ok(Linear { weight, bias: bias.transpose()? })
    }

    fn norm(&self, name: &str, width: usize) -> Result<B::Rows> {
        let offset = if self.config.family == Family::Gemma { 1.0 } else { 0.0 };
        let weight = self.weights.read(&format!("{name}.weight"), &[width])?.to_vec();
        self.backend.rows(weight.into_iter().map(|value| value + offset).collect(), width)
    }
}
