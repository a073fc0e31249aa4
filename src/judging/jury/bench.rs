//! The judges that can be asked, and which of them are worth their price.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use crate::domain::{Board, Digest, Fit, JURY_SIZE, JudgeName, Jury, Seat};
use crate::judging::desk::Desk;
use crate::judging::round::Form;
use crate::judging::{JudgingError, Panel};
use crate::scoring;

/// A judge writes about this many tokens for each that it reads.
const OUTPUT_SHARE: f64 = 0.1;

pub(super) struct Bench<'a> {
    pub panel: &'a Panel,
    /// The first judge's, which also does what all of them share.
    pub desk: Desk<'a>,
    pub judges: Vec<Judge<'a>>,
    pub note: Option<String>,
}

pub(super) struct Judge<'a> {
    pub seat: Seat,
    pub desk: Desk<'a>,
}

impl<'a> Bench<'a> {
    /// A seat whose model is no longer configured stays empty.
    pub fn new(panel: &'a Panel, board: &'a Board) -> Self {
        let desk_of = |seat: &Seat| {
            let mut desk = Desk::new(panel, board);
            desk.model = panel.models.named(&seat.model).ok()?;
            Some(desk)
        };
        let models = models_for(panel, board.brief.jury.models.clone());
        let jury = Jury { models, ..Jury::default() };
        let seats = jury.seats();
        let desk = seats.iter().find_map(desk_of).unwrap_or_else(|| Desk::new(panel, board));
        let seated =
            seats.into_iter().filter_map(|seat| Some(Judge { desk: desk_of(&seat)?, seat }));
        Self { panel, desk, judges: seated.collect(), note: jury.note_on_shared_models() }
    }

    /// One form for each judge.
    pub fn forms(
        &self,
        form: impl Fn(&Desk) -> Result<Arc<Form>, JudgingError>,
    ) -> Result<HashMap<&JudgeName, Arc<Form>>, JudgingError> {
        self.judges.iter().map(|judge| Ok((judge.name(), form(&judge.desk)?))).collect()
    }
}

impl Judge<'_> {
    pub fn name(&self) -> &JudgeName {
        &self.seat.judge
    }
}

/// The cheapest set of judges that passes and can speak for every record. Empty if none passed.
pub fn cheapest_set(panel: &Panel, board: &Board, fit: &Fit) -> Vec<JudgeName> {
    if let Some(precedent) = &board.brief.jury.precedent
        && fit.judges.iter().any(|judge| judge.relied_on.is_some())
        && precedent.voters.iter().all(|voter| fit.passed(voter))
    {
        return precedent.voters.clone();
    }
    let bench = Bench::new(panel, board);
    let price = |judge: &Judge| {
        let price = judge.desk.model.profile().price?;
        Some((judge.name().clone(), price.input + OUTPUT_SHARE * price.output))
    };
    let mut costs: HashMap<JudgeName, f64> = bench.judges.iter().filter_map(price).collect();
    let seated = |name: &JudgeName| bench.judges.iter().any(|judge| judge.name() == name);
    let texts: HashSet<_> = board.records.canonical_texts().into_iter().collect();
    let ratings = board.evidence.ratings.iter().filter(|rating| texts.contains(&rating.text));
    let covered = ratings.map(|rating| (&rating.judge, rating.text)).unique().counts_by(|it| it.0);
    // An imported judge is free, but speaks only for the records it has rated.
    let complete = |name: &JudgeName| !seated(name) && covered.get(name) == Some(&texts.len());
    let able = fit.judges.iter().filter(|judge| seated(&judge.name) || complete(&judge.name));
    let mut judges = able.filter(|judge| judge.passed).cloned().collect_vec();
    if judges.is_empty() {
        judges = fit.judges.clone();
    }
    let dearest = costs.values().copied().fold(1.0, f64::max);
    for judge in &judges {
        costs.entry(judge.name.clone()).or_insert(if complete(&judge.name) {
            0.0
        } else {
            dearest
        });
    }
    // Of judges at one price, the first is taken.
    judges.sort_by(|a, b| b.kappa.unwrap_or(0.0).total_cmp(&a.kappa.unwrap_or(0.0)));
    scoring::cheapest_jury(board, &Fit { judges, ..Fit::default() }, &costs)
}

/// The models that were named, or else the default and the next configured ones.
pub fn models_for(panel: &Panel, named: Vec<String>) -> Vec<String> {
    let configured = [panel.models.default()].into_iter().chain(panel.models.all());
    let usual = configured.map(|model| model.profile().name.clone()).unique().take(JURY_SIZE);
    if named.is_empty() { usual.collect() } else { named }
}

/// Changes when any of these models does, or the words that juries are asked in.
pub fn fingerprint(panel: &Panel, models: &[String]) -> Digest {
    let models = models.iter().filter_map(|name| panel.models.named(name).ok());
    let models = models.map(|model| model.identity().to_string());
    Digest::of(models.chain([panel.prompts.sources("jury/")]))
}
