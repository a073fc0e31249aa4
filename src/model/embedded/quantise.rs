//! Turns a model's safetensors into one file of quantised weights.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{DType, Device, Tensor};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fetch::is_plain;
use super::llama::Config;
use crate::model::Preparing;

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const SHARD_INDEX: &str = "model.safetensors.index.json";
pub(super) const WEIGHTS: &str = "weights.gguf";

/// Where a tensor lies in a safetensors file.
#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// Tensors are read one at a time, so the unquantised model is never in memory whole.
pub(super) fn convert(from: &Path, into: &Path, progress: &dyn Fn(Preparing)) -> Result<()> {
    Config::read(from)?;
    for name in [CONFIG, TOKENIZER, TOKENIZER_CONFIG] {
        fs::write(into.join(name), fs::read(from.join(name)).context(name)?)?;
    }
    let mut tensors = Vec::new();
    for shard in shards(from)? {
        let mut file = File::open(from.join(&shard)).context(shard.clone())?;
        let (entries, data_start) = read_header(&mut file).context(shard)?;
        let of = (tensors.len() + entries.len()) as u64;
        for (name, entry) in entries {
            let tensor = read_tensor(&mut file, data_start, &entry).context(name.clone())?;
            let format = format_for(&name, &tensor);
            tensors.push((name, QTensor::quantize(&tensor, format)?));
            progress(Preparing::Quantising { tensors: tensors.len() as u64, of });
        }
    }
    let tensors = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect_vec();
    let mut file = BufWriter::new(File::create(into.join(WEIGHTS))?);
    gguf_file::write(&mut file, &[], &tensors)?;
    Ok(file.into_inner()?.sync_all()?)
}

/// The vocabulary's matrices keep 8 bits. They take little time, and 6 would blur close verdicts.
fn format_for(name: &str, tensor: &Tensor) -> GgmlDType {
    let coarse =
        (name.starts_with("model.layers.") && prefers_six_bits()).then_some(GgmlDType::Q6K);
    let width = tensor.dims2().ok().map(|(_, width)| width);
    let fits = |format: &GgmlDType| width.is_some_and(|width| width % format.block_size() == 0);
    coarse.into_iter().chain([GgmlDType::Q8_0]).find(fits).unwrap_or(GgmlDType::F32)
}

/// On x86, candle's quick kernel for 8 bits needs VNNI. Without it, 6 bits are read six times faster.
fn prefers_six_bits() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            !(is_x86_feature_detected!("avx512vnni") || is_x86_feature_detected!("avxvnni"))
        }
        _ => { false }
    }
}

/// The names of the files that hold the weights.
pub(super) fn shards(folder: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if !folder.join(SHARD_INDEX).exists() {
        return Ok(vec!["model.safetensors".into()]);
    }
    let index: Index = read_json(folder, SHARD_INDEX)?;
    let names = index.weight_map.into_values().unique().collect_vec();
    ensure!(names.iter().all(|name| is_plain(name)), "{SHARD_INDEX} names a file elsewhere");
    Ok(names)
}

pub(super) fn read_json<T: DeserializeOwned>(folder: &Path, name: &'static str) -> Result<T> {
    serde_json::from_slice(&fs::read(folder.join(name)).context(name)?).context(name)
}

fn read_header(file: &mut File) -> Result<(Vec<(String, Entry)>, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut header: BTreeMap<String, Value> =
        serde_json::from_slice(&read_bytes(file, 8, length).context("not a safetensors file")?)?;
    header.remove("__metadata__");
    let entry = |(name, entry)| serde_json::from_value(entry).map(|entry| (name, entry));
    Ok((header.into_iter().map(entry).try_collect()?, 8 + length))
}

fn read_tensor(file: &mut File, data_start: u64, entry: &Entry) -> Result<Tensor> {
    let dtype = match entry.dtype.as_str() {
        "BF16" => DType::BF16,
        "F16" => DType::F16,
        "F32" => DType::F32,
        other => bail!("weights of type {other} are not supported"),
    };
    let (start, end) = entry.data_offsets;
    let bytes = read_bytes(file, data_start.saturating_add(start), end.saturating_sub(start))?;
    Ok(Tensor::from_raw_buffer(&bytes, dtype, &entry.shape, &Device::Cpu)?)
}

fn read_bytes(file: &mut File, start: u64, length: u64) -> Result<Vec<u8>> {
    ensure!(start.saturating_add(length) <= file.metadata()?.len(), "the file is cut short");
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
