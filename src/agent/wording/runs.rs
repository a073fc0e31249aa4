//! How a suite's runs came out, and how they compare.

use itertools::Itertools;

use super::suites::{QUESTION_CHARS, question_line};
use super::{count, percent, quote, sentence};
use crate::agent::{Chart, Reply};
use crate::boards::{
    PassRate, RubricComparison, RubricResult, RunComparison, RunStatus, RunView, Slice, Tally,
};
use crate::domain::Unanswered;
use crate::report::TrendPoint;

const IDS_NAMED: usize = 15;
const ANSWERS_SHOWN: usize = 5;
/// Below this chance, a change is said to be more than luck.
const UNLIKELY: f64 = 0.05;

pub fn run(run: &RunView) -> Reply {
    let state = match run.status {
        RunStatus::Waiting => ", waiting for a yes",
        RunStatus::Running => ", still running",
        RunStatus::Paused => ", paused",
        RunStatus::Cancelled => ", cancelled",
        RunStatus::Finished => "",
    };
    let questions = count(run.questions, "question");
    let mut lines = vec![format!("Run {} of {}{state}: {questions}.", run.number, run.target.name)];
    lines.extend(unanswered("Unanswered, and so not judged", &run.unanswered));
    lines.extend(run.rubrics.iter().flat_map(rubric_lines));
    let withheld =
        run.rubrics.iter().filter(|it| it.tally.withheld > 0 && run.status == RunStatus::Finished);
    let withheld = withheld.collect_vec();
    if let Some(first) = withheld.first() {
        lines.push(format!(
            "Withheld answers are not counted as failures. To label some, say \"run {} {}: review\".",
            run.number, first.rubric
        ));
    }
    withheld.iter().fold(Reply::lines(lines), |reply, result| {
        reply.button(format!("Review {}", result.rubric), format!("{}: review", result.board))
    })
}

/// A comparison is worth telling unasked only once both runs have scores.
pub fn run_finished(view: &RunView, since_last: Option<&RunComparison>) -> Reply {
    let mut reply = run(view);
    let telling = |it: &&RunComparison| {
        !it.no_longer_answered.is_empty() || it.rubrics.iter().any(|rubric| rubric.paired > 0)
    };
    if let Some(compared) = since_last.filter(telling) {
        reply.text += &format!("\n\n{}", comparison(compared).text);
    }
    reply
}

pub fn comparison(comparison: &RunComparison) -> Reply {
    let RunComparison { from, to, rubrics, no_longer_answered, notes } = comparison;
    let mut lines = vec![format!("Run {from} → run {to}:")];
    lines.extend(unanswered("No longer answered", no_longer_answered));
    lines.extend(rubrics.iter().flat_map(change_lines));
    lines.extend(rubrics.is_empty().then(|| "They have no rubric in common.".to_owned()));
    Reply::lines(lines.into_iter().chain(notes.iter().map(sentence)))
}

/// A reply, with its chart, for each rubric.
pub fn trends(runs: &[RunView]) -> Vec<Reply> {
    let results =
        || runs.iter().flat_map(|run| run.rubrics.iter().map(move |result| (run, result)));
    let trend = |rubric: &String| {
        let own = results().filter(|(_, result)| result.rubric == *rubric).collect_vec();
        let lines = own.iter().map(|(run, result)| {
            format!("  Run {} of {}: {}", run.number, run.target.name, tally(&result.tally))
        });
        let points = own.iter().filter_map(|(run, result)| {
            let PassRate { rate, low, high } = result.tally.pass_rate?;
            Some(TrendPoint { label: format!("Run {}", run.number), rate, low, high })
        });
        let points = Some(points.collect_vec()).filter(|points| !points.is_empty());
        let chart = points.map(|points| Chart::Trend { rubric: rubric.clone(), points });
        Reply { chart, ..Reply::lines([format!("{rubric}:")].into_iter().chain(lines)) }
    };
    let replies = results().map(|(_, result)| &result.rubric).unique().map(trend).collect_vec();
    if replies.is_empty() { vec![Reply::text("No run has been judged yet.")] } else { replies }
}

