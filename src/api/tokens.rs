//! Tokens, which only an admin may manage.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{Body, Caller, Made, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::Token;
use crate::domain::Role;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({"name": "ci", "role": "propose"}))]
struct CreateToken {
    name: String,
    role: Role,
}

#[derive(Serialize, JsonSchema)]
struct NewToken {
    #[serde(flatten)]
    token: Token,
    /// Shown this once.
    secret: String,
}

#[derive(Serialize, JsonSchema)]
struct Tokens {
    tokens: Vec<Token>,
    next_cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct TokenPath {
    name: String,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/tokens",
            get_with(list, |route| route.summary("List tokens"))
                .post_with(create, |route| route.summary("Make a token")),
        )
        .api_route(
            "/v1/tokens/{name}",
            delete_with(revoke, |route| route.summary("Revoke a token")),
        )
}

async fn create(
    State(app): State<App>,
    Caller(actor): Caller,
    Body(body): Body<CreateToken>,
) -> Result<Made<NewToken>> {
    let (token, secret) = app.boards.create_token(&actor, &body.name, body.role)?;
    Ok(Made::Created(NewToken { token, secret }))
}

async fn list(
    State(app): State<App>,
    Caller(actor): Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Tokens>> {
    let (tokens, next_cursor) =
        paging.by(app.boards.tokens(&actor)?, |token| token.name.clone())?;
    Ok(Json(Tokens { tokens, next_cursor }))
}

async fn revoke(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<TokenPath>,
) -> Result<NoContent> {
    app.boards.revoke_token(&actor, &path.name)?;
    Ok(NoContent)
}
