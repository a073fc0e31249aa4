//! The back end that runs a small Llama-architecture model in this process.

mod answer;
mod decode;
mod fetch;
mod llama;
mod memory;
mod quantise;
mod speed;
mod vocabulary;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use async_trait::async_trait;
use tokio::sync::{OnceCell, oneshot};

use self::decode::Engine;
use self::fetch::Source;
use self::speed::Timings;
use super::backend::{Attempt, Backend, Fault, Progress, Reply};
use super::{ModelEnvironment, ModelSettings, Preparing, Profile, Prompts, Speed, Want};

pub const DEFAULT_EMBEDDED: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const USUAL_CONTEXT: u32 = 8192;

struct Embedded {
    source: Source,
    /// Where its quantised weights are kept.
    folder: PathBuf,
    context: u32,
    prompts: Prompts,
    /// The way to the model's thread, which ends when this is dropped.
    jobs: OnceCell<mpsc::Sender<Job>>,
}

type Job = (Attempt, oneshot::Sender<Result<Reply, Fault>>);

pub(super) fn set_up(
    id: &str,
    settings: &ModelSettings,
    environment: &ModelEnvironment,
    prompts: &Prompts,
) -> Result<(Profile, Box<dyn Backend>), String> {
    let source = Source::new(id, environment.hub_url.as_deref())?;
    let cache = environment.cache.clone().or_else(|| Some(dirs::cache_dir()?.join("weighin")));
    let cache = cache.ok_or("set WEIGHIN_CACHE_DIR to a folder for the embedded model")?;
    let profile = Profile {
        name: id.to_owned(),
        context_tokens: settings.context_tokens.map_or(USUAL_CONTEXT, NonZeroU32::get),
        price: settings.price,
        concurrency: 1,
        speed: settings.speed,
        embedded: true,
    };
    let backend = Embedded {
        folder: cache.join("models").join(source.cache_name()),
        source,
        context: profile.context_tokens,
        prompts: prompts.clone(),
        jobs: OnceCell::new(),
    };
    Ok((profile, Box::new(backend)))
}

#[async_trait]
impl Backend for Embedded {
    fn revision(&self) -> String {
        self.source.cache_name()
    }

    async fn prepare(&self, progress: Progress) -> Result<(), String> {
        self.jobs(progress).await.map(|_| ())
    }

    fn speed(&self) -> Speed {
        Timings::load(&self.folder).speed()
    }

    fn prompt_text(&self, attempt: &Attempt) -> String {
        let request = &attempt.request;
        let more = match &request.want {
            Want::Choice(_) | Want::Json(_) => String::new(),
            tools @ Want::Tools { .. } => serde_json::json!(tools).to_string(),
        };
        let correction = attempt.correction.as_deref().unwrap_or_default();
        format!("system {}\nuser {}{more}{correction}\nassistant\n", request.prefix, request.body)
    }

    async fn call(&self, attempt: &Attempt) -> Result<Reply, Fault> {
        let jobs = self.jobs(std::sync::Arc::new(|_| {})).await.map_err(Fault::Unavailable)?;
        let (reply_to, reply) = oneshot::channel();
        // If the thread is gone, the job is dropped and the wait below fails.
        let _ = jobs.send((attempt.clone(), reply_to));
        reply.await.map_err(|_| Fault::Unavailable("it crashed; restart weighin".into()))?
    }
}

impl Embedded {
    async fn jobs(&self, progress: Progress) -> Result<&mpsc::Sender<Job>, String> {
        let started = self.jobs.get_or_try_init(|| self.start(progress)).await;
        started.map_err(|error| format!("{error:#}"))
    }

    async fn start(&self, progress: Progress) -> anyhow::Result<mpsc::Sender<Job>> {
        fetch::install(&self.source, &self.folder, progress.clone()).await?;
        progress(Preparing::Loading);
        let (folder, context, prompts) = (self.folder.clone(), self.context, self.prompts.clone());
        let (tell, loaded) = oneshot::channel();
        std::thread::Builder::new().name("embedded-model".into()).spawn(
            move || match Engine::load(&folder, context as usize) {
                Ok(engine) => {
                    let (jobs, queue) = mpsc::channel();
                    let _ = tell.send(Ok(jobs));
                    serve(engine, &folder, &prompts, queue);
                }
                Err(error) => {
                    let advice =
                        format!("cannot load {}; delete it to start afresh", folder.display());
                    let _ = tell.send(Err(error.context(advice)));
                }
            },
        )?;
        loaded.await?
    }
}

fn serve(mut engine: Engine, folder: &Path, prompts: &Prompts, queue: mpsc::Receiver<Job>) {
    for (attempt, reply_to) in queue {
        let reply = answer::answer(&mut engine, prompts, &attempt, &|| reply_to.is_closed());
        engine.timings.save(folder);
        let _ = reply_to.send(reply);
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::Unavailable(format!("{error:#}"))
    }
}
