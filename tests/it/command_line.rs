//! `weighin score` and `weighin chat`, as a person or a script runs them.

use serde_json::json;

use crate::support::binary::{Binary, scores};
use crate::support::fake_judge::FakeJudge;
use crate::support::team::{assert_says, tickets_csv};

const SCORE: [&str; 6] = ["score", "tickets.csv", "--task", "How urgent is it?", "--scale", "1-4"];

fn score_with<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&SCORE, more].concat()
}

/// Eight tickets, each of which beats all those before it.
fn ladder() -> Binary {
    let weighin = Binary::offline();
    weighin.write("tickets.csv", tickets_csv(8));
    let pairs = (1..=8).flat_map(|a| (1..a).map(move |b| format!("{a},{b},a\n")));
    weighin.write("pairs.csv", "a,b,verdict\n".to_owned() + &pairs.collect::<String>());
    weighin
}

#[tokio::test]
async fn imported_comparisons_and_actions_give_scores_with_no_model() {
    let weighin = ladder();
    weighin.write(
        "actions.json",
        json!([{"action": "set_distribution", "shape": "uniform"}]).to_string(),
    );
    for objective in ["calibrated", "agreement"] {
        let more = [
            "--comparisons",
            "pairs.csv",
            "--actions",
            "actions.json",
            "--offline",
            "--json",
            "--objective",
            objective,
        ];
        let output = weighin.run(&score_with(&more)).await.json();
        assert_eq!(scores(&output), [1, 1, 2, 2, 3, 3, 4, 4].map(Some), "{objective}");
        assert_eq!(
            (&output["version"], &output["solver"]["status"]),
            (&json!(2), &json!("optimal"))
        );
        assert_eq!(output["scores"][0]["id"], "1");
    }
}

#[tokio::test]
async fn bad_input_is_named_and_stores_nothing() {
    let weighin = ladder();
    weighin.write("unknown.csv", "a,b,verdict\n1,2,a\n1,99,b\n");
    weighin.write("labels.csv", "id,score\n1,9\n");
    weighin.write(
        "actions.json",
        json!([{"action": "set_example", "records": ["77"], "score": 2}]).to_string(),
    );
    let cases: [(&[&str], &[&str]); 4] = [
        (&["--comparisons", "unknown.csv"], &["unknown.csv", "row 3", "99"]),
        (&["--comparisons", "pairs.csv", "--labels", "labels.csv"], &["labels.csv", "row 2", "9"]),
        (&["--comparisons", "pairs.csv", "--actions", "actions.json"], &["77"]),
        (&["--comparisons", "pairs.csv", "--columns", "words"], &["words", "body"]),
    ];
    for (more, phrases) in cases {
        let ran = weighin.run(&score_with(&[more, &["--offline"]].concat())).await;
        assert!(!ran.succeeded && ran.stdout.is_empty());
        assert_says(&ran.stderr, phrases);
    }
    assert_eq!(weighin.run(&["boards", "--json"]).await.json()["boards"], json!([]));
}

#[tokio::test]
async fn nothing_is_spent_without_a_yes_or_paid_for_twice() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(14));
    let refused = weighin.run(&SCORE).await;
    assert_says(&refused.stderr, &["calls to fake", "--yes"]);
    assert_eq!((refused.succeeded, model.totals().calls), (false, 0));

    let ran = weighin.run(&score_with(&["--yes", "--out", "scored.csv"])).await;
    assert_says(&ran.stdout, &["Scored (v1)", "Rules:"]);
    assert_says(&weighin.read("scored.csv"), &["id,plan,body,score", "The site is down"]);
    let calls = model.totals().calls;
    let again = weighin.run(&score_with(&["--yes", "--json"])).await.json();
    assert_eq!((scores(&again)[6], model.totals().calls), (Some(4), calls));

    let other_model = weighin.set("WEIGHIN_MODEL", "another");
    other_model.run(&score_with(&["--yes", "--json"])).await.json();
    assert!(model.totals().calls >= 2 * calls - 1);
}

#[tokio::test]
async fn a_conversation_in_the_terminal_can_be_taken_up_again() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(14));
    let first = weighin
        .run_typing(&["chat", "tickets.csv"], "1-4 for urgency\nyes\npin 1 4\napprove\n")
        .await;
    assert_says(&first.stdout, &["Start?", "Scored (v1)", "█", "Plan 1, on v1", "applied as v2"]);
    let second = weighin.run_typing(&["chat"], "actions\nexport\n").await;
    assert_says(&second.stdout, &["Scored (v2)", "Score 4 for record 1"]);
    assert_says(&weighin.read("scores-v2.csv"), &["Account 1.,4,"]);
}
