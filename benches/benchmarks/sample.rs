//! A board whose right scores are known, and the ways to steer it towards them.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use weighin::domain::{
    Action, Actor, Board, Brief, Calibrate, Fact, Label, Level, Outcome, Row, SetDistribution,
};
use weighin::scoring::{self, Agreement};
use weighin::steering;

#[derive(Clone)]
pub struct Sample {
    pub board: Board,
    /// By row.
    pub truth: Vec<Level>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Steering {
    None,
    Examples,
    Labels(usize),
    Distribution,
}

pub const CONDITIONS: [Steering; 4] =
    [Steering::None, Steering::Examples, Steering::Labels(20), Steering::Distribution];

impl std::fmt::Display for Steering {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::None => write!(f, "none"),
            Self::Examples => write!(f, "one example per score"),
            Self::Labels(count) => write!(f, "{count} random labels"),
            Self::Distribution => write!(f, "true distribution"),
        }
    }
}

/// What people tell a method under one condition. Every method is told the same.
pub struct Told {
    pub steering: Steering,
    /// The records whose right score is given, which no figure counts.
    pub rows: Vec<Row>,
    pub shares: Option<Vec<f64>>,
}

impl Sample {
    pub fn width(&self) -> usize {
        self.board.scale().width()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> + use<> {
        (0..self.truth.len()).map(Row::at)
    }

    pub fn add(&mut self, facts: impl IntoIterator<Item = Fact>) {
        Arc::make_mut(&mut self.board.evidence).extend(facts);
    }

    pub fn with_brief(&self, change: impl FnOnce(&mut Brief)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.board.brief));
        changed
    }

    pub fn tell(&self, steering: Steering, seed: u64) -> Told {
        let mut rows = self.rows().collect_vec();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(!seed));
        let rows = match steering {
            Steering::None | Steering::Distribution => Vec::new(),
            Steering::Examples => rows.into_iter().unique_by(|r| self.truth[r.index()]).collect(),
            Steering::Labels(count) => rows.into_iter().take(count).collect(),
        };
        let share = |level| {
            self.truth.iter().filter(|&&true_level| true_level == level).count() as f64
                / self.truth.len() as f64
        };
        let shares = || self.board.scale().levels().map(share).collect();
        Told { steering, rows, shares: (steering == Steering::Distribution).then(shares) }
    }

    /// The board with these records labelled, as a random sample.
    pub fn labelled(&self, rows: &[Row]) -> Board {
        let label = |&row: &Row| {
            let (level, by) = (self.truth[row.index()], Actor::operator().person);
            Label { row, level, by, random: true, ruling: false, note: None }
        };
        Board { labels: Arc::new(rows.iter().map(label).collect()), ..self.board.clone() }
    }

    /// The scores, by row, once `first` is steered by one plan.
    pub fn steered(&self, first: &Outcome, told: &Told) -> Result<Vec<Option<Level>>> {
        let Board { records, brief, .. } = &self.board;
        let pin = |&row: &Row| {
            let score = brief.scale.score(self.truth[row.index()]);
            Action::pin(records.get(row).id.clone(), score.clone())
        };
        let actions = match told.steering {
            Steering::None | Steering::Labels(0) => return Ok(first.scores.clone()),
            Steering::Examples => told.rows.iter().map(pin).collect(),
            Steering::Labels(_) => vec![Action::Calibrate(Calibrate {})],
            Steering::Distribution => {
                let shares = told.shares.clone();
                vec![Action::SetDistribution(SetDistribution { shape: None, shares })]
            }
        };
        let board = self.labelled(&told.rows);
        Ok(steering::apply(&board, first, &actions, &Actor::operator().person)?.outcome.scores)
    }

    /// Over the scored records that share no text with one of `given`.
    pub fn agreement(&self, scores: &[Option<Level>], given: &[Row]) -> Option<Agreement> {
        let text = |row: Row| self.board.records.get(row).text;
        let given: HashSet<_> = given.iter().map(|&row| text(row)).collect();
        let rows = self.rows().filter(|&row| !given.contains(&text(row)));
        let pairs = rows.filter_map(|row| Some((self.truth[row.index()], scores[row.index()]?)));
        scoring::agreement(&pairs.collect_vec(), self.board.scale())
    }

    /// Each record's mean rating, rounded.
    pub fn mean_ratings(&self) -> Vec<Option<Level>> {
        let ratings = self.board.evidence.ratings.iter();
        let by_text = ratings.map(|it| (it.text, f64::from(it.level.0))).into_group_map();
        let rounded = |row| {
            let levels = by_text.get(&self.board.records.get(row).text?)?;
            Some(Level((levels.iter().sum::<f64>() / levels.len() as f64).round() as u8))
        };
        self.rows().map(rounded).collect()
    }
}
