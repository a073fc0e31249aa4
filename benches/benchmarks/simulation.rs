//! The reference simulated judge, asked on weighin's own schedule about its own choice of pairs.

use std::sync::Arc;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};
use weighin::domain::{
    Board, Brief, Columns, Comparison, Criterion, CriterionKind, Fact, Fit, Level, NewRecord,
    Pairing, Rating, Records, Scale, TextNo, Verdict,
};
use weighin::scoring::pairs::{self, Pair};
use weighin::scoring::{self, Basis};

use crate::sample::Sample;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub records: usize,
    /// Lowest score first.
    shares: &'static [f64],
    /// The correlation between the truth and what the judge perceives.
    insight: f64,
}

pub const TRIAGE: Workload =
    Workload { name: "triage-like", records: 86, shares: &[0.29, 0.26, 0.37, 0.08], insight: 0.88 };
pub const ESSAYS: Workload = Workload {
    name: "essay-like",
    records: 500,
    shares: &[0.02, 0.02, 0.10, 0.52, 0.28, 0.06],
    insight: 0.8,
};
pub const PRODUCTS: Workload =
    Workload { name: "product-like", records: 500, shares: &[0.46, 0.30, 0.24], insight: 0.8 };
pub const WORKLOADS: [Workload; 3] = [TRIAGE, ESSAYS, PRODUCTS];

/// A board and its judge. A record's row is its text's number.
#[derive(Clone)]
pub struct Simulation {
    pub sample: Sample,
    workload: Workload,
    perceived: Vec<f64>,
    seed: u64,
    random: ChaCha8Rng,
}

impl Workload {
    pub fn of_size(self, records: usize) -> Self {
        Self { records, ..self }
    }

    /// A board on which nothing has been asked yet.
    pub fn board(self, seed: u64) -> Simulation {
        let scale = Scale::range(1.0, self.shares.len() as f64, 1.0).expect("several shares");
        let names = vec!["text".to_owned()];
        let records = Records::new(Columns { names, read: vec![0], ..Columns::default() });
        let board = Board::new(Brief::new(self.name, scale), records);
        let mut simulation = Simulation {
            sample: Sample { board, truth: Vec::new() },
            workload: self,
            perceived: Vec::new(),
            seed,
            random: ChaCha8Rng::seed_from_u64(seed),
        };
        simulation.arrive(self.records);
        simulation
    }

    /// A board with 5 imported comparisons per record, ratings and 8 criteria, for timing.
    pub fn judged(self, seed: u64) -> Sample {
        let mut simulation = self.board(seed);
        let texts = simulation.texts();
        let random = pairs::random(&simulation.sample.board, &texts, 5 * self.records);
        simulation.compare(random, Pairing::Imported);
        simulation.rate(&texts);
        simulation.measure(&texts);
        simulation.sample
    }
}

impl Simulation {
    pub fn arrive(&mut self, count: usize) -> Vec<TextNo> {
        let Workload { shares, insight, .. } = self.workload;
        let new = self.perceived.len()..self.perceived.len() + count;
        for at in new.clone() {
            let (merit, blur) = (self.noise(), self.noise());
            self.perceived.push(insight * merit + (1.0 - insight * insight).sqrt() * blur);
            let mut rank = Normal::standard().cdf(merit);
            let level = shares.iter().position(|share| {
                rank -= share;
                rank < 0.0
            });
            self.sample.truth.push(Level::at(level.unwrap_or(shares.len() - 1)));
            let cells = vec![format!("Record {at} of draw {}", self.seed).into()];
            let record = NewRecord { id: at.to_string().into(), cells };
            Arc::make_mut(&mut self.sample.board.records).add(record);
        }
        new.map(TextNo::at).collect()
    }

