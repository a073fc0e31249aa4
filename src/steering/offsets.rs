//! How corrections and criterion weights move records' estimates.

use std::collections::HashMap;

use itertools::Itertools;

use super::Steps;
use super::criteria::Values;
use super::limits::{self, Scene};
use crate::domain::{Action, Level, Pull, Row, TextNo};

/// How far one correction draws a record just like it, in levels.
const DRAW: f64 = 0.25;
/// How far all corrections together may draw a record.
const MOST_DRAWN: f64 = 0.5;
/// Past this many corrections `calibrate` learns more, and drawing would be slow.
const DRAWING_CORRECTIONS: usize = 100;
/// Without criteria, records further apart than this many levels are not alike.
const ALIKE_WITHIN: f64 = 0.5;
/// The least that a criterion's whole range is taken to be worth when its weight is raised.
const LEAST_WORTH: f64 = 0.5;

/// A record that a person moved to a level.
pub struct Correction<'a> {
    pub row: Row,
    pub level: Level,
    pub pull: &'a Pull,
}

/// Oldest first.
pub fn corrections<'a>(scene: &'a Scene, steps: &'a Steps) -> impl Iterator<Item = Correction<'a>> {
    steps.iter().flat_map(move |step| {
        step.pulls.iter().filter_map(move |pull| {
            let level = limits::allowed(&step.action, scene.board.scale()).ok()??.min;
            Some(Correction { row: scene.board.records.find(&pull.record)?, level, pull })
        })
    })
}

/// How far each of `rows` moves, in levels. `corrected` has the corrections among `steps`.
pub fn by_criteria(scene: &Scene, corrected: &Values, steps: &Steps, rows: &[Row]) -> Vec<f64> {
    let measured = Values::measured(scene.board, &scene.roster);
    let mut offsets = drawn(scene, &measured, steps, rows);
    // Correcting a rubric's item moves a record by way of the item's trait.
    let counts_as = |key| scene.board.evidence.findings.trait_of(key).map_or(key, |it| it.key);
    for (at, criterion) in measured.criteria.iter().enumerate() {
        let key = criterion.key();
        let fitted =
            scene.fit.effects.iter().find(|(known, _)| *known == key).map(|(_, effect)| *effect);
        let mut factor = 1.0;
        let mut any_corrected = false;
        for step in steps {
            let is_this = |name: &str| measured.position(name) == Some(at);
            match &step.action {
                Action::WeighCriterion(weigh) if is_this(&weigh.criterion) => {
                    factor *= weigh.factor
                }
                Action::CorrectValue(fix) => {
                    let fixed = measured.position(&fix.criterion);
                    any_corrected |=
                        fixed.is_some_and(|at| counts_as(measured.criteria[at].key()) == key);
                }
                _ => {}
            }
        }
        if factor == 1.0 && !any_corrected {
            continue;
        }
        let (mean, slope) = trend(scene, &measured, at);
        let mut worth = fitted.unwrap_or(slope);
        let per_error = fitted.filter(|_| counts_as(key) == key).unwrap_or(0.0);
        if factor > 1.0 {
            // A criterion that the judge ignored has no worth to multiply.
            let (min, max) = criterion.kind.values().into_inner();
            let least = LEAST_WORTH / f64::from((max - min).max(1));
            let clear = [worth, slope].into_iter().find(|worth| worth.abs() > least / 5.0);
            worth = worth.abs().max(least).copysign(clear.unwrap_or(1.0));
        }
        for (offset, &row) in offsets.iter_mut().zip(rows) {
            let Some(value) = corrected.get(at, row).map(f64::from) else { continue };
            let error = value - measured.get(at, row).map_or(mean, f64::from);
            *offset += (factor - 1.0) * worth * (value - mean) + per_error * error;
        }
    }
    offsets
}

/// What likeness is judged by: a record's criterion values, or failing those its estimate.
#[derive(PartialEq)]
pub enum Profile {
    Values(Vec<Option<i32>>),
    Position(Option<f64>),
}

impl Profile {
    pub fn of(scene: &Scene, values: &Values, row: Row) -> Self {
        let known = (0..values.criteria.len()).map(|at| values.get(at, row)).collect_vec();
        let unknown = known.iter().all(Option::is_none);
        if unknown { Self::Position(scene.position(row)) } else { Self::Values(known) }
    }

    /// 1 for a record just like this one, and 0 for one that is not like it.
    pub fn likeness(&self, other: &Self) -> f64 {
        match (self, other) {
            (Self::Values(own), Self::Values(other)) => {
                let differing = own.iter().zip(other).filter(|(own, other)| own != other).count();
                [1.0, 0.5, 0.25].get(differing).copied().unwrap_or(0.0)
            }
            (Self::Position(Some(own)), Self::Position(Some(other))) => {
                (1.0 - (own - other).abs() / ALIKE_WITHIN).max(0.0)
            }
            _ => 0.0,
        }
    }
}

/// Each correction draws like records in its own direction, and never past its level.
fn drawn(scene: &Scene, measured: &Values, steps: &Steps, rows: &[Row]) -> Vec<f64> {
    let latest: HashMap<_, _> = corrections(scene, steps).map(|pin| (pin.row, pin)).collect();
    let drawing = corrections(scene, steps).map(|pin| pin.row).unique().take(DRAWING_CORRECTIONS);
    let drawing =
        drawing.map(|row| (Profile::of(scene, measured, row), &latest[&row])).collect_vec();
    let draw = |&row: &Row| {
        let Some(position) = scene.position(row).filter(|_| !drawing.is_empty()) else {
            return 0.0;
        };
        let profile = Profile::of(scene, measured, row);
        let each = drawing.iter().map(|(pinned, pin)| {
            let towards = 2.0 * (f64::from(pin.level.0) - position);
            let towards =
                if pin.pull.up { towards.clamp(0.0, 1.0) } else { towards.clamp(-1.0, 0.0) };
            if towards == 0.0 { 0.0 } else { DRAW * towards * pinned.likeness(&profile) }
        });
        each.sum::<f64>().clamp(-MOST_DRAWN, MOST_DRAWN)
    };
    rows.iter().map(draw).collect()
}

/// A criterion's mean over the fitted texts, and the levels that go with one more unit of it.
fn trend(scene: &Scene, measured: &Values, criterion: usize) -> (f64, f64) {
    // Summed as integers, so that the order of the rows changes nothing.
    const PRECISION: f64 = 1e6;
    let (mut count, mut values, mut squares, mut positions, mut products) = (0_i128, 0, 0, 0, 0);
    for (text, &estimate) in scene.fit.estimates.iter().enumerate() {
        let value = measured.of_text(criterion, TextNo::at(text));
        let Some((value, position)) = value.zip(estimate.position()) else { continue };
        let (value, position) = (i128::from(value), (position * PRECISION).round() as i128);
        count += 1;
        values += value;
        squares += value * value;
        positions += position;
        products += value * position;
    }
    let spread = (count * squares - values * values).max(1) as f64;
    let slope = (count * products - values * positions) as f64 / spread / PRECISION;
    (values as f64 / count.max(1) as f64, slope)
}
