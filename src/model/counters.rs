//! Running totals, for metrics.

use serde::Serialize;

use crate::domain::Cost;

/// What one model has done since the process started.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    /// Every attempt, failed ones included.
    pub spent: Cost,
    /// Attempts that gave no usable answer.
    pub failures: u64,
    pub cache_hits: u64,
    pub queued: usize,
    pub in_flight: usize,
    /// How many bulk calls may be in flight just now.
    pub concurrency: usize,
}
