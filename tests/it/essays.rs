//! A class's essays: documents in, a trial, marks out, and next term's board from this one.

use std::io::{Cursor, Write};

use itertools::Itertools;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use weighin::domain::{Actor, BoardId};
use weighin::files::{Format, Upload};

use crate::support::binary::Binary;
use crate::support::fake_judge::{Asked, FakeJudge, Opinion};
use crate::support::fake_model::{Call, Reply};
use crate::support::team::{Team, assert_says, member, message};

const MERITS: [&str; 3] = ["thesis", "evidence", "conclusion"];
const ASK: &str = "grade these essays 1-4 for the strength of their argument";

struct Marker;

impl Opinion for Marker {
    fn quality(&self, text: &str) -> f64 {
        MERITS.iter().filter(|merit| text.contains(*merit)).count() as f64 / 3.0
    }
}

/// It gives an essay's merits as its reasons.
fn marker() -> impl Fn(&Call) -> Reply + Send + Sync + 'static {
    let judge = FakeJudge::with(Marker);
    move |call| {
        let mut answer = judge.answer(call).unwrap();
        if Asked::of(call) == Some(Asked::Pair) {
            let lone = MERITS.iter().filter(|merit| call.user().matches(*merit).count() == 1);
            answer["factors"] = lone.copied().chain(["general impression"]).take(2).collect();
        }
        Reply::json(answer)
    }
}

/// Essay `number` has `number % 4` merits, and so deserves one more than that.
fn essay(term: &str, number: usize) -> Upload {
    let merits = MERITS[..number % 4].iter().map(|merit| format!(" It has a {merit}.")).join("");
    let text = format!("Essay {number} of the {term} term, on school uniforms.{merits}");
    match number / 4 % 4 {
        0 => Upload::new(format!("{number}.txt"), text),
        1 => Upload::new(format!("{number}.md"), format!("# Uniforms\n\n{text}")),
        2 => Upload::new(format!("{number}.docx"), word(&text)),
        _ => Upload::new(format!("{number}.pdf"), pdf(&text)),
    }
}

fn class(term: &str, size: usize) -> Upload {
    let essays = (0..size).map(|number| essay(term, number));
    Upload::new(format!("{term}.zip"), zipped(essays))
}

