//! Rules and criteria.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Boards, Error, Result};
use crate::domain::*;
use crate::steering::{Refusal, View, find_criterion};

const MAX_DEPTH: u32 = 12;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RuleView {
    /// What `edit_rule` takes. Rules learnt at another depth have none.
    pub number: Option<u32>,
    pub score: Score,
    pub text: String,
    /// Empty for the rule that covers what its score's other rules leave.
    pub tests: Vec<Test>,
    /// How many records it matches.
    pub matches: u32,
    /// How many of those have its score.
    pub agreeing: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CriterionView {
    pub name: String,
    pub definition: String,
    pub kind: CriterionKind,
    /// How many comparisons had cited it when it was discovered.
    pub citations: u32,
    /// Lowest score first.
    pub spread: Vec<CriterionAtScore>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CriterionAtScore {
    pub score: Score,
    /// How many records with this score have a value.
    pub measured: u32,
    /// Their mean value: for a true-or-false criterion, the share for which it is true.
    pub mean: f64,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct PointsView {
    pub base: f64,
    pub terms: Vec<PointsTerm>,
    /// The share of records for which the sum rounds to their score.
    pub exact: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PointsTerm {
    pub criterion: String,
    /// If it is true, or for each unit of a graded criterion.
    pub points: f64,
    pub graded: bool,
}

impl Boards {
    /// The version's rules, or rules learnt afresh with at most `depth` tests each.
    pub fn rules(&self, actor: &Actor, id: &BoardId, depth: Option<u32>) -> Result<Vec<RuleView>> {
        self.read_scored(actor, id, |board, outcome| {
            let view = View::new(board, outcome);
            match depth {
                None => Ok(views(board.scale(), view.rules())),
                Some(depth @ 1..=MAX_DEPTH) => {
                    let rules = views(board.scale(), &view.rules_at_depth(depth as usize));
                    Ok(rules.into_iter().map(|rule| RuleView { number: None, ..rule }).collect())
                }
                Some(_) => Err(Error::Invalid(format!("a rule's depth is from 1 to {MAX_DEPTH}"))),
            }
        })
    }

    pub fn rule(&self, actor: &Actor, id: &BoardId, number: u32) -> Result<RuleView> {
        self.read_scored(actor, id, |board, outcome| {
            let view = View::new(board, outcome);
            Ok(views(board.scale(), view.rules()).swap_remove(index(&view, number)?))
        })
    }

    pub fn points(&self, actor: &Actor, id: &BoardId) -> Result<PointsView> {
        self.read_scored(actor, id, |board, outcome| {
            let Some(points) = View::new(board, outcome).points() else {
                return Ok(PointsView::default());
            };
            let graded = |name: &str| {
                outcome
                    .summary
                    .criteria
                    .iter()
                    .any(|known| known.name == name && known.kind != CriterionKind::Boolean)
            };
            let terms = points.each.into_iter().map(|(criterion, points)| PointsTerm {
                graded: graded(&criterion),
                criterion,
                points,
            });
            Ok(PointsView {
                base: points.base,
                terms: terms.collect(),
                exact: f64::from(points.agreeing) / f64::from(points.matches.max(1)),
            })
        })
    }

    pub fn criteria(&self, actor: &Actor, id: &BoardId) -> Result<Vec<CriterionView>> {
        self.read_scored(actor, id, |board, outcome| {
            let view = View::new(board, outcome);
            outcome
                .summary
                .criteria
                .iter()
                .map(|criterion| criterion_view(board.scale(), &view, criterion))
                .collect()
        })
    }

    pub fn criterion(&self, actor: &Actor, id: &BoardId, name: &str) -> Result<CriterionView> {
        self.read_scored(actor, id, |board, outcome| {
            let criterion = find_criterion(&outcome.summary.criteria, name)?;
            criterion_view(board.scale(), &View::new(board, outcome), criterion)
        })
    }
}

pub(super) fn views(scale: &Scale, rules: &[Rule]) -> Vec<RuleView> {
    let view = |(index, rule): (usize, &Rule)| {
        let score = scale.score(rule.level).clone();
        let text = match rule.tests.as_slice() {
            [] if rules
                .iter()
                .any(|other| other.level == rule.level && !other.tests.is_empty()) =>
            {
                format!("{score} for others that no criterion explains")
            }
            [] => format!("{score} by overall standing, which no criterion explains"),
            tests => format!("{score} when {}", tests.iter().format(" and ")),
        };
        RuleView {
            number: Some(index as u32 + 1),
            score,
            text,
            tests: rule.tests.clone(),
            matches: rule.matches,
            agreeing: rule.agreeing,
        }
    };
    rules.iter().enumerate().map(view).collect()
}

pub(super) fn index(view: &View, number: u32) -> Result<usize> {
    let rules = view.rules().len();
    let index = (number as usize).checked_sub(1).filter(|&index| index < rules);
    Ok(index.ok_or(Refusal::UnknownRule { number, rules })?)
}

fn criterion_view(scale: &Scale, view: &View, criterion: &Criterion) -> Result<CriterionView> {
    let counts = view.criterion_spread(&criterion.name)?;
    let at_score = |level: Level| {
        let measured: u32 = counts.values().map(|counts| counts[level.index()]).sum();
        let sum: f64 = counts
            .iter()
            .map(|(&value, counts)| criterion.kind.number(value) * f64::from(counts[level.index()]))
            .sum();
        CriterionAtScore {
            score: scale.score(level).clone(),
            measured,
            mean: sum / f64::from(measured.max(1)),
        }
    };
    let Criterion { name, definition, kind, citations, .. } = criterion.clone();
    Ok(CriterionView {
        name,
        definition,
        kind,
        citations,
        spread: scale.levels().map(at_score).collect(),
    })
}
