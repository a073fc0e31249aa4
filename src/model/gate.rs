//! Bounds the calls in flight, adapts the bound, and shares it fairly.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Usage;
use super::profile::Tokens;

const FIRST_LIMIT: f64 = 4.0;
const BACK_OFF: f64 = 0.7;
/// After a first overload, the limit grows by a tenth for each round of calls.
const CAUTIOUS_GROWTH: f64 = 0.1;
/// A call this many times slower than the quickest was waiting in the server's own queue.
const QUEUED_PACE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A person is waiting. It goes first, and bulk work always leaves it a place.
    Interactive,
    Bulk,
}

pub(super) struct Gate(Arc<Mutex<State>>);

/// A place among the calls in flight, given up on drop.
pub(super) struct Permit {
    state: Option<Arc<Mutex<State>>>,
    epoch: u64,
}

struct State {
    ceiling: usize,
    limit: f64,
    in_flight: usize,
    /// How often the limit was cut. Calls sent before a cut do not cause another.
    epoch: u64,
    /// A call quicker than this is never a sign of overload.
    slow: Duration,
    best_pace: f64,
    interactive: VecDeque<Waiter>,
    /// A queue for each owner, served in turn.
    bulk: VecDeque<(u64, VecDeque<Waiter>)>,
}

type Waiter = oneshot::Sender<Permit>;

impl Gate {
    pub fn new(ceiling: usize, slow: Duration) -> Self {
        Self(Arc::new(Mutex::new(State {
            ceiling,
            limit: FIRST_LIMIT.min(ceiling as f64),
            in_flight: 0,
            epoch: 0,
            slow,
            best_pace: f64::INFINITY,
            interactive: VecDeque::new(),
            bulk: VecDeque::new(),
        })))
    }

    pub async fn enter(&self, urgency: Urgency, owner: u64) -> Permit {
        let (waiter, admitted) = oneshot::channel();
        self.0.lock().enqueue(urgency, owner, waiter);
        admit(&self.0);
        admitted.await.expect("the gate outlives those who wait at it")
    }

    pub fn answered(&self, permit: &Permit, latency: Duration, tokens: Tokens) {
        // Seconds for each unit of work, so that long and short calls can be compared.
        let pace = latency.as_secs_f64() / (50 + tokens.output + tokens.input / 20) as f64;
        let mut state = self.0.lock();
        state.best_pace = pace.min(state.best_pace * 1.002);
        if latency > state.slow && pace > QUEUED_PACE * state.best_pace {
            state.back_off(permit);
        } else {
            let growth = if state.epoch == 0 { 1.0 } else { CAUTIOUS_GROWTH };
            state.limit = (state.limit + growth).min(state.ceiling as f64);
        }
    }

    pub fn overloaded(&self, permit: &Permit) {
        self.0.lock().back_off(permit);
    }

    pub fn add_load(&self, usage: Usage) -> Usage {
        let state = self.0.lock();
        let waiters = state.bulk.iter().flat_map(|(_, queue)| queue).chain(&state.interactive);
        Usage {
            queued: waiters.filter(|waiter| !waiter.is_closed()).count(),
            in_flight: state.in_flight,
            concurrency: state.limit as usize,
            ..usage
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(state) = self.state.take() {
            state.lock().in_flight -= 1;
            admit(&state);
        }
    }
}

fn admit(shared: &Arc<Mutex<State>>) {
    let mut state = shared.lock();
    while let Some(waiter) = state.next_waiter() {
        match waiter.send(Permit { state: Some(shared.clone()), epoch: state.epoch }) {
            Ok(()) => state.in_flight += 1,
            Err(mut unwanted) => unwanted.state = None,
        }
    }
}

impl State {
    fn enqueue(&mut self, urgency: Urgency, owner: u64, waiter: Waiter) {
        if urgency == Urgency::Interactive {
            self.interactive.push_back(waiter);
        } else if let Some((_, queue)) = self.bulk.iter_mut().find(|(other, _)| *other == owner) {
            queue.push_back(waiter);
        } else {
            self.bulk.push_back((owner, [waiter].into()));
        }
    }

    fn next_waiter(&mut self) -> Option<Waiter> {
        if self.in_flight <= self.ceiling && !self.interactive.is_empty() {
            return self.interactive.pop_front();
        }
        if self.in_flight >= self.limit as usize {
            return None;
        }
        let (owner, mut queue) = self.bulk.pop_front()?;
        let waiter = queue.pop_front();
        if !queue.is_empty() {
            self.bulk.push_back((owner, queue));
        }
        waiter
    }

    fn back_off(&mut self, permit: &Permit) {
        if permit.epoch == self.epoch {
            self.limit = (self.limit * BACK_OFF).max(1.0);
            self.epoch += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn enter_now(gate: &Gate, urgency: Urgency) -> Option<Permit> {
        gate.enter(urgency, 0).now_or_never()
    }

    #[test]
    fn a_person_is_admitted_while_bulk_work_fills_the_gate() {
        let gate = Gate::new(1, SECOND);
        let bulk = enter_now(&gate, Urgency::Bulk).unwrap();
        assert!(enter_now(&gate, Urgency::Bulk).is_none());
        let person = enter_now(&gate, Urgency::Interactive).unwrap();
        assert!(enter_now(&gate, Urgency::Interactive).is_none());
        drop((bulk, person));
        let usage = gate.add_load(Usage::default());
        assert_eq!((usage.in_flight, usage.queued), (0, 0), "cancelled waiters hold no place");
    }

    #[tokio::test]
    async fn jobs_take_turns() {
        let (gate, order) = (&Gate::new(1, SECOND), &Mutex::new(Vec::new()));
        let calls = [1, 1, 1, 1, 2, 2].map(|job| async move {
            let _permit = gate.enter(Urgency::Bulk, job).await;
            order.lock().push(job);
            tokio::task::yield_now().await;
        });
        futures::future::join_all(calls).await;
        assert_eq!(*order.lock(), [1, 1, 2, 1, 2, 1]);
    }

    #[test]
    fn the_limit_follows_overload_and_latency() {
        let gate = Gate::new(20, 10 * SECOND);
        let limit = || gate.add_load(Usage::default()).concurrency;
        let answer = |latency| {
            gate.answered(&enter_now(&gate, Urgency::Bulk).unwrap(), latency, Tokens::default());
        };
        (0..30).for_each(|_| answer(15 * SECOND));
        assert_eq!(limit(), 20, "a model that is always slow is not overloaded");
        let burst = [(); 3].map(|()| enter_now(&gate, Urgency::Bulk).unwrap());
        burst.into_iter().for_each(|permit| gate.overloaded(&permit));
        assert_eq!(limit(), 14, "one burst is one cut");
        answer(90 * SECOND);
        assert_eq!(limit(), 9);
        (0..200).for_each(|_| answer(15 * SECOND));
        assert_eq!(limit(), 20);
    }
}
