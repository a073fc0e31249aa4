//! The checklist from the embedded model's logits. It copies badly, so it chooses its evidence
//! from among the record's sentences, and then decides each item in view of that.

use itertools::Itertools;
use serde_json::json;

use super::Job;
use crate::domain::{Citation, EvidenceType, Fact, Presence, RubricFact, TextNo};
use crate::judging::JudgingError;
use crate::judging::round::{Questions, chances};
use crate::model::{Answer, Want};
use crate::scoring::quotes::{Outline, Verifier, verified};

/// Later choices stand in for those that fail the check.
const CHOICES_KEPT: usize = 5;

pub(super) fn citations(job: &Job, texts: &[TextNo]) -> Result<Questions, JudgingError> {
    let (desk, findings) = (job.desk, &job.desk.board.evidence.findings);
    let mut questions = Questions::new();
    for &text in texts {
        let Some(record) = desk.board.records.text(text) else { continue };
        let Outline { paragraphs, sentences } = Outline::of(&record.body);
        let sentences = sentences.iter().zip(1..).unique_by(|(it, _)| &record.body[(*it).clone()]);
        let sentences = sentences.collect_vec();
        let words = |bytes: &std::ops::Range<usize>| record.body[bytes.clone()].to_owned();
        let want = Want::choice(sentences.iter().map(|(it, _)| words(it)));
        let form = desk.form(["rubric/small", "rubric/small_cite"], json!({}), want, 4)?;
        for &(item, key) in &job.items {
            if findings.get(text, key).is_some() || findings.cited(text, key).is_some() {
                continue;
            }
            let citation = |&(sentence, number): &(&std::ops::Range<usize>, usize)| Citation {
                at: match item.evidence {
                    EvidenceType::SpanLevel => {
                        format!("P{}", paragraphs.partition_point(|it| it.start <= sentence.start))
                    }
                    _ => format!("S{number}"),
                },
                words: words(sentence),
            };
            let options = sentences.iter().map(citation).collect_vec();
            let shown = json!({"record": desk.show(text), "definition": item.definition});
            questions.push(form.question(vec![text], shown, move |answer: &Answer| {
                let ranked = chances(answer, options.len())?.into_iter().zip(&options);
                let ranked = ranked.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(CHOICES_KEPT);
                let citations = ranked.map(|(_, citation)| citation.clone()).collect();
                Ok(vec![Fact::Rubric(RubricFact::Cited { text, item: key, citations })])
            }));
        }
    }
    Ok(questions)
}

/// Questions for the items whose evidence is chosen or, `foreseen`, is still to be.
pub(super) fn decisions(
    job: &Job,
    texts: &[TextNo],
    foreseen: bool,
) -> Result<Questions, JudgingError> {
    let (desk, findings) = (job.desk, &job.desk.board.evidence.findings);
    let want = Want::choice(["No", "Yes"]);
    let form = desk.form(["rubric/small", "rubric/small_decide"], json!({}), want, 1)?;
    let mut questions = Questions::new();
    for &text in texts {
        let Some(record) = desk.board.records.text(text) else { continue };
        let mut verifier = Verifier::new(&record.body, job.rubric.quotes, job.items.len());
        findings.of(text).iter().for_each(|finding| verifier.spend(&finding.quotes));
        for &(item, key) in job.items.iter().filter(|(_, key)| findings.get(text, *key).is_none()) {
            let Some(cited) = findings.cited(text, key).or(foreseen.then_some(&[])) else {
                continue;
            };
            let mut quotes = Vec::new();
            for citation in cited {
                if verified(&quotes).count() < verifier.needed(item.evidence) {
                    quotes.push(verifier.check(citation, item.evidence, &quotes));
                }
            }
            verifier.spend(&quotes);
            let passages = verified(&quotes).map(|bytes| &record.body[bytes.clone()]).collect_vec();
            let shown = json!({"record": desk.show(text), "definition": item.definition, "shown": passages});
            // Its one diagnosis is its answer to the statement.
            let by_answer = [
                (Presence::Absent, "The judge thinks that it does not hold."),
                (Presence::Partial, "The judge is torn on whether it holds."),
                (Presence::Clear, "The judge thinks that it holds."),
            ]
            .map(|(claimed, note)| {
                verifier.finding(text, key, item.evidence, claimed, quotes.clone(), note.to_owned())
            });
            questions.push(form.question(vec![text], shown, move |answer: &Answer| {
                let third = (3.0 * chances(answer, 2)?[1]) as usize;
                Ok(vec![Fact::Rubric(RubricFact::Found(by_answer[third.min(2)].clone()))])
            }));
        }
    }
    Ok(questions)
}
