//! `weighin eval`, and the requests that it puts.

use serde_json::json;
use weighin::agent::evaluation::{Case, Kind, cases};

use crate::support::binary::Binary;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn every_meaning_is_a_typed_command_that_changes_or_shows_something() {
    let team = Team::new().await;
    let mut faults = Vec::new();
    for case in cases() {
        for command in &case.means {
            let typed = Case { say: command.clone(), means: vec![command.clone()], ..case.clone() };
            let marked = team.agent.evaluate(typed).await.unwrap();
            let changes =
                ["score changes: ", "scores change: "].iter().any(|it| marked.reply.contains(it));
            if !marked.right || (case.kind == Kind::Change && !changes) {
                faults.push(format!("{command}: {}", marked.reply));
            }
        }
    }
    assert_eq!((faults, team.model.totals().calls), (Vec::new(), 0));
}

#[tokio::test]
async fn a_model_is_marked_by_what_comes_of_its_calls() {
    let model = FakeModel::start(|call| match call.user() {
        // Other steps than the typed command's, with the same scores.
        said if said.contains("ticket 9 deserves a 4") => {
            Reply::tool("set_bounds", json!({"records": ["9"], "min": 4}))
        }
        said if said.contains("22 is overrated") => {
            Reply::tool("set_example", json!({"records": ["22"], "score": 1}))
        }
        said if said.contains("cost us") => Reply::tool("show_cost", json!({})),
        said if said.contains("smarter") => {
            Reply::tool("set_distribution", json!({"shape": "uniform"}))
        }
        _ => Reply::text("Done, as you asked."),
    })
    .await;
    let report =
        Binary::with(&model).run(&["eval", "--half", "tuning", "--yes", "--json"]).await.json();
    let right = report["requests"].as_array().unwrap().iter().filter(|it| it["right"] == true);
    let right: Vec<_> = right.map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!(right, ["change", "question", "vague", "refuse", "refuse", "refuse"]);
}
