//! Words for each score group. They follow a version, are kept beside it, and never block it.

use schemars::JsonSchema;
use serde::Serialize;
use tokio::task::block_in_place;

use super::slots::version;
use super::{Boards, Result, RuleView};
use crate::domain::*;
use crate::judging;
use crate::model::Urgency;
use crate::steering::View;
use crate::store::{BoardState, Key, keys};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScoreGroup {
    pub score: Score,
    pub count: usize,
    /// `None` until a model has described this version.
    pub description: Option<String>,
    /// What sets it apart from the group below.
    pub step_up: Option<String>,
    pub rules: Vec<RuleView>,
}

impl Boards {
    /// The current version's groups, highest first. The model is asked once for each version.
    pub async fn describe(
        &self,
        actor: &Actor,
        id: &BoardId,
        only: Option<&Score>,
    ) -> Result<Vec<ScoreGroup>> {
        let state = self.permitted(actor, id, Role::Read)?;
        let (version, scale) = (version(&state)?.number, state.board().scale().clone());
        let only = only.map(|score| scale.level(score)).transpose()?;
        if !state.head.offline && actor.role >= Role::Propose {
            self.write_descriptions(&state, version, false).await?;
        }
        let groups = self.groups(actor, id, version)?;
        Ok(groups
            .into_iter()
            .filter(|group| only.is_none_or(|level| *scale.score(level) == group.score))
            .collect())
    }

    /// A version's groups, with whatever descriptions it has so far.
    pub fn groups(
        &self,
        actor: &Actor,
        id: &BoardId,
        version: VersionNo,
    ) -> Result<Vec<ScoreGroup>> {
        self.read(actor, id, |state| {
            let (_, board, outcome) = self.at_version(state, Some(version))?;
            let written = self.store.get(&key(id, version))?.unwrap_or_default();
            let rules = super::rules::views(board.scale(), View::new(&board, &outcome).rules());
            let counts =
                board.scale().levels().zip(super::overview::distribution(&board, &outcome));
            let group = |(level, super::ScoreCount { score, count })| {
                let words =
                    written.iter().find(|words| (words.lowest..=words.highest).contains(&level));
                ScoreGroup {
                    description: words.map(|words| words.summary.clone()),
                    step_up: words
                        .filter(|words| words.lowest == level)
                        .and_then(|words| words.step.clone()),
                    rules: rules.iter().filter(|rule| rule.score == score).cloned().collect(),
                    score,
                    count,
                }
            };
            Ok(counts.rev().filter(|(_, group)| group.count > 0).map(group).collect())
        })
    }

    /// Waits for the descriptions that follow scoring, and for anything else still in hand.
    pub async fn wait_until_idle(&self, actor: &Actor, id: &BoardId) -> Result<()> {
        let boards = [vec![id.clone()], self.run_boards(id)?].concat();
        self.wait_until(actor, id, |_| !boards.iter().any(|id| self.workers.any_on(id))).await
    }

    /// The embedded model describes only when asked, since it would keep the next message waiting.
    pub(super) async fn describe_afterwards(&self, id: &BoardId, version: VersionNo) {
        if let Ok(state) = self.state(id)
            && !self.models().default().profile().embedded
            && let Some(Err(error)) = self
                .stopping
                .run_until_cancelled(self.write_descriptions(&state, version, true))
                .await
        {
            tracing::warn!(board = %id, code = error.classify().1, "the scores could not be described");
        }
    }

    async fn write_descriptions(
        &self,
        state: &BoardState,
        version: VersionNo,
        announce: bool,
    ) -> Result<()> {
        let id = &state.head.id;
        if self.store.get(&key(id, version))?.is_some() {
            return Ok(());
        }
        let (_, board, outcome) = self.at_version(state, Some(version))?;
        let Some(question) = block_in_place(|| judging::describe(&self.panel, &board, &outcome))?
        else {
            return Ok(());
        };
        let written =
            question.ask(&self.purse(&state.head, None, Vec::new()), Urgency::Interactive).await?;
        self.change(id, |transaction| {
            if transaction.state.head.counts.erasures != state.head.counts.erasures {
                return Ok(());
            }
            transaction.batch.put(&key(id, version), &written);
            if announce {
                transaction.notify(Notice::Described { version });
            }
            Ok(())
        })
    }
}

pub(super) fn key(id: &BoardId, version: VersionNo) -> Key<Vec<GroupDescription>> {
    keys::descriptions(id).numbered(version.0)
}
