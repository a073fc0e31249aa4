//! What a model can hold, what it charges and how fast it goes.

use serde::Deserialize;

use crate::domain::Cost;

#[derive(Clone, Debug)]
pub struct Profile {
    /// For people: every result names its model.
    pub name: String,
    /// The prompt and the answer together.
    pub context_tokens: u32,
    pub price: Option<Price>,
    /// The most bulk calls in flight at once.
    pub concurrency: usize,
    /// Set where the configuration states it. Otherwise the back end has its own idea.
    pub speed: Option<Speed>,
    pub embedded: bool,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input that the server had cached. The same as `input` if left out.
    pub cached_input: Option<f64>,
}

/// Of one call, for estimates of time.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Speed {
    pub input_tokens_per_second: f64,
    pub output_tokens_per_second: f64,
    #[serde(default)]
    pub seconds_per_call: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tokens {
    pub input: u64,
    /// The part of `input` that the server had cached.
    pub cached: u64,
    pub output: u64,
}

/// About how many tokens a text takes, whatever the tokeniser.
pub fn estimate_tokens(text: &str) -> u64 {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii.div_ceil(4) + (text.len() - ascii).div_ceil(3)) as u64
}

/// An estimate that errs high, for budgets and for servers that cut long prompts silently.
pub fn generous_tokens(text: &str) -> u64 {
    let twelfths = text.bytes().map(|byte| match byte {
        b'a'..=b'z' | b' ' => 3,
        b'A'..=b'Z' => 6,
        128.. => 8,
        _ => 12,
    });
    twelfths.sum::<u64>().div_ceil(12)
}

impl Profile {
    pub(super) fn cost_of_call(&self, tokens: Tokens) -> Cost {
        let dollars = self.price.map(|price| {
            let cached = tokens.cached.min(tokens.input);
            let millionths = (tokens.input - cached) as f64 * price.input
                + cached as f64 * price.cached_input.unwrap_or(price.input)
                + tokens.output as f64 * price.output;
            millionths / 1e6
        });
        Cost { calls: 1, input_tokens: tokens.input, output_tokens: tokens.output, dollars }
    }
}

/// OpenAI's list price in 2026, and the context, of a model or one of its dated snapshots.
pub(super) fn well_known(model: &str) -> Option<(Price, u32)> {
    let family = model.split_once("-20").map_or(model, |(family, _date)| family);
    let (input, cached, output, context) = match family {
        "gpt-4o" => (2.5, 1.25, 10.0, 128_000),
        "gpt-4o-mini" => (0.15, 0.075, 0.6, 128_000),
        "gpt-4.1" => (2.0, 0.5, 8.0, 1_000_000),
        "gpt-4.1-mini" => (0.4, 0.1, 1.6, 1_000_000),
        "gpt-4.1-nano" => (0.1, 0.025, 0.4, 1_000_000),
        "gpt-5" => (1.25, 0.125, 10.0, 272_000),
        "gpt-5-mini" => (0.25, 0.025, 2.0, 272_000),
        "gpt-5-nano" => (0.05, 0.005, 0.4, 272_000),
        "gpt-5.4" => (2.5, 0.25, 15.0, 272_000),
        "gpt-5.4-mini" => (0.75, 0.075, 4.5, 272_000),
        "gpt-5.4-nano" => (0.2, 0.02, 1.25, 272_000),
        _ => return None,
    };
    Some((Price { input, output, cached_input: Some(cached) }, context))
}
