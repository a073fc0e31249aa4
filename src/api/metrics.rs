//! Metrics in Prometheus's text format.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::State;
use itertools::Itertools;

use super::App;
use super::extract::Caller;
use super::problem::Result;
use crate::boards::{SOLVE_BUCKETS, Usage};

type Figure = fn(&Usage) -> f64;

const BY_MODEL: [(&str, &str, Figure); 8] = [
    ("calls_total", "Calls made, failed ones included", |usage| usage.spent.calls as f64),
    ("failures_total", "Calls that gave no usable answer", |usage| usage.failures as f64),
    ("cache_hits_total", "Answers that were not paid for again", |usage| usage.cache_hits as f64),
    ("input_tokens_total", "Tokens read", |usage| usage.spent.input_tokens as f64),
    ("output_tokens_total", "Tokens written", |usage| usage.spent.output_tokens as f64),
    ("spend_dollars_total", "Spend, where the price is known", |usage| {
        usage.spent.dollars.unwrap_or(0.0)
    }),
    ("queued_calls", "Calls that wait for their turn", |usage| usage.queued as f64),
    ("calls_in_flight", "Calls that wait for an answer", |usage| usage.in_flight as f64),
];

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/metrics",
        get_with(metrics, |route| route.summary("Read metrics for Prometheus, with any token")),
    )
}

async fn metrics(State(app): State<App>, _: Caller) -> Result<String> {
    let vitals = app.boards.vitals()?;
    let mut families = Vec::new();
    for (name, help, figure) in BY_MODEL {
        // Two configured models may be the same one, and a series may appear only once.
        let figures = vitals.usage.iter().map(|(model, usage)| (model, figure(usage)));
        let totals = figures.into_grouping_map().sum().into_iter().sorted_by_key(|total| total.0);
        let samples = totals.map(|(model, total)| format!("{{model={model:?}}} {total}"));
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        families.push(family(&format!("model_{name}"), kind, help, samples));
    }

    let jobs = [
        ("waiting", vitals.waiting_jobs),
        ("running", vitals.running_jobs),
        ("paused", vitals.paused_jobs),
    ];
    let jobs = jobs.map(|(state, count)| format!("{{state={state:?}}} {count}"));
    families.push(family("jobs", "gauge", "Unfinished jobs", jobs));
    families.push(family("boards", "gauge", "Boards", [format!(" {}", vitals.boards)]));

    let [.., solves] = vitals.solves.within;
    let buckets = SOLVE_BUCKETS.iter().zip(vitals.solves.within).map(|(end, count)| {
        format!("_bucket{{le={:?}}} {count}", end.to_string().replace("inf", "+Inf"))
    });
    let times =
        buckets.chain([format!("_sum {}", vitals.solves.seconds), format!("_count {solves}")]);
    families.push(family("solve_seconds", "histogram", "Time taken by the solver", times));

    let requests = app.requests.lock();
    let requests = requests
        .iter()
        .map(|((route, status), count)| format!("{{route={route:?},status=\"{status}\"}} {count}"));
    families.push(family("http_requests_total", "counter", "Requests answered", requests));
    Ok(families.concat())
}

/// Each sample is what follows the family's name on its line.
fn family(name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = String>) -> String {
    let samples = samples.into_iter().map(|sample| format!("weighin_{name}{sample}\n")).join("");
    format!("# HELP weighin_{name} {help}\n# TYPE weighin_{name} {kind}\n{samples}")
}
