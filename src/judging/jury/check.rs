//! One judge checks one claim against the passages that bear on it.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::bench::Bench;
use super::exchange::Exchange;
use super::judge_prompt;
use crate::domain::{
    Claim, ClaimCheck, Fact, JudgeName, JuryFact, Level, Passage, Rating, Seat, TextNo,
};
use crate::judging::desk::Desk;
use crate::judging::round::{Form, chances, reason_of, tidy};
use crate::judging::{JudgingError, Question};
use crate::knowledge::{KnowledgeBase, passages};
use crate::model::{Answer, Model, ModelError, Request, Want};

/// What the answer's own citations are called, to a judge and to people.
const CITATIONS: &str = "citations";

/// How one model is given its sources.
pub(super) struct Sources {
    form: Arc<Form>,
    base: Arc<KnowledgeBase>,
    room: Budget,
}

/// In tokens.
#[derive(Clone, Copy)]
struct Budget {
    /// A knowledge base up to this size is given whole, in the prefix that all requests share.
    whole: u64,
    /// For the passages of a larger one, and again for the answer's citations.
    retrieved: u64,
}

pub(super) struct Check {
    pub sources: Arc<Sources>,
    pub seat: Seat,
    pub exchange: Arc<Exchange>,
    pub text: TextNo,
    pub place: u32,
    /// Set for the answer's last open claim, whose check also gives the rating.
    pub rates: Option<Tally>,
}

/// What a judge has found so far about one answer.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub claims: usize,
    pub checked: usize,
    pub unsupported: usize,
    pub top: Level,
}

#[derive(Deserialize, JsonSchema)]
struct Finding {
    reason: String,
    source: Option<String>,
    supported: bool,
}

impl Sources {
    pub fn for_each_judge<'a>(
        bench: &'a Bench,
    ) -> Result<HashMap<&'a JudgeName, Arc<Self>>, JudgingError> {
        let board = bench.desk.board;
        let base = Arc::new(KnowledgeBase::new(board.evidence.jury.knowledge.clone()));
        let prompt = judge_prompt(bench.panel, board)?;
        let forms = bench.forms(|desk| {
            let whole = if base.fits(Budget::of(desk).whole) { base.passages() } else { &[] };
            let shown = json!({"prompt": prompt, "passages": whole, "small": desk.is_small()});
            let (want, answer_tokens) = match desk.is_small() {
                true => (Want::choice(["No", "Yes"]), 1),
                false => (Want::json::<Finding>(), 55),
            };
            desk.form(["jury/check", "jury/claim"], shown, want, answer_tokens)
        })?;
        let sources = bench.judges.iter().map(|judge| {
            let (form, room) = (forms[judge.name()].clone(), Budget::of(&judge.desk));
            (judge.name(), Arc::new(Self { form, base: base.clone(), room }))
        });
        Ok(sources.collect())
    }
}

impl Budget {
    fn of(desk: &Desk) -> Self {
        let context = u64::from(desk.model.profile().context_tokens);
        // The embedded model takes seconds over each passage, and any model is paid by the token.
        let (whole, retrieved) = if desk.is_small() { (1_500, 700) } else { (24_000, 4_000) };
        Self { whole: whole.min(context * 2 / 5), retrieved: retrieved.min(context / 5) }
    }
}

impl Check {
    /// The citations and passages that the prefix does not already hold.
    fn passages(&self) -> Vec<Passage> {
        let (Sources { base, room, .. }, exchange) = (&*self.sources, &self.exchange);
        let claim = exchange.sentence(self.place);
        // The claim counts twice, and the question says what "it" is.
        let query = format!("{claim} {claim} {}", exchange.question);
        let cited = KnowledgeBase::new(passages(CITATIONS, &exchange.citations));
        let known = (!base.fits(room.whole)).then(|| base.relevant(&query, room.retrieved));
        let cited = cited.relevant(&query, room.retrieved);
        cited.into_iter().chain(known.into_iter().flatten()).cloned().collect()
    }

    /// The name of a document, if the judge was shown one of that name.
    fn shown(&self, name: &str) -> Option<Arc<str>> {
        let Sources { base, room, .. } = &*self.sources;
        let whole = if base.fits(room.whole) { base.passages() } else { &[] };
        let names = self.passages().into_iter().chain(whole.iter().cloned()).map(|it| it.source);
        names.dedup().find(|source| source.eq_ignore_ascii_case(name.trim()))
    }

    /// Any unsupported claim fails the answer. One that could not be checked withholds a pass.
    fn rating(&self, supported: bool) -> Option<Rating> {
        let Tally { claims, checked, unsupported, top } = self.rates?;
        let unsupported = unsupported + usize::from(!supported);
        let level =
            if unsupported > 0 { Level(0) } else { (checked + 1 == claims).then_some(top)? };
        let reason = Some(format!("Unsupported claims: {unsupported} of {claims}.").into());
        Some(Rating { reason, ..Rating::new(self.text, self.seat.judge.clone(), level) })
    }
}

impl Question for Check {
    fn model(&self) -> &Model {
        &self.sources.form.model
    }

    fn request(&self) -> Result<Request, ModelError> {
        let (Sources { form, base, room }, exchange) = (&*self.sources, &self.exchange);
        let shown = json!({
            "passages": self.passages(),
            "unsourced": base.passages().is_empty() && exchange.citations.is_empty(),
            "question": tidy(&exchange.question, room.retrieved as usize / 2),
            "before": exchange.before(self.place, room.retrieved as usize / 2),
            "claim": exchange.sentence(self.place),
            "angle": self.seat.angle,
            "small": matches!(form.want, Want::Choice(_)),
        });
        Ok(form.request(shown)?)
    }

    fn about(&self) -> Vec<TextNo> {
        vec![self.text]
    }

    fn read(&self, answer: &Answer) -> Result<Vec<Fact>, String> {
        let (supported, reason, source) = match answer {
            Answer::Choice { .. } => (chances(answer, 2)?[1] > 0.5, None, None),
            _ => {
                let Finding { reason, source, supported } = answer.parse()?;
                (supported, reason_of(&reason), source.and_then(|name| self.shown(&name)))
            }
        };
        let (text, place, judge) = (self.text, self.place, self.seat.judge.clone());
        // A sentence whose sifting got no answer is not yet on record.
        let claim =
            Claim { place, words: self.exchange.sentence(place).into(), worth_checking: true };
        let check = ClaimCheck { place, judge, supported, reason, source };
        let facts =
            [JuryFact::Claimed(text, claim), JuryFact::Checked(text, check)].map(Fact::Jury);
        Ok(facts.into_iter().chain(self.rating(supported).map(Fact::Rated)).collect())
    }

    fn answer_tokens(&self) -> u32 {
        self.sources.form.answer_tokens
    }
}
