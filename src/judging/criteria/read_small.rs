//! Values and ratings from the embedded model's logits, one choice at a time.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::read::Gaps;
use crate::domain::{Criterion, CriterionKind, Fact, JudgeName, Level, Rating, TextNo};
use crate::judging::desk::{Desk, Shown};
use crate::judging::round::{Form, Questions, chances};
use crate::judging::{JudgingError, Question};
use crate::model::Want;

/// Options are single digits, which are one token each.
const DIGITS: std::ops::RangeInclusive<i32> = 0..=9;
/// It says yes too readily, so a yes counts only when it is this much likelier than even.
const YES_BIAS: f32 = 0.17;
/// Whatever the scale: it orders records far better by these words than by numbers.
const RATINGS: [&str; 3] = ["low", "medium", "high"];

pub(super) struct SmallReader<'a> {
    criteria: &'a [Criterion],
    /// By criterion. `None` where its values are not all digits.
    value_forms: Vec<Option<Arc<Form>>>,
    rating_form: Arc<Form>,
    task: &'a str,
    top: Level,
    judge: JudgeName,
}

impl<'a> SmallReader<'a> {
    pub fn new(desk: &Desk<'a>, criteria: &'a [Criterion]) -> Result<Self, JudgingError> {
        let form = |body, want| desk.form(["compare/small", body], json!({}), want, 1);
        let value_form = |criterion: &Criterion| {
            let want = match criterion.kind {
                CriterionKind::Boolean => Some(Want::choice(["No", "Yes"])),
                kind => (kind.values().all(|value| DIGITS.contains(&value)))
                    .then(|| Want::choice(kind.values().map(|value| value.to_string()))),
            };
            want.map(|want| form("criteria/small_value", want)).transpose()
        };
        Ok(Self {
            criteria,
            value_forms: criteria.iter().map(value_form).try_collect()?,
            rating_form: form("criteria/small_rating", Want::choice(RATINGS))?,
            task: &desk.board.brief.task,
            top: desk.board.scale().top(),
            judge: desk.model.profile().name.as_str().into(),
        })
    }

    /// Asks for the gaps that a choice can fill, and leaves the others in `gaps`.
    /// The questions all start with the record, so the model reads it once.
    pub fn take(&self, text: TextNo, record: &Shown, gaps: &mut Gaps) -> Questions {
        let mut questions = Questions::new();
        gaps.values.retain(|&at| {
            let question = self.value(text, record, at);
            let left = question.is_none();
            questions.extend(question);
            left
        });
        if std::mem::take(&mut gaps.rating) {
            questions.push(self.rating(text, record));
        }
        questions
    }

    fn value(&self, text: TextNo, record: &Shown, at: usize) -> Option<Box<dyn Question>> {
        let criterion = &self.criteria[at];
        let (key, values) = (criterion.key(), criterion.kind.values());
        let is_subject = criterion.definition == Criterion::about(&criterion.name).definition;
        let subject = is_subject.then_some(&criterion.name);
        let shown = json!({"record": record, "criterion": criterion, "subject": subject});
        let lean = if criterion.kind == CriterionKind::Boolean { YES_BIAS } else { 0.0 };
        Some(self.value_forms[at].as_ref()?.question(vec![text], shown, move |answer| {
            let mean = mean_option(&chances(answer, values.clone().count())?);
            let value = values.start() + (mean - lean).round() as i32;
            Ok(vec![Fact::Measured { text, criterion: key, value }])
        }))
    }

    fn rating(&self, text: TextNo, record: &Shown) -> Box<dyn Question> {
        let (options, top, judge) = (RATINGS.len(), self.top, self.judge.clone());
        let shown = json!({"record": record, "task": self.task});
        self.rating_form.question(vec![text], shown, move |answer| {
            let share = mean_option(&chances(answer, options)?) / (options - 1) as f32;
            let expected = share * f32::from(top.0);
            let rating = Rating::new(text, judge.clone(), Level(expected.round() as u8));
            Ok(vec![Fact::Rated(Rating { expected: Some(expected), ..rating })])
        })
    }
}

fn mean_option(chances: &[f32]) -> f32 {
    let weighted: f32 = chances.iter().enumerate().map(|(at, chance)| at as f32 * chance).sum();
    weighted / chances.iter().sum::<f32>().max(f32::MIN_POSITIVE)
}
