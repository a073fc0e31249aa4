//! The options that describe a new board, shared by `score` and `chat`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::de::DeserializeOwned;

use crate::boards::{NewBoard, Result};
use crate::domain::{Brief, Method, Objective, Scale};
use crate::files::{self, ColumnChoice, Upload};

#[derive(Args)]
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
    comparisons: Option<PathBuf>,
    /// Ratings already made, with the columns id,judge,score
    #[arg(long, value_name = "FILE", requires = "task")]
    ratings: Option<PathBuf>,
    /// People's labels, with the columns id,score
    #[arg(long, value_name = "FILE", requires = "task")]
    labels: Option<PathBuf>,
    /// Call no model; use only the evidence given
    #[arg(long, requires = "task")]
    pub offline: bool,
}

impl BoardOptions {
    /// Reads and checks every file, and stores nothing.
    pub fn read(&self, file: &Path, task: &str, scale: &Scale) -> Result<NewBoard> {
        let choice = ColumnChoice {
            id: self.id_column.clone(),
            read: self.columns.clone(),
            label: self.label_column.clone(),
            group: self.group_column.clone(),
            context: self.context_column.clone(),
        };
        let upload = |path: &Option<PathBuf>| path.as_deref().map(Upload::from_path).transpose();
        let intake = files::read_path(file, &choice, upload(&self.contexts)?.as_ref())?;
        let brief = Brief {
            method: self.method,
            objective: self.objective,
            effort: self.effort,
            ..Brief::new(task, scale.clone())
        };
        let mut new = NewBoard::new(
            file.file_name().unwrap_or(file.as_os_str()).to_string_lossy(),
            brief,
            intake,
        )?;
        new.import_files(
            upload(&self.comparisons)?.as_ref(),
            upload(&self.ratings)?.as_ref(),
            upload(&self.labels)?.as_ref(),
        )?;
        Ok(NewBoard { offline: self.offline, ..new })
    }
}

/// Reads a variant by the name it has in JSON.
pub fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(name.into())
}
