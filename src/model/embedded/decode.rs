//! From logits to answers: a choice, JSON of a schema, or free text.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use itertools::Itertools;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use super::llama::Llama;
use super::memory::{Memory, common_length};
use super::speed::Timings;
use super::vocabulary::{Message, Vocabulary};
use crate::domain::capitalised;
use crate::model::Schema;
use crate::model::backend::{Fault, Flaw, too_long};
use crate::model::profile::Tokens;
use crate::model::request::without_nulls;

/// Tokens read in one pass. It bounds the attention matrix, and the wait to cancel.
const BATCH: usize = 256;
/// Options less likely than this are not worth a pass to tell apart.
const NEGLIGIBLE: f32 = 0.02;

pub(super) struct Engine {
    llama: Llama,
    memory: Memory,
    vocabulary: Arc<Vocabulary>,
    grammars: ParserFactory,
    context: usize,
    pub timings: Timings,
}

/// The engine at work on one request.
pub(super) struct Decoder<'a> {
    engine: &'a mut Engine,
    is_cancelled: &'a dyn Fn() -> bool,
    /// Input counts only the tokens that had to be read.
    pub tokens: Tokens,
}

/// One way to write an option, ending in the end token.
struct Spelling {
    option: usize,
    tokens: Vec<u32>,
}

impl Engine {
    pub fn load(folder: &Path, context: usize) -> anyhow::Result<Self> {
        let llama = Llama::load(folder)?;
        let vocabulary = Arc::new(Vocabulary::load(folder, llama.config.vocab_size)?);
        let mut grammars = ParserFactory::new_simple(&(vocabulary.clone() as TokEnv))?;
        grammars.quiet();
        let context = context.min(llama.config.max_position_embeddings);
        let timings = Timings::load(folder);
        Ok(Self { memory: llama.memory()?, llama, vocabulary, grammars, context, timings })
    }

    pub fn decoder<'a>(&'a mut self, is_cancelled: &'a dyn Fn() -> bool) -> Decoder<'a> {
        Decoder { engine: self, is_cancelled, tokens: Tokens::default() }
    }
}

