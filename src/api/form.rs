//! Bodies that come as JSON or as a multipart form with files, and what stands for a file in JSON.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::{Operation, ReferenceOr};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::extract::Body;
use super::problem::{Problem, Result};
use crate::boards::{self, Error};
use crate::files::{Table, Upload};

pub enum JsonOrForm<T> {
    Json(T),
    Form(Form),
}

/// Each part's name, with its contents. A plain field is an upload named after itself.
pub struct Form(Vec<(String, Upload)>);

/// JSON objects, kept as typed so that a long numeric id loses no digit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Rows(
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")] Vec<Box<RawValue>>,
);

impl Rows {
    pub fn table(&self, name: &str) -> boards::Result<Table> {
        Ok(Table::from_json(name, &self.0)?)
    }

    pub fn given(&self, name: &str) -> boards::Result<Option<Table>> {
        (!self.0.is_empty()).then(|| self.table(name)).transpose()
    }
}

/// A document of a knowledge base, as plain text or Markdown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextDocument {
    name: String,
    text: String,
}

impl TextDocument {
    pub fn upload(&self) -> Upload {
        Upload::new(&self.name, self.text.as_str())
    }
}

impl Form {
    /// Removes the parts with this name.
    pub fn take(&mut self, name: &str) -> Vec<Upload> {
        self.0.extract_if(.., |(part, _)| part == name).map(|(_, upload)| upload).collect()
    }

    /// As [`Form::take`], where there may be only one.
    pub fn take_one(&mut self, name: &str) -> boards::Result<Option<Upload>> {
        let one = self.take(name).into_iter().at_most_one();
        one.map_err(|_| Error::Invalid(format!("`{name}` takes one file. Join them into one")))
    }

    /// Reads the parts that are left as the fields of `T`. A list of names may be typed as `a,b`.
    pub fn parse<T: DeserializeOwned + JsonSchema>(self) -> boards::Result<T> {
        let schema = schemars::schema_for!(T).to_value();
        let field = |(name, upload): (String, Upload)| {
            let text = String::from_utf8_lossy(&upload.bytes);
            let kind = &schema["properties"][&name]["type"];
            let is = |wanted| kind == wanted || kind[0] == wanted;
            let value = match serde_json::from_str::<Value>(&text) {
                _ if is("string") => text.into(),
                Ok(value) if value.is_array() || !is("array") => value,
                _ if is("array") => text.split(',').map(str::trim).collect(),
                _ => text.into(),
            };
            (name, value)
        };
        // A browser sends a field that was left blank.
        let given = self.0.into_iter().filter(|(_, upload)| !upload.bytes.is_empty());
        T::deserialize(given.map(field).collect::<Value>())
            .map_err(|error| Error::Invalid(format!("in the form: {error}")))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonOrForm<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        if !request
            .headers()
            .get(header::CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"))
        {
            return Ok(Self::Json(Body::from_request(request, state).await?.0));
        }
        let mut multipart = Multipart::from_request(request, state)
            .await
            .map_err(|why| Problem::rejected(why.status(), why.body_text()))?;
        let broken = |why: axum::extract::multipart::MultipartError| {
            Problem::rejected(why.status(), why.body_text())
        };
        let mut parts = Vec::new();
        while let Some(part) = multipart.next_field().await.map_err(broken)? {
            let name = part.name().unwrap_or_default().to_owned();
            let file_name = part.file_name().unwrap_or(&name).to_owned();
            parts.push((name, Upload::new(file_name, part.bytes().await.map_err(broken)?)));
        }
        Ok(Self::Form(Form(parts)))
    }
}

impl<T: JsonSchema> OperationInput for JsonOrForm<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Body::<T>::operation_input(context, operation);
        let mut fields = json!({"file": {"type": "string", "format": "binary"}});
        let schema = schemars::schema_for!(T).to_value();
        // Lists come as files.
        for (name, field) in schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, field)| field["type"] != "array")
        {
            let description = field["description"].as_str().unwrap_or_default();
            fields[name] = json!({"type": "string", "description": description, "default": ""});
        }
        let form = json!({"schema": {"type": "object", "properties": fields}});
        if let Some(ReferenceOr::Item(body)) = &mut operation.request_body {
            let form = serde_json::from_value(form).expect("this is a media type object");
            body.content.insert("multipart/form-data".to_owned(), form);
        }
    }
}
