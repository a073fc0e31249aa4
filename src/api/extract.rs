//! Extractors whose failures are problem details, and replies with a status of their own.

use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use aide::{OperationInput, OperationOutput};
use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::App;
use super::problem::{Problem, Result};
use crate::boards::Error;
use crate::domain::{Actor, BoardId};

pub const SECURITY: &str = "token";

/// Whoever the bearer token belongs to.
pub struct Caller(pub Actor);

/// A JSON body. An empty one reads as `{}`.
pub struct Body<T>(pub T);

pub struct Path<T>(pub T);

pub struct Query<T>(pub T);

#[derive(Deserialize, JsonSchema)]
pub struct BoardPath {
    pub id: BoardId,
}

/// 201, or 202 for something that waits for a yes before it is whole.
pub enum Made<T> {
    Created(T),
    Accepted(T),
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self(parts.extensions.get().cloned().ok_or(Error::Unauthenticated)?))
    }
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

impl OperationInput for Caller {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.security = vec![[(SECURITY.to_owned(), Vec::new())].into_iter().collect()];
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = Bytes::from_request(request, state)
            .await
            .map_err(|why| Problem::rejected(why.status(), why.body_text()))?;
        let parsed =
            block_in_place(|| Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes }));
        parsed
            .map(|Json(body)| Self(body))
            .map_err(|why| Problem::rejected(why.status(), why.body_text()))
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Json::<T>::operation_input(context, operation);
    }
}

macro_rules! wrap_axum {
    ($name:ident) => {
        impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for $name<T> {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
                let extracted = axum::extract::$name::from_request_parts(parts, state).await;
                extracted
                    .map(|value| Self(value.0))
                    .map_err(|why| Problem::rejected(why.status(), why.body_text()))
            }
        }

        impl<T: JsonSchema> OperationInput for $name<T> {
            fn operation_input(context: &mut GenContext, operation: &mut Operation) {
                axum::extract::$name::<T>::operation_input(context, operation);
            }
        }
    };
}

wrap_axum!(Path);
wrap_axum!(Query);

impl<T: Serialize> IntoResponse for Made<T> {
    fn into_response(self) -> Response {
        match self {
            Self::Created(body) => (StatusCode::CREATED, Json(body)).into_response(),
            Self::Accepted(body) => (StatusCode::ACCEPTED, Json(body)).into_response(),
        }
    }
}

impl<T: JsonSchema> OperationOutput for Made<T> {
    type Inner = T;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let response = |status| {
            Some((
                Some(openapi::StatusCode::Code(status)),
                Json::<T>::operation_response(context, operation)?,
            ))
        };
        [201, 202].into_iter().filter_map(response).collect()
    }
}
