//! A board's records, and the distinct texts that judges read.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Digest, RecordId, Row, SharedList, SharedMap, TextNo, same_name};

/// A board's columns, and the part each plays. Positions index `names`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    pub names: Vec<String>,
    /// Without one, ids are row numbers from 1.
    pub id: Option<usize>,
    /// The only columns, besides `context`, that a model sees.
    pub read: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
    /// What a group is about, such as a search query.
    pub context: Option<usize>,
}

impl Columns {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| same_name(known, name))
    }

    /// The columns that are kept only for conditions and export, with their positions.
    pub fn own(&self) -> impl Iterator<Item = (usize, &str)> {
        let names = self.names.iter().map(String::as_str).enumerate();
        names.filter(|(at, _)| {
            ![self.id, self.label].contains(&Some(*at)) && !self.read.contains(at)
        })
    }
}

/// A record on its way in. Its cells follow the board's columns.
#[derive(Clone, Debug, PartialEq)]
pub struct NewRecord {
    pub id: RecordId,
    pub cells: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: RecordId,
    pub cells: Vec<Arc<str>>,
    /// `None` when there is nothing to read, which leaves the record unscored.
    pub text: Option<TextNo>,
    /// An archived or replaced record keeps its row, and is left out of everything else.
    pub archived: bool,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }
}

/// What a judge reads. Records of one group with the same words share one.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub body: Arc<str>,
    pub group: Option<Arc<str>>,
    pub context: Option<Arc<str>>,
    /// The length of the columns read, in characters.
    pub length: u32,
    pub digest: Digest,
}

#[derive(Clone, Debug, Default)]
pub struct Records {
    columns: Columns,
    rows: SharedList<Arc<Record>>,
    /// `None` where a text was erased.
    texts: SharedList<Option<Arc<Text>>>,
    by_id: SharedMap<RecordId, Row>,
    by_digest: SharedMap<Digest, TextNo>,
}

impl Records {
    pub fn new(columns: Columns) -> Self {
        Self { columns, ..Self::default() }
    }

    /// Records with the columns `id` and `text`.
    pub fn plain<I: Into<RecordId>, T: Into<Arc<str>>>(
        rows: impl IntoIterator<Item = (I, T)>,
    ) -> Self {
        let names = vec!["id".to_owned(), "text".to_owned()];
        let mut records =
            Self::new(Columns { names, id: Some(0), read: vec![1], ..Columns::default() });
        for (id, text) in rows {
            let id: RecordId = id.into();
            records.add(NewRecord { cells: vec![id.as_str().into(), text.into()], id });
        }
        records
    }

    /// Rebuilds stored records, given in row order. `texts` counts erased ones too.
    pub fn restore(columns: Columns, rows: Vec<Record>, texts: usize) -> Self {
        let mut records = Self::new(columns);
        records.texts.pad(texts, None);
        for record in rows {
            let text = records.text_in(&record.cells);
            records.push(record, text);
        }
        records
    }

    /// Appends a record. One that had the same id is archived.
    pub fn add(&mut self, NewRecord { id, cells }: NewRecord) -> Row {
        if let Some(replaced) = self.find(&id) {
            self.archive(replaced);
        }
        let text = self.text_in(&cells);
        let number = |text: &Text| {
            self.by_digest.get(&text.digest).copied().unwrap_or(TextNo::at(self.texts.len()))
        };
        self.push(Record { id, cells, text: text.as_ref().map(number), archived: false }, text)
    }

    pub fn archive(&mut self, row: Row) {
        let record = Arc::make_mut(&mut self.rows[row.index()]);
        if !std::mem::replace(&mut record.archived, true) {
            self.by_id.remove(&record.id);
        }
    }

    /// The position of a column, which is added if it is new.
    pub fn ensure_column(&mut self, name: &str) -> usize {
        self.columns.position(name).unwrap_or_else(|| {
            self.columns.names.push(name.to_owned());
            self.columns.names.len() - 1
        })
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// How many rows there are, archived ones included.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// One more than the highest text number ever given.
    pub fn text_count(&self) -> usize {
        self.texts.len()
    }

    pub fn live_count(&self) -> usize {
        self.by_id.count()
    }

    pub fn get(&self, row: Row) -> &Record {
        &self.rows[row.index()]
    }

    pub fn find(&self, id: &RecordId) -> Option<Row> {
        self.by_id.get(id).copied()
    }

    /// The records that are not archived, in row order.
    pub fn live(&self) -> impl Iterator<Item = (Row, &Record)> {
        let rows = self.rows.iter().enumerate();
        rows.filter(|(_, record)| !record.archived)
            .map(|(index, record)| (Row::at(index), &**record))
    }

    pub fn text(&self, number: TextNo) -> Option<&Text> {
        self.texts.get(number.index())?.as_deref()
    }

    pub fn text_of(&self, row: Row) -> Option<&Text> {
        self.text(self.get(row).text?)
    }

    /// The texts of live records in an order set by content alone, so that row order changes nothing.
    pub fn canonical_texts(&self) -> Vec<TextNo> {
        let used = self.live().filter_map(|(_, record)| record.text);
        let keyed = used.filter_map(|number| Some((self.text(number)?.digest, number)));
        keyed.sorted_unstable().dedup().map(|(_, number)| number).collect()
    }

    fn push(&mut self, record: Record, text: Option<Text>) -> Row {
        let row = Row::at(self.rows.len());
        if let Some((number, text)) = record.text.zip(text) {
            self.texts.pad(number.index() + 1, None);
            self.by_digest.insert(text.digest, number);
            self.texts[number.index()].get_or_insert_with(|| Arc::new(text));
        }
        if !record.archived {
            self.by_id.insert(record.id.clone(), row);
        }
        self.rows.push(Arc::new(record));
        row
    }

    fn text_in(&self, cells: &[Arc<str>]) -> Option<Text> {
        let filled = |column: usize| cells.get(column).filter(|cell| !cell.trim().is_empty());
        let read = self
            .columns
            .read
            .iter()
            .filter_map(|&column| Some((&self.columns.names[column], filled(column)?)))
            .collect_vec();
        let body: Arc<str> = match (read.as_slice(), self.columns.read.len()) {
            ([], _) => return None,
            ([(_, only)], 1) if only.trim().len() == only.len() => Arc::clone(only),
            ([(_, only)], 1) => only.trim().into(),
            _ => {
                read.iter().map(|(name, cell)| format!("{name}: {}", cell.trim())).join("\n").into()
            }
        };
        let [group, context] = [self.columns.group, self.columns.context]
            .map(|column| column.and_then(filled).map(|cell| Arc::<str>::from(cell.trim())));
        Some(Text {
            digest: Digest::of([
                &*body,
                group.as_deref().unwrap_or(""),
                context.as_deref().unwrap_or(""),
            ]),
            length: read.iter().map(|(_, cell)| cell.trim().chars().count() as u32).sum(),
            body,
            group,
            context,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_share_a_text_and_blanks_have_none() {
        let records =
            Records::plain([("1", "same"), ("2", " same\n"), ("3", "  "), ("4", "other")]);
        let texts = records.live().map(|(_, record)| record.text).collect_vec();
        assert_eq!(texts, [Some(TextNo(0)), Some(TextNo(0)), None, Some(TextNo(1))]);
    }

    #[test]
    fn a_repeated_id_replaces_the_earlier_record() {
        let records = Records::plain([("1", "old"), ("1", "new")]);
        assert_eq!(records.find(&"1".into()), Some(Row(1)));
        assert_eq!(records.canonical_texts(), [TextNo(1)]);
    }
}
