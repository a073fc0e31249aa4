//! Time and memory to score a large board from imported comparisons.

use std::time::Duration;

use anyhow::Result;

use super::inputs::{self, TASK};
use super::rig::{Footprint, Rig, finish, made, making, timed};
use crate::options::Options;
use crate::table;

pub async fn run(options: &Options) -> Result<()> {
    table::heading(
        "From upload to stored scores, with 5 imported comparisons per record",
        "By | Records | Seconds | CPU seconds | Peak MiB",
    );
    let (mut within, mut growth) = (true, 0.0);
    for door in ["CLI", "REST"] {
        let mut times = Vec::new();
        for records in [10_000, 100_000] {
            let (used, millis) = measure(door, records, options).await?;
            let (seconds, Footprint { cpu_seconds, peak_mib }) = (millis / 1e3, used);
            table::row(format!(
                "{door} | {records} | {seconds:.2} | {cpu_seconds:.2} | {peak_mib:.0}"
            ));
            within &= seconds <= 15.0 && peak_mib <= 1024.0;
            times.push(seconds);
        }
        growth = (times[1] / times[0]).max(growth);
    }
    table::target("Scored in 15 s and 1 GiB", within);
    let scaling = format!("Ten times the records takes at most 15 times as long ({growth:.1})");
    table::target(scaling, growth <= 15.0);
    Ok(())
}

async fn measure(door: &str, count: usize, options: &Options) -> Result<(Footprint, f64)> {
    let rig = Rig::new(options, Duration::ZERO).await?;
    let records = inputs::records(count, 0);
    let comparisons = inputs::comparisons(count, options.seeds(1).start);
    if door == "CLI" {
        rig.weighin.write("records.csv", inputs::csv(&records)?);
        rig.weighin.write("pairs.csv", inputs::csv(&comparisons)?);
        let line = "score records.csv --comparisons pairs.csv --offline --json --scale 1-4 --task";
        return timed(rig.watched(&line.split(' ').chain([TASK]).collect::<Vec<_>>())).await;
    }
    let server = rig.weighin.serve().await;
    let request = making(&server.rest, &inputs::imported_board(records, comparisons));
    timed(async {
        finish(&server.rest, &made(request).await?).await?;
        Ok(Footprint::of(server.process.id()).unwrap_or(Footprint::UNKNOWN))
    })
    .await
}
