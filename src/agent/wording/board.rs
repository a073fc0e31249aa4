//! Estimates, results and what a board has cost.

use itertools::Itertools;

use super::{count, percent, rule_lines, sentence};
use crate::agent::typed::TRIAL_RECORDS;
use crate::agent::{Chart, Reply, Topic};
use crate::boards::{CriterionView, Overview, RuleView};
use crate::domain::{Cost, Forecast, Job, JobState, Purpose, RunNo, Trust, Withheld};

/// Past this, the embedded model is the wrong tool.
const LONG_SECONDS: f64 = 600.0;

pub fn job(board: &Overview, job: &Job) -> Reply {
    let ask = |text: String, yes: &str| {
        Reply::text(text).about(Topic::Job(job.number)).button(yes, format!("start {}", job.number))
    };
    let ask_or_cancel =
        |text| ask(text, "Start").button("Cancel", format!("cancel {}", job.number));
    let estimate = forecast(&job.forecast);
    match (&job.state, job.purpose) {
        (JobState::Running, _) => {
            let view = board.jobs.iter().find(|view| view.job.number == job.number);
            Reply::text(match view.and_then(|view| view.progress.as_ref()) {
                Some(at) => format!("{}: {} of {}.", at.stage, at.done, at.total),
                None => "Starting.".to_owned(),
            })
        }
        (JobState::Paused { cause }, _) => {
            let cause = sentence(cause);
            ask(
                format!("Paused. {cause} What was paid for is kept. Say \"resume\" to go on."),
                "Resume",
            )
        }
        (_, Purpose::Plan { plan }) => ask_or_cancel(format!(
            "Plan {plan} needs the model before I can preview it. {estimate}\nGo ahead?"
        )),
        (_, Purpose::Audit) => {
            ask_or_cancel(format!("{}\nStart?", super::audit_estimate(&job.forecast)))
        }
        (_, Purpose::Run { run }) => {
            let stage = match job.forecast.staged {
                true => "is ready, with the suite as it is now",
                false => "has its answers, which are yet to be judged",
            };
            ask_or_cancel(format!("Run {run} {stage}. {estimate}\nStart?"))
        }
        (_, Purpose::Arrivals) => {
            ask(format!("New records are waiting to be scored. {estimate}\nStart?"), "Start")
        }
        _ if board.version.is_some() && board.judges.iter().any(|judge| judge.labels > 0) => {
            ask(format!("The jury has more records to judge. {estimate}\nStart?"), "Start")
        }
        _ if board.version.is_some() => ask(
            format!("That was a trial. Scoring the rest: {estimate}\nStart, or steer first?"),
            "Start",
        ),
        _ => {
            let found = format!("{}\n{}", board.intake, self::estimate(board, job));
            // A jury starts with a sample anyway.
            if board.jury.is_some() || board.records <= TRIAL_RECORDS as usize * 2 {
                return ask(format!("{found}\nStart?"), "Start");
            }
            ask(format!("{found}\nStart, or try {TRIAL_RECORDS} first?"), "Start")
                .button(format!("Try {TRIAL_RECORDS} first"), "try")
        }
    }
}

pub fn estimate(board: &Overview, job: &Job) -> String {
    let mut lines = vec![format!("Scale {}. {}", board.scale, forecast(&job.forecast))];
    if board.embedded_model && job.forecast.seconds > LONG_SECONDS {
        lines.push(
            "The built-in model is slow. A model server would be faster and better: set \
             OPENAI_BASE_URL or OPENAI_API_KEY."
                .to_owned(),
        );
    }
    lines.join("\n")
}

pub fn started(job: &Job) -> Reply {
    Reply::text(format!("Started. It should take {}.", duration(job.forecast.seconds)))
}

pub fn cancelled(run: Option<RunNo>) -> Reply {
    Reply::text(match run {
        Some(run) => format!("Run {run} is cancelled. Say \"run\" for a new one."),
        None => "Nothing more will be spent. Say \"start\" when you are ready.".to_owned(),
    })
}

pub fn result(board: &Overview, criteria: &[CriterionView], rules: &[RuleView]) -> Reply {
    let mut reply = standing(board);
    if !criteria.is_empty() {
        reply.text +=
            &format!("\nCriteria: {}", criteria.iter().map(|criterion| &criterion.name).join(", "));
    }
    if !rules.is_empty() {
        reply.text += &format!("\nRules:\n{}", rule_lines(rules).join("\n"));
    }
    reply
}

