//! Killed processes, full disks and backups, on the real binary.
//!
//! With `WEIGHIN_LONG_TESTS` set, there are 200 kills and 1,000 approvals on 10,000 records.

use std::collections::BTreeSet;

use std::time::Duration;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::binary::{Binary, Server, TOKEN};
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::{Rest, ladder, propose_pin, ticket_board};
use crate::support::team::{assert_says, eventually};

const CONCURRENCY: usize = 8;

fn sized(usual: usize, long: usize) -> usize {
    if std::env::var_os("WEIGHIN_LONG_TESTS").is_some() { long } else { usual }
}

async fn slow_judge() -> FakeModel {
    let judge = FakeJudge::new().or(|_| Reply::refusal());
    FakeModel::start(move |call| judge(call).after(Duration::from_millis(10))).await
}

/// How many calls asked what had been asked before.
fn repeats(model: &FakeModel) -> usize {
    let calls = model.calls();
    calls.len() - calls.iter().unique_by(|call| call.body["messages"].to_string()).count()
}

/// What the server said was done.
#[derive(Default)]
struct Acknowledged {
    boards: Vec<String>,
    labelled: BTreeSet<String>,
    /// Each version with the changes that its plan previewed.
    versions: Vec<(u64, Value)>,
}

impl Acknowledged {
    /// Uploads, labels and approves until it is dropped.
    async fn work(&mut self, rest: &Rest, steered: &str, round: usize) {
        let mut board = ticket_board(12, true);
        board["task"] = json!(format!("How urgent is it, in week {round}?"));
        self.boards.push(rest.new_board(board).await);
        for step in round * 7.. {
            let (record, score) = ((step * 11 % 40 + 1).to_string(), (step % 4 + 1) as u8);
            rest.post(
                &format!("{steered}/labels"),
                json!({"labels": [{"id": record, "score": score}]}),
            )
            .await;
            self.labelled.insert(record.clone());
            let plan = propose_pin(rest, steered, &record, score).await;
            let version = rest.approve(&plan).await["version"].as_u64().unwrap();
            self.versions.push((version, plan["changes"].clone()));
        }
    }

