//! An answer that is erased from one of a run's boards is gone from the whole store.

use weighin::boards::SuiteTable;
use weighin::domain::Actor;
use weighin::files::Format;

use super::conversations::{first_run, with_questions};
use super::*;
use crate::support::team::assert_says;

/// The target tells a secret in its answer to q1, and the judges and the thread repeat it.
async fn after_a_leak() -> (Shop, Team) {
    let leak = json!({"reply": [{"text": "Ask the zebra."}], "debug": "zebra"});
    let shop = Shop::start_with(move |call| {
        question(call).contains("refund").then(|| Reply::raw(200, leak.clone()))
    })
    .await;
    let judge = model();
    let mut team = Team::with(move |call| match call.user().contains("zebra") {
        true if call.options().is_none() => {
            Reply::json(json!({"reason": "The zebra.", "option": "fail", "supported": false}))
        }
        _ => judge(call),
    })
    .await;
    team.agent = Agent::new(team.boards().clone().testing(targets(&shop.config()).unwrap()));
    let team = with_questions(team, 3).await;
    team.say("ana", "add rubric empathy").await;
    team.say("ana", "approve").await;
    first_run(&team).await;
    team.model_will(Reply::text("Do you mean the zebra?"));
    assert_says(&team.say("ana", "what about that one").await, &["zebra"]);
    (shop, team)
}

/// The entries of a backup that hold the secret. A backup has all that the store has.
fn traces(team: &Team) -> Vec<String> {
    let backup = team.boards().backup(&Actor::operator()).unwrap().bytes;
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(backup)).unwrap();
    let entries = std::io::read_to_string(zip.by_name("entries.jsonl").unwrap()).unwrap();
    entries.lines().filter(|entry| entry.contains("zebra")).map(str::to_owned).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_is_stored_in_many_places() {
    let traces = traces(&after_a_leak().await.1).join("\n");
    assert_says(&traces, &["/reply/", "/record/", "/facts/", "answer/", "last-words/"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_it_from_one_board_leaves_no_trace() {
    let (_shop, team) = after_a_leak().await;
    let (boards, actor, id) = (team.boards(), &Actor::operator(), &team.board());
    let run = boards.suite_run(actor, id, None).unwrap();
    boards.erase(actor, &run.rubrics[1].board, &["q1".into()]).unwrap();
    let file = boards.export_suite(actor, id, SuiteTable::Replies, None, Format::Csv).unwrap();
    let csv = String::from_utf8(file.bytes).unwrap();
    assert!(csv.contains("Delivery is free.") && !csv.contains("zebra"), "{csv}");
    assert_eq!(traces(&team), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_goes_on_neither_asks_for_an_erased_answer_again_nor_judges_it() {
    let shop = Shop::start().await;
    let team = with_questions(shop.team().await, 3).await;
    team.say("ana", "run").await;
    team.say("ana", "yes").await;
    assert_says(&team.say("ana", "accuracy: erase q3 for good").await, &["Erased 1 record"]);
    assert_says(&team.say("ana", "start").await, &["Run 1 of shop"]);
    assert_eq!(shop.asked().len(), 3);
    assert!(team.model.calls().iter().all(|call| !call.user().contains("worth double")));
}
