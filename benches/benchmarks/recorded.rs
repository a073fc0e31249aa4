//! Accuracy on real verdicts: the default objective against the paper's.

use anyhow::Result;
use itertools::Itertools;
use weighin::domain::Objective;
use weighin::steering;

use crate::data::{DL19, DataSet, MOVIES};
use crate::mean::{Accuracy, Mean};
use crate::options::Options;
use crate::sample::{CONDITIONS, Steering, Told};
use crate::{paper, table};

pub fn movies(options: &Options) -> Result<()> {
    let sample = MOVIES.read(options)?.sample(|_| true);
    let first = steering::first(&sample.board);
    let uniform =
        Told { steering: Steering::Distribution, rows: Vec::new(), shares: Some(vec![0.2; 5]) };
    table::heading(
        "Movie reviews, crowd workers' comparisons (exact match / QWK)",
        "Steering | The paper's ILP | weighin",
    );
    let mut reached = 0.0;
    for (name, told) in [("none", sample.tell(Steering::None, 0)), ("uniform", uniform)] {
        let [mut theirs, mut ours] = [(); 2].map(|()| Accuracy::default());
        theirs.add(sample.agreement(&paper::scores(&sample, &told)?, &[]));
        ours.add(sample.agreement(&sample.steered(&first, &told)?, &[]));
        table::row(format!("{name} | {theirs} | {ours}"));
        reached = ours.qwk.get();
    }
    table::target(format!("QWK {reached:.3} when uniform, at least 0.86"), reached >= 0.86);
    Ok(())
}

pub fn relevance(options: &Options) -> Result<()> {
    let data = DL19.read(options)?;
    let sizes = data.records.iter().map(|record| record.group.as_str()).counts();
    let queries = |wanted: std::ops::Range<usize>| {
        sizes.keys().copied().filter(|query| wanted.contains(&sizes[query])).sorted().collect_vec()
    };
    on_queries(options, &data, &queries(80..usize::MAX), "80 or more")?;
    on_queries(options, &data, &queries(30..80), "30 to 79")
}

fn on_queries(options: &Options, data: &DataSet, queries: &[&str], size: &str) -> Result<()> {
    let mut figures: [[Accuracy; 5]; 4] = Default::default();
    for query in queries {
        let ours = data.rated(&data.sample(|record| record.group == *query), &data.judges());
        let agreeing = ours.with_brief(|brief| brief.objective = Objective::Agreement);
        let [first, first_agreeing] = [&ours, &agreeing].map(|it| steering::first(&it.board));
        let commonest = ours.truth.iter().counts().into_iter().max_by_key(|&(level, n)| (n, level));
        for (steering, figures) in CONDITIONS.into_iter().zip(&mut figures) {
            let drawn = matches!(steering, Steering::Examples | Steering::Labels(_));
            for seed in options.seeds(10).take(if drawn { usize::MAX } else { 1 }) {
                let told = ours.tell(steering, seed);
                let scores = [
                    vec![commonest.map(|(&level, _)| level); ours.truth.len()],
                    ours.mean_ratings(),
                    paper::scores(&ours, &told)?,
                    agreeing.steered(&first_agreeing, &told)?,
                    ours.steered(&first, &told)?,
                ];
                for (figure, scores) in figures.iter_mut().zip(scores) {
                    figure.add(ours.agreement(&scores, &told.rows));
                }
            }
        }
    }
    table::heading(
        &format!("TREC DL19, the {} queries of {size} passages (exact match / QWK)", queries.len()),
        "Steering | Commonest grade | Direct ratings | The paper's ILP | `agreement` | `calibrated`",
    );
    for (steering, figures) in CONDITIONS.iter().zip(&figures) {
        table::row(format!("{steering} | {}", figures.iter().join(" | ")));
    }
    for (name, column) in [("the paper's ILP", 2), ("`agreement`", 3)] {
        let leads = figures.each_ref().map(|row| row[4].qwk.less(&row[column].qwk).get());
        let mut lead = Mean::default();
        leads.iter().for_each(|&each| lead.add(each));
        let met = lead.get() >= 0.06 && leads.iter().all(|&each| each > 0.0);
        table::target(format!("ahead of {name} throughout, by {lead} QWK, at least 0.06"), met);
        let exact = figures[2][4].exact.less(&figures[2][column].exact);
        let what = format!("ahead of it by {exact} exact match with labels, at least 0.15");
        table::target(what, exact.get() >= 0.15);
    }
    Ok(())
}
