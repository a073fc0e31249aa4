//! `weighin suite`: testing an AI application.

mod checks;
mod content;

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::{Args, Subcommand, ValueEnum};
use reqwest::Method;
use reqwest::multipart::Form;
use serde_json::{Value, json};

use self::checks::Checks;
use self::content::Content;
use super::Config;
use super::client::{self, Client};
use super::download::{Destination, Download};
use super::jobs;
use super::terminal::{self, note, say};
use crate::agent::{Attachment, SuitePart, wording};
use crate::boards::{RunComparison, RunStatus, RunView, SuiteTable, SuiteView};
use crate::domain::{Job, JobState, RunNo, TargetInfo, TargetReply};

pub const EXAMPLES: &str = "\
Examples:
  weighin suite probe helpdesk
  weighin suite new helpdesk --knowledge handbook.pdf --personas 5 --generate 50 --rubric empathy
  weighin suite run --yes --min-pass-rate 0.9 --fail-on-withheld
  weighin suite compare";

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
    /// The suite's id or name [default: the latest suite]
    #[arg(long, global = true, env = "WEIGHIN_SUITE")]
    suite: Option<String>,
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Say yes to estimates and plans
    #[arg(long, short, global = true)]
    yes: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the applications that the configuration names
    Targets,
    /// Ask a target one question, and show its raw reply
    Probe { target: String, question: Option<String> },
    /// Make a suite for a target
    New {
        target: String,
        /// [default: the target's name]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        content: Content,
    },
    /// Add documents, rubrics, personas or questions, as one plan
    Add(Content),
    /// Show what a suite holds
    Show,
    /// Ask the target and judge its answers, or resume the run that was stopped
    Run {
        /// Ask another configured target, this once
        #[arg(long)]
        target: Option<String>,
        #[command(flatten)]
        checks: Checks,
    },
    /// Show how a run came out
    Results {
        /// [default: the latest run]
        run: Option<u32>,
        #[command(flatten)]
        checks: Checks,
    },
    /// Show which answers got worse between two runs [default: the last two]
    Compare { from: Option<u32>, to: Option<u32> },
    /// Show the pass rates of the latest runs
    Trend {
        /// Also draw a chart for each rubric, as PNG files in this folder
        #[arg(long, value_name = "FOLDER")]
        charts: Option<PathBuf>,
    },
    /// Write the questions, the personas or a run's raw replies
    Export {
        table: Table,
        #[arg(long)]
        run: Option<u32>,
        #[command(flatten)]
        to: Destination,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    Questions,
    Personas,
    Replies,
}

/// One suite, and how the command was told to treat it.
struct Session {
    client: Client,
    suite: SuiteView,
    yes: bool,
    json: bool,
}

pub async fn run(
    config: &Config,
    Options { command, suite, json, yes }: Options,
) -> anyhow::Result<()> {
    let client = Client::connect(config)?;
    let suite = match &command {
        Command::Targets => {
            let targets: Vec<TargetInfo> = client.all("/v1/targets", "targets").await?;
            return print(json, &json!({"targets": targets}), wording::targets(&targets).text);
        }
        Command::Probe { target, question } => {
            let path = client::path(&[&"targets", target, &"probe"]);
            let reply: TargetReply = client.post(&path, json!({"question": question})).await?;
            print(json, &reply, wording::probe(target, &reply).text)?;
            return reply.answer.map(drop).context("the probe got no answer");
        }
        Command::New { target, name, content } => {
            content.check()?;
            let form = client::form(&json!({"target": target, "name": name}))?;
            client.upload("/v1/suites", content.with_knowledge(form)?).await?
        }
        _ => chosen(&client, suite).await?,
    };
    Session { client, suite, yes, json }.perform(command).await
}

impl Session {
    async fn perform(&self, command: Command) -> anyhow::Result<()> {
        match command {
            Command::New { content, .. } => {
                note(format_args!("Made suite {}.", self.suite.id));
                if content.is_more_than_knowledge() {
                    self.plan(content.with_the_rest(Form::new())?).await?;
                }
                self.show().await
            }
            Command::Add(content) => {
                self.plan(content.with_the_rest(content.with_knowledge(Form::new())?)?).await?;
                self.show().await
            }
            Command::Run { target, checks } => {
                self.report(self.conduct(target).await?, checks).await
            }
            Command::Results { run, checks } => {
                let run = run
                    .map(RunNo)
                    .or(self.suite.latest_run)
                    .context("the suite has no runs yet")?;
                self.report(run, checks).await
            }
            Command::Compare { from, to } => {
                let comparison = self.comparison(from.map(RunNo), to.map(RunNo)).await?;
                print(self.json, &comparison, wording::comparison(&comparison).text)
            }
            Command::Trend { charts } => self.trend(charts).await,
            Command::Export { table, run, to } => {
                let table = match table {
                    Table::Questions => SuiteTable::Questions,
                    Table::Personas => SuiteTable::Personas,
                    Table::Replies => SuiteTable::Replies,
                };
                let suite = Some(SuitePart { table, run: run.map(RunNo) });
                let file = Attachment { board: self.suite.id.clone(), format: to.format()?, suite };
                to.write(&Download::of(&self.client, &file).await?)
            }
            Command::Show | Command::Targets | Command::Probe { .. } => self.show().await,
        }
    }

