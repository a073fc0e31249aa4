//! Turning the factors named in comparisons into criteria.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::domain::{
    Brief, Columns, Cost, Criterion, CriterionKind, Fact, Reasons, TextNo, same_name,
};
use crate::judging::desk::Desk;
use crate::judging::round::{Form, tidy};
use crate::judging::{JudgingError, Question};
use crate::model::{Answer, Schema, Want};
use crate::scoring::{self, Basis};

const MOST_CRITERIA: usize = 8;
const MOST_SMALL_CRITERIA: usize = 4;
/// The digest has the commonest factors and a few reasons, however large the board.
const MOST_FACTORS: usize = 120;
const MOST_REASONS: usize = 20;
/// The digest shrinks to fit a context shorter than this.
const ROOMY_CONTEXT: usize = 6000;
/// Known criteria are added to only when they leave this share of the citations uncovered.
const UNCOVERED_SHARE: f64 = 0.2;
const HIGHEST_GRADE: i32 = 9;
const LONGEST_NAME: usize = 48;
const LONGEST_OPENING: usize = 400;
const LONGEST_DEFINITION: usize = 400;

/// A trial's criteria stay, as people may have steered by them. More are looked for while most
/// texts are unread, and so cost little extra to measure.
pub(in crate::judging) fn wants_discovery(desk: &Desk, texts: &[TextNo]) -> bool {
    let evidence = &desk.board.evidence;
    let Some(key) = evidence.discovered.first().map(Criterion::key) else { return true };
    let read = texts.iter().filter(|&&text| evidence.value(key, text).is_some()).count();
    !evidence.inherited && evidence.discovered.len() < most_criteria(desk) && 2 * read < texts.len()
}

/// `None` when the reasons hold nothing new.
pub(in crate::judging) fn discovery(
    desk: &Desk,
) -> Result<Option<Box<dyn Question>>, JudgingError> {
    let evidence = &desk.board.evidence;
    let reasons = evidence.comparisons.iter().filter_map(|it| it.reasons.clone()).collect_vec();
    let known = evidence.discovered.clone();
    let mut factors = tally(&reasons);
    let citations = |factors: &[Factor]| factors.iter().map(|it| it.citations as f64).sum::<f64>();
    let all = citations(&factors);
    factors.retain(|factor| !known.iter().any(|criterion| criterion.covers(&factor.phrase)));
    if factors.is_empty() || citations(&factors) < UNCOVERED_SHARE * all {
        return Ok(None);
    }
    let context = (desk.model.profile().context_tokens as usize).min(ROOMY_CONTEXT);
    factors.truncate(MOST_FACTORS * context / ROOMY_CONTEXT);
    let quoted = MOST_REASONS * context / ROOMY_CONTEXT;
    let summaries = reasons.iter().map(|it| &it.summary).filter(|summary| !summary.is_empty());
    let summaries = summaries.step_by(reasons.len() / MOST_REASONS + 1).unique().take(quoted);

    let most = most_criteria(desk) - known.len();
    // The embedded model's reasons name whatever it saw, so it is also shown what came out on top.
    let strongest = if desk.is_small() { strongest(desk, most) } else { Vec::new() };
    let openings = strongest.iter().filter_map(|&text| desk.board.records.text(text));
    let openings = openings.map(|text| tidy(&text.body, LONGEST_OPENING)).collect_vec();
    let shown = json!({
        "factors": factors,
        "reasons": summaries.collect_vec(),
        "most": most,
        "task": desk.board.brief.task,
        "strongest": openings,
    });
    let (brief, columns) = (desk.board.brief.clone(), desk.board.records.columns().clone());
    let reader = Reader { brief, columns, known, most, factors, reasons };
    let read = move |answer: &Answer| Ok(vec![Fact::Discovered(reader.read(answer)?)]);
    Ok(Some(form(desk)?.question(strongest, shown, read)))
}

