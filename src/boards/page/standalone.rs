//! The page as one read-only file, with all its data inside.

use serde::Serialize;

use super::{Front, Grounds, PageRecord, Sheet, by_row, records};
use crate::boards::explain::Explainer;
use crate::boards::slots::version;
use crate::boards::{Boards, ExportFile, Result};
use crate::domain::{Actor, BoardId, VersionNo};
use crate::report;

/// The newest versions are linked to their criteria and rules until this many records have been.
/// Older ones keep their scores, so any two can still be compared.
const LINKED_RECORDS: usize = 50_000;
/// On a larger board the comparisons would be most of the file.
const MOST_WITH_COMPARISONS: usize = 1_000;

#[derive(Serialize)]
struct Contents {
    front: Front,
    records: Vec<Option<PageRecord>>,
    /// Oldest first.
    sheets: Vec<Sheet>,
    grounds: Vec<Option<Grounds>>,
}

impl Boards {
    pub(in crate::boards) fn export_page(&self, actor: &Actor, id: &BoardId) -> Result<ExportFile> {
        self.read(actor, id, |state| {
            let (latest, count) = (version(state)?.number, state.records.live_count());
            let sheet = |number: u32| {
                let linked = (latest.0 - number) as usize * count < LINKED_RECORDS;
                self.version_sheet(state, VersionNo(number), linked)
            };
            let (_, board, outcome) = self.at_version(state, None)?;
            let compared = |_| count <= MOST_WITH_COMPARISONS;
            let explainer = Explainer::new(&board, &outcome, |_| true, compared)?;
            let grounds = |row| Some(Grounds::from(explainer.explain(row)));
            let contents = Contents {
                front: Front { plans: Vec::new(), ..self.front(state)? },
                records: records(&state.records),
                sheets: (1..=latest.0).map(sheet).collect::<Result<_>>()?,
                grounds: by_row(&state.records, grounds),
            };
            Ok(ExportFile {
                name: format!("scores-v{latest}.html"),
                bytes: report::page::standalone(&contents).into_bytes(),
                notes: Vec::new(),
            })
        })
    }
}
