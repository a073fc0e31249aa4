//! The conversation, over REST. Each caller has one of their own with each board, and may name more.

use aide::axum::ApiRouter;
use aide::axum::routing::{post_with, put_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Path};
use super::form::JsonOrForm;
use super::problem::Result;
use crate::agent::{Message, Reply, Topic, wording};
use crate::boards::PlanView;
use crate::domain::{Actor, BoardId, Digest, PlaceId};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({"text": "rules"}))]
struct Say {
    #[serde(default)]
    text: String,
    /// The `topic` of the reply that this answers.
    reply_to: Option<Topic>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Open {
    board: BoardId,
}

#[derive(Serialize, JsonSchema)]
struct Said {
    /// The board that the conversation is about, once there is one.
    board: Option<BoardId>,
    replies: Vec<Reply>,
    /// The plan that the replies end on, if there is one.
    plan: Option<PlanView>,
}

#[derive(Deserialize, JsonSchema)]
struct ConversationPath {
    /// Any name. Each caller has names of their own.
    name: String,
}

pub fn routes() -> ApiRouter<App> {
    const WITH_FILES: &str = "A multipart form takes the same fields, with uploads as `file`.";
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/messages",
            post_with(say_on_board, |route| {
                route.summary("Say something to the agent about a board").description(WITH_FILES)
            }),
        )
        .api_route(
            "/v1/conversations/{name}",
            put_with(open, |route| {
                route.summary("Turn a conversation to a board, and hear how it stands")
            })
            .delete_with(end, |route| route.summary("End a conversation. Its board stays")),
        )
        .api_route(
            "/v1/conversations/{name}/messages",
            post_with(say, |route| {
                route
                    .summary("Say something in a conversation, which may begin with a file")
                    .description(WITH_FILES)
            }),
        )
        .api_route(
            "/v1/conversations/{name}/news",
            post_with(news, |route| {
                route.summary("Wait for running jobs, and hear what has happened since")
            }),
        )
}

async fn say_on_board(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    body: JsonOrForm<Say>,
) -> Result<Json<Said>> {
    let place = PlaceId::from(format!("api:{id}:{}", actor.person.id));
    app.agent.join(&actor, &place, &id).await?;
    hear(&app, &actor, &place, body).await
}

async fn say(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<ConversationPath>,
    body: JsonOrForm<Say>,
) -> Result<Json<Said>> {
    hear(&app, &actor, &path.place(&actor), body).await
}

async fn open(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<ConversationPath>,
    Body(Open { board }): Body<Open>,
) -> Result<Json<Said>> {
    let place = path.place(&actor);
    app.boards.resume_jobs_of(&actor, &board)?;
    app.agent.leave(&actor, &place).await?;
    said(&app, &actor, &place, app.agent.introduce(&actor, &place, &board).await?)
}

async fn end(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<ConversationPath>,
) -> Result<NoContent> {
    app.agent.leave(&actor, &path.place(&actor)).await?;
    Ok(NoContent)
}

async fn news(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<ConversationPath>,
) -> Result<Json<Said>> {
    let place = path.place(&actor);
    if let Some(id) = app.agent.board_at(&place)? {
        app.boards.wait_until_idle(&actor, &id).await?;
    }
    said(&app, &actor, &place, app.agent.news(&actor, &place).await?)
}

async fn hear(
    app: &App,
    actor: &Actor,
    place: &PlaceId,
    body: JsonOrForm<Say>,
) -> Result<Json<Said>> {
    let (uploads, Say { text, reply_to }) = match body {
        JsonOrForm::Json(say) => (Vec::new(), say),
        JsonOrForm::Form(mut form) => (form.take("file"), form.parse()?),
    };
    let message = Message { uploads, reply_to, ..Message::new(actor.clone(), place.clone(), text) };
    said(app, actor, place, app.agent.hear(message).await?)
}

fn said(app: &App, actor: &Actor, place: &PlaceId, mut replies: Vec<Reply>) -> Result<Json<Said>> {
    for reply in &mut replies {
        if let Some(board) = reply.link_to.take() {
            let link = app.boards.create_link(actor, &board)?;
            reply.text += &format!("\n{}\n{}", wording::link_terms(&link), link.url);
        }
    }
    let board = app.agent.board_at(place)?;
    let plan = replies.iter().rev().find_map(|reply| match reply.topic {
        Some(Topic::Plan(number)) => Some(app.boards.plan(actor, board.as_ref()?, number)),
        _ => None,
    });
    Ok(Json(Said { plan: plan.transpose()?, board, replies }))
}

impl ConversationPath {
    fn place(&self, actor: &Actor) -> PlaceId {
        format!("api:{}", Digest::of([actor.person.id.as_str(), &self.name])).into()
    }
}
