//! What each edit does to a suite, and which are refused.

use itertools::Itertools;

use crate::domain::*;

const MAX_QUESTIONS: usize = 5_000;
const MAX_PERSONAS: usize = 100;
const MAX_RUBRICS: usize = 20;
const MAX_DOCUMENTS: usize = 1_000;
const MAX_WRITTEN_QUESTIONS: usize = 1_000;
const MAX_WRITTEN_PERSONAS: usize = 20;
const MAX_LANGUAGES: usize = 20;
const MAX_NAME_CHARS: usize = 80;
pub(super) const MAX_TEXT_CHARS: usize = 8_000;
const MAX_PERSONA_CHARS: usize = 1_000;
const NAMES_LISTED: usize = 20;

/// These messages go to people, and back to the model.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SuiteError {
    #[error("there is no {what} \"{name}\". {}", choices(what, known))]
    Unknown { what: &'static str, name: String, known: Vec<String> },
    #[error("{0} is empty")]
    Empty(&'static str),
    #[error("{what} may be at most {limit}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("{0}")]
    Invalid(String),
}

type Result<T = ()> = std::result::Result<T, SuiteError>;

/// The suite after some edits. Those that ask a model to write are checked, and change nothing.
pub fn apply<'a>(suite: &Suite, edits: impl IntoIterator<Item = &'a SuiteEdit>) -> Result<Suite> {
    let mut suite = suite.clone();
    for edit in edits {
        apply_one(&mut suite, edit)?;
        at_most("the number of questions", suite.questions.len(), MAX_QUESTIONS)?;
    }
    at_most("the number of personas", suite.personas.len(), MAX_PERSONAS)?;
    at_most("the number of rubrics", suite.rubrics.len(), MAX_RUBRICS)?;
    at_most("the number of documents", suite.documents.len(), MAX_DOCUMENTS)?;
    Ok(suite)
}

fn apply_one(suite: &mut Suite, edit: &SuiteEdit) -> Result {
    let to_write = edit.to_write().map(|count| count as usize);
    if to_write == Some(0) {
        return Err(SuiteError::Invalid("ask for at least 1".to_owned()));
    }
    match edit {
        SuiteEdit::GeneratePersonas { focus, .. } => {
            at_most("the personas written at once", to_write.unwrap_or(0), MAX_WRITTEN_PERSONAS)?;
            focus.iter().try_for_each(|focus| sized("a focus", focus, MAX_PERSONA_CHARS))?;
        }
        SuiteEdit::GenerateQuestions(GenerateQuestions { languages, focus, .. }) => {
            at_most("the questions written at once", to_write.unwrap_or(0), MAX_WRITTEN_QUESTIONS)?;
            at_most("the number of languages", languages.len(), MAX_LANGUAGES)?;
            languages.iter().try_for_each(|name| sized("a language", name, MAX_NAME_CHARS))?;
            focus.iter().try_for_each(|focus| sized("a focus", focus, MAX_PERSONA_CHARS))?;
        }
        SuiteEdit::AddPersona(persona) => {
            check_persona(persona)?;
            put(&mut suite.personas, persona.clone(), |persona| &persona.title);
        }
        SuiteEdit::RemovePersona { title } => {
            remove(&mut suite.personas, "persona", title, |persona| &persona.title)?
        }
        SuiteEdit::AddQuestion(new) => add_question(suite, new)?,
        SuiteEdit::RewordQuestion { id, text } => {
            sized("a question", text, MAX_TEXT_CHARS)?;
            let at = question_at(suite, id)?;
            suite.questions[at].text = text.trim().to_owned();
        }
        SuiteEdit::RemoveQuestions { ids } => {
            for id in ids.iter().unique() {
                let at = question_at(suite, id)?;
                suite.questions.remove(at);
            }
        }
        SuiteEdit::AddRubric { name, criterion, options } => {
            put(&mut suite.rubrics, rubric(name, criterion, options)?, JuryRubric::name)
        }
        SuiteEdit::SetPrompt { rubric, prompt } => {
            sized("a judge prompt", prompt, MAX_TEXT_CHARS)?;
            let at = position(&suite.rubrics, "rubric", rubric, JuryRubric::name)?;
            let JuryRubric::Custom(custom) = &mut suite.rubrics[at] else {
                return Err(SuiteError::Invalid(
                    "a preset's prompt is fixed. Add a rubric of your own".to_owned(),
                ));
            };
            custom.prompt = Some(prompt.clone());
        }
        SuiteEdit::RemoveRubric { name } => {
            remove(&mut suite.rubrics, "rubric", name, JuryRubric::name)?
        }
        SuiteEdit::AddDocument(document) => {
            // Names that differ only in case or punctuation are different files.
            suite.documents.retain(|known| known.name != document.name);
            suite.documents.push(document.clone());
        }
        SuiteEdit::RemoveDocument { name } => {
            remove(&mut suite.documents, "document", name, |document| &document.name)?
        }
        SuiteEdit::SetTarget { target } => suite.target = target.clone(),
    }
    Ok(())
}

