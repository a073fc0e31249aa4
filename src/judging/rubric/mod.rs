//! The `rubric` method: each record is checked against a locked checklist, with quotes.

mod audit;
mod checklist;
mod compile;
mod small;

use itertools::Itertools;

pub(super) use self::audit::{forecast_audit, next_audit_round};
pub use self::compile::compile_rubric;
use super::desk::Desk;
use super::room::Room;
use super::round::Questions;
use super::{Goal, JudgingError, Round, criteria};
use crate::domain::{ChecklistItem, Cost, Criterion, CriterionKey, Forecast, Rubric, TextNo};

const CHECKING: &str = "Checking records against the rubric";

pub(super) fn next_round(desk: &Desk, goal: &Goal) -> Result<Option<Round>, JudgingError> {
    let Some(job) = Job::new(desk, goal)? else { return Ok(None) };
    for (pass, stage) in Pass::all(desk) {
        let Some(name) = job.open_round(pass) else { continue };
        let questions = job.questions(pass, &job.texts)?;
        if !questions.is_empty() {
            return Ok(Some(Round { name, stage, questions }));
        }
    }
    Ok(None)
}

pub(super) fn forecast(desk: &Desk, goal: &Goal) -> Result<Forecast, JudgingError> {
    let Some(job) = Job::new(desk, goal)? else { return Ok(Forecast::default()) };
    let (unread, room) = (job.unread(), job.room()?);
    let mut rounds = job.costs(&unread)?;
    rounds.push(criteria::cost_of_reading(desk, &job.texts, &job.criteria, false)?);
    Ok(desk.forecast(rounds, room.note_on_unread(&unread).into_iter().collect()))
}

#[derive(Clone, Copy, Debug)]
enum Pass {
    /// The embedded model picks its evidence in calls of their own.
    Cite,
    Decide,
    /// Asks once more for what is missing, and for claims whose evidence failed.
    Mend,
    /// Measures on arrivals the criteria that people added beside the rubric.
    Measure,
}

impl Pass {
    fn all(desk: &Desk) -> [(Self, &'static str); 3] {
        let measure = (Self::Measure, criteria::READING);
        match desk.is_small() {
            true => [(Self::Cite, "Finding evidence"), (Self::Decide, CHECKING), measure],
            false => [(Self::Decide, CHECKING), (Self::Mend, "Asking again for evidence"), measure],
        }
    }
}

/// A goal, worked out against the evidence so far.
struct Job<'a> {
    desk: &'a Desk<'a>,
    rubric: &'a Rubric,
    /// The whole checklist, in order.
    items: Vec<(&'a ChecklistItem, CriterionKey)>,
    texts: Vec<TextNo>,
    /// Reading these skips the rubric's own.
    criteria: Vec<Criterion>,
}

impl<'a> Job<'a> {
    /// `None` on a board with no rubric, whose evidence is imported.
    fn new(desk: &'a Desk, goal: &Goal) -> Result<Option<Self>, JudgingError> {
        let Some(rubric) = desk.board.rubric()? else { return Ok(None) };
        let (texts, criteria) = match goal {
            Goal::Score { among } => (desk.texts(among.as_deref()), Vec::new()),
            Goal::Place { texts, criteria, .. } => (desk.texts(Some(texts)), criteria.clone()),
            _ => return Ok(None),
        };
        let job = Self { criteria, ..Self::on(desk, rubric, texts) };
        if matches!(goal, Goal::Score { .. }) {
            job.room()?.check(&job.texts)?;
        }
        Ok(Some(job))
    }

    fn on(desk: &'a Desk, rubric: &'a Rubric, texts: Vec<TextNo>) -> Self {
        let items = rubric.items().map(|item| (item, item.criterion().key())).collect();
        Self { desk, rubric, items, texts, criteria: Vec::new() }
    }

    fn open_round(&self, pass: Pass) -> Option<String> {
        let purpose =
            format!("{:?} {}", self.desk.board.brief.rubric, criteria::keys(&self.criteria));
        self.desk.open_round(&self.desk.scope(&self.texts, &purpose), &format!("{pass:?}"))
    }

    fn questions(&self, pass: Pass, texts: &[TextNo]) -> Result<Questions, JudgingError> {
        match pass {
            Pass::Cite => small::citations(self, texts),
            Pass::Decide if self.desk.is_small() => small::decisions(self, texts, false),
            Pass::Decide => checklist::questions(self, texts, false),
            Pass::Mend => checklist::questions(self, texts, true),
            Pass::Measure => criteria::readings(self.desk, texts, &self.criteria, false),
        }
    }

    /// The texts with an item still to decide.
    fn unread(&self) -> Vec<TextNo> {
        let findings = &self.desk.board.evidence.findings;
        let is_unread = |text: &TextNo| findings.of(*text).len() < self.items.len();
        self.texts.iter().copied().filter(is_unread).collect()
    }

    /// The cost of each round. Asking again is left to the job's headroom.
    fn costs(&self, unread: &[TextNo]) -> Result<Vec<Cost>, JudgingError> {
        let room = self.room()?;
        let unread = unread.iter().copied().filter(|&text| room.fits_alone(text)).collect_vec();
        let cost = |pass| {
            self.desk.cost_over(&unread, |sample| match pass {
                Pass::Decide if self.desk.is_small() => small::decisions(self, sample, true),
                pass => self.questions(pass, sample),
            })
        };
        let passes = Pass::all(self.desk).into_iter().map(|(pass, _)| pass);
        passes.filter(|pass| matches!(pass, Pass::Cite | Pass::Decide)).map(cost).collect()
    }

    fn room(&self) -> Result<Room<'a>, JudgingError> {
        let taken = if self.desk.is_small() { 0 } else { checklist::tokens_beside_record(self)? };
        Ok(Room::new(self.desk).less(taken))
    }
}
