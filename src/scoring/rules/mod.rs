//! Describes each score group by a few short rules over the criteria.
//!
//! A rule is worth the information that it gives about the group, times the share of its matches
//! that it gets right, less a price for each test. On a small board the price keeps out tests that
//! fit by luck, and on a large one those that add little.

mod points;

use itertools::Itertools;

pub use self::points::{Points, points};
use crate::domain::{Criterion, CriterionKind, Level, Op, Rule, Test, Value};

/// The most tests in a rule, unless another depth is asked for.
pub const DEFAULT_DEPTH: usize = 3;
/// The most rules with tests for one score.
const RULES_PER_LEVEL: usize = 3;
/// A test's price: this many nats, plus a share of all that there is to tell about the group.
const TEST_PRICE: (f64, f64) = (1.5, 0.01);
/// A rule that is mostly wrong must be right this many times as often as a guess.
const LEAST_LIFT: f64 = 1.25;
/// How many rules of each length are extended.
const BEAM: usize = 3;
/// The most thresholds tried on a graded criterion.
const THRESHOLDS: usize = 10;

/// A criterion with its value on each record, in the order of the scores.
pub struct Column<'a> {
    pub criterion: &'a Criterion,
    pub values: Vec<Option<i32>>,
}

/// Rules of at most `depth` tests, highest score first, that cover every record by one of its score.
///
/// A group's last rule has no tests if criteria leave some of it unexplained, and stands for those.
pub fn learn(columns: &[Column], scores: &[Level], depth: usize) -> Vec<Rule> {
    let candidates = columns.iter().flat_map(candidates).collect_vec();
    let everyone = Set::of(scores, |_| true);
    let mut rules = Vec::new();
    for level in scores.iter().copied().unique().sorted().rev() {
        let group = Set::of(scores, |score| *score == level);
        let outside = everyone.without(&group);
        let mut uncovered = group.clone();
        let all = information([group.len(), 0], [group.len(), outside.len()]);
        let price = TEST_PRICE.0 + TEST_PRICE.1 * all;
        for nth in 0..RULES_PER_LEVEL {
            let Some(best) = search(&candidates, &uncovered, &outside, depth, price) else { break };
            let matched = best.tests.iter().map(|&at| &candidates[at].holds);
            let matched = matched.fold(everyone.clone(), |set, holds| set.and(holds));
            let (matches, agreeing) = (matched.len(), matched.shared(&group));
            // A group's first rule need only point to it. A further one must pay, and be mostly right.
            let (right, by_luck) = (
                f64::from(agreeing) / f64::from(matches),
                f64::from(group.len()) / f64::from(everyone.len()),
            );
            let is_kept = match nth {
                0 => right > 0.5 || right >= LEAST_LIFT * by_luck,
                _ => right > 0.5 && best.worth >= 0.0,
            };
            if !is_kept {
                break;
            }
            uncovered = uncovered.without(&matched);
            let tests = best.tests.iter().map(|&at| candidates[at].test.clone()).collect();
            rules.push(Rule { level, tests, matches, agreeing });
        }
        let left = uncovered.len();
        if left > 0 {
            rules.push(Rule { level, tests: Vec::new(), matches: left, agreeing: left });
        }
    }
    rules
}

struct Candidate {
    test: Test,
    holds: Set,
}

fn candidates(column: &Column) -> Vec<Candidate> {
    let candidate = |op, value, holds: &dyn Fn(i32) -> bool| Candidate {
        test: Test { field: column.criterion.name.clone(), op, value },
        holds: Set::of(&column.values, |value| value.is_some_and(holds)),
    };
    match column.criterion.kind {
        CriterionKind::Boolean => [true, false]
            .map(|truth| candidate(Op::Equal, Value::Truth(truth), &|value| (value != 0) == truth))
            .into(),
        kind @ (CriterionKind::Integer { .. } | CriterionKind::Halves { .. }) => {
            let seen =
                column.values.iter().flatten().copied().sorted_unstable().dedup().collect_vec();
            let gaps =
                seen.iter().tuple_windows().step_by(seen.len().div_ceil(THRESHOLDS + 1).max(1));
            let sides = |(&low, &high): (&i32, &i32)| {
                [
                    candidate(Op::AtLeast, Value::Number(kind.number(high)), &|value| {
                        value >= high
                    }),
                    candidate(Op::AtMost, Value::Number(kind.number(low)), &|value| value <= low),
                ]
            };
            gaps.flat_map(sides).collect()
        }
    }
}

/// A rule in the making.
struct Draft {
    /// Places among the candidates, in order.
    tests: Vec<usize>,
    worth: f64,
}

