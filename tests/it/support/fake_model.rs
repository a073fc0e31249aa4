//! An OpenAI-compatible server on loopback, whose replies come from a closure.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use weighin::model::{Model, ModelEnvironment, ModelSettings, Prompts};

/// Stops when dropped.
pub struct FakeModel {
    /// Ends in `/v1`, as `OPENAI_BASE_URL` does.
    pub url: String,
    shared: Arc<Shared>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

/// One request, as the server received it.
#[derive(Clone, Debug)]
pub struct Call {
    /// How many came before it.
    pub number: usize,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
    delay: Duration,
}

/// Tokens are counted as four bytes each, over messages, tools and schemas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub in_flight: usize,
    pub most_in_flight: usize,
}

struct Shared {
    handler: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    calls: Mutex<Vec<Call>>,
    totals: Mutex<Totals>,
}

impl FakeModel {
    pub async fn start(handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared {
            handler: Box::new(handler),
            calls: Mutex::default(),
            totals: Mutex::default(),
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let app = axum::Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        let (stop, stopped) = tokio::sync::oneshot::channel();
        let server = axum::serve(listener, app.with_state(shared.clone()));
        tokio::spawn(server.with_graceful_shutdown(async { _ = stopped.await }).into_future());
        Self { url, shared, _stop: stop }
    }

    /// Settings that reach this server and retry with hardly a wait.
    pub fn settings(&self) -> ModelSettings {
        assert!(self.url.starts_with("http://127.0.0.1:"));
        ModelSettings {
            base_url: Some(self.url.clone()),
            retry_millis: Some(1),
            timeout_millis: NonZeroU32::new(60_000),
            ..ModelSettings::default()
        }
    }

    /// A client for this server, named `fake`.
    pub fn model(&self) -> Model {
        model_with(&self.settings())
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().unwrap().clone()
    }

    pub fn totals(&self) -> Totals {
        *self.shared.totals.lock().unwrap()
    }
}

pub fn model_with(settings: &ModelSettings) -> Model {
    Model::new("fake", settings, &ModelEnvironment::default(), &Prompts::built_in()).unwrap()
}

impl Call {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The request's prefix.
    pub fn system(&self) -> &str {
        self.first("system")
    }

    /// The request's body.
    pub fn user(&self) -> &str {
        self.first("user")
    }

    /// The schema that the answer must follow, or null.
    pub fn schema(&self) -> &Value {
        &self.body["response_format"]["json_schema"]["schema"]
    }

    /// The options, if a choice is wanted.
    pub fn options(&self) -> Option<Vec<&str>> {
        let fields = self.schema()["properties"].as_object().filter(|fields| fields.len() == 1)?;
        fields.get("answer")?["enum"].as_array()?.iter().map(Value::as_str).collect()
    }

    pub fn tool_names(&self) -> Vec<&str> {
        self.tools().filter_map(|tool| tool["name"].as_str()).collect()
    }

    fn tools(&self) -> impl Iterator<Item = &Value> {
        self.body["tools"].as_array().into_iter().flatten().map(|tool| &tool["function"])
    }

    fn first(&self, role: &str) -> &str {
        let message = self.messages().iter().find(|message| message["role"] == role);
        message.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }

    pub fn input_tokens(&self) -> u64 {
        let messages: u64 = self.messages().iter().map(message_tokens).sum();
        messages + tokens(&self.body["tools"]) + tokens(self.schema())
    }

    fn check(&self) -> Result<(), String> {
        let tools = self.tools().filter(|tool| tool["strict"] == true);
        let schemas = tools.map(|tool| &tool["parameters"]).chain([self.schema()]);
        schemas.filter(|schema| !schema.is_null()).try_for_each(check_strict)?;
        let calls = self.messages().iter().filter_map(|it| it["tool_calls"].as_array()).flatten();
        let mut unanswered =
            calls.filter(|call| !self.messages().iter().any(|it| it["tool_call_id"] == call["id"]));
        unanswered.next().map_or(Ok(()), |call| Err(format!("no result for call {}", call["id"])))
    }
}

impl Reply {
    pub fn text(content: impl Into<String>) -> Self {
        Self::message(json!({"content": content.into()}), "stop")
    }

    pub fn json(value: Value) -> Self {
        Self::text(value.to_string())
    }

    pub fn choice(option: &str) -> Self {
        Self::json(json!({"answer": option}))
    }

    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::tools([(name, arguments)])
    }

