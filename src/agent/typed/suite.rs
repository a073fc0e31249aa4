//! Typed commands for suites. Whatever is not exactly one is left for a board or the model.

use super::words::{self, Words};
use crate::agent::suite::{SuiteCommand, SuiteRequest};
use crate::boards::{Revision, SuiteTable};
use crate::domain::*;

/// What can be asked before a conversation has a board.
#[derive(Debug, PartialEq)]
pub enum Opening {
    Targets,
    Probe(String),
    Suite(String),
}

pub fn opening(message: &str, targets: &[TargetInfo], with_files: bool) -> Option<Opening> {
    let line = message.trim().trim_end_matches(['.', '!', '?']);
    let list = words::split(line);
    let words = Words::new(line, &list).skipping("please|can you|let's");
    if words.skipping("show|list").is("targets") {
        return Some(Opening::Targets);
    } else if let Some(rest) = words.after("probe") {
        return Some(Opening::Probe(rest.only()?.to_owned()));
    }
    let suite =
        words.skipping("make|create|start|set up").skipping("a").skipping("new").skipping("test");
    let rest = suite.after("suite").or(words.after("test|evaluate"))?;
    let named = targets
        .iter()
        .find(|target| rest.list.iter().any(|word| same_name(word.text, &target.name)));
    // "Evaluate these helpdesk replies", beside a file, asks for scores.
    let first = rest.skipping("for").skipping("the|our|my").first().map(|(word, _)| word);
    match (named, targets) {
        (Some(target), _)
            if !with_files || first.is_some_and(|word| same_name(word, &target.name)) =>
        {
            Some(Opening::Suite(target.name.clone()))
        }
        _ if with_files && suite.after("suite").is_none() => None,
        (_, [only]) if rest.is_empty() => Some(Opening::Suite(only.name.clone())),
        _ if rest.is_empty() => Some(Opening::Targets),
        _ => rest.skipping("for").only().map(|name| Opening::Suite(name.to_owned())),
    }
}

pub fn parse(message: &str, targets: &[TargetInfo]) -> Option<SuiteCommand> {
    let (line, bare) = (message.trim(), message.trim().trim_end_matches(['.', '!', '?']));
    let (exact, loose) = (words::split(line), words::split(bare));
    let (exact, loose) = (Words::new(line, &exact), Words::new(bare, &loose));
    let edit = |exact, loose| worded_edit(exact).or_else(|| edit(loose));
    if loose.is("help|commands") || loose.is_empty() {
        return Some(SuiteCommand::Help);
    } else if loose.is("erase suite for good|erase suite") {
        return Some(SuiteCommand::Erase { confirmed: !loose.is("erase suite") });
    } else if let Some((exact, loose)) = exact.after("also").zip(loose.after("also")) {
        let add = vec![edit(exact, loose)?];
        return Some(SuiteCommand::Revise(None, Revision { add, ..Revision::default() }));
    }
    reworded_step(exact)
        .or_else(|| edit(exact, loose).map(|edit| SuiteCommand::Propose(vec![edit])))
        .or_else(|| probe(exact).or_else(|| request(loose, targets)).map(SuiteCommand::Request))
}

fn probe(words: Words) -> Option<SuiteRequest> {
    Some(SuiteRequest::Probe { question: words.after("probe")?.skipping(":").owned() })
}