/// The rule of most worth that a beam search finds. `None` if no test favours the uncovered records.
fn search(
    candidates: &[Candidate],
    uncovered: &Set,
    outside: &Set,
    depth: usize,
    price: f64,
) -> Option<Draft> {
    let totals = [uncovered.len(), outside.len()];
    let mut beam = vec![Vec::new()];
    let mut best: Option<Draft> = None;
    for length in 1..=depth.min(candidates.len()) {
        let mut longer = Vec::new();
        for tests in &beam {
            let narrowed = |set: &Set| {
                tests.iter().fold(set.clone(), |set, &at: &usize| set.and(&candidates[at].holds))
            };
            let matched = [uncovered, outside].map(narrowed);
            let strays = matched[1].len();
            for (at, candidate) in candidates.iter().enumerate() {
                let counts = matched.each_ref().map(|set| set.shared(&candidate.holds));
                let told = information(counts, totals);
                if told > 0.0 && counts[1] < strays {
                    let right = f64::from(counts[0]) / f64::from(counts[0] + counts[1]);
                    // Records left over take one more line to read.
                    let lines = length as f64 + if counts[0] < totals[0] { 0.5 } else { 0.0 };
                    let tests = tests.iter().copied().chain([at]).sorted().collect();
                    longer.push(Draft { tests, worth: told * right - price * lines });
                }
            }
        }
        longer.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        beam = longer.iter().map(|draft| draft.tests.clone()).unique().take(BEAM).collect();
        let Some(next) = longer.into_iter().next() else { break };
        best = best.filter(|best| best.worth >= next.worth).or(Some(next));
    }
    best
}

/// In nats, what matching says about being in a group, given how many of the group and of the
/// others match, and how many there are of each. Nothing, unless matching favours the group.
fn information(matched: [u32; 2], totals: [u32; 2]) -> f64 {
    let ([inside, strays], [group, others]) = (matched.map(f64::from), totals.map(f64::from));
    if inside * others <= strays * group {
        return 0.0;
    }
    let mass = |count: f64| count * count.max(1.0).ln();
    let doubt = |a: f64, b: f64| mass(a + b) - mass(a) - mass(b);
    doubt(group, others) - doubt(inside, strays) - doubt(group - inside, others - strays)
}

/// Records, a bit each.
#[derive(Clone)]
struct Set(Vec<u64>);

impl Set {
    fn of<T>(items: &[T], holds: impl Fn(&T) -> bool) -> Self {
        let word =
            |items: &[T]| items.iter().fold(0, |word, item| word << 1 | u64::from(holds(item)));
        Self(items.chunks(64).map(word).collect())
    }

    fn len(&self) -> u32 {
        self.shared(self)
    }

    fn shared(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }

    fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pairing of a boolean with a grade from 0 to 3, three times over.
    fn with_columns<T>(score: fn(i32, i32) -> i32, run: impl Fn(&[Column], &[Level]) -> T) -> T {
        let down = Criterion::new("Down", "", CriterionKind::Boolean);
        let users = Criterion::new("Users", "", CriterionKind::Integer { min: 0, max: 3 });
        let columns = [
            Column { criterion: &down, values: (0..24).map(|at| Some(at % 2)).collect() },
            Column { criterion: &users, values: (0..24).map(|at| Some(at / 2 % 4)).collect() },
        ];
        run(&columns, &(0..24).map(|at| Level(score(at % 2, at / 2 % 4) as u8)).collect_vec())
    }

    fn lines(rules: Vec<Rule>) -> Vec<String> {
        let line = |rule: &Rule| {
            let tests = rule.tests.iter().join(" and ");
            format!("{}: {tests} ({}/{})", rule.level.0, rule.agreeing, rule.matches)
        };
        rules.iter().map(line).collect()
    }

    #[test]
    fn finds_the_rule_behind_the_scores_to_the_depth_asked() {
        let top = |depth| {
            let score = |down, users| i32::from(down == 1 && users >= 2);
            with_columns(score, |columns, scores| lines(learn(columns, scores, depth)))
        };
        assert_eq!(
            top(4),
            ["1: Down and Users >= 2 (6/6)", "0: not Down (12/12)", "0: Users <= 1 (12/12)"]
        );
        assert_eq!(top(1)[0], "1: Down (6/12)");
    }

    #[test]
    fn a_stray_score_gets_no_rule_of_its_own() {
        let rules = with_columns(
            |down, _| down,
            |columns, scores| lines(learn(columns, &[&[Level(1)], &scores[1..]].concat(), 3)),
        );
        assert_eq!(rules, ["1: Down (12/12)", "1:  (1/1)", "0: not Down (11/12)"]);
    }

    #[test]
    fn without_criteria_each_score_has_one_rule_for_its_own_records() {
        let rules = learn(&[], &[Level(0), Level(2), Level(0)], DEFAULT_DEPTH);
        assert_eq!(lines(rules), ["2:  (1/1)", "0:  (2/2)"]);
    }

    #[test]
    fn points_recover_an_additive_score() {
        let scale = "1-6".parse().unwrap();
        let found =
            with_columns(|down, users| 2 * down + users, |c, scores| points(c, scores, &scale));
        let each = vec![("Down".to_owned(), 2.0), ("Users".to_owned(), 1.0)];
        assert_eq!(found, Some(Points { base: 1.0, each, matches: 24, agreeing: 24 }));
    }
}
