//! Short typed commands, which need no model. Whatever is not exactly one is left for the model to read.

mod actions;
mod condition;
mod rubric;
pub mod suite;
mod upkeep;
mod words;

use itertools::Itertools;
use words::Words;
pub use words::{as_word, quoted};

use super::command::{Command, Decision, Request};
use crate::boards::{Order, Replacement, Revision};
use crate::domain::{Board, Cap, JobNo, PlanNo, RecordId, Scale, Score, VersionNo, parse_number};

const YES: &str = "yes|y|ok|okay|yep|yes please|go|go ahead|do it|lgtm|confirm|👍|✅|:+1 \
    :|:thumbsup :|:white_check_mark :";
const NO: &str = "no|n|nope|no thanks|👎|❌|:-1 :";
const NOT_YET: &str = "not yet|wait|hold on|don't approve|don't approve yet|don’t approve|don’t \
    approve yet|do not approve|do not approve yet";
pub const TRIAL_RECORDS: u32 = 20;

/// What the board has, which tells `pin 12 4` from a sentence that starts with "pin".
pub struct Vocabulary<'a> {
    pub scale: &'a Scale,
    pub has_record: &'a dyn Fn(&str) -> bool,
}

/// The part of a message that its sender says themselves: not quoted lines or blocks of code.
pub fn own_words(message: &str) -> String {
    let prose = message.split("```").step_by(2).flat_map(str::lines);
    let unquoted = prose
        .take_while(|line| !line.trim_start().starts_with(">>>"))
        .filter(|line| !line.trim_start().starts_with('>'));
    unquoted.map(str::trim).filter(|line| !line.is_empty()).join("\n")
}

pub fn parse_on(board: &Board, message: &str) -> Option<Command> {
    let has_record = |id: &str| board.records.find(&id.into()).is_some();
    parse(message, &Vocabulary { scale: board.scale(), has_record: &has_record })
}

pub fn parse(message: &str, known: &Vocabulary) -> Option<Command> {
    let line = message.trim().trim_end_matches(['.', '!']).replace('\n', " ; ");
    // "approve?" is a question, but "why 12?" is still a command.
    let asked = line.trim_end_matches('?');
    let (exact, loose) = (words::split(&line), words::split(asked));
    let (exact, loose) = (Words::new(&line, &exact), Words::new(asked, &loose));
    decision(exact)
        .map(Command::Decide)
        .or_else(|| rubric::parse(loose.skipping("show")).map(Command::Request))
        .or_else(|| request(loose, known).map(Command::Request))
        .or_else(|| upkeep::parse(exact, known))
        .or_else(|| revision(exact, known))
        .or_else(|| actions::parse(exact, known).map(Command::Propose))
        .or_else(|| other(loose, known))
}

/// Reads `$2 a day` and the like.
pub fn budget(phrase: &str) -> Option<Cap> {
    upkeep::budget(Words::new(phrase, &words::split(phrase)))
}

fn decision(words: Words) -> Option<Decision> {
    let plan = |rest: Words| Some(rest.skipping("plan").optional_number()?.map(PlanNo));
    let job = |rest: Words| Some(rest.skipping("job").optional_number()?.map(JobNo));
    if let Some((_, bare)) = [(YES, Decision::Yes), (NO, Decision::No), (NOT_YET, Decision::NotYet)]
        .iter()
        .find(|(phrases, _)| phrases.split('|').any(|phrase| words.is(phrase)))
    {
        Some(*bare)
    } else if let Some(rest) = words.after("approve|approved|apply") {
        plan(rest).map(Decision::Approve)
    } else if let Some(rest) = words.after("reject") {
        plan(rest).map(Decision::Reject)
    } else if let Some(rest) = words.after("start|resume") {
        match rest.around("cap") {
            Some((number, limit)) => {
                Some(Decision::Start { job: job(number)?, cap: Some(cap(limit)?) })
            }
            None => Some(Decision::Start { job: job(rest)?, cap: None }),
        }
    } else if let Some(rest) = words.after("try") {
        let count = rest.before("first").unwrap_or(rest);
        Some(Decision::Try(count.optional_number()?.unwrap_or(TRIAL_RECORDS)))
    } else if let Some(rest) = words.after("cancel") {
        job(rest).map(Decision::Cancel)
    } else {
        words.is("pause|stop").then_some(Decision::Pause)
    }
}

/// `$5` or `200000 tokens`.
fn cap(words: Words) -> Option<Cap> {
    let (amount, unit) = words.first()?;
    match amount.strip_prefix('$') {
        Some(dollars) if unit.is_empty() => {
            Some(Cap { tokens: None, dollars: Some(parse_number(dollars)?) })
        }
        _ => unit.is("tokens").then_some(Cap { tokens: Some(amount.parse().ok()?), dollars: None }),
    }
}

