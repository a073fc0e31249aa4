//! Everything a team can say about scores, and ask about them.

use serde_json::json;

use crate::support::fake_judge::Asked;
use crate::support::fake_model::Reply;
use crate::support::team::{Team, assert_says, tickets_csv};

fn comparisons(team: &Team) -> usize {
    team.model.calls().iter().filter(|call| Asked::of(call) == Some(Asked::Pair)).count()
}

impl Team {
    /// Ana proposes and approves. Returns the plan as it was shown.
    async fn apply(&self, command: &str) -> String {
        let plan = self.say("ana", command).await;
        let applied = self.say("ana", "approve").await;
        assert!(applied.contains("applied as"), "{plan}\n{applied}");
        plan
    }

    fn count_at_least(&self, score: f64) -> usize {
        self.scores().values().filter(|&&given| given >= Some(score)).count()
    }

    fn moved_since(&self, before: &std::collections::BTreeMap<String, Option<f64>>) -> Vec<String> {
        self.scores()
            .into_iter()
            .filter(|(id, score)| before[id] != *score)
            .map(|it| it.0)
            .collect()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn conditions_on_columns_and_length_need_no_model() {
    let team = Team::with_scored_tickets(42).await;
    let calls = team.model.totals().calls;
    team.apply("max 2 where plan = free and length < 500; min 2 where text contains typo").await;
    assert!((1..=42).step_by(2).all(|id| team.score(&id.to_string()) <= 2.0));
    assert!(team.score("12") >= 2.0 && team.score("14") == 4.0);
    assert_eq!(team.model.totals().calls, calls);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_preview_tells_the_named_from_those_that_follow_and_the_displaced() {
    let team = Team::with_scored_tickets(63).await;
    assert_says(&team.say("ana", "pin 1 4").await, &["Named (1):", "similar"]);
    team.say("ana", "reject").await;
    team.apply("distribution uniform").await;
    assert_says(&team.apply("pin 1 4").await, &["Named (1):", "Displaced"]);
    team.apply("pin 1 4 similar").await;
    assert_eq!(team.score("22"), 4.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plan_is_edited_step_by_step_while_another_waits() {
    let team = Team::with_scored_tickets(28).await;
    let before = team.scores();
    team.say("ben", "pin 7 1 only").await;
    team.say("ana", "pin 1 4 only; pin 5 4 only").await;
    assert_says(&team.say("ana", "drop step 2").await, &["replaced by plan 3"]);
    assert_says(&team.say("ana", "make it 3").await, &["Plan 4", "#1 1→3"]);
    assert_says(&team.say("ana", "approve").await, &["Plan 1 is waiting", "Plan 4 is waiting"]);
    team.say("ana", "approve 4").await;
    assert_eq!(team.moved_since(&before), ["1"]);

    assert_says(&team.say("ana", "approve 1").await, &["earlier version", "Plan 5, on v2"]);
    assert_says(&team.say("ben", "reject 5").await, &["rejected by ben"]);
    assert_eq!(team.moved_since(&before), ["1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clash_is_shown_and_an_impossible_plan_names_its_steps() {
    let team = Team::with_scored_tickets(28).await;
    team.apply("pin 1 5 8 4").await;
    assert_says(
        &team.say("ana", "quota 4 at most 2").await,
        &["action 1, in force", "in this plan"],
    );
    assert_says(&team.apply("max 1 2").await, &["action 1"]);
    team.apply("drop action 1; quota 4 at most 2; order 5 above 9").await;
    assert!(team.count_at_least(4.0) <= 2 && team.score("5") >= team.score("9"));
}

#[tokio::test(flavor = "multi_thread")]
async fn history_leads_back_to_any_version() {
    let team = Team::with_scored_tickets(28).await;
    team.say("ana", "allow test:ben").await;
    team.apply("pin 1 3 only").await;
    let second = team.scores();
    team.say("ben", "pin 7 1 only").await;
    team.say("ben", "approve").await;
    assert_says(&team.say("ana", "history").await, &["v2", "ana", "v3", "ben"]);
    assert_says(&team.say("ana", "diff 1 3").await, &["#1 1→3", "#7 4→1"]);
    team.apply("restore 1").await;
    team.apply("restore 2").await;
    assert_eq!(team.scores(), second);
    assert!(!team.say("ana", "actions").await.contains("record 7"));
}

#[tokio::test(flavor = "multi_thread")]
async fn after_finalize_a_correction_moves_no_other_record() {
    let team = Team::with_scored_tickets(42).await;
    team.apply("distribution uniform").await;
    team.apply("finalize").await;
    let before = team.scores();
    team.apply("pin 1 4").await;
    assert_eq!(team.moved_since(&before), ["1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn criteria_are_corrected_weighed_redefined_and_removed() {
    let team = Team::with_scored_tickets(42).await;
    team.apply("pin 4 where Service Down; correct 1 Service Down = yes").await;
    assert_eq!(team.score("1"), 4.0);
    let high = team.count_at_least(3.0);
    team.apply("weigh Feature Broken 0.1; adjust -1 where Work At Risk").await;
    assert!(team.count_at_least(3.0) < high);

    team.say("ana", "redefine Degraded true for 6 false for 5").await;
    team.say("ana", "approve").await;
    assert_says(&team.say("ana", "criterion Degraded").await, &["search is slow"]);
    team.say("ana", "remove criterion Degraded").await;
    team.say("ana", "approve").await;
    assert!(!team.say("ana", "criteria").await.contains("Degraded"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_scale_waits_for_a_yes_and_keeps_the_comparisons() {
    let team = Team::with_scored_tickets(126).await;
    let calls = team.model.totals().calls;
    assert_says(&team.say("ana", "scale 1-10").await, &["needs the model", "Go ahead?"]);
    assert_eq!(team.model.totals().calls, calls);
    assert_says(&team.say("ana", "yes").await, &["Plan 1"]);
    team.say("ana", "approve").await;
    assert!(team.score("7") > 7.0);
    assert!(comparisons(&team) <= 5 * 126, "both scales share one budget of comparisons");
}

#[tokio::test(flavor = "multi_thread")]
async fn more_effort_adds_to_the_comparisons_already_made() {
    let team = Team::new().await;
    team.upload("ana", "score these 1-4 for urgency", "tickets.csv", &tickets_csv(30)).await;
    team.say("ana", "effort 2").await;
    team.say("ana", "yes").await;
    assert!(comparisons(&team) <= 60);
    team.say("ana", "effort 8").await;
    team.say("ana", "yes").await;
    assert!((220..=240).contains(&comparisons(&team)), "{}", comparisons(&team));
}

#[tokio::test(flavor = "multi_thread")]
async fn records_criteria_and_rules_lead_to_each_other() {
    let team = Team::with_scored_tickets(42).await;
    team.apply("min 7 3").await;
    let answers: [(&str, &[&str]); 9] = [
        (
            "why 7",
            &["#7 scores 4", "chance", "Rule ", "Service Down", "Won ", "What decides", "Bound by"],
        ),
        ("top 3", &["site is down"]),
        ("bottom 3", &["Records 1 to 3 of 42"]),
        ("criterion Service Down", &["4: "]),
        ("rule 1", &["Rule 1", "#"]),
        ("describe 4", &["The summary of"]),
        ("rules depth 1", &["Service Down"]),
        ("points", &["+", "Service Down"]),
        ("cost", &["calls", "tokens"]),
    ];
    for (question, phrases) in answers {
        assert_says(&team.say("ben", question).await, phrases);
    }
    assert!(!team.say("ben", "rules depth 1").await.contains(" and "));

    team.say("ben", "why 5").await;
    team.model_will(Reply::tool("why", json!({"record": "5"})));
    team.say("ben", "I still do not see it").await;
    assert_says(team.model.calls().last().unwrap().user(), &["about record 5"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn labels_measure_agreement_and_change_scores_only_by_calibration() {
    let team = Team::with_scored_tickets(42).await;
    let before = team.scores();
    let file = |harder: f64| {
        let rows = before
            .iter()
            .take(21)
            .map(|(id, score)| format!("{id},{}\n", (score.unwrap() - harder).max(1.0)));
        "id,score\n".to_owned() + &rows.collect::<String>()
    };
    assert_says(
        &team.upload("ana", "my labels", "ana.csv", &file(0.0)).await,
        &["21 labels", "100%", "QWK 1.00"],
    );
    team.upload("cy", "labels", "cy.csv", &file(1.0)).await;
    let report = team.upload("ben", "labels", "ben.csv", &file(1.0)).await;
    assert_says(&report, &["MAE", "#14", "ben: -0.38", "ana: +0.76"]);
    assert_eq!(team.scores(), before);

    assert_says(&team.say("ben", "settle 14 1").await, &["owner"]);
    team.say("ana", "settle 14 2").await;
    team.apply("calibrate").await;
    assert_eq!((team.score("14"), team.score("21")), (2.0, 3.0));
    assert_says(&team.say("ana", "labels").await, &["cross-validated"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_person_reviews_a_queue_of_their_own_without_seeing_scores() {
    let team = Team::with_scored_tickets(84).await;
    let mut queues = [Vec::new(), Vec::new()];
    for (who, queue) in ["ana", "ben"].into_iter().zip(&mut queues) {
        let mut asked = team.say(who, "review").await;
        for _ in 0..12 {
            assert!(!asked.contains("scores"), "{asked}");
            let id = asked.split_once("score #").unwrap().1.split(',').next().unwrap().to_owned();
            asked = team.say(who, &format!("label {id} 2")).await;
            queue.push(id);
        }
    }
    let shared = queues[0].iter().filter(|id| queues[1].contains(id)).count();
    assert!((1..=4).contains(&shared), "{queues:?}");
}
