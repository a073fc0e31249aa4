//! The configured models, and which is the default.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{
    DEFAULT_EMBEDDED, Model, ModelEnvironment, ModelSettings, Prompts, SettingsError, embedded,
    openai,
};

/// Names the default embedded model, even when a server is set up.
const EMBEDDED: &str = "embedded";
const DEFAULT_HOSTED: &str = "gpt-4.1-mini";

#[derive(Clone, Debug)]
pub struct Models {
    default: Model,
    named: BTreeMap<String, Model>,
}

impl Models {
    /// Nothing is contacted or loaded until a model is asked.
    pub fn new(
        mut configured: BTreeMap<String, ModelSettings>,
        environment: &ModelEnvironment,
        prompts: &Prompts,
    ) -> Result<Self, SettingsError> {
        let default = default_name(&configured, environment)?;
        configured.entry(default.clone()).or_insert_with(|| ModelSettings {
            model: (default != EMBEDDED).then(|| default.clone()),
            embedded: default == EMBEDDED || !environment.names_a_server(),
            ..ModelSettings::default()
        });
        let build = |(name, settings): (String, ModelSettings)| {
            let model = Model::new(&name, &settings, environment, prompts)?;
            Ok((name, model))
        };
        let named: BTreeMap<_, _> = configured.into_iter().map(build).try_collect()?;
        Ok(Self { default: named[&default].clone(), named })
    }

    pub fn default(&self) -> &Model {
        &self.default
    }

    pub fn named(&self, name: &str) -> Result<&Model, SettingsError> {
        let by_profile = || self.all().find(|model| model.profile().name == name);
        self.named.get(name).or_else(by_profile).ok_or_else(|| SettingsError::Unknown {
            name: name.to_owned(),
            known: self.named.keys().join(", "),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Model> {
        self.named.values()
    }
}

impl From<Model> for Models {
    fn from(model: Model) -> Self {
        Self { named: [(model.profile().name.clone(), model.clone())].into(), default: model }
    }
}

impl Model {
    pub fn new(
        name: &str,
        settings: &ModelSettings,
        environment: &ModelEnvironment,
        prompts: &Prompts,
    ) -> Result<Self, SettingsError> {
        let invalid = |problem| SettingsError::Invalid { model: name.to_owned(), problem };
        let id = settings.model.as_deref().unwrap_or(if settings.embedded {
            DEFAULT_EMBEDDED
        } else {
            name
        });
        let set_up = if settings.embedded { embedded::set_up } else { openai::set_up };
        let (mut profile, backend) = set_up(id, settings, environment, prompts).map_err(invalid)?;
        if !["default", EMBEDDED].contains(&name) {
            profile.name = name.to_owned();
        }
        Ok(Self::assemble(profile, backend, settings, prompts))
    }
}

fn default_name(
    configured: &BTreeMap<String, ModelSettings>,
    environment: &ModelEnvironment,
) -> Result<String, SettingsError> {
    let listed = configured.keys().find(|name| *name == "default").or(configured.keys().next());
    match environment.model.as_ref().or(listed) {
        Some(name) => Ok(name.clone()),
        None if environment.base_url.is_some() => Err(SettingsError::NoModelNamed),
        None if environment.api_key.is_some() => Ok(DEFAULT_HOSTED.into()),
        None => Ok(EMBEDDED.into()),
    }
}
