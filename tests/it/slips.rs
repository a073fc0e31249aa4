//! Slips that people make, none of which may cost them a file or a result.

use reqwest::Method;
use serde_json::json;

use crate::support::binary::Binary;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::ladder;
use crate::support::team::{Team, assert_says, eventually, tickets_csv};

const SCORE: [&str; 9] = [
    "score",
    "tickets.csv",
    "--task",
    "How urgent is it?",
    "--scale",
    "1-4",
    "--offline",
    "--ratings",
    "ratings.csv",
];

fn rated() -> Binary {
    let weighin = Binary::offline();
    weighin.write("tickets.csv", tickets_csv(3));
    weighin.write("ratings.csv", "id,score\n1,1\n2,2\n3,4\n");
    weighin
}

#[tokio::test]
async fn a_backup_replaces_only_a_backup_and_never_with_nothing() {
    let weighin = rated();
    assert!(weighin.run(&SCORE).await.succeeded);
    assert_says(&weighin.run(&["backup", "tickets.csv"]).await.stderr, &["is not a backup"]);
    assert_eq!(weighin.read("tickets.csv"), tickets_csv(3));

    for _ in 0..2 {
        assert!(weighin.run(&["backup", "boards.zip"]).await.succeeded);
    }
    let backup = || std::fs::read(weighin.path("boards.zip")).unwrap();
    let good = backup();
    let mistyped = weighin.run(&["backup", "boards.zip", "--data-dir", "dtaa"]).await;
    assert_says(&mistyped.stderr, &["nothing to back up in dtaa"]);
    assert!(!mistyped.succeeded && backup() == good);
}

#[tokio::test]
async fn a_reader_that_stops_early_is_no_failure() {
    let weighin = rated();
    let mut running = weighin.command(&[&SCORE[..], &["--json"]].concat()).spawn().unwrap();
    drop(running.stdout.take());
    assert!(running.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_mistyped_file_in_a_conversation_is_named() {
    let weighin = rated();
    assert!(weighin.run(&SCORE).await.succeeded);
    let typed = "add tikets.csv\nadd ~/tickets.csv\nnew\nstart a queue scoring 1-4 for urgency\n";
    let ran = weighin.run_typing(&["chat"], typed).await;
    assert_says(&ran.stderr, &["There is no file tikets.csv"]);
    assert_says(&ran.stdout, &["3 records", "with no records yet"]);
}

#[tokio::test]
async fn a_board_is_shared_with_a_token_by_its_name() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(8)).await;
    let say = async |text: &str| {
        server.rest.post(&format!("{board}/messages"), json!({"text": text})).await.to_string()
    };
    assert_says(&say("allow token:helpdesk").await, &["no token named helpdesk"]);

    let (helpdesk, _) = server.rest.new_token("helpdesk", "propose").await;
    for (command, status) in
        [("scores", 404), ("allow token:helpdesk", 200), ("disallow token:helpdesk", 404)]
    {
        say(command).await;
        assert_eq!(helpdesk.call(Method::GET, &board, None).await.0, status, "{command}");
    }
}

#[tokio::test]
async fn scores_are_not_written_over_an_input() {
    let weighin = rated();
    for input in ["tickets.csv", "./ratings.csv"] {
        let before = weighin.read(input);
        let ran = weighin.run(&[&SCORE[..], &["--out", input]].concat()).await;
        assert_says(&ran.stderr, &["would overwrite"]);
        assert_eq!((ran.succeeded, weighin.read(input)), (false, before));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_pauses_the_job_and_a_conversation_takes_it_up() {
    use std::os::unix::process::ExitStatusExt;

    let judge = FakeJudge::new().or(|_| Reply::refusal());
    let model =
        FakeModel::start(move |call| judge(call).after(std::time::Duration::from_millis(50))).await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(200));
    let scoring = weighin.command(&[&SCORE[..6], &["--yes"]].concat()).spawn().unwrap();
    eventually(|| model.totals().calls > 5).await;
    let signal = format!("kill -INT {}", scoring.id().unwrap());
    assert!(
        std::process::Command::new("/bin/sh").args(["-c", &signal]).status().unwrap().success()
    );
    let ended = scoring.wait_with_output().await.unwrap();
    assert_eq!(ended.status.signal(), Some(2));
    assert_says(&String::from_utf8_lossy(&ended.stderr), &["To go on: weighin chat --board"]);

    assert_eq!(weighin.run(&["boards", "--json"]).await.json()["boards"][0]["status"], "paused");
    assert_says(&weighin.run_typing(&["chat"], "resume\n").await.stdout, &["Scored (v1)"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_column_is_put_in_order_only_where_its_cells_are_plain() {
    let team = Team::new().await;
    team.score_tickets(
        "id;body;paid;seats;opened;due\n1;It is down;$1,200;1,200;31/01/2026;2026-01-31\n\
         2;It is slow;$950;950;01/02/2026;2026-02-01\n3;A typo;$5;5;02/02/2026;2026-02-02\n",
    )
    .await;
    assert_says(&team.say("ana", "list where paid > 900").await, &["2 records"]);
    assert_says(&team.say("ana", "list where due > 2026-01-31").await, &["2 records"]);
    for (command, cause) in [
        ("min 3 where seats > 900", "the comma in \"1,200\""),
        ("list where opened > 2026-01-31", "\"31/01/2026\" does not sort"),
        ("list where due > 31/01/2026", "\"31/01/2026\" does not sort"),
    ] {
        assert_says(&team.say("ana", command).await, &[cause]);
    }
}
