//! What a jury is asked, and the evidence that only a jury gathers.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BoardId, Brief, Digest, JudgeName, JudgeStanding, Method, Scale, TextNo, same_name};

/// A jury has this many judges, unless more models are named.
pub const JURY_SIZE: usize = 3;
/// The ways in which one model is asked when it must stand for several judges.
const ANGLES: [&str; JURY_SIZE] = ["direct", "examiner", "reader"];

/// One criterion with ordered options: the name of a preset, or a rubric of one's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = r#"a rubric: "accuracy", "empathy", "verbosity", or {"name", "criterion", "options"}"#
)]
pub enum JuryRubric {
    Preset(Preset),
    Custom(CustomRubric),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// Judged claim by claim, against the knowledge base or the answer's own citations.
    Accuracy,
    Empathy,
    Verbosity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomRubric {
    pub name: String,
    /// The one thing that is judged.
    pub criterion: String,
    /// From worst to best. By default `fail,pass`.
    #[serde(default = "fail_or_pass")]
    pub options: Scale,
    /// What judges are told. Left out, a model expands the criterion into it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

/// A jury board's part of its brief. The task is the criterion, and the scale holds the options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Jury {
    pub preset: Option<Preset>,
    /// What judges are told, in place of the preset's words or a model's expansion of the task.
    pub prompt: Option<String>,
    /// The configured models that judge. Left empty, up to three are chosen when the board is made.
    pub models: Vec<String>,
    /// Stands for the models and prompt templates as they were when the board was made.
    pub fingerprint: Option<Digest>,
    /// How many random records people label before the gate is first tried.
    pub sample: Option<u32>,
    pub precedent: Option<Precedent>,
}

/// A judge that can be asked: a model, and the way it is told to go about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Seat {
    pub judge: JudgeName,
    pub model: String,
    pub angle: &'static str,
}

/// How the same judges fared under the same rubric on an earlier board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precedent {
    pub board: BoardId,
    pub judges: Vec<JudgeStanding>,
    /// The cheapest set that passed there.
    pub voters: Vec<JudgeName>,
    #[serde(default)]
    pub sifted: Sifted,
}

/// How many of some answers' sentences were worth checking. Estimates go by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sifted {
    pub claims: usize,
    pub sentences: usize,
}

/// A piece of a knowledge base, short enough to quote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Passage {
    /// The name of its document.
    pub source: Arc<str>,
    pub text: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JuryFact {
    /// A passage of the knowledge base.
    Known(Passage),
    /// A model's expansion of the criterion into a judge prompt.
    Expanded(String),
    Claimed(TextNo, Claim),
    Checked(TextNo, ClaimCheck),
}

/// One sentence of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// Its position among the answer's sentences.
    pub place: u32,
    pub words: Arc<str>,
    /// False for a greeting, an opinion or anything else that states no fact.
    pub worth_checking: bool,
}

/// One judge's finding on one claim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimCheck {
    pub place: u32,
    pub judge: JudgeName,
    pub supported: bool,
    pub reason: Option<Arc<str>>,
    /// The document it relied on. Only one that the judge was shown is kept.
    pub source: Option<Arc<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct JuryEvidence {
    pub knowledge: Vec<Passage>,
    pub expansion: Option<String>,
    claims: HashMap<TextNo, Vec<Claim>>,
    checks: HashMap<TextNo, Vec<ClaimCheck>>,
}

#[derive(Debug, thiserror::Error, PartialEq)]
#[error("\"{0}\" is not a preset. The presets are accuracy, empathy and verbosity")]
pub struct UnknownPreset(String);

impl JuryRubric {
    pub fn name(&self) -> &str {
        match self {
            Self::Preset(preset) => preset.name(),
            Self::Custom(custom) => &custom.name,
        }
    }

    /// The brief of a jury board that applies this rubric. Its top score is the pass.
    pub fn brief(&self) -> Brief {
        let (task, scale, preset, prompt) = match self {
            Self::Preset(preset) => (preset.criterion(), fail_or_pass(), Some(*preset), None),
            Self::Custom(own) => (&*own.criterion, own.options.clone(), None, own.prompt.clone()),
        };
        let jury = Jury { preset, prompt, ..Jury::default() };
        Brief { method: Method::Jury, jury, ..Brief::new(task, scale) }
    }
}

