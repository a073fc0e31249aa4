//! What the board page shows, and the little that it may do.
//!
//! Lists are by row, so that a sheet lines up with the records whenever each was fetched.

mod grounds;
mod sheet;
mod standalone;

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use grounds::Grounds;
pub use sheet::Sheet;

use super::slots::version;
use super::{Boards, Error, Result, Visit};
use crate::domain::*;
use crate::store::BoardState;

/// Past this many waiting plans a link may add none, so that it cannot flood a thread.
const MOST_WAITING: usize = 10;
/// Short enough that proxies leave the connection alone.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// All that is small about a board.
#[derive(Serialize)]
pub struct Front {
    /// Changes whenever the page should be drawn again.
    stamp: Digest,
    /// Changes whenever the records do.
    records_stamp: (usize, usize),
    name: String,
    method: Method,
    models: Vec<String>,
    /// Oldest first.
    versions: Vec<VersionLine>,
    plans: Vec<PlanLine>,
    /// `None` in an export.
    link: Option<LinkTerms>,
}

#[derive(Serialize)]
struct VersionLine {
    number: VersionNo,
    by: String,
    at: Timestamp,
    steps: Vec<String>,
}

#[derive(Serialize)]
struct PlanLine {
    number: PlanNo,
    base: VersionNo,
    by: String,
    steps: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct LinkTerms {
    expires: Timestamp,
    proposes: bool,
}

/// The file's other columns stay off the page: they may say who a record is about.
#[derive(Serialize)]
pub struct PageRecord {
    id: RecordId,
    text: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Arc<str>>,
}

/// The two things that a page may propose. Neither calls a model.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gesture {
    pub change: GestureKind,
    /// A waiting plan of this link's that the gesture joins, so that one yes approves both.
    pub joins: Option<PlanNo>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GestureKind {
    Move { record: RecordId, score: Score },
    Shape(Shape),
}

impl Boards {
    /// With the stamp last `seen`, waits a while for the board to change.
    pub async fn page_front(&self, visit: &Visit, seen: Option<Digest>) -> Result<Front> {
        let Visit { board, giver, expires, .. } = visit;
        let changed = self.wait_until(giver, board, |state| Some(stamp(state)) != seen);
        tokio::time::timeout(LONGEST_WAIT, changed).await.unwrap_or(Ok(()))?;
        let link = LinkTerms { expires: *expires, proposes: giver.role >= Role::Propose };
        self.read(giver, board, |state| Ok(Front { link: Some(link), ..self.front(state)? }))
    }

    pub fn page_records(&self, visit: &Visit) -> Result<Vec<Option<PageRecord>>> {
        self.read(&visit.giver, &visit.board, |state| Ok(records(&state.records)))
    }

    pub fn page_grounds(&self, visit: &Visit, record: &RecordId) -> Result<Grounds> {
        self.explain(&visit.giver, &visit.board, record).map(Grounds::from)
    }

    pub fn page_version(&self, visit: &Visit, number: VersionNo) -> Result<Sheet> {
        self.read(&visit.giver, &visit.board, |state| self.version_sheet(state, number, true))
    }

    /// The board as a plan would leave it.
    pub fn page_plan(&self, visit: &Visit, number: PlanNo) -> Result<Sheet> {
        self.read(&visit.giver, &visit.board, |state| {
            let preview = self.stored_plan(state, number)?.preview.ok_or(Error::NoPlan(number))?;
            let after = self.store.solution(state, preview.after)?;
            Ok(Sheet::new(&state.board_under(after.brief), &after.outcome, Vec::new(), true))
        })
    }

