//! Everything a message can ask for. Typed commands and the model's tool calls both become these.

use schemars::JsonSchema;
use serde::Deserialize;

use super::upkeep::Upkeep;
use crate::boards::{Order, Revision};
use crate::domain::{
    Action, ActorId, Cap, Condition, JobNo, PlanNo, RecordId, RubricEdit, Score, VersionNo,
};
use crate::files::Format;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Propose(Vec<Action>),
    /// Without a number, the plan in question is meant.
    Revise(Option<PlanNo>, Revision),
    /// Give this score to the record in question, or to the one step of the plan that names a score.
    MakeIt(Score),
    Request(Request),
    Settle {
        record: RecordId,
        score: Score,
    },
    SetApprover {
        who: ActorId,
        allowed: bool,
    },
    /// Typed or clicked, and so done at once.
    Upkeep(Upkeep),
    /// Put to a person first, unless it is harmless.
    Suggest(Upkeep),
    /// Only ever typed or clicked: the model has no tool for these.
    Decide(Decision),
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// A bare yes, to whatever was just asked.
    Yes,
    No,
    NotYet,
    Approve(Option<PlanNo>),
    Reject(Option<PlanNo>),
    Start {
        job: Option<JobNo>,
        cap: Option<Cap>,
    },
    Try(u32),
    Pause,
    Cancel(Option<JobNo>),
}

/// What can be asked for besides actions. Each variant is also one of the model's tools.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "request", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// Explain why one record has its score.
    Why { record: RecordId },
    /// List records: the top or bottom few, those with one score, or those that meet a condition.
    ListRecords {
        order: Option<Order>,
        count: Option<u32>,
        score: Option<Score>,
        #[serde(rename = "where")]
        condition: Option<Condition>,
        page: Option<u32>,
    },
    /// Show the scoring rules, optionally with at most `depth` conditions each.
    ShowRules { depth: Option<u32> },
    /// Show one numbered rule and its records.
    ShowRule { number: u32 },
    /// Show the rules as points that add up.
    ShowPoints {},
    /// Show the criteria, or how one is spread across the scores.
    ShowCriteria { criterion: Option<String> },
    /// Describe in words what each score means, or one score.
    DescribeScores { score: Option<Score> },
    /// Show how many records have each score.
    ShowScores {},
    /// List the actions in force.
    ShowActions {},
    /// Show the plans that are waiting, or one by number.
    ShowPlans { number: Option<PlanNo> },
    /// List the versions and who approved them.
    ShowHistory {},
    /// Show which scores differ between two versions. By default, the last two.
    Diff { from: Option<VersionNo>, to: Option<VersionNo> },
    /// Show how well the scores agree with people's labels.
    ShowAgreement {},
    /// On a jury board, show which judges pass the gate, with their figures.
    ShowJudges {},
    /// On a jury board, show the prompt that the judges are given.
    ShowJudgePrompt {},
    /// Say what the board has cost so far.
    ShowCost {},
    /// Give a link to a web page that shows the whole board at a glance.
    Page {},
    /// End every link to that page.
    ClosePage {},
    /// Give the scores as a file.
    Export { format: Option<Format> },
    /// Offer the person a record to label.
    Review {},
    /// Note the person's own label for a record. It changes no score, except on a jury board.
    Label { record: RecordId, score: Score, note: Option<String> },
    /// Show the board's rubric: its traits, score anchors and checklist.
    ShowRubric {},
    /// Propose changes to the rubric, or amend the rubric that waits for approval.
    EditRubric { edits: Vec<RubricEdit> },
    /// Propose a rubric drafted from the board's criteria and rules.
    DraftRubric {},
    /// Give the locked rubric as a file, to use on other boards.
    ExportRubric {},
    /// List the rubric's checklist items that no quote grounds.
    ShowUngrounded {},
    /// Audit the scores: held-out agreement, quotes verified, and what labels and each phase add.
    Audit {},
    /// Propose undoing the last change, or going back to a version.
    Undo { version: Option<VersionNo> },
}
