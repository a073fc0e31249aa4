//! What `calibrate` makes of three real judges' ratings and some random labels.

use anyhow::Result;
use weighin::steering;

use crate::data::{CEBAB, DL21, Source, TRIAGE};
use crate::mean::Accuracy;
use crate::options::Options;
use crate::sample::Steering;
use crate::table;

pub fn run(options: &Options) -> Result<()> {
    let reached = on(options, DL21, &[10, 20, 50, 100, 200])?;
    table::target(format!("QWK {reached:.3} with 200 labels, at least 0.52"), reached >= 0.52);
    on(options, CEBAB, &[10, 20, 50, 100, 200])?;
    on(options, TRIAGE, &[10, 20, 40]).map(drop)
}

/// Returns the QWK with the most labels.
fn on(options: &Options, source: Source, label_counts: &[usize]) -> Result<f64> {
    let data = source.read(options)?;
    let unrated = data.sample(|_| true);
    let mut figures = vec![[(); 2].map(|()| Accuracy::default()); label_counts.len()];
    for seed in options.seeds(30) {
        let sample = data.rated(&unrated, &data.three_judges(seed));
        let (first, rounded) = (steering::first(&sample.board), sample.mean_ratings());
        for (&count, [plain, calibrated]) in label_counts.iter().zip(&mut figures) {
            let told = sample.tell(Steering::Labels(count), seed);
            plain.add(sample.agreement(&rounded, &told.rows));
            calibrated.add(sample.agreement(&sample.steered(&first, &told)?, &told.rows));
        }
    }
    table::heading(
        &format!("{}, on the unlabelled records (exact match / QWK)", source.name),
        "Labels | Rounded mean | Calibrated | Gain in QWK",
    );
    let gain = |[plain, calibrated]: &[Accuracy; 2]| calibrated.qwk.less(&plain.qwk);
    for (count, pair) in label_counts.iter().zip(&figures) {
        table::row(format!("{count} | {} | {} | {}", pair[0], pair[1], gain(pair).with_error()));
    }
    let least = gain(&figures[0]).get();
    table::target(format!("{least:+.4} QWK with 10 labels, no harm"), least >= 0.0);
    Ok(figures[figures.len() - 1][1].qwk.get())
}
