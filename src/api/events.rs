//! What happens on a board, as a list or as server-sent events.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use aide::openapi::{MediaType, ReferenceOr, StatusCode};
use aide::transform::TransformOperation;
use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, future};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Caller, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{Error, News};
use crate::domain::{BoardId, Notice, NoticeNo};

pub const EVENT_STREAM: &str = "text/event-stream";

#[derive(Deserialize, JsonSchema)]
struct Since {
    /// The number of the first event. By default a list starts at 0, and a stream with what happens next.
    from: Option<NoticeNo>,
}

#[derive(Serialize, JsonSchema)]
pub struct BoardEvent {
    pub board: BoardId,
    pub number: NoticeNo,
    #[serde(flatten)]
    pub notice: Notice,
}

#[derive(Serialize, JsonSchema)]
struct Events {
    /// Oldest first.
    events: Vec<BoardEvent>,
    next_cursor: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route("/v1/boards/{id}/events", get_with(events, document))
}

fn document(route: TransformOperation) -> TransformOperation {
    let mut route = route
        .summary("List what has happened on a board, or follow it")
        .description(
            "With `Accept: text/event-stream` the reply is a stream of server-sent events, each \
             named by its `type`, with `progress` events between them. `Last-Event-ID` resumes a \
             stream with nothing missed.",
        )
        .response::<200, Json<Events>>();
    let responses = &mut route.inner_mut().responses.get_or_insert_default().responses;
    if let Some(ReferenceOr::Item(response)) = responses.get_mut(&StatusCode::Code(200)) {
        response.content.insert(EVENT_STREAM.to_owned(), MediaType::default());
    }
    route
}

async fn events(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(Since { from }): Query<Since>,
    Query(paging): Query<Paging>,
    headers: HeaderMap,
) -> Result<Response> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    if !text(header::ACCEPT.as_str()).is_some_and(|accept| accept.contains(EVENT_STREAM)) {
        let first = paging.start()?.map(NoticeNo).or(from).unwrap_or_default();
        let notices = app.boards.notices(&actor, &id, first)?;
        let all = notices.into_iter().map(|(number, notice)| BoardEvent {
            board: id.clone(),
            number,
            notice,
        });
        let (events, next_cursor) = paging.cut(all, |event| event.number);
        return Ok(Json(Events { events, next_cursor }).into_response());
    }
    let last: Option<u32> = text("last-event-id")
        .map(str::parse)
        .transpose()
        .map_err(|_| Error::Invalid("Last-Event-ID is not one that this server gave".to_owned()))?;
    let from = last.map(|last| NoticeNo(last.saturating_add(1))).or(from);
    // A token that is revoked hears no more.
    let events = app.boards.follow(&actor, &id, from)?.scan((), move |(), news| {
        future::ready(app.authenticate(&headers).and(news).ok().map(|news| as_event(&id, news)))
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::new()).into_response())
}

fn as_event(id: &BoardId, news: News) -> std::result::Result<sse::Event, axum::Error> {
    let event = sse::Event::default();
    match news {
        News::Notice(number, notice) => {
            let event = event.id(number.to_string()).event(notice.kind());
            event.json_data(BoardEvent { board: id.clone(), number, notice })
        }
        News::Progress(progress) => event.event("progress").json_data(progress),
        News::Changed => Ok(event.comment("changed")),
    }
}

impl BoardEvent {
    pub fn types() -> Vec<String> {
        let schema = schemars::schema_for!(Notice).to_value();
        let variants = schema["oneOf"].as_array().into_iter().flatten();
        variants
            .filter_map(|variant| Some(variant["properties"]["type"]["const"].as_str()?.to_owned()))
            .collect()
    }
}
