//! The `compare` method: random pairs, criteria from their reasons, a reading of each record,
//! then pairs where a score is in doubt.

mod pair;
mod steps;

use std::cell::OnceCell;

use itertools::Itertools;

use self::steps::{Step, Steps};
use super::desk::Desk;
use super::room::Room;
use super::round::{Questions, cost_of};
use super::{Goal, JudgingError, Round, criteria};
use crate::domain::{Cost, Criterion, Fit, Forecast, Pairing, TextNo, Trust};
use crate::scoring::pairs::{self, PAIRS_PER_ARRIVAL_ROUND};
use crate::scoring::{self, Basis};

pub(super) fn next_round(desk: &Desk, goal: &Goal) -> Result<Option<Round>, JudgingError> {
    let job = Job::new(desk, goal)?;
    for (name, step) in &job.steps {
        let questions = job.questions(step)?;
        if questions.is_empty() {
            continue;
        }
        // Its scores would be withheld, so more answers would be wasted.
        if matches!(job.fit().trust, Trust::OneSided | Trust::Chance) {
            break;
        }
        return Ok(Some(Round { name: name.clone(), stage: stage(step), questions }));
    }
    Ok(None)
}

pub(super) fn forecast(desk: &Desk, goal: &Goal) -> Result<Forecast, JudgingError> {
    let job = Job::new(desk, goal)?;
    let finds = |(_, step): &(_, Step)| matches!(step, Step::Discover { criteria: true, .. });
    let discovering = job.steps.iter().any(finds) && job.paired.len() > 1;
    let expected =
        if discovering { criteria::likely_criteria(desk) } else { job.criteria.to_vec() };
    let sample = desk.sample(&job.paired).into_iter().circular_tuple_windows().collect_vec();
    let cost_of_pairs = |count: usize, named: &[Criterion]| -> Result<Cost, JudgingError> {
        let sample = if count == 0 { &[] } else { &sample[..] };
        Ok(cost_of(&pair::verdicts(desk, sample, Pairing::Random, named)?, count)?)
    };
    let cost_of_step = |(_, step): &(_, Step)| -> Result<Cost, JudgingError> {
        Ok(match *step {
            Step::Random { count, explained } if desk.is_small() => {
                cost_of(&pair::explained(desk, &sample)?, explained)?
                    + cost_of_pairs(count - explained, &[])?
            }
            Step::Random { count, .. } => cost_of_pairs(count, job.criteria)?,
            Step::Discover { swapped, .. } if discovering => {
                criteria::cost_of_discovery(desk)? + cost_of_pairs(swapped, job.criteria)?
            }
            Step::Discover { swapped, .. } => cost_of_pairs(swapped, job.criteria)?,
            Step::Read { again: false } => {
                criteria::cost_of_reading(desk, &job.texts, &expected, true)?
            }
            Step::Read { again: true } => Cost::default(),
            Step::Adaptive(count) => cost_of_pairs(count, &expected)?,
            Step::Near(ref texts) => {
                cost_of_pairs(texts.len() * PAIRS_PER_ARRIVAL_ROUND, &expected)?
            }
        })
    };
    let notes = [job.room.note_on_unread(&job.texts), job.room.note_on_unpaired(&job.texts)];
    let rounds = job.steps.iter().map(cost_of_step).try_collect()?;
    Ok(desk.forecast(rounds, notes.into_iter().flatten().collect()))
}

/// A goal, worked out against the evidence so far.
struct Job<'a> {
    desk: &'a Desk<'a>,
    room: Room<'a>,
    texts: Vec<TextNo>,
    /// The texts that are short enough to compare.
    paired: Vec<TextNo>,
    criteria: &'a [Criterion],
    stored_fit: Option<&'a Fit>,
    fresh_fit: OnceCell<Fit>,
    /// Those whose rounds have not closed, under the rounds' names.
    steps: Steps,
}

