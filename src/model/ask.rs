//! Asking a model: the cache, the queue, the budget and retries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;

use super::backend::{Attempt, Backend, Fault, Flaw, Outage, Reply, too_long};
use super::gate::Gate;
use super::patience::{BadReply, Experience, MOST_TRIES, Patience};
use super::profile::{Tokens, generous_tokens};
use super::{
    Answer, Ledger, ModelSettings, OverBudget, Preparing, Profile, PromptError, Prompts, Request,
    Urgency, Usage, Want, estimate_tokens,
};
use crate::domain::{Cost, Digest};

/// Extra room for a model that reasons before it answers.
const REASONING_ROOM: u32 = 4096;
/// An answer that is cut short may grow to this many times the room first given.
const MOST_GROWTH: u32 = 8;

#[derive(Clone)]
pub struct Model(Arc<Shared>);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// This question has no answer, though others may. It is missing evidence.
    #[error("{0}")]
    Unusable(String),
    /// The model is down, or its key or quota is no good. The job should pause.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    OverBudget(#[from] OverBudget),
}

struct Shared {
    profile: Profile,
    /// Covers all that shapes an answer besides the request.
    identity: Digest,
    backend: Box<dyn Backend>,
    prompts: Prompts,
    gate: Gate,
    first_delay: Duration,
    experience: Mutex<Experience>,
    usage: Mutex<Usage>,
}

/// Who pays for a call, and how soon they need it.
#[derive(Clone, Copy)]
struct Caller<'a> {
    ledger: &'a dyn Ledger,
    urgency: Urgency,
}

/// Settles on drop, so that a cancelled call is accounted for too.
struct Reservation<'a> {
    ledger: &'a dyn Ledger,
    usage: &'a Mutex<Usage>,
    reserved: Cost,
    spent: Cost,
}

impl Model {
    pub(super) fn assemble(
        profile: Profile,
        backend: Box<dyn Backend>,
        settings: &ModelSettings,
        prompts: &Prompts,
    ) -> Self {
        let identity = json!([
            profile.name,
            settings.model,
            settings.extra,
            backend.revision(),
            prompts.sources("model/")
        ]);
        Self(Arc::new(Shared {
            identity: Digest::of([identity.to_string()]),
            gate: Gate::new(profile.concurrency, settings.timeout() / 10),
            profile,
            backend,
            prompts: prompts.clone(),
            first_delay: Duration::from_millis(settings.retry_millis.unwrap_or(500).into()),
            experience: Mutex::default(),
            usage: Mutex::default(),
        }))
    }

    pub fn profile(&self) -> &Profile {
        &self.0.profile
    }

    /// Changes with anything about the model that could change its answers.
    pub fn identity(&self) -> Digest {
        self.0.identity
    }

    pub fn usage(&self) -> Usage {
        self.0.gate.add_load(*self.0.usage.lock())
    }

    /// The expected cost of one call, after one whose body was `before`. The embedded model does
    /// not read again what the two start with, so that is left out.
    pub fn forecast_cost(
        &self,
        request: &Request,
        before: &str,
        expected_output_tokens: u32,
    ) -> Cost {
        let mut attempt = Attempt::first(request);
        if self.profile().embedded {
            let shared = request.body.chars().zip(before.chars()).take_while(|(a, b)| a == b);
            attempt.request.body.drain(..shared.map(|(it, _)| it.len_utf8()).sum::<usize>());
            attempt.request.prefix = "".into();
        }
        let input = estimate_tokens(&self.0.backend.prompt_text(&attempt));
        let output = expected_output_tokens.into();
        self.profile().cost_of_call(Tokens { input, cached: 0, output })
    }

    /// About how long calls of this total cost take.
    pub fn seconds(&self, cost: Cost) -> f64 {
        let Profile { speed, concurrency, .. } = self.profile();
        let speed = speed.unwrap_or_else(|| self.0.backend.speed());
        let one_by_one = cost.calls as f64 * speed.seconds_per_call
            + cost.input_tokens as f64 / speed.input_tokens_per_second
            + cost.output_tokens as f64 / speed.output_tokens_per_second;
        one_by_one / cost.calls.clamp(1, *concurrency as u64) as f64
    }

    /// Downloads and loads the model, if it needs that. `ask` does the same without progress.
    pub async fn prepare(
        &self,
        progress: impl Fn(Preparing) + Send + Sync + 'static,
    ) -> Result<(), ModelError> {
        self.0.backend.prepare(Arc::new(progress)).await.map_err(|cause| self.unavailable(cause))
    }

