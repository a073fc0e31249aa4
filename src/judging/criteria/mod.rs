//! Finding criteria, and measuring them on records.

mod discover;
mod names;
mod read;
mod read_small;
mod redefine;

use itertools::Itertools;

pub(super) use discover::{cost_of_discovery, discovery, likely_criteria, wants_discovery};
pub(super) use names::distinct;
pub(super) use read::{cost_of_reading, readings};
pub use redefine::infer_definition;

use super::desk::Desk;
use super::room::Room;
use super::{JudgingError, Round};
use crate::domain::{Criterion, Forecast};

/// The rounds of a reading. What the first leaves missing is asked once more.
pub(super) const ATTEMPTS: [&str; 2] = ["read", "read again"];
pub(super) const READING: &str = "Reading records";

pub(super) fn next_measurement(
    desk: &Desk,
    criteria: &[Criterion],
) -> Result<Option<Round>, JudgingError> {
    let texts = desk.texts(None);
    let scope = desk.scope(&texts, &format!("measure {}", keys(criteria)));
    let Some(name) = ATTEMPTS.iter().find_map(|attempt| desk.open_round(&scope, attempt)) else {
        return Ok(None);
    };
    let questions = readings(desk, &texts, criteria, false)?;
    Ok((!questions.is_empty()).then_some(Round { name, stage: READING, questions }))
}

pub(super) fn forecast_measurement(
    desk: &Desk,
    criteria: &[Criterion],
) -> Result<Forecast, JudgingError> {
    let texts = desk.texts(None);
    let cost = cost_of_reading(desk, &texts, criteria, false)?;
    Ok(desk.forecast(vec![cost], Room::new(desk).note_on_unread(&texts).into_iter().collect()))
}

/// Stands for a set of criteria in a round's name.
pub(super) fn keys(criteria: &[Criterion]) -> String {
    serde_json::json!(criteria.iter().map(Criterion::key).sorted().collect_vec()).to_string()
}
