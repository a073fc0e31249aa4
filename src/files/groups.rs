//! Groups of records, and the context that a model reads with each group.

use std::collections::HashMap;
use std::sync::Arc;

use super::columns::{is_label_like, wordiness};
use super::error::{FileError, quoted, rows};
use super::table::Table;
use super::upload::Upload;
use crate::domain::Columns;

const GROUP_NAMES: &[&str] = &["group", "group id", "query id", "qid", "topic id"];
const CONTEXT_NAMES: &[&str] = &["context", "query", "question", "prompt", "topic"];

/// Each group's context.
pub(super) type Contexts = HashMap<Arc<str>, Arc<str>>;

/// Reads the second file, which has a row for each group.
pub(super) fn read_contexts(upload: &Upload, named: [Option<&str>; 2]) -> Result<Table, FileError> {
    let usual = [GROUP_NAMES, CONTEXT_NAMES, &["id"]].concat();
    Table::read(upload, &named.into_iter().flatten().chain(usual).collect::<Vec<_>>())
}

/// Settles the group and context columns, and gives every row its group's context.
pub(super) fn pick(
    table: &mut Table,
    columns: &mut Columns,
    context: Option<&str>,
    second: Option<&Table>,
) -> Result<(), FileError> {
    let mut known = Contexts::new();
    if let Some(second) = second {
        let group = columns.group.map_or_else(|| table.require(GROUP_NAMES), Ok)?;
        let (name, contexts) = contexts_in(second, &table.headers[group], context)?;
        let name =
            if table.find(&[name]).is_some() { format!("group {name}") } else { name.to_owned() };
        (columns.group, columns.context, known) =
            (Some(group), Some(table.headers.len()), contexts);
        table.headers.push(name);
        table.rows.iter_mut().for_each(|row| row.cells.push(Arc::default()));
    } else if let Some(name) = context {
        columns.context = Some(table.require(&[name])?);
    } else if let Some(group) = columns.group {
        columns.context = table.find(CONTEXT_NAMES).filter(|&context| {
            !columns.read.contains(&context)
                && columns.label != Some(context)
                && gather(table, group, context).is_ok_and(|contexts| !contexts.is_empty())
        });
    }
    share_contexts(table, columns, known)?;
    let lacking =
        columns.context.zip(columns.group).zip(second).and_then(|((context, group), second)| {
            let row = table.rows.iter().find(|row| row.cell(context).is_empty())?;
            let (name, number, file) = (quoted(row.cell(group)), row.number, &table.name);
            Some(second.invalid(format!(
                "there is no context for the group {name}, which is in row {number} of {file}"
            )))
        });
    lacking.map_or(Ok(()), Err)
}

/// Checks that every row has a group, and fills in the context where only some rows give it.
pub(super) fn share_contexts(
    table: &mut Table,
    columns: &Columns,
    mut known: Contexts,
) -> Result<(), FileError> {
    let Some(group) = columns.group else { return Ok(()) };
    let ungrouped = table.blanks(group);
    if !ungrouped.is_empty() {
        let (name, rows) = (quoted(&table.headers[group]), rows(&ungrouped));
        return Err(table.invalid(format!("{name} is empty in {rows}. Give every record a group")));
    }
    let Some(context) = columns.context else { return Ok(()) };
    known.extend(gather(table, group, context)?);
    for row in &mut table.rows {
        if let Some(shared) = known.get(row.cell(group)) {
            row.cells[context] = Arc::clone(shared);
        }
    }
    Ok(())
}

/// The name of the second file's context column, and what it says of each group.
pub(super) fn contexts_in<'a>(
    second: &'a Table,
    group: &str,
    context: Option<&str>,
) -> Result<(&'a str, Contexts), FileError> {
    let key = second.require(&[&[group], GROUP_NAMES, &["id"]].concat())?;
    let others = (0..second.headers.len())
        .filter(|&column| column != key && !is_label_like(&second.headers[column]));
    let wordiest = others.max_by_key(|&column| wordiness(second, column));
    let column =
        match (context, second.find(CONTEXT_NAMES).filter(|&column| column != key).or(wordiest)) {
            (None, Some(column)) => column,
            (name, _) => second.require(&[name.unwrap_or("context")])?,
        };
    Ok((&second.headers[column], gather(second, key, column)?))
}

fn gather(table: &Table, group: usize, context: usize) -> Result<Contexts, FileError> {
    let mut first = HashMap::new();
    for row in table.rows.iter().filter(|row| !row.cell(context).is_empty()) {
        let earlier = *first.entry(&row.cells[group]).or_insert(row);
        if earlier.cell(context) != row.cell(context) {
            return Err(table.invalid(format!(
                "{} give the group {} different contexts. Give it one",
                rows(&[earlier.number, row.number]),
                quoted(row.cell(group))
            )));
        }
    }
    Ok(first.into_iter().map(|(group, row)| (group.clone(), row.cells[context].clone())).collect())
}
