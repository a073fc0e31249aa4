//! The board page's links and its export. `page_in_browser` tests the page itself.

use jiff::SignedDuration;
use reqwest::Method;
use serde_json::{Value, json};
use weighin::boards::Site;
use weighin::files::Format;

use crate::support::binary::Binary;
use crate::support::rest::{Rest, ladder, propose_pin};
use crate::support::team::{Team, assert_says, member, message};

pub const MARKUP: &str =
    "</script><img src=x onerror=\"document.title='ran'\"><b>bold</b> <!-- {script}";

pub async fn link_to(rest: &Rest, board: &str) -> String {
    rest.post(&format!("{board}/links"), json!({})).await["url"].as_str().unwrap().to_owned()
}

/// A client that holds a new link's secret.
async fn visitor(rest: &Rest, board: &str) -> Rest {
    rest.with_token(secret(&link_to(rest, board).await))
}

pub fn secret(said: &str) -> &str {
    said.split_once("/page#").expect("a link").1.split(['\n', '>']).next().unwrap()
}

pub fn drag(record: &str, score: u8, joins: Option<u32>) -> Value {
    json!({"change": {"move": {"record": record, "score": score}}, "joins": joins})
}

/// Looks through the store and the log.
pub fn assert_written_nowhere(weighin: &Binary, secret: &str) {
    let mut written = Vec::new();
    let mut paths = vec![weighin.path("")];
    while let Some(path) = paths.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => written.extend(std::fs::read(path).unwrap_or_default()),
        }
    }
    let written = String::from_utf8_lossy(&written);
    assert!(written.contains("giver") && written.contains("Listening on"));
    assert!(!written.contains(secret.split_once('.').unwrap().1));
}

async fn status(rest: &Rest, path: &str) -> u16 {
    rest.call(Method::GET, path, None).await.0
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_expires() {
    let team = Team::with_scored_tickets(14).await;
    let url = "https://weighin.example".parse().unwrap();
    team.boards().serve_pages_at(Site { url, link_lifetime: SignedDuration::from_nanos(1) });
    let link = team.boards().create_link(&member("ana"), &team.board()).unwrap();
    assert_eq!(team.boards().visit(secret(&link.url)).err().unwrap().classify().1, "link_ended");
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_server_the_page_comes_as_a_file() {
    let team = Team::with_scored_tickets(14).await;
    for request in ["page", "export html"] {
        let attachment = team.send(message("ana", request)).await.remove(0).export;
        assert_eq!(attachment.unwrap().format, Format::Html);
    }
}

#[tokio::test]
async fn a_link_opens_no_route_of_the_api() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(20)).await;
    let visitor = visitor(&server.rest, &board).await;
    assert_eq!(visitor.get("/page/records").await[0]["text"], "Record number 1");

    let document = server.rest.get("/openapi.json").await;
    let mut tried = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        let path = path.replace("/v1/boards/{id}", &board).replace(['{', '}'], "");
        for method in methods.as_object().unwrap().keys().filter(|_| path.starts_with("/v1/")) {
            let method: Method = method.to_uppercase().parse().unwrap();
            assert_eq!(visitor.call(method.clone(), &path, None).await.0, 401, "{method} {path}");
            tried += 1;
        }
    }
    assert!(tried > 30, "{tried}");
    assert_eq!(status(&server.rest, "/page/board").await, 401);

    let costly = json!({"change": {"add_criterion": {"name": "Tone", "definition": "Polite."}}});
    assert_eq!(visitor.call(Method::POST, "/page/plans", Some(costly)).await.0, 422);

    let other = server.rest.scored_board(ladder(8)).await;
    let id = |board: &str| board.rsplit('/').next().unwrap().to_owned();
    let moved = visitor.with_token(&visitor.token.replace(&id(&board), &id(&other)));
    assert_eq!(status(&moved, "/page/records").await, 401);
}

