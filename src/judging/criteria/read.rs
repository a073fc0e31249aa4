//! One reading of a record gives its criterion values and a direct rating.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::read_small::SmallReader;
use crate::domain::{
    Brief, Cost, Criterion, CriterionKey, CriterionKind, Fact, JudgeName, Rating, Score, TextNo,
    same_name,
};
use crate::judging::JudgingError;
use crate::judging::desk::{Desk, Shown};
use crate::judging::room::Room;
use crate::judging::round::{Form, Questions, reason_of};
use crate::model::{Answer, Schema, Want, estimate_tokens};

/// Questions for the values that these texts lack and, with `rate`, for the ratings they lack.
pub(in crate::judging) fn readings(
    desk: &Desk,
    texts: &[TextNo],
    criteria: &[Criterion],
    rate: bool,
) -> Result<Questions, JudgingError> {
    let small = desk.is_small().then(|| SmallReader::new(desk, criteria)).transpose()?;
    let mut sheets: HashMap<Gaps, Arc<Sheet>> = HashMap::new();
    let mut questions = Questions::new();
    for (text, mut gaps) in gaps(desk, texts, criteria, rate) {
        let Some(record) = desk.show(text) else { continue };
        if let Some(small) = &small {
            questions.extend(small.take(text, &record, &mut gaps));
        }
        if gaps.is_empty() {
            continue;
        }
        if !sheets.contains_key(&gaps) {
            sheets.insert(gaps.clone(), Sheet::new(desk, criteria, &gaps)?.into());
        }
        let sheet = sheets[&gaps].clone();
        let form = sheet.form.clone();
        let read = move |answer: &Answer| sheet.read(text, answer);
        questions.push(form.question(vec![text], Reading { record }, read));
    }
    Ok(questions)
}

pub(in crate::judging) fn cost_of_reading(
    desk: &Desk,
    texts: &[TextNo],
    criteria: &[Criterion],
    rate: bool,
) -> Result<Cost, JudgingError> {
    let room = Room::new(desk);
    let unread = gaps(desk, texts, criteria, rate).into_iter().map(|(text, _)| text);
    let unread = unread.filter(|&text| room.fits_alone(text)).collect_vec();
    desk.cost_over(&unread, |sample| readings(desk, sample, criteria, rate))
}

/// What is not yet known about one text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Gaps {
    /// Places in the list of criteria.
    pub values: Vec<usize>,
    pub rating: bool,
}

impl Gaps {
    fn is_empty(&self) -> bool {
        self.values.is_empty() && !self.rating
    }
}

fn gaps(desk: &Desk, texts: &[TextNo], criteria: &[Criterion], rate: bool) -> Vec<(TextNo, Gaps)> {
    let evidence = &desk.board.evidence;
    let keys = criteria.iter().map(Criterion::key).collect_vec();
    let mut unrated: HashSet<TextNo> = texts.iter().copied().filter(|_| rate).collect();
    for rating in &evidence.ratings {
        unrated.remove(&rating.text);
    }
    let of = |&text: &TextNo| {
        // A rubric's traits and items are decided only with evidence.
        let lacks =
            |&key: &_| evidence.value(key, text).is_none() && !evidence.findings.decides(key);
        let values = keys.iter().positions(lacks).collect();
        (text, Gaps { values, rating: unrated.contains(&text) })
    };
    texts.iter().map(of).filter(|(_, gaps)| !gaps.is_empty()).collect()
}

#[derive(Serialize)]
struct Reading {
    record: Shown,
}

/// The form for one set of gaps, and how to read its answers.
struct Sheet {
    form: Arc<Form>,
    criteria: Vec<(Criterion, CriterionKey)>,
    /// Set when a rating is asked for.
    rated: Option<(JudgeName, Arc<Brief>)>,
}

