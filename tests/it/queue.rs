//! A support queue: tickets arrive all day, and the urgent ones reach the channel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};
use weighin::agent::Reply;
use weighin::domain::Actor;
use weighin::files::Table;

use crate::support::binary::Binary;
use crate::support::fake_judge::{FakeJudge, tickets};
use crate::support::fake_model;
use crate::support::team::{PATIENCE, Team, assert_says, member, message, words};

const OUTAGE: &str = "The site is down for everyone";

async fn queue(team: Team) -> Team {
    let said = team.say("ana", "start a queue scoring tickets 1-4 for urgency, $2 a day").await;
    assert_says(
        &said,
        &["with no records yet", "Scale 1-4. Task: scoring tickets for urgency\n", "$2.00 a day"],
    );
    team
}

/// A ticket system posts tickets. Returns what the channel is told.
async fn post<I: AsRef<str>, T: AsRef<str>>(team: &Team, tickets: &[(I, T)]) -> Vec<Reply> {
    let row = |(id, text): &(I, T)| json!({"id": id.as_ref(), "text": text.as_ref()});
    let rows = tickets.iter().map(|it| serde_json::value::to_raw_value(&row(it)).unwrap());
    let table = Table::from_json("records", &rows.collect_vec()).unwrap();
    team.boards().add_records(&Actor::operator(), &team.board(), table).unwrap();
    news(team).await
}

async fn news(team: &Team) -> Vec<Reply> {
    let ana = member("ana");
    team.boards().wait_until_idle(&ana, &team.board()).await.unwrap();
    team.agent.news(&ana, ana.place.as_ref().unwrap()).await.unwrap()
}

/// All that the channel is told, until it is told this.
async fn news_until(team: &Team, phrase: &str) -> String {
    let listening = async {
        let mut said = String::new();
        while !said.contains(phrase) {
            tokio::time::sleep(Duration::from_millis(50)).await;
            said += &words(&news(team).await);
        }
        said
    };
    tokio::time::timeout(PATIENCE, listening).await.expect(phrase)
}

