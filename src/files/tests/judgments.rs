use std::path::Path;

use super::*;
use crate::domain::{Comparison, Level, Pairing, Records, Row, Scale, TextNo, Verdict};

fn board() -> Records {
    Records::plain([("007", "a"), ("8", "b"), ("twin", "b"), ("blank", ""), ("é", "c")])
}

fn scale() -> Scale {
    "1-4".parse().unwrap()
}

fn comparisons(text: &str) -> Result<Vec<Comparison>, FileError> {
    read_comparisons(&upload(text), &board())
}

#[test]
fn side_files_are_found_as_records_are() {
    let want = [Comparison {
        weight: 0.5,
        ..Comparison::new(TextNo(0), TextNo(1), Verdict::B, Pairing::Imported)
    }];
    for file in [
        "a,b,verdict,weight\n007,8,b,0.5\n",
        "Round one\n\nNote; Verdict ;A;B;Weight\r\nx;B;007;8.0;0,5\r\n",
        r#"{"comparisons": [{"a": "007", "b": 8, "verdict": "8", "weight": 0.5}]}"#,
    ] {
        assert_eq!(comparisons(file).unwrap(), want, "{file}");
    }
}

#[test]
fn listing_the_winner_first_says_nothing_of_sides() {
    let winners = |file: &str| {
        let read = comparisons(file).unwrap();
        // Only imported pairs are fitted with no term for the side shown.
        assert!(read.iter().all(|pair| pair.pairing == Pairing::Imported));
        let winner_first = |pair: &Comparison| {
            if pair.verdict == Verdict::A { (pair.a, pair.b) } else { (pair.b, pair.a) }
        };
        read.iter().map(winner_first).collect::<Vec<_>>()
    };
    let shuffled = winners("a,b,verdict\n8,007,b\n8,é,a\n");
    assert_eq!(winners("a,b,verdict\n007,8,a\n8,é,a\n"), shuffled);
    assert_eq!(winners("winner,loser\n007,8\n8,e\u{301}\n"), shuffled);
}

#[test]
fn pairs_that_say_nothing_are_skipped() {
    let file = "a,b,verdict,weight\n8,twin,a,\n8,blank,a,\n8,007,,\n8,007,a,0\n8,007,tie,\n";
    assert_eq!(
        comparisons(file).unwrap(),
        [Comparison::new(TextNo(1), TextNo(0), Verdict::Tie, Pairing::Imported)]
    );
    says(comparisons("a,b,verdict\n").unwrap_err(), "no rows below");
}

#[test]
fn bad_comparisons_name_their_rows() {
    for (file, message) in [
        (
            "a,b,verdict\n007,8,a\n7,8,a\n8,9,b\n",
            "row 3: no record has the id \"7\". Also check row 4",
        ),
        ("a,b,verdict\n007,8,maybe\n", "row 2: the verdict \"maybe\""),
        ("a,b,verdict,weight\n007,8,a,-1\n", "row 2: the weight"),
        ("a,b,verdict\n007,8,\n", "blank in every row"),
        ("a,b\n007,8\n", "no column \"verdict\""),
    ] {
        says(comparisons(file).unwrap_err(), message);
    }
    let choice = ColumnChoice { group: Some("group".into()), ..ColumnChoice::default() };
    let groups = read_records(&upload("text,group\na,x\nb,y\n"), &choice, None).unwrap();
    let across = read_comparisons(&upload("a,b,verdict\n1,2,a\n"), &groups.into_records());
    says(across.unwrap_err(), "row 2: \"1\" is in the group \"x\"");
}

#[test]
fn judgments_saved_in_other_locales_are_those_of_a_clean_file() {
    let halves: Scale = "1-4 by 0.5".parse().unwrap();
    let read = |bytes: &[u8]| {
        let (file, board) = (upload(bytes), board());
        (
            read_comparisons(&file, &board).unwrap(),
            read_ratings(&file, &board, &halves).unwrap(),
            read_labels(&file, &board, &halves).unwrap(),
        )
    };
    let clean = read("id,score,a,b,verdict,weight\né,2.5,007,é,tie,1500.5\n".as_bytes());
    assert_eq!((clean.0[0].weight, clean.1[0].level, clean.2[0].1), (1500.5, Level(3), Level(3)));
    let header = "ID;Score;A;B;Verdict;Weight\r\n";
    let unicode = format!("\u{feff}{header}é;2,5;007;é;Tie;1\u{a0}500,5\r\n").replace(';', "\t");
    for file in [
        [header.as_bytes(), b"\xe9;2,5;007;\xe9;TIE;1.500,5\r\n;;;;;\r\n"].concat(),
        unicode.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("{header}é;２．５;007;é;ｔｉｅ;1,500.5").into(),
        format!("{header}e\u{301};2.50;007;é;**tie**;1500,5\n8;NA;8;007;NaN;1").into(),
    ] {
        assert_eq!(read(&file), clean, "{}", String::from_utf8_lossy(&file));
    }
    says(comparisons("a,b,verdict,weight\n007,8,a,\"1,500\"").unwrap_err(), "\"1,500\" is not");
}

