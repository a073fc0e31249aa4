//! What the command line can put in a suite, and the plan that does it.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use crate::cli::client;
use crate::cli::terminal::{self, note};
use crate::domain::{GenerateQuestions, Job, QuestionStyle, SuiteEdit};
use crate::files::{self, Upload};

#[derive(Args)]
pub struct Content {
    /// A document for the knowledge base (PDF, DOCX, Markdown, text), or a folder of them
    #[arg(long, value_name = "FILE")]
    knowledge: Vec<PathBuf>,
    /// A table with the column question, and perhaps id, persona, type, scope, language and style
    #[arg(long, value_name = "FILE")]
    questions: Vec<PathBuf>,
    /// accuracy, empathy, verbosity, or "NAME: CRITERION", or "NAME (worst < best): CRITERION"
    #[arg(long)]
    rubric: Vec<String>,
    /// Have this many personas written
    #[arg(long, value_name = "N")]
    personas: Option<u32>,
    /// Have this many questions written
    #[arg(long, value_name = "N")]
    generate: Option<u32>,
    /// The languages of those questions [default: English]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "generate")]
    languages: Vec<String>,
    /// Their styles: brief, regular or detailed [default: regular]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "generate")]
    styles: Vec<QuestionStyle>,
    /// What they should be about
    #[arg(long, value_name = "TEXT", requires = "generate")]
    about: Option<String>,
}

#[derive(Deserialize)]
struct Plan {
    id: String,
    status: String,
    cause: Option<String>,
    steps: Vec<String>,
    notes: Vec<String>,
    job: Option<Job>,
}

impl Content {
    /// Finds the faults that can be found before a suite is made.
    pub fn check(&self) -> anyhow::Result<()> {
        for path in &self.questions {
            files::read_questions(&Upload::from_path(path)?)?;
        }
        Ok(())
    }

    pub fn is_more_than_knowledge(&self) -> bool {
        !(self.questions.is_empty() && self.edits().is_empty())
    }

    pub fn with_knowledge(&self, mut form: Form) -> anyhow::Result<Form> {
        for path in &self.knowledge {
            let uploads = if path.is_dir() {
                Upload::from_folder(path)?
            } else {
                vec![Upload::from_path(path)?]
            };
            for Upload { name, bytes } in uploads {
                form = form.part("knowledge", Part::bytes(bytes).file_name(name));
            }
        }
        Ok(form)
    }

    pub fn with_the_rest(&self, form: Form) -> anyhow::Result<Form> {
        let form = form.text("edits", serde_json::to_string(&self.edits())?);
        self.questions.iter().try_fold(form, |form, path| client::attach(form, "questions", path))
    }

    fn edits(&self) -> Vec<SuiteEdit> {
        let personas = self
            .personas
            .map(|count| SuiteEdit::GeneratePersonas { count: Some(count), focus: None });
        let questions = self.generate.map(|count| {
            let (languages, styles, focus) =
                (self.languages.clone(), self.styles.clone(), self.about.clone());
            SuiteEdit::GenerateQuestions(GenerateQuestions {
                count: Some(count),
                languages,
                styles,
                focus,
            })
        });
        self.rubric
            .iter()
            .map(|typed| SuiteEdit::rubric(typed))
            .chain(personas)
            .chain(questions)
            .collect()
    }
}

impl Session {
    /// Proposes what a form holds, shows the plan, and approves it on a yes.
    pub(super) async fn plan(&self, form: Form) -> anyhow::Result<()> {
        let client = &self.client;
        let plans = self.path("/plans");
        let proposed = client.upload(&plans, form);
        let mut plan: Plan =
            terminal::with_progress(client, Some(&self.suite.id), proposed).await?;
        let path = format!("/v1/plans/{}", plan.id);
        if let Some(job) = &plan.job {
            self.see_through(job).await?;
            plan = client.get(&path).await?;
        }
        if plan.status != "waiting" {
            bail!("there is no plan to approve: {}", plan.cause.unwrap_or(plan.status));
        }
        plan.steps
            .iter()
            .zip(1..)
            .for_each(|(step, number)| note(format_args!("  {number}. {step}")));
        plan.notes.iter().map(crate::agent::wording::sentence).for_each(note);
        if !terminal::confirmed(self.yes, "Approve?")? {
            bail!(
                "the plan is still waiting. To change or approve it: weighin chat --board {}",
                self.suite.id
            );
        }
        client.post::<Value>(&format!("{path}/approve"), json!({})).await.map(drop)
    }
}
