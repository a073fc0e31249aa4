//! The records with their scores, as a file.

use std::cmp::Reverse;

use itertools::Itertools;

use super::scores::{scored, standing};
use super::{Boards, Result};
use crate::domain::*;
use crate::files::{self, CRITERION_PREFIX, Cell, EXPORT_COLUMNS, Format, LABEL_PREFIX};
use crate::steering::View;

pub struct ExportFile {
    /// Holds nothing that a user wrote.
    pub name: String,
    pub bytes: Vec<u8>,
    /// What Excel will not show as it is.
    pub notes: Vec<String>,
}

impl Boards {
    pub fn export(&self, actor: &Actor, id: &BoardId, format: Format) -> Result<ExportFile> {
        match format {
            Format::Html => self.export_page(actor, id),
            Format::Rubric => self.export_rubric(actor, id, None),
            _ => self.read(actor, id, |state| {
                let (version, board, outcome) = self.at_version(state, None)?;
                let files::Export { bytes, notes } = table(&board, &outcome, format)?;
                let name = format!("scores-v{version}.{}", format.extension());
                Ok(ExportFile { name, bytes, notes })
            }),
        }
    }
}

fn table(board: &Board, outcome: &Outcome, format: Format) -> Result<files::Export> {
    let (view, own, criteria) =
        (View::new(board, outcome), board.records.columns(), &outcome.summary.criteria);
    let rules = super::rules::views(board.scale(), view.rules());
    let ranks = ranks(board, outcome, &view);
    let assessor = super::Assessor::new(board, outcome)?;
    let votes = super::Votes::new(board, &outcome.fit);
    let people = board.labels.by_record().flatten().map(|label| &label.by);
    let people = people.unique_by(|person| &person.id).sorted().collect_vec();

    let mut headers = Vec::from_iter(own.id.is_none().then(|| "id".to_owned()));
    headers.extend(own.names.iter().cloned());
    headers.extend(EXPORT_COLUMNS.map(str::to_owned));
    headers.extend(criteria.iter().map(|it| format!("{CRITERION_PREFIX}{}", it.name)));
    headers.extend(assessor.iter().flat_map(|it| it.headers()));
    headers.extend(votes.headers());
    headers.extend(people.iter().map(|person| format!("{LABEL_PREFIX}{}", person.name)));
    let rows = board.records.live().map(|(row, record)| {
        let result = scored(board, outcome, &view, row);
        let value = |it: &Criterion| Some(it.kind.number(view.value(&it.name, row)?));
        let label = |person: &&Person| {
            let label = board.labels.of(row).iter().find(|label| label.by.id == person.id)?;
            Some(board.scale().score(label.level))
        };
        let mut cells = Vec::with_capacity(headers.len());
        cells.extend(own.id.is_none().then(|| Cell::text(record.id.as_str())));
        cells.extend((0..own.names.len()).map(|column| Cell::text(record.cell(column))));
        cells.extend([
            score(result.score.as_ref()),
            number(ranks[row.index()]),
            number(result.estimate),
            number(result.confidence),
            view.rule_of(row).map_or(Cell::Empty, |index| Cell::text(rules[index].text.as_str())),
        ]);
        cells.extend(criteria.iter().map(value).map(number));
        cells.extend(assessor.iter().flat_map(|it| it.cells(row)).map(Cell::text));
        cells.extend(votes.of(row).map(score));
        cells.extend(people.iter().map(label).map(score));
        cells
    });
    Ok(files::write_table(&headers, rows, format)?)
}

/// By row: 1 for the highest in its group. Records that stand level share a rank.
fn ranks(board: &Board, outcome: &Outcome, view: &View) -> Vec<Option<u32>> {
    let group = |row| board.records.text_of(row).and_then(|text| text.group.as_deref());
    let entries = board
        .records
        .live()
        .filter_map(|(row, _)| Some((group(row), Reverse(standing(outcome, view, row)?), row)));
    let entries = entries.sorted_unstable().collect_vec();
    let mut ranks = vec![None; board.records.row_count()];
    for group in entries.chunk_by(|a, b| a.0 == b.0) {
        let mut rank = 1;
        for level in group.chunk_by(|a, b| a.1 == b.1) {
            level.iter().for_each(|&(.., row)| ranks[row.index()] = Some(rank));
            rank += level.len() as u32;
        }
    }
    ranks
}

fn number<'a>(value: Option<impl Into<f64>>) -> Cell<'a> {
    value.map_or(Cell::Empty, |value| Cell::Number(value.into()))
}

fn score<'a>(score: Option<&Score>) -> Cell<'a> {
    match score {
        Some(Score::Name(name)) => Cell::text(name.clone()),
        other => number(other.and_then(Score::number)),
    }
}