/// The known criteria, and stand-ins of the usual size for those to be found, for forecasts.
pub(in crate::judging) fn likely_criteria(desk: &Desk) -> Vec<Criterion> {
    let mut criteria = desk.board.evidence.discovered.clone();
    let usual = if desk.is_small() { MOST_SMALL_CRITERIA } else { MOST_CRITERIA * 3 / 4 };
    let stand_in =
        |at| Criterion::new(format!("Criterion no. {at}"), "word ".repeat(18), Default::default());
    criteria.extend((criteria.len()..usual).map(stand_in));
    criteria
}

pub(in crate::judging) fn cost_of_discovery(desk: &Desk) -> Result<Cost, JudgingError> {
    let (factors, reasons) = if desk.is_small() { (16, 0) } else { (40, MOST_REASONS / 2) };
    let factors = vec![Factor { phrase: "word ".repeat(3), citations: 1 }; factors];
    let reasons = vec!["word ".repeat(16); reasons];
    let form = form(desk)?;
    let request = form.request(json!({
        "factors": factors,
        "reasons": reasons,
        "most": 1,
        "task": desk.board.brief.task,
        "strongest": vec!["word ".repeat(30); MOST_SMALL_CRITERIA],
    }))?;
    Ok(desk.model.forecast_cost(&request, "", form.answer_tokens))
}

fn strongest(desk: &Desk, count: usize) -> Vec<TextNo> {
    let fit = scoring::fit(desk.board, &Basis::default());
    let placed = desk
        .texts(None)
        .into_iter()
        .filter_map(|text| Some((fit.estimates[text.index()].position()?, text)));
    placed.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(count).map(|(_, text)| text).collect()
}

fn most_criteria(desk: &Desk) -> usize {
    if desk.is_small() { MOST_SMALL_CRITERIA } else { MOST_CRITERIA }
}

fn form(desk: &Desk) -> Result<Arc<Form>, JudgingError> {
    let known = desk.board.evidence.discovered.iter().map(|it| &it.name).collect_vec();
    let most = most_criteria(desk).saturating_sub(known.len());
    let (templates, list, tokens_each) = if desk.is_small() {
        // Its own definitions only repeat the name.
        let item = json!({"type": "string", "maxLength": LONGEST_NAME});
        let list = json!({"type": "array", "items": item, "minItems": most, "maxItems": most});
        (["compare/small", "criteria/small_discover"], list, 6)
    } else {
        let item = json!({"type": "object", "properties": {
            "name": {"type": "string"},
            "definition": {"type": "string"},
            "max": {"type": "integer"},
            "factors": {"type": "array", "items": {"type": "integer"}},
        }});
        (["criteria/discover", "criteria/factors"], json!({"type": "array", "items": item}), 55)
    };
    let schema = Schema::new(json!({"type": "object", "properties": {"criteria": list}}));
    let shown = json!({"known": known, "most": most});
    desk.form(templates, shown, Want::Json(schema), tokens_each * most as u32)
}

#[derive(Clone, Serialize)]
struct Factor {
    phrase: String,
    citations: usize,
}

/// The most cited first.
fn tally(reasons: &[Arc<Reasons>]) -> Vec<Factor> {
    let phrases = reasons.iter().flat_map(|reasons| &reasons.factors);
    let counts = phrases.counts_by(|phrase| phrase.to_lowercase().replace(['_', '-'], " "));
    let sorted = counts.into_iter().map(|(phrase, count)| (Reverse(count), phrase)).sorted();
    sorted.map(|(Reverse(citations), phrase)| Factor { phrase, citations }).collect()
}

struct Reader {
    brief: Arc<Brief>,
    columns: Columns,
    known: Vec<Criterion>,
    /// How many may be added.
    most: usize,
    factors: Vec<Factor>,
    reasons: Vec<Arc<Reasons>>,
}

