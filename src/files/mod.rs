//! Tables and documents, in and out. `docs/files.md` says what is accepted.
//!
//! Every table, whatever its format or purpose, becomes a [`Table`] first. Each `read_*`
//! function takes an upload, and its `*_from` twin takes a table, as a REST body gives.

mod archive;
mod columns;
mod delimited;
mod document;
mod error;
mod export;
mod grid;
mod groups;
mod json;
mod judgments;
mod limits;
mod pdf;
mod questions;
mod records;
mod table;
#[cfg(test)]
mod tests;
mod upload;
mod workbook;

pub use columns::ColumnChoice;
pub use document::{read_document, read_documents};
pub use error::{FileError, FileErrorKind};
pub use export::{
    CRITERION_PREFIX, Cell, EXPORT_COLUMNS, Export, Format, LABEL_PREFIX, RUBRIC_PREFIX,
    VOTE_PREFIX, write_table,
};
pub use json::read_actions;
pub use judgments::{
    ImportedLabel, comparisons_from, labels_from, labels_in_column, ratings_from, read_comparisons,
    read_labels, read_ratings,
};
pub use limits::*;
pub use questions::{QUESTION_COLUMNS, read_questions};
pub use records::{
    Intake, more_records_from, name_of, read_more_records, read_records, read_uploads, records_from,
};
pub use table::Table;
pub use upload::Upload;