#[test]
fn an_id_is_found_with_or_without_a_data_frames_point() {
    let board = Records::plain([("1.0", "a"), ("2", "b")]);
    let labels = read_labels(&upload("id,score\n1,1\n2.0,1\n"), &board, &scale()).unwrap();
    assert_eq!([labels[0].0, labels[1].0], [Row(0), Row(1)]);
}

#[test]
fn a_header_alone_is_not_taken_for_no_judgments() {
    says(read_labels(&upload("id,score\n"), &board(), &scale()).unwrap_err(), "no rows below");
}

#[test]
fn ratings_are_on_the_scale() {
    let ratings = |text: &str| read_ratings(&upload(text), &board(), &scale());
    let read = ratings("id,judge,score,cost\n8,m,4.0,1\nblank,m,1,1\n007,m,,1\n").unwrap();
    assert_eq!(read, [crate::domain::Rating::new(TextNo(1), "m".into(), Level(3))]);
    says(
        ratings("id,judge,score\n8,m,0\n").unwrap_err(),
        "row 2: \"0\" is not a score on the scale 1-4",
    );
}

#[test]
fn one_person_gives_a_record_one_label() {
    let labels = |text: &str| read_labels(&upload(text), &board(), &scale());
    assert_eq!(labels("id,score\n8,2\n8,2\n").unwrap(), [(Row(1), Level(1), None)]);
    says(labels("id,score\n8,2\n8,3\n").unwrap_err(), "row 3: \"8\" has another label in row 2");
    assert_eq!(
        labels("id,score,who\n8,2,x\n8,3,y\n").unwrap()[1],
        (Row(1), Level(2), Some("y".into()))
    );
}

#[test]
fn a_label_column_may_have_blanks_but_no_fractions() {
    let labels = |text: &str| {
        let choice = ColumnChoice { label: Some("human".into()), ..ColumnChoice::default() };
        labels_in_column(
            &read_records(&upload(text), &choice, None).unwrap().into_records(),
            &scale(),
        )
    };
    assert_eq!(labels("id,text,human\nx,a,\ny,b,3\n").unwrap(), [(Row(1), Level(2), None)]);
    says(
        labels("id,text,human\nx,a,1\ny,b,2.67\n").unwrap_err(),
        "row 2 (id \"y\"): \"2.67\" is not a score",
    );
}

#[test]
fn actions_come_as_a_list_or_a_plan() {
    let read = |text: &str| read_actions(&upload(text));
    let list = read(r#"[{"action": "calibrate"}]"#).unwrap();
    assert_eq!(read(r#"{"actions": [{"action": "calibrate"}]}"#).unwrap(), list);
    assert_eq!(read(r#"{"action": "calibrate"}"#).unwrap(), list);
    says(
        read(r#"[{"action": "calibrate"}, {"action": "set_quota"}]"#).unwrap_err(),
        "action 2: missing field `score`",
    );
}

#[test]
fn the_offline_sample_is_whole() {
    let file = |name| Upload::from_path(&Path::new("examples/offline").join(name)).unwrap();
    let records = intake(file("records.csv").bytes).into_records();
    assert_eq!(read_comparisons(&file("comparisons.csv"), &records).unwrap().len(), 64);
    assert_eq!(read_ratings(&file("ratings.csv"), &records, &scale()).unwrap().len(), 32);
    assert_eq!(read_labels(&file("labels.csv"), &records, &scale()).unwrap().len(), 8);
    assert_eq!(read_actions(&file("actions.json")).unwrap().len(), 3);
}

#[test]
fn an_exports_scores_do_not_pass_for_labels_given_beside_them() {
    let labels = |text: &str| read_labels(&upload(text), &board(), &scale());
    let export = "id,text,score,rank,estimate,confidence,rule,criterion: Late";
    let marked = labels(&format!("{export},Ana\n8,b,2,1,2.1,0.9,r,1,4\n"));
    says(marked.unwrap_err(), "both \"score\" and \"Ana\" hold scores");
    says(labels("id,score,human\n8,2,4\n").unwrap_err(), "both \"score\" and \"human\"");
    let edited = labels(&format!("{export},Ana\n８,b,4,1,2.1,0.9,r,1,too low\n"));
    assert_eq!(edited.unwrap(), [(Row(1), Level(3), None)]);
}

#[test]
fn a_questions_traits_are_read_as_typed() {
    let read = |text: &str| read_questions(&upload(text)).unwrap();
    assert_eq!(
        read("Prompt;Type;Scope\nWhy?;Edge.;ｉｎ\n"),
        read("question,type,scope\nWhy?,edge,in\n")
    );
}
