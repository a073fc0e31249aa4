//! Inferring a criterion's new definition from example records.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use crate::domain::{Board, Criterion, RecordId};
use crate::judging::desk::Desk;
use crate::judging::room::Room;
use crate::judging::round::tidy;
use crate::judging::{JudgingError, OneOff, Panel};
use crate::model::{Answer, Want};

const LONGEST_DEFINITION: usize = 600;

/// A request for a definition that holds for `true_for` and fails for `false_for`.
pub fn infer_definition(
    panel: &Panel,
    board: &Board,
    criterion: &Criterion,
    true_for: &[RecordId],
    false_for: &[RecordId],
) -> Result<OneOff<String>, JudgingError> {
    let desk = Desk::new(panel, board);
    let text_of = |(holds, id): (bool, &RecordId)| {
        let text = board.records.find(id).and_then(|row| board.records.get(row).text);
        text.map(|text| (holds, text)).ok_or_else(|| JudgingError::UnknownRecord(id.clone()))
    };
    let marked = true_for.iter().map(|id| (true, id)).chain(false_for.iter().map(|id| (false, id)));
    let examples: Vec<_> = marked.map(text_of).try_collect()?;
    if examples.is_empty() {
        return Err(JudgingError::NoExamples);
    }
    if !Room::new(&desk).fit_together(examples.iter().map(|&(_, text)| text)) {
        let profile = desk.model.profile();
        let (model, context) = (profile.name.clone(), profile.context_tokens);
        return Err(JudgingError::TooManyExamples { model, context });
    }
    let examples = examples.into_iter().map(|(holds, text)| (holds, desk.show(text))).collect_vec();
    let templates = ["criteria/redefine", "criteria/examples"];
    let form = desk.form(templates, json!({}), Want::json::<Redefined>(), 50)?;
    Ok(OneOff {
        model: desk.model.clone(),
        request: form.request(json!({"criterion": criterion, "examples": examples}))?,
        read: Box::new(read),
    })
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Redefined {
    definition: String,
}

fn read(answer: &Answer) -> Result<String, String> {
    let definition = tidy(&answer.parse::<Redefined>()?.definition, LONGEST_DEFINITION);
    if definition.is_empty() { Err("the definition is empty".into()) } else { Ok(definition) }
}
