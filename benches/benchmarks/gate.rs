//! Which real judges pass the gate on 40 random labels, and how good their jury is.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weighin::domain::{Gate, Level, Method, Row};
use weighin::{scoring, steering};

use crate::data::{CEBAB, DL21, Source, TRIAGE};
use crate::mean::Mean;
use crate::options::Options;
use crate::sample::Steering;
use crate::table;

#[derive(Default)]
struct Figures {
    coin: Mean,
    weak: Mean,
    good: Mean,
    kappa: Mean,
    /// The ungated vote's, in the draws where the jury answered.
    ungated: Mean,
    no_jury: Mean,
    split: Mean,
}

pub fn run(options: &Options) -> Result<()> {
    let lead = on(options, Source { levels: &[0.0, 2.0], ..DL21 })?;
    table::target(format!("kappa {lead:+.3} over an ungated vote, at least 0.05"), lead >= 0.05);
    on(options, Source { levels: &[1.0, 3.5], ..CEBAB })?;
    on(options, Source { levels: &[1.0, 3.0], ..TRIAGE }).map(drop)
}

/// Returns the default jury's lead over an ungated vote.
fn on(options: &Options, source: Source) -> Result<f64> {
    let data = source.read(options)?;
    let unrated = data.sample(|_| true).with_brief(|brief| brief.method = Method::Jury);
    let true_kappa = |judge| {
        let alone = data.rated(&unrated, &[judge]);
        (judge, alone.agreement(&alone.mean_ratings(), &[]).and_then(|it| it.qwk).unwrap_or(0.0))
    };
    let true_kappas: HashMap<&str, f64> = data.judges().into_iter().map(true_kappa).collect();
    let gates =
        [("the paper's", Gate { kappa: None, ..Gate::default() }), ("default", Gate::default())];
    let mut figures: [Figures; 2] = Default::default();
    let mut ungated = Mean::default();
    for seed in options.seeds(400) {
        let rated = data.rated(&unrated, &data.three_judges(seed));
        let labelled = rated.tell(Steering::Labels(40), seed).rows;
        let kappa = |scores: &[_]| rated.agreement(scores, &labelled).and_then(|it| it.qwk);
        // On a scale of two, the rounded mean is the majority.
        let voted = kappa(&rated.mean_ratings()).unwrap_or(0.0);
        ungated.add(voted);
        let mut coin = ChaCha8Rng::seed_from_u64(seed);
        let flip = |row: &Row| (rated.truth[row.index()], Level(coin.random_range(0..2)));
        let flips = labelled.iter().map(flip).collect_vec();
        for (&(_, gate), figures) in gates.iter().zip(&mut figures) {
            figures.coin.add(scoring::standing("coin".into(), &flips, 2, gate).passed);
            let outcome =
                steering::first(&rated.with_brief(|it| it.gate = gate).labelled(&labelled));
            for judge in &outcome.fit.judges {
                match true_kappas[judge.name.as_str()] {
                    kappa if kappa > 0.4 => figures.good.add(judge.passed),
                    kappa if kappa < 0.2 => figures.weak.add(judge.passed),
                    _ => {}
                }
            }
            let answered = outcome.fit.judges.iter().any(|judge| judge.passed);
            figures.no_jury.add(!answered);
            if answered {
                figures.kappa.add(kappa(&outcome.scores).unwrap_or(0.0));
                figures.ungated.add(voted);
                let withheld = outcome.scores.iter().filter(|score| score.is_none()).count();
                figures.split.add(withheld as f64 / outcome.scores.len() as f64);
            }
        }
    }
    table::heading(
        &format!(
            "{}, pass from {}: an ungated vote's κ is {ungated}",
            source.name, source.levels[1]
        ),
        "Gate | Coin passes | Weak passes | Good passes | Jury's κ | Ungated κ in those draws | No judge passes | Split votes",
    );
    for ((name, _), it) in gates.iter().zip(&figures) {
        let passes = [&it.coin, &it.weak, &it.good].map(Mean::percent).join(" | ");
        let withheld = [&it.no_jury, &it.split].map(Mean::percent).join(" | ");
        table::row(format!("{name} | {passes} | {} | {} | {withheld}", it.kappa, it.ungated));
    }
    let Figures { coin, good, kappa, .. } = &figures[1];
    table::target(format!("coins pass in {}, at most 3%", coin.percent()), coin.get() <= 0.03);
    table::target(format!("good judges in {}, at least 70%", good.percent()), good.get() >= 0.7);
    Ok(kappa.get() - ungated.get())
}
