//! Files as replies.

use aide::OperationOutput;
use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::generate::GenContext;
use aide::openapi::{self, MediaType, Operation};
use axum::extract::State;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};

use super::App;
use super::extract::{Body, Caller};
use super::problem::Result;
use crate::agent::Attachment;
use crate::boards::ExportFile;
use crate::files::Format;

/// Each says something that whoever opens the file should know.
pub const NOTE_HEADER: &str = "weighin-note";

pub struct Download(pub ExportFile);

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/attachments",
            post_with(fetch, |route| {
                route.summary("Download the file that a reply's `export` names")
            }),
        )
        .api_route(
            "/v1/backup",
            get_with(backup, |route| {
                route.summary("Download a backup of every board, as an admin")
            }),
        )
}

async fn backup(State(app): State<App>, Caller(actor): Caller) -> Result<Download> {
    Ok(Download(app.boards.backup(&actor)?))
}

async fn fetch(
    State(app): State<App>,
    Caller(actor): Caller,
    Body(attachment): Body<Attachment>,
) -> Result<Download> {
    Ok(Download(attachment.fetch(&app.boards, &actor)?))
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let ExportFile { name, bytes, notes } = self.0;
        let kind =
            Format::of_path(name.as_ref()).map_or("application/octet-stream", Format::media_type);
        let disposition = format!("attachment; filename=\"{name}\"");
        let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &disposition)];
        let mut response = (headers, bytes).into_response();
        for note in notes {
            if let Ok(note) =
                HeaderValue::from_bytes(note.replace(char::is_control, " ").as_bytes())
            {
                response.headers_mut().append(NOTE_HEADER, note);
            }
        }
        response
    }
}

impl OperationOutput for Download {
    type Inner = ();

    fn inferred_responses(
        _: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let response = openapi::Response {
            description: "The file. Each `Weighin-Note` header says something about it".to_owned(),
            content: [("*/*".to_owned(), MediaType::default())].into_iter().collect(),
            ..Default::default()
        };
        vec![(Some(openapi::StatusCode::Code(200)), response)]
    }
}
