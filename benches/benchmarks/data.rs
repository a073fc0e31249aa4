//! Reads the public data sets: people's scores, and what judges were recorded saying.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use weighin::domain::{
    Board, Brief, Comparison, Fact, JudgeName, Level, Pairing, Rating, Records, Scale, Verdict,
};

use crate::options::Options;
use crate::sample::Sample;

#[derive(Clone, Copy)]
pub struct Source {
    pub name: &'static str,
    /// The lowest score of each level. Any lower score counts as the first.
    pub levels: &'static [f64],
}

pub const MOVIES: Source =
    Source { name: "movie-reviews-human-pairs", levels: &[1.0, 2.0, 3.0, 4.0, 5.0] };
pub const DL19: Source = Source { name: "trec-dl19-gpt4o-pairs", levels: &[1.0, 2.0, 3.0] };
pub const DL21: Source = Source { name: "trec-dl21-9llm-ratings", levels: &[0.0, 1.0, 2.0, 3.0] };
pub const CEBAB: Source = Source { name: "cebab-stars-6llm", levels: &[1.0, 1.5, 2.5, 3.5, 4.5] };
pub const ASAP: Source = Source { name: "asap-set1", levels: &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0] };
pub const TRIAGE: Source = Source { name: "triage", levels: &[1.0, 2.0, 3.0, 4.0] };

pub struct DataSet {
    pub records: Vec<Record>,
    source: Source,
    pairs: Vec<Pair>,
    ratings: HashMap<String, Vec<Rated>>,
}

#[derive(Deserialize)]
pub struct Record {
    pub id: String,
    pub text: String,
    human: f64,
    #[serde(default)]
    pub group: String,
}

#[derive(Deserialize)]
struct Pair {
    a: String,
    b: String,
    verdict: Verdict,
    /// Only round 0 is a random sample.
    #[serde(default)]
    round: u8,
}

#[derive(Deserialize)]
struct Rated {
    id: String,
    judge: String,
    score: f64,
}

impl Source {
    pub fn read(self, options: &Options) -> Result<DataSet> {
        let folder = options.data_set(self.name)?;
        let ratings = rows::<Rated>(&folder.join("ratings.csv"))?.into_iter();
        Ok(DataSet {
            records: rows(&folder.join("records.csv"))?,
            pairs: rows(&folder.join("pairs.csv"))?,
            ratings: ratings.into_group_map_by(|rated| rated.judge.clone()),
            source: self,
        })
    }

    fn level(self, score: f64) -> Level {
        Level::at(self.levels[1..].partition_point(|&lowest| lowest <= score))
    }
}

impl DataSet {
    /// The records that `keep` accepts, with the random comparisons among them.
    pub fn sample(&self, keep: impl Fn(&Record) -> bool) -> Sample {
        let kept = self.records.iter().filter(|record| keep(record)).collect_vec();
        let records = Records::plain(kept.iter().map(|it| (it.id.as_str(), it.text.as_str())));
        let text = |id: &str| records.get(records.find(&id.into())?).text;
        let compared = self.pairs.iter().filter(|pair| pair.round == 0).filter_map(|pair| {
            let (a, b) = (text(&pair.a)?, text(&pair.b)?);
            Some(Fact::Compared(Comparison::new(a, b, pair.verdict, Pairing::Imported)))
        });
        let facts = compared.collect_vec();
        let scale = Scale::range(1.0, self.source.levels.len() as f64, 1.0).expect("two levels");
        let mut sample = Sample {
            board: Board::new(Brief::new(self.source.name, scale), records),
            truth: kept.iter().map(|record| self.source.level(record.human)).collect(),
        };
        sample.add(facts);
        sample
    }

    pub fn judges(&self) -> Vec<&str> {
        self.ratings.keys().map(String::as_str).sorted().collect()
    }

    pub fn three_judges(&self, seed: u64) -> Vec<&str> {
        self.judges().sample(&mut ChaCha8Rng::seed_from_u64(seed), 3).copied().collect()
    }

    /// The sample with these judges' ratings imported.
    pub fn rated(&self, sample: &Sample, judges: &[&str]) -> Sample {
        let records = &sample.board.records;
        let mut rated = sample.clone();
        for &judge in judges {
            let name = JudgeName::from(judge);
            rated.add(self.ratings[judge].iter().filter_map(|given| {
                let text = records.get(records.find(&given.id.as_str().into())?).text?;
                Some(Fact::Rated(Rating::new(text, name.clone(), self.source.level(given.score))))
            }));
        }
        rated
    }
}

/// A data set may lack comparisons or ratings, so an absent file has no rows.
fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let read = csv::Reader::from_path(path).and_then(|it| it.into_deserialize().try_collect());
    read.with_context(|| format!("cannot read {}", path.display()))
}
