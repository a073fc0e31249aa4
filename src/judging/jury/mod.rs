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
    let mut wanted = job.for_the_gate();
    // A judge that refused a record leaves it wanted, with nothing more to ask.
    let gating = job.ask(&wanted)?.is_some();
    let sample = job.sample();
    let rest = job.texts.iter().copied().filter(|text| !sample.contains(text)).collect_vec();
    let mut notes = vec![if gating {
        let labelled = sample.len() <= scoring::labels_at_next_trial(board).0;
        note_on_sample(job.texts.len() - rest.len(), labelled, rest.len())
    } else {
        let cheapest = cheapest_set(panel, board, &job.fit());
        wanted = job.wanted(&rest, |judge| cheapest.contains(judge));
        format!("Asking the cheapest set that passes: {}.", cheapest.iter().join(", "))
    }];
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
        staged: gating && !rest.is_empty(),
    })
}

fn note_on_sample(sample: usize, labelled: bool, rest: usize) -> String {
    let purpose = if labelled { "to be tried on its labels" } else { "which people then label" };
    let others = match rest {
        0 => String::new(),
        _ => format!(" The other {rest} get an estimate of their own once a judge passes."),
    };
    format!("The judges rate a random sample of {sample}, {purpose}.{others}")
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

    /// The texts that every judge rates.
    fn sample(&self) -> HashSet<TextNo> {
        match self.goal {
            Goal::Score { .. } => scoring::gate_sample(self.bench.desk.board),
            _ => HashSet::new(),
        }
    }

    fn for_the_gate(&self) -> Wanted<'a> {
        let sample = self.sample();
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
        let texts_of = |wanted: &Wanted| wanted.iter().map(|it| it.0).unique().collect_vec();
        if by_claims {
            let sift = |sample: &[TextNo]| claims::all_siftings(self.bench, sample);
            costs.push((desk, desk.cost_over(&texts_of(wanted), sift)?));
        }
        // The embedded model reads a record once for all its seats, so they are counted together.
        for first in judges.iter().unique_by(|judge| &judge.seat.model) {
            let own = wanted.iter().filter(|(_, judge)| judge.seat.model == first.seat.model);
            let own = own.copied().collect_vec();
            let write = if by_claims { claims::likely_checks } else { whole::ratings };
            let questions = |sample: &[TextNo]| {
                let sample: HashSet<_> = sample.iter().collect();
                write(
                    self.bench,
                    &own.iter().filter(|it| sample.contains(&it.0)).copied().collect(),
                )
            };
            costs.push((&first.desk, desk.cost_over(&texts_of(&own), questions)?));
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
