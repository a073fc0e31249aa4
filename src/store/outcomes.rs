//! Outcomes, each stored as its changes against its parent.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BoardState, Result, Store, StoreError, keys};
use crate::domain::*;

/// An outcome that has been stored.
#[derive(Clone, Debug)]
pub struct Solution {
    pub number: OutcomeNo,
    pub brief: BriefNo,
    pub outcome: Arc<Outcome>,
    /// The outcome that its fit is kept under.
    fit: OutcomeNo,
}

#[derive(Serialize, Deserialize)]
pub struct Delta {
    parent: Option<OutcomeNo>,
    brief: BriefNo,
    fit: OutcomeNo,
    /// The parent's first steps, and then those that follow them.
    kept_steps: usize,
    pub(super) new_steps: Vec<Arc<Step>>,
    rows: usize,
    score_chunks: u32,
    /// `None` where it is the parent's.
    summary: Option<Arc<Summary>>,
}

#[derive(Serialize, Deserialize)]
pub struct FitEntry {
    /// Without its estimates, which are stored in chunks.
    fit: Fit,
    estimate_chunks: u32,
}

impl Store {
    pub fn solution(&self, state: &BoardState, number: OutcomeNo) -> Result<Solution> {
        let id = &state.head.id;
        let mut chain = Vec::new();
        let mut next = Some(number);
        // Most outcomes that are asked for descend from the current one, which is in memory.
        let known =
            |number| state.current.as_ref().filter(|current| Some(current.number) == number);
        while let Some(number) = next.filter(|_| known(next).is_none()) {
            let delta = self.expect(&keys::outcomes(id).numbered(number.0))?;
            next = delta.parent;
            chain.push((number, delta));
        }
        let base = known(next);
        let damaged =
            || StoreError::Damaged(keys::outcomes(id).numbered(number.0).as_str().to_owned());
        let Some((brief, fit_number)) = chain.first().map(|(_, delta)| (delta.brief, delta.fit))
        else {
            return base.cloned().ok_or_else(damaged);
        };

        let mut steps = base.map_or_else(Vec::new, |base| base.outcome.steps.clone());
        let mut scores = base.map_or_else(Vec::new, |base| base.outcome.scores.clone());
        let mut summary = base.map(|base| base.outcome.summary.clone());
        for (number, delta) in chain.into_iter().rev() {
            steps.truncate(delta.kept_steps);
            steps.extend(delta.new_steps);
            scores.resize(delta.rows, None);
            for (row, level) in self.list(&keys::score_changes(id, number), delta.score_chunks)? {
                *scores.get_mut(row.index()).ok_or_else(damaged)? = level;
            }
            summary = delta.summary.or(summary);
        }
        let fit = match state.current.as_ref().filter(|current| current.fit == fit_number) {
            Some(current) => current.outcome.fit.clone(),
            None => Arc::new(self.fit(id, fit_number)?),
        };
        let outcome = Outcome { steps, fit, scores, summary: summary.ok_or_else(damaged)? };
        Ok(Solution { number, brief, outcome: outcome.into(), fit: fit_number })
    }

    pub fn brief_of(&self, id: &BoardId, outcome: OutcomeNo) -> Result<BriefNo> {
        Ok(self.expect(&keys::outcomes(id).numbered(outcome.0))?.brief)
    }

    pub(super) fn stage_outcome(
        &self,
        id: &BoardId,
        number: OutcomeNo,
        parent: Option<&Solution>,
        brief: BriefNo,
        outcome: Outcome,
    ) -> Result<Solution> {
        let before = parent.map(|parent| &*parent.outcome);
        let fit = match parent.filter(|parent| Arc::ptr_eq(&parent.outcome.fit, &outcome.fit)) {
            Some(parent) => parent.fit,
            None => {
                let estimate_chunks =
                    self.stage_list(&keys::estimates(id, number), 0, &outcome.fit.estimates)?;
                let fit = Fit { estimates: Vec::new(), ..Fit::clone(&outcome.fit) };
                self.stage(&keys::fits(id).numbered(number.0), &FitEntry { fit, estimate_chunks })?;
                number
            }
        };
        let scores =
            outcome.scores.iter().enumerate().map(|(index, &level)| (Row::at(index), level));
        let changed: Vec<_> = scores
            .filter(|&(row, level)| before.and_then(|before| before.score(row)) != level)
            .collect();
        let kept_steps = before.map_or(0, |before| {
            before.steps.iter().zip(&outcome.steps).take_while(|(old, new)| old == new).count()
        });
        let delta = Delta {
            parent: parent.map(|parent| parent.number),
            brief,
            fit,
            kept_steps,
            new_steps: outcome.steps[kept_steps..].to_vec(),
            rows: outcome.scores.len(),
            score_chunks: self.stage_list(&keys::score_changes(id, number), 0, &changed)?,
            summary: before
                .is_none_or(|before| before.summary != outcome.summary)
                .then(|| outcome.summary.clone()),
        };
        self.stage(&keys::outcomes(id).numbered(number.0), &delta)?;
        Ok(Solution { number, brief, outcome: outcome.into(), fit })
    }

    fn fit(&self, id: &BoardId, number: OutcomeNo) -> Result<Fit> {
        let FitEntry { fit, estimate_chunks } = self.expect(&keys::fits(id).numbered(number.0))?;
        Ok(Fit { estimates: self.list(&keys::estimates(id, number), estimate_chunks)?, ..fit })
    }
}
