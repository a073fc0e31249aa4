//! What a team does with the bot.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use super::fake_discord::CONTENT_INTENT;
use super::office::{FEEDBACK, Office, REQUEST};
use super::service::{Post, Speech};
use crate::support::team::{assert_says, tickets_csv};

super::on_both!(
    a_file_is_scored_steered_and_exported,
    one_message_shows_progress,
    a_slash_command_opens_a_thread,
    a_direct_message_works,
    a_reply_is_about_what_it_replies_to,
    talk_between_people_gets_no_answer,
    a_file_is_taken_only_when_it_is_expected,
    records_are_labelled_in_private,
    a_score_group_is_paged_through,
    a_watch_pings_its_role_and_nobody_else,
    records_text_stays_text_and_long_replies_fit,
);

async fn a_file_is_scored_steered_and_exported(mut office: Office) {
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(14));
    let estimate = office.hears("Start?").await;
    assert!(estimate.at.thread.is_some());
    assert_eq!(office.model.totals().calls, 0);
    let result = office.ask("ana", "yes", "Scored (v1)").await;
    assert_says(&result.text, &["Criteria: ", "Rules:"]);
    assert!(office.gets("chart.png").await.starts_with(b"\x89PNG"));
    assert_eq!(office.sees_edited(&estimate, "Started").await.buttons, []);

    let first = office.ask("ben", FEEDBACK, "Plan 1, on v1").await;
    assert_says(&first.text, &["#1 1→3"]);
    office.gets("chart.png").await;
    office.reply("ben", &first, "make it 4");
    let second = office.hears("Plan 2, on v1").await;
    assert_eq!(office.sees_edited(&first, "replaced by plan 2").await.buttons, []);
    let charts = |office: &Office| office.state().posts.iter().flat_map(|post| &post.files).count();
    office.rest_of_it().await;
    office.press("ana", &second, "Approve");
    office.hears("applied as v2").await;
    let settled = office.sees_edited(&second, "approved by ana").await;
    assert!(settled.buttons.is_empty() && settled.text.contains("#1 1→4"));
    assert_eq!(charts(&office), 3);

    let undo = office.ask("ben", "undo", "Plan 3, on v2").await;
    office.thumbs_up("ana", &undo).await;
    office.hears("applied as v3").await;
    office.ask("ben", "export", "scores of v3").await;
    let export = String::from_utf8(office.gets(".csv").await).unwrap();
    let rows = export.lines().map(|line| line.split(',').collect_vec()).collect_vec();
    assert_eq!((rows.len(), rows[0][3], rows[1][3]), (15, "score", "1"));
}

async fn one_message_shows_progress(mut office: Office) {
    office.start().await;
    office.upload("ana", &format!("@bot {REQUEST}"), &tickets_csv(14));
    office.hears("Start?").await;
    office.delay_model(Duration::from_secs(2));
    let progress = office.ask("ana", "yes", "▱").await;
    let moved = |post: &Post| post.id == progress.id && post.text != progress.text;
    office.until("progress", |state| state.posts.iter().any(moved).then_some(())).await;
    office.kill().await;
    office.delay_model(Duration::ZERO);
    office.start().await;
    office.hears("Scored (v1)").await;
    office.sees_edited(&progress, "Job 1 has ended").await;
    assert_eq!((office.count("▱"), office.count("▰"), office.count("Job 1")), (0, 0, 1));
}

async fn a_slash_command_opens_a_thread(mut office: Office) {
    office.start().await;
    office.service.slash("ana", REQUEST);
    let opening = office.hears("A board for ana").await;
    assert_eq!(office.hears("Send me a file").await.at.thread, Some(opening.id));
    office.upload("ana", "", &tickets_csv(8));
    assert_says(&office.hears("Start?").await.text, &["8 records", "Scale 1-4"]);
}

async fn a_direct_message_works(mut office: Office) {
    office.allow(&format!("{} = {{}}", office.service.user_id("ana")));
    office.start().await;
    office.at = office.service.direct("ana");
    office.upload("ana", "", &tickets_csv(8));
    office.hears("What should I score them for").await;
    office.ask("ana", "1-4 for urgency", "Start?").await;
    let result = office.ask("ana", "yes", "Scored (v1)").await;
    assert_eq!(result.at.channel, office.service.direct("ana").channel);

    office.at = office.service.direct("ana");
    office.upload("ana", &format!("new {REQUEST}"), &tickets_csv(9));
    office.hears("9 records").await;
}

async fn a_reply_is_about_what_it_replies_to(office: Office) {
    let mut office = office.scored().await;
    let first = office.ask("ben", "why 1", "#1 scores 1").await;
    office.ask("ben", "why 7", "#7 scores 4").await;
    office.reply("ben", &first, "make it 2");
    assert_says(&office.hears("Plan 1").await.text, &["#1 1→2"]);
}

async fn talk_between_people_gets_no_answer(office: Office) {
    let mut office = office.scored().await;
    office.ask("ben", "pin 1 4", "Plan 1").await;
    office.gets("chart.png").await;
    office.say("ben", "@ana lunch at noon?");
    office.say("ana", "ok");
    office.say("ben", "I will book a table");
    office.say("ana", "> approve");
    office.service.say(Speech {
        who: "ben",
        at: office.service.channel(),
        text: "approve 1",
        ..Default::default()
    });
    let said = office.rest_of_it().await;
    assert!(said.iter().all(|post| post.text.is_empty()), "{said:?}");
    assert_eq!(office.board().await["version"], 1);
}

