//! The `jury` method: every judge rates a random sample, people's labels decide which judges
//! pass, and the cheapest set that passes rates the rest.

mod bench;
mod check;
mod claims;
mod exchange;
mod prompt;
mod whole;

use std::collections::HashSet;

use itertools::Itertools;

use self::bench::{Bench, Judge};
pub use self::bench::{cheapest_set, fingerprint, models_for};
pub use self::prompt::judge_prompt;
use super::desk::Desk;
use super::room::Room;
use super::round::{Questions, cost_of};
use super::{Goal, JudgingError, Panel, Round};
use crate::domain::{Board, Cost, Digest, Fit, Forecast, JudgeName, TextNo};
use crate::scoring::{self, Basis};

/// Ratings that are wanted and not yet given, in canonical order.
type Wanted<'a> = Vec<(TextNo, &'a Judge<'a>)>;

pub(super) fn next_round(
    panel: &Panel,
    board: &Board,
    goal: &Goal,
) -> Result<Option<Round>, JudgingError> {
    let bench = Bench::new(panel, board);
    let job = Job::new(&bench, goal)?;
    if let Some(round) = job.ask(&job.for_the_gate())? {
        return Ok(Some(round));
    }
    let fit = job.fit();
    let cheapest = cheapest_set(panel, board, &fit);
    if let Some(round) = job.ask(&job.wanted(&job.texts, |judge| cheapest.contains(judge)))? {
        return Ok(Some(round));
    }
    // Where the cheapest set gave no usable answer, the other passing judges may.
    let voted = |&text: &TextNo| cheapest.iter().any(|judge| job.rated.contains(&(text, judge)));
    let unanswered = job.texts.iter().copied().filter(|text| !voted(text)).collect_vec();
    job.ask(&job.wanted(&unanswered, |judge| fit.passed(judge) && !cheapest.contains(judge)))
}

pub(super) fn forecast(
    panel: &Panel,
    board: &Board,
    goal: &Goal,
) -> Result<Forecast, JudgingError> {
    let bench = Bench::new(panel, board);
    let job = Job::new(&bench, goal)?;
    let (mut wanted, mut notes) = (job.for_the_gate(), Vec::new());
    let sampled: HashSet<TextNo> = wanted.iter().map(|&(text, _)| text).collect();
    let rest = job.texts.iter().copied().filter(|text| !sampled.contains(text)).collect_vec();
    let labelled = board.consensus().iter().any(|label| label.random);
    if wanted.is_empty() {
        let cheapest = cheapest_set(panel, board, &job.fit());
        wanted = job.wanted(&rest, |judge| cheapest.contains(judge));
        notes.push(format!("Asking the cheapest set that passes: {}.", cheapest.iter().join(", ")));
    } else if labelled {
        wanted.extend(job.wanted(&rest, |_| true));
        notes.push(
            "That is the most it should take: only the cheapest set of judges that passes is \
             asked about the unlabelled records."
                .to_owned(),
        );
    } else {
        let others = match rest.len() {
            0 => String::new(),
            more => format!(" The other {more} get an estimate of their own once a judge passes."),
        };
        notes.push(format!(
            "The judges rate a random sample of {}, which people then label.{others}",
            sampled.len()
        ));
    }
    if board.evidence.closed_rounds.is_empty() {
        notes.extend(bench.note.clone());
        notes.extend(claims::note_on_sources(board));
    }
    notes.extend(Room::new(&bench.desk).note_on_unread(&job.texts));
    let costs = job.costs(&wanted)?;
    Ok(Forecast {
        models: costs.iter().map(|(desk, _)| desk.model.profile().name.clone()).unique().collect(),
        seconds: costs.iter().map(|(desk, cost)| desk.model.seconds(*cost)).sum(),
        cost: costs.into_iter().map(|(_, cost)| cost).sum(),
        notes,
    })
}

/// A goal, worked out against the evidence so far.
struct Job<'a> {
    bench: &'a Bench<'a>,
    goal: &'a Goal,
    texts: Vec<TextNo>,
    rated: HashSet<(TextNo, &'a JudgeName)>,
}

