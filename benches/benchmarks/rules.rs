//! How many rules a board gets, how long they are, and whether they hold for records added later.

use anyhow::Result;
use weighin::steering::{self, View};

use crate::mean::Mean;
use crate::options::Options;
use crate::simulation::TRIAGE;
use crate::table;

pub fn run(options: &Options) -> Result<()> {
    table::heading(
        "Rules over 8 simulated criteria, on a scale of four",
        "Records | Rules | Tests in a rule | Records under a rule with tests | Matches with its score | The same among 300 arrivals",
    );
    for records in [14, 40, 86, 500] {
        let [mut count, mut tests, mut explained, mut right, mut right_later] =
            [(); 5].map(|()| Mean::default());
        for seed in options.seeds(30) {
            let mut simulation = TRIAGE.of_size(records).board(seed).gather(None);
            simulation.measure(&simulation.texts());
            let first = steering::first(&simulation.sample.board);
            let added = simulation.arrive(300);
            simulation.measure(&added);
            simulation.place(&first.fit, &added);
            let admitted = steering::admit(&simulation.sample.board, &first);
            let later = View::new(&simulation.sample.board, &admitted);

            count.add(first.summary.rules.len() as f64);
            let mut unexplained = 0;
            for (rule, later) in first.summary.rules.iter().zip(later.rules()) {
                if rule.tests.is_empty() {
                    unexplained += rule.matches;
                    continue;
                }
                tests.add(rule.tests.len() as f64);
                (0..rule.matches).for_each(|at| right.add(at < rule.agreeing));
                let agreeing = later.agreeing - rule.agreeing;
                (0..later.matches - rule.matches).for_each(|at| right_later.add(at < agreeing));
            }
            explained.add(1.0 - f64::from(unexplained) / records as f64);
        }
        let shares = [explained, right, right_later].map(|share| share.percent()).join(" | ");
        table::row(format!("{records} | {count:.1} | {tests:.1} | {shares}"));
    }
    Ok(())
}
