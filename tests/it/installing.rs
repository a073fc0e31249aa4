//! What someone does first with a binary and an empty folder.

use crate::support::binary::Binary;
use crate::support::team::assert_says;

const OFFLINE: &str = "score examples/offline/records.csv --task urgency --scale 1-4 --offline \
    --comparisons examples/offline/comparisons.csv --ratings examples/offline/ratings.csv \
    --labels examples/offline/labels.csv --actions examples/offline/actions.json";

#[tokio::test]
async fn the_samples_are_written_out_once_and_score() {
    let weighin = Binary::offline();
    assert_says(&weighin.run(&["samples"]).await.stdout, &["examples/tickets.csv"]);
    let arguments: Vec<_> =
        OFFLINE.split_whitespace().chain(["--json", "--out", "x.html"]).collect();
    assert_eq!(weighin.run(&arguments).await.json()["scores"].as_array().unwrap().len(), 16);
    assert!(weighin.read("x.html").starts_with("<!doctype html>"));

    weighin.write("examples/tickets.csv", "mine");
    assert_says(&weighin.run(&["samples"]).await.stderr, &["examples already holds files"]);
    assert_eq!(weighin.read("examples/tickets.csv"), "mine");
}

#[tokio::test]
async fn init_writes_the_configuration_where_it_is_read_and_never_over_one() {
    let weighin = Binary::offline();
    let said = weighin.run(&["init"]).await.stdout;
    let path = said.strip_prefix("Wrote ").unwrap().split_once(". Every").unwrap().0;
    assert_eq!(weighin.read(path), include_str!("../../config/weighin.toml"));
    assert!(weighin.run(&["chat"]).await.succeeded);

    weighin.write(path, "not = valid");
    let again = weighin.run(&["init"]).await;
    assert!(!again.succeeded && again.stderr.contains("already exists"), "{}", again.stderr);
    assert_eq!(weighin.read(path), "not = valid");
    assert_says(&weighin.run(&["chat"]).await.stderr, &["config.toml"]);

    assert!(weighin.run(&["init", "--config", "other.toml"]).await.succeeded);
    assert!(weighin.path("other.toml").exists());
}

#[tokio::test]
async fn a_mistyped_key_is_named_at_any_depth() {
    for (configuration, key) in [
        ("lisen = \"127.0.0.1:1\"", "lisen"),
        ("[page]\npublic_uri = \"https://w.example\"", "public_uri"),
        ("[models.main]\nmodel = \"m\"\nbaseurl = \"http://127.0.0.1:1\"", "baseurl"),
        ("[spending]\nallowance = { dolars = 1.0 }", "dolars"),
        ("[spendings]", "spendings"),
    ] {
        let ran = Binary::offline().configured(configuration).run(&["chat"]).await;
        assert!(!ran.succeeded, "{key}");
        assert_says(&ran.stderr, &["config.toml", key]);
    }
}

#[tokio::test]
async fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&Binary::offline().run(&["completions", shell]).await.stdout, &["id-column"]);
    }
}