impl<'a> Job<'a> {
    fn new(desk: &'a Desk, goal: &'a Goal) -> Result<Self, JudgingError> {
        let discovered = &desk.board.evidence.discovered;
        let (among, criteria, stored_fit) = match goal {
            Goal::Score { among } => (among.as_deref(), discovered, None),
            Goal::Place { texts, fit, criteria } => (Some(&texts[..]), criteria, Some(&**fit)),
            Goal::Measure(_) | Goal::Audit(_) => (None, discovered, None),
        };
        let (room, texts) = (Room::new(desk), desk.texts(among));
        let paired = texts.iter().copied().filter(|&text| room.fits_in_pair(text)).collect_vec();
        let (purpose, steps) = match stored_fit {
            // An arrival that is too long must not hold up the queue, so it goes down as missing.
            Some(fit) => {
                let purpose = format!("place {} {}", fit.estimates.len(), criteria::keys(criteria));
                (purpose, steps::to_place(desk, &paired, fit))
            }
            None => {
                room.check(&texts)?;
                ("score".to_owned(), steps::to_score(desk, &texts, &paired))
            }
        };
        let scope = desk.scope(&texts, &purpose);
        let open = |(name, step): (String, _)| Some((desk.open_round(&scope, &name)?, step));
        let steps = steps.into_iter().filter_map(open).collect();
        let fresh_fit = OnceCell::new();
        Ok(Self { desk, room, texts, paired, criteria, stored_fit, fresh_fit, steps })
    }

    fn fit(&self) -> &Fit {
        let basis = Basis { criteria: self.criteria, ..Basis::default() };
        let refit = || self.fresh_fit.get_or_init(|| scoring::fit(self.desk.board, &basis));
        self.stored_fit.unwrap_or_else(refit)
    }

    fn questions(&self, step: &Step) -> Result<Questions, JudgingError> {
        let Self { desk, paired, criteria, .. } = self;
        let verdicts = |pairs: &[_], pairing| pair::verdicts(desk, pairs, pairing, criteria);
        match *step {
            Step::Random { count: 0, .. } | Step::Adaptive(0) => Ok(Vec::new()),
            Step::Near(ref texts) if texts.is_empty() => Ok(Vec::new()),
            Step::Random { count, explained } => {
                let pairs = pairs::random(desk.board, paired, count);
                let apart = if desk.is_small() { explained.min(pairs.len()) } else { 0 };
                // Neighbours in the list share a text, so these are taken from all along it.
                let every = pairs.len() / apart.max(1);
                let is_apart = |at: usize| at < apart * every && at.is_multiple_of(every);
                let sorted = pairs.iter().enumerate().sorted_by_key(|&(at, _)| !is_apart(at));
                let pairs = sorted.map(|(_, &pair)| pair).collect_vec();
                let mut questions = pair::explained(desk, &pairs[..apart])?;
                questions.extend(verdicts(&pairs[apart..], Pairing::Random)?);
                Ok(questions)
            }
            Step::Discover { criteria, swapped } => {
                let discovery = if criteria { criteria::discovery(desk)? } else { None };
                let again = pairs::swapped(desk.board, paired, swapped);
                Ok(discovery.into_iter().chain(verdicts(&again, Pairing::Swapped)?).collect())
            }
            Step::Read { .. } => criteria::readings(desk, &self.texts, criteria, true),
            Step::Adaptive(count) => {
                verdicts(&pairs::adaptive(desk.board, self.fit(), paired, count), Pairing::Adaptive)
            }
            Step::Near(ref texts) => {
                let mut near =
                    pairs::for_arrivals(desk.board, self.fit(), texts, PAIRS_PER_ARRIVAL_ROUND);
                near.retain(|&(a, b)| self.room.fits_in_pair(a) && self.room.fits_in_pair(b));
                verdicts(&near, Pairing::Adaptive)
            }
        }
    }
}

fn stage(step: &Step) -> &'static str {
    match step {
        Step::Random { .. } => "Comparing random pairs",
        Step::Discover { criteria: true, .. } => "Finding criteria",
        Step::Discover { .. } => "Checking the judge",
        Step::Read { .. } => criteria::READING,
        Step::Adaptive(_) | Step::Near(_) => "Comparing close pairs",
    }
}
