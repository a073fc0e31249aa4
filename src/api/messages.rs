//! The conversation, over REST. Each caller has one of their own with each board.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Path};
use super::problem::Result;
use crate::agent::{Message, Reply, Topic};
use crate::boards::PlanView;
use crate::domain::PlaceId;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Say {
    text: String,
    /// The `topic` of the reply that this answers.
    reply_to: Option<Topic>,
}

#[derive(Serialize, JsonSchema)]
struct Said {
    replies: Vec<Reply>,
    /// The plan that the replies end on, if there is one.
    plan: Option<PlanView>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/v1/boards/{id}/messages",
        post_with(say, |route| route.summary("Say something to the agent")),
    )
}

async fn say(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Body(say): Body<Say>,
) -> Result<Json<Said>> {
    let place = PlaceId::from(format!("api:{id}:{}", actor.person.id));
    app.agent.join(&actor, &place, &id).await?;
    let replies = app
        .agent
        .hear(Message { reply_to: say.reply_to, ..Message::new(actor.clone(), place, say.text) })
        .await?;
    let plan = replies.iter().rev().find_map(|reply| match reply.topic {
        Some(Topic::Plan(number)) => Some(app.boards.plan(&actor, &id, number)),
        _ => None,
    });
    Ok(Json(Said { plan: plan.transpose()?, replies }))
}
