//! The steps of a plan whose subject is a suite.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KnowledgeDocument, Persona, PlanNo, QuestionStyle, QuestionTraits, RecordId};

/// Each variant is also one of the model's tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "edit", rename_all = "snake_case", deny_unknown_fields)]
pub enum SuiteEdit {
    /// Have personas written: kinds of people who use the application.
    GeneratePersonas {
        /// By default 5.
        count: Option<u32>,
        /// What they should have in common, if the person says.
        focus: Option<String>,
    },
    /// Have test questions written, spread over the personas.
    GenerateQuestions(GenerateQuestions),
    /// Add a persona that the person describes, or replace the one with its title.
    AddPersona(Persona),
    /// Remove a persona. Its questions stay.
    RemovePersona { title: String },
    /// Add one question in the person's own words.
    AddQuestion(NewQuestion),
    /// Change the words of a question.
    RewordQuestion { id: RecordId, text: String },
    /// Remove questions by id.
    RemoveQuestions { ids: Vec<RecordId> },
    /// Judge answers by one more rubric, or replace the one with its name. Accuracy, empathy and verbosity need only a name.
    AddRubric {
        name: String,
        /// The one thing that is judged.
        criterion: Option<String>,
        /// From worst to best; only the best passes. By default fail and pass.
        #[serde(default)]
        options: Vec<String>,
    },
    /// Replace what the judges of a custom rubric are told, with the person's own words.
    SetPrompt { rubric: String, prompt: String },
    /// Stop judging by a rubric.
    RemoveRubric { name: String },
    /// Made from an upload, whose passages are stored first.
    #[schemars(skip)]
    AddDocument(KnowledgeDocument),
    /// Take a file out of the knowledge base.
    RemoveDocument { name: String },
    /// Test another of the configured targets from now on.
    SetTarget { target: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GenerateQuestions {
    /// By default 10.
    pub count: Option<u32>,
    /// By default English.
    #[serde(default)]
    pub languages: Vec<String>,
    /// By default regular.
    #[serde(default)]
    pub styles: Vec<QuestionStyle>,
    /// What they should be about, if the person says.
    pub focus: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewQuestion {
    pub text: String,
    /// Replaces the question with this id. Left out, a new id is given.
    pub id: Option<RecordId>,
    #[serde(flatten)]
    pub traits: QuestionTraits,
}

/// A persona or a question that a model wrote for one step of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drafted {
    pub plan: PlanNo,
    pub step: usize,
    pub edit: SuiteEdit,
}

impl SuiteEdit {
    pub const PERSONAS: u32 = 5;
    pub const QUESTIONS: u32 = 10;

    /// Reads `NAME`, `NAME: CRITERION` or `NAME (worst < best): CRITERION`.
    pub fn rubric(typed: &str) -> Self {
        let own = typed
            .split_once(':')
            .map(|(named, criterion)| (named, Some(criterion.trim().to_owned())));
        let (named, criterion) = own.unwrap_or((typed, None));
        let (name, options) = named.split_once('(').unwrap_or((named, ""));
        let options = options.trim().trim_end_matches(')').split(['<', ',']).map(str::trim);
        let options = options.filter(|option| !option.is_empty()).map(str::to_owned).collect();
        Self::AddRubric { name: name.trim().to_owned(), criterion, options }
    }

    /// How many personas or questions a model must write for it.
    pub fn to_write(&self) -> Option<u32> {
        match self {
            Self::GeneratePersonas { count, .. } => Some(count.unwrap_or(Self::PERSONAS)),
            Self::GenerateQuestions(wanted) => Some(wanted.count.unwrap_or(Self::QUESTIONS)),
            _ => None,
        }
    }
}

/// On one line, so that nobody's text can pass for a step of its own.
impl fmt::Display for SuiteEdit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let count = self.to_write().unwrap_or_default();
        let words = match self {
            Self::GeneratePersonas { .. } => format!("Have {count} personas written"),
            Self::GenerateQuestions(_) => format!("Have {count} questions written"),
            Self::AddPersona(persona) => format!("Add persona {persona}"),
            Self::RemovePersona { title } => format!("Remove persona {title}"),
            Self::AddQuestion(NewQuestion { text, id: None, traits }) => {
                format!("Ask \"{text}\" {traits}")
            }
            Self::AddQuestion(NewQuestion { text, id: Some(id), traits }) => {
                format!("As #{id}, ask \"{text}\" {traits}")
            }
            Self::RewordQuestion { id, text } => format!("Reword #{id} as \"{text}\""),
            Self::RemoveQuestions { ids } => format!("Remove #{}", ids.iter().join(", #")),
            Self::AddRubric { name, criterion, options } => {
                let criterion = criterion.iter().map(|criterion| format!(": {criterion}")).join("");
                let options = Some(options).filter(|options| !options.is_empty());
                let options = options.iter().map(|all| format!("({})", all.join(" < "))).join("");
                format!("Judge answers for {name}{criterion} {options}")
            }
            Self::SetPrompt { rubric, prompt } => format!("Tell the judges of {rubric}: {prompt}"),
            Self::RemoveRubric { name } => format!("Stop judging {name}"),
            Self::AddDocument(KnowledgeDocument { name, words, .. }) => {
                format!("Add {name} ({words} words) to the knowledge base")
            }
            Self::RemoveDocument { name } => format!("Take {name} out of the knowledge base"),
            Self::SetTarget { target } => format!("Test {target}"),
        };
        f.write_str(&words.split_whitespace().join(" "))
    }
}

impl fmt::Display for Persona {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [("", &self.background), ("Style: ", &self.style), ("For: ", &self.use_case)];
        let said = parts.iter().filter(|(_, words)| !words.is_empty());
        let said = said.map(|(lead, words)| format!("{lead}{}.", words.trim_end_matches('.')));
        write!(f, "{}: {}", self.title, said.format(" "))
    }
}

/// In brackets, or nothing if nothing is known.
impl fmt::Display for QuestionTraits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scope = self.scope.map(|scope| match scope {
            super::QuestionScope::In => "in scope".to_owned(),
            super::QuestionScope::Out => "out of scope".to_owned(),
        });
        let style = self.style.filter(|&style| style != QuestionStyle::Regular);
        let (kind, style) = (self.kind.map(|it| it.to_string()), style.map(|it| it.to_string()));
        match [&self.persona, &kind, &scope, &self.language, &style]
            .into_iter()
            .flatten()
            .join(", ")
        {
            known if known.is_empty() => Ok(()),
            known => write!(f, "({known})"),
        }
    }
}