fn request(words: Words, known: &Vocabulary) -> Option<Request> {
    let words = words.skipping("show");
    let bare = [
        ("points", Request::ShowPoints {}),
        ("criteria", Request::ShowCriteria { criterion: None }),
        ("scores|status|chart|distribution", Request::ShowScores {}),
        ("actions", Request::ShowActions {}),
        ("history|versions", Request::ShowHistory {}),
        ("labels|agreement", Request::ShowAgreement {}),
        ("judges|jury|gate", Request::ShowJudges {}),
        ("judge prompt", Request::ShowJudgePrompt {}),
        ("cost", Request::ShowCost {}),
        ("page|link", Request::Page {}),
        ("close page", Request::ClosePage {}),
        ("review", Request::Review {}),
        ("undo", Request::Undo { version: None }),
    ];
    if let Some((_, request)) = bare.into_iter().find(|(names, _)| words.is(names)) {
        Some(request)
    } else if let Some(rest) = words.after("why") {
        Some(Request::Why { record: known.record(rest.text()?)? })
    } else if let Some(rest) = words.after("rules") {
        Some(Request::ShowRules { depth: rest.skipping("depth").optional_number()? })
    } else if let Some(rest) = words.after("rule") {
        Some(Request::ShowRule { number: rest.number()? })
    } else if let Some(rest) = words.after("criterion") {
        Some(Request::ShowCriteria { criterion: Some(rest.owned()?) })
    } else if let Some(rest) = words.after("describe|summary") {
        Some(Request::DescribeScores {
            score: if rest.is_empty() { None } else { Some(known.score(rest.text()?)?) },
        })
    } else if let Some(rest) = words.after("plans|plan") {
        Some(Request::ShowPlans { number: rest.optional_number()?.map(PlanNo) })
    } else if let Some(rest) = words.after("diff") {
        let versions: Vec<_> = rest
            .list
            .iter()
            .map(|word| word.text.trim_start_matches('v').parse().ok().map(VersionNo))
            .collect::<Option<_>>()?;
        (versions.len() <= 2).then(|| Request::Diff {
            from: versions.first().copied(),
            to: versions.get(1).copied(),
        })
    } else if let Some(rest) = words.after("restore|return to") {
        Some(Request::Undo { version: Some(VersionNo(rest.skipping("version").number()?)) })
    } else if let Some(rest) = words.after("export") {
        Some(Request::Export { format: rest.text().map(str::parse).transpose().ok()? })
    } else if let Some(rest) = words.after("label") {
        let (record, rest) = rest.first()?;
        let (score, note) = rest.first()?;
        Some(Request::Label {
            record: known.record(record)?,
            score: known.score(score)?,
            note: note.skipping(":").owned(),
        })
    } else {
        listing(words, known)
    }
}

fn listing(words: Words, known: &Vocabulary) -> Option<Request> {
    let paged =
        words.around("page").and_then(|(before, page)| Some((before, Some(page.number()?))));
    let (words, page) = paged.unwrap_or((words, None));
    let (mut order, mut count, mut score, mut condition) = (None, None, None, None);
    if let Some(rest) = words.after("top") {
        (order, count) = (Some(Order::Top), rest.optional_number()?);
    } else if let Some(rest) = words.after("bottom") {
        (order, count) = (Some(Order::Bottom), rest.optional_number()?);
    } else if let Some(rest) = words.after("list where") {
        condition = Some(condition::parse(rest)?);
    } else if let Some(given) = words.after("list")?.text() {
        score = Some(known.score(given)?);
    }
    Some(Request::ListRecords { order, count, score, condition, page })
}

/// The plan that a command starts by naming, as in `plan 2: drop step 1`, and the rest.
fn plan_named(words: Words) -> (Option<PlanNo>, Words) {
    let named = words
        .after("plan")
        .and_then(|rest| rest.first())
        .and_then(|(number, rest)| Some((PlanNo(number.parse().ok()?), rest)));
    named.map_or((None, words), |(plan, rest)| (Some(plan), rest.skipping(":")))
}

fn revision(words: Words, known: &Vocabulary) -> Option<Command> {
    let (plan, words) = plan_named(words);
    let mut revision = Revision::default();
    if let Some(rest) = words.after("drop step|drop steps|remove step") {
        revision.drop = rest.items().map(|word| word.text.parse().ok()).collect::<Option<_>>()?;
    } else if let Some(rest) = words.after("step") {
        let (number, action) = rest.around(":")?;
        revision.replace.push(Replacement {
            step: number.number()?,
            with: actions::parse(action, known)?.into_iter().exactly_one().ok()?,
        });
    } else if let Some(rest) = words.after("make it|make that") {
        return Some(Command::MakeIt(known.score(rest.skipping("a|an").only().or(rest.only())?)?));
    } else {
        revision.add = actions::parse(words.after("also|and")?, known)?;
    }
    Some(Command::Revise(plan, revision))
}

fn other(words: Words, known: &Vocabulary) -> Option<Command> {
    if let Some(rest) = words.after("settle") {
        let (record, score) = rest.last()?;
        Some(Command::Settle { record: known.id(record.only()?), score: known.score(score)? })
    } else if let Some(rest) = words.after("allow|disallow") {
        let who = rest.only().filter(|who| who.contains(':'))?;
        Some(Command::SetApprover { who: who.into(), allowed: words.after("allow").is_some() })
    } else {
        (words.is("help|commands") || words.is_empty()).then_some(Command::Help)
    }
}

impl Vocabulary<'_> {
    /// Any number counts, so that `pin 3 9` on a scale to 5 is told what is wrong with it.
    fn score(&self, word: &str) -> Option<Score> {
        let score = Score::from(word);
        let known = self.scale.level(&score).ok().map(|level| self.scale.score(level).clone());
        known.or_else(|| score.number().map(|_| score))
    }

    /// Replies write ids as `#12`, and people follow suit.
    fn id(&self, word: &str) -> RecordId {
        if (self.has_record)(word) {
            word.into()
        } else {
            word.strip_prefix('#').unwrap_or(word).into()
        }
    }

    /// A record of the board, or something meant as one: a single word with a digit in it.
    fn record(&self, word: &str) -> Option<RecordId> {
        let id = self.id(word);
        let meant = word.contains(|c: char| c.is_ascii_digit()) && !word.contains(' ');
        (meant || (self.has_record)(id.as_str())).then_some(id)
    }

    fn ids(&self, words: Words) -> Option<Vec<RecordId>> {
        let ids: Vec<_> =
            words.items().map(|word| self.record(word.text)).collect::<Option<_>>()?;
        (!ids.is_empty()).then_some(ids)
    }
}

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;
