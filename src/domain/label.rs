//! People's own scores.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ActorId, Level, Row};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub row: Row,
    pub level: Level,
    pub by: Person,
    /// False for a record picked for what it would teach, which would bias shares and agreement.
    pub random: bool,
    /// The owner's ruling, which settles a record that people disagree on.
    #[serde(default)]
    pub ruling: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Person {
    pub id: ActorId,
    pub name: String,
}

/// What a record's labels come to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consensus {
    pub row: Row,
    pub level: Level,
    pub random: bool,
}

/// Each person's latest label for each record, all on one scale.
#[derive(Clone, Debug, Default)]
pub struct Labels(BTreeMap<Row, Vec<Label>>);

impl Labels {
    pub fn add(&mut self, mut label: Label) {
        let given = self.0.entry(label.row).or_default();
        // Changing one's mind does not change how the record was drawn.
        label.random |= given.iter().any(|earlier| earlier.random);
        given.retain(|earlier| earlier.by.id != label.by.id);
        given.push(label);
    }

    pub fn of(&self, row: Row) -> &[Label] {
        self.0.get(&row).map_or(&[], Vec::as_slice)
    }

    /// Each labelled record's labels, in row order.
    pub fn by_record(&self) -> impl Iterator<Item = &[Label]> {
        self.0.values().map(Vec::as_slice)
    }

    /// The latest ruling if there is one, else the median; of two middle labels, the lower.
    pub fn consensus(&self, row: Row) -> Option<Consensus> {
        let given = self.0.get(&row)?;
        let mut levels: Vec<Level> = given.iter().map(|label| label.level).collect();
        levels.sort();
        let ruling = given.iter().rfind(|label| label.ruling);
        let level = ruling.map_or(levels[(levels.len() - 1) / 2], |label| label.level);
        Some(Consensus { row, level, random: given.iter().any(|label| label.random) })
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(given: I) -> Self {
        let mut labels = Self::default();
        given.into_iter().for_each(|label| labels.add(label));
        labels
    }
}
