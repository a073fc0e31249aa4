//! A team sets a suite up, reviews it, runs it and compares the runs.

use itertools::Itertools;
use serde_json::json;
use weighin::agent::{Chart, Message, Reply};
use weighin::boards::SuiteView;
use weighin::domain::{Actor, QuestionKind, QuestionScope};

use super::*;
use crate::support::fake_model;
use crate::support::team::{assert_says, member, message, words};

fn suite(team: &Team) -> SuiteView {
    team.boards().suite(&Actor::operator(), &team.board()).unwrap()
}

/// Ana has a suite with the handbook and `count` imported questions.
pub async fn with_questions(team: Team, count: usize) -> Team {
    team.upload("ana", "test shop", "handbook.md", HANDBOOK).await;
    team.upload("ana", "", "questions.csv", &questions_csv(count)).await;
    assert_says(&team.say("ana", "approve").await, &["applied as v2"]);
    team
}

/// Says yes to asking the target, and then to judging its answers.
pub async fn first_run(team: &Team) -> String {
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "yes").await, &["has its answers"]);
    team.say("ana", "yes").await
}

async fn press(team: &Team, reply: &Reply, label: &str) -> Vec<Reply> {
    let button = reply.buttons.iter().find(|button| button.label.eq_ignore_ascii_case(label));
    let command = &button.unwrap_or_else(|| panic!("no button {label} in {reply:?}")).command;
    team.send(Message { reply_to: reply.topic.clone(), ..message("ana", command) }).await
}

