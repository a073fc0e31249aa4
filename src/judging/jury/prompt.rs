//! What judges are told: a preset's words, or a criterion that a model has expanded.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::domain::{Board, Fact, JuryFact, Level, Scale};
use crate::judging::desk::Desk;
use crate::judging::round::tidy;
use crate::judging::{JudgingError, Panel, Round};
use crate::model::{Answer, PromptError, Schema, Want};

const STAGE: &str = "Writing the judges' prompt";
/// A wider scale has only its ends and its middle described.
const MOST_DESCRIBED: usize = 7;
const MOST_POINTS: usize = 5;
const LONGEST_POINT: usize = 400;

/// The part of every request to a judge that people may read and edit.
pub fn judge_prompt(panel: &Panel, board: &Board) -> Result<String, PromptError> {
    let (jury, scale) = (&board.brief.jury, board.scale());
    if let Some(written) = jury.prompt.as_ref().or(board.evidence.jury.expansion.as_ref()) {
        return Ok(written.clone());
    }
    let name = jury.preset.map_or("plain", |preset| preset.name());
    let (lowest, highest) = (scale.score(Level(0)), scale.score(scale.top()));
    let shown = json!({"task": board.brief.task, "lowest": lowest, "highest": highest});
    panel.prompts.render(&format!("jury/rubrics/{name}"), shown)
}

/// The round that expands a criterion, if that is still to do. The embedded model writes too
/// poorly for it, so its judges get the criterion as it is.
pub(super) fn expansion(desk: &Desk) -> Result<Option<Round>, JudgingError> {
    let Board { brief, evidence, .. } = desk.board;
    let written = brief.jury.prompt.is_some() || evidence.jury.expansion.is_some();
    let wanted = !written && brief.jury.preset.is_none() && !desk.is_small();
    let Some(name) = desk.open_round(&desk.scope(&[], "expand"), STAGE).filter(|_| wanted) else {
        return Ok(None);
    };
    let options = described(&brief.scale);
    let (words, list) =
        (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let meanings: Map<_, _> = options.iter().map(|name| (name.clone(), words.clone())).collect();
    let fields = json!({
        "ignore": words,
        "steps": list,
        "meanings": {"type": "object", "properties": meanings},
        "pitfalls": list,
    });
    let want = Want::Json(Schema::new(json!({"type": "object", "properties": fields})));
    let form = desk.form(["jury/expand", "jury/criterion"], json!({}), want, 400)?;
    let (prompts, task) = (form.prompts.clone(), brief.task.clone());
    let shown = json!({"task": task, "options": options});
    let read = move |answer: &Answer| {
        let shown = answer.parse::<Expansion>()?.shown(&task, &options)?;
        let prompt = prompts.render("jury/rubrics/expanded", shown).map_err(|it| it.to_string())?;
        Ok(vec![Fact::Jury(JuryFact::Expanded(prompt))])
    };
    Ok(Some(Round { name, stage: STAGE, questions: vec![form.question(Vec::new(), shown, read)] }))
}

#[derive(Deserialize)]
struct Expansion {
    ignore: String,
    steps: Vec<String>,
    meanings: Map<String, Value>,
    pitfalls: Vec<String>,
}

impl Expansion {
    fn shown(self, task: &str, options: &[String]) -> Result<Value, String> {
        let points = |list: &[String]| {
            list.iter().take(MOST_POINTS).map(|point| tidy(point, LONGEST_POINT)).collect_vec()
        };
        let meaning = |option: &String| {
            let meaning = self.meanings.get(option).and_then(Value::as_str);
            let meaning = meaning.ok_or(format!("it must say what \"{option}\" means"))?;
            Ok::<_, String>(json!({"name": option, "meaning": tidy(meaning, LONGEST_POINT)}))
        };
        Ok(json!({
            "task": task,
            "ignore": tidy(&self.ignore, LONGEST_POINT),
            "steps": points(&self.steps),
            "options": options.iter().map(meaning).collect::<Result<Vec<_>, _>>()?,
            "pitfalls": points(&self.pitfalls),
        }))
    }
}

fn described(scale: &Scale) -> Vec<String> {
    let landmarks = [Level(0), Level::at(scale.width() / 2), scale.top()];
    let levels =
        scale.levels().filter(|it| scale.width() <= MOST_DESCRIBED || landmarks.contains(it));
    levels.map(|level| scale.score(level).to_string()).collect()
}
