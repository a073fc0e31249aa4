//! The time that fitting, solving and rules take, without storage or HTTP.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use weighin::domain::{Action, Actor, Objective, Outcome};
use weighin::steering;

use crate::options::Options;
use crate::sample::Steering;
use crate::simulation::ESSAYS;
use crate::table;
use crate::timing::cpu_millis;

pub fn run(options: &Options) -> Result<()> {
    table::heading(
        "CPU milliseconds, with 8 criteria and 5 comparisons per record. Previews have a distribution and bounds in force",
        "Records | Objective | First scores | Pin | Bounds | Quota | Weigh a criterion | Calibrate on 200 labels",
    );
    let seed = options.seeds(1).start;
    for records in [500, 10_000, 100_000] {
        let judged = ESSAYS.of_size(records).judged(seed);
        for objective in [Objective::Calibrated, Objective::Agreement] {
            let sample = judged.with_brief(|brief| brief.objective = objective);
            let board = sample.labelled(&sample.tell(Steering::Labels(200), seed).rows);
            let plan = |current: &Outcome, action: Value| -> Result<(Outcome, f64)> {
                let action: Action = serde_json::from_value(action)?;
                let by = Actor::operator().person;
                let (solved, millis) =
                    cpu_millis(|| steering::apply(&board, current, &[action], &by));
                Ok((solved?.outcome, millis))
            };
            let (first, millis) = cpu_millis(|| steering::first(&board));
            let (shaped, _) =
                plan(&first, json!({"action": "set_distribution", "shape": "gaussian"}))?;
            let (bounded, _) =
                plan(&shaped, json!({"action": "set_bounds", "where": has(3), "min": 2}))?;
            let previews = [
                json!({"action": "set_example", "records": ["7"], "score": 6}),
                json!({"action": "set_bounds", "where": has(4), "max": 4}),
                json!({"action": "set_quota", "score": 5, "at_most": records / 10}),
                json!({"action": "weigh_criterion", "criterion": "Criterion 1", "factor": 2}),
                json!({"action": "calibrate"}),
            ];
            let time = |action| plan(&bounded, action).map(|(_, millis)| millis);
            let times: Vec<f64> = previews.into_iter().map(time).try_collect()?;
            let times = times.iter().format(" | ");
            table::row(format!("{records} | {objective:?} | {millis:.0} | {times:.0}"));
        }
    }
    Ok(())
}

fn has(criterion: usize) -> Value {
    json!([[{"field": format!("Criterion {criterion}"), "op": "=", "value": true}]])
}
