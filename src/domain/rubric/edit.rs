//! Edits to a rubric. Their doc comments are read by people and models alike.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Anchor, ChecklistItem, EvidenceType, QuoteRules, Rubric, RubricError, Trait};
use crate::domain::{Score, same_name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "edit", rename_all = "snake_case", deny_unknown_fields)]
pub enum RubricEdit {
    /// Add a checklist item to a trait, which is made if it is new.
    AddItem {
        #[serde(rename = "trait")]
        to: String,
        name: String,
        /// A merit, in one sentence.
        definition: String,
        evidence: Option<EvidenceType>,
    },
    /// Change what a checklist item means, or the evidence it needs.
    ChangeItem { name: String, definition: Option<String>, evidence: Option<EvidenceType> },
    /// Remove a checklist item, or a trait with all its items.
    Remove { name: String },
    /// Rename a checklist item or a trait.
    Rename { name: String, to: String },
    /// Set a trait's weight, relative to the others'.
    Weigh { name: String, weight: f64 },
    /// Say what one score of a trait means.
    SetAnchor { name: String, score: Score, description: String },
    /// Set how long quotes may be.
    SetQuotes { min_words: u32, max_words: u32 },
}

impl Rubric {
    pub fn edited(mut self, edits: &[RubricEdit]) -> Result<Self, RubricError> {
        edits.iter().cloned().try_for_each(|edit| self.edit(edit))?;
        Ok(self)
    }

    fn edit(&mut self, edit: RubricEdit) -> Result<(), RubricError> {
        match edit {
            RubricEdit::AddItem { to, name, definition, evidence } => {
                if self.trait_named(&to).is_err() {
                    let total: f64 = self.traits.iter().map(|it| it.weight).sum();
                    let weight = total.max(1.0) / self.traits.len().max(1) as f64;
                    let (anchors, checklist) = Default::default();
                    self.traits.push(Trait { name: to.clone(), weight, anchors, checklist });
                }
                let (evidence, cues_for, cues_against) =
                    (evidence.unwrap_or_default(), Vec::new(), Vec::new());
                let item = ChecklistItem { name, definition, evidence, cues_for, cues_against };
                self.trait_named(&to)?.checklist.push(item);
            }
            RubricEdit::ChangeItem { name, definition, evidence } => {
                let item = self.item_named(&name)?;
                item.evidence = evidence.unwrap_or(item.evidence);
                if let Some(definition) = definition {
                    // The cues were written for the old meaning.
                    (item.definition, item.cues_for, item.cues_against) =
                        (definition, Vec::new(), Vec::new());
                }
            }
            RubricEdit::Remove { name } => {
                self.name_of(&name)?;
                self.traits.retain(|it| !same_name(&it.name, &name));
                for it in &mut self.traits {
                    it.checklist.retain(|item| !same_name(&item.name, &name));
                }
            }
            RubricEdit::Rename { name, to } => *self.name_of(&name)? = to,
            RubricEdit::Weigh { name, weight } => self.trait_named(&name)?.weight = weight,
            RubricEdit::SetAnchor { name, score, description } => {
                let scale = self.scale.clone();
                let level = scale.level(&score)?;
                let anchors = &mut self.trait_named(&name)?.anchors;
                anchors.retain(|anchor| scale.level(&anchor.score) != Ok(level));
                anchors.push(Anchor { score: scale.score(level).clone(), description });
                anchors.sort_by_key(|anchor| Reverse(scale.level(&anchor.score).ok()));
            }
            RubricEdit::SetQuotes { min_words, max_words } => {
                self.quotes = QuoteRules { min_words, max_words }
            }
        }
        Ok(())
    }

    fn trait_named(&mut self, name: &str) -> Result<&mut Trait, RubricError> {
        let unknown = unknown("trait", name, self.traits.iter().map(|it| &it.name));
        self.traits.iter_mut().find(|it| same_name(&it.name, name)).ok_or(unknown)
    }

    fn item_named(&mut self, name: &str) -> Result<&mut ChecklistItem, RubricError> {
        let unknown = unknown("item", name, self.items().map(|it| &it.name));
        let mut items = self.traits.iter_mut().flat_map(|it| &mut it.checklist);
        items.find(|it| same_name(&it.name, name)).ok_or(unknown)
    }

    fn name_of(&mut self, name: &str) -> Result<&mut String, RubricError> {
        match self.traits.iter().position(|it| same_name(&it.name, name)) {
            Some(at) => Ok(&mut self.traits[at].name),
            None => Ok(&mut self.item_named(name)?.name),
        }
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> RubricError {
    RubricError::Invalid(format!("the rubric has no {kind} {name}. It has {}", known.format(", ")))
}

impl fmt::Display for RubricEdit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AddItem { to, name, definition, evidence } => {
                write!(f, "Add {name} [{}] to {to}: {definition}", evidence.unwrap_or_default())
            }
            Self::ChangeItem { name, definition, evidence } => {
                write!(f, "Change {name}")?;
                evidence.iter().try_for_each(|evidence| write!(f, " [{evidence}]"))?;
                definition.iter().try_for_each(|definition| write!(f, ": {definition}"))
            }
            Self::Remove { name } => write!(f, "Remove {name}"),
            Self::Rename { name, to } => write!(f, "Rename {name} to {to}"),
            Self::Weigh { name, weight } => write!(f, "Give {name} a weight of {weight}"),
            Self::SetAnchor { name, score, description } => {
                write!(f, "{name} {score}: {description}")
            }
            Self::SetQuotes { min_words, max_words } => {
                write!(f, "Quotes are {min_words} to {max_words} words long")
            }
        }
    }
}
