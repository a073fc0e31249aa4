//! What a run is expected to cost. Judging is paid by the length of the answers, so until the
//! target has given them it is estimated from the last run's, or not at all.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::runs::Frozen;
use crate::boards::{Boards, NewBoard, Result};
use crate::domain::*;
use crate::judging::{self, Goal};

const USUAL_REPLY_MILLIS: u64 = 3_000;

impl Boards {
    pub(super) fn forecast_run(&self, id: &BoardId, frozen: &Frozen) -> Result<Forecast> {
        if !frozen.run.boards.is_empty() {
            return Ok(Forecast { staged: false, ..self.forecast_judging(id, frozen)? });
        }
        let expected = self.with_expected_replies(id, frozen)?;
        let unasked = frozen.replies.iter().positions(Option::is_none).collect_vec();
        let millis = |&at: &usize| {
            let reply = expected.as_ref().and_then(|expected| expected.replies[at].as_ref());
            reply.map_or(USUAL_REPLY_MILLIS, |reply| reply.millis)
        };
        let target = self.target(&frozen.run.target.name)?;
        let judging = match expected {
            Some(_) => {
                "this supposes answers like the last run's. If judging them would cost a \
                        quarter more, it asks again"
            }
            None => "judging gets an estimate of its own once the answers are in",
        };
        let asking = Forecast {
            seconds: unasked.iter().map(millis).sum::<u64>() as f64
                / 1e3
                / target.concurrency() as f64,
            notes: vec![
                format!(
                    "it first sends {} of the questions to {}, whose own costs are not counted",
                    unasked.len(),
                    target.info().name
                ),
                judging.to_owned(),
            ],
            staged: true,
            ..Forecast::default()
        };
        let judging = expected.map(|it| self.forecast_judging(id, &it)).transpose()?;
        Ok([asking].into_iter().chain(judging).sum())
    }

    fn forecast_judging(&self, id: &BoardId, frozen: &Frozen) -> Result<Forecast> {
        let part = |(at, rubric)| {
            let made =
                frozen.run.boards.get(at).map(|board| self.state_if_kept(board)).transpose()?;
            let board = match made.flatten() {
                Some(made) if made.current.is_some() => return Ok(Forecast::default()),
                Some(made) => made.board(),
                None => {
                    let mut new = self.run_board(id, frozen, rubric)?;
                    self.seat_jury(&mut new)?;
                    let NewBoard { brief, records, knowledge, .. } = new;
                    let facts = knowledge.into_iter().map(JuryFact::Known).map(Fact::Jury);
                    Board { evidence: Arc::new(facts.collect()), ..Board::new(brief, records) }
                }
            };
            Ok(judging::forecast(&self.panel, &board, &Goal::Score { among: None })?)
        };
        frozen.suite.rubrics.iter().enumerate().map(part).sum()
    }

    /// Fills in each missing reply with the target's last one to that question, or else to
    /// another. `None` if the target has answered in no finished run.
    fn with_expected_replies(&self, id: &BoardId, frozen: &Frozen) -> Result<Option<Frozen>> {
        let alike = |run: &SuiteRun| run.finished && run.target.name == frozen.run.target.name;
        let Some(last) = self.started_runs(id)?.into_iter().rfind(alike) else { return Ok(None) };
        let last = self.frozen(&*self.state(id)?, last)?;
        let earlier: HashMap<_, _> =
            last.answered().map(|(question, reply)| (&question.text, reply)).collect();
        let others = last.answered().map(|(_, reply)| reply).collect_vec();
        let each =
            itertools::izip!(&frozen.suite.questions, &frozen.replies, others.iter().cycle());
        let replies = each.map(|(question, reply, &other)| {
            Some(reply.as_ref().or(earlier.get(&question.text).copied()).unwrap_or(other).clone())
        });
        let (run, suite) = (frozen.run.clone(), frozen.suite.clone());
        Ok((!others.is_empty()).then(|| Frozen { run, suite, replies: replies.collect() }))
    }
}
