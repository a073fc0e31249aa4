//! What judges said. Evidence only grows, and is paid for once.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Bundle, Criterion, CriterionKey, Digest, Drafted, Findings, JudgeName, JuryEvidence, JuryFact,
    Level, RubricFact, SharedList, TextNo,
};

/// One addition to the evidence, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Compared(Comparison),
    Rated(Rating),
    Measured {
        text: TextNo,
        criterion: CriterionKey,
        value: i32,
    },
    Discovered(Vec<Criterion>),
    /// Another board's criteria, to which no more are added.
    Inherited(Vec<Criterion>),
    Jury(JuryFact),
    Drafted(Box<Drafted>),
    Rubric(RubricFact),
    Missing(Missing),
    /// A round of this name closed, so it is not asked again.
    Closed(String),
}

impl Fact {
    /// The texts that it says something of. It is erased with any of them.
    pub fn about(&self) -> Vec<TextNo> {
        match self {
            Self::Compared(comparison) => vec![comparison.a, comparison.b],
            Self::Rated(Rating { text, .. }) | Self::Measured { text, .. } => vec![*text],
            Self::Jury(JuryFact::Claimed(text, _) | JuryFact::Checked(text, _))
            | Self::Rubric(RubricFact::Cited { text, .. }) => vec![*text],
            Self::Rubric(RubricFact::Found(finding)) => vec![finding.text],
            Self::Rubric(RubricFact::Under(_, fact)) => fact.about(),
            Self::Missing(missing) => missing.about.clone(),
            Self::Jury(JuryFact::Known(_) | JuryFact::Expanded(_))
            | Self::Rubric(RubricFact::Locked(_) | RubricFact::Reworded(_))
            | Self::Discovered(_)
            | Self::Inherited(_)
            | Self::Drafted(_)
            | Self::Closed(_) => Vec::new(),
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    A,
    B,
    Tie,
}

impl Verdict {
    /// The same verdict with the sides exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
            Self::Tie => Self::Tie,
        }
    }
}

/// Why a pair was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    Random,
    /// A random pair asked again with its sides exchanged.
    Swapped,
    /// Chosen for being close, so it says nothing of the judge's reliability.
    Adaptive,
    /// Judged elsewhere: `a` and `b` are not the order shown.
    Imported,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub a: TextNo,
    pub b: TextNo,
    pub verdict: Verdict,
    pub pairing: Pairing,
    pub weight: f32,
    /// The log-odds of `a` over `b`, from a judge that exposes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub margin: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Arc<Reasons>>,
}

impl Comparison {
    pub fn new(a: TextNo, b: TextNo, verdict: Verdict, pairing: Pairing) -> Self {
        Self { a, b, verdict, pairing, weight: 1.0, margin: None, reasons: None }
    }

    pub fn factors(&self) -> &[String] {
        self.reasons.as_ref().map_or(&[], |reasons| &reasons.factors)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reasons {
    /// Short names of what decided it, the most important first.
    pub factors: Vec<String>,
    pub summary: String,
}

/// One judge's direct score for one text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    pub text: TextNo,
    pub judge: JudgeName,
    pub level: Level,
    /// The mean level under the judge's own probabilities, from a judge that exposes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
}

impl Rating {
    pub fn new(text: TextNo, judge: JudgeName, level: Level) -> Self {
        Self { text, judge, level, expected: None, reason: None }
    }
}

/// A question that got no usable answer. It never stands for a tie, a zero or a midpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Missing {
    pub question: Digest,
    pub about: Vec<TextNo>,
    pub cause: String,
}

/// All the facts gathered under one brief, arranged for reading.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub comparisons: SharedList<Comparison>,
    pub ratings: SharedList<Rating>,
    /// The criteria found in the judge's reasons, the most cited first.
    pub discovered: Vec<Criterion>,
    pub jury: JuryEvidence,
    /// What a model wrote for a suite's plans.
    pub drafted: Vec<Drafted>,
    pub findings: Findings,
    /// Whether those criteria came from another board.
    pub inherited: bool,
    pub missing: SharedList<Missing>,
    pub closed_rounds: SharedList<String>,
    values: BTreeMap<CriterionKey, Arc<Vec<Option<i32>>>>,
}

