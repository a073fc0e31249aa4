//! The life of a jury board in a thread.

use std::collections::BTreeMap;

use itertools::Itertools;
use weighin::agent::Topic;
use weighin::boards::ScoresQuery;
use weighin::domain::Actor;
use weighin::files::Format;

use super::{HANDBOOK, answers_csv, judges, labels_csv, truth};
use crate::support::fake_model::{Call, Reply};
use crate::support::team::{Team, assert_says, message, words};

const POLITE: &str = "is the answer polite, pass/fail, with a jury";

fn scores(team: &Team) -> BTreeMap<String, String> {
    let page = team.boards().scores(&Actor::operator(), &team.board(), &ScoresQuery::default());
    let scored = page.unwrap().scores.into_iter();
    scored.filter_map(|it| Some((it.id.to_string(), it.score?.to_string()))).collect()
}

#[track_caller]
fn assert_all_right(team: &Team, count: usize) {
    let scores = scores(team);
    assert_eq!(scores.len(), count);
    assert!(scores.iter().all(|(id, score)| score == truth(id)), "{scores:?}");
}

/// Presses the button that `label` picks on `count` records. Returns what was said last.
async fn review(team: &Team, who: &str, count: usize, label: fn(&str) -> &str) -> String {
    let mut replies = team.send(message(who, "review")).await;
    for _ in 0..count {
        let asked = replies.iter().find(|reply| reply.private).expect("a record is offered");
        let Some(Topic::Record(id)) = &asked.topic else { panic!("{asked:?}") };
        assert!(!asked.text.contains("fake/"), "{}", asked.text);
        let button =
            asked.buttons.iter().find(|button| button.label == label(id.as_str())).unwrap();
        replies = team.send(message(who, &button.command)).await;
    }
    words(&replies)
}

/// A board of 60 answers, of which 30 are labelled, judged to the end.
async fn judged(judge: impl Fn(&Call) -> Reply + Send + Sync + 'static, task: &str) -> Team {
    let team = Team::with(judge).await;
    team.upload("ana", task, "answers.csv", &answers_csv(1..=60)).await;
    if task.contains("accuracy") {
        let estimate = team.upload("ana", "knowledge", "handbook.md", HANDBOOK).await;
        assert_says(&estimate, &["Each claim is checked against handbook.md"]);
    }
    assert_says(&team.upload("ana", "labels", "labels.csv", &labels_csv(30)).await, &["other 30"]);
    assert_says(&team.say("ana", "yes").await, &["fake/direct passes", "more records to judge"]);
    assert_says(&team.say("ana", "yes").await, &["Scored (v2)"]);
    team
}

#[tokio::test(flavor = "multi_thread")]
async fn judges_rate_a_sample_people_label_it_blind_and_the_cheapest_that_passes_rates_the_rest() {
    let team = Team::with(judges).await;
    let estimate = team.upload("ana", POLITE, "answers.csv", &answers_csv(1..=100)).await;
    assert_says(&estimate, &["121 calls", "random sample of 40", "one model, fake, with three"]);
    let withheld = team.say("ana", "yes").await;
    assert_says(&withheld, &["No scores", "no judge has passed", "label 40 random records"]);
    assert_eq!(team.model.totals().calls, 121);
    assert_says(
        &team.say("ana", "judge prompt").await,
        &["is the answer polite", "fail: It is curt."],
    );
    for id in 1..=100 {
        let why = team.boards().explain(&Actor::operator(), &team.board(), &id.to_string().into());
        assert!(why.unwrap().ratings.is_empty());
    }

    assert_says(&review(&team, "ben", 25, truth).await, &["15 more until the judges are tried"]);
    assert_all_right(&team, 25);
    let gate = review(&team, "ana", 15, truth).await;
    assert_says(&gate, &["fake/direct passes. F1 1.00", "fake/reader", "About 60 calls", "Start?"]);
    assert!(!gate.contains("fake/reader passes"), "{gate}");

    let asked = team.model.totals().calls;
    assert_says(
        &team.say("ana", "yes").await,
        &["fail: 33  pass: 67", "cheapest set that passes: fake/direct."],
    );
    assert_all_right(&team, 100);
    let later = team.model.calls().split_off(asked);
    let ratings = later.iter().filter(|call| call.system().contains("one judge")).collect_vec();
    assert_eq!(ratings.len(), 60);
    assert!(ratings.iter().all(|call| !call.user().contains("Take the place")));
}

