//! The links between an outcome's records, criteria, rules and steps.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;

use super::Refusal;
use super::conditions::Matcher;
use super::criteria::Values;
use super::limits::{Limits, Scene, Twins, chosen_rows};
use super::offsets::Profile;
use crate::domain::{Action, Board, Estimate, Level, Outcome, Row, Rule, Step, Withheld};
use crate::scoring::rules::{self, Points};

/// How like a record another must be to count as similar.
const SIMILAR: f64 = 0.75;

/// Cheap to make. What takes a pass over the board is worked out once, when first asked for.
pub struct View<'a> {
    outcome: &'a Outcome,
    scene: Scene<'a>,
    values: Values<'a>,
    limits: OnceLock<Limits>,
    coverage: OnceLock<Coverage>,
}

struct Coverage {
    rules: Vec<Rule>,
    /// By row.
    rule_of: Vec<Option<usize>>,
}

impl<'a> View<'a> {
    pub fn new(board: &'a Board, outcome: &'a Outcome) -> Self {
        let scene = Scene::new(board, &outcome.fit, &outcome.steps);
        let values = Values::corrected(board, &scene.roster, &outcome.steps);
        Self { outcome, scene, values, limits: OnceLock::new(), coverage: OnceLock::new() }
    }

    /// The version's rules, counted over the records present now.
    ///
    /// Arrivals that none of them covers add a rule without tests at the end, so numbers stay put.
    pub fn rules(&self) -> &[Rule] {
        &self.coverage().rules
    }

    /// The index in [`Self::rules`] of the first rule of its score that covers a scored record.
    pub fn rule_of(&self, row: Row) -> Option<usize> {
        *self.coverage().rule_of.get(row.index())?
    }

    /// The records that a rule matches, whatever their score. For one without tests, its own.
    pub fn rule_rows(&self, index: usize) -> Vec<Row> {
        let Some(rule) = self.rules().get(index) else { return Vec::new() };
        let matcher = self.matcher(rule);
        let matches = |&row: &Row| {
            if rule.tests.is_empty() {
                self.rule_of(row) == Some(index)
            } else {
                matcher.holds(row)
            }
        };
        self.scored().map(|(row, _)| row).filter(matches).collect()
    }

    /// Rules learnt afresh with at most this many tests each. `edit_rule` does not use their numbers.
    pub fn rules_at_depth(&self, depth: usize) -> Vec<Rule> {
        let (columns, levels) = self.values.of_scored(&self.outcome.scores);
        rules::learn(&columns, &levels, depth)
    }

    pub fn points(&self) -> Option<Points> {
        let (columns, levels) = self.values.of_scored(&self.outcome.scores);
        rules::points(&columns, &levels, &self.outcome.summary.scale)
    }

    /// A criterion's value on a record, as corrected.
    pub fn value(&self, criterion: &str, row: Row) -> Option<i32> {
        self.values.get(self.values.position(criterion)?, row)
    }

    /// For each value that a criterion takes, how many records have it at each level.
    pub fn criterion_spread(&self, criterion: &str) -> Result<BTreeMap<i32, Vec<u32>>, Refusal> {
        let at =
            self.scene.roster.find(criterion).map(|found| self.values.position(&found.name))?;
        let mut spread = BTreeMap::new();
        for (value, level) in
            self.scored().filter_map(|(row, level)| Some((self.values.get(at?, row)?, level)))
        {
            spread.entry(value).or_insert_with(|| vec![0; self.outcome.summary.scale.width()])
                [level.index()] += 1;
        }
        Ok(spread)
    }

    /// A record's estimate, as moved by corrections, weights and adjustments.
    pub fn estimate(&self, row: Row) -> Estimate {
        let every_limit =
            || Limits::of(&self.scene, self.scene.steps, &self.scene.live_rows(), Twins::Follow);
        let mut estimate = self.scene.estimate(row);
        if let Estimate::Placed { position, .. } = &mut estimate {
            *position += self.limits.get_or_init(every_limit).get(row).offset;
        }
        estimate
    }

    /// Why a record that has no score has none.
    pub fn withheld(&self, row: Row) -> Withheld {
        self.scene.withheld(row)
    }

    /// The steps that choose, label or name a record, and the quotas and distribution that count it.
    pub fn binding_steps(&self, row: Row) -> Vec<&'a Step> {
        let records = &self.scene.board.records;
        let counted = row.0 < self.outcome.summary.counted_rows;
        let steps = &self.outcome.steps;
        let distribution =
            steps.iter().rfind(|step| matches!(step.action, Action::SetDistribution(_)));
        let is_twin = |id| {
            records.find(id).is_some_and(|other| records.get(other).text == records.get(row).text)
        };
        let binds = |step: &&'a Step| match &step.action {
            Action::SetQuota(_) => counted,
            Action::SetDistribution(_) => {
                distribution.is_some_and(|latest| latest.number == step.number)
            }
            Action::WeighCriterion(weigh) => self.value(&weigh.criterion, row).is_some(),
            action => {
                !chosen_rows(&self.values, step, &[row]).is_empty()
                    || action.other_records().into_iter().any(is_twin)
                    || step.pulls.iter().any(|pull| pull.twins && is_twin(&pull.record))
                    || step.labels.iter().any(|label| label.row == row)
            }
        };
        steps.iter().map(|step| &**step).filter(binds).collect()
    }

    /// The other records with the same criterion values or, without criteria, nearly the same estimate.
    pub fn similar(&self, row: Row) -> Vec<Row> {
        let profile = |row| Profile::of(&self.scene, &self.values, row);
        let own = profile(row);
        let others = self.scored().map(|(other, _)| other).filter(|&other| other != row);
        others.filter(|&other| own.likeness(&profile(other)) >= SIMILAR).collect()
    }

    fn scored(&self) -> impl Iterator<Item = (Row, Level)> {
        self.scene.board.records.live().filter_map(|(row, _)| Some((row, self.outcome.score(row)?)))
    }

    fn matcher(&self, rule: &Rule) -> Matcher<'_> {
        Matcher::in_force(&self.values, std::slice::from_ref(&rule.tests))
    }

    fn coverage(&self) -> &Coverage {
        self.coverage.get_or_init(|| {
            let stored = &self.outcome.summary.rules;
            let with_tests = stored.iter().enumerate().filter(|(_, rule)| !rule.tests.is_empty());
            let matchers =
                with_tests.map(|(index, rule)| (index, self.matcher(rule))).collect_vec();
            let mut rules = stored
                .iter()
                .map(|rule| Rule { matches: 0, agreeing: 0, ..rule.clone() })
                .collect_vec();
            let mut rule_of = vec![None; self.outcome.scores.len()];
            for (row, level) in self.scored() {
                let own = &mut rule_of[row.index()];
                for &(index, _) in matchers.iter().filter(|(_, matcher)| matcher.holds(row)) {
                    rules[index].matches += 1;
                    if rules[index].level == level {
                        rules[index].agreeing += 1;
                        own.get_or_insert(index);
                    }
                }
                own.get_or_insert_with(|| {
                    let found =
                        rules.iter().position(|rule| rule.level == level && rule.tests.is_empty());
                    let index = found.unwrap_or_else(|| {
                        rules.push(Rule { level, tests: Vec::new(), matches: 0, agreeing: 0 });
                        rules.len() - 1
                    });
                    rules[index].matches += 1;
                    rules[index].agreeing += 1;
                    index
                });
            }
            Coverage { rules, rule_of }
        })
    }
}
