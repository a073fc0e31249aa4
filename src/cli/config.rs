//! The configuration file. `config/weighin.toml` shows every key.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use figment::Figment;
use figment::error::Kind;
use figment::providers::{Format, Toml};
use serde::Deserialize;

use super::page_settings::PageSettings;
use crate::api::WebhookSettings;
use crate::boards::{Boards, Spending, TargetSettings, Targets};
use crate::model::{ModelEnvironment, ModelSettings, Models, Prompts};

const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(30_000).unwrap();

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data_dir: PathBuf,
    /// A folder whose files replace the built-in prompts of the same path.
    pub prompts: Option<PathBuf>,
    /// The default model, unless `WEIGHIN_MODEL` names another.
    pub model: Option<String>,
    pub listen: SocketAddr,
    pub models: BTreeMap<String, ModelSettings>,
    pub page: PageSettings,
    pub spending: Spending,
    /// The applications that suites may test.
    pub targets: BTreeMap<String, TargetSettings>,
    /// For each token.
    pub requests_per_minute: NonZeroU32,
    pub webhooks: Vec<WebhookSettings>,
    pub chat: crate::chat::Settings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data_dir: dirs::data_local_dir().unwrap_or_default().join("weighin"),
            prompts: None,
            model: None,
            listen: (Ipv4Addr::LOCALHOST, 8787).into(),
            models: BTreeMap::new(),
            page: PageSettings::default(),
            spending: Spending::default(),
            targets: BTreeMap::new(),
            requests_per_minute: REQUESTS_PER_MINUTE,
            webhooks: Vec::new(),
            chat: Default::default(),
        }
    }
}

impl Config {
    pub fn usual_path() -> Option<PathBuf> {
        dirs::config_dir().map(|folder| folder.join("weighin/config.toml"))
    }

    pub fn load(path: Option<&Path>, data_dir: Option<PathBuf>) -> anyhow::Result<Self> {
        let usual = Self::usual_path().filter(|path| path.exists());
        let mut config = match path.or(usual.as_deref()) {
            Some(path) => Figment::from(Toml::file_exact(path))
                .extract()
                .map_err(plainly)
                .with_context(|| format!("in {}", path.display()))?,
            None => Self::default(),
        };
        config.data_dir = data_dir.unwrap_or(config.data_dir);
        Ok(config)
    }

    /// For the server. Commands use [`Client`](super::client::Client), so that they work beside one.
    pub fn models(&self) -> anyhow::Result<(Models, Prompts)> {
        let prompts = Prompts::load(self.prompts.as_deref())?;
        let mut environment = ModelEnvironment::from_process();
        environment.model = environment.model.or_else(|| self.model.clone());
        Ok((Models::new(self.models.clone(), &environment, &prompts)?, prompts))
    }

    pub fn open_boards(&self) -> anyhow::Result<Boards> {
        let (models, prompts) = self.models()?;
        let mut spending = self.spending.clone();
        spending.accounts.extend(self.chat.daily_caps());
        let targets = Targets::new(&self.targets, |name| std::env::var(name).ok())?;
        Ok(Boards::open(&self.data_dir, models, prompts, spending)?.testing(targets))
    }
}

/// Without the library's name for its profile, and its second mention of the file.
fn plainly(error: figment::Error) -> anyhow::Error {
    let cause = match &error.kind {
        Kind::UnknownField(_, keys) => {
            format!("there is no such key. The keys are {}", keys.join(", "))
        }
        other => other.to_string().trim_end().to_owned(),
    };
    match error.path.join(".").as_str() {
        "" => anyhow!(cause),
        key => anyhow!("{key}: {cause}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_example_is_real() {
        let example = include_str!("../../config/weighin.toml");
        let uncommented = itertools::join(
            example.lines().map(|line| {
                line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line)
            }),
            "\n",
        );
        let config: Config = Figment::from(Toml::string(&uncommented)).extract().unwrap();
        assert_eq!(config.listen, Config::default().listen);
        assert_eq!(config.spending.allowance, Spending::default().allowance);
    }
}