impl<'a> Job<'a> {
    fn new(bench: &'a Bench, goal: &'a Goal) -> Result<Self, JudgingError> {
        let desk = &bench.desk;
        let texts = match goal {
            Goal::Score { among } => {
                let texts = desk.texts(among.as_deref());
                Room::new(desk).check(&texts)?;
                texts
            }
            Goal::Place { texts, .. } => desk.texts(Some(texts)),
            _ => Vec::new(),
        };
        let rated = desk.board.evidence.ratings.iter().map(|it| (it.text, &it.judge)).collect();
        Ok(Self { bench, goal, texts, rated })
    }

    /// Arrivals face the judges as they stood; anything else tries the gate afresh.
    fn fit(&self) -> Fit {
        match self.goal {
            Goal::Place { fit, .. } => Fit { judges: fit.judges.clone(), ..Fit::default() },
            _ => scoring::fit(self.bench.desk.board, &Basis::default()),
        }
    }

    fn for_the_gate(&self) -> Wanted<'a> {
        if !matches!(self.goal, Goal::Score { .. }) {
            return Vec::new();
        }
        let sample = scoring::gate_sample(self.bench.desk.board);
        let sampled = self.texts.iter().copied().filter(|text| sample.contains(text));
        self.wanted(&sampled.collect_vec(), |_| true)
    }

    fn wanted(&self, texts: &[TextNo], asked: impl Fn(&JudgeName) -> bool) -> Wanted<'a> {
        let judges = self.bench.judges.iter().filter(|judge| asked(judge.name())).collect_vec();
        let pairs = texts.iter().copied().cartesian_product(judges);
        pairs.filter(|(text, judge)| !self.rated.contains(&(*text, judge.name()))).collect()
    }

    /// The next round on the way to these ratings.
    fn ask(&self, wanted: &Wanted) -> Result<Option<Round>, JudgingError> {
        let desk = &self.bench.desk;
        if wanted.is_empty() {
            Ok(None)
        } else if let Some(round) = prompt::expansion(desk)? {
            Ok(Some(round))
        } else if desk.board.brief.jury.by_claims() {
            claims::next_round(self.bench, wanted)
        } else {
            let asks = wanted.iter().map(|&(text, judge)| (text, judge.name().to_string()));
            round(desk, "Judging", asks, || whole::ratings(self.bench, wanted))
        }
    }

    fn costs(&self, wanted: &Wanted) -> Result<Vec<(&'a Desk<'a>, Cost)>, JudgingError> {
        let Bench { desk, judges, .. } = self.bench;
        let by_claims = desk.board.brief.jury.by_claims();
        let mut costs = Vec::new();
        if let Some(Round { questions, .. }) = prompt::expansion(desk)? {
            costs.push((desk, cost_of(&questions, 1)?));
        }
        if by_claims {
            let texts = wanted.iter().map(|&(text, _)| text).unique().collect_vec();
            let sample = desk.sample(&texts);
            let questions = claims::all_siftings(self.bench, &sample)?;
            costs.push((desk, scaled(&questions, sample.len(), texts.len())?));
        }
        for judge in judges {
            let own = wanted.iter().filter(|(_, asked)| asked.name() == judge.name());
            let texts = own.map(|&(text, _)| text).collect_vec();
            let sample = desk.sample(&texts).into_iter().map(|text| (text, judge)).collect_vec();
            let write = if by_claims { claims::all_checks } else { whole::ratings };
            let questions = write(self.bench, &sample)?;
            costs.push((&judge.desk, scaled(&questions, sample.len(), texts.len())?));
        }
        costs.retain(|(_, cost)| cost.calls > 0);
        Ok(costs)
    }
}

/// A round is named for what it asks. So whatever it leaves unanswered is asked again, until a
/// round brings nothing new.
fn round(
    desk: &Desk,
    stage: &'static str,
    asks: impl Iterator<Item = (TextNo, String)>,
    questions: impl FnOnce() -> Result<Questions, JudgingError>,
) -> Result<Option<Round>, JudgingError> {
    let (texts, details): (Vec<TextNo>, Vec<String>) = asks.unzip();
    let scope = desk.scope(&texts, &Digest::of(details).to_string());
    let name = desk.open_round(&scope, stage).filter(|_| !texts.is_empty());
    name.map(|name| Ok(Round { name, stage, questions: questions()? })).transpose()
}

/// The cost of the questions about `all` texts, from those about a sample of them.
fn scaled(questions: &Questions, sample: usize, all: usize) -> Result<Cost, JudgingError> {
    Ok(cost_of(questions, questions.len() * all / sample.max(1))?)
}
