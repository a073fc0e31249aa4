//! How well a model turns plain words into the right outcome, on a fixed board.
//!
//! A request is judged by what comes of it, never by wording: its plan must lead to the scores that
//! the typed command of the same meaning leads to.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Agent, Message, Reply};
use crate::boards::{Error, NewBoard, Result};
use crate::domain::*;
use crate::files::{self, ColumnChoice, Table};

const BOARD: &str = include_str!("../../examples/requests/board.json");
const REQUESTS: &str = include_str!("../../examples/requests/requests.jsonl");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub half: Half,
    pub kind: Kind,
    pub say: String,
    /// Typed commands that come first.
    #[serde(default)]
    pub after: Vec<String>,
    /// Typed commands, any one of which has the right outcome. With none, nothing may change.
    #[serde(default)]
    pub means: Vec<String>,
}

/// Prompts and tools are improved against one half, and measured on the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Half {
    Tuning,
    HeldOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Change,
    Question,
    Vague,
    Refuse,
}

#[derive(Clone, Debug, Serialize)]
pub struct Marked {
    #[serde(flatten)]
    pub case: Case,
    pub right: bool,
    pub reply: String,
}

/// What a conversation came to.
#[derive(PartialEq)]
struct Aftermath {
    version: Option<VersionNo>,
    /// The scores that each waiting plan would change.
    plans: Vec<BTreeMap<RecordId, Option<Score>>>,
}

#[derive(Deserialize)]
struct Fixture {
    task: String,
    scale: Scale,
    columns: Vec<String>,
    criteria: Vec<Criterion>,
    records: Vec<FixtureRecord>,
}

#[derive(Deserialize)]
struct FixtureRecord {
    cells: Vec<String>,
    values: Vec<i32>,
    /// Where it stands on the scale, which starts at 1.
    estimate: f32,
}

pub fn cases() -> Vec<Case> {
    let cases = serde_json::Deserializer::from_str(REQUESTS).into_iter().try_collect();
    cases.expect("the built-in requests are valid")
}

/// One conversation, on a board of its own.
struct Sitting<'a> {
    agent: &'a Agent,
    id: BoardId,
}

impl Agent {
    /// It leaves boards behind, so it is for a store that will be thrown away.
    pub async fn evaluate(&self, case: Case) -> Result<Marked> {
        let sitting = Sitting::after(self, &case.after).await?;
        let before = sitting.aftermath()?;
        let replies = sitting.say(&case.say).await?;
        let aftermath = sitting.aftermath()?;
        let mut right = case.means.is_empty() && aftermath == before;
        for command in &case.means {
            right |= if case.kind == Kind::Question {
                let shown = sitting.say(command).await?;
                aftermath == before && shown.iter().all(|view| replies.contains(view))
            } else {
                let typed = Sitting::after(self, &case.after).await?;
                typed.say(command).await?;
                aftermath == typed.aftermath()?
            };
        }
        Ok(Marked { case, right, reply: replies.into_iter().map(|reply| reply.text).join("\n") })
    }
}

impl<'a> Sitting<'a> {
    async fn after(agent: &'a Agent, commands: &[String]) -> Result<Self> {
        let sitting = Self { agent, id: agent.boards().create(&Actor::operator(), board()?)? };
        agent.join(&Actor::operator(), &sitting.id.as_str().into(), &sitting.id).await?;
        for command in commands {
            sitting.say(command).await?;
        }
        Ok(sitting)
    }

    async fn say(&self, text: &str) -> Result<Vec<Reply>> {
        self.agent.hear(Message::new(Actor::operator(), self.id.as_str().into(), text)).await
    }

    fn aftermath(&self) -> Result<Aftermath> {
        let (boards, actor) = (self.agent.boards(), Actor::operator());
        let changes = boards.open_plans(&actor, &self.id)?.into_iter().map(|plan| {
            let changes = plan.effect.into_iter().flat_map(|effect| effect.changes);
            changes.map(|change| (change.id, change.to)).collect()
        });
        Ok(Aftermath {
            plans: changes.collect(),
            version: boards.overview(&actor, &self.id)?.version,
        })
    }
}

/// Its evidence is all given, so every model starts from the same scores and rules.
fn board() -> Result<NewBoard> {
    let Fixture { task, scale, columns, criteria, records } =
        serde_json::from_str(BOARD).expect("the built-in board is valid");
    let row = |record: &FixtureRecord| {
        let cells: serde_json::Map<_, _> = columns
            .iter()
            .cloned()
            .zip(record.cells.iter().map(|cell| cell.as_str().into()))
            .collect();
        serde_json::value::to_raw_value(&cells).map_err(|error| Error::Invalid(error.to_string()))
    };
    let table =
        Table::from_json("requests", &records.iter().map(row).collect::<Result<Vec<_>>>()?)?;
    let brief = Brief { effort: Some(0), ..Brief::new(task, scale) };
    let mut new = NewBoard::new(
        "requests",
        brief,
        files::records_from(table, &ColumnChoice::default(), None)?,
    )?;
    let mut facts = vec![Fact::Discovered(criteria.clone())];
    for (text, record) in records.iter().enumerate().map(|(at, record)| (TextNo::at(at), record)) {
        let position = record.estimate - 1.0;
        let rating = Rating::new(text, "given".into(), Level(position.round() as u8));
        facts.push(Fact::Rated(Rating { expected: Some(position), ..rating }));
        let values = criteria.iter().map(Criterion::key).zip(&record.values);
        facts.extend(values.map(|(criterion, &value)| Fact::Measured { text, criterion, value }));
    }
    new.inheritance.facts = facts;
    Ok(new)
}
