//! What is left to ask, given the evidence so far.

use itertools::Itertools;

use crate::domain::{Comparison, Fit, Pairing, TextNo};
use crate::judging::criteria::{ATTEMPTS, wants_discovery};
use crate::judging::desk::Desk;
use crate::scoring::pairs::{self, ARRIVAL_ROUNDS, PAIRS_PER_ARRIVAL_ROUND};

/// Enough verdicts to show up a judge that always picks one side.
const PROBE: usize = 40;
/// Criteria need this many comparisons with reasons, however many were imported.
const FEWEST_REASONS: usize = 40;
/// The embedded model writes slowly, so it explains only this many.
const SMALL_REASONS: usize = 8;

/// One round's work. Its counts suppose that the steps before it are done.
pub(super) enum Step {
    /// The embedded model gives reasons on `explained` of them; other judges give them on all.
    Random {
        count: usize,
        explained: usize,
    },
    /// Swapped pairs share the round, so that the server has work during the one long call.
    Discover {
        criteria: bool,
        swapped: usize,
    },
    Read {
        again: bool,
    },
    Adaptive(usize),
    /// Arrivals to compare with the fitted texts near them.
    Near(Vec<TextNo>),
}

/// Each step has a name of its own.
pub(super) type Steps = Vec<(String, Step)>;

/// `paired` are those of `texts` that can be compared.
pub(super) fn to_score(desk: &Desk, texts: &[TextNo], paired: &[TextNo]) -> Steps {
    let brief = &desk.board.brief;
    let had = Tally::new(desk, paired);
    let mut schedule = pairs::schedule(had.texts, brief.effort, brief.objective);
    if desk.is_small() {
        // On close pairs, what little it knows is lost in its noise.
        schedule.random += schedule.adaptive_rounds.drain(..).sum::<usize>();
    }
    let criteria = wants_discovery(desk, texts);

    let reasons = if desk.is_small() { SMALL_REASONS } else { FEWEST_REASONS };
    let unexplained = reasons.min(schedule.random).saturating_sub(had.explained());
    let explained = if criteria { unexplained } else { 0 };
    let fair = had.credit(schedule.random, |pairing| pairing != Pairing::Adaptive);
    let random = schedule.random.saturating_sub(fair).max(explained).min(had.pairs_left);
    // A side bias in logits is measured and removed, so it is no reason to stop.
    let probing = !desk.is_small() && had.count(Pairing::Random) < PROBE && random > 2 * PROBE;
    let probe = if probing { PROBE } else { 0 };
    let asked_here = had.count(Pairing::Random) + random;
    let swapped = schedule.swapped * asked_here.min(schedule.random) / schedule.random.max(1);
    let swapped = swapped.saturating_sub(had.count(Pairing::Swapped));

    let mut steps = vec![
        ("probe".into(), Step::Random { count: probe, explained: 0 }),
        ("random".into(), Step::Random { count: random - probe, explained: explained.min(random) }),
        ("discover".into(), Step::Discover { criteria, swapped }),
    ];
    steps.extend(readings());

    let distinct = schedule.total() - schedule.swapped;
    let imported = had.credit(distinct, |pairing| pairing == Pairing::Imported);
    let mut reached = asked_here + had.count(Pairing::Adaptive) + imported;
    let (mut target, mut left) = (schedule.random, had.pairs_left - random);
    for (round, size) in schedule.adaptive_rounds.iter().enumerate() {
        target += size;
        let count = target.saturating_sub(reached).min(left);
        (reached, left) = (reached + count, left - count);
        steps.push((format!("adaptive {round}"), Step::Adaptive(count)));
    }
    steps
}

pub(super) fn to_place(desk: &Desk, paired: &[TextNo], fit: &Fit) -> Steps {
    let position = |text: &TextNo| fit.estimates.get(text.index()).and_then(|it| it.position());
    let new = paired.iter().copied().filter(|text| position(text).is_none()).collect_vec();
    let ends = desk.board.evidence.comparisons.iter().flat_map(|pair| [pair.a, pair.b]);
    let met = degrees(desk, ends);
    let near = |round: usize| {
        let lacking = |text: &TextNo| met[text.index()] < (round + 1) * PAIRS_PER_ARRIVAL_ROUND;
        (format!("near {round}"), Step::Near(new.iter().copied().filter(lacking).collect()))
    };
    let rounds = if fit.strengths.is_some() { ARRIVAL_ROUNDS } else { 0 };
    readings().chain((0..rounds).map(near)).collect()
}

fn readings() -> impl Iterator<Item = (String, Step)> {
    ATTEMPTS.into_iter().enumerate().map(|(at, name)| (name.into(), Step::Read { again: at > 0 }))
}

/// The comparisons already made among some texts.
struct Tally<'a> {
    desk: &'a Desk<'a>,
    comparisons: Vec<&'a Comparison>,
    /// How many of the texts share a group with another.
    texts: usize,
    /// How many pairs within groups have yet to be compared.
    pairs_left: usize,
}

impl<'a> Tally<'a> {
    fn new(desk: &'a Desk, texts: &[TextNo]) -> Self {
        let among = degrees(desk, texts.iter().copied());
        let is_among = |text: TextNo| among.get(text.index()).is_some_and(|&times| times > 0);
        let all = desk.board.evidence.comparisons.iter();
        let comparisons = all.filter(|pair| is_among(pair.a) && is_among(pair.b)).collect_vec();
        let group = |&text: &TextNo| desk.board.records.text(text)?.group.as_deref();
        let sizes = texts.iter().counts_by(group).into_values().filter(|&size| size > 1);
        let (texts, possible): (usize, usize) = sizes
            .fold((0, 0), |(texts, pairs), size| (texts + size, pairs + size * (size - 1) / 2));
        let met = comparisons.iter().map(|pair| (pair.a.min(pair.b), pair.a.max(pair.b)));
        let pairs_left = possible.saturating_sub(met.sorted_unstable().dedup().count());
        Self { desk, comparisons, texts, pairs_left }
    }

    fn count(&self, pairing: Pairing) -> usize {
        self.comparisons.iter().filter(|pair| pair.pairing == pairing).count()
    }

    fn explained(&self) -> usize {
        self.comparisons.iter().filter(|pair| !pair.factors().is_empty()).count()
    }

    /// How far some comparisons go towards a target. A text's count only up to its share of it,
    /// so that many comparisons of a few texts do not starve the rest.
    fn credit(&self, target: usize, counts: impl Fn(Pairing) -> bool) -> usize {
        let share = (2 * target).div_ceil(self.texts.max(1));
        let counted = self.comparisons.iter().filter(|pair| pair.pairing != Pairing::Swapped);
        let ends = counted.filter(|pair| counts(pair.pairing)).flat_map(|pair| [pair.a, pair.b]);
        degrees(self.desk, ends).into_iter().map(|degree| degree.min(share)).sum::<usize>() / 2
    }
}

/// How often each text occurs, by text number.
fn degrees(desk: &Desk, texts: impl Iterator<Item = TextNo>) -> Vec<usize> {
    let mut degrees = vec![0; desk.board.records.text_count()];
    for text in texts {
        if let Some(degree) = degrees.get_mut(text.index()) {
            *degree += 1;
        }
    }
    degrees
}
