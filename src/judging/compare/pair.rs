//! Asking which of two records deserves the higher score.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::domain::{Comparison, Criterion, Fact, Pairing, Reasons, Verdict};
use crate::judging::JudgingError;
use crate::judging::desk::{Desk, Shown};
use crate::judging::round::{Form, LONGEST_REASON, Questions, chances, tidy};
use crate::model::{Answer, Schema, Want};
use crate::scoring::pairs::Pair;

const MOST_FACTORS: usize = 3;
const LONGEST_FACTOR: usize = 60;
/// A chance of zero would make the log-odds infinite.
const LEAST_CHANCE: f32 = 1e-6;

/// Verdicts in the judge's usual form: with reasons, or from the embedded model's logits.
pub(super) fn verdicts(
    desk: &Desk,
    pairs: &[Pair],
    pairing: Pairing,
    criteria: &[Criterion],
) -> Result<Questions, JudgingError> {
    if desk.is_small() {
        let templates = ["compare/small", "compare/small_verdict"];
        let form = desk.form(templates, json!({}), Want::choice(["Record A", "Record B"]), 1)?;
        return Ok(questions(desk, &form, pairs, pairing, read_choice));
    }
    let schema = Schema::new(json!({"type": "object", "properties": {
        "reason": {"type": "string"},
        "factors": {"type": "array", "items": {"type": "string"}},
        "higher": {"type": "string", "enum": ["A", "B", "tie"]},
    }}));
    // Names alone: the definitions would add a fifth to every comparison.
    let names = criteria.iter().map(|criterion| &criterion.name).collect_vec();
    let templates = ["compare/pair", "compare/records"];
    let form = desk.form(templates, json!({"criteria": names}), Want::Json(schema), 45)?;
    Ok(questions(desk, &form, pairs, pairing, read_reasoned))
}

/// Random pairs on which the embedded model also names its factors.
pub(super) fn explained(desk: &Desk, pairs: &[Pair]) -> Result<Questions, JudgingError> {
    let factor = json!({"type": "string", "maxLength": LONGEST_FACTOR});
    let schema = Schema::new(json!({"type": "object", "properties": {
        "higher": {"type": "string", "enum": ["A", "B"]},
        "factors": {"type": "array", "items": factor, "minItems": 2, "maxItems": 2},
    }}));
    let templates = ["compare/small", "compare/small_reasons"];
    let form = desk.form(templates, json!({}), Want::Json(schema), 24)?;
    Ok(questions(desk, &form, pairs, Pairing::Random, read_reasoned))
}

#[derive(Serialize)]
struct Sides {
    a: Shown,
    b: Shown,
    /// The embedded model heeds it only when it follows the records.
    task: Arc<str>,
}

/// Fills in a comparison's verdict, and whatever else the answer gives.
type Reader = fn(&Answer, Comparison) -> Result<Comparison, String>;

fn questions(
    desk: &Desk,
    form: &Arc<Form>,
    pairs: &[Pair],
    pairing: Pairing,
    read: Reader,
) -> Questions {
    let task: Arc<str> = desk.board.brief.task.as_str().into();
    let question = |&(a, b): &Pair| {
        let sides = Sides { a: desk.show(a)?, b: desk.show(b)?, task: task.clone() };
        Some(form.question(vec![a, b], sides, move |answer| {
            let blank = Comparison::new(a, b, Verdict::Tie, pairing);
            Ok(vec![Fact::Compared(read(answer, blank)?)])
        }))
    };
    pairs.iter().filter_map(question).collect()
}

fn read_choice(answer: &Answer, pair: Comparison) -> Result<Comparison, String> {
    let chances = chances(answer, 2)?;
    let margin = (chances[0].max(LEAST_CHANCE) / chances[1].max(LEAST_CHANCE)).ln();
    let verdict = if margin > 0.0 { Verdict::A } else { Verdict::B };
    Ok(Comparison { verdict, margin: Some(margin), ..pair })
}

fn read_reasoned(answer: &Answer, pair: Comparison) -> Result<Comparison, String> {
    #[derive(Deserialize)]
    struct Reasoned {
        #[serde(default)]
        reason: String,
        #[serde(default)]
        factors: Vec<String>,
        higher: String,
    }
    let Reasoned { reason, factors, higher } = answer.parse()?;
    let verdict = match higher.trim().to_lowercase().trim_start_matches("record ") {
        "a" => Verdict::A,
        "b" => Verdict::B,
        "tie" => Verdict::Tie,
        _ => return Err(r#""higher" must be "A", "B" or "tie""#.into()),
    };
    let factors = factors.iter().map(|factor| tidy(factor, LONGEST_FACTOR));
    let named = factors.filter(|factor| !factor.is_empty()).unique_by(|it| it.to_lowercase());
    let reasons = Reasons {
        factors: named.take(MOST_FACTORS).collect(),
        summary: tidy(&reason, LONGEST_REASON),
    };
    Ok(Comparison { verdict, reasons: Some(reasons.into()), ..pair })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::TextNo;

    fn blank() -> Comparison {
        Comparison::new(TextNo(0), TextNo(1), Verdict::Tie, Pairing::Random)
    }

    #[test]
    fn an_answer_without_a_verdict_is_no_tie() {
        for answer in [json!({"reason": "unsure"}), json!({"higher": "neither"})] {
            assert!(read_reasoned(&Answer::Json(answer), blank()).is_err());
        }
    }

    #[test]
    fn factors_are_tidied() {
        let answer = json!({"higher": "Record b", "factors": [" Data\nloss", "", "data loss"]});
        let pair = read_reasoned(&Answer::Json(answer), blank()).unwrap();
        assert_eq!((pair.verdict, pair.factors()), (Verdict::B, &["Data loss".to_owned()][..]));
    }

    #[test]
    fn logits_leave_a_finite_margin() {
        let margin = |chances: [f32; 2]| {
            let answer = Answer::Choice { index: 0, probabilities: Some(chances.into()) };
            read_choice(&answer, blank()).unwrap().margin.unwrap()
        };
        assert!((margin([0.2, 0.8]) + 4f32.ln()).abs() < 1e-5);
        assert!(margin([1.0, 0.0]).is_finite());
    }
}
