//! A record as a question, an answer and the answer's citations, and the answer as sentences.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use crate::domain::{Columns, Record, Records, TextNo, holds_citations, same_name};

const ANSWER_NAMES: [&str; 6] = ["answer", "response", "reply", "output", "completion", "text"];
const QUESTION_NAMES: [&str; 6] = ["question", "prompt", "query", "input", "title", "subject"];
/// A full stop after one of these ends no sentence.
const ABBREVIATIONS: [&str; 10] =
    ["mr", "mrs", "ms", "dr", "prof", "st", "vs", "e.g", "i.e", "approx"];

pub(super) struct Exchange {
    pub question: String,
    pub answer: String,
    pub citations: String,
    /// Where in the answer each sentence lies. There is at least one.
    pub sentences: Vec<Range<usize>>,
}

/// Which column plays which part. Only columns that a model may read play any.
pub(super) struct Parts {
    question: Vec<usize>,
    answer: Option<usize>,
    pub citations: Vec<usize>,
}

impl Parts {
    pub fn of(columns: &Columns) -> Self {
        let is = |names: &[&str], column: usize| {
            names.iter().any(|name| same_name(name, &columns.names[column]))
        };
        let merit = |&column: &usize| {
            (
                is(&ANSWER_NAMES, column),
                !holds_citations(&columns.names[column]),
                !is(&QUESTION_NAMES, column),
            )
        };
        let answer = columns.read.iter().copied().max_by_key(merit);
        let others = columns.context.iter().chain(&columns.read).copied();
        let others = others.filter(|&column| Some(column) != answer).unique();
        let (citations, question) =
            others.partition(|&column| holds_citations(&columns.names[column]));
        Self { question, answer, citations }
    }

    fn read(&self, record: &Record) -> Exchange {
        let joined = |columns: &[usize]| {
            let cells = columns.iter().map(|&column| record.cell(column).trim());
            cells.filter(|cell| !cell.is_empty()).join("\n\n")
        };
        let answer = joined(self.answer.as_slice());
        Exchange {
            question: joined(&self.question),
            citations: joined(&self.citations),
            sentences: sentences(&answer),
            answer,
        }
    }
}

impl Exchange {
    pub fn sentence(&self, place: u32) -> &str {
        self.answer[self.sentences[place as usize].clone()].trim()
    }

    /// The end of what the answer says before a sentence, which tells what "it" refers to.
    pub fn before(&self, place: u32, most_bytes: usize) -> &str {
        let end = self.sentences[place as usize].start;
        self.answer[self.answer.ceil_char_boundary(end.saturating_sub(most_bytes))..end].trim()
    }
}

/// The exchanges of these texts. A record with a question and no answer has nothing to judge.
pub(super) fn exchanges(
    records: &Records,
    texts: impl Iterator<Item = TextNo>,
) -> HashMap<TextNo, Arc<Exchange>> {
    let parts = Parts::of(records.columns());
    let holders: HashMap<_, _> =
        records.live().filter_map(|(_, it)| Some((it.text?, it))).collect();
    let read =
        texts.unique().filter_map(|text| Some((text, Arc::new(parts.read(holders.get(&text)?)))));
    read.filter(|(_, exchange)| !exchange.answer.is_empty()).collect()
}

/// Ranges that cover the answer exactly. A block of code is one; a list's number joins what
/// follows it, and a citation marker what precedes it.
fn sentences(answer: &str) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for (start, piece) in answer.split_sentence_bound_indices() {
        let (end, marked) = (start + piece.len(), start + leading_markers(piece));
        match all.last_mut() {
            Some(last) if goes_on(&answer[last.clone()]) || answer[marked..end].trim() == "" => {
                last.end = end
            }
            Some(last) => {
                last.end = marked;
                all.push(marked..end);
            }
            None => all.push(start..end),
        }
    }
    all
}

fn goes_on(so_far: &str) -> bool {
    let numbered = so_far.ends_with(". ") && !so_far.contains(char::is_alphabetic);
    let last_word = so_far.strip_suffix(". ").and_then(|words| words.rsplit([' ', '(']).next());
    let abbreviated = last_word.is_some_and(|word| ABBREVIATIONS.contains(&&*word.to_lowercase()));
    numbered || abbreviated || so_far.matches("```").count() % 2 == 1 || so_far.ends_with('[')
}

/// The length of any `[1]` or `[faq.md]` at the start, but not of a link's text.
fn leading_markers(piece: &str) -> usize {
    let mut rest = piece;
    while let Some((inside, after)) = rest.strip_prefix('[').and_then(|it| it.split_once(']'))
        && !inside.contains(' ')
        && !after.starts_with('(')
    {
        rest = after.trim_start();
    }
    piece.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_answer_splits_where_a_reader_would() {
        let answer =
            "Ask Dr. Lee. [1] It costs $3.50!\n\n1. No.\n2. 無料です。はい。\n```\na. B\n```\nBye";
        let cut = sentences(answer).into_iter().map(|range| answer[range].trim()).collect_vec();
        let wanted = [
            "Ask Dr. Lee. [1]",
            "It costs $3.50!",
            "1. No.",
            "2. 無料です。",
            "はい。",
            "```\na. B\n```",
            "Bye",
        ];
        assert_eq!(cut, wanted);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_character_escapes_checking(answer in "[aB1é。.!\n `\\[\\](]{1,60}") {
            let joined: String = sentences(&answer).into_iter().map(|it| &answer[it]).collect();
            prop_assert_eq!(joined, answer);
        }
    }
}
