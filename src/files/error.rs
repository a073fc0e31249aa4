//! Why a file was refused, in words for the person who sent it.

use std::fmt::Display;

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct FileError {
    pub file: String,
    pub kind: FileErrorKind,
    /// What is wrong and how to fix it. It may quote a cell, so it is not for logs.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileErrorKind {
    /// Past one of the stated limits.
    TooLarge,
    /// Not a format that is read.
    Unsupported,
    /// A known format with something wrong inside.
    Invalid,
    /// The operating system would not give it.
    Unreadable,
}

/// An error that does not yet know its file's name.
#[derive(Debug)]
pub(super) struct Fault {
    pub kind: FileErrorKind,
    pub cause: String,
}

impl Fault {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self { kind: FileErrorKind::Invalid, cause: cause.into() }
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self { kind: FileErrorKind::Unsupported, cause: cause.into() }
    }

    pub fn too_large(cause: impl Into<String>) -> Self {
        Self { kind: FileErrorKind::TooLarge, cause: cause.into() }
    }

    pub fn damaged(detail: impl Display) -> Self {
        Self::invalid(format!("the file is damaged ({detail}). Save it again"))
    }

    pub fn of(self, file: &str) -> FileError {
        FileError { file: file.to_owned(), kind: self.kind, cause: self.cause }
    }
}

/// The first few of many things, and how many more there are.
pub(super) fn some_of<T: Display>(items: impl IntoIterator<Item = T>, shown: usize) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(shown).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// "row 4", or "rows 4, 9".
pub(super) fn rows(numbers: &[usize]) -> String {
    format!("row{} {}", if numbers.len() == 1 { "" } else { "s" }, some_of(numbers, 5))
}

/// A cell in quotes, on one line and short enough for a message.
pub(super) fn quoted(cell: &str) -> String {
    let mut chars = cell.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(60).collect();
    format!("\"{start}{}\"", if chars.next().is_some() { "…" } else { "" })
}
