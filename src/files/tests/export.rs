use proptest::prelude::*;

use super::*;

/// Exports records as a board would, with scores and a criterion after their own columns.
fn exported(records: &Intake, format: Format) -> Export {
    let criterion = format!("{CRITERION_PREFIX}Data Loss");
    let own = records.columns.names.iter().map(String::as_str);
    let headers: Vec<_> = own.chain(EXPORT_COLUMNS).chain([&*criterion]).collect();
    let rule = Cell::text("4 when the service is down for many users at once");
    let added = [
        Cell::Number(4.0),
        Cell::Number(1.0),
        Cell::Number(-3.5),
        Cell::Empty,
        rule,
        Cell::text("true"),
    ];
    let rows = records.records.iter().map(|record| {
        record.cells.iter().map(|cell| Cell::text(&**cell)).chain(added.clone()).collect()
    });
    write_table(&headers, rows, format).unwrap()
}

const AWKWARD: &str = "id,says,score\n007,café 主婦,1\n1e5,=1+1,2\n12345678901234567890,+44 20,\n-4,- a list,\n5,@all,\n6,,\n";

#[test]
fn an_export_reads_back_as_the_same_records() {
    for format in Format::TABLES {
        let bytes = exported(&intake(AWKWARD), format).bytes;
        assert_eq!(intake(bytes), intake(AWKWARD), "{format:?}");
    }
}

#[test]
fn an_edited_export_gives_labels_but_is_not_read_by_a_model() {
    let file = upload(exported(&intake(CLEAN), Format::Xlsx).bytes);
    let choice = ColumnChoice { label: Some("score".into()), ..ColumnChoice::default() };
    let read = read_records(&file, &choice, None).unwrap();
    assert_eq!(read.columns.label, Some(2));
    assert_eq!(texts(read), texts(intake(CLEAN)));
}

#[test]
fn csv_has_its_mark_and_no_formulas() {
    let export = exported(&intake(AWKWARD), Format::Csv);
    let text = String::from_utf8(export.bytes).unwrap();
    assert!(text.starts_with("\u{feff}id,says,score (original),score,rank,"));
    for row in [
        "\n007,café 主婦,1,4,1,-3.5,,",
        "\n1e5,\"\t=1+1\"",
        "\"\t+44 20\"",
        "\n-4,\"\t- a list\"",
        "\"\t@all\"",
    ] {
        says(&text, row);
    }
    says(export.notes.concat(), "Excel turns \"007\" into a number");
}

#[test]
fn xlsx_holds_text_as_text() {
    use calamine::{Data, Reader, Xlsx};
    let bytes = exported(&intake(AWKWARD), Format::Xlsx).bytes;
    let mut book = Xlsx::new(Cursor::new(bytes)).unwrap();
    assert!(book.worksheet_formula("scores").unwrap().is_empty());
    let sheet = book.worksheet_range("scores").unwrap();
    assert_eq!(sheet[(1, 0)], Data::String("007".into()));
    assert_eq!(sheet[(2, 1)], Data::String("=1+1".into()));
    assert_eq!(sheet[(1, 3)], Data::Float(4.0));
}

#[test]
fn a_text_too_long_for_excel_is_whole_and_noted() {
    let long = intake(format!("id,text\n1,{}\n2,short\n", "a 😀 ".repeat(15_000)));
    for format in [Format::Xlsx, Format::Csv] {
        let export = exported(&long, format);
        says(export.notes.concat(), "too long");
        assert!(intake(export.bytes) == long, "{format:?}");
    }
}

#[test]
fn formats_go_by_their_names() {
    assert_eq!(Format::of_path("out/Scores.XLSX".as_ref()), Ok(Format::Xlsx));
    assert_eq!("json lines".parse(), Ok(Format::JsonLines));
    says(Format::of_path("scores.pdf".as_ref()).unwrap_err(), "csv, tsv, xlsx, json, jsonl");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_survives_every_format(texts in prop::collection::vec(r#"([a7é,;|\t\n"' =+@<&\x01-]|_x0041_){0,12}"#, 1..6)) {
        let rows: Vec<_> = texts.iter().enumerate().map(|(id, text)| serde_json::json!({"id": id, "text": text})).collect();
        let records = records_from(Table::from_json("", &rows).unwrap(), &ColumnChoice::default(), None).unwrap();
        for format in Format::TABLES {
            prop_assert_eq!(&intake(exported(&records, format).bytes), &records, "{:?}", format);
        }
    }
}
