//! Gets a model's files into the cache, once.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode, Url};
use tokio::io::AsyncWriteExt;

use super::llama::Config;
use super::quantise::{self, CONFIG, SHARD_INDEX, TOKENIZER, TOKENIZER_CONFIG};
use crate::domain::Digest;
use crate::model::backend::Progress;
use crate::model::{Preparing, install_crypto};

const HUB: &str = "https://huggingface.co";
/// The hub serves large files from hosts under these.
const HUB_DOMAINS: [&str; 2] = [".huggingface.co", ".hf.co"];

pub(super) enum Source {
    Hub { hub: Url, repository: String },
    Folder { path: PathBuf, fingerprint: Digest },
}

impl Source {
    pub fn new(id: &str, hub: Option<&str>) -> Result<Self, String> {
        if let Ok(entries) = fs::read_dir(id) {
            let describe = |entry: fs::DirEntry| {
                let file = fs::metadata(entry.path()).ok()?;
                Some(format!("{:?} {} {:?}", entry.file_name(), file.len(), file.modified().ok()))
            };
            let fingerprint = Digest::of(entries.flatten().filter_map(describe).sorted());
            return Ok(Self::Folder { path: id.into(), fingerprint });
        }
        if !id.split_once('/').is_some_and(|(owner, name)| is_plain(owner) && is_plain(name)) {
            return Err("this is neither a folder nor a repository such as OWNER/NAME; for a \
                        hosted model, set OPENAI_API_KEY or OPENAI_BASE_URL"
                .into());
        }
        let hub = Url::parse(hub.unwrap_or(HUB)).map_err(|_| "HF_ENDPOINT is not a URL")?;
        Ok(Self::Hub { hub, repository: id.to_owned() })
    }

    pub fn cache_name(&self) -> String {
        match self {
            Self::Hub { repository, .. } => repository.replace('/', "--"),
            Self::Folder { fingerprint, .. } => format!("local-{fingerprint}"),
        }
    }
}

/// Makes `folder` hold the quantised model. It appears whole or not at all.
pub(super) async fn install(source: &Source, folder: &Path, progress: Progress) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let lock = lock(&folder.with_added_extension("lock")).await.with_context(|| {
        format!("cannot write to {}; set WEIGHIN_CACHE_DIR to another folder", folder.display())
    })?;
    if folder.exists() {
        return Ok(());
    }
    // Whole files left here by an interrupted run are used again.
    let work = folder.with_added_extension("partial");
    let built = work.join("built");
    fs::create_dir_all(&built)?;
    let files = match source {
        Source::Folder { path, .. } => path.clone(),
        Source::Hub { hub, repository } => {
            let download = Download::new(hub, repository, &work)?;
            download.model(&progress).await.with_context(|| {
                format!("cannot download it from {}", hub.origin().ascii_serialization())
            })?;
            work.clone()
        }
    };
    let folder = folder.to_owned();
    tokio::task::spawn_blocking(move || {
        let _lock = lock;
        let outcome = quantise::convert(&files, &built, &*progress)
            .and_then(|()| Ok(fs::rename(&built, &folder)?))
            .with_context(|| format!("cannot quantise it into {}", folder.display()));
        outcome.and(fs::remove_dir_all(&work).map_err(Into::into))
    })
    .await?
}

async fn lock(path: &Path) -> std::io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = File::create(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(200)).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

struct Download<'a> {
    client: Client,
    base: String,
    into: &'a Path,
}

impl<'a> Download<'a> {
    fn new(hub: &Url, repository: &str, into: &'a Path) -> Result<Self> {
        let origin = hub.origin();
        let within_the_hub = Policy::custom(move |redirect| {
            let host = redirect.url().host_str().map(|host| format!(".{host}")).unwrap_or_default();
            let is_hub = redirect.url().origin() == origin
                || HUB_DOMAINS.iter().any(|domain| host.ends_with(domain));
            if is_hub && redirect.previous().len() < 10 {
                redirect.follow()
            } else {
                redirect.stop()
            }
        });
        install_crypto();
        let client = Client::builder()
            .redirect(within_the_hub)
            .connect_timeout(Duration::from_secs(30))
            .read_timeout(Duration::from_secs(300))
            .build()?;
        let base = format!("{}/{repository}/resolve/main", hub.as_str().trim_end_matches('/'));
        Ok(Self { client, base, into })
    }

    async fn model(&self, progress: &Progress) -> Result<()> {
        for name in [CONFIG, TOKENIZER, TOKENIZER_CONFIG] {
            self.file(name, &|_| {}).await?;
        }
        // Refuse a model that cannot run before fetching gigabytes of it.
        Config::read(self.into)?;
        let index = self.get(SHARD_INDEX).await?;
        if index.status().is_success() {
            self.save(index, SHARD_INDEX, &|_| {}).await?;
        }
        for name in quantise::shards(self.into)? {
            self.file(&name, &**progress).await?;
        }
        Ok(())
    }

    async fn file(&self, name: &str, progress: &(dyn Fn(Preparing) + Sync)) -> Result<()> {
        if self.into.join(name).exists() {
            return Ok(());
        }
        let response = self.get(name).await?;
        match response.status() {
            StatusCode::OK => self.save(response, name, progress).await,
            status if status.is_redirection() => bail!("{name} redirects away from the hub"),
            status => bail!(
                "{name} gave {status}; check the name, or put the model in a folder and name that"
            ),
        }
    }

    async fn get(&self, name: &str) -> reqwest::Result<Response> {
        let sent = self.client.get(format!("{}/{name}", self.base)).send().await;
        sent.map_err(reqwest::Error::without_url)
    }

    async fn save(
        &self,
        mut response: Response,
        name: &str,
        progress: &(dyn Fn(Preparing) + Sync),
    ) -> Result<()> {
        let unfinished = self.into.join("unfinished");
        let mut file = tokio::fs::File::create(&unfinished).await?;
        let (mut bytes, length) = (0, response.content_length().unwrap_or(0));
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            file.write_all(&chunk).await?;
            bytes += chunk.len() as u64;
            progress(Preparing::Downloading { bytes, of: length.max(bytes) });
        }
        file.flush().await?;
        Ok(fs::rename(unfinished, self.into.join(name))?)
    }
}

/// Safe as one part of a path or a URL.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