pub(super) fn check_persona(persona: &Persona) -> Result {
    sized("a persona's title", &persona.title, MAX_NAME_CHARS)?;
    let about = [&*persona.background, &persona.style, &persona.use_case].concat();
    sized("a persona's description", &about, MAX_PERSONA_CHARS)
}

fn add_question(suite: &mut Suite, NewQuestion { text, id, traits }: &NewQuestion) -> Result {
    sized("a question", text, MAX_TEXT_CHARS)?;
    id.iter().try_for_each(|id| sized("a question's id", id.as_str(), MAX_NAME_CHARS))?;
    let id = id.clone().unwrap_or_else(|| format!("q{}", suite.numbered + 1).into());
    // An imported id of this form must not be handed out again.
    let number = id.as_str().strip_prefix('q').and_then(|number| number.parse::<u64>().ok());
    suite.numbered = suite.numbered.max(number.filter(|&it| it < u64::MAX / 2).unwrap_or(0));
    let question = SuiteQuestion { id, text: text.trim().to_owned(), traits: traits.clone() };
    match suite.questions.iter_mut().find(|known| known.id == question.id) {
        Some(known) => *known = question,
        None => suite.questions.push(question),
    }
    Ok(())
}

fn rubric(name: &str, criterion: &Option<String>, options: &[String]) -> Result<JuryRubric> {
    sized("a rubric's name", name, MAX_NAME_CHARS)?;
    let Some(criterion) = criterion else {
        let preset = name.parse().ok().filter(|_| options.is_empty());
        return preset.map(JuryRubric::Preset).ok_or_else(|| {
            SuiteError::Invalid(format!(
                "say what \"{name}\" judges. Only the presets {} need no criterion",
                Preset::ALL.iter().join(", ")
            ))
        });
    };
    sized("a rubric's criterion", criterion, MAX_TEXT_CHARS)?;
    let options = match options {
        [] => fail_or_pass(),
        named => Scale::named(named).map_err(|error| SuiteError::Invalid(error.to_string()))?,
    };
    let (name, criterion) = (name.split_whitespace().join(" "), criterion.trim().to_owned());
    Ok(JuryRubric::Custom(CustomRubric { name, criterion, options, prompt: None }))
}

fn question_at(suite: &Suite, id: &RecordId) -> Result<usize> {
    suite.questions.iter().position(|question| question.id == *id).ok_or_else(|| {
        let known = suite.questions.iter().map(|question| question.id.to_string()).collect();
        SuiteError::Unknown { what: "question", name: id.to_string(), known }
    })
}

/// Adds an item, in place of any with its name.
fn put<T>(items: &mut Vec<T>, item: T, name: fn(&T) -> &str) {
    match items.iter_mut().find(|known| same_name(name(known), name(&item))) {
        Some(known) => *known = item,
        None => items.push(item),
    }
}

fn remove<T>(items: &mut Vec<T>, what: &'static str, wanted: &str, name: fn(&T) -> &str) -> Result {
    items.remove(position(items, what, wanted, name)?);
    Ok(())
}

fn position<T>(
    items: &[T],
    what: &'static str,
    wanted: &str,
    name: fn(&T) -> &str,
) -> Result<usize> {
    let names = || items.iter().map(name);
    let exact = names().position(|known| known == wanted);
    exact.or_else(|| names().position(|known| same_name(known, wanted))).ok_or_else(|| {
        let known = names().map(str::to_owned).collect();
        SuiteError::Unknown { what, name: wanted.to_owned(), known }
    })
}

fn sized(what: &'static str, text: &str, most_chars: usize) -> Result {
    match text.trim().chars().count() {
        0 => Err(SuiteError::Empty(what)),
        length if length > most_chars => {
            Err(SuiteError::Invalid(format!("{what} may be at most {most_chars} characters long")))
        }
        _ => Ok(()),
    }
}

fn at_most(what: &'static str, count: usize, limit: usize) -> Result {
    if count > limit { Err(SuiteError::TooLarge { what, limit }) } else { Ok(()) }
}

fn choices(what: &str, known: &[String]) -> String {
    match known.len() {
        0 => format!("There are no {what}s"),
        1..=NAMES_LISTED => format!("The {what}s are: {}", known.join(", ")),
        _ => format!("The first {what}s are: {}", known[..NAMES_LISTED].join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(id: Option<&str>) -> SuiteEdit {
        let id = id.map(RecordId::from);
        SuiteEdit::AddQuestion(NewQuestion { text: "Why?".into(), id, ..NewQuestion::default() })
    }

    #[test]
    fn an_id_is_never_handed_out_twice() {
        let remove = SuiteEdit::RemoveQuestions { ids: vec!["q8".into()] };
        let edits = [ask(None), ask(Some("q7")), ask(None), remove, ask(None), ask(Some("q7"))];
        let suite = apply(&Suite::default(), &edits).unwrap();
        assert_eq!(suite.questions.iter().map(|question| &question.id).join(" "), "q1 q7 q9");
    }
}
