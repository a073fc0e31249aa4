//! A jury's judges, its prompt, and what it said of one record.

use itertools::Itertools;

use super::{count, quote};
use crate::agent::Reply;
use crate::boards::{
    ClaimStatus, ClaimView, Deliberation, Explanation, JuryView, Overview, no_jury,
};
use crate::domain::JudgeStanding;

/// The best judges are listed; the `judges` command lists all.
const JUDGES_IN_RESULT: usize = 8;
const CLAIM_CHARS: usize = 200;

pub fn judges(board: &Overview) -> Reply {
    if board.jury.is_none() {
        return super::refusal(&no_jury());
    }
    let mut lines = jury_lines(board, usize::MAX);
    if board.judges.is_empty() {
        lines.push("No judge has rated anything yet.".to_owned());
    }
    lines.extend(board.jury.iter().filter_map(|jury| jury.note.clone()));
    offer_review(board, Reply::lines(lines))
}

pub fn judge_prompt(prompt: &str) -> Reply {
    Reply::text(format!(
        "The judges are told:\n\n{prompt}\n\nTo change it, say \"judge prompt:\" and the whole \
         new text."
    ))
}

pub fn jury_noted(noted: &str, jury: &JuryView) -> String {
    match jury.labels_at_next_trial - jury.labels.min(jury.labels_at_next_trial) {
        _ if !jury.cheapest.is_empty() => format!("{noted} A label wins over the jury."),
        0 => noted.to_owned(),
        more => format!("{noted} {more} more until the judges are tried."),
    }
}

pub fn imported(number: usize, noun: &str) -> Reply {
    Reply::text(format!("Noted {}.", count(number, noun)))
}

/// Adds a button where only people can take a jury board further.
pub(super) fn offer_review(board: &Overview, reply: Reply) -> Reply {
    let wanted = board.jury.is_some() && !board.unscored.is_empty() && board.jobs.is_empty();
    if wanted { reply.button("Label records", "review") } else { reply }
}

pub(super) fn jury_cautions(board: &Overview) -> Vec<String> {
    jury_lines(board, JUDGES_IN_RESULT)
}

fn jury_lines(board: &Overview, most: usize) -> Vec<String> {
    let Some(jury) = board.jury.as_ref().filter(|_| board.version.is_some()) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if board.judges.iter().any(|judge| judge.labels > 0) {
        let JuryView { gate, .. } = jury;
        let kappa = gate.kappa.map(|least| format!(", and κ surely above {least}"));
        lines.push(format!(
            "The gate is macro F1 above {}{}:",
            gate.macro_f1,
            kappa.unwrap_or_default()
        ));
        let merit = |judge: &JudgeStanding| judge.kappa.unwrap_or(-1.0);
        let best_first = board
            .judges
            .iter()
            .sorted_by(|a, b| b.passed.cmp(&a.passed).then(merit(b).total_cmp(&merit(a))));
        lines.extend(best_first.take(most).map(judge_line));
        let unlisted = board.judges.len().saturating_sub(most);
        lines.extend(
            (unlisted > 0).then(|| format!("  and {unlisted} more. Say \"judges\" for all.")),
        );
    }
    let relied_on = board.judges.iter().filter_map(|judge| judge.relied_on.as_ref()).unique();
    lines.extend(relied_on.map(|earlier| {
        format!(
            "It relies on board {earlier}'s labels: the same judges under the same rubric, on \
             other records."
        )
    }));
    let wanted = jury.labels_at_next_trial.saturating_sub(jury.labels);
    lines.extend(match (jury.cheapest.as_slice(), wanted) {
        ([], 0) => None,
        ([], _) => Some(format!(
            "To try the judges, say \"review\" and label {}. Their answers stay hidden until then.",
            count(wanted, if jury.labels == 0 { "random record" } else { "more random record" })
        )),
        // Imported ratings have no price.
        (smallest, _) if board.offline => {
            Some(format!("The smallest set that passes: {}.", smallest.iter().join(", ")))
        }
        (cheapest, _) => {
            Some(format!("The cheapest set that passes: {}.", cheapest.iter().join(", ")))
        }
    });
    lines
}

fn judge_line(judge: &JudgeStanding) -> String {
    let verdict = match (judge.passed, judge.more_labels) {
        (true, _) => "passes".to_owned(),
        (false, Some(more)) => {
            format!("is in doubt; about {} would settle it", count(more, "more label"))
        }
        (false, None) => "fails".to_owned(),
    };
    let labels = count(judge.labels, "label");
    let figures = match (judge.macro_f1, judge.kappa, judge.kappa_lower_bound) {
        (Some(f1), Some(kappa), Some(low)) => {
            format!("F1 {f1:.2}, κ {kappa:.2} (at least {low:.2}) on {labels}")
        }
        _ if judge.labels == 0 => "It has rated no labelled record".to_owned(),
        _ => format!("Its {labels} all give the same score, which tests nothing"),
    };
    format!("  {} {verdict}. {figures}.", judge.name)
}

/// Stands in for the line of ratings.
pub(super) fn deliberation(why: &Explanation, jury: &Deliberation) -> Vec<String> {
    if jury.hidden {
        return vec![
            "What the judges said is hidden until it is labelled, so that it sways nobody."
                .to_owned(),
        ];
    }
    let mut lines = Vec::from_iter(jury.split.then(|| "The vote is split.".to_owned()));
    for rating in &why.ratings {
        let counted =
            if jury.voters.contains(&rating.judge) { "" } else { " (has not passed, so no vote)" };
        let reason =
            rating.reason.as_ref().map(|reason| format!(" {}", quote(reason, 2 * CLAIM_CHARS)));
        lines.push(format!(
            "  {}{counted}: {}{}",
            rating.judge,
            rating.score,
            reason.unwrap_or_default()
        ));
    }
    let claims = jury.claims.iter().filter_map(claim_line).collect_vec();
    lines.extend((!claims.is_empty()).then(|| "Claims:".to_owned()));
    lines.extend(claims);
    lines
}

fn claim_line(claim: &ClaimView) -> Option<String> {
    let status = match claim.status {
        ClaimStatus::Skipped => return None,
        ClaimStatus::Supported => "supported",
        ClaimStatus::Unsupported => "UNSUPPORTED",
        ClaimStatus::Split => "DISPUTED",
        ClaimStatus::Unchecked => "not checked",
    };
    let finding = claim.findings.iter().min_by_key(|finding| finding.supported);
    let reason = finding.filter(|finding| !finding.supported).and_then(|it| it.reason.as_ref());
    let reason = reason.map(|reason| format!(" {reason}")).unwrap_or_default();
    let source = finding.and_then(|it| it.source.as_ref()).map(|name| format!(" ({name})"));
    Some(format!(
        "  {status}: {}{reason}{}",
        quote(&claim.text, CLAIM_CHARS),
        source.unwrap_or_default()
    ))
}