fn zipped(files: impl IntoIterator<Item = Upload>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for Upload { name, bytes } in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn word(text: &str) -> Vec<u8> {
    let body = format!(
        "<w:document xmlns:w=\"w\"><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>"
    );
    zipped([Upload::new("word/document.xml", body)])
}

fn pdf(text: &str) -> Vec<u8> {
    let content = format!("BT /F1 9 Tf 30 700 Td ({text}) Tj ET");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_owned(),
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>".to_owned(),
        format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    let (mut file, mut table) =
        ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let start = file.len();
    format!("{file}{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{start}\n%%EOF").into()
}

fn asked(team: &Team, kind: Asked) -> usize {
    team.model.calls().iter().filter(|call| Asked::of(call) == Some(kind)).count()
}

async fn marked_class(size: usize) -> Team {
    let team = Team::with(marker()).await;
    team.hand_in("ana", ASK, vec![class("autumn", size)]).await;
    assert_says(&team.say("ana", "yes").await, &["Scored (v1)"]);
    team
}

async fn new_thread(team: &Team) -> BoardId {
    let (ana, old) = (member("ana"), team.board());
    team.agent.leave(&ana, ana.place.as_ref().unwrap()).await.unwrap();
    old
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trial_comes_first_and_its_evidence_is_kept() {
    let team = Team::with(marker()).await;
    let said = team.hand_in("ana", ASK, vec![class("autumn", 48)]).await;
    assert_says(&said, &["48 records", "Start, or try 20 first?"]);
    assert_eq!(team.model.totals().calls, 0);

    assert_says(
        &team.say("ana", "try 20 first").await,
        &["Scored (v1)", "28 records unscored: the full run", "That was a trial"],
    );
    assert_eq!((team.scores().values().flatten().count(), asked(&team, Asked::Reading)), (20, 20));
    team.say("ana", "max 1 where not thesis").await;
    team.say("ana", "approve 1").await;

    assert_says(&team.say("ana", "start").await, &["Scored (v3)"]);
    let rated = |call: &&Call| call.schema()["properties"].get("score").is_some();
    assert_eq!(team.model.calls().iter().filter(rated).count(), 48, "no essay is rated twice");
    assert_says(&team.say("ana", "actions").await, &["not thesis"]);
    // The bell curve may move a cut within essays of one merit, but never past a better one.
    let marks = (0..48).map(|at| (at % 4, team.score(&essay("autumn", at).name) as usize));
    let marks = marks.sorted().collect_vec();
    assert!(marks.iter().map(|(_, mark)| mark).is_sorted(), "{marks:?}");
    assert_eq!([marks[11], marks[47]], [(0, 1), (3, 4)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_export_offers_to_apply_labels_that_differ() {
    let team = marked_class(16).await;
    team.say("ana", "label 1.txt 4").await;
    let offer = team.send(message("ana", "export xlsx")).await.remove(0);
    assert_says(&offer.text, &["For 1 record, people's label differs"]);
    assert_says(&team.say("ana", &offer.buttons[0].command).await, &["#1.txt 2→4"]);
    team.say("ana", "approve").await;
    assert!(!team.say("ana", "export").await.contains("differs"));

    let export = |format| team.boards().export(&Actor::operator(), &team.board(), format).unwrap();
    let lines = String::from_utf8(export("jsonl".parse().unwrap()).bytes).unwrap();
    let mut rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let row = rows.find(|row| row["file"] == "1.txt").unwrap();
    assert_eq!([&row["score"], &row["criterion: Thesis"], &row["label: ana"]], [4, 1, 4], "{row}");
    for column in ["text", "rank", "estimate", "confidence", "rule"] {
        assert!(!row[column].is_null(), "{column} in {row}");
    }
    for format in [Format::Csv, Format::Xlsx] {
        let file = Upload::new("again", export(format).bytes);
        let again = weighin::files::read_records(&file, &Default::default(), None).unwrap();
        assert_says(&again.summary(), &["16 records, reading \"text\", ids from \"file\""]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn next_term_starts_from_this_terms_task_criteria_and_conditions() {
    let team = marked_class(16).await;
    team.say(
        "ana",
        "add criterion Spring: It is about spring; max 3 where Spring; pin 1.txt 4 only",
    )
    .await;
    assert_says(&team.say("ana", "approve").await, &["applied as v2"]);
    let (autumn, discoveries) = (new_thread(&team).await, asked(&team, Asked::Criteria));

    let stranger =
        team.hand_in("ben", "grade these like last term", vec![class("spring", 12)]).await;
    assert_says(&stranger, &["no scored board of yours"]);
    let said =
        team.hand_in("ana", "grade these essays like last term", vec![class("spring", 12)]).await;
    assert_says(&said, &["\"autumn.zip\"", "strength of their argument", "Spring", "Scale 1-4"]);
    assert_says(&team.say("ana", &format!("like {autumn}")).await, &["\"autumn.zip\"", "Start?"]);
    assert_says(&team.say("ana", "yes").await, &["Scored (v1)"]);

    assert_eq!(asked(&team, Asked::Criteria), discoveries);
    let criteria = |id: &BoardId| {
        let criteria = team.boards().criteria(&Actor::operator(), id).unwrap();
        criteria.into_iter().map(|it| (it.name, it.definition)).sorted().collect_vec()
    };
    assert_eq!(criteria(&team.board()), criteria(&autumn));
    assert_eq!(["0.txt", "1.txt", "2.txt", "3.txt"].map(|id| team.score(id)), [1.0, 2.0, 3.0, 3.0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_task_that_speaks_of_last_year_or_of_money_is_only_a_task() {
    let team = marked_class(4).await;
    new_thread(&team).await;
    let task = "rate how much they like last year's uniform, which cost up to $50";
    team.hand_in("ana", &format!("{task} 1-4"), vec![class("spring", 4)]).await;
    assert_eq!(team.boards().overview(&member("ana"), &team.board()).unwrap().task, task);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_marks_a_folder_and_then_the_next() {
    let model = crate::support::fake_model::FakeModel::start(marker()).await;
    let binary = Binary::with(&model);
    std::fs::create_dir(binary.path("autumn")).unwrap();
    for Upload { name, bytes } in (0..24).map(|number| essay("autumn", number)) {
        binary.write(&format!("autumn/{name}"), bytes);
    }
    binary.write("spring.zip", class("spring", 8).bytes);
    binary.write("actions.json", json!([cap_at_three()]).to_string());
    binary.write("labels.csv", "id,score\n0.txt,2\n");

    let scored = |output: &Value| {
        output["scores"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|it| it["score"].as_u64())
            .collect_vec()
    };

    let trial =
        binary.run_line("score autumn --task Argument --scale 1-4 --try 20 --yes --json").await;
    assert_eq!(scored(&trial.json()).len(), 20);
    assert_says(&trial.stderr, &["That was a trial"]);
    let full =
        "score autumn --task Argument --scale 1-4 --actions actions.json --labels labels.csv";
    let autumn = binary.run_line(&format!("{full} --yes --json --out marks.csv")).await;
    assert_says(&autumn.stderr, &["For 1 record, people's label differs", "calibrate"]);
    assert_says(&binary.read("marks.csv"), &["12.pdf", "8.docx", "4.md"]);

    let autumn = autumn.json()["board"].as_str().unwrap().to_owned();
    let spring =
        binary.run_line(&format!("score spring.zip --like {autumn} --yes --json")).await.json();
    assert_eq!(scored(&spring).into_iter().sorted().collect_vec(), [1, 1, 2, 2, 3, 3, 3, 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_school_system_does_the_same_over_rest() {
    let model = crate::support::fake_model::FakeModel::start(marker()).await;
    let binary = Binary::with(&model);
    let server = binary.serve().await;
    let rest = &server.rest;
    let make = async |class: Upload, fields: &[(&'static str, &str)]| {
        let form = Form::new().part("file", Part::bytes(class.bytes).file_name(class.name));
        let form = fields.iter().fold(form, |form, (name, it)| form.text(*name, it.to_string()));
        let made = rest.request(Method::POST, "/v1/boards").multipart(form).send().await.unwrap();
        made.json::<Value>().await.unwrap()
    };
    let autumn = make(class("autumn", 24), &[("task", "Argument"), ("scale", "1-4")]).await;
    let autumn = autumn["id"].as_str().unwrap();
    let at = |path: &str| format!("/v1/boards/{autumn}{path}");
    rest.post(&at("/jobs/1/start"), json!({"trial": 20})).await;
    assert_eq!(rest.get(&at("?wait=true")).await["unscored"][0]["count"], 4);
    rest.post(&at("/jobs/1/start"), json!({})).await;
    assert_eq!(rest.get(&at("?wait=true")).await["unscored"], json!([]));
    let plan = rest.post(&at("/plans"), json!({"actions": [cap_at_three()]})).await;
    rest.approve(&plan).await;

    rest.post(&at("/labels"), json!({"labels": [{"id": "0.txt", "score": 2}]})).await;
    let export = rest.request(Method::GET, &at("/export?format=xlsx")).send().await.unwrap();
    assert_says(export.headers()["weighin-note"].to_str().unwrap(), &["For 1 record", "calibrate"]);

    let spring = make(class("spring", 8), &[("like", autumn), ("start", "true")]).await;
    let spring =
        rest.get(&format!("/v1/boards/{}?wait=true", spring["id"].as_str().unwrap())).await;
    assert_eq!(
        (&spring["task"], &spring["distribution"][2]["count"]),
        (&json!("Argument"), &json!(4))
    );
    assert_eq!(make(class("spring", 8), &[]).await["code"], "invalid_request");
    assert_eq!(make(class("spring", 8), &[("like", "nothing")]).await["code"], "board_not_found");
}

fn cap_at_three() -> Value {
    json!({"action": "set_bounds", "where": [[{"field": "conclusion", "op": "=", "value": true}]], "max": 3})
}
