//! A suite in a thread, whose buttons lead to the boards of its run.

use super::office::Office;
use crate::suite::{SECRET, Shop, questions_csv};

super::on_both!(a_suite_is_built_run_and_reviewed_by_its_buttons);

async fn a_suite_is_built_run_and_reviewed_by_its_buttons(mut office: Office) {
    let shop = Shop::start().await;
    office.weighin.write("config.toml", office.weighin.read("config.toml") + "\n" + &shop.config());
    office.weighin.environment.push(("SHOP_KEY".to_owned(), SECRET.to_owned()));
    office.start().await;

    office.upload("ana", "@bot test shop", &questions_csv(3));
    let plan = office.hears("Plan 1").await;
    office.press("ana", &plan, "Approve");
    office.hears("applied as v2").await;
    let plan = office.ask("ana", "add rubric accuracy", "Plan 2").await;
    office.reply("ana", &plan, "approve");
    office.hears("applied as v3").await;

    let ready = office.ask("ana", "run", "Run 1 is ready").await;
    office.press("ana", &ready, "Start");
    let answered = office.hears("Run 1 has its answers").await;
    office.press("ana", &answered, "Start");
    let result = office.hears("accuracy: 3 withheld").await;

    office.press("ana", &result, "Review accuracy");
    let mut offer = office.hears("How would you score").await;
    for left in ["2 more until", "1 more until"] {
        office.press("ana", &offer, "pass");
        offer = office.hears(left).await;
    }
    office.ask("ben", "results", "2 of 2 pass").await;
    office.ask("ben", "trend", "Run 1 of shop").await;
    assert!(office.gets(".png").await.starts_with(b"\x89PNG"));
    office.ask("ben", "export replies", "Here it is").await;
    let replies = String::from_utf8(office.gets("replies-run1.csv").await).unwrap();
    assert!(replies.contains("Refunds take 5 days.") && !replies.contains(SECRET));
}
