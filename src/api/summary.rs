//! How a board stands, in the words that chat uses.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Caller, Path, Query};
use super::problem::Result;
use crate::agent::{Reply, wording};
use crate::boards::ScoresQuery;
use crate::domain::JobState;

const RECORDS_LISTED: u32 = 40;

#[derive(Deserialize, JsonSchema)]
struct Described {
    /// Reply once no job is running and the scores have been described.
    #[serde(default)]
    wait: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// What each job that waits for a yes would cost.
    pub estimates: Vec<String>,
    /// Reasons to doubt the scores.
    pub cautions: Vec<String>,
    /// The spread of scores, the cautions and the rules.
    pub result: Option<Reply>,
    /// The first few records.
    pub records: Option<String>,
    /// What each score means.
    pub descriptions: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/v1/boards/{id}/summary",
        get_with(summary, |route| route.summary("See how a board stands, in words")),
    )
}

async fn summary(
    State(App { boards, .. }): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(Described { wait }): Query<Described>,
) -> Result<Json<Summary>> {
    if wait {
        boards.wait_until_idle(&actor, &id).await?;
    }
    let overview = boards.overview(&actor, &id)?;
    let waiting = overview.jobs.iter().filter(|view| view.job.state == JobState::Waiting);
    let estimates = waiting.map(|view| wording::estimate(&overview, &view.job)).collect();
    let Some(version) = overview.version else {
        return Ok(Json(Summary { estimates, ..Summary::default() }));
    };
    let (criteria, rules) = (boards.criteria(&actor, &id)?, boards.rules(&actor, &id, None)?);
    let first = ScoresQuery { limit: Some(RECORDS_LISTED), ..ScoresQuery::default() };
    let groups = boards.groups(&actor, &id, version)?;
    let described = groups.iter().any(|group| group.description.is_some());
    Ok(Json(Summary {
        estimates,
        cautions: wording::cautions(&overview),
        result: Some(wording::result(&overview, &criteria, &rules)),
        records: Some(wording::records(&boards.scores(&actor, &id, &first)?, &first).text),
        descriptions: described.then(|| wording::descriptions(&groups).text),
    }))
}