impl Decoder<'_> {
    /// The probability of each option, given that the reply is one of them.
    pub fn choose(&mut self, chat: &[Message], options: &[String]) -> Result<Vec<f32>, Fault> {
        let prompt = self.engine.vocabulary.chat(chat)?;
        let mut spellings = Vec::new();
        for (option, text) in options.iter().enumerate() {
            // A reply is likelier to begin "Yes" than "yes".
            let capital = Some(capitalised(text)).filter(|capital| !options.contains(capital));
            for text in capital.iter().chain([text]) {
                let tokens = [self.engine.vocabulary.encode(text)?, vec![self.end()]].concat();
                spellings.push(Spelling { option, tokens });
            }
        }
        let mut probabilities = vec![0.0; options.len()];
        let mut undecided = vec![(spellings.iter().collect_vec(), 1.0)];
        while let Some((rivals, share)) = undecided.pop() {
            let Some(first) = rivals.first() else { continue };
            let agree = rivals.iter().map(|it| common_length(&it.tokens, &first.tokens)).min();
            let agree = agree.unwrap_or(0);
            let is_settled = rivals.iter().map(|it| it.option).all_equal();
            if is_settled || agree == first.tokens.len() || share < NEGLIGIBLE {
                rivals
                    .iter()
                    .for_each(|it| probabilities[it.option] += share / rivals.len() as f32);
                continue;
            }
            let logits = self.logits(&[&prompt, &first.tokens[..agree]].concat())?;
            let branches = rivals.into_iter().into_group_map_by(|it| it.tokens[agree]);
            let branches = branches.into_iter().sorted_by_key(|(token, _)| *token).collect_vec();
            let logit = |token: u32| logits[token as usize];
            let top = branches.iter().map(|(token, _)| logit(*token)).fold(f32::MIN, f32::max);
            let weight = |token| (logit(token) - top).exp();
            let total: f32 = branches.iter().map(|(token, _)| weight(*token)).sum();
            undecided.extend(
                branches.into_iter().map(|(token, it)| (it, share * weight(token) / total)),
            );
        }
        self.tokens.output += 1;
        Ok(probabilities)
    }

    /// The likeliest JSON of a schema. What the schema forces is read in one pass, not written.
    pub fn json(
        &mut self,
        chat: &[Message],
        schema: &Schema,
        room: u32,
    ) -> Result<Result<Value, Flaw>, Fault> {
        let mut schema = schema.value().clone();
        schema["x-guidance"] =
            json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
        let grammar = self.engine.grammars.create_parser(TopLevelGrammar::from_json_schema(schema));
        let mut matcher = Matcher::new(Ok(grammar.context("the schema cannot be enforced")?));
        let mut tokens = self.engine.vocabulary.chat(chat)?;
        let start = tokens.len();
        let mut written = 0;
        loop {
            tokens.extend(matcher.consume_ff_tokens());
            if matcher.is_stopped() {
                break;
            }
            if written == room {
                return Ok(Err(Flaw::Cut));
            }
            // The matcher's errors quote the text so far, so they go no further than here.
            let Ok(allowed) = matcher.compute_mask() else { break };
            let Some(token) = self.write(&tokens, allowed.iter())? else { break };
            tokens.push(token);
            written += 1;
            if matcher.consume_token(token).is_err() {
                break;
            }
        }
        let value =
            serde_json::from_slice(&self.engine.vocabulary.tok_trie().decode(&tokens[start..]));
        Ok(value.map(without_nulls).map_err(|_| Flaw::Malformed))
    }

    /// The likeliest reply in words. One that runs out of room ends in an ellipsis.
    pub fn text(&mut self, chat: &[Message], room: u32) -> Result<String, Fault> {
        let mut tokens = self.engine.vocabulary.chat(chat)?;
        let start = tokens.len();
        for _ in 0..room {
            match self.write(&tokens, 0..self.engine.llama.config.vocab_size as u32)? {
                Some(token) if token != self.end() => tokens.push(token),
                _ => return Ok(self.engine.vocabulary.decode(&tokens[start..])?),
            }
        }
        Ok(self.engine.vocabulary.decode(&tokens[start..])? + "…")
    }

    fn write(
        &mut self,
        tokens: &[u32],
        allowed: impl Iterator<Item = u32>,
    ) -> Result<Option<u32>, Fault> {
        let logits = self.logits(tokens)?;
        self.tokens.input -= 1;
        self.tokens.output += 1;
        Ok(allowed.max_by(|a, b| logits[*a as usize].total_cmp(&logits[*b as usize])))
    }

    /// Of the token after `tokens`, reading only those that memory lacks.
    fn logits(&mut self, tokens: &[u32]) -> Result<Vec<f32>, Fault> {
        let Engine { llama, memory, context, timings, .. } = &mut *self.engine;
        if tokens.len() > *context {
            return Err(Fault::Unusable(too_long(Some(*context as u32))));
        }
        // The last token is always read, since memory holds no logits.
        memory.rewind(&tokens[..tokens.len().saturating_sub(1)]).map_err(anyhow::Error::from)?;
        let mut logits = Vec::new();
        for batch in tokens[memory.len()..].chunks(BATCH) {
            if (self.is_cancelled)() {
                return Err(Fault::Unusable("the call was cancelled".into()));
            }
            let started = Instant::now();
            logits = llama.read(batch, memory).map_err(anyhow::Error::from)?;
            timings.add(batch.len(), started.elapsed());
            self.tokens.input += batch.len() as u64;
        }
        Ok(logits)
    }

    fn end(&self) -> u32 {
        self.engine.vocabulary.eos_token()
    }
}
