//! One line for people about each action.

use std::fmt;

use itertools::Itertools;

use super::{Action, Condition, RecordId, SetDistribution, Shape, Value};

/// How many ids a line names before it counts the rest.
const NAMED_IDS: usize = 8;

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let whom =
            self.selection().map(|(ids, condition)| whom(ids, condition)).unwrap_or_default();
        match self {
            Self::SetExample(example) => {
                let similar = if example.similar { " and records like it" } else { "" };
                let only = if example.only { ", moving no other" } else { "" };
                write!(f, "Score {}{whom}{similar}{only}", example.score)
            }
            Self::SetBounds(bounds) => match (&bounds.min, &bounds.max) {
                (Some(min), Some(max)) => write!(f, "From {min} to {max}{whom}"),
                (Some(min), None) => write!(f, "At least {min}{whom}"),
                (None, Some(max)) => write!(f, "At most {max}{whom}"),
                (None, None) => write!(f, "Any score{whom}"),
            },
            Self::EditRule(edit) => {
                let score = edit.score.as_ref().map_or("as before".to_owned(), ToString::to_string);
                match edit.rule {
                    Some(rule) => write!(f, "Change rule {rule} to score {score}{whom}"),
                    None => write!(f, "Score {score}{whom}"),
                }
            }
            Self::SetDistribution(distribution) => {
                write!(f, "Spread the scores {}", spread(distribution))
            }
            Self::AddCriterion(add) => {
                let grades = add.max.map(|max| format!(" (0 to {max})")).unwrap_or_default();
                write!(f, "Add criterion {}{grades}: {}", add.name, add.definition)
            }
            Self::RemoveCriterion(remove) => write!(f, "Remove criterion {}", remove.criterion),
            Self::RedefineCriterion(redefine) => {
                write!(f, "Redefine {}", redefine.criterion)?;
                for (truth, examples) in [(true, &redefine.true_for), (false, &redefine.false_for)]
                {
                    if !examples.is_empty() {
                        write!(f, ", {truth} for {}", ids(examples))?;
                    }
                }
                redefine.definition.iter().try_for_each(|definition| write!(f, ": {definition}"))
            }
            Self::CorrectValue(fix) => {
                let value = match &fix.value {
                    Value::Truth(truth) => truth.to_string(),
                    Value::Number(number) => number.to_string(),
                    Value::Text(text) => text.clone(),
                };
                write!(f, "Set {} to {value} for record {}", fix.criterion, fix.record)
            }
            Self::WeighCriterion(weigh) => {
                write!(f, "Count {} {} times as much", weigh.criterion, weigh.factor)
            }
            Self::Adjust(adjust) => {
                let verb = if adjust.points < 0.0 { "Take off" } else { "Add" };
                let points = adjust.points.abs();
                write!(f, "{verb} {points} point{}{whom}", if points == 1.0 { "" } else { "s" })
            }
            Self::SetQuota(quota) => {
                match (quota.at_least, quota.at_most) {
                    (Some(least), Some(most)) if least == most => write!(f, "Exactly {most}"),
                    (Some(least), Some(most)) => write!(f, "From {least} to {most}"),
                    (None, Some(most)) => write!(f, "At most {most}"),
                    (least, None) => write!(f, "At least {}", least.unwrap_or(0)),
                }?;
                write!(f, " of the records at {} or above", quota.score)
            }
            Self::SetOrder(order) => {
                write!(f, "Keep record {} no lower than record {}", order.higher, order.lower)
            }
            Self::Calibrate(_) => write!(f, "Calibrate to the labels"),
            Self::EditTask(edit) => {
                let task = edit.task.iter().map(|task| format!("the task to \"{task}\""));
                let scale = edit.scale.iter().map(|scale| format!("the scale to {scale}"));
                let prompt =
                    edit.judge_prompt.iter().map(|it| format!("the judge prompt to \"{it}\""));
                let gate =
                    edit.min_kappa.iter().map(|it| format!("the gate to a kappa above {it}"));
                let effort =
                    edit.effort.iter().map(|it| format!("the effort to {it} comparisons a record"));
                let changes = task.chain(scale).chain(effort).chain(prompt).chain(gate);
                write!(f, "Change {}", changes.format(" and "))
            }
            Self::DropAction(drop) => write!(f, "Drop action {}", drop.number),
            Self::Refit(_) => write!(f, "Score afresh from all the evidence"),
            Self::Finalize(_) => write!(f, "Finalize, so that a correction moves no other record"),
        }
    }
}

fn whom(records: &[RecordId], condition: Option<&Condition>) -> String {
    let named = (!records.is_empty()).then(|| format!(" for {}", ids(records)));
    named.into_iter().chain(condition.map(|condition| format!(" where {condition}"))).join(" and")
}

fn ids(records: &[RecordId]) -> String {
    let named = records.iter().take(NAMED_IDS).format(", ");
    match records.len() {
        1 => format!("record {named}"),
        ..=NAMED_IDS => format!("records {named}"),
        all => format!("records {named} and {} more", all - NAMED_IDS),
    }
}

fn spread(distribution: &SetDistribution) -> String {
    let Some(shares) = &distribution.shares else {
        let shape = match distribution.shape {
            Some(Shape::Gaussian) => "on a bell curve",
            Some(Shape::LeftSkew) => "mostly high",
            Some(Shape::RightSkew) => "mostly low",
            Some(Shape::Uniform) | None => "evenly",
        };
        return shape.to_owned();
    };
    let total: f64 = shares.iter().sum();
    let percents = shares.iter().map(|share| format!("{}%", (share / total * 1e3).round() / 10.0));
    format!("{}, lowest first", percents.format(" / "))
}
