//! Jury boards from the command line and over REST.

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use super::{HANDBOOK, answers_csv, judges, labels_csv, truth};
use crate::support::binary::Binary;
use crate::support::fake_model::FakeModel;
use crate::support::team::assert_says;

const SCORE: [&str; 7] =
    ["score", "answers.csv", "--method", "jury", "--scale", "fail,pass", "--json"];

fn verdicts(output: &Value) -> Vec<(&str, bool)> {
    let judges = output["judges"].as_array().unwrap().iter();
    judges.map(|judge| (judge["name"].as_str().unwrap(), judge["passed"] == true)).collect()
}

/// The ids of the records that lack their true score.
fn not_right(output: &Value) -> Vec<&str> {
    let scores = output["scores"].as_array().unwrap().iter();
    let scores = scores.map(|it| (it["id"].as_str().unwrap(), &it["score"]));
    scores.filter(|(id, score)| *score != truth(id)).map(|(id, _)| id).collect()
}

/// `a` and `b` are right, but for `b` on record 40. `flat` passes everything.
fn ratings() -> Vec<Value> {
    let of = |id: usize| {
        let right = truth(&id.to_string());
        let said = [("a", right), ("b", if id == 40 { "fail" } else { right }), ("flat", "pass")];
        said.map(|(judge, score)| json!({"id": id, "judge": judge, "score": score}))
    };
    (1..=40).flat_map(of).collect()
}

#[tokio::test]
async fn offline_only_passing_judges_vote_and_what_is_withheld_is_null() {
    let weighin = Binary::offline();
    weighin.write("answers.csv", answers_csv(1..=40));
    weighin.write("ratings.json", json!(ratings()).to_string());
    let given =
        ["--task", "Polite?", "--offline", "--ratings", "ratings.json", "--labels", "labels.csv"];
    let arguments = [&SCORE[..], &given].concat();

    weighin.write("labels.csv", labels_csv(30));
    let output = weighin.run(&arguments).await.json();
    assert_eq!(verdicts(&output), [("a", true), ("b", true), ("flat", false)]);
    assert_eq!((not_right(&output), &output["scores"][39]["score"]), (vec!["40"], &Value::Null));

    weighin.write("labels.csv", labels_csv(3));
    let ran = weighin.run(&arguments).await;
    assert_says(&ran.stderr, &["37 records unscored: no judge has passed", "would settle it"]);
    assert!(ran.json()["scores"].as_array().unwrap()[3..].iter().all(|it| it["score"].is_null()));
    let papers = weighin.run(&[&arguments[..], &["--min-kappa", "-1"]].concat()).await.json();
    assert_eq!(verdicts(&papers), [("a", true), ("b", true), ("flat", false)]);
}

#[tokio::test]
async fn the_cheapest_passing_model_judges_the_rest_and_a_later_board_relies_on_it() {
    let model = FakeModel::start(judges).await;
    let configured = |models: [(&str, u32); 3]| {
        let table = |(name, price)| {
            format!(
                "[models.{name}]\nbase_url = \"{}\"\nprice = {{ input = {price}, output = {price} }}\n",
                model.url
            )
        };
        models.map(table).join("")
    };
    let weighin =
        Binary::with(&model).configured(&configured([("fake", 9), ("lenient", 1), ("thrifty", 2)]));
    let filler = (0..3000).map(|n| format!("# Branch {n}\n\nThis branch opens at nine."));
    weighin.write("handbook.md", format!("{}\n\n{HANDBOOK}", filler.format("\n\n")));
    weighin.write("answers.csv", answers_csv(1..=30));
    weighin.write("labels.csv", labels_csv(21));
    let first = [
        "--task",
        "accuracy",
        "--knowledge",
        "handbook.md",
        "--labels",
        "labels.csv",
        "--yes",
        "--json",
    ];
    let output = weighin.run(&[&SCORE[..4], &first].concat()).await.json();
    assert_eq!(verdicts(&output), [("fake", true), ("lenient", false), ("thrifty", true)]);
    assert_eq!(not_right(&output), [""; 0]);
    assert!(model.calls().iter().all(|call| call.system().len() + call.user().len() < 20_000));

    let (earlier, asked) = (output["board"].as_str().unwrap(), model.totals().calls);
    weighin.write("answers.csv", answers_csv(101..=110));
    let again = ["score", "answers.csv", "--like", earlier, "--yes", "--json"];
    let ran = weighin.run(&again).await;
    assert_says(&ran.stderr, &[&format!("It relies on board {earlier}'s labels")]);
    assert_eq!(
        (not_right(&ran.json()), &ran.json()["judges"][2]["relied_on"]),
        (vec![], &json!(earlier))
    );
    let later = model.calls().split_off(asked);
    let checks = later.iter().filter(|call| call.system().starts_with("You check one claim"));
    assert_eq!(
        checks.map(|call| call.body["model"].to_string()).collect_vec(),
        ["\"thrifty\""; 20]
    );

    weighin.write("config.toml", weighin.read("config.toml") + "model = \"lenient\"\n");
    let ran = weighin.run(&again).await;
    assert_says(&ran.stderr, &["cannot vouch for the judges, as its models or prompts differ"]);
    assert_eq!(not_right(&ran.json()).len(), 10);
}

