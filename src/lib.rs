//! Scores text with language models, shows the criteria and rules behind the scores,
//! and lets people steer them. `docs/architecture.md` draws the layers.

pub mod agent;
pub mod api;
pub mod boards;
pub mod chat;
pub mod cli;
pub mod domain;
pub mod files;
pub mod judging;
pub mod knowledge;
pub mod model;
pub mod report;
pub mod scoring;
pub mod steering;
pub mod store;
pub mod suite;
