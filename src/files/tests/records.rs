use proptest::prelude::*;
use rust_xlsxwriter::{Format as Style, Workbook};
use serde_json::json;

use super::*;

fn chosen(text: &str, choice: ColumnChoice) -> Result<Intake, FileError> {
    read_records(&upload(text), &choice, None)
}

fn grouped() -> ColumnChoice {
    ColumnChoice { group: Some("group".into()), ..ColumnChoice::default() }
}

fn contexts(intake: Intake) -> Vec<String> {
    let column = intake.columns.context.unwrap();
    intake.records.iter().map(|record| record.cells[column].to_string()).collect()
}

#[test]
fn separators_line_ends_and_encodings_give_the_clean_records() {
    let with = |separator: &str| {
        CLEAN.replace(", ", "\u{1}").replace(',', separator).replace('\u{1}', ", ")
    };
    let utf16 = format!("\u{feff}{}", with("\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let forms = [
        with(";"),
        with("\t"),
        with("|"),
        with(", "),
        format!("sep=;\r\n{}", with(";")),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace("plain", "plain\0"),
        format!("```csv\n{CLEAN}```\n"),
    ];
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(intake(form.clone()), intake(CLEAN), "{}", String::from_utf8_lossy(&form));
    }
    assert_eq!(
        texts(intake(b"id;text\n1;Le caf\xe9 \xe9tait ferm\xe9\n")),
        ["1=Le café était fermé"]
    );
}

#[test]
fn titles_blank_rows_and_odd_headers_give_the_clean_records() {
    for form in [
        format!("Tickets, week 3\n\n{CLEAN}"),
        format!("Comments\n{CLEAN}"),
        format!("Report,\n,\n{CLEAN},\n,\n"),
        format!("# Exported: today\nSource:,help desk\n{CLEAN}"),
        CLEAN.replace("id,text", "ID , Text"),
        CLEAN.replace("\n3,", "\n\n  \nid,text\n3,"),
        CLEAN.replace("text\n", "text,,\n").replace("plain", "plain,,"),
    ] {
        assert_eq!(texts(intake(&*form)), texts(intake(CLEAN)), "{form}");
    }
    assert_eq!(texts(intake("Woche 3\n\nnr;inhalt\n7;Guten Tag, Welt\n")), ["7=Guten Tag, Welt"]);
    assert_eq!(
        texts(intake(",inhalt\n0,Guten Tag\n1,Gute Nacht\n")),
        ["1=Guten Tag", "2=Gute Nacht"]
    );
    says(intake("id,text,cost\n1,a b,4\nTotal,,4\n").summary(), "Left out the totals in row 3");
}

#[test]
fn a_quoted_cell_is_one_cell_and_other_quotes_are_text() {
    assert_eq!(texts(intake(CLEAN)), ["1=café 主婦", "2=Hello, \"world\"\nagain", "3=plain"]);
    let bare = "id\ttext\n1\t\"Fast\" is not the word\n2\ta 5\" disk\n";
    assert_eq!(texts(intake(bare)), ["1=\"Fast\" is not the word", "2=a 5\" disk"]);
}

#[test]
fn one_column_keeps_its_commas() {
    for header in ["text\n", "What went wrong\n", "Survey\n\nComment\n", ""] {
        let file = format!("{header}It broke, and then it broke again.\nSlow, but fine\n");
        assert_eq!(
            texts(intake(file)),
            ["1=It broke, and then it broke again.", "2=Slow, but fine"],
            "{header}"
        );
    }
    assert_eq!(texts(intake("text\nred,green\nup,down\n")), ["1=red,green", "2=up,down"]);
}

#[test]
fn a_file_with_no_header_loses_no_record() {
    let read = intake("1,The first ticket\n2,The second ticket\n");
    says(read.summary(), "no header");
    assert_eq!(texts(read), ["1=The first ticket", "2=The second ticket"]);
}

#[test]
fn ids_stay_as_typed() {
    let want = ["007=a", "1e5=b", "12345678901234567890=c"];
    let lines = r#"{"id":"007","text":"a"}
        {"text":"b","id":1e5}
        {"id":12345678901234567890,"text":"c"}"#;
    let list = format!("[{}]", lines.replace('\n', ","));
    let wrapped = format!(r#"{{"count": 3, "tickets": {list}}}"#);
    for form in ["id,text\n007,a\n1e5,b\n12345678901234567890,c", lines, &list, &wrapped] {
        assert_eq!(texts(intake(form)), want);
    }
    let raw: Vec<&serde_json::value::RawValue> = serde_json::from_str(&list).unwrap();
    let table = Table::from_json("records", &raw).unwrap();
    assert_eq!(texts(records_from(table, &ColumnChoice::default(), None).unwrap()), want);
}

#[test]
fn a_workbook_reads_as_excel_shows_it() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Notes on this export").unwrap();
    let sheet = book.add_worksheet().set_name("Data").unwrap();
    sheet.write(0, 1, "Week 3").unwrap().write_row(2, 1, ["id", "text", "due", "share"]).unwrap();
    sheet
        .write_with_format(3, 1, 7, &Style::new().set_num_format("000"))
        .unwrap()
        .write(3, 2, "a")
        .unwrap();
    sheet.write_with_format(3, 3, 45_000, &Style::new().set_num_format("dd/mm/yyyy")).unwrap();
    sheet.write(3, 4, 0.1 + 0.2).unwrap().write(900_000, 1, 1.2345678901234567e19).unwrap();
    let read = intake(book.save_to_buffer().unwrap());
    assert_eq!(read.records[0].cells, ["007", "a", "2023-03-15", "0.3"].map(Into::into));
    says(read.summary(), "sheet \"Data\"");
    says(read.summary(), "looks rounded by a spreadsheet");
}

