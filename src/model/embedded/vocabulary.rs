//! Text to tokens and back, with the model's own chat template.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use itertools::Itertools;
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use super::quantise::{TOKENIZER, TOKENIZER_CONFIG, read_json};

/// Stands for each message while the chat template is rendered.
const SLOT: &str = "\u{e000}";

pub(super) struct Vocabulary {
    /// Reads control tokens such as `<|im_end|>`. Only the template's own text goes through it.
    control: Tokenizer,
    plain: Tokenizer,
    trie: TokTrie,
    templates: minijinja::Environment<'static>,
    bos: String,
    eos: String,
}

#[derive(Clone)]
pub(super) struct Message {
    pub role: &'static str,
    pub text: String,
}

impl Vocabulary {
    pub fn load(folder: &Path, size: usize) -> Result<Self> {
        let control = Tokenizer::from_file(folder.join(TOKENIZER)).map_err(Error::msg)?;
        let mut plain = control.clone();
        plain.set_encode_special_tokens(true);
        let config: Value = read_json(folder, TOKENIZER_CONFIG)?;
        let token = |name: &str| {
            let token = config[name].get("content").unwrap_or(&config[name]);
            token.as_str().unwrap_or_default().to_owned()
        };
        let (bos, eos) = (token("bos_token"), token("eos_token"));
        let end = control.token_to_id(&eos).context("the tokeniser has no end token")?;
        let mut bytes =
            llguidance::token_bytes_from_tokenizer_json(&read_json(folder, TOKENIZER)?)?;
        bytes.resize(size, Vec::new());
        let template = config["chat_template"].as_str();
        let template = template.context("it has no chat template; choose an instruct model")?;
        let mut templates = minijinja::Environment::new();
        templates
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.add_template_owned("chat", template.to_owned())?;
        let trie = TokTrie::from(&TokRxInfo::new(size as u32, end), &bytes);
        Ok(Self { control, plain, trie, templates, bos, eos })
    }

    /// The tokens of a conversation, up to where the model's reply begins.
    pub fn chat(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let messages = messages.iter().filter(|it| it.role != "system" || !it.text.is_empty());
        let slots =
            messages.clone().map(|it| json!({"role": it.role, "content": SLOT})).collect_vec();
        let context = json!({
            "messages": slots, "add_generation_prompt": true,
            "bos_token": self.bos, "eos_token": self.eos,
        });
        let frame = self.templates.get_template("chat")?.render(Serde(context))?;
        ensure!(frame.matches(SLOT).count() == slots.len(), "its chat template drops messages");
        let frame = frame.split(SLOT).map(|piece| encode(&self.control, piece));
        let texts = messages.map(|message| self.encode(&message.text));
        frame.interleave(texts).flatten_ok().collect()
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        encode(&self.plain, text)
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.plain.decode(tokens, true).map_err(Error::msg)
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            // SentencePiece puts a space before a fragment, which would change its bytes.
            let tokens =
                self.encode(text).ok().filter(|it| self.trie.decode(it) == text.as_bytes());
            tokens.unwrap_or_else(|| self.trie.greedy_tokenize(text.as_bytes()))
        })
    }
}

fn encode(tokenizer: &Tokenizer, text: &str) -> Result<Vec<u32>> {
    Ok(tokenizer.encode_fast(text, false).map_err(Error::msg)?.get_ids().to_vec())
}
