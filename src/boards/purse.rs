//! Spending: every call is charged to a few meters before it is sent, and any of them may refuse it.

use std::collections::HashMap;

use jiff::{Timestamp, tz::TimeZone};
use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::{Boards, Result};
use crate::domain::{AccountId, BoardId, Cap, Cost, Digest, Job, JobNo, TextNo};
use crate::model::{Answer, Ledger, OverBudget};
use crate::store::{Batch, Head, Key, Shelf, Store};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Meter {
    Board(BoardId),
    Job(BoardId, JobNo),
    /// What a board spent in one UTC day without a yes.
    Unasked(BoardId, String),
    Account(AccountId, String),
}

/// The meters with calls in flight. Each is stored with those calls counted at their dearest,
/// so that a killed process cannot lead to spending past a cap.
#[derive(Default)]
pub(super) struct Meters(Mutex<HashMap<Meter, Tally>>);

struct Tally {
    spent: Cost,
    reserved: Vec<Cost>,
}

/// The cache and the budget for one question.
pub(super) struct Purse {
    boards: Boards,
    board: BoardId,
    meters: Vec<(Meter, Cap)>,
    about: Vec<TextNo>,
    /// How many erasures the board had seen when the question was written.
    erasures: u32,
}

impl Boards {
    /// Without a job, or for a job with no cap of its own, the board's daily budget pays.
    pub(super) fn purse(&self, head: &Head, job: Option<&Job>, about: Vec<TextNo>) -> Purse {
        let today = today();
        let id = head.id.clone();
        let payer = match job.and_then(|job| Some((job.number, job.cap?))) {
            Some((number, cap)) => (Meter::Job(id.clone(), number), cap),
            None => (Meter::Unasked(id.clone(), today.clone()), self.daily_cap(head)),
        };
        let account = head.account.as_ref().map(|account| {
            (
                Meter::Account(account.clone(), today),
                self.spending.accounts.get(account).copied().unwrap_or_default(),
            )
        });
        let meters = [(Meter::Board(id.clone()), Cap::default()), payer]
            .into_iter()
            .chain(account)
            .collect();
        Purse { boards: self.clone(), board: id, meters, about, erasures: head.counts.erasures }
    }

    pub(super) fn spent(&self, meter: &Meter) -> Result<Cost> {
        match self.meters.0.lock().get(meter) {
            Some(tally) => Ok(tally.spent),
            None => stored(&self.store, meter),
        }
    }
}

impl Ledger for Purse {
    fn recall(&self, key: Digest) -> Option<Answer> {
        logged(self.boards.store.recall(key, &self.board, &self.about).map_err(Into::into))
            .flatten()
    }

    fn reserve(&self, at_most: Cost) -> Result<(), OverBudget> {
        let refusal = self.update(|tallies| {
            let over = self
                .meters
                .iter()
                .find(|(meter, cap)| !cap.allows(tallies[meter].at_most() + at_most));
            if over.is_none() {
                self.each(tallies, |tally| tally.reserved.push(at_most));
            }
            over.map(|(meter, cap)| meter.exhausted(*cap))
        });
        // A call that cannot be recorded is not made.
        refusal
            .unwrap_or_else(|error| Some(error.to_string()))
            .map_or(Ok(()), |cause| Err(OverBudget(cause)))
    }

    fn settle(&self, reserved: Cost, spent: Cost) {
        logged(self.update(|tallies| {
            self.each(tallies, |tally| {
                if let Some(index) = tally.reserved.iter().position(|&held| held == reserved) {
                    tally.reserved.swap_remove(index);
                }
                tally.spent += spent;
            })
        }));
    }

    fn remember(&self, key: Digest, answer: &Answer) {
        let state = self.boards.state(&self.board);
        if state.is_ok_and(|state| state.head.counts.erasures == self.erasures) {
            logged(block_in_place(|| {
                Ok(self.boards.store.remember(key, answer, &self.board, &self.about)?)
            }));
        }
    }
}

impl Purse {
    fn update<T>(&self, update: impl FnOnce(&mut HashMap<Meter, Tally>) -> T) -> Result<T> {
        let store = &self.boards.store;
        let mut tallies = self.boards.meters.0.lock();
        for (meter, _) in &self.meters {
            if !tallies.contains_key(meter) {
                tallies.insert(
                    meter.clone(),
                    Tally { spent: stored(store, meter)?, reserved: Vec::new() },
                );
            }
        }
        let result = update(&mut tallies);
        let mut batch = Batch::default();
        for (meter, _) in &self.meters {
            batch.put(&meter.key(), &tallies[meter].at_most());
        }
        store.apply(batch)?;
        tallies.retain(|_, tally| !tally.reserved.is_empty());
        drop(tallies);
        block_in_place(|| store.flush())?;
        Ok(result)
    }

    fn each(&self, tallies: &mut HashMap<Meter, Tally>, change: impl Fn(&mut Tally)) {
        for (meter, _) in &self.meters {
            tallies.get_mut(meter).map(&change);
        }
    }
}

impl Tally {
    fn at_most(&self) -> Cost {
        self.spent + self.reserved.iter().copied().sum()
    }
}

impl Meter {
    fn key(&self) -> Key<Cost> {
        match self {
            Self::Board(id) => Shelf::of(id, "spend").at("total"),
            Self::Job(id, job) => Shelf::of(id, "spend/job").numbered(job.0),
            Self::Unasked(id, day) => Shelf::of(id, "spend/unasked").at(day),
            Self::Account(account, day) => Shelf::new(format_args!("spend/{account}")).at(day),
        }
    }

    fn exhausted(&self, cap: Cap) -> String {
        match self {
            Self::Board(_) | Self::Job(..) => format!("the job has reached its cap of {cap}"),
            Self::Unasked(..) => format!("the board's daily budget of {cap} has run out"),
            Self::Account(..) => {
                format!("the daily cap of {cap} that the operator set here has been reached")
            }
        }
    }
}

pub(super) fn today() -> String {
    Timestamp::now().to_zoned(TimeZone::UTC).date().to_string()
}

fn stored(store: &Store, meter: &Meter) -> Result<Cost> {
    Ok(store.get(&meter.key())?.unwrap_or_default())
}

/// The cache failing is no reason to lose an answer. The next reservation reports a broken store.
fn logged<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::error!(%error, "the store failed during a model call")).ok()
}
