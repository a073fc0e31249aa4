//! Every route in the OpenAPI document, against every role and a stranger's board.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::{Rest, ladder, propose_pin};
use crate::support::team::assert_says;

/// The callers that a board is shared with, weakest first, then its owner and an admin.
const CALLERS: [&str; 5] = ["read", "propose", "approve", "owner", "admin"];
const PUBLIC: [&str; 1] = ["GET /healthz"];

/// The weakest caller that a route admits, and a body that it takes. A route that is not named here
/// must admit `read` if it is a GET and `propose` otherwise, and must take an empty body.
fn rule(route: &str, board: &str) -> (&'static str, Value) {
    let records = json!({"records": ["1"]});
    let pin = json!([{"action": "set_example", "records": ["2"], "score": 3}]);
    match route.replace("/v1/boards/{id}", "").as_str() {
        "POST /v1/boards" => ("propose", ladder(3)),
        "POST /chat"
        | "DELETE /chat"
        | "DELETE "
        | "PUT /approvers/{actor}"
        | "DELETE /approvers/{actor}" => ("owner", json!({})),
        "POST /records" => ("propose", json!({"records": [{"id": "new", "text": "New"}]})),
        "DELETE /records/{record}" | "POST /archive" | "POST /erase" => ("approve", records),
        "POST /scores/search" => {
            ("read", json!({"where": [[{"field": "length", "op": ">", "value": 1}]]}))
        }
        "POST /watches" => {
            ("propose", json!({"where": [[{"field": "score", "op": ">", "value": 3}]]}))
        }
        "PUT /budget" | "DELETE /budget" => ("approve", json!({"tokens": 1000})),
        "POST /ratings" => ("approve", json!({"ratings": [{"id": "1", "judge": "a", "score": 2}]})),
        "POST /rubric" => ("propose", json!({"draft": true})),
        // The board is offline, so its audit starts no job.
        "POST /audit" => ("read", json!({})),
        "POST /labels" => ("propose", json!({"labels": [{"id": "1", "score": 2}]})),
        "POST /plans" => ("propose", json!({"actions": pin})),
        "POST /v1/plans/{id}/revise" => ("propose", json!({"add": pin})),
        "POST /v1/plans/{id}/approve" | "POST /v1/plans/{id}/reject" | "DELETE /links" => {
            ("approve", json!({}))
        }
        other if other.starts_with("POST /jobs/") => ("approve", json!({})),
        "POST /describe" | "POST /links" => ("read", json!({})),
        "POST /messages" => ("read", json!({"text": "rules"})),
        "POST /v1/attachments" => ("read", json!({"board": board, "format": "csv"})),
        "PUT /v1/conversations/{name}" => ("read", json!({"board": board})),
        other if other.contains(" /v1/conversations/") => ("read", json!({})),
        "GET /v1/targets" => ("propose", json!({})),
        "POST /v1/targets/{name}/probe" => ("approve", json!({})),
        "POST /v1/suites" => ("propose", json!({"target": "shop"})),
        "POST /v1/suites/{id}/plans" => ("propose", json!({"edits": add_question()})),
        "POST /v1/suites/{id}/plans/{number}/revise" => ("propose", json!({"add": add_question()})),
        "GET /v1/backup" => ("admin", json!({})),
        other if other.contains(" /v1/tokens") => {
            ("admin", json!({"name": "new", "role": "admin"}))
        }
        other if other.starts_with("GET ") => ("read", json!({})),
        _ => ("propose", json!({})),
    }
}

fn add_question() -> Value {
    json!([{"edit": "add_question", "text": "Hello?"}])
}

/// A configuration in which the target `shop` is this server.
fn with_target(server: &FakeModel) -> String {
    assert!(server.url.starts_with("http://127.0.0.1:"));
    format!(
        r#"[targets.shop]
        purpose = "Answers questions about orders"
        audience = "Customers"
        url = "{}/chat/completions"
        body = {{ message = "{{{{question}}}}" }}
        answer_path = "answer"
        "#,
        server.url
    )
}

