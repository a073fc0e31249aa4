//! What goes in and out of the agent, in terms that no chat platform owns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boards::{Boards, ExportFile, ScoreCount, SuiteTable};
use crate::domain::{Actor, BoardId, JobNo, PlaceId, PlanNo, RecordId, RunNo, Scale};
use crate::files::Format;
use crate::report::{self, ChartError, TrendPoint};

#[derive(Clone, Debug)]
pub struct Message {
    pub actor: Actor,
    pub place: PlaceId,
    pub text: String,
    pub uploads: Vec<crate::files::Upload>,
    /// The topic of the reply that this answers, or whose button it is.
    pub reply_to: Option<Topic>,
    pub addressee: Addressee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressee {
    Agent,
    /// Talk in a shared thread. It is answered only if it asks for something that the agent does.
    Unclear,
    /// It mentions or replies to another person. It is never answered, but it does come between a plan and a yes.
    SomeoneElse,
}

impl Message {
    pub fn new(actor: Actor, place: PlaceId, text: impl Into<String>) -> Self {
        Self {
            actor,
            place,
            text: text.into(),
            uploads: Vec::new(),
            reply_to: None,
            addressee: Addressee::Agent,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Plan(PlanNo),
    Job(JobNo),
    Record(RecordId),
    /// In a suite's conversation, a topic on one of its runs' boards.
    Within {
        board: BoardId,
        topic: Box<Topic>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    /// Plain text that may quote records. A front end shows it as it is, never as markup.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<Chart>,
    /// A file for the front end to fetch and attach.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export: Option<Attachment>,
    /// A board whose page the front end makes a link to as it delivers this. Replies are stored, so
    /// they never hold the link itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub link_to: Option<BoardId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<Button>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Topic>,
    /// The topic whose question this closes, so that its buttons can go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closes: Option<Topic>,
    /// A role to call, as the person who set the watch typed it, such as `<@&123>`. Only this may ping anyone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mention: Option<String>,
    /// For the sender's eyes only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Chart {
    /// How many records have each score, lowest first; for a plan, before it as well.
    Scores { scale: Scale, before: Option<Vec<usize>>, counts: Vec<usize> },
    /// One rubric's pass rate in each run of a suite.
    Trend { rubric: String, points: Vec<TrendPoint> },
}

impl Chart {
    pub(super) fn new(scale: &Scale, before: Option<&[ScoreCount]>, groups: &[ScoreCount]) -> Self {
        let counts = |groups: &[ScoreCount]| groups.iter().map(|group| group.count).collect();
        Self::Scores { scale: scale.clone(), before: before.map(counts), counts: counts(groups) }
    }

    pub fn png(&self) -> Result<Vec<u8>, ChartError> {
        match self {
            Self::Scores { scale, before, counts } => {
                report::scores_chart(scale, before.as_deref(), counts)
            }
            Self::Trend { rubric, points } => report::trend_chart(rubric, points),
        }
    }
}

/// Names a file, so that a reply stays small enough to store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    pub board: BoardId,
    pub format: Format,
    /// Without it, the file holds the board's scores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<SuitePart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuitePart {
    pub table: SuiteTable,
    pub run: Option<RunNo>,
}

impl Attachment {
    pub fn scores(board: BoardId, format: Format) -> Self {
        Self { board, format, suite: None }
    }

    pub fn fetch(&self, boards: &Boards, actor: &Actor) -> crate::boards::Result<ExportFile> {
        match self.suite {
            Some(SuitePart { table, run }) => {
                boards.export_suite(actor, &self.board, table, run, self.format)
            }
            None => boards.export(actor, &self.board, self.format),
        }
    }
}

/// Pressing it is the same as sending its command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Button {
    pub label: String,
    pub command: String,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self::text(itertools::join(lines, "\n"))
    }

    pub fn about(self, topic: Topic) -> Self {
        Self { topic: Some(topic), ..self }
    }

    pub fn button(mut self, label: impl Into<String>, command: impl Into<String>) -> Self {
        self.buttons.push(Button { label: label.into(), command: command.into() });
        self
    }
}
