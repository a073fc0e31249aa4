//! The attention keys and values of recent prompts, so that no shared prefix is read twice.

use std::cmp::Reverse;
use std::collections::VecDeque;

use candle_core::{DType, Device, Result, Tensor};

/// About 2,700 tokens of the default model.
const MOST_SAVED_BYTES: usize = 1 << 30;
/// Shorter runs are the model's own output, which no other prompt will share.
const SHORTEST_SAVED: usize = 6;
const GROWTH_STEP: usize = 512;

/// Each is (head, token, head size).
pub(super) struct KeysValues {
    pub keys: Tensor,
    pub values: Tensor,
}

pub(super) struct Memory {
    /// The sequence that `layers` now holds.
    tokens: Vec<u32>,
    layers: Vec<KeysValues>,
    /// Least recently used first.
    saved: VecDeque<Run>,
    most_saved_tokens: usize,
}

/// The keys and values of `tokens[start..]`, which hold only after the tokens before them.
struct Run {
    tokens: Vec<u32>,
    start: usize,
    layers: Vec<KeysValues>,
}

impl Memory {
    pub fn new(layers: usize, heads: usize, head_size: usize) -> Result<Self> {
        let empty = || Tensor::zeros((heads, GROWTH_STEP, head_size), DType::F32, &Device::Cpu);
        let layer = |_| Ok(KeysValues { keys: empty()?, values: empty()? });
        Ok(Self {
            tokens: Vec::new(),
            layers: (0..layers).map(layer).collect::<Result<_>>()?,
            saved: VecDeque::new(),
            most_saved_tokens: MOST_SAVED_BYTES
                / (2 * layers * heads * head_size * size_of::<f32>()),
        })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Comes to hold the longest known prefix of `wanted`, and nothing else.
    pub fn rewind(&mut self, wanted: &[u32]) -> Result<()> {
        self.tokens.truncate(common_length(&self.tokens, wanted));
        let mut used = Vec::new();
        let mut covered = 0;
        // Runs that the working copy makes needless are walked too, to keep them from being forgotten.
        while let Some((run, reach)) = self.take_run(wanted, covered) {
            let from = self.len();
            if reach > from {
                for (number, layer) in run.layers.iter().enumerate() {
                    self.write(number, from, &layer.narrow(from - run.start, reach - from)?)?;
                }
                self.tokens.extend(&wanted[from..reach]);
            }
            covered = reach;
            used.push(run);
        }
        // A run is useless without those before it, so they are forgotten last.
        self.saved.extend(used.into_iter().rev());
        Ok(())
    }

    /// Puts new keys and values in place, and gives all of that layer's up to their end.
    pub fn write(&mut self, layer: usize, at: usize, new: &KeysValues) -> Result<KeysValues> {
        let end = at + new.keys.dim(1)?;
        let layer = &mut self.layers[layer];
        for (held, new) in [(&mut layer.keys, &new.keys), (&mut layer.values, &new.values)] {
            let capacity = held.dim(1)?;
            if end > capacity {
                *held = held.pad_with_zeros(1, 0, end.next_multiple_of(GROWTH_STEP) - capacity)?;
            }
            held.slice_set(&new.contiguous()?, 1, at)?;
        }
        layer.narrow(0, end)
    }

    /// Records that every layer has been written for `tokens`.
    pub fn commit(&mut self, tokens: &[u32], layers: Vec<KeysValues>) {
        let start = self.len();
        self.tokens.extend(tokens);
        if tokens.len() >= SHORTEST_SAVED {
            self.saved.push_back(Run { tokens: self.tokens.clone(), start, layers });
        }
        let size = |run: &Run| run.tokens.len() - run.start;
        while self.saved.iter().map(size).sum::<usize>() > self.most_saved_tokens {
            self.saved.pop_front();
        }
    }

    /// The earliest run that carries `wanted` past `covered` with no gap, and how far it does.
    fn take_run(&mut self, wanted: &[u32], covered: usize) -> Option<(Run, usize)> {
        let reach = |run: &Run| common_length(&run.tokens, wanted);
        let helps = |run: &Run| run.start <= self.len() && reach(run) > covered.max(run.start);
        let helpful = self.saved.iter().enumerate().filter(|(_, run)| helps(run));
        let (index, _) = helpful.min_by_key(|(_, run)| (run.start, Reverse(reach(run))))?;
        let run = self.saved.remove(index)?;
        let reach = reach(&run);
        Some((run, reach))
    }
}

impl KeysValues {
    fn narrow(&self, start: usize, count: usize) -> Result<Self> {
        let (keys, values) =
            (self.keys.narrow(1, start, count)?, self.values.narrow(1, start, count)?);
        Ok(Self { keys, values })
    }
}

pub(super) fn common_length(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
