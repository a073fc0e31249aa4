//! The words of the product, as plain data. Nothing here does I/O.

mod action;
mod action_text;
mod actor;
mod board;
mod condition;
mod cost;
mod criterion;
mod description;
mod evidence;
mod fit;
mod ids;
mod job;
mod label;
mod notice;
mod outcome;
mod plan;
mod records;
mod scale;

pub use action::*;
pub use actor::*;
pub use board::*;
pub use condition::*;
pub use cost::*;
pub use criterion::*;
pub use description::*;
pub use evidence::*;
pub use fit::*;
pub use ids::*;
pub use job::*;
pub use label::*;
pub use notice::*;
pub use outcome::*;
pub use plan::*;
pub use records::*;
pub use scale::*;
