//! Every test that drives the product from outside, linked as one binary.

mod command_line;
mod conversation;
mod embedded;
mod model_asking;
mod model_replies;
mod model_settings;
mod rest;
mod support;
