//! Describes each score group by a few rules over the criteria, found by lift.

mod points;

use itertools::Itertools;

pub use self::points::{Points, points};
use crate::domain::{Criterion, CriterionKind, Level, Op, Rule, Test, Value};

/// The most tests in a rule, unless another depth is asked for.
pub const DEFAULT_DEPTH: usize = 4;
/// The most rules with tests for one score.
const RULES_PER_LEVEL: usize = 4;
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
        for _ in 0..RULES_PER_LEVEL {
            let chosen = grow(&candidates, &uncovered, &outside, depth);
            if chosen.is_empty() {
                break;
            }
            let matched = chosen.iter().fold(everyone.clone(), |set, test| set.and(&test.holds));
            uncovered = uncovered.without(&matched);
            let tests = chosen.iter().map(|candidate| candidate.test.clone()).collect();
            rules.push(Rule {
                level,
                tests,
                matches: matched.len(),
                agreeing: matched.shared(&group),
            });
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

/// Adds the test of highest lift for as long as the rule keeps half of the uncovered records.
fn grow<'a>(
    candidates: &'a [Candidate],
    uncovered: &Set,
    outside: &Set,
    depth: usize,
) -> Vec<&'a Candidate> {
    let (mut inside, mut wrong) = (uncovered.clone(), outside.clone());
    let mut chosen: Vec<&Candidate> = Vec::new();
    while chosen.len() < depth {
        let (inside_count, wrong_count) = (f64::from(inside.len()), f64::from(wrong.len()));
        let counted =
            candidates.iter().map(|test| (test, test.holds.shared(&inside))).collect_vec();
        let best = |least: u32| {
            let lifts = counted.iter().filter(|(_, kept)| *kept >= least.max(1));
            let lifts = lifts.filter_map(|&(test, kept)| {
                let (kept, strays) = (f64::from(kept), f64::from(test.holds.shared(&wrong)));
                // A test must shed clearly more of the others than of the group, or it is noise.
                let telling = kept / inside_count > 1.1 * strays / wrong_count;
                // Smoothed, so that of two tests with no strays the wider wins.
                telling.then_some((kept / (strays + 1.0), test))
            });
            lifts.reduce(|best, next| if next.0 > best.0 { next } else { best })
        };
        // A group made of several small kinds has no test that half of it passes.
        let narrower = || chosen.is_empty().then(|| best(uncovered.len().div_ceil(5))).flatten();
        let Some((_, next)) = best(uncovered.len().div_ceil(2)).or_else(narrower) else { break };
        (inside, wrong) = (inside.and(&next.holds), wrong.and(&next.holds));
        // A tighter threshold makes the looser one needless.
        chosen.retain(|earlier| earlier.holds.shared(&next.holds) < next.holds.len());
        chosen.push(next);
    }
    chosen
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
