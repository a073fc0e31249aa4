//! Words for each score group, and for each step between neighbours.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::desk::Desk;
use super::round::tidy;
use super::{JudgingError, OneOff, Panel};
use crate::domain::{Board, GroupDescription, Level, Outcome, Text};
use crate::model::{Answer, Schema, Want};

/// A scale with more levels in use is described in bands.
const MOST_GROUPS: usize = 11;
const RULES_PER_GROUP: usize = 3;
const EXAMPLES_PER_GROUP: usize = 3;
/// In characters, for all the examples together.
const EXAMPLE_ROOM: usize = 6000;
const SMALL_EXAMPLE_ROOM: usize = 1600;
const LONGEST_SENTENCE: usize = 300;

/// A request for the descriptions, lowest score first. `None` when no record has a score.
pub fn describe(
    panel: &Panel,
    board: &Board,
    outcome: &Outcome,
) -> Result<Option<OneOff<Vec<GroupDescription>>>, JudgingError> {
    let desk = Desk::new(panel, board);
    let groups = groups(&desk, outcome);
    if groups.is_empty() {
        return Ok(None);
    }
    let mut sentence = json!({"type": "string"});
    if desk.is_small() {
        // It would otherwise write on for minutes.
        sentence["maxLength"] = (LONGEST_SENTENCE * 2 / 3).into();
    }
    let field = |(at, group): (usize, &Group)| {
        let parts = ["summary", "step"].into_iter().take(if at == 0 { 1 } else { 2 });
        let parts: Map<_, _> = parts.map(|part| (part.into(), sentence.clone())).collect();
        (group.name.clone(), json!({"type": "object", "properties": parts}))
    };
    let fields: Map<_, _> = groups.iter().enumerate().map(field).collect();
    let want = Want::Json(Schema::new(json!({"type": "object", "properties": fields})));
    let templates = ["describe/groups", "describe/scored"];
    let form = desk.form(templates, json!({}), want, 55 * groups.len() as u32)?;
    Ok(Some(OneOff {
        model: desk.model.clone(),
        request: form.request(json!({"groups": groups}))?,
        read: Box::new(move |answer| read(&groups, answer)),
    }))
}

#[derive(Serialize)]
struct Group {
    name: String,
    lowest: Level,
    highest: Level,
    records: usize,
    rules: Vec<String>,
    examples: Vec<String>,
}

fn groups(desk: &Desk, outcome: &Outcome) -> Vec<Group> {
    let (records, scale) = (&desk.board.records, desk.board.scale());
    let scored = records.live().filter_map(|(row, _)| outcome.score(row).zip(records.text_of(row)));
    let by_level = scored.into_group_map();
    let levels = by_level.keys().copied().sorted().collect_vec();
    let bands = levels.chunks(levels.len().div_ceil(MOST_GROUPS).max(1));
    let room = if desk.is_small() { SMALL_EXAMPLE_ROOM } else { EXAMPLE_ROOM };
    let longest = room / (bands.len().max(1) * EXAMPLES_PER_GROUP);
    let group = |band: &[Level]| {
        let (lowest, highest) = (band[0], band[band.len() - 1]);
        let texts: Vec<&Text> = band.iter().flat_map(|level| &by_level[level]).copied().collect();
        let rules = outcome.summary.rules.iter();
        let rules = rules.filter(|rule| band.contains(&rule.level) && !rule.tests.is_empty());
        let by_content = texts.iter().unique_by(|text| text.digest);
        let examples = by_content.k_smallest_by_key(EXAMPLES_PER_GROUP, |text| text.digest);
        Group {
            name: [lowest, highest].iter().dedup().map(|&level| scale.score(level)).join(" to "),
            lowest,
            highest,
            records: texts.len(),
            rules: rules.take(RULES_PER_GROUP).map(|it| it.tests.iter().join(" and ")).collect(),
            examples: examples.map(|text| tidy(&text.body, longest)).collect(),
        }
    };
    bands.map(group).collect()
}

fn read(groups: &[Group], answer: &Answer) -> Result<Vec<GroupDescription>, String> {
    let answer: Value = answer.parse()?;
    let describe = |(at, group): (usize, &Group)| {
        let sentence = |part: &str| {
            let words = tidy(answer[&group.name][part].as_str()?, LONGEST_SENTENCE);
            (!words.is_empty()).then_some(words)
        };
        let summary = sentence("summary").ok_or(format!("group {} has no summary", group.name))?;
        let step = sentence("step").filter(|_| at > 0);
        Ok(GroupDescription { lowest: group.lowest, highest: group.highest, summary, step })
    };
    groups.iter().enumerate().map(describe).collect()
}
