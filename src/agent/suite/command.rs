//! What a message can ask of a suite. Typed commands and the model's tool calls both become these.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::boards::{Revision, SuiteTable};
use crate::domain::{PlanNo, RunNo, SuiteEdit};
use crate::files::Format;

#[derive(Clone, Debug, PartialEq)]
pub enum SuiteCommand {
    Propose(Vec<SuiteEdit>),
    /// Without a number, the plan in question is meant.
    Revise(Option<PlanNo>, Revision<SuiteEdit>),
    /// Give other words to the question that a step adds.
    RewordStep {
        plan: Option<PlanNo>,
        step: usize,
        text: String,
    },
    Request(SuiteRequest),
    /// It has words of its own, so that erasing a run's board is never taken for it.
    Erase {
        confirmed: bool,
    },
    Help,
}

/// Each variant is also one of the model's tools.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "request", rename_all = "snake_case", deny_unknown_fields)]
pub enum SuiteRequest {
    /// Say what the suite holds, and how far any job has come.
    ShowSuite {},
    /// List the applications that can be tested.
    ShowTargets {},
    /// List the personas.
    ShowPersonas {},
    /// List the rubrics.
    ShowRubrics {},
    /// List the questions.
    ShowQuestions { page: Option<usize> },
    /// Say what the suite has cost so far.
    ShowCost {},
    /// Send the application one question, and show its raw reply.
    Probe { question: Option<String> },
    /// Run the suite. It shows an estimate, and a person says yes.
    EstimateRun {
        /// Only if the person names another target.
        target: Option<String>,
    },
    /// Show a run's pass rates, and its failures by persona, type and scope. By default, the latest run.
    ShowResults { run: Option<RunNo> },
    /// Show the pass rates of all runs, as a chart.
    ShowTrend {},
    /// Show which answers got worse or better between two runs. By default, the last two.
    CompareRuns { from: Option<RunNo>, to: Option<RunNo> },
    /// Give the questions, the personas or a run's replies as a file.
    Export { table: SuiteTable, run: Option<RunNo>, format: Option<Format> },
}
