//! Lists of records, and why one has its score.

use itertools::Itertools;

use super::history::step_line;
use super::{EXCERPT_CHARS, count, percent, quote, score};
use crate::agent::{Reply, Topic};
use crate::boards::{
    Added, CriterionValue, Explanation, Order, ScoredRecord, ScoresPage, ScoresQuery, Standing,
};

use crate::domain::{Op, Test};

const WHY_TEXT_CHARS: usize = 400;
const COMPARISONS_SHOWN: usize = 4;
const ARRIVALS_SHOWN: usize = 10;

pub fn records(page: &ScoresPage, query: &ScoresQuery) -> Reply {
    let (first, last) = (query.skip as usize + 1, query.skip as usize + page.scores.len());
    let heading = match page.scores.len() {
        0 => return Reply::text("There are no such records."),
        shown if shown == page.total => format!("{}:", count(shown, "record")),
        _ => format!("Records {first} to {last} of {}:", page.total),
    };
    let reply = Reply::lines([heading].into_iter().chain(page.scores.iter().map(record_line)));
    let size = query.limit.unwrap_or(1);
    let again = match (query.order, &query.score, &query.condition) {
        _ if last >= page.total => return reply,
        (Some(Order::Top), None, None) => format!("top {size}"),
        (Some(Order::Bottom), None, None) => format!("bottom {size}"),
        (None, Some(score), None) => format!("list {score}"),
        (None, None, Some(condition)) => format!("list where {condition}"),
        (None, None, None) => "list".to_owned(),
        _ => return reply,
    };
    reply.button("Next", format!("{again} page {}", query.skip / size + 2))
}

pub fn records_at_length(page: &ScoresPage) -> String {
    let line = |record: &ScoredRecord| {
        format!(
            "id {}, score {}: {}",
            record.id,
            score(record.score.as_ref()),
            quote(&record.text, WHY_TEXT_CHARS)
        )
    };
    format!(
        "{} of {}\n{}",
        page.scores.len(),
        count(page.total, "record"),
        page.scores.iter().map(line).join("\n")
    )
}

pub fn added(added: &Added, records: &[ScoredRecord]) -> Reply {
    let lines = records
        .iter()
        .filter(|record| record.score.is_some())
        .take(ARRIVALS_SHOWN)
        .map(record_line);
    let replacing = match added.replaced {
        0 => String::new(),
        replaced => format!(", {replaced} in place of an earlier one with the same id"),
    };
    let heading = format!("Added {}{replacing}.", count(added.ids.len(), "record"));
    Reply::lines([heading].into_iter().chain(added.notes.iter().cloned()).chain(lines))
}

pub fn why(why: &Explanation) -> Reply {
    let record = &why.record;
    let mut lines = vec![match (&record.score, &why.withheld) {
        (Some(score), _) => format!("#{} scores {score}.", record.id),
        (None, reason) => format!(
            "#{} has no score: {}.",
            record.id,
            reason.as_deref().unwrap_or("it is waiting to be scored")
        ),
    }];
    lines.push(quote(&record.text, WHY_TEXT_CHARS));
    if let Some((estimate, confidence)) =
        record.estimate.zip(record.confidence).filter(|_| why.jury.is_none())
    {
        lines.push(format!(
            "The evidence puts it at {estimate:.1}, and gives its score a {} chance.",
            percent(confidence)
        ));
    }
    lines.extend(
        why.rule.iter().map(|rule| {
            format!("{} ({} of {})", super::rule_name(rule), rule.agreeing, rule.matches)
        }),
    );
    lines.extend(why.assessment.iter().flat_map(super::rubric::assessment_lines));
    let traits = why.assessment.iter().flat_map(|it| &it.traits);
    let shown = traits.flat_map(|it| it.items.iter().map(|item| &item.name).chain([&it.name]));
    let values =
        why.values.iter().filter(|it| !shown.clone().contains(&it.criterion)).collect_vec();
    if !values.is_empty() {
        lines.push(format!("Criteria: {}", values.into_iter().map(value).join(", ")));
    }
    if let Some(jury) = &why.jury {
        lines.extend(super::deliberation(why, jury));
    } else if !why.ratings.is_empty() {
        lines.push(format!(
            "Rated {}",
            why.ratings
                .iter()
                .map(|rating| format!("{} by {}", rating.score, rating.judge))
                .join(", ")
        ));
    }
    for (standing, verb) in
        [(Standing::Won, "Won"), (Standing::Lost, "Lost"), (Standing::Tied, "Tied")]
    {
        let bouts = why.comparisons.iter().filter(|bout| bout.result == standing).collect_vec();
        lines.extend(
            (!bouts.is_empty()).then(|| format!("{verb} {}:", count(bouts.len(), "comparison"))),
        );
        for bout in bouts.iter().sorted_by_key(|bout| bout.reason.is_none()).take(COMPARISONS_SHOWN)
        {
            let reason =
                bout.reason.as_ref().map_or_else(String::new, |reason| format!(": {reason}"));
            lines.push(format!(
                "  against #{} (score {}){reason}",
                bout.against,
                score(bout.its_score.as_ref())
            ));
        }
    }
    if !why.actions.is_empty() {
        lines.push("Bound by:".to_owned());
        lines.extend(why.actions.iter().map(step_line));
    }
    if !why.labels.is_empty() {
        lines.push(format!(
            "Labelled {}",
            why.labels
                .iter()
                .map(|label| format!("{} by {}", label.score, label.by.name))
                .join(", ")
        ));
    }
    Reply::lines(lines).about(Topic::Record(record.id.clone()))
}

fn value(CriterionValue { criterion, value }: &CriterionValue) -> Test {
    Test { field: criterion.clone(), op: Op::Equal, value: value.clone() }
}

pub(super) fn record_line(record: &ScoredRecord) -> String {
    format!(
        "  #{}  {}  {}",
        record.id,
        score(record.score.as_ref()),
        quote(&record.text, EXCERPT_CHARS)
    )
}