    /// Takes the records of a board that grew from this one, without what was asked there.
    pub fn adopt(&mut self, grown: &Self) {
        self.sample.board.records = grown.sample.board.records.clone();
        self.sample.truth.clone_from(&grown.sample.truth);
        self.perceived.clone_from(&grown.perceived);
        self.random = grown.random.clone();
    }

    pub fn compare(&mut self, pairs: Vec<Pair>, pairing: Pairing) {
        for (a, b) in pairs {
            let gap = self.perceived[a.index()] - self.perceived[b.index()];
            let verdict = match gap + 0.15 + 0.5 * self.noise() {
                lead if lead > 0.25 => Verdict::A,
                lead if lead < -0.25 => Verdict::B,
                _ => Verdict::Tie,
            };
            self.sample.add([Fact::Compared(Comparison::new(a, b, verdict, pairing))]);
        }
    }

    pub fn rate(&mut self, texts: &[TextNo]) {
        let width = self.sample.width() as f64;
        for &text in texts {
            let seen = self.perceived[text.index()] + 0.6 * self.noise();
            let level = ((width - 1.0) / 2.0 + 0.3 + width / 4.0 * seen).round();
            let level = Level(level.clamp(0.0, width - 1.0) as u8);
            self.sample.add([Fact::Rated(Rating::new(text, "simulated".into(), level))]);
        }
    }

    /// Six true-or-false criteria and two graded ones, from telling to idle. The reference judge
    /// has none, so no figure of accuracy uses them.
    pub fn measure(&mut self, texts: &[TextNo]) {
        let kinds = [CriterionKind::Boolean; 6].into_iter();
        let kinds = kinds.chain([CriterionKind::Integer { min: 0, max: 3 }; 2]);
        let mut criteria = Vec::new();
        for (at, kind) in kinds.enumerate() {
            let criterion = Criterion::new(format!("Criterion {at}"), "Simulated.", kind);
            let (key, bearing) = (criterion.key(), [1.5, 1.0, -1.0, 0.5, 0.0, 0.0, 1.5, 0.5][at]);
            for &text in texts {
                let seen = bearing * self.perceived[text.index()] + self.noise();
                let value = match kind {
                    CriterionKind::Boolean => i32::from(seen > 0.3),
                    CriterionKind::Integer { min, max } | CriterionKind::Halves { min, max } => {
                        ((seen + 2.0) as i32).clamp(min, max)
                    }
                };
                self.sample.add([Fact::Measured { text, criterion: key, value }]);
            }
            criteria.push(criterion);
        }
        self.sample.add([Fact::Discovered(criteria)]);
    }

    /// Asks what the `compare` method would. An effort of 0 leaves the direct ratings alone.
    pub fn gather(mut self, effort: Option<u8>) -> Self {
        let texts = self.sample.board.records.canonical_texts();
        let schedule = pairs::schedule(texts.len(), effort, self.sample.board.brief.objective);
        self.compare(pairs::random(&self.sample.board, &texts, schedule.random), Pairing::Random);
        let swapped = pairs::swapped(&self.sample.board, &texts, schedule.swapped);
        self.compare(swapped, Pairing::Swapped);
        self.rate(&texts);
        for count in schedule.adaptive_rounds {
            let board = &self.sample.board;
            let fit = scoring::fit(board, &Basis::default());
            self.compare(pairs::adaptive(board, &fit, &texts, count), Pairing::Adaptive);
        }
        self
    }

    /// Asks what the `compare` method would about arrivals.
    pub fn place(&mut self, fit: &Fit, texts: &[TextNo]) {
        self.rate(texts);
        for _ in 0..pairs::ARRIVAL_ROUNDS {
            let count = pairs::PAIRS_PER_ARRIVAL_ROUND;
            let near = pairs::for_arrivals(&self.sample.board, fit, texts, count);
            self.compare(near, Pairing::Adaptive);
        }
    }

    pub fn texts(&self) -> Vec<TextNo> {
        (0..self.perceived.len()).map(TextNo::at).collect_vec()
    }

    fn noise(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }
}
