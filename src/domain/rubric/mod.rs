//! A rubric as the judge uses it: traits, score anchors, a checklist and rules for evidence.

mod bundle;
mod edit;
mod findings;
mod scale;

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::bundle::*;
pub use self::edit::*;
pub use self::findings::*;
pub use self::scale::scale_of_rubric;
use super::{Criterion, CriterionKind, Digest, Level, OffScale, Scale, Score, same_name};

pub const MAX_RUBRIC_CHARS: usize = 30_000;
pub const MAX_TRAITS: usize = 12;
pub const MAX_CHECKLIST_ITEMS: usize = 60;
pub const MAX_CUES: usize = 4;
pub const MAX_RUBRIC_NAME_CHARS: usize = 80;
pub const MAX_RUBRIC_LINE_CHARS: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    /// The scale of the traits. A board may score on another, in proportion.
    pub scale: Scale,
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub quotes: QuoteRules,
    /// The text that it was compiled from.
    #[serde(default)]
    pub source: String,
    /// Fingerprints of the labelled texts that it was compiled with, which cannot then test it.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub examples: Vec<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trait {
    pub name: String,
    /// Its part in the score, relative to the other traits'.
    pub weight: f64,
    /// Highest score first. Scores between them need none of their own.
    pub anchors: Vec<Anchor>,
    pub checklist: Vec<ChecklistItem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Anchor {
    pub score: Score,
    pub description: String,
}

/// A merit that a record has clearly, in part or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChecklistItem {
    pub name: String,
    pub definition: String,
    pub evidence: EvidenceType,
    #[serde(default)]
    pub cues_for: Vec<String>,
    #[serde(default)]
    pub cues_against: Vec<String>,
}

/// What must be shown for an item: `local_quote`, words of one sentence; `span_level`, words of
/// one paragraph; `global_diagnostic`, a diagnosis with two quotes; `weakly_groundable`, nothing,
/// but a person should check it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceType {
    #[default]
    LocalQuote,
    SpanLevel,
    GlobalDiagnostic,
    WeaklyGroundable,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuoteRules {
    /// A shorter quote is trivial, unless its sentence is no longer.
    pub min_words: u32,
    /// A longer one is checked whole, and shown up to here.
    pub max_words: u32,
}

impl Default for QuoteRules {
    fn default() -> Self {
        Self { min_words: 3, max_words: 30 }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RubricError {
    #[error(
        "the bundle was changed after it was locked as {0}, so it is refused. Use the file as it \
         was exported, and edit the rubric on a board"
    )]
    Tampered(BundleHash),
    #[error("this is not a rubric bundle as weighin exports them: {0}")]
    Unreadable(String),
    #[error("{0}")]
    Invalid(String),
}

impl From<OffScale> for RubricError {
    fn from(off: OffScale) -> Self {
        Self::Invalid(off.to_string())
    }
}

impl Rubric {
    pub fn items(&self) -> impl Iterator<Item = &ChecklistItem> + Clone {
        self.traits.iter().flat_map(|it| &it.checklist)
    }

    /// The traits and then the items, as conditions and rules know them.
    pub fn criteria(&self) -> Vec<Criterion> {
        let traits = self.traits.iter().map(|it| it.criterion(&self.scale));
        traits.chain(self.items().map(ChecklistItem::criterion)).collect()
    }

    /// The same rubric with its traits, anchors and items in the opposite order.
    pub fn reversed(mut self) -> Self {
        self.traits.reverse();
        for it in &mut self.traits {
            it.anchors.reverse();
            it.checklist.reverse();
        }
        self
    }

    fn check(&self) -> Result<(), RubricError> {
        let items = self.items().count();
        require((1..=MAX_TRAITS).contains(&self.traits.len()), || {
            format!("a rubric has from 1 to {MAX_TRAITS} traits")
        })?;
        require(items <= MAX_CHECKLIST_ITEMS, || {
            format!("a checklist has at most {MAX_CHECKLIST_ITEMS} items, not {items}")
        })?;
        require(self.source.chars().count() <= MAX_RUBRIC_CHARS, too_long)?;
        let QuoteRules { min_words, max_words } = self.quotes;
        require(1 <= min_words && min_words <= max_words && max_words <= 200, || {
            "quotes are from 1 to 200 words long, the least no more than the most".to_owned()
        })?;
        let names = self.traits.iter().map(|it| &it.name).chain(self.items().map(|it| &it.name));
        let names = names.collect_vec();
        for (at, name) in names.iter().enumerate() {
            check_line(name, "a name", MAX_RUBRIC_NAME_CHARS)?;
            require(!names[..at].iter().any(|earlier| same_name(earlier, name)), || {
                format!("two traits or items are named {name}")
            })?;
        }
        self.traits.iter().try_for_each(|it| it.check(&self.scale))
    }
}

