//! Rubrics through the real binary.

use reqwest::Method;
use serde_json::json;

use super::marker::*;
use crate::support::binary::Binary;
use crate::support::fake_model::FakeModel;
use crate::support::team::assert_says;

async fn with_essays() -> (FakeModel, Binary) {
    let model = FakeModel::start(marker(Citing::Truly)).await;
    let binary = Binary::with(&model);
    binary.write("essays.csv", essays_csv(0..16));
    binary.write("guide.txt", RUBRIC);
    (model, binary)
}

const SCORE: [&str; 6] = ["score", "essays.csv", "--method", "rubric", "--json", "--rubric"];

#[tokio::test(flavor = "multi_thread")]
async fn one_command_goes_from_a_rubric_or_its_bundle_to_scores() {
    let (model, binary) = with_essays().await;
    let declined = binary.run(&[&SCORE[..], &["guide.txt"]].concat()).await;
    assert_says(&declined.stderr, &["- Position [quote]", "no record was scored"]);
    assert!(!declined.succeeded && !model.calls().iter().any(is_checklist));

    let first = binary.run(&[&SCORE[..], &["guide.txt", "--yes"]].concat()).await.json();
    assert_eq!(first["scores"][15], json!({"id": "15", "score": 4}));
    let bundle = binary.run(&["export", "--format", "rubric"]).await;
    assert_eq!(bundle.json()["hash"], first["rubric"]);
    binary.write("bundle.json", &bundle.stdout);
    let again = binary.run(&[&SCORE[..], &["bundle.json", "--yes"]].concat()).await.json();
    assert_eq!((&again["rubric"], &again["scores"]), (&first["rubric"], &first["scores"]));

    binary.write("bundle.json", bundle.stdout.replace("Has all", "Has most"));
    let tampered = binary.run(&[&SCORE[..], &["bundle.json", "--yes"]].concat()).await;
    assert!(!tampered.succeeded && tampered.stderr.contains("changed after it was locked"));

    let free = binary.run(&["audit"]).await;
    assert_says(
        &(free.stderr + &free.stdout),
        &["About 51 calls", "32 of 32 quotes verified", "needs the model"],
    );
    assert_eq!(binary.run(&["audit", "--yes", "--json"]).await.json()["reversed"]["changed"], 0.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rubric_as_a_table_gives_its_scale_and_a_vague_one_asks_for_it() {
    let (_model, binary) = with_essays().await;
    binary.write("grid.csv", "Trait;0;1;2\nArgument;none;some;all\nEvidence;none;some;all\n");
    let scored = binary.run(&[&SCORE[..], &["grid.csv", "--yes"]].concat()).await.json();
    assert_eq!([&scored["scores"][0]["score"], &scored["scores"][15]["score"]], [0, 2]);
    binary.write("vague.txt", "Good essays argue well.");
    assert_says(&binary.run(&[&SCORE[..], &["vague.txt"]].concat()).await.stderr, &["scale"]);
    let none = binary.run(&[
        "score",
        "essays.csv",
        "--task",
        "Mark",
        "--scale",
        "1-4",
        "--method",
        "rubric",
    ]);
    assert_says(&none.await.stderr, &["needs a rubric"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_record_too_long_to_read_is_named_and_left_unscored() {
    let (model, binary) = with_essays().await;
    let binary = binary
        .configured(&format!("[models.fake]\nbase_url = \"{}\"\ncontext_tokens = 4000", model.url));
    binary.write(
        "essays.csv",
        format!("{}long,{}\n", essays_csv(0..2), "School should start later. ".repeat(900)),
    );
    let ran = binary.run(&[&SCORE[..], &["guide.txt", "--yes"]].concat()).await;
    assert_says(&ran.stderr, &["Too long for fake to read", "record long"]);
    assert_eq!(ran.json()["scores"][2], json!({"id": "long", "score": null}));
}

#[tokio::test(flavor = "multi_thread")]
async fn imported_ratings_need_no_rubric() {
    let binary = Binary::offline();
    binary.write("essays.csv", essays_csv(0..3));
    binary.write("ratings.csv", "id,judge,score\n0,a,1\n1,a,2\n2,a,4\n");
    binary.write("labels.csv", "id,score\n0,1\n2,4\n");
    let options = "score essays.csv --task Mark --scale 1-4 --method rubric --offline --json \
        --ratings ratings.csv --labels labels.csv";
    let scored = binary.run_line(options).await.json();
    assert_eq!(scored["scores"][1]["score"], 2);
    assert_says(
        &binary.run(&["audit"]).await.stdout,
        &["on 2 labels held out", "Without calibration"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rubric_is_locked_edited_and_audited_over_rest() {
    let (_model, binary) = with_essays().await;
    let server = binary.serve().await;
    let rest = &server.rest;
    let records: Vec<_> = (0..16).map(|id| json!({"id": id, "text": essay(id)})).collect();
    let body = json!({"rubric": RUBRIC, "records": records});
    let (status, waiting) = rest.call(Method::POST, "/v1/boards", Some(body)).await;
    assert_eq!(
        (status, &waiting["status"], &waiting["open_plans"]),
        (202, &json!("waiting"), &json!([1]))
    );

    let board =
        rest.scored_board(json!({"rubric": RUBRIC, "records": records, "start": true})).await;
    let mut bundle = rest.get(&format!("{board}/rubric/bundle")).await;
    assert_eq!(rest.get(&format!("{board}/scores")).await["rubric"], bundle["hash"]);
    let edits = json!({"edits": [{"edit": "remove", "name": "Argument"}]});
    let plan = rest.post(&format!("{board}/rubric"), edits).await;
    assert_eq!(rest.approve(&plan).await["version"], 2);
    assert_eq!(
        rest.get(&format!("{board}/rubric")).await["hash"],
        plan["rubric"]["bundle"]["hash"]
    );
    assert_eq!(rest.get(&format!("{board}/rubric/bundle?version=1")).await, bundle);

    let late = json!({"records": [{"id": "late", "text": essay(28)}]});
    assert_eq!(
        rest.post(&format!("{board}/records?wait=true"), late).await["scores"][0]["score"],
        4
    );
    assert_eq!(rest.get(&format!("{board}/rubric/review")).await["records"], json!([]));
    assert_eq!(rest.call(Method::POST, &format!("{board}/audit"), None).await.0, 202);

    bundle["rubric"]["traits"][0]["weight"] = json!(5);
    let (status, problem) =
        rest.call(Method::POST, &format!("{board}/rubric"), Some(json!({"rubric": bundle}))).await;
    assert_eq!((status / 100, &problem["code"]), (4, &json!("bundle_tampered")));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_embedded_model_cites_the_records_own_sentences_even_with_random_weights() {
    let weights = crate::embedded::tiny_model();
    let config = format!("[models.tiny]\nembedded = true\nmodel = {:?}", weights.path());
    let binary = Binary::offline().configured(&config).set("WEIGHIN_MODEL", "tiny");
    let item =
        |name, evidence| json!({"name": name, "definition": "It is good.", "evidence": evidence});
    let checklist =
        [item("A", "local_quote"), item("B", "span_level"), item("C", "global_diagnostic")];
    let rubric = json!({"scale": "1-4", "traits": [{"name": "All", "weight": 1, "anchors": [], "checklist": checklist}]});
    let bundle = weighin::domain::Bundle::lock(serde_json::from_value(rubric).unwrap()).unwrap();
    binary.write("bundle.json", json!(bundle).to_string());
    binary.write("essays.csv", "id,essay\n1,\"School starts early.\n\nBuses are cold. We sleep badly.\"\n2,Start later please.\n");

    let scored = binary.run(&[&SCORE[..], &["bundle.json", "--yes"]].concat()).await.json();
    assert!(
        scored["scores"].as_array().unwrap().iter().all(|it| it["score"].is_number()),
        "{scored}"
    );
    let evidence = &binary.run(&["audit", "--json"]).await.json()["evidence"];
    assert_eq!([&evidence["verified"], &evidence["quotes"], &evidence["lowered"]], [7, 7, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_audit_that_waits_for_a_yes_does_not_fail_adding_records() {
    let (_model, binary) = with_essays().await;
    let scored = binary.run(&[&SCORE[..], &["guide.txt", "--yes"]].concat()).await.json();
    assert_says(&binary.run_typing(&["chat"], "audit\n").await.stdout, &["Start?"]);
    binary.write("late.csv", essays_csv([31]));
    let added = binary.run(&["add", scored["board"].as_str().unwrap(), "late.csv", "--json"]).await;
    assert_eq!(added.json()["scores"][0]["score"], 4);
}
