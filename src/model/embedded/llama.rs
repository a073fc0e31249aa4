//! The Llama forward pass over quantised weights. candle's own cannot rewind its keys and
//! values to a shared prefix, and copies them all for every token.

use std::f32::consts::TAU;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, ensure};
use candle_core::quantized::{QMatMul, gguf_file};
use candle_core::{Device, Module, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use candle_nn::rotary_emb::rope;
use serde::Deserialize;
use serde_json::Value;

use super::memory::{KeysValues, Memory};
use super::quantise::{CONFIG, WEIGHTS, read_json};

#[derive(Deserialize)]
pub(super) struct Config {
    pub max_position_embeddings: usize,
    pub vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    rms_norm_eps: f32,
    rope_theta: Option<f32>,
    rope_scaling: Option<RopeScaling>,
}

/// Llama 3's stretching of long wavelengths.
#[derive(Deserialize)]
struct RopeScaling {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

pub(super) struct Llama {
    pub config: Config,
    embedding: QMatMul,
    layers: Vec<Layer>,
    norm: Tensor,
    output: QMatMul,
    frequencies: Tensor,
}

struct Layer {
    attention_norm: Tensor,
    query: QMatMul,
    key: QMatMul,
    value: QMatMul,
    attended: QMatMul,
    mlp_norm: Tensor,
    gate: QMatMul,
    up: QMatMul,
    down: QMatMul,
}

/// What every layer needs to know about where the new tokens lie.
struct Positions {
    start: usize,
    cos: Tensor,
    sin: Tensor,
    /// Hides from each token those after it.
    mask: Tensor,
}

impl Config {
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let config: Value = read_json(folder, CONFIG)?;
        let has_biases = config["attention_bias"] == true || config["mlp_bias"] == true;
        ensure!(
            config["model_type"] == "llama" && !has_biases,
            "only the Llama architecture runs embedded; serve this model with Ollama or vLLM"
        );
        serde_json::from_value(config).context(CONFIG)
    }

    fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    fn shared_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    fn frequency(&self, pair: usize) -> f32 {
        let exponent = -2.0 * pair as f32 / self.head_size() as f32;
        let plain = self.rope_theta.unwrap_or(10_000.0).powf(exponent);
        let Some(scaling) = &self.rope_scaling else { return plain };
        let turns = scaling.original_max_position_embeddings * plain / TAU;
        let band = scaling.high_freq_factor - scaling.low_freq_factor;
        let kept = ((turns - scaling.low_freq_factor) / band).clamp(0.0, 1.0);
        plain * (kept + (1.0 - kept) / scaling.factor)
    }
}

impl Llama {
    pub fn load(folder: &Path) -> anyhow::Result<Self> {
        let config = Config::read(folder)?;
        let file = File::open(folder.join(WEIGHTS))?;
        let content = gguf_file::Content::read(&mut std::io::BufReader::new(&file))?;
        let tensor =
            |name: &str| content.tensor(&mut &file, &format!("{name}.weight"), &Device::Cpu);
        let matrix = |name: &str| QMatMul::from_qtensor(tensor(name)?);
        let vector = |name: &str| tensor(name)?.dequantize(&Device::Cpu);
        let layer = |number| {
            let name = |part| format!("model.layers.{number}.{part}");
            Ok(Layer {
                attention_norm: vector(&name("input_layernorm"))?,
                query: matrix(&name("self_attn.q_proj"))?,
                key: matrix(&name("self_attn.k_proj"))?,
                value: matrix(&name("self_attn.v_proj"))?,
                attended: matrix(&name("self_attn.o_proj"))?,
                mlp_norm: vector(&name("post_attention_layernorm"))?,
                gate: matrix(&name("mlp.gate_proj"))?,
                up: matrix(&name("mlp.up_proj"))?,
                down: matrix(&name("mlp.down_proj"))?,
            })
        };
        let embedding = matrix("model.embed_tokens")?;
        let is_tied = !content.tensor_infos.contains_key("lm_head.weight");
        let frequencies = (0..config.head_size() / 2).map(|pair| config.frequency(pair));
        Ok(Self {
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            norm: vector("model.norm")?,
            output: if is_tied { embedding.clone() } else { matrix("lm_head")? },
            embedding,
            frequencies: Tensor::from_iter(frequencies, &Device::Cpu)?,
            config,
        })
    }

    pub fn memory(&self) -> Result<Memory> {
        Memory::new(self.layers.len(), self.config.shared_heads(), self.config.head_size())
    }

    /// Reads `tokens` after those in `memory`, and gives the logits of the token to follow.
    pub fn read(&self, tokens: &[u32], memory: &mut Memory) -> Result<Vec<f32>> {
        let positions = self.positions(memory.len(), tokens.len())?;
        let epsilon = self.config.rms_norm_eps;
        let mut state = self.embedding.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
        let mut learnt = Vec::with_capacity(self.layers.len());
        for (number, layer) in self.layers.iter().enumerate() {
            let mut normed = rms_norm(&state, &layer.attention_norm, epsilon)?;
            let new = KeysValues {
                keys: positions.rotate(&self.heads(&layer.key.forward(&normed)?)?)?,
                values: self.heads(&layer.value.forward(&normed)?)?,
            };
            let all = memory.write(number, positions.start, &new)?;
            learnt.push(new);
            // Nothing reads the last layer's output for any token but the last.
            if number + 1 == self.layers.len() {
                (state, normed) = (last_rows(&state, 1)?, last_rows(&normed, 1)?);
            }
            let queries = positions.rotate(&self.heads(&layer.query.forward(&normed)?)?)?;
            state = (state + layer.attended.forward(&attend(&queries, &all, &positions.mask)?)?)?;
            let normed = rms_norm(&state, &layer.mlp_norm, epsilon)?;
            let inner = (layer.gate.forward(&normed)?.silu()? * layer.up.forward(&normed)?)?;
            state = (state + layer.down.forward(&inner)?)?;
        }
        memory.commit(tokens, learnt);
        self.output.forward(&rms_norm(&state, &self.norm, epsilon)?)?.squeeze(0)?.to_vec1()
    }

    /// From (token, width) to (head, token, head size).
    fn heads(&self, rows: &Tensor) -> Result<Tensor> {
        rows.reshape((rows.dim(0)?, (), self.config.head_size()))?.transpose(0, 1)?.contiguous()
    }

    fn positions(&self, start: usize, count: usize) -> Result<Positions> {
        let end = start + count;
        let places = Tensor::arange(start as f32, end as f32, &Device::Cpu)?.unsqueeze(1)?;
        let angles = places.broadcast_mul(&self.frequencies)?;
        let mut mask = vec![0.0; count * end];
        for (row, hidden) in mask.chunks_mut(end).enumerate() {
            hidden[start + row + 1..].fill(f32::NEG_INFINITY);
        }
        let mask = Tensor::from_vec(mask, (count, end), &Device::Cpu)?;
        Ok(Positions { start, cos: angles.cos()?, sin: angles.sin()?, mask })
    }
}

impl Positions {
    fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let count = heads.dim(1)?;
        let (cos, sin) = (last_rows(&self.cos, count)?, last_rows(&self.sin, count)?);
        rope(&heads.unsqueeze(0)?, &cos, &sin)?.squeeze(0)
    }
}

fn attend(queries: &Tensor, past: &KeysValues, mask: &Tensor) -> Result<Tensor> {
    let (heads, count, size) = queries.dims3()?;
    let (shared_heads, length, _) = past.keys.dims3()?;
    // Heads that share keys are stacked, so that the keys need not be repeated.
    let stacked = (queries / (size as f64).sqrt())?.reshape((shared_heads, (), size))?;
    let mut scores = stacked.matmul(&past.keys.t()?)?;
    if count > 1 {
        scores = scores.reshape((heads, count, length))?.broadcast_add(mask)?;
    }
    let weights = softmax_last_dim(&scores)?.reshape((shared_heads, (), length))?;
    let attended = weights.matmul(&past.values)?.reshape((heads, count, size))?;
    attended.transpose(0, 1)?.reshape((count, heads * size))
}

fn last_rows(rows: &Tensor, count: usize) -> Result<Tensor> {
    rows.narrow(0, rows.dim(0)? - count, count)
}