    async fn check(&mut self, rest: &Rest, steered: &str) {
        for (version, changes) in self.versions.drain(..) {
            let page = rest.get(&format!("{steered}/scores?version={version}")).await;
            for change in changes.as_array().unwrap() {
                let mut scores = page["scores"].as_array().unwrap().iter();
                assert_eq!(
                    scores.find(|it| it["id"] == change["id"]).unwrap()["score"],
                    change["to"]
                );
            }
        }
        for record in &self.labelled {
            assert!(
                rest.get(&format!("{steered}/records/{record}")).await["labels"][0].is_object()
            );
        }
        // A version that was not acknowledged is there whole or not at all.
        let latest = rest.get(&format!("{steered}/scores")).await;
        assert!(latest["scores"].as_array().unwrap().iter().all(|it| it["score"].is_u64()));
        let actions = rest.get(&format!("{steered}/actions?limit=5000")).await["actions"]
            .as_array()
            .unwrap()
            .len();
        assert_eq!(json!(actions + 1), latest["version"]);
        for board in self.boards.drain(..) {
            let settled = rest.settled(&board).await;
            assert_eq!(
                (&settled["status"], &settled["missing_answers"]),
                (&json!("ready"), &json!(0))
            );
        }
    }
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_to_a_kill_at_a_random_moment() {
    let model = slow_judge().await;
    let weighin =
        Binary::with(&model).configured(&format!("[models.fake]\nconcurrency = {CONCURRENCY}"));
    let mut server = weighin.serve().await;
    let mut steered = String::new();
    let (mut done, mut random) =
        (Acknowledged::default(), rand_chacha::ChaCha8Rng::seed_from_u64(9));
    let (kills, mut approvals) = (sized(6, 200), 0);
    for round in 0..kills {
        // One board would reach the limit on actions in force.
        if round % 20 == 0 {
            steered = server.rest.scored_board(ladder(40)).await;
            done.labelled.clear();
        }
        let repeated = repeats(&model);
        let moment = tokio::time::sleep(Duration::from_micros(random.random_range(0..400_000)));
        tokio::select! {
            () = done.work(&server.rest, &steered, round) => unreachable!(),
            () = async { moment.await; server.process.start_kill().unwrap() } => {}
        }
        server.process.wait().await.unwrap();
        server = weighin.serve().await;
        approvals += done.versions.len();
        done.check(&server.rest, &steered).await;
        // A description may be in flight beside a job's calls.
        assert!(repeats(&model) - repeated <= CONCURRENCY + 1, "paid again after kill {round}");
    }
    println!(
        "{kills} kills, {approvals} approvals, {} of {} calls repeated",
        repeats(&model),
        model.totals().calls
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_keeps_the_answers_in_flight_and_the_job_resumes() {
    let model = slow_judge().await;
    let weighin = Binary::with(&model);
    let mut server = weighin.serve().await;
    let board = server.rest.new_board(ticket_board(70, true)).await;
    eventually(|| model.totals().calls > 60).await;
    let pid = server.process.id().unwrap();
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -TERM {pid}")])
            .status()
            .unwrap()
            .success()
    );
    assert!(server.process.wait().await.unwrap().success());
    assert_eq!(weighin.serve().await.rest.settled(&board).await["status"], "ready");
    assert_eq!(repeats(&model), 0);
}

#[tokio::test]
async fn a_second_server_is_told_what_holds_the_store() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let second = weighin.run(&["serve", "--listen", "127.0.0.1:0"]).await;
    assert!(!second.succeeded);
    assert_says(
        &second.stderr,
        &[&format!("process {}", server.process.id().unwrap()), "WEIGHIN_DATA_DIR"],
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_is_named_and_loses_nothing_acknowledged() {
    let weighin = Binary::offline();
    // Past this size a write fails, as it does on a full disk.
    let mut server = weighin.serve_after("trap '' XFSZ; ulimit -f 3000").await;
    let mut made = Vec::new();
    let (status, problem) = loop {
        match server.rest.call(Method::POST, "/v1/boards", Some(ladder(300))).await {
            (201, board) => {
                made.push(format!("/v1/boards/{}/scores", board["id"].as_str().unwrap()))
            }
            failure => break failure,
        }
    };
    assert_eq!((status, &problem["code"], made.is_empty()), (507, &json!("disk_full"), false));
    assert_says(problem["detail"].as_str().unwrap(), &["disk", "Free"]);
    server.process.kill().await.unwrap();

    let server = weighin.serve().await;
    for scores in made {
        assert_eq!(server.rest.get(&scores).await["total"], 300);
    }
    server.rest.scored_board(ladder(5)).await;
}

#[tokio::test]
async fn approvals_grow_the_store_by_their_changes() {
    let (records, approvals) = (sized(2_000, 10_000), sized(30, 1_000));
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(records)).await;
    let stored = async || {
        let backup = server.rest.download("/v1/backup").await;
        zip::ZipArchive::new(std::io::Cursor::new(backup))
            .unwrap()
            .by_name("entries.jsonl")
            .unwrap()
            .size() as usize
    };
    let on_disk = || weighin.path("data/store/db").metadata().unwrap().len();
    let before = (stored().await, on_disk());
    for record in 1..=approvals {
        let pin = json!({"action": "set_example", "records": [record.to_string()], "score": 4, "only": true});
        let plan = server.rest.post(&format!("{board}/plans"), json!({"actions": [pin]})).await;
        server.rest.approve(&plan).await;
    }
    let each = (stored().await - before.0) / approvals;
    println!(
        "{approvals} approvals on {records} records: {each} bytes each; on disk, {} bytes became {}",
        before.1,
        on_disk()
    );
    assert!(each < 2_000, "{each}");
}

/// All that can be read of every board.
async fn contents(server: &Server) -> Vec<String> {
    let mut contents = Vec::new();
    for board in server.rest.get("/v1/boards").await["boards"].as_array().unwrap() {
        for part in
            ["", "/export?format=csv", "/rules", "/versions", "/actions", "/plans", "/labels"]
        {
            let path = format!("/v1/boards/{}{part}", board["id"].as_str().unwrap());
            contents.push(
                server.rest.request(Method::GET, &path).send().await.unwrap().text().await.unwrap(),
            );
        }
    }
    contents
}

#[tokio::test]
async fn a_backup_made_beside_a_server_restores_the_same_boards_and_holds_no_secret() {
    let model = slow_judge().await;
    let weighin = Binary::with(&model).set("OPENAI_API_KEY", "sk-the-models-key");
    let server = weighin.serve().await;
    let rest = &server.rest;
    let token = rest.new_token("ci", "admin").await.0.token;
    let board = rest.scored_board(ticket_board(14, true)).await;
    rest.post(&format!("{board}/describe"), json!({})).await;
    rest.post(&format!("{board}/labels"), json!({"labels": [{"id": "1", "score": 2}]})).await;
    rest.approve(&propose_pin(rest, &board, "1", 3).await).await;
    propose_pin(rest, &board, "2", 1).await;
    rest.post(&format!("{board}/links"), json!({})).await;
    assert!(weighin.run(&["backup", "boards.zip"]).await.succeeded);

    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(weighin.path("boards.zip")).unwrap()).unwrap();
    let entries = std::io::read_to_string(zip.by_name("entries.jsonl").unwrap()).unwrap();
    assert!(![TOKEN, "sk-the-models-key", "wi_"].iter().any(|secret| entries.contains(secret)));

    let (other, backup) =
        (Binary::with(&model), std::fs::read(weighin.path("boards.zip")).unwrap());
    let mut damaged = backup.clone();
    damaged[backup.len() / 2] ^= 1;
    for (bytes, complaint) in [
        (&backup[..backup.len() / 2], "cannot be read"),
        (&damaged, "cannot be read"),
        (&backup, "Restored"),
        (&backup, "already"),
    ] {
        other.write("boards.zip", bytes);
        assert_says(&other.run(&["restore", "boards.zip"]).await.stderr, &[complaint]);
    }
    let mut restored = other.serve().await;
    restored.rest = restored.rest.with_token(&token);
    assert_eq!(contents(&restored).await, contents(&server).await);
}

#[tokio::test]
async fn a_backup_made_in_the_middle_of_a_job_carries_on_with_it() {
    let model = slow_judge().await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let board = server.rest.new_board(ticket_board(140, true)).await;
    eventually(|| model.totals().calls > 60).await;
    let other = Binary::with(&model);
    other.write("boards.zip", server.rest.download("/v1/backup").await);
    assert!(other.run(&["restore", "boards.zip"]).await.succeeded);
    let mut scores = Vec::new();
    for server in [&server, &other.serve().await] {
        server.rest.settled(&board).await;
        scores.push(server.rest.get(&format!("{board}/scores")).await);
    }
    assert_eq!(scores[0], scores[1]);
}

#[tokio::test]
async fn a_store_from_a_newer_release_is_refused_untouched() {
    let weighin = Binary::offline();
    assert!(weighin.run(&["boards"]).await.succeeded);
    weighin.write("data/format", "999\n");
    let files = || {
        ["store/db", "store/conf", "lock", "format"]
            .map(|name| std::fs::read(weighin.path("data").join(name)).unwrap())
    };
    let before = files();
    assert_says(&weighin.run(&["boards"]).await.stderr, &["format 999", "Upgrade"]);
    assert!(files() == before);
}
