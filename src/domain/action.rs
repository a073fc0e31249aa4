//! Steering steps. These structs are at once REST bodies, typed commands and the model's tools,
//! so their doc comments are read by people and models alike.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, RecordId, Score, StepNo, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    SetExample(SetExample),
    SetBounds(SetBounds),
    EditRule(EditRule),
    SetDistribution(SetDistribution),
    AddCriterion(AddCriterion),
    RemoveCriterion(RemoveCriterion),
    RedefineCriterion(RedefineCriterion),
    CorrectValue(CorrectValue),
    WeighCriterion(WeighCriterion),
    Adjust(Adjust),
    SetQuota(SetQuota),
    SetOrder(SetOrder),
    Calibrate(Calibrate),
    EditTask(EditTask),
    DropAction(DropAction),
    Refit(Refit),
    Finalize(Finalize),
}

impl Action {
    /// The ids and the condition by which it chooses records, if it is an action that does.
    pub fn selection(&self) -> Option<(&[RecordId], Option<&Condition>)> {
        match self {
            Self::SetExample(example) => Some((&example.records, example.condition.as_ref())),
            Self::SetBounds(bounds) => Some((&bounds.records, bounds.condition.as_ref())),
            Self::Adjust(adjust) => Some((&adjust.records, adjust.condition.as_ref())),
            Self::EditRule(rule) => Some((&[], rule.condition.as_ref())),
            _ => None,
        }
    }

    /// Every record that it names.
    pub fn records_mut(&mut self) -> Vec<&mut RecordId> {
        match self {
            Self::SetExample(SetExample { records, .. })
            | Self::SetBounds(SetBounds { records, .. })
            | Self::Adjust(Adjust { records, .. }) => records.iter_mut().collect(),
            Self::CorrectValue(fix) => vec![&mut fix.record],
            Self::SetOrder(order) => vec![&mut order.higher, &mut order.lower],
            Self::RedefineCriterion(new) => {
                new.true_for.iter_mut().chain(&mut new.false_for).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The records that it names other than by a selection.
    pub fn other_records(&self) -> Vec<&RecordId> {
        match self {
            Self::CorrectValue(fix) => vec![&fix.record],
            Self::SetOrder(order) => vec![&order.higher, &order.lower],
            Self::RedefineCriterion(new) => new.true_for.iter().chain(&new.false_for).collect(),
            _ => Vec::new(),
        }
    }
}

/// Give records an exact score, chosen by id or by a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetExample {
    #[serde(default)]
    pub records: Vec<RecordId>,
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    pub score: Score,
    /// True to move no other record.
    #[serde(default)]
    pub only: bool,
    /// True to give the same score to all records like these.
    #[serde(default)]
    pub similar: bool,
}

/// Keep records at or above `min`, at or below `max`, or both. They are chosen by id or by a condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetBounds {
    #[serde(default)]
    pub records: Vec<RecordId>,
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    pub min: Option<Score>,
    pub max: Option<Score>,
}

/// Change a numbered rule's score or conditions, or state a new rule. Every record it matches gets its score.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditRule {
    /// The rule's number, from 1. It supplies whatever is left out here.
    pub rule: Option<u32>,
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    pub score: Option<Score>,
}

/// Set what share of the records gets each score, by a shape or by exact shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetDistribution {
    pub shape: Option<Shape>,
    /// One share for each score, lowest score first.
    pub shares: Option<Vec<f64>>,
}

/// `left_skew` gives mostly high scores and `right_skew` mostly low ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Uniform,
    Gaussian,
    #[serde(alias = "left-skew")]
    LeftSkew,
    #[serde(alias = "right-skew")]
    RightSkew,
}

/// Measure something new on every record. Later steps can use its name in conditions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddCriterion {
    pub name: String,
    /// One sentence that says when it holds, or what its values mean.
    pub definition: String,
    /// For a graded criterion, its highest value, counted from 0. Leave out for true or false.
    pub max: Option<i32>,
}

/// Stop using a criterion, and drop the comparisons that rested on it alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveCriterion {
    pub criterion: String,
}

/// Change what a criterion means, by a new definition or by example records, and measure it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RedefineCriterion {
    pub criterion: String,
    pub definition: Option<String>,
    /// Records for which it should hold.
    #[serde(default)]
    pub true_for: Vec<RecordId>,
    /// Records for which it should not.
    #[serde(default)]
    pub false_for: Vec<RecordId>,
}

/// Correct the value of one criterion on one record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CorrectValue {
    pub record: RecordId,
    pub criterion: String,
    pub value: Value,
}

/// Make a criterion matter more or less.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WeighCriterion {
    pub criterion: String,
    /// 2 doubles its importance and 0.5 halves it.
    pub factor: f64,
}

/// Add points to records or take points away. They are chosen by id or by a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Adjust {
    #[serde(default)]
    pub records: Vec<RecordId>,
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    /// Negative to take points away.
    pub points: f64,
}

/// Limit or require how many records get a score or any above it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetQuota {
    pub score: Score,
    pub at_most: Option<u32>,
    pub at_least: Option<u32>,
}

/// Keep one record's score no lower than another's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetOrder {
    pub higher: RecordId,
    pub lower: RecordId,
}

/// Fit the scores to the labels that people have given. Labelled records take their label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Calibrate {}

/// Change what is being scored or the scale, and judge again whatever that outdates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditTask {
    pub task: Option<String>,
    /// Written as `1-5`, `1-5 by 0.5`, or names from lowest to highest: `fail,pass`.
    #[schemars(with = "Option<String>")]
    pub scale: Option<super::Scale>,
    /// Comparisons for each record. Those already made count towards it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<u8>,
    /// On a jury board, the whole of a new prompt for the judges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_prompt: Option<String>,
    /// On a jury board, the kappa that a judge must surely exceed to pass the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_kappa: Option<f64>,
}

/// Lift one of the actions in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DropAction {
    pub number: StepNo,
}

/// Score afresh from all the evidence, and apply quotas and the distribution to records that arrived since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refit {}

/// Mark the scores as handed out. From then a correction moves no other record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finalize {}

impl Action {
    pub fn pin(record: RecordId, score: Score) -> Self {
        Self::SetExample(SetExample {
            records: vec![record],
            condition: None,
            score,
            only: false,
            similar: false,
        })
    }

    /// The same action with another score, if it names exactly one.
    pub fn with_score(mut self, new: Score) -> Option<Self> {
        match &mut self {
            Self::SetExample(SetExample { score, .. })
            | Self::EditRule(EditRule { score: Some(score), .. })
            | Self::SetQuota(SetQuota { score, .. })
            | Self::SetBounds(
                SetBounds { min: Some(score), max: None, .. }
                | SetBounds { min: None, max: Some(score), .. },
            ) => *score = new,
            _ => return None,
        }
        Some(self)
    }
}
