//! The options that describe a new board, shared by `score` and `chat`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use reqwest::multipart::Form;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::client;
use super::jury_options::JuryOptions;
use crate::boards::Precedent;
use crate::domain::{Cap, Method, Objective, Scale};

/// Each goes to `POST /v1/boards` as the field of the same name, or as a file.
#[derive(Args, Serialize)]
#[command(group = ArgGroup::new("brief").args(["task", "rubric", "like"]).multiple(true))]
pub struct BoardOptions {
    /// What the records are scored for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Such as 1-5, "1-5 by 0.5", A-F or fail,pass
    #[arg(long, allow_hyphen_values = true, requires = "brief")]
    scale: Option<Scale>,
    /// Start from this board's task, scale, criteria and conditions
    #[arg(long, value_name = "BOARD")]
    like: Option<String>,
    /// A rubric to score by (text, Markdown, DOCX, PDF or a table), or an exported bundle
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub rubric: Option<PathBuf>,
    /// The column of ids [default: picked, or row numbers]
    #[arg(long, value_name = "NAME", requires = "brief")]
    id_column: Option<String>,
    /// The columns that the model reads [default: picked]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "brief")]
    columns: Vec<String>,
    /// A column of people's own scores. No model sees it
    #[arg(long, value_name = "NAME", requires = "brief")]
    label_column: Option<String>,
    /// Compare records only with those that share their value in this column
    #[arg(long, value_name = "NAME", requires = "brief")]
    group_column: Option<String>,
    /// The column that says what each group is about, such as its query
    #[arg(long, value_name = "NAME", requires = "group_column")]
    context_column: Option<String>,
    /// A second file with a row for each group, which holds that column
    #[arg(long, value_name = "FILE", requires = "group_column")]
    #[serde(skip)]
    contexts: Option<PathBuf>,
    /// How evidence is gathered [default: compare]
    #[arg(long, value_name = "compare|rubric|jury", value_parser = named::<Method>, requires = "brief")]
    method: Option<Method>,
    /// What the solver minimises [default: calibrated]
    #[arg(
        long,
        value_name = "calibrated|agreement",
        value_parser = named::<Objective>,
        requires = "brief"
    )]
    objective: Option<Objective>,
    /// Comparisons for each record [default: 5, or 2 from 10,000 records]
    #[arg(long, value_name = "N", requires = "brief")]
    effort: Option<u8>,
    /// Verdicts already made, with the columns a,b,verdict (a, b or tie)
    #[arg(long, value_name = "FILE", requires = "brief")]
    #[serde(skip)]
    comparisons: Option<PathBuf>,
    /// Ratings already made, with the columns id,judge,score
    #[arg(long, value_name = "FILE", requires = "brief")]
    #[serde(skip)]
    ratings: Option<PathBuf>,
    /// People's labels, with the columns id,score
    #[arg(long, value_name = "FILE", requires = "brief")]
    #[serde(skip)]
    labels: Option<PathBuf>,
    /// Dollars that may be spent each day, without a yes, on records added later
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, requires = "brief")]
    daily_budget: Option<Cap>,
    /// Call no model; use only the evidence given
    #[arg(long, requires = "brief")]
    pub offline: bool,
    #[command(flatten)]
    #[serde(skip)]
    jury: JuryOptions,
}

impl BoardOptions {
    /// Whether they say what to score.
    pub fn given(&self) -> bool {
        self.task.is_some() || self.rubric.is_some() || self.like.is_some()
    }

    /// Without a file, the board starts empty.
    pub fn form(&self, file: Option<&Path>) -> anyhow::Result<Form> {
        let brief =
            Precedent::brief(None, None, self.method, self.task.clone(), self.scale.clone());
        let whole = brief.is_some() || self.rubric.is_some() || self.like.is_some();
        anyhow::ensure!(whole, "give --task and --scale, a --rubric, or a board to be --like");
        let form = self.jury.add_to(client::form(self)?)?;
        self.files(file).try_fold(form, |form, (field, path)| client::attach(form, field, path))
    }

    /// Each file that was given, with its field.
    pub fn files<'a>(
        &'a self,
        file: Option<&'a Path>,
    ) -> impl Iterator<Item = (&'static str, &'a Path)> {
        let files = [
            ("file", file),
            ("rubric", self.rubric.as_deref()),
            ("contexts", self.contexts.as_deref()),
            ("comparisons", self.comparisons.as_deref()),
            ("ratings", self.ratings.as_deref()),
            ("labels", self.labels.as_deref()),
        ];
        files.into_iter().filter_map(|(field, path)| Some((field, path?)))
    }
}

fn dollars(amount: &str) -> Result<Cap, std::num::ParseFloatError> {
    Ok(Cap { tokens: None, dollars: Some(amount.trim_start_matches('$').parse()?) })
}

/// Reads a variant by the name it has in JSON.
pub fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(name.into())
}
