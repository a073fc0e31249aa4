//! Records added to a scored board, against those that were there from the start.

use anyhow::Result;
use itertools::Itertools;
use weighin::steering;

use crate::mean::{Accuracy, Mean};
use crate::options::Options;
use crate::simulation::WORKLOADS;
use crate::table;

const FIRST: usize = 500;
const ADDED: usize = 50;

pub fn run(options: &Options) -> Result<()> {
    table::heading(
        &format!("{ADDED} records added to a board of {FIRST} (QWK)"),
        "Workload | The first 500 | The 50, added later | The same 50, there from the start",
    );
    let mut leads: [Vec<Mean>; 2] = Default::default();
    for workload in WORKLOADS {
        let [mut residents, mut arrivals, mut twins] = [(); 3].map(|()| Accuracy::default());
        for seed in options.seeds(20) {
            let mut board = workload.of_size(FIRST).board(seed);
            let mut whole = board.clone();
            let (before, added) = (board.sample.rows().collect_vec(), whole.arrive(ADDED));
            let whole = whole.gather(None);
            twins
                .add(whole.sample.agreement(&steering::first(&whole.sample.board).scores, &before));

            board = board.gather(None);
            let first = steering::first(&board.sample.board);
            residents.add(board.sample.agreement(&first.scores, &[]));
            board.adopt(&whole);
            board.place(&first.fit, &added);
            let admitted = steering::admit(&board.sample.board, &first).scores;
            anyhow::ensure!(admitted[..FIRST] == first.scores, "an arrival moved another record");
            arrivals.add(board.sample.agreement(&admitted, &before));
        }
        let [residents, arrivals, twins] = [residents.qwk, arrivals.qwk, twins.qwk];
        table::row(format!("{} | {residents} | {arrivals} | {twins}", workload.name));
        leads[0].push(arrivals.less(&residents));
        leads[1].push(arrivals.less(&twins));
    }
    for (name, leads) in ["the first 500", "the same 50"].into_iter().zip(leads) {
        let lead = Mean::pooled(&leads);
        let what = format!("{} against {name}, within 0.03", lead.with_error());
        table::target(what, lead.get().abs() <= 0.03);
    }
    Ok(())
}