struct Office {
    /// In the order of [`CALLERS`], each with its actor.
    members: Vec<(Rest, String)>,
    strangers: Vec<Rest>,
}

impl Office {
    async fn new(operator: &Rest) -> Self {
        let (mut members, mut strangers) = (Vec::new(), Vec::new());
        for name in CALLERS {
            members.push(operator.new_token(name, &name.replace("owner", "approve")).await);
        }
        for role in &CALLERS[..3] {
            strangers.push(operator.new_token(&format!("stranger-{role}"), role).await.0);
        }
        Self { members, strangers }
    }

    fn owner(&self) -> &Rest {
        &self.members[3].0
    }

    /// The id of a new board, shared with the members, on which the owner's plan waits.
    async fn board(&self) -> String {
        let path = self.owner().scored_board(ladder(4)).await;
        self.share(&path).await;
        propose_pin(self.owner(), &path, "1", 4).await;
        path.replace("/v1/boards/", "")
    }

    /// As [`Office::board`], for a suite.
    async fn suite(&self) -> String {
        let made = self.owner().post("/v1/suites", json!({"target": "shop"})).await;
        let id = made["id"].as_str().unwrap();
        self.share(&format!("/v1/boards/{id}")).await;
        self.owner()
            .post(&format!("/v1/suites/{id}/plans"), json!({"edits": add_question()}))
            .await;
        id.to_owned()
    }

    async fn share(&self, path: &str) {
        for (_, actor) in &self.members[..3] {
            let shared =
                self.owner().call(Method::PUT, &format!("{path}/approvers/{actor}"), None).await;
            assert_eq!(shared.0, 204);
        }
    }

    async fn state(&self, board: &str) -> [Value; 3] {
        let get = async |rest: &str| self.owner().get(&format!("/v1/boards/{board}{rest}")).await;
        [get("").await, get("/events").await, get("/labels").await]
    }
}

async fn call(rest: &Rest, route: &str, board: &str) -> (u16, Value) {
    let (method, pattern) = route.split_once(' ').unwrap();
    let path = pattern
        .replace("boards/{id}", &format!("boards/{board}"))
        .replace("suites/{id}/export", "suites/{id}/export?table=questions")
        .replace("suites/{id}", &format!("suites/{board}"))
        .replace("targets/{name}", "targets/shop")
        .replace("plans/{id}", &format!("plans/{board}-1"));
    let path = itertools::join(
        path.split('/').map(|part| if part.starts_with('{') { "1" } else { part }),
        "/",
    );
    let body = (method != "GET").then(|| rule(route, board).1);
    rest.call(method.parse().unwrap(), &path, body).await
}

