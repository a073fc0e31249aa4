//! Boards that records keep arriving at: alerts, the budget, and taking records away.

use itertools::Itertools;

use super::board::money;
use super::{count, quote, score, sentence};
use crate::agent::upkeep::Upkeep;
use crate::agent::{Reply, Topic, typed};
use crate::boards::{Budget, ENOUGH_TO_LEARN, Overview, StepView, Watching};
use crate::domain::{Alert, Awaited, Cap, JobNo, RecordId, Records, StepNo, Watch, WatchNo};

const ALERTS_IN_FULL: usize = 10;
const ALERT_TEXT_CHARS: usize = 200;

pub fn empty_board(board: &Overview) -> Reply {
    let Overview { id, scale, task, intake, .. } = board;
    Reply::lines([
        format!("Board {id} is ready, with no records yet. Scale {scale}. Task: {task}"),
        intake.lines().skip(1).map(|line| format!("{line}\n")).collect::<String>()
            + &format!(
                "Send a file with \"add\", or have a system post to /v1/boards/{id}/records \
                 (\"allow token:NAME\" lets its token in)."
            ),
        format!(
            "Each record is scored as it comes. Once there are {ENOUGH_TO_LEARN}, I will propose \
             comparing them with each other."
        ),
        "\"watch CONDITION\" posts matches here, and \"budget\" shows what may be spent each day."
            .to_owned(),
    ])
}

pub fn watching(Watching { watch, matching }: &Watching) -> Reply {
    let calling = watch.mention.iter().map(|mention| format!(" and mention {mention}")).join("");
    let mut lines = vec![format!(
        "Watch {}: I will post each new record with {} here once{calling}. I will also say when a \
         record cannot be scored, the model is down or the budget has run out.",
        watch.number, watch.condition
    )];
    if *matching > 0 {
        let already = count(*matching, "record");
        lines.push(format!("Matching already: {already} (\"list where {}\").", watch.condition));
    }
    Reply::lines(lines)
}

pub fn watches(watches: &[Watch]) -> Reply {
    if watches.is_empty() {
        return Reply::text("Nothing is being watched. Say, for example, \"watch score >= 4\".");
    }
    Reply::lines(watches.iter().map(|Watch { number, condition, mention, by }| {
        let calling = mention.iter().map(|mention| format!(", mentioning {mention}")).join("");
        format!("Watch {number}: {condition}{calling} ({})", by.name)
    }))
}

pub fn matched(watch: &Watch, alerts: &[Alert], more: usize, records: &Records) -> Option<Reply> {
    let heading = format!("Watch {} ({})", watch.number, watch.condition);
    let reply = listed(&heading, alerts, more, records, |alert| {
        (format!("scores {}", score(alert.score.as_ref())), alert.reason.clone())
    })?;
    Some(Reply { mention: watch.mention.clone(), ..reply })
}

pub fn withheld(alerts: &[Alert], more: usize, records: &Records) -> Option<Reply> {
    listed("Not scored, so please look yourself", alerts, more, records, |alert| {
        ("has no score".to_owned(), sentence(&alert.reason))
    })
}

pub fn unwatched(watch: WatchNo) -> Reply {
    Reply::text(format!("Watch {watch} has ended."))
}

pub fn watch_ended(watch: WatchNo, cause: &str) -> Reply {
    let cause = sentence(cause);
    Reply::text(format!("Watch {watch} has ended, as it no longer fits the board. {cause}"))
}

pub fn on_hold(job: JobNo, until: Awaited, cause: &str, waiting: u32) -> Reply {
    let way_on = match until {
        Awaited::Model => "I will keep trying, and say when the model is back.",
        Awaited::Budget => {
            "They go ahead when the day changes (00:00 UTC), or once you raise it, as in \"budget \
             $5\"."
        }
    };
    let (cause, waiting) = (sentence(cause), count(waiting, "record"));
    Reply::text(format!("New records are not being scored. {cause} Waiting: {waiting}. {way_on}"))
        .about(Topic::Job(job))
        .button("Score them now", format!("start {job}"))
}

pub fn resumed(job: JobNo, after: Awaited) -> Reply {
    let cause = match after {
        Awaited::Model => "The model is back",
        Awaited::Budget => "There is budget again",
    };
    Reply {
        closes: Some(Topic::Job(job)),
        ..Reply::text(format!("{cause}, and new records are being scored."))
    }
}

pub fn refit_due(arrivals: usize, broken: &[StepNo], steps: &[StepView], learning: bool) -> Reply {
    let arrivals = count(arrivals, "record");
    let broken = steps.iter().filter(|step| broken.contains(&step.number));
    let broken = broken.map(|step| format!("action {} ({})", step.number, step.text)).join(" or ");
    let cause = match (broken.is_empty(), learning) {
        (false, _) => format!(
            "With {arrivals} more, the scores no longer meet {broken}. A refit would rebalance them."
        ),
        (_, true) => format!(
            "{arrivals} have come, enough to compare them and learn the criteria. That takes a refit."
        ),
        _ => {
            format!("{arrivals} have come since the last fit, so a refit would score them better.")
        }
    };
    Reply::text(format!("{cause} No score moves unless it is approved."))
}

