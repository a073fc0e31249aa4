//! What people should know about a plan, beside the scores that it changes.

use std::fmt;

use itertools::Itertools;

use super::limits::{Limits, Scene};
use super::{View, program};
use crate::domain::{Action, Board, Outcome, Reach, RecordId, Step, StepNo, same_name};
use crate::scoring::solve::target_counts;

/// How many corrections in a row must point one way before `calibrate` is offered.
const ONE_WAY: usize = 3;
/// By what share of the records arrivals must worsen the distribution to call for a rebalance.
const DRIFT: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A later range left nothing of an earlier one for some records.
    Replaces {
        later: String,
        earlier: StepNo,
        earlier_action: String,
        records: usize,
    },
    ReplacesDistribution {
        earlier: StepNo,
    },
    /// An earlier quota on the same score is tighter than the new one.
    TighterQuota {
        earlier: StepNo,
        action: String,
    },
    /// The hard constraints or ties keep the distribution from being met.
    DistributionMissed {
        wanted: Vec<u32>,
        reached: Vec<u32>,
    },
    MatchesNothing {
        action: String,
    },
    /// A step uses a criterion that is no longer in force.
    LostCriterion {
        step: StepNo,
        action: String,
        criterion: String,
    },
    /// A new task or scale made a step meaningless, and it was dropped.
    Outdated {
        step: StepNo,
        action: String,
    },
    OneWay {
        corrections: usize,
        up: bool,
    },
    /// Records like a corrected one that do not have its new score.
    Similar {
        record: RecordId,
        records: usize,
    },
    /// Quotas and the distribution now count records that arrived after they were set.
    CountsArrivals {
        records: usize,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let some = |count: &usize| format!("{count} record{}", if *count == 1 { "" } else { "s" });
        match self {
            Self::Replaces { later, earlier, earlier_action, records } => write!(
                f,
                "For {}, \"{later}\" replaces action {earlier}, \"{earlier_action}\".",
                some(records)
            ),
            Self::ReplacesDistribution { earlier } => {
                write!(f, "This replaces the distribution of action {earlier}.")
            }
            Self::TighterQuota { earlier, action } => {
                write!(
                    f,
                    "Action {earlier}, \"{action}\", is tighter and still holds. Drop it to \
                     loosen the quota."
                )
            }
            Self::DistributionMissed { wanted, reached } => write!(
                f,
                "Ties or other actions keep the distribution at {} records, lowest score first, \
                 not {}.",
                reached.iter().format("/"),
                wanted.iter().format("/")
            ),
            Self::MatchesNothing { action } => {
                write!(f, "\"{action}\" matches no record at present.")
            }
            Self::LostCriterion { step, action, criterion } => write!(
                f,
                "Action {step}, \"{action}\", uses {criterion}. Without that criterion, the part \
                 that uses it has no effect."
            ),
            Self::Outdated { step, action } => {
                write!(
                    f,
                    "Action {step}, \"{action}\", does not fit the new task or scale, and is dropped."
                )
            }
            Self::OneWay { corrections, up } => write!(
                f,
                "The last {corrections} corrections all {} a score. Label a few records and \
                 calibrate to move the whole scale.",
                if *up { "raised" } else { "lowered" }
            ),
            Self::Similar { record, records } => {
                write!(
                    f,
                    "{} like {record} would keep another score. Ask to move similar records too.",
                    some(records)
                )
            }
            Self::CountsArrivals { records } => {
                write!(
                    f,
                    "Quotas and the distribution now also count {} that arrived since.",
                    some(records)
                )
            }
        }
    }
}

/// The steps that no longer hold once every record present is counted. `refit` mends them.
#[derive(Clone, Debug, PartialEq)]
pub struct Rebalance {
    pub arrivals: usize,
    pub broken: Vec<StepNo>,
}

pub fn needs_rebalance(board: &Board, outcome: &Outcome) -> Option<Rebalance> {
    let all = program::tally(board, &outcome.scores, |_| true);
    let counted =
        program::tally(board, &outcome.scores, |row| row.0 < outcome.summary.counted_rows);
    let quotas = program::quotas(board.scale(), &outcome.steps);
    let mut broken =
        quotas.filter(|(_, quota)| !quota.met_by(&all)).map(|(number, _)| number).collect_vec();
    if let Some((number, shares)) = program::distribution(board.scale(), &outcome.steps) {
        let misplaced = |counts: &[u32]| {
            let total = counts.iter().sum();
            let wanted = target_counts(&shares, total);
            let over: u32 =
                counts.iter().zip(wanted).map(|(count, wanted)| count.saturating_sub(wanted)).sum();
            f64::from(over) / f64::from(total.max(1))
        };
        broken.extend((misplaced(&all) > misplaced(&counted) + DRIFT).then_some(number));
    }
    let arrivals = all.iter().zip(counted).map(|(all, counted)| (all - counted) as usize).sum();
    (!broken.is_empty()).then_some(Rebalance { arrivals, broken })
}