#[tokio::test]
async fn every_route_admits_only_those_it_should() {
    let shop = FakeModel::start(|_| Reply::raw(200, json!({"answer": "Hello"}))).await;
    let weighin = Binary::offline().configured(&with_target(&shop));
    let server = weighin.serve().await;
    let (operator, office) = (&server.rest, Office::new(&server.rest).await);
    let revoked = operator.new_token("revoked", "admin").await.0;
    operator.call(Method::DELETE, "/v1/tokens/revoked", None).await;
    let link =
        operator.post(&format!("/v1/boards/{}/links", office.board().await), json!({})).await;
    let link = operator.with_token(link["url"].as_str().unwrap().split_once('#').unwrap().1);
    let nobodies = [operator.with_token(""), operator.with_token("wrong"), revoked, link];

    let document = operator.get("/openapi.json").await;
    let mut faults = Vec::new();
    for (pattern, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let route = format!("{} {pattern}", method.to_uppercase());
            assert!(
                operation["responses"]["default"]["content"]["application/problem+json"]
                    .is_object(),
                "{route}"
            );
            assert_eq!(
                operation["security"].is_null(),
                PUBLIC.contains(&route.as_str()),
                "{route}"
            );
            if !PUBLIC.contains(&route.as_str()) {
                faults.extend(
                    check(&office, &nobodies, &route)
                        .await
                        .err()
                        .map(|fault| format!("{route}: {fault}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "mend these routes, or give them a `rule`:\n{}", faults.join("\n"));
    assert_eq!(office.strangers[0].get("/v1/boards").await["boards"], json!([]));
}

async fn check(office: &Office, nobodies: &[Rest], route: &str) -> Result<(), String> {
    let board =
        if route.contains("/suites/") { office.suite().await } else { office.board().await };
    let (before, (weakest, body)) = (office.state(&board).await, rule(route, &board));
    let expect = |holds: bool, who: &str, (status, reply): &(u16, Value)| {
        holds.then_some(()).ok_or_else(|| format!("{who} got {status} {}", reply["detail"]))
    };
    for nobody in nobodies {
        let reply = call(nobody, route, &board).await;
        expect(reply.0 == 401, "a caller with no token", &reply)?;
    }
    let on_board = route.contains("/{id}") || body["board"].is_string();
    for stranger in office.strangers.iter().filter(|_| on_board) {
        // A stranger cannot even tell that the board exists.
        let (reply, unknown) =
            (call(stranger, route, &board).await, call(stranger, route, "none").await);
        let (told, untold) = (reply.1.to_string().replace(&board, "none"), unknown.1.to_string());
        expect(reply.0 == 404 && told == untold, "a stranger", &reply)?;
    }
    for (name, (member, _)) in CALLERS.iter().zip(&office.members) {
        if *name == weakest && office.state(&board).await != before {
            return Err("a call that was refused changed the board".to_owned());
        }
        let reply = call(member, route, &board).await;
        if *name == weakest {
            let refused = ["unauthenticated", "forbidden", "board_not_found", "invalid_request"];
            return expect(
                reply.0 < 500 && !refused.iter().any(|code| reply.1["code"] == *code),
                name,
                &reply,
            );
        }
        expect(reply.0 == 403, name, &reply)?;
    }
    Err(format!("{weakest} is no caller"))
}

#[tokio::test]
async fn a_message_does_no_more_than_its_senders_role() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let office = Office::new(&server.rest).await;
    let board = office.board().await;
    let before = office.state(&board).await;
    let ways =
        [format!("/v1/boards/{board}/messages"), "/v1/conversations/mine/messages".to_owned()];
    let outsiders = office.members[..2].iter().map(|(rest, _)| rest).chain(&office.strangers);
    for rest in outsiders {
        rest.call(Method::PUT, "/v1/conversations/mine", Some(json!({"board": board}))).await;
        for text in ["approve", "approve 1", "yes", "reject 1", "archive 1", "erase 1"] {
            for way in &ways {
                rest.call(Method::POST, way, Some(json!({"text": text, "reply_to": {"plan": 1}})))
                    .await;
            }
        }
        assert_eq!(office.state(&board).await, before);
    }
    let say = async |member: usize, text: &str| {
        office.members[member].0.post(&ways[0], json!({"text": text})).await.to_string()
    };
    assert_says(&say(0, "pin 2 4").await, &["may read this, but not change it"]);
    assert_says(&say(1, "approve 1").await, &["takes an approver"]);
    assert_says(&say(2, "approve 1").await, &["applied as v2"]);
}

#[tokio::test]
async fn suites_are_listed_in_pages_newest_first() {
    let shop = FakeModel::start(|_| Reply::raw(200, json!({"answer": "Hello"}))).await;
    let weighin = Binary::offline().configured(&with_target(&shop));
    let server = weighin.serve().await;
    let office = Office::new(&server.rest).await;
    let (older, newer) = (office.suite().await, office.suite().await);
    let first = office.owner().get("/v1/suites?limit=1").await;
    let cursor = first["next_cursor"].as_str().unwrap();
    let second = office.owner().get(&format!("/v1/suites?limit=1&cursor={cursor}")).await;
    assert_eq!([&first, &second].map(|page| page["suites"][0]["id"].clone()), [newer, older]);
    assert_eq!(second["next_cursor"], Value::Null);
    assert_eq!(office.strangers[0].get("/v1/suites").await["suites"], json!([]));
}
