//! Accuracy against the number of comparisons, with the simulated judge.

use anyhow::Result;
use itertools::Itertools;
use weighin::domain::Level;
use weighin::steering;

use crate::mean::{Accuracy, Mean};
use crate::options::Options;
use crate::sample::{CONDITIONS, Sample, Told};
use crate::simulation::{WORKLOADS, Workload};
use crate::{paper, table};

/// One method's figures on one workload.
#[derive(Default)]
struct Run {
    by_condition: [Accuracy; 4],
    comparisons: Mean,
}

impl Run {
    fn of_weighin(workload: Workload, effort: Option<u8>, seeds: &[u64]) -> Result<Self> {
        let mut run = Self::default();
        for &seed in seeds {
            let sample = workload.board(seed).gather(effort).sample;
            let first = steering::first(&sample.board);
            run.add(&sample, seed, |told| sample.steered(&first, told))?;
        }
        Ok(run)
    }

    fn of_paper(workload: Workload, seeds: &[u64]) -> Result<Self> {
        let mut run = Self::default();
        for &seed in seeds {
            let sample = paper::gathered(workload.board(seed));
            run.add(&sample, seed, |told| paper::scores(&sample, told))?;
        }
        Ok(run)
    }

    fn add(
        &mut self,
        sample: &Sample,
        seed: u64,
        scores: impl Fn(&Told) -> Result<Vec<Option<Level>>>,
    ) -> Result<()> {
        self.comparisons.add(sample.board.evidence.comparisons.len() as f64);
        for (steering, figure) in CONDITIONS.into_iter().zip(&mut self.by_condition) {
            let told = sample.tell(steering, seed);
            figure.add(sample.agreement(&scores(&told)?, &told.rows));
        }
        Ok(())
    }

    fn qwk(&self) -> Mean {
        Mean::pooled(self.by_condition.iter().map(|figure| &figure.qwk))
    }
}

pub fn against_paper(options: &Options) -> Result<()> {
    let seeds = options.seeds(20).collect_vec();
    table::heading(
        &format!("Default effort against the paper's graph and ILP (QWK, {} seeds)", seeds.len()),
        &format!("Workload | Method | Comparisons | {} | Mean", CONDITIONS.iter().join(" | ")),
    );
    let (mut lead, mut most) = (Mean::default(), 0.0_f64);
    for workload in WORKLOADS {
        let theirs = Run::of_paper(workload, &seeds)?;
        let ours = Run::of_weighin(workload, None, &seeds)?;
        for (method, run) in [("paper", &theirs), ("weighin", &ours)] {
            let each = run.by_condition.iter().map(|figure| &figure.qwk).join(" | ");
            let (name, count) = (workload.name, &run.comparisons);
            table::row(format!("{name} | {method} | {count:.0} | {each} | {}", run.qwk()));
        }
        lead.add(ours.qwk().less(&theirs.qwk()).get());
        most = most.max(ours.comparisons.get());
    }
    let what = format!("{most} comparisons, at most 2500; QWK {:+.4}, at least -0.01", lead.get());
    table::target(what, most <= 2500.0 && lead.get() >= -0.01);
    Ok(())
}

pub fn curve(options: &Options) -> Result<()> {
    let seeds = options.seeds(10).collect_vec();
    table::heading(
        &format!("QWK by effort, over four steering conditions and {} seeds", seeds.len()),
        &format!("Comparisons per record | {} | Mean", WORKLOADS.map(|it| it.name).join(" | ")),
    );
    let row = |name: &str, run: &dyn Fn(Workload) -> Result<Run>| -> Result<()> {
        let qwks: Vec<Mean> = WORKLOADS.iter().map(|&it| run(it).map(|r| r.qwk())).try_collect()?;
        table::row(format!("{name} | {} | {}", qwks.iter().join(" | "), Mean::pooled(&qwks)));
        Ok(())
    };
    row("direct rating alone", &|workload| Run::of_weighin(workload, Some(0), &seeds))?;
    for effort in [1, 2, 3, 5, 8, 12, 20] {
        row(&effort.to_string(), &|workload| Run::of_weighin(workload, Some(effort), &seeds))?;
    }
    row("the paper (22 and 125)", &|workload| Run::of_paper(workload, &seeds))
}

pub fn large(options: &Options) -> Result<()> {
    let seeds = options.seeds(2).collect_vec();
    table::heading(
        &format!("Boards of 10,000 (QWK over four steering conditions and {} seeds)", seeds.len()),
        "Workload | 5 per record | Default | Comparisons by default",
    );
    let (mut lead, mut most) = (Mean::default(), 0.0_f64);
    for workload in WORKLOADS.map(|workload| workload.of_size(10_000)) {
        let full = Run::of_weighin(workload, Some(5), &seeds)?.qwk();
        let lean = Run::of_weighin(workload, None, &seeds)?;
        table::row(format!(
            "{} | {full} | {} | {:.0}",
            workload.name,
            lean.qwk(),
            lean.comparisons
        ));
        lead.add(lean.qwk().less(&full).get());
        most = most.max(lean.comparisons.get() / 1e4);
    }
    let what = format!("{most} per record, at most 2; QWK {:+.4}, at least -0.025", lead.get());
    table::target(what, most <= 2.0 && lead.get() >= -0.025);
    Ok(())
}
