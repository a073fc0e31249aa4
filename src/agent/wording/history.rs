//! Versions, and the actions in force.

use itertools::Itertools;

use super::percent;
use super::plans::{agreement_change, chart, effect_lines};
use crate::agent::Reply;
use crate::boards::{Diff, StepView, VersionView};

pub fn history(versions: &[VersionView]) -> Reply {
    Reply::lines(versions.iter().map(|version| {
        let agreement = version.agreement.as_ref().map_or_else(String::new, |agreement| {
            format!(" (agreement {})", percent(agreement.exact))
        });
        let (at, by) = (version.at.strftime("%Y-%m-%d %H:%M UTC"), &version.approved_by.name);
        format!(
            "v{}, {at}, approved by {by}: {}{agreement}",
            version.number,
            version.steps.iter().join("; ")
        )
    }))
}

pub fn diff(diff: &Diff) -> Reply {
    let mut lines = vec![format!("From v{} to v{}:", diff.from, diff.to)];
    lines.extend(diff.added.iter().map(|step| format!("  + {}", step.text)));
    lines.extend(diff.lifted.iter().map(|step| format!("  − {}", step.text)));
    lines.extend(effect_lines(&diff.effect, false));
    lines.extend(agreement_change(&diff.effect));
    Reply { chart: chart(&diff.effect), ..Reply::lines(lines) }
}

pub fn actions(steps: &[StepView]) -> Reply {
    if steps.is_empty() {
        return Reply::text("No actions are in force.");
    }
    Reply::lines(["Actions in force:".to_owned()].into_iter().chain(steps.iter().map(step_line)))
}

pub(super) fn step_line(step: &StepView) -> String {
    format!("  {}. {} ({})", step.number, step.text, step.by.name)
}
