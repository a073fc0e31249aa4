//! Looking after a board that records keep arriving at: watches, the budget, archiving and erasing.
//!
//! None of these is a plan, so what the model asks for here is put to a person first. Text inside
//! a record can then neither spend, ping, silence nor erase.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conversation::Turn;
use super::{Reply, wording};
use crate::boards::{Error, NewWatch, Result};
use crate::domain::{BoardId, Cap, Condition, JobNo, Notice, RecordId, WatchNo};

/// Each variant is also one of the model's tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "upkeep", rename_all = "snake_case", deny_unknown_fields)]
pub enum Upkeep {
    /// From now on, post each record that comes to meet a condition. The condition may test `score`.
    Watch {
        #[serde(rename = "where")]
        condition: Condition,
        /// A role or person to call, copied exactly from the message.
        mention: Option<String>,
    },
    /// End a watch. Its number may be left out if there is only one.
    Unwatch { number: Option<WatchNo> },
    /// List the watches.
    ShowWatches {},
    /// Set what may be spent each day on records that arrive.
    SetBudget { dollars: Option<f64>, tokens: Option<u64> },
    /// Show the daily budget, and what was spent today.
    ShowBudget {},
    /// Take records that are closed or done with out of lists and exports.
    Archive { records: Vec<RecordId> },
    /// Delete records for good, with all that is stored about them.
    Erase { records: Vec<RecordId> },
    /// Delete the whole board for good.
    EraseBoard {},
}

impl Upkeep {
    /// A bare yes is not enough for these. They take their own words, or the button.
    pub fn is_erasure(&self) -> bool {
        matches!(self, Self::Erase { .. } | Self::EraseBoard {})
    }
}

impl Turn<'_> {
    /// Does it if it is harmless, and otherwise asks.
    pub fn suggest(&mut self, upkeep: Upkeep) -> Result<()> {
        let upkeep = match upkeep {
            Upkeep::Watch { mention: None, .. }
            | Upkeep::ShowWatches {}
            | Upkeep::ShowBudget {} => {
                return self.upkeep(upkeep);
            }
            Upkeep::Unwatch { number } => {
                Upkeep::Unwatch { number: Some(self.watch_meant(number)?) }
            }
            other => other,
        };
        self.say(wording::confirm(&upkeep));
        self.conversation.suggested = Some(upkeep).filter(|upkeep| !upkeep.is_erasure());
        Ok(())
    }

    pub fn upkeep(&mut self, upkeep: Upkeep) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let reply = match upkeep {
            Upkeep::Watch { condition, mention } => {
                wording::watching(&boards.watch(actor, id, NewWatch { condition, mention })?)
            }
            Upkeep::Unwatch { number } => {
                let number = self.watch_meant(number)?;
                boards.unwatch(actor, id, number)?;
                wording::unwatched(number)
            }
            Upkeep::ShowWatches {} => wording::watches(&boards.watches(actor, id)?),
            Upkeep::SetBudget { dollars, tokens } => {
                wording::budget(&boards.set_budget(actor, id, Some(Cap { tokens, dollars }))?)
            }
            Upkeep::ShowBudget {} => wording::budget(&boards.budget(actor, id)?),
            Upkeep::Archive { records } => wording::archived(boards.archive(actor, id, &records)?),
            Upkeep::Erase { records } => wording::erased(boards.erase(actor, id, &records)?),
            Upkeep::EraseBoard {} => {
                boards.delete(actor, id)?;
                self.conversation = Default::default();
                wording::board_erased()
            }
        };
        self.say(reply);
        Ok(())
    }

    /// What became of arrivals. Records that have gone since are left out.
    pub fn tell_of_arrivals(&self, id: &BoardId, notice: Notice) -> Result<Option<Reply>> {
        let records = self.boards.snapshot(self.actor, id)?.records;
        Ok(match notice {
            Notice::Matched { watch, records: alerts, more } => {
                wording::matched(&watch, &alerts, more, &records)
            }
            Notice::Withheld { records: alerts, more } => {
                wording::withheld(&alerts, more, &records)
                    .map(|reply| self.calling_watchers(id, reply))
                    .transpose()?
            }
            Notice::WatchEnded { watch, cause } => Some(wording::watch_ended(watch, &cause)),
            Notice::Resumed { job, after } => Some(wording::resumed(job, after)),
            Notice::RefitDue { arrivals, broken } => {
                let steps = self.boards.actions(self.actor, id)?;
                let learning = self.boards.criteria(self.actor, id)?.is_empty();
                Some(wording::refit_due(arrivals, &broken, &steps, learning))
            }
            _ => None,
        })
    }

    /// `None` unless the job is on hold. It may be in the middle of another try.
    pub fn on_hold(&self, id: &BoardId, job: JobNo, cause: &str) -> Result<Option<Reply>> {
        let jobs = self.boards.jobs(self.actor, id)?;
        let held = jobs.iter().find_map(|view| view.job.hold.filter(|_| view.job.number == job));
        let waiting = self.boards.budget(self.actor, id)?.waiting;
        let reply = held.map(|hold| wording::on_hold(job, hold.until, cause, waiting));
        reply.map(|reply| self.calling_watchers(id, reply)).transpose()
    }

    /// Those who asked to be called for a match are called when none can be found.
    fn calling_watchers(&self, id: &BoardId, reply: Reply) -> Result<Reply> {
        let watches = self.boards.watches(self.actor, id)?;
        Ok(Reply { mention: watches.into_iter().find_map(|watch| watch.mention), ..reply })
    }

    fn watch_meant(&self, named: Option<WatchNo>) -> Result<WatchNo> {
        match (named, self.boards.watches(self.actor, &self.board()?)?.as_slice()) {
            (Some(number), _) => Ok(number),
            (None, [only]) => Ok(only.number),
            (None, []) => Err(Error::Conflict("nothing is being watched".to_owned())),
            (None, [.., last]) => Err(Error::Conflict(format!(
                "there are several watches. Say which, as in \"unwatch {}\"",
                last.number
            ))),
        }
    }
}
