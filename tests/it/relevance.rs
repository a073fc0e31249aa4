//! Search relevance: one file holds passages for many queries, each judged against its own.

use itertools::Itertools;
use serde_json::{Value, json};
use weighin::domain::Actor;
use weighin::files::Format;

use crate::support::binary::Binary;
use crate::support::fake_judge::{Asked, FakeJudge, fenced};
use crate::support::fake_model::FakeModel;
use crate::support::team::{Team, assert_says};

const QUERIES: &str =
    "search,query\nq1,how do bees see\nq2,why is the sky blue\nq3,who built Petra\n";
const GRADES: [&str; 4] = ["unrelated", "related", "useful", "perfect"];

/// Later passages of one grade are a shade better, so that even a poor group has an order.
fn judge() -> FakeJudge {
    FakeJudge::with(|text: &str| {
        let grade = GRADES.iter().position(|grade| text.split(' ').any(|word| word == *grade));
        let place: f64 = text.rsplit(' ').next().unwrap().parse().unwrap();
        grade.unwrap() as f64 / 4.0 + place * 0.025
    })
}

/// Eight passages a query. Those of `q3` are all unrelated to it.
fn passages() -> impl Iterator<Item = [String; 3]> {
    (1..=3).cartesian_product(0..8).map(|(query, place)| {
        let grade = GRADES[if query == 3 { 0 } else { place % 4 }];
        [
            format!("{query}:{place}"),
            format!("q{query}"),
            format!("For q{query} a {grade} passage {place}"),
        ]
    })
}

fn passages_csv() -> String {
    format!("id,search,text\n{}\n", passages().map(|cells| cells.join(",")).join("\n"))
}

/// Every call shows one group's passages, with that group's query and no other.
fn assert_judged_within_groups(model: &FakeModel) {
    let calls = model.calls();
    let judging =
        calls.iter().filter(|call| matches!(Asked::of(call), Some(Asked::Pair | Asked::Reading)));
    let judging = judging.collect_vec();
    assert!(judging.len() > 24);
    for call in judging {
        let records = fenced(call.user(), "record");
        let group = records.iter().map(|text| &text[4..6]).all_equal_value().unwrap();
        for (name, query) in QUERIES.lines().skip(1).filter_map(|line| line.split_once(',')) {
            assert_eq!(call.user().contains(query), name == group, "{}", call.user());
        }
    }
}

fn assert_graded(score: impl Fn(&str) -> f64) {
    assert_eq!(["1:0", "1:7", "2:0", "2:7"].map(&score), [0.0, 3.0, 0.0, 3.0]);
    assert_eq!(score("3:7"), 0.0, "the best of a poor group is still poor");
}

fn score_in(scores: &Value) -> impl Fn(&str) -> f64 {
    move |id| {
        let record = scores["scores"].as_array().unwrap().iter().find(|it| it["id"] == id);
        record.unwrap()["score"].as_f64().unwrap()
    }
}

async fn team() -> Team {
    Team::with(judge().or(|_| unreachable!())).await
}