#[tokio::test]
async fn over_rest_a_split_vote_leads_the_review_and_a_label_settles_it() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let records =
        (1..=40).map(|id| json!({"id": id, "text": format!("Answer {id}")})).collect_vec();
    let (flat, others): (Vec<_>, Vec<_>) =
        ratings().into_iter().partition(|it| it["judge"] == "flat");
    let labels =
        (1..=30).map(|id| json!({"id": id, "score": truth(&id.to_string())})).collect_vec();
    let body = json!({
        "task": "Polite?", "scale": "fail,pass", "method": "jury", "offline": true,
        "records": records, "ratings": flat, "labels": labels,
    });
    let board = rest.scored_board(body).await;
    assert_eq!(rest.get(&format!("{board}/jury")).await["cheapest"], json!([]));
    rest.post(&format!("{board}/ratings"), json!({"ratings": others})).await;
    assert_eq!(rest.get(&format!("{board}/jury")).await["cheapest"], json!(["a"]));

    assert_eq!(rest.get(&format!("{board}/review")).await["records"][0]["id"], "40");
    let why = rest.get(&format!("{board}/records/40")).await;
    assert_eq!((&why["jury"]["split"], &why["jury"]["voters"]), (&json!(true), &json!(["a", "b"])));
    rest.post(&format!("{board}/labels"), json!({"labels": [{"id": "40", "score": "pass"}]})).await;
    assert_eq!(not_right(&rest.get(&format!("{board}/scores?limit=100")).await), [""; 0]);
}

#[tokio::test]
async fn an_answer_is_checked_against_its_own_citations_and_a_bad_set_up_is_refused() {
    let model = FakeModel::start(judges).await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let cited = format!("Refunds take 5 days. {}", "Our shops are open every day. ".repeat(20));
    let record = |id: usize| {
        let answer = format!("Refunds take {} days.", if super::is_bad(id) { 90 } else { 5 });
        json!({"id": id, "question": format!("Refund {id}?"), "answer": answer, "citations": cited})
    };
    let body = json!({
        "task": "accuracy", "method": "jury", "start": true,
        "records": (1..=24).map(record).collect_vec(),
        "labels": (1..=21).map(|id| json!({"id": id, "score": truth(&id.to_string())})).collect_vec(),
    });
    let board = server.rest.scored_board(body.clone()).await;
    assert_eq!(not_right(&server.rest.get(&format!("{board}/scores?limit=100")).await), [""; 0]);

    for (field, value, refusal) in [
        ("jury", json!({"judges": ["nobody"]}), "nobody"),
        ("jury", json!({"sample": 2}), "at least 10"),
        ("jury", json!({"gate": {"confidence": 0.1}}), "from 0.5"),
        ("knowledge", json!([{"name": "empty.md", "text": " "}]), "empty.md"),
    ] {
        let mut body = body.clone();
        body[field] = value;
        let (status, problem) = server.rest.call(Method::POST, "/v1/boards", Some(body)).await;
        assert!((400..500).contains(&status) && problem.to_string().contains(refusal), "{problem}");
    }
}
