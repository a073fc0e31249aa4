//! Rules, criteria and what each score means.

use super::records::record_line;
use super::{count, percent};
use crate::agent::Reply;
use crate::boards::{CriterionView, PointsView, RuleView, ScoreGroup, ScoresPage};
use crate::domain::CriterionKind;

const NO_CRITERIA: &str = "There are no criteria. Add one with \"add criterion NAME: DEFINITION\".";

pub fn rules(rules: &[RuleView]) -> Reply {
    if rules.is_empty() {
        return Reply::text("There are no rules, because no record has a score.");
    }
    let heading = "Rules, with how many of the records they match have their score:".to_owned();
    Reply::lines([heading].into_iter().chain(rule_lines(rules)))
}

pub fn rule_with_records(rule: &RuleView, page: &ScoresPage) -> Reply {
    let heading = format!(
        "{}. It matches {}, {} with its score.",
        rule_name(rule),
        count(rule.matches, "record"),
        rule.agreeing
    );
    let more = (page.total > page.scores.len())
        .then(|| format!("  and {} more", page.total - page.scores.len()));
    Reply::lines([heading].into_iter().chain(page.scores.iter().map(record_line)).chain(more))
}

pub fn points(points: &PointsView) -> Reply {
    if points.terms.is_empty() {
        return Reply::text(NO_CRITERIA);
    }
    let terms = points.terms.iter().map(|term| {
        format!(
            "  {:+.1} {} {}",
            term.points,
            if term.graded { "for each point of" } else { "if" },
            term.criterion
        )
    });
    let fit = format!("Rounded, that gives the score of {} of the records.", percent(points.exact));
    Reply::lines(
        [format!("Start at {:.1}, then:", points.base)].into_iter().chain(terms).chain([fit]),
    )
}

pub fn criteria(criteria: &[CriterionView]) -> Reply {
    if criteria.is_empty() {
        return Reply::text(NO_CRITERIA);
    }
    Reply::lines(criteria.iter().map(criterion_line))
}

pub fn criterion(criterion: &CriterionView) -> Reply {
    let spread = criterion.spread.iter().filter(|group| group.measured > 0).map(|group| {
        match criterion.kind {
            CriterionKind::Boolean => format!(
                "  score {}: true for {:.0} of {}",
                group.score,
                group.mean * group.measured as f64,
                group.measured
            ),
            CriterionKind::Integer { .. } | CriterionKind::Halves { .. } => format!(
                "  score {}: {:.1} on average, over {}",
                group.score, group.mean, group.measured
            ),
        }
    });
    Reply::lines([criterion_line(criterion)].into_iter().chain(spread))
}

pub fn descriptions(groups: &[ScoreGroup]) -> Reply {
    let mut lines = Vec::new();
    for group in groups {
        lines.push(format!(
            "Score {} ({}): {}",
            group.score,
            count(group.count, "record"),
            group.description.as_deref().unwrap_or_default()
        ));
        lines.extend(
            rule_lines(&group.rules)
                .into_iter()
                .filter(|_| groups.len() == 1 || group.description.is_none()),
        );
        lines.extend(
            group
                .step_up
                .iter()
                .map(|step| format!("  What lifts it above the next score down: {step}")),
        );
    }
    if lines.is_empty() { Reply::text("No record has that score.") } else { Reply::lines(lines) }
}

pub(super) fn rule_lines(rules: &[RuleView]) -> Vec<String> {
    rules
        .iter()
        .map(|rule| {
            let mark = rule.number.map_or_else(|| "-".to_owned(), |number| format!("{number}."));
            format!("  {mark} Score {} ({} of {})", rule.text, rule.agreeing, rule.matches)
        })
        .collect()
}

pub(super) fn rule_name(rule: &RuleView) -> String {
    format!("Rule {}: score {}", rule.number.unwrap_or_default(), rule.text)
}

fn criterion_line(criterion: &CriterionView) -> String {
    let range = match criterion.kind {
        CriterionKind::Boolean => String::new(),
        kind @ (CriterionKind::Integer { min, max } | CriterionKind::Halves { min, max }) => {
            format!(" ({}-{})", kind.number(min), kind.number(max))
        }
    };
    let cited = if criterion.citations > 0 {
        format!(" Cited in {}.", count(criterion.citations, "comparison"))
    } else {
        String::new()
    };
    format!("{}{range}: {}{cited}", criterion.name, super::sentence(&criterion.definition))
}
