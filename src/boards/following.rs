//! Following a board as things happen on it.

use futures::{Stream, TryStreamExt, stream};
use tokio::sync::broadcast::Receiver;

use super::{Boards, Error, Event, News, Result};
use crate::domain::{Actor, BoardId, NoticeNo, Role};

struct Follower {
    boards: Boards,
    actor: Actor,
    id: BoardId,
    events: Receiver<Event>,
    untold: NoticeNo,
}

impl Boards {
    /// Every notice from one on (by default, the next), once and in order, with progress between them.
    /// It ends when the program stops, and fails once the actor can no longer see the board.
    pub fn follow(
        &self,
        actor: &Actor,
        id: &BoardId,
        from: Option<NoticeNo>,
    ) -> Result<impl Stream<Item = Result<News>> + use<>> {
        let events = self.subscribe();
        let next = NoticeNo(self.permitted(actor, id, Role::Read)?.head.counts.notices);
        let untold = from.map_or(next, |from| from.min(next));
        let follower =
            Follower { boards: self.clone(), actor: actor.clone(), id: id.clone(), events, untold };
        let batches = stream::try_unfold(follower, |mut follower| async move {
            let news = follower.next().await?;
            Ok::<_, Error>(news.map(|news| (stream::iter(news.into_iter().map(Ok)), follower)))
        });
        Ok(batches.try_flatten())
    }
}

impl Follower {
    /// Notices are read from the store, so a follower that lags misses only progress.
    async fn next(&mut self) -> Result<Option<Vec<News>>> {
        loop {
            let notices = self.boards.notices(&self.actor, &self.id, self.untold)?;
            if let Some((last, _)) = notices.last() {
                self.untold = last.next();
                let news = notices.into_iter().map(|(number, notice)| News::Notice(number, notice));
                return Ok(Some(news.collect()));
            }
            loop {
                match self.boards.stopping.run_until_cancelled(self.events.recv()).await {
                    None => return Ok(None),
                    Some(Ok(event)) if event.board != self.id => {}
                    Some(Ok(Event { news: news @ News::Progress(_), .. })) => {
                        return Ok(Some(vec![news]));
                    }
                    Some(_) => break,
                }
            }
        }
    }
}
