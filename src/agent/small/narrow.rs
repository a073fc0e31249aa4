//! A tool's schema, cut down to the values that one sentence could mean.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::mentions::Mentions;
use crate::model::{Schema, Tool};

const LONGEST_NAME: usize = 40;
const LONGEST_TEXT: usize = 200;
const ADDING: [&str; 9] =
    ["criteri", "add", "check", "track", "measur", "consider", "account", "factor", "whether"];
const COMPARING: [&str; 5] = ["<", "<=", ">", ">=", "="];

/// `None` if the sentence lacks something that the tool needs.
pub fn narrowed(tool: &Tool, said: &Mentions) -> Option<Tool> {
    let has = |field| tool.parameters.fields().any(|(name, ..)| name == field);
    let chooses_records = has("records");
    let possible = match tool.name.as_str() {
        "set_example" => !said.has(&["least", "minimum", "maximum"]),
        "set_bounds" => !said.scores.is_empty(),
        "add_criterion" => said.has(&ADDING),
        _ => true,
    };
    if !possible {
        return None;
    }
    // An id that the board lacks must be refused, not taken for a subject.
    let ids = if condition(said).is_some() { said.records.clone() } else { said.ids() };
    let mut fields = Map::new();
    for (name, schema, optional) in tool.parameters.fields() {
        let by_id = chooses_records && !ids.is_empty();
        let (values, optional) = match name {
            "records" if !has("where") => (one_of(&said.records).map(list_of), false),
            "where" if tool.name == "watch" => (condition(said).or_else(|| on_scores(said)), false),
            // Records are chosen in exactly one way.
            "records" | "where" if chooses_records && by_id != (name == "records") => continue,
            "records" => (one_of(&ids).map(list_of), false),
            "where" if chooses_records => {
                (Some(condition(said).unwrap_or_else(|| new_criterion(said))), false)
            }
            _ => (values(name, schema, said), optional),
        };
        match (values, optional) {
            (Some(values), true) => {
                fields.insert(name.into(), json!({"anyOf": [values, {"type": "null"}]}))
            }
            (Some(values), false) => fields.insert(name.into(), values),
            (None, true) => None,
            (None, false) => return None,
        };
    }
    let parameters = Schema::new(json!({"type": "object", "properties": fields}));
    Some(Tool { parameters, ..tool.clone() })
}

fn values(name: &str, schema: &Value, said: &Mentions) -> Option<Value> {
    let numbers = || said.numbers.iter().copied();
    let text = |length| Some(json!({"type": "string", "maxLength": length}));
    match name {
        "record" => one_of(&said.records),
        "higher" | "lower" => one_of(&said.records).filter(|_| said.records.len() > 1),
        "true_for" | "false_for" => one_of(&said.records).map(list_of),
        "score" | "min" | "max" if schema.to_string().contains("string") => one_of(&said.scores),
        // It cannot write a list of edits, so with it those are typed.
        "page" | "edits" => None,
        "dollars" => among(numbers()).filter(|_| !said.has(&["token"])),
        "tokens" => among(numbers()).filter(|_| said.has(&["token"])),
        "mention" => text(LONGEST_NAME).filter(|_| said.has(&["mention", "ping"])),
        "judge_prompt" => text(LONGEST_TEXT).filter(|_| said.has(&["prompt"])),
        "effort" => among(numbers()).filter(|_| said.has(&["effort", "comparison"])),
        "min_kappa" => among(numbers()).filter(|_| said.has(&["gate", "kappa"])),
        "criterion" if said.criteria.is_empty() => {
            one_of(said.known_criteria.iter().map(|it| &it.name))
        }
        "criterion" => one_of(said.criteria.iter().map(|it| &it.name)),
        "where" => condition(said),
        "only" => one_of([true]).filter(|_| said.has(&["only", "just", "alone", "else"])),
        "similar" => one_of([true]).filter(|_| said.has(&["similar", "like"])),
        "rule" => among(numbers()).filter(|_| said.has(&["rule"])),
        "factor" => among(numbers().chain([2.0, 0.5])),
        "points" => among(numbers().filter(|&it| it < 10.0).chain([1.0]).flat_map(|it| [it, -it])),
        "shares" => among(numbers().map(|percent| percent / 100.0))
            .filter(|_| said.numbers.len() > 1)
            .map(list_of),
        "value" => Some(json!({"anyOf": [{"type": "boolean"}, {"type": "integer"}]})),
        "name" | "scale" => text(LONGEST_NAME),
        "definition" | "task" | "note" => text(LONGEST_TEXT),
        _ if schema.to_string().contains("integer") => among(numbers()),
        _ => Some(schema.clone()),
    }
}

/// Tests on the fields that the sentence names, which must all hold.
fn condition(said: &Mentions) -> Option<Value> {
    let size = ["length"].into_iter().filter(|_| said.has(&["char"]));
    let size = size.chain(["words"].into_iter().filter(|_| said.has(&["words"])));
    let columns =
        said.columns.iter().filter(|name| !said.cells.iter().any(|(column, _)| column == *name));
    let measured =
        size.chain(said.criteria_of_kind(false)).chain(columns.map(String::as_str)).collect_vec();
    let flags = said.criteria_of_kind(true);
    let named =
        measured.len() + flags.len() + said.cells.iter().unique_by(|(column, _)| column).count();
    let fewest = if flags.is_empty() || said.cells.is_empty() { 1 } else { 2 };
    let cells = said
        .cells
        .iter()
        .map(|(column, value)| test(one_of([column]), &["=", "!="], one_of([value])));
    let others = [
        test(one_of(flags), &["="], Some(json!({"type": "boolean"}))),
        test(one_of(measured), &COMPARING, among(said.numbers.iter().copied())),
    ];
    let tests = cells.chain(others).flatten().collect_vec();
    (!tests.is_empty()).then(|| all_of(json!({"anyOf": tests}), fewest..=named))
}

fn on_scores(said: &Mentions) -> Option<Value> {
    Some(all_of(test(one_of(["score"]), &COMPARING, one_of(&said.scores))?, 1..=1))
}

/// One test on any criterion, or on one that has yet to be measured.
fn new_criterion(said: &Mentions) -> Value {
    let known = one_of(said.known_criteria.iter().map(|it| &it.name));
    let names = known.into_iter().chain([json!({"type": "string", "maxLength": LONGEST_NAME})]);
    all_of(
        test(Some(json!({"anyOf": names.collect_vec()})), &["="], Some(json!({"type": "boolean"})))
            .into(),
        1..=1,
    )
}

fn test(field: Option<Value>, ops: &[&str], value: Option<Value>) -> Option<Value> {
    Some(
        json!({"type": "object", "properties": {"field": field?, "op": {"enum": ops}, "value": value?}}),
    )
}

fn all_of(test: Value, count: RangeInclusive<usize>) -> Value {
    let tests =
        json!({"type": "array", "items": test, "minItems": count.start(), "maxItems": count.end()});
    json!({"type": "array", "items": tests, "minItems": 1, "maxItems": 1})
}

fn list_of(item: Value) -> Value {
    json!({"type": "array", "items": item, "minItems": 1, "maxItems": 12})
}

/// Whole numbers are written without a point, as counts must be.
fn among(numbers: impl Iterator<Item = f64>) -> Option<Value> {
    one_of(numbers.map(|it| if it.fract() == 0.0 { json!(it as i64) } else { json!(it) }))
}

fn one_of(values: impl IntoIterator<Item = impl Serialize>) -> Option<Value> {
    let values = values.into_iter().map(|value| json!(value)).unique().collect_vec();
    (!values.is_empty()).then(|| json!({"enum": values}))
}