impl Preset {
    pub const ALL: [Self; 3] = [Self::Accuracy, Self::Empathy, Self::Verbosity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::Empathy => "empathy",
            Self::Verbosity => "verbosity",
        }
    }

    pub fn criterion(self) -> &'static str {
        match self {
            Self::Accuracy => "Accuracy: the sources support every claim that the answer makes",
            Self::Empathy => "Empathy: the answer responds to the situation of the person asking",
            Self::Verbosity => "Verbosity: the answer is as long as its question needs, no more",
        }
    }
}

impl FromStr for Preset {
    type Err = UnknownPreset;

    fn from_str(name: &str) -> Result<Self, UnknownPreset> {
        let named = |preset: &Self| preset.name().eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownPreset(name.to_owned()))
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Jury {
    pub fn by_claims(&self) -> bool {
        self.preset == Some(Preset::Accuracy)
    }

    /// A seat for each model. Too few models take further seats, with other prompts.
    pub fn seats(&self) -> Vec<Seat> {
        let count = self.models.len();
        let seat = |(at, model): (usize, &String)| {
            let (angle, shared) = (ANGLES[at / count], at % count + count < JURY_SIZE);
            let judge = if shared { format!("{model}/{angle}") } else { model.clone() };
            Seat { judge: judge.into(), model: model.clone(), angle }
        };
        self.models.iter().cycle().take(count.max(JURY_SIZE)).enumerate().map(seat).collect()
    }

    /// Says so when judges share a model, since they will then share its blind spots.
    pub fn note_on_shared_models(&self) -> Option<String> {
        let models = match self.models.as_slice() {
            [only] => format!("one model, {only}, with three different prompts"),
            [first, second] => format!("{second}, and {first} with two different prompts"),
            _ => return None,
        };
        Some(format!("The judges are {models}. Different models would err more independently."))
    }
}

impl JuryEvidence {
    /// The names of the knowledge base's documents.
    pub fn documents(&self) -> Vec<&Arc<str>> {
        self.knowledge.iter().map(|passage| &passage.source).dedup().collect()
    }

    /// In the order of the answer.
    pub fn claims(&self, text: TextNo) -> &[Claim] {
        self.claims.get(&text).map_or(&[], Vec::as_slice)
    }

    pub fn sifted(&self) -> Sifted {
        let all = || self.claims.values().flatten();
        Sifted { claims: all().filter(|it| it.worth_checking).count(), sentences: all().count() }
    }

    pub fn checks(&self, text: TextNo) -> &[ClaimCheck] {
        self.checks.get(&text).map_or(&[], Vec::as_slice)
    }

    pub(super) fn add(&mut self, fact: JuryFact) {
        match fact {
            JuryFact::Known(passage) => self.knowledge.push(passage),
            JuryFact::Expanded(prompt) => self.expansion = Some(prompt),
            JuryFact::Claimed(text, claim) => {
                let claims = self.claims.entry(text).or_default();
                if let Err(at) = claims.binary_search_by_key(&claim.place, |known| known.place) {
                    claims.insert(at, claim);
                }
            }
            JuryFact::Checked(text, check) => {
                let checks = self.checks.entry(text).or_default();
                checks.retain(|known| (known.place, &known.judge) != (check.place, &check.judge));
                checks.push(check);
            }
        }
    }

    /// The knowledge base outlasts any rubric. The rest needs the same one.
    pub(super) fn carried_over(&self, same_rubric: bool) -> Vec<JuryFact> {
        let mut facts = self.knowledge.iter().cloned().map(JuryFact::Known).collect_vec();
        if !same_rubric {
            return facts;
        }
        facts.extend(self.expansion.clone().map(JuryFact::Expanded));
        for &text in self.claims.keys().sorted() {
            facts.extend(self.claims(text).iter().map(|it| JuryFact::Claimed(text, it.clone())));
            facts.extend(self.checks(text).iter().map(|it| JuryFact::Checked(text, it.clone())));
        }
        facts
    }
}

/// Whether a column of this name holds the text that an answer rests on.
pub fn holds_citations(column: &str) -> bool {
    let singular = column.trim().trim_end_matches(['s', 'S']);
    let names = ["citation", "context", "retrieved context", "source text"];
    // A "source" is more often where a record came from.
    same_name(column, "sources") || names.iter().any(|name| same_name(name, singular))
}

/// Whether a board with this task and method checks claims, and so reads citations.
pub fn checks_claims(method: Method, task: &str) -> bool {
    let accuracy = Preset::Accuracy;
    method == Method::Jury && (task.parse() == Ok(accuracy) || task == accuracy.criterion())
}

/// The options of the presets, and of a rubric that names none.
pub fn fail_or_pass() -> Scale {
    Scale::named(["fail", "pass"]).expect("two distinct names make a scale")
}