#[test]
fn faults_name_their_rows() {
    for (file, message) in [
        ("id,text\n1,a\n2,b\n\n1,c\n", "rows 2, 5 share the id \"1\""),
        ("id,text\n1,a\n,b\n", "no id in row 3"),
        ("id,text\n1,a\n2,b, c\n3,d, e\n", "too many cells in rows 3, 4"),
        ("id,text,note\n1,a,\n2,b, c,\n", "too many cells in row 3"),
        ("id,text\n1,a\n2,\"b\n3,c\n", "row 3 opens a quote"),
        ("id,text\n1,\"a\n2,\"b\"\n", "row 2 opens a quote"),
        ("{\"text\":\"a\"}\n{\"text\":}\n", "line 2"),
        ("id,text\n", "no records"),
        ("", "empty"),
        ("id,plan,body\n1,free,\n2,free,\n", "no column holds text"),
    ] {
        assert_eq!(refusal(file).kind, FileErrorKind::Invalid);
        says(refusal(file), message);
    }
}

#[test]
fn a_row_with_no_text_is_kept_and_counted() {
    let read = intake("id,text\n1,a\n2,\n3, \n");
    assert_eq!(
        read.summary(),
        "3 records, reading \"text\", ids from \"id\". 2 have no text and stay unscored."
    );
    assert_eq!(texts(read), ["1=a", "2=", "3="]);
}

#[test]
fn pages_and_pictures_are_not_tables() {
    says(refusal("\n<!DOCTYPE html>\n<html><body>Sign in, please</body></html>"), "login page");
    assert_eq!(
        refusal(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0").kind,
        FileErrorKind::Unsupported
    );
    says(refusal(b"\xd0\xcf\x11\xe0\xa1\xb1"), ".xlsx");
}

#[test]
fn files_past_a_limit_are_too_large() {
    let mut bomb = zip_of(&[("a.txt", b"a")]);
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(MAX_UNPACKED_BYTES as u32 + 1).to_le_bytes());
    let keys = (0..MAX_COLUMNS).map(|key| format!("\"{key}\":1")).collect::<Vec<_>>().join(",");
    for (file, message) in [
        (vec![0; MAX_UPLOAD_BYTES + 1], "256 MB"),
        (bomb, "512 MB"),
        (format!("id,text\n1,{}", "a".repeat(MAX_CELL_CHARS + 1)).into_bytes(), "row 2 has a cell"),
        (format!("id,text\n{}", "a,".repeat(MAX_COLUMNS + 1)).into_bytes(), "1000 columns"),
        (format!("{{{keys}}}{}", "{\"0\":1}".repeat(11_000)).into_bytes(), "cells"),
    ] {
        let error = refusal(file);
        assert_eq!(error.kind, FileErrorKind::TooLarge);
        says(error, message);
    }
}

#[test]
fn columns_are_picked_by_name_and_content() {
    for (file, picked) in [
        (
            "Ticket ID,Subject,Description\n4,Down,It is down",
            "\"Subject\" and \"Description\", ids from \"Ticket ID\"",
        ),
        ("user_id,tweet\n4,one thing\n4,another", "\"tweet\", row numbers"),
        (
            "essay,teacher_feedback,score\nShort.,A far longer remark on why this is weak,1",
            "reading \"essay\",",
        ),
        ("link,says\nhttps://example.com/a/very/long/address,It works", "reading \"says\","),
        ("name,question\nal,How do I reset the password", "reading \"question\","),
    ] {
        says(intake(file).summary(), picked);
    }
    let sample = Upload::new("tickets.csv", include_str!("../../../examples/tickets.csv"));
    says(
        read_records(&sample, &ColumnChoice::default(), None).unwrap().summary(),
        "12 records, reading \"body\",",
    );
}

