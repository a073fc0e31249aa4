//! Watches. Their alerts are stored with the scores that set them off, so none is lost or repeated.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boards::access::permit;
use crate::boards::slots::current;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::steering::{self, View};
use crate::store::{BoardState, Transaction, keys};

const MAX_WATCHES: usize = 20;
const MAX_MENTION_CHARS: usize = 100;
/// One notice names this many records, and counts the rest.
const ALERTS_PER_NOTICE: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWatch {
    /// It may test `score`, as well as criteria and columns.
    #[serde(rename = "where")]
    pub condition: Condition,
    /// A role or person to call, exactly as it was typed, such as `<@&123>`.
    pub mention: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Watching {
    #[serde(flatten)]
    pub watch: Watch,
    /// How many records meet the condition now.
    pub matching: usize,
}

impl Boards {
    /// Records that match already are not announced. Asking again for a condition changes only its mention.
    pub fn watch(&self, actor: &Actor, id: &BoardId, new: NewWatch) -> Result<Watching> {
        let NewWatch { condition, mention } = new;
        let unfit = |mention: &String| {
            !(1..=MAX_MENTION_CHARS).contains(&mention.chars().count())
                || mention.contains(char::is_control)
        };
        if mention.as_ref().is_some_and(unfit) {
            return Err(Error::Invalid("a mention is one role or person, such as @oncall".into()));
        }
        self.change_as(actor, id, Role::Propose, |transaction| {
            let state = &transaction.state;
            let matching = matches(state, &condition, live_rows(state))?.len();
            let same = state.head.queue.watches.iter().find(|watch| watch.condition == condition);
            let same = same.map(|watch| permit_author(actor, state, watch)).transpose()?;
            let queue = &mut transaction.state.head.queue;
            queue.watches.retain(|watch| Some(watch.number) != same);
            if queue.watches.len() >= MAX_WATCHES {
                return Err(Error::Invalid(format!("a board has at most {MAX_WATCHES} watches")));
            }
            let number = same.unwrap_or(queue.last_watch.next());
            queue.last_watch = queue.last_watch.max(number);
            let watch = Watch { number, condition, mention, by: actor.person.clone() };
            queue.watches.push(watch.clone());
            Ok(Watching { watch, matching })
        })
    }

    /// Its author may end a watch, and an approver may end any.
    pub fn unwatch(&self, actor: &Actor, id: &BoardId, number: WatchNo) -> Result<()> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let state = &transaction.state;
            let watch = state.head.queue.watches.iter().find(|watch| watch.number == number);
            let missing = || Error::NotFound(format!("watch {number} on this board"));
            permit_author(actor, state, watch.ok_or_else(missing)?)?;
            transaction.state.head.queue.watches.retain(|watch| watch.number != number);
            Ok(())
        })
    }

    pub fn watches(&self, actor: &Actor, id: &BoardId) -> Result<Vec<Watch>> {
        self.read(actor, id, |state| Ok(state.head.queue.watches.clone()))
    }

    /// Announces the records that a transaction has made match, whether they arrived or were steered there.
    pub(in crate::boards) fn alert(
        &self,
        before: &BoardState,
        transaction: &mut Transaction,
    ) -> Result<()> {
        let outcome = |state: &BoardState| state.current.as_ref().map(|current| current.number);
        if before.head.queue.watches.is_empty() || outcome(before) == outcome(&transaction.state) {
            return Ok(());
        }
        let after = transaction.state.clone();
        let rows = touched_rows(before, &after)?;
        for watch in &after.head.queue.watches {
            let matching = match matches(&after, &watch.condition, rows.iter().copied()) {
                Ok(matching) => matching,
                // Left in place, it would be silent for ever.
                Err(cause) => {
                    let (watch, cause) = (watch.number, cause.to_string());
                    transaction.state.head.queue.watches.retain(|kept| kept.number != watch);
                    transaction.notify(Notice::WatchEnded { watch, cause });
                    continue;
                }
            };
            let placed = matching.iter().copied().filter(|row| is_placed(before, *row));
            let already: HashSet<Row> =
                matches(before, &watch.condition, placed).into_iter().flatten().collect();
            let mut new = Vec::new();
            for row in matching.into_iter().filter(|row| !already.contains(row)) {
                let id = &after.records.get(row).id;
                let key = keys::announced(&after.head.id, id).at(watch.number);
                if self.store.get(&key)?.is_none() {
                    transaction.batch.put(&key, &watch.number);
                    new.push(row);
                }
            }
            if !new.is_empty() {
                let (records, more) = alerts(&after, new)?;
                transaction.notify(Notice::Matched { watch: watch.clone(), records, more });
            }
        }
        Ok(())
    }
}

