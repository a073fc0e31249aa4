//! Sending a run's questions to its target.

use futures::{StreamExt, stream};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::runs::Frozen;
use crate::boards::{Boards, Error, Result};
use crate::domain::{BoardId, Job, Progress, TargetReply};
use crate::suite::{PROBE_QUESTION, Target};

impl Boards {
    /// Asks what has no stored reply yet. Returns whether every question now has one.
    pub(super) async fn ask_target(
        &self,
        id: &BoardId,
        job: &Job,
        Frozen { run, suite, replies }: &mut Frozen,
        stop: &CancellationToken,
    ) -> Result<bool> {
        let unasked = replies.iter().positions(Option::is_none).collect_vec();
        if unasked.is_empty() {
            return Ok(true);
        }
        let (target, total) = (self.target(&run.target.name)?, replies.len() as u64);
        let mut done = total - unasked.len() as u64;
        let report = |done| {
            let stage = format!("Asking {}", run.target.name);
            self.report(id, Progress { job: job.number, stage, done, total });
        };
        report(done);
        let halt = stop.child_token();
        let mut asking = stream::iter(unasked)
            .take_while(|_| std::future::ready(!halt.is_cancelled()))
            .map(|position| ask(target, position, &suite.questions[position].text, &halt))
            .buffer_unordered(target.concurrency());
        let mut outage = None;
        while let Some((position, asked)) = asking.next().await {
            match asked {
                Asked::Replied(reply) => {
                    self.change(id, |transaction| {
                        transaction.put_reply(run.number, position, &reply);
                        Ok(())
                    })?;
                    replies[position] = Some(reply);
                    done += 1;
                    report(done);
                }
                Asked::Down(cause) => {
                    outage = Some(cause);
                    halt.cancel();
                }
                Asked::Halted => {}
            }
        }
        match outage {
            Some(cause) => {
                Err(Error::Conflict(format!("{} gives no answers: {cause}", run.target.name)))
            }
            None => Ok(done == total),
        }
    }
}

enum Asked {
    Replied(TargetReply),
    Down(String),
    Halted,
}

/// A failure is the question's own only if the target answers another. Otherwise it is asked again
/// when the run is resumed.
async fn ask(
    target: &Target,
    position: usize,
    question: &str,
    halt: &CancellationToken,
) -> (usize, Asked) {
    let Some(reply) = target.ask(question, halt).await else { return (position, Asked::Halted) };
    let Some(cause) = reply.failure.clone() else { return (position, Asked::Replied(reply)) };
    let is_up = target.probe(PROBE_QUESTION).await.answer.is_some();
    (position, if is_up { Asked::Replied(reply) } else { Asked::Down(cause) })
}
