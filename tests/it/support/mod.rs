//! Fakes and helpers that the tests share.

pub mod fake_judge;
pub mod fake_model;
