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
pub(super) struct Meters {
    tallies: Mutex<Tallies>,
    /// Held while the disk is written, which `tallies` never is.
    saving: Mutex<()>,
}

type Tallies = HashMap<Meter, Tally>;

struct Tally {
    spent: Cost,
    reserved: Vec<Cost>,
    /// What a killed process would leave.
    saved: Cost,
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
        match self.meters.tallies.lock().get(meter) {
            Some(tally) => Ok(tally.spent),
            None => stored(&self.store, meter),
        }
    }
}

impl Ledger for Purse {
    fn owner(&self) -> u64 {
        Digest::of([self.board.as_str()]).seed()
    }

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
            .and_then(|refusal| self.save().map(|()| refusal))
            .unwrap_or_else(|error| Some(error.to_string()))
            .map_or(Ok(()), |cause| Err(OverBudget(cause)))
    }

    fn settle(&self, reserved: Cost, spent: Cost) {
        let mut is_last = false;
        let settled = self.update(|tallies| {
            self.each(tallies, |tally| {
                if let Some(index) = tally.reserved.iter().position(|&held| held == reserved) {
                    tally.reserved.swap_remove(index);
                }
                tally.spent += spent;
                is_last |= tally.reserved.is_empty();
            })
        });
        // While the stored reservation covers the call, the next save will do.
        let is_dearer = spent.tokens() > reserved.tokens() || spent.dollars > reserved.dollars;
        logged(settled.and_then(|()| if is_last || is_dearer { self.save() } else { Ok(()) }));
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
    /// Answers are kept with the board whose records they may quote, whichever board pays.
    pub(super) fn caching_for(self, judged: &Head) -> Self {
        Self { board: judged.id.clone(), erasures: judged.counts.erasures, ..self }
    }

    fn update<T>(&self, update: impl FnOnce(&mut Tallies) -> T) -> Result<T> {
        let mut tallies = self.boards.meters.tallies.lock();
        for (meter, _) in &self.meters {
            if !tallies.contains_key(meter) {
                let spent = stored(&self.boards.store, meter)?;
                tallies.insert(meter.clone(), Tally { spent, reserved: Vec::new(), saved: spent });
            }
        }
        Ok(update(&mut tallies))
    }

    /// Writes every meter that has changed, so the calls that queue behind one write share the next.
    fn save(&self) -> Result<()> {
        let Meters { tallies, saving } = &*self.boards.meters;
        block_in_place(|| {
            let _saving = saving.lock();
            let changed: Vec<_> = tallies
                .lock()
                .iter()
                .filter(|(_, tally)| !tally.is_saved())
                .map(|(meter, tally)| (meter.clone(), tally.at_most()))
                .collect();
            if !changed.is_empty() {
                let mut batch = Batch::default();
                for (meter, cost) in &changed {
                    batch.put(&meter.key(), cost);
                }
                self.boards.store.save(batch)?;
            }
            let mut tallies = tallies.lock();
            for (meter, cost) in changed {
                tallies.entry(meter).and_modify(|tally| tally.saved = cost);
            }
            tallies.retain(|_, tally| !(tally.reserved.is_empty() && tally.is_saved()));
            Ok(())
        })
    }

    fn each(&self, tallies: &mut Tallies, mut change: impl FnMut(&mut Tally)) {
        for (meter, _) in &self.meters {
            tallies.get_mut(meter).map(&mut change);
        }
    }
}

impl Tally {
    fn at_most(&self) -> Cost {
        self.spent + self.reserved.iter().copied().sum()
    }

    fn is_saved(&self) -> bool {
        self.saved == self.at_most()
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
