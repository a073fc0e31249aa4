//! The service misbehaves, people collide, and the server is killed.

use std::time::Duration;

use serde_json::json;

use super::office::{Office, REQUEST};
use crate::support::team::{PATIENCE, assert_says, tickets_csv};

super::on_both!(
    an_event_delivered_twice_is_handled_once,
    a_burst_is_handled_in_order,
    a_dropped_socket_is_reconnected,
    replies_outlast_a_429_and_a_restart,
    two_people_approving_at_once_make_one_version,
    a_stale_plan_is_previewed_afresh,
    a_button_works_after_a_restart,
    a_kill_in_the_middle_of_a_turn_repeats_and_loses_nothing,
    an_old_estimate_cannot_start_its_successor,
);

async fn an_event_delivered_twice_is_handled_once(office: Office) {
    office.state().deliver_twice = true;
    let mut office = office.scored().await;
    let plan = office.ask("ben", "@bot pin 1 4", "Plan 1").await;
    office.press("ana", &plan, "Approve");
    let undo = office.ask("ben", "undo", "Plan 2, on v2").await;
    office.thumbs_up("ana", &undo).await;
    office.hears("applied as v3").await;
    office.rest_of_it().await;
    assert_eq!((office.count("Started"), office.count("Plan ")), (1, 4));
    assert_eq!(office.board().await["version"], 3);
}

async fn a_burst_is_handled_in_order(office: Office) {
    let mut office = office.scored().await;
    (1..=8).for_each(|record| office.say("ben", &format!("why {record}")));
    for record in 1..=8 {
        office.hears(&format!("#{record} scores")).await;
    }
}

async fn a_dropped_socket_is_reconnected(office: Office) {
    let mut office = office.scored().await;
    office.state().cuts += 1;
    office.ask("ben", "pin 1 4", "Plan 1").await;
    office.rest_of_it().await;
    assert_eq!((office.count("Plan "), office.state().connections), (1, 2));
}

async fn replies_outlast_a_429_and_a_restart(office: Office) {
    let mut office = office.scored().await;
    office.state().limiting = true;
    office.say("ben", "pin 1 4");
    office.say("ben", "why 7");
    office.until("a second try", |state| (state.limited.len() >= 2).then_some(())).await;
    office.kill().await;
    office.state().limiting = false;
    office.state().limited.clear();
    office.start().await;
    office.hears("Plan 1").await;
    office.hears("#7 scores").await;
    assert_eq!((office.count("Plan "), office.count("#7 scores")), (1, 1));
}

async fn two_people_approving_at_once_make_one_version(office: Office) {
    let mut office = office.scored().await;
    office.ask("ana", "@bot allow @ben", "may now approve").await;
    let plan = office.ask("ben", "pin 1 4", "Plan 1").await;
    office.press("ben", &plan, "Approve");
    office.press("ana", &plan, "Approve");
    office.hears("applied as v2, approved by ben").await;
    office.hears("already applied").await;
    assert_eq!(office.board().await["version"], 2);
}

async fn a_stale_plan_is_previewed_afresh(office: Office) {
    let mut office = office.scored().await;
    let first = office.ask("ben", "pin 1 4", "Plan 1, on v1").await;
    let second = office.ask("ben", "pin 7 1", "Plan 2, on v1").await;
    office.press("ana", &second, "Approve");
    office.press("ana", &first, "Approve");
    office.hears("made on an earlier version").await;
    let fresh = office.hears("Plan 3, on v2").await;
    assert_eq!(office.sees_edited(&first, "replaced by plan 3").await.buttons, []);
    assert_eq!(office.board().await["version"], 2);
    office.press("ana", &fresh, "Approve");
    office.hears("applied as v3").await;
}

async fn a_button_works_after_a_restart(office: Office) {
    let mut office = office.scored().await;
    let plan = office.ask("ben", "pin 1 4", "Plan 1").await;
    office.rest_of_it().await;
    office.start().await;
    office.press("ana", &plan, "Approve");
    office.hears("applied as v2").await;
    assert_eq!(office.sees_edited(&plan, "approved by ana").await.buttons, []);
}

async fn a_kill_in_the_middle_of_a_turn_repeats_and_loses_nothing(office: Office) {
    let mut office = office.scored().await;
    let earlier = office.ask("ben", "why 7", "#7 scores").await;
    let page = office.ask("ben", "top 3", "Records 1 to 3").await;
    // The plan is stored, and its turn then waits for the model.
    office.delay_model(PATIENCE);
    office.say("ben", "add criterion Theme: It asks about a theme.");
    office.until("a call", |_| (office.model.totals().in_flight > 0).then_some(())).await;
    // These are acknowledged while the turn hangs, so nobody will send them again.
    office.reply("ben", &earlier, "why 3");
    office.press("ben", &page, "Next");
    office.until("acknowledgements", |state| state.unacknowledged.is_empty().then_some(())).await;
    office.kill().await;
    office.delay_model(Duration::ZERO);
    office.start().await;
    office.hears("Records 4 to 6").await;
    office
        .until("the plan", |state| {
            state.posts.iter().any(|post| post.text.starts_with("Plan 1, on v1")).then_some(())
        })
        .await;
    office.rest_of_it().await;
    assert_eq!(office.count("Plan 1, on v1"), 1);
    assert_eq!(office.board().await["open_plans"], json!([1]));
}

async fn an_old_estimate_cannot_start_its_successor(mut office: Office) {
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(8));
    let old = office.hears("Scale 1-4").await;
    let new = office.ask("ana", "scale 1-5", "Scale 1-5").await;
    office.press("ana", &old, "Start");
    office.hears("no longer here").await;
    assert_eq!(office.model.totals().calls, 0);
    office.press("ana", &new, "Start");
    office.hears("Scored (v1)").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn slacks_login_page_is_not_taken_for_the_file() {
    let mut office = Office::on_slack().await;
    office.state().withheld.push("files:read");
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(8));
    office.hears("needs the scope files:read").await;
    assert_eq!(office.rest().get("/v1/boards").await["boards"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn discord_shows_a_result_whose_chart_it_may_not_attach() {
    let mut office = Office::on_discord().await;
    office.state().withheld.push("files");
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(8));
    office.hears("Start?").await;
    let result = office.ask("ana", "yes", "Scored (v1)").await;
    assert_says(&result.text, &["could not attach", "lack a permission"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn discord_holds_a_private_reply_whose_interaction_has_expired() {
    let mut office = Office::on_discord().await.scored().await;
    let held = office.ask("ben", "review", "eyes only").await;
    office.state().withheld.push("fresh interactions");
    office.press("ben", &held, "Show me");
    office.hears("eyes only").await;
    assert_eq!(office.count("How would you score"), 0);
}
