//! Typed commands about a board's rubric.

use super::words::Words;
use crate::agent::command::Request;
use crate::domain::{EvidenceType, RubricEdit, parse_number};

pub fn parse(words: Words) -> Option<Request> {
    let bare = [
        ("rubric", Request::ShowRubric {}),
        ("rubric export|export rubric", Request::ExportRubric {}),
        ("rubric draft|draft rubric|draft a rubric", Request::DraftRubric {}),
        ("rubric review|review items", Request::ShowUngrounded {}),
        ("audit", Request::Audit {}),
    ];
    if let Some((_, request)) = bare.into_iter().find(|(names, _)| words.is(names)) {
        return Some(request);
    }
    // A definition may hold a semicolon, so only one that "rubric" follows starts another edit.
    let (mut edits, mut rest) = (Vec::new(), words.after("rubric")?);
    while let Some((first, others)) = rest.around("; rubric") {
        edits.push(edit(first)?);
        rest = others;
    }
    edits.push(edit(rest)?);
    Some(Request::EditRubric { edits })
}

fn edit(words: Words) -> Option<RubricEdit> {
    let (head, body) = words.around(":").map_or((words, None), |(head, body)| (head, body.owned()));
    Some(if let Some(rest) = head.after("add") {
        let (name, to) = rest.around("to")?;
        RubricEdit::AddItem {
            to: to.owned()?,
            name: name.owned()?,
            definition: body?,
            evidence: None,
        }
    } else if let Some(name) = head.after("change") {
        RubricEdit::ChangeItem { name: name.owned()?, definition: Some(body?), evidence: None }
    } else if let Some((name, score)) = head.after("anchor").and_then(Words::last) {
        RubricEdit::SetAnchor { name: name.owned()?, score: score.into(), description: body? }
    } else if let Some((name, kind)) = words.after("evidence").and_then(Words::last) {
        let named = |it: &EvidenceType| it.to_string().eq_ignore_ascii_case(kind);
        let evidence = Some(EvidenceType::ALL.into_iter().find(named)?);
        RubricEdit::ChangeItem { name: name.owned()?, definition: None, evidence }
    } else if let Some((name, weight)) = words.after("weigh").and_then(Words::last) {
        RubricEdit::Weigh { name: name.owned()?, weight: parse_number(weight)? }
    } else if let Some((name, to)) = words.after("rename").and_then(|rest| rest.around("to")) {
        RubricEdit::Rename { name: name.owned()?, to: to.owned()? }
    } else if let Some((min, max)) = words.after("quotes").and_then(|rest| rest.around("to")) {
        RubricEdit::SetQuotes { min_words: min.number()?, max_words: max.number()? }
    } else {
        RubricEdit::Remove { name: words.after("remove")?.owned()? }
    })
}