    /// Gets an answer that `read` accepts. Its reason for rejecting one is shown to the model.
    pub async fn ask<T>(
        &self,
        request: &Request,
        ledger: &dyn Ledger,
        urgency: Urgency,
        read: impl Fn(&Answer) -> Result<T, String>,
    ) -> Result<T, ModelError> {
        let key = Digest::of([&self.0.identity.0, json!(request).to_string().as_bytes()]);
        if let Some(Ok(value)) = ledger.recall(key).as_ref().map(&read) {
            self.0.usage.lock().cache_hits += 1;
            return Ok(value);
        }
        let mut attempt = Attempt::first(request);
        let mut patience = Patience::default();
        let mut growth = 1;
        loop {
            let reasoning = if self.experience().reasons { REASONING_ROOM } else { 0 };
            attempt.room = (request.max_tokens.max(16) + reasoning).saturating_mul(growth);
            let reply = self.reply(&attempt, Caller { ledger, urgency }, &mut patience).await?;
            let (bad, cause) = match reply.answer.map(|answer| (read(&answer), answer)) {
                Ok((Ok(value), answer)) => {
                    ledger.remember(key, &answer);
                    if patience.bad_replies > 0 {
                        self.0.experience.lock().vain_repeats = 0;
                    }
                    return Ok(value);
                }
                Ok((Err(reason), _)) => {
                    let shown = json!({"reason": reason});
                    attempt.correction = Some(self.0.prompts.render("model/correction", shown)?);
                    (BadReply::Rejected, "its answers did not fit the question".to_owned())
                }
                Err(Flaw::Cut)
                    if growth == MOST_GROWTH && reply.tokens.output >= attempt.room.into() =>
                {
                    (BadReply::Endless, describe(Flaw::Cut, attempt.room))
                }
                Err(flaw) => {
                    if flaw == Flaw::Cut {
                        growth = (growth * 2).min(MOST_GROWTH);
                    }
                    (BadReply::Flawed(flaw), describe(flaw, attempt.room))
                }
            };
            self.0.usage.lock().failures += 1;
            if patience.bad_replies > 0 {
                self.0.experience.lock().vain_repeats += 1;
            }
            // The embedded model is slow and has no random faults, so it gets one more try.
            let has_had_its_tries = self.profile().embedded && patience.bad_replies > 0;
            if !patience.after_bad_reply(bad, self.experience()) || has_had_its_tries {
                return Err(self.unusable(cause));
            }
            attempt.vary = patience.bad_replies >= 2;
        }
    }

    /// Waits out passing faults until the model replies.
    async fn reply(
        &self,
        attempt: &Attempt,
        caller: Caller<'_>,
        patience: &mut Patience,
    ) -> Result<Reply, ModelError> {
        let mut adaptations = 0;
        let mut server_is_up = false;
        loop {
            let fault = match self.call(attempt, caller).await? {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            self.0.usage.lock().failures += 1;
            tracing::debug!(model = self.profile().name, %fault, "a model call failed");
            match fault {
                Fault::Adapted if adaptations < MOST_TRIES => adaptations += 1,
                Fault::Passing { kind: Outage::Failed, cause, .. } if server_is_up => {
                    return Err(self.unusable(format!("{cause}, though it answers other requests")));
                }
                Fault::Passing { kind, cause, retry_after } => {
                    let first_delay = self.0.first_delay;
                    match patience.after_outage(kind, retry_after, first_delay, self.experience()) {
                        Some(delay) => tokio::time::sleep(delay).await,
                        // One request that crashes the server must not pause its job for ever.
                        None if kind == Outage::Failed && self.probe(caller).await? => {
                            server_is_up = true;
                        }
                        None => return Err(self.unavailable(cause)),
                    }
                }
                Fault::Unusable(cause) => return Err(self.unusable(cause)),
                Fault::Adapted | Fault::Unavailable(_) => return Err(self.unavailable(fault)),
            }
        }
    }

    async fn probe(&self, caller: Caller<'_>) -> Result<bool, ModelError> {
        let body = self.0.prompts.render("model/probe", json!({}))?;
        let request =
            Request { prefix: "".into(), body, want: Want::choice(["yes"]), max_tokens: 16 };
        Ok(self.call(&Attempt::first(&request), caller).await?.is_ok())
    }

    /// One attempt, queued and paid for.
    async fn call(
        &self,
        attempt: &Attempt,
        Caller { ledger, urgency }: Caller<'_>,
    ) -> Result<Result<Reply, Fault>, OverBudget> {
        let Shared { profile, backend, gate, usage, experience, .. } = &*self.0;
        let permit = gate.enter(urgency, ledger.owner()).await;
        let input = generous_tokens(&backend.prompt_text(attempt));
        let reserved =
            profile.cost_of_call(Tokens { input, cached: 0, output: attempt.room.into() });
        ledger.reserve(reserved)?;
        let mut reservation = Reservation { ledger, usage, reserved, spent: reserved };
        let started = Instant::now();
        let result = backend.call(attempt).await;
        match &result {
            Ok(reply) => {
                reservation.spent = profile.cost_of_call(reply.tokens);
                gate.answered(&permit, started.elapsed(), reply.tokens);
                let mut experience = experience.lock();
                experience.replies += 1;
                experience.reasons |= reply.reasoned;
            }
            // The server may have finished the work, and charged for it.
            Err(Fault::Passing { kind: Outage::TimedOut, .. }) => gate.overloaded(&permit),
            Err(fault) => {
                reservation.spent = profile.cost_of_call(Tokens::default());
                if let Fault::Passing { kind: Outage::RateLimited, .. } = fault {
                    gate.overloaded(&permit);
                }
            }
        }
        Ok(result)
    }

    fn experience(&self) -> Experience {
        *self.0.experience.lock()
    }

    fn unusable(&self, cause: String) -> ModelError {
        ModelError::Unusable(format!("{} gave no answer: {cause}", self.profile().name))
    }

    fn unavailable(&self, cause: impl std::fmt::Display) -> ModelError {
        ModelError::Unavailable(format!("{} is unavailable: {cause}", self.profile().name))
    }
}

impl From<PromptError> for ModelError {
    fn from(error: PromptError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Model").field(&self.profile().name).finish()
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.usage.lock().spent += self.spent;
        self.ledger.settle(self.reserved, self.spent);
    }
}

fn describe(flaw: Flaw, room: u32) -> String {
    match flaw {
        Flaw::Cut => format!("its reply was cut short at the token limit of {room}"),
        Flaw::Refused => "it refused".into(),
        Flaw::Empty => "its reply was empty".into(),
        Flaw::Malformed => "its reply was not in the form asked for".into(),
        Flaw::PromptCut { context } => too_long(Some(context)),
    }
}