impl Trait {
    pub fn criterion(&self, scale: &Scale) -> Criterion {
        let items = self.checklist.iter().map(|item| &item.name).join(", ");
        let definition = format!("The rubric's score for this trait, from: {items}.");
        Criterion::new(&self.name, definition, CriterionKind::of_scale(scale))
    }

    /// The anchor of this level, or else of the nearest one below it.
    pub fn anchor(&self, scale: &Scale, level: Level) -> Option<&Anchor> {
        let levelled =
            self.anchors.iter().filter_map(|it| Some((scale.level(&it.score).ok()?, it)));
        levelled.filter(|(own, _)| *own <= level).max_by_key(|(own, _)| *own).map(|(_, it)| it)
    }

    fn check(&self, scale: &Scale) -> Result<(), RubricError> {
        let name = &self.name;
        require(self.weight > 0.0 && self.weight <= 1000.0, || {
            format!("the weight of {name} must be above 0 and at most 1000")
        })?;
        require(!self.checklist.is_empty(), || format!("the trait {name} has no checklist item"))?;
        let levels: Vec<_> = self.anchors.iter().map(|it| scale.level(&it.score)).try_collect()?;
        require(levels.iter().all_unique(), || format!("{name} has two anchors for one score"))?;
        for anchor in &self.anchors {
            check_line(&anchor.description, "an anchor", MAX_RUBRIC_LINE_CHARS)?;
        }
        for item in &self.checklist {
            check_line(&item.definition, "a definition", MAX_RUBRIC_LINE_CHARS)?;
            for cues in [&item.cues_for, &item.cues_against] {
                require(cues.len() <= MAX_CUES, || format!("an item has at most {MAX_CUES} cues"))?;
                cues.iter().try_for_each(|cue| check_line(cue, "a cue", MAX_RUBRIC_LINE_CHARS))?;
            }
        }
        Ok(())
    }
}

impl ChecklistItem {
    pub fn criterion(&self) -> Criterion {
        Criterion::new(&self.name, &self.definition, CriterionKind::Integer { min: 0, max: 2 })
    }
}

impl EvidenceType {
    pub const ALL: [Self; 4] =
        [Self::LocalQuote, Self::SpanLevel, Self::GlobalDiagnostic, Self::WeaklyGroundable];
}

impl fmt::Display for EvidenceType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::LocalQuote => "quote",
            Self::SpanLevel => "paragraph",
            Self::GlobalDiagnostic => "diagnosis",
            Self::WeaklyGroundable => "review",
        })
    }
}

/// As people read it.
impl fmt::Display for Rubric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let total: f64 = self.traits.iter().map(|it| it.weight).sum();
        for Trait { name, weight, anchors, checklist } in &self.traits {
            writeln!(f, "{name} ({:.0}% of the score)", 100.0 * weight / total)?;
            for Anchor { score, description } in anchors {
                writeln!(f, "  {score}: {description}")?;
            }
            for ChecklistItem { name, definition, evidence, .. } in checklist {
                writeln!(f, "  - {name} [{evidence}]: {definition}")?;
            }
        }
        Ok(())
    }
}

/// A rubric's text, trimmed, unless it is empty or too long.
pub fn checked_rubric_text(text: &str) -> Result<&str, RubricError> {
    let text = text.trim();
    require(!text.is_empty(), || "the rubric is empty".to_owned())?;
    require(text.chars().count() <= MAX_RUBRIC_CHARS, too_long).map(|()| text)
}

fn too_long() -> String {
    format!("a rubric is at most {MAX_RUBRIC_CHARS} characters long")
}

fn check_line(text: &str, what: &str, most: usize) -> Result<(), RubricError> {
    let fits = text.chars().count() <= most && !text.contains(char::is_control);
    require(fits && text.contains(char::is_alphanumeric), || {
        format!("{what} is one line of words, at most {most} characters long")
    })
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), RubricError> {
    if holds { Ok(()) } else { Err(RubricError::Invalid(otherwise())) }
}
