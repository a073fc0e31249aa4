//! How long a plan's preview takes over REST, with a distribution and bounds in force.

use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::{Itertools, iproduct};
use reqwest::Method;
use serde_json::{Value, json};
use weighin::domain::Objective::{Agreement, Calibrated};

use super::rig::{Rig, fetch, percentile, steer, timed};
use crate::options::Options;
use crate::simulation::ESSAYS;
use crate::table;

const REPEATS: usize = 5;
const LABELS: usize = 200;

pub async fn run(options: &Options) -> Result<()> {
    table::heading(
        "Milliseconds to a plan's preview with its rules, median of 5",
        "Records | Objective | Pin | Bounds | Quota | New distribution | Calibrate on 200 labels | Target",
    );
    let actions = [
        json!({"action": "set_example", "records": ["7"], "score": 6}),
        json!({"action": "set_bounds", "records": ["10", "11", "12"], "min": 5, "max": 6}),
        json!({"action": "set_quota", "score": 6, "at_most": 10}),
        json!({"action": "set_distribution", "shares": [0.3, 0.3, 0.1, 0.1, 0.1, 0.1]}),
        json!({"action": "calibrate"}),
    ];
    let mut met = true;
    let sizes = [(500, 50.0), (10_000, 200.0), (100_000, 1000.0)];
    for (objective, (records, target)) in iproduct!([Calibrated, Agreement], sizes) {
        let judged = ESSAYS.of_size(records).judged(options.seeds(1).start);
        let judged = judged.with_brief(|brief| brief.objective = objective);
        let rig = Rig::new(options, Duration::ZERO).await?;
        let (server, board) = rig.serving_board(&judged).await?;
        let labels = judged.truth[..LABELS].iter().enumerate();
        let labels = labels.map(|(id, level)| json!({"id": id, "score": level.0 + 1}));
        server.rest.post(&format!("{board}/labels"), json!({"labels": labels.collect_vec()})).await;
        steer(&server.rest, &board).await?;
        let mut medians = Vec::new();
        for action in &actions {
            let mut times = Vec::new();
            for _ in 0..REPEATS {
                let request = server.rest.request(Method::POST, &format!("{board}/plans"));
                let (plan, time) =
                    timed(fetch(request.json(&json!({"actions": [action]})))).await?;
                let plan: Value = serde_json::from_slice(&plan)?;
                ensure!(plan["rules"][0].is_object(), "a preview has no rules");
                times.push(time);
            }
            medians.push(percentile(&mut times, 0.5));
        }
        met &= medians.iter().all(|&median| median <= target);
        let medians = medians.iter().format(" | ");
        table::row(format!("{records} | {objective:?} | {medians:.0} | {target}"));
    }
    table::target("Every preview is within its target", met);
    Ok(())
}
