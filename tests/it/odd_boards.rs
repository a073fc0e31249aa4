//! Boards, evidence and model replies of awkward shapes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::binary::{Binary, scores};
use crate::support::fake_judge::{Asked, FakeJudge, fenced};
use crate::support::fake_model::Reply;
use crate::support::rest::ladder;
use crate::support::team::{Team, assert_says, tickets_csv};

async fn scored(scale: &str, texts: &[&str]) -> Vec<Option<f64>> {
    let team = Team::new().await;
    let rows = texts.iter().enumerate().map(|(at, text)| format!("{at},{text}\n")).join("");
    team.upload(
        "ana",
        &format!("score these {scale} for urgency"),
        "odd.csv",
        &format!("id,text\n{rows}"),
    )
    .await;
    assert_says(&team.say("ana", "yes").await, &["Scored (v1)"]);
    team.scores().into_values().collect()
}

async fn offline(records: usize, pairs: impl IntoIterator<Item = String>) -> Vec<Option<u64>> {
    let weighin = Binary::offline();
    weighin.write("tickets.csv", tickets_csv(records));
    weighin.write("pairs.csv", format!("a,b,verdict\n{}\n", pairs.into_iter().join("\n")));
    let line =
        "score tickets.csv --task urgency --scale 1-4 --comparisons pairs.csv --offline --json";
    scores(&weighin.run_line(line).await.json())
}

fn all_pairs(ids: std::ops::RangeInclusive<usize>) -> impl Iterator<Item = (usize, usize)> {
    ids.tuple_combinations()
}

#[tokio::test(flavor = "multi_thread")]
async fn tiny_and_uniform_boards_are_scored_by_what_their_records_say() {
    let (down, theme) = ("The site is down", "Please add a dark theme");
    assert_eq!(scored("1-4", &[down]).await, [Some(4.0)]);
    assert_eq!(scored("1-4", &[theme; 9]).await, [Some(1.0); 9]);
    let two = scored("1-4", &[down, theme]).await;
    assert!(two[0] >= Some(3.0) && two[1] <= Some(2.0), "{two:?}");
    let wide = scored("0-100", &[down, "Search is slow", theme, ""]).await;
    assert!(wide[0] > wide[1] && wide[1] > wide[2] && wide[3].is_none(), "{wide:?}");
}

#[tokio::test]
async fn separate_pieces_keep_their_order_and_an_uncompared_record_gets_no_score() {
    let scores =
        offline(17, all_pairs(1..=8).chain(all_pairs(9..=16)).map(|(a, b)| format!("{a},{b},b")))
            .await;
    assert!(scores[..8].is_sorted() && scores[0] < scores[7], "{scores:?}");
    assert_eq!((&scores[..8], scores[16]), (&scores[8..16], None));
}

#[tokio::test]
async fn listing_the_winner_first_changes_no_score() {
    let winner_first = all_pairs(1..=12).map(|(low, high)| format!("{high},{low},a"));
    let mixed = all_pairs(1..=12).sorted_by_key(|(low, high)| low * high % 7).map(|(low, high)| {
        match (low + high) % 2 {
            0 => format!("{high},{low},a"),
            _ => format!("{low},{high},b"),
        }
    });
    let scores = offline(12, winner_first).await;
    assert_eq!((scores[0], scores[11]), (Some(1), Some(4)));
    assert_eq!(scores, offline(12, mixed).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn good_values_are_kept_and_only_the_missing_one_is_asked_again() {
    let (judge, spoilt) = (FakeJudge::new(), AtomicBool::new(false));
    let team = Team::with(move |call| {
        let Some(mut answer) = judge.answer(call) else { return Reply::refusal() };
        if Asked::of(call) == Some(Asked::Reading)
            && call.user().contains("Account 7.")
            && !spoilt.swap(true, Relaxed)
        {
            let values = answer["values"].as_object_mut().unwrap();
            values.remove("Service Down").unwrap();
            values.insert("Unknown".into(), true.into());
            return Reply::text(
                answer.to_string().replace("\"Unknown\"", "\"Degraded\":false,\"Unknown\""),
            );
        }
        Reply::json(answer)
    })
    .await;
    team.score_tickets(&tickets_csv(21)).await;
    let calls = team.model.calls();
    let mut readings = calls.iter().filter(|call| {
        Asked::of(call) == Some(Asked::Reading) && call.user().contains("Account 7.")
    });
    assert_eq!(
        readings.nth(1).unwrap().schema()["properties"]["values"]["required"],
        json!(["Service Down"])
    );
    assert!(!team.say("ana", "why 7").await.contains("not Service Down"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_record_is_missing_evidence_and_not_a_loser() {
    let judge = FakeJudge::new();
    let team = Team::with(move |call| {
        judge
            .reply(call)
            .filter(|_| !call.user().contains("Account 7."))
            .unwrap_or_else(Reply::refusal)
    })
    .await;
    assert_says(
        &team.score_tickets(&tickets_csv(21)).await,
        &["1 record unscored", "no usable answer", "refused"],
    );
    assert_eq!((team.scores()["7"], team.score("14")), (None, 4.0));
}

#[tokio::test]
async fn records_that_fit_alone_but_not_together_are_read_whole() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model).configured("[models.fake]\ncontext_tokens = 4000");
    let long = format!("{}The site is down.", "We write at some length. ".repeat(350));
    weighin.write("tickets.csv", format!("{}15,free,{long}\n", tickets_csv(14)));
    let ran = weighin
        .run(&["score", "tickets.csv", "--task", "urgency", "--scale", "1-4", "--yes", "--json"])
        .await;
    assert_says(&ran.stderr, &["read whole and scored without comparisons: record 15"]);
    assert!(ran.json()["scores"][14]["score"].as_u64() >= Some(3));
    let calls = model.calls();
    let judged = calls.iter().filter(|call| Asked::of(call) != Some(Asked::Descriptions));
    let seen = judged
        .flat_map(|call| fenced(call.user(), "record"))
        .filter(|text| text.starts_with("We write"));
    assert_eq!(seen.collect_vec(), [long]);
}

#[tokio::test]
async fn a_scale_or_a_condition_past_its_limit_is_refused_with_the_limit() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let refusal = async |path: &str, body: Value| {
        let (status, problem) = server.rest.call(Method::POST, path, Some(body)).await;
        assert!((400..500).contains(&status), "{status} {problem}");
        problem["detail"].to_string()
    };
    let mut wide = ladder(4);
    wide["scale"] = json!({"min": 0, "max": 4_000_000_000_u64});
    assert_says(&refusal("/v1/boards", wide).await, &["101"]);
    let board = server.rest.scored_board(ladder(4)).await;
    let tests = vec![json!({"field": "length", "op": ">", "value": 1}); 10_000];
    let bounds = json!({"actions": [{"action": "set_bounds", "where": [tests], "max": 2}]});
    assert_says(&refusal(&format!("{board}/plans"), bounds).await, &["at most 30"]);
}