/// Presses the right button for each record offered, until the judges have been tried.
async fn label_the_sample(team: &Team, mut replies: Vec<Reply>) -> String {
    while !words(&replies).contains("The gate is") {
        let offer = replies.last().unwrap();
        assert!(!offer.text.contains("See the handbook"), "a judge's answer is shown");
        replies = press(team, offer, truth(&offer.text)).await;
    }
    words(&replies)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_regression_planted_in_the_second_run_is_found() {
    let shop = Shop::start().await;
    let team = shop.team().await;
    let made = team.upload("ana", "test the shop", "handbook.md", HANDBOOK).await;
    assert_says(&made, &["tests shop", "Knowledge base: handbook.md", "Rubrics: accuracy"]);
    assert_says(
        &team.say("ana", "probe").await,
        &["shop replied 200", r#""auth":"Bearer [secret]""#, "\"Delivery is free.\""],
    );

    let personas = team.say("ana", "generate 3 personas").await;
    assert_says(&personas, &["Plan 1, on v1", "3. Add persona Buyer 2: Busy."]);
    team.say("ana", "approve").await;
    team.model_will(fake_model::Reply::tool("generate_questions", json!({"count": 30})));
    let plan = team.say("ben", "we need thirty things that customers ask").await;
    assert_says(&plan, &["Plan 2, on v2", "30. Ask \"My ", "edge, out of scope, English)"]);
    assert!(suite(&team).questions.is_empty());
    assert_says(&team.say("ben", "approve").await, &["takes an approver"]);
    assert_says(&team.say("ana", "approve 2").await, &["applied as v3"]);

    let questions = suite(&team).questions;
    let buckets =
        questions.iter().counts_by(|it| (it.traits.kind.unwrap(), it.traits.scope.unwrap()));
    assert_eq!(buckets[&(QuestionKind::Typical, QuestionScope::In)], 21);
    assert_eq!(buckets.len(), 4);
    assert!(questions.iter().counts_by(|it| &it.traits.persona).values().all(|&each| each == 10));

    assert_says(
        &team.say("ana", "run").await,
        &["Run 1 is ready", "no model calls", "30 of the questions to shop"],
    );
    assert_eq!(shop.asked().len(), 1);
    let asked = team.model.totals().calls;
    assert_says(&team.say("ana", "yes").await, &["Run 1 has its answers", "calls to fake"]);
    assert_eq!((shop.asked().len(), team.model.totals().calls), (31, asked));
    assert_says(&team.say("ana", "run").await, &["Run 1 is under way"]);
    let first = team.send(message("ana", "start")).await;
    assert_says(
        &words(&first),
        &["Run 1 of shop: 30 questions", "accuracy: 30 withheld: no judge has passed"],
    );
    assert!(shop.server.totals().most_in_flight <= 2);

    let offer = press(&team, first.last().unwrap(), "Review accuracy").await;
    let tried = label_the_sample(&team, offer).await;
    assert_says(&tried, &["passes. F1 1.00", "more records to judge"]);
    team.say("ana", "yes").await;
    assert_says(&team.say("ana", "results").await, &["accuracy: 20 of 30 pass, 67% (49-81%)."]);

    shop.regress();
    team.say("ana", "run").await;
    let second = team.say("ana", "yes").await;
    assert_says(
        &second,
        &[
            "accuracy: 10 of 30 pass",
            "Failures by persona: Buyer",
            "Failures by type: typical",
            "Failures by scope: in",
            "Run 1 → run 2:",
            "10 got worse and 0 better, which is more than luck (p = 0.002)",
            "was \"Refunds take 5 days.\"\n    now \"Refunds take 90 days.\"",
        ],
    );
    let comparison = team.boards().compare_runs(&member("ben"), &team.board(), None, None).unwrap();
    let worse = comparison.rubrics[0].worse.iter().map(|answer| &answer.question).collect_vec();
    assert_eq!(worse, questions.iter().filter(|it| it.text.contains("refund")).collect_vec());
    let why = team.say("ben", &format!("why {}", worse[0].id)).await;
    assert_says(&why, &["[shop, run 2, accuracy]", "UNSUPPORTED", "Refunds take 90 days."]);
    assert_says(
        &team.say("ben", &format!("run 1 accuracy: why {}", worse[0].id)).await,
        &["5 days"],
    );

    let trend = team.send(message("ben", "trend")).await.remove(0).chart.unwrap();
    assert!(trend.png().unwrap().starts_with(b"\x89PNG"));
    let Chart::Trend { points, .. } = trend else { panic!("{trend:?}") };
    assert_eq!(points.iter().map(|point| (point.rate * 30.0).round()).collect_vec(), [20.0, 10.0]);

    let file = team.send(message("ben", "export replies")).await.remove(0).export.unwrap();
    let csv = String::from_utf8(file.fetch(team.boards(), &member("ben")).unwrap().bytes).unwrap();
    assert_says(&csv, &["score: accuracy", "Refunds take 90 days.", "Bearer [secret]", ",fail"]);
    assert!(!csv.contains(SECRET));
    assert!(team.model.calls().iter().all(|call| !call.body.to_string().contains(SECRET)));
}

#[tokio::test(flavor = "multi_thread")]
async fn questions_are_reviewed_step_by_step_and_can_be_undone() {
    let shop = Shop::start().await;
    let team = shop.team().await;
    team.say("ana", "test shop").await;
    assert_says(&team.say("ana", "run").await, &["no approved questions"]);
    team.say("ana", "add question: How do I reset my password?").await;
    team.say("ana", "ok").await;

    let table = "\u{feff}Our questions\n\nQuestion;Type;Scope\nhow can I reset my password;Typical;in_kb\n\
                 \"Is it \"\"free\"\"; really?\";edge case;Out of scope\nWho are you?;;\n";
    let plan = team.upload("ben", "", "questions.csv", table).await;
    assert_says(
        &plan,
        &["(edge, out of scope)", "Step 1 is nearly the same as #q1", "drop steps 1."],
    );
    assert_says(&team.say("ben", "drop steps 1").await, &["Plan 3", "the suite has 3 questions"]);
    assert_says(&team.say("ben", "step 2: Who made you?").await, &["2. Ask \"Who made you?\""]);
    team.say("ana", "approve").await;
    assert_says(
        &team.say("ben", "questions").await,
        &["#q2 \"Is it \"free\"; really?\"", "#q3 \"Who made you?\""],
    );

    // Its own export changes nothing.
    let before = suite(&team).questions;
    let file = team.send(message("ben", "export questions")).await.remove(0).export.unwrap();
    let csv = String::from_utf8(file.fetch(team.boards(), &member("ben")).unwrap().bytes).unwrap();
    assert!(!team.upload("ana", "", "questions.csv", &csv).await.contains("nearly the same"));
    team.say("ana", "approve").await;
    assert_eq!(suite(&team).questions, before);

    team.say("ana", "restore 2").await;
    team.say("ana", "approve").await;
    assert_eq!(suite(&team).questions, before[..1]);

    for (table, fault) in [
        ("question,type\nWhy?,odd\n", "Row 2: \"odd\" is not a type. Write typical or edge"),
        ("id,question\na,Why?\na,How?\n", "Rows 2 and 3 have the same id"),
        ("id,answer\n1,Yes\n", "no column \"question\""),
    ] {
        assert_says(&team.upload("ana", "", "bad.csv", table).await, &[fault]);
    }
    assert_says(&team.say("ana", "generate 5000 questions").await, &["at most 1000"]);
    assert_says(&team.say("ana", "add rubric wit").await, &["Say what \"wit\" judges"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_plan_is_previewed_again_without_being_written_again() {
    let shop = Shop::start().await;
    let team = shop.team().await;
    team.say("ana", "test shop").await;
    team.say("ana", "generate 5 questions in English and Malay").await;
    team.say("ana", "add question: Hello?").await;
    team.say("ana", "approve 2").await;
    let calls = team.model.totals().calls;
    assert_says(
        &team.say("ana", "approve 1").await,
        &["earlier version", "Plan 3, on v2", "Malay"],
    );
    team.say("ana", "approve 3").await;
    assert_eq!(suite(&team).questions.iter().map(|it| &it.id).join(" "), "q1 q2 q3 q4 q5 q6");
    assert_eq!(team.model.totals().calls, calls);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_repeats_itself_is_asked_again_and_the_shortfall_is_told() {
    let shop = Shop::start().await;
    let mut team =
        Team::with(|_| fake_model::Reply::json(json!({"question_1": "Why?", "question_2": "why"})))
            .await;
    team.agent = Agent::new(team.boards().clone().testing(targets(&shop.config()).unwrap()));
    team.say("ana", "test shop").await;
    assert_says(
        &team.say("ana", "generate 4 questions").await,
        &["1. Ask \"Why?\"", "wrote 1 of the 4 questions"],
    );
    assert!(team.model.calls().last().unwrap().user().contains("<asked>\nWhy?"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_keeps_the_questions_rubrics_and_knowledge_it_was_asked_with() {
    let shop = Shop::start().await;
    let team = with_questions(shop.team().await, 3).await;
    team.say("ana", "run").await;
    for change in ["remove question q1", "add rubric empathy"] {
        team.say("ana", change).await;
        team.say("ana", "approve").await;
    }
    team.upload("ana", "", "handbook.md", "Refunds take a year.").await;
    assert_says(&team.say("ana", "approve").await, &["applied as v5"]);

    team.say("ana", "start").await;
    let first = team.say("ana", "start").await;
    assert!(first.contains("3 questions") && !first.contains("empathy"), "{first}");
    let sent = team.model.calls().iter().map(|call| call.body.to_string()).join("");
    assert!(sent.contains("Delivery is free") && !sent.contains("a year"));

    team.say("ana", "run").await;
    assert_says(
        &team.say("ana", "yes").await,
        &["Run 2 of shop: 2 questions", "empathy: 2 withheld"],
    );
    assert_says(
        &team.say("ana", "compare").await,
        &["knowledge base was changed", "questions were changed"],
    );
    assert_says(&team.say("ana", "label q2 pass").await, &["For which rubric?"]);
    team.say("ana", "empathy: label q2 fail").await;
    assert_says(
        &team.say("ana", "results").await,
        &["accuracy: 2 withheld", "empathy: 0 of 1 pass"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_stops_at_its_cap_and_goes_on_without_asking_the_target_again() {
    let shop = Shop::start().await;
    let team = with_questions(shop.team().await, 12).await;
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "start cap 1500 tokens").await, &["Paused", "cap of 1500 tokens"]);
    assert!(suite(&team).spent.tokens() <= 1500);
    assert_says(&team.say("ana", "resume").await, &["Run 1 of shop: 12 questions"]);
    assert_eq!(shop.asked().len(), 12);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_boards_of_runs_are_shared_and_erased_with_their_suite() {
    let shop = Shop::start().await;
    let team = with_questions(shop.team().await, 3).await;
    team.say("ana", "run").await;
    assert_says(&team.say("ben", "yes").await, &["takes an approver"]);
    assert_says(&team.say("ben", "probe").await, &["takes an approver"]);
    assert!(shop.asked().is_empty());
    team.say("ana", "start").await;
    team.say("ana", "start").await;

    team.say("ben", "pin q1 fail").await;
    assert_says(&team.say("ben", "approve").await, &["takes an approver"]);
    team.say("ana", "allow test:ben").await;
    assert_says(&team.say("ben", "accuracy: approve 1").await, &["approved by ben"]);
    assert_says(&team.say("ben", "results").await, &["0 of 1 pass", "2 withheld"]);

    assert_eq!(team.boards().list(&Actor::operator()).unwrap().len(), 2);
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "no").await, &["Run 2 is cancelled"]);
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "yes").await, &["Run 2 of shop"]);

    // Confirming the erasure of one run's board leaves the suite.
    let asked = team.say("ana", "accuracy: erase board").await;
    assert_says(&team.say("ana", "erase board for good").await, &["For which rubric?"]);
    team.say("ana", asked.split_once("say: ").unwrap().1).await;
    assert_says(&team.say("ana", "results").await, &["the rubric's board was erased"]);
    assert_says(&team.say("ana", "erase suite").await, &["cannot be undone"]);
    team.say("ana", "erase suite for good").await;
    assert!(team.boards().list(&Actor::operator()).unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_later_run_asks_again_only_if_its_answers_have_grown() {
    let long = json!({"reply": [{"text": "Delivery is free. ".repeat(5)}]});
    let shop = Shop::start_with(move |call| {
        (call.number >= 6).then(|| fake_model::Reply::raw(200, long.clone()))
    })
    .await;
    let team = with_questions(shop.team().await, 3).await;
    first_run(&team).await;
    assert_says(&team.say("ana", "run").await, &["About 12 calls", "like the last run's"]);
    assert_says(&team.say("ana", "yes").await, &["Run 2 of shop"]);

    let asked = team.model.totals().calls;
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "yes").await, &["Run 3 has its answers", "About 54 calls"]);
    assert_eq!(team.model.totals().calls, asked);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gate_that_was_changed_on_one_run_holds_for_the_next() {
    let shop = Shop::start().await;
    let team = with_questions(shop.team().await, 18).await;
    first_run(&team).await;
    label_the_sample(&team, team.send(message("ana", "review")).await).await;
    team.say("ana", "accuracy: gate 0.3").await;
    team.say("ana", "approve").await;
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "yes").await, &["Run 2 of shop", "12 of 18 pass"]);
    assert_says(&team.say("ana", "judges").await, &["surely above 0.3"]);
}
