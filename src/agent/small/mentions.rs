//! The records, numbers and fields that a sentence names.

use itertools::Itertools;

use crate::domain::{Board, Criterion, CriterionKind, RecordId, Score, parse_number};

const NUMBER_WORDS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// A score after one of these is meant as a score, even if a record has it as its id.
const BEFORE_A_SCORE: [&str; 18] = [
    "a", "an", "to", "at", "as", "be", "than", "above", "below", "over", "under", "least", "most",
    "between", "of", "is", "get", "gets",
];
const BEFORE_A_COUNT: [&str; 7] = ["rule", "version", "step", "action", "plan", "top", "bottom"];
const UNITS: [&str; 5] = ["character", "char", "word", "point", "percent"];
/// A column's values are looked for in this many rows.
const ROWS_SEARCHED: usize = 2_000;

pub struct Mentions<'a> {
    words: Vec<String>,
    pub records: Vec<RecordId>,
    pub numbers: Vec<f64>,
    pub scores: Vec<Score>,
    /// Those that share a word with the sentence.
    pub criteria: Vec<&'a Criterion>,
    pub known_criteria: &'a [Criterion],
    /// Columns, each with a value of its own that the sentence has.
    pub cells: Vec<(String, String)>,
    /// Columns that it names.
    pub columns: Vec<String>,
}

impl<'a> Mentions<'a> {
    pub fn new(sentence: &str, board: &Board, known_criteria: &'a [Criterion]) -> Self {
        let typed = sentence
            .split([' ', ',', '/'])
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let typed = typed.filter(|word| !word.is_empty()).collect_vec();
        let words = typed.iter().map(|word| word.to_lowercase()).collect_vec();
        let scale = board.scale();
        let score = |at: usize| {
            // "a" is seldom the grade A, and "4s" are fours.
            let word = if typed[at] == "a" { "" } else { typed[at] };
            let said = number(&words[at])
                .map_or_else(|| word.into(), |number| Score::from(&*number.to_string()));
            scale.level(&said).ok().map(|level| scale.score(level).clone())
        };
        let is_record = |&at: &usize| {
            let follows = |cues: &[&str]| at > 0 && cues.contains(&words[at - 1].as_str());
            let measures =
                words.get(at + 1).is_some_and(|next| UNITS.contains(&next.trim_end_matches('s')));
            let ends_range = at > 2 && words[at - 3] == "between";
            let is_score = score(at).is_some() && (follows(&BEFORE_A_SCORE) || ends_range);
            board.records.find(&typed[at].into()).is_some()
                && !(is_score || measures || follows(&BEFORE_A_COUNT))
        };
        let scores = (0..typed.len()).filter_map(score).unique_by(Score::to_string).collect_vec();
        let stems = words.iter().map(|word| stem(word)).collect_vec();
        let shared = |name: &str| {
            name.split([' ', '_', '-'])
                .filter(|word| word.len() > 2 && stems.contains(&stem(word)))
                .count()
        };
        let criteria = known_criteria.iter().filter(|it| shared(&it.name) > 0);
        let own = board.records.columns().own().collect_vec();
        let padded = format!(" {} ", words.join(" "));
        let cells = own.iter().flat_map(|&(column, name)| {
            let values = board
                .records
                .live()
                .take(ROWS_SEARCHED)
                .map(move |(_, record)| record.cell(column).trim());
            let named = values.unique().filter(|value| {
                parse_number(value).is_none()
                    && padded.contains(&format!(" {} ", value.to_lowercase()))
            });
            named.map(move |value| (name.to_owned(), value.to_owned()))
        });
        Self {
            records: (0..typed.len())
                .filter(is_record)
                .map(|at| RecordId::from(typed[at]))
                .unique()
                .collect(),
            numbers: words.iter().filter_map(|word| number(word)).dedup().collect(),
            criteria: criteria.max_set_by_key(|it| shared(&it.name)),
            cells: cells.collect(),
            columns: own
                .iter()
                .filter(|(_, name)| shared(name) > 0)
                .map(|(_, name)| (*name).to_owned())
                .collect(),
            known_criteria,
            scores,
            words,
        }
    }

    /// Its records or, failing any, the numbers that may be meant as ids that the board lacks.
    pub fn ids(&self) -> Vec<RecordId> {
        if !self.records.is_empty() {
            return self.records.clone();
        }
        let is_score = |number: &&f64| self.scores.iter().any(|it| it.number() == Some(**number));
        self.numbers.iter().filter(|it| !is_score(it)).map(|it| it.to_string().into()).collect()
    }

    /// Whether a word of the sentence starts with one of these.
    pub fn has(&self, starts: &[&str]) -> bool {
        self.words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
    }

    /// The names of the criteria that it names, which are true or false, or else graded.
    pub fn criteria_of_kind(&self, boolean: bool) -> Vec<&str> {
        let of_kind =
            self.criteria.iter().filter(|it| (it.kind == CriterionKind::Boolean) == boolean);
        of_kind.map(|it| it.name.as_str()).collect()
    }
}

/// Enough of a word to match its plural or its other tenses.
pub fn stem(word: &str) -> String {
    word.to_lowercase().trim_end_matches('s').chars().take(5).collect()
}

/// Reads `4`, `4s`, `v4` and `four`.
pub fn number(word: &str) -> Option<f64> {
    let spelt = NUMBER_WORDS.iter().position(|&name| name == word).map(|number| number as f64);
    spelt.or_else(|| parse_number(word.trim_start_matches('v').trim_end_matches('s')))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Brief, Records};

    #[test]
    fn a_number_is_a_record_unless_it_is_used_as_something_else() {
        let records = Records::plain((1..=60).map(|id| (id.to_string(), "text")));
        let board = Board::new(Brief::new("urgency", "1-4".parse().unwrap()), records);
        for (sentence, expected) in [
            ("make #2 a 4", "2"),
            ("keep 7, 8 between 2 and 3", "7 8"),
            ("9 should be above 12", "9 12"),
            ("under 50 characters is at most 2", ""),
            ("rule 3 should give a 1", ""),
        ] {
            assert_eq!(
                Mentions::new(sentence, &board, &[]).records.iter().join(" "),
                expected,
                "{sentence}"
            );
        }
    }
}