#[tokio::test(flavor = "multi_thread")]
async fn two_files_in_one_message_are_passages_and_their_queries() {
    let team = team().await;
    let files = [("queries.csv", QUERIES), ("passages.csv", &passages_csv())];
    let said = team.attach("score these 0-3 for relevance to the query", &files).await;
    assert_says(&said, &["24 records", "groups from \"search\", context from \"query\""]);
    assert_eq!(said.matches("About ").count(), 1, "one estimate: {said}");
    team.say("ana", "yes").await;
    assert_judged_within_groups(&team.model);
    assert_graded(|id| team.score(id));

    team.say("ana", "max 2 where text contains perfect").await;
    team.say("ana", "approve").await;
    assert_eq!([team.score("1:7"), team.score("2:7")], [2.0, 2.0]);
    let export = team.boards().export(&Actor::operator(), &team.board(), Format::Json).unwrap();
    let rows: Vec<Value> = serde_json::from_slice(&export.bytes).unwrap();
    let best = rows.iter().filter(|row| row["rank"] == 1).map(|row| &row["search"]);
    assert_eq!(best.dedup().collect_vec(), ["q1", "q2", "q3"]);

    // A later passage takes its group's query from the board. A new group must bring one.
    let more =
        |group: &str| format!("id,search,text\nnew,{group},For {group} a useful passage 1\n");
    assert_says(&team.attach("add", &[("more.csv", &more("q1"))]).await, &["#new  2"]);
    assert_judged_within_groups(&team.model);
    let lost = team.attach("add", &[("more.csv", &more("q4"))]).await;
    assert_says(&lost, &["\"q4\" in row 2 is new, and has no context"]);
    let files = [
        ("queries.csv", "search,query\nq4,what is tofu\nq5,why rain\n"),
        ("more.csv", &more("q4")),
    ];
    assert_says(&team.attach("add", &files).await, &["#new  2"]);
    assert_says(team.model.calls().last().unwrap().user(), &["what is tofu"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_queries_can_follow_in_a_second_message() {
    let team = team().await;
    let ask = "rate these 0-3 for relevance, grouped by search";
    let said = team.attach(ask, &[("passages.csv", &passages_csv())]).await;
    assert_says(&said, &["groups from \"search\"."]);
    let short = team.attach("the queries", &[("queries.csv", "search,query\nq1,bees\n")]).await;
    assert_says(&short, &["no context for the group \"q2\""]);
    let said = team.attach("here are the queries", &[("queries.csv", QUERIES)]).await;
    assert_says(&said, &["24 records", "context from \"query\"", "Start?"]);
    team.say("ana", "yes").await;
    assert_judged_within_groups(&team.model);
    assert_eq!(
        team.boards().overview(&Actor::operator(), &team.board()).unwrap().task,
        "rate these for relevance"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_takes_the_queries_from_a_second_file() {
    let model = judge().start().await;
    let binary = Binary::with(&model);
    binary.write("passages.csv", passages_csv());
    binary.write("queries.csv", QUERIES);
    let line = "score passages.csv --task Relevance --scale 0-3 --group-column search --contexts queries.csv --yes --json";
    assert_graded(score_in(&binary.run_line(line).await.json()));
    assert_judged_within_groups(&model);
}

#[tokio::test(flavor = "multi_thread")]
async fn rest_takes_the_query_from_a_column() {
    let model = judge().start().await;
    let binary = Binary::with(&model);
    let server = binary.serve().await;
    let query =
        |group: &str| QUERIES.lines().find_map(|line| line.strip_prefix(&format!("{group},")));
    let records = passages().map(|[id, group, text]| json!({"id": id, "text": text, "asked": query(&group), "search": group}));
    let new = json!({
        "task": "Relevance", "scale": {"min": 0, "max": 3}, "records": records.collect_vec(),
        "group_column": "search", "context_column": "asked", "start": true,
    });
    let board = server.rest.scored_board(new).await;
    assert_graded(score_in(&server.rest.get(&format!("{board}/scores")).await));
    assert_judged_within_groups(&model);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_heavier_comparison_outweighs_a_lighter_one() {
    let binary = Binary::offline();
    binary.write("passages.csv", "id,search,text\nx,q1,First\ny,q1,Second\nz,q2,Third\n");
    let line = "score passages.csv --task Relevance --scale 0-3 --group-column search --comparisons pairs.csv --offline --json";
    let run = async |pairs: &str| {
        binary.write("pairs.csv", format!("a,b,verdict,weight\n{pairs}"));
        binary.run_line(line).await
    };
    for (pairs, higher, lower) in
        [("x,y,a,5\nx,y,b,0.5", "x", "y"), ("x,y,a,0.5\nx,y,b,5", "y", "x")]
    {
        let scores = run(pairs).await.json();
        assert!(score_in(&scores)(higher) > score_in(&scores)(lower), "{scores}");
    }
    assert_says(&run("x,z,a,1").await.stderr, &["row 2", "only within a group"]);
}
