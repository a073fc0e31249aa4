//! Ordered levels, and scores as people write them.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{parse_number, scale_words};

/// The most levels a scale may have: enough for 0-100.
pub const MAX_LEVELS: usize = 101;

/// A position on a scale, counted from 0 at the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Level(pub u8);

impl Level {
    pub fn at(index: usize) -> Self {
        Self(index as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A score as people write it: a number, or the name of a level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a score is a number or the name of a level")]
pub enum Score {
    Whole(i64),
    Fraction(f64),
    Name(String),
}

impl Score {
    fn from_number(number: f64) -> Self {
        if number.fract() == 0.0 { Self::Whole(number as i64) } else { Self::Fraction(number) }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Whole(whole) => Some(*whole as f64),
            Self::Fraction(fraction) => Some(*fraction),
            Self::Name(name) => parse_number(name),
        }
    }
}

impl From<&str> for Score {
    fn from(text: &str) -> Self {
        text.trim().parse().map_or_else(|_| Self::Name(text.trim().to_owned()), Self::Whole)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Fraction(fraction) => fraction.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// The scores a board may give, lowest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "ScaleSpec", into = "ScaleSpec")]
#[schemars(with = "ScaleSpec")]
pub struct Scale {
    scores: Vec<Score>,
}

/// A range of numbers, names from lowest to highest, or either as text: `1-5`, `1-5 by 0.5`, `fail,pass`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = r#"a scale, such as {"min": 1, "max": 5} or {"names": ["fail", "pass"]}"#
)]
enum ScaleSpec {
    Range { min: f64, max: f64, step: Option<f64> },
    Names { names: Vec<String> },
    Text(String),
}

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum ScaleError {
    #[error(
        "\"{0}\" is not a scale. Write one as 1-5, \"1-5 by 0.5\", A-F, or names from lowest to \
         highest: fail,pass"
    )]
    Unreadable(String),
    #[error("a scale needs at least two scores, lowest first, as in 1-5")]
    TooNarrow,
    #[error("a scale's names go from lowest to highest. Write {0}")]
    Backwards(String),
    #[error("a scale may have at most {MAX_LEVELS} scores")]
    TooWide,
    #[error("a scale goes in whole or half points from its lowest score to its highest")]
    Step,
    #[error("a scale's names must differ, and none may be empty")]
    Names,
}

#[derive(Debug, thiserror::Error, PartialEq)]
#[error("\"{score}\" is not a score on the scale {scale}")]
pub struct OffScale {
    pub score: Score,
    pub scale: Scale,
}

impl Scale {
    pub fn range(min: f64, max: f64, step: f64) -> Result<Self, ScaleError> {
        let steps = (max - min) / step;
        if min >= max {
            Err(ScaleError::TooNarrow)
        } else if steps >= MAX_LEVELS as f64 || min.abs() > 1e9 {
            Err(ScaleError::TooWide)
        } else if ![0.5, 1.0].contains(&step) || steps.fract() != 0.0 || (min * 2.0).fract() != 0.0
        {
            Err(ScaleError::Step)
        } else {
            let score = |index| Score::from_number(min + index as f64 * step);
            Ok(Self { scores: (0..=steps as usize).map(score).collect() })
        }
    }

    pub fn named<N: AsRef<str>>(names: impl IntoIterator<Item = N>) -> Result<Self, ScaleError> {
        let names = names.into_iter().map(|name| name.as_ref().trim().to_owned()).collect_vec();
        if names.len() < 2 {
            Err(ScaleError::TooNarrow)
        } else if names.len() > MAX_LEVELS {
            Err(ScaleError::TooWide)
        } else if names.iter().any(String::is_empty)
            || !names.iter().map(|name| name.to_lowercase()).all_unique()
        {
            Err(ScaleError::Names)
        } else {
            Ok(Self { scores: names.into_iter().map(Score::Name).collect() })
        }
    }

    /// Names as a person lists them. `1,2,3` is the range `1-3`.
    fn listed(names: &[&str]) -> Result<Self, ScaleError> {
        if scale_words::run_backwards(names) {
            return Err(ScaleError::Backwards(names.iter().rev().join(",")));
        }
        let range = format!("{}-{}", names[0], names[names.len() - 1]).parse::<Self>().ok();
        let is_same =
            |range: &Self| range.scores.iter().map(Score::to_string).eq(names.iter().copied());
        range.filter(is_same).map_or_else(|| Self::named(names), Ok)
    }

    /// How many levels there are.
    pub fn width(&self) -> usize {
        self.scores.len()
    }

    pub fn levels(&self) -> impl DoubleEndedIterator<Item = Level> + ExactSizeIterator + use<> {
        (0..self.width()).map(Level::at)
    }

    pub fn top(&self) -> Level {
        Level::at(self.width() - 1)
    }

    pub fn score(&self, level: Level) -> &Score {
        &self.scores[level.index()]
    }

    pub fn level(&self, score: &Score) -> Result<Level, OffScale> {
        let number = score.number();
        let same = |known: &Score| match (known, score) {
            _ if number.is_some() => known.number() == number,
            (Score::Name(known), Score::Name(name)) => {
                known.to_lowercase() == name.trim().to_lowercase()
            }
            _ => false,
        };
        let found = self.scores.iter().position(same);
        found.map(Level::at).ok_or_else(|| OffScale { score: score.clone(), scale: self.clone() })
    }