pub fn budget(budget: &Budget) -> Reply {
    let spent = budget.spent_today;
    let price = spent.dollars.iter().map(|&dollars| format!(", {}", money(dollars))).join("");
    let whose = if budget.own { "" } else { " (the default; a large batch still asks first)" };
    let mut lines = vec![format!(
        "Daily budget: {}{whose}. Spent today: {}{price}.",
        budget.daily,
        count(spent.tokens(), "token")
    )];
    let waiting = count(budget.waiting, "record");
    lines.extend((budget.waiting > 0).then(|| format!("Still to be scored: {waiting}.")));
    Reply::lines(lines)
}

pub fn archived(records: usize) -> Reply {
    Reply::text(format!("Archived {}. No other score has moved.", count(records, "record")))
}

pub fn erased(records: usize) -> Reply {
    Reply::text(format!(
        "Erased {}, with the evidence, labels and cached answers. No other score has moved. \
         Messages and files already posted here are not mine to take back.",
        count(records, "record")
    ))
}

pub fn board_erased() -> Reply {
    Reply::text(
        "The board is erased, with all that was stored about it. Send a file to start another.",
    )
}

/// Asks for the typed command that does it.
pub fn confirm(upkeep: &Upkeep) -> Reply {
    let ids = |records: &[RecordId]| records.iter().map(|id| typed::quoted(id.as_str())).join(" ");
    let named = |records: &[RecordId]| records.iter().map(|id| format!("#{id}")).join(", ");
    let (question, command) = match upkeep {
        Upkeep::Watch { condition, mention } => {
            let calling = mention.iter().map(|mention| format!(" and mention {mention}")).join("");
            (
                format!("Post each new record with {condition} here{calling}?"),
                format!("watch where {condition}{calling}"),
            )
        }
        Upkeep::Unwatch { number } => {
            let number = number.unwrap_or_default();
            (format!("End watch {number}?"), format!("unwatch {number}"))
        }
        &Upkeep::SetBudget { dollars, tokens } => {
            let amounts =
                [dollars.map(|it| format!("${it}")), tokens.map(|it| format!("{it} tokens"))];
            (
                format!("Spend up to {} a day without asking?", Cap { tokens, dollars }),
                format!("budget {}", amounts.iter().flatten().join(" and ")),
            )
        }
        Upkeep::Archive { records } => {
            (format!("Archive {}?", named(records)), format!("archive {}", ids(records)))
        }
        Upkeep::Erase { records } => (
            format!("Erase {}, with all that is stored about it?", named(records)),
            format!("erase {} for good", ids(records)),
        ),
        Upkeep::EraseBoard {} => (
            "Erase this board, with its records, evidence, labels and history?".to_owned(),
            "erase board for good".to_owned(),
        ),
        Upkeep::ShowWatches {} => ("List the watches?".to_owned(), "watches".to_owned()),
        Upkeep::ShowBudget {} => ("Show the budget?".to_owned(), "budget".to_owned()),
    };
    if upkeep.is_erasure() {
        let text = format!("{question} That cannot be undone. To go ahead, say: {command}");
        return Reply::text(text).button("Erase", command);
    }
    Reply::text(question).button("Yes", command)
}

/// `None` if every record has gone since. `words` gives how one stands, and why.
fn listed(
    heading: &str,
    alerts: &[Alert],
    more: usize,
    records: &Records,
    words: impl Fn(&Alert) -> (String, String),
) -> Option<Reply> {
    let live = alerts.iter().filter_map(|alert| Some((alert, records.find(&alert.id)?)));
    let live = live.collect_vec();
    let (first, _) = live.first()?;
    let (full, brief) = live.split_at(live.len().min(ALERTS_IN_FULL));
    let mut lines = vec![format!("{heading}:")];
    for &(alert, row) in full {
        let (standing, reason) = words(alert);
        let text = quote(records.text_of(row).map_or("", |text| &text.body), ALERT_TEXT_CHARS);
        lines.extend([format!("#{} {standing}: {text}", alert.id), format!("  {reason}")]);
    }
    if !brief.is_empty() {
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        let ids = brief.iter().map(|(alert, _)| format!("#{}", alert.id)).join(", ");
        lines.push(format!("Also {ids}{rest}."));
    }
    let topic = (live.len() == 1).then(|| Topic::Record(first.id.clone()));
    Some(Reply { topic, ..Reply::lines(lines) })
}
