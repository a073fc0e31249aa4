//! How commands reach the boards. Each is written once, against the REST API: that of the server
//! which holds the data folder if there is one, and otherwise the same routes in this process.
//!
//! ```text
//! let client = Client::connect(config)?;
//! let board: Value = client.get("/v1/boards/ID").await?;
//! ```

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{Cursor, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;

use anyhow::{Context, bail};
use axum::{Router, http};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tempfile::NamedTempFile;
use tower::ServiceExt;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Config;
use crate::agent::Agent;
use crate::api;
use crate::boards::new_secret;
use crate::files::Upload;

/// In the data folder, while a server holds it.
const DOOR_FILE: &str = "server.json";

#[derive(Clone)]
pub struct Client {
    door: Door,
    http: reqwest::Client,
    /// `None` when a server answers.
    routes: Option<Router>,
}

/// Where the API is, and a token for the operator that lasts as long as the process behind it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Door {
    address: SocketAddr,
    pub token: String,
}

impl Door {
    pub fn new(mut address: SocketAddr) -> Self {
        match address.ip() {
            ip if !ip.is_unspecified() => {}
            ip if ip.is_ipv4() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            _ => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        Self { address, token: new_secret() }
    }

    /// Tells commands where the server is, until the result is dropped. Only this user can read it.
    pub fn post(&self, folder: &Path) -> anyhow::Result<NamedTempFile> {
        // A killed server leaves one behind.
        let _ = fs::remove_file(folder.join(DOOR_FILE));
        let mut file =
            tempfile::Builder::new().prefix(DOOR_FILE).rand_bytes(0).tempfile_in(folder)?;
        file.as_file().lock()?;
        file.write_all(&serde_json::to_vec(self)?)?;
        Ok(file)
    }

    /// The lock shows that the server lives, so that no command calls whatever has its port now.
    fn find(folder: &Path) -> Option<Self> {
        let file = File::open(folder.join(DOOR_FILE)).ok()?;
        let live = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        serde_json::from_reader(file).ok().filter(|_| live)
    }
}

impl Client {
    pub fn connect(config: &Config) -> anyhow::Result<Self> {
        let (door, routes) = match Door::find(&config.data_dir) {
            Some(door) => (door, None),
            None => {
                let door = Door::new((Ipv4Addr::LOCALHOST, 0).into());
                let settings = api::Settings::for_operator(&door.token);
                (door, Some(api::router(Agent::new(config.open_boards()?), settings)))
            }
        };
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            // Plain HTTP needs no certificates, and a machine may have none.
            .tls_certs_only([])
            .build()?;
        Ok(Self { door, http, routes })
    }

    pub fn is_alone(&self) -> bool {
        self.routes.is_some()
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> anyhow::Result<T> {
        self.json(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn upload<T: DeserializeOwned>(&self, path: &str, form: Form) -> anyhow::Result<T> {
        self.json(self.request(Method::POST, path).multipart(form)).await
    }

    pub async fn delete(&self, path: &str) -> anyhow::Result<()> {
        self.send(self.request(Method::DELETE, path)).await.map(drop)
    }

    /// Every item of the paged list that a reply holds under `name`.
    pub async fn all<T: DeserializeOwned>(&self, path: &str, name: &str) -> anyhow::Result<Vec<T>> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let request = self.request(Method::GET, path).query(&[("cursor", &cursor)]);
            let page: HashMap<String, Box<RawValue>> = self.json(request).await?;
            let field = |name| page.get(name).map_or("null", |value| value.get());
            items.extend(serde_json::from_str::<Vec<T>>(field(name))?);
            cursor = serde_json::from_str(field("next_cursor"))?;
            if cursor.is_none() {
                return Ok(items);
            }
        }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("http://{}{path}", self.door.address);
        self.http.request(method, url).bearer_auth(&self.door.token)
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        let body = self.send(request).await?.bytes().await?;
        serde_json::from_slice(&body).context("the server is another release of weighin")
    }

    /// A reply that is a problem becomes an error, in the problem's own words.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let response = match &self.routes {
            Some(routes) => {
                let request = http::Request::<reqwest::Body>::try_from(request.build()?)?;
                let response = routes.clone().oneshot(request).await?;
                response.map(|body| reqwest::Body::wrap_stream(body.into_data_stream())).into()
            }
            None => request.send().await.with_context(|| {
                format!(
                    "the server that holds the data folder does not answer at {}",
                    self.door.address
                )
            })?,
        };
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem: Value = response.json().await.unwrap_or_default();
        bail!("{}", problem["detail"].as_str().unwrap_or(status.as_str()))
    }
}

/// A path under `/v1` from segments that a person typed.
pub fn path(segments: &[&dyn Display]) -> String {
    let mut url = Url::parse("http://localhost/v1").expect("the address is valid");
    // A URL drops these, which would lead to another route.
    let kept = |segment: String| {
        if ["", ".", ".."].contains(&&*segment) { format!("{segment:?}") } else { segment }
    };
    let segments = segments.iter().map(ToString::to_string).map(kept);
    url.path_segments_mut().expect("the address has a path").extend(segments);
    url.path().to_owned()
}

/// A form with the fields of a JSON object, less those that are null.
pub fn form(fields: &impl Serialize) -> anyhow::Result<Form> {
    let fields: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(fields)?)?;
    Ok(fields.into_iter().fold(Form::new(), |form, (name, value)| match value {
        Value::Null => form,
        Value::String(text) => form.text(name, text),
        other => form.text(name, other.to_string()),
    }))
}

/// Adds a file to a form. A folder goes as a ZIP file.
pub fn attach(form: Form, field: &'static str, path: &Path) -> anyhow::Result<Form> {
    let upload = if path.is_dir() { zipped(path)? } else { Upload::from_path(path)? };
    Ok(form.part(field, Part::bytes(upload.bytes).file_name(upload.name)))
}

fn zipped(folder: &Path) -> anyhow::Result<Upload> {
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for upload in Upload::from_folder(folder)? {
        zip.start_file(upload.name, stored)?;
        zip.write_all(&upload.bytes)?;
    }
    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    Ok(Upload::new(name, zip.finish()?.into_inner()))
}
