//! How long reads wait while a large board is being scored.

use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::Method;

use super::inputs;
use super::rig::{CALL, Rig, fetch, made, making, percentile, timed};
use crate::options::Options;
use crate::support::rest::Rest;
use crate::table;

const RECORDS: usize = 100_000;
const WATCHED_FOR: Duration = Duration::from_secs(10);
const BETWEEN_READS: Duration = Duration::from_millis(5);

pub async fn run(options: &Options) -> Result<()> {
    table::heading(
        "Milliseconds for a read over REST while 100,000 records are scored",
        "Scored by | Reads | Median | 99th percentile | Slowest",
    );
    let rig = Rig::new(options, CALL).await?;
    let (server, small) = rig.serving(500, options).await?;
    let rest = &server.rest;
    let mut paths =
        ["", "/scores", "/records/7", "/rules"].map(|path| format!("{small}{path}")).to_vec();
    paths.push("/v1/boards".to_owned());

    let comparisons = inputs::comparisons(RECORDS, options.seeds(1).start);
    let import = making(rest, &inputs::imported_board(inputs::records(RECORDS, 0), comparisons));
    let importing = during("imported comparisons", made(import), rest, &paths).await?;

    let large = made(making(rest, &inputs::board("compare", inputs::records(RECORDS, 0)))).await?;
    let (start, calls) = (format!("{large}/jobs/1/start"), rig.model.totals().calls);
    paths.push(large);
    let job = async {
        fetch(rest.request(Method::POST, &start)).await?;
        tokio::time::sleep(WATCHED_FOR).await;
        ensure!(rig.model.totals().calls > calls, "the job made no call");
        Ok(())
    };
    let asking = during("a model, first 10 s", job, rest, &paths).await?;
    table::target("99% of reads take under 50 ms", importing.max(asking) < 50.0);
    Ok(())
}

/// Reads each path in turn until the work ends. Returns the 99th percentile.
async fn during<T>(
    name: &str,
    work: impl Future<Output = Result<T>>,
    rest: &Rest,
    paths: &[String],
) -> Result<f64> {
    let ended = tokio_util::sync::CancellationToken::new();
    let working = async {
        let _ending = ended.drop_guard_ref();
        work.await
    };
    let reading = async {
        let mut times = Vec::new();
        for path in paths.iter().cycle().take_while(|_| !ended.is_cancelled()) {
            times.push(timed(fetch(rest.request(Method::GET, path))).await?.1);
            tokio::time::sleep(BETWEEN_READS).await;
        }
        Ok(times)
    };
    let (_, mut times) = tokio::try_join!(working, reading)?;
    let [median, most, slowest] = [0.5, 0.99, 1.0].map(|share| percentile(&mut times, share));
    table::row(format!("{name} | {} | {median:.1} | {most:.1} | {slowest:.0}", times.len()));
    Ok(most)
}