fn request(words: Words, targets: &[TargetInfo]) -> Option<SuiteRequest> {
    let words = words.skipping("show|list");
    let bare = [
        ("suite|status|documents|knowledge", SuiteRequest::ShowSuite {}),
        ("targets", SuiteRequest::ShowTargets {}),
        ("personas", SuiteRequest::ShowPersonas {}),
        ("rubrics", SuiteRequest::ShowRubrics {}),
        ("cost", SuiteRequest::ShowCost {}),
        ("runs|trend|chart", SuiteRequest::ShowTrend {}),
        ("run it|run again|run the suite|run", SuiteRequest::EstimateRun { target: None }),
    ];
    if let Some((_, request)) = bare.into_iter().find(|(names, _)| words.is(names)) {
        Some(request)
    } else if let Some(rest) = words.after("questions") {
        Some(SuiteRequest::ShowQuestions { page: rest.skipping("page").optional_number()? })
    } else if let Some(rest) = words.after("results|failures|scores") {
        Some(SuiteRequest::ShowResults { run: rest.skipping("run").optional_number()?.map(RunNo) })
    } else if let Some(rest) = words.after("run") {
        let named = rest.after("on|against").and_then(Words::only);
        let known = rest.only().filter(|name| targets.iter().any(|it| same_name(&it.name, name)));
        match named.or(known) {
            Some(target) => Some(SuiteRequest::EstimateRun { target: Some(target.to_owned()) }),
            None => Some(SuiteRequest::ShowResults { run: Some(RunNo(rest.number()?)) }),
        }
    } else if let Some(rest) = words.after("compare") {
        let numbers = rest
            .list
            .iter()
            .filter(|word| !["run", "runs", "and", "with"].iter().any(|it| word.is(it)));
        let runs: Vec<_> =
            numbers.map(|word| word.text.parse().ok().map(RunNo)).collect::<Option<_>>()?;
        (runs.len() <= 2).then(|| SuiteRequest::CompareRuns {
            from: runs.first().copied(),
            to: runs.get(1).copied(),
        })
    } else {
        export(words.after("export")?)
    }
}

fn export(words: Words) -> Option<SuiteRequest> {
    let (mut table, mut run, mut format) = (SuiteTable::Replies, None, None);
    for word in words.list {
        match word.text.to_lowercase().as_str() {
            "questions" => table = SuiteTable::Questions,
            "personas" => table = SuiteTable::Personas,
            "replies" | "results" | "run" | "of" | "as" => {}
            other if let Ok(number) = other.parse() => run = Some(RunNo(number)),
            other => format = Some(other.parse().ok()?),
        }
    }
    Some(SuiteRequest::Export { table, run, format })
}

fn reworded_step(words: Words) -> Option<SuiteCommand> {
    let (plan, words) = super::plan_named(words);
    let (step, text) = words.after("step")?.around(":")?;
    Some(SuiteCommand::RewordStep { plan, step: step.number()?, text: text.owned()? })
}

/// Edits that end in a person's own words, whose last mark is kept.
fn worded_edit(words: Words) -> Option<SuiteEdit> {
    let (head, text) = words.around(":")?;
    let text = text.owned()?;
    if head.is("add question|ask") {
        Some(SuiteEdit::AddQuestion(NewQuestion { text, ..NewQuestion::default() }))
    } else if let Some(id) = head.after("reword") {
        Some(SuiteEdit::RewordQuestion { id: question(id.only()?), text })
    } else if let Some(title) = head.after("add persona") {
        Some(SuiteEdit::AddPersona(Persona {
            title: title.owned()?,
            background: text,
            ..Persona::default()
        }))
    } else if let Some(name) = head.after("prompt for") {
        Some(SuiteEdit::SetPrompt { rubric: name.owned()?, prompt: text })
    } else {
        Some(SuiteEdit::rubric(&format!("{}: {text}", head.after("add rubric")?.text()?)))
    }
}

fn edit(words: Words) -> Option<SuiteEdit> {
    if let Some(rest) = words.after("generate|write") {
        generation(rest)
    } else if let Some(name) = words.after("add rubric") {
        Some(SuiteEdit::rubric(name.only()?))
    } else if let Some(name) = words.after("remove rubric") {
        Some(SuiteEdit::RemoveRubric { name: name.owned()? })
    } else if let Some(title) = words.after("remove persona") {
        Some(SuiteEdit::RemovePersona { title: title.owned()? })
    } else if let Some(name) = words.after("remove document") {
        Some(SuiteEdit::RemoveDocument { name: name.owned()? })
    } else if let Some(ids) = words.after("remove questions|remove question") {
        let ids = ids.items().map(|word| word.text);
        let is_id = |id: &str| id.contains(|c: char| c.is_ascii_digit());
        let ids: Vec<_> = ids.map(|id| is_id(id).then(|| question(id))).collect::<Option<_>>()?;
        (!ids.is_empty()).then_some(SuiteEdit::RemoveQuestions { ids })
    } else {
        Some(SuiteEdit::SetTarget { target: words.after("target")?.only()?.to_owned() })
    }
}

