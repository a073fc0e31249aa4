//! What the steps allow each record: a range of levels, and a position moved from its estimate.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::conditions::Matcher;
use super::criteria::{Roster, Values};
use super::{Steps, offsets};
use crate::domain::{
    Action, Board, Estimate, Fit, Level, OffScale, Row, Scale, Score, Step, StepNo, Summary,
    Withheld,
};
use crate::scoring::{self, solve::Range};

/// A board with a fit and steps: all that a solve reads.
pub struct Scene<'a> {
    pub board: &'a Board,
    pub fit: &'a Fit,
    pub steps: &'a Steps,
    pub roster: Roster,
    /// Rows from here on are arrivals, which quotas and the distribution do not count.
    pub counted_rows: u32,
    estimates: Cow<'a, [Estimate]>,
}

impl<'a> Scene<'a> {
    pub fn new(board: &'a Board, fit: &'a Fit, steps: &'a Steps) -> Self {
        let (roster, estimates) = (Roster::of(board, steps), scoring::estimates(board, fit));
        Self {
            board,
            fit,
            steps,
            roster,
            counted_rows: board.records.row_count() as u32,
            estimates,
        }
    }

    pub fn width(&self) -> usize {
        self.board.scale().width()
    }

    pub fn live_rows(&self) -> Vec<Row> {
        self.board.records.live().map(|(row, _)| row).collect()
    }

    pub fn counts(&self, row: Row) -> bool {
        row.0 < self.counted_rows
    }

    /// Before any steering.
    pub fn estimate(&self, row: Row) -> Estimate {
        let Some(text) = self.board.records.get(row).text else {
            return Estimate::Withheld(Withheld::Empty);
        };
        *self.estimates.get(text.index()).unwrap_or(&Estimate::Withheld(Withheld::NoEvidence))
    }

    /// An arrival's answers count once it is admitted, so until then it has none.
    pub fn withheld(&self, row: Row) -> Withheld {
        match self.estimate(row) {
            Estimate::Withheld(reason) => reason,
            _ => Withheld::NoEvidence,
        }
    }

    pub fn position(&self, row: Row) -> Option<f64> {
        self.estimate(row).position()
    }

    pub fn estimated_rows(&self) -> u32 {
        self.board.records.live().filter(|(row, _)| self.position(*row).is_some()).count() as u32
    }

    /// Whether records have come or gone since they were last counted.
    pub fn has_drifted(&self, summary: &Summary) -> bool {
        self.board.records.row_count() != summary.counted_rows as usize
            || self.estimated_rows() != summary.estimated_rows
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub range: Range,
    /// How far the steps move its estimate, in levels.
    pub offset: f64,
    /// The estimate plus the offset. `None` is withheld.
    pub position: Option<f64>,
}

/// Whether a corrected record's twins take its score. They do unless a quota or order forbids it.
#[derive(Clone, Copy, PartialEq)]
pub enum Twins {
    Follow,
    Stay,
}

pub struct Limits {
    /// By row, and right only for the rows that were asked for.
    by_row: Vec<Limit>,
    /// For a later step and an earlier one, on how many records the later replaces it.
    pub clashes: BTreeMap<(StepNo, StepNo), usize>,
    /// How many of the rows each step chose, for those that choose any.
    pub chosen: HashMap<StepNo, usize>,
}

impl Limits {
    /// `rows` must be in order.
    pub fn of(scene: &Scene, steps: &Steps, rows: &[Row], twins: Twins) -> Self {
        let (records, scale) = (&scene.board.records, scene.board.scale());
        let values = Values::corrected(scene.board, &scene.roster, steps);
        let free = Limit { range: Range::whole(scale.width()), offset: 0.0, position: None };
        let by_row = vec![free; records.row_count()];
        let mut limits = Self { by_row, clashes: BTreeMap::new(), chosen: HashMap::new() };
        let mut set_by = vec![[StepNo(0); 2]; records.row_count()];
        let mut given = Vec::new();

        // Newest first, so that an earlier range gives way only where it would leave nothing.
        for step in steps.iter().rev() {
            let chosen = chosen_rows(&values, step, rows);
            if step.action.selection().is_some() {
                limits.chosen.insert(step.number, chosen.len());
            }
            if let Action::Adjust(adjust) = &step.action {
                let levels = adjust.points / scale.step();
                chosen.iter().for_each(|row| limits.by_row[row.index()].offset += levels);
            }
            let ranges: Vec<_> = match allowed(&step.action, scale) {
                Ok(Some(range)) => chosen.iter().map(|&row| (row, range)).collect(),
                _ => {
                    step.labels.iter().map(|label| (label.row, Range::only(label.level))).collect()
                }
            };
            for (row, range) in ranges {
                limits.narrow(row, range, step.number, &mut set_by[row.index()]);
                if !matches!(step.action, Action::SetBounds(_)) {
                    given.push(row);
                }
            }
        }
        if twins == Twins::Follow {
            limits.follow_twins(scene, steps, rows);
        }
        let moved = offsets::by_criteria(scene, &values, steps, rows);
        for (&row, moved) in rows.iter().zip(moved) {
            let limit = &mut limits.by_row[row.index()];
            limit.offset += moved;
            limit.position = scene.position(row).map(|position| position + limit.offset);
        }
        // A score that a person gave needs no estimate.
        for row in given {
            let limit = &mut limits.by_row[row.index()];
            limit.position.get_or_insert(limit.range.min.0.into());
        }
        limits
    }

