//! The applications that may be tested. Only the configuration can name an address.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use serde_json::Value;

use super::{SuiteError, Target};
use crate::domain::same_name;

/// One `[targets.NAME]` table. `docs/suites.md` describes each setting.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSettings {
    pub purpose: String,
    pub audience: String,
    /// With `model`, the base URL of an OpenAI-compatible server.
    pub url: String,
    pub model: Option<String>,
    pub system_prompt: Option<String>,
    pub method: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// A table, or JSON in a string. `{{question}}` is filled in within its strings.
    pub body: Option<Value>,
    pub answer_path: Option<String>,
    pub citations_path: Option<String>,
    /// The environment variable that holds the secret.
    pub secret_env: Option<String>,
    /// The header that carries the secret as it is. By default it goes as a bearer token.
    pub secret_header: Option<String>,
    pub concurrency: Option<NonZeroUsize>,
    pub timeout_millis: Option<NonZeroU32>,
    /// The first wait after a failed request. Later ones double.
    pub retry_millis: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Targets(Vec<Target>);

impl Targets {
    /// Nothing is contacted. A secret that `variable` lacks is reported when its target is asked.
    pub fn new(
        configured: &BTreeMap<String, TargetSettings>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, SuiteError> {
        let build = |(name, settings): (&String, &TargetSettings)| {
            let secret = settings.secret_env.as_deref().and_then(&variable);
            Target::new(name, settings, secret)
                .map_err(|problem| SuiteError::Invalid(format!("target {name}: {problem}")))
        };
        configured.iter().map(build).collect::<Result<_, _>>().map(Self)
    }

    pub fn named(&self, name: &str) -> Result<&Target, SuiteError> {
        let exact = self.all().find(|target| target.info().name == name);
        exact.or_else(|| self.all().find(|it| same_name(&it.info().name, name))).ok_or_else(|| {
            let known = self.all().map(|target| target.info().name.clone()).collect();
            SuiteError::Unknown { what: "configured target", name: name.to_owned(), known }
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Target> {
        self.0.iter()
    }
}
