//! Labelling, and how the scores and the people agree.

use itertools::Itertools;

use super::{EXCERPT_CHARS, count, kappa, percent, quote};
use crate::agent::{Reply, Topic, typed};
use crate::boards::{Agreement, LabelReport, ReviewItem};
use crate::domain::{RecordId, Scale, Score};

const LISTED: usize = 5;
/// A wider scale is labelled by typing.
const MOST_BUTTONS: usize = 11;

pub fn agreement(report: &LabelReport) -> Reply {
    if report.labelled == 0 {
        return Reply::text(
            "There are no labels yet. Say \"review\" to label a few records, or \"label 12 3\".",
        );
    }
    let validated = if report.cross_validated { ", cross-validated" } else { "" };
    let figures = |agreement: &Agreement, kind: &str| {
        let qwk = kappa(agreement);
        let (version, labels, exact) =
            (report.version, count(agreement.count, kind), percent(agreement.exact));
        format!(
            "v{version} against {labels}{validated}: exact match {exact}, MAE {:.2}, QWK {qwk}.",
            agreement.mae
        )
    };
    let mut lines =
        report.agreement.iter().map(|agreement| figures(agreement, "label")).collect_vec();
    lines.extend(
        report.agreement_on_picked.iter().map(|agreement| figures(agreement, "picked label")),
    );
    if report.agreement.is_none() {
        lines.push(
            "No scored record has a label drawn at random, so this says little of the whole \
             board. Say \"review\" to give some."
                .to_owned(),
        );
    }
    let mut section = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.push(format!("{heading}:"));
            lines.extend(items.into_iter().take(LISTED).map(|item| format!("  {item}")));
        }
    };
    let mismatches = report.mismatches.iter().map(|it| {
        format!(
            "#{} scored {}, labelled {} {}",
            it.id,
            it.score,
            it.label,
            quote(&it.text, EXCERPT_CHARS)
        )
    });
    section("Largest mismatches", mismatches.take(LISTED).collect());
    let disputes = report.disputes.iter().map(|it| {
        format!(
            "#{}: {}; counted as {}",
            it.id,
            it.labels
                .iter()
                .map(|label| format!("{} by {}", label.score, label.by.name))
                .join(", "),
            it.counted_as
        )
    });
    section("People disagree on", disputes.collect());
    let markers = report.markers.iter().map(|it| {
        format!("{}: {:+.2} over {}", it.person.name, it.lean, count(it.shared, "shared record"))
    });
    section("Against their colleagues, hardest marker first", markers.collect());
    Reply::lines(lines)
}

pub fn export(report: &LabelReport) -> Reply {
    let here = format!("Here are the scores of v{}.", report.version);
    match differing_labels(report) {
        None => Reply::text(here),
        Some(offer) => {
            Reply::text(format!("{here} {offer}")).button("Apply the labels", "calibrate")
        }
    }
}

pub fn differing_labels(report: &LabelReport) -> Option<String> {
    let records = count(report.differing, "record");
    (report.differing > 0).then(|| {
        format!(
            "For {records}, people's label differs from the score. \"calibrate\" applies the \
             labels."
        )
    })
}

pub fn label_noted(record: &RecordId, score: &Score) -> String {
    format!("Noted: #{record} is a {score}.")
}

pub fn label_changes_nothing(noted: &str) -> Reply {
    Reply::text(format!("{noted} Labels change no score until \"calibrate\" is approved."))
}

pub fn label_settled(record: &RecordId, score: &Score) -> Reply {
    Reply::text(format!("Settled: the label of #{record} is {score}."))
}

/// It never shows the model's score, which would sway the label.
pub fn review(preface: Option<String>, item: Option<&ReviewItem>, scale: &Scale) -> Reply {
    let Some(item) = item else {
        return Reply {
            private: true,
            ..Reply::lines(
                preface.into_iter().chain(["There is nothing left for you to review.".to_owned()]),
            )
        };
    };
    let command = format!("label {}", typed::as_word(item.id.as_str()));
    let context = item.context.iter().map(|context| format!("For: {context}"));
    let ask = format!("Say \"{command} SCORE\", and a note if you like.");
    let lines = preface
        .into_iter()
        .chain([format!("How would you score #{}, on {scale}?", item.id)])
        .chain(context)
        .chain([item.text.to_string()])
        .chain(item.ungrounded.iter().map(|item| format!("No quote settles {item}")))
        .chain([ask]);
    let reply =
        Reply { private: true, ..Reply::lines(lines) }.about(Topic::Record(item.id.clone()));
    let scores =
        scale.levels().filter(|_| scale.width() <= MOST_BUTTONS).map(|level| scale.score(level));
    scores.fold(reply, |reply, score| {
        reply.button(score.to_string(), format!("{command} {}", typed::quoted(&score.to_string())))
    })
}