#[tokio::test]
async fn a_link_does_no_more_than_its_giver_and_ends_with_their_token() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let board = rest.scored_board(ladder(20)).await;
    let (reader, actor) = rest.new_token("reader", "read").await;
    let named = format!("{board}/approvers/{actor}");
    assert_eq!(rest.call(Method::PUT, &named, None).await.0, 204);

    let visitor = visitor(&reader, &board).await;
    assert_eq!(visitor.get("/page/board").await["link"]["proposes"], false);
    assert_eq!(visitor.call(Method::POST, "/page/plans", Some(drag("1", 4, None))).await.0, 403);
    rest.call(Method::DELETE, "/v1/tokens/reader", None).await;
    assert_eq!(status(&visitor, "/page/board").await, 401);
}

#[tokio::test]
async fn gestures_join_only_the_links_own_plan_and_cannot_flood() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(20)).await;
    let visitor = visitor(&server.rest, &board).await;
    propose_pin(&server.rest, &board, "20", 1).await;
    let shape = |shape: &str, joins: u32| json!({"change": {"shape": shape}, "joins": joins});
    let gestures =
        [drag("1", 4, Some(1)), shape("uniform", 2), drag("1", 3, Some(3)), shape("gaussian", 4)];
    for gesture in gestures {
        visitor.post("/page/plans", gesture).await;
    }
    let plans = server.rest.get(&format!("{board}/plans")).await["plans"].take();
    assert_eq!((&plans[0]["number"], &plans[1]["number"]), (&json!(1), &json!(5)));
    let steps = plans[1]["actions"].as_array().unwrap();
    assert_eq!((steps.len(), &steps[0]["score"]), (2, &json!(3)));
    assert_eq!(steps[1]["shape"], "gaussian");

    for _ in 0..8 {
        visitor.post("/page/plans", drag("2", 4, None)).await;
    }
    assert_eq!(visitor.call(Method::POST, "/page/plans", Some(drag("2", 4, None))).await.0, 409);
}

#[tokio::test]
async fn a_link_outlives_a_restart_and_its_secret_is_written_nowhere() {
    let weighin = Binary::offline().set("WEIGHIN_LOG", "trace");
    let mut server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(20)).await;
    let asked = server.rest.request(Method::POST, &format!("{board}/messages"));
    let asked = asked.header("Idempotency-Key", "one").json(&json!({"text": "page"}));
    let said: Value = asked.send().await.unwrap().json().await.unwrap();
    let secret = secret(said["replies"][0]["text"].as_str().unwrap());
    server.process.kill().await.unwrap();

    let server = weighin.serve().await;
    assert_eq!(status(&server.rest.with_token(secret), "/page/versions/1").await, 200);
    assert_written_nowhere(&weighin, secret);
}

#[tokio::test]
async fn the_public_address_comes_from_the_configuration() {
    let weighin = Binary::offline().configured("[page]\npublic_url = \"https://w.example/scores\"");
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(8)).await;
    assert!(link_to(&server.rest, &board).await.starts_with("https://w.example/scores/page#"));

    let mistaken = Binary::offline().configured("[page]\npublic_url = \"w.example:8787\"");
    let refused = mistaken.run(&["serve", "--listen", "127.0.0.1:0"]).await;
    assert_says(&refused.stderr, &["page.public_url"]);
}

#[tokio::test]
async fn the_export_holds_every_version_and_no_markup_of_a_records() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let mut new = ladder(20);
    new["records"][0]["text"] = MARKUP.into();
    new["records"][0]["email"] = "someone@mail.example".into();
    let board = rest.scored_board(new).await;
    rest.approve(&propose_pin(rest, &board, "1", 4).await).await;

    let reply = rest.request(Method::GET, &format!("{board}/export?format=html")).send();
    let html = reply.await.unwrap().text().await.unwrap();
    assert!(
        !html.contains("<img") && !html.contains("connect-src") && !html.contains("mail.example")
    );
    let (_, contents) = html.split_once(r#"type="application/json">"#).unwrap();
    let contents: Value =
        serde_json::from_str(contents.split_once("</script>").unwrap().0).unwrap();
    assert_eq!(contents["records"][0]["text"], MARKUP);
    assert_eq!([0, 1].map(|version| &contents["sheets"][version]["levels"][0]), [0, 3]);
}
