//! Compiling, reviewing, locking, editing and reusing a rubric.

use serde_json::json;
use weighin::domain::Actor;
use weighin::files::Format;

use super::marker::*;
use crate::support::fake_model::Reply;
use crate::support::team::{Team, assert_says, tickets_csv};

fn locked(team: &Team) -> String {
    team.boards().overview(&Actor::operator(), &team.board()).unwrap().rubric.unwrap().to_string()
}

fn bundle(team: &Team) -> String {
    let file = team.boards().export(&Actor::operator(), &team.board(), Format::Rubric).unwrap();
    String::from_utf8(file.bytes).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pasted_rubric_is_reviewed_and_edited_before_any_record_is_judged() {
    let team = Team::with(marker(Citing::Truly)).await;
    let asked =
        team.upload("ana", "grade these by our rubric", "essays.csv", &essays_csv(0..16)).await;
    assert_says(&asked, &["Send the rubric"]);
    let plan = team.say("ana", &format!("rubric:\n```\n{RUBRIC}\n```")).await;
    assert_says(
        &plan,
        &[
            "Plan 1:",
            "2 traits scored 1-4, from 4 checklist items",
            "4: Has all.",
            "- Example [paragraph]",
        ],
    );

    let edited = team.say("ben", "rubric remove Example; rubric weigh Argument 2").await;
    assert_says(&edited, &["replaced by plan 2", "1. Remove Example", "3. Lock rubric"]);
    assert_says(&team.say("ana", "approve 1").await, &["replaced by plan 2"]);
    team.model_will(Reply::tool(
        "edit_rubric",
        json!({"edits": [{"edit": "rename", "name": "Figures", "to": "Numbers"}]}),
    ));
    assert_says(
        &team.say("ana", "call the figures item Numbers").await,
        &["Rename Figures to Numbers"],
    );
    assert_says(
        &team.say("ana", "rubric remove Numbers").await,
        &["Evidence has no checklist item"],
    );

    let team = team.restart().await;
    assert_says(&team.say("ana", "approve 3").await, &["The rubric is locked", "About 16 calls"]);
    assert_eq!(team.checklist_calls(), 0);
    assert_says(
        &team.say("ana", "yes").await,
        &["Scored (v1)", &format!("under rubric {}", locked(&team))],
    );
    assert_eq!(["0", "3", "4", "7", "8"].map(|id| team.score(id)), [1.0, 3.0, 2.0, 4.0, 1.0]);
    assert_eq!(team.model.calls().iter().filter(|call| is_compilation(call)).count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_makes_a_new_bundle_and_pays_only_for_what_changed() {
    let team = Team::with_marked_essays(16, Citing::Truly).await;
    let (first, scores) = (locked(&team), team.scores());
    assert_says(&team.say("ana", "remove criterion Figures").await, &["part of the locked rubric"]);

    let plan = team.say("ana", "rubric change Example: Has the word survey").await;
    assert_says(&plan, &[&format!("in place of {first}"), "scores change"]);
    assert_eq!(team.scores(), scores);
    let asked = team.model.calls().into_iter().rfind(is_checklist).unwrap();
    assert_eq!(asked.schema()["required"], json!(["Example"]));

    team.say("ana", "approve").await;
    assert_ne!(locked(&team), first);
    assert_eq!([team.score("7"), team.score("8")], [4.0, 1.0]);
    let versions = team.boards().versions(&Actor::operator(), &team.board(), None, 9).unwrap();
    assert_eq!(versions[1].rubric.unwrap().to_string(), first);

    let calls = team.checklist_calls();
    team.say("ana", "undo").await;
    team.say("ana", "approve").await;
    assert_eq!((locked(&team), team.scores(), team.checklist_calls()), (first, scores, calls));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bundle_is_reused_as_it_is_and_refused_once_changed() {
    let first = Team::with_marked_essays(4, Citing::Truly).await;
    let second = Team::with(marker(Citing::Truly)).await;
    let essays = essays_csv(12..16);
    for (old, new) in [
        ("word should", "word could"),
        ("\"weight\": 1.0", "\"weight\": 9.0"),
        ("\"max_words\": 30", "\"max_words\": 31"),
    ] {
        let tampered = bundle(&first).replacen(old, new, 1);
        let refusal =
            second.attach("", &[("essays.csv", &essays), ("marks.json", &tampered)]).await;
        assert_says(&refusal, &["changed after it was locked"]);
    }
    let resaved = format!("\u{feff}{}", bundle(&first).replace('\n', "\r\n").replace("1.0", "1"));
    assert_says(&second.mark("", &essays, &resaved).await, &[&locked(&first)]);
    assert!(!second.model.calls().iter().any(is_compilation));
    assert_eq!(second.score("15"), 4.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn labels_are_examples_unless_they_came_in_the_records_file() {
    let team = Team::with(marker(Citing::Truly)).await;
    let essays = "id,essay,mark\n1,One essay.,1\n2,Another essay.,\n3,A third essay.,4\n";
    team.upload("ana", "grade these by the rubric", "essays.csv", essays).await;
    team.say("ana", "labels mark").await;
    team.attach("", &[("marking.txt", RUBRIC)]).await;
    team.say("ana", "approve").await;
    team.say("ana", "label 2 3").await;
    team.say("ana", &format!("rubric: {RUBRIC}")).await;
    let compilations: Vec<_> = team.model.calls().into_iter().filter(is_compilation).collect();
    assert!(!compilations[0].user().contains("<record>"));
    assert_says(compilations[1].user(), &["Score 3:\n<record>\nAnother essay."]);
    assert_eq!(compilations[1].user().matches("<record>").count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_compare_board_becomes_a_draft_rubric() {
    let team = Team::with(marker(Citing::Truly)).await;
    team.score_tickets(&tickets_csv(14)).await;
    let scores = team.scores();
    assert_says(
        &team.say("ana", "rubric draft").await,
        &["Plan 1, on v1", "Lock rubric", "- Position"],
    );
    let source = team.model.calls().into_iter().find(is_compilation).unwrap();
    assert_says(source.user(), &["urgency", "Service Down (raises the score)", "- Score 4 when"]);
    assert_eq!(team.scores(), scores);
    team.say("ana", "approve").await;
    assert_says(&team.say("ana", "why 1").await, &["By rubric", "Position: absent"]);
}
