//! Two runs side by side, question by question.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{Marks, Tally};
use super::runs::Frozen;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::suite::chance_of_split;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunComparison {
    pub from: RunNo,
    pub to: RunNo,
    /// The rubrics that both runs have.
    pub rubrics: Vec<RubricComparison>,
    /// Questions that the target answered in the first run and failed on in the second.
    pub no_longer_answered: Vec<Unanswered>,
    /// What differs between the runs besides the answers.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RubricComparison {
    pub rubric: String,
    pub before: Tally,
    pub after: Tally,
    /// How many questions were asked in the same words, and scored, in both runs.
    pub paired: usize,
    /// Passed, and now fails.
    pub worse: Vec<ChangedAnswer>,
    pub better: Vec<ChangedAnswer>,
    /// The chance that luck alone splits `worse` and `better` so unevenly, by McNemar's exact test.
    pub p_value: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangedAnswer {
    pub question: SuiteQuestion,
    pub before: String,
    pub after: String,
}

/// One question in the same words, with the target's reply in each run.
struct Pair<'a>(&'a SuiteQuestion, [&'a TargetReply; 2]);

impl Boards {
    /// By default `to` is the latest finished run, and `from` the finished one before it.
    pub fn compare_runs(
        &self,
        actor: &Actor,
        id: &BoardId,
        from: Option<RunNo>,
        to: Option<RunNo>,
    ) -> Result<RunComparison> {
        self.read(actor, id, |state| {
            let runs = self.started_runs(id)?;
            let finished = || runs.iter().filter(|run| run.finished).map(|run| run.number);
            let to = to.or(finished().next_back());
            let (Some(from), Some(to)) = (from.or(finished().rfind(|&it| Some(it) < to)), to)
            else {
                return Err(Error::Conflict("a comparison needs two finished runs".to_owned()));
            };
            let side = |number| {
                let frozen = self.frozen(state, self.stored_run(id, number)?)?;
                if !frozen.run.finished {
                    return Err(Error::Conflict(format!("run {number} did not finish")));
                }
                Ok((self.marks(&frozen.run, &frozen.suite)?, frozen))
            };
            let ((old_marks, old), (new_marks, new)) = (side(from)?, side(to)?);
            Ok(compare([&old, &new], [&old_marks, &new_marks]))
        })
    }
}

fn compare([old, new]: [&Frozen; 2], [old_marks, new_marks]: [&[Marks]; 2]) -> RunComparison {
    let earlier: HashMap<_, _> =
        old.answered().map(|(question, reply)| ((&question.id, &question.text), reply)).collect();
    let pairs = new.suite.questions.iter().zip(&new.replies).filter_map(|(question, reply)| {
        Some(Pair(question, [*earlier.get(&(&question.id, &question.text))?, reply.as_ref()?]))
    });
    let pairs = pairs.collect_vec();
    let mut notes = differences(old, new);
    let mut rubrics = Vec::new();
    for (rubric, after) in new.suite.rubrics.iter().zip(new_marks) {
        let name = rubric.name();
        let mut known = old.suite.rubrics.iter().zip(old_marks);
        let Some((was, before)) = known.find(|(it, _)| same_name(it.name(), name)) else {
            continue;
        };
        if was != rubric {
            notes.push(format!("the rubric {name} was changed between the runs"));
        }
        let (comparison, remarked) = by_rubric(name, &pairs, [before, after]);
        if !remarked.is_empty() {
            notes.push(format!(
                "for {name}, the same answer was judged differently, which is not counted as \
                 worse or better: #{}",
                remarked.iter().join(", #")
            ));
        }
        rubrics.push(comparison);
    }
    let lost = |Pair(question, [_, reply]): &Pair| {
        Some(Unanswered { id: question.id.clone(), cause: reply.failure.clone()? })
    };
    let no_longer_answered = pairs.iter().filter_map(lost).collect();
    RunComparison { from: old.run.number, to: new.run.number, rubrics, no_longer_answered, notes }
}

/// Also returns the questions whose answer stayed the same while its mark changed.
fn by_rubric(name: &str, pairs: &[Pair], marks: [&Marks; 2]) -> (RubricComparison, Vec<RecordId>) {
    let (mut paired, mut worse, mut better, mut remarked) = (0, Vec::new(), Vec::new(), Vec::new());
    for &Pair(question, [old, new]) in pairs {
        let [Some(passed), Some(passes)] = marks.map(|marks| marks.get(&question.id)?.passed())
        else {
            continue;
        };
        paired += 1;
        if passed == passes {
            continue;
        }
        if (&old.answer, &old.citations) == (&new.answer, &new.citations) {
            remarked.push(question.id.clone());
            continue;
        }
        let [before, after] = [old, new].map(|reply| reply.answer.clone().unwrap_or_default());
        let changed = if passed { &mut worse } else { &mut better };
        changed.push(ChangedAnswer { question: question.clone(), before, after });
    }
    let [before, after] = marks.map(|marks| Tally::of(marks.values()));
    let p_value = chance_of_split(worse.len(), better.len());
    let rubric = name.to_owned();
    (RubricComparison { rubric, before, after, paired, worse, better, p_value }, remarked)
}

fn differences(old: &Frozen, new: &Frozen) -> Vec<String> {
    let (first, second) = (&old.run.target.name, &new.run.target.name);
    let notes = [
        (first != second, format!("the first run asked {first}, and the second {second}")),
        (
            old.suite.documents != new.suite.documents,
            "the knowledge base was changed between the runs".to_owned(),
        ),
        (
            old.suite.questions != new.suite.questions,
            "the questions were changed between the runs, so the pass rates cover different ones"
                .to_owned(),
        ),
    ];
    notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect()
}
