//! Which column plays which part: as asked, or else by its name and content.

use itertools::Itertools;

use super::error::{FileError, quoted};
use super::export::{EXPORT_COLUMNS, ORIGINAL_SUFFIX, is_export_column};
use super::groups;
use super::table::Table;
use crate::domain::{Columns, holds_citations, same_name};

/// Columns that a person named. The id and the text are picked when left out.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ColumnChoice {
    pub id: Option<String>,
    pub read: Vec<String>,
    pub label: Option<String>,
    pub group: Option<String>,
    /// A column of the records, or of the second file that gives each group's context.
    pub context: Option<String>,
    /// Whether a column of citations is picked along with the text, and never as the text.
    pub citations: bool,
}

/// A column with one of these names is the id, and a repeat in it is a mistake.
pub(super) const ID_NAMES: &[&str] = &["id", "record id"];
/// A column whose name ends in one of these is the id if no two rows share a value.
const ID_WORDS: &[&str] =
    &["id", "uuid", "key", "ref", "no", "nr", "number", "#", "file", "filename", "index"];
pub(super) const TEXT_WORDS: &[&str] = &[
    "text",
    "body",
    "content",
    "essay",
    "answer",
    "response",
    "message",
    "description",
    "comment",
    "review",
    "passage",
    "feedback",
    "output",
    "completion",
    "transcript",
    "abstract",
];
/// Read along with the text, which makes little sense without them.
const HEADING_NAMES: &[&str] = &["title", "subject", "question", "prompt", "query", "input"];
/// Words that mark somebody's judgment of a record, which a model must not be shown.
const LABEL_WORDS: &[&str] = &[
    "label",
    "score",
    "rating",
    "grade",
    "mark",
    "rank",
    "star",
    "human",
    "rater",
    "annotator",
    "annotation",
    "judge",
    "judgment",
    "judgement",
    "verdict",
    "gold",
    "truth",
    "target",
    "expected",
    "priority",
    "urgency",
    "severity",
    "relevance",
    "sentiment",
    "rationale",
    "justification",
    "teacher",
    "grader",
    "reviewer",
    "decision",
];
/// How many rows are measured to tell prose from codes.
const MEASURED_ROWS: usize = 1000;

impl ColumnChoice {
    /// The names by which a header row is recognised.
    pub(super) fn expected(&self) -> Vec<&str> {
        let usual = [ID_NAMES, TEXT_WORDS, HEADING_NAMES].concat();
        self.named().chain(usual).collect()
    }

    fn named(&self) -> impl Iterator<Item = &str> {
        let single = [&self.id, &self.label, &self.group, &self.context].into_iter().flatten();
        single.chain(&self.read).map(String::as_str)
    }
}

/// Gives each column its part, and adds the groups' context from `contexts`.
pub(super) fn pick(
    table: &mut Table,
    choice: &ColumnChoice,
    contexts: Option<&Table>,
) -> Result<Columns, FileError> {
    let own_columns = shed_export_columns(table, choice);
    let named =
        |name: &Option<String>| name.as_deref().map(|name| table.require(&[name])).transpose();
    let mut columns = Columns {
        id: named(&choice.id)?,
        label: named(&choice.label)?,
        group: named(&choice.group)?,
        read: choice.read.iter().map(|name| table.require(&[name])).try_collect()?,
        ..Columns::default()
    };
    columns.read = columns.read.into_iter().unique().collect();
    groups::pick(table, &mut columns, choice.context.as_deref(), contexts)?;

    let shown = |column: &usize| columns.read.contains(column) || columns.context == Some(*column);
    if let Some(label) = columns.label.filter(shown) {
        return Err(table.invalid(format!(
            "{} holds the labels, so a model may not read it. Name another column to read",
            quoted(&table.headers[label])
        )));
    }
    if columns.id.is_none() {
        columns.id = pick_id(table, &columns);
    }
    if columns.read.is_empty() {
        columns.read = pick_text(table, &columns, own_columns, choice.citations)?;
    }
    columns.names = table.headers.clone();
    Ok(columns)
}

/// Takes what an export added back out of it, but for columns that were asked for.
/// Returns how many of the columns left stood before the added ones.
pub(super) fn shed_export_columns(table: &mut Table, choice: &ColumnChoice) -> usize {
    let added: Option<Vec<_>> = EXPORT_COLUMNS.iter().map(|name| table.find(&[name])).collect();
    let Some(first) = added.and_then(|added| added.into_iter().min()) else {
        return table.headers.len();
    };
    let asked = |name: &str| choice.named().any(|asked| same_name(asked, name));
    // A name that the export took from a column of the file goes back to that column.
    let displaced = |name: &str| table.find(&[&format!("{name}{ORIGINAL_SUFFIX}")]).is_some();
    let keep = |name: &String| !is_export_column(name) || asked(name) && !displaced(name);
    table.keep_columns(&table.headers.iter().map(keep).collect_vec());
    for column in 0..table.headers.len() {
        let header = &table.headers[column];
        let own = header.strip_suffix(ORIGINAL_SUFFIX).filter(|own| table.find(&[own]).is_none());
        if let Some(own) = own.filter(|_| !asked(header)) {
            table.headers[column] = own.to_owned();
        }
    }
    // Where the scores were moved to the front, position tells nothing.
    if first > 1 { first } else { table.headers.len() }
}

