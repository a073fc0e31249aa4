//! What evidence each kind of job needs.

use std::ops::Range;

use itertools::Itertools;

use crate::boards::rubric::{audit_sample, rescoring};
use crate::boards::slots::current;
use crate::boards::suites::SuiteNeeds;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::judging::{self, Goal, Panel, Round};
use crate::steering;
use crate::store::BoardState;

/// Goals to reach in order, on a board under one brief.
pub(in crate::boards) struct Needs {
    pub brief: BriefNo,
    board: Board,
    goals: Vec<Goal>,
    /// A suite has these in place of goals.
    suite: Option<SuiteNeeds>,
}

impl Needs {
    fn new(state: &BoardState, brief: BriefNo, goals: impl IntoIterator<Item = Goal>) -> Self {
        let goals = goals.into_iter().filter(|_| !state.head.offline).collect();
        Self { brief, board: state.board_under(brief), goals, suite: None }
    }

    fn of_suite(state: &BoardState, needs: SuiteNeeds) -> Self {
        Self { suite: Some(needs), ..Self::new(state, state.brief(), []) }
    }

    /// To place some rows by an outcome's fit and conditions.
    pub(in crate::boards) fn to_place(
        state: &BoardState,
        brief: BriefNo,
        outcome: &Outcome,
        rows: Range<u32>,
    ) -> Self {
        let records = rows.map(|row| state.records.get(Row(row))).filter(|record| !record.archived);
        let texts = records.filter_map(|record| record.text).unique().collect_vec();
        let place = |texts| Goal::Place {
            texts,
            fit: outcome.fit.clone(),
            criteria: outcome.summary.criteria.clone(),
        };
        Self::new(state, brief, Some(texts).filter(|texts| !texts.is_empty()).map(place))
    }

    /// Leaves later rows out of the scoring, which a steady stream of them would keep from ending.
    fn within(mut self, rows: u32) -> Self {
        let records = &self.board.records;
        for goal in self.goals.iter_mut().filter(|_| (rows as usize) < records.row_count()) {
            if let Goal::Score { among: among @ None } = goal {
                let earlier = records.live().take_while(|(row, _)| row.0 < rows);
                *among = Some(earlier.filter_map(|(_, record)| record.text).collect());
            }
        }
        self
    }

    pub(in crate::boards) fn next_round(&self, panel: &Panel) -> Result<Option<Round>> {
        if let Some(suite) = &self.suite {
            return suite.next_round(panel);
        }
        let mut rounds =
            self.goals.iter().map(|goal| judging::next_round(panel, &self.board, goal));
        Ok(rounds.find_map(Result::transpose).transpose()?)
    }

    /// `None` when the evidence is all in.
    pub(in crate::boards) fn forecast(&self, panel: &Panel) -> Result<Option<Forecast>> {
        if let Some(suite) = &self.suite {
            return suite.forecast(panel);
        }
        if self.next_round(panel)?.is_none() {
            return Ok(None);
        }
        let parts: Vec<_> = self
            .goals
            .iter()
            .map(|goal| judging::forecast(panel, &self.board, goal))
            .take_while_inclusive(|part| !part.as_ref().is_ok_and(|part| part.staged))
            .try_collect()?;
        Ok(Some(parts.into_iter().sum()))
    }
}

impl Boards {
    /// `rows` is how many the board had when the job began to run.
    pub(in crate::boards) fn needs(
        &self,
        state: &BoardState,
        purpose: Purpose,
        rows: u32,
    ) -> Result<Needs> {
        let brief = state.brief();
        Ok(match purpose {
            Purpose::Score => {
                // Criteria that were added during a trial apply to the whole board.
                let added = state
                    .current
                    .as_ref()
                    .map(|trial| Goal::Measure(trial.outcome.summary.criteria.clone()));
                Needs::new(state, brief, [Goal::Score { among: None }].into_iter().chain(added))
                    .within(rows)
            }
            Purpose::Trial { records } => {
                // The canonical order is by hash, so its first texts are a random sample.
                let sample = state.records.canonical_texts().into_iter();
                let by_group = sample
                    .sorted_by_key(|&text| state.records.text(text).map(|text| text.group.clone()));
                Needs::new(
                    state,
                    brief,
                    [Goal::Score { among: Some(by_group.take(records as usize).collect()) }],
                )
            }
            Purpose::Run { run } => Needs::of_suite(state, self.run_needs(state, run)?),
            Purpose::Plan { plan } => {
                self.plan_needs(state, &self.stored_plan(state, plan)?)?.within(rows)
            }
            Purpose::Audit => Needs::new(state, brief, [Goal::Audit(audit_sample(&state.board()))]),
            Purpose::Arrivals => Needs::to_place(
                state,
                brief,
                &current(state)?.outcome,
                state.head.counts.placed_rows..rows,
            ),
        })
    }

    pub(in crate::boards) fn plan_needs(&self, state: &BoardState, plan: &Plan) -> Result<Needs> {
        let actions = match &plan.proposal {
            Proposal::Actions(actions) => actions,
            Proposal::Suite(_) => {
                return Ok(Needs::of_suite(state, self.writing_needs(state, plan)?));
            }
            Proposal::Rubric(_) if state.current.is_none() => {
                return Ok(Needs::new(state, plan.brief, []));
            }
            Proposal::Rubric(_) => &rescoring(&state.board()),
            Proposal::Restore(version) | Proposal::Undo(version) => {
                let outcome = self.solution_of(state, *version)?.outcome;
                return Ok(Needs::to_place(
                    state,
                    plan.brief,
                    &outcome,
                    outcome.scores.len() as u32..state.head.counts.rows,
                ));
            }
        };
        let before = &current(state)?.outcome;
        let rescoring =
            actions.iter().any(|action| matches!(action, Action::Refit(_) | Action::EditTask(_)));
        let mut criteria =
            steering::criteria_after(before, &state.board_under(plan.brief), actions)?;
        criteria.retain(|criterion| {
            rescoring || !before.summary.criteria.iter().any(|known| known.key() == criterion.key())
        });
        if state.head.offline && !criteria.is_empty() {
            return Err(Error::Offline("measuring a criterion"));
        }
        let score = rescoring.then_some(Goal::Score { among: None });
        let measure = (!criteria.is_empty()).then_some(Goal::Measure(criteria));
        Ok(Needs::new(state, plan.brief, score.into_iter().chain(measure)))
    }
}
