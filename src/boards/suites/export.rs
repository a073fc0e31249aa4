//! A suite's questions, personas and raw replies, as files.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::Mark;
use super::runs::Frozen;
use crate::boards::{Boards, ExportFile, Result};
use crate::domain::*;
use crate::files::{self, Cell, Format, QUESTION_COLUMNS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuiteTable {
    Questions,
    Personas,
    /// A run's raw replies, with the answers read from them and their scores.
    Replies,
}

type Row = Vec<Option<String>>;

impl Boards {
    /// With a run, the questions and personas are those it froze. Replies are by default the latest run's.
    pub fn export_suite(
        &self,
        actor: &Actor,
        id: &BoardId,
        table: SuiteTable,
        run: Option<RunNo>,
        format: Format,
    ) -> Result<ExportFile> {
        self.read(actor, id, |state| {
            let suite = || match run {
                Some(number) => self.content_of(state, &self.stored_run(id, number)?),
                None => self.content(state),
            };
            let named = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect_vec();
            let (stem, headers, rows): (String, _, Vec<Row>) = match table {
                SuiteTable::Questions => {
                    let rows = suite()?.questions.iter().map(|it| it.cells().into()).collect();
                    ("questions".to_owned(), named(&QUESTION_COLUMNS), rows)
                }
                SuiteTable::Personas => {
                    let row = |it: Persona| {
                        [it.title, it.background, it.style, it.use_case].map(Some).into()
                    };
                    let rows = suite()?.personas.into_iter().map(row).collect();
                    (
                        "personas".to_owned(),
                        named(&["title", "background", "style", "use_case"]),
                        rows,
                    )
                }
                SuiteTable::Replies => {
                    let frozen = self.frozen(state, self.run_meant(state, run)?)?;
                    let mut headers = named(&QUESTION_COLUMNS);
                    headers.extend(named(&[
                        "answer",
                        "citations",
                        "failure",
                        "status",
                        "millis",
                        "raw",
                    ]));
                    let judged = frozen.suite.rubrics.iter().take(frozen.run.boards.len());
                    headers.extend(judged.map(|rubric| format!("score: {}", rubric.name())));
                    (format!("replies-run{}", frozen.run.number), headers, self.reply_rows(frozen)?)
                }
            };
            let cells = |row: Row| {
                row.into_iter().map(|cell| cell.map_or(Cell::Empty, Cell::text)).collect()
            };
            let files::Export { bytes, notes } =
                files::write_table(&headers, rows.into_iter().map(cells), format)?;
            Ok(ExportFile { name: format!("{stem}.{}", format.extension()), bytes, notes })
        })
    }

    fn reply_rows(&self, Frozen { run, suite, replies }: Frozen) -> Result<Vec<Row>> {
        let marks = self.marks(&run, &suite)?;
        let row = |(question, reply): (&SuiteQuestion, Option<TargetReply>)| {
            let TargetReply { status, raw, millis, answer, citations, failure } = reply?;
            let (status, millis) = (status.map(|it| it.to_string()), Some(millis.to_string()));
            let scores = marks.iter().map(|marks| match marks.get(&question.id)? {
                Mark::Scored { score, .. } => Some(score.to_string()),
                Mark::Withheld(_) => None,
            });
            let reply = [answer, citations, failure, status, millis, Some(raw)];
            Some(question.cells().into_iter().chain(reply).chain(scores).collect())
        };
        Ok(suite.questions.iter().zip(replies).filter_map(row).collect())
    }
}
