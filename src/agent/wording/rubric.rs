//! Rubrics, how a record fared against one, and audits.

use itertools::Itertools;

use super::{count, kappa, percent, quote, score};
use crate::agent::Reply;
use crate::boards::{
    Agreement, Assessment, Audit, Contrast, ItemAssessment, RubricView, Ungrounded,
};
use crate::domain::{Forecast, Rubric};

const QUOTE_CHARS: usize = 240;
const UNGROUNDED_SHOWN: usize = 15;

pub fn rubric(view: &RubricView) -> Reply {
    let heading = match view.plan {
        Some(plan) => format!("Rubric {}, which plan {plan} would lock:", view.hash),
        None => format!("Rubric {} is locked:", view.hash),
    };
    Reply::lines([heading].into_iter().chain(rubric_lines(&view.rubric)))
}

pub(super) fn rubric_lines(rubric: &Rubric) -> Vec<String> {
    let size = format!(
        "{} scored {}, from {}. Quotes are {} to {} words long.",
        count(rubric.traits.len(), "trait"),
        rubric.scale,
        count(rubric.items().count(), "checklist item"),
        rubric.quotes.min_words,
        rubric.quotes.max_words,
    );
    [size].into_iter().chain(rubric.to_string().lines().map(str::to_owned)).collect()
}

pub fn rubric_wanted(found: &str) -> Reply {
    Reply::text(format!(
        "{found}\nSend the rubric as a file, or paste it after \"rubric:\". To score without one, \
         say \"no rubric\"."
    ))
}

pub fn records_wanted() -> Reply {
    Reply::text("I have the rubric. Now send the records to score with it.")
}

pub fn rubric_export(view: &RubricView) -> Reply {
    Reply::text(format!("Rubric {}. Send this file with any records to use it again.", view.hash))
}

pub(super) fn assessment_lines(assessment: &Assessment) -> Vec<String> {
    let mut lines = vec![format!("By rubric {}:", assessment.rubric)];
    for own in &assessment.traits {
        let anchor = own.anchor.as_ref().map(|anchor| format!(": {anchor}")).unwrap_or_default();
        lines.push(format!("{} {}{anchor}", own.name, score(own.score.as_ref())));
        lines.extend(own.items.iter().flat_map(item_lines));
        lines.extend(Some(own.bounds()).filter(|it| !it.is_empty()).map(|it| format!("  {it}")));
    }
    lines
}

fn item_lines(item: &ItemAssessment) -> Vec<String> {
    let word = |decision: i32| ["absent", "partial", "clear"][decision.clamp(0, 2) as usize];
    let remarks = [
        (item.claimed > item.decision)
            .then(|| format!("the judge said {}, but did not show it", word(item.claimed.into()))),
        item.corrected.map(|value| format!("corrected to {}", word(value))),
        item.review.then(|| "to review".to_owned()),
    ];
    let remarks = remarks.into_iter().flatten().map(|remark| format!(" ({remark})")).join("");
    let heading =
        format!("  {}: {}{remarks}. {}", item.name, word(item.decision.into()), item.note);
    let verified = item.quotes.iter().map(|it| format!("    ✓ {}", quote(&it.text, QUOTE_CHARS)));
    let refused = item
        .refused
        .iter()
        .map(|it| format!("    ✗ {}: {}", it.fault, quote(&it.text, QUOTE_CHARS)));
    [heading.trim_end().to_owned()].into_iter().chain(verified).chain(refused).collect()
}

pub fn ungrounded(records: &[Ungrounded]) -> Reply {
    let Some(first) = records.first() else {
        return Reply::text("No checklist item waits for review.");
    };
    let shown = records.iter().take(UNGROUNDED_SHOWN);
    let lines = shown.map(|record| format!("  #{}  {}", record.id, record.items.join(", ")));
    let heading = format!("Items that no quote grounds, on {}:", count(records.len(), "record"));
    let advice = format!(
        "See one with \"why {0}\". Settle it with \"correct {0} {1} = 2\", or label the record.",
        first.id, first.items[0]
    );
    Reply::lines([heading].into_iter().chain(lines).chain([advice]))
}

pub fn audit(audit: &Audit) -> Reply {
    let rubric = audit.rubric.map(|hash| format!(", rubric {hash}")).unwrap_or_default();
    let mut lines = vec![format!("Audit of v{}{rubric}, before any steering.", audit.version)];
    lines.push(match &audit.held_out {
        Some(held_out) => {
            let unused = if audit.calibrated { "" } else { " Say \"calibrate\" to use it." };
            let labels = count(held_out.count, "label");
            format!("Calibrated, on {labels} held out: {}.{unused}", figures(held_out))
        }
        None => "There are no random labels to test the scores on. Say \"review\" to give some."
            .to_owned(),
    });
    if let Some(evidence) = &audit.evidence {
        let refused = evidence.refused.iter().map(|(fault, count)| format!("; {count} {fault}"));
        lines.push(format!(
            "Evidence: {} of {} verified ({}){}. {} of {} lowered.",
            evidence.verified,
            count(evidence.quotes, "quote"),
            percent(evidence.verified as f64 / evidence.quotes.max(1) as f64),
            refused.format(""),
            evidence.lowered,
            count(evidence.decisions, "decision"),
        ));
    }
    let (known, unknown): (Vec<_>, Vec<_>) =
        audit.by_labels.iter().partition(|it| it.agreement.is_some());
    lines.extend(known.iter().filter_map(|it| {
        Some(format!("With {} labels: {}.", it.labels, figures(it.agreement.as_ref()?)))
    }));
    if !unknown.is_empty() {
        let sizes = unknown.iter().map(|it| it.labels).join(", ");
        lines.push(format!("There are too few labels to try {sizes}."));
    }
    let unasked = audit.rubric.map(|_| match audit.estimate {
        Some(_) => "needs the model",
        None => "the model gave no usable answer",
    });
    for (name, found, otherwise) in [
        ("Without calibration", &audit.without_calibration, None),
        ("Without checking quotes", &audit.without_verification, None),
        ("Without locking", &audit.without_locking, unasked),
        ("Rubric reversed", &audit.reversed, unasked),
        ("Rubric paraphrased", &audit.paraphrased, unasked),
    ] {
        let told = found.as_ref().map(contrast).or(otherwise.map(str::to_owned));
        lines.extend(told.map(|told| format!("{name}: {told}.")));
    }
    Reply::lines(lines)
}

pub fn audit_estimate(estimate: &Forecast) -> String {
    format!(
        "The rest of the audit judges a sample again: with no checklist, and with the rubric \
         reversed and paraphrased. {}",
        super::board::forecast(estimate)
    )
}

fn contrast(contrast: &Contrast) -> String {
    let kappas = contrast.baseline.as_ref().zip(contrast.agreement.as_ref());
    let kappas = kappas.map(|(whole, own)| format!("QWK {} → {}; ", kappa(whole), kappa(own)));
    format!(
        "{}{} of {} move, a mean shift of {:.2}",
        kappas.unwrap_or_default(),
        percent(contrast.changed),
        count(contrast.records, "score"),
        contrast.shift
    )
}

fn figures(agreement: &Agreement) -> String {
    format!(
        "QWK {}, exact {}, MAE {:.2}",
        kappa(agreement),
        percent(agreement.exact),
        agreement.mae
    )
}
