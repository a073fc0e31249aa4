//! Erasing leaves nothing that the store can still read.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;
use tokio::task::block_in_place;
use weighin::domain::Actor;
use weighin::files::Upload;

use crate::support::fake_judge::{Asked, FakeJudge};
use crate::support::fake_model::{Call, Reply};
use crate::support::team::{PATIENCE, Team, assert_says, member, tickets_csv};

/// In the id, the text, a label's note and whatever a model says about the record.
const SECRET: &str = "zebra";

/// A judge that repeats the secret wherever it has seen it.
async fn gossiping_team() -> Team {
    let judge = FakeJudge::new();
    Team::with(move |call: &Call| {
        let mut answer = judge.answer(call).unwrap();
        if call.user().contains(SECRET) && answer.get("reason").is_some() {
            answer["reason"] = json!(format!("The {SECRET} decides it."));
        } else if Asked::of(call) == Some(Asked::Descriptions) {
            let text = answer.to_string().replace("The summary", &format!("The {SECRET}"));
            answer = serde_json::from_str(&text).unwrap();
        }
        Reply::json(answer)
    })
    .await
}

async fn board_with_a_secret() -> Team {
    let team = gossiping_team().await;
    let file = tickets_csv(20) + "zebra-1,free,The site is slow for the zebra\n";
    team.score_tickets(&file).await;
    team.say("ana", "watch score >= 4").await;
    team.upload(
        "ana",
        "add",
        "more.csv",
        "id,body\nzebra-1,The site is down for everyone: zebra\n",
    )
    .await;
    for message in ["label zebra-1 2 a zebra", "pin zebra-1 1", "approve", "pin zebra-1 3"] {
        team.say("ana", message).await;
    }
    team.model_will(Reply::text("Do you mean the zebra?"));
    assert_says(&team.say("ana", "what about that one").await, &[SECRET]);
    team
}

/// The keys and files that hold the secret, once the team has let go of its store.
async fn traces(team: Team) -> Vec<String> {
    let Team { agent, folder, .. } = team;
    agent.boards().stop().await;
    drop(agent);
    let started = std::time::Instant::now();
    let store = loop {
        match sled::open(folder.path().join("store")) {
            Ok(store) => break store,
            Err(error) => assert!(started.elapsed() < PATIENCE, "{error}"),
        }
    };
    let entries = store.iter().map(Result::unwrap).map(|(key, value)| [key, value].concat());
    let entries = entries.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let holding = entries.filter(|entry| entry.contains(SECRET));
    let holding = holding.map(|entry| entry.chars().take(80).collect());
    holding.chain(stashes(folder.path())).collect()
}

