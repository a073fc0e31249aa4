//! What a suite holds, and its targets.

use itertools::Itertools;

use super::{count, quote, sentence};
use crate::agent::Reply;
use crate::boards::{RubricResult, SuiteView};
use crate::domain::{JuryRubric, Persona, SuiteQuestion, TargetInfo, TargetReply};

const QUESTIONS_PER_PAGE: usize = 25;
const RAW_CHARS: usize = 1_500;
pub(super) const QUESTION_CHARS: usize = 200;

const HELP: &str = "\
Say what you want in your own words, or type a command. Nothing changes until a plan is approved.

Set up
  Send documents (PDF, DOCX, Markdown, text) for the knowledge base, or a table of questions.
  probe [QUESTION]     targets     target NAME     remove document NAME
  generate 5 personas     add persona TITLE: BACKGROUND     remove persona TITLE
  generate 20 [brief|detailed] questions [in English, Malay] [about SUBJECT]
  add question: TEXT     reword q3: TEXT     remove questions q3 q4
  add rubric accuracy|empathy|verbosity     add rubric NAME [(rude < flat < warm)]: CRITERION
  prompt for RUBRIC: TEXT     remove rubric NAME
Plans
  approve [2]     reject [2]     plans     drop steps 2 5     step 3: TEXT     also COMMAND
  undo     history     erase suite
Runs
  run [on TARGET]     start [cap $5]     pause     resume     cancel
  results [2]     compare [1 2]     trend     cost
A run's boards
  review     why q3     RUBRIC: COMMAND     run 1 RUBRIC: COMMAND     RUBRIC: help
Look
  suite     personas     questions [page 2]     rubrics
  export questions|personas|replies [run 2] [csv|xlsx|jsonl]";

pub fn suite_help() -> Reply {
    Reply::text(HELP)
}

pub fn suite(suite: &SuiteView) -> Reply {
    let next = if suite.questions.is_empty() && suite.personas.is_empty() {
        "Next: \"probe\" to check the connection, then \"generate personas\", or send a table of \
         questions."
    } else if suite.questions.is_empty() {
        "Next: \"generate questions\", or send a table of them."
    } else if suite.rubrics.is_empty() {
        "Next: \"add rubric empathy\", or \"add rubric NAME: CRITERION\"."
    } else {
        "Say \"run\" to ask and judge them."
    };
    Reply::lines([suite_contents(suite), next.to_owned()])
}

pub fn suite_contents(suite: &SuiteView) -> String {
    let listed = |names: String| if names.is_empty() { "none".to_owned() } else { names };
    [
        format!("Suite {} (v{}) tests {}.", suite.id, suite.version, suite.target),
        format!(
            "Knowledge base: {}.",
            listed(suite.documents.iter().map(|it| &it.name).join(", "))
        ),
        format!("Rubrics: {}.", listed(suite.rubrics.iter().map(JuryRubric::name).join(", "))),
        format!(
            "{}, {}, {}.",
            count(suite.personas.len(), "persona"),
            count(suite.questions.len(), "question"),
            count(suite.latest_run.map_or(0, |run| run.0), "run")
        ),
    ]
    .join("\n")
}

pub fn targets(targets: &[TargetInfo]) -> Reply {
    let line = |TargetInfo { name, purpose, audience }: &TargetInfo| {
        format!("{name}: {} For: {}", sentence(purpose), sentence(audience))
    };
    list(
        targets.iter().map(line),
        "No target is configured. The operator names each in a [targets.NAME] table of the \
         configuration.",
    )
}

pub fn probe(target: &str, reply: &TargetReply) -> Reply {
    let raw = match reply.raw.char_indices().nth(RAW_CHARS) {
        Some((cut, _)) => {
            format!("{}… ({} in all)", &reply.raw[..cut], count(reply.raw.len(), "byte"))
        }
        None => reply.raw.clone(),
    };
    let lines = [
        reply
            .status
            .map(|status| format!("{target} replied {status} in {} ms:\n{raw}", reply.millis)),
        reply
            .answer
            .as_ref()
            .map(|answer| format!("The answer in it: {}", quote(answer, QUESTION_CHARS))),
        reply
            .citations
            .as_ref()
            .map(|cited| format!("Its citations: {}", quote(cited, QUESTION_CHARS))),
        reply.failure.as_ref().map(|cause| format!("No answer from {target}: {cause}.")),
    ];
    Reply::lines(lines.into_iter().flatten())
}

pub fn personas(personas: &[Persona]) -> Reply {
    let line = |persona: &Persona| persona.to_string().split_whitespace().join(" ");
    list(personas.iter().map(line), "There are no personas yet. Say \"generate personas\".")
}

pub fn suite_rubrics(rubrics: &[JuryRubric]) -> Reply {
    let line = |rubric: &JuryRubric| match rubric {
        JuryRubric::Preset(preset) => sentence(preset.criterion()),
        JuryRubric::Custom(own) => {
            let told =
                own.prompt.iter().map(|prompt| format!(" Judges are told: {prompt}")).join("");
            format!("{} ({}): {}{told}", own.name, own.options, sentence(&own.criterion))
        }
    };
    list(rubrics.iter().map(line), "There are no rubrics yet. Say \"add rubric empathy\", for one.")
}

pub fn questions(questions: &[SuiteQuestion], page: usize) -> Reply {
    let pages = questions.len().div_ceil(QUESTIONS_PER_PAGE);
    let page = page.clamp(1, pages.max(1));
    let shown = questions.chunks(QUESTIONS_PER_PAGE).nth(page - 1).unwrap_or_default();
    let more = (page < pages)
        .then(|| format!("Page {page} of {pages}. Say \"questions page {}\".", page + 1));
    list(
        shown.iter().map(question_line).chain(more),
        "There are no questions yet. Say \"generate questions\", or send a table of them.",
    )
}

pub fn confirm_suite_erasure() -> Reply {
    let command = "erase suite for good";
    let question = "Erase this suite, with its runs and their boards? That cannot be undone.";
    Reply::text(format!("{question} To go ahead, say: {command}")).button("Erase", command)
}

pub fn which_rubric(results: &[RubricResult], text: &str) -> Reply {
    let ways =
        results.iter().map(|result| quote(&format!("{}: {text}", result.rubric), QUESTION_CHARS));
    Reply::text(format!("For which rubric? Say {}.", ways.format(" or ")))
}

pub(super) fn question_line(question: &SuiteQuestion) -> String {
    let line =
        format!("#{} {} {}", question.id, quote(&question.text, QUESTION_CHARS), question.traits);
    line.split_whitespace().join(" ")
}

fn list(lines: impl Iterator<Item = String>, if_none: &str) -> Reply {
    Some(Reply::lines(lines)).filter(|reply| !reply.text.is_empty()).unwrap_or(Reply::text(if_none))
}
