//! The `rubric` method, in chat, on the command line and over REST.

mod commands;
mod judging;
mod locking;
pub mod marker;

use self::marker::{Citing, RUBRIC, essays_csv, marker};
use crate::support::team::{Team, assert_says};

impl Team {
    /// Ana has sent this many essays with the rubric, locked it, and had them scored.
    async fn with_marked_essays(count: usize, citing: Citing) -> Self {
        let team = Self::with(marker(citing)).await;
        team.mark("grade these", &essays_csv(0..count), RUBRIC).await;
        team
    }

    async fn mark(&self, text: &str, essays: &str, rubric: &str) -> String {
        self.attach(text, &[("essays.csv", essays), ("rubric.md", rubric)]).await;
        assert_says(&self.say("ana", "approve").await, &["The rubric is locked", "Start"]);
        self.say("ana", "yes").await
    }

    fn checklist_calls(&self) -> usize {
        self.model.calls().iter().filter(|call| marker::is_checklist(call)).count()
    }
}
