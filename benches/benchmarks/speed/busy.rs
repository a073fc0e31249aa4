//! How well a job keeps a model server busy.

use anyhow::Result;

use super::inputs;
use super::rig::{CALL, CONCURRENCY, Footprint, Rig, finish, made, making, timed};
use crate::options::Options;
use crate::table;

pub async fn run(options: &Options) -> Result<()> {
    let rig = Rig::new(options, CALL).await?;
    let server = rig.weighin.serve().await;
    let body = inputs::board("compare", inputs::records(2_000, 0));
    let board = made(making(&server.rest, &body)).await?;
    let seconds = timed(finish(&server.rest, &board)).await?.1 / 1e3;
    let cpu = Footprint::of(server.process.id()).unwrap_or(Footprint::UNKNOWN).cpu_seconds;

    let totals = rig.model.totals();
    let ideal = totals.calls as f64 * CALL.as_secs_f64() / CONCURRENCY as f64;
    let ratio = seconds / ideal;
    table::heading(
        "2,000 records at 200 ms a call, 64 at a time",
        "Calls | Most at once | Calls × latency ÷ concurrency | Seconds | Ratio | CPU seconds",
    );
    table::row(format!(
        "{} | {} | {ideal:.1} | {seconds:.1} | {ratio:.2} | {cpu:.1}",
        totals.calls, totals.most_in_flight
    ));
    table::target("Within 1.25 times, with nothing allowed for the ends of rounds", ratio <= 1.25);
    Ok(())
}
