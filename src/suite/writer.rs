//! Having a model write the personas and questions that a plan asks for.
//!
//! Like a method's rounds, the next round is a function of what has been written so far.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::mix::mix;
use super::sheet::Sheet;
use super::similar::plain;
use crate::domain::*;
use crate::judging::{JudgingError, Panel, Round, cost_of};
use crate::knowledge::KnowledgeBase;

/// What is missing or repeated after one round is asked for again, up to this many rounds in all.
const TRIES: usize = 3;

pub struct Writer {
    pub plan: PlanNo,
    pub edits: Vec<SuiteEdit>,
    /// After those of the edits that need no model.
    pub suite: Suite,
    pub target: TargetInfo,
    pub knowledge: KnowledgeBase,
    pub evidence: Arc<Evidence>,
}

impl Writer {
    pub fn next_round(&self, panel: &Panel) -> Result<Option<Round>, JudgingError> {
        Ok(self.open_rounds(panel)?.into_iter().next())
    }

    pub fn forecast(&self, panel: &Panel) -> Result<Forecast, JudgingError> {
        let model = panel.models.default();
        let cost = |round: &Round| cost_of(&round.questions, round.questions.len());
        let costs: Vec<Cost> = self.open_rounds(panel)?.iter().map(cost).try_collect()?;
        Ok(Forecast {
            models: vec![model.profile().name.clone()],
            seconds: costs.iter().map(|&cost| model.seconds(cost)).sum(),
            cost: costs.into_iter().sum(),
            ..Forecast::default()
        })
    }

    /// The next round of each step that has one. Personas come first, as questions need them.
    fn open_rounds(&self, panel: &Panel) -> Result<Vec<Round>, JudgingError> {
        let drafts = drafts(&self.suite, self.plan, &self.edits, &self.evidence);
        let (mut suite, mut rounds) = (self.suite.clone(), Vec::new());
        let steps = self.edits.iter().enumerate();
        for (step, edit) in steps.sorted_by_key(|(_, edit)| is_for_questions(edit)) {
            let Some(count) = edit.to_write().map(|count| count as usize) else { continue };
            let mut missing = match edit {
                SuiteEdit::GenerateQuestions(wanted) => mix(&suite, wanted, count),
                _ => Vec::new(),
            };
            for draft in &drafts[step] {
                match draft.clone() {
                    SuiteEdit::AddPersona(persona) => suite.personas.push(persona),
                    SuiteEdit::AddQuestion(NewQuestion { text, traits, .. }) => {
                        missing.iter().position(|it| *it == traits).map(|at| missing.remove(at));
                        suite.questions.push(SuiteQuestion { id: "".into(), text, traits });
                    }
                    _ => {}
                }
            }
            let name = |tried| format!("plan {} step {step} try {tried}", self.plan);
            let open = (0..TRIES).find(|&it| !self.evidence.closed_rounds.contains(&name(it)));
            let Some(tried) = open.filter(|_| drafts[step].len() < count) else { continue };
            let sheet = Sheet { writer: self, panel, suite: &suite, step, tried };
            let (stage, questions) = match edit {
                SuiteEdit::GenerateQuestions(wanted) => {
                    ("Writing questions", sheet.questions(missing, &wanted.focus)?)
                }
                SuiteEdit::GeneratePersonas { focus, .. } => {
                    ("Writing personas", sheet.personas(count - drafts[step].len(), focus)?)
                }
                _ => continue,
            };
            rounds.push(Round { name: name(tried), stage, questions });
        }
        Ok(rounds)
    }
}

/// A plan's steps with what was written in place of the requests for it, and notes on any shortfall.
pub fn written(
    suite: &Suite,
    plan: PlanNo,
    edits: &[SuiteEdit],
    evidence: &Evidence,
) -> (Vec<SuiteEdit>, Vec<String>) {
    let (mut steps, mut notes) = (Vec::new(), Vec::new());
    for (edit, drafts) in edits.iter().zip(drafts(suite, plan, edits, evidence)) {
        let Some(count) = edit.to_write() else {
            steps.push(edit.clone());
            continue;
        };
        if drafts.len() < count as usize {
            let what = if is_for_questions(edit) { "questions" } else { "personas" };
            notes.push(format!(
                "the model wrote {} of the {count} {what}: in {TRIES} tries, it repeated itself \
                 or gave no usable answer",
                drafts.len()
            ));
        }
        steps.extend(drafts);
    }
    (steps, notes)
}

/// What has been written for each step, without what repeats anything before it word for word.
fn drafts(
    suite: &Suite,
    plan: PlanNo,
    edits: &[SuiteEdit],
    evidence: &Evidence,
) -> Vec<Vec<SuiteEdit>> {
    let titles = suite.personas.iter().map(|persona| &persona.title);
    let texts = suite.questions.iter().map(|question| &question.text);
    let key = |words: &String| plain(words).replace(' ', "");
    let mut seen: HashSet<String> = titles.chain(texts).map(key).collect();
    let mut drafts = vec![Vec::new(); edits.len()];
    for Drafted { step, edit, .. } in evidence.drafted.iter().filter(|draft| draft.plan == plan) {
        if let SuiteEdit::AddPersona(Persona { title: words, .. })
        | SuiteEdit::AddQuestion(NewQuestion { text: words, .. }) = edit
            && seen.insert(key(words))
        {
            drafts[*step].push(edit.clone());
        }
    }
    drafts
}

fn is_for_questions(edit: &SuiteEdit) -> bool {
    matches!(edit, SuiteEdit::GenerateQuestions(_))
}
