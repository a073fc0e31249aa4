//! The options of a new jury board.

use std::path::PathBuf;

use clap::Args;
use reqwest::multipart::Form;

use super::client;
use crate::boards::JurySetup;
use crate::domain::Gate;
use crate::files::{self, Upload};

const HEADING: &str = "Jury (--task may name a preset: accuracy, empathy or verbosity)";

#[derive(Args)]
pub struct JuryOptions {
    /// The configured models that judge [default: up to three]
    #[arg(long, help_heading = HEADING, value_name = "A,B", value_delimiter = ',', requires = "brief")]
    judges: Vec<String>,
    /// A document, ZIP or folder that accuracy is checked against. May be repeated
    #[arg(long, help_heading = HEADING, value_name = "FILE", requires = "brief")]
    knowledge: Vec<PathBuf>,
    /// A text file of what judges are told [default: written from the task]
    #[arg(long, help_heading = HEADING, value_name = "FILE", requires = "brief")]
    judge_prompt: Option<PathBuf>,
    /// How many random records people label before the gate is tried [default: 20 to 40]
    #[arg(long, help_heading = HEADING, value_name = "N", requires = "brief")]
    sample: Option<u32>,
    /// A judge's macro F1 must be above this [default: 0.5]
    #[arg(long, help_heading = HEADING, value_name = "F1", requires = "brief")]
    min_f1: Option<f64>,
    /// The lower bound on a judge's kappa must be above this; -1 turns it off [default: 0.1]
    #[arg(
        long,
        help_heading = HEADING,
        value_name = "KAPPA",
        allow_negative_numbers = true,
        requires = "brief"
    )]
    min_kappa: Option<f64>,
}

impl JuryOptions {
    pub fn add_to(&self, form: Form) -> anyhow::Result<Form> {
        let usual = Gate::default();
        let gate = self.min_f1.or(self.min_kappa).map(|_| Gate {
            macro_f1: self.min_f1.unwrap_or(usual.macro_f1),
            kappa: self.min_kappa.or(usual.kappa),
            ..usual
        });
        let read = |path| files::read_document(&Upload::from_path(path)?);
        let setup = JurySetup {
            judges: self.judges.clone(),
            prompt: self.judge_prompt.as_deref().map(read).transpose()?,
            sample: self.sample,
            gate,
        };
        let form = form.text("jury", serde_json::to_string(&setup)?);
        self.knowledge.iter().try_fold(form, |form, path| client::attach(form, "knowledge", path))
    }
}
