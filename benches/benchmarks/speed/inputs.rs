//! Made-up records, comparisons and labels.

use anyhow::Result;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::marker::{RUBRIC, essay};
use crate::support::fake_judge::tickets;

pub const TASK: &str = "How urgent is this ticket?";
pub const JURY_TASK: &str = "Is this message polite?";
const LABELS: usize = 40;

/// Records from id 1 that every method's stand-in can judge, each with `padding` more sentences.
pub fn records(count: usize, padding: usize) -> Vec<Value> {
    let padding = " This sentence is here to add a few more words.".repeat(padding);
    let record = |((id, ticket), number): ((String, String), usize)| {
        let opening = if is_curt(number) { "Whatever." } else { "Hello!" };
        json!({"id": id, "text": format!("{opening} {ticket} {}{padding}", essay(number))})
    };
    tickets(count).into_iter().zip(1..).map(record).collect()
}

pub fn labels() -> Vec<Value> {
    let label = |id| json!({"id": id, "score": if is_curt(id) { "fail" } else { "pass" }});
    (1..=LABELS).map(label).collect()
}

/// The body that makes a board, and does not start it.
pub fn board(method: &str, records: Vec<Value>) -> Value {
    match method {
        "rubric" => json!({"rubric": RUBRIC, "records": records}),
        "jury" => json!({
            "method": "jury", "task": JURY_TASK, "scale": "fail,pass",
            "records": records, "labels": labels(),
        }),
        _ => json!({"task": TASK, "scale": {"min": 1, "max": 4}, "records": records}),
    }
}

/// Five for each record, by a noisy judge of a hidden quality.
pub fn comparisons(records: usize, seed: u64) -> Vec<Value> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let quality: Vec<f64> = (0..records).map(|_| random.sample(StandardNormal)).collect();
    let compare = |a: usize| {
        let b = (a + random.random_range(1..records)) % records;
        let lead = quality[a] - quality[b] + 0.5 * random.sample::<f64, _>(StandardNormal);
        let verdict = if lead.abs() < 0.25 { "tie" } else { ["b", "a"][usize::from(lead > 0.0)] };
        json!({"a": (a + 1).to_string(), "b": (b + 1).to_string(), "verdict": verdict})
    };
    (0..records).cycle().take(5 * records).map(compare).collect()
}

pub fn imported_board(records: Vec<Value>, comparisons: Vec<Value>) -> Value {
    let mut board = board("compare", records);
    (board["comparisons"], board["offline"]) = (comparisons.into(), true.into());
    board
}

pub fn csv(rows: &[Value]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut rows = rows.iter().filter_map(Value::as_object).peekable();
    writer.write_record(rows.peek().into_iter().flat_map(|row| row.keys()).collect_vec())?;
    for row in rows {
        let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
        writer.write_record(row.values().map(text))?;
    }
    Ok(writer.into_inner()?)
}

fn is_curt(id: usize) -> bool {
    id.is_multiple_of(3)
}