pub fn standing(board: &Overview) -> Reply {
    let version = board.version.unwrap_or_default();
    let by = if board.models.is_empty() {
        String::new()
    } else {
        format!(" by {}", board.models.join(", "))
    };
    let by = by + &board.rubric.map(|hash| format!(", under rubric {hash}")).unwrap_or_default();
    let used =
        board.distribution.iter().filter(|group| group.count > 0 || board.distribution.len() <= 11);
    let scored = board.distribution.iter().any(|group| group.count > 0);
    let mut lines = vec![match scored {
        true => format!(
            "Scored (v{version}){by}.  {}",
            used.map(|group| format!("{}: {}", group.score, group.count)).join("  ")
        ),
        false => format!("No scores (v{version}){by}."),
    }];
    lines.extend(cautions(board));
    if let Some(agreement) = &board.agreement {
        lines.push(format!(
            "Agreement with your {}: {}.",
            count(agreement.count, "label"),
            percent(agreement.exact)
        ));
    }
    let chart = scored.then(|| Chart::new(&board.scale, None, &board.distribution));
    super::offer_review(board, Reply { chart, ..Reply::lines(lines) })
}

/// What a reader of the scores should know about them.
pub fn cautions(board: &Overview) -> Vec<String> {
    let rest_to_come = board.jobs.iter().any(|view| view.job.purpose == Purpose::Score);
    let unscored = board.unscored.iter().map(|group| {
        let unasked = rest_to_come && group.reason == Withheld::NoEvidence.to_string();
        let reason = if unasked { "the full run is still to come" } else { &group.reason };
        format!("{} unscored: {reason}.", count(group.count, "record"))
    });
    let mut lines = unscored.collect_vec();
    lines.extend(super::jury_cautions(board));
    lines.extend(
        match board.trust {
            Trust::Unchecked | Trust::Confirmed => None,
            Trust::Unconfirmed => Some(
                "Unconfirmed: there are too few comparisons to show that the judge is consistent. \
                 Say \"effort 10\" for more, or label a few records.",
            ),
            Trust::OneSided => Some(
                "The judge nearly always picked the same side, whatever was on it. Try another \
                 model.",
            ),
            Trust::Chance => Some(
                "The judge's verdicts are no more consistent than coin flips. Try a clearer task \
                 or a stronger model.",
            ),
        }
        .map(str::to_owned),
    );
    if board.relative && board.distribution.iter().any(|group| group.count > 0) {
        lines.push(
            "The scores are relative: with no ratings or labels, they only rank the records \
             against each other."
                .to_owned(),
        );
    }
    if let Some(cause) = &board.missing_cause {
        lines.push(format!(
            "{} got no usable answer, and counted for nothing. {}",
            count(board.missing_answers, "call"),
            sentence(cause)
        ));
    }
    lines
}

pub fn spent(cost: Cost) -> Reply {
    let Cost { calls, dollars, .. } = cost;
    let price = dollars.map_or_else(String::new, |dollars| format!(", {}", money(dollars)));
    Reply::text(format!(
        "So far: {}, {}{price}.",
        count(calls, "call"),
        count(cost.tokens(), "token")
    ))
}

pub fn forecast(forecast: &Forecast) -> String {
    let Forecast { models, cost, seconds, notes, .. } = forecast;
    let price = cost
        .dollars
        .filter(|&dollars| dollars > 0.0)
        .map_or_else(String::new, |dollars| format!("{}, ", money(dollars)));
    let estimate = match models.join(" and ") {
        none if none.is_empty() => format!("About {}, with no model calls.", duration(*seconds)),
        models => format!(
            "About {} to {models}, {}, {price}{}.",
            count(cost.calls, "call"),
            count(cost.tokens(), "token"),
            duration(*seconds)
        ),
    };
    [estimate].into_iter().chain(notes.iter().map(sentence)).join("\n")
}

pub(super) fn money(dollars: f64) -> String {
    if dollars > 0.0 && dollars < 0.01 {
        "under $0.01".to_owned()
    } else {
        format!("${dollars:.2}")
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} s", seconds.max(1.0)),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