    async fn show(&self) -> anyhow::Result<()> {
        let suite: SuiteView = self.client.get(&self.path("")).await?;
        print(self.json, &suite, wording::suite_contents(&suite))?;
        note(format_args!(
            "To review or change it in conversation: weighin chat --board {}",
            suite.id
        ));
        Ok(())
    }

    async fn conduct(&self, target: Option<String>) -> anyhow::Result<RunNo> {
        let begun = self.suite.jobs.iter().filter(|job| {
            job.state != JobState::Waiting || job.purpose.run() == self.suite.latest_run
        });
        let (number, job) = match begun.filter_map(|job| Some((job.purpose.run()?, job))).next() {
            Some((number, job)) if target.is_none() => {
                note(format_args!("Resuming run {number}."));
                (number, job.clone())
            }
            _ => {
                let run: RunView =
                    self.client.post(&self.path("/runs"), json!({"target": target})).await?;
                (run.number, run.job.context("someone else has cancelled the run")?)
            }
        };
        self.see_through(&job).await.map(|()| number)
    }

    /// Asks for a yes to a job that has had none, and waits for its end.
    async fn see_through(&self, job: &Job) -> anyhow::Result<()> {
        if job.state != JobState::Running {
            note(wording::forecast(&job.forecast));
            jobs::accept_estimate(self.yes, true)?;
        }
        let start = json!({"all_stages": self.yes});
        let left = jobs::run(&self.client, &self.suite.id, job.number, start).await?.jobs;
        let Some(next) = left.iter().find(|it| it.purpose == job.purpose) else { return Ok(()) };
        jobs::check(next, "the job")?;
        Box::pin(self.see_through(next)).await
    }

    async fn report(&self, number: RunNo, checks: Checks) -> anyhow::Result<()> {
        let run: RunView = self.client.get(&self.path(&format!("/runs/{number}"))).await?;
        let mut comparison = None;
        if run.status == RunStatus::Finished && run.previous.is_some() {
            comparison = Some(self.comparison(None, Some(number)).await?);
        }
        let faults = checks.faults(&run, comparison.as_ref());
        let all =
            json!({"suite": self.suite.id, "run": run, "comparison": comparison, "faults": faults});
        print(self.json, &all, wording::run_finished(&run, comparison.as_ref()).text)?;
        if run.rubrics.iter().any(|result| result.tally.withheld > 0) {
            note(format_args!("To label answers: weighin chat --board {}", self.suite.id));
        }
        if faults.is_empty() { Ok(()) } else { bail!("{}", faults.join("; ")) }
    }

    async fn comparison(
        &self,
        from: Option<RunNo>,
        to: Option<RunNo>,
    ) -> anyhow::Result<RunComparison> {
        let request = self.client.request(Method::GET, &self.path("/comparison"));
        self.client.json(request.query(&[("from", from), ("to", to)])).await
    }

    async fn trend(&self, folder: Option<PathBuf>) -> anyhow::Result<()> {
        let runs: Vec<RunView> = self.client.all(&self.path("/runs"), "runs").await?;
        let latest = runs.partition_point(|run| run.number < self.suite.trend_start());
        let replies = wording::trends(&runs[latest..]);
        print(
            self.json,
            &json!({"runs": runs}),
            itertools::join(replies.iter().map(|it| &it.text), "\n"),
        )?;
        let Some(folder) = folder else { return Ok(()) };
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        for (chart, number) in replies.iter().flat_map(|reply| &reply.chart).zip(1..) {
            let path = folder.join(format!("trend-{number}.png"));
            std::fs::write(&path, chart.png()?)
                .with_context(|| format!("cannot write {}", path.display()))?;
            note(format_args!("Wrote {}.", path.display()));
        }
        Ok(())
    }

    fn path(&self, rest: &str) -> String {
        format!("/v1/suites/{}{rest}", self.suite.id)
    }
}

async fn chosen(client: &Client, wanted: Option<String>) -> anyhow::Result<SuiteView> {
    let suites: Vec<Value> = client.all("/v1/suites", "suites").await?;
    let is_wanted = |suite: &&Value| {
        wanted.as_ref().is_none_or(|it| suite["id"] == *it || suite["name"] == *it)
    };
    let id = suites.iter().find(is_wanted).and_then(|suite| suite["id"].as_str());
    let id = id.context("there is no such suite. To make one: weighin suite new TARGET")?;
    client.get(&format!("/v1/suites/{id}")).await
}

fn print(as_json: bool, value: &impl serde::Serialize, text: String) -> anyhow::Result<()> {
    if as_json {
        return terminal::say_json(value);
    }
    say(text);
    Ok(())
}
