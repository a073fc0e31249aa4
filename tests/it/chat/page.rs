//! The link to the board page, and what comes back through it.

use reqwest::Method;

use super::office::Office;
use crate::page::{assert_written_nowhere, drag, secret};
use crate::support::team::assert_says;

super::on_both!(a_drag_on_the_page_is_a_plan_in_the_thread);

async fn a_drag_on_the_page_is_a_plan_in_the_thread(office: Office) {
    let mut office = office.scored().await;
    let link = office.ask("ben", "page", "For 24 hours").await;
    assert_says(&link.text, &[&format!("<{}/page#", office.rest().url), "propose changes"]);
    let visitor = office.rest().with_token(secret(&link.text));
    visitor.post("/page/plans", drag("1", 3, None)).await;
    let plan = office.hears("Plan 1, on v1, from someone on ben's link").await;
    office.press("ana", &plan, "Approve");
    office.hears("applied as v2").await;
    assert_eq!(visitor.get("/page/versions/2").await["levels"][0], 2);
    assert_written_nowhere(&office.weighin, &visitor.token);

    office.ask("ben", "export html", "scores of v2").await;
    assert!(office.gets(".html").await.starts_with(b"<!doctype html>"));
    office.ask("ben", "close page", "takes an approver").await;
    office.ask("ana", "close page", "Ended 1 link").await;
    assert_eq!(visitor.call(Method::GET, "/page/board", None).await.0, 401);
}