#[derive(Deserialize)]
struct Proposal {
    name: String,
    definition: String,
    max: Option<i32>,
    /// Counted from 1. The embedded model is not asked for them.
    factors: Option<Vec<usize>>,
}

impl Reader {
    fn read(&self, answer: &Answer) -> Result<Vec<Criterion>, String> {
        #[derive(Deserialize)]
        struct Proposals {
            criteria: Vec<serde_json::Value>,
        }
        let proposals = answer.parse::<Proposals>()?.criteria;
        let readable =
            proposals.iter().filter_map(|value| match value.as_str().map(Criterion::about) {
                Some(Criterion { name, definition, .. }) => {
                    Some(Proposal { name, definition, max: None, factors: None })
                }
                None => Proposal::deserialize(value).ok(),
            });
        let mut criteria = self.known.clone();
        for criterion in readable.filter_map(|proposal| self.criterion(proposal)) {
            match criteria.iter().position(|other| same_name(&other.name, &criterion.name)) {
                Some(twin) => criteria[twin].factors.extend(criterion.factors),
                None if criteria.len() < self.known.len() + self.most => criteria.push(criterion),
                None => {}
            }
        }
        if criteria.is_empty() {
            return Err("it must give criteria with names and definitions, besides the task".into());
        }
        for criterion in &mut criteria {
            let cites = |it: &&Arc<Reasons>| it.factors.iter().any(|name| criterion.covers(name));
            criterion.citations = self.reasons.iter().filter(cites).count() as u32;
        }
        criteria.sort_by_key(|criterion| Reverse(criterion.citations));
        Ok(criteria)
    }

    fn criterion(&self, proposal: Proposal) -> Option<Criterion> {
        let name = tidy(&proposal.name, LONGEST_NAME);
        let definition = tidy(&proposal.definition, LONGEST_DEFINITION);
        if definition.is_empty() || names::restates(&self.brief.task, &name) {
            return None;
        }
        let kind = match proposal.max {
            Some(max @ 2..) => CriterionKind::Integer { min: 0, max: max.min(HIGHEST_GRADE) },
            _ => CriterionKind::Boolean,
        };
        let merged = self.factors.iter().zip(1..).filter(|(factor, at)| match &proposal.factors {
            Some(numbers) => numbers.contains(at),
            None => names::share_a_word(&name, &factor.phrase),
        });
        Some(Criterion {
            factors: merged.map(|(factor, _)| factor.phrase.clone()).collect(),
            ..Criterion::new(names::distinct(&name, &self.columns), definition, kind)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposals_are_merged_typed_and_ranked() {
        let cite = |factors: &[&str]| {
            let factors = factors.iter().map(|&factor| factor.into()).collect();
            Arc::new(Reasons { factors, summary: String::new() })
        };
        let reasons =
            vec![cite(&["Outage", "site down"]), cite(&["outage"]), cite(&["many users"])];
        let reader = Reader {
            brief: Brief::new("How urgent is it?", "1-4".parse().unwrap()).into(),
            columns: Columns::default(),
            known: Vec::new(),
            most: 8,
            factors: tally(&reasons),
            reasons,
        };
        let answer = Answer::Json(json!({"criteria": [
            {"name": "Reach", "definition": "0 is one user, 2 all.", "max": 2, "factors": [2, 99]},
            {"name": "Urgency", "definition": "It is urgent.", "max": 1, "factors": []},
            {"name": "Service Down", "definition": "It is down.", "max": 1, "factors": [1]},
            {"name": "service_down", "definition": "Again.", "max": 1, "factors": [3]},
            {"name": "No Definition"},
        ]}));
        let found = reader.read(&answer).unwrap();
        let found = found.iter().map(|it| (&*it.name, it.kind, it.citations, it.factors.len()));
        assert_eq!(
            found.collect_vec(),
            [
                ("Service Down", CriterionKind::Boolean, 2, 2),
                ("Reach", CriterionKind::Integer { min: 0, max: 2 }, 1, 1)
            ]
        );
    }
}
