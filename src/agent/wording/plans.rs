//! Plans, and what became of them.

use itertools::Itertools;

use super::{EXCERPT_CHARS, count, percent, quote, score, sentence};
use crate::agent::{Chart, Reply, Topic};
use crate::boards::{Cause, ChangeView, Effect, PlanView, is_visitor};
use crate::domain::{ActorId, PlanNo, PlanStatus, VersionNo};

pub fn plan(plan: &PlanView) -> Reply {
    let number = plan.number;
    let from =
        if is_visitor(&plan.by) { format!(", from {}", plan.by.name) } else { String::new() };
    let base = if plan.base.0 == 0 { String::new() } else { format!(", on v{}", plan.base) };
    let mut lines = vec![format!("Plan {number}{base}{from}:")];
    lines.extend(
        plan.steps.iter().enumerate().map(|(index, step)| format!("  {}. {step}", index + 1)),
    );
    let whole = plan.rubric.iter().filter(|proposed| proposed.edits.is_empty());
    lines
        .extend(whole.filter_map(|it| it.bundle.open().ok()).flat_map(super::rubric::rubric_lines));
    lines.extend(plan.effect.iter().flat_map(|effect| effect_lines(effect, true)));
    lines.extend(plan.notes.iter().map(sentence));
    lines.extend(plan.effect.as_ref().and_then(agreement_change));
    lines.push(match &plan.status {
        PlanStatus::Gathering => "It has no preview until the model has been asked.".to_owned(),
        PlanStatus::Waiting if plan.stale => {
            "The board has changed since. Approving shows a fresh preview first.".to_owned()
        }
        PlanStatus::Waiting => "Approve, reject, or reply to change it.".to_owned(),
        _ => settled(plan).text,
    });
    let reply = Reply { chart: plan.effect.as_ref().and_then(chart), ..Reply::lines(lines) };
    if plan.status != PlanStatus::Waiting {
        return reply;
    }
    reply
        .about(Topic::Plan(number))
        .button("Approve", format!("approve {number}"))
        .button("Reject", format!("reject {number}"))
}

pub fn settled(plan: &PlanView) -> Reply {
    let number = plan.number;
    let text = match &plan.status {
        PlanStatus::Approved { version, settled_by } if version.0 == 0 => {
            format!("Plan {number} approved by {}. The rubric is locked.", settled_by.name)
        }
        PlanStatus::Approved { version, settled_by } => {
            let agreement = plan
                .effect
                .as_ref()
                .and_then(agreement_change)
                .map_or_else(String::new, |line| line + " ");
            format!(
                "Plan {number} applied as v{version}, approved by {}. {agreement}Say \"undo\" to \
                 go back.",
                settled_by.name
            )
        }
        PlanStatus::Rejected { settled_by } => {
            format!("Plan {number} rejected by {}.", settled_by.name)
        }
        PlanStatus::Replaced { successor } => {
            format!("Plan {number} is replaced by plan {successor}.")
        }
        PlanStatus::Impossible { cause } => {
            format!("Plan {number} cannot be met. {}", sentence(cause))
        }
        PlanStatus::Gathering | PlanStatus::Waiting => format!("Plan {number} is waiting."),
    };
    Reply { closes: Some(Topic::Plan(number)), ..Reply::text(text) }
}

pub fn already_applied(plan: PlanNo, version: VersionNo) -> Reply {
    Reply::text(format!("Plan {plan} is already applied, as v{version}."))
}

pub fn approver_set(who: &ActorId, allowed: bool) -> Reply {
    Reply::text(match (who.as_str().starts_with("token:"), allowed) {
        (true, true) => "That token may now use this board, as far as its role allows.",
        (true, false) => "This board is no longer shared with that token.",
        (false, true) => "They may now approve plans here.",
        (false, false) => "They may no longer approve plans here.",
    })
}

pub(super) fn effect_lines(effect: &Effect, by_cause: bool) -> Vec<String> {
    let total = effect.changes.len();
    let other = total - effect.up - effect.down;
    let ways = [(effect.up, "up"), (effect.down, "down"), (other, "given, withheld or rescaled")];
    let ways = ways
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, way)| format!("{count} {way}"))
        .join(", ");
    let mut lines = vec![match total {
        0 => "No score changes.".to_owned(),
        1 => format!("1 score changes: {ways}."),
        _ => format!("{} change: {ways}.", count(total, "score")),
    }];
    let causes = [
        (Cause::Named, "Named"),
        (Cause::Followed, "Follow from it"),
        (Cause::Displaced, "Displaced by a quota or the distribution"),
    ];
    for (cause, heading) in causes {
        let changes = effect.changes.iter().filter(|change| change.cause == cause).collect_vec();
        if !changes.is_empty() && by_cause {
            lines.push(format!("{heading} ({}):", changes.len()));
        }
        let shown = changes.iter().filter_map(|change| change_line(change)).collect_vec();
        let more = (changes.len() > shown.len())
            .then(|| format!("  and {} more", changes.len() - shown.len()));
        lines.extend(shown.into_iter().chain(more));
    }
    lines
}

pub(super) fn chart(effect: &Effect) -> Option<Chart> {
    let same_scale = effect
        .before
        .iter()
        .map(|group| &group.score)
        .eq(effect.after.iter().map(|group| &group.score));
    (!effect.changes.is_empty())
        .then(|| Chart::new(&effect.scale, same_scale.then_some(&effect.before), &effect.after))
}

pub(super) fn agreement_change(effect: &Effect) -> Option<String> {
    let (before, after) = effect.agreement_before.as_ref().zip(effect.agreement_after.as_ref())?;
    Some(format!(
        "Agreement with your {}: {} → {}.",
        count(after.count, "label"),
        percent(before.exact),
        percent(after.exact)
    ))
}

fn change_line(change: &ChangeView) -> Option<String> {
    let text = quote(change.text.as_ref()?, EXCERPT_CHARS);
    Some(format!(
        "  #{} {}→{} {text}",
        change.id,
        score(change.from.as_ref()),
        score(change.to.as_ref())
    ))
}