/// The mean number of letters in a column's cells, leaving out links and addresses.
pub(super) fn wordiness(table: &Table, column: usize) -> usize {
    let letters = |cell: &str| {
        let is_code = !cell.contains(' ') && cell.is_ascii() && cell.contains(['/', '@', '_', '-']);
        let count = cell.chars().take(2000).filter(|c| c.is_alphabetic()).count();
        if is_code { count.min(1) } else { count }
    };
    let sample = table.column(column).step_by(table.len() / MEASURED_ROWS + 1).collect_vec();
    sample.iter().copied().map(letters).sum::<usize>().div_ceil(sample.len().max(1))
}

pub(super) fn is_label_like(name: &str) -> bool {
    // A longer name is a form's question, such as "Why did you give this rating?".
    let words = words(name);
    words.len() <= 4 && has_word(&words, LABEL_WORDS) || is_export_column(name)
}

fn is_free(columns: &Columns, column: usize) -> bool {
    let parts = [columns.id, columns.label, columns.group, columns.context];
    !parts.contains(&Some(column)) && !columns.read.contains(&column)
}

fn pick_id(table: &mut Table, columns: &Columns) -> Option<usize> {
    if let Some(id) = table.find(ID_NAMES).filter(|&id| is_free(columns, id)) {
        return Some(id);
    }
    let is_named_so = |&column: &usize| ends_as_id(&words(&table.headers[column]));
    let free = (0..table.headers.len()).filter(|&column| is_free(columns, column));
    let likely = free.filter(is_named_so).collect_vec();
    let identifies =
        |&column: &usize| table.blanks(column).is_empty() && table.column(column).all_unique();
    let id = likely.iter().copied().find(identifies);
    if let (None, Some(&passed)) = (id, likely.first()) {
        let name = quoted(&table.headers[passed]);
        table.notes.push(format!("{name} is not the id, since it has repeats or blanks."));
    }
    id
}

fn pick_text(
    table: &Table,
    columns: &Columns,
    own_columns: usize,
    citations: bool,
) -> Result<Vec<usize>, FileError> {
    let open = (0..own_columns.min(table.headers.len()))
        .filter(|&column| is_free(columns, column) && !is_label_like(&table.headers[column]))
        .collect_vec();
    let cites = |column: usize| citations && holds_citations(&table.headers[column]);
    let merits = open
        .iter()
        .rev()
        .filter(|&&column| !cites(column))
        .map(|&column| (text_merit(table, column), column));
    let Some((1.., main)) = merits.max_by_key(|(merit, _)| *merit) else {
        let choices = table.choices();
        return Err(
            table.invalid(format!("no column holds text to score. Name one to read. {choices}"))
        );
    };
    let is_read = |&column: &usize| {
        column == main
            || cites(column)
            || is_heading(&table.headers[column]) && wordiness(table, column) > 0
    };
    // Headings come first wherever they stand, so that the order of columns changes no prompt.
    let read = open.into_iter().filter(is_read);
    Ok(read.sorted_by_key(|&column| !is_heading(&table.headers[column])).collect())
}

/// How likely a column is to be the text: by its length, and more so under a fitting name.
fn text_merit(table: &Table, column: usize) -> usize {
    let (name, letters) = (&table.headers[column], wordiness(table, column));
    let words = words(name);
    if same_name(name, "text") {
        usize::MAX
    } else if ends_as_id(&words) {
        0
    } else if is_heading(name) {
        letters.min(40)
    } else if has_word(&words, TEXT_WORDS) {
        letters * if words.len() == 1 { 10 } else { 8 }
    } else if table.headers.len() > 1 && is_category(table, column) {
        0
    } else {
        letters * 2
    }
}

/// Whether a column repeats a few short values, as one of labels under any name does.
fn is_category(table: &Table, column: usize) -> bool {
    let sample =
        table.column(column).filter(|cell| !cell.is_empty()).take(MEASURED_ROWS).collect_vec();
    sample.iter().all(|cell| cell.len() < 24) && 2 * sample.iter().unique().count() <= sample.len()
}

pub(super) fn is_heading(name: &str) -> bool {
    HEADING_NAMES.iter().any(|heading| same_name(heading, name))
}

fn ends_as_id(words: &[String]) -> bool {
    words.len() <= 3 && words.last().is_some_and(|last| ID_WORDS.contains(&last.as_str()))
}

/// A name's words in lower case: `ticketID`, `rater2` and `gold_label` each come apart.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).tuple_windows() {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() || letter == '#' { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has_word(words: &[String], among: &[&str]) -> bool {
    let singular = |word: &str| word.strip_suffix('s').is_some_and(|word| among.contains(&word));
    words.iter().any(|word| among.contains(&word.as_str()) || singular(word))
}