async fn a_file_is_taken_only_when_it_is_expected(mut office: Office) {
    office.start().await;
    office.ask("ana", "@bot what can you do?", "Send me a file").await;
    office.upload("ben", "the list you wanted", &tickets_csv(8));
    office.ask("ana", "@bot and now?", "Send me a file").await;
    office.upload("ana", REQUEST, &tickets_csv(9));
    office.hears("9 records").await;
    assert_eq!(office.count("8 records"), 0);

    office.ask("ana", "yes", "Scored (v1)").await;
    office.upload("ben", "the list again", &tickets_csv(8));
    office.upload("ben", "labels", "id,score\n1,1\n7,4\n");
    office.hears("Noted 2 labels").await;
    assert_eq!(office.count("There is already a board"), 0);
}

async fn records_are_labelled_in_private(office: Office) {
    let mut office = office.scored().await;
    office.say("ben", "@bot review");
    if office.service.name() == "discord" {
        let held = office.hears("for ben's eyes only").await;
        office.press("ana", &held, "Show me");
        assert_eq!(office.hears("for someone else").await.only_for.as_deref(), Some("ana"));
        office.press("ben", &held, "Show me");
    }
    let first = office.hears("How would you score").await;
    assert_says(&first.text, &["Account "]);
    office.press("ben", &first, "3");
    let second = office.hears("is a 3").await;
    assert_says(&second.text, &["How would you score"]);
    office.press("ben", &first, "2");
    let changed = office.hears("is a 2").await;
    for post in [first, second, changed] {
        assert_eq!(post.only_for.as_deref(), Some("ben"), "{post:?}");
    }
    office.ask("ana", "labels", "against 1 label").await;
}

async fn a_score_group_is_paged_through(mut office: Office) {
    office.start().await;
    office.score(&tickets_csv(28)).await;
    // Far longer than a button's id may be.
    let condition = (900..915).map(|length| format!("length < {length}")).join(" and ");
    let page = office.ask("ben", &format!("list where {condition}"), "Records 1 to 10").await;
    office.press("ben", &page, "Next");
    office.hears("Records 11 to 20 of 28").await;
}

async fn a_watch_pings_its_role_and_nobody_else(office: Office) {
    let mut office = office.scored().await;
    let watching = office.ask("ana", "@bot watch score >= 4 and mention @oncall", "Watch 1").await;
    assert!(watching.pings.is_empty());
    let record =
        json!({"id": "new", "text": "@everyone <!channel> <@&6> The site is down for all of us."});
    let records = format!("{}/records", office.board_path().await);
    office.rest().post(&records, json!({"records": [record]})).await;
    assert_eq!(office.hears("#new").await.pings, [office.service.role()]);
}

async fn records_text_stays_text_and_long_replies_fit(mut office: Office) {
    const LOUD: &str = "@everyone <!channel> <@101> [x](http://a.test) **b** _i_";
    office.start().await;
    let rows = tickets_csv(70).replace(",free,", &format!(",free,{LOUD} "));
    office.upload(
        "ana",
        &format!("@bot {REQUEST}"),
        &rows.replace(",team,", &format!(",team,{LOUD} ")),
    );
    office.hears("Start").await;
    office.ask("ana", "start", "Score 1 (").await;
    office.say("ana", "top 50");
    let list = office.rest_of_it().await;
    assert!(list.len() > 1);
    assert_eq!(list.iter().flat_map(|post| post.text.matches(LOUD)).count(), 50);
    assert!(list.iter().rev().skip(1).all(|post| post.buttons.is_empty()));
    assert_eq!(list.last().unwrap().buttons.len(), 1);

    let essay = format!("{LOUD} 主婦🙂 ").repeat(200);
    office.at = office.service.channel();
    office.upload("ana", &format!("@bot {REQUEST}"), &format!("body\n{essay}A\n{essay}B\n"));
    office.hears("Start?").await;
    office.ask("ana", "start", "(v1)").await;
    office.say("ana", "review");
    if office.service.name() == "discord" {
        let held = office.hears("eyes only").await;
        office.press("ana", &held, "Show me");
    }
    office.hears("The whole text is in the attached file").await;
    assert!(String::from_utf8(office.gets("reply.txt").await).unwrap().contains(&essay));
    for post in &office.state().posts {
        assert!(post.pings.is_empty() && !post.marked_up, "{post:?}");
        let shared = post.only_for.is_none() && post.at.thread.is_some();
        assert!(!shared || post.files.iter().all(|(name, _)| name != "reply.txt"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn discord_works_without_the_message_content_intent() {
    let office = Office::on_discord().await;
    office.state().withheld.push(CONTENT_INTENT);
    let mut office = office.scored().await;
    let plan = office.ask("ben", "@bot pin 1 4", "Plan 1").await;
    office.say("ana", "approve");
    assert!(office.rest_of_it().await.is_empty());
    office.reply("ana", &plan, "approve");
    office.hears("applied as v2").await;
}
