//! Who may use the bot, spend, approve and reach a board.

use reqwest::Method;
use serde_json::json;

use super::office::{Office, REQUEST};
use crate::support::rest::{ladder, propose_pin};
use crate::support::team::{assert_says, tickets_csv};

super::on_both!(
    strangers_are_turned_away,
    a_channel_has_a_daily_cap,
    only_the_owner_and_those_named_approve,
    a_board_is_reached_only_from_its_thread,
    an_integration_proposes_and_the_team_approves,
    nothing_of_a_deleted_board_is_kept,
    nor_is_the_upload_of_one_that_never_started,
    an_erased_record_is_forgotten_and_a_plan_still_waits,
);

async fn strangers_are_turned_away(mut office: Office) {
    office.allow("4242 = {}");
    office.start().await;
    office.upload("eve", &format!("@bot {REQUEST}"), &tickets_csv(8));
    let refusal = office.hears("not switched on").await;
    assert_says(&refusal.text, &[office.service.space(), &office.service.channel().channel]);
    office.service.slash("eve", REQUEST);
    assert!(office.hears("not switched on").await.only_for.is_some());
    office.at = office.service.direct("eve");
    office.upload("eve", REQUEST, &tickets_csv(8));
    office.hears("not switched on").await;
    assert_eq!(office.rest().get("/v1/boards").await["boards"], json!([]));
    assert_eq!(office.model.totals().calls, 0);
}

async fn a_channel_has_a_daily_cap(mut office: Office) {
    let (space, channel) = (office.service.space(), office.service.channel().channel);
    office.allow(&format!("{space} = {{}}\n{channel} = {{ tokens = 6000 }}"));
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(28));
    office.hears("Start?").await;
    office.ask("ana", "yes", "daily cap of 6000 tokens").await;
    let totals = office.model.totals();
    assert!(totals.input_tokens + totals.output_tokens <= 6000);
}

async fn only_the_owner_and_those_named_approve(office: Office) {
    let mut office = office.scored().await;
    let plan = office.ask("ben", "pin 1 4", "Plan 1").await;
    office.press("ben", &plan, "Approve");
    office.hears("takes an approver").await;
    office.ask("ben", "@bot allow @ben", "takes an approver").await;
    assert_eq!(office.sees_edited(&plan, "Plan 1").await.buttons.len(), 2);
    office.ask("ana", "@bot allow @ben", "may now approve").await;
    office.reply("ben", &plan, "ok");
    office.hears("approved by ben").await;
}

async fn a_board_is_reached_only_from_its_thread(office: Office) {
    let mut office = office.scored().await;
    let mut plan = office.ask("ben", "pin 1 4", "Plan 1").await;
    let id = office.board().await["id"].as_str().unwrap().to_owned();
    office.at = office.service.channel();
    let other = office.ask("ana", "@bot approve 1", "Send me a file").await.at;
    let threads = [&plan.at, &other].map(|at| at.thread.clone().unwrap());
    (plan.buttons[0].1, plan.at) = (plan.buttons[0].1.replace(&threads[0], &threads[1]), other);
    office.press("ana", &plan, "Approve");
    office.hears("no longer here").await;
    for code in [id.clone(), format!("{id}-00"), "nosuchboard-00".to_owned()] {
        office.ask("ana", &format!("@bot attach {code}"), "code is wrong").await;
    }
    assert_eq!(office.board().await["version"], 1);
}

async fn an_integration_proposes_and_the_team_approves(mut office: Office) {
    office.start().await;
    let (ci, _) = office.rest().new_token("ci", "propose").await;
    let board = ci.scored_board(ladder(20)).await;
    let code = ci.post(&format!("{board}/chat"), json!({})).await;
    let attach = format!("@bot attach {}", code["code"].as_str().unwrap());
    office.ask("ana", &attach, "attached to this thread").await;
    office.hears("Scored (v1)").await;
    propose_pin(&ci, &board, "1", 4).await;
    let plan = office.hears("Plan 1, on v1").await;

    office.at = office.service.channel();
    office.ask("ben", &attach, "code is wrong").await;
    office.press("ben", &plan, "Approve");
    office.hears("takes an approver").await;
    office.ask("ana", "@bot allow @ben", "may now approve").await;
    office.press("ben", &plan, "Approve");
    office.hears("approved by ben").await;
    assert_eq!(ci.get(&board).await["version"], 2);

    assert_eq!(ci.call(Method::DELETE, &format!("{board}/chat"), None).await.0, 204);
    office.ask("ana", "@bot top 3", "Send me a file").await;
}

async fn nothing_of_a_deleted_board_is_kept(office: Office) {
    let mut office = office.scored().await;
    office.ask("ben", "pin 1 4", "dark theme").await;
    office.say("ben", "review");
    office.rest_of_it().await;
    office.state().limiting = true;
    office.say("ben", "why 1");
    office.until("a reply owed", |state| state.limited.first().copied()).await;
    let board = office.board_path().await;
    assert_eq!(office.rest().call(Method::DELETE, &board, None).await.0, 204);
    office.state().limiting = false;
    office.ask("ben", "@bot top 3", "Send me a file").await;
    assert_eq!(office.count("#1 scores"), 0);
    office.assert_forgotten(&["Account", "theme", "these for urgency"]).await;
}

async fn nor_is_the_upload_of_one_that_never_started(mut office: Office) {
    office.start().await;
    for by_rest in [true, false] {
        office.at = office.service.channel();
        office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(8));
        office.hears("Start?").await;
        if by_rest {
            office.rest().call(Method::DELETE, &office.board_path().await, None).await;
        } else {
            office.say("ana", "@bot erase board for good");
        }
        office.ask("ana", "@bot top 3", "Send me a file").await;
    }
    office.assert_forgotten(&["Account", "these for urgency"]).await;
}

async fn an_erased_record_is_forgotten_and_a_plan_still_waits(office: Office) {
    let mut office = office.scored().await;
    let plan = office.ask("ben", "pin 1 2 4", "Account 1.").await;
    office.rest_of_it().await;
    let record = format!("{}/records/1", office.board_path().await);
    assert_eq!(office.rest().call(Method::DELETE, &record, None).await.0, 204);
    office.assert_forgotten(&["Account 1."]).await;
    office.start().await;
    office.press("ana", &plan, "Reject");
    assert_eq!(office.sees_edited(&plan, "rejected by ana").await.buttons, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outsider_in_a_shared_slack_channel_spends_nothing() {
    let mut office = Office::on_slack().await;
    office.start().await;
    office.upload("eve", &format!("@bot {REQUEST}"), &tickets_csv(8));
    office.hears("not switched on").await;
    assert_eq!(office.rest().get("/v1/boards").await["boards"], json!([]));
}