/// The highest of some records with their reasons, and how many are left out.
pub(in crate::boards) fn alerts(
    state: &BoardState,
    mut rows: Vec<Row>,
) -> Result<(Vec<Alert>, usize)> {
    let (board, outcome) = (state.board(), &*current(state)?.outcome);
    let view = View::new(&board, outcome);
    rows.sort_by_key(|&row| Reverse(outcome.score(row)));
    let alert = |&row: &Row| Alert {
        id: board.records.get(row).id.clone(),
        score: outcome.score(row).map(|level| board.scale().score(level).clone()),
        reason: match outcome.score(row) {
            Some(_) => reason(&board, outcome, &view, row),
            None => view.withheld(row).to_string(),
        },
    };
    let alerts = rows.iter().take(ALERTS_PER_NOTICE).map(alert).collect();
    Ok((alerts, rows.len().saturating_sub(ALERTS_PER_NOTICE)))
}

/// The judge's words, the criteria that hold, and the actions that set its score.
fn reason(board: &Board, outcome: &Outcome, view: &View, row: Row) -> String {
    let text = board.records.get(row).text;
    let mut ratings = board.evidence.ratings.iter().rev().filter(|it| Some(it.text) == text);
    let words = ratings.find_map(|rating| rating.reason.as_deref().map(str::to_owned));
    let holding =
        outcome.summary.criteria.iter().filter_map(|Criterion { name, kind, .. }| {
            match (kind, view.value(name, row).filter(|value| value > kind.values().start())?) {
                (CriterionKind::Boolean, _) => Some(name.clone()),
                (_, value) => Some(format!("{name} = {}", kind.number(value))),
            }
        });
    let criteria = Some(holding.format(", ").to_string()).filter(|names| !names.is_empty());
    let steps = view.binding_steps(row).into_iter().filter(|it| it.action.selection().is_some());
    let mut parts = words.into_iter().collect_vec();
    parts.extend(criteria.map(|names| format!("Criteria: {names}.")));
    parts.extend(steps.map(|step| format!("Action {}: {}.", step.number, step.action)));
    if parts.is_empty() { "The judge gave no reason.".to_owned() } else { parts.join(" ") }
}

/// A new version may change any record. Within a version, only arrivals get a score.
fn touched_rows(before: &BoardState, after: &BoardState) -> Result<Vec<Row>> {
    let version = |state: &BoardState| state.head.version.as_ref().map(|version| version.number);
    let (old, new) = (&current(before)?.outcome, &current(after)?.outcome);
    let touched = |&row: &Row| {
        is_placed(after, row)
            && (version(before) != version(after)
                || !is_placed(before, row)
                || old.score(row) != new.score(row))
    };
    let rows = (0..after.head.counts.rows).map(Row).filter(touched);
    Ok(rows.filter(|&row| !after.records.get(row).archived).collect())
}

fn is_placed(state: &BoardState, row: Row) -> bool {
    row.0 < state.head.counts.placed_rows
}

fn live_rows(state: &BoardState) -> impl Iterator<Item = Row> {
    state.records.live().map(|(row, _)| row)
}

fn matches(
    state: &BoardState,
    condition: &Condition,
    rows: impl Iterator<Item = Row>,
) -> Result<Vec<Row>> {
    let board = state.board();
    // A test such as `score >= 9` on a scale to 4 could never go off.
    for test in condition.0.iter().flatten().filter(|test| same_name(&test.field, "score")) {
        if let Value::Number(number) = test.value {
            board.scale().level(&Score::from(&*number.to_string()))?;
        }
    }
    Ok(steering::matching_among(&board, &current(state)?.outcome, condition, rows)?)
}

fn permit_author(actor: &Actor, state: &BoardState, watch: &Watch) -> Result<WatchNo> {
    if watch.by.id != actor.person.id {
        permit(actor, state, Role::Approve)?;
    }
    Ok(watch.number)
}
