//! Accuracy, claim by claim: keep the sentences worth checking, and have each judge check each.
//!
//! An answer's last open question is asked in a round after its others. It then knows their
//! findings, and so can give the rating.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::bench::{Bench, Judge};
use super::check::{Check, Sources, Tally};
use super::exchange::{Exchange, Parts, exchanges};
use super::{Wanted, round};
use crate::domain::{Board, Claim, Fact, JuryFact, Rating, Sifted, TextNo};
use crate::judging::round::{Questions, chances, tidy};
use crate::judging::{JudgingError, Question, Round};
use crate::model::Want;

/// A sentence is skipped only when the model is this sure that it states no fact.
const SURE: f32 = 0.8;
const BEFORE_BYTES: usize = 400;
/// Stands in until sentences have been sifted, on the board or on one that it relies on.
const USUALLY: Sifted = Sifted { claims: 5, sentences: 6 };

/// One sentence of one text, for one judge.
type Ask<'a> = (TextNo, &'a Judge<'a>, u32);

pub(super) fn next_round(bench: &Bench, wanted: &Wanted) -> Result<Option<Round>, JudgingError> {
    let answers = Answers::new(bench, wanted.iter().map(|&(text, _)| text));
    let named = |&(text, judge, place): &Ask| (text, format!("{} {place}", judge.name()));
    for asks in waves(answers.unsifted(wanted.iter().map(|&(text, _)| text).unique())) {
        let ask = || answers.siftings(&asks);
        if let Some(round) = round(&bench.desk, "Finding claims", asks.iter().map(named), ask)? {
            return Ok(Some(round));
        }
    }
    for asks in waves(answers.unchecked(wanted)).into_iter().chain([answers.decisive(wanted)]) {
        let ask = || answers.checks(&asks);
        if let Some(round) = round(&bench.desk, "Checking claims", asks.iter().map(named), ask)? {
            return Ok(Some(round));
        }
    }
    Ok(None)
}

pub(super) fn all_siftings(bench: &Bench, texts: &[TextNo]) -> Result<Questions, JudgingError> {
    let answers = Answers::new(bench, texts.iter().copied());
    answers.siftings(&answers.unsifted(texts.iter().copied()).concat())
}

/// Of the sentences not yet sifted, as many are kept as have so far proved worth checking.
pub(super) fn likely_checks(bench: &Bench, wanted: &Wanted) -> Result<Questions, JudgingError> {
    let answers = Answers::new(bench, wanted.iter().map(|&(text, _)| text));
    let Board { brief, evidence, .. } = bench.desk.board;
    let (jury, earlier) = (&evidence.jury, brief.jury.precedent.as_ref().map(|it| it.sifted));
    let known = [USUALLY, earlier.unwrap_or_default(), jury.sifted()];
    let claims: usize = known.iter().map(|it| it.claims).sum();
    let sentences: usize = known.iter().map(|it| it.sentences).sum();
    let mut asks = answers.unchecked(wanted).concat();
    let open = asks.iter().map(|&(text, _, place)| (text, place)).unique();
    let unsifted =
        open.filter(|&(text, place)| jury.claims(text).iter().all(|it| it.place != place));
    let kept = |count: usize| (count * claims).div_ceil(sentences);
    let skipped = unsifted.enumerate().filter(|&(at, _)| kept(at) == kept(at + 1));
    let skipped: HashSet<_> = skipped.map(|(_, sentence)| sentence).collect();
    asks.retain(|&(text, _, place)| !skipped.contains(&(text, place)));
    answers.checks(&asks)
}

pub(super) fn note_on_sources(board: &Board) -> Option<String> {
    let documents = board.evidence.jury.documents();
    let columns = board.records.columns();
    let cited =
        Parts::of(columns).citations.into_iter().map(|it| format!("\"{}\"", columns.names[it]));
    let known = match documents.as_slice() {
        [] => None,
        [only] => Some(only.to_string()),
        several => Some(format!("{} documents", several.len())),
    };
    let note = match known.into_iter().chain(cited).join(" and ").as_str() {
        "" => "There is no knowledge base and no column of citations, so claims are checked only \
               against what the models know."
            .to_owned(),
        sources => format!("Each claim is checked against {sources}."),
    };
    board.brief.jury.by_claims().then_some(note)
}

/// All but the last of each list, and then the last ones.
fn waves(open: Vec<Vec<Ask>>) -> [Vec<Ask>; 2] {
    let split = || open.iter().filter_map(|asks| asks.split_last());
    [split().flat_map(|(_, early)| early).copied().collect(), split().map(|it| *it.0).collect()]
}

struct Answers<'a> {
    bench: &'a Bench<'a>,
    exchanges: HashMap<TextNo, Arc<Exchange>>,
}

impl<'a> Answers<'a> {
    fn new(bench: &'a Bench, texts: impl Iterator<Item = TextNo>) -> Self {
        Self { bench, exchanges: exchanges(&bench.desk.board.records, texts) }
    }

