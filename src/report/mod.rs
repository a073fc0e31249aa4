//! Charts of a board, as pictures for chat and as text for terminals, and the board page.

mod chart;
mod chart_canvas;
mod chart_trend;
mod histogram;
pub mod page;

pub use chart::scores_chart;
pub use chart_canvas::ChartError;
pub use chart_trend::{TrendPoint, trend_chart};
pub use histogram::histogram;
