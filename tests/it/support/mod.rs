//! Fakes and helpers that the tests share.

pub mod fake_model;
