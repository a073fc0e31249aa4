//! What labels set going on a jury board: each wins at once, and enough of them try the gate.

use crate::boards::history::add_version;
use crate::boards::jobs::edit;
use crate::boards::jury::keep_apart;
use crate::boards::no_jury;
use crate::boards::slots::version;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::files::{self, Upload};
use crate::scoring::{self, Basis};
use crate::steering;
use crate::store::Transaction;

impl Boards {
    /// Adds ratings made elsewhere to a jury board, where each of their judges faces the gate.
    pub fn import_ratings(&self, actor: &Actor, id: &BoardId, uploads: &[Upload]) -> Result<usize> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            let (board, mut ratings) = (transaction.state.board(), Vec::new());
            if board.brief.method != Method::Jury {
                return Err(no_jury());
            }
            for upload in uploads {
                ratings.extend(files::read_ratings(upload, &board.records, board.scale())?);
            }
            keep_apart(&mut ratings, &board.brief.jury);
            let (count, brief) = (ratings.len(), transaction.state.brief());
            transaction.add_facts(brief, ratings.into_iter().map(Fact::Rated).collect())?;
            self.try_gate(transaction, &actor.person)?;
            Ok(count)
        })
    }

    /// Runs `add`, which adds labels. A file of them is a finished sample, whatever its size.
    pub(in crate::boards) fn with_labels(
        &self,
        transaction: &mut Transaction,
        by: &Person,
        whole_sample: bool,
        add: impl FnOnce(&mut Transaction),
    ) -> Result<()> {
        let before = transaction.state.board();
        add(transaction);
        if before.brief.method != Method::Jury {
            return Ok(());
        }
        heed_labels(transaction, by)?;
        let (had, due) = scoring::labels_at_next_trial(&before);
        let (has, _) = scoring::labels_at_next_trial(&transaction.state.board());
        if whole_sample || (had < due && due <= has) {
            self.try_gate(transaction, by)?;
        }
        Ok(())
    }

    /// Scores that were withheld follow the gate at once. Scores already given change by a plan.
    fn try_gate(&self, transaction: &mut Transaction, by: &Person) -> Result<()> {
        let (board, counts) = (transaction.state.board(), transaction.state.head.counts);
        let fresh = scoring::fit(&board, &Basis::default());
        let standing = transaction.state.current.as_ref().map(|it| it.outcome.fit.clone());
        if let Some(standing) = standing.as_ref().filter(|fit| fit.passing().next().is_some()) {
            if !standing.passing().eq(fresh.passing()) {
                let refit = Proposal::Actions(vec![Action::Refit(Refit {})]);
                unless_refused(self.draft(transaction, by, refit))?;
            }
            return Ok(());
        }
        let rest =
            self.needs(&transaction.state, Purpose::Score, counts.rows)?.forecast(&self.panel)?;
        let scoring = transaction.state.head.jobs.iter().find(|job| job.purpose == Purpose::Score);
        match (scoring.map(|job| (job.number, job.state == JobState::Running)), rest) {
            (Some((_, true)), _) => {}
            (Some((job, false)), rest) => {
                edit(transaction, job, |job| job.forecast = rest.unwrap_or_default());
                transaction.notify(Notice::JobWaiting { job });
            }
            (None, rest) => {
                if rest.is_none() || fresh.passing().next().is_some() {
                    unless_refused(self.publish_scores(
                        transaction,
                        by.clone(),
                        counts.placed_rows,
                    ))?;
                }
                rest.map(|forecast| self.add_job(transaction, Purpose::Score, forecast));
            }
        }
        Ok(())
    }
}

/// Gives a jury board's labelled records their labels. Filling in a withheld score changes none,
/// as with an arrival; overruling a score makes a version, which `undo` passes over.
pub(in crate::boards) fn heed_labels(transaction: &mut Transaction, by: &Person) -> Result<()> {
    let state = &transaction.state;
    let Some(before) = state.current.clone() else { return Ok(()) };
    let Some(outcome) = steering::relabel(&state.board(), &before.outcome) else { return Ok(()) };
    let mut scores = before.outcome.scores.iter().zip(&outcome.scores);
    let overruled = scores.any(|(old, new)| old.is_some() && old != new);
    let now = version(state)?.clone();
    let solution = transaction.add_outcome(Some(&before), before.brief, outcome)?;
    if overruled {
        add_version(transaction, solution, None, by.clone(), now.undo);
    } else {
        transaction.put_version(Version { outcome: solution.number, ..now }, solution);
    }
    Ok(())
}

/// A label is kept even if a quota or an order stands in the way of what would follow from it.
fn unless_refused<T>(result: Result<T>) -> Result<()> {
    match result {
        Ok(_) | Err(Error::Refused(_)) => Ok(()),
        Err(error) => Err(error),
    }
}
