//! The options that describe a new board, shared by `score` and `chat`.

use std::path::{Path, PathBuf};

use clap::Args;
use reqwest::multipart::Form;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::client;
use crate::domain::{Method, Objective, Scale};

/// Each goes to `POST /v1/boards` as the field of the same name, or as a file.
#[derive(Args, Serialize)]
pub struct BoardOptions {
    /// The column of ids [default: picked, or row numbers]
    #[arg(long, value_name = "NAME", requires = "task")]
    id_column: Option<String>,
    /// The columns that the model reads [default: picked]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "task")]
    columns: Vec<String>,
    /// A column of people's own scores. No model sees it
    #[arg(long, value_name = "NAME", requires = "task")]
    label_column: Option<String>,
    /// Compare records only with those that share their value in this column
    #[arg(long, value_name = "NAME", requires = "task")]
    group_column: Option<String>,
    /// The column that says what each group is about, such as its query
    #[arg(long, value_name = "NAME", requires = "group_column")]
    context_column: Option<String>,
    /// A second file with a row for each group, which holds that column
    #[arg(long, value_name = "FILE", requires = "group_column")]
    #[serde(skip)]
    contexts: Option<PathBuf>,
    /// How evidence is gathered
    #[arg(long, value_name = "compare|rubric|jury", default_value = "compare", value_parser = named::<Method>, requires = "task")]
    method: Method,
    /// What the solver minimises
    #[arg(long, value_name = "calibrated|agreement", default_value = "calibrated", value_parser = named::<Objective>, requires = "task")]
    objective: Objective,
    /// Comparisons for each record [default: 5, or 2 from 10,000 records]
    #[arg(long, value_name = "N", requires = "task")]
    effort: Option<u8>,
    /// Verdicts already made, with the columns a,b,verdict (a, b or tie)
    #[arg(long, value_name = "FILE", requires = "task")]
    #[serde(skip)]
    comparisons: Option<PathBuf>,
    /// Ratings already made, with the columns id,judge,score
    #[arg(long, value_name = "FILE", requires = "task")]
    #[serde(skip)]
    ratings: Option<PathBuf>,
    /// People's labels, with the columns id,score
    #[arg(long, value_name = "FILE", requires = "task")]
    #[serde(skip)]
    labels: Option<PathBuf>,
    /// Call no model; use only the evidence given
    #[arg(long, requires = "task")]
    pub offline: bool,
}

impl BoardOptions {
    pub fn form(&self, file: &Path, task: &str, scale: &Scale) -> anyhow::Result<Form> {
        let form = client::form(self)?
            .text("task", task.to_owned())
            .text("scale", serde_json::to_string(scale)?);
        let files = [
            ("file", Some(file)),
            ("contexts", self.contexts.as_deref()),
            ("comparisons", self.comparisons.as_deref()),
            ("ratings", self.ratings.as_deref()),
            ("labels", self.labels.as_deref()),
        ];
        let mut given = files.into_iter().filter_map(|(field, path)| Some((field, path?)));
        given.try_fold(form, |form, (field, path)| client::attach(form, field, path))
    }
}

/// Reads a variant by the name it has in JSON.
pub fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(name.into())
}
