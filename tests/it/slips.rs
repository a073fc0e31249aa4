//! Slips that people make at the command line, none of which may cost them a file or a result.

use reqwest::Method;
use serde_json::json;

use crate::support::binary::Binary;
use crate::support::rest::ladder;
use crate::support::team::{assert_says, tickets_csv};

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
