//! Files as people save them, through the public readers and writers.

mod documents;
mod export;
mod judgments;
mod records;

use std::io::{Cursor, Write};

use super::*;

const CLEAN: &str = "id,text\n1,café 主婦\n2,\"Hello, \"\"world\"\"\nagain\"\n3,plain\n";

fn upload(bytes: impl Into<Vec<u8>>) -> Upload {
    Upload::new("file", bytes)
}

fn intake(bytes: impl Into<Vec<u8>>) -> Intake {
    read_records(&upload(bytes), &ColumnChoice::default(), None).unwrap()
}

fn refusal(bytes: impl Into<Vec<u8>>) -> FileError {
    read_records(&upload(bytes), &ColumnChoice::default(), None).unwrap_err()
}

/// Each record as `id=what a model reads`.
fn texts(intake: Intake) -> Vec<String> {
    let records = intake.into_records();
    let body = |row| records.text_of(row).map_or("", |text| &text.body);
    records.live().map(|(row, record)| format!("{}={}", record.id, body(row))).collect()
}

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn says(message: impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}