    pub fn tools<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let call = |(number, (name, arguments)): (usize, (&str, Value))| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"id": format!("call_{number}"), "type": "function", "function": function})
        };
        let calls: Value = calls.into_iter().enumerate().map(call).collect();
        Self::message(json!({"content": null, "tool_calls": calls}), "tool_calls")
    }

    /// A reply that ran into the token limit.
    pub fn cut(content: &str) -> Self {
        Self::message(json!({"content": content}), "length")
    }

    pub fn refusal() -> Self {
        Self::message(json!({"content": null, "refusal": "I can't help with that."}), "stop")
    }

    pub fn status(status: u16) -> Self {
        Self::error(status, "error", "Something went wrong.")
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, json!({"error": {"message": message, "type": code, "code": code}}))
    }

    /// Any body at all. A string is sent as it is.
    pub fn raw(status: u16, body: Value) -> Self {
        let status = StatusCode::from_u16(status).unwrap();
        Self { status, headers: HeaderMap::new(), body, delay: Duration::ZERO }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Value)) -> Self {
        change(&mut self.body);
        self
    }

    fn message(mut message: Value, finish_reason: &str) -> Self {
        message["role"] = "assistant".into();
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        Self::raw(200, json!({"id": "fake", "object": "chat.completion", "choices": [choice]}))
    }
}

/// Applies OpenAI's rules for strict schemas.
pub fn check_strict(schema: &Value) -> Result<(), String> {
    if schema["type"] != "object" || schema.get("anyOf").is_some() {
        return Err("the root must be an object".into());
    }
    check_node(schema, 1)
}

fn check_node(schema: &Value, depth: usize) -> Result<(), String> {
    let banned = ["oneOf", "allOf", "not", "if", "$ref", "prefixItems", "default", "format"];
    if let Some(keyword) = banned.iter().find(|keyword| schema.get(keyword).is_some()) {
        return Err(format!("{keyword} is not permitted"));
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().try_for_each(|choice| check_node(choice, depth));
    }
    let kind = schema.get("type").ok_or("every schema needs a type")?.to_string();
    if depth > 10 || schema["enum"].as_array().is_some_and(|values| values.len() > 1000) {
        return Err("the schema is too large".into());
    }
    if kind.contains("array") {
        check_node(&schema["items"], depth + 1)?;
    }
    if kind.contains("object") {
        let fields = schema["properties"].as_object().ok_or("an object needs properties")?;
        if schema["additionalProperties"] != false {
            return Err("additionalProperties must be false".into());
        }
        for (name, field) in fields {
            if !schema["required"].as_array().is_some_and(|names| names.contains(&json!(name))) {
                return Err(format!("{name} must be required"));
            }
            check_node(field, depth + 1)?;
        }
    }
    Ok(())
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let call = {
        let mut calls = shared.calls.lock().unwrap();
        let call = Call { number: calls.len(), uri, headers, body };
        calls.push(call.clone());
        call
    };
    let _in_flight = InFlight::begin(&shared);
    let mut reply = match call.check() {
        _ if !call.uri.path().ends_with("/chat/completions") => Reply::status(404),
        Ok(()) => (shared.handler)(&call),
        // Not a parameter's name, or the client would quietly fall back to a looser form.
        Err(fault) => Reply::error(400, "invalid_schema_or_messages", &fault),
    };
    if let Some(message) = reply.body.pointer("/choices/0/message") {
        let (input, output) = (call.input_tokens(), message_tokens(message));
        if reply.body.get("usage").is_none() {
            reply.body["usage"] = json!({"prompt_tokens": input, "completion_tokens": output});
        }
        let mut totals = shared.totals.lock().unwrap();
        totals.input_tokens += input;
        totals.output_tokens += output;
    }
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }
    match reply.body {
        Value::String(text) => (reply.status, reply.headers, text).into_response(),
        body => (reply.status, reply.headers, axum::Json(body)).into_response(),
    }
}

struct InFlight<'a>(&'a Shared);

impl<'a> InFlight<'a> {
    fn begin(shared: &'a Shared) -> Self {
        let mut totals = shared.totals.lock().unwrap();
        totals.calls += 1;
        totals.in_flight += 1;
        totals.most_in_flight = totals.most_in_flight.max(totals.in_flight);
        Self(shared)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.totals.lock().unwrap().in_flight -= 1;
    }
}

fn message_tokens(message: &Value) -> u64 {
    tokens(&message["content"]) + tokens(&message["tool_calls"])
}

fn tokens(value: &Value) -> u64 {
    let bytes = match value {
        Value::Null => 0,
        Value::String(text) => text.len(),
        other => other.to_string().len(),
    };
    bytes.div_ceil(4) as u64
}
