//! How quickly the board page draws in a browser.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::rig::{Rig, percentile};
use crate::options::{Absent, Options};
use crate::support::browser::Browser;
use crate::table;

const REPEATS: usize = 5;
/// Each is undone by the next run of it, so that every run changes the page.
const GESTURES: [&str; 3] = [
    "document.querySelector('[data-key^=rule]').click()",
    "document.querySelector('#rows .row').click()",
    "search.value = search.value ? '' : 'record 7'; search.dispatchEvent(new Event('input'))",
];
const DRAWN: &str = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))";

pub async fn run(options: &Options) -> Result<()> {
    let found = Command::new("chromium").arg("--version").output();
    found.map_err(|_| Absent("the program chromium".to_owned()))?;
    table::heading(
        "Milliseconds until the live page has drawn. Gestures are the median of 5",
        "Records | Open | Choose a rule | Choose a record | Search",
    );
    for records in [500, 10_000, 100_000] {
        let rig = Rig::new(options, Duration::ZERO).await?;
        let (server, board) = rig.serving(records, options).await?;
        let link = server.rest.post(&format!("{board}/links"), json!({})).await;
        let mut browser = Browser::start().await;
        browser.open(link["url"].as_str().context("a link has an address")?).await;
        let opening = format!("while (!document.querySelector('#rows .row')) {DRAWN}; start = 0");
        let mut cells = vec![drawing(&mut browser, &opening).await?];
        for gesture in GESTURES {
            let mut times = Vec::new();
            for _ in 0..REPEATS {
                times.push(drawing(&mut browser, gesture).await?);
            }
            cells.push(percentile(&mut times, 0.5));
        }
        ensure!(browser.faults().is_empty(), "{:?}", browser.faults());
        table::row(format!("{records} | {:.0}", cells.iter().format(" | ")));
    }
    Ok(())
}

/// By the page's own clock, on which 0 is when it was asked for.
async fn drawing(browser: &mut Browser, script: &str) -> Result<f64> {
    let timed = format!(
        "(async () => {{ let start = performance.now(); {script}; {DRAWN}; \
         return performance.now() - start }})()"
    );
    browser.evaluate(&timed).await.as_f64().with_context(|| format!("the page failed at {script}"))
}