pub fn on_result(scene: &Scene, limits: &Limits, before: &Outcome, after: &Outcome) -> Vec<Note> {
    let first_new = before.summary.next_step;
    let (old, new) =
        scene.steps.split_at(scene.steps.partition_point(|step| step.number < first_new));
    let text = |number: StepNo| {
        let at = scene.steps.partition_point(|step| step.number < number);
        scene.steps[at].action.to_string()
    };
    let clashes = limits.clashes.iter().filter(|((later, _), _)| *later >= first_new);
    let mut notes = clashes
        .map(|(&(later, earlier), &records)| Note::Replaces {
            later: text(later),
            earlier,
            earlier_action: text(earlier),
            records,
        })
        .collect_vec();
    let idle = new.iter().filter(|step| limits.chosen.get(&step.number) == Some(&0));
    notes.extend(idle.map(|step| Note::MatchesNothing { action: step.action.to_string() }));

    let gone =
        before.summary.criteria.iter().filter(|known| scene.roster.position(&known.name).is_none());
    for (criterion, step) in
        gone.cartesian_product(scene.steps).filter(|(gone, step)| uses(step, &gone.name))
    {
        let (action, criterion) = (step.action.to_string(), criterion.name.clone());
        notes.push(Note::LostCriterion { step: step.number, action, criterion });
    }

    let scale = scene.board.scale();
    for (earlier, tight) in program::quotas(scale, old) {
        let loosens = program::quotas(scale, new).any(|(_, quota)| {
            let (higher_cap, lower_floor) =
                (tight.at_most.saturating_add(1)..u32::MAX, 1..tight.at_least);
            quota.level == tight.level
                && (higher_cap.contains(&quota.at_most) || lower_floor.contains(&quota.at_least))
        });
        notes.extend(loosens.then(|| Note::TighterQuota { earlier, action: text(earlier) }));
    }
    if let Some((_, shares)) = program::distribution(scale, new) {
        notes.extend(
            program::distribution(scale, old)
                .map(|(earlier, _)| Note::ReplacesDistribution { earlier }),
        );
        let reached = program::tally(scene.board, &after.scores, |_| true);
        let wanted = target_counts(&shares, reached.iter().sum());
        notes.extend((wanted != reached).then_some(Note::DistributionMissed { wanted, reached }));
    }
    let counts =
        |step: &Step| matches!(step.action, Action::SetQuota(_) | Action::SetDistribution(_));
    let newly_counted = before.summary.counted_rows..after.summary.counted_rows;
    let records =
        scene.board.records.live().filter(|(row, _)| newly_counted.contains(&row.0)).count();
    notes.extend(
        (records > 0 && old.iter().any(|step| counts(step)))
            .then_some(Note::CountsArrivals { records }),
    );
    if let Some(step) = new.iter().rfind(|step| !step.pulls.is_empty()) {
        notes.extend(on_correction(scene, step, after));
    }
    notes
}

fn on_correction(scene: &Scene, step: &Step, after: &Outcome) -> Vec<Note> {
    let mut notes = Vec::new();
    if let ([pull], Reach::Board) = (&step.pulls[..], step.reach)
        && let Some(row) = scene.board.records.find(&pull.record)
    {
        let similar = View::new(scene.board, after).similar(row);
        let records =
            similar.iter().filter(|&&other| after.score(other) != after.score(row)).count();
        notes.extend((records > 0).then(|| Note::Similar { record: pull.record.clone(), records }));
    }
    let since_calibrated = scene.steps.iter().rev().take_while(|step| step.labels.is_empty());
    let directions = since_calibrated.filter_map(|step| {
        step.pulls
            .iter()
            .map(|pull| pull.up)
            .all_equal_value()
            .ok()
            .map(|up| (step.pulls.len(), up))
    });
    let runs =
        directions.coalesce(|a, b| if a.1 == b.1 { Ok((a.0 + b.0, a.1)) } else { Err((a, b)) });
    let latest = runs.take(1).filter(|(corrections, _)| *corrections >= ONE_WAY);
    notes.extend(latest.map(|(corrections, up)| Note::OneWay { corrections, up }));
    notes
}

fn uses(step: &Step, criterion: &str) -> bool {
    match &step.action {
        Action::WeighCriterion(weigh) => same_name(&weigh.criterion, criterion),
        Action::CorrectValue(fix) => same_name(&fix.criterion, criterion),
        action => {
            let condition = action.selection().and_then(|(_, condition)| condition);
            condition
                .iter()
                .flat_map(|condition| condition.0.iter().flatten())
                .any(|test| same_name(&test.field, criterion))
        }
    }
}
