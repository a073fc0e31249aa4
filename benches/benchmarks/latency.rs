//! How long one added record waits for its score, with a real store and a model server on loopback.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use itertools::Itertools;
use serde_json::json;
use weighin::boards::{Boards, NewBoard, NewWatch, Spending, Start};
use weighin::domain::{Actor, BoardId, BriefNo, Cap};
use weighin::files::{self, Table};
use weighin::model::Prompts;
use weighin::store::Store;

use crate::options::Options;
use crate::sample::Sample;
use crate::simulation::ESSAYS;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::FakeModel;
use crate::table;

const CALL: Duration = Duration::from_millis(200);
const ARRIVALS: usize = 20;

pub fn run(options: &Options) -> Result<()> {
    table::heading(
        "Milliseconds from adding one record to its score, at 200 ms a call, with a watch set. The board has 8 criteria and 5 comparisons per record",
        "Records | Median | Slowest of 20 | CPU, median | Calls",
    );
    let runtime = tokio::runtime::Runtime::new()?;
    let mut slowest = 0.0;
    for records in [500, 10_000, 100_000] {
        let seed = options.seeds(1).start;
        slowest = runtime.block_on(runtime.spawn(measure(records, seed)))??.max(slowest);
    }
    table::target("Every record has its score in under 1 s", slowest < 1e3);
    Ok(())
}

async fn measure(records: usize, seed: u64) -> Result<f64> {
    let judge = FakeJudge::new().or(|_| unreachable!("only the method's prompts are asked"));
    let model = FakeModel::start(move |call| judge(call).after(CALL)).await;
    let (folder, actor) = (tempfile::tempdir()?, &Actor::operator());
    let id = &store_judged_board(folder.path(), &model, &ESSAYS.of_size(records).judged(seed))?;

    let boards = open(folder.path(), &model)?;
    let job = boards.overview(actor, id)?.jobs[0].job.number;
    boards.start_job(actor, id, job, Start::default())?;
    boards.wait_until_idle(actor, id).await?;
    boards.set_budget(actor, id, Some(Cap { tokens: Some(u64::MAX), dollars: None }))?;
    let watch = json!({"where": [[{"field": "score", "op": ">=", "value": 1}]]});
    boards.watch(actor, id, serde_json::from_value::<NewWatch>(watch)?)?;

    let (mut waits, mut work, calls) = (Vec::new(), Vec::new(), model.totals().calls);
    for number in 0..ARRIVALS {
        let record = json!({"id": format!("new {number}"), "text": format!("Slow, day {number}")});
        let (started, cpu) = (Instant::now(), ProcessTime::now());
        let added = boards.add_records(actor, id, Table::from_json("records", &[record])?)?;
        let placed = boards.await_placed(actor, id, &added.ids).await?;
        waits.push(started.elapsed().as_secs_f64() * 1e3);
        work.push(cpu.elapsed().as_secs_f64() * 1e3);
        ensure!(placed[0].score.is_some() && placed[0].rule.is_some(), "an arrival has no score");
    }
    let calls = (model.totals().calls - calls) as f64 / ARRIVALS as f64;
    boards.stop().await;
    waits.sort_by(f64::total_cmp);
    work.sort_by(f64::total_cmp);
    let (median, slowest, cpu) = (waits[ARRIVALS / 2], waits[ARRIVALS - 1], work[ARRIVALS / 2]);
    table::row(format!("{records} | {median:.0} | {slowest:.0} | {cpu:.0} | {calls:.0}"));
    Ok(slowest)
}

/// Stores a board whose job waits for a yes, and has its evidence already.
pub fn store_judged_board(
    folder: &Path,
    model: &FakeModel,
    Sample { board, .. }: &Sample,
) -> Result<BoardId> {
    let rows = board.records.live().map(|(_, it)| json!({"id": it.id, "text": it.cell(0)}));
    let table = Table::from_json("records", &rows.collect_vec())?;
    let intake = files::records_from(table, &Default::default(), None)?;
    let new = NewBoard::new("records", (*board.brief).clone(), intake)?;
    let id = open(folder, model)?.create(&Actor::operator(), new)?;
    let store = Store::open(folder)?;
    let mut transaction = store.edit(&store.load(&id)?.context("the board was stored")?);
    transaction.add_facts(BriefNo(0), board.evidence.carried_over(true, true))?;
    transaction.commit()?;
    Ok(id)
}

fn open(folder: &Path, model: &FakeModel) -> Result<Boards> {
    Ok(Boards::open(folder, model.model().into(), Prompts::built_in(), Spending::default())?)
}
