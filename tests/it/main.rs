//! Every test that drives the product from outside, linked as one binary.

mod access;
mod chat;
mod command_line;
mod conversation;
mod embedded;
mod erasing;
mod essays;
mod file_limits;
mod installing;
mod model_asking;
mod model_replies;
mod model_settings;
mod operating;
mod page;
#[cfg(unix)]
mod page_in_browser;
mod queue;
mod relevance;
mod rest;
mod rest_delivery;
mod rubric;
mod support;
