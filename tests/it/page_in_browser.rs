//! The board page in Chromium: `cargo test --test it page_in_browser -- --ignored`.

use reqwest::Method;
use serde_json::json;

use crate::page::{MARKUP, link_to};
use crate::rubric::marker::{Citing, RUBRIC, essay, marker};
use crate::support::binary::Binary;
use crate::support::browser::Browser;
use crate::support::fake_judge::{FakeJudge, fenced};
use crate::support::fake_model::{Call, FakeModel, Reply};
use crate::support::rest::{ladder, propose_pin, ticket_board};

const CHOSEN: &str = "#inspector header";

#[tokio::test]
#[ignore = "needs chromium"]
async fn records_criteria_and_rules_light_each_other_and_a_drag_is_a_plan() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let rest = &server.rest;
    let board = rest.scored_board(ticket_board(28, true)).await;
    let rules = rest.get(&format!("{board}/rules")).await["rules"].take();
    let rule = rules.as_array().unwrap().iter().find(|it| it["tests"][0]["value"] == true).unwrap();
    let (words, criterion) =
        (&rule["text"].as_str().unwrap()[2..], rule["tests"][0]["field"].as_str().unwrap());
    let link = link_to(rest, &board).await;
    let mut browser = Browser::start().await;
    browser.open(&link).await;

    browser.click("[data-key^=rule]", words).await;
    browser.sees("#found", &format!("{} of 28", rule["matches"])).await;
    browser.sees("[data-key^=criterion].lit", criterion).await;
    browser.click("#rows .row", "").await;
    browser.sees("#inspector", "Comparisons").await;
    browser.sees("[data-key^=criterion].lit", "yes").await;
    browser.sees("[data-key^=rule].lit", "when").await;
    browser.click("[data-key^=criterion]", criterion).await;
    browser.sees("[data-key^=rule].lit", words).await;
    browser.press(&["Escape"]).await;

    // So few dots stand one abreast, in the middle of their column.
    let (from, to) = (browser.middle("#axis b", "1").await, browser.middle("#axis b", "4").await);
    let foot = browser.evaluate("document.getElementById('dots').getBoundingClientRect().bottom");
    let y = foot.await.as_f64().unwrap() - 22.0;
    browser.drag((from.0 - 5.0, y), (to.0, y)).await;
    browser.sees("#plans", "Your plan 1 awaits approval").await;
    browser.click("summary", "distribution").await;
    browser.click(".menu button", "Even").await;
    browser.sees("#plot-bar", "Preview of plan 2").await;
    let plan = rest.get(&format!("{board}/plans")).await["plans"][0].take();
    let dragged = plan["actions"][0]["records"][0].as_str().unwrap();
    assert_eq!(browser.text("#inspector header h2").await, format!("#{dragged}"));
    assert_eq!(plan["actions"][0]["score"], 4);
    assert_eq!(plan["actions"][1]["shape"], "uniform");

    rest.approve(&plan).await;
    browser.sees("#toast", "now at v2").await;
    let label = json!({"labels": [{"id": dragged, "score": 1, "note": MARKUP}]});
    rest.post(&format!("{board}/labels"), label).await;
    browser.sees("#plot-bar", "Label differs").await;
    browser.sees("#inspector", MARKUP).await;

    assert_eq!(browser.faults(), [""; 0]);
    let secret = link.split_once('#').unwrap().1;
    for request in browser.requests() {
        let url = request["url"].as_str().unwrap();
        assert!(url.starts_with(&rest.url) && !url.contains(secret), "{url}");
        assert_eq!(request["headers"]["Referer"].as_str().unwrap_or(""), "");
    }
    rest.call(Method::DELETE, &format!("{board}/links"), None).await;
    browser.sees("#notice", "expired or was closed").await;
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn ten_thousand_records_are_searched_and_steered_by_keyboard_on_a_small_screen() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let records: Vec<_> = (1..=10_000)
        .map(|id| json!({"id": id.to_string(), "text": format!("Record number {id}.")}))
        .collect();
    let ratings: Vec<_> = (1..=10_000)
        .map(|id| json!({"id": id.to_string(), "judge": "one", "score": id % 4 + 1}))
        .collect();
    let new = json!({"task": "Any", "scale": "1-4", "records": records, "ratings": ratings, "offline": true, "start": true});
    let board = server.rest.scored_board(new).await;
    let mut browser = Browser::start().await;
    browser.resize(360, 740).await;
    browser.open(&link_to(&server.rest, &board).await).await;
    browser.sees("#found", "10,000 records").await;
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth").await, 360);
    assert_eq!(browser.evaluate("document.querySelectorAll('*').length < 600").await, true);

    browser.press(&["Tab", "Tab", "ArrowRight", "ArrowUp"]).await;
    browser.sees("#spoken", "Record 8, score 1").await;
    browser.press(&["/"]).await;
    browser.write("NUMBER 9997.").await;
    browser.sees("#found", "1 of 10,000").await;
    browser.press(&["Enter", "Enter"]).await;
    browser.sees(CHOSEN, "#9997").await;
    browser.sees("#inspector", "Ratings").await;
    // Past the button that closes the details, to the first score.
    browser.press(&["Tab", "Tab", "Enter"]).await;
    browser.sees("#plans", "Your plan 1").await;
    let plan = server.rest.get(&format!("{board}/plans")).await["plans"][0].take();
    assert_eq!(plan["actions"][0]["records"], json!(["9997"]));
    assert_eq!(plan["actions"][0]["score"], 1);
    assert_eq!(browser.faults(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn the_export_compares_versions_shows_markup_as_text_and_fetches_nothing() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let mut new = ladder(20);
    (new["records"][0]["text"], new["task"]) = (MARKUP.into(), MARKUP.into());
    let board = rest.scored_board(new).await;
    for (record, score) in [("1", 4), ("20", 1)] {
        rest.approve(&propose_pin(rest, &board, record, score).await).await;
    }
    weighin.write("page.html", rest.download(&format!("{board}/export?format=html")).await);
    let mut browser = Browser::start().await;
    browser.open(&format!("file://{}", weighin.path("page.html").display())).await;
    browser.sees("h1", MARKUP).await;

    browser.evaluate("document.querySelectorAll('select')[1].focus()").await;
    browser.press(&["End"]).await;
    browser.sees("#plot-bar", "v1 → v3").await;
    let diff = rest.get(&format!("{board}/diff?from=1&to=3")).await;
    browser.click("#plot-bar button", "Up").await;
    browser.sees("#found", &format!("{} of 20", diff["up"])).await;
    browser.click("#rows .row", "bold").await;
    browser.sees("blockquote", MARKUP).await;
    browser.sees("#inspector", "It was 1").await;

    assert!(!browser.text("body").await.contains("Propose"));
    assert_eq!(browser.evaluate("document.images.length").await, 0);
    assert_eq!((browser.faults(), browser.requests().len()), (Vec::new(), 1));
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn a_rubric_boards_quotes_are_marked_to_the_letter() {
    let model = FakeModel::start(marker(Citing::Generously)).await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let record =
        |id| json!({"id": format!("e{id}"), "text": format!("Café 主婦 🙂. {}", essay(id))});
    let records: Vec<_> = (0..8).map(record).collect();
    let new = json!({"rubric": RUBRIC, "records": records, "start": true});
    let board = server.rest.scored_board(new).await;
    let mut browser = Browser::start().await;
    browser.open(&link_to(&server.rest, &board).await).await;

    let quotes = [
        "School should start later, and I’m “sure” of it",
        "Our survey found that 84 students sleep badly",
    ];
    browser.click("#rows .row", "e5").await;
    browser.sees("#inspector", "which its quotes do not bear out").await;
    assert_eq!(browser.text("blockquote mark").await, quotes.join("\n"));
    browser.click("[data-key^=criterion]", "Figures").await;
    browser.click("#rows .row", "e5").await;
    browser.sees(CHOSEN, "e5").await;
    assert_eq!(browser.text("blockquote mark").await, quotes[1]);
    assert_eq!(browser.faults(), [""; 0]);
}

/// Nothing is free, and only the examiner doubts what is said of Sundays.
fn checker(call: &Call) -> Reply {
    let Some(claim) = fenced(call.user(), "claim").pop() else { return Reply::refusal() };
    if call.options().is_some() {
        return Reply::json(json!({"answer": "Yes"}));
    }
    let doubted = claim.contains("Sunday") && call.user().contains("as an examiner");
    let supported = !claim.contains("free") && !doubted;
    Reply::json(json!({"reason": "So the sources say.", "source": null, "supported": supported}))
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn a_jury_board_opens_blind_and_then_marks_claims_and_split_votes() {
    let model = FakeModel::start(checker).await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let (free, sunday) =
        ("Delivery is free for every order.", "We also deliver on Sunday mornings.");
    let record = |id: usize| {
        let more = if id == 40 { sunday } else { [free, ""][id % 2] };
        json!({"id": format!("a{id}."), "text": format!("Shop number {id} opens at nine. {more}")})
    };
    let label = |id: usize| json!({"id": format!("a{id}."), "score": (if id.is_multiple_of(2) && id < 40 { "fail" } else { "pass" })});
    let (records, labels): (Vec<_>, Vec<_>) =
        ((0..=40).map(record).collect(), (0..=40).map(label).collect());
    let new = json!({"method": "jury", "task": "accuracy", "scale": "fail,pass", "records": records, "labels": labels, "start": true});
    let board = server.rest.scored_board(new).await;
    let mut browser = Browser::start().await;
    browser.open(&link_to(&server.rest, &board).await).await;

    browser.click("#rows .row", "a0.").await;
    browser.sees("blockquote", free).await;
    let blind = browser.text("main").await.to_lowercase();
    assert!(
        ["fail", "pass", "support", "split"].iter().all(|word| !blind.contains(word)),
        "{blind}"
    );

    browser.click("#veil button", "Show").await;
    browser.sees("blockquote mark.bad", free).await;
    browser.sees("blockquote mark.good", "opens at nine").await;
    browser.click("#plot-bar button", "Split vote").await;
    browser.sees("#found", "1 of 41").await;
    browser.click("#rows .row", "a40.").await;
    browser.sees("blockquote mark.caution", sunday).await;
    assert_eq!(browser.faults(), [""; 0]);
}
