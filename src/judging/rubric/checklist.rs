//! One call for each record: evidence, then a decision, for every item.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Job;
use crate::domain::{
    Citation, CriterionKey, EvidenceType, Fact, Finding, Presence, Quote, QuoteRules, RubricFact,
    Score, TextNo, same_name,
};
use crate::judging::JudgingError;
use crate::judging::round::{Form, Questions, tidy};
use crate::model::{Answer, Schema, Want, estimate_tokens};
use crate::scoring::quotes::{Outline, Verifier};

const TOKENS_PER_ITEM: u32 = 65;
const MOST_QUOTES: usize = 3;
const LONGEST_NOTE: usize = 300;

/// Questions for the items that these texts lack and, with `mending`, for unsupported claims.
pub(super) fn questions(
    job: &Job,
    texts: &[TextNo],
    mending: bool,
) -> Result<Questions, JudgingError> {
    let (board, room) = (job.desk.board, job.room()?);
    let mut sheets: HashMap<Vec<usize>, Arc<Sheet>> = HashMap::new();
    let mut questions = Questions::new();
    for &text in texts.iter().filter(|&&text| !mending || room.fits_alone(text)) {
        let Some(record) = board.records.text(text) else { continue };
        let earlier = |key| board.evidence.findings.get(text, key);
        let is_open = |key| earlier(key).is_none_or(|found| mending && found.is_unsupported());
        let open = job.items.iter().positions(|&(_, key)| is_open(key)).collect_vec();
        if open.is_empty() {
            continue;
        }
        let faults = open.iter().map(|&at| job.items[at]);
        let faults = faults.filter_map(|(item, key)| Some(fault(&item.name, earlier(key)?)));
        let shown = Shown {
            body: record.body.clone(),
            context: record.context.clone(),
            faults: faults.collect(),
        };
        if !sheets.contains_key(&open) {
            sheets.insert(open.clone(), Sheet::new(job, &open)?.into());
        }
        let (sheet, body) = (sheets[&open].clone(), record.body.clone());
        let (form, earlier) = (sheet.form.clone(), board.evidence.findings.of(text).to_vec());
        let read = move |answer: &Answer| sheet.read(text, &body, &earlier, answer);
        questions.push(form.question(vec![text], shown, read));
    }
    Ok(questions)
}

/// What the checklist and its answers take of the judge's context.
pub(super) fn tokens_beside_record(job: &Job) -> Result<u64, JudgingError> {
    let Sheet { form, .. } = Sheet::new(job, &(0..job.items.len()).collect_vec())?;
    Ok(estimate_tokens(&form.prefix) + u64::from(form.answer_tokens))
}

fn fault(item: &str, finding: &Finding) -> String {
    let faults = finding.quotes.iter().filter_map(|quote| match quote {
        Quote::Refused { fault, .. } => Some(format!("a quote was {fault}")),
        Quote::Verified(_) => None,
    });
    let faults = faults.unique().join(", ");
    format!("{item}: {}", if faults.is_empty() { "there was too little of it" } else { &faults })
}

/// A record as its template sees it. It is numbered on demand, so that a round holds no copies.
struct Shown {
    body: Arc<str>,
    context: Option<Arc<str>>,
    faults: Vec<String>,
}

impl serde::Serialize for Shown {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let text = Outline::of(&self.body).numbered(&self.body);
        json!({"record": {"text": text, "context": self.context}, "faults": self.faults})
            .serialize(to)
    }
}

/// The form for one set of items, and how to read its answers.
struct Sheet {
    form: Arc<Form>,
    items: Vec<(String, EvidenceType, CriterionKey)>,
    rules: QuoteRules,
    checklist_length: usize,
}

impl Sheet {
    fn new(job: &Job, open: &[usize]) -> Result<Self, JudgingError> {
        let items = open.iter().map(|&at| job.items[at]).collect_vec();
        let mut traits = job.rubric.traits.clone();
        for it in &mut traits {
            it.checklist.retain(|item| items.iter().any(|(asked, _)| asked.name == item.name));
        }
        traits.retain(|it| !it.checklist.is_empty());
        let words = json!({"type": "string"});
        let citation = json!({"type": "object", "properties": {"at": words, "words": words}});
        // Evidence comes first, so that the decision is made in view of it.
        let answer = json!({"type": "object", "properties": {
            "evidence": {"type": "array", "items": citation},
            "note": words,
            "decision": {"type": "integer", "minimum": 0, "maximum": 2},
        }});
        let fields: Map<_, _> =
            items.iter().map(|(it, _)| (it.name.clone(), answer.clone())).collect();
        Ok(Self {
            form: job.desk.form(
                ["rubric/checklist", "rubric/record"],
                json!({"traits": traits, "quotes": job.rubric.quotes}),
                Want::Json(Schema::new(json!({"type": "object", "properties": fields}))),
                TOKENS_PER_ITEM * items.len() as u32,
            )?,
            items: items.iter().map(|&(it, key)| (it.name.clone(), it.evidence, key)).collect(),
            rules: job.rubric.quotes,
            checklist_length: job.items.len(),
        })
    }

    /// Keeps each item that has one clear answer. The next round asks for the rest.
    fn read(
        &self,
        text: TextNo,
        body: &str,
        earlier: &[Finding],
        answer: &Answer,
    ) -> Result<Vec<Fact>, String> {
        let answer: Map<String, Value> = answer.parse()?;
        let mut verifier = Verifier::new(body, self.rules, self.checklist_length);
        let is_asked = |finding: &&Finding| self.items.iter().any(|it| it.2 == finding.item);
        earlier.iter().filter(|it| !is_asked(it)).for_each(|it| verifier.spend(&it.quotes));
        let finding = |(name, evidence, item): &(String, EvidenceType, CriterionKey)| {
            let given = answer.iter().filter(|(given, _)| same_name(given, name));
            let given = given.map(|(_, value)| value).dedup().exactly_one().ok()?;
            let claimed = presence(&given["decision"])?;
            // Quotes that failed before stay on record, so that asking again hides nothing.
            let before = earlier.iter().filter(|it| it.item == *item).flat_map(|it| &it.quotes);
            let mut quotes =
                before.filter(|it| matches!(it, Quote::Refused { .. })).cloned().collect_vec();
            for citation in citations(&given["evidence"]) {
                quotes.push(verifier.check(&citation, *evidence, &quotes));
            }
            if claimed > Presence::Absent {
                verifier.spend(&quotes);
            }
            let note = tidy(given["note"].as_str().unwrap_or_default(), LONGEST_NOTE);
            Some(verifier.finding(text, *item, *evidence, claimed, quotes, note))
        };
        let found = self.items.iter().filter_map(finding);
        let facts = found.map(RubricFact::Found).map(Fact::Rubric).collect_vec();
        if facts.is_empty() {
            return Err("it must give each item its evidence and a decision of 0, 1 or 2".into());
        }
        Ok(facts)
    }
}

fn presence(decision: &Value) -> Option<Presence> {
    match Score::deserialize(decision).ok()?.number()? {
        0.0 => Some(Presence::Absent),
        1.0 => Some(Presence::Partial),
        2.0 => Some(Presence::Clear),
        _ => None,
    }
}

fn citations(evidence: &Value) -> impl Iterator<Item = Citation> {
    let citation = |given: &Value| {
        let words = given["words"].as_str().filter(|words| !words.trim().is_empty())?;
        let at = given["at"].as_str().map_or_else(|| given["at"].to_string(), str::to_owned);
        Some(Citation { at, words: words.to_owned() })
    };
    evidence.as_array().into_iter().flatten().filter_map(citation).take(MOST_QUOTES)
}
