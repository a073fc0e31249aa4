//! Every test that drives the product from outside, linked as one binary.

mod access;
mod chat;
mod command_line;
mod conversation;
mod durability;
mod embedded;
mod erasing;
mod essays;
mod evaluating;
mod file_limits;
mod histories;
mod installing;
mod jury;
mod layers;
mod model_asking;
mod model_replies;
mod model_settings;
mod odd_boards;
mod operating;
mod page;
#[cfg(unix)]
mod page_in_browser;
mod queue;
mod relevance;
mod rest;
mod rest_delivery;
mod rubric;
mod sharing;
mod slips;
mod spending;
mod steering;
mod stored_formats;
mod suite;
mod support;
