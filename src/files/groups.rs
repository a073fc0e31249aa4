//! Groups of records, and the context that a model reads with each group.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::columns::{ColumnChoice, ID_NAMES, TEXT_WORDS, is_label_like, wordiness};
use super::error::{FileError, quoted, rows};
use super::table::Table;
use super::upload::Upload;
use crate::domain::{Columns, Records};

const GROUP_NAMES: &[&str] = &["group", "group id", "query id", "qid", "topic id"];
const CONTEXT_NAMES: &[&str] = &["context", "query", "question", "prompt", "topic"];

/// Each group's context.
type Contexts = HashMap<Arc<str>, Arc<str>>;

/// Reads the second file, which has a row for each group.
pub(super) fn read_contexts(upload: &Upload, named: [Option<&str>; 2]) -> Result<Table, FileError> {
    let usual = [GROUP_NAMES, CONTEXT_NAMES, &["id"]].concat();
    Table::read(upload, &named.into_iter().flatten().chain(usual).collect::<Vec<_>>())
}

/// Of two tables sent together, the records and then the contexts, which have no text to read or else fewer rows.
pub(super) fn two_tables(
    uploads: &[Upload],
    choice: &ColumnChoice,
) -> Result<Option<[Table; 2]>, FileError> {
    let ([first, second], true) = (uploads, uploads.iter().all(Upload::is_table)) else {
        return Ok(None);
    };
    let expected = [&choice.expected(), GROUP_NAMES, CONTEXT_NAMES].concat();
    let mut tables = [Table::read(first, &expected)?, Table::read(second, &expected)?];
    let read =
        choice.read.iter().map(String::as_str).chain(TEXT_WORDS.iter().copied()).collect_vec();
    tables.sort_by_key(|table| Reverse((table.find(&read).is_some(), table.len())));
    if tables[0].headers == tables[1].headers {
        let other = &tables[0].name;
        return Err(tables[1].invalid(format!(
            "it has the same columns as {other}. Send one table at a time, or the records with a \
             table of their groups' contexts"
        )));
    }
    Ok(Some(tables))
}

/// Gives later records their group's context: from the board, a second file or their own rows.
pub(super) fn join(
    table: &mut Table,
    columns: &Columns,
    board: &Records,
    second: Option<&Table>,
) -> Result<(), FileError> {
    let Some((group, context)) = columns.group.zip(columns.context) else {
        let unwanted =
            second.map(|it| it.invalid("this board has no groups with a context".into()));
        return unwanted.map_or_else(|| share_contexts(table, columns, Contexts::new()), Err);
    };
    let wanted: HashSet<&str> = table.column(group).collect();
    let texts = board.live().filter_map(|(row, _)| board.text_of(row));
    let texts = texts.filter(|text| text.group.as_deref().is_some_and(|it| wanted.contains(it)));
    let mut known: Contexts =
        texts.filter_map(|text| text.group.clone().zip(text.context.clone())).collect();
    if let Some(second) = second {
        known.extend(contexts_in(second, &table.headers[group], None)?.1);
    }
    share_contexts(table, columns, known)?;
    let Some(row) = table.rows.iter().find(|row| row.cell(context).is_empty()) else {
        return Ok(());
    };
    Err(table.invalid(format!(
        "the group {} in row {} is new, and has no context. Give it in a column {}, or in a \
         second file",
        quoted(row.cell(group)),
        row.number,
        quoted(&table.headers[context])
    )))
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
        let shared = second.headers.iter().filter_map(|name| table.find(&[name]));
        let shared = shared.filter(|&column| Some(column) != table.find(ID_NAMES)).exactly_one();
        let group = columns.group.or(table.find(GROUP_NAMES)).or(shared.ok());
        let group = group.map_or_else(|| table.require(GROUP_NAMES), Ok)?;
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
fn share_contexts(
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
fn contexts_in<'a>(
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
