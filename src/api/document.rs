//! The OpenAPI document, with what all routes have in common, and the page that shows it.

use aide::axum::ApiRouter;
use aide::openapi::OpenApi;
use aide::swagger::Swagger;
use axum::body::Bytes;
use axum::http::header;
use axum::response::Html;
use axum::{Router, routing};
use itertools::Itertools;
use serde_json::{Value, json};

use super::App;
use super::extract::SECURITY;
use super::idempotency::{KEY_HEADER, MAX_KEY_BYTES};
use super::problem::Problem;

const DESCRIPTION: &str = "Scores text with language models, and lets people steer the scores. A \
    list that has more gives a `next_cursor`. Every error is an RFC 9457 problem with a stable \
    `code`.";

/// The page is one file, and the browser lets it reach nothing but this server.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src \
    'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'";

/// Adds `/openapi.json` and `/docs` to the routes that they describe.
pub fn serve_with(routes: ApiRouter<App>) -> Router<App> {
    let mut generated = OpenApi::default();
    let routes = routes.finish_api_with(&mut generated, |api| {
        api.title("weighin")
            .version(env!("CARGO_PKG_VERSION"))
            .description(DESCRIPTION)
            .default_response::<Problem>()
    });
    let document = Bytes::from(completed(json!(generated)).to_string());
    let page = async || {
        let page = Swagger::new("openapi.json").with_title("weighin").html();
        ([(header::CONTENT_SECURITY_POLICY, PAGE_POLICY)], Html(page))
    };
    let json = async move || ([(header::CONTENT_TYPE, "application/json")], document);
    routes.route("/openapi.json", routing::get(json)).route("/docs", routing::get(page))
}

fn completed(mut document: Value) -> Value {
    document["components"]["securitySchemes"][SECURITY] =
        json!({"type": "http", "scheme": "bearer"});
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            complete(path, method, operation);
        }
    }
    document
}

fn complete(path: &str, method: &str, operation: &mut Value) {
    let segments = path.split('/').filter(|segment| !["", "v1"].contains(segment)).collect_vec();
    let words = segments.iter().map(|segment| segment.replace('{', "by_").replace('}', ""));
    operation["operationId"] =
        format!("{method}_{}", words.format("_")).replace(['.', '-'], "_").into();
    operation["tags"] = json!([if path.starts_with("/v1/") { segments[0] } else { "server" }]);
    if method == "post" {
        let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
        parameters.push(json!({
            "in": "header",
            "name": KEY_HEADER,
            "description": "A repeat with the same key, within 24 hours, changes nothing and gets \
                the first reply.",
            "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_BYTES},
        }));
        operation["parameters"] = parameters.into();
    }
}