#[test]
fn the_label_column_is_never_read() {
    let file = "id,body,notes\n1,Short,A much longer text that would be picked otherwise\n";
    let label = ColumnChoice { label: Some("Notes".into()), ..ColumnChoice::default() };
    assert_eq!(texts(chosen(file, label.clone()).unwrap()), ["1=Short"]);
    let read = ColumnChoice { read: vec!["notes".into()], ..label.clone() };
    for choice in [read, ColumnChoice { context: Some("notes".into()), ..label }] {
        says(chosen(file, choice).unwrap_err(), "holds the labels");
    }
    let unknown = ColumnChoice { id: Some("key".into()), ..ColumnChoice::default() };
    says(chosen(file, unknown).unwrap_err(), "no column \"key\". The columns are \"id\", \"body\"");
}

#[test]
fn groups_take_their_context_from_a_column_or_a_second_file() {
    let merged = "group,query,text\n1,tea,a\n1,,b\n2,eggs,c\n";
    assert_eq!(contexts(chosen(merged, grouped()).unwrap()), ["tea", "tea", "eggs"]);
    let named = ColumnChoice { context: Some("query".into()), ..grouped() };
    says(chosen(&merged.replace(",,", ",milk,"), named).unwrap_err(), "rows 2, 3 give the group");
    says(chosen("group,text\n1,a\n,b\n", grouped()).unwrap_err(), "empty in row 3");

    let second = |text: &str| {
        read_records(&upload("text,group\na,1\nb,2\n"), &grouped(), Some(&upload(text)))
    };
    assert_eq!(
        contexts(second("group;query;items\n2;eggs;9\n1;tea;4\n").unwrap()),
        ["tea", "eggs"]
    );
    says(second("group,query\n1,tea\n").unwrap_err(), "no context for the group \"2\"");
}

#[test]
fn a_later_batch_fits_the_board() {
    let board = chosen("key,group,query,body\nk1,1,tea,a\n", grouped()).unwrap().into_records();
    let more = |value| more_records_from(Table::from_json("records", &[value]).unwrap(), &board);
    let batch = more(json!({"tier": "gold", "text": "b", "id": 9, "Group": 1})).unwrap();
    assert_eq!(batch.columns.names, ["key", "group", "query", "body", "tier"]);
    assert_eq!(batch.records[0].cells, ["9", "1", "tea", "b", "gold"].map(Into::into));
    says(more(json!({"id": 9, "note": "b"})).unwrap_err(), "no column \"body\"");

    let numbered = intake("text\na\nb\n").into_records();
    assert_eq!(texts(read_more_records(&[upload("Text\nc\n")], &numbered).unwrap()), ["3=c"]);
}

#[test]
fn a_board_can_start_with_no_records() {
    let table = Table::from_json::<serde_json::Value>("records", &[]).unwrap();
    let read = records_from(table, &ColumnChoice::default(), None).unwrap();
    assert_eq!(read.summary(), "0 records, reading \"text\", ids from \"id\".");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_read_whole_or_refused(text in r#"(id|text|sep=|é|7|[,;\t\r\n" \[\]{}:#]|\(continued 2\)){0,24}"#) {
        match read_records(&upload(text), &ColumnChoice::default(), None) {
            Ok(read) => prop_assert!(read.records.iter().all(|record| record.cells.len() == read.columns.names.len())),
            Err(error) => prop_assert!(!error.cause.is_empty()),
        }
    }
}

#[test]
fn a_list_with_no_header_keeps_its_first_line() {
    for list in [
        "Login broken\nThe site is down\nTypo on page",
        "How do I reset my password?\nWhere is my invoice?\nWhy is it slow?",
        "Hello, the site is down\nHi, lost data\nHey, a typo",
    ] {
        let want = list.lines().zip(1..).map(|(line, number)| format!("{number}={line}"));
        assert_eq!(texts(intake(list)), want.collect::<Vec<_>>());
    }
    for header in ["What did you think of it?", "Customer remarks", "tweet"] {
        let file = format!("{header}\nIt was slow and dull\nWas it meant to be fun?\n");
        assert_eq!(intake(file).records.len(), 2, "{header}");
    }
}

#[test]
fn json_laid_out_by_column_or_key_is_not_taken_for_one_record() {
    for file in [
        r#"{"id": {"0": 1, "1": 2}, "text": {"0": "a", "1": "b"}}"#,
        r#"{"id": [1, 2], "text": ["a", "b"]}"#,
        r#"{"k1": {"text": "a"}, "k2": {"text": "b"}}"#,
        r#"{"columns": ["id", "text"], "index": [0, 1], "data": [["x", "a"], ["y", "b"]]}"#,
    ] {
        says(refusal(file), "one object for each row");
        // A rubric may well be laid out so.
        assert_eq!(read_document(&Upload::new("rubric.json", file)).unwrap(), file);
    }
    assert_eq!(texts(intake(r#"{"records": ["a", "b"], "meta": {}}"#)), ["1=a", "2=b"]);
}

#[test]
fn the_order_of_columns_does_not_change_what_a_model_reads() {
    let (first, second) = ("subject,body\nDown,It is down\n", "body,subject\nIt is down,Down\n");
    assert_eq!(texts(intake(first)), texts(intake(second)));
}
