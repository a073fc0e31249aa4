//! The back end for OpenAI-compatible servers, singly or as a pool.

mod body;
mod failure;
mod reply;
mod server;

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use async_trait::async_trait;
use itertools::Itertools;
use secrecy::SecretString;

use self::body::Wording;
use self::server::Server;
use super::backend::{Attempt, Backend, Fault, Flaw, Reply, too_long};
use super::profile::{generous_tokens, well_known};
use super::settings::variable;
use super::{ModelEnvironment, ModelSettings, Profile, Prompts, Speed, estimate_tokens};

const OPENAI_URL: &str = async_openai::config::OPENAI_API_BASE;
/// Ollama's context unless its operator raised it. It cuts longer prompts and reports success.
const OLLAMA_CONTEXT: u32 = 4096;
const OLLAMA_PORT: u16 = 11434;
const USUAL_CONTEXT: u32 = 128_000;
const USUAL_CONCURRENCY: usize = 32;
const USUAL_SPEED: Speed = Speed {
    input_tokens_per_second: 5000.0,
    output_tokens_per_second: 60.0,
    seconds_per_call: 0.5,
};

struct Pool {
    servers: Vec<Server>,
    wording: Wording,
    /// Shrinks when a server of unstated context turns out to be Ollama.
    context: AtomicU32,
    context_is_stated: bool,
    turn: AtomicUsize,
}

pub(super) fn set_up(
    id: &str,
    settings: &ModelSettings,
    environment: &ModelEnvironment,
    prompts: &Prompts,
) -> Result<(Profile, Box<dyn Backend>), String> {
    let usual_url = environment.base_url.as_deref().unwrap_or(OPENAI_URL);
    let mut urls = settings.base_url.iter().chain(&settings.pool).map(String::as_str).collect_vec();
    if urls.is_empty() {
        urls.push(usual_url);
    }
    let own_key = own_key(settings)?;
    let server = |url: &str| {
        // OPENAI_API_KEY is for one server, and is never sent to another.
        let is_usual = url.trim_end_matches('/') == usual_url.trim_end_matches('/');
        let key = own_key.as_ref().or(environment.api_key.as_ref().filter(|_| is_usual));
        if key.is_none() && url == OPENAI_URL {
            return Err("set OPENAI_API_KEY or `base_url`, or `embedded = true`".to_owned());
        }
        Server::new(url, key, id, settings)
    };
    let servers: Vec<_> = urls.into_iter().map(server).try_collect()?;
    let known = well_known(id);
    let likely_context = match known {
        _ if servers.iter().any(|server| server.port == Some(OLLAMA_PORT)) => OLLAMA_CONTEXT,
        Some((_, context)) => context,
        None => USUAL_CONTEXT,
    };
    let profile = Profile {
        name: id.to_owned(),
        context_tokens: settings.context_tokens.map_or(likely_context, NonZeroU32::get),
        price: settings.price.or(known.map(|(price, _)| price)),
        concurrency: servers.len()
            * settings.concurrency.map_or(USUAL_CONCURRENCY, NonZeroUsize::get),
        speed: settings.speed,
        embedded: false,
    };
    let pool = Pool {
        servers,
        wording: Wording {
            model: id.into(),
            extra: settings.extra.clone(),
            prompts: prompts.clone(),
        },
        context: profile.context_tokens.into(),
        context_is_stated: settings.context_tokens.is_some(),
        turn: AtomicUsize::new(0),
    };
    Ok((profile, Box::new(pool)))
}

fn own_key(settings: &ModelSettings) -> Result<Option<SecretString>, String> {
    let Some(name) = &settings.api_key_env else { return Ok(settings.api_key.clone()) };
    let key = variable(name).ok_or("the variable that `api_key_env` names is not set")?;
    Ok(Some(key.into()))
}

#[async_trait]
impl Backend for Pool {
    fn speed(&self) -> Speed {
        USUAL_SPEED
    }

    fn prompt_text(&self, attempt: &Attempt) -> String {
        // A broken template is reported by `call`.
        let body = self.wording.body(attempt, self.servers[0].dialect());
        body.map(|body| body::text_of(&body)).unwrap_or_default()
    }

    async fn call(&self, attempt: &Attempt) -> Result<Reply, Fault> {
        let server = self.pick();
        let dialect = server.dialect();
        let mut body = self.wording.body(attempt, dialect)?;
        let text = body::text_of(&body);
        let input = estimate_tokens(&text);
        let context = self.context.load(Relaxed);
        let Some(free) = u64::from(context).checked_sub(input + 1).filter(|free| *free > 0) else {
            return Err(Fault::Unusable(too_long(Some(context))));
        };
        body::limit_output(&mut body, dialect, free.min(attempt.room.into()));
        let completion = match server.send(&body, dialect).await {
            Ok(completion) => completion,
            Err(Fault::Unavailable(_)) if self.servers.iter().any(Server::is_healthy) => {
                return Err(Fault::Adapted);
            }
            Err(fault) => return Err(fault),
        };
        let from_ollama = completion.is_from_ollama();
        let mut reply = completion.read(&attempt.request.want, input);
        if from_ollama {
            if !self.context_is_stated {
                self.context.store(OLLAMA_CONTEXT, Relaxed);
            }
            let context = self.context.load(Relaxed);
            if was_cut(&text, reply.tokens.input, context.into()) {
                reply.answer = Err(Flaw::PromptCut { context });
            }
        }
        Ok(reply)
    }
}

impl Pool {
    /// The least busy of the healthy servers; ties go to each in turn.
    fn pick(&self) -> &Server {
        let first = self.turn.fetch_add(1, Relaxed) % self.servers.len();
        let in_turn = self.servers[first..].iter().chain(&self.servers[..first]);
        let best = in_turn.min_by_key(|server| (!server.is_healthy(), server.in_flight()));
        best.unwrap_or(&self.servers[first])
    }
}

/// Ollama counts the tokens that it kept, and does not say whether it dropped any.
fn was_cut(text: &str, kept: u64, context: u64) -> bool {
    let may_overflow = generous_tokens(text) >= context && kept <= context;
    may_overflow && (kept + 8 >= context || kept * 10 < estimate_tokens(text) * 7)
}
