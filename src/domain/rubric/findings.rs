//! What the judge decided on each checklist item, and the trait scores that follow.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bundle, Rubric, RubricError};
use crate::domain::{
    Board, Brief, CriterionKey, CriterionKind, Evidence, Fact, Level, Scale, TextNo,
};

/// One addition to a rubric board's evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RubricFact {
    /// The bundle that the facts after it are about.
    Locked(Arc<Bundle>),
    /// Evidence from a judge that decides in a later call, the likeliest first.
    Cited {
        text: TextNo,
        item: CriterionKey,
        citations: Vec<Citation>,
    },
    Found(Finding),
    /// The rubric in other words, for an audit.
    Reworded(String),
    /// A fact gathered for an audit. It bears on no score.
    Under(Variant, Box<Fact>),
}

/// Another way to put the same rubric to the judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    /// As it was written, for one score and no checklist.
    Unlocked,
    Reversed,
    Paraphrased,
}

/// How far a record meets an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Absent = 0,
    Partial = 1,
    Clear = 2,
}

/// Words that a judge says are in a record, not yet checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// A sentence, as `S3`, or a paragraph, as `P2`.
    pub at: String,
    pub words: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quote {
    /// Bytes of the record's text. The judge's own spelling is not kept, so it cannot be shown.
    Verified(Range<usize>),
    Refused {
        words: String,
        fault: QuoteFault,
    },
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    thiserror::Error,
)]
#[serde(rename_all = "snake_case")]
pub enum QuoteFault {
    #[error("not in the record")]
    Invented,
    #[error("not where it was said to be")]
    Misplaced,
    #[error("too slight to show anything")]
    Trivial,
    #[error("already used")]
    Repeated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub text: TextNo,
    pub item: CriterionKey,
    /// What the judge said.
    pub claimed: Presence,
    /// What its verified evidence bears out. This is what counts.
    pub decision: Presence,
    pub quotes: Vec<Quote>,
    /// The judge's diagnosis.
    pub note: String,
    /// Whether a person should look at it.
    pub review: bool,
}

/// A trait, reduced to what scoring needs.
#[derive(Clone, Debug)]
pub struct TraitTally {
    pub key: CriterionKey,
    /// The weights of a rubric's traits add up to 1.
    pub weight: f64,
    /// How many steps its scale has from the lowest score to the highest.
    pub steps: usize,
    pub items: Vec<CriterionKey>,
}

/// The part of a brief's evidence that comes from its rubric.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    bundle: Option<Arc<Bundle>>,
    /// The traits' scale. `None` unless an intact bundle is locked.
    scale: Option<Scale>,
    pub traits: Vec<TraitTally>,
    found: BTreeMap<TextNo, Vec<Finding>>,
    cited: HashMap<(TextNo, CriterionKey), Vec<Citation>>,
    pub reworded: Option<String>,
    pub variants: HashMap<Variant, Arc<Evidence>>,
}