    pub fn page_propose(&self, visit: &Visit, gesture: Gesture) -> Result<PlanNo> {
        self.change_as(&visit.giver, &visit.board, Role::Propose, |transaction| {
            let state = &transaction.state;
            let joined = gesture.joins.map(|number| self.stored_plan(state, number)).transpose()?;
            let joined = joined.filter(|plan| plan.status.is_open() && plan.by == visit.visitor);
            let earlier = joined.as_ref().map_or(&[][..], |plan| plan.proposal.actions());
            let proposal = Proposal::Actions(gesture.change.after(earlier));
            let jobs = state.head.counts.jobs;
            let number = match joined {
                Some(plan) => self.replace(transaction, plan, &visit.visitor, proposal),
                None if state.head.open_plans.len() >= MOST_WAITING => {
                    Err(Error::Conflict(format!(
                        "{MOST_WAITING} plans are waiting already. Approve or reject some first"
                    )))
                }
                None => self.draft(transaction, &visit.visitor, proposal),
            }?;
            // A small job would start unasked, and a link may spend nothing.
            if transaction.state.head.counts.jobs > jobs {
                return Err(Error::Conflict(
                    "that needs the model, so ask for it in the conversation".to_owned(),
                ));
            }
            Ok(number)
        })
    }

    fn front(&self, state: &BoardState) -> Result<Front> {
        let head = &state.head;
        let version_line = |number| {
            let Version { number, plan, approved_by, at, .. } =
                self.stored_version(state, VersionNo(number))?;
            let plan = plan.map(|plan| self.stored_plan(state, plan)).transpose()?;
            let steps = plan.map_or_else(Vec::new, |plan| plan.proposal.steps());
            Ok(VersionLine { number, by: approved_by.name, at, steps })
        };
        let plan_line = |plan: Plan| {
            Some(PlanLine {
                number: plan.number,
                base: plan.base,
                by: plan.by.name,
                steps: plan.proposal.steps(),
                notes: plan.preview?.notes,
            })
        };
        let plans = head.open_plans.iter().map(|&number| self.stored_plan(state, number));
        Ok(Front {
            stamp: stamp(state),
            records_stamp: (state.records.row_count(), state.records.live_count()),
            name: head.name.clone(),
            method: state.board().brief.method,
            models: head.models.iter().cloned().collect(),
            versions: (1..=version(state)?.number.0).map(version_line).collect::<Result<_>>()?,
            plans: plans.filter_map_ok(plan_line).try_collect()?,
            link: None,
        })
    }

    fn version_sheet(&self, state: &BoardState, number: VersionNo, linked: bool) -> Result<Sheet> {
        let (_, board, outcome) = self.at_version(state, Some(number))?;
        let descriptions = self.store.get(&super::describe::key(&state.head.id, number))?;
        Ok(Sheet::new(&board, &outcome, descriptions.unwrap_or_default(), linked))
    }
}

impl GestureKind {
    /// The earlier steps that this one does not overrule, and then itself.
    fn after(self, earlier: &[Action]) -> Vec<Action> {
        let action = match self {
            Self::Move { record, score } => Action::pin(record, score),
            Self::Shape(shape) => {
                Action::SetDistribution(SetDistribution { shape: Some(shape), shares: None })
            }
        };
        let kept = earlier.iter().filter(|step| step.selection() != action.selection());
        kept.chain([&action]).cloned().collect()
    }
}

fn records(records: &Records) -> Vec<Option<PageRecord>> {
    by_row(records, |row| {
        let text = records.text_of(row);
        Some(PageRecord {
            id: records.get(row).id.clone(),
            text: text.map(|text| text.body.clone()).unwrap_or_default(),
            group: text.and_then(|text| text.group.clone()),
            context: text.and_then(|text| text.context.clone()),
        })
    })
}

/// One entry for each row, and `None` for those that are archived.
fn by_row<T>(records: &Records, entry: impl Fn(Row) -> Option<T>) -> Vec<Option<T>> {
    let rows = (0..records.row_count()).map(Row::at);
    rows.map(|row| if records.get(row).archived { None } else { entry(row) }).collect()
}

fn stamp(state: &BoardState) -> Digest {
    let board = state.board();
    let counts = format!("{:?} {}", state.head.counts, board.records.live_count());
    let labels = board.labels.by_record().flatten();
    let labels = labels.flat_map(|label| [label.level.0, label.ruling.into()]).collect_vec();
    Digest::of([counts.as_bytes(), &labels])
}
