//! What a run is expected to cost, before its answers are known.

use std::collections::HashMap;
use std::sync::Arc;

use super::runs::Frozen;
use crate::boards::{Boards, NewBoard, Result};
use crate::domain::*;
use crate::judging::{self, Goal};

/// Stands in for an answer in an estimate, until the target has given one.
const USUAL_SENTENCE: &str =
    "This sentence is about as long as one in an assistant's usual answer. ";
const USUAL_SENTENCES: usize = 6;
const USUAL_REPLY_MILLIS: u64 = 3_000;

impl Boards {
    pub(super) fn forecast_run(&self, id: &BoardId, frozen: &Frozen) -> Result<Forecast> {
        let expected = self.with_expected_replies(id, frozen)?;
        let mut parts = Vec::new();
        for (at, rubric) in frozen.suite.rubrics.iter().enumerate() {
            let made =
                frozen.run.boards.get(at).map(|board| self.state_if_kept(board)).transpose()?;
            let board = match made.flatten() {
                Some(made) => made.board(),
                None => {
                    let mut new = self.run_board(id, &expected, rubric)?;
                    self.seat_jury(&mut new)?;
                    let NewBoard { brief, records, knowledge, .. } = new;
                    let facts = knowledge.into_iter().map(JuryFact::Known).map(Fact::Jury);
                    Board { evidence: Arc::new(facts.collect()), ..Board::new(brief, records) }
                }
            };
            parts.push(judging::forecast(&self.panel, &board, &Goal::Score { among: None })?);
        }
        let unasked = frozen.replies.iter().zip(expected.replies.iter().flatten());
        let millis: u64 =
            unasked.filter(|(reply, _)| reply.is_none()).map(|(_, it)| it.millis).sum();
        let target = self.target(&frozen.run.target.name)?;
        let count = frozen.replies.iter().filter(|reply| reply.is_none()).count();
        let note = format!(
            "it first sends {count} of the questions to {}, whose own costs are not counted",
            target.info().name
        );
        let asking = Forecast {
            seconds: millis as f64 / 1e3 / target.concurrency() as f64,
            notes: Some(note).filter(|_| count > 0).into_iter().collect(),
            ..Forecast::default()
        };
        Ok([asking].into_iter().chain(parts).sum())
    }

    /// Fills in each missing reply with the last run's, or else with a usual one.
    fn with_expected_replies(&self, id: &BoardId, frozen: &Frozen) -> Result<Frozen> {
        let last = self.started_runs(id)?.into_iter().rfind(|run| run.finished);
        let last = last.map(|run| self.frozen(&*self.state(id)?, run)).transpose()?;
        let earlier: HashMap<_, _> = last
            .iter()
            .flat_map(Frozen::answered)
            .map(|(question, reply)| (&question.text, reply))
            .collect();
        let usual = TargetReply {
            answer: Some(USUAL_SENTENCE.repeat(USUAL_SENTENCES)),
            millis: USUAL_REPLY_MILLIS,
            citations: self
                .target(&frozen.run.target.name)?
                .cites()
                .then(|| USUAL_SENTENCE.repeat(USUAL_SENTENCES)),
            ..TargetReply::default()
        };
        let expected = |(question, reply): (&SuiteQuestion, &Option<TargetReply>)| {
            Some(reply.as_ref().or(earlier.get(&question.text).copied()).unwrap_or(&usual).clone())
        };
        let replies = frozen.suite.questions.iter().zip(&frozen.replies).map(expected).collect();
        Ok(Frozen { run: frozen.run.clone(), suite: frozen.suite.clone(), replies })
    }
}
