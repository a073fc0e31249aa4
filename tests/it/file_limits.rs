//! Files past a limit, through the real binary with its memory capped.
#![cfg(target_os = "linux")]

use std::io::{Cursor, Write};

use weighin::files::{
    MAX_CELL_CHARS, MAX_COLUMNS, MAX_DOCUMENTS, MAX_ROWS, MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES,
};

use crate::support::binary::Binary;
use crate::support::team::{PATIENCE, assert_says};

/// Less than the unpacked limit, so a file that was unpacked before it was refused would end the process.
const MEMORY_KB: usize = 400 << 10;

/// Why the file `name` is refused. A process that runs out of memory dies by a signal instead.
async fn refusal(binary: &Binary, name: &str) -> String {
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", &format!("ulimit -d {MEMORY_KB} && exec \"$0\" \"$@\"")]);
    shell.arg(env!("CARGO_BIN_EXE_weighin")).args(["score", name, "--task=Clarity", "--scale=1-4"]);
    shell.current_dir(binary.folder.path()).kill_on_drop(true).env_clear();
    shell.env("HOME", binary.folder.path()).envs(binary.environment.iter().cloned());
    // Each thread's stack counts towards the cap.
    shell.env("TOKIO_WORKER_THREADS", "2");
    let output = tokio::time::timeout(PATIENCE, shell.output()).await.unwrap().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{said}");
    said
}

async fn refusal_of(name: &str, content: impl AsRef<[u8]>) -> String {
    let binary = Binary::offline();
    binary.write(name, content);
    refusal(&binary, name).await
}

fn zipped<'a>(parts: impl IntoIterator<Item = (String, &'a [u8])>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        let method = match bytes.len() {
            ..100 => zip::CompressionMethod::Stored,
            _ => zip::CompressionMethod::Deflated,
        };
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// An archive that really does unpack to more than the limit: one small part, many times over.
fn bomb(marker: &str) -> Vec<u8> {
    let megabyte = vec![b'a'; 1 << 20];
    let seed = zipped([(marker.to_owned(), &megabyte[..])]);
    let mut seed = zip::ZipArchive::new(Cursor::new(seed)).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let copies = (0..MAX_UNPACKED_BYTES >> 20).map(|copy| format!("{copy}.txt"));
    for name in copies.chain([marker.to_owned()]) {
        zip.raw_copy_file_rename(seed.by_index(0).unwrap(), name).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn an_upload_past_the_limit_is_refused_unread() {
    let binary = Binary::offline();
    let file = std::fs::File::create(binary.path("huge.csv")).unwrap();
    file.set_len(8 * MAX_UPLOAD_BYTES as u64).unwrap();
    assert_says(&refusal(&binary, "huge.csv").await, &["huge.csv", "at most 256 MB"]);
}

#[tokio::test]
async fn an_archive_that_unpacks_past_the_limit_is_refused_unopened() {
    for (name, marker) in
        [("a.zip", "a.txt"), ("a.xlsx", "xl/workbook.xml"), ("a.docx", "word/document.xml")]
    {
        assert_says(&refusal_of(name, bomb(marker)).await, &[name, "512 MB"]);
    }
}

#[tokio::test]
async fn too_many_documents_are_refused() {
    let files = (0..=MAX_DOCUMENTS).map(|number| (format!("{number}.txt"), &b"a"[..]));
    assert_says(&refusal_of("class.zip", zipped(files)).await, &["50000"]);
}

#[tokio::test]
async fn too_many_rows_are_refused_before_the_rest_is_read() {
    let file = format!("text\n{}", "a\n".repeat(10 * MAX_ROWS));
    assert_says(&refusal_of("long.csv", file).await, &["more than 1000000 rows", "in parts"]);
}

#[tokio::test]
async fn a_cell_or_a_row_past_its_limit_is_named() {
    let cell = "é".repeat(MAX_CELL_CHARS + 1);
    for (name, file, cause) in [
        ("a.csv", format!("id,text\n1,fine\n2,{cell}\n"), "row 3 has a cell"),
        ("a.jsonl", format!("{{\"text\": \"{cell}\"}}"), "row 1 has a cell"),
        ("a.md", cell.clone(), "more than 1000000 characters"),
        ("a.csv", format!("id,text\n{}", "a,".repeat(1000 * MAX_COLUMNS)), "row 2 has more than"),
    ] {
        assert_says(&refusal_of(name, file).await, &[cause]);
    }
}
