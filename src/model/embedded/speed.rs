//! How fast the model runs on this machine, for estimates of time.
//!
//! Every call is timed, and the totals are kept beside the weights.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::Speed;

/// Tokens a second until the model has run here: the default one on two slow cores.
const USUAL_READING: f64 = 80.0;
const USUAL_WRITING: f64 = 11.0;
/// A timing fades over this many seconds of later work, so that a busy hour is soon forgotten.
const REMEMBERED_SECONDS: f64 = 120.0;
/// Less work than this says little.
const LEAST_SECONDS: f64 = 1.0;

/// The recent passes through the model. One of a single token counts as writing.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Timings {
    reading: Pace,
    writing: Pace,
    /// A process's first pass also rearranges the weights, so it is not timed.
    #[serde(skip)]
    warm: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Pace {
    tokens: f64,
    seconds: f64,
}

impl Timings {
    const FILE: &str = "speed.json";

    /// Empty for a model that has not run here.
    pub fn load(folder: &Path) -> Self {
        super::quantise::read_json(folder, Self::FILE).unwrap_or_default()
    }

    pub fn save(&self, folder: &Path) {
        // A folder that cannot be written costs only a better estimate.
        let _ = fs::write(folder.join(Self::FILE), serde_json::json!(self).to_string());
    }

    pub fn add(&mut self, tokens: usize, took: Duration) {
        if !std::mem::replace(&mut self.warm, true) {
            return;
        }
        let pace = if tokens == 1 { &mut self.writing } else { &mut self.reading };
        let kept = (-took.as_secs_f64() / REMEMBERED_SECONDS).exp();
        pace.tokens = kept * pace.tokens + tokens as f64;
        pace.seconds = kept * pace.seconds + took.as_secs_f64();
    }

    pub fn speed(&self) -> Speed {
        Speed {
            input_tokens_per_second: self.reading.per_second().unwrap_or(USUAL_READING),
            output_tokens_per_second: self.writing.per_second().unwrap_or(USUAL_WRITING),
            seconds_per_call: 0.0,
        }
    }
}

impl Pace {
    fn per_second(&self) -> Option<f64> {
        (self.seconds >= LEAST_SECONDS).then(|| self.tokens / self.seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_speed_is_that_of_recent_work_and_outlasts_the_process() {
        let folder = tempfile::tempdir().unwrap();
        let mut timings = Timings::load(folder.path());
        timings.add(25, Duration::from_secs(5));
        assert_eq!(timings.speed().input_tokens_per_second, USUAL_READING);
        (0..600).for_each(|_| timings.add(50, Duration::from_secs(1)));
        (0..600).for_each(|_| timings.add(300, Duration::from_secs(1)));
        (0..40).for_each(|_| timings.add(1, Duration::from_millis(50)));
        timings.save(folder.path());
        let speed = Timings::load(folder.path()).speed();
        assert!((295.0..300.0).contains(&speed.input_tokens_per_second), "{speed:?}");
        assert!((speed.output_tokens_per_second - 20.0).abs() < 1e-6, "{speed:?}");
    }
}
