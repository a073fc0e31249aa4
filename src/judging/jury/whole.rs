//! A judge reads a whole record, and picks one of the rubric's options.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bench::Bench;
use super::{Wanted, judge_prompt};
use crate::domain::{Fact, Level, Rating, Scale, Score};
use crate::judging::JudgingError;
use crate::judging::desk::{Desk, Shown};
use crate::judging::round::{Questions, choice, reason_of};
use crate::model::{Answer, Schema, Want};

/// The embedded model's options are single digits, which are one token each.
const MOST_DIGITS: usize = 9;

#[derive(Serialize)]
struct Asked {
    record: Option<Shown>,
    angle: &'static str,
    /// The options, lowest first, as the embedded model chooses among them.
    options: Arc<[Score]>,
}

pub(super) fn ratings(bench: &Bench, wanted: &Wanted) -> Result<Questions, JudgingError> {
    let board = bench.desk.board;
    let (scale, prompt) = (board.scale(), judge_prompt(bench.panel, board)?);
    let options: Arc<[Score]> = small_levels(scale).map(|it| scale.score(it).clone()).collect();
    let forms = bench.forms(|desk: &Desk| {
        let shown = json!({"prompt": prompt});
        if desk.is_small() {
            let want = match options.len() {
                2 => Want::choice(["No", "Yes"]),
                count => Want::choice((1..=count).map(|digit| digit.to_string())),
            };
            return desk.form(["jury/small", "jury/small_record"], shown, want, 1);
        }
        let names = scale.levels().map(|level| scale.score(level).to_string()).collect_vec();
        let fields =
            json!({"reason": {"type": "string"}, "option": {"type": "string", "enum": names}});
        let want = Want::Json(Schema::new(json!({"type": "object", "properties": fields})));
        desk.form(["jury/judge", "jury/record"], shown, want, 60)
    })?;
    let questions = wanted.iter().map(|&(text, judge)| {
        let (name, brief) = (judge.name().clone(), board.brief.clone());
        let asked = Asked {
            record: bench.desk.show(text),
            angle: judge.seat.angle,
            options: options.clone(),
        };
        forms[judge.name()].question(vec![text], asked, move |answer| {
            let (level, reason) = read(answer, &brief.scale)?;
            Ok(vec![Fact::Rated(Rating { reason, ..Rating::new(text, name.clone(), level) })])
        })
    });
    Ok(questions.collect())
}

fn read(answer: &Answer, scale: &Scale) -> Result<(Level, Option<Arc<str>>), String> {
    #[derive(Deserialize)]
    struct Verdict {
        #[serde(default)]
        reason: String,
        option: Score,
    }
    if let Answer::Choice { .. } = answer {
        let levels = small_levels(scale).collect_vec();
        return Ok((levels[choice(answer, levels.len())?], None));
    }
    let Verdict { reason, option } = answer.parse()?;
    let level = scale.level(&option).map_err(|_| format!("the option must be one of {scale}"))?;
    Ok((level, reason_of(&reason)))
}

/// The levels that the embedded model chooses among, spread evenly over the scale.
fn small_levels(scale: &Scale) -> impl Iterator<Item = Level> {
    let (top, count) = (scale.width() - 1, scale.width().min(MOST_DIGITS));
    (0..count).map(move |option| Level::at(option * top / (count - 1)))
}