impl Findings {
    pub fn of(&self, text: TextNo) -> &[Finding] {
        self.found.get(&text).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, text: TextNo, item: CriterionKey) -> Option<&Finding> {
        self.of(text).iter().find(|finding| finding.item == item)
    }

    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.found.values().flatten()
    }

    pub fn cited(&self, text: TextNo, item: CriterionKey) -> Option<&[Citation]> {
        self.cited.get(&(text, item)).map(Vec::as_slice)
    }

    pub fn bundle(&self) -> Option<&Arc<Bundle>> {
        self.bundle.as_ref()
    }

    /// Whether a criterion is one of the rubric's traits or items.
    pub fn decides(&self, criterion: CriterionKey) -> bool {
        self.traits.iter().any(|it| it.key == criterion || it.items.contains(&criterion))
    }

    /// The share of its checklist's points that a text earned, on the traits' scale, with a half
    /// going to the even level. `None` until every item is decided.
    fn level(&self, text: TextNo, tally: &TraitTally) -> Option<Level> {
        self.level_by(tally, |item| Some(self.get(text, item)?.decision as i32))
    }

    /// A trait's value as a criterion, given a decision for each of its items.
    pub fn value_by(
        &self,
        tally: &TraitTally,
        decision: impl Fn(CriterionKey) -> Option<i32>,
    ) -> Option<i32> {
        let scale = self.scale.as_ref()?;
        CriterionKind::of_scale(scale).value(scale.points(self.level_by(tally, decision)?.0.into()))
    }

    /// The trait that a checklist item belongs to.
    pub fn trait_of(&self, item: CriterionKey) -> Option<&TraitTally> {
        self.traits.iter().find(|tally| tally.items.contains(&item))
    }

    fn level_by(
        &self,
        tally: &TraitTally,
        decision: impl Fn(CriterionKey) -> Option<i32>,
    ) -> Option<Level> {
        let points = tally.items.iter().copied().map(decision).sum::<Option<i32>>()?;
        let earned = f64::from(points) * f64::from(self.scale.as_ref()?.top().0);
        Some(Level((earned / (2 * tally.items.len()) as f64).round_ties_even() as u8))
    }

    /// Each trait's level as a share of the top one, with the trait's weight.
    pub fn shares(&self, text: TextNo) -> Option<Vec<(f64, f64)>> {
        let top = f64::from(self.scale.as_ref()?.top().0);
        let share = |it: &TraitTally| Some((f64::from(self.level(text, it)?.0) / top, it.weight));
        self.traits.iter().map(share).collect()
    }

    /// The facts that start a brief under `bundle`: its lock, and the findings that it leaves true.
    pub fn carried_to(&self, bundle: Arc<Bundle>, same_task: bool) -> Vec<Fact> {
        let rubrics = self.bundle.as_ref().and_then(|own| own.open().ok()).zip(bundle.open().ok());
        let kept = rubrics.filter(|(old, new)| same_task && old.quotes == new.quotes);
        let kept = kept.into_iter().flat_map(|(old, new)| {
            new.items().filter(|item| old.items().contains(item)).map(|it| it.criterion().key())
        });
        let kept = kept.collect_vec();
        let findings = self.all().filter(|finding| kept.contains(&finding.item)).cloned();
        let facts = [RubricFact::Locked(bundle)].into_iter().chain(findings.map(RubricFact::Found));
        facts.map(Fact::Rubric).collect()
    }

    /// Takes in a fact, and returns the criteria and values that follow from it.
    pub(in crate::domain) fn add(&mut self, fact: RubricFact) -> Vec<Fact> {
        match fact {
            RubricFact::Locked(bundle) => {
                self.bundle = Some(bundle.clone());
                let Ok(rubric) = bundle.open() else { return Vec::new() };
                (self.scale, self.traits) = (Some(rubric.scale.clone()), tallies(rubric));
                return vec![Fact::Discovered(rubric.criteria())];
            }
            RubricFact::Found(finding) => return self.find(finding),
            RubricFact::Cited { text, item, citations } => {
                self.cited.insert((text, item), citations);
            }
            RubricFact::Reworded(text) => self.reworded = Some(text),
            RubricFact::Under(variant, fact) => {
                Arc::make_mut(self.variants.entry(variant).or_default()).add(*fact)
            }
        }
        Vec::new()
    }

    fn find(&mut self, finding: Finding) -> Vec<Fact> {
        let Finding { text, item, decision, .. } = finding;
        let found = self.found.entry(text).or_default();
        found.retain(|earlier| earlier.item != item);
        found.push(finding);
        let decided = |item| Some(self.get(text, item)?.decision as i32);
        let of_trait =
            self.trait_of(item).and_then(|tally| Some((tally.key, self.value_by(tally, decided)?)));
        let values = [(item, decision as i32)].into_iter().chain(of_trait);
        values.map(|(criterion, value)| Fact::Measured { text, criterion, value }).collect()
    }
}

impl Finding {
    /// Whether the judge claimed more than its evidence shows.
    pub fn is_unsupported(&self) -> bool {
        self.decision < self.claimed
    }
}

impl Board {
    /// The rubric in force, checked against the hash that the brief names.
    pub fn rubric(&self) -> Result<Option<&Rubric>, RubricError> {
        let Some(hash) = self.brief.rubric else { return Ok(None) };
        let bundle = self.evidence.findings.bundle().filter(|bundle| bundle.hash() == hash);
        bundle.ok_or(RubricError::Tampered(hash))?.open().map(Some)
    }

    /// The board as an audit's variant of its rubric judged it, if that has been asked.
    pub fn under(&self, variant: Variant) -> Option<Self> {
        let evidence = self.evidence.findings.variants.get(&variant)?.clone();
        let rubric = evidence.findings.bundle().map(|bundle| bundle.hash());
        let brief = Brief { rubric, ..Brief::clone(&self.brief) }.into();
        Some(Self { brief, evidence, ..self.clone() })
    }
}

fn tallies(rubric: &Rubric) -> Vec<TraitTally> {
    let total: f64 = rubric.traits.iter().map(|it| it.weight).sum();
    let tally = |it: &super::Trait| TraitTally {
        key: it.criterion(&rubric.scale).key(),
        weight: it.weight / total,
        steps: rubric.scale.top().index(),
        items: it.checklist.iter().map(|item| item.criterion().key()).collect(),
    };
    rubric.traits.iter().map(tally).collect()
}
