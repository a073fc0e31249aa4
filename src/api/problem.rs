//! Errors as RFC 9457 problem details.

use std::num::NonZeroU32;

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use crate::boards::{Error, Fault};
use crate::domain::PlanNo;
use crate::files::MAX_UPLOAD_BYTES;

const MEDIA_TYPE: &str = "application/problem+json";

pub type Result<T> = std::result::Result<T, Problem>;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Problem {
    /// `urn:weighin:` and the code.
    r#type: String,
    title: &'static str,
    status: u16,
    /// Stable, for programs to act on.
    code: &'static str,
    /// The cause and the fix, for people.
    detail: String,
    /// With `plan_stale`: the number of the plan that previews the same change afresh.
    #[serde(skip_serializing_if = "Option::is_none")]
    fresh_plan: Option<PlanNo>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            r#type: format!("urn:weighin:{code}"),
            title,
            status: status.as_u16(),
            code,
            detail: detail.into(),
            fresh_plan: None,
        }
    }

    /// A request that axum could not take apart.
    pub fn rejected(status: StatusCode, detail: String) -> Self {
        match status {
            StatusCode::PAYLOAD_TOO_LARGE => Self::too_large(),
            _ => Self::new(status, "invalid_request", detail),
        }
    }

    pub fn too_large() -> Self {
        let megabytes = MAX_UPLOAD_BYTES >> 20;
        let detail = format!("a request may hold at most {megabytes} MB. Send it in parts");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn too_fast(per_minute: NonZeroU32, wait_seconds: u64) -> Self {
        let detail = format!(
            "a token may make {per_minute} requests a minute. Try again in {wait_seconds} s"
        );
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail)
    }

    pub fn no_route() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "not_found",
            "there is no such route; /openapi.json lists them",
        )
    }

    pub fn no_method() -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "method_not_allowed",
            "this route does not take that method",
        )
    }

    pub fn internal(code: &'static str) -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            code,
            "the server failed; its log has the cause",
        )
    }
}

impl<E: Into<Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let (fault, code) = error.classify();
        let status = match fault {
            Fault::Unauthenticated => StatusCode::UNAUTHORIZED,
            Fault::Forbidden => StatusCode::FORBIDDEN,
            Fault::NotFound => StatusCode::NOT_FOUND,
            Fault::Conflict => StatusCode::CONFLICT,
            Fault::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Fault::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Fault::OverBudget => StatusCode::PAYMENT_REQUIRED,
            Fault::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Fault::Internal => {
                tracing::error!(%error, code, "a request failed");
                match error {
                    _ if code == "disk_full" => StatusCode::INSUFFICIENT_STORAGE,
                    // The store's errors name keys and causes, never what is stored.
                    Error::Store(_) => StatusCode::INTERNAL_SERVER_ERROR,
                    _ => return Self::internal(code),
                }
            }
        };
        let fresh_plan = if let Error::Stale { fresh, .. } = error { Some(fresh) } else { None };
        Self { fresh_plan, ..Self::new(status, code, error.to_string()) }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], challenge, Json(self)).into_response()
    }
}

impl OperationOutput for Problem {
    type Inner = Self;

    fn operation_response(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Option<openapi::Response> {
        let mut response = Json::<Self>::operation_response(context, operation)?;
        response.description = "The request failed".to_owned();
        let content = response.content.into_values();
        response.content = content.map(|content| (MEDIA_TYPE.to_owned(), content)).collect();
        Some(response)
    }
}