    /// Each sentence's place, with whether it is worth checking if that is known.
    fn sentences(&self, text: TextNo) -> impl Iterator<Item = (u32, Option<bool>)> {
        let claims = self.bench.desk.board.evidence.jury.claims(text);
        let count = self.exchanges.get(&text).map_or(0, |exchange| exchange.sentences.len());
        (0..count as u32).map(move |place| {
            let found = claims.binary_search_by_key(&place, |claim| claim.place);
            (place, found.ok().map(|at| claims[at].worth_checking))
        })
    }

    fn unsifted(&self, texts: impl Iterator<Item = TextNo>) -> Vec<Vec<Ask<'a>>> {
        let Some(first) = self.bench.judges.first() else { return Vec::new() };
        let open = |text| {
            let unknown = self.sentences(text).filter(|(_, worth)| worth.is_none());
            unknown.map(|(place, _)| (text, first, place)).collect()
        };
        texts.map(open).collect()
    }

    fn unchecked<'w>(&self, wanted: &Wanted<'w>) -> Vec<Vec<Ask<'w>>> {
        let open = |&(text, judge): &(TextNo, &'w Judge<'w>)| {
            let checks = self.bench.desk.board.evidence.jury.checks(text);
            let done =
                |place| checks.iter().any(|it| it.place == place && it.judge == *judge.name());
            let open =
                self.sentences(text).filter(|&(at, worth)| worth != Some(false) && !done(at));
            open.map(|(place, _)| (text, judge, place)).collect()
        };
        wanted.iter().map(open).collect()
    }

    /// Where the last claim got no answer, one found unsupported still fails the answer. Asking
    /// it again gives the rating, and is answered from the cache.
    fn decisive<'w>(&self, wanted: &Wanted<'w>) -> Vec<Ask<'w>> {
        let first = |&(text, judge): &(TextNo, &'w Judge<'w>)| {
            let mut checks = self.bench.desk.board.evidence.jury.checks(text).iter();
            let failed = checks.find(|check| check.judge == *judge.name() && !check.supported)?;
            Some((text, judge, failed.place))
        };
        wanted.iter().filter_map(first).collect()
    }

    fn siftings(&self, asks: &[Ask]) -> Result<Questions, JudgingError> {
        let Bench { desk, judges, .. } = self.bench;
        let form =
            desk.form(["jury/sift", "jury/sentence"], json!({}), Want::choice(["No", "Yes"]), 4)?;
        let question = |&(text, _, place): &Ask| {
            let exchange = &self.exchanges[&text];
            let words: Arc<str> = exchange.sentence(place).into();
            let shown = json!({
                "question": tidy(&exchange.question, BEFORE_BYTES),
                "before": exchange.before(place, BEFORE_BYTES),
                "claim": words,
            });
            let last_hope =
                self.sentences(text).all(|(at, worth)| at == place || worth == Some(false));
            let pass = |judge: &Judge| {
                let rating = Rating::new(text, judge.name().clone(), desk.board.scale().top());
                Fact::Rated(Rating { reason: Some("It states no fact to check.".into()), ..rating })
            };
            let passes = judges.iter().filter(|_| last_hope).map(pass).collect_vec();
            form.question(vec![text], shown, move |answer| {
                let worth_checking = chances(answer, 2)?[0] < SURE;
                let claim = Claim { place, words: words.clone(), worth_checking };
                let passes = passes.iter().filter(|_| !worth_checking).cloned();
                Ok(passes.chain([Fact::Jury(JuryFact::Claimed(text, claim))]).collect())
            })
        };
        Ok(asks.iter().map(question).collect())
    }

    fn checks(&self, asks: &[Ask]) -> Result<Questions, JudgingError> {
        let board = self.bench.desk.board;
        let sources = Sources::for_each_judge(self.bench)?;
        let question = |&(text, judge, place): &Ask| -> Box<dyn Question> {
            let checks = board.evidence.jury.checks(text).iter();
            let own = checks.filter(|check| check.judge == *judge.name());
            let (again, found): (Vec<_>, Vec<_>) = own.partition(|check| check.place == place);
            let claims = self.sentences(text).filter(|&(_, worth)| worth != Some(false)).count();
            let last = self.sentences(text).filter(|&(at, worth)| {
                worth != Some(false) && !found.iter().any(|check| check.place == at)
            });
            let rates = !again.is_empty() || last.last().is_some_and(|(at, _)| at == place);
            Box::new(Check {
                sources: sources[judge.name()].clone(),
                seat: judge.seat.clone(),
                exchange: self.exchanges[&text].clone(),
                text,
                place,
                rates: rates.then(|| Tally {
                    claims,
                    checked: found.len(),
                    unsupported: found.iter().filter(|check| !check.supported).count(),
                    top: board.scale().top(),
                }),
            })
        };
        // The embedded model then reads each claim's passages once, for all its seats.
        let order: HashMap<TextNo, usize> =
            asks.iter().map(|ask| ask.0).unique().zip(0..).collect();
        Ok(asks.iter().sorted_by_key(|ask| (order[&ask.0], ask.2)).map(question).collect())
    }
}
