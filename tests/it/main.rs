//! Every test that drives the product from outside, linked as one binary.

mod support;