fn rubric_lines(result: &RubricResult) -> Vec<String> {
    let because = result.withheld_because.iter().map(|reason| format!(": {reason}")).join("");
    let mut lines = vec![format!("{}: {}{because}.", result.rubric, tally(&result.tally))];
    if result.failures.is_empty() {
        return lines;
    }
    lines.push(format!("  Failed: {}", ids(result.failures.iter())));
    let slices = [
        ("persona", &result.by_persona),
        ("type", &result.by_type),
        ("scope", &result.by_scope),
        ("language", &result.by_language),
    ];
    let share = |Slice { name, tally }: &Slice| {
        format!(
            "{} {}/{}",
            name.split_whitespace().join(" "),
            tally.failed,
            tally.passed + tally.failed
        )
    };
    let varied = slices.iter().filter(|(_, slices)| slices.len() > 1);
    lines.extend(varied.map(|(by, slices)| {
        format!("  Failures by {by}: {}", slices.iter().take(IDS_NAMED).map(share).join(", "))
    }));
    lines
}

fn change_lines(change: &RubricComparison) -> Vec<String> {
    let RubricComparison { rubric, before, after, paired, worse, better, p_value } = change;
    let verdict = match (worse.len(), better.len()) {
        _ if *paired == 0 => "No question has a score in both.".to_owned(),
        (0, 0) => format!("None of {} changed.", count(*paired, "answer")),
        (worse, better) => format!(
            "Of {}, {worse} got worse and {better} better, which {} (p {}).",
            count(*paired, "answer"),
            if *p_value < UNLIKELY { "is more than luck" } else { "could be luck" },
            if *p_value < 0.001 { "< 0.001".to_owned() } else { format!("= {p_value:.3}") },
        ),
    };
    let mut lines = vec![format!("{rubric}: {} → {}. {verdict}", rate(before), rate(after))];
    for answer in worse.iter().take(ANSWERS_SHOWN) {
        lines.push(format!("  Worse: {}", question_line(&answer.question)));
        lines.push(format!("    was {}", quote(&answer.before, QUESTION_CHARS)));
        lines.push(format!("    now {}", quote(&answer.after, QUESTION_CHARS)));
    }
    if let Some(rest) = worse.get(ANSWERS_SHOWN..).filter(|rest| !rest.is_empty()) {
        lines.push(format!("  Also worse: {}", ids(rest.iter().map(|answer| &answer.question.id))));
    }
    lines
}

fn tally(tally: &Tally) -> String {
    let Tally { passed, failed, withheld, pass_rate } = tally;
    let scored =
        pass_rate.map(|_| format!("{passed} of {} pass, {}", passed + failed, rate(tally)));
    let withheld = (*withheld > 0 || scored.is_none()).then(|| format!("{withheld} withheld"));
    scored.into_iter().chain(withheld).join("; ")
}

/// With its 95% interval.
fn rate(tally: &Tally) -> String {
    tally.pass_rate.map_or("no scores".to_owned(), |PassRate { rate, low, high }| {
        format!("{} ({:.0}-{})", percent(rate), low * 100.0, percent(high))
    })
}

fn unanswered(heading: &str, questions: &[Unanswered]) -> Vec<String> {
    let line = |cause: &String| {
        let having =
            questions.iter().filter(|it| it.cause == *cause).map(|it| &it.id).collect_vec();
        format!("{heading}: {}, because {cause}.", ids(having.into_iter()))
    };
    questions.iter().map(|question| &question.cause).unique().map(line).collect()
}

fn ids(all: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    let more = all.len().saturating_sub(IDS_NAMED);
    let named = all.take(IDS_NAMED).map(|id| format!("#{id}")).join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}
