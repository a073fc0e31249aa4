//! The `agreement` objective's local search against CBC on the paper's own model.

use std::fmt::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use itertools::Itertools;
use weighin::domain::{Level, Verdict};
use weighin::scoring::solve::{self, Edge};

use crate::options::{Absent, Options};
use crate::sample::Steering;
use crate::simulation::{ESSAYS, PRODUCTS};
use crate::timing::cpu_millis;
use crate::{paper, table};

const SECONDS: u32 = 30;

pub fn run(options: &Options) -> Result<()> {
    let found = Command::new("cbc").arg("-quit").output();
    found.map_err(|_| Absent("the program cbc (Debian: coinor-cbc)".to_owned()))?;
    table::heading(
        "Weight of contradicted comparisons, 500 records and 62,625 comparisons",
        &format!("Workload | CBC, given {SECONDS} s | weighin | weighin's CPU time"),
    );
    let mut met = true;
    for (workload, seed) in [ESSAYS, PRODUCTS].into_iter().cartesian_product(options.seeds(1)) {
        let sample = paper::gathered(workload.board(seed));
        let problem = paper::problem(&sample, &sample.tell(Steering::None, seed));
        let edges = paper::edges(&sample);
        let cost = |levels: &[Level]| edges.iter().map(|edge| edge.cost(levels)).sum::<f64>();
        let (ours, millis) = cpu_millis(|| solve::agreement(&problem, &edges));
        let ours = cost(&ours?.levels);
        let theirs = cbc(&edges, problem.units.len(), problem.width)?.map(|levels| cost(&levels));
        let shown = theirs.map_or("no solution".to_owned(), |cost| cost.to_string());
        table::row(format!("{} | {shown} | {ours} | {millis:.0} ms", workload.name));
        met &= theirs.is_none_or(|theirs| ours <= theirs) && millis <= f64::from(SECONDS) / 0.3;
    }
    table::target("a cost no higher, in 1/300 of the time", met);
    Ok(())
}

/// `None` if CBC found no whole solution in the time.
fn cbc(edges: &[Edge], records: usize, width: usize) -> Result<Option<Vec<Level>>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("model.lp"), model(edges, records, width)?)?;
    let arguments = ["model.lp", "seconds", &SECONDS.to_string(), "solve", "solution", "found"];
    Command::new("cbc").args(arguments).current_dir(&folder).stdout(Stdio::null()).status()?;
    let found =
        std::fs::read_to_string(folder.path().join("found")).context("CBC wrote nothing")?;
    if found.contains("no integer solution") {
        return Ok(None);
    }
    // Each line is a number, a name and a value. Variables at zero are left out.
    let mut levels = vec![Level(0); records];
    for (_, name, value) in
        found.lines().skip(1).filter_map(|it| it.split_whitespace().next_tuple())
    {
        if let Some(record) = name.strip_prefix('s') {
            levels[record.parse::<usize>()?] = Level(value.parse::<f64>()?.round() as u8);
        }
    }
    Ok(Some(levels))
}

/// In LP format: an integer score for each record, and a binary for each contradiction, with big-M.
fn model(edges: &[Edge], records: usize, width: usize) -> Result<String, std::fmt::Error> {
    let mut text = "Minimize\n".to_owned();
    for (at, edge) in edges.iter().enumerate() {
        writeln!(text, " + {} y{at}", if edge.verdict == Verdict::Tie { 2 } else { 1 })?;
    }
    text += "Subject To\n";
    for (at, &Edge { a, b, verdict, .. }) in edges.iter().enumerate() {
        let leads: &[_] = match verdict {
            Verdict::A => &[(a, b, 1)],
            Verdict::B => &[(b, a, 1)],
            Verdict::Tie => &[(a, b, 0), (b, a, 0)],
        };
        for (high, low, lead) in leads {
            writeln!(text, " s{high} - s{low} + {width} y{at} >= {lead}")?;
        }
    }
    let scores = || (0..records).map(|record| format!("s{record}"));
    let bounds = scores().map(|score| format!(" 0 <= {score} <= {}", width - 1)).join("\n");
    let (scores, binaries) = (scores().join("\n "), (0..edges.len()).join("\n y"));
    writeln!(text, "Bounds\n{bounds}\nGenerals\n {scores}\nBinaries\n y{binaries}\nEnd")?;
    Ok(text)
}
