//! Which model is used, where its requests go, and with which key.

use weighin::model::{DEFAULT_EMBEDDED, ModelEnvironment, ModelSettings, Models, Prompts};

use crate::model_replies::{rated, score};
use crate::support::fake_model::{FakeModel, model_with};

fn models(
    configured: &[(&str, ModelSettings)],
    environment: ModelEnvironment,
) -> Result<Models, String> {
    let configured = configured.iter().map(|(name, it)| (name.to_string(), it.clone())).collect();
    let environment = ModelEnvironment { cache: Some("unused".into()), ..environment };
    Models::new(configured, &environment, &Prompts::built_in()).map_err(|error| error.to_string())
}

#[test]
fn the_environment_picks_the_default() {
    let pick = |key: Option<&str>, url: Option<&str>, model: Option<&str>| {
        let (api_key, base_url, model) =
            (key.map(Into::into), url.map(Into::into), model.map(Into::into));
        let models =
            models(&[], ModelEnvironment { api_key, base_url, model, ..Default::default() })?;
        let profile = models.default().profile();
        Ok::<_, String>((profile.name.clone(), profile.embedded, profile.price.is_some()))
    };
    let url = Some("http://127.0.0.1:1/v1");
    assert_eq!(pick(None, None, None), Ok((DEFAULT_EMBEDDED.into(), true, false)));
    assert_eq!(pick(None, None, Some("a/b")), Ok(("a/b".into(), true, false)));
    assert_eq!(
        pick(Some("key"), None, Some("embedded")),
        Ok((DEFAULT_EMBEDDED.into(), true, false))
    );
    assert_eq!(pick(Some("key"), None, None), Ok(("gpt-4.1-mini".into(), false, true)));
    assert_eq!(pick(None, url, Some("a/b")), Ok(("a/b".into(), false, false)));
    assert!(pick(None, url, None).unwrap_err().contains("WEIGHIN_MODEL"));
    assert!(pick(None, None, Some("gpt-4o")).unwrap_err().contains("OPENAI_API_KEY"));
    assert!(pick(None, Some("localhost:8080"), Some("m")).unwrap_err().contains("http://"));
}

#[tokio::test]
async fn the_environments_key_goes_only_to_the_environments_server() {
    let usual = FakeModel::start(|_| rated(1)).await;
    let other = FakeModel::start(|_| rated(2)).await;
    let environment = ModelEnvironment {
        api_key: Some("key".into()),
        base_url: Some(usual.url.clone()),
        model: Some("big".into()),
        ..Default::default()
    };
    let models = models(&[("small", other.settings())], environment).unwrap();
    assert_eq!(score(models.default(), "a").await, Ok(1));
    assert_eq!(score(models.named("small").unwrap(), "a").await, Ok(2));
    assert_eq!(usual.calls()[0].headers["authorization"], "Bearer key");
    assert_eq!(usual.calls()[0].body["model"], "big");
    assert!(!other.calls()[0].headers.contains_key("authorization"));
    assert!(models.named("huge").unwrap_err().to_string().contains("big, small"));
}

#[tokio::test]
async fn azure_is_addressed_by_deployment() {
    let server = FakeModel::start(|_| rated(1)).await;
    let model = model_with(&ModelSettings {
        base_url: Some(server.url.replace("/v1", "/")),
        api_key: Some("key".into()),
        api_version: Some("2024-10-21".into()),
        ..server.settings()
    });
    assert_eq!(score(&model, "a").await, Ok(1));
    let call = &server.calls()[0];
    assert_eq!(call.uri, "/openai/deployments/fake/chat/completions?api-version=2024-10-21");
    assert_eq!(call.headers["api-key"], "key");
}
