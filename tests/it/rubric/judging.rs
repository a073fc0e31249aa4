//! Evidence, explanations, the shared path and the audit.

use itertools::Itertools;
use serde_json::{Value, json};
use weighin::domain::Actor;
use weighin::files::Format;

use super::marker::*;
use crate::support::fake_model::Reply;
use crate::support::team::{Team, assert_says};

#[tokio::test(flavor = "multi_thread")]
async fn why_shows_each_trait_decision_and_quote() {
    let team = Team::with_marked_essays(16, Citing::Truly).await;
    assert_says(
        &team.say("ana", "why 13").await,
        &[
            "#13 scores 4",
            "Argument 3",
            "Position: clear. It is there.\n    ✓ \"School should start later, and I’m “sure” of it\"",
            "Objection: absent",
            "Not higher: it lacks Objection. Not lower: it has Position.",
            "Evidence 4: Has all.",
        ],
    );
    let why = team.boards().explain(&Actor::operator(), &team.board(), &"13".into()).unwrap();
    let items = why.assessment.unwrap().traits.into_iter().flat_map(|it| it.items);
    let quotes = items.flat_map(|item| item.quotes).collect_vec();
    assert_eq!(quotes.len(), 3);
    assert!(quotes.iter().all(|quote| why.text[quote.bytes.clone()] == quote.text));

    let export = team.boards().export(&Actor::operator(), &team.board(), Format::Json).unwrap();
    let row = &serde_json::from_slice::<Value>(&export.bytes).unwrap()[13];
    assert_eq!(row["criterion: Argument"], 3);
    assert_eq!(row["rubric: quotes for Example"], "“My cousin fell asleep in a test”");
    assert_eq!(
        row["rubric: comment"],
        "Your strongest point is Figures (Evidence), as in “Our survey found that 84 students sleep \
         badly”. To raise Argument, work on Objection: Has the word however"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn invented_quotes_earn_nothing_and_go_to_review() {
    let honest = Team::with_marked_essays(16, Citing::Truly).await;
    let team = Team::with_marked_essays(16, Citing::Generously).await;
    assert_eq!(team.scores(), honest.scores());
    assert_says(
        &team.say("ana", "why 14").await,
        &[
            "Position: absent (the judge said clear, but did not show it) (to review)",
            "✗ not in the record",
        ],
    );
    assert_says(&team.say("ana", "review").await, &["No quote settles"]);
    assert_says(&team.say("ana", "rubric review").await, &["on 15 records", "#14  Position"]);
    team.say("ana", "correct 14 Position = 2").await;
    team.say("ana", "approve").await;
    team.say("ana", "label 0 1").await;
    assert_says(&team.say("ana", "rubric review").await, &["on 13 records"]);
    assert_says(
        &team.say("ana", "why 14").await,
        &["#14 scores 4", "corrected to clear", "Argument 4", "it has Position, Objection"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_judge_that_misquotes_is_asked_once_more() {
    let team = Team::with_marked_essays(16, Citing::Sloppily).await;
    assert_eq!((team.score("15"), team.checklist_calls()), (4.0, 16 + 15));
    assert_says(
        &team.say("ana", "audit").await,
        &["32 of 64 quotes verified (50%)", "0 of 64 decisions lowered"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_decision_is_asked_for_again_and_is_never_a_zero() {
    let judge = marker(Citing::Truly);
    let team = Team::with(move |call| match call.user() {
        record if is_checklist(call) && record.contains("essay 1.") => Reply::refusal(),
        record if record.contains("essay 2.") && call.schema()["required"][0] == "Position" => {
            Reply::json(
                json!({"Position": {"decision": 0}, "Figures": {"decision": 7}, "Other": {}}),
            )
        }
        _ => judge(call),
    })
    .await;
    assert_says(&team.mark("", &essays_csv(0..4), RUBRIC).await, &["1 record unscored"]);
    assert_eq!(team.scores()["1"], None);
    assert_says(&team.say("ana", "why 2").await, &["Objection: clear", "Figures: absent"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn half_points_reach_scores_conditions_and_the_export() {
    let team = Team::with(marker(Citing::Truly)).await;
    team.mark("grade these 1-4 in half points", &essays_csv(0..16), RUBRIC).await;
    assert_eq!(["0", "5", "15"].map(|id| team.score(id)), [1.0, 2.5, 4.0]);
    assert_says(&team.say("ana", "list where Argument = 2.5").await, &["8 records"]);
    team.say("ana", "max 1.5 where Argument < 3 and not Figures").await;
    team.say("ana", "approve").await;
    assert_eq!(["9", "5"].map(|id| team.score(id)), [1.5, 2.5]);
    let export = team.boards().export(&Actor::operator(), &team.board(), Format::Json).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&export.bytes).unwrap()[1]["criterion: Argument"],
        2.5
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trial_counts_towards_the_whole() {
    let team = Team::with(marker(Citing::Truly)).await;
    team.attach("", &[("essays.csv", &essays_csv(0..48)), ("rubric.md", RUBRIC)]).await;
    team.say("ana", "approve").await;
    assert_says(&team.say("ana", "try 10").await, &["That was a trial", "About 38 calls"]);
    team.say("ana", "start").await;
    assert!(team.scores().values().all(Option::is_some));
    assert_eq!(team.checklist_calls(), 48);
}

/// People care only for evidence.
fn label(essay: usize) -> usize {
    [1, 2, 2, 4][essay >> 2 & 3]
}

async fn labelled_team() -> Team {
    let team = Team::with_marked_essays(80, Citing::Generously).await;
    let labels = (0..75).map(|essay| format!("{essay},{}", label(essay))).join("\n");
    team.upload("ana", "labels", "marks.csv", &format!("id,score\n{labels}")).await;
    team
}

#[tokio::test(flavor = "multi_thread")]
async fn calibration_learns_from_the_traits_and_places_arrivals_unchanged() {
    let team = labelled_team().await;
    assert_ne!(team.score("76"), 4.0);
    team.say("ana", "calibrate").await;
    team.say("ana", "approve").await;
    let before = team.scores();
    team.upload("ana", "add", "late.csv", &essays_csv([92, 99])).await;
    assert_eq!(["76", "92", "99"].map(|id| team.score(id)), [4.0, 4.0, 1.0]);
    assert!(before.iter().all(|(id, score)| team.scores()[id] == *score));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_audit_gives_what_is_free_and_asks_before_the_rest() {
    let team = labelled_team().await;
    let (calls, scores) = (team.model.calls().len(), team.scores());
    assert_says(
        &team.say("ana", "audit").await,
        &[
            "on 75 labels held out",
            "With 50 labels: QWK",
            "too few labels to try 100, 150, 200",
            "Rubric reversed: needs the model",
            "About 228 calls",
        ],
    );
    assert_eq!(team.model.calls().len(), calls);
    assert_says(
        &team.say("ana", "yes").await,
        &["Without locking: QWK", "Rubric paraphrased: QWK"],
    );

    let audit = team.boards().audit(&Actor::operator(), &team.board()).unwrap();
    let kappa = |it: &Option<weighin::boards::Contrast>| {
        it.as_ref().unwrap().agreement.unwrap().qwk.unwrap()
    };
    let whole = audit.held_out.unwrap().qwk.unwrap();
    assert!(whole > 0.9, "{whole}");
    for part in [&audit.without_calibration, &audit.without_verification, &audit.without_locking] {
        assert!(kappa(part) < whole - 0.1, "{part:?}");
    }
    assert!(kappa(&audit.reversed) > 0.9 && audit.estimate.is_none());
    let compiled = team.model.calls().into_iter().filter(is_compilation).collect_vec();
    assert!(compiled.iter().any(|call| call.user().starts_with("<rubric>\nEvidence")));
    assert!(compiled.iter().any(|call| call.user().contains("Shows the word")));
    assert_eq!(team.scores(), scores);
}