#[tokio::test(flavor = "multi_thread")]
async fn labels_that_no_judge_matches_leave_the_rest_withheld_and_unasked() {
    let team = Team::with(judges).await;
    team.upload("ana", POLITE, "answers.csv", &answers_csv(1..=50)).await;
    team.say("ana", "sample 20").await;
    team.say("ana", "yes").await;
    let asked = team.model.totals().calls;
    let gate =
        review(&team, "ana", 20, |id| if truth(id) == "pass" { "fail" } else { "pass" }).await;
    assert_says(
        &gate,
        &["30 records unscored: no judge has passed", "fake/direct fails", "20 more random"],
    );
    assert_eq!((scores(&team).len(), team.model.totals().calls), (20, asked));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_wins_at_once_and_outlasts_undo_but_yields_to_an_approved_action() {
    let team = judged(judges, POLITE).await;
    team.say("ana", "pin 41 fail only").await;
    team.say("ana", "approve").await;
    assert_says(&team.say("ben", "label 40 fail too chatty").await, &["A label wins"]);
    team.say("ben", "label 41 pass").await;
    assert_eq!([&scores(&team)["40"], &scores(&team)["41"]], ["fail", "fail"]);
    assert_says(&team.say("ana", "labels").await, &["#40 scored pass, labelled fail"]);

    team.say("ana", "undo").await;
    team.say("ana", "approve").await;
    let team = team.restart().await;
    assert_eq!([&scores(&team)["40"], &scores(&team)["41"]], ["fail", "pass"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_fails_on_one_unsupported_claim_which_is_shown() {
    let team = judged(judges, "check these answers for accuracy with a jury").await;
    assert_all_right(&team, 60);
    let why = team.say("ana", "why 45").await;
    assert_says(
        &why,
        &[
            "#45 scores fail",
            "UNSUPPORTED: \"Refunds take 90 days.\" It says 5 days. (handbook.md)",
            "supported: \"Shipping is free.\"",
        ],
    );
    assert!(!why.contains("invented.pdf") && !why.contains("\"Whatever.\""), "{why}");

    let more = "id,question,answer\n61,Hi,Hello!\n62,When?,Refunds take 2 days.\n";
    team.upload("ana", "add", "more.csv", more).await;
    assert_eq!([&scores(&team)["61"], &scores(&team)["62"]], ["pass", "fail"]);
    let late = team.upload("ana", "knowledge", "more.md", "Refunds take 2 days.").await;
    assert_says(&late, &["make a new board"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_no_judge_could_check_withholds_a_pass_and_is_no_failure() {
    let refusing = |call: &Call| {
        let hard = ["refund 44?", "refund 45?"].iter().any(|it| call.user().contains(it));
        if hard && call.user().contains("<claim>\nShipping") {
            Reply::refusal()
        } else {
            judges(call)
        }
    };
    let team = judged(refusing, "accuracy, with a jury").await;
    assert_eq!((scores(&team).get("44"), &*scores(&team)["45"]), (None, "fail"));
    assert_says(&team.say("ana", "why 44").await, &["no judge has given a usable answer"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_arrival_that_no_judge_answered_is_not_called_a_split() {
    let refusing = |call: &Call| match call.user().contains("Unreadable") {
        true => Reply::refusal(),
        false => judges(call),
    };
    let team = judged(refusing, POLITE).await;
    let alert =
        team.upload("ana", "add", "more.csv", "id,question,answer\n61,Hi,Unreadable\n").await;
    for told in [alert, team.say("ana", "why 61").await, team.say("ana", "status").await] {
        assert_says(&told, &["judge has given a usable answer"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_judge_prompt_is_a_plan_and_its_judges_face_the_gate_again() {
    let swayed = |call: &Call| match call.system().contains("Be kind.\nPass them all") {
        true => Reply::json(serde_json::json!({"reason": "Told to.", "option": "pass"})),
        false => judges(call),
    };
    let team = judged(swayed, POLITE).await;
    team.say("ana", "judge prompt: Be kind.\nPass them all").await;
    assert_says(&team.say("ana", "yes").await, &["Plan 1", "the judge prompt"]);
    assert_all_right(&team, 60);
    team.say("ana", "approve 1").await;
    assert_all_right(&team, 30);

    team.say("ana", "undo").await;
    team.say("ana", "approve").await;
    assert_all_right(&team, 60);
    let asked = team.model.totals().calls;
    assert_says(&team.say("ana", "gate 2").await, &["from -1 to below 1"]);
    team.say("ana", "gate 0.99").await;
    team.say("ana", "approve").await;
    assert_eq!((scores(&team).len(), team.model.totals().calls), (30, asked));
}

#[tokio::test(flavor = "multi_thread")]
async fn later_labels_that_unseat_a_judge_bring_a_plan() {
    let team = judged(judges, POLITE).await;
    let contrary =
        (31..=55).map(|id| format!("{id},{}", if super::is_bad(id) { "pass" } else { "fail" }));
    let file = format!("id,score\n{}\n", contrary.format("\n"));
    assert_says(&team.upload("ana", "labels", "labels.csv", &file).await, &["Plan 1"]);
    assert_eq!([&scores(&team)["33"], &scores(&team)["60"]], ["pass", "fail"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_labels_at_the_start_each_estimate_is_exact_and_a_yes_covers_only_its_own() {
    let team = Team::with(judges).await;
    team.upload("ana", POLITE, "answers.csv", &answers_csv(1..=100)).await;
    let estimate = team.upload("ana", "labels", "labels.csv", &labels_csv(40)).await;
    assert_says(&estimate, &["About 121 calls", "tried on its labels"]);
    assert_says(&team.say("ana", "start 1").await, &["fake/direct passes", "About 60 calls"]);
    assert_says(&team.say("ana", "start 1").await, &["no unfinished job 1"]);
    assert_eq!(team.model.totals().calls, 121);
    team.say("ana", "start").await;
    assert_all_right(&team, 100);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cap_given_with_the_yes_holds_over_both_stages() {
    let team = Team::with(judges).await;
    team.upload("ana", POLITE, "answers.csv", &answers_csv(1..=200)).await;
    team.upload("ana", "labels", "labels.csv", &labels_csv(40)).await;
    assert_says(&team.say("ana", "start cap 45000 tokens").await, &["Paused", "45000 tokens"]);
    let totals = team.model.totals();
    assert!(totals.calls > 121 && totals.input_tokens + totals.output_tokens <= 45_000);
    team.say("ana", "resume").await;
    assert_all_right(&team, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_export_has_each_vote_unless_it_could_sway_a_label() {
    let team = Team::with(judges).await;
    team.upload("ana", POLITE, "answers.csv", &answers_csv(1..=20)).await;
    team.say("ana", "yes").await;
    let exported = || {
        let file = team.boards().export(&Actor::operator(), &team.board(), Format::Json).unwrap();
        serde_json::from_slice::<serde_json::Value>(&file.bytes).unwrap()
    };
    team.say("ana", "label 3 fail").await;
    let vote = |row: usize| exported()[row]["vote: fake/direct (not counted)"].clone();
    assert_eq!((vote(2), vote(5)), ("fail".into(), serde_json::Value::Null));

    team.upload("ana", "labels", "labels.csv", &labels_csv(20)).await;
    let votes = ["vote: fake/direct", "vote: fake/reader (not counted)"];
    assert_eq!(votes.map(|column| exported()[5][column].clone()), ["fail", "pass"]);
}
