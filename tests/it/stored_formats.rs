//! What each released format stored still opens, whole.
//!
//! A folder under `tests/fixtures` has a data folder and a backup as that release wrote them, and
//! `served.json`, what it answered for them. These files are never changed.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::support::binary::Binary;
use crate::support::rest::propose_pin;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

/// A later release may add fields.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, it)| holds(&now[name], it))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

async fn check(weighin: Binary) {
    let server = weighin.serve().await;
    let served: Map<String, Value> =
        serde_json::from_reader(File::open(fixture("served.json")).unwrap()).unwrap();
    for (path, then) in &served {
        let now = server.rest.get(path).await;
        assert!(holds(&now, then), "{path} was {then} and is {now}");
    }
    let tickets = served.iter().find(|(_, board)| board["name"] == "tickets.csv").unwrap().0;
    server.rest.approve(&propose_pin(&server.rest, tickets, "103", 4).await).await;
}

#[tokio::test]
async fn a_data_folder_of_format_1_opens() {
    let weighin = Binary::offline();
    let mut folder = zip::ZipArchive::new(File::open(fixture("data-folder.zip")).unwrap()).unwrap();
    folder.extract(weighin.path("data")).unwrap();
    check(weighin).await;
}

#[tokio::test]
async fn a_backup_of_format_1_is_restored() {
    let weighin = Binary::offline();
    assert!(weighin.run(&["restore", fixture("backup.zip").to_str().unwrap()]).await.succeeded);
    check(weighin).await;
}
