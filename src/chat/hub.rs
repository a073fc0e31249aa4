//! Takes a platform's events, once each, and wakes the worker of the thread that they belong to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, Semaphore};
use tokio::task::block_in_place;

use super::memos::{Seen, Thread, Waiting, Whereabouts};
use super::platform::{Act, Incoming, Part, Platform, Room};
use super::settings::Allowed;
use super::wording;
use super::worker::Worker;
use crate::agent::Agent;
use crate::boards::{Boards, MemoBatch, News, Result};
use crate::domain::{AccountId, Actor, BoardId, PlaceId};

/// Platforms give up on an event within minutes.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(24);
const TIDY_EVERY: Duration = Duration::from_secs(3600);
/// Strangers are told once an hour in each channel, and only so many of them.
const MOST_REFUSALS: usize = 100;

pub struct Hub {
    pub agent: Agent,
    pub platform: Arc<dyn Platform>,
    /// Keeps a start with thousands of threads from loading all their boards at once.
    pub loading: Semaphore,
    allowed: Allowed,
    workers: Mutex<HashMap<PlaceId, Arc<Notify>>>,
    places: Mutex<HashMap<BoardId, HashSet<PlaceId>>>,
    refused: Mutex<HashSet<String>>,
    /// The places and times of the events that are being stored.
    arriving: Mutex<Vec<(PlaceId, i64)>>,
    /// Held from asking whether an event was seen until it is stored.
    taking: Mutex<()>,
}

impl Hub {
    /// Carries on with whatever was owed when the process last stopped.
    pub fn start(agent: Agent, platform: Arc<dyn Platform>, allowed: Allowed) -> Arc<Self> {
        if allowed.is_empty() {
            let name = platform.name();
            tracing::warn!("nobody may use the bot until [chat.{name}] lists them");
        }
        let hub = Arc::new(Self {
            agent,
            platform,
            loading: Semaphore::new(4),
            allowed,
            workers: Mutex::default(),
            places: Mutex::default(),
            refused: Mutex::default(),
            arriving: Mutex::default(),
            taking: Mutex::default(),
        });
        tokio::spawn(hub.clone().watch_boards());
        hub
    }

    pub fn boards(&self) -> &Boards {
        self.agent.boards()
    }

    pub fn account(&self, room: &Room) -> Option<AccountId> {
        self.allowed.account(self.platform.name(), room)
    }

    pub fn place(&self, room: &Room) -> PlaceId {
        let thread = room.thread.as_deref().unwrap_or_default();
        self.qualified(&format!("{}:{thread}", room.channel)).into()
    }

    /// An id of this platform's, told apart from any other's.
    pub fn qualified(&self, id: &str) -> String {
        format!("{}:{id}", self.platform.name())
    }

    /// What a stranger is told, if the bot is off in this room.
    pub fn refusal(&self, room: &Room) -> Option<String> {
        self.account(room).is_none().then(|| wording::not_allowed(self.platform.name(), room))
    }

    /// The room of a message that asks an open question.
    pub fn room_of(&self, message: &str) -> Result<Option<Room>> {
        Ok(self.boards().memo(self.qualified(message))?.map(|Whereabouts(room)| room))
    }

    /// Returns once the event is on disk, or is known to need nothing. It may then be acknowledged.
    pub fn receive(self: &Arc<Self>, event: Incoming) -> Result<()> {
        let place = self.place(&event.room);
        if let Some(refusal) = self.refusal(&event.room) {
            if matches!(&event.act, Act::Say(said) if said.to_bot) {
                self.turn_away(&event, refusal);
            }
            return Ok(());
        }
        if !event.act.is_for_bot()
            && !self.workers.lock().contains_key(&place)
            && self.boards().memo::<Thread>(&place)?.is_none()
        {
            return Ok(());
        }
        let seen = Seen { name: self.qualified(&event.id), at: Timestamp::now() };
        let waiting = Waiting { place: place.clone(), received: seen.at, event };
        let arrival = (place.clone(), waiting.event.at);
        self.arriving.lock().push(arrival.clone());
        let stored = block_in_place(|| {
            let _taking = self.taking.lock();
            if self.boards().memo::<Seen>(&seen.name)?.is_some() {
                return Ok(());
            }
            let batch = MemoBatch::default().put(&seen.name, &seen).put(waiting.name(), &waiting);
            self.boards().save_memos(batch)
        });
        self.arriving.lock().retain(|other| *other != arrival);
        stored.map(|()| self.wake(&place))
    }

