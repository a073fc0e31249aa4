//! The use cases and the job runner: the one door for every front end.
//!
//! Each use case takes an [`Actor`](crate::domain::Actor) and checks permission itself. Those that
//! are not `async` block in place, so they need a multi-threaded runtime.

mod access;
mod arrivals;
mod backup;
mod budget;
mod consult;
mod create;
mod describe;
mod error;
mod explain;
mod export;
mod following;
mod history;
mod jobs;
mod jury;
mod labels;
mod memos;
mod outline;
mod overview;
mod page;
mod plans;
mod precedent;
mod previews;
mod purse;
mod removal;
mod rubric;
mod rules;
mod runner;
mod scores;
mod slots;
mod suites;
mod vitals;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use access::*;
pub use arrivals::*;
pub use budget::Budget;
pub use create::*;
pub use describe::*;
pub use error::*;
pub use explain::*;
pub use export::*;
pub use history::*;
pub use jobs::*;
pub use jury::*;
pub use labels::*;
pub use memos::*;
pub use outline::Outline;
pub use overview::*;
pub use page::*;
pub use plans::*;
pub use precedent::{Inheritance, Precedent};
pub use previews::*;
pub use rubric::*;
pub use rules::*;
pub use scores::*;
pub use suites::*;
pub use vitals::*;

pub use crate::knowledge::read as read_knowledge;
pub use crate::model::Usage;
pub use crate::scoring::Agreement;
pub use crate::steering::Cause;
pub use crate::store::StashId;

use crate::domain::{AccountId, Actor, BoardId, Cap, Notice, NoticeNo, Progress, Role};
use crate::judging::Panel;
use crate::model::{Models, Prompts};
use crate::store::{Store, keys};

#[derive(Clone)]
pub struct Boards {
    store: Arc<Store>,
    panel: Arc<Panel>,
    spending: Arc<Spending>,
    targets: Arc<Targets>,
    slots: Arc<slots::Slots>,
    meters: Arc<purse::Meters>,
    workers: Arc<runner::Workers>,
    events: broadcast::Sender<Event>,
    site: Arc<OnceLock<Site>>,
    stopwatch: Arc<vitals::Stopwatch>,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

/// The operator's limits on what is spent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spending {
    /// A job expected to cost no more than this starts without a yes.
    pub allowance: Cap,
    /// What one board may spend in a day without a yes, unless it has a budget of its own.
    pub daily_budget: Cap,
    /// What each account may spend in a day, whoever says yes.
    #[serde(skip)]
    pub accounts: HashMap<AccountId, Cap>,
}

impl Default for Spending {
    fn default() -> Self {
        Self {
            allowance: Cap { tokens: Some(20_000), dollars: Some(0.05) },
            daily_budget: Cap { tokens: Some(1_000_000), dollars: Some(2.0) },
            accounts: HashMap::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub board: BoardId,
    pub news: News,
}

#[derive(Clone, Debug)]
pub enum News {
    Notice(NoticeNo, Notice),
    Progress(Progress),
    /// The board changed, with or without a notice.
    Changed,
}

impl Boards {
    pub fn open(
        folder: &Path,
        models: Models,
        prompts: Prompts,
        spending: Spending,
    ) -> Result<Self> {
        Ok(Self {
            store: Store::open(folder)?.into(),
            panel: Panel { models, prompts }.into(),
            spending: spending.into(),
            targets: Arc::default(),
            slots: Arc::default(),
            meters: Arc::default(),
            workers: Arc::default(),
            events: broadcast::Sender::new(1024),
            site: Arc::default(),
            stopwatch: Arc::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        })
    }

    /// Carries on with the jobs that were running when the store was last closed.
    pub fn resume_jobs(&self) -> Result<()> {
        for head in self.store.all(&keys::heads()) {
            let head = head?;
            self.align_workers(&head);
            self.retry_later(&head);
        }
        Ok(())
    }

    pub fn resume_jobs_of(&self, actor: &Actor, id: &BoardId) -> Result<()> {
        let head = &self.permitted(actor, id, Role::Read)?.head;
        self.align_workers(head);
        self.retry_later(head);
        Ok(())
    }

    /// A subscriber that lags misses events, and catches up from [`Boards::notices`].
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.events.subscribe()
    }

    /// Stops sending calls, and waits for the answers already paid for. Jobs resume at the next start.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn models(&self) -> &Models {
        &self.panel.models
    }

    pub fn prompts(&self) -> &Prompts {
        &self.panel.prompts
    }

    fn broadcast(&self, board: &BoardId, news: News) {
        if let News::Notice(number, notice) = &news {
            tracing::info!(%board, number = number.0, event = notice.kind(), "event");
        }
        // It is no fault that nobody is listening.
        let _ = self.events.send(Event { board: board.clone(), news });
    }
}
