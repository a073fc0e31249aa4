//! Fakes and helpers that the tests share.

pub mod binary;
#[cfg(unix)]
pub mod browser;
pub mod fake_judge;
pub mod fake_model;
pub mod rest;
pub mod team;