fn stashes(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder.join("uploads")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path().display().to_string()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_archived_record_is_still_stored_in_many_places() {
    let team = board_with_a_secret().await;
    team.boards().archive(&Actor::operator(), &team.board(), &["zebra-1".into()]).unwrap();
    let traces = traces(team).await.join("\n");
    let shelves =
        "/record/ /facts/ /labels/ /plan/ /outcome/ /notice/ /description/ answer/ last-words/";
    assert_says(&traces, &shelves.split(' ').collect_vec());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_record_leaves_no_trace_and_moves_nobody() {
    let team = board_with_a_secret().await;
    let mut scores = team.scores();
    // As over REST, where no message ends the conversation's open question.
    team.boards().erase(&Actor::operator(), &team.board(), &["zebra-1".into()]).unwrap();
    scores.remove("zebra-1");
    assert_eq!(team.scores(), scores);
    assert_eq!(traces(team).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_board_works_on_after_an_erasure() {
    let team = board_with_a_secret().await;
    assert_says(&team.say("ana", "erase zebra-1").await, &["cannot be undone"]);
    assert_says(&team.say("ana", "erase zebra-1 for good").await, &["Erased 1 record"]);
    let (team, mut said) = (team.restart().await, String::new());
    let scores = team.scores();
    for message in ["history", "actions", "diff", "plans", "why 7", "rules", "labels", "export"] {
        said += &team.say("ana", message).await;
    }
    assert!(!said.contains(SECRET), "{said}");
    assert_says(&team.say("ana", "pin 1 2 only").await, &["1 score changes"]);
    assert_eq!(team.scores(), scores);
    assert_says(&team.say("ana", "refit").await, &["Plan 4, on v2"]);

    // Its id is free, and no earlier pin clings to it.
    let file = "id,body\nzebra-1,Outage: all is down for everyone\n";
    assert_says(&team.upload("ana", "add", "more.csv", file).await, &["#zebra-1 scores 4"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_twin_keeps_its_text_and_its_evidence() {
    let team = Team::new().await;
    let file = tickets_csv(8) + "a,free,The site is down\nb,free,The site is down\n";
    team.score_tickets(&file).await;
    team.say("ana", "erase a for good").await;
    assert_says(&team.say("ana", "why b").await, &["The site is down", "Won"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_owner_erases_a_board_from_chat() {
    let team = board_with_a_secret().await;
    assert_says(&team.say("ana", "erase board").await, &["erase board for good"]);
    assert_says(&team.say("ben", "erase board for good").await, &["takes an approver"]);
    assert_says(&team.say("ana", "erase board for good").await, &["The board is erased"]);
    assert_says(&team.say("ana", "scores").await, &["Send me a file"]);
    assert_eq!(traces(team).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_that_waits_for_a_yes_goes_with_its_board() {
    let team = Team::new().await;
    let file = "id,body\n1,A zebra\n2,Two zebras\n";
    team.upload("ana", "score these 1-4 for urgency", "tickets.csv", file).await;
    assert_says(&team.say("ana", "scale 1-5").await, &["Scale 1-5"]);
    assert_eq!(stashes(team.folder.path()).len(), 1);
    team.boards().delete(&Actor::operator(), &team.board()).unwrap();
    assert_says(&team.say("ana", "yes").await, &["Send me a file"]);
    assert_eq!(traces(team).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_that_comes_after_the_erasure_is_not_kept() {
    let (asked, was_asked) = std::sync::mpsc::channel();
    let (release, released) = std::sync::mpsc::channel::<()>();
    let (judge, released) = (FakeJudge::new(), std::sync::Mutex::new(released));
    let team = Team::with(move |call| {
        let mut answer = judge.answer(call).unwrap();
        answer["reason"] = json!(format!("The {SECRET} decides it."));
        asked.send(()).unwrap();
        _ = block_in_place(|| released.lock().unwrap().recv());
        Reply::json(answer)
    })
    .await;
    team.say("ana", "queue 1-4 for urgency").await;
    let (boards, actor, id) = (team.boards(), &Actor::operator(), &team.board());
    boards.add_uploads(actor, id, &[Upload::new("a.csv", "id,text\n1,A zebra\n")]).unwrap();
    block_in_place(|| was_asked.recv_timeout(PATIENCE)).unwrap();
    boards.erase(actor, id, &["1".into()]).unwrap();
    drop(release);
    boards.wait_until_idle(actor, id).await.unwrap();
    assert!(boards.overview(actor, id).unwrap().jobs.is_empty());
    assert_eq!(traces(team).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_that_made_no_board_goes_when_its_conversation_moves_on() {
    let team = Team::with_scored_tickets(3).await;
    let (ana, board, file) = (Actor::operator(), team.board(), "id,body\n1,A zebra\n");
    let place = member("ana").place.unwrap();
    team.agent.leave(&ana, &place).await.unwrap();
    assert_says(&team.upload("ana", "", "a.csv", file).await, &["What should I score"]);
    team.agent.introduce(&ana, &place, &board).await.unwrap();
    assert_eq!(stashes(team.folder.path()), [""; 0]);

    team.agent.leave(&ana, &place).await.unwrap();
    team.upload("ana", "score these 1-4 for urgency", "a.csv", &tickets_csv(3)).await;
    let asked = team.upload("ana", "add these, by our rubric", "b.csv", file).await;
    assert_says(&asked, &["Send the rubric"]);
    team.boards().delete(&ana, &team.board()).unwrap();
    team.agent.leave(&ana, &place).await.unwrap();
    assert_eq!(stashes(team.folder.path()), [""; 0]);
}