/// `20 brief questions in English and Malay about refunds`.
fn generation(words: Words) -> Option<SuiteEdit> {
    let (words, focus) =
        words.around("about").map_or((words, None), |(before, focus)| (before, focus.owned()));
    let counted = words.first().and_then(|(count, rest)| Some((Some(count.parse().ok()?), rest)));
    let (count, words) = counted.unwrap_or((None, words));
    let words = words.skipping("more");
    if words.is("personas|persona") {
        return Some(SuiteEdit::GeneratePersonas { count, focus });
    }
    let (styles, rest) = words.around("questions|question")?;
    let listed = |words: Words| -> Vec<String> {
        let parts = words
            .text()
            .into_iter()
            .flat_map(|text| text.split(','))
            .flat_map(|part| part.split(" and "));
        parts.map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect()
    };
    let styles = listed(styles).iter().map(|style| style.parse().ok()).collect::<Option<_>>()?;
    let languages = if rest.is_empty() { Vec::new() } else { listed(rest.after("in")?) };
    // "In a rude tone" names no language.
    let plausible =
        languages.iter().all(|name| name.split(' ').count() <= 2 && !name.starts_with("the "));
    plausible.then_some(SuiteEdit::GenerateQuestions(GenerateQuestions {
        count,
        languages,
        styles,
        focus,
    }))
}

/// Replies write ids as `#q3`, and people follow suit.
fn question(id: &str) -> RecordId {
    id.trim_start_matches('#').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn helpdesk() -> [TargetInfo; 1] {
        [TargetInfo { name: "helpdesk".into(), purpose: String::new(), audience: String::new() }]
    }

    #[test]
    fn only_a_request_to_test_a_target_opens_a_suite() {
        let opens = |text, with_files| opening(text, &helpdesk(), with_files);
        for text in [
            "test helpdesk",
            "Please test our Helpdesk with these.",
            "new suite",
            "create a test suite for helpdesk",
        ] {
            assert_eq!(opens(text, true), Some(Opening::Suite("helpdesk".into())), "{text}");
        }
        for text in
            ["evaluate these helpdesk replies 1-5", "score the helpdesk test", "evaluate clarity"]
        {
            assert_eq!(opens(text, true), None, "{text}");
        }
    }

    #[test]
    fn commands_become_edits() {
        let step = |text| match parse(text, &helpdesk()) {
            Some(SuiteCommand::Propose(edits)) => edits[0].to_string(),
            other => format!("{other:?}"),
        };
        assert_eq!(step("add question: Is it 5:30, or later?"), "Ask \"Is it 5:30, or later?\"");
        assert_eq!(
            step("add rubric Good tone (rude < flat < warm): It sounds kind."),
            "Judge answers for Good tone: It sounds kind. (rude < flat < warm)"
        );
        assert_eq!(step("remove questions #q1, q2 and q3."), "Remove #q1, #q2, #q3");
        assert_eq!(step("remove questions about billing"), "None");
        assert_eq!(step("generate questions in a very rude tone"), "None");
        let wanted = GenerateQuestions {
            count: Some(20),
            languages: vec!["English".into(), "Brazilian Portuguese".into()],
            styles: vec![QuestionStyle::Brief, QuestionStyle::Detailed],
            focus: Some("refunds in cash".into()),
        };
        assert_eq!(
            parse(
                "generate 20 brief and detailed questions in English, Brazilian Portuguese about \
                 refunds in cash",
                &[]
            ),
            Some(SuiteCommand::Propose(vec![SuiteEdit::GenerateQuestions(wanted)]))
        );
    }
}
