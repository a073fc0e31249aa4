//! A jury as people see it: how its judges stand, and what they said of one record.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::files::VOTE_PREFIX;
use crate::judging::jury;
use crate::scoring;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JuryView {
    pub preset: Option<Preset>,
    pub gate: Gate,
    /// The cheapest set of judges that passes. Only these are asked about unlabelled records.
    pub cheapest: Vec<JudgeName>,
    /// How many records have a label that was drawn at random.
    pub labels: usize,
    /// The gate is next tried when there are this many.
    pub labels_at_next_trial: usize,
    /// The documents of the knowledge base.
    pub knowledge: Vec<Arc<str>>,
    /// Says so when judges share a model.
    pub note: Option<String>,
}

/// What a jury said of one record.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Deliberation {
    /// True while the record may yet be labelled for the gate. Nothing a judge said is then shown.
    pub hidden: bool,
    /// The judges that passed the gate and rated it. Other ratings count for nothing.
    pub voters: Vec<JudgeName>,
    /// Whether the voters differ.
    pub split: bool,
    /// For accuracy, the answer sentence by sentence.
    pub claims: Vec<ClaimView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ClaimView {
    pub text: Arc<str>,
    /// By the voters, or by all the judges while none has passed.
    pub status: ClaimStatus,
    pub findings: Vec<ClaimFinding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClaimStatus {
    Supported,
    Unsupported,
    /// The judges differ.
    Split,
    /// It states no fact.
    Skipped,
    /// No judge has given a usable answer.
    Unchecked,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ClaimFinding {
    pub judge: JudgeName,
    pub supported: bool,
    pub reason: Option<Arc<str>>,
    /// The document that decided it.
    pub source: Option<Arc<str>>,
}

impl Boards {
    /// What a jury board's judges are told.
    pub fn judge_prompt(&self, actor: &Actor, id: &BoardId) -> Result<String> {
        self.read(actor, id, |state| match state.board() {
            board if board.brief.method == Method::Jury => {
                Ok(jury::judge_prompt(&self.panel, &board)?)
            }
            _ => Err(no_jury()),
        })
    }

    pub(in crate::boards) fn jury_view(
        &self,
        board: &Board,
        fit: Option<&Fit>,
    ) -> Option<JuryView> {
        let Brief { method: Method::Jury, gate, jury: own, .. } = &*board.brief else {
            return None;
        };
        let (labels, labels_at_next_trial) = scoring::labels_at_next_trial(board);
        Some(JuryView {
            preset: own.preset,
            gate: *gate,
            cheapest: fit.map_or_else(Vec::new, |fit| jury::cheapest_set(&self.panel, board, fit)),
            labels,
            labels_at_next_trial,
            knowledge: board.evidence.jury.documents().into_iter().cloned().collect(),
            note: own.note_on_shared_models(),
        })
    }
}

pub fn no_jury() -> Error {
    Error::Conflict("this board has no jury. Make one with the jury method".to_owned())
}

pub(in crate::boards) fn deliberation(
    board: &Board,
    fit: &Fit,
    row: Row,
    ratings: &[&Rating],
) -> Option<Deliberation> {
    let text = board.records.get(row).text.filter(|_| board.brief.method == Method::Jury)?;
    if is_hidden(board, fit, row) {
        return Some(Deliberation { hidden: true, ..Deliberation::default() });
    }

    let gating = fit.passing().next().is_none();
    let votes = ratings.iter().filter(|rating| fit.passed(&rating.judge)).collect_vec();
    let view = |claim: &Claim| {
        let checks = board.evidence.jury.checks(text).iter();
        let checks =
            checks.filter(|it| it.place == claim.place && (gating || fit.passed(&it.judge)));
        let finding = |check: &ClaimCheck| {
            let ClaimCheck { judge, supported, reason, source, .. } = check.clone();
            ClaimFinding { judge, supported, reason, source }
        };
        let findings = checks.map(finding).collect_vec();
        let status = match findings.iter().map(|it| it.supported).unique().collect_vec()[..] {
            _ if !claim.worth_checking => ClaimStatus::Skipped,
            [] => ClaimStatus::Unchecked,
            [true] => ClaimStatus::Supported,
            [false] => ClaimStatus::Unsupported,
            _ => ClaimStatus::Split,
        };
        ClaimView { text: claim.words.clone(), status, findings }
    };
    Some(Deliberation {
        hidden: false,
        voters: votes.iter().map(|vote| vote.judge.clone()).unique().collect(),
        split: !votes.iter().map(|vote| vote.level).all_equal(),
        claims: board.evidence.jury.claims(text).iter().map(view).collect(),
    })
}

/// What each judge said of each record, as columns of an export.
pub(in crate::boards) struct Votes<'a> {
    board: &'a Board,
    fit: &'a Fit,
    /// None, unless the board has a jury.
    judges: &'a [JudgeStanding],
    levels: HashMap<(TextNo, &'a JudgeName), Level>,
}

impl<'a> Votes<'a> {
    pub fn new(board: &'a Board, fit: &'a Fit) -> Self {
        let is_jury = board.brief.method == Method::Jury;
        let ratings = board.evidence.ratings.iter().filter(|_| is_jury);
        let levels = ratings.map(|it| ((it.text, &it.judge), it.level)).collect();
        Self { board, fit, judges: if is_jury { &fit.judges } else { &[] }, levels }
    }

    pub fn headers(&self) -> impl Iterator<Item = String> {
        self.judges.iter().map(|judge| {
            let counted = if judge.passed { "" } else { " (not counted)" };
            format!("{VOTE_PREFIX}{}{counted}", judge.name)
        })
    }

    pub fn of(&self, row: Row) -> impl Iterator<Item = Option<&'a Score>> {
        let Self { board, fit, judges, levels } = self;
        let text = board.records.get(row).text.filter(|_| !is_hidden(board, fit, row));
        judges.iter().map(move |it| Some(board.scale().score(*levels.get(&(text?, &it.name))?)))
    }
}

/// Whoever may yet label a record for the gate must not be swayed by the judges.
fn is_hidden(board: &Board, fit: &Fit, row: Row) -> bool {
    fit.passing().next().is_none() && board.labels.of(row).is_empty()
}