    /// Points between neighbouring levels. Named levels are one point apart.
    pub fn step(&self) -> f64 {
        self.bounds().map_or(1.0, |(min, max)| (max - min) / (self.width() - 1) as f64)
    }

    /// A position counted in levels, as a number on this scale. Named levels count from 1.
    pub fn points(&self, position: f64) -> f64 {
        self.bounds().map_or(1.0, |(min, _)| min) + position * self.step()
    }

    fn bounds(&self) -> Option<(f64, f64)> {
        match (self.scores.first()?, self.scores.last()?) {
            (Score::Name(_), _) => None,
            (min, max) => min.number().zip(max.number()),
        }
    }
}

impl FromStr for Scale {
    type Err = ScaleError;

    fn from_str(text: &str) -> Result<Self, ScaleError> {
        let plain = text
            .trim()
            .to_lowercase()
            .replace(['–', '—'], "-")
            .replace(" to ", "-")
            .replace("..", "-");
        if let Some(names) = scale_words::names_in(&plain) {
            return Self::named(names);
        }
        let (range, step) = plain
            .split_once(" by ")
            .map_or((&*plain, Some(1.0)), |(range, step)| (range, parse_number(step)));
        // Any dash may be a minus sign, so try each as the separator.
        let ends = range
            .match_indices('-')
            .find_map(|(at, _)| parse_number(&range[..at]).zip(parse_number(&range[at + 1..])));
        match (ends, step) {
            (Some((min, max)), Some(step)) => Self::range(min, max, step),
            (None, _) if text.contains(',') => counted(text).map_or_else(
                || Self::listed(&text.split(',').map(str::trim).collect_vec()),
                |(min, max)| Self::range(min.into(), max.into(), 1.0),
            ),
            _ => Err(ScaleError::Unreadable(text.to_owned())),
        }
    }
}

/// The ends of a list that counts upwards, such as `0,1,2,3`.
fn counted(list: &str) -> Option<(i32, i32)> {
    let numbers: Vec<i32> =
        list.split(',').map(|it| it.trim().parse().ok()).collect::<Option<_>>()?;
    let counts = numbers.iter().tuple_windows().all(|(a, b)| a.checked_add(1) == Some(*b));
    Some((*numbers.first()?, *numbers.last()?)).filter(|_| counts)
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.bounds() {
            Some((min, max)) if self.step() == 1.0 => write!(f, "{min}-{max}"),
            Some((min, max)) => write!(f, "{min}-{max} by {}", self.step()),
            None => write!(f, "{}", self.scores.iter().format(",")),
        }
    }
}

impl TryFrom<ScaleSpec> for Scale {
    type Error = ScaleError;

    fn try_from(spec: ScaleSpec) -> Result<Self, ScaleError> {
        match spec {
            ScaleSpec::Range { min, max, step } => Self::range(min, max, step.unwrap_or(1.0)),
            ScaleSpec::Names { names } => Self::named(names),
            ScaleSpec::Text(text) => text.parse(),
        }
    }
}

impl From<Scale> for ScaleSpec {
    fn from(scale: Scale) -> Self {
        match scale.bounds() {
            Some((min, max)) => Self::Range { min, max, step: Some(scale.step()) },
            None => Self::Names { names: scale.scores.iter().map(Score::to_string).collect() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scales_read_as_people_type_them() {
        for (typed, shown, width) in [
            ("1-5", "1-5", 5),
            ("0 to 3", "0-3", 4),
            ("-2–2", "-2-2", 5),
            ("1-5 by 0,5", "1-5 by 0.5", 9),
            ("A-F", "F,D,C,B,A", 5),
            ("0, 1, 2", "0-2", 3),
            ("3,2,1", "3,2,1", 3),
            ("fail, pass", "fail,pass", 2),
            ("Pass/Fail", "fail,pass", 2),
            ("A-E", "E,D,C,B,A", 5),
            ("1, 2, 3", "1-3", 3),
            ("3,2,1", "3,2,1", 3),
        ] {
            let scale: Scale = typed.parse().unwrap();
            assert_eq!((scale.to_string().as_str(), scale.width()), (shown, width));
            assert_eq!(serde_json::from_value::<Scale>(serde_json::json!(scale)).unwrap(), scale);
        }
    }

    #[test]
    fn impossible_scales_name_their_fault() {
        assert_eq!("5-1".parse::<Scale>(), Err(ScaleError::TooNarrow));
        assert_eq!("1-5000".parse::<Scale>(), Err(ScaleError::TooWide));
        assert_eq!("1-5 by 0.3".parse::<Scale>(), Err(ScaleError::Step));
        assert_eq!("ok,OK".parse::<Scale>(), Err(ScaleError::Names));
        for (typed, meant) in [("pass, fail", "fail,pass"), ("A+,A,B,C-", "C-,B,A,A+")] {
            assert_eq!(typed.parse::<Scale>(), Err(ScaleError::Backwards(meant.to_owned())));
        }
    }

    #[test]
    fn scores_find_their_level_in_any_spelling() {
        let halves: Scale = "1-3 by 0.5".parse().unwrap();
        assert_eq!(halves.level(&"2,5".into()), Ok(Level(3)));
        assert_eq!(halves.level(&"2.0".into()), Ok(Level(2)));
        assert!(halves.level(&"2.25".into()).is_err());
        assert_eq!(Scale::named(["fail", "pass"]).unwrap().level(&" PASS".into()), Ok(Level(1)));
    }
}