    /// On a slow disk, an event may be stored well after a later one.
    pub fn earliest_arriving(&self, place: &PlaceId) -> Option<i64> {
        self.arriving.lock().iter().filter(|(to, _)| to == place).map(|(_, at)| *at).min()
    }

    /// Lets an event that was taken back, such as a reaction, happen again.
    pub fn forget(&self, event: &str) -> Result<()> {
        let name = self.qualified(event);
        match self.boards().memo::<Seen>(&name)? {
            Some(_) => self.boards().save_memos(MemoBatch::default().remove::<Seen>(name)),
            None => Ok(()),
        }
    }

    pub fn wake(self: &Arc<Self>, place: &PlaceId) {
        let mut workers = self.workers.lock();
        if let Some(bell) = workers.get(place) {
            return bell.notify_one();
        }
        let bell = workers.entry(place.clone()).or_default().clone();
        tokio::spawn(Worker::run(self.clone(), place.clone(), bell));
    }

    /// Whether a worker with nothing to do may end, which it may not if it was woken meanwhile.
    pub fn dismiss(&self, place: &PlaceId, bell: &Notify) -> bool {
        let mut workers = self.workers.lock();
        bell.notified().now_or_never().is_none() && workers.remove(place).is_some()
    }

    /// Wakes a place at a board's next change, even if that erases it or takes it elsewhere.
    pub fn follow(&self, board: &BoardId, place: &PlaceId) {
        self.places.lock().entry(board.clone()).or_default().insert(place.clone());
    }

    fn turn_away(&self, event: &Incoming, refusal: String) {
        let mut refused = self.refused.lock();
        if refused.len() < MOST_REFUSALS && refused.insert(event.room.channel.clone()) {
            tracing::info!("turned a message away: {refusal}");
            let room = if event.opens { event.room.outside_thread() } else { event.room.clone() };
            let (platform, part) =
                (self.platform.clone(), Part::text(self.platform.escape(&refusal)));
            tokio::spawn(async move { platform.post(&room, &part).await });
        }
    }

    async fn watch_boards(self: Arc<Self>) {
        let mut events = self.boards().subscribe();
        let mut tidying = tokio::time::interval(TIDY_EVERY);
        logged(self.wake_all());
        loop {
            tokio::select! {
                _ = tidying.tick() => logged(self.tidy()),
                event = events.recv() => match event {
                    Ok(event) if matches!(event.news, News::Changed) => self.changed(&event.board),
                    Ok(_) => {}
                    Err(RecvError::Lagged(_)) => logged(self.wake_all()),
                    Err(RecvError::Closed) => return,
                },
            }
        }
    }

    /// Wakes the board's thread, which may hold other boards too, and any that it has just left.
    fn changed(self: &Arc<Self>, board: &BoardId) {
        let followers = self.places.lock().remove(board).unwrap_or_default();
        let place = self.boards().place(&Actor::operator(), board).ok().flatten();
        self.wake_ours(followers.into_iter().chain(place));
    }

    fn wake_ours(self: &Arc<Self>, places: impl Iterator<Item = PlaceId>) {
        let ours = self.qualified("");
        places
            .filter(|place| place.as_str().starts_with(&ours))
            .for_each(|place| self.wake(&place));
    }

    fn wake_all(self: &Arc<Self>) -> Result<()> {
        let waiting = self.boards().memos::<Waiting>()?.into_iter().map(|waiting| waiting.place);
        let threads = self.boards().memos::<Thread>()?.into_iter().map(|thread| thread.place);
        self.wake_ours(waiting.chain(threads));
        Ok(())
    }

    fn tidy(&self) -> Result<()> {
        self.refused.lock().clear();
        let oldest = Timestamp::now() - REMEMBERED;
        let old = self.boards().memos::<Seen>()?.into_iter().filter(|seen| seen.at < oldest);
        let batch = old.fold(MemoBatch::default(), |batch, seen| batch.remove::<Seen>(seen.name));
        self.boards().save_memos(batch)
    }
}

pub fn logged(result: Result<()>) {
    if let Err(error) = result {
        tracing::error!(%error, "a bot could not use the store");
    }
}
