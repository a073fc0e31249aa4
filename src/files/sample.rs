//! The sample that comes with the program, so that a first run needs no file.

use super::upload::Upload;

/// Twelve support tickets to score for urgency.
pub fn sample_tickets() -> Upload {
    Upload::new("tickets.csv", include_str!("../../examples/tickets.csv"))
}