    pub fn get(&self, row: Row) -> Limit {
        self.by_row[row.index()]
    }

    /// `set_by` holds the steps that set the record's lowest and highest level.
    fn narrow(&mut self, row: Row, range: Range, step: StepNo, set_by: &mut [StepNo; 2]) {
        let later = &mut self.by_row[row.index()].range;
        let Some(both) = later.overlap(range) else {
            let replaced_by = set_by[usize::from(later.min <= range.max)];
            *self.clashes.entry((replaced_by, step)).or_default() += 1;
            return;
        };
        for (set_by, narrowed) in
            set_by.iter_mut().zip([both.min > later.min, both.max < later.max])
        {
            *set_by = if narrowed { step } else { *set_by };
        }
        *later = both;
    }

    fn follow_twins(&mut self, scene: &Scene, steps: &Steps, rows: &[Row]) {
        let records = &scene.board.records;
        let with_twins = offsets::corrections(scene, steps).filter(|pin| pin.pull.twins);
        let latest: HashMap<_, _> =
            with_twins.filter_map(|pin| Some((records.get(pin.row).text?, pin))).collect();
        for &row in rows {
            let pin = records.get(row).text.and_then(|text| latest.get(&text));
            // The corrected record's own range has the pin already, unless a later step replaced it.
            if let Some(pin) = pin.filter(|pin| pin.row != row) {
                let range = &mut self.by_row[row.index()].range;
                *range = Range::only(range.confine(pin.level));
            }
        }
    }
}

/// The rows among `rows`, which must be in order, that a step names or whose condition they meet.
pub fn chosen_rows(values: &Values, step: &Step, rows: &[Row]) -> Vec<Row> {
    let Some((ids, condition)) = step.action.selection() else { return Vec::new() };
    let records = &values.board.records;
    let named = ids.iter().filter_map(|id| records.find(id));
    let mut chosen: Vec<Row> = named.filter(|row| rows.binary_search(row).is_ok()).collect();
    if let Some(condition) = condition {
        let matcher = Matcher::in_force(values, &condition.0);
        // A record with no text stays unscored unless it is named.
        chosen.extend(
            rows.iter().filter(|&&row| records.get(row).text.is_some() && matcher.holds(row)),
        );
    }
    chosen.sort();
    chosen.dedup();
    chosen
}

/// The range that an action keeps its records in, if it is one of those that do.
pub fn allowed(action: &Action, scale: &Scale) -> Result<Option<Range>, OffScale> {
    let (min, max) = match action {
        Action::SetExample(example) => (Some(&example.score), Some(&example.score)),
        Action::EditRule(rule) => (rule.score.as_ref(), rule.score.as_ref()),
        Action::SetBounds(bounds) => (bounds.min.as_ref(), bounds.max.as_ref()),
        _ => return Ok(None),
    };
    let level = |score: Option<&Score>, open| score.map_or(Ok(open), |score| scale.level(score));
    Ok(Some(Range { min: level(min, Level(0))?, max: level(max, scale.top())? }))
}