#[tokio::test(flavor = "multi_thread")]
async fn an_empty_board_posts_each_urgent_ticket_once_with_its_reason() {
    let team = queue(Team::new().await).await;
    assert_says(&team.say("ana", "budget").await, &["$2.00"]);
    assert_says(&team.say("ben", "watch score >= 4 <@&123>").await, &["Watch 1", "<@&123>"]);

    assert_eq!(post(&team, &[("T-1", "Please add a dark theme")]).await, []);
    let [alert] = &post(&team, &[("T-2", OUTAGE)]).await[..] else { panic!("one alert") };
    assert_says(
        &alert.text,
        &["#T-2 scores 4", OUTAGE, "stands out in this record is Service Down"],
    );
    assert_eq!(alert.mention.as_deref(), Some("<@&123>"));
    assert_eq!(team.model.totals().calls, 2);

    // Neither a repeat, an edit nor a restart announces it again.
    assert_eq!(post(&team, &[("T-2", OUTAGE)]).await, []);
    let team = team.restart().await;
    assert_eq!(post(&team, &[("T-2", "The site is still down for everyone")]).await, []);
    assert_says(&words(&post(&team, &[("T-1", OUTAGE)]).await), &["#T-1 scores 4"]);
    assert_eq!(team.scores().len(), 2);

    assert_says(&team.say("cy", "unwatch").await, &["takes an approver"]);
    assert_says(&team.say("ben", "unwatch").await, &["Watch 1 has ended"]);
    assert_eq!(post(&team, &[("T-3", OUTAGE)]).await, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queue_proposes_to_learn_its_criteria_and_moves_nobody_unasked() {
    let team = queue(Team::new().await).await;
    let all = tickets(64);
    assert_eq!(post(&team, &all[..29]).await, []);
    let before = team.scores();
    let said = words(&post(&team, &all[29..30]).await);
    assert_says(&said, &["30 records have come", "learn the criteria", "Plan 1 needs the model"]);

    // After a no, it waits until the arrivals have doubled.
    assert_says(&team.say("ana", "no").await, &["Plan 1 rejected"]);
    assert_eq!(post(&team, &all[30..59]).await, []);
    assert_says(&words(&post(&team, &all[59..60]).await), &["60 records have come"]);
    assert_says(&team.say("ana", "yes").await, &["Plan 2, on v1"]);
    assert_eq!(post(&team, &all[60..62]).await, []);
    assert!(before.iter().all(|(id, score)| team.scores()[id] == *score));

    assert_says(&team.say("ana", "approve 2").await, &["applied as v2"]);
    assert_says(&team.say("ana", "criteria").await, &["Service Down"]);
    let (fitted, calls) = (team.scores(), team.model.totals().calls);
    assert!(fitted.values().all(Option::is_some), "{fitted:?}");
    post(&team, &[("new", OUTAGE)]).await;
    assert_eq!((team.score("new"), team.model.totals().calls - calls), (4.0, 7));
    assert!(fitted.iter().all(|(id, score)| team.scores()[id] == *score));
    assert_says(&team.say("ana", "why new").await, &["comparison", "Service Down"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_quota_demotes_no_arrival_and_a_rebalance_is_proposed() {
    let team = Team::with_scored_tickets(21).await;
    team.say("ana", "quota 4 at most 2").await;
    team.say("ana", "approve").await;
    team.say("ana", "pin 1 2 only").await;
    let before = team.scores();

    let arrivals = [("new", "Outage: the whole site is down for everyone, and we have a deadline")];
    let said = words(&post(&team, &arrivals).await);
    assert_says(&said, &["no longer meet action 1", "Plan 3"]);
    assert_eq!(team.score("new"), 4.0);
    assert!(before.iter().all(|(id, score)| team.scores()[id] == *score));
    assert!(
        team.boards().open_plans(&member("ana"), &team.board()).unwrap().iter().all(|it| !it.stale)
    );

    assert_says(&team.say("ana", "approve 3").await, &["applied as v3"]);
    assert!(team.scores().values().filter(|score| **score == Some(4.0)).count() <= 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_channel_hears_once_that_the_model_is_down_and_scoring_resumes_by_itself() {
    let down = Arc::new(AtomicBool::new(true));
    let (judge, is_down) = (FakeJudge::new(), down.clone());
    let team = queue(
        Team::with(move |call| match is_down.load(Ordering::SeqCst) {
            true => fake_model::Reply::status(503),
            false => judge.reply(call).unwrap(),
        })
        .await,
    )
    .await;
    team.say("ana", "watch score >= 4 mention @oncall").await;

    let [told] = &post(&team, &[("1", OUTAGE)]).await[..] else { panic!("one notice") };
    assert_says(&told.text, &["not being scored", "Waiting: 1 record", "keep trying"]);
    assert_eq!(told.mention.as_deref(), Some("@oncall"));
    let tried = team.model.totals().calls;
    assert_eq!(post(&team, &[("2", "A typo")]).await, []);

    let team = team.restart().await;
    while team.model.totals().calls == tried {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert_eq!(news(&team).await, []);
    down.store(false, Ordering::SeqCst);
    assert_says(&news_until(&team, "#1 scores 4").await, &["The model is back"]);
    assert_eq!(team.score("2"), 1.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_budget_holds_and_raising_it_scores_what_waited() {
    let team = queue(Team::new().await).await;
    assert_says(&team.say("ben", "budget 3000 tokens").await, &["takes an approver"]);
    team.say("ana", "budget 3000 tokens a day").await;
    team.say("ana", "watch score >= 4").await;

    let said = words(&post(&team, &tickets(25)).await);
    assert_says(&said, &["daily budget of 3000 tokens has run out", "25 records", "day changes"]);
    let totals = team.model.totals();
    assert!((1..=3000).contains(&(totals.input_tokens + totals.output_tokens)), "{totals:?}");

    assert_says(&team.say("ana", "budget $5").await, &["There is budget again", "#7 scores 4"]);
    assert!(team.scores().values().all(Option::is_some));
    assert_eq!(team.model.totals().calls, 25, "what was paid for is not asked again");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_channel_hears_of_a_ticket_that_gets_no_score() {
    let judge = FakeJudge::new();
    let team = Team::with(move |call| match call.user().contains("unspeakable") {
        true => fake_model::Reply::refusal(),
        false => judge.reply(call).unwrap(),
    });
    let team = queue(team.await).await;
    let said = words(&post(&team, &[("1", "Something unspeakable"), ("2", ""), ("3", "Hi")]).await);
    assert_says(&said, &["#1 has no score", "usable answer", "#2 has no score", "It has no text"]);
    assert!(!said.contains("#3"), "{said}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_watch_follows_steering_and_says_when_it_can_no_longer_work() {
    let team = Team::with_scored_tickets(21).await;
    assert_says(&team.say("ana", "watch score >= 9").await, &["1-4"]);
    assert_says(&team.say("ana", "watch score >= 4").await, &["Matching already"]);
    team.say("ana", "watch where Billing Question").await;

    team.say("ana", "pin 1 4 only").await;
    let said = team.say("ana", "approve").await;
    assert_says(&said, &["Watch 1 (score >= 4):\n#1 scores 4", "Action 1"]);
    assert_eq!(said.matches(" scores 4").count(), 1, "{said}");

    team.say("ana", "remove criterion Billing Question").await;
    assert_says(&team.say("ana", "approve").await, &["Watch 2 has ended"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_can_only_suggest_to_spend_ping_or_erase() {
    let team = queue(Team::new().await).await;
    post(&team, &tickets(3)).await;
    let urgent = json!([[{"field": "score", "op": ">=", "value": 4}]]);

    team.model_will(fake_model::Reply::tool("watch", json!({"where": urgent})));
    assert_says(&team.say("ana", "watch for the really urgent ones").await, &["Watch 1"]);
    team.model_will(fake_model::Reply::tool("watch", json!({"where": urgent, "mention": "<@&9>"})));
    let asked = team.send(message("ana", "and wake <@&9> up for those")).await;
    assert_says(&team.say("ana", &asked[0].buttons[0].command).await, &["Watch 1", "<@&9>"]);

    team.model_will(fake_model::Reply::tool("set_budget", json!({"dollars": 7.5})));
    assert_says(&team.say("ana", "we can afford 7.50 daily").await, &["$7.50 a day"]);
    assert_eq!(
        team.boards().budget(&member("ana"), &team.board()).unwrap().daily.dollars,
        Some(2.0)
    );
    assert_says(&team.say("ana", "yes").await, &["Daily budget", "$7.50"]);

    team.model_will(fake_model::Reply::tool("archive", json!({"records": ["1"]})));
    team.say("ana", "the first one is closed").await;
    assert_says(&team.say("ana", "ok").await, &["Archived 1 record"]);

    team.model_will(fake_model::Reply::tool("erase", json!({"records": ["2"]})));
    let asked = team.send(message("ana", "customer 2 wants to be forgotten")).await;
    team.say("ana", "yes").await;
    assert_eq!(team.scores().keys().collect_vec(), ["2", "3"]);
    assert_says(&team.say("ben", &asked[0].buttons[0].command).await, &["takes an approver"]);
    assert_says(&team.say("ana", &asked[0].buttons[0].command).await, &["Erased 1 record"]);
    assert_eq!(team.scores().keys().collect_vec(), ["3"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_ticket_system_runs_a_queue_over_rest() {
    let model = FakeJudge::new().start().await;
    let binary = Binary::with(&model);
    let server = binary.serve().await;
    let rest = &server.rest;
    let new =
        json!({"task": "Urgency", "scale": {"min": 1, "max": 4}, "daily_budget": {"dollars": 2}});
    let board = rest.scored_board(new).await;
    let at = |path: &str| format!("{board}/{path}");
    let urgent = json!({"where": [[{"field": "score", "op": ">=", "value": 4}]]});
    assert_eq!(rest.post(&at("watches"), urgent).await["number"], 1);

    // The first batch settles the columns.
    let ticket =
        |id: u32, body| json!({"id": id, "subject": "Help", "body": body, "priority": "low"});
    let records = json!({"records": [ticket(1, OUTAGE), ticket(2, "A typo on the help page")]});
    let added = rest.post(&at("records?wait=true"), records).await;
    let scores = added["scores"].as_array().unwrap();
    assert_eq!(scores.iter().map(|it| &it["score"]).collect_vec(), [4, 1]);
    assert!(scores.iter().all(|it| it["rule"].is_number()), "{added}");
    assert_says(added["notes"][0].as_str().unwrap(), &["reading \"subject\" and \"body\""]);
    let replaced =
        rest.post(&at("records?wait=true"), json!({"records": [ticket(2, OUTAGE)]})).await;
    assert_eq!((&replaced["replaced"], &replaced["scores"][0]["score"]), (&json!(1), &json!(4)));

    let put = async |body: Value| rest.call(Method::PUT, &at("budget"), Some(body)).await;
    assert_eq!(put(json!({"dollars": -1})).await.1["code"], "invalid_request");
    assert_eq!(put(json!({"tokens": 1})).await.1["daily"]["tokens"], 1);
    let held = rest.post(&at("records?wait=true"), json!({"records": [ticket(3, "Slow")]})).await;
    assert_eq!(held["scores"][0]["score"], Value::Null);
    assert_eq!(rest.get(&board).await["jobs"][0]["hold"]["until"], "budget");
    assert_eq!(rest.get(&at("budget")).await["waiting"], 1);

    rest.post(&at("archive"), json!({"records": ["1"]})).await;
    assert_eq!(rest.get(&board).await["records"], 2);
    for (path, status) in [("records/1", 204), ("records/1", 404), ("watches/1", 204)] {
        assert_eq!(rest.call(Method::DELETE, &at(path), None).await.0, status, "{path}");
    }
    assert_eq!(rest.get(&at("watches")).await["watches"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_runs_a_queue() {
    let model = FakeJudge::new().start().await;
    let binary = Binary::with(&model);
    let start = ["chat", "--task", "Urgency", "--scale", "1-4", "--daily-budget", "2"];
    let started = binary.run_typing(&start, "watch score >= 4\nbudget\n").await;
    assert_says(&started.stdout, &["with no records yet", "Watch 1", "$2.00"]);
    let boards = binary.run(&["boards", "--json"]).await.json();
    let board = boards["boards"][0]["id"].as_str().unwrap();

    binary.write("today.csv", format!("id,text\nT-1,{OUTAGE}\nT-2,A typo\n"));
    let added = binary.run(&["add", board, "today.csv", "--json"]).await.json();
    assert_eq!([&added["scores"][0]["score"], &added["scores"][1]["score"]], [4, 1]);
    assert!(binary.run(&["erase", board, "--records", "T-1", "--yes"]).await.succeeded);
    let export = binary.run(&["export", board]).await.stdout;
    assert!(export.contains("T-2") && !export.contains("T-1"), "{export}");

    binary.write("later.csv", format!("id,text\nT-3,{OUTAGE}\n"));
    let typed = "add later.csv\nbudget 1 tokens\n";
    assert_says(&binary.run_typing(&["chat"], typed).await.stdout, &["#T-3 scores 4"]);
    binary.write("later.csv", "id,text\nT-4,Slow\n");
    let held = binary.run(&["add", board, "later.csv"]).await;
    assert!(!held.succeeded);
    assert_says(&held.stderr, &["the records are stored, but", "budget"]);
}
