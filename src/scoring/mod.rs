//! The mathematics of scoring. Nothing here does I/O.

mod agreement;
pub mod audit;
mod bradley_terry;
mod calibrate;
mod check;
mod duels;
mod estimate;
#[cfg(test)]
mod fixtures;
mod jury;
mod jury_sample;
pub mod labels;
pub mod pairs;
mod placement;
pub mod quotes;
mod ridge;
mod rubric;
pub mod rules;
mod shares;
mod signals;
pub mod solve;
mod strengths;

pub use agreement::{Agreement, agreement, confidence};
pub use estimate::{Basis, estimates, fit, usable_comparisons};
pub use jury::{cheapest_jury, standing};
pub use jury_sample::{gate_sample, labels_at_next_trial};
