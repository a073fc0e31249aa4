//! The page as one read-only file, with all its data inside.

use serde::Serialize;

use super::{Front, PageRecord, Sheet, records};
use crate::boards::plans::version;
use crate::boards::{Boards, Explanation, ExportFile, Result};
use crate::domain::{Actor, BoardId, VersionNo};
use crate::report;

/// The newest versions are linked to their criteria and rules until this many records have been.
/// Older ones keep their scores, so any two can still be compared.
const LINKED_RECORDS: usize = 50_000;
const MOST_EXPLAINED: usize = 1_000;

#[derive(Serialize)]
struct Contents {
    front: Front,
    records: Vec<Option<PageRecord>>,
    /// Oldest first.
    sheets: Vec<Sheet>,
    explanations: Vec<Explanation>,
}

impl Boards {
    pub(in crate::boards) fn export_page(&self, actor: &Actor, id: &BoardId) -> Result<ExportFile> {
        self.read(actor, id, |state| {
            let (latest, count) = (version(state)?.number, state.records.live_count());
            let sheet = |number: u32| {
                let linked = (latest.0 - number) as usize * count < LINKED_RECORDS;
                self.version_sheet(state, VersionNo(number), linked)
            };
            let explained = state.records.live().filter(|_| count <= MOST_EXPLAINED);
            let contents = Contents {
                front: Front { plans: Vec::new(), ..self.front(state)? },
                records: records(&state.records),
                sheets: (1..=latest.0).map(sheet).collect::<Result<_>>()?,
                explanations: explained
                    .map(|(_, record)| self.explain(actor, id, &record.id))
                    .collect::<Result<_>>()?,
            };
            Ok(ExportFile {
                name: format!("scores-v{latest}.html"),
                bytes: report::page::standalone(&contents).into_bytes(),
                notes: Vec::new(),
            })
        })
    }
}
