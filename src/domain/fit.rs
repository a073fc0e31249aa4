//! What the evidence comes to before any steering.

use serde::{Deserialize, Serialize};

use super::{BoardId, CriterionKey, JudgeName, Level, Row};

/// Frozen with a version, so that later records are placed without moving anyone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// By text number. Texts that arrived later lie past its end.
    pub estimates: Vec<Estimate>,
    /// How many levels one more unit of each criterion is worth, on average.
    pub effects: Vec<(CriterionKey, f64)>,
    pub trust: Trust,
    /// True when no ratings or labels anchor the scale, so scores only rank records.
    pub relative: bool,
    /// After `calibrate`: the level each labelled record got from a fit that had not seen its label.
    pub held_out: Vec<(Row, Level)>,
    /// On a jury board, how each judge fared at the gate.
    pub judges: Vec<JudgeStanding>,
    /// Without it, a text's estimate is its mean rating or its jury's vote.
    pub strengths: Option<StrengthModel>,
    pub calibration: Option<Calibration>,
}

impl Fit {
    /// The judges that passed the gate.
    pub fn passing(&self) -> impl Iterator<Item = &JudgeName> {
        self.judges.iter().filter(|judge| judge.passed).map(|judge| &judge.name)
    }

    pub fn passed(&self, judge: &JudgeName) -> bool {
        self.passing().any(|passing| passing == judge)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Estimate {
    /// `position` and its standard error `spread` are in levels. The nearest level is the unsteered score.
    Placed {
        position: f64,
        spread: f64,
        /// What later texts are measured against, on a board with comparisons.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        strength: Option<Strength>,
    },
    Withheld(Withheld),
}

impl Estimate {
    pub fn at(position: f64, spread: f64) -> Self {
        Self::Placed { position, spread, strength: None }
    }

    pub fn position(self) -> Option<f64> {
        match self {
            Self::Placed { position, .. } => Some(position),
            Self::Withheld(_) => None,
        }
    }

    pub fn spread(self) -> Option<f64> {
        match self {
            Self::Placed { spread, .. } => Some(spread),
            Self::Withheld(_) => None,
        }
    }

    pub fn strength(self) -> Option<Strength> {
        match self {
            Self::Placed { strength, .. } => strength,
            Self::Withheld(_) => None,
        }
    }

    /// Whether this is a person's label, the only kind of estimate without error.
    pub fn is_label(self) -> bool {
        self.spread() == Some(0.0)
    }

    /// The unsteered score on a scale of `width` levels.
    pub fn nearest(self, width: usize) -> Option<Level> {
        Some(Level::at((self.position()?.round() as usize).min(width - 1)))
    }
}

/// A Bradley-Terry strength and its standard error, in log-odds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strength {
    pub value: f64,
    pub error: f32,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    #[error("it has no text")]
    Empty,
    #[error("no judge has given a usable answer about it")]
    NoEvidence,
    #[error("the judge is no better than chance")]
    UnreliableJudge,
    #[error("no judge has passed the gate")]
    NoJudgePassed,
    #[error("the jury is split")]
    SplitVote,
}

/// What the check on the judge's consistency found.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// There are no comparisons to check.
    #[default]
    Unchecked,
    Confirmed,
    /// There is too little evidence to tell.
    Unconfirmed,
    /// It nearly always picks the same side, so scores are withheld.
    OneSided,
    /// Its verdicts are no more consistent than coin flips, so scores are withheld.
    Chance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct JudgeStanding {
    pub name: JudgeName,
    pub passed: bool,
    /// How many randomly drawn labelled records it rated.
    pub labels: u32,
    /// The share of those on which it gave the label.
    pub accuracy: Option<f64>,
    /// On a scale of more than two options, the mean over each way to cut the scale in two.
    pub macro_f1: Option<f64>,
    /// Cohen's kappa, quadratically weighted. `None` until the labels show two options.
    pub kappa: Option<f64>,
    pub kappa_lower_bound: Option<f64>,
    /// For a judge still in doubt, about how many more random labels would settle it.
    pub more_labels: Option<u32>,
    /// The earlier board that these figures come from, if they are not this board's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relied_on: Option<BoardId>,
}

/// What a judge must show on random labels before it may vote.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// Macro F1 must be above this.
    pub macro_f1: f64,
    /// The lower bound on kappa must be above this. `None` leaves only the test of F1.
    pub kappa: Option<f64>,
    /// How sure that lower bound is.
    pub confidence: f64,
}

impl Default for Gate {
    fn default() -> Self {
        Self { macro_f1: 0.5, kappa: Some(0.1), confidence: 0.95 }
    }
}

/// A number known about each text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// The estimate before calibration.
    Position,
    Strength,
    MeanRating,
    Judge(JudgeName),
    Criterion(CriterionKey),
}

/// A signal in standard units. A missing value stands at the centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub signal: Signal,
    pub centre: f64,
    pub unit: f64,
}

/// A rising line through `(value, position)` knots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Curve(pub Vec<(f64, f64)>);

/// What turns a text's features and comparisons into a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StrengthModel {
    pub features: Vec<Feature>,
    pub weights: Vec<f64>,
    /// How far strengths stray from what the features predict.
    pub residual: f64,
    /// The advantage of being shown first.
    pub side: f64,
    /// The lead below which the judge tends to call a tie.
    pub tie: f64,
    pub margins: MarginScale,
    /// Strengths are rounded to `origin` plus a multiple of `grain`.
    pub origin: f64,
    pub grain: f64,
    pub curve: Curve,
    /// The lowest and highest mean rating that the curve was drawn on.
    pub rated: Option<(f64, f64)>,
}

/// Puts a judge's own log-odds, which may be timid or lopsided, in standard units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarginScale {
    pub centre: f64,
    pub gain: f64,
}

/// What turns a text's signals into a position that follows people's labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub features: Vec<Feature>,
    /// The weight of the uncalibrated position.
    pub slope: f64,
    /// One for each feature, then one for each product of two.
    pub weights: Vec<f64>,
    pub curve: Curve,
    /// The error left on labels that the fit had not seen, in levels.
    pub spread: f64,
}
