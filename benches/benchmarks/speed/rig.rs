//! The binary under test, its stand-in model, and the instruments that watch them.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use weighin::domain::Cost;

use crate::latency::store_judged_board;
use crate::marker::{self, Citing};
use crate::options::Options;
use crate::panel;
use crate::sample::Sample;
use crate::simulation::ESSAYS;
use crate::support::binary::{Binary, Server};
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::Rest;

pub const CALL: Duration = Duration::from_millis(200);
pub const CONCURRENCY: usize = 64;

pub struct Rig {
    pub model: FakeModel,
    pub weighin: Binary,
}

/// What a process has used so far. Only Linux tells.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

impl Rig {
    /// The model serves all three methods, and takes any request in plain words to pin record 1.
    pub async fn new(options: &Options, latency: Duration) -> Result<Self> {
        let marker = marker::marker(Citing::Truly);
        let model = FakeModel::start(move |call| {
            let fields = &call.schema()["properties"];
            let reply = if !call.tool_names().is_empty() {
                Reply::tool("set_example", json!({"records": ["1"], "score": 2}))
            } else if fields.get("option").or(fields.get("pitfalls")).is_some() {
                panel::judges(call)
            } else {
                marker(call)
            };
            reply.after(latency)
        })
        .await;
        let mut weighin =
            Binary::with(&model).configured(&format!("[models.fake]\nconcurrency = {CONCURRENCY}"));
        if let Some(program) = &options.binary {
            weighin.program = program.canonicalize().context("cannot find --binary")?;
        }
        Ok(Self { model, weighin })
    }

    /// A server that holds a scored board with 8 criteria and 5 comparisons per record, and its path.
    pub async fn serving(&self, records: usize, options: &Options) -> Result<(Server, String)> {
        self.serving_board(&ESSAYS.of_size(records).judged(options.seeds(1).start)).await
    }

    pub async fn serving_board(&self, judged: &Sample) -> Result<(Server, String)> {
        let id = store_judged_board(&self.weighin.path("data"), &self.model, judged)?;
        let (server, board) = (self.weighin.serve().await, format!("/v1/boards/{id}"));
        finish(&server.rest, &board).await?;
        Ok((server, board))
    }

    pub fn tokens(&self) -> u64 {
        let totals = self.model.totals();
        totals.input_tokens + totals.output_tokens
    }

    /// Runs a command, reading its footprint until it ends.
    pub async fn watched(&self, arguments: &[&str]) -> Result<Footprint> {
        let mut process = self.weighin.command(arguments).stdout(Stdio::null()).spawn()?;
        let (id, mut seen) = (process.id(), Footprint::UNKNOWN);
        while process.try_wait()?.is_none() {
            seen = Footprint::of(id).unwrap_or(seen);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let output = process.wait_with_output().await?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(seen)
    }
}

impl Footprint {
    pub const UNKNOWN: Self = Self { cpu_seconds: f64::NAN, peak_mib: f64::NAN };

    pub fn of(process: Option<u32>) -> Option<Self> {
        let read = |file| std::fs::read_to_string(format!("/proc/{}/{file}", process?)).ok();
        let (stat, status) = (read("stat")?, read("status")?);
        // After the program's name, the twelfth and thirteenth fields are user and system time.
        let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        let ticks: f64 = ticks.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<_>>()?;
        let peak = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()?;
        Some(Self { cpu_seconds: ticks / 100.0, peak_mib: peak / 1024.0 })
    }
}

/// The work's result, and the milliseconds that it took.
pub async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work.await?, started.elapsed().as_secs_f64() * 1e3))
}

/// The whole reply, unparsed, so that the client's work is not timed.
pub async fn fetch(request: RequestBuilder) -> Result<axum::body::Bytes> {
    let response = request.send().await?;
    let (status, body) = (response.status(), response.bytes().await?);
    ensure!(status.is_success(), "{status}: {}", String::from_utf8_lossy(&body));
    Ok(body)
}

pub fn making(rest: &Rest, board: &Value) -> RequestBuilder {
    rest.request(Method::POST, "/v1/boards").json(board)
}

/// Sends a request that makes a board, and returns the board's path.
pub async fn made(request: RequestBuilder) -> Result<String> {
    let board: Value = serde_json::from_slice(&fetch(request).await?)?;
    Ok(format!("/v1/boards/{}", board["id"].as_str().context("a board has an id")?))
}

/// Says yes to a board's waiting jobs until it has none. Returns their estimates' sum.
pub async fn finish(rest: &Rest, board: &str) -> Result<Cost> {
    let mut estimated = Cost::default();
    loop {
        let standing = rest.get(&format!("{board}?wait=true")).await;
        let job = &standing["jobs"][0];
        if job.is_null() {
            ensure!(standing["status"] == "ready", "the board is {}", standing["status"]);
            ensure!(standing["unscored"] == json!([]), "unscored: {}", standing["unscored"]);
            return Ok(estimated);
        }
        ensure!(job["cause"].is_null(), "a job paused: {}", job["cause"]);
        estimated += serde_json::from_value(job["forecast"]["cost"].clone())?;
        rest.post(&format!("{board}/jobs/{}/start", job["number"]), json!({})).await;
    }
}

/// Puts a distribution and bounds in force, as version 2.
pub async fn steer(rest: &Rest, board: &str) -> Result<()> {
    let actions = json!([
        {"action": "set_distribution", "shares": [0.05, 0.15, 0.3, 0.3, 0.15, 0.05]},
        {"action": "set_bounds", "records": ["8", "9"], "min": 1, "max": 2},
    ]);
    let plan = rest.post(&format!("{board}/plans"), json!({"actions": actions})).await;
    let id = plan["id"].as_str().context("a plan has an id")?;
    rest.post(&format!("/v1/plans/{id}/approve"), json!({})).await;
    Ok(())
}

pub fn percentile(times: &mut [f64], share: f64) -> f64 {
    times.sort_by(f64::total_cmp);
    times[((times.len() as f64 * share).ceil() as usize).max(1) - 1]
}