impl Sheet {
    fn new(desk: &Desk, all: &[Criterion], gaps: &Gaps) -> Result<Self, JudgingError> {
        let criteria = gaps.values.iter().map(|&at| &all[at]).collect_vec();
        let mut fields = Map::new();
        let mut answer_tokens = 8;
        if !criteria.is_empty() {
            let values: Map<_, _> =
                criteria.iter().map(|it| (it.name.clone(), value_schema(it.kind))).collect();
            answer_tokens +=
                values.keys().map(|name| estimate_tokens(name) as u32 + 3).sum::<u32>();
            fields.insert("values".into(), json!({"type": "object", "properties": values}));
        }
        if gaps.rating {
            let scale = desk.board.scale();
            let scores = scale.levels().map(|level| scale.score(level).to_string()).collect_vec();
            answer_tokens += 28;
            fields.insert("reason".into(), json!({"type": "string"}));
            fields.insert("score".into(), json!({"type": "string", "enum": scores}));
        }
        let want = Want::Json(Schema::new(json!({"type": "object", "properties": fields})));
        let shown = json!({"criteria": criteria, "rate": gaps.rating});
        let judge = desk.model.profile().name.as_str().into();
        Ok(Self {
            form: desk.form(["criteria/read", "criteria/record"], shown, want, answer_tokens)?,
            criteria: criteria.into_iter().map(|it| (it.clone(), it.key())).collect(),
            rated: gaps.rating.then(|| (judge, desk.board.brief.clone())),
        })
    }

    /// Keeps whatever is good in an answer. The next round asks for the rest.
    fn read(&self, text: TextNo, answer: &Answer) -> Result<Vec<Fact>, String> {
        let answer: Value = answer.parse()?;
        let given = || answer["values"].as_object().into_iter().flatten();
        let measured = self.criteria.iter().filter_map(|(criterion, key)| {
            let named = given().filter(|(name, _)| same_name(name, &criterion.name));
            let values = named.filter_map(|(_, value)| read_value(value, criterion.kind));
            // Two different values for one criterion are no answer.
            let value = values.dedup().exactly_one().ok()?;
            Some(Fact::Measured { text, criterion: *key, value })
        });
        let rating = self.rated.as_ref().and_then(|(judge, brief)| {
            let level = brief.scale.level(&Score::deserialize(&answer["score"]).ok()?).ok()?;
            let reason = answer["reason"].as_str().and_then(reason_of);
            Some(Fact::Rated(Rating { reason, ..Rating::new(text, judge.clone(), level) }))
        });
        let facts = measured.chain(rating).collect_vec();
        if facts.is_empty() {
            return Err("it must give each value that was asked for, within its range".into());
        }
        Ok(facts)
    }
}

fn value_schema(kind: CriterionKind) -> Value {
    match kind {
        CriterionKind::Boolean => json!({"type": "boolean"}),
        CriterionKind::Integer { min, max } | CriterionKind::Halves { min, max } => {
            json!({"type": "integer", "minimum": min, "maximum": max})
        }
    }
}

fn read_value(value: &Value, kind: CriterionKind) -> Option<i32> {
    let word = value.as_str().map_or_else(|| value.to_string(), |word| word.trim().to_lowercase());
    let number = match (word.as_str(), kind) {
        ("true" | "yes", CriterionKind::Boolean) => 1,
        ("false" | "no", CriterionKind::Boolean) => 0,
        (word, _) => word.trim_end_matches(".0").parse().ok()?,
    };
    kind.values().contains(&number).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_only_when_it_is_in_range() {
        let graded = CriterionKind::Integer { min: 0, max: 3 };
        assert_eq!(read_value(&json!("Yes"), CriterionKind::Boolean), Some(1));
        assert_eq!(read_value(&json!(false), CriterionKind::Boolean), Some(0));
        assert_eq!(read_value(&json!(2.0), graded), Some(2));
        for bad in [json!(4), json!(1.5), json!(true), json!("n/a"), json!(null)] {
            assert_eq!(read_value(&bad, graded), None, "{bad}");
        }
    }
}
