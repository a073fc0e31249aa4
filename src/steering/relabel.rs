//! On a jury board a label wins over the vote, and an action over both.

use std::collections::HashSet;

use super::limits::Scene;
use super::settle;
use crate::domain::{Board, Method, Outcome};

/// The outcome with labels given since it was solved, or `None` if they change nothing.
/// Only a quota or an order can move any other record.
pub fn relabel(board: &Board, outcome: &Outcome) -> Option<Outcome> {
    let labels = (board.brief.method == Method::Jury).then(|| board.consensus())?;
    let unheeded = labels.iter().filter(|label| outcome.score(label.row) != Some(label.level));
    let texts: HashSet<_> = unheeded.map(|label| board.records.get(label.row).text).collect();
    if texts.is_empty() {
        return None;
    }
    let mut open = outcome.clone();
    for (row, _) in board.records.live().filter(|(_, record)| texts.contains(&record.text)) {
        open.scores.get_mut(row.index()).map(Option::take);
    }
    let mut scene = Scene::new(board, &outcome.fit, &outcome.steps);
    scene.counted_rows = outcome.summary.counted_rows;
    let mut scores = settle::mended(&scene, settle::admitted(&scene, &open)).ok()?;
    // Arrivals that wait for their evidence are placed, and announced, by their own job.
    scores.truncate(outcome.scores.len());
    (scores != outcome.scores).then_some(Outcome { scores, ..open })
}