impl Evidence {
    /// One criterion's values by text number. It ends at the last text measured.
    pub fn values(&self, criterion: CriterionKey) -> &[Option<i32>] {
        self.values.get(&criterion).map_or(&[], |values| values)
    }

    pub fn value(&self, criterion: CriterionKey, text: TextNo) -> Option<i32> {
        *self.values(criterion).get(text.index())?
    }

    /// The facts that start a brief under another rubric. Only unchanged items keep their findings.
    pub fn carried_to(&self, bundle: Arc<Bundle>) -> Vec<Fact> {
        let mut facts = self.carried_over(false, false);
        facts.retain(|fact| !matches!(fact, Fact::Rubric(_)));
        // Arrivals would lack the ratings that came with comparisons, so calibration must not lean on them.
        let imported = self.ratings.iter().filter(|_| self.comparisons.is_empty());
        facts.extend(imported.cloned().map(Fact::Rated));
        facts.extend(self.findings.carried_to(bundle, true));
        facts
    }

    /// What still holds under a new brief. Criterion values always do, and a new scale outdates only ratings.
    pub fn carried_over(&self, same_task: bool, same_scale: bool) -> Vec<Fact> {
        let mut facts = Vec::new();
        // A rubric's values follow from its findings, which are carried with its bundle.
        let measured = self.values.iter().filter(|(key, _)| !self.findings.decides(**key));
        for (&criterion, values) in measured {
            let known = values
                .iter()
                .enumerate()
                .filter_map(|(text, value)| Some((TextNo::at(text), (*value)?)));
            facts.extend(known.map(|(text, value)| Fact::Measured { text, criterion, value }));
        }
        if same_task {
            facts.extend(self.comparisons.iter().cloned().map(Fact::Compared));
            let criteria = if self.inherited { Fact::Inherited } else { Fact::Discovered };
            facts.push(criteria(self.discovered.clone()));
        }
        if same_task && same_scale {
            facts.extend(self.ratings.iter().cloned().map(Fact::Rated));
        }
        if let Some(bundle) = self.findings.bundle() {
            facts.extend(self.findings.carried_to(bundle.clone(), same_task));
        }
        facts.extend(self.jury.carried_over(same_task && same_scale).into_iter().map(Fact::Jury));
        facts
    }

    pub fn add(&mut self, fact: Fact) {
        match fact {
            Fact::Compared(comparison) => self.comparisons.push(comparison),
            Fact::Rated(rating) => self.ratings.push(rating),
            Fact::Measured { text, criterion, value } => {
                let values = Arc::make_mut(self.values.entry(criterion).or_default());
                values.resize(values.len().max(text.index() + 1), None);
                values[text.index()] = Some(value);
            }
            Fact::Discovered(criteria) => self.discovered = criteria,
            Fact::Inherited(criteria) => (self.discovered, self.inherited) = (criteria, true),
            Fact::Jury(fact) => self.jury.add(fact),
            Fact::Rubric(fact) => {
                let following = self.findings.add(fact);
                self.extend(following);
            }
            Fact::Drafted(draft) => self.drafted.push(*draft),
            Fact::Missing(missing) => self.missing.push(missing),
            Fact::Closed(round) => self.closed_rounds.push(round),
        }
    }
}

impl Extend<Fact> for Evidence {
    fn extend<I: IntoIterator<Item = Fact>>(&mut self, facts: I) {
        facts.into_iter().for_each(|fact| self.add(fact));
    }
}

impl FromIterator<Fact> for Evidence {
    fn from_iter<I: IntoIterator<Item = Fact>>(facts: I) -> Self {
        let mut evidence = Self::default();
        evidence.extend(facts);
        evidence
    }
}
